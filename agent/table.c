#include "agent/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory) {
    if (!memory) {
        fputs("The program has run out of memory in Tilescope's agent.\n", stderr);
        abort();
    }
    return memory;
}

void *agent_allocate(size_t count, size_t size) {
    return checked(calloc(count ?: 1, size));
}

void *agent_grow(void *items, size_t count, size_t size) {
    if (!(count & (count - 1)))
        items = checked(reallocarray(items, count ? 2 * count : 1, size));
    memset((char *)items + count * size, 0, size);
    return items;
}

// A removed key keeps its place until the table is rebuilt. The key 0 marks an empty place.
static agent_pair *place_of(const agent_table *table, uint64_t key) {
    size_t index = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (;; index++) {
        agent_pair *pair = &table->pairs[index & (table->room - 1)];
        if (pair->key == key || !pair->key)
            return pair;
    }
}

static void rebuild(agent_table *table) {
    agent_table larger = {.room = 16};
    AGENT_EACH (pair, *table)
        larger.used++;
    while (larger.room < 4 * larger.used)
        larger.room *= 2;
    larger.pairs = agent_allocate(larger.room, sizeof *larger.pairs);
    AGENT_EACH (pair, *table)
        *place_of(&larger, pair->key) = *pair;
    free(table->pairs);
    *table = larger;
}

void *agent_find(const agent_table *table, uint64_t key) {
    return table->room ? place_of(table, key)->value : NULL;
}

void *agent_put(agent_table *table, uint64_t key, void *value) {
    void *old = agent_find(table, key);
    if (!key || (!value && !old))
        return NULL;
    if (!old && 2 * table->used >= table->room)
        rebuild(table);
    agent_pair *pair = place_of(table, key);
    table->used += !pair->key;
    *pair = (agent_pair){key, value};
    return old;
}
