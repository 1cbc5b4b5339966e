#include "targets/cuda/assertions.h"

#include "base/text.h"
#include "code/assertions.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "tilescope/session.h"

enum { LONGEST_STRING = 1 << 16 };

TS_DEFINE_PART(ts_map, known_calls, &ts_this_stop()->owner) // By address.

static const char *text_of(ts_slot slot, cuda_string string) {
    if (!string.size || string.size > LONGEST_STRING)
        return NULL;
    char *text = ts_alloc(ts_scratch, string.size + 1, 1);
    return cuda_read_memory(slot, TS_GLOBAL, string.address, text, string.size)
               ? ts_keep(ts_scratch, string.text)
               : text;
}

// Its line is 0 unless the instruction at `pc` reports an assert.
static ts_assertion assertion_at(ts_slot slot, uint64_t pc) {
    ts_assertion **known = (ts_assertion **)ts_map_at(ts_scratch, known_calls(), &pc, sizeof pc);
    if (!*known) {
        cuda_assertion found;
        *known = TS_NEW(ts_scratch, ts_assertion, 1);
        if (cuda_assertion_at(cuda_function_at(pc), pc, &found))
            **known = (ts_assertion){
                text_of(slot, found.text),
                {text_of(slot, found.function), text_of(slot, found.file), found.line, pc}};
    }
    return **known;
}

// A thread that only stands after the call may have branched round it, so that counts only if the
// GPU speaks of an assert, and it is one that its warp will run next.
static ts_error assertion_of(const ts_tile *tile, uint32_t thread, bool is_certain,
                             ts_assertion *assertion) {
    ts_call_stack stack;
    ts_slot slot = ts_thread_slot(tile, thread);
    *assertion = (ts_assertion){0};
    TS_TRY(cuda_call_stack(tile, thread, &stack));
    for (uint32_t level = 1; level < stack.count && !assertion->place.line; level++)
        *assertion = assertion_at(slot, stack.pc[level] - CUDA_INSTRUCTION_SIZE);
    for (uint64_t back = 0; back < 2 && is_certain && ts_mask_has(&tile->active, thread); back++)
        if (!assertion->place.line)
            *assertion = assertion_at(slot, *stack.pc - back * CUDA_INSTRUCTION_SIZE);
    return NULL;
}

ts_error cuda_find_assertion(ts_fault *fault, bool is_certain) {
    // Any other fault is an assert only if the threads that were running report one.
    ts_mask threads =
        is_certain ? fault->threads : ts_mask_and(&fault->threads, &fault->tile->active);
    TS_EACH_THREAD (thread, &threads) {
        ts_assertion own;
        TS_TRY(assertion_of(fault->tile, thread, is_certain, &own));
        if (!own.place.line && !is_certain)
            break;
        if (own.place.line && !fault->assertion.place.line)
            fault->assertion = own;
        if (own.place.line && own.place.pc == fault->assertion.place.pc)
            ts_mask_add(&fault->faulting_threads, thread);
    }
    if (fault->assertion.place.line) {
        fault->pc = fault->assertion.place.pc;
        fault->is_certain = true;
    }
    return NULL;
}
