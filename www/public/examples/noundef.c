// C promises that an argument is
// defined, but not that a result is.
// function-attrs sees that hash makes
// no poison, and marks its result
// noundef. Make key an int: overflow
// is then poison, and the mark goes.

__attribute__((noinline))
unsigned hash(unsigned key) {
  unsigned mixed = key * 40503;
  return mixed ^ mixed >> 16;
}

unsigned bucket(unsigned key) {
  return hash(key) % 1024;
}
