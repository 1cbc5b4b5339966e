// Records come in the order in which the GPU made them, with all resident tiles mixed. Each
// emptying of the ring is sorted by launch and by tile. Inside a tile the order of time is kept,
// since it shows what came before a barrier, but threads that pass one gate together go by index.
#include "commands/gate_traces.h"

#include "base/map.h"
#include "base/output.h"
#include "commands/trace_files.h"
#include "expr/to_ptx.h"
#include "session/interrupts.h"

#include <stdlib.h>
#include <string.h>

// Lines are written in pieces, so that their text needs little memory and Ctrl-C is heard.
enum { PIECE = 8192 };

// One trace at one gate in one launch. It is a key, and so has no padding.
typedef struct {
    const ts_site *site;
    const ts_gate_layout *layout;
    int64_t number;
    struct {
        uint32_t device, instance;
        uint64_t id;
        ts_launch_number number;
        ts_dim3 grid, block;
    } launch;
} source_key;

typedef struct {
    source_key key;
    ts_tile_breakpoint *trace; // NULL if it has been deleted, or does not choose the launch.
    const ts_frame *place;
    struct destination *destination;
    uint32_t launch_order;
} source;

typedef struct {
    uint64_t tile;
    const source *source;
    uint32_t thread;
    uint32_t words; // Where its mask of missing values is, and then the values. It grows with time.
} line;

typedef struct destination {
    ts_tile_breakpoints traces;
    TS_LIST(line) lines;
    TS_LIST(uint64_t) words;
} destination;

typedef struct {
    ts_map sources, launches, places;
    uint32_t launch_count;
    const source *latest;
    TS_LIST(destination *) destinations;
    ts_strings notices;
} emptying;

TS_DEFINE_PART(emptying, this_emptying, ts_this_entry())

bool ts_can_trace_at_gate(const ts_tile_breakpoint *trace) {
    const ts_selector *selector = &trace->selector;
    bool uses_marks = selector->flagged || selector->tiles.flagged || selector->tiles.frozen ||
                      selector->threads.flagged || selector->threads.frozen;
    return !uses_marks && !selector->has_kernel && !selector->kernel_name;
}

static destination *destination_of(ts_tile_breakpoint *trace) {
    emptying *all = this_emptying();
    destination *found = NULL;
    TS_EACH (each, all->destinations) {
        const ts_tile_breakpoint *other = *(*each)->traces.items;
        if (ts_equal(other->path, trace->path) && other->destination == trace->destination)
            found = *each;
    }
    if (!found)
        found = *TS_PUSH(ts_scratch, all->destinations) = TS_NEW(ts_scratch, destination, 1);
    TS_EACH (each, found->traces)
        if (*each == trace)
            return found;
    *TS_PUSH(ts_scratch, found->traces) = trace;
    return found;
}

// With -G, the debugger calls a source file what the compiler was told, and not by its whole path.
static const char *file_of(const source_key *key) {
    const char *path = key->site->file, *unit = key->layout->unit;
    return path && unit && ts_equal(basename(path), basename(unit)) ? unit : path;
}

static const ts_frame *place_of(const source_key *key) {
    void **known =
        ts_map_at(ts_scratch, &this_emptying()->places, (const void *)&key->site, sizeof(void *));
    ts_frame place = {.file = file_of(key), .line = key->site->line};
    return *known = *known ?: ts_copy(ts_scratch, &place, sizeof place);
}

static uint32_t launch_order(const source_key *key) {
    emptying *all = this_emptying();
    void **known = ts_map_at(ts_scratch, &all->launches, &key->launch, sizeof key->launch);
    if (!*known) {
        *known = ts_copy(ts_scratch, &all->launch_count, sizeof all->launch_count);
        all->launch_count++;
    }
    return *(uint32_t *)*known;
}

static bool may_choose_launch(ts_tile_breakpoint *trace, ts_launch_number number) {
    const ts_set *launches = &trace->selector.launches;
    if (!ts_launches_may_have(launches, number))
        return false;
    if (!launches->terms.count || ts_is_known_launch(number) ||
        ts_counts_of(trace)->has_doubtful_lines)
        return true;
    ts_counts_of(trace)->has_doubtful_lines = true;
    *TS_PUSH(ts_scratch, this_emptying()->notices) =
        ts_format("Tile trace %d: the numbers of some launches are not known, so it may have "
                  "lines of launches that were not chosen.",
                  trace->number);
    return true;
}

static const source *source_of(const ts_traced_thread *traced) {
    const ts_gate_record *record = traced->record;
    emptying *all = this_emptying();
    source_key key = {traced->site,
                      traced->layout,
                      traced->number,
                      {traced->device, record->instance, record->grid, traced->launch,
                       record->grid_extent, record->tile_extent}};
    if (all->latest && !memcmp(&all->latest->key, &key, sizeof key))
        return all->latest;
    void **known = ts_map_at(ts_scratch, &all->sources, &key, sizeof key);
    if (!*known) {
        source made = {key};
        ts_tile_breakpoint *trace = ts_tile_breakpoint_numbered(traced->number);
        if (trace && may_choose_launch(trace, traced->launch))
            made = (source){key, trace, place_of(&key), destination_of(trace), launch_order(&key)};
        *known = ts_copy(ts_scratch, &made, sizeof made);
    }
    return all->latest = *known;
}

static bool chooses(const ts_set *set, uint64_t index, ts_dim3 extent) {
    return !set->given || ts_set_has(set, index, extent);
}

// Said at once for the first thread, and counted for the rest: there may be millions.
static void note_undecided(const source *from, const ts_gate_record *record) {
    if (ts_counts_of(from->trace)->undecided++)
        return;
    *TS_PUSH(ts_scratch, this_emptying()->notices) =
        ts_format("Tile trace %d: \"%s\" could not be evaluated in thread %s of tile %s (%s). "
                  "Such threads do not match.",
                  from->trace->number, ts_excerpt(from->trace->selector.where),
                  ts_position_text(record->thread, record->tile_extent),
                  ts_position_text(record->tile, record->grid_extent), from->key.layout->undecided);
}

void ts_add_gate_trace(const ts_traced_thread *traced) {
    const ts_gate_record *record = traced->record;
    const source *from = source_of(traced);
    const ts_tile_breakpoint *trace = from->trace;
    if (!trace || !chooses(&trace->selector.tiles, record->tile, record->grid_extent) ||
        !chooses(&trace->selector.threads, record->thread, record->tile_extent))
        return;
    if (from->key.layout->undecided && record->missing & TS_UNDECIDED_RECORD) {
        note_undecided(from, record);
        return;
    }
    destination *to = from->destination;
    *TS_PUSH(ts_scratch, to->lines) = (line){record->tile, from, record->thread, to->words.count};
    *TS_PUSH(ts_scratch, to->words) = record->missing;
    for (size_t column = 0; column < trace->expressions.count; column++)
        *TS_PUSH(ts_scratch, to->words) = record->values[column];
}

static int by_tile(const void *first, const void *second) {
    const line *a = first, *b = second;
    return TS_ORDER(a->source->launch_order, b->source->launch_order)
               ?: TS_ORDER(a->tile, b->tile) ?: TS_ORDER(a->words, b->words);
}

// Gives the end of the lines from `first` on that are of one tile at one gate, with no thread
// twice.
static line *sort_one_pass(line *first, const line *end) {
    line by_thread[TS_TILE_THREADS], *next = first;
    ts_mask threads = {0};
    for (; next < end && next->source == first->source && next->tile == first->tile; next++) {
        if (next->thread >= TS_TILE_THREADS || ts_mask_has(&threads, next->thread))
            break;
        ts_mask_add(&threads, next->thread);
        by_thread[next->thread] = *next;
    }
    if (next == first)
        return first + 1;
    TS_EACH_THREAD (thread, &threads)
        *first++ = by_thread[thread];
    return next;
}

static void sort_lines(destination *to) {
    TS_SORT(to->lines, by_tile);
    const line *end = to->lines.items + to->lines.count;
    for (line *next = to->lines.items; next < end;)
        next = sort_one_pass(next, end);
}

static void get_line(const void *context, size_t index, ts_trace_line *into) {
    const destination *to = context;
    const line *kept = &to->lines.items[index];
    const source *from = kept->source;
    const uint64_t *words = &to->words.items[kept->words];
    into->trace = from->trace;
    into->place = from->place;
    into->grid = from->key.launch.grid;
    into->block = from->key.launch.block;
    into->launch = from->key.launch.number;
    into->tile = kept->tile;
    into->thread = kept->thread;
    for (size_t column = 0; column < from->trace->expressions.count; column++)
        into->values[column] =
            ts_recorded_value(from->key.layout, column, words[1 + column], (uint32_t)words[0]);
}

static ts_error write_batch(const ts_trace_batch *batch) {
    const char *path = (*batch->traces.items)->path;
    // Only Ctrl-C can end the wait for a pipe's reader.
    if (path && !ts_output_file(path))
        return ts_write_trace_batch(batch);
    TS_DEFER_CTRL_C;
    if (path)
        return ts_write_trace_batch(batch);
    // A file takes all its lines in a moment, but the user must be able to end a flood of text.
    if (batch->first && deferral.was_pressed)
        return ts_interrupted;
    ts_text text = {0};
    ts_add_trace_batch(&text, batch, &(ts_strings){0});
    return ts_host->write(ts_string(&text));
}

typedef struct {
    ts_trace_batch batch;
    ts_arena *outer_scratch;
    ts_error error;
} piece;

static void write_piece(void *context) {
    piece *job = context;
    job->error = ts_keep_error(job->outer_scratch, write_batch(&job->batch));
}

static ts_error write_lines(destination *to) {
    piece job = {{to->traces, .get = get_line, .context = to}, ts_scratch};
    for (; job.batch.first < to->lines.count; job.batch.first += PIECE) {
        size_t left = to->lines.count - job.batch.first;
        job.batch.count = TS_MIN(left, PIECE);
        if (!ts_enter(write_piece, &job))
            job.error = ts_errorf("Tilescope ran out of memory.");
        if (job.error)
            return ts_errorf("%s Tile trace %d%s lost %s.", job.error->message,
                             (*to->traces.items)->number,
                             to->traces.count > 1 ? ", with those that share its output," : "",
                             ts_plural(left, "line"));
    }
    return NULL;
}

static void count_matches(const destination *to) {
    TS_EACH (trace, to->traces) {
        uint64_t matches = 0;
        TS_EACH (each, to->lines)
            matches += each->source->trace == *trace;
        ts_counts_of(*trace)->matches += matches;
    }
}

ts_error ts_write_gate_traces(void) {
    emptying all = *this_emptying();
    ts_text failures = {0};
    *this_emptying() = (emptying){0};
    TS_EACH (to, all.destinations) {
        count_matches(*to);
        sort_lines(*to);
        ts_error error = write_lines(*to);
        if (error)
            ts_addf(&failures, "%s%s", failures.length ? "\n" : "", error->message);
    }
    ts_error error = NULL;
    TS_EACH (notice, all.notices)
        error = error ?: ts_host->notice(*notice);
    return failures.length ? ts_errorf("%s", failures.data) : error;
}
