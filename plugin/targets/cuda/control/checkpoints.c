// A pipeline's main loop tests an mbarrier just as a wait does, so the test cannot tell them apart.
// But no phase of an mbarrier ends without an arrival, and a wait never arrives. So a loop with an
// arrival is a main loop, unless it also reads a volatile that may be what keeps it going.
#include "targets/cuda/control/checkpoints.h"

enum {
    TESTS_MBARRIER = 1,
    ARRIVES = 2,
    POLLS = 4,
    READS_FLAG = 8, // Not in an inner loop, which has a checkpoint of its own.
    WAITS_FOR_CLUSTER = 16,
};

enum { SYNCS_ARRIVE = 0x9a7, ATOMS_ARRIVE = 0xf8c, ARRIVES_AFTER_COPIES = 0x9b0 };
enum { UBLKCP = 0x3ba, UBLKRED = 0x3bb, UTMALDG_MULTICAST = 0x3b4, STAS = 0xdbd, REDAS = 0xdbe };
enum { CCTL = 0x98f, ENDCOLLECTIVE = 0x91b };

typedef struct {
    cuda_checkpoints *found;
    const cuda_survey *survey;
    const cuda_function *function;
} search;

static bool may_signal_peer(const cuda_instruction *instruction) {
    enum { ANY_TILE = 0x400, MULTICAST = 0x800, SHARED_TO_SHARED = 0x600 };
    switch (cuda_opcode(instruction)) {
    case SYNCS_ARRIVE:
        return instruction->high & ANY_TILE;
    case UBLKCP:
    case UBLKRED:
        return instruction->high & MULTICAST ||
               (instruction->high & SHARED_TO_SHARED) == SHARED_TO_SHARED;
    case UTMALDG_MULTICAST:
    case STAS:
    case REDAS:
        return true;
    default:
        return false;
    }
}

static uint32_t search_function(cuda_checkpoints *found, const cuda_survey *survey, uint64_t pc);

static uint32_t habits_at(const search *job, uint64_t pc) {
    cuda_instruction instruction = cuda_decode_own(job->function, pc);
    uint32_t opcode = cuda_opcode(&instruction);
    if (instruction.tests_mbarrier)
        return TESTS_MBARRIER | POLLS;
    if (opcode == SYNCS_ARRIVE || opcode == ATOMS_ARRIVE || opcode == ARRIVES_AFTER_COPIES)
        return ARRIVES;
    if (instruction.is_volatile)
        return READS_FLAG | POLLS;
    if (instruction.kind == CUDA_CALL)
        return search_function(job->found, job->survey, instruction.target);
    if (instruction.kind == CUDA_CLUSTER_WAIT)
        return WAITS_FOR_CLUSTER;
    return instruction.kind == CUDA_CLOCK ? POLLS : 0;
}

static bool is_in_inner_loop(const search *job, uint64_t pc, uint64_t first, uint64_t past) {
    TS_EACH (loop, job->survey->loops) {
        uint64_t start = cuda_decode(job->function, loop->back_edge).target;
        if (first <= start && start <= pc && pc <= loop->back_edge && loop->back_edge < past)
            return true;
    }
    return false;
}

static uint32_t habits_of(const search *job, uint64_t first, uint64_t past) {
    uint32_t habits = 0;
    CUDA_EACH_ADDRESS (pc, first, past) {
        uint32_t own = habits_at(job, pc);
        habits |= own & READS_FLAG && is_in_inner_loop(job, pc, first, past) ? POLLS : own;
    }
    return habits;
}

static void add(cuda_checkpoints *found, uint64_t address, cuda_checkpoint_kind kind) {
    if (!cuda_checkpoint_at(found, address))
        *TS_PUSH(ts_scratch, found->list) = (cuda_checkpoint){address, kind};
}

// Code that was moved to the end of the function branches back too, over all that lies between.
static const cuda_checkpoint *wait_returned_to(const search *job, uint64_t target) {
    TS_EACH (each, job->found->list)
        if ((each->kind == CUDA_MBARRIER_LOOP || each->kind == CUDA_POLLING_LOOP) &&
            target <= each->address && each->address < job->function->end &&
            cuda_decode(job->function, each->address).target < target)
            return each;
    return NULL;
}

static void add_loop(const search *job, uint64_t first, uint64_t back_edge) {
    uint32_t body = habits_of(job, first, back_edge);
    const cuda_checkpoint *wait = wait_returned_to(job, first);
    job->found->polls_with_cluster |= body & READS_FLAG && body & WAITS_FOR_CLUSTER;
    if (wait)
        add(job->found, back_edge, wait->kind);
    else if (body & READS_FLAG || !(body & (ARRIVES | TESTS_MBARRIER)))
        add(job->found, back_edge, CUDA_POLLING_LOOP);
    else
        add(job->found, back_edge, body & ARRIVES ? CUDA_MAIN_LOOP : CUDA_MBARRIER_LOOP);
}

// In a -G build the wait lies in a collective section, which is no place for a breakpoint.
static uint64_t past_cluster_wait(const search *job, uint64_t pc) {
    for (;;) {
        pc += CUDA_INSTRUCTION_SIZE;
        cuda_instruction next = cuda_decode(job->function, pc);
        if (cuda_opcode(&next) != CCTL && cuda_opcode(&next) != ENDCOLLECTIVE)
            return pc;
    }
}

static void note_plain_loop(const search *job, uint64_t first, uint64_t back_edge) {
    TS_EACH (each, job->found->list)
        if (each->kind == CUDA_TILE_BARRIER && first <= each->address &&
            each->address < back_edge && !(habits_of(job, first, back_edge) & POLLS))
            each->plain_loop = back_edge;
}

static void add_instruction(const search *job, uint64_t pc) {
    cuda_checkpoints *found = job->found;
    cuda_instruction instruction = cuda_decode_own(job->function, pc);
    found->has_mbarriers |= instruction.tests_mbarrier;
    // Only sm_90's ways of reaching another tile are known.
    found->may_signal_peers |=
        may_signal_peer(&instruction) || job->function->module->architecture > 90;
    bool is_barrier = cuda_names_tile_barrier(&instruction);
    found->has_barrier_arrivals |= is_barrier && instruction.kind != CUDA_BARRIER;
    if (is_barrier)
        add(job->found, pc, CUDA_TILE_BARRIER);
    else if (instruction.kind == CUDA_CLUSTER_WAIT)
        add(job->found, past_cluster_wait(job, pc), CUDA_PAST_CLUSTER_BARRIER);
    else if (instruction.kind == CUDA_BRANCH && instruction.target >= job->function->start &&
             instruction.target < pc)
        note_plain_loop(job, instruction.target, pc);
}

static uint32_t search_function(cuda_checkpoints *found, const cuda_survey *survey, uint64_t pc) {
    const cuda_function *function = cuda_function_at(pc);
    if (!function)
        return 0;
    uint32_t **habits = (uint32_t **)ts_map_at(ts_scratch, &found->functions, &function->start,
                                               sizeof function->start);
    if (*habits)
        return **habits;
    search job = {found, survey, function};
    *habits = TS_NEW(ts_scratch, uint32_t, 1);
    **habits = habits_of(&job, function->start, function->end);
    TS_EACH (loop, survey->loops)
        if (loop->polls && loop->back_edge >= function->start && loop->back_edge < function->end)
            add_loop(&job, cuda_decode(function, loop->back_edge).target, loop->back_edge);
    CUDA_EACH_ADDRESS (address, function->start, function->end)
        add_instruction(&job, address);
    return **habits;
}

void cuda_find_checkpoints(cuda_checkpoints *checkpoints, const cuda_survey *survey, uint64_t pc) {
    search_function(checkpoints, survey, pc);
    // Warps that pass a barrier alone would need another's arrival in the next round of its loop.
    for (size_t each = 0; checkpoints->has_mbarriers && checkpoints->has_barrier_arrivals &&
                          each < checkpoints->list.count;
         each++) {
        uint64_t loop = checkpoints->list.items[each].plain_loop;
        checkpoints->list.items[each].plain_loop = 0;
        if (loop)
            add(checkpoints, loop, CUDA_MAIN_LOOP);
    }
}

const cuda_checkpoint *cuda_checkpoint_at(const cuda_checkpoints *checkpoints, uint64_t address) {
    TS_EACH (each, checkpoints->list)
        if (each->address == address)
            return each;
    return NULL;
}
