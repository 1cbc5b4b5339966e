// Tells a thread that works from one that waits in a loop.
//
// A store that its span allows is not seen. So the spans expire before a thread is judged to poll
// or to spin, and the next store counts as progress.
#include "emulator/checks/spans.h"
#include "emulator/device/device.h"

enum { IDLE_TURNS_BEFORE_HASHING = 16, LONGEST_POLLING_LOOP = 64, SUSPICIOUS_POLLS = 8 };

void tsrt_poll(ts_poll what, uint64_t safepoint) {
    if (!tsrt_on_device())
        return;
    ts_fiber *fiber = tsrt_thread();
    // A loop that also reads a clock can end by itself.
    if (what == TS_POLLS_CLOCK) {
        fiber->idle_turns = 0;
        fiber->is_spinning = false;
    }
    if (what == TS_POLLS_MEMORY || fiber->poll != TS_POLLS_MEMORY) {
        fiber->poll = what;
        fiber->poll_safepoint = safepoint;
    }
    fiber->polls += fiber->polls < UINT32_MAX;
    fiber->lines_since_poll = 0;
    if (fiber->polls == SUSPICIOUS_POLLS)
        tsrt_expire_spans();
    tsrt_yield();
}

uint64_t tsrt_hash_stack(uint64_t pc, uint64_t low, uint64_t top) {
    const uint64_t prime = 0x9e3779b97f4a7c15;
    uint64_t hash = pc * prime;
    for (uint64_t at = low & ~7ULL; at < top; at += 8)
        hash = (hash ^ hash >> 29 ^ *(const uint64_t *)at) * prime; // NOLINT(*-int-to-ptr)
    return hash;
}

// A thread that returns to an earlier state, with memory unchanged, will do so for ever. This is
// Brent's search for a cycle.
static void look_for_cycle(ts_fiber *fiber) {
    if (fiber->seen_progress != tsrt_progress) {
        fiber->seen_progress = tsrt_progress;
        fiber->idle_turns = 0;
        fiber->is_spinning = false;
    }
    if (fiber->is_spinning || ++fiber->idle_turns < IDLE_TURNS_BEFORE_HASHING)
        return;
    if (fiber->idle_turns == IDLE_TURNS_BEFORE_HASHING)
        tsrt_expire_spans();
    uint64_t state =
        tsrt_hash_stack(tsrt_pc(fiber), fiber->context.general[TS_RSP], fiber->stack_top);
    fiber->is_spinning = fiber->idle_turns > IDLE_TURNS_BEFORE_HASHING && state == fiber->anchor;
    if (!(fiber->idle_turns & (fiber->idle_turns - 1)))
        fiber->anchor = state;
}

tsrt_activity tsrt_judge_turn(ts_fiber *fiber, bool has_progressed, uint32_t lines) {
    if (fiber->polls && (has_progressed || fiber->lines_since_poll > LONGEST_POLLING_LOOP ||
                         lines > LONGEST_POLLING_LOOP))
        fiber->polls = fiber->poll = 0;
    fiber->lines_since_poll += lines;
    look_for_cycle(fiber);
    if (fiber->is_spinning)
        return TSRT_STILL;
    return ts_is_polling(fiber) ? TSRT_POLLING : TSRT_WORKING;
}
