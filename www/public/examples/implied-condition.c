// The loop starts at 0, and goes on
// while i is below 64. So the bounds
// check cannot fail. Change the 64 to
// 65, and the check has to stay.

void out_of_bounds(void);

void clear(volatile int *table) {
  unsigned long i = 0;
  do {
    if ((long)i > 63) {
      out_of_bounds();
      return;
    }
    table[i] = 0;
  } while (++i < 64);
}
