// Edit this, and watch each pass.
// Point at a line to see its code.

static int square(int x) {
  return x * x;
}

int sum_of_squares(int *values,
    int count, int scale) {
  int sum = 0;
  // Delete the pragma to get vectors.
  #pragma clang loop vectorize(disable)
  for (int i = 0; i < count; i++)
    sum += square(values[i])
         * (scale * 8);
  return sum;
}
