#include "emulator/api/calls.h"
#include "emulator/instructions/services/services.h"

static void trap(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    (void)instruction, (void)frame;
    tsrt_raise(thread, cudaErrorLaunchFailure, "a trap");
}

// It tells a profiler of an event, and there is none.
static void ignore(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    (void)instruction, (void)frame, (void)thread;
}

// The functions all use the runtime's state, and a run must print the same on any number of cores.
static void call_in_turn(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    ts_instruction_function *run;
    memcpy(&run, instruction->details, sizeof run);
    tsrt_await_earlier_tiles();
    run(instruction, frame, thread);
}

static ts_instruction_function *find(const tsrt_service *each, const char *name,
                                     uint16_t cell_count) {
    // A kernel's launches and copies run one after another, which suits any stream.
    size_t length = (strstr(name, "_ptsz") ?: strchr(name, '\0')) - name;
    for (; each->name; each++)
        if (!strncmp(each->name, name, length) && !each->name[length] &&
            each->cell_count == cell_count)
            return each->run;
    return NULL;
}

ts_instruction_function *tsrt_decode_service(const tsrt_opcode *opcode,
                                             const ts_instruction *instruction, void *details) {
    static const tsrt_service instructions[] = {{"trap", 0, trap},
                                                {"brkpt", 0, trap},
                                                {"nanosleep", 1, tsrt_sleep},
                                                {"pmevent", 1, ignore},
                                                {0}};
    static const tsrt_service functions[] = {
        {"vprintf", 3, tsrt_print}, {"__assertfail", 5, tsrt_fail_assertion}, {0}};
    if (!strcmp(opcode->name, "special"))
        return tsrt_decode_special_register(opcode, instruction, details);
    if (strcmp(opcode->name, "call") != 0 || !opcode->count)
        return find(instructions, opcode->name, instruction->cell_count);
    ts_instruction_function *run =
        find(functions, opcode->modifiers[0], instruction->cell_count)
            ?: find(tsrt_device_runtime, opcode->modifiers[0], instruction->cell_count);
    memcpy(details, &run, sizeof run);
    return run ? call_in_turn : NULL;
}
