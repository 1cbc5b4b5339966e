// Each launch or replay gets a sequence number and entries in the shared log. Its stream writes
// that number to `finished` just after it, so the first unfinished launch of a stream is the only
// one there that can be running. Where that says too little, the launch is also announced: its
// stream writes the number just before it, to `reached` and to the heads of its gated modules.
#include "agent/launches.h"

#include "agent/allocations.h"
#include "agent/debugger.h"
#include "agent/failures.h"
#include "agent/hooks.h"
#include "agent/host_stacks.h"
#include "agent/instances.h"
#include "agent/table.h"
#include "agent/waits.h"

#include <stdlib.h>
#include <string.h>

enum { LAUNCHES_TO_SETTLE = 256 }; // In one stream, after which a kernel needs no announcing.

// A control block that a launch uses.
typedef struct {
    agent_context *context;
    uint64_t control;
    bool reads_memory;
    bool has_own_head; // The stream has one there.
} control_use;

// What is to be done once the launch is in the log.
typedef struct {
    control_use *uses;
    size_t use_count;
    bool is_announced, needs_arming, is_at_boundary;
    uint32_t head_count;
    bool goes_alone;
    agent_table awaited; // The sequence number to wait for in each stream.
} preparations;

static uint32_t latest_sequence;
// A thread counts these as known only once its call has been served, so that none overtakes it.
static uint32_t known_head_count = 1;

static uint64_t bit_of(const agent_context *context) {
    return UINT64_C(1) << context->slot;
}

static agent_context *context_of(const agent_launch *launch, const agent_grid *grid) {
    return (grid->context ? agent_context_at(grid->context) : NULL) ?: launch->stream->context;
}

static bool is_hinted(const char *name) {
    for (uint32_t index = 0; index < shared->hint_count; index++)
        if (strstr(name, shared->hints[index]))
            return true;
    return false;
}

// With lazy loading, a breakpoint has no address until its kernel is loaded.
static void load_now(const agent_function *function, const agent_context *context) {
    AGENT_VISIT(context->handle);
    cu_handle handle = function->handle;
    if (handle && !(function->is_kernel && driver.cuKernelGetFunction(&handle, handle)) &&
        driver.cuFuncLoad)
        driver.cuFuncLoad(handle);
}

static void use_instance(const agent_launch *launch, agent_module *module, agent_context *context,
                         preparations *plan) {
    agent_instance *instance = agent_instance_of(module, context);
    if (!instance->control || instance->marked == launch->sequence)
        return;
    plan->needs_arming |= shared->has_requests && !instance->marked;
    instance->marked = launch->sequence;
    uint32_t slot = launch->stream->slot;
    bool has_own_head =
        !instance->is_alias && context == launch->stream->context && slot < TS_GATE_STREAMS - 1;
    plan->uses = agent_grow(plan->uses, plan->use_count, sizeof *plan->uses);
    plan->uses[plan->use_count++] =
        (control_use){context, instance->control, module->reads_memory, has_own_head};
    while (shared->head_count <= (has_own_head ? slot : TS_GATE_STREAMS - 1))
        shared->head_count = shared->head_count ? 4 * shared->head_count : 1;
    plan->head_count = shared->head_count;
    plan->needs_arming |= shared->has_requests && plan->head_count > known_head_count;
    plan->is_announced = true;
}

// The driver does not tell which kernels a conditional node holds.
static void use_every_instance(const agent_launch *launch, preparations *plan) {
    agent_context *context = launch->stream->context;
    agent_module **modules = agent_gated_modules();
    for (agent_module **each = modules; *each; each++)
        if ((*each)->is_library || (*each)->context == context->handle)
            use_instance(launch, *each, context, plan);
    free((void *)modules);
}

static void prepare_grid(const agent_launch *launch, agent_grid *grid, preparations *plan) {
    agent_function *function = grid->function;
    agent_context *context = context_of(launch, grid);
    bool is_gated = agent_is_gated(function) && function->module->handle;
    if (is_gated)
        use_instance(launch, function->module, context, plan);
    if (!function->kernel)
        return;
    ts_agent_kernel *kernel = function->kernel;
    kernel->is_gated |= is_gated;
    bool is_first = !(function->prepared & bit_of(context));
    if (is_first && shared->has_requests && (is_gated || is_hinted(function->name))) {
        load_now(function, context);
        // cuda-gdb hears of new code without resuming the device, and only that arms the gates.
        plan->needs_arming = true;
    }
    const ts_agent_launch *last = ts_agent_launch_at(shared, kernel->latest);
    if (last ? agent_stream_of(last) != launch->stream : kernel->latest) {
        kernel->has_many_streams = true;
        kernel->moved_at = kernel->count;
    }
    plan->is_announced |=
        kernel->has_many_streams &&
        (shared->has_requests || kernel->count - kernel->moved_at < LAUNCHES_TO_SETTLE);
    kernel->ran_unasked |= !function->module;
    if (function->is_traced)
        launch->stream->latest_traced = launch->sequence;
    if (launch->is_replay)
        return;
    if (kernel->has_many_streams && !is_first && (is_gated || shared->has_requests))
        agent_learn_parameters(&function, 1);
    grid->parameter_count =
        agent_hash_parameters(function, launch->parameters, launch->extra, &grid->parameters);
}

static void log_grid(const agent_launch *launch, const agent_grid *grid, ts_agent_launch entry,
                     preparations *plan) {
    ts_agent_kernel *kernel = grid->function->kernel;
    uint64_t position = shared->launch_count;
    entry.number = kernel->count;
    entry.previous = kernel->latest;
    entry.kernel = kernel - shared->kernels;
    entry.device = context_of(launch, grid)->device;
    entry.grid = grid->grid;
    entry.tile = grid->tile;
    entry.marker = grid->marker;
    entry.parameters = grid->parameters;
    entry.parameter_count = grid->parameter_count;
    shared->launches[position % TS_AGENT_LAUNCHES] = entry;
    TS_AGENT_PUBLISH(shared->launch_count, position + 1);
    TS_AGENT_PUBLISH(kernel->latest, position + 1);
    TS_AGENT_PUBLISH(kernel->count, entry.number + 1);
    plan->is_at_boundary |= entry.number >= TS_AGENT_READ(kernel->call_at);
}

static void await(preparations *plan, const agent_stream *stream, uint32_t sequence) {
    if ((uintptr_t)agent_find(&plan->awaited, (uintptr_t)stream) < sequence)
        agent_put(&plan->awaited, (uintptr_t)stream, (void *)(uintptr_t)sequence); // NOLINT
}

// A record names its launch by the highest head. So no head may rise while another stream traces.
static void await_traced_launches(const agent_stream *own, preparations *plan) {
    const agent_context *context = own->context;
    for (uint32_t slot = 0; slot < shared->contexts[context->slot].stream_count; slot++) {
        const agent_stream *other = context->streams[slot];
        if (other != own && other->latest_traced > TS_AGENT_READ(other->marks->finished))
            await(plan, other, other->latest_traced);
    }
}

static void log_launch(agent_launch *launch, preparations *plan) {
    const agent_stream *stream = launch->stream;
    ts_agent_stream *marks = stream->marks;
    launch->sequence = ++latest_sequence;
    launch->follows = marks->latest;
    launch->position = shared->launch_count;
    for (size_t index = 0; index < launch->count; index++)
        prepare_grid(launch, &launch->grids[index], plan);
    if (launch->has_unknown_kernels)
        use_every_instance(launch, plan);
    plan->goes_alone = plan->use_count && shared->has_traces;
    if (plan->goes_alone)
        await_traced_launches(stream, plan);
    if (TS_AGENT_READ(marks->finished) >= marks->latest)
        marks->busy_since = launch->sequence;
    TS_AGENT_PUBLISH(marks->latest, launch->sequence);
    ts_agent_launch entry = {
        .sequence = launch->sequence,
        .follows = launch->follows,
        .oldest_running = plan->use_count ? ts_agent_oldest_running(shared) : 0,
        .thread = agent_thread_number(),
        .stack = launch->stack,
        .stream = stream->slot,
        .context = stream->context->slot,
        .is_announced = plan->is_announced,
        .is_node = launch->is_replay,
    };
    for (size_t index = 0; index < launch->count; index++)
        if (launch->grids[index].function->kernel)
            log_grid(launch, &launch->grids[index], entry, plan);
}

// Its entries in the log, with the latest first. The caller holds agent_tables.
#define EACH_ENTRY(entry, launch)                                                                  \
    for (uint64_t link = (launch)->end; link > (launch)->position; link--)                         \
        for (ts_agent_launch * (entry) = ts_agent_launch_at(shared, link); (entry); (entry) = NULL)

static void await_earlier_launches(const agent_launch *launch, preparations *plan) {
    AGENT_HOLD(&agent_tables);
    uint32_t oldest = ts_agent_oldest_running(shared);
    EACH_ENTRY (entry, launch) {
        // Only a kernel's first node leads out of the replay.
        if (entry->previous > launch->position ||
            shared->kernels[entry->kernel].count <= shared->kernels[entry->kernel].call_at)
            continue;
        const ts_agent_launch *earlier = entry;
        while ((earlier = ts_agent_launch_at(shared, earlier->previous)) &&
               earlier->sequence >= oldest)
            await(plan, agent_stream_of(earlier), earlier->sequence);
    }
}

// Giving up loses nothing: the gates stay armed for a wanted launch that may still be running.
static bool wait_for_awaited(preparations *plan) {
    bool are_over = true;
    AGENT_EACH (pair, plan->awaited) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        are_over &= agent_wait_for((agent_stream *)pair->key, (uintptr_t)pair->value);
    free(plan->awaited.pairs);
    return are_over;
}

static void mark_as_alone(const agent_launch *launch) {
    AGENT_HOLD(&agent_tables);
    EACH_ENTRY (entry, launch)
        entry->is_alone = true;
}

static void count_as_prepared(const agent_launch *launch, const preparations *plan) {
    if (plan->head_count > known_head_count)
        known_head_count = plan->head_count;
    for (size_t index = 0; index < launch->count; index++)
        launch->grids[index].function->prepared |=
            bit_of(context_of(launch, &launch->grids[index]));
}

static uint32_t watches_of(const agent_launch *launch) {
    uint32_t watches = launch->has_copies ? agent_watches_of_copy(AGENT_ANYWHERE) : 0;
    if (launch->has_unknown_kernels)
        watches |= agent_watches_of_launch(NULL, UINT64_MAX);
    uint64_t link = launch->position;
    for (size_t index = 0; index < launch->count; index++) {
        const agent_function *function = launch->grids[index].function;
        const ts_agent_launch *entry = function->kernel ? ts_agent_launch_at(shared, ++link) : NULL;
        bool is_counted = entry && !shared->has_lost_count && !function->kernel->has_lost_count;
        if (!function->sees_writes)
            watches |=
                agent_watches_of_launch(function->name, is_counted ? entry->number : UINT64_MAX);
    }
    return watches;
}

// The last head serves all streams that have none of their own. It says that every launch may have
// been reached, so it can be written at once.
static void announce(const agent_launch *launch, const preparations *plan) {
    static const uint32_t every = UINT32_MAX;
    agent_stream *stream = launch->stream;
    cu_operation *writes = agent_allocate(plan->use_count + 1, sizeof *writes);
    size_t count = 0;
    for (const control_use *use = plan->uses; use < plan->uses + plan->use_count; use++) {
        uint64_t heads = use->control + offsetof(ts_gate_control, heads);
        if (use->has_own_head)
            writes[count++] = (cu_operation){CU_WRITE_32_BITS, heads + stream->slot * sizeof every,
                                             launch->sequence};
        else
            agent_copy_to_device(use->context, heads + (TS_GATE_STREAMS - 1) * sizeof every, &every,
                                 sizeof every);
    }
    writes[count++] = (cu_operation){CU_WRITE_32_BITS,
                                     agent_mark_address(stream->context, &stream->marks->reached),
                                     launch->sequence};
    agent_enqueue(stream->context, stream->handle, writes, count);
    free(writes);
}

static bool is_captured(cu_handle stream) {
    int status = 0;
    // Without a context the launch fails by itself.
    if (stream <= CU_THREAD_STREAM && !agent_current_context())
        return true;
    return driver.cuStreamIsCapturing(stream, &status) || status;
}

static agent_stream *take_stream(const agent_launch *launch) {
    agent_stream *stream;
    {
        AGENT_HOLD(&agent_tables);
        if (latest_sequence >= UINT32_MAX - (1 << 20)) {
            agent_lose_count("the program has made four billion");
            return NULL;
        }
        if (!(stream = agent_stream_at(launch->stream_handle)))
            return NULL;
        __atomic_add_fetch(&stream->users, 1, __ATOMIC_RELAXED);
    }
    pthread_mutex_lock(&stream->lock);
    return stream;
}

void agent_begin_launch(agent_launch *launch) {
    if (is_captured(launch->stream_handle))
        return;
    launch->stack = agent_host_stack();
    agent_check_at_exit();
    if (!(launch->stream = take_stream(launch)))
        return;
    preparations plan = {.is_announced = shared->announces_all};
    uint32_t watches;
    if (launch->has_unknown_kernels)
        agent_lose_count("a graph has conditional nodes, or nodes that could not be followed");
    {
        AGENT_HOLD(&agent_tables);
        if (!launch->is_replay)
            launch->grids->function = agent_function_at(launch->function);
        log_launch(launch, &plan);
        launch->end = shared->launch_count;
        watches = shared->watch_count ? watches_of(launch) : 0;
        if (!plan.needs_arming && !plan.is_at_boundary)
            count_as_prepared(launch, &plan);
    }
    if (plan.is_at_boundary)
        await_earlier_launches(launch, &plan);
    if (wait_for_awaited(&plan) && plan.goes_alone)
        mark_as_alone(launch);
    if (plan.needs_arming || plan.is_at_boundary) {
        agent_call_debugger(TS_AGENT_ARM);
        AGENT_HOLD(&agent_tables);
        count_as_prepared(launch, &plan);
        // A catch on a variable may have got its address only now.
        watches = watches_of(launch);
    }
    for (const control_use *use = plan.uses; use < plan.uses + plan.use_count; use++)
        if (use->reads_memory)
            agent_refresh_allocations(use->context, use->control, launch->stream, launch->sequence);
    launch->comparison = (agent_comparison){
        launch->call,
        launch->stream_handle,
        launch->stream->context,
        watches,
        AGENT_ANYWHERE,
        launch->sequence,
        launch->count == 1 && !launch->has_copies && !launch->has_unknown_kernels,
        launch->stream,
        launch->count == 1 ? launch->grids->function->name : NULL,
    };
    agent_begin_comparison(&launch->comparison);
    if (plan.is_announced)
        announce(launch, &plan);
    free(plan.uses);
    TS_AGENT_PUBLISH(launch->stream->marks->submitted, launch->sequence);
}

// A launch that the driver refuses does not count.
static void take_back(const agent_launch *launch) {
    AGENT_HOLD(&agent_tables);
    EACH_ENTRY (entry, launch) {
        ts_agent_kernel *kernel = &shared->kernels[entry->kernel];
        entry->is_refused = true;
        if (kernel->count != entry->number + 1) {
            kernel->has_lost_count = true; // Another thread has taken the next number.
            continue;
        }
        kernel->count--;
        kernel->latest = entry->previous;
        // The debugger may have planned its next call by this launch.
        if (kernel->call_at != UINT64_MAX)
            kernel->call_at = kernel->count;
    }
    TS_AGENT_PUBLISH(launch->stream->marks->submitted, launch->follows);
    TS_AGENT_PUBLISH(launch->stream->marks->latest, launch->follows);
}

int agent_end_launch(agent_launch *launch, int result) {
    agent_stream *stream = launch->stream;
    if (!stream)
        return result;
    cu_operation write = {CU_WRITE_32_BITS,
                          agent_mark_address(stream->context, &stream->marks->finished),
                          launch->sequence};
    if (result) {
        take_back(launch);
    } else {
        TS_AGENT_PUBLISH(stream->marks->accepted, launch->sequence);
        agent_enqueue(stream->context, stream->handle, &write, 1);
    }
    agent_end_comparison(&launch->comparison);
    pthread_mutex_unlock(&stream->lock);
    __atomic_sub_fetch(&stream->users, 1, __ATOMIC_RELEASE);
    return result;
}

#define LAUNCH(name, stream, grid_extent, tile_extent, more, call)                                 \
    AGENT_WORK;                                                                                    \
    if (!is_at_work || !function || !agent_has_driver())                                           \
        return call;                                                                               \
    agent_grid grid = {.grid = (grid_extent), .tile = (tile_extent)};                              \
    agent_launch launch = {name,                                                                   \
                           AGENT_STREAM(stream),                                                   \
                           &grid,                                                                  \
                           1,                                                                      \
                           .function = function,                                                   \
                           .parameters = parameters,                                               \
                           .extra = (more)};                                                       \
    agent_begin_launch(&launch);                                                                   \
    return agent_end_launch(&launch, call)

#define COMMON_PARAMETERS                                                                          \
    cu_handle function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,       \
        unsigned depth, unsigned shared_bytes, cu_handle stream, void **parameters
#define COMMON_ARGUMENTS function, x, y, z, width, height, depth, shared_bytes, stream, parameters

AGENT_HOOK_PAIR(cuLaunchKernel, _ptsz, (COMMON_PARAMETERS, void **extra),
                (COMMON_ARGUMENTS, extra)) {
    ts_dim3 tiles = {x, y, z}, threads = {width, height, depth};
    LAUNCH("cuLaunchKernel", stream, tiles, threads, extra, real(COMMON_ARGUMENTS, extra));
}

AGENT_HOOK_PAIR(cuLaunchCooperativeKernel, _ptsz, (COMMON_PARAMETERS), (COMMON_ARGUMENTS)) {
    ts_dim3 tiles = {x, y, z}, threads = {width, height, depth};
    LAUNCH("cuLaunchCooperativeKernel", stream, tiles, threads, NULL, real(COMMON_ARGUMENTS));
}

AGENT_HOOK_PAIR(cuLaunchKernelEx, _ptsz,
                (const cu_launch_config *config, cu_handle function, void **parameters,
                 void **extra),
                (config, function, parameters, extra)) {
    if (!config)
        return real(config, function, parameters, extra);
    LAUNCH("cuLaunchKernelEx", config->stream, config->grid, config->tile, extra,
           real(config, function, parameters, extra));
}

// The obsolete ways to launch are not followed.
static int note_uncounted(int result) {
    if (!result)
        agent_lose_count("the program launches by an obsolete function");
    return result;
}

AGENT_HOOK(cuLaunch, cu_handle function) {
    return note_uncounted(AGENT_REAL(cuLaunch)(function));
}

AGENT_HOOK(cuLaunchGrid, cu_handle function, int width, int height) {
    return note_uncounted(AGENT_REAL(cuLaunchGrid)(function, width, height));
}

AGENT_HOOK(cuLaunchGridAsync, cu_handle function, int width, int height, cu_handle stream) {
    return note_uncounted(AGENT_REAL(cuLaunchGridAsync)(function, width, height, stream));
}

AGENT_HOOK(cuLaunchCooperativeKernelMultiDevice, void *launches, unsigned count, unsigned flags) {
    return note_uncounted(AGENT_REAL(cuLaunchCooperativeKernelMultiDevice)(launches, count, flags));
}
