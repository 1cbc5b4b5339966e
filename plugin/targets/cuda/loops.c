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
    LOADS_SHARED = 128,
};

static uint32_t survey_function(cuda_survey *survey, uint64_t pc);

static uint32_t habits_at(cuda_survey *survey, const cuda_function *function, uint64_t pc) {
    cuda_instruction instruction = cuda_decode_own(function, pc);
    if (instruction.tests_mbarrier)
        return TESTS_MBARRIER;
    switch (instruction.kind) {
    case CUDA_LOAD:
        if (instruction.is_shared)
            return LOADS | LOADS_SHARED;
        return instruction.is_volatile ? READS_VOLATILE : instruction.is_local ? 0 : LOADS;
    case CUDA_STORE:
        return instruction.is_local ? 0 : STORES;
    case CUDA_CLOCK:
        return READS_CLOCK;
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

// For each instruction, the last earlier one that may jump to it, or 0.
static uint64_t *find_sources(ts_arena *arena, const cuda_function *function) {
    uint64_t size = function->end - function->start, last_table = 0;
    uint64_t *sources = TS_NEW(arena, uint64_t, size / CUDA_INSTRUCTION_SIZE + 1);
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction instruction = cuda_decode_own(function, pc);
        uint64_t *own = &sources[(pc - function->start) / CUDA_INSTRUCTION_SIZE];
        *own = *own ?: last_table;
        if (instruction.kind == CUDA_BRANCH && instruction.target > pc &&
            instruction.target < function->end)
            sources[(instruction.target - function->start) / CUDA_INSTRUCTION_SIZE] = pc;
        if (cuda_jumps_anywhere(&instruction))
            last_table = pc;
    }
    return sources;
}

// Code that was moved to the end of the function also branches back, but no path leads to it from
// where it returns. So this retraces a path from the branch.
static bool closes_loop(const cuda_function *function, const uint64_t *sources, uint64_t first,
                        uint64_t back_edge) {
    uint64_t pc = back_edge, source = 0;
    while (pc > first) {
        source = TS_MAX(source, sources[(pc - function->start) / CUDA_INSTRUCTION_SIZE]);
        pc -= CUDA_INSTRUCTION_SIZE;
        cuda_instruction before = cuda_decode_own(function, pc);
        if (source == pc || !cuda_goes_on(&before)) {
            pc = source;
            source = 0;
        }
    }
    return pc == first;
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
    const uint64_t *sources = NULL;
    CUDA_EACH_ADDRESS (pc, function->start, function->end) {
        cuda_instruction branch = cuda_decode_own(function, pc);
        if (branch.kind != CUDA_BRANCH || branch.target > pc || branch.target < function->start ||
            pc == padding)
            continue;
        // The compiler moves the seldom used part of a gate to the end of the function.
        if (branch.is_gate) {
            sources = sources ?: find_sources(ts_scratch, function);
            if (!closes_loop(function, sources, branch.target, pc))
                continue;
        }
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
        cuda_instruction instruction = cuda_decode_own(kernel, pc);
        if (instruction.kind == CUDA_BRANCH)
            furthest_jump = TS_MAX(furthest_jump, instruction.target);
        // A debug build ends in a second exit, which nothing reaches.
        if (instruction.kind == CUDA_EXIT && !instruction.is_conditional && furthest_jump >= found)
            found = pc;
    }
    return found;
}

// The first instruction from here on that does more than compute.
static cuda_instruction next_action(const cuda_function *function, uint64_t from) {
    CUDA_EACH_ADDRESS (pc, from, function->end) {
        cuda_instruction instruction = cuda_decode_own(function, pc);
        if (instruction.kind != CUDA_OTHER && instruction.kind != CUDA_CONTROL)
            return instruction;
    }
    return (cuda_instruction){0};
}

// Whether the loop's test of an mbarrier is retried by another loop: an inner one, or one that the
// compiler has moved to the end of the function. A loop that also arrives is no wait either.
static bool waits_elsewhere(const cuda_function *function, uint64_t first, uint64_t back_edge) {
    uint64_t test = 0;
    CUDA_EACH_ADDRESS (pc, first, back_edge) {
        cuda_instruction own = cuda_decode_own(function, pc);
        if (cuda_arrives(&own) ||
            (own.kind == CUDA_BRANCH && !own.is_gate && own.target > first && own.target <= test))
            return true;
        if (!own.tests_mbarrier)
            continue;
        test = pc;
        cuda_instruction retry = next_action(function, pc + CUDA_INSTRUCTION_SIZE);
        if (retry.kind == CUDA_BRANCH && retry.target != first &&
            (retry.target <= pc || retry.target > back_edge) &&
            next_action(function, retry.target).tests_mbarrier)
            return true;
    }
    return false;
}

// The habit that shows what a loop waits for, or 0.
static uint32_t sign_of_waiting(uint32_t body) {
    if (body & TESTS_MBARRIER)
        return TESTS_MBARRIER;
    // A loop that stores is working, and so is one that feeds its loads to atomics.
    if (body & (STORES | SYNCHRONISES))
        return 0;
    if (body & READS_VOLATILE)
        return READS_VOLATILE;
    if ((body & (USES_ATOMICS | LOADS)) == USES_ATOMICS)
        return USES_ATOMICS;
    // Nothing marks a load of shared memory as volatile.
    return body & READS_CLOCK && body & LOADS_SHARED ? LOADS_SHARED : body & READS_CLOCK;
}

static ts_spin classify(const cuda_function *function, uint64_t first, uint64_t back_edge) {
    cuda_survey survey = {0};
    uint32_t sign = sign_of_waiting(habits_of(&survey, function, first, back_edge));
    if (sign == TESTS_MBARRIER && waits_elsewhere(function, first, back_edge))
        return (ts_spin){0};
    CUDA_EACH_ADDRESS (pc, first, back_edge)
        if (habits_at(&survey, function, pc) & sign)
            return (ts_spin){sign == TESTS_MBARRIER ? TS_SPIN_MBARRIER
                             : sign == READS_CLOCK  ? TS_SPIN_CLOCK
                                                    : TS_SPIN_MEMORY,
                             pc, first, back_edge};
    CUDA_EACH_ADDRESS (pc, first, back_edge + CUDA_INSTRUCTION_SIZE) {
        cuda_instruction instruction = cuda_decode_own(function, pc);
        bool leaves = instruction.kind == CUDA_BRANCH &&
                      (instruction.target < first || instruction.target > back_edge);
        if (leaves || (instruction.is_conditional && !instruction.is_gate) ||
            instruction.kind == CUDA_EXIT || instruction.kind == CUDA_INDIRECT)
            return (ts_spin){0};
    }
    return (ts_spin){TS_SPIN_ENDLESS, back_edge};
}

ts_spin cuda_spin_at(uint64_t inside) {
    const cuda_function *function = cuda_function_at(inside);
    ts_arena *memory = ts_arena_child(ts_scratch);
    const uint64_t *sources = NULL;
    ts_spin spin = {0};
    CUDA_EACH_ADDRESS (pc, inside, function ? function->end : 0) {
        cuda_instruction branch = cuda_decode_own(function, pc);
        if (branch.kind != CUDA_BRANCH || branch.target > inside || branch.target < function->start)
            continue;
        sources = sources ?: find_sources(memory, function);
        if (closes_loop(function, sources, branch.target, pc)) {
            spin = classify(function, branch.target, pc);
            break;
        }
    }
    ts_arena_clear(memory);
    return spin;
}
