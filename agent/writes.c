#include "agent/writes.h"

#include "agent/debugger.h"
#include "agent/table.h"
#include "agent/waits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The part of a watch that lies in one allocation.
typedef struct agent_sample {
    int number;
    uint32_t value_size;
    uint64_t origin; // The watch's first byte.
    ts_gate_span bytes;
    uint8_t *before;
} agent_sample;

// Else one thread's call would be blamed for what another's did.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t end_of(ts_gate_span span) {
    return span.low + lesser(span.size, UINT64_MAX - span.low);
}

uint32_t agent_watches_of_launch(const char *kernel, uint64_t number) {
    uint32_t watches = 0;
    for (uint32_t index = 0; index < shared->watch_count; index++) {
        const ts_agent_watch *watch = &shared->watches[index];
        bool is_in_range = number >= watch->first_launch && number <= watch->last_launch;
        if ((is_in_range || number == UINT64_MAX) && (!kernel || strstr(kernel, watch->hint)))
            watches |= 1U << index;
    }
    return watches;
}

uint32_t agent_watches_of_copy(ts_gate_span reach) {
    uint32_t watches = 0;
    for (uint32_t index = 0; index < shared->watch_count; index++) {
        const ts_agent_watch *watch = &shared->watches[index];
        if (!watch->has_selectors && watch->bytes.low < end_of(reach) &&
            reach.low < end_of(watch->bytes))
            watches |= 1U << index;
    }
    return watches;
}

// How many of these bytes, from the first on, one allocation holds.
static uint64_t readable_size(uint64_t low, uint64_t end) {
    agent_pointer its = agent_describe_pointer(low);
    if (!its.type || low - its.start >= its.size)
        return 0;
    uint64_t size = lesser(end, its.start + its.size) - low;
    // A range that cuMemMap fills may be mapped only in part.
    while (size && !agent_describe_pointer(low + size - 1).type)
        size /= 2;
    return size;
}

static uint8_t *read_bytes(agent_context *context, ts_gate_span bytes) {
    uint8_t *copy = malloc(bytes.size ?: 1);
    if (copy && agent_copy_from_device(context, copy, bytes.low, bytes.size))
        return copy;
    agent_tell_user("The bytes of a write catch could not be read, so it may have missed a write.");
    free(copy);
    return NULL;
}

static void take_samples(agent_comparison *comparison, ts_agent_watch watch) {
    uint64_t low = watch.bytes.low, end = end_of(watch.bytes), element = watch.value_size, size;
    if (comparison->reach.low > low)
        low += (comparison->reach.low - low) / element * element;
    if (end_of(comparison->reach) < end)
        end =
            lesser(end, low + (end_of(comparison->reach) - low + element - 1) / element * element);
    for (; low < end && (size = readable_size(low, end)); low += size) {
        agent_sample sample = {watch.number, watch.value_size, watch.bytes.low, {low, size}};
        if (!(sample.before = read_bytes(comparison->context, sample.bytes)))
            return;
        comparison->samples = agent_grow(comparison->samples, comparison->count, sizeof sample);
        comparison->samples[comparison->count++] = sample;
    }
}

static void note_unchecked(const agent_comparison *comparison) {
    static bool has_told;
    char sentence[sizeof shared->trouble];
    if (has_told || comparison->context->has_failed)
        return;
    has_told = true;
    snprintf(
        sentence, sizeof sentence,
        "A write catch could not check %s%.80s, because the GPU stood still for seconds, perhaps "
        "waiting for the host. It may miss later writes that have no gate too.",
        comparison->kernel ? "a launch of " : "", comparison->kernel ?: comparison->call);
    agent_tell_user(sentence);
    agent_call_debugger(TS_AGENT_ARM);
}

void agent_begin_comparison(agent_comparison *comparison) {
    if (!comparison->watches)
        return;
    pthread_mutex_lock(&lock);
    AGENT_VISIT(comparison->context->handle);
    // Gated kernels of other streams may write the same bytes.
    bool is_idle = agent_wait_for_context(comparison->context);
    if (!agent_flush(comparison->context, comparison->stream, is_idle)) {
        // The call may block until another thread has launched, so it must not keep the lock.
        note_unchecked(comparison);
        comparison->watches = 0;
        pthread_mutex_unlock(&lock);
        return;
    }
    TS_EACH_BIT (index, comparison->watches)
        if (index < shared->watch_count)
            take_samples(comparison, shared->watches[index]);
}

static bool wait_for_end(const agent_comparison *comparison) {
    AGENT_VISIT(comparison->context->handle);
    if (comparison->launched_in ? agent_wait_for(comparison->launched_in, comparison->sequence)
                                : agent_flush(comparison->context, comparison->stream, true))
        return true;
    note_unchecked(comparison);
    return false;
}

// False if nothing differs.
static bool describe_change(const agent_comparison *comparison, const agent_sample *sample) {
    AGENT_VISIT(comparison->context->handle);
    ts_gate_span bytes = sample->bytes;
    bool is_there = readable_size(bytes.low, end_of(bytes)) == bytes.size;
    uint8_t *after = is_there ? read_bytes(comparison->context, bytes) : NULL;
    bool differs = after && memcmp(sample->before, after, bytes.size) != 0;
    if (differs) {
        uint64_t at = 0;
        while (sample->before[at] == after[at])
            at++;
        at -= lesser(at, (bytes.low + at - sample->origin) % sample->value_size);
        ts_agent_change *change = &shared->change;
        *change = (ts_agent_change){.number = sample->number,
                                    .sequence = comparison->sequence,
                                    .is_one_kernel = comparison->is_one_kernel,
                                    .offset = bytes.low + at - sample->origin,
                                    .size = lesser(sample->value_size, bytes.size - at)};
        snprintf(change->call, sizeof change->call, "%s", comparison->call);
        memcpy(change->before, sample->before + at, change->size);
        memcpy(change->after, after + at, change->size);
    }
    free(after);
    return differs;
}

void agent_end_comparison(agent_comparison *comparison) {
    if (!comparison->watches)
        return;
    bool is_over = comparison->count && wait_for_end(comparison);
    int reported = 0;
    for (size_t index = 0; index < comparison->count; index++) {
        const agent_sample *sample = &comparison->samples[index];
        if (is_over && sample->number != reported && describe_change(comparison, sample)) {
            reported = sample->number;
            agent_report_change();
        }
        free(sample->before);
    }
    free(comparison->samples);
    pthread_mutex_unlock(&lock);
}
