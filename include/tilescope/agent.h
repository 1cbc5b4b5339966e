// The memory that the debugger shares with its agent in the program. The debugger makes it, and
// touches it only while the program is stopped. That may be at any instruction, so the agent fills
// in each item before it stores the count or number that publishes it. `tilescope run` can take the
// debugger's part. It is then the *supervisor*, and the program does not stop for it.
#pragma once

#include "gates/control.h"
#include "tilescope/coord.h"

#include <stddef.h>

#define TS_AGENT_LIBRARY "libtilescope-agent.so"
// The path of the shared file. In the environment it comes just after the agent's own LD_PRELOAD.
#define TS_AGENT_VARIABLE "TILESCOPE_AGENT="
// The abstract name of the supervisor's socket. It stays in the environment, for child processes.
#define TS_SUPERVISOR_VARIABLE "TILESCOPE_SUPERVISOR"

enum {
    TS_AGENT_CONTEXTS = 64, // At one time, as are the next two.
    TS_AGENT_STREAMS = 1024,
    TS_AGENT_INSTANCES = 16384,
    TS_AGENT_KERNELS = 65536,
    TS_AGENT_NAME_BYTES = 32 << 20,
    TS_AGENT_LAUNCHES = 1 << 18, // The latest are kept.
    TS_AGENT_COMPARED_BYTES = 256 << 20,
    TS_AGENT_LARGEST_ELEMENT = 256,
    TS_AGENT_HINT_BYTES = 64,
    TS_AGENT_HINTS = 64,
    TS_AGENT_TICKETS = 4096,
    TS_AGENT_PATH_BYTES = 256,
    TS_AGENT_FRAMES = 1 << 21,
    TS_AGENT_FRAME_NAME_BYTES = 8 << 20,
    TS_AGENT_ALLOCATIONS = 1 << 18,
    TS_AGENT_PAGE = 1 << 16, // The largest that a host has.
    // A ring, and its ts_gate_counters just after it.
    TS_AGENT_RING_BYTES = TS_GATE_RING_BYTES + TS_AGENT_PAGE,
};

// The fields are sequence numbers.
typedef struct {
    uint32_t reached, finished; // The GPU writes these. Only announced launches are `reached`.
    uint32_t latest, submitted; // The second is set just before the driver gets the launch.
    uint32_t accepted;          // Set when the driver's call has returned.
    uint32_t busy_since;        // The first launch after it was last seen idle.
} ts_agent_stream;

// Parts of the file are mapped by themselves, so their offsets and sizes suit the largest page. The
// address of a mapping suits only this host's.
#define TS_AGENT_MAPPED __attribute__((aligned(4096)))

typedef struct {
    _Alignas(TS_AGENT_PAGE) ts_agent_stream streams[TS_AGENT_STREAMS];
    uint32_t stream_count;
    uint32_t tickets[TS_AGENT_TICKETS]; // The GPU writes one when a stream has come that far.
} ts_agent_context TS_AGENT_MAPPED;

typedef struct {
    uint32_t number; // 0 for a free place.
    uint32_t build, device, context;
    uint64_t switches, control, ring_address;
} ts_agent_instance;

typedef struct {
    uint64_t count;    // Of its launches.
    uint64_t latest;   // Its latest launch's position in the log, plus 1.
    uint64_t moved_at; // Its count when it last went to another stream.
    uint32_t name;     // An offset in `names`.
    bool is_gated, has_many_streams, has_lost_count;
    bool has_stalled; // A wait for one of its launches has given up.
    bool ran_unasked; // From an image that the debugger was not shown.

    // The debugger writes these.
    uint32_t parameter_count; // 0 when it is not known.
    uint64_t call_at;         // Call before the launch with this number, or any later one.
} ts_agent_kernel;

// As agent/markers.h describes. It is all zeros for a node that has none.
typedef struct {
    uint32_t own;
    uint32_t first, count; // Those of its graph.
} ts_agent_marker;

// The names are offsets in `frame_names`. A stack ends at a frame with no file.
typedef struct {
    uint32_t file;     // Of Python, or else the library's. The program's own is "".
    uint32_t function; // Only of Python.
    uint64_t place;    // A line, or else an address in the file.
} ts_agent_frame;

// The indices of its innermost frames, or 0. Only the supervisor gets stacks.
typedef struct {
    uint32_t native, python;
} ts_agent_stack;

#define TS_AGENT_NOT_FREED UINT64_MAX

typedef struct {
    ts_gate_span bytes;
    uint64_t made_at, freed_at; // What `launch_count` was then.
    ts_agent_stack maker, freer;
} ts_agent_allocation;

// The supervisor cannot write to the GPU, so it sends these, each followed by its bytes. One with
// no size ends an answer.
typedef struct {
    uint64_t address;
    uint32_t size, device;
} ts_agent_write;

// One launch, or one kernel node of a replay. The nodes of a replay have one sequence number.
typedef struct {
    uint64_t number;
    uint64_t previous;   // As a kernel's `latest`.
    uint64_t parameters; // A hash of the first `parameter_count`.
    uint32_t sequence;
    uint32_t follows;        // The sequence number before it in its stream, or 0.
    uint32_t oldest_running; // When it was made. Only for gated code.
    uint32_t kernel, thread;
    ts_dim3 grid, tile;
    ts_agent_marker marker;
    ts_agent_stack stack;
    uint16_t parameter_count, stream;
    uint8_t context, device;
    bool is_announced; // Its stream writes `reached` just before it.
    bool is_node;
    bool is_alone;   // The traced launches of other streams were over before it began.
    bool is_refused; // By the driver.
} ts_agent_launch;

// The bytes of a write catch, for the agent to compare. The debugger tests the selectors again.
typedef struct {
    int number;
    uint32_t value_size;
    ts_gate_span bytes;
    bool has_selectors; // Then no copy matches.
    uint64_t first_launch, last_launch;
    char hint[TS_AGENT_HINT_BYTES]; // A part of the kernel's symbol.
} ts_agent_watch;

typedef struct {
    bool is_pending;
    int number;
    char call[32];
    uint32_t sequence; // 0 for a copy.
    bool is_one_kernel;
    uint64_t offset;
    uint32_t size;
    uint8_t before[TS_AGENT_LARGEST_ELEMENT], after[TS_AGENT_LARGEST_ELEMENT];
} ts_agent_change;

// As plugin/targets/cuda/gates/loading.h describes. The spans lie in the program.
typedef struct {
    uint32_t round;
    ts_gate_span image, compiled;
    uint32_t architecture, driver_version, register_limit;
    bool has_debug_option, has_line_option;
    char options[256];
    char failure[4096];
} ts_agent_question;

typedef struct {
    enum { TS_AGENT_LOAD_PLAIN, TS_AGENT_COMPILE, TS_AGENT_LOAD_GATED, TS_AGENT_ASK_AGAIN } action;
    // At TS_AGENT_ANSWER_OFFSET lie the code, the symbols of the kernels that have writes with no
    // gate, and those of the kernels that write a trace. Each symbol ends in a NUL.
    uint64_t code_size, blind_size, traced_size;
    uint32_t build, optimisation, register_limit, cache_mode;
    bool is_debug, reads_memory, sees_writes;
} ts_agent_answer;

typedef enum {
    TS_AGENT_ARM, // Something has changed, for which the gates may have to be armed afresh.
    TS_AGENT_DRAIN,
    TS_AGENT_LOAD,
    TS_AGENT_COUNT_PARAMETERS,
} ts_agent_reason;

typedef struct {
    // The debugger writes these.
    bool is_abandoned, is_supervised, announces_all;
    bool gates_everything, has_requests, has_traces;
    // Call before the first launch of a kernel that has one of these in its symbol.
    uint32_t hint_count;
    char hints[TS_AGENT_HINTS][TS_AGENT_HINT_BYTES];
    uint32_t watch_count;
    ts_agent_watch watches[TS_GATE_SLOTS];
    uint32_t answered;
    ts_agent_answer answer;

    // The agent writes the rest.
    bool has_started;
    bool has_lost_count; // Of every kernel.
    char trouble[256];   // For the user. The debugger empties it.
    uint32_t asked;
    ts_agent_reason reason;
    ts_agent_question question;
    ts_agent_change change;
    uint32_t head_count; // No control block has more in use.
    uint32_t context_count, instance_count, kernel_count;
    uint32_t latest_instance; // The debugger carries it over an exec.
    uint64_t launch_count;
    int gpu_error;                       // The driver's, from a context that cannot go on.
    char dump_path[TS_AGENT_PATH_BYTES]; // Where the driver would write its dump.
    uint32_t allocation_count;
    bool has_lost_allocations;
    _Alignas(TS_AGENT_PAGE) ts_agent_context contexts[TS_AGENT_CONTEXTS];
    ts_agent_instance instances[TS_AGENT_INSTANCES];
    ts_agent_kernel kernels[TS_AGENT_KERNELS];
    ts_agent_launch launches[TS_AGENT_LAUNCHES];
    char names[TS_AGENT_NAME_BYTES];
    ts_agent_allocation allocations[TS_AGENT_ALLOCATIONS];
    ts_agent_frame frames[TS_AGENT_FRAMES];
    char frame_names[TS_AGENT_FRAME_NAME_BYTES];
} ts_agent_memory TS_AGENT_MAPPED;

// In the file, each context's ring follows the memory, and the answer to a load follows them.
#define TS_AGENT_RING_OFFSET(context)                                                              \
    (sizeof(ts_agent_memory) + (uint64_t)(context)*TS_AGENT_RING_BYTES)
#define TS_AGENT_ANSWER_OFFSET TS_AGENT_RING_OFFSET(TS_AGENT_CONTEXTS)

// From the start of a ring, to the word that markers write.
#define TS_AGENT_MARKER_OFFSET (TS_GATE_RING_BYTES + offsetof(ts_gate_counters, marker))

// Only the debugger has the rings mapped behind the memory.
static inline uint32_t *ts_agent_marker_in(ts_agent_memory *memory, uint32_t context) {
    return (uint32_t *)((char *)memory + TS_AGENT_RING_OFFSET(context % TS_AGENT_CONTEXTS) +
                        TS_AGENT_MARKER_OFFSET);
}

#define TS_AGENT_READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define TS_AGENT_PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

// Follows a `latest` or a `previous`. NULL for 0, or when that launch is no longer kept.
static inline ts_agent_launch *ts_agent_launch_at(ts_agent_memory *memory, uint64_t link) {
    bool is_kept = link && link + TS_AGENT_LAUNCHES > memory->launch_count + 1;
    return is_kept ? &memory->launches[(link - 1) % TS_AGENT_LAUNCHES] : NULL;
}

static inline ts_agent_stream *ts_agent_stream_of(ts_agent_memory *memory,
                                                  const ts_agent_launch *launch) {
    return &memory->contexts[launch->context % TS_AGENT_CONTEXTS]
                .streams[launch->stream % TS_AGENT_STREAMS];
}

// Every launch with a lower sequence number is over. UINT32_MAX when all are.
static inline uint32_t ts_agent_oldest_running(const ts_agent_memory *memory) {
    uint32_t oldest = UINT32_MAX;
    for (uint32_t context = 0; context < memory->context_count && context < TS_AGENT_CONTEXTS;
         context++)
        for (uint32_t slot = 0;
             slot < memory->contexts[context].stream_count && slot < TS_AGENT_STREAMS; slot++) {
            const ts_agent_stream *stream = &memory->contexts[context].streams[slot];
            uint32_t next = TS_AGENT_READ(stream->finished) + 1;
            uint32_t first = next > stream->busy_since ? next : stream->busy_since;
            if (next <= stream->latest && first < oldest)
                oldest = first;
        }
    return oldest;
}

// FNV-1a.
#define TS_AGENT_EMPTY_HASH UINT64_C(0xcbf29ce484222325)
static inline uint64_t ts_agent_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++)
        hash = (hash ^ ((const uint8_t *)bytes)[index]) * UINT64_C(0x100000001b3);
    return hash;
}
