/* Round-trips data through the fast and the thorough compressor. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lz4.h"
#include "lz4hc.h"
#include "sample.h"
#include "xxhash.h"

enum { SIZE = 300000 };
static char data[SIZE], packed[LZ4_COMPRESSBOUND(SIZE)], unpacked[SIZE];

int main(int argc, char **argv) {
  fill_sample((unsigned char *)data, SIZE);
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
    for (int level = 0; level <= 10; level++) {
      int size = level < 9 ? LZ4_compress_fast(data, packed, SIZE, sizeof packed, level + 1)
                           : LZ4_compress_HC(data, packed, SIZE, sizeof packed, level);
      if (LZ4_decompress_safe(packed, unpacked, size, SIZE) != SIZE || memcmp(data, unpacked, SIZE) != 0) return 1;
      unsigned long long hash = XXH64(packed, size, level);
      if (rounds == 1) printf("level %d: %d bytes, hash %016llx\n", level, size, hash);
    }
  }
  return 0;
}
