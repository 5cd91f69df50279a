// A stack address is usually folded
// into the load or store that uses it.
// Here the address itself is stored,
// so it must become a number in a
// vector register, once the frame is
// laid out.

void publish(volatile int **out) {
  volatile int scratch[8];
  scratch[2] = 7;
  *out = &scratch[2];
}
