// Memory, and a hash table from handles to pointers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Zeroed memory for small things. It ends the program if there is none.
void *agent_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
// Makes room for one more item, which is zeroed.
void *agent_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

typedef struct {
    uint64_t key;
    void *value;
} agent_pair;

// Zero-initialise one to use it.
typedef struct {
    agent_pair *pairs;
    size_t room, used;
} agent_table;

void *agent_find(const agent_table *table, uint64_t key);
// Gives the value that it replaces. NULL removes the key, which may be done during a walk.
void *agent_put(agent_table *table, uint64_t key, void *value);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define AGENT_EACH(pair, table)                                                                    \
    for (agent_pair *pair = (table).pairs; pair && pair < (table).pairs + (table).room; pair++)    \
        if (pair->value)
// NOLINTEND(bugprone-macro-parentheses)
