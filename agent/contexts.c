#include "agent/contexts.h"

#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/table.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_WRITES = 255 }; // In one call.

static agent_context contexts[TS_AGENT_CONTEXTS];
static agent_table named_streams;

uint32_t agent_thread_number(void) {
    static uint32_t count;
    static __thread uint32_t number __attribute__((tls_model("initial-exec")));
    return number ?: (number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED));
}

// A range can be registered only once, and goes with its context. So each gets a new mapping.
static uint64_t share_with_device(agent_context *context, uint64_t offset, size_t size,
                                  void **view) {
    AGENT_VISIT(context->handle);
    uint64_t address = 0;
    if (!(*view = agent_map_shared(offset, size)) ||
        driver.cuMemHostRegister_v2(*view, size, CU_PORTABLE_AND_MAPPED) ||
        driver.cuMemHostGetDevicePointer_v2(&address, *view, 0))
        return 0;
    return address;
}

agent_context *agent_known_context(cu_handle handle) {
    for (uint32_t slot = 0; handle && slot < shared->context_count; slot++)
        if (contexts[slot].handle == handle)
            return &contexts[slot];
    return NULL;
}

agent_context *agent_context_in(uint32_t slot) {
    return &contexts[slot];
}

agent_context *agent_context_on(int device) {
    for (uint32_t slot = 0; slot < TS_AGENT_READ(shared->context_count); slot++)
        if (contexts[slot].handle && contexts[slot].device == device)
            return &contexts[slot];
    return NULL;
}

agent_context *agent_context_at(cu_handle handle) {
    agent_context *context = agent_known_context(handle);
    if (context || !handle)
        return context;
    uint32_t slot = 0;
    while (slot < TS_AGENT_CONTEXTS && contexts[slot].handle)
        slot++;
    if (slot == TS_AGENT_CONTEXTS) {
        agent_lose_count("the program has too many contexts");
        return NULL;
    }
    context = &contexts[slot];
    context->handle = handle;
    context->slot = slot;
    AGENT_VISIT(handle);
    driver.cuCtxGetDevice(&context->device);
    uint64_t offset = (char *)&shared->contexts[slot] - (char *)shared;
    context->marks_address =
        share_with_device(context, offset, sizeof(ts_agent_context), &context->marks_view);
    context->has_failed = !context->marks_address;
    if (context->has_failed)
        agent_lose_count("the driver would not share memory with the GPU");
    if (slot == shared->context_count)
        TS_AGENT_PUBLISH(shared->context_count, slot + 1);
    return context;
}

uint64_t agent_ring_of(agent_context *context) {
    if (context->ring_view)
        return context->ring_address;
    context->ring_address = share_with_device(context, TS_AGENT_RING_OFFSET(context->slot),
                                              TS_AGENT_RING_BYTES, &context->ring_view);
    // An earlier context may have used it.
    if (context->ring_address && context->ring_was_used)
        memset(context->ring_view, 0, TS_AGENT_RING_BYTES);
    context->ring_was_used = true;
    return context->ring_address;
}

static void forget_stream(agent_stream *stream) {
    if (stream->handle > CU_THREAD_STREAM)
        agent_put(&named_streams, stream->handle, NULL);
    stream->handle = 0;
}

void agent_forget_context(agent_context *context) {
    for (uint32_t slot = 0; slot < shared->contexts[context->slot].stream_count; slot++) {
        agent_stream *stream = context->streams[slot];
        forget_stream(stream);
        stream->marks->finished = stream->marks->latest;
    }
    if (context->marks_view)
        munmap(context->marks_view, sizeof(ts_agent_context));
    if (context->ring_view)
        munmap(context->ring_view, TS_AGENT_RING_BYTES);
    context->marks_view = context->ring_view = NULL;
    context->handle = context->own_stream = context->ring_address = 0;
}

// An idle stream needs no slot. It keeps its own while the control blocks have heads to spare.
static agent_stream *free_slot(agent_context *context) {
    ts_agent_context *marks = &shared->contexts[context->slot];
    uint32_t count = marks->stream_count;
    for (uint32_t slot = 0; slot < count; slot++) {
        agent_stream *stream = context->streams[slot];
        bool is_idle =
            !stream->users && TS_AGENT_READ(stream->marks->finished) >= stream->marks->latest;
        if (is_idle && (!stream->handle || count >= TS_GATE_STREAMS - 1))
            return stream;
    }
    if (count == TS_AGENT_STREAMS) {
        agent_lose_count("too many streams are busy at once");
        return NULL;
    }
    agent_stream *stream = context->streams[count] = agent_allocate(1, sizeof *stream);
    *stream = (agent_stream){context, count, .marks = &marks->streams[count],
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    TS_AGENT_PUBLISH(marks->stream_count, count + 1);
    return stream;
}

static agent_stream *find_default_stream(agent_context *context, cu_handle handle,
                                         uint32_t thread) {
    for (uint32_t slot = 0; slot < shared->contexts[context->slot].stream_count; slot++)
        if (context->streams[slot]->handle == handle && context->streams[slot]->thread == thread)
            return context->streams[slot];
    return NULL;
}

agent_stream *agent_stream_at(cu_handle handle) {
    bool is_default = handle <= CU_THREAD_STREAM;
    agent_stream *stream = is_default ? NULL : agent_find(&named_streams, handle);
    if (stream)
        return stream;
    cu_handle owner = is_default ? agent_current_context() : 0;
    if (!is_default && driver.cuStreamGetCtx(handle, &owner))
        return NULL;
    agent_context *context = agent_context_at(owner);
    if (!context)
        return NULL;
    uint32_t thread = handle == CU_THREAD_STREAM ? agent_thread_number() : 0;
    if (is_default && (stream = find_default_stream(context, handle, thread)))
        return stream;
    if (!(stream = free_slot(context)))
        return NULL;
    forget_stream(stream);
    stream->handle = handle;
    stream->thread = thread;
    if (!is_default)
        agent_put(&named_streams, handle, stream);
    return stream;
}

// Its work goes on, and a new stream may get its handle.
AGENT_HOOK_PAIR(cuStreamDestroy, _v2, (cu_handle handle), (handle)) {
    AGENT_WORK;
    if (is_at_work) {
        AGENT_HOLD(&agent_tables);
        agent_stream *stream = agent_find(&named_streams, handle);
        if (stream)
            forget_stream(stream);
    }
    return real(handle);
}

uint64_t agent_mark_address(const agent_context *context, const uint32_t *mark) {
    return context->marks_address +
           ((const char *)mark - (const char *)&shared->contexts[context->slot]);
}

static void send(agent_context *context, cu_handle stream, cu_operation *writes, size_t count) {
    for (size_t done = 0; done < count && !context->has_failed; done += MOST_WRITES) {
        size_t part = count - done < MOST_WRITES ? count - done : MOST_WRITES;
        if (driver.cuStreamBatchMemOp_v2(stream, part, writes + done, 0)) {
            context->has_failed = true;
            // The supervisor has yet to number the launch that failed.
            if (!shared->is_supervised)
                agent_lose_count("the GPU has failed");
        }
    }
}

void agent_enqueue(agent_context *context, cu_handle stream, cu_operation *writes, size_t count) {
    // A CUkernel can be launched in a stream whose context is not current.
    if (stream > CU_THREAD_STREAM && agent_current_context() != context->handle) {
        AGENT_VISIT(context->handle);
        send(context, stream, writes, count);
    } else {
        send(context, stream, writes, count);
    }
}

agent_stream *agent_stream_of(const ts_agent_launch *launch) {
    return contexts[launch->context].streams[launch->stream];
}

static cu_handle own_stream(agent_context *context) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    AGENT_HOLD(&lock);
    if (!context->own_stream && !context->has_failed)
        driver.cuStreamCreate(&context->own_stream, CU_NON_BLOCKING);
    return context->has_failed ? 0 : context->own_stream;
}

int agent_error_of(agent_context *context) {
    AGENT_VISIT(context->handle);
    int result =
        context->own_stream ? 0 : driver.cuStreamCreate(&context->own_stream, CU_NON_BLOCKING);
    result = result ?: driver.cuStreamSynchronize(context->own_stream);
    return result >= CU_FIRST_FAULT && result <= CU_LAST_FAULT ? result : 0;
}

bool agent_copy_to_device(agent_context *context, uint64_t address, const void *from, size_t size) {
    AGENT_VISIT(context->handle);
    cu_handle stream = own_stream(context);
    return stream && !driver.cuMemcpyHtoDAsync_v2(address, from, size, stream) &&
           !driver.cuStreamSynchronize(stream);
}

bool agent_copy_from_device(agent_context *context, void *into, uint64_t address, size_t size) {
    AGENT_VISIT(context->handle);
    cu_handle stream = own_stream(context);
    return stream && !driver.cuMemcpyDtoHAsync_v2(into, address, size, stream) &&
           !driver.cuStreamSynchronize(stream);
}
