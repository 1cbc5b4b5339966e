// The order among operations is kept in vector clocks. These have an entry for each *chain* of
// operations that follow each other, and not for each stream. An operation continues any chain
// whose last one came before it, so there are about as many chains as operations that can run at
// once.
//
// A record in the shadow names its operation by a tile number. An operation is forgotten once the
// host has waited for it, or no record names it.
#include "emulator/checks/operations.h"

#include "emulator/checks/record.h"
#include "emulator/checks/shadow.h"

#include <stdlib.h>
#include <string.h>

// With more chains, the oldest is continued anyway. That can hide a race, but never makes one up.
enum { MOST_CHAINS = 256 };
enum { FEWEST_OPERATIONS = 2048, RECORDS_FOR_EACH = 256, RECENT = 4 };

tsrt_operation *tsrt_current_operation;
bool tsrt_has_rivals;
tsrt_past tsrt_hosts_past;
uint64_t tsrt_followed[TSRT_FOLLOWED];

static uint64_t chain_ends[MOST_CHAINS];
static tsrt_past everything = {0, chain_ends}, settled;
static tsrt_operation **operations, *recent[RECENT]; // The first are by their tile numbers.
static size_t count, capacity, running, allowed = FEWEST_OPERATIONS;
static uint32_t next_tile = 1;

static void widen(tsrt_past *past, uint32_t chains) {
    if (past->count >= chains)
        return;
    past->serials = tsrt_require(reallocarray(past->serials, chains, sizeof *past->serials));
    memset(past->serials + past->count, 0, (chains - past->count) * sizeof *past->serials);
    past->count = chains;
}

void tsrt_join_past(tsrt_past *past, const tsrt_past *other) {
    widen(past, other->count);
    for (uint32_t chain = 0; chain < other->count; chain++)
        if (past->serials[chain] < other->serials[chain])
            past->serials[chain] = other->serials[chain];
}

void tsrt_add_to_past(tsrt_past *past, const tsrt_operation *operation) {
    widen(past, operation->chain + 1);
    if (!tsrt_includes(past, operation))
        past->serials[operation->chain] = operation->serial;
}

void tsrt_empty_past(tsrt_past *past) {
    free(past->serials);
    *past = (tsrt_past){0};
}

static uint64_t serial_in(const tsrt_past *past, uint32_t chain) {
    return chain < past->count ? past->serials[chain] : 0;
}

bool tsrt_includes_past(const tsrt_past *past, const tsrt_past *other) {
    for (uint32_t chain = 0; chain < other->count; chain++)
        if (serial_in(past, chain) < other->serials[chain])
            return false;
    return true;
}

static uint32_t choose_chain(const tsrt_past *before) {
    uint32_t chosen = everything.count, oldest = 0;
    for (uint32_t chain = 0; chain < everything.count; chain++) {
        if (serial_in(before, chain) == chain_ends[chain] &&
            (chosen == everything.count || chain_ends[chain] > chain_ends[chosen]))
            chosen = chain;
        if (chain_ends[chain] < chain_ends[oldest])
            oldest = chain;
    }
    if (chosen == MOST_CHAINS) {
        TSRT_SAY_UNCHECKED(
            "Over %d operations are in no order, so races of the oldest are not checked.",
            MOST_CHAINS);
        return oldest;
    }
    everything.count += chosen == everything.count;
    return chosen;
}

static void sweep(bool (*is_kept)(const tsrt_operation *, const void *), const void *context) {
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        tsrt_operation *each = operations[index];
        if (each->is_running || is_kept(each, context)) {
            each->is_in_use = false;
            operations[kept++] = each;
        } else {
            tsrt_empty_past(&each->before);
            tsrt_empty_past(&each->past);
            free(each);
        }
    }
    count = kept;
    memset(recent, 0, sizeof recent);
}

static bool is_outside(const tsrt_operation *operation, const void *past) {
    return !tsrt_includes(past, operation);
}

static void number_tiles(tsrt_operation *operation, uint64_t tiles) {
    operation->tiles = tiles < INT32_MAX ? tiles : INT32_MAX;
    if (next_tile > UINT32_MAX - operation->tiles) {
        sweep(is_outside, &everything);
        next_tile = 1;
    }
    operation->first_tile = next_tile;
    next_tile += operation->tiles;
    if (count == capacity) {
        capacity = 2 * capacity + 1;
        operations = tsrt_require(reallocarray(operations, capacity, sizeof(tsrt_operation *)));
    }
    size_t place = count++;
    for (; place && operations[place - 1]->first_tile > operation->first_tile; place--)
        operations[place] = operations[place - 1];
    operations[place] = operation;
}

tsrt_operation *tsrt_begin_operation(const tsrt_past *before, uint64_t tiles, tsrt_origin origin) {
    static uint64_t serial;
    tsrt_has_rivals = running++ || !tsrt_includes_past(before, &everything);
    tsrt_operation *operation = tsrt_require(malloc(sizeof *operation));
    *operation = (tsrt_operation){
        .chain = choose_chain(before), .serial = ++serial, .origin = origin, .is_running = true};
    chain_ends[operation->chain] = serial;
    tsrt_join_past(&operation->before, before);
    tsrt_add_to_past(&operation->before, operation);
    tsrt_join_past(&operation->past, &operation->before);
    number_tiles(operation, tiles);
    return operation;
}

void tsrt_end_operation(tsrt_operation *operation, tsrt_past *past) {
    if (operation->polls_host)
        tsrt_join_past(&operation->past, &tsrt_hosts_past);
    tsrt_join_past(past, &operation->past);
    operation->is_running = false;
    running--;
}

size_t tsrt_running_operations(void) {
    return running;
}

static bool has_tile(const tsrt_operation *operation, uint32_t tile) {
    return operation && tile - operation->first_tile < operation->tiles;
}

static tsrt_operation *search(uint32_t tile) {
    static unsigned turn;
    if (!count || tile < operations[0]->first_tile)
        return NULL;
    for (int index = 0; index < RECENT; index++)
        if (has_tile(recent[index], tile))
            return recent[index];
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(operations[middle]->first_tile <= tile ? &low : &high) = middle;
    }
    return has_tile(operations[low], tile) ? recent[turn++ % RECENT] = operations[low] : NULL;
}

tsrt_operation *tsrt_operation_at(uint32_t tile) {
    tsrt_operation *found = search(tile);
    return found && !tsrt_includes(&settled, found) ? found : NULL;
}

bool tsrt_find_whether_follows(const tsrt_operation *operation, uint32_t tile) {
    const tsrt_operation *earlier = search(tile);
    if (earlier && !tsrt_includes(&operation->before, earlier))
        return false;
    tsrt_followed[tile % TSRT_FOLLOWED] = operation->serial << 32 | tile;
    return true;
}

void tsrt_settle_operations(void) {
    tsrt_join_past(&settled, &tsrt_hosts_past);
    if (tsrt_includes_past(&settled, &everything))
        sweep(is_outside, &settled);
}

static bool is_in_use(const tsrt_operation *operation, const void *unused) {
    (void)unused;
    return operation->is_in_use;
}

void tsrt_tidy_operations(void (*mark)(void)) {
    if (count < allowed)
        return;
    mark();
    sweep(is_in_use, NULL);
    // To mark reads all of the shadow, so a large one must make that rare.
    allowed = FEWEST_OPERATIONS + 2 * count + tsrt_shadow_records() / RECORDS_FOR_EACH;
}
