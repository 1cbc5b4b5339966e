#include "targets/cuda/loops.h"

enum { POLLS = 1, USES_ATOMICS = 2, SYNCHRONISES = 4 };

static uint32_t survey_function(cuda_survey *survey, uint64_t pc);

static uint32_t habits_of(cuda_survey *survey, const cuda_function *function, uint64_t first,
                          uint64_t past) {
    uint32_t habits = 0;
    CUDA_EACH_ADDRESS (pc, first, past) {
        cuda_instruction instruction = cuda_decode(function, pc);
        if (instruction.is_volatile || instruction.kind == CUDA_CLOCK ||
            instruction.kind == CUDA_MBARRIER_WAIT)
            habits |= POLLS;
        else if (instruction.kind == CUDA_ATOMIC)
            habits |= USES_ATOMICS;
        else if (instruction.kind == CUDA_BARRIER)
            habits |= SYNCHRONISES;
        else if (instruction.kind == CUDA_CALL)
            habits |= survey_function(survey, instruction.target);
    }
    return habits;
}

// The compiler ends each function with a branch to itself, which nothing reaches.
static uint64_t padding_loop(const cuda_function *function) {
    uint64_t found = 0;
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction instruction = cuda_decode(function, pc);
        if (instruction.kind == CUDA_BRANCH)
            found = instruction.target == pc ? pc : 0;
    }
    return found;
}

static uint32_t survey_function(cuda_survey *survey, uint64_t inside) {
    const cuda_function *function = cuda_function_at(inside);
    if (!function)
        return 0;
    uint32_t **habits = (uint32_t **)ts_map_at(ts_scratch, &survey->functions, &function->start,
                                               sizeof function->start);
    if (*habits)
        return **habits;
    *habits = TS_NEW(ts_scratch, uint32_t, 1);
    **habits = habits_of(survey, function, function->start, function->end);
    uint64_t padding = padding_loop(function);
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction branch = cuda_decode(function, pc);
        if (branch.kind != CUDA_BRANCH || branch.target > pc || branch.target < function->start ||
            pc == padding)
            continue;
        uint32_t body = habits_of(survey, function, branch.target, pc);
        // A guard in a loop with a barrier would stop the tile once for each of its warps.
        if (body != SYNCHRONISES)
            *TS_PUSH(ts_scratch, survey->loops) = (cuda_loop){pc, body & POLLS};
    }
    return **habits;
}

void cuda_survey_code(cuda_survey *survey, uint64_t pc) {
    survey_function(survey, pc);
}

uint64_t cuda_dead_end(uint64_t entry) {
    const cuda_function *kernel = cuda_function_at(entry);
    return kernel ? padding_loop(kernel) : 0;
}

uint64_t cuda_last_exit(uint64_t entry) {
    const cuda_function *kernel = cuda_function_at(entry);
    uint64_t found = 0, furthest_jump = 0;
    CUDA_EACH_ADDRESS (pc, entry, kernel ? kernel->end : 0) {
        cuda_instruction instruction = cuda_decode(kernel, pc);
        if (instruction.kind == CUDA_BRANCH)
            furthest_jump = TS_MAX(furthest_jump, instruction.target);
        // A debug build ends in a second exit, which nothing reaches.
        if (instruction.kind == CUDA_EXIT && !instruction.is_conditional && furthest_jump >= found)
            found = pc;
    }
    return found;
}
