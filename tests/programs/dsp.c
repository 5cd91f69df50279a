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
  X(halve_16, int16_t, int16_t, int32_t, out[i] = (a[i] + b[i]) >> 1)                             \
  X(halve_rounded_8, uint8_t, uint8_t, int32_t, out[i] = (a[i] + b[i] + 1) >> 1)                  \
  X(halve_difference_8, uint8_t, int8_t, int32_t, out[i] = (a[i] - b[i]) >> 1)                    \
  X(distance_8, uint8_t, uint8_t, int32_t, total += __builtin_abs(a[i] - b[i]))                   \
  X(distance_16, int16_t, uint16_t, int32_t, out[i] = a[i] > b[i] ? a[i] - b[i] : b[i] - a[i])    \
  X(brighten_8, uint8_t, uint8_t, int32_t, int y = a[i] + (uint8_t)k; out[i] = CLAMP(y, 0, 255)) \
  X(mix_16, int16_t, int16_t, int32_t, int y = a[i] + b[i]; out[i] = CLAMP(y, -32768, 32767))     \
  X(multiply_q15, int16_t, int16_t, int32_t, out[i] = CLAMP(a[i] * b[i] >> 15, -32768, 32767))    \
  X(multiply_q7, int8_t, int8_t, int32_t, int y = (a[i] * b[i] + 64) >> 7; out[i] = CLAMP(y, -128, 127)) \
  X(requantise_32, int32_t, int16_t, int32_t, out[i] = CLAMP(a[i] >> 4, -32768, 32767))           \
  X(to_pixels_16, int16_t, uint8_t, int32_t, out[i] = CLAMP(a[i], 0, 255))                        \
  X(offset_product_32, uint32_t, uint32_t, int32_t, out[i] = a[i] * b[i] + k)                     \
  X(blend_8, uint8_t, uint8_t, int32_t, out[i] = CLAMP((a[i] * 3000 - b[i] * 1000) >> 11, 0, 200)) \
  X(power_16, int16_t, int32_t, int64_t, total += a[i] * a[i])                                    \
  X(sum_long_16, int16_t, int32_t, int64_t, total += a[i])                                        \
  X(count_8, int8_t, int32_t, int32_t, total += a[i] > k)                                         \
  X(parity_8, uint8_t, int32_t, uint8_t, total ^= a[i])                                           \
  X(peak_32, int32_t, int32_t, int32_t, int size = __builtin_abs(a[i]); if (size > total) total = size) \
  X(any_32, int32_t, int32_t, int32_t, if (a[i] > 1000000) total = 1)                             \
  X(either_32, int32_t, int32_t, int32_t, if (a[i] > k | b[i] < 0) out[i] = k; else total += b[i]) \
  X(look_up_8, uint8_t, uint8_t, int32_t, out[i] = a[b[i] & 127])                                 \
  X(look_up_16, uint16_t, uint16_t, int32_t, out[i] = a[b[i] & 127])                              \
  X(scatter_32, int32_t, int32_t, int32_t, out[b[i] & 15] = a[i])                                 \
  X(every_third_16, int16_t, int32_t, int32_t, out[i] = a[3 * i] + a[3 * i + 1])                  \
  X(mono_16, int16_t, int16_t, int32_t, out[i] = (a[2 * i] + a[2 * i + 1]) >> 1)                  \
  X(stereo_16, int16_t, int16_t, int32_t, out[2 * i] = a[i]; out[2 * i + 1] = b[i])               \
  X(pairs_32, int32_t, int32_t, int32_t, out[i] = a[2 * i] - a[2 * i + 1])                        \
  X(channels_8, uint8_t, uint8_t, int32_t, for (int c = 0; c < 4; c++) out[4 * i + c] = a[4 * i + 3 - c] + c) \
  X(reverse_16, int16_t, int16_t, int32_t, out[i] = a[n - 1 - i] ^ b[i] ^ b[i + 1])               \
  X(delay_8, uint8_t, uint8_t, uint8_t, out[i] = a[i] - total; total = a[i])                      \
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
enum { ROOM = 144 };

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
