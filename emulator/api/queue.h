// The work that the streams have been given, and the order in which it is done.
#pragma once

#include "emulator/api/tallies.h"
#include "emulator/checks/operations.h"

typedef struct tsrt_capture tsrt_capture;

typedef struct {
    size_t count;
    cudaGraphNode_t *items;
} tsrt_nodes;

struct CUstream_st {
    unsigned flags;
    int priority, device;
    uint64_t id;
    size_t pending;
    uint64_t held_in_pass; // The last look through the queue that met unfinished work of its.
    tsrt_capture *capture;
    tsrt_nodes frontier; // What the next captured node will follow.
    struct tsrt_stream_name name;
    tsrt_past past; // What its next task comes after.
};

// Each is made before any other stream of its device.
extern struct CUstream_st *tsrt_legacy_streams[TSRT_MOST_DEVICES];

static inline bool tsrt_is_legacy(cudaStream_t stream) {
    return stream && stream == tsrt_legacy_streams[stream->device];
}

// Rows of bytes, in slices.
typedef struct {
    uint8_t *start;
    size_t pitch, slice_pitch;
} tsrt_rows;

// A point in a stream.
typedef struct {
    bool is_reached;
    struct timespec time;
    // For an event that processes share: which of its records this is.
    tsrt_tally *tally;
    uint64_t record;
    tsrt_past past;
} tsrt_moment;

// An object for tsrt_drop.
tsrt_moment *tsrt_new_moment(void);

static inline bool tsrt_is_reached(const tsrt_moment *moment) {
    return moment->is_reached ||
           (moment->tally && moment->tally->counts->reached >= moment->record);
}

// One step of a stream, or of a graph.
typedef struct tsrt_task {
    cudaGraphNodeType type;
    void *object; // What it keeps alive. For an event's record or wait, a tsrt_moment.
    // Does it, unless it is a launch, a call or a wait. It may use tsrt_follow_with.
    void (*perform)(const struct tsrt_task *task);
    union {
        struct tsrt_launch launch;
        struct {
            tsrt_rows to, from;
            cudaExtent extent;
            uint32_t value, value_size;
        } bytes;
        struct {
            cudaHostFn_t function;
            cudaStreamCallback_t callback;
            cudaStream_t stream;
            void *data;
        } call;
        void *pointer;
        size_t branch;
    };
    const char *call_name;
    // The rest is for the race detector.
    uint32_t stack;
    uint32_t serialised_devices; // It follows all their earlier work, and precedes all the later.
    bool is_staged;              // The host waits for it to begin, but not to end.
    bool seems_to_wait;
} tsrt_task;

// Each of these three takes over the task's reference.
// Queues it, and then does all that can be done.
void tsrt_enqueue(cudaStream_t stream, tsrt_task task);
// For `perform`: the stream does this next, after any that were already added so.
void tsrt_follow_with(tsrt_task task);
// For a CUDA thread: it comes after the thread's launch, and before the rest of the host's stream.
void tsrt_enqueue_child(tsrt_task task, cudaStream_t stream);

// One that reaches the moment. It takes a reference of its own.
tsrt_task tsrt_recording_task(tsrt_moment *moment);

// Does all that can be done without waiting for the host.
void tsrt_pump(void);
// Whether nothing that would hold up the stream is left. NULL stands for the whole current device.
bool tsrt_is_idle(cudaStream_t stream);
// These return the device's fault, if it has one.
cudaError_t tsrt_wait_until_idle(cudaStream_t stream);
cudaError_t tsrt_wait_for(const tsrt_moment *moment);
// For a wait that only the emulator needs. On a GPU the host would go on, so this orders nothing.
cudaError_t tsrt_drain(cudaStream_t stream);

// Whether its work is ordered with the legacy stream's.
static inline bool tsrt_is_blocking(cudaStream_t stream) {
    return !(stream->flags & cudaStreamNonBlocking);
}
