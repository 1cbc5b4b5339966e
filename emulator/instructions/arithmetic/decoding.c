#include "emulator/instructions/executor.h"

ts_instruction_function *tsrt_decode_arithmetic(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction, void *details) {
    (void)opcode, (void)instruction, (void)details;
    return NULL;
}
