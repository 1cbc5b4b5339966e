#include "emulator/instructions/cooperation/families.h"

ts_instruction_function *tsrt_decode_cooperation(const tsrt_opcode *opcode,
                                                 const ts_instruction *instruction, void *details) {
    static const struct {
        const char *names;
        tsrt_decoder *decode;
    } FAMILIES[] = {
        {"shfl vote match redux elect activemask", tsrt_decode_warp},
        {"bar barrier membar fence mapa getctarank", tsrt_decode_barrier},
        {"atom red", tsrt_decode_atomic},
        {"mbarrier", tsrt_decode_mbarrier},
        {"tensormap", tsrt_decode_tensor_map},
    };
    if (tsrt_which_name(opcode, "cp st red") >= 0 && tsrt_has(opcode, "async"))
        return tsrt_decode_copy(opcode, instruction, details);
    for (size_t index = 0; index < sizeof FAMILIES / sizeof *FAMILIES; index++)
        if (tsrt_which_name(opcode, FAMILIES[index].names) >= 0)
            return FAMILIES[index].decode(opcode, instruction, details);
    return NULL;
}
