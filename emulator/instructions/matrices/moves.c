// ldmatrix, stmatrix and movmatrix. A matrix has 8 by 8 elements of 16 bits. A register of a quad
// holds one of its rows, and in memory each row's address comes from one lane.
#include "emulator/instructions/matrices/bands.h"

typedef struct {
    bool is_shared, transposes;
    uint8_t count;
} details;

typedef union {
    uint16_t rows[LINES][LINES];
    uint32_t pairs[TS_LANES];
} matrix;

enum { ROW_SIZE = LINES * sizeof(uint16_t) };

#define MODE TSRT_DETAILS(details, warp->instruction)

static void transpose(matrix *matrix) {
    __auto_type before = *matrix;
    for (uint32_t row = 0; row < LINES; row++)
#pragma GCC unroll 8
        for (uint32_t column = 0; column < LINES; column++)
            matrix->rows[row][column] = before.rows[column][row];
}

static void *find_row(const tsrt_member *warp, uint32_t lane, uint32_t cell, uint32_t how) {
    ts_ptx_thread *thread = warp[lane].thread;
    uint64_t address = generic_of(thread, get_of(&warp[lane], cell), MODE->is_shared);
    return tsrt_access_memory(thread, address, ROW_SIZE, ROW_SIZE | how);
}

static void load(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    uint32_t count = MODE->count;
    matrix matrices[4] = {0};
    for (uint32_t lane = 0; lane < count * LINES; lane++) {
        const void *row = find_row(warp, lane, count, 0);
        if (!row)
            return;
        memcpy(matrices[lane / LINES].rows[lane % LINES], row, ROW_SIZE);
    }
    for (uint32_t index = 0; index < count; index++) {
        if (MODE->transposes)
            transpose(&matrices[index]);
        tsrt_write_register(warp, index, matrices[index].pairs);
    }
}

static void store(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    for (uint32_t index = 0; index < MODE->count; index++) {
        matrix matrix;
        tsrt_read_register(warp, 1 + index, matrix.pairs);
        if (MODE->transposes)
            transpose(&matrix);
        for (uint32_t line = 0; line < LINES; line++) {
            void *row = find_row(warp, index * LINES + line, 0, TS_ACCESS_WRITES);
            if (!row)
                return;
            memcpy(row, matrix.rows[line], ROW_SIZE);
        }
    }
}

static void move(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    matrix matrix;
    tsrt_read_register(warp, 1, matrix.pairs);
    transpose(&matrix);
    tsrt_write_register(warp, 0, matrix.pairs);
}

HANDLER(meet_to_load) {
    tsrt_meet_warp(SELF, UINT32_MAX, load, true);
}

HANDLER(meet_to_store) {
    tsrt_meet_warp(SELF, UINT32_MAX, store, true);
}

HANDLER(meet_to_move) {
    tsrt_meet_warp(SELF, UINT32_MAX, move, false);
}

ts_instruction_function *tsrt_decode_move(const tsrt_opcode *opcode,
                                          const ts_instruction *instruction, void *place) {
    static ts_instruction_function *const HANDLERS[] = {meet_to_load, meet_to_store, meet_to_move};
    (void)instruction;
    if (!tsrt_has(opcode, "m8n8") || !tsrt_has(opcode, "b16"))
        return NULL;
    *(details *)place = (details){names_shared(opcode), tsrt_has(opcode, "trans"),
                                  1 << (tsrt_which(opcode, "x2 x4") + 1)};
    return HANDLERS[tsrt_which_name(opcode, "ldmatrix stmatrix movmatrix")];
}
