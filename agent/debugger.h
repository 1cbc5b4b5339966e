// The agent's link to the debugger: the shared memory, and the calls that stop the program briefly.
#pragma once

#include "tilescope/agent.h"

#include <pthread.h>

// Use it only while the agent is at work.
extern ts_agent_memory *shared;

// False with no debugger, in a forked child, and inside another hook. Then a hook only passes its
// call on.
bool agent_begin_work(void);
void agent_end_work(const bool *is_at_work);
// Declares `is_at_work`, for the rest of the block.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define AGENT_WORK __attribute__((cleanup(agent_end_work))) bool is_at_work = agent_begin_work()

pthread_mutex_t *agent_take(pthread_mutex_t *lock);
void agent_release(pthread_mutex_t **lock);
// Holds it for the rest of the block.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AGENT_HOLD(lock)                                                                           \
    __attribute__((cleanup(agent_release), unused)) pthread_mutex_t *held = agent_take(lock)
// NOLINTEND(bugprone-macro-parentheses)

// Guards the agent's tables. It is never held while the agent waits for a kernel.
extern pthread_mutex_t agent_tables;

// It takes about 40 ms. False if the debugger has gone.
bool agent_call_debugger(ts_agent_reason reason);
// Lets the debugger stop for `shared->change`.
void agent_report_change(void);
// The debugger shows the sentence when it next looks.
void agent_tell_user(const char *sentence);
// From now on no launch has a number.
void agent_lose_count(const char *cause);

// A new mapping of a part of the shared file, or NULL.
void *agent_map_shared(uint64_t offset, size_t size);
// A copy of a part of it, for the caller to free, or NULL.
void *agent_read_shared(uint64_t offset, size_t size);
