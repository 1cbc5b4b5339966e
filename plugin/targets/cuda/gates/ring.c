#include "targets/cuda/gates/ring.h"

#include "targets/cuda/gates/launch_numbers.h"
#include "targets/cuda/gates/rules.h"
#include "targets/cuda/snapshot.h"
#include "tilescope/session.h"

#include <stdlib.h>

typedef struct {
    const cuda_steering *steering;
    const ts_gate_record *record; // Only as long as its values.
} catch_record;

typedef TS_LIST(catch_record) catch_records;

typedef struct {
    ts_arena *memory;
    catch_records records;
} waiting_records;

TS_DEFINE_PART(waiting_records, waiting_part, &ts_this_session()->process)

static waiting_records *waiting(void) {
    waiting_records *own = waiting_part();
    own->memory = own->memory ?: ts_arena_child(&ts_this_session()->process.memory);
    return own;
}

static void add_record(ts_arena *memory, catch_records *list, catch_record added) {
    size_t size = offsetof(ts_gate_record, values) + added.record->value_count * sizeof(uint64_t);
    added.record = ts_copy(memory, added.record, size);
    *TS_PUSH(memory, *list) = added;
}

typedef struct {
    cuda_steerings steerings;
    const cuda_steering *latest;
    bool has_lines;
    // A million records in a row may be of one launch.
    struct {
        const ts_gated_function *function;
        uint64_t grid;
        uint32_t sequence;
        ts_launch_number number;
    } launch;
} emptying;

static ts_launch_number number_launch(const ts_gated_module *module,
                                      const ts_gated_function *function,
                                      const ts_gate_record *record) {
    ts_launch_number found = TS_UNKNOWN_LAUNCH;
    size_t candidates = 0;
    TS_EACH (kernel, function->kernels) {
        ts_launch_number number =
            cuda_launch_number_of_record(module->functions.items[*kernel].name, record);
        if (number.last != UINT64_MAX) {
            found = number;
            candidates++;
        }
    }
    return candidates == 1 ? found : TS_UNKNOWN_LAUNCH;
}

static void add_line(emptying *job, const ts_site *site, const ts_gate_record *record) {
    const cuda_gated_build *build = job->latest->build;
    const ts_gated_function *function = &build->module.functions.items[site->function];
    if (job->launch.function != function || job->launch.grid != record->grid ||
        job->launch.sequence != record->sequence)
        job->launch = (__typeof__(job->launch)){function, record->grid, record->sequence,
                                                number_launch(&build->module, function, record)};
    TS_EACH (code, site->code)
        if (code->is_trace && record->slots >> code->slot & 1) {
            job->has_lines = true;
            ts_gates->add_trace(&(ts_traced_thread){.number = build->compiled_for[code->slot],
                                                    .device = job->latest->instance.device,
                                                    .site = site,
                                                    .function = function->name,
                                                    .layout = code->layout,
                                                    .record = record,
                                                    .launch = job->launch.number});
        }
}

static void take_record(const ts_gate_record *record, void *context) {
    emptying *job = context;
    if (job->latest->instance.number != record->instance)
        TS_EACH (steering, job->steerings)
            if ((*steering)->instance.number == record->instance)
                job->latest = *steering;
    const ts_gated_module *module = &job->latest->build->module;
    // A kernel's stray write can reach the ring too.
    if (job->latest->instance.number != record->instance || record->site >= module->sites.count ||
        record->thread >= TS_TILE_THREADS)
        return;
    const ts_site *site = &module->sites.items[record->site];
    if (site->kind == TS_SITE_LINE)
        add_line(job, site, record);
    else
        add_record(waiting()->memory, &waiting()->records, (catch_record){job->latest, record});
}

ts_error ts_drain_traces(void) {
    emptying job = {cuda_all_steerings()};
    TS_EACH (steering, job.steerings) {
        char *ring = (*steering)->instance.ring;
        job.latest = *steering;
        if (ring)
            ts_take_records(ring, (ts_gate_counters *)(ring + TS_GATE_RING_BYTES), take_record,
                            &job);
    }
    return job.has_lines ? ts_gates->write_traces() : NULL;
}

typedef enum { HAS_LEFT, IS_BEFORE_TRAP, IS_AT_TRAP } progress;

static bool is_of_tile(const catch_record *each, const ts_tile *tile) {
    ts_launch_id launch = {each->steering->instance.device, each->record->grid};
    return tile && tile->index == each->record->tile && ts_same_launch(tile->launch->id, launch);
}

static ts_error progress_of(const catch_record *each, const ts_tile *tile, progress *answer) {
    cuda_gate_place gate = {0};
    if (tile && ts_mask_has(&tile->live, each->record->thread))
        TS_TRY(cuda_gate_of_thread(tile, each->record->thread, &gate));
    bool is_in_site = gate.at.where == TS_IN_GATE && gate.at.site == each->record->site;
    if (is_in_site && gate.at.is_after_trap)
        *answer = IS_AT_TRAP;
    else if (tile && ts_mask_has(&tile->live, each->record->thread) &&
             (is_in_site || gate.at.where == TS_IN_GATE_FUNCTION ||
              !each->steering->build->module.is_debug)) // The compiler mixes other code in.
        *answer = IS_BEFORE_TRAP;
    else
        *answer = HAS_LEFT;
    return NULL;
}

ts_error cuda_is_caught(const ts_tile *tile, uint32_t warp, bool *answer) {
    *answer = false;
    TS_TRY(ts_drain_traces());
    TS_EACH (each, waiting()->records)
        if (!*answer && is_of_tile(each, tile) && each->record->thread / TS_LANES == warp) {
            progress now;
            TS_TRY(progress_of(each, tile, &now));
            *answer = now == IS_AT_TRAP;
        }
    return NULL;
}

// The thread of the previous record, which is often the next one's neighbour.
typedef struct {
    const ts_tile *tile;
    uint32_t thread, site;
    progress progress;
} sighting;

static ts_error find_thread(const catch_record *each, sighting *last) {
    ts_launch_id launch = {each->steering->instance.device, each->record->grid};
    uint32_t thread = each->record->thread;
    if (!is_of_tile(each, last->tile))
        TS_TRY(cuda_find_tile(launch, each->record->tile, &last->tile));
    else if (thread / TS_LANES == last->thread / TS_LANES && each->record->site == last->site &&
             ts_mask_has(&last->tile->active, thread) &&
             ts_mask_has(&last->tile->active, last->thread))
        return NULL;
    last->thread = thread;
    last->site = each->record->site;
    return progress_of(each, last->tile, &last->progress);
}

static void keep_only(catch_records kept) {
    ts_arena_clear(waiting()->memory);
    waiting()->records = (catch_records){0};
    TS_EACH (each, kept)
        add_record(waiting()->memory, &waiting()->records, *each);
}

ts_error cuda_find_catch_stops(uint32_t device, ts_addresses *addresses) {
    sighting seen = {0};
    catch_records kept = {0};
    *addresses = (ts_addresses){0};
    TS_TRY(ts_drain_traces());
    TS_EACH (each, waiting()->records) {
        bool is_here = each->steering->instance.device == device;
        if (is_here)
            TS_TRY(find_thread(each, &seen));
        progress now = is_here ? seen.progress : IS_BEFORE_TRAP;
        if (now != HAS_LEFT)
            add_record(ts_scratch, &kept, *each);
        uint64_t pc = now == IS_AT_TRAP ? ts_thread_pc(seen.tile, each->record->thread) : 0;
        if (pc && !ts_addresses_have(addresses, pc))
            *TS_PUSH(ts_scratch, *addresses) = pc;
    }
    keep_only(kept);
    return NULL;
}

static int by_thread(const void *a, const void *b) {
    const ts_caught_thread *first = a, *second = b;
    return ts_tile_order(first->tile, second->tile) ?: TS_ORDER(first->thread, second->thread);
}

static void add_caught(ts_caught_threads *threads, const catch_record *each, const ts_tile *tile) {
    catch_records copy = {0};
    add_record(ts_scratch, &copy, *each);
    const ts_gate_record *record = copy.items->record;
    const ts_site *site = &each->steering->build->module.sites.items[record->site];
    TS_EACH_BIT (slot, record->slots & (TS_SITE_PARKS - 1))
        *TS_PUSH(ts_scratch, *threads) =
            (ts_caught_thread){cuda_request_in(slot), tile, record->thread, site, record};
}

ts_error cuda_caught(ts_caught_threads *threads) {
    sighting seen = {0};
    catch_records kept = {0};
    *threads = (ts_caught_threads){0};
    TS_TRY(ts_drain_traces());
    TS_EACH (each, waiting()->records) {
        TS_TRY(find_thread(each, &seen));
        if (seen.progress == IS_AT_TRAP)
            add_caught(threads, each, seen.tile);
        else if (seen.progress == IS_BEFORE_TRAP)
            add_record(ts_scratch, &kept, *each);
    }
    TS_SORT(*threads, by_thread);
    keep_only(kept);
    return NULL;
}
