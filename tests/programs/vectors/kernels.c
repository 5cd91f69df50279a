// Loops of the kinds that a vectoriser meets, for `cargo xtask bench --table=vectors`.
#include "kernel.h"

#define EACH for (int i = 0; i < n; i++)

static int clamp(int value, int least, int greatest) {
    return value < least ? least : value > greatest ? greatest : value;
}

// Maps. Those without `restrict` need checks at run time.

KERNEL(triad, double *, double) {
    EACH out[i] = a[i] + 3.0 * b[i];
    return 0;
}

KERNEL(polynomial, float *restrict, float) {
    EACH out[i] = ((2.0f * a[i] - 3.0f) * a[i] + 5.0f) * a[i] + b[i];
    return 0;
}

KERNEL(scramble, uint32_t *, uint32_t) {
    EACH {
        uint32_t hash = (a[i] ^ a[i] >> 15) * 0x2c1b3c6d;
        out[i] = hash ^ hash >> 12 ^ b[i];
    }
    return 0;
}

KERNEL(last_digits, uint16_t *restrict, uint16_t) {
    EACH out[i] = a[i] % 10 + b[i] / 100;
    return 0;
}

KERNEL(ramp, uint32_t *restrict, uint32_t) {
    uint32_t phase = b[0];
    EACH {
        out[i] = a[i] + (phase >> 8);
        phase += 1237;
    }
    return phase;
}

// Mixed widths, and idioms

KERNEL(to_float, float *, int16_t) {
    EACH out[i] = a[i] * (1.0f / 32768);
    return 0;
}

KERNEL(requantise, int8_t *restrict, int32_t) {
    EACH out[i] = clamp(a[i] >> 23, -128, 127);
    return 0;
}

KERNEL(darken, uint8_t *, uint8_t) {
    EACH out[i] = a[i] > b[i] ? a[i] - b[i] : 0;
    return 0;
}

KERNEL(cross_fade, uint8_t *restrict, uint8_t) {
    EACH out[i] = (a[i] * 77 + b[i] * 179 + 128) >> 8;
    return 0;
}

KERNEL(midpoints, uint16_t *restrict, uint16_t) {
    EACH out[i] = (a[i] + b[i] + 1) / 2;
    return 0;
}

KERNEL(high_halves, int16_t *, int16_t) {
    while (n--) *out++ = *a++ * *b++ >> 16;
    return 0;
}

// Conditions

KERNEL(swap_case, uint8_t *, uint8_t) {
    EACH {
        uint8_t lower = a[i] | 32;
        out[i] = lower >= 'a' && lower <= 'z' ? a[i] ^ 32 : a[i];
    }
    return 0;
}

KERNEL(leaky, float *restrict, float) {
    EACH {
        if (a[i] > 0) out[i] = a[i] + b[i];
        else out[i] = a[i] * 0.125f;
    }
    return 0;
}

KERNEL(overlay, int32_t *restrict, int32_t) {
    EACH if (a[i] > 0) out[i] = b[i];
    return 0;
}

// Reductions

KERNEL(checksum, void *, uint16_t) {
    uint32_t sum = 0;
    EACH sum += a[i];
    return sum;
}

KERNEL(energy, void *, int16_t) {
    uint32_t sum = 0;
    EACH sum += a[i] * a[i];
    return sum;
}

KERNEL(block_distance, void *, uint8_t) {
    int sum = 0;
    EACH sum += __builtin_abs(a[i] - b[i]);
    return sum;
}

KERNEL(total_above, void *, int32_t) {
    int64_t sum = 0;
    EACH if (a[i] > b[0]) sum += a[i];
    return sum;
}

KERNEL(spread, void *, int16_t) {
    int16_t least = INT16_MAX, greatest = INT16_MIN;
    EACH {
        if (a[i] < least) least = a[i];
        if (a[i] > greatest) greatest = a[i];
    }
    return greatest - least;
}

KERNEL(count_lines, void *, uint8_t) {
    int count = 0;
    EACH count += a[i] == '\n';
    return count;
}

KERNEL(any_equal, void *, int32_t) {
    int found = 0;
    EACH if (a[i] == b[i]) found = 1;
    return found;
}

KERNEL(squared_error, void *, float) {
#pragma clang fp reassociate(on)
    float sum = 0;
    EACH sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

// Other ways through memory

KERNEL(mirror, int32_t *restrict, int32_t) {
    EACH out[i] = a[n - 1 - i];
    return 0;
}

KERNEL(smooth, float *, float) {
    EACH out[i] = (a[i] + 2 * a[i + 1] + a[i + 2]) * 0.25f;
    return 0;
}

KERNEL(deltas, int16_t *restrict, int16_t) {
    int16_t previous = 0;
    EACH {
        out[i] = a[i] - previous;
        previous = a[i];
    }
    return previous;
}

KERNEL(echo, uint32_t *restrict, uint32_t) {
    EACH out[i + 64] = a[i] + (out[i] >> 1);
    return 0;
}

KERNEL(rotate_phases, float *restrict, float) {
    EACH {
        out[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        out[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
    return 0;
}

KERNEL(luma, uint8_t *restrict, uint8_t) {
    EACH out[i] = (a[3 * i] * 54 + a[3 * i + 1] * 183 + a[3 * i + 2] * 19) >> 8;
    return 0;
}

// Nests

KERNEL(convolve, int32_t *restrict, int16_t) {
    for (int at = 0; at < 64; at++) {
        uint32_t sum = 0;
        for (int tap = 0; tap < n / 16; tap++) sum += a[at + tap] * b[tap];
        out[at] = sum;
    }
    return 0;
}

KERNEL(matrix_product, float *, float) {
    int side = n / 50;
    for (int row = 0; row < 4; row++)
        for (int k = 0; k < side; k++) {
            float factor = a[row * side + k];
            for (int column = 0; column < side; column++) out[row * side + column] += factor * b[k * side + column];
        }
    return 0;
}
