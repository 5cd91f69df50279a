// For x86-64, indvars turns i < count
// into i != count. For BPF it
// declines: the kernel's verifier
// learns from "<" that i stays inside
// the buffer, and nothing from "!=".

void fill(unsigned long length) {
  volatile char buffer[32];
  unsigned long count = length & 31;
  for (unsigned long i = 0;
       i < count; i++)
    buffer[i] = 1;
}
