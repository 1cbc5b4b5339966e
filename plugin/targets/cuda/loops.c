#include "targets/cuda/loops.h"

enum {
    READS_VOLATILE = 1,
    READS_CLOCK = 2,
    TESTS_MBARRIER = 4,
    POLLS = READS_VOLATILE | READS_CLOCK | TESTS_MBARRIER,
    USES_ATOMICS = 8,
    SYNCHRONISES = 16,
    LOADS = 32,
    STORES = 64,
};

static uint32_t survey_function(cuda_survey *survey, uint64_t pc);

static uint32_t habits_at(cuda_survey *survey, const cuda_function *function, uint64_t pc) {
    cuda_instruction instruction = cuda_decode(function, pc);
    switch (instruction.kind) {
    case CUDA_LOAD:
        return instruction.is_volatile ? READS_VOLATILE : instruction.is_local ? 0 : LOADS;
    case CUDA_STORE:
        return instruction.is_local ? 0 : STORES;
    case CUDA_CLOCK:
        return READS_CLOCK;
    case CUDA_MBARRIER_WAIT:
        return TESTS_MBARRIER;
    case CUDA_ATOMIC:
        return USES_ATOMICS;
    case CUDA_BARRIER:
        return SYNCHRONISES;
    case CUDA_CALL:
        return survey_function(survey, instruction.target);
    default:
        return 0;
    }
}

static uint32_t habits_of(cuda_survey *survey, const cuda_function *function, uint64_t first,
                          uint64_t past) {
    uint32_t habits = 0;
    CUDA_EACH_ADDRESS (pc, first, past)
        habits |= habits_at(survey, function, pc);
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
        if (!(body & SYNCHRONISES) || body & (POLLS | USES_ATOMICS))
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

static ts_spin classify(const cuda_function *function, uint64_t first, uint64_t back_edge) {
    cuda_survey survey = {0};
    uint32_t body = habits_of(&survey, function, first, back_edge);
    // A loop that stores is working, and so is one that feeds its loads to atomics.
    uint32_t sign = body & TESTS_MBARRIER                             ? TESTS_MBARRIER
                    : body & (STORES | SYNCHRONISES)                  ? 0
                    : body & READS_VOLATILE                           ? READS_VOLATILE
                    : (body & (USES_ATOMICS | LOADS)) == USES_ATOMICS ? USES_ATOMICS
                                                                      : body & READS_CLOCK;
    CUDA_EACH_ADDRESS (pc, first, back_edge)
        if (habits_at(&survey, function, pc) & sign)
            return (ts_spin){sign == TESTS_MBARRIER ? TS_SPIN_MBARRIER
                             : sign == READS_CLOCK  ? TS_SPIN_CLOCK
                                                    : TS_SPIN_MEMORY,
                             pc};
    CUDA_EACH_ADDRESS (pc, first, back_edge + CUDA_INSTRUCTION_SIZE) {
        cuda_instruction instruction = cuda_decode(function, pc);
        bool leaves = instruction.kind == CUDA_BRANCH &&
                      (instruction.target < first || instruction.target > back_edge);
        if (leaves || instruction.is_conditional || instruction.kind == CUDA_EXIT ||
            instruction.kind == CUDA_INDIRECT)
            return (ts_spin){0};
    }
    return (ts_spin){TS_SPIN_ENDLESS, back_edge};
}

ts_spin cuda_spin_at(uint64_t inside) {
    const cuda_function *function = cuda_function_at(inside);
    CUDA_EACH_ADDRESS (pc, inside, function ? function->end : 0) {
        cuda_instruction branch = cuda_decode(function, pc);
        if (branch.kind == CUDA_BRANCH && branch.target <= inside &&
            branch.target >= function->start)
            return classify(function, branch.target, pc);
    }
    return (ts_spin){0};
}
