/* Two threads each store and then load. At least one of them must see the other's store. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 200000, PATIENCE = 2000 };
float store_then_load(void *, void *);
double store_then_load_double(void *, void *, double);

static double cells[2][ROUNDS];
static char saw[2][ROUNDS];
static atomic_int reached[2];

static void *run(void *argument) {
  long me = (long)argument;
  for (int round = 0; round < ROUNDS; round++) {
    reached[me] = round;
    for (int spin = 0; spin < PATIENCE && reached[!me] < round; spin++) {}
    void *own = &cells[me][round], *other = &cells[!me][round];
    saw[me][round] = round % 2 ? store_then_load(own, other) != 0 : store_then_load_double(own, other, 1) != 0;
  }
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, run, (void *)1);
  run(0);
  pthread_join(thread, 0);
  for (int round = 0; round < ROUNDS; round++) assert(saw[0][round] || saw[1][round]);
}
