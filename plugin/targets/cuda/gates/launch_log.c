#include "targets/cuda/gates/launch_log.h"

#include <stdlib.h>
#include <string.h>

typedef enum { QUEUED, RUNNING, OVER } progress;

static progress progress_of(ts_agent_memory *memory, const ts_agent_launch *launch) {
    const ts_agent_stream *stream = ts_agent_stream_of(memory, launch);
    if (launch->is_refused || stream->finished >= launch->sequence)
        return OVER;
    if (stream->submitted < launch->sequence || stream->finished < launch->follows)
        return QUEUED;
    return launch->is_announced && stream->reached < launch->sequence ? QUEUED : RUNNING;
}

// The kernel's launches from that sequence number on, with the latest first. False if some of them
// are no longer kept.
static bool list_since(ts_agent_memory *memory, uint64_t link, uint32_t oldest, bool until_over,
                       cuda_logged_launches *found) {
    const ts_agent_launch *launch;
    for (; (launch = ts_agent_launch_at(memory, link)) && launch->previous < link;
         link = launch->previous) {
        if (launch->sequence < oldest)
            return true;
        if (launch->is_refused)
            continue;
        if (until_over && progress_of(memory, launch) == OVER)
            return true;
        *TS_PUSH(ts_scratch, *found) = launch;
    }
    const ts_agent_launch *first_kept =
        ts_agent_launch_at(memory, memory->launch_count - TS_AGENT_LAUNCHES + 2);
    return !link || (first_kept && first_kept->sequence < oldest);
}

static bool list_unfinished(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                            cuda_logged_launches *found) {
    return !kernel || list_since(memory, kernel->latest, ts_agent_oldest_running(memory),
                                 !kernel->has_many_streams, found);
}

bool cuda_is_counted(const ts_agent_memory *memory, const ts_agent_kernel *kernel) {
    return memory && memory->has_started && !memory->has_lost_count &&
           !(kernel && kernel->has_lost_count);
}

static bool has_shape(const ts_agent_launch *launch, ts_dim3 grid, ts_dim3 tile) {
    return !memcmp(&launch->grid, &grid, sizeof grid) && !memcmp(&launch->tile, &tile, sizeof tile);
}

// Whether the latest marker is that of another node of its graph.
static bool is_ruled_out(const ts_agent_launch *node, uint32_t latest) {
    return latest - node->marker.first < node->marker.count && latest != node->marker.own;
}

static bool is_idle_node(ts_agent_memory *memory, const ts_agent_launch *node) {
    return node->marker.count && is_ruled_out(node, *ts_agent_marker_in(memory, node->context));
}

cuda_logged_launches cuda_begun_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel) {
    cuda_logged_launches unfinished = {0}, running = {0};
    if (!cuda_is_counted(memory, kernel) || !list_unfinished(memory, kernel, &unfinished))
        return running;
    for (size_t index = unfinished.count; index--;) {
        const ts_agent_launch *each = unfinished.items[index];
        if (progress_of(memory, each) == RUNNING && !is_idle_node(memory, each))
            *TS_PUSH(ts_scratch, running) = each;
    }
    return running;
}

bool cuda_may_be_grid(const ts_agent_launch *logged, const ts_launch *launch) {
    return logged->device == launch->id.device && has_shape(logged, launch->grid, launch->block);
}

cuda_logged_launches cuda_running_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                           const ts_launch *launch) {
    cuda_logged_launches begun = cuda_begun_launches(memory, kernel), running = {0};
    TS_EACH (each, begun)
        if (cuda_may_be_grid(*each, launch))
            *TS_PUSH(ts_scratch, running) = *each;
    return running;
}

ts_launch_number cuda_span_of(cuda_logged_launches launches) {
    ts_launch_number span = {UINT64_MAX, 0};
    TS_EACH (launch, launches)
        span = (ts_launch_number){TS_MIN(span.first, (*launch)->number),
                                  TS_MAX(span.last, (*launch)->number)};
    return launches.count ? span : TS_UNKNOWN_LAUNCH;
}

// Two threads may reach the driver in either order, and a graph's nodes keep their first ids.
bool cuda_are_in_grid_order(cuda_logged_launches launches) {
    TS_EACH (launch, launches)
        if ((*launch)->is_node || (*launch)->thread != launches.items[0]->thread ||
            (*launch)->context != launches.items[0]->context)
            return false;
    return true;
}

// The link to the last launch that is kept and has no higher sequence number.
static uint64_t last_link_until(ts_agent_memory *memory, uint32_t sequence) {
    uint64_t high = memory->launch_count, low = high - TS_MIN(high, TS_AGENT_LAUNCHES - 1);
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        if (ts_agent_launch_at(memory, middle)->sequence <= sequence)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

cuda_logged_launches cuda_launches_at(ts_agent_memory *memory, uint32_t sequence) {
    cuda_logged_launches found = {0};
    const ts_agent_launch *launch;
    for (uint64_t link = last_link_until(memory, sequence);
         (launch = ts_agent_launch_at(memory, link)) && launch->sequence == sequence; link--)
        *TS_PUSH(ts_scratch, found) = launch;
    return found;
}

// A record has the highest head of its module. In that head's stream only that launch can have
// written it. In the others, it may be any that was not yet over when that launch was made.
cuda_logged_launches cuda_launches_of_record(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                             const ts_gate_record *record) {
    const cuda_logged_launches unknown = {0};
    if (!kernel || !cuda_is_counted(memory, kernel))
        return unknown;
    uint64_t link = last_link_until(memory, record->sequence);
    const ts_agent_launch *head = ts_agent_launch_at(memory, link), *each;
    if (!head || head->sequence != record->sequence)
        return unknown;
    const ts_agent_launch *latest = ts_agent_launch_at(memory, kernel->latest);
    bool is_alone =
        head->is_alone || (!kernel->has_many_streams && latest && latest->stream == head->stream &&
                           latest->context == head->context);
    uint32_t oldest = is_alone ? head->sequence : head->oldest_running;
    cuda_logged_launches found = {0};
    for (; (each = ts_agent_launch_at(memory, link)) && each->sequence >= oldest; link--)
        if (each->kernel == kernel - memory->kernels && !each->is_refused &&
            each->context == head->context &&
            (each->stream != head->stream || each->sequence == head->sequence) &&
            has_shape(each, record->grid_extent, record->tile_extent) &&
            !is_ruled_out(each, record->marker))
            *TS_PUSH(ts_scratch, found) = each;
    return each || !link ? found : unknown;
}

ts_launch_number cuda_number_record(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                    const ts_gate_record *record) {
    return cuda_span_of(cuda_launches_of_record(memory, kernel, record));
}

bool cuda_wants_launch(const ts_set *wanted, uint64_t number) {
    return !wanted->given || ts_set_has(wanted, number, (ts_dim3){UINT32_MAX, 1, 1});
}

cuda_wanted_launches cuda_search_launches(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                                          const ts_set *wanted) {
    cuda_logged_launches unfinished = {0};
    cuda_wanted_launches found = {0};
    if (!cuda_is_counted(memory, kernel) || !list_unfinished(memory, kernel, &unfinished))
        return (cuda_wanted_launches){.may_be_running = true, .has_others = true};
    TS_EACH (launch, unfinished) {
        progress its = progress_of(memory, *launch);
        if (its == OVER)
            continue;
        if (!cuda_wants_launch(wanted, (*launch)->number))
            found.has_others = true;
        else if (its == RUNNING)
            found.may_be_running = true;
        else
            found.next_queued = (*launch)->sequence;
    }
    // Between two wanted launches the agent does not call, so the gates must stay armed.
    if (kernel && !found.next_queued && cuda_wants_launch(wanted, kernel->count))
        found.may_be_running |= cuda_next_boundary(memory, kernel, wanted) > kernel->count;
    return found;
}

static uint64_t first_member(const ts_set *set, uint64_t from) {
    uint64_t best = set->all ? from : UINT64_MAX;
    TS_EACH (term, set->terms) {
        ts_range range = term->axis[0];
        uint64_t step = range.step ?: 1;
        uint64_t steps = from > range.first ? (from - range.first - 1) / step + 1 : 0;
        if (steps <= (range.last - range.first) / step)
            best = TS_MIN(best, range.first + steps * step);
    }
    return best;
}

// Interleaved ranges may have no gap for long. Then it gives an earlier launch, which does no harm.
static uint64_t first_gap(const ts_set *set, uint64_t from) {
    enum { MOST_TRIES = 4096 };
    for (int attempt = 0; attempt < MOST_TRIES && first_member(set, from) == from; attempt++) {
        uint64_t last = set->all ? UINT64_MAX : from;
        TS_EACH (term, set->terms)
            if (term->axis[0].step <= 1 && term->axis[0].first <= from)
                last = TS_MAX(last, term->axis[0].last);
        if (last == UINT64_MAX)
            return last;
        from = last + 1;
    }
    return from;
}

uint64_t cuda_next_boundary(ts_agent_memory *memory, const ts_agent_kernel *kernel,
                            const ts_set *wanted) {
    if (!cuda_is_counted(memory, kernel))
        return UINT64_MAX;
    // A replay is wanted as a whole if one of its nodes is.
    const ts_agent_launch *latest = ts_agent_launch_at(memory, kernel->latest);
    cuda_logged_launches nodes = {0};
    if (latest)
        list_since(memory, kernel->latest, latest->sequence, false, &nodes);
    bool was_wanted = kernel->count && cuda_wants_launch(wanted, kernel->count - 1);
    TS_EACH (node, nodes)
        was_wanted |= cuda_wants_launch(wanted, (*node)->number);
    return was_wanted ? first_gap(wanted, kernel->count) : first_member(wanted, kernel->count);
}
