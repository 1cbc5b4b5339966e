#include "emulator/instructions/arithmetic/form.h"

#include <ctype.h>

static int position_of(const char *word, const char *words) {
    return tsrt_which(&(tsrt_opcode){.modifiers = {word}, .count = 1}, words);
}

int tsrt_which_name(const tsrt_opcode *opcode, const char *words) {
    return position_of(opcode->name, words);
}

static int type_named(const char *word) {
    int bits = position_of(word, "b16 b32 b64");
    return bits >= 0 ? 2 * bits
                     : position_of(word, "u16 s16 u32 s32 u64 s64 u8 s8 u4 s4 u2 s2 u16x2 s16x2 "
                                         "pred f32 f64 f16 f16x2 bf16 bf16x2 tf32 e4m3x2 e5m2x2");
}

// The decoders look these up for themselves.
static bool is_other_modifier(const char *word) {
    return isdigit((unsigned char)*word) ||
           position_of(word, "lo abs full clamp l r shiftamt pack and or xor add min max po shr7 "
                             "shr15 f4e b4e rc8 ecl ecr rc16 eq ne lt le gt ge ls hs equ neu ltu "
                             "leu gtu geu num nan finite infinite number notanumber normal "
                             "subnormal") >= 0;
}

bool tsrt_parse_form(const tsrt_opcode *opcode, tsrt_form *form) {
    int types = 0;
    for (uint32_t index = 0; index < opcode->count; index++) {
        const char *word = opcode->modifiers[index];
        int found;
        if ((found = type_named(word)) >= 0) {
            form->last = found;
            form->to = types == 0 ? found : form->to;
            form->from = types++ < 2 ? found : form->from;
        } else if ((found = position_of(word, "rn rz rm rp rna")) >= 0) {
            form->rounding = found;
        } else if ((found = position_of(word, "rni rzi rmi rpi")) >= 0) {
            form->rounding = found;
            form->flags |= TO_INTEGER;
        } else if ((found = position_of(word, "ftz sat relu satfinite NaN xorsign oob approx - "
                                              "hi wide cc wrap")) >= 0) {
            form->flags |= 1u << found;
        } else if (!is_other_modifier(word)) {
            return false;
        }
    }
    return types > 0;
}
