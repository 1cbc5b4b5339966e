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

bool tsrt_is_known(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier) {
    return tsrt_is_async(earlier) ? tsrt_is_known_complete(tile, thread, earlier)
                                  : tsrt_clock_covers(tile->threads[thread].known, earlier);
}

bool tsrt_has_seen(const tsrt_tile_history *tile, uint32_t thread, tsrt_record earlier) {
    const tsrt_clock *seen = tile->threads[thread].seen;
    return tsrt_clock_covers(seen[TSRT_FOR_GRID], earlier) ||
           tsrt_clock_covers(seen[TSRT_FOR_TILE], earlier);
}

// A flag has one clock for the readers in each tile, and one for all. The bits above an address
// keep those apart, and the shared memory of different tiles too.
static flag entry_for(tsrt_flag it, const tsrt_tile_history *tile, tsrt_scope scope) {
    enum { ADDRESS_BITS = 47 };
    uint64_t mark = scope == TSRT_FOR_TILE ? 2 * (uint64_t)it.owner : it.owner != 0;
    return (flag){(const uint8_t *)it.address + (mark << ADDRESS_BITS),
                  scope == TSRT_FOR_TILE ? tile->number : it.owner};
}

void tsrt_read_flag(tsrt_tile_history *tile, uint32_t thread, tsrt_flag read) {
    tile->has_read_flag = true;
    for (int scope = 0; scope < TSRT_SCOPES; scope++)
        tile->has_acquired[scope] |= read.acquires >> scope & 1;
    if (!flag_count)
        return;
    tsrt_tidy_clocks();
    tsrt_thread_history *history = &tile->threads[thread];
    for (int scope = 0; scope < TSRT_SCOPES; scope++) {
        flag entry = entry_for(read, tile, scope);
        tsrt_clock *into = read.acquires >> scope & 1 ? &history->known : &history->seen[scope];
        *into = tsrt_clock_join(*into, place_of(entry.address, entry.tile)->clock);
        tile->has_clocks |= *into != 0;
    }
}

void tsrt_acquire(tsrt_tile_history *tile, uint32_t thread, const void *object) {
    if (!flag_count)
        return;
    tsrt_tidy_clocks();
    tsrt_clock *known = &tile->threads[thread].known;
    *known = tsrt_clock_join(*known, place_of(object, 0)->clock);
    *known = tsrt_clock_join(*known, place_of(object, tile->number)->clock);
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

void tsrt_publish(tsrt_tile_history *tile, uint32_t thread, tsrt_flag written) {
    tsrt_tidy_clocks();
    const tsrt_clock *fenced = tile->threads[thread].fenced;
    // Whoever sees the flag is also after this write of it.
    uint64_t key = tsrt_key(tile->number, TSRT_STRONG_KEYS + thread);
    tile->now++;
    tsrt_clock clock = 0;
    for (int scope = written.owner && !tile->has_peers ? TSRT_FOR_TILE : 0; scope < TSRT_SCOPES;
         scope++) {
        if (!fenced[scope])
            continue;
        if (!clock || fenced[TSRT_FOR_TILE] != fenced[TSRT_FOR_GRID])
            clock = tsrt_clock_with(fenced[scope], key, tile->now);
        flag entry = entry_for(written, tile, scope);
        tsrt_add_to_flag(entry.address, entry.tile, clock);
    }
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
    uint32_t tile = key >> TSRT_KEY_BITS, who = key % (1 << TSRT_KEY_BITS);
    if (who < TSRT_COPY_KEYS)
        who %= TSRT_STRONG_KEYS;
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
            for (int scope = 0; scope < TSRT_SCOPES; scope++) {
                tsrt_clock_keep(&tile->threads[thread].fenced[scope]);
                tsrt_clock_keep(&tile->threads[thread].seen[scope]);
            }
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
    for (uint32_t slot = 0; slot < tilescope_emulator.slots; slot++) {
        const tsrt_tile_history *tile = running(slot);
        if (tile)
            mark(tile->number, IS_RUNNING);
        if (tile && tile->has_peers)
            tsrt_each_record(tile->shared, TSRT_SHARED_SIZE, mark_record);
    }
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
