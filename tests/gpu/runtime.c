// Lets one work-item run an ordinary C program: a kernel that calls main, and as much of the C library as tests use.

#include <stdarg.h>
#include <stddef.h>

char output[1 << 18];
int output_length, exit_status;

int main(void);

__attribute__((amdgpu_kernel, amdgpu_flat_work_group_size(1, 64), visibility("default"))) void start(void) {
  // The program is compiled apart from this, so it may use any register.
  __asm__ volatile("" ::: "v255", "s101");
  exit_status = main();
}

int putchar(int character) { return output[output_length++] = character; }

static void put_number(unsigned long value, unsigned base, char ten, int width) {
  char digits[24];
  int count = 0;
  do {
    unsigned digit = value % base;
    digits[count++] = digit < 10 ? '0' + digit : ten + digit - 10;
    value /= base;
  } while (value || count < width);
  while (count) putchar(digits[--count]);
}

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (; *format; format++) {
    if (*format != '%') {
      putchar(*format);
      continue;
    }
    int width = 0, is_long = 0;
    for (format++; *format >= '0' && *format <= '9'; format++) width = 10 * width + *format - '0';
    for (; *format == 'l'; format++) is_long = 1;
    if (*format == 's') {
      for (const char *text = va_arg(arguments, const char *); *text; text++) putchar(*text);
    } else if (*format == 'd') {
      long value = is_long ? va_arg(arguments, long) : va_arg(arguments, int);
      if (value < 0) putchar('-');
      put_number(value < 0 ? -(unsigned long)value : value, 10, 0, width);
    } else {
      unsigned long value = is_long ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned);
      put_number(value, *format == 'u' ? 10 : 16, *format == 'X' ? 'A' : 'a', width);
    }
  }
  va_end(arguments);
  return 0;
}

int puts(const char *text) { return printf("%s\n", text); }

int strcmp(const char *a, const char *b) {
  for (; *a && *a == *b; a++) b++;
  return (unsigned char)*a - (unsigned char)*b;
}
