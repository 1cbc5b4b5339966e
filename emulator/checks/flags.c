// The clocks that atomics and volatile flags carry from one thread to another.
#include "emulator/checks/history.h"

#include <stdlib.h>

// `tile` is 0 for what the whole grid may acquire.
typedef struct {
    const void *address;
    uint32_t tile;
    tsrt_clock clock;
} flag;

enum { FEWEST_FLAGS = 64, FEWEST_NODES = 1 << 16 };

tsrt_tile_history **tsrt_histories;

static flag *flags;
static size_t flag_count, flag_capacity, nodes_allowed = FEWEST_NODES;
// A Bloom filter of the keys that some record, or some tile that is still running, answers to.
static uint8_t *keys_in_use;
static size_t key_bits;

static uint64_t hash(uint64_t value) {
    return value * 0x9e3779b97f4a7c15 >> 24;
}

static flag *place_of(const void *address, uint32_t tile) {
    for (size_t index = hash((uintptr_t)address ^ (uint64_t)tile << 20);; index++) {
        flag *it = &flags[index & (flag_capacity - 1)];
        if (!it->address || (it->address == address && it->tile == tile))
            return it;
    }
}

// It drops those with an empty clock.
static void rebuild_flags(void) {
    flag *old = flags;
    size_t old_capacity = flag_capacity;
    flag_count = 0;
    for (size_t index = 0; index < old_capacity; index++)
        flag_count += old[index].clock != 0;
    for (flag_capacity = FEWEST_FLAGS; flag_capacity < 4 * flag_count;)
        flag_capacity *= 2;
    flags = tsrt_require(calloc(flag_capacity, sizeof *flags));
    for (size_t index = 0; index < old_capacity; index++)
        if (old[index].clock)
            *place_of(old[index].address, old[index].tile) = old[index];
    free(old);
}

bool tsrt_clock_covers(tsrt_clock clock, tsrt_record earlier) {
    uint32_t keys[] = {TSRT_TILE_KEY, earlier.thread, TSRT_WARP_KEYS + earlier.thread / TS_LANES,
                       TSRT_STRONG_KEYS + earlier.thread};
    for (int index = 0; clock && index < (earlier.kind > TSRT_WRITE ? 4 : 3); index++)
        if (earlier.time < tsrt_clock_time(clock, tsrt_key(earlier.tile, keys[index])))
            return true;
    return false;
}

void tsrt_acquire(tsrt_tile_history *tile, uint32_t thread, const void *address) {
    if (!flag_count)
        return;
    tsrt_tidy_clocks();
    tsrt_clock *known = &tile->threads[thread].known;
    *known = tsrt_clock_join(*known, place_of(address, 0)->clock);
    *known = tsrt_clock_join(*known, place_of(address, tile->number)->clock);
    tile->has_clocks |= *known != 0;
}

void tsrt_add_to_flag(const void *address, uint32_t tile, tsrt_clock clock) {
    if (2 * flag_count >= flag_capacity)
        rebuild_flags();
    flag *it = place_of(address, tile);
    flag_count += !it->address;
    *it = (flag){address, tile, tsrt_clock_join(it->clock, clock)};
}

void tsrt_forward_flag(const void *from, const void *to, uint32_t tile) {
    if (flag_count)
        tsrt_add_to_flag(to, tile, place_of(from, tile)->clock);
}

void tsrt_publish(tsrt_tile_history *tile, uint32_t thread, const void *address, bool is_shared) {
    tsrt_tidy_clocks();
    const tsrt_clock *fenced = tile->threads[thread].fenced;
    // Whoever sees the flag is also after this write of it.
    uint64_t key = tsrt_key(tile->number, TSRT_STRONG_KEYS + thread);
    tile->now++;
    if (!is_shared && fenced[TSRT_FOR_GRID])
        tsrt_add_to_flag(address, 0, tsrt_clock_with(fenced[TSRT_FOR_GRID], key, tile->now));
    if (is_shared || fenced[TSRT_FOR_TILE] != fenced[TSRT_FOR_GRID])
        tsrt_add_to_flag(address, tile->number,
                         tsrt_clock_with(fenced[TSRT_FOR_TILE], key, tile->now));
}

static size_t bit_of(uint64_t key) {
    return hash(key) & (key_bits - 1);
}

static void mark(uint32_t tile, uint32_t who) {
    size_t bit = bit_of(tsrt_key(tile, who));
    keys_in_use[bit / 8] |= 1U << bit % 8;
}

static bool is_marked(uint32_t tile, uint32_t who) {
    size_t bit = bit_of(tsrt_key(tile, who));
    return keys_in_use[bit / 8] >> bit % 8 & 1;
}

static void mark_record(tsrt_record record) {
    mark(record.tile, record.thread);
    mark(record.tile, TSRT_TILE_KEY);
}

static void mark_area(tsrt_area *area, void *context) {
    (void)context;
    tsrt_each_record(area->shadow, area->region.size, mark_record);
}

enum { IS_RUNNING = TSRT_TILE_KEY + 1 };

static bool matters(uint64_t key) {
    uint32_t tile = key >> TSRT_KEY_BITS, who = key % TSRT_STRONG_KEYS;
    return is_marked(tile, IS_RUNNING) ||
           (is_marked(tile, TSRT_TILE_KEY) && (who >= TSRT_WARP_KEYS || is_marked(tile, who)));
}

static tsrt_tile_history *running(uint32_t slot) {
    return tsrt_histories[slot] && tsrt_histories[slot]->resident ? tsrt_histories[slot] : NULL;
}

static void keep_all(void) {
    for (uint32_t slot = 0; slot < tilescope_emulator.slots; slot++) {
        tsrt_tile_history *tile = running(slot);
        for (uint32_t thread = 0; tile && thread < tile->resident->size; thread++) {
            tsrt_clock_keep(&tile->threads[thread].known);
            for (int scope = 0; scope < TSRT_SCOPES; scope++)
                tsrt_clock_keep(&tile->threads[thread].fenced[scope]);
        }
    }
    for (flag *it = flags; it && it < flags + flag_capacity; it++) {
        if (it->tile && !is_marked(it->tile, IS_RUNNING))
            it->clock = 0;
        tsrt_clock_keep(&it->clock);
    }
}

void tsrt_tidy_clocks(void) {
    if (tsrt_clock_nodes() < nodes_allowed)
        return;
    for (key_bits = 1 << 20; key_bits < 8 * tsrt_shadow_records();)
        key_bits *= 2;
    keys_in_use = tsrt_require(calloc(key_bits / 8, 1));
    tsrt_each_area(mark_area, NULL);
    for (uint32_t slot = 0; slot < tilescope_emulator.slots; slot++)
        if (running(slot))
            mark(running(slot)->number, IS_RUNNING);
    tsrt_clocks_collect(keep_all, matters);
    free(keys_in_use);
    rebuild_flags();
    // A collection reads all of the shadow, so a large one must make them rare.
    nodes_allowed = FEWEST_NODES + 3 * tsrt_clock_nodes() + tsrt_shadow_records() / 2;
}

void tsrt_forget_clocks(void) {
    free(flags);
    flags = NULL;
    flag_count = flag_capacity = 0;
    tsrt_clocks_collect(keep_all, matters);
}
