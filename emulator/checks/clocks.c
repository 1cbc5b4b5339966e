// A clock is a Patricia tree. Its nodes lie in one array, which a copying collector renews.
#include "emulator/checks/clocks.h"

#include "emulator/checks/shadow.h"

#include <stdlib.h>

// A branch's key is its children's common prefix, then a 1 where they differ, and then zeros.
typedef struct {
    uint64_t key;
    tsrt_clock low; // 0 in a leaf.
    union {
        tsrt_clock high;
        uint32_t time;
    };
} node;

static const tsrt_clock moved = UINT32_MAX; // As `low`. Then `high` is the new place.

static node *nodes, *old_nodes;
static size_t count = 1, capacity;
static bool (*key_matters)(uint64_t key);

static tsrt_clock make(uint64_t key, tsrt_clock low, uint32_t high_or_time) {
    if (count >= capacity) {
        capacity = capacity ? 2 * capacity : 4096;
        nodes = tsrt_require(capacity < moved ? realloc(nodes, capacity * sizeof *nodes) : NULL);
    }
    nodes[count] = (node){key, low, {high_or_time}};
    return count++;
}

// The bit that tells its children apart, or 0 for a leaf.
static uint64_t split_of(node it) {
    return it.low ? it.key & -it.key : 0;
}

static bool covers(node branch, uint64_t key) {
    return (key ^ branch.key) / 2 < split_of(branch);
}

uint32_t tsrt_clock_time(tsrt_clock clock, uint64_t key) {
    if (!clock)
        return 0;
    node it = nodes[clock];
    while (it.low)
        it = nodes[key & split_of(it) ? it.high : it.low];
    return it.key == key ? it.time : 0;
}

static bool has_children(node it, tsrt_clock low, tsrt_clock high) {
    return it.low == low && it.high == high;
}

tsrt_clock tsrt_clock_join(tsrt_clock a, tsrt_clock b) {
    if (!a || !b || a == b)
        return a ? a : b;
    // Of two equals the older wins, so that clocks come to share their nodes.
    uint64_t a_split = split_of(nodes[a]), b_split = split_of(nodes[b]);
    if (a_split < b_split || (a_split == b_split && a > b))
        return tsrt_clock_join(b, a);
    node wide = nodes[a], other = nodes[b];
    tsrt_clock low = wide.low, high = wide.high;
    if (a_split == b_split && wide.key == other.key) {
        if (!a_split)
            return wide.time >= other.time ? a : b;
        low = tsrt_clock_join(low, other.low);
        high = tsrt_clock_join(high, other.high);
    } else if (!covers(wide, other.key)) {
        uint64_t split = 1ULL << (63 - __builtin_clzll(wide.key ^ other.key));
        uint64_t key = (wide.key | split) & -split;
        return wide.key & split ? make(key, b, a) : make(key, a, b);
    } else if (other.key & a_split) {
        high = tsrt_clock_join(high, b);
    } else {
        low = tsrt_clock_join(low, b);
    }
    if (has_children(wide, low, high))
        return a;
    return has_children(other, low, high) ? b : make(wide.key, low, high);
}

tsrt_clock tsrt_clock_with(tsrt_clock clock, uint64_t key, uint32_t time) {
    return tsrt_clock_time(clock, key) >= time ? clock : tsrt_clock_join(clock, make(key, 0, time));
}

size_t tsrt_clock_nodes(void) {
    return count;
}

void tsrt_clock_keep(tsrt_clock *clock) {
    if (!*clock)
        return;
    node *old = &old_nodes[*clock];
    if (!old->low) {
        old->high = key_matters(old->key) ? make(old->key, 0, old->time) : 0;
    } else if (old->low != moved) {
        tsrt_clock_keep(&old->low);
        tsrt_clock_keep(&old->high);
        old->high =
            old->low && old->high ? make(old->key, old->low, old->high) : old->low | old->high;
    }
    old->low = moved;
    *clock = old->high;
}

void tsrt_clocks_collect(void (*keep_all)(void), bool (*matters)(uint64_t key)) {
    old_nodes = nodes;
    nodes = NULL;
    count = 1;
    capacity = 0;
    key_matters = matters;
    keep_all();
    free(old_nodes);
}
