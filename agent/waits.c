#include "agent/waits.h"

#include "agent/debugger.h"

#include <sched.h>
#include <unistd.h>

// The pauses are counted, because the clock also runs while the user has stopped the program.
enum { PAUSE_MICROSECONDS = 200 };
// The first only yield, because most kernels are over in less than a sleep.
enum { YIELDS = 200, FEW_PAUSES = YIELDS + 100, MOST_PAUSES = YIELDS + 20000 };

static void pause_once(uint32_t pauses) {
    if (pauses < YIELDS)
        sched_yield();
    else
        usleep(PAUSE_MICROSECONDS);
}

// Whether a kernel of the stream's first unfinished launch has stood still, now or before.
static bool note_stall(const agent_stream *stream, uint32_t finished, bool has_stalled) {
    AGENT_HOLD(&agent_tables);
    bool has_any = false;
    const ts_agent_launch *entry;
    for (uint64_t link = shared->launch_count;
         (entry = ts_agent_launch_at(shared, link)) && entry->sequence > finished &&
         entry->sequence >= stream->marks->busy_since;
         link--)
        if (entry->follows <= finished && !entry->is_refused && agent_stream_of(entry) == stream)
            has_any |= shared->kernels[entry->kernel].has_stalled |= has_stalled;
    return has_any || has_stalled;
}

bool agent_wait_for(agent_stream *stream, uint32_t sequence) {
    const ts_agent_stream *marks = stream->marks;
    for (uint32_t last_seen = 0, pauses = 0;; pause_once(pauses)) {
        uint32_t finished = TS_AGENT_READ(marks->finished);
        if (finished >= sequence || finished >= TS_AGENT_READ(marks->latest))
            return true;
        pauses = finished == last_seen ? pauses + 1 : 0;
        last_seen = finished;
        if ((pauses == FEW_PAUSES || pauses == MOST_PAUSES) &&
            note_stall(stream, finished, pauses == MOST_PAUSES))
            TS_AGENT_PUBLISH(stream->stuck_at, finished + 1);
        if (TS_AGENT_READ(stream->stuck_at) == finished + 1 || stream->context->has_failed)
            return false;
    }
}

bool agent_wait_for_context(agent_context *context) {
    uint32_t count = TS_AGENT_READ(shared->contexts[context->slot].stream_count);
    bool are_over = true;
    for (uint32_t slot = 0; slot < count; slot++)
        are_over &= agent_wait_for(context->streams[slot],
                                   TS_AGENT_READ(context->streams[slot]->marks->submitted));
    return are_over;
}

// A ticket that was given up on may be written later, so the next ones have other places.
bool agent_flush(agent_context *context, cu_handle stream, bool is_patient) {
    uint32_t ticket = ++context->latest_ticket;
    const uint32_t *place = &shared->contexts[context->slot].tickets[ticket % TS_AGENT_TICKETS];
    cu_operation write = {CU_WRITE_32_BITS, agent_mark_address(context, place), ticket};
    agent_enqueue(context, stream, &write, 1);
    uint32_t most = is_patient && !context->has_held_ticket ? MOST_PAUSES : FEW_PAUSES;
    for (uint32_t pauses = 0; pauses < most && !context->has_failed; pause_once(pauses++))
        if (TS_AGENT_READ(*place) == ticket)
            return true;
    context->has_held_ticket |= is_patient;
    return false;
}
