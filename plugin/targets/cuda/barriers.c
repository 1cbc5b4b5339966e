// A warp runs past a barrier's instruction until it next needs the barrier to have opened, so each
// group of lanes is traced back from its PC to the barrier that it last arrived at. A diverged
// group that is about to rejoin its warp counts as waiting for the barrier just ahead. A barrier is
// open if enough warps have arrived, or if some warp is seen beyond it.
#include "targets/cuda/barriers.h"

#include "base/map.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "tilescope/session.h"

enum { BARRIER_IDS = 16, LONGEST_PRELUDE = 8, LOP3 = 0x812 };

// What standing at one address means.
typedef struct {
    uint64_t behind; // A barrier that the warp has arrived at.
    uint64_t ahead;  // One that it reaches once its diverged threads have joined it.
    bool is_stalled; // Its next instruction needs the barrier behind to have opened.
} barrier_position;

TS_DEFINE_PART(ts_map, positions, &ts_this_stop()->owner) // By address.

static uint64_t barrier_ahead(uint64_t pc) {
    if (cuda_instruction_at(pc).kind != CUDA_WARP_SYNC)
        return 0;
    for (int steps = 0; steps < LONGEST_PRELUDE; steps++) {
        pc += CUDA_INSTRUCTION_SIZE;
        cuda_instruction_kind kind = cuda_instruction_at(pc).kind;
        if (kind != CUDA_OTHER && kind != CUDA_CONTROL)
            return kind == CUDA_BARRIER ? pc : 0;
    }
    return 0;
}

static const barrier_position *position_at(uint64_t pc) {
    ts_arena *memory = &ts_this_stop()->owner.memory;
    barrier_position **known = (barrier_position **)ts_map_at(memory, positions(), &pc, sizeof pc);
    if (!*known) {
        // A warp waits for its cluster at the instruction, and for its tile after it.
        bool spans_tiles = cuda_instruction_at(pc).kind == CUDA_CLUSTER_WAIT;
        uint64_t behind = spans_tiles ? pc : cuda_barrier_behind(pc);
        // In a gate, it is the load of the switches that has to wait.
        bool is_stalled = behind + CUDA_INSTRUCTION_SIZE == pc ||
                          cuda_decode_own(cuda_function_at(pc), pc).kind != CUDA_OTHER;
        *known = ts_copy(memory, &(barrier_position){behind, barrier_ahead(pc), is_stalled},
                         sizeof(barrier_position));
    }
    return *known;
}

static bool read_now(const ts_tile *tile, uint32_t thread, uint32_t number, uint32_t *value) {
    return ts_target->read_variable &&
           !cuda_read_register(tile, thread, (cuda_piece){CUDA_IN_REGISTER, number}, value);
}

// Reads a register as it is when the instruction at `pc` runs, from before or after that.
static bool read_at(const ts_tile *tile, uint32_t thread, uint64_t pc, uint32_t number,
                    uint32_t *value) {
    uint64_t now = ts_thread_pc(tile, thread);
    return cuda_registers_survive(TS_MIN(pc, now), TS_MAX(pc, now), number, 1) &&
           read_now(tile, thread, number, value);
}

// With both in one register, the code shifts the count up, merges the id in, and afterwards shifts
// the count back down.
static bool read_packed_operands(const ts_tile *tile, uint32_t thread, uint32_t packed,
                                 ts_wait *wait) {
    uint32_t word;
    if (read_at(tile, thread, wait->pc, packed, &word)) {
        wait->id = word;
        wait->expected = word >> 16;
        return true;
    }
    cuda_instruction merge = cuda_instruction_at(wait->pc - CUDA_INSTRUCTION_SIZE);
    uint64_t now = ts_thread_pc(tile, thread), shift = wait->pc - 2 * CUDA_INSTRUCTION_SIZE;
    uint64_t plain = now <= shift ? shift : wait->pc + 2 * CUDA_INSTRUCTION_SIZE;
    uint32_t id_register = cuda_bits(merge.high, 0, 8);
    return cuda_opcode(&merge) == LOP3 && (now <= shift || now >= plain) &&
           read_at(tile, thread, plain, packed, &wait->expected) &&
           read_at(tile, thread, plain, id_register, &wait->id);
}

static void read_operands(const ts_tile *tile, uint32_t thread, ts_wait *wait) {
    cuda_instruction barrier = cuda_instruction_at(wait->pc);
    wait->spans_tiles = barrier.kind == CUDA_CLUSTER_WAIT;
    wait->name = wait->spans_tiles ? "the cluster barrier" : NULL;
    if (wait->spans_tiles)
        return;
    cuda_barrier_operands operands = cuda_operands_of(&barrier);
    wait->id = operands.is_id_in_register ? 0 : operands.id;
    wait->expected = operands.is_count_in_register ? 0 : operands.count;
    if (operands.is_id_in_register && operands.is_count_in_register)
        wait->is_known = read_packed_operands(tile, thread, operands.id, wait);
    else if (operands.is_id_in_register)
        wait->is_known = read_at(tile, thread, wait->pc, operands.id, &wait->id);
    else
        wait->is_known = !operands.is_count_in_register ||
                         read_at(tile, thread, wait->pc, operands.count, &wait->expected);
    wait->id %= BARRIER_IDS;
    wait->expected = wait->expected ?: ts_mask_count(&tile->live);
}

static void add_lanes(ts_arena *arena, ts_waits *waits, ts_wait wait, uint32_t warp,
                      uint32_t lanes) {
    ts_wait *found = NULL;
    TS_EACH (known, *waits)
        if (known->pc == wait.pc && known->id == wait.id && known->is_known == wait.is_known)
            found = known;
    if (!found)
        *(found = TS_PUSH(arena, *waits)) = wait;
    found->threads.warp[warp] |= lanes;
}

// A warp that has run on from the barrier, with no branch of its own taken, shows that it has
// opened.
static bool has_been_passed(const ts_tile *tile, const ts_wait *wait) {
    enum { FURTHEST = 256 };
    uint64_t end = wait->pc + CUDA_INSTRUCTION_SIZE;
    const cuda_function *function = cuda_function_at(wait->pc);
    for (int steps = 0; steps < FURTHEST; end += CUDA_INSTRUCTION_SIZE) {
        cuda_instruction next = cuda_decode_own(function, end);
        steps += !next.is_gate;
        if (next.kind == CUDA_EXIT || next.kind == CUDA_INDIRECT || next.kind == CUDA_BARRIER ||
            next.kind == CUDA_WARP_SYNC ||
            (next.kind == CUDA_BRANCH && (!next.is_gate || !next.is_conditional)))
            break;
    }
    TS_EACH_THREAD (thread, &tile->active) {
        uint64_t pc = ts_thread_pc(tile, thread);
        if (pc > wait->pc && pc <= end && position_at(pc)->behind != wait->pc)
            return true;
    }
    return false;
}

ts_error cuda_waits(ts_arena *arena, const ts_tile *tile, ts_waits *waits) {
    ts_waits all = {0};
    uint32_t arrivals[BARRIER_IDS] = {0};
    ts_mask joining = {0};
    for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++) {
        for (uint32_t rest = tile->live.warp[warp], lanes; rest; rest &= ~lanes) {
            uint32_t thread = warp * TS_LANES + __builtin_ctz(rest);
            lanes = 0;
            TS_EACH_BIT (lane, rest)
                lanes |= (uint32_t)(tile->warps[warp]->pc[lane] == ts_thread_pc(tile, thread))
                         << lane;
            const barrier_position *here = position_at(ts_thread_pc(tile, thread));
            bool joins = here->ahead && lanes != tile->live.warp[warp];
            ts_wait wait = {.pc = joins ? here->ahead : here->behind};
            if (!wait.pc)
                continue;
            read_operands(tile, thread, &wait);
            // The hardware counts whole warps.
            if (wait.is_known && !joins)
                arrivals[wait.id] +=
                    lanes == tile->live.warp[warp] ? TS_LANES : __builtin_popcount(lanes);
            if (joins)
                joining.warp[warp] |= lanes;
            if (joins || here->is_stalled)
                add_lanes(arena, &all, wait, warp, lanes);
        }
    }
    *waits = (ts_waits){0};
    TS_EACH (wait, all) {
        uint32_t needed = wait->expected;
        if (needed == ts_mask_count(&tile->live)) {
            needed = 0;
            for (uint32_t warp = 0; warp < TS_TILE_WARPS; warp++)
                needed += tile->live.warp[warp] ? TS_LANES : 0;
        }
        if ((wait->is_known && arrivals[wait->id] >= needed) || has_been_passed(tile, wait))
            wait->threads = ts_mask_and(&wait->threads, &joining);
        if (!ts_mask_empty(&wait->threads))
            *TS_PUSH(arena, *waits) = *wait;
    }
    return NULL;
}
