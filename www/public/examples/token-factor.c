// Five stores, in one chain. The DAG
// combiner sees that none needs to
// wait for another, and joins them
// with a TokenFactor. The four bytes
// that lie side by side become one
// store of 32 bits.

struct header {
  char magic[4];
  int sizes[3];
  short kind;
};

void write_magic(struct header *h) {
  h->magic[0] = 127;
  h->magic[1] = 'E';
  h->magic[2] = 'L';
  h->magic[3] = 'F';
  h->kind = 2;
}
