// What Apple's code expects of its libraries, made of Linux's.
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct { double sine, cosine; } Doubles;
typedef struct { float sine, cosine; } Floats;

Doubles __sincos_stret(double x) { return (Doubles){sin(x), cos(x)}; }
Floats __sincosf_stret(float x) { return (Floats){sinf(x), cosf(x)}; }
double __exp10(double x) { return exp10(x); }
float __exp10f(float x) { return exp10f(x); }

void memset_pattern16(char *to, const char *pattern, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = pattern[i % 16];
}

// With one thread, a thread-local variable can be its own first value. No other register may change.
#ifdef __aarch64__
__asm__(".text\n.globl _tlv_bootstrap\n_tlv_bootstrap: ldr x0, [x0, #16]\nret");
#else
__asm__(".text\n.globl _tlv_bootstrap\n_tlv_bootstrap: movq 16(%rdi), %rax\nret");
#endif

#ifdef __aarch64__

// Apple's variable arguments all lie on the stack, as Linux's do once the registers are used up.
#define ON_STACK(list, last) va_list list; va_start(list, last); list.__gr_offs = list.__vr_offs = 0
// And its `va_list` is just a pointer to them.
#define FROM(list, pointer) va_list list = {.__stack = pointer}

int apple_printf(const char *format, ...) { ON_STACK(list, format); return vprintf(format, list); }
int apple_fprintf(FILE *to, const char *format, ...) { ON_STACK(list, format); return vfprintf(to, format, list); }
int apple_sprintf(char *to, const char *format, ...) { ON_STACK(list, format); return vsprintf(to, format, list); }
int apple_snprintf(char *to, size_t size, const char *format, ...) {
    ON_STACK(list, format);
    return vsnprintf(to, size, format, list);
}

int apple_vprintf(const char *format, void *at) { FROM(list, at); return vprintf(format, list); }
int apple_vfprintf(FILE *to, const char *format, void *at) { FROM(list, at); return vfprintf(to, format, list); }
int apple_vsprintf(char *to, const char *format, void *at) { FROM(list, at); return vsprintf(to, format, list); }
int apple_vsnprintf(char *to, size_t size, const char *format, void *at) {
    FROM(list, at);
    return vsnprintf(to, size, format, list);
}

int apple_open(const char *path, int flags, ...) { ON_STACK(list, flags); return open(path, flags, va_arg(list, int)); }
int apple_fcntl(int file, int request, ...) { ON_STACK(list, request); return fcntl(file, request, va_arg(list, long)); }
int apple_open64(const char *, int, ...) __attribute__((alias("apple_open")));
int apple_fcntl64(int, int, ...) __attribute__((alias("apple_fcntl")));

#else

long __stack_chk_guard = 0x5a17c0de5a17c000;

typedef union { unsigned short bits; _Float16 value; } Half;

float apple___extendhfsf2(unsigned short bits) { return (Half){.bits = bits}.value; }
unsigned short apple___truncsfhf2(float x) { return (Half){.value = x}.bits; }
unsigned short apple___truncdfhf2(double x) { return (Half){.value = x}.bits; }

#endif
