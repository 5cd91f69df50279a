#include <assert.h>
#include <string.h>

/* In software, a double travels as its bits. */
typedef unsigned long bits;
void copy(int *, int *);
bits sum(bits, ...);

static bits to_bits(double value) { bits b; memcpy(&b, &value, 8); return b; }
static double from_bits(bits b) { double value; memcpy(&value, &b, 8); return value; }
bits __adddf3(bits a, bits b) { return to_bits(from_bits(a) + from_bits(b)); }

static _Alignas(16) int from[8] = {1, 2, 3, 4, 5, 6, 7, 8}, to[12];
static _Alignas(16) char before[512], after[512];

int main(void) {
  __builtin_ia32_fxsave(before);
  copy(to, from);
  __builtin_ia32_fxsave(after);
  assert(memcmp(before + 160, after + 160, 256) == 0);
  assert(to[7] == 8 && to[11] == 8 && from[7] == 0);
  assert(from_bits(sum(to_bits(1.5), to_bits(2.25))) == 3.75);
}
