// Signal processing loops. Built with -DNAME=vector they are vectorised, and with -DNAME=scalar they are not; the
// scalar build also has `main`, which compares the two for every length from 0 to 35.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define JOIN(a, b) a##_##b
#define NAMED(a, b) JOIN(a, b)
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

// Each row is a name, the types of the inputs, the output and the total, and what is done for each i.
#define KERNELS(X)                                                                                \
  X(add_32, int32_t, int32_t, int32_t, out[i] = a[i] + b[i])                                      \
  X(add_16, int16_t, int16_t, int32_t, out[i] = a[i] + b[i])                                      \
  X(subtract_8, int8_t, int8_t, int32_t, out[i] = a[i] - b[i])                                    \
  X(scale_32, uint32_t, uint32_t, int32_t, out[i] = a[i] * k + b[i])                              \
  X(shift_16, int16_t, int16_t, int32_t, out[i] = a[i] >> 3)                                      \
  X(saturate_8, int8_t, int8_t, int32_t, out[i] = CLAMP(a[i] + b[i], -128, 127))                  \
  X(saturate_16, int16_t, int16_t, int32_t, out[i] = CLAMP(a[i] + b[i], -32768, 32767))           \
  X(saturate_unsigned_8, uint8_t, uint8_t, int32_t, out[i] = a[i] > b[i] ? a[i] - b[i] : 0)       \
  X(larger_16, int16_t, int16_t, int32_t, out[i] = a[i] > b[i] ? a[i] : b[i])                     \
  X(magnitude_32, int32_t, int32_t, int32_t, out[i] = a[i] < 0 ? -a[i] : a[i])                    \
  X(threshold_32, int32_t, int32_t, int32_t, if (a[i] > k) out[i] = b[i])                         \
  X(widen_8, int8_t, int32_t, int32_t, out[i] = a[i] * b[i])                                      \
  X(narrow_32, int32_t, int16_t, int32_t, out[i] = a[i] >> 9)                                     \
  X(sum_32, uint32_t, int32_t, uint32_t, total += a[i])                                           \
  X(sum_8, uint8_t, int32_t, int32_t, total += a[i])                                              \
  X(dot_32, uint32_t, int32_t, uint32_t, total += a[i] * b[i])                                    \
  X(dot_16, int16_t, int32_t, uint32_t, total += a[i] * b[i])                                     \
  X(dot_8, int8_t, int32_t, int32_t, total += a[i] * b[i])                                        \
  X(dot_long, int32_t, int32_t, int64_t, total += (int64_t)a[i] * b[i])                           \
  X(fir_3_taps, int32_t, int32_t, int32_t, out[i] = 3 * a[i] + 5 * a[i + 1] - a[i + 2])           \
  X(fir_16, int16_t, int32_t, int32_t, uint32_t y = 0; for (int j = 0; j < n; j++) y += a[i + j] * b[j]; out[i] = y) \
  X(add_float, float, float, int32_t, out[i] = a[i] + b[i])                                       \
  X(scale_float, float, float, int32_t, out[i] = a[i] * k + b[i])

#define SIGNATURE(name, In, Out, Total) Total name(const In *a, const In *b, Out *restrict out, int k, int n)
#define DEFINE(name, In, Out, Total, step)                    \
  SIGNATURE(JOIN(vector, name), In, Out, Total);              \
  SIGNATURE(NAMED(NAME, name), In, Out, Total) {              \
    Total total = 0;                                          \
    for (int i = 0; i < n; i++) {                             \
      step;                                                   \
    }                                                         \
    return total;                                             \
  }
KERNELS(DEFINE)

#ifdef MAIN
enum { ROOM = 96 };

static int32_t next(void) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (int32_t)state >> 11;
}

// The outputs are compared whole, so a store past the last element shows.
#define COMPARE(name, In, Out, Total, step)                                                 \
  for (int n = 0; n <= 35; n++) {                                                           \
    In a[ROOM], b[ROOM];                                                                    \
    Out actual[ROOM], expected[ROOM];                                                       \
    for (int i = 0; i < ROOM; i++) a[i] = next(), b[i] = next(), actual[i] = expected[i] = next(); \
    if (vector_##name(a, b, actual, 7, n) != scalar_##name(a, b, expected, 7, n) ||         \
        memcmp(actual, expected, sizeof actual))                                            \
      wrong = printf(#name " is wrong for %d elements\n", n);                               \
  }

int main(void) {
  int wrong = 0;
  KERNELS(COMPARE)
  return wrong != 0;
}
#endif
