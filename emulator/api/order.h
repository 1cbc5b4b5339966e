// CUDA's rules for which work comes before which, as the race detector needs them. Without that,
// none of this does anything.
#pragma once

#include "emulator/api/queue.h"

// What a task has from the time when it is queued until it is over.
typedef struct {
    tsrt_submitter submitter;
    bool has_begun;
    tsrt_past awaited; // By the host, when it gave the task.
    tsrt_operation *operation;
} tsrt_turn;

// Gives a task the name and the stack of the call that is being made, unless it has them.
void tsrt_sign_task(tsrt_task *task);

tsrt_turn tsrt_new_turn(tsrt_submitter submitter);
// Call it before each attempt to advance the task.
void tsrt_begin_turn(tsrt_turn *turn, cudaStream_t stream, const tsrt_task *task);
void tsrt_end_turn(tsrt_turn *turn, cudaStream_t stream, const tsrt_task *task);

// The host has waited for these.
void tsrt_note_awaited_stream(cudaStream_t stream);
void tsrt_note_awaited_device(int device);
void tsrt_note_awaited_moment(const tsrt_moment *moment);
// The host frees memory without waiting for those that use it.
void tsrt_note_free_by_host(const void *pointer);

// A stream does the nodes of a graph, or the children of a launch, in a row. A fork tells which of
// them the program has ordered. Each belongs to a branch, and stands between tasks that enter and
// leave that. It comes after what was before the fork, and after each branch that it follows.
typedef struct tsrt_fork tsrt_fork;
// An object for tsrt_drop. NULL without the race detector.
tsrt_fork *tsrt_new_fork(size_t branches);
tsrt_task tsrt_entering_task(tsrt_fork *fork);
tsrt_task tsrt_following_task(tsrt_fork *fork, size_t branch);
tsrt_task tsrt_leaving_task(tsrt_fork *fork, size_t branch);
// The branch for a CUDA thread's stream, in a fork that began with none.
size_t tsrt_branch_of_child(tsrt_fork *fork, cudaStream_t stream);
