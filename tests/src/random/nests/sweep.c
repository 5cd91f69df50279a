// Calls a generated loop at every length and overlap, and prints a digest of what it returns and writes.
// On a machine each array lies against a page that faults, first with its end and then with its start.
// With INTERPRETED one call is enough, since the interpreter checks every access itself.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 5, PAGE = 4096, ROOM = 16 * PAGE, POOL = 4096, MARGIN = 160, NONE = -1 };

typedef uint64_t Loop(void *, void *, void *, void *, void *, int32_t length, int32_t x, int32_t y);
// `Program::shape` writes these.
struct Array { int32_t size, is_float, is_written, per_iteration, extra; };
struct Shape { int32_t seed, shortest, longest, writer, neighbour; struct Array arrays[ARRAYS]; };
// Memory that holds one array, or two that overlap.
struct Block { uint8_t *start; int bytes; const uint8_t *contents; };

static uint64_t integers[POOL / 8];
static float floats[POOL / 4];
static double doubles[POOL / 8];

static uint64_t mix(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

static uint64_t mix_bytes(uint64_t digest, const uint8_t *bytes, int count) {
    const uint8_t *end = bytes + count;
    for (uint64_t word; end - bytes >= 8; bytes += 8) memcpy(&word, bytes, 8), digest = mix(digest, word);
    while (bytes < end) digest = mix(digest, *bytes++);
    return digest;
}

static void fill_pools(void) {
    static const uint64_t edges[] = {0, -1, 0x8000000080000000, 0x7fffffff7fffffff, 0x80007fff80008000,
                                     0x807f8080ff007f01, 0x0000000300000000, 0xfffffffe00000001};
    for (int i = 0; i < POOL / 8; i++) {
        uint64_t random = mix(mix(1, i), 2);
        integers[i] = random % 3 ? mix(random, 3) : edges[random >> 8 & 7];
        doubles[i] = floats[2 * i] = (int)(random >> 16 & 63) - 31;
        floats[2 * i + 1] = (int)(random >> 24 & 63) - 32;
    }
}

#ifdef INTERPRETED
enum { PLACEMENTS = 1 };
static void raise_guards(void) {}
static uint8_t *place(int array, int bytes, int at_start) { return malloc(bytes + !bytes); }
static void release(struct Block block, int is_written, int at_start) { free(block.start); }
#else
enum { PLACEMENTS = 2 };
static struct { uint8_t guard[PAGE], room[ROOM]; } areas[ARRAYS + 1] __attribute__((aligned(PAGE)));

#ifdef __linux__
#include <sys/mman.h>
static void raise_guards(void) {
    for (int i = 0; i <= ARRAYS; i++)
        if (mprotect(areas[i].guard, PAGE, PROT_NONE)) abort();
}
#else
static void raise_guards(void) {
    volatile struct { uint32_t control, number, base, limit; } *mpu = (void *)0xe000ed94;
#if __ARM_ARCH >= 8
    // The regions cover all but the guards, as normal memory.
    *(volatile uint32_t *)0xe000edc0 = 0x44;
    for (int i = 0; i <= ARRAYS + 1; i++) {
        mpu->number = i;
        mpu->base = i ? (uint32_t)areas[i - 1].room : 0;
        mpu->limit = ((i <= ARRAYS ? (uint32_t)areas[i].guard : 0) - 32) | 1;
    }
    mpu->control = 1;
#else
    // Each guard is a region of 2^12 bytes without access, over the default map.
    for (int i = 0; i <= ARRAYS; i++) mpu->number = i, mpu->base = (uint32_t)areas[i].guard, mpu->limit = 11 << 1 | 1;
    mpu->control = 5;
#endif
    __asm__ volatile("dsb; isb" ::: "memory");
}
#endif

// The side that has no guard gets a margin, which must stay as it is.
static uint8_t *place(int array, int bytes, int at_start) {
    uint8_t *start = areas[array].room + (at_start ? 0 : ROOM - bytes);
    memcpy(at_start ? start + bytes : start - MARGIN, integers, MARGIN);
    return start;
}

static void release(struct Block block, int is_written, int at_start) {
    if (memcmp(at_start ? block.start + block.bytes : block.start - MARGIN, integers, MARGIN))
        puts("it writes outside an array"), exit(1);
    if (!is_written && memcmp(block.start, block.contents, block.bytes < POOL / 2 ? block.bytes : POOL / 2))
        puts("it writes an input"), exit(1);
}
#endif

static int bytes_of(const struct Array *array, int length) {
    int count = array->per_iteration * length + array->extra;
    return length && count > 0 ? count * array->size : 0;
}

static struct Block new_block(const struct Array *array, int index, int bytes, uint32_t salt, int at_start) {
    const void *pool = !array->is_float ? (void *)integers : array->size == 4 ? (void *)floats : (void *)doubles;
    int offset = (salt + index * 328) % (POOL / 2) & -array->size;
    struct Block block = {place(index, bytes, at_start), bytes, (const uint8_t *)pool + offset};
    for (int done = 0; done < bytes; done += POOL / 2)
        memcpy(block.start + done, block.contents, bytes - done < POOL / 2 ? bytes - done : POOL / 2);
    return block;
}

// With a neighbour, the writer starts `distance` bytes after it.
static uint64_t call(Loop *loop, const struct Shape *shape, int length, int neighbour, int distance, int at_start) {
    uint64_t salt = mix(mix(shape->seed, length), distance);
    struct Block blocks[ARRAYS];
    uint8_t *starts[ARRAYS] = {0};
    for (int i = 0; i < ARRAYS && shape->arrays[i].size; i++) {
        int bytes = i == neighbour ? 0 : bytes_of(&shape->arrays[i], length), ahead = 0;
        if (neighbour != NONE && i == shape->writer) {
            ahead = distance > 0 ? distance : 0;
            int other_end = ahead - distance + bytes_of(&shape->arrays[neighbour], length);
            bytes = ((ahead + bytes > other_end ? ahead + bytes : other_end) + 7) & -8;
        }
        blocks[i] = new_block(&shape->arrays[i], i, bytes, salt >> 40, at_start);
        starts[i] = blocks[i].start + ahead;
    }
    if (neighbour != NONE) starts[neighbour] = starts[shape->writer] - distance;
    int32_t x = integers[salt % (POOL / 8)] >> 32, y = (salt >> 20 & 15) - 4;
    uint64_t digest = loop(starts[0], starts[1], starts[2], starts[3], starts[4], length, x, y);
    for (int i = 0; i < ARRAYS && shape->arrays[i].size; i++) {
        if (shape->arrays[i].is_written) digest = mix_bytes(digest, blocks[i].start, blocks[i].bytes);
        release(blocks[i], shape->arrays[i].is_written, at_start);
    }
    return digest;
}

static struct { Loop *loop; const struct Shape *shape; int is_detailed; uint64_t digest; } current;

static void add_case(int length, int neighbour, int distance) {
    if (current.is_detailed) printf("length %d", length);
    if (current.is_detailed && neighbour != NONE)
        printf(", %%p%d = %%p%d + %d bytes", (int)current.shape->writer, neighbour, distance);
    uint64_t digest = call(current.loop, current.shape, length, neighbour, distance, 0);
    if (PLACEMENTS > 1 && digest != call(current.loop, current.shape, length, neighbour, distance, 1)) digest++;
    if (current.is_detailed) printf(": %08x\n", (unsigned)mix(digest, 0));
    current.digest = mix(current.digest, digest);
}

static void add_overlaps(const struct Shape *shape) {
    const struct Array *writer = &shape->arrays[shape->writer], *neighbour = &shape->arrays[shape->neighbour];
    int unit = writer->size > neighbour->size ? writer->size : neighbour->size, longest = shape->longest;
    for (int step = -longest; step <= longest; step++) {
        int is_near_a_width = (step + 1 & 15) <= 2, length = longest - (step & 3);
        if (abs(step) <= 9 || is_near_a_width || (step + shape->seed) % 8 == 0)
            add_case(length < shape->shortest ? longest : length, shape->neighbour, step * unit);
    }
    // Where they only just touch, at a length that leaves no remainder if there is one.
    int length = (longest & -32) < shape->shortest || longest < 32 ? longest : longest & -32;
    for (int shared = 0; shared <= 2 * unit; shared += unit) {
        add_case(length, shape->neighbour, (bytes_of(neighbour, length) - shared) & -unit);
        add_case(length, shape->neighbour, (shared - bytes_of(writer, length)) & -unit);
    }
}

void sweep(Loop *loop, const struct Shape *shape, int is_detailed) {
    if (!current.loop) {
        fill_pools();
        raise_guards();
#ifndef INTERPRETED
        setvbuf(stdout, 0, is_detailed ? _IONBF : _IOLBF, 0);
#endif
    }
    current.loop = loop, current.shape = shape, current.is_detailed = is_detailed, current.digest = 0;
    for (int length = shape->shortest; length <= shape->longest; length++) add_case(length, NONE, 0);
    if (shape->neighbour != NONE) add_overlaps(shape);
    printf("%08x\n", (unsigned)current.digest);
}
