// Stands in for modules.c.
#include "model.h"

#include "targets/cuda/sass.h"

enum { BASE = 0x7000, MOST_INSTRUCTIONS = 64, ALWAYS = 0x7000 };

static uint64_t code[MOST_INSTRUCTIONS][2];
static cuda_function kernel;
static cuda_module module = {.functions = {&kernel, 1}, .architecture = 90};

uint64_t model_address(uint32_t line) {
    return BASE + line * CUDA_INSTRUCTION_SIZE;
}

uint32_t model_line(uint64_t address) {
    return (address - BASE) / CUDA_INSTRUCTION_SIZE;
}

static void encode_branch(uint32_t line, uint32_t target, uint64_t predicate) {
    int64_t words = ((int64_t)target - line - 1) * CUDA_INSTRUCTION_SIZE / 4;
    code[line][0] = 0x947 | predicate | (words & 0xff) << 16 | (uint64_t)(words >> 8) << 34;
    code[line][1] = (words >> 38 & 0x3ffff) | 7 << 23;
}

void model_assemble(const model_instruction *program) {
    static const uint64_t opcodes[END] = {
        [WORK] = 0x210,     [BARRIER] = 0xb1d,        [BARRIER_ARRIVE] = 0xb1d,
        [POLL] = 0x981,     [EXIT] = 0x94d,           [RAISE_FLAG] = 0x986,
        [FAULT] = 0x986,    [TRAP] = 0x95c,           [INIT] = 0x5b2,
        [TRY_WAIT] = 0x5a7, [ARRIVE] = 0x9a7,         [ARRIVE_IN_CLUSTER] = 0x9a7,
        [COPY] = 0x9a7,     [CLUSTER_ARRIVE] = 0x9c7, [CLUSTER_WAIT] = 0xdc7};
    static const uint64_t modifiers[END] = {
        [POLL] = 0x14000, [BARRIER_ARRIVE] = 0x2000, [ARRIVE_IN_CLUSTER] = 0x400};
    uint32_t line = 0;
    for (; program[line].operation != END; line++) {
        model_operation operation = program[line].operation;
        code[line][0] = opcodes[operation] | ALWAYS;
        code[line][1] = modifiers[operation];
        if (operation == BARRIER || operation == BARRIER_ARRIVE)
            code[line][0] |= (uint64_t)program[line].target << 54 |
                             (uint64_t)program[line].count * TS_LANES << 42;
        if (!opcodes[operation])
            encode_branch(line, program[line].target, operation == JUMP ? ALWAYS : 0);
    }
    encode_branch(line, line, ALWAYS);
    module.register_map.size = 1; // As in a -G build, whose lines the debugger knows.
    kernel =
        (cuda_function){&module, "kernel", BASE, model_address(line + 1), (uint8_t *)code, true};
}

const cuda_function *cuda_function_at(uint64_t pc) {
    return pc >= kernel.start && pc < kernel.end ? &kernel : NULL;
}

ts_error cuda_find_function(uint64_t pc, const cuda_function **function) {
    *function = cuda_function_at(pc);
    return NULL;
}

ts_error cuda_load_modules(void) {
    return NULL;
}

ts_error cuda_loaded_modules(cuda_modules *modules) {
    static const cuda_module *only = &module;
    *modules = (cuda_modules){&only, 1};
    return NULL;
}
