#include "tools/run/processes.h"

#include "model/demangle.h"
#include "targets/cuda/driver/linkage.h"
#include "targets/cuda/gates/agent_calls.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/environment.h"
#include "tilescope/session.h"
#include "tools/run/nans.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

// The seams take no context.
static ts_run *this_run;
static const ts_run_process *served;
static uint32_t served_device;

static ts_error show_notice(const char *text) {
    fprintf(stderr, "tilescope: %s\n", text);
    return NULL;
}

static ts_error never_interrupted(void) {
    return NULL;
}

static const ts_host_ops SUPERVISOR = {.notice = show_notice, .check_interrupt = never_interrupted};

static ts_error demangle(const char *symbol, const char **name) {
    *name = ts_demangle(symbol, TS_WITHOUT_RESULT) ?: symbol;
    return NULL;
}

static const ts_symbols_ops NAMES = {.demangle = demangle};

static bool send_all(int socket, const void *bytes, size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static cuda_result send_write(uint64_t address, const void *from, uint32_t size) {
    ts_agent_write write = {address, size, served_device};
    bool is_sent =
        send_all(served->socket, &write, sizeof write) && send_all(served->socket, from, size);
    return is_sent ? CUDA_OK : CUDA_BAD_ACCESS;
}

ts_error ts_listen_for_agents(ts_run *run, const char **name) {
    // Given no name, the kernel chooses an abstract one.
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    run->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (run->listener < 0 ||
        bind(run->listener, (struct sockaddr *)&address, sizeof address.sun_family) ||
        listen(run->listener, SOMAXCONN) ||
        getsockname(run->listener, (struct sockaddr *)&address, &size))
        return ts_errorf("Cannot open a socket for the program: %s.", strerror(errno));
    *name = ts_format("%s", address.sun_path + 1);
    this_run = run;
    ts_host = &SUPERVISOR;
    ts_symbols = &NAMES;
    ts_gates = ts_nan_client(run->options.finds_nans);
    cuda.write_global = send_write;
    return NULL;
}

static void describe(ts_run *run, ts_run_process *process) {
    char program[PATH_MAX] = "";
    process->admitted = time(NULL);
    process->origin = ts_origin_of(process->pid);
    process->origin.host = ts_keep(run->memory, process->origin.host);
    if (readlink(ts_format("/proc/%d/exe", process->pid), program, sizeof program - 1) > 0)
        process->origin.program = ts_keep(run->memory, program);
    process->launches_block =
        ts_equal(cuda_program_variable(process->pid, "CUDA_LAUNCH_BLOCKING"), "1");
}

static ts_error share_memory(const ts_run *run, ts_run_process *process) {
    char message[TS_AGENT_PATH_BYTES] = "";
    const char *path;
    ts_use_session(process->session);
    TS_TRY(cuda_begin_link(process->pid, &path));
    process->memory = cuda_agent_memory();
    process->memory->is_supervised = true;
    snprintf(process->memory->dump_path, sizeof process->memory->dump_path, "%s",
             ts_dump_path(run, process));
    process->memory->announces_all = run->options.hang_seconds;
    TS_TRY(cuda_update_agent());
    snprintf(message, sizeof message, "%s", path);
    send_all(process->socket, message, sizeof message);
    return NULL;
}

void ts_admit_process(ts_run *run) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    int socket = accept4(run->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return;
    // Any user of the machine can connect to an abstract name.
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid()) {
        close(socket);
        return;
    }
    ts_run_process *process = TS_NEW(run->memory, ts_run_process, 1);
    *process = (ts_run_process){(int)run->processes.count + 2, peer.pid, socket};
    *TS_PUSH(run->memory, run->processes) = process;
    describe(run, process);
    ts_error error = share_memory(run, process);
    if (!error)
        return;
    ts_add_run_note(run, ts_format("Nothing was checked in %s, because %s.",
                                   ts_process_name(process), error->message));
    ts_dismiss_process(run, process);
}

static void take_trouble(ts_agent_memory *memory) {
    if (*memory->trouble)
        ts_add_run_note(this_run, ts_format("%.*s", (int)sizeof memory->trouble, memory->trouble));
    *memory->trouble = 0;
}

static ts_error arm_every_device(void) {
    cuda_gated_instances instances = cuda_list_gated_instances();
    TS_EACH (instance, instances) {
        const cuda_gated_instance *first = instances.items;
        while (first->device != instance->device)
            first++;
        if (first == instance)
            TS_TRY(ts_arm_for_nans(served_device = instance->device));
    }
    return NULL;
}

// Parameters tell apart the launches that a debugger sees, and a dump is not searched for them.
static ts_error answer(ts_agent_memory *memory) {
    if (memory->reason == TS_AGENT_LOAD)
        return cuda_serve_agent();
    memory->answered = memory->asked;
    return memory->reason == TS_AGENT_ARM ? arm_every_device() : NULL;
}

bool ts_serve_process(ts_run_process *process) {
    char question;
    if (recv(process->socket, &question, 1, 0) != 1)
        return false;
    served = process;
    take_trouble(process->memory);
    ts_error error = answer(process->memory);
    if (error)
        ts_add_run_note(this_run, error->message);
    send_all(process->socket, &(ts_agent_write){0}, sizeof(ts_agent_write));
    return true;
}

void ts_dismiss_process(ts_run *run, ts_run_process *process) {
    close(process->socket);
    process->socket = -1;
    if (!process->memory)
        return;
    take_trouble(process->memory);
    process->launch_count = process->memory->launch_count;
    if (run->options.finds_nans)
        ts_note_unseen_kernels(run);
    if (process->event || process->dump)
        return;
    process->memory = NULL;
    ts_end_session(process->session);
}
