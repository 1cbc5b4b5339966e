// Each stream has a past: all that its next task will come after. The queue begins a task only when
// all that it must wait for is over, and nothing that must wait for it has begun. So the pasts, as
// they are at that time, are exactly what the program has asked for.
#include "emulator/api/order.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/footprints.h"
#include "emulator/checks/record.h"
#include "emulator/checks/rivals.h"
#include "emulator/checks/unawaited.h"

#include <stdlib.h>

// A launch's further streams share these. That can hide a race, but never makes one up.
enum { MOST_CHILD_BRANCHES = 256 };

static struct {
    tsrt_past all, blocking;
    tsrt_past peer_copies; // Those that all later work waits for.
} devices[TSRT_MOST_DEVICES];

static cudaStream_t current_stream;

void tsrt_sign_task(tsrt_task *task) {
    if (task->call_name)
        return;
    task->call_name = tsrt_call_name();
    if (tsrt_detects_races() || tsrt_is_supervised())
        task->stack = tsrt_host_stack();
}

tsrt_turn tsrt_new_turn(tsrt_submitter submitter) {
    tsrt_turn turn = {submitter};
    if (submitter == TSRT_BY_HOST)
        tsrt_join_past(&turn.awaited, &tsrt_hosts_past);
    return turn;
}

static void follow_other_streams(cudaStream_t stream, const tsrt_task *task) {
    if (tsrt_is_legacy(stream))
        tsrt_join_past(&stream->past, &devices[stream->device].blocking);
    else if (tsrt_is_blocking(stream))
        tsrt_join_past(&stream->past, &tsrt_legacy_streams[stream->device]->past);
    tsrt_join_past(&stream->past, &devices[stream->device].peer_copies);
    TS_EACH_BIT (device, task->serialised_devices)
        tsrt_join_past(&stream->past, &devices[device].all);
}

// A call of cuBLAS is an empty node with something to perform.
static bool is_operation(const tsrt_task *task) {
    if (task->type == cudaGraphNodeTypeGraph || task->type == cudaGraphNodeTypeConditional ||
        task->type == cudaGraphNodeTypeEventRecord)
        return false;
    return task->type == cudaGraphNodeTypeKernel || task->perform;
}

static tsrt_operation *begin_operation(const tsrt_turn *turn, cudaStream_t stream,
                                       const tsrt_task *task) {
    tsrt_origin origin = {task->call_name, task->stack, turn->submitter, task->seems_to_wait,
                          stream->name};
    if (task->type != cudaGraphNodeTypeKernel)
        return tsrt_begin_operation(&stream->past, 1, origin);
    const struct tsrt_launch *launch = &task->launch;
    ts_dim3 grid = {launch->grid[0], launch->grid[1], launch->grid[2]};
    tsrt_operation *operation = tsrt_begin_operation(&stream->past, ts_volume(grid), origin);
    operation->kernel = launch->translated;
    operation->grid = grid;
    operation->block = (ts_dim3){launch->block[0], launch->block[1], launch->block[2]};
    return operation;
}

void tsrt_begin_turn(tsrt_turn *turn, cudaStream_t stream, const tsrt_task *task) {
    if (!turn->has_begun && tsrt_detects_races()) {
        turn->has_begun = true;
        tsrt_join_past(&stream->past, &turn->awaited);
        if (turn->submitter == TSRT_BY_HOST)
            follow_other_streams(stream, task);
        // A host function may tell the other host threads that it has been called.
        if (task->type == cudaGraphNodeTypeHost || task->is_staged)
            tsrt_host_learns(&stream->past);
        if (is_operation(task))
            turn->operation = begin_operation(turn, stream, task);
    }
    tsrt_current_operation = turn->operation;
    current_stream = stream;
}

// Another process may have waited for anything before it recorded the event.
static void follow_moment(tsrt_past *past, const tsrt_moment *moment) {
    tsrt_join_past(past, &moment->past);
    for (int device = 0; !moment->is_reached && device < tsrt_device_count(); device++)
        tsrt_join_past(past, &devices[device].all);
}

void tsrt_end_turn(tsrt_turn *turn, cudaStream_t stream, const tsrt_task *task) {
    if (!turn->has_begun)
        return;
    tsrt_empty_past(&turn->awaited);
    if (turn->operation) {
        tsrt_finish_operation(turn->operation, &stream->past);
    } else if (task->type == cudaGraphNodeTypeHost) {
        // It may have waited for another host thread.
        tsrt_join_past(&stream->past, &tsrt_hosts_past);
    } else if (task->type == cudaGraphNodeTypeWaitEvent) {
        follow_moment(&stream->past, task->object);
    } else if (task->type == cudaGraphNodeTypeEventRecord) {
        tsrt_moment *moment = task->object;
        tsrt_join_past(&moment->past, &stream->past);
        // Another process may wait for it, and then tell this one.
        if (moment->tally && moment->tally->is_known_elsewhere)
            tsrt_host_learns(&stream->past);
    }
    tsrt_current_operation = NULL;
    tsrt_join_past(&devices[stream->device].all, &stream->past);
    if (tsrt_is_blocking(stream))
        tsrt_join_past(&devices[stream->device].blocking, &stream->past);
    TS_EACH_BIT (device, task->serialised_devices)
        tsrt_join_past(&devices[device].peer_copies, &stream->past);
}

void tsrt_note_awaited_stream(cudaStream_t stream) {
    tsrt_host_learns(tsrt_is_legacy(stream) ? &devices[stream->device].blocking : &stream->past);
}

void tsrt_note_awaited_device(int device) {
    tsrt_host_learns(&devices[device].all);
    tsrt_host_learns(&devices[device].peer_copies);
}

void tsrt_note_awaited_moment(const tsrt_moment *moment) {
    tsrt_past past = {0};
    follow_moment(&past, moment);
    tsrt_host_learns(&past);
    tsrt_empty_past(&past);
}

void tsrt_note_free_by_host(const void *pointer) {
    if (!tsrt_detects_races())
        return;
    tsrt_origin origin = {tsrt_call_name(), tsrt_host_stack()};
    tsrt_current_operation = tsrt_begin_operation(&tsrt_hosts_past, 1, origin);
    tsrt_note_free(pointer);
    tsrt_finish_operation(tsrt_current_operation, &tsrt_hosts_past);
    tsrt_current_operation = NULL;
}

struct tsrt_fork {
    bool has_begun;
    tsrt_past start, all;
    size_t count;
    struct {
        tsrt_past past;
        uint64_t stream; // For a launch's children.
    } * branches;
};

static void finish_fork(void *object) {
    tsrt_fork *fork = object;
    tsrt_empty_past(&fork->start);
    tsrt_empty_past(&fork->all);
    for (size_t index = 0; index < fork->count; index++)
        tsrt_empty_past(&fork->branches[index].past);
    free(fork->branches);
}

static const tsrt_kind FORK = {finish_fork};

tsrt_fork *tsrt_new_fork(size_t branches) {
    if (!tsrt_detects_races())
        return NULL;
    tsrt_watches_constants |= branches > 1;
    tsrt_fork *fork = tsrt_create(&FORK, sizeof *fork);
    fork->count = branches;
    fork->branches = tsrt_require(calloc(branches + 1, sizeof *fork->branches));
    return fork;
}

static void enter(const tsrt_task *task) {
    tsrt_fork *fork = task->object;
    if (!fork->has_begun)
        tsrt_join_past(&fork->start, &current_stream->past);
    fork->has_begun = true;
    tsrt_empty_past(&current_stream->past);
    tsrt_join_past(&current_stream->past, &fork->start);
}

static void follow(const tsrt_task *task) {
    const tsrt_fork *fork = task->object;
    tsrt_join_past(&current_stream->past, &fork->branches[task->branch].past);
}

// Unless another branch is entered, what comes next follows them all.
static void leave(const tsrt_task *task) {
    tsrt_fork *fork = task->object;
    tsrt_join_past(&fork->branches[task->branch].past, &current_stream->past);
    tsrt_join_past(&fork->all, &current_stream->past);
    tsrt_join_past(&current_stream->past, &fork->all);
}

tsrt_task tsrt_entering_task(tsrt_fork *fork) {
    return (tsrt_task){cudaGraphNodeTypeGraph, tsrt_retain(fork), enter};
}

tsrt_task tsrt_following_task(tsrt_fork *fork, size_t branch) {
    return (tsrt_task){cudaGraphNodeTypeGraph, tsrt_retain(fork), follow, .branch = branch};
}

tsrt_task tsrt_leaving_task(tsrt_fork *fork, size_t branch) {
    return (tsrt_task){cudaGraphNodeTypeGraph, tsrt_retain(fork), leave, .branch = branch};
}

// Each tile has a default stream of its own, and cudaStreamFireAndForget orders nothing.
size_t tsrt_branch_of_child(tsrt_fork *fork, cudaStream_t stream) {
    bool is_default = !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    uint64_t key = is_default ? ~tsrt_thread()->tile->index : (uintptr_t)stream;
    for (size_t index = 0; stream != cudaStreamFireAndForget && index < fork->count; index++)
        if (fork->branches[index].stream == key)
            return index;
    if (fork->count == MOST_CHILD_BRANCHES)
        return key % MOST_CHILD_BRANCHES;
    fork->branches = tsrt_resize(fork->branches, fork->count + 1, sizeof *fork->branches);
    fork->branches[fork->count] = (__typeof__(*fork->branches)){.stream = key};
    return fork->count++;
}
