#include "emulator/api/queue.h"

#include "emulator/api/callbacks.h"
#include "emulator/api/changes.h"
#include "emulator/api/order.h"
#include "emulator/api/output.h"
#include "emulator/checks/protection.h"

#include <stdlib.h>
#include <sys/queue.h>

typedef struct work {
    TAILQ_ENTRY(work) links;
    tsrt_task task;
    cudaStream_t stream;
    uint64_t ticket;  // Of its launch or call, once that has begun.
    uint64_t ordinal; // Of a launch, among its kernel's.
    struct work *last_child, *last_tail;
    tsrt_turn turn;
    tsrt_fork *children;
} work;

cudaStream_t tsrt_legacy_streams[TSRT_MOST_DEVICES];

// In the order of submission, which is all that decides who waits for whom.
static TAILQ_HEAD(, work) queue = TAILQ_HEAD_INITIALIZER(queue);
static work *performing;
static size_t pending;
static struct { size_t pending, blocking_pending; } devices[TSRT_MOST_DEVICES];

static void finish_moment(void *object) {
    tsrt_moment *moment = object;
    tsrt_drop(moment->tally);
    tsrt_empty_past(&moment->past);
}

tsrt_moment *tsrt_new_moment(void) {
    static const tsrt_kind MOMENT = {finish_moment};
    return tsrt_create(&MOMENT, sizeof(tsrt_moment));
}

static void reach(const tsrt_task *task) {
    tsrt_moment *moment = task->object;
    moment->is_reached = true;
    clock_gettime(CLOCK_MONOTONIC, &moment->time);
    if (moment->tally)
        tsrt_reach_tally(moment->tally, moment->record);
}

tsrt_task tsrt_recording_task(tsrt_moment *moment) {
    return (tsrt_task){cudaGraphNodeTypeEventRecord, tsrt_retain(moment), reach};
}

static work *add_work(work *before_it, cudaStream_t stream, tsrt_task task) {
    work *added = tsrt_resize(NULL, 1, sizeof *added);
    *added = (work){.task = task, .stream = tsrt_retain(stream), .ordinal = UINT64_MAX};
    if (task.type == cudaGraphNodeTypeKernel)
        added->task.launch.host_stack = task.stack;
    added->turn = tsrt_new_turn(tsrt_on_device() ? TSRT_BY_KERNEL
                                : before_it      ? TSRT_BY_GRAPH
                                                 : TSRT_BY_HOST);
    // As on a GPU, only the host's launches are counted.
    if (task.type == cudaGraphNodeTypeKernel && !tsrt_on_device())
        added->ordinal = tsrt_count_launch(&task.launch);
    stream->pending++;
    pending++;
    devices[stream->device].pending++;
    devices[stream->device].blocking_pending += tsrt_is_blocking(stream);
    if (before_it)
        TAILQ_INSERT_AFTER(&queue, before_it, added, links);
    else
        TAILQ_INSERT_TAIL(&queue, added, links);
    return added;
}

static void remove_work(work *done) {
    tsrt_end_turn(&done->turn, done->stream, &done->task);
    TAILQ_REMOVE(&queue, done, links);
    done->stream->pending--;
    pending--;
    devices[done->stream->device].pending--;
    devices[done->stream->device].blocking_pending -= tsrt_is_blocking(done->stream);
    tsrt_drop(done->stream);
    tsrt_drop(done->task.object);
    tsrt_drop(done->children);
    free(done);
}

static void add_child(work *parent, tsrt_task task, bool is_tail) {
    work *last = parent->last_child ?: parent;
    if (is_tail)
        parent->last_tail = add_work(parent->last_tail ?: last, parent->stream, task);
    else
        parent->last_child = add_work(last, parent->stream, task);
}

void tsrt_follow_with(tsrt_task task) {
    add_child(performing, task, false);
}

void tsrt_enqueue_child(tsrt_task task, cudaStream_t stream) {
    work *parent = TAILQ_FIRST(&queue);
    while (parent->task.type != cudaGraphNodeTypeKernel ||
           parent->ticket != tsrt_thread()->tile->launch->number)
        parent = TAILQ_NEXT(parent, links);
    task.call_name = task.type == cudaGraphNodeTypeMemset ? "cudaMemsetAsync" : "cudaMemcpyAsync";
    task.stack = parent->task.stack;
    bool is_tail = stream == cudaStreamTailLaunch;
    tsrt_fork *fork = parent->children = parent->children ?: tsrt_new_fork(0);
    if (is_tail || !fork) {
        add_child(parent, task, is_tail);
        return;
    }
    size_t branch = tsrt_branch_of_child(fork, stream);
    add_child(parent, tsrt_entering_task(fork), false);
    add_child(parent, tsrt_following_task(fork, branch), false);
    add_child(parent, task, false);
    add_child(parent, tsrt_leaving_task(fork, branch), false);
}

// Begins it if need be, and tells whether it is over. A fault cancels what has not begun.
static bool advance(work *next) {
    const tsrt_task *task = &next->task;
    tsrt_begin_turn(&next->turn, next->stream, task);
    switch (task->type) {
    case cudaGraphNodeTypeKernel:
        if (!next->ticket && tsrt_sticky_error)
            return true;
        next->ticket = next->ticket ?: tsrt_start(&task->launch, next->ordinal);
        return next->ticket && tsrt_has_ended(next->ticket);
    case cudaGraphNodeTypeHost:
        if (!next->ticket && tsrt_sticky_error && task->call.function)
            return true;
        next->ticket = next->ticket ?: tsrt_begin_callback(task, tsrt_pump);
        return next->ticket && tsrt_callback_has_ended(next->ticket);
    case cudaGraphNodeTypeWaitEvent:
        return tsrt_is_reached(task->object);
    default:
        performing = next;
        if (task->perform && (!tsrt_sticky_error || task->type == cudaGraphNodeTypeEventRecord))
            task->perform(task);
        tsrt_report_changes(task->call_name);
        return true;
    }
}

// Advances the first work of each stream that may go on. Returns whether a kernel is in flight.
static bool advance_all(void) {
    static uint64_t pass;
    pass++;
    bool has_kernel = false, has_blocking[TSRT_MOST_DEVICES] = {0};
    size_t held = 0;
    for (work *each = TAILQ_FIRST(&queue); held < pending;) {
        cudaStream_t stream = each->stream;
        bool is_held =
            stream->held_in_pass == pass ||
            (tsrt_is_legacy(stream) && has_blocking[stream->device]) ||
            (tsrt_is_blocking(stream) && tsrt_legacy_streams[stream->device]->held_in_pass == pass);
        bool is_over = !is_held && advance(each);
        work *next = TAILQ_NEXT(each, links);
        if (is_over) {
            remove_work(each);
        } else {
            held += stream->held_in_pass == pass ? 0 : stream->pending;
            stream->held_in_pass = pass;
            has_blocking[stream->device] |= tsrt_is_blocking(stream);
            has_kernel |= each->ticket && each->task.type == cudaGraphNodeTypeKernel;
        }
        each = next;
    }
    return has_kernel;
}

void tsrt_pump(void) {
    for (;;) {
        bool has_kernel = advance_all();
        if (!tsrt_give_callback_time() && !(has_kernel && tsrt_run()))
            return;
    }
}

void tsrt_enqueue(cudaStream_t stream, tsrt_task task) {
    if (!pending)
        tsrt_settle_operations();
    add_work(NULL, stream, task);
    tsrt_pump();
}

bool tsrt_is_idle(cudaStream_t stream) {
    if (!stream)
        return !devices[tsrt_current_device()].pending;
    return tsrt_is_legacy(stream) ? !devices[stream->device].blocking_pending : !stream->pending;
}

static void let_others_in(void) {
    tsrt_close_memory(false);
    pthread_mutex_unlock(&tsrt_api_lock);
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    pthread_mutex_lock(&tsrt_api_lock);
}

static void note_awaited(void *object, bool is_stream) {
    if (!is_stream)
        tsrt_note_awaited_moment(object);
    else if (object)
        tsrt_note_awaited_stream(object);
    else
        tsrt_note_awaited_device(tsrt_current_device());
}

static cudaError_t wait_for(void *object, bool is_stream, bool orders) {
    tsrt_retain(object);
    for (tsrt_pump(); is_stream ? !tsrt_is_idle(object) : !tsrt_is_reached(object); tsrt_pump()) {
        tsrt_flush_output(); // A deadlock ends the program.
        if (tsrt_callback_is_running())
            let_others_in();
        else
            tsrt_wait_in_vain(let_others_in);
    }
    if (orders)
        note_awaited(object, is_stream);
    tsrt_drop(object);
    tsrt_flush_output();
    return tsrt_noticed_fault = (cudaError_t)tsrt_sticky_error;
}

cudaError_t tsrt_wait_until_idle(cudaStream_t stream) {
    return wait_for(stream, true, true);
}

cudaError_t tsrt_drain(cudaStream_t stream) {
    return wait_for(stream, true, false);
}

cudaError_t tsrt_wait_for(const tsrt_moment *moment) {
    return wait_for((void *)moment, false, true);
}
