#include "emulator/instructions/matrices/bands.h"

#include <stdlib.h>

// Reads a letter and its number, if they come next.
static uint16_t extent(const char **text, char letter) {
    return **text == letter ? strtoul(*text + 1, (char **)text, 10) : 0;
}

bool tsrt_parse_shape(const tsrt_opcode *opcode, tsrt_shape *shape) {
    uint32_t layouts = 0;
    for (uint32_t index = 0; index < opcode->count; index++) {
        const char *word = opcode->modifiers[index];
        tsrt_opcode alone = {.modifiers = {word}, .count = 1};
        int type = tsrt_which(&alone, "f16 bf16 tf32 e4m3 e5m2 s8 u8 s4 u4 b1 f32 s32 f64");
        int layout = tsrt_which(&alone, "row col");
        if (type >= 0 && shape->type_count < sizeof shape->types) {
            shape->types[shape->type_count++] = type;
        } else if (layout >= 0 && layouts < 2) {
            shape->is_by_columns[layouts++] = layout;
        } else if (word[0] == 'm' && word[1] >= '1' && word[1] <= '9') {
            shape->m = extent(&word, 'm');
            shape->n = extent(&word, 'n');
            shape->k = extent(&word, 'k');
        } else if (!strncmp(word, "kind::", strlen("kind::"))) {
            return false; // The formats that came after sm_90.
        }
    }
    shape->d = shape->types[0], shape->a = shape->types[1], shape->b = shape->types[2];
    shape->c = shape->type_count > 3 ? shape->types[3] : shape->d;
    shape->saturates = tsrt_has(opcode, "satfinite");
    shape->is_sparse = tsrt_which(opcode, "sp sp::ordered_metadata") >= 0;
    shape->takes_xor = tsrt_has(opcode, "xor");
    shape->rounding = tsrt_which(opcode, "rz rm rp") + 1;
    return shape->k && shape->type_count;
}

void tsrt_raise_differing(ts_ptx_thread *thread) {
    tsrt_raise(thread, ILLEGAL_INSTRUCTION,
               "a matrix operation that is not the same in all 32 lanes");
}

bool tsrt_is_whole(const tsrt_member *warp, uint32_t lanes) {
    bool is_whole = lanes == UINT32_MAX;
    for (uint32_t lane = 1; is_whole && lane < TS_LANES; lane++)
        is_whole = warp[lane].instruction == warp->instruction;
    if (!is_whole)
        tsrt_raise_differing(warp[__builtin_ctz(lanes)].thread);
    return is_whole;
}

ts_instruction_function *tsrt_decode_matrix(const tsrt_opcode *opcode,
                                            const ts_instruction *instruction, void *details) {
    static tsrt_decoder *const FAMILIES[] = {tsrt_decode_move, tsrt_decode_move, tsrt_decode_move,
                                             tsrt_decode_mma,  tsrt_decode_wmma, tsrt_decode_wgmma};
    int which = tsrt_which_name(opcode, "ldmatrix stmatrix movmatrix mma wmma wgmma");
    return which >= 0 ? FAMILIES[which](opcode, instruction, details) : NULL;
}
