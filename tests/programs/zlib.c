/* Round-trips data at several levels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sample.h"
#include "zlib.h"

static unsigned char data[200000], packed[210000], unpacked[200000];

int main(int argc, char **argv) {
  fill_sample(data, sizeof data);
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
    for (int level = 0; level <= 9; level += level == 0 ? 1 : 4) {
      uLongf packed_size = sizeof packed, size = sizeof unpacked;
      if (compress2(packed, &packed_size, data, sizeof data, level) != Z_OK) return 1;
      if (uncompress(unpacked, &size, packed, packed_size) != Z_OK) return 2;
      if (size != sizeof data || memcmp(data, unpacked, size) != 0) return 3;
      if (rounds == 1) printf("level %d: %lu bytes, crc %08lx\n", level, packed_size, crc32(0, packed, packed_size));
    }
  }
  uLongf size = sizeof unpacked;
  packed[40] ^= 0x55;
  printf("damaged: %d\n", uncompress(unpacked, &size, packed, sizeof packed));
  return 0;
}
