/* Each operation gives the same result and raises the same exceptions as C's, in each rounding mode. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

typedef unsigned long bits;
typedef union { bits bits; double real; } either;
#define BITS(value) ((either){.real = value}.bits)

static volatile double one = 1, sink;
static double twice(double a, double b) { double x = a / b; fesetround(FE_UPWARD); return a / b - x; }

#define OPERATIONS \
  X(fadd, BITS(a + b)) X(fdiv, BITS(a / b)) X(constant, BITS(one / 3)) X(unused, (sink = a * b, 0)) \
  X(sqrt, BITS(sqrt(a))) X(rint, BITS(rint(a))) X(round, BITS(round(a))) X(narrow, BITS((float)a)) \
  X(from_unsigned, BITS((double)m)) X(to_unsigned, (bits)a) X(equal, a == b) X(less, a < b) \
  X(less_long, (long double)a < (long double)b) X(twice, BITS(twice(a, b)))

#define X(name, result) \
  bits ours_##name(bits, bits); \
  static bits theirs_##name(bits m, bits n) { volatile double a = (either){m}.real, b = (either){n}.real; return result; }
OPERATIONS
#undef X

static int failures;

static void compare(const char *name, bits ours(bits, bits), bits theirs(bits, bits), double a, double b, int mode) {
  bits results[2];
  int raised[2];
  for (int side = 0; side < 2; side++) {
    fesetround(mode);
    feclearexcept(FE_ALL_EXCEPT);
    results[side] = (side ? theirs : ours)(BITS(a), BITS(b));
    raised[side] = fetestexcept(FE_ALL_EXCEPT);
  }
  int has_no_result = ours == ours_to_unsigned && raised[1] & FE_INVALID;
  if (raised[0] == raised[1] && (results[0] == results[1] || has_no_result)) return;
  fprintf(stderr, "%s(%a, %a) in mode %d: %lx raises %d, not %lx and %d\n", name, a, b, mode, results[0], raised[0], results[1], raised[1]);
  failures++;
}

int main(void) {
  const double values[] = {0, 1, 3, 2.5, -0.1, 0.49999999999999994, 0x1.8p63, 1e300, NAN};
  const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int i = 0; i < 9 * 9 * 4; i++) {
#define X(name, result) compare(#name, ours_##name, theirs_##name, values[i % 9], values[i / 9 % 9], modes[i / 81]);
    OPERATIONS
  }
  return failures != 0;
}
