/* Data for the compressors: phrases that repeat, runs and noise. */
#include <stddef.h>

static void fill_sample(unsigned char *data, size_t size) {
  unsigned state = 12345;
  for (size_t at = 0; at < size;) {
    state = state * 1103515245u + 12345u;
    size_t length = 3 + (state >> 16) % 24, back = 1 + (state >> 8) % 4000;
    int copies = state >> 30 != 0 && back <= at;
    for (; length > 0 && at < size; length--, at++) {
      state = state * 1103515245u + 12345u;
      data[at] = copies ? data[at - back] : 'a' + (state >> 24) % 20;
    }
  }
}
