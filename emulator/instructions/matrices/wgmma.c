// wgmma. Each warp of a warpgroup computes its own 16 rows as soon as its lanes have met, and only
// wait_group brings the four warps together.
//
// The operands are D, A, B, for a sparse A its metadata and selector, and whether D is added.
// Floats then have the signs of A and B, and 16-bit ones whether each matrix in memory is
// transposed.
#include "emulator/checks/detector.h"
#include "emulator/instructions/matrices/bands.h"

enum { WARPS = 4, WARPGROUP = WARPS * TS_LANES, FIRST_GROUP_BARRIER = 16 };
// Shared memory holds a matrix in chunks of 16 bytes, and swizzles them within rows of 128.
enum { CHUNK = 16, ROW_SHIFT = 7 };

typedef struct {
    uint32_t start, leading, stride, base;
    uint32_t span; // Of the swizzle in bytes, or CHUNK without one.
    bool is_transposed;
} descriptor;

static descriptor describe(uint64_t bits, bool is_transposed) {
    static const uint8_t SPANS[] = {CHUNK, 128, 64, 32};
    enum { FIELD = 0x3fff };
    return (descriptor){(bits & FIELD) * CHUNK,
                        (bits >> 16 & FIELD) * CHUNK,
                        (bits >> 32 & FIELD) * CHUNK,
                        bits >> 49 & 7,
                        SPANS[bits >> 62],
                        is_transposed};
}

// `index` counts the chunks of a band. A chunk is a piece of one line, or if the matrix is
// transposed, one depth of all eight.
static inline uint32_t address_of(const descriptor *matrix, uint32_t band, uint32_t index) {
    uint32_t span = matrix->span, address = matrix->start + index % LINES * span;
    if (span == CHUNK)
        return address + band * matrix->stride + index / LINES * matrix->leading;
    uint32_t outer = matrix->is_transposed ? index / LINES : band;
    uint32_t inner = (matrix->is_transposed ? band : index / LINES) * CHUNK;
    address += outer * matrix->stride + (inner & (span - 1)) +
               (inner >> __builtin_ctz(span)) * matrix->leading;
    return address ^ (((address >> ROW_SHIFT) - matrix->base) * CHUNK & (span - 1));
}

// All four warps read B, so it is enough that one of them `checks` each band. False after a fault.
static bool fetch(tsrt_band *band, uint32_t words, const descriptor *matrix, uint32_t number,
                  ts_ptx_thread *thread, bool checks) {
    for (uint32_t index = 0; index < words / QUAD * LINES; index++) {
        uint32_t address = address_of(matrix, number, index);
        const uint8_t *chunk =
            checks || address > TS_SHARED_WINDOW - CHUNK
                ? tsrt_access_memory(thread, tsrt_generic_of_shared(thread, address), CHUNK, CHUNK)
                : thread->tile->shared + address;
        if (!chunk)
            return false;
        if (matrix->is_transposed) {
            uint8_t *to = (uint8_t *)&band->words[index / 2] + index % 2 * sizeof(uint16_t);
#pragma GCC unroll 8
            for (uint32_t line = 0; line < LINES; line++)
                memcpy(to + line * sizeof(uint32_t), chunk + line * sizeof(uint16_t), 2);
        } else {
#pragma GCC unroll 4
            for (uint32_t word = 0; word < QUAD; word++)
                memcpy((uint32_t *)&band->words[index / LINES * QUAD + word] + index % LINES,
                       chunk + word * sizeof(uint32_t), sizeof(uint32_t));
        }
    }
    return true;
}

typedef struct {
    uint32_t a, metadata; // Cells.
    bool has_a_in_registers, adds, negates_a, negates_b;
    descriptor left, right;
} operands;

static operands read_operands(const tsrt_member *lane, const tsrt_shape *shape) {
    const ts_instruction *instruction = lane->instruction;
    operands read = {instruction->cell_counts[0], tsrt_first_cell(instruction, 3),
                     instruction->cell_counts[1] > 1};
    uint32_t cell = read.metadata + 2 * shape->is_sparse;
    read.adds = (uint8_t)get_of(lane, cell++);
    if (cell < instruction->cell_count) {
        read.negates_a = (int32_t)get_of(lane, cell++) < 0;
        read.negates_b = (int32_t)get_of(lane, cell++) < 0;
    }
    bool can_transpose = cell < instruction->cell_count;
    if (!read.has_a_in_registers)
        read.left = describe(get_of(lane, read.a), can_transpose && get_of(lane, cell++) & 1);
    read.right = describe(get_of(lane, read.metadata - 1), can_transpose && get_of(lane, cell) & 1);
    return read;
}

static void multiply(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    const tsrt_shape *shape = TSRT_DETAILS(tsrt_shape, warp->instruction);
    TSRT_ASYNCHRONOUSLY(tsrt_begin_wgmma(warp->thread, warp->instruction, warp->frame));
    operands given = read_operands(warp, shape);
    uint32_t own = warp->thread->linear / TS_LANES % WARPS;
    uint32_t words = 2 * QUAD, words_of_b = words << shape->is_sparse;
    tsrt_band rows[2], columns;
    tsrt_pattern patterns[2];
    for (uint32_t band = 0; band < 2; band++) {
        if (given.has_a_in_registers) {
            tsrt_read_words(&rows[band], 0, warp, given.a + band);
            tsrt_read_words(&rows[band], QUAD, warp, given.a + 2 + band);
        } else if (!fetch(&rows[band], words, &given.left, 2 * own + band, warp->thread, true)) {
            return;
        }
        tsrt_widen_band(&rows[band], words, shape->a, given.negates_a != given.negates_b);
        if (shape->is_sparse)
            tsrt_read_pattern(&patterns[band], shape, warp, given.metadata, band);
    }
    for (uint32_t part = 0; part < shape->n / LINES; part++) {
        if (!fetch(&columns, words_of_b, &given.right, part, warp->thread, part % WARPS == own))
            return;
        tsrt_widen_band(&columns, words_of_b, shape->b, false);
        for (uint32_t band = 0; band < 2; band++) {
            tsrt_sums sums;
            if (given.adds)
                tsrt_read_sums(&sums, shape->d, warp, 0, 2 * part + band);
            else
                memset(&sums, 0, sizeof sums);
            tsrt_add_product(&sums, shape, &rows[band], &columns, &patterns[band]);
            tsrt_write_sums(&sums, shape->d, warp, 2 * part + band);
        }
    }
}

HANDLER(meet) {
    tsrt_meet_warp(SELF, UINT32_MAX, multiply, true);
}

// After it, any one thread may tell another warp that the matrices can be overwritten.
HANDLER(wait_for_warpgroup) {
    tsrt_wait_for_groups(thread, TSRT_WGMMA_GROUPS, TSRT_GET(uint32_t, 0), false);
    tsrt_use_barrier(thread, FIRST_GROUP_BARRIER + thread->linear / WARPGROUP, WARPGROUP,
                     TSRT_ONLY_WAIT, false, NULL);
}

// A wgmma begins when all four warps have come, and so after their waits for copies. The predicate
// tells the race detector that this orders nothing else.
HANDLER(gather_warpgroup) {
    if (tsrt_detects_races())
        tsrt_use_barrier(thread, FIRST_GROUP_BARRIER + thread->linear / WARPGROUP, WARPGROUP,
                         TSRT_ONLY_WAIT, true, NULL);
}

HANDLER(commit) {
    tsrt_commit_group(thread, TSRT_WGMMA_GROUPS);
}

// The translator puts it before a use of an accumulator that may be too early.
HANDLER(use_accumulator) {
    tsrt_use_accumulator(thread, frame, instruction->cells[0]);
}

HANDLER(do_nothing) {}

ts_instruction_function *tsrt_decode_wgmma(const tsrt_opcode *opcode,
                                           const ts_instruction *instruction, void *details) {
    (void)instruction;
    if (tsrt_has(opcode, "wait_group"))
        return wait_for_warpgroup;
    if (tsrt_has(opcode, "fence"))
        return gather_warpgroup;
    if (tsrt_has(opcode, "commit_group"))
        return commit;
    if (tsrt_has(opcode, "use_accumulator"))
        return use_accumulator;
    if (!tsrt_has(opcode, "mma_async"))
        return do_nothing;
    return tsrt_parse_shape(opcode, details) ? meet : NULL;
}
