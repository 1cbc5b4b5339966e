// An instruction is decoded when a thread first reaches it, so an unknown one does no harm until
// then.
#include "emulator/instructions/executor.h"

#include <stdio.h>

enum { ILLEGAL_INSTRUCTION = 715, LONGEST_OPCODE = 512 };

bool tsrt_has(const tsrt_opcode *opcode, const char *modifier) {
    return tsrt_which(opcode, modifier) == 0;
}

int tsrt_which(const tsrt_opcode *opcode, const char *words) {
    for (int position = 0; *words; position++) {
        size_t length = strcspn(words, " ");
        for (uint32_t index = 0; index < opcode->count; index++)
            if (!strncmp(opcode->modifiers[index], words, length) &&
                !opcode->modifiers[index][length])
                return position;
        words += length + (words[length] == ' ');
    }
    return -1;
}

void tsrt_decode(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    static tsrt_decoder *const families[] = {tsrt_decode_arithmetic, tsrt_decode_cooperation,
                                             tsrt_decode_matrix, tsrt_decode_texture,
                                             tsrt_decode_service};
    char text[LONGEST_OPCODE], *rest = text;
    snprintf(text, sizeof text, "%s", instruction->opcode);
    tsrt_opcode opcode = {strsep(&rest, ".")};
    while (rest && opcode.count < sizeof opcode.modifiers / sizeof *opcode.modifiers)
        opcode.modifiers[opcode.count++] = strsep(&rest, ".");
    for (size_t index = 0; index < sizeof families / sizeof *families; index++) {
        uint64_t details[sizeof instruction->details / sizeof(uint64_t)] = {0};
        ts_instruction_function *run = families[index](&opcode, instruction, details);
        if (!run)
            continue;
        memcpy(instruction->details, details, sizeof details);
        __atomic_store_n(&instruction->run, run, __ATOMIC_RELEASE);
        run(instruction, frame, thread);
        return;
    }
    bool is_call = !strcmp(opcode.name, "call");
    tsrt_raise(thread, ILLEGAL_INSTRUCTION, "%s, which the emulator lacks",
               is_call ? opcode.modifiers[0] : instruction->opcode);
}
