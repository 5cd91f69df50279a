// The only process of a throw-away guest. It loads each /t/*.o, prints the verifier's verdict, runs each accepted
// program on each /t/*.packet, prints what the maps then hold, and powers off. Its lines start with `@ OBJECT`.
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

static char verifier_log[1 << 22];

static int print_warning(enum libbpf_print_level level, const char *format, va_list args) {
  return level == LIBBPF_WARN ? vprintf(format, args) : 0;
}

static void run(const char *name, struct bpf_program *program, const char *packet) {
  unsigned char in[3000], out[4096];
  FILE *file = fopen(packet, "rb");
  size_t size = fread(in, 1, sizeof in, file);
  fclose(file);
  LIBBPF_OPTS(bpf_test_run_opts, test, .data_in = in, .data_size_in = size, .data_out = out, .data_size_out = sizeof out);
  int error = bpf_prog_test_run_opts(bpf_program__fd(program), &test);
  printf("@ %s ran %s on %s: ", name, bpf_program__name(program), packet + 3);
  if (error) {
    printf("error %d\n", -error);
    return;
  }
  printf("%u", test.retval);
  if (test.data_size_out != size || memcmp(in, out, size)) {
    printf(" ");
    for (unsigned i = 0; i < test.data_size_out; i++) printf("%02x", out[i]);
  }
  puts("");
}

static unsigned long mix(unsigned long hash, const unsigned char *bytes, unsigned size) {
  while (size--) hash = (hash ^ *bytes++) * 0x100000001b3;
  return hash;
}

// A sum over the entries, since a hash map's order differs from one load to the next.
static void summarise(const char *name, struct bpf_map *map) {
  static unsigned char key[512], value[1 << 16];
  unsigned long sum = 0, entries = 0;
  int fd = bpf_map__fd(map);
  for (void *previous = NULL; !bpf_map_get_next_key(fd, previous, key); previous = key, entries++)
    if (!bpf_map_lookup_elem(fd, key, value))
      sum += mix(mix(1, key, bpf_map__key_size(map)), value, bpf_map__value_size(map));
  printf("@ %s map %s: %lu entries, %lx\n", name, bpf_map__name(map), entries, sum);
}

static void try_object(const char *path, const glob_t *packets) {
  const char *name = path + 3;
  verifier_log[0] = 0;
  // Level 4 logs only the error and the totals, not every simulated instruction.
  LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = verifier_log, .kernel_log_size = sizeof verifier_log,
              .kernel_log_level = 4);
  struct bpf_object *object = bpf_object__open_file(path, &options);
  int error = object ? -bpf_object__load(object) : errno;
  if (error) {
    for (char *c = verifier_log; *c; c++) *c = *c == '\n' ? '|' : *c;
    printf("@ %s %s with error %d: %.400s\n", name, verifier_log[0] ? "rejected" : "not loaded", error, verifier_log);
  } else {
    printf("@ %s accepted\n", name);
    struct bpf_program *program;
    bpf_object__for_each_program(program, object)
      for (size_t i = 0; i < packets->gl_pathc; i++) run(name, program, packets->gl_pathv[i]);
    struct bpf_map *map;
    bpf_object__for_each_map(map, object)
      if (!bpf_map__is_internal(map)) summarise(name, map);
  }
  bpf_object__close(object);
}

int main(void) {
  if (getpid() != 1) {
    fputs("this only runs as a guest's init\n", stderr);
    return 2;
  }
  libbpf_set_print(print_warning);
  puts("");
  glob_t objects = {0}, packets = {0};
  glob("/t/*.o", 0, NULL, &objects);
  glob("/t/*.packet", 0, NULL, &packets);
  for (size_t i = 0; i < objects.gl_pathc; i++) try_object(objects.gl_pathv[i], &packets);
  puts("@@ finished");
  fflush(stdout);
  tcdrain(1);
  reboot(RB_POWER_OFF);
}
