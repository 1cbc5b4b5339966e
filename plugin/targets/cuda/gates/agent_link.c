#include "targets/cuda/gates/agent_link.h"

#include "base/map.h"
#include "tilescope/session.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    ts_agent_memory *memory; // The rings follow it.
    int file;
} shared_file;

typedef struct {
    shared_file *shared;
    int pid;
    const char *absence; // Why there is no agent.
    ts_map kernels;      // By symbol.
    uint32_t mapped_count;
} agent_link;

TS_DEFINE_PART(agent_link, this_link, &ts_this_session()->process)

static void close_file(void *context) {
    shared_file *shared = context;
    shared->memory->is_abandoned = true;
    munmap(shared->memory, TS_AGENT_ANSWER_OFFSET);
    close(shared->file);
}

void cuda_forgo_agent(const char *reason) {
    *this_link() = (agent_link){.absence = ts_keep(&ts_this_session()->process.memory, reason)};
}

// The file is sparse: only the pages that are used take memory.
ts_error cuda_begin_link(int pid, const char **path) {
    ts_owner *owner = &ts_this_session()->process;
    shared_file *shared = TS_NEW(&owner->memory, shared_file, 1);
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < 2 * TS_AGENT_ANSWER_OFFSET)
        return ts_errorf("`ulimit -f` is too low for the memory that they need");
    void *memory = MAP_FAILED;
    shared->file = memfd_create("tilescope", MFD_CLOEXEC);
    if (shared->file >= 0 && !ftruncate(shared->file, TS_AGENT_ANSWER_OFFSET))
        memory = mmap(NULL, TS_AGENT_ANSWER_OFFSET, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_NORESERVE, shared->file, 0);
    if (memory == MAP_FAILED) {
        int cause = errno;
        close(shared->file);
        return ts_errorf("their memory could not be made (%s)", strerror(cause));
    }
    madvise(memory, TS_AGENT_ANSWER_OFFSET, MADV_DONTDUMP);
    shared->memory = memory;
    if (this_link()->shared)
        shared->memory->latest_instance = this_link()->shared->memory->latest_instance;
    ts_on_release(owner, close_file, shared);
    *this_link() = (agent_link){shared, pid};
    *path = ts_format("/proc/%d/fd/%d", getpid(), shared->file);
    return NULL;
}

ts_agent_memory *cuda_agent_memory(void) {
    return this_link()->shared ? this_link()->shared->memory : NULL;
}

bool cuda_has_agent(void) {
    return cuda_agent_memory();
}

int cuda_agent_pid(void) {
    return this_link()->pid;
}

ts_error cuda_write_answer(uint64_t offset, const void *bytes, size_t size) {
    off_t place = TS_AGENT_ANSWER_OFFSET + offset;
    if (pwrite(this_link()->shared->file, bytes, size, place) != (ssize_t)size)
        return ts_errorf("There is no memory for the gated code of a module.");
    return NULL;
}

// The program can scribble on the memory, so nothing in it is trusted to be in range.
const char *cuda_symbol_of(const ts_agent_memory *memory, const ts_agent_kernel *kernel) {
    return memory->names + kernel->name % sizeof memory->names;
}

ts_agent_kernel *cuda_agent_kernel(const char *symbol) {
    agent_link *own = this_link();
    ts_agent_memory *memory = cuda_agent_memory();
    ts_arena *arena = &ts_this_session()->process.memory;
    if (!memory)
        return NULL;
    for (; own->mapped_count < TS_MIN(memory->kernel_count, TS_AGENT_KERNELS);
         own->mapped_count++) {
        ts_agent_kernel *kernel = &memory->kernels[own->mapped_count];
        const char *name = cuda_symbol_of(memory, kernel);
        *ts_map_at(arena, &own->kernels, name, strlen(name)) = kernel;
    }
    return *ts_map_at(arena, &own->kernels, symbol, strlen(symbol));
}

cuda_gated_instances cuda_list_gated_instances(void) {
    cuda_gated_instances instances = {0};
    ts_agent_memory *memory = cuda_agent_memory();
    for (uint32_t place = 0; memory && place < TS_MIN(memory->instance_count, TS_AGENT_INSTANCES);
         place++) {
        const ts_agent_instance *its = &memory->instances[place];
        if (its->number && its->context < TS_AGENT_CONTEXTS)
            *TS_PUSH(ts_scratch, instances) = (cuda_gated_instance){
                .number = its->number,
                .build = its->build,
                .device = its->device,
                .switches = its->switches,
                .control = its->control,
                .ring_address = its->ring_address,
                .ring = (char *)memory + TS_AGENT_RING_OFFSET(its->context),
            };
    }
    return instances;
}

uint32_t cuda_stream_count(void) {
    const ts_agent_memory *memory = cuda_agent_memory();
    return memory ? TS_MIN(TS_MAX(memory->head_count, 1), TS_GATE_STREAMS) : 0;
}

static ts_error refuse(const char *reason) {
    return ts_fail(TS_ERROR_UNSUPPORTED, "This needs gates, and the program has none: %s.", reason);
}

ts_error ts_require_gates(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    const ts_agent_memory *memory = cuda_agent_memory();
    if (memory)
        return state.has_devices && !memory->has_started
                   ? refuse("it could not load Tilescope's agent, or open the debugger's memory")
                   : NULL;
    if (state.is_dump)
        return refuse("it is a dump, which cannot run");
    if (state.is_remote)
        return refuse("it is remote");
    if (ts_gates && ts_gates->mode() == TS_GATES_OFF)
        return refuse("they are off. Use `tile set gates auto`, and then `run`");
    if (!state.has_program)
        return NULL;
    return refuse(this_link()->absence
                      ?: "they are added when cuda-gdb starts a program with `run`, and not when "
                         "it attaches or follows a fork");
}
