#include "emulator/instructions/matrices/bands.h"

#include "emulator/instructions/arithmetic/formats.h"

// Products of elements are exact, so both versions give the same bits.
#define VECTORISED __attribute__((target_clones("avx2", "default")))

typedef int32_t integers __attribute__((vector_size(sizeof(tsrt_words))));
typedef uint16_t shorts __attribute__((vector_size(LINES * sizeof(uint16_t))));

#define CHOSEN(mask, chosen, other) (((mask) & (chosen)) | (~(mask) & (other)))

void tsrt_read_register(const tsrt_member *warp, uint32_t cell, uint32_t values[TS_LANES]) {
    int32_t offset = warp->instruction->cells[cell];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        memcpy(&values[lane], warp[lane].frame + offset, sizeof *values);
}

void tsrt_write_register(const tsrt_member *warp, uint32_t cell, const uint32_t values[TS_LANES]) {
    int32_t offset = warp->instruction->cells[cell];
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < TS_LANES; lane++)
        memcpy(warp[lane].frame + offset, &(uint64_t){values[lane]}, sizeof(uint64_t));
}

void tsrt_read_words(tsrt_band *band, uint32_t first, const tsrt_member *warp, uint32_t cell) {
    int32_t offset = warp->instruction->cells[cell];
    for (uint32_t line = 0; line < LINES; line++)
#pragma GCC unroll 4
        for (uint32_t word = 0; word < QUAD; word++)
            memcpy((uint32_t *)&band->words[first + word] + line,
                   warp[line * QUAD + word].frame + offset, sizeof(uint32_t));
}

// From a format with fewer than 8 bits of exponent, whose sign is in the top bit of each word.
SPECIALISED void widen_floats(tsrt_floats *to, const tsrt_words *top, tsrt_format format) {
    int shift = 31 - format.exponent - format.fraction, bias = bias_of(format);
    integers size = (integers)((*top & INT32_MAX) >> shift);
    integers normal = (size << (23 - format.fraction)) + ((127 - bias) << 23);
    integers subnormal = (integers)(__builtin_convertvector(size, tsrt_floats) /
                                    (float)(1 << (bias - 1 + format.fraction)));
    integers is_special = size > (int32_t)greatest_of(format);
    integers bits = CHOSEN(size < 1 << format.fraction, subnormal, normal);
    *to = (tsrt_floats)((tsrt_words)(bits | (is_special & 0xff << 23)) | (*top & ~INT32_MAX));
}

SPECIALISED void widen_all(tsrt_band *band, uint32_t count, tsrt_element element, int bits) {
    tsrt_floats *to = band->numbers;
    for (uint32_t word = 0; word < count; word++)
#pragma GCC unroll 8
        for (int shift = 32 - bits; shift >= 0; shift -= bits, to++) {
            tsrt_words top = band->words[word] << shift;
            if (element == OF_F16 || element == OF_E4M3 || element == OF_E5M2)
                widen_floats(to, &top, element == OF_F16 ? HALF : element == OF_E4M3 ? E4M3 : E5M2);
            else if (element == OF_BF16 || element == OF_TF32)
                *to = (tsrt_floats)(top & (element == OF_BF16 ? 0xffff0000 : 0xffffe000));
            else if (element == OF_S8 || element == OF_S4)
                *to = __builtin_convertvector((integers)top >> (32 - bits), tsrt_floats);
            else
                *to = __builtin_convertvector((integers)(top >> (32 - bits)), tsrt_floats);
        }
}

#define WIDEN(element, bits)                                                                       \
    case element:                                                                                  \
        widen_all(band, count, element, bits);                                                     \
        break

VECTORISED static void widen_band(tsrt_band *band, uint32_t count, tsrt_element element) {
    switch (element) {
        WIDEN(OF_F16, 16);
        WIDEN(OF_BF16, 16);
        WIDEN(OF_TF32, 32);
        WIDEN(OF_E4M3, 8);
        WIDEN(OF_E5M2, 8);
        WIDEN(OF_S8, 8);
        WIDEN(OF_U8, 8);
        WIDEN(OF_S4, 4);
        WIDEN(OF_U4, 4);
    default: // Single bits stay in their words.
        break;
    }
}

void tsrt_widen_band(tsrt_band *band, uint32_t count, tsrt_element element, bool negates) {
    widen_band(band, count, element);
    for (uint32_t depth = 0; negates && depth < count * 32 / bits_in(element); depth++)
        band->numbers[depth] = -band->numbers[depth];
}

// A sparse line keeps two of every four *units*, which have 16 bits, or 8 for narrow elements. Two
// bits of metadata say which. The selector, in the next cell, picks the lanes of a quad that hold
// it.
void tsrt_read_pattern(tsrt_pattern *pattern, const tsrt_shape *shape, const tsrt_member *warp,
                       uint32_t metadata_cell, uint32_t band) {
    uint32_t bits = bits_in(shape->a), unit_bits = bits >= 16 ? 16 : 8, count = shape->k / 2;
    uint32_t holders = count * bits / unit_bits / 8;
    uint32_t first = (uint32_t)get_of(warp, metadata_cell + 1) * holders % QUAD;
    for (uint32_t line = 0; line < LINES; line++)
        for (uint32_t index = 0; index < count; index++) {
            uint32_t unit = index * bits / unit_bits, within = index * bits % unit_bits;
            uint32_t holder = unit_bits == 16 ? unit / 8 : unit / 16 * 2 + band;
            uint32_t field = unit_bits == 16 ? unit % 8 + 8 * band : unit % 16;
            uint32_t metadata = get_of(&warp[line * QUAD + first + holder], metadata_cell);
            uint32_t place = unit / 2 * 4 + (metadata >> 2 * field & 3);
            pattern->depths[line][index] = (place * unit_bits + within) / bits;
        }
}

VECTORISED static void widen_sums(tsrt_sums *sums, const uint16_t *halves) {
    for (uint32_t line = 0; line < LINES; line++) {
        shorts row;
        memcpy(&row, halves + line * LINES, sizeof row);
        tsrt_words top = __builtin_convertvector(row, tsrt_words) << 16;
        widen_floats(&sums->rows[line], &top, HALF);
    }
}

// To the nearest f16. Adding a half leaves a subnormal one in the last bits of a float.
VECTORISED static void narrow_sums(uint16_t *halves, const tsrt_sums *sums) {
    enum { DROPPED = 13, REBIAS = (127 - 15) << 23, ONE_HALF = 126 << 23, HALF_INFINITY = 0x7c00 };
    for (uint32_t line = 0; line < LINES; line++) {
        tsrt_words bits = (tsrt_words)sums->rows[line];
        integers size = (integers)(bits & INT32_MAX);
        integers normal = (size - REBIAS + 0xfff + (size >> DROPPED & 1)) >> DROPPED;
        integers subnormal = (integers)((tsrt_floats)size + 0.5F) - ONE_HALF;
        integers half = CHOSEN(size < REBIAS + (1 << 23), subnormal, normal);
        half = CHOSEN(half > HALF_INFINITY, HALF_INFINITY, half) | (integers)(bits >> 31 << 15);
        shorts row = __builtin_convertvector(CHOSEN(size > 0xff << 23, INT16_MAX, half), shorts);
        memcpy(halves + line * LINES, &row, sizeof row);
    }
}

void tsrt_read_sums(tsrt_sums *sums, tsrt_element type, const tsrt_member *warp, uint32_t cell,
                    uint32_t block) {
    const int32_t *cells = warp->instruction->cells + cell;
    if (type == OF_F16) {
        uint32_t pairs[TS_LANES];
        tsrt_read_register(warp, cell + block, pairs);
        widen_sums(sums, (const uint16_t *)pairs);
        return;
    }
    int32_t even = cells[2 * block], odd = cells[2 * block + 1];
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < TS_LANES; lane++) {
        memcpy(&sums->integers[2 * lane], warp[lane].frame + even, sizeof(int32_t));
        memcpy(&sums->integers[2 * lane + 1], warp[lane].frame + odd, sizeof(int32_t));
    }
}

void tsrt_write_sums(const tsrt_sums *sums, tsrt_element type, const tsrt_member *warp,
                     uint32_t block) {
    if (type == OF_F16) {
        uint32_t pairs[TS_LANES];
        narrow_sums((uint16_t *)pairs, sums);
        tsrt_write_register(warp, block, pairs);
        return;
    }
    int32_t even = warp->instruction->cells[2 * block];
    int32_t odd = warp->instruction->cells[2 * block + 1];
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < TS_LANES; lane++) {
        memcpy(warp[lane].frame + even, &(int64_t){sums->integers[2 * lane]}, sizeof(int64_t));
        memcpy(warp[lane].frame + odd, &(int64_t){sums->integers[2 * lane + 1]}, sizeof(int64_t));
    }
}

VECTORISED static void multiply_dense(tsrt_sums *product, const tsrt_band *rows,
                                      const tsrt_band *columns, uint32_t count) {
    tsrt_floats sums[LINES] = {0};
    for (uint32_t depth = 0; depth < count; depth++) {
        const float *factors = (const float *)&rows->numbers[depth];
#pragma GCC unroll 8
        for (uint32_t line = 0; line < LINES; line++)
            sums[line] += factors[line] * columns->numbers[depth];
    }
#pragma GCC unroll 8
    for (uint32_t line = 0; line < LINES; line++)
        product->rows[line] = sums[line];
}

static void multiply_sparse(tsrt_sums *product, const tsrt_band *rows, const tsrt_band *columns,
                            uint32_t count, const tsrt_pattern *pattern) {
    for (uint32_t line = 0; line < LINES; line++) {
        tsrt_floats sum = {0};
        for (uint32_t index = 0; index < count; index++)
            sum += rows->numbers[index][line] * columns->numbers[pattern->depths[line][index]];
        product->rows[line] = sum;
    }
}

static void multiply_bits(tsrt_sums *product, const tsrt_band *rows, const tsrt_band *columns,
                          uint32_t count, bool takes_xor) {
    for (uint32_t at = 0; at < LINES * LINES; at++) {
        int ones = 0;
        for (uint32_t word = 0; word < count; word++) {
            uint32_t left = rows->words[word][at / LINES], right = columns->words[word][at % LINES];
            ones += __builtin_popcount(takes_xor ? left ^ right : left & right);
        }
        product->floats[at] = ones;
    }
}

VECTORISED static void add_floats(tsrt_sums *sums, const tsrt_sums *product) {
    for (uint32_t line = 0; line < LINES; line++) {
        tsrt_floats sum = sums->rows[line] + product->rows[line];
        integers is_nan = ((integers)sum & INT32_MAX) > 0xff << 23;
        sums->rows[line] = (tsrt_floats)CHOSEN(is_nan, INT32_MAX, (integers)sum);
    }
}

// The sum of one instruction's products of integers is below 2^24, so a float holds that too.
void tsrt_add_product(tsrt_sums *sums, const tsrt_shape *shape, const tsrt_band *rows,
                      const tsrt_band *columns, const tsrt_pattern *pattern) {
    tsrt_sums product;
    if (shape->a == OF_B1)
        multiply_bits(&product, rows, columns, shape->k / 32, shape->takes_xor);
    else if (shape->is_sparse)
        multiply_sparse(&product, rows, columns, shape->k / 2, pattern);
    else
        multiply_dense(&product, rows, columns, shape->k);
    if (shape->d != OF_S32) {
        add_floats(sums, &product);
        return;
    }
    for (uint32_t at = 0; at < LINES * LINES; at++) {
        int64_t sum = (int64_t)sums->integers[at] + (int32_t)product.floats[at];
        sums->integers[at] = shape->saturates ? saturate(sum, 32, true) : sum;
    }
}
