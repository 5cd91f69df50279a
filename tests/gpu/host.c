// `host KERNEL INPUT` runs one of kernels.cl with a thread for each work-item, and prints the output.

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

enum { GROUP = 128, GROUPS = 2 };

static _Alignas(64) unsigned in[4096], out[1024];
static void (*kernel)(unsigned *, const unsigned *);
static pthread_barrier_t barrier;
static unsigned group;
static _Thread_local unsigned item;

unsigned local_id(void) { return item; }
unsigned group_id(void) { return group; }
void wait_for_group(void) { pthread_barrier_wait(&barrier); }

static void *run_item(void *number) {
  item = (uintptr_t)number;
  kernel(out, in);
  return NULL;
}

int main(int count, char **arguments) {
  FILE *input = count == 3 ? fopen(arguments[2], "rb") : NULL;
  if (!input || !fread(in, sizeof in, 1, input) || !(kernel = dlsym(NULL, arguments[1]))) return 1;
  pthread_barrier_init(&barrier, NULL, GROUP);
  for (group = 0; group < GROUPS; group++) {
    pthread_t threads[GROUP];
    for (uintptr_t i = 0; i < GROUP; i++) pthread_create(&threads[i], NULL, run_item, (void *)i);
    for (int i = 0; i < GROUP; i++) pthread_join(threads[i], NULL);
  }
  for (int i = 0; i < 1024; i++) printf("%x\n", out[i]);
}
