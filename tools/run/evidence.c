#include "tools/run/evidence.h"

#include "base/system.h"
#include "tools/run/nans.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Kernels that wait for each other begin at almost the same time.
static const double ALMOST = 0.9;

typedef struct {
    uint32_t sequence;
    double time;
} sighting;

static void keep_launches(ts_run *run, ts_run_process *process, cuda_logged_launches launches) {
    process->running.count = 0;
    TS_EACH (launch, launches)
        *TS_PUSH(run->memory, process->running) = ts_copy(run->memory, *launch, sizeof **launch);
}

static void keep_running_launches(ts_run *run, ts_run_process *process) {
    ts_agent_memory *memory = process->memory;
    cuda_logged_launches all = {0};
    for (uint32_t index = 0; index < TS_MIN(memory->kernel_count, TS_AGENT_KERNELS); index++) {
        cuda_logged_launches its = cuda_begun_launches(memory, &memory->kernels[index]);
        TS_EACH (launch, its)
            *TS_PUSH(ts_scratch, all) = *launch;
    }
    keep_launches(run, process, all);
}

static void note_event(ts_run *run, ts_run_process *process, ts_run_event event) {
    if (!process->event && event != TS_RUN_NAN)
        keep_running_launches(run, process);
    process->event = TS_MAX(process->event, event);
    run->event = TS_MAX(run->event, event);
}

// The stream is ahead of the host while the driver still loads or compiles the kernel. Where
// launches block, a hung one never returns, so that time has to count.
static uint32_t running_in(const ts_run_process *process, const ts_agent_stream *stream) {
    uint32_t reached = TS_AGENT_READ(stream->reached);
    uint32_t launched = process->launches_block ? stream->submitted : stream->accepted;
    return reached > TS_AGENT_READ(stream->finished) && reached <= launched ? reached : 0;
}

static double seconds_in(ts_run *run, ts_run_process *process, const ts_agent_stream *stream,
                         uint32_t sequence) {
    uintptr_t key = (uintptr_t)stream;
    sighting **first = (sighting **)ts_map_at(run->memory, &process->since, &key, sizeof key);
    *first = *first ?: TS_NEW(run->memory, sighting, 1);
    if ((*first)->sequence != sequence)
        **first = (sighting){sequence, ts_now()};
    return ts_now() - (*first)->time;
}

static int oldest_first(const void *a, const void *b) {
    return TS_ORDER(((const ts_age *)b)->seconds, ((const ts_age *)a)->seconds);
}

static ts_ages list_ages(ts_run *run, ts_run_process *process) {
    const ts_agent_memory *memory = process->memory;
    ts_ages ages = {0};
    for (uint32_t slot = 0; slot < TS_MIN(memory->context_count, TS_AGENT_CONTEXTS); slot++) {
        const ts_agent_context *context = &memory->contexts[slot];
        for (uint32_t index = 0; index < TS_MIN(context->stream_count, TS_AGENT_STREAMS); index++) {
            const ts_agent_stream *stream = &context->streams[index];
            uint32_t sequence = running_in(process, stream);
            if (sequence)
                *TS_PUSH(ts_scratch, ages) =
                    (ts_age){sequence, seconds_in(run, process, stream, sequence)};
        }
    }
    TS_SORT(ages, oldest_first);
    return ages;
}

static void note_hang(ts_run *run, ts_run_process *process, ts_ages ages) {
    TS_EACH (age, ages) {
        age->is_overdue = age->seconds >= ALMOST * run->options.hang_seconds;
        if (age->is_overdue || age == ages.items)
            *TS_PUSH(run->memory, process->ages) = *age;
    }
    if (ages.count)
        note_event(run, process, TS_RUN_HANG);
}

void ts_look_at_process(ts_run *run, ts_run_process *process) {
    cuda_logged_launches launches = {0};
    if (process->event != TS_RUN_NAN && ts_take_first_nan(process, &launches)) {
        keep_launches(run, process, launches);
        note_event(run, process, TS_RUN_NAN);
    }
    if (process->memory->gpu_error)
        note_event(run, process, TS_RUN_FAULT);
    if (!run->options.hang_seconds || run->event)
        return;
    ts_ages ages = list_ages(run, process);
    if (ages.count && ages.items->seconds >= run->options.hang_seconds)
        note_hang(run, process, ages);
}

void ts_note_dump_begun(ts_run *run, ts_run_process *process) {
    ts_look_at_process(run, process);
    if (process->dump == TS_NO_DUMP)
        note_event(run, process, TS_RUN_FAULT);
    process->dump = TS_DUMP_BEGUN;
}

void ts_ask_for_dump(ts_run *run, ts_run_process *process) {
    if (!process->event)
        note_hang(run, process, list_ages(run, process));
    if (!process->event) {
        ts_add_run_note(run, ts_format("No kernel was running in %s.", ts_process_name(process)));
        return;
    }
    int pipe = open(ts_pipe_path(run, process), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe >= 0 && write(pipe, "dump\n", 5) > 0)
        process->dump = TS_DUMP_ASKED;
    if (pipe >= 0)
        close(pipe);
}
