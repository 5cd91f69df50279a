// Calls two builds of each wrapper with the same arguments, and names those that differ. The test appends `cases`.
#include <stdint.h>
int printf(const char *, ...);
int memcmp(const void *, const void *, unsigned long);

enum { ROUNDS = 150, MOST_ARGUMENTS = 4, BYTES = 64 };

typedef struct { _Alignas(16) uint8_t bytes[BYTES]; } Value;
typedef struct { int bits, is_float; } Lanes;
typedef struct {
    const char *name;
    void (*call)(void *function, Value *arguments, Value *result);
    void *ours, *theirs;
    Lanes result, arguments[MOST_ARGUMENTS];
} Case;
extern const Case cases[];

static uint64_t next(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

static int fraction_bits(int bits) { return bits == 16 ? 10 : bits == 32 ? 23 : 52; }

static uint64_t infinity(int bits) { return (1ull << (bits - 1)) - (1ull << fraction_bits(bits)); }

static uint64_t integer(int bits) {
    uint64_t top = 1ull << (bits - 1);
    switch (next() % 6) {
    case 0: return next() % 3 - 1;
    case 1: return top + next() % 3 - 1;
    case 2: return next() % (2 * bits + 5) - bits - 2; // A shift.
    case 3: return next() % 70;                        // An index.
    case 4: return (int64_t)(next() << (64 - bits)) >> (64 - bits + next() % bits);
    default: return next();
    }
}

static uint64_t real(int bits) {
    int fraction = fraction_bits(bits);
    uint64_t sign = next() << (bits - 1), one = infinity(bits) >> 1 & infinity(bits), unit = 1ull << fraction;
    switch (next() % 8) {
    case 0: return sign | next() % 2;
    case 1: return sign | infinity(bits) | (next() % 2 ? 0 : next() % unit);
    case 2: case 3: return sign | (one + (next() % 32 - 8) * (unit / 4)); // Ties, among others.
    case 4: case 5: return sign | (one + next() % (bits * unit) - 3 * unit);
    default: return next();
    }
}

static void fill(Value *value, Lanes lanes) {
    for (int at = 0; lanes.bits && at < BYTES;) {
        uint64_t lane = lanes.is_float ? real(lanes.bits) : integer(lanes.bits);
        for (int bit = 0; bit < lanes.bits; bit += 8)
            value->bytes[at++] = lane >> bit;
    }
}

// IR does not say which NaN an operation gives.
static void forget_payloads(Value *value, Lanes lanes) {
    for (int at = 0; lanes.is_float && at < BYTES; at += lanes.bits / 8) {
        uint64_t lane = 0;
        for (int bit = 0; bit < lanes.bits; bit += 8)
            lane |= (uint64_t)value->bytes[at + bit / 8] << bit;
        if ((lane & ~(1ull << (lanes.bits - 1))) > infinity(lanes.bits))
            for (int bit = 0; bit < lanes.bits; bit += 8)
                value->bytes[at + bit / 8] = 0xff;
    }
}

static int agrees(const Case *it) {
    // A store writes through its first argument.
    struct { Value arguments[MOST_ARGUMENTS], result; } ours = {0}, theirs;
    for (int index = 0; index < MOST_ARGUMENTS; index++)
        fill(&ours.arguments[index], it->arguments[index]);
    if (next() % 8 == 0)
        ours.arguments[1] = ours.arguments[0];
    theirs = ours;
    it->call(it->ours, ours.arguments, &ours.result);
    it->call(it->theirs, theirs.arguments, &theirs.result);
    forget_payloads(&ours.result, it->result);
    forget_payloads(&theirs.result, it->result);
    return memcmp(&ours, &theirs, sizeof ours) == 0;
}

int main(void) {
    for (const Case *it = cases; it->name; it++)
        for (int round = 0; round < ROUNDS; round++)
            if (!agrees(it)) {
                printf("%s\n", it->name);
                break;
            }
}
