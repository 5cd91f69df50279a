struct point { int x; long y; };
union pun { unsigned word; unsigned char bytes[4]; };
int elsewhere(int);

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

long field(struct point *points, int i) { return points[i].y + points[i].x; }

int first_byte(unsigned word) {
  union pun pun = {word};
  return pun.bytes[0];
}

int pointer_step(char **p) { return (char *)(p + 1) - (char *)p; }

int four(const int *values) {
  int total = 0;
  for (int i = 0; i < 4; i++) total += clamp(values[i], 0, 255);
  return total;
}

int triangle(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) total += i;
  return total;
}

void nest(int *out, int n, int k) {
  if (n > 100) n = elsewhere(n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 3; j++) out[i] ^= elsewhere(j + k * k);
  while (elsewhere(k) > n * k) out[0]++;
}

unsigned pick(unsigned kind, unsigned v) {
  switch (kind) {
  case 0: return v >> 7;
  case 1: return elsewhere(v);
  case 2: return v ^ 0x55;
  case 3: return (v + 3) - 3;
  case 4: return v % 16;
  default: return 0;
  }
}

__attribute__((noinline)) static int peek(const int *p) { return *p + 1; }

int entry(int x) {
  int values[4] = {x, 2, 300, -4};
  return four(values) + triangle(x) + first_byte(x) + peek(&x);
}
