/* Something for each of clang's flags to change. */
struct __attribute__((packed)) record { char tag; int value; };
struct block { long words[6]; };
enum colour { RED, GREEN };

extern void use(void *);
extern int elsewhere(int);
int counter;
int tentative;

int leaf(int index) {
  volatile int slots[8];
  slots[index & 7] = index;
  return slots[2] + counter++ + tentative;
}

int buffer(int (*callback)(int), int n) {
  char text[64];
  use(text);
  return callback(n) + text[3];
}

int last(int n) { return elsewhere(n + 1); }
int unpack(struct record *record) { return record->value; }
void copy(struct block *to, struct block *from) { *to = *from; }
unsigned tenth(unsigned n, enum colour colour) { return n / 10 + (n << colour) + __builtin_popcount(n); }

int choose(int n) {
  switch (n) {
  case 0: return elsewhere(3) + 1;
  case 1: return elsewhere(9) * 3;
  case 2: return elsewhere(n) - counter;
  case 3: return elsewhere(4) ^ 5;
  case 4: return counter;
  default: return 0;
  }
}

#ifndef __bpf__
#if __has_feature(tls)
__thread int own;
int *mine(void) { return &own; }
#endif

void large(int n) {
  char fixed[20000];
  use(fixed);
  use(__builtin_alloca(n));
}

void scale(float *restrict to, const float *from, float by, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] * by + 1.1f;
}

extern int print(const char *, ...);
int report(int n) { return print("%d", n) + 1; }
#endif
