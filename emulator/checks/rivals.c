// Two rivals race if they touch a byte, one of them writes, and they do not both use atomics or
// flags.
//
// Rivals may also be meant to run together. One that polls a place, and so sees what the other has
// written there, has had a *signal*. From then on it counts as coming after all of the other.
#include "emulator/checks/rivals.h"

#include "emulator/checks/detector.h"

#include <stdio.h>

// A copy of no more than this may be the host's way to poll a flag.
enum { MOST_POLLED_BYTES = 64 };

bool tsrt_watches_constants;

typedef struct {
    tsrt_operation *operation;
    tsrt_record record;
    bool is_small_copy;
} party;

static void name_stream(struct tsrt_stream_name stream, char name[TSRT_STREAM_NAME_SIZE]) {
    enum { ROOM = TSRT_STREAM_NAME_SIZE };
    int length =
        stream.kind == TSRT_LEGACY
            ? snprintf(name, ROOM, "the default stream")
            : snprintf(name, ROOM, "%sstream %u",
                       stream.kind == TSRT_PER_THREAD ? "per-thread default " : "", stream.number);
    if (tsrt_device_count() > 1)
        snprintf(name + length, ROOM - length, " of device %d", stream.device);
}

static tsrt_reported_access side_of_call(const tsrt_origin *origin, ts_access_kind kind,
                                         char stream[TSRT_STREAM_NAME_SIZE]) {
    name_stream(origin->stream, stream);
    return (tsrt_reported_access){kind, .actor = TS_BY_CALL, .name = origin->call,
                                  .host_stack = origin->stack,
                                  .stream = origin->stream.kind ? stream : NULL};
}

tsrt_reported_access tsrt_side_of(const tsrt_operation *operation, tsrt_record record,
                                  char stream[TSRT_STREAM_NAME_SIZE]) {
    ts_access_kind kind = record.kind < TSRT_WRITE ? TS_ACCESS_READ : TS_ACCESS_WRITE;
    if (record.kind == TSRT_ATOMIC_READ || record.kind >= TSRT_ATOMIC)
        kind = TS_ACCESS_UPDATE;
    tsrt_reported_access side = side_of_call(&operation->origin, kind, stream);
    if (!operation->kernel)
        return side;
    side.actor = TS_BY_THREAD;
    side.name = operation->kernel->name;
    side.grid = operation->grid;
    side.block = operation->block;
    side.tile = record.tile - operation->first_tile;
    side.thread = record.thread;
    side.safepoint = tsrt_numbered_safepoint(record.safepoint);
    return side;
}

// A finding, with its strings.
typedef struct {
    tsrt_finding finding;
    char first_stream[TSRT_STREAM_NAME_SIZE], second_stream[TSRT_STREAM_NAME_SIZE];
    char remedy[2 * TSRT_STREAM_NAME_SIZE + 160], detail[128];
} draft;

static bool is_one_stream(struct tsrt_stream_name a, struct tsrt_stream_name b) {
    return a.kind == b.kind && a.number == b.number;
}

static void advise(draft *it, const tsrt_origin *first, const tsrt_origin *second) {
    tsrt_finding *finding = &it->finding;
    if (!second->stream.kind) {
        finding->detail = "that call does not wait for memory that a stream has allocated";
        finding->remedy = "Call cudaStreamSynchronize first, or use cudaFreeAsync in that stream.";
    } else if (!is_one_stream(first->stream, second->stream)) {
        snprintf(it->remedy, sizeof it->remedy,
                 "Put both in one stream, or call cudaEventRecord on %s after the first and "
                 "cudaStreamWaitEvent on %s before the second.",
                 it->first_stream, it->second_stream);
        finding->remedy = it->remedy;
    } else if (first->submitter == TSRT_BY_GRAPH || second->submitter == TSRT_BY_GRAPH) {
        finding->detail = "they are nodes of a graph, and no path of edges joins them";
        finding->remedy = "Add an edge with cudaGraphAddDependencies, or in a capture with "
                          "cudaEventRecord and cudaStreamWaitEvent.";
    } else {
        finding->detail = "a kernel has put them into different streams, or from different tiles";
        finding->remedy = "Have one tile put both into one stream, or put the second into "
                          "cudaStreamTailLaunch.";
    }
    if (first->seems_to_wait && !finding->detail) {
        snprintf(it->detail, sizeof it->detail, "this %s may return before its bytes have arrived",
                 first->call);
        finding->detail = it->detail;
    }
}

static bool report(tsrt_finding *finding) {
    bool stops = tsrt_report(finding);
    if (stops && !finding->launch)
        tsrt_stop_for_host_finding();
    return stops;
}

// `tile` is NULL unless the second is a launch. An operation that frees or allocates has that as
// its kind, in place of TS_ACCESS_NONE.
typedef struct {
    const ts_resident *tile;
    const tsrt_area *area;
    ts_access_kind first_kind, second_kind;
} setting;

static bool report_race(setting where, party first, party second, const uint8_t *address) {
    if (tsrt_ignores(TS_STREAM_RACE))
        return false;
    draft it;
    it.finding = (tsrt_finding){TS_STREAM_RACE,
                                where.tile ? where.tile->launch : NULL,
                                tsrt_side_of(first.operation, first.record, it.first_stream),
                                tsrt_side_of(second.operation, second.record, it.second_stream),
                                where.area,
                                address};
    it.finding.first.kind = where.first_kind ?: it.finding.first.kind;
    it.finding.second.kind = where.second_kind ?: it.finding.second.kind;
    advise(&it, &first.operation->origin, &second.operation->origin);
    return report(&it.finding);
}

static bool is_plain(tsrt_access_kind kind) {
    return kind == TSRT_READ || kind == TSRT_WRITE;
}

static bool is_poll(tsrt_access_kind kind) {
    return kind == TSRT_VOLATILE_READ || kind == TSRT_ATOMIC_READ;
}

// Atomics that only count or sum are no signal, so such kernels are still checked for other races.
static bool is_signal(party writer, party reader) {
    tsrt_access_kind written = writer.record.kind, read = reader.record.kind;
    if (written < TSRT_WRITE)
        return false;
    if (read >= TSRT_ATOMIC)
        return writer.operation->has_fenced ||
               (written != TSRT_WRITE && (read == TSRT_SWAP || read == TSRT_EXCHANGE));
    if (read != TSRT_READ)
        return is_poll(read);
    bool is_flag = written == TSRT_EXCHANGE || written < TSRT_ATOMIC;
    return reader.is_small_copy && written != TSRT_WRITE &&
           (is_flag || writer.operation->is_running);
}

static bool is_harmless(tsrt_access_kind a, tsrt_access_kind b) {
    if (a == TSRT_TILE_ATOMIC || b == TSRT_TILE_ATOMIC)
        return false;
    // With no fence and no poll, a volatile is plain data.
    if ((a == TSRT_VOLATILE_WRITE && (b == a || b == TSRT_VOLATILE_DATA)) ||
        (a == TSRT_VOLATILE_DATA && b == TSRT_VOLATILE_WRITE))
        return false;
    // The usual loop around atomicCAS begins with a plain read, which is only a guess.
    return is_poll(a) || is_poll(b) || !(is_plain(a) || is_plain(b)) ||
           (a == TSRT_READ && b == TSRT_SWAP) || (a == TSRT_SWAP && b == TSRT_READ);
}

static bool judge(setting where, party first, party second, const uint8_t *address) {
    if (is_signal(first, second))
        tsrt_join_past(&second.operation->past, &first.operation->past);
    // A poll takes place a little after it is announced, so it may see this write.
    if (first.operation->is_running && is_poll(first.record.kind))
        tsrt_join_past(&first.operation->past, &second.operation->past);
    if (second.operation->polls_host)
        tsrt_join_past(&second.operation->past, &tsrt_hosts_past);
    return !tsrt_includes(&second.operation->past, first.operation) &&
           !is_harmless(first.record.kind, second.record.kind) &&
           report_race(where, first, second, address);
}

bool tsrt_meet_rival(const ts_resident *tile, tsrt_operation *launch, const tsrt_area *area,
                     tsrt_record earlier, tsrt_record record, const uint8_t *address) {
    party first = {tsrt_operation_at(earlier.tile), earlier};
    return first.operation && judge((setting){tile, area}, first, (party){launch, record}, address);
}

static bool report_freed(const ts_resident *tile, const tsrt_area *area, tsrt_reported_access use,
                         const uint8_t *address) {
    char stream[TSRT_STREAM_NAME_SIZE];
    return report(&(tsrt_finding){
        TS_STREAM_RACE, tile ? tile->launch : NULL,
        side_of_call(&area->footprints->freed_by, TS_ACCESS_FREE, stream), use, area, address,
        "Free it after this use: in the same stream, after cudaStreamWaitEvent, or along an edge "
        "of the graph."});
}

// The memory of a graph keeps its addresses when it is freed.
static bool check_lifetime(setting where, party user, const uint8_t *address) {
    tsrt_footprints *all = where.area->footprints;
    char stream[TSRT_STREAM_NAME_SIZE];
    if (all->freed_by.call && !where.second_kind)
        return report_freed(where.tile, where.area,
                            tsrt_side_of(user.operation, user.record, stream), address);
    party maker = {tsrt_has_rivals ? tsrt_operation_at(all->allocated_by) : NULL};
    if (!maker.operation || tsrt_includes(&user.operation->past, maker.operation))
        return false;
    all->allocated_by = 0; // One use stands for all.
    where.first_kind = TS_ACCESS_ALLOCATE;
    return report_race(where, maker, user, address);
}

static bool is_the_hosts_too(const tsrt_area *area) {
    const struct tsrt_variable *variable = area->region.variable;
    if (variable)
        return variable->space == TSRT_MANAGED_VARIABLE;
    return area->share.size || (area->region.kind != TSRT_DEVICE && area->region.kind != TSRT_HEAP);
}

bool tsrt_meet_area(const ts_resident *tile, tsrt_operation *launch, tsrt_area *area,
                    tsrt_record record, const uint8_t *address) {
    tsrt_visit_area(launch, area);
    // The host may set such a flag once it has waited for something.
    launch->polls_host |= is_poll(record.kind) && is_the_hosts_too(area);
    return check_lifetime((setting){tile, area}, (party){launch, record}, address);
}

typedef struct {
    tsrt_search search;
    setting where;
    party own;
    bool has_raced;
} comparison;

static void compare(tsrt_search *search, tsrt_operation *rival, tsrt_record record,
                    const uint8_t *address) {
    comparison *it = (comparison *)search;
    judge(it->where, (party){rival, record}, it->own, address);
}

// No signal excuses a free, and one use stands for all.
static void compare_with_free(tsrt_search *search, tsrt_operation *rival, tsrt_record record,
                              const uint8_t *address) {
    comparison *it = (comparison *)search;
    if (!it->has_raced)
        report_race(it->where, (party){rival, record}, it->own, address);
    it->has_raced = true;
}

static tsrt_area *live_area_at(const void *address) {
    tsrt_area *area = tsrt_current_operation ? tsrt_area_at(address) : NULL;
    return area && !area->is_freed && !area->is_shared ? area : NULL;
}

void tsrt_note_rows(const uint8_t *start, size_t width, size_t pitch, size_t rows, bool writes) {
    tsrt_operation *own = tsrt_current_operation;
    tsrt_area *area = live_area_at(start);
    if (!area || !tsrt_area_allows(area, start, (rows - 1) * pitch + width, false))
        return;
    tsrt_extent extent = {start - area->region.start, width, pitch, rows};
    if (rows == 1 || pitch <= width)
        extent = (tsrt_extent){extent.offset, (rows - 1) * pitch + width, 0, 1};
    comparison it = {{&own->before, writes, compare},
                     {NULL, area},
                     {own, tsrt_record_of(own, writes), width * rows <= MOST_POLLED_BYTES}};
    tsrt_begin_event();
    tsrt_visit_area(own, area);
    check_lifetime(it.where, it.own, start);
    tsrt_search_area(&it.search, area, extent);
    tsrt_add_footprint(own, area, extent, writes);
}

void tsrt_note_allocation(const void *start) {
    tsrt_area *area = live_area_at(start);
    if (!area)
        return;
    tsrt_footprints_of(area)->allocated_by = tsrt_current_operation->first_tile;
    area->footprints->freed_by.call = NULL;
}

void tsrt_note_free(const void *start) {
    tsrt_operation *own = tsrt_current_operation;
    tsrt_area *area = live_area_at(start);
    if (!area)
        return;
    comparison it = {
        {&own->past, true, compare_with_free}, {NULL, area, .second_kind = TS_ACCESS_FREE}, {own}};
    tsrt_begin_event();
    tsrt_footprints_of(area)->freed_by = own->origin;
    tsrt_search_area(&it.search, area, (tsrt_extent){0, area->region.size, 0, 1});
    if (!it.has_raced)
        check_lifetime(it.where, it.own, start);
}

void tsrt_check_not_freed(const char *call, const uint8_t *address, bool writes) {
    const tsrt_area *area =
        tsrt_detects_races() && !tsrt_on_device() ? tsrt_area_at(address) : NULL;
    if (!area || !area->is_freed || !area->footprints || !area->footprints->freed_by.call)
        return;
    tsrt_begin_event();
    report_freed(NULL, area,
                 (tsrt_reported_access){writes ? TS_ACCESS_WRITE : TS_ACCESS_READ,
                                        .actor = TS_BY_CALL, .name = call,
                                        .host_stack = tsrt_host_stack()},
                 address);
}

bool tsrt_is_unwritten(const uint8_t *start, size_t size) {
    const tsrt_area *area = live_area_at(start);
    if (!area || !tsrt_begins_unwritten(area))
        return false;
    size_t offset = start - area->region.start;
    for (size_t byte = 0; byte < size; byte++, offset++)
        if (start[byte] != TSRT_POISON ||
            (area->shadow &&
             tsrt_is_written(&area->shadow[offset / TSRT_PAGE_SIZE], offset % TSRT_PAGE_SIZE)))
            return false;
    return true;
}

void tsrt_report_unwritten_copy(const uint8_t *start) {
    char stream[TSRT_STREAM_NAME_SIZE];
    tsrt_begin_event();
    report(&(tsrt_finding){
        TS_UNINITIALISED_READ,
        .second = side_of_call(&tsrt_current_operation->origin, TS_ACCESS_READ, stream),
        tsrt_area_at(start), start,
        "Write the memory first, with a kernel, a copy or cudaMemset, and check that this ran.",
        "nothing has written any of the bytes that it copies"});
}
