// The first loop becomes vectors.
// The second would add the floats
// in another order, so it does not.
// Why can try -ffast-math for you.

float scale_and_sum(float *out,
    float *in, long count) {
  for (long i = 0; i < count; i++)
    out[i] = in[i] * 2.5f;

  float sum = 0;
  for (long i = 0; i < count; i++)
    sum += out[i];
  return sum;
}
