// An mbarrier's whole state is its word of shared memory. The word has the layout of sm_90, and so
// has the token that an arrival returns.
#include "emulator/instructions/cooperation/mbarriers.h"

enum { MOST_ARRIVALS = (1 << 20) - 1, BYTES_WIDTH = 21 };

// A wait is not ordered after arrivals for a later phase, so the race detector has a second object
// at this offset.
enum { ENDED_PHASES = 4 };

// The counts are negated. Only the race detector sets the two spare bits. A phase that needs a copy
// ends early here, and on a GPU it may still be open until some wait has seen it end.
typedef union {
    uint64_t word;
    struct {
        uint64_t may_lag : 1, expected : 20,
            bytes : BYTES_WIDTH, needs_copy : 1, pending : 20, phase : 1;
    };
} mbarrier;

typedef struct {
    uint32_t arrivals, dropped;
    int32_t bytes; // Announced ones, less those that have come.
} change;

typedef struct {
    bool is_shared, drops, announces, takes_parity;
} details;

#define MODE TSRT_DETAILS(details, instruction)
#define ADDRESS(cell) generic_of(thread, TSRT_GET(uint64_t, cell), MODE->is_shared)

static uint32_t count_of(uint32_t negated) {
    return -negated & MOST_ARRIVALS;
}

static mbarrier *find(ts_ptx_thread *thread, uint64_t address) {
    return tsrt_access_unchecked_for_races(thread, address, sizeof(mbarrier));
}

// Gives the state before the change.
static uint64_t apply(ts_ptx_thread *thread, uint64_t address, change asked) {
    mbarrier *state = find(thread, address);
    if (!state)
        return 0;
    uint64_t before = state->word;
    if (asked.arrivals > count_of(state->pending)) {
        tsrt_raise(thread, LAUNCH_FAILURE, "more arrivals at an mbarrier than it expects");
        return 0;
    }
    state->bytes -= asked.bytes;
    state->expected += asked.dropped;
    state->pending += asked.arrivals;
    tsrt_release_at(thread, address);
    if (!state->pending && !state->bytes) {
        state->phase ^= 1;
        state->may_lag = state->needs_copy;
        state->needs_copy = false;
        state->pending = state->expected;
        tsrt_forward_releases(thread, address, address + ENDED_PHASES);
    }
    tsrt_note_progress(thread);
    return before;
}

static void apply_for_copy(ts_ptx_thread *thread, uint64_t address, change asked) {
    mbarrier *state = find(thread, address);
    if (!state)
        return;
    state->needs_copy = tsrt_complete_copies_at(thread, address);
    apply(thread, address, asked);
}

void tsrt_arrive_at_mbarrier(ts_ptx_thread *thread, uint32_t address, uint32_t arrivals) {
    apply_for_copy(thread, tsrt_generic_of_shared(thread, address), (change){arrivals});
}

// A GPU delivers them in pieces, so a phase that has announced too few ends on the way.
void tsrt_deliver_bytes(ts_ptx_thread *thread, uint32_t address, uint32_t bytes) {
    uint64_t generic = tsrt_generic_of_shared(thread, address);
    const mbarrier *state = find(thread, generic);
    if (!state)
        return;
    uint32_t awaited = -extend(state->bytes, BYTES_WIDTH, true);
    if (!state->pending && awaited < bytes) {
        apply(thread, generic, (change){.bytes = -awaited});
        bytes -= awaited;
    }
    apply_for_copy(thread, generic, (change){.bytes = -bytes});
}

HANDLER(initialise) {
    uint32_t count = TSRT_GET(uint32_t, 1);
    mbarrier *state = find(thread, ADDRESS(0));
    if (!state)
        return;
    state->word = 0;
    state->expected = state->pending = -count;
    tsrt_note_progress(thread);
}

HANDLER(invalidate) {
    find(thread, ADDRESS(0));
}

HANDLER(arrive) {
    uint32_t number = instruction->cell_count > 2 ? TSRT_GET(uint32_t, 2) : 1;
    change asked = {MODE->announces ? 1 : number, .bytes = MODE->announces ? number : 0};
    asked.dropped = MODE->drops ? asked.arrivals : 0;
    if (!MODE->drops)
        tsrt_note_signal(thread);
    TSRT_PUT(0, apply(thread, ADDRESS(1), asked));
}

HANDLER(expect_bytes) {
    apply(thread, ADDRESS(0), (change){.bytes = TSRT_GET(int32_t, 1)});
}

HANDLER(complete_bytes) {
    apply(thread, ADDRESS(0), (change){.bytes = -TSRT_GET(uint32_t, 1)});
}

HANDLER(test) {
    uint64_t address = ADDRESS(1);
    mbarrier *state = find(thread, address);
    if (!state)
        return;
    uint64_t token = TSRT_GET(uint64_t, 2);
    bool has_ended = state->phase != (MODE->takes_parity ? token & 1 : (mbarrier){token}.phase);
    if (has_ended) {
        tsrt_acquire_at(thread, address + ENDED_PHASES);
        state->may_lag = false;
    }
    // A stale parity passes while the copy is under way, and vouches for nothing.
    bool passes = has_ended || (MODE->takes_parity && state->may_lag);
    if (passes)
        tsrt_note_end_of_polling(thread);
    else
        tsrt_note_poll(thread, false);
    TSRT_PUT(0, passes);
}

HANDLER(count_pending) {
    TSRT_PUT(0, count_of((mbarrier){TSRT_GET(uint64_t, 1)}.pending));
}

ts_instruction_function *tsrt_decode_mbarrier(const tsrt_opcode *opcode,
                                              const ts_instruction *instruction, void *place) {
    static ts_instruction_function *const HANDLERS[] = {initialise, invalidate,   arrive,
                                                        arrive,     expect_bytes, complete_bytes,
                                                        test,       test,         count_pending};
    (void)instruction;
    *(details *)place = (details){names_shared(opcode), tsrt_has(opcode, "arrive_drop"),
                                  tsrt_has(opcode, "expect_tx"), tsrt_has(opcode, "parity")};
    int which = tsrt_which(opcode, "init inval arrive arrive_drop expect_tx complete_tx test_wait "
                                   "try_wait pending_count");
    return which >= 0 ? HANDLERS[which] : NULL;
}
