// A report as JSON, with each part cut to its share of a page.
#include "model/names.h"
#include "modules/modules.h"
#include "render/array.h"
#include "render/grid.h"
#include "render/page/html.h"
#include "render/page/report.h"
#include "render/shades.h"
#include "render/watch.h"

#include <math.h>
#include <string.h>

// In bytes of the page. Together they leave a tenth of 5 MB for the rest.
enum {
    FINDINGS_BUDGET = 300000,
    STACKS_BUDGET = 500000,
    TILES_BUDGET = 600000,
    THREADS_BUDGET = 200000,
    SOURCE_BUDGET = 500000,
    TABLES_BUDGET = 1500000,
    ARRAYS_BUDGET = 900000,
};
enum { SOURCE_RADIUS = 200, LONGEST_LINE = 1000, LONGEST_NAME = 400 };

// How many items a member of the report lost to its budget.
typedef struct {
    const char *member;
    size_t count;
} cut;

typedef struct {
    ts_json *json;
    const ts_report *report;
    ts_report_extent extent;
    ts_strings left_out;
    TS_LIST(cut) cuts;
    const void *item; // The table or array that is being written.
    ts_error error;
} writer;

// Writes a part, larger for a larger `amount`.
typedef void part_writer(writer *job, size_t amount);

static void rewind_to(ts_json *json, size_t length, bool needs_comma) {
    json->text->data[json->text->length = length] = '\0';
    json->needs_comma = needs_comma;
}

// Writes about as much as fits, and says how much that was. It works upwards, because the whole of
// a part can be a hundred times its budget.
static size_t write_within(writer *job, part_writer *write, size_t most, size_t budget) {
    size_t start = job->json->text->length, fits = 0, too_much = most + 1;
    bool needs_comma = job->json->needs_comma;
    if (job->extent != TS_REPORT_FOR_PAGE)
        fits = most;
    while (too_much - fits > 1 + fits / 16 || (fits < most && too_much > most)) {
        size_t amount = too_much > most ? TS_MIN(fits ? 2 * fits : 1, most) : (fits + too_much) / 2;
        write(job, amount);
        *(ts_html_size(job->json->text->data + start) <= budget ? &fits : &too_much) = amount;
        rewind_to(job->json, start, needs_comma);
    }
    write(job, fits);
    return fits;
}

static void leave_out(writer *job, const char *sentence) {
    *TS_PUSH(ts_scratch, job->left_out) = ts_fit(sentence, LONGEST_LINE);
}

static void note_cut(writer *job, const char *member, size_t count, const char *sentence) {
    leave_out(job, sentence);
    if (!job->cuts.count || !ts_equal(job->cuts.items[job->cuts.count - 1].member, member))
        *TS_PUSH(ts_scratch, job->cuts) = (cut){member};
    job->cuts.items[job->cuts.count - 1].count += count;
}

static void write_list(writer *job, part_writer *write, size_t count, size_t budget,
                       const char *member, const char *what) {
    size_t lost = count - write_within(job, write, count, budget);
    if (lost)
        note_cut(job, member, lost, ts_format("%s: the last %zu of %zu.", what, lost, count));
}

static void write_findings(writer *job, size_t count) {
    ts_triage triage = job->report->triage;
    triage.findings.count = count;
    ts_triage_json(job->json, &triage);
}

static size_t count_nodes(const ts_stack_nodes *nodes) {
    size_t count = nodes->count;
    TS_EACH (node, *nodes)
        count += count_nodes(&node->children);
    return count;
}

static ts_stack_nodes first_nodes(const ts_stack_nodes *nodes, size_t *room) {
    ts_stack_nodes kept = {0};
    for (size_t index = 0; index < nodes->count && *room; index++) {
        ts_stack_node node = nodes->items[index];
        --*room;
        node.children = first_nodes(&node.children, room);
        *TS_PUSH(ts_scratch, kept) = node;
    }
    return kept;
}

static void write_stacks(writer *job, size_t count) {
    ts_stacks stacks = job->report->stacks;
    stacks.roots = first_nodes(&stacks.roots, &count);
    ts_stacks_json(job->json, &stacks);
}

static void write_tiles(writer *job, size_t count) {
    ts_json_open(job->json, "list", '{');
    ts_tiles_json(job->json, &(ts_tile_rows){job->report->tiles.items, count});
    ts_json_close(job->json, '}');
}

static void write_threads(writer *job, size_t count) {
    ts_json_open(job->json, "threads", '{');
    ts_threads_json(job->json, &(ts_thread_rows){job->report->threads.items, count}, TS_BY_LINE);
    ts_json_close(job->json, '}');
}

static bool is_marked(const ts_listed_line *line) {
    return line->here || line->calling || line->has_faulted;
}

// The lines that are less than `radius` from a marked one.
static ts_listing listing_within(const ts_listing *whole, size_t radius) {
    ts_listing listing = {.unplaced = whole->unplaced};
    TS_EACH (unit, whole->units) {
        ts_listed_unit kept = {unit->title, unit->error, unit->step};
        size_t next = 0;
        for (size_t mark = 0; radius && mark < unit->lines.count; mark++) {
            if (!is_marked(&unit->lines.items[mark]))
                continue;
            next = TS_MAX(next, mark - TS_MIN(mark, radius - 1));
            for (; next < TS_MIN(mark + radius, unit->lines.count); next++) {
                ts_listed_line line = unit->lines.items[next];
                if (line.text && strlen(line.text) > LONGEST_LINE)
                    line.text = ts_fit(line.text, LONGEST_LINE);
                *TS_PUSH(ts_scratch, kept.lines) = line;
            }
        }
        *TS_PUSH(ts_scratch, listing.units) = kept;
    }
    return listing;
}

static void write_source(writer *job, size_t radius) {
    const ts_listing *whole = &job->report->listing;
    ts_listing listing = job->extent == TS_REPORT_WHOLE ? *whole : listing_within(whole, radius);
    ts_json_open(job->json, "source", '{');
    ts_listing_json(job->json, &listing);
    ts_json_close(job->json, '}');
}

static void add_source(writer *job) {
    const ts_listing *whole = &job->report->listing;
    ts_listing kept =
        listing_within(whole, write_within(job, write_source, SOURCE_RADIUS, SOURCE_BUDGET));
    size_t lines = 0;
    TS_EACH (unit, whole->units)
        lines += unit->lines.count;
    TS_EACH (unit, kept.units)
        lines -= unit->lines.count;
    if (lines && job->extent != TS_REPORT_WHOLE)
        note_cut(
            job, "source", lines,
            ts_format("Source: %s, those furthest from any thread.", ts_plural(lines, "line")));
}

static void write_table(writer *job, size_t rows) {
    const ts_report_table *table = job->item;
    ts_watch watch = table->watch;
    ts_json_open(job->json, NULL, '{');
    ts_json_string(job->json, "title", ts_fit(table->title, LONGEST_NAME));
    ts_json_count(job->json, "kernel",
                  ts_kernel_of(&job->report->grid_state, watch.first_tile->launch)->number);
    ts_json_count(job->json, "count", watch.threads.live);
    watch.rows.count = rows;
    ts_watch_json(job->json, &watch);
    if (!watch.request.summary) {
        watch.request.summary = true;
        ts_json_open(job->json, "whole", '{');
        ts_watch_json(job->json, &watch);
        ts_json_close(job->json, '}');
    }
    ts_json_close(job->json, '}');
}

static void add_tables(writer *job) {
    ts_json_open(job->json, "tables", '[');
    TS_EACH (table, job->report->tables) {
        job->item = table;
        write_list(job, write_table, table->watch.rows.count,
                   TABLES_BUDGET / job->report->tables.count, "tables",
                   ts_format("Rows of \"%s\"", ts_excerpt(table->title)));
    }
    ts_json_close(job->json, ']');
}

// As in a picture, one NaN, infinity or unavailable element speaks for its patch.
static double mean_of_patch(const ts_array *array, uint64_t top, uint64_t left, uint64_t side,
                            const char **missing) {
    uint64_t columns = ts_array_columns(array), rows = array->count / columns;
    ts_blend blend = {0};
    for (uint64_t row = top; row < TS_MIN(top + side, rows); row++)
        for (uint64_t column = left; column < TS_MIN(left + side, columns); column++) {
            ts_value value = ts_array_value(array, row * columns + column);
            ts_blend_add(&blend, &value);
            *missing = value.type ? *missing : value.reason;
        }
    if (blend.has_nan || blend.has_inf)
        *missing = NULL;
    else if (!blend.numbers || blend.has_unavailable)
        *missing = *missing ?: "not a number";
    return blend.has_nan ? NAN : blend.has_inf ? INFINITY : (double)(blend.sum / blend.numbers);
}

// A matrix of means, each of `side` by `side` elements. Leading axes count as rows.
static ts_array shrunk(const ts_array *array, uint64_t side) {
    static const ts_type MEAN = {.kind = TS_FLOAT, .size = 8, .format = TS_F64, .name = "double"};
    uint64_t columns = ts_array_columns(array), rows = array->count / columns;
    ts_array small = *array;
    small.element.type = &MEAN;
    small.shape = (ts_shape){2, {(rows + side - 1) / side, (columns + side - 1) / side}};
    small.count = ts_shape_volume(&small.shape);
    double *means = TS_NEW(ts_scratch, double, small.count);
    small.bytes = (uint8_t *)means;
    small.missing = TS_NEW(ts_scratch, const char *, small.count);
    for (uint64_t index = 0; index < small.count; index++)
        means[index] =
            mean_of_patch(array, index / small.shape.extent[1] * side,
                          index % small.shape.extent[1] * side, side, &small.missing[index]);
    return small;
}

static void write_array(writer *job, const ts_array *array, uint64_t side) {
    ts_text title = {0};
    ts_array_title(&(ts_page){&title, SIZE_MAX, SIZE_MAX}, array);
    ts_array shown = side > 1 ? shrunk(array, side) : *array;
    ts_json_open(job->json, NULL, '{');
    ts_json_string(job->json, "title", ts_trim(ts_string(&title), title.length));
    ts_json_count(job->json, "patch", side);
    if (side > 1) {
        ts_json_open(job->json, "full_shape", '[');
        for (uint32_t axis = 0; axis < array->shape.rank; axis++)
            ts_json_count(job->json, NULL, array->shape.extent[axis]);
        ts_json_close(job->json, ']');
    }
    job->error = job->error ?: ts_array_json(job->json, &shown);
    ts_json_close(job->json, '}');
}

static uint64_t patches_of(const ts_array *array, uint64_t side) {
    uint64_t columns = ts_array_columns(array);
    return ((array->count / columns + side - 1) / side) * ((columns + side - 1) / side);
}

static void add_array(writer *job, const ts_array *array, size_t budget) {
    enum { SMALLEST_CELL = 3, TYPICAL_MEAN = 20 };
    size_t start = job->json->text->length;
    bool needs_comma = job->json->needs_comma, is_limited = job->extent == TS_REPORT_FOR_PAGE;
    uint64_t side = 1;
    for (;; side += 1 + side / 4) {
        uint64_t patches = patches_of(array, side);
        if (is_limited && patches * (side > 1 ? TYPICAL_MEAN : SMALLEST_CELL) > budget)
            continue;
        write_array(job, array, side);
        if (!is_limited || job->error || patches == 1 ||
            ts_html_size(job->json->text->data + start) <= budget)
            break;
        rewind_to(job->json, start, needs_comma);
    }
    if (side > 1)
        note_cut(job, "arrays", array->count,
                 ts_format("Single elements of %s: each cell is the mean of up to %lu by %lu.",
                           ts_excerpt(array->expression), side, side));
}

// NULL where no cubin tells, as on the emulator.
static const char *symbol_of(const ts_launch *launch) {
    const cuda_function *function = launch->entry ? cuda_function_at(launch->entry) : NULL;
    return function ? function->symbol : NULL;
}

static void add_kernels(ts_json *json, const ts_report *report) {
    ts_json_open(json, "kernels", '[');
    TS_EACH (kernel, report->grid_state.kernels) {
        const ts_launch *launch = kernel->sample->launch;
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "kernel", kernel->number);
        ts_json_string(json, "name",
                       kernel->name ? ts_short_function(kernel->name, LONGEST_NAME) : NULL);
        ts_json_string(json, "symbol", symbol_of(launch));
        ts_json_count(json, "device", launch->id.device);
        ts_json_count(json, "grid_id", launch->id.grid);
        ts_json_dim3(json, "grid", launch->grid);
        ts_json_dim3(json, "block", launch->block);
        if (report->focused.tile && report->focused.tile->launch == launch) {
            ts_json_open(json, "focus", '{');
            ts_json_dim3(json, "tile", ts_coordinates(report->focused.tile->index, launch->grid));
            ts_json_dim3(json, "thread", ts_coordinates(report->focused.thread, launch->block));
            ts_json_close(json, '}');
        }
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_left_out(const writer *job) {
    ts_json_open(job->json, "left_out", '[');
    TS_EACH (sentence, job->left_out)
        ts_json_string(job->json, NULL, *sentence);
    ts_json_close(job->json, ']');
    if (!job->cuts.count)
        return;
    ts_json_open(job->json, "cut", '{');
    TS_EACH (each, job->cuts)
        ts_json_count(job->json, each->member, each->count);
    ts_json_close(job->json, '}');
}

ts_json ts_open_report(ts_text *text) {
    ts_json json = {text, false};
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "schema", TS_JSON_SCHEMA);
    ts_json_string(&json, "command", "report");
    return json;
}

ts_error ts_report_json(ts_json *json, const ts_report *report, ts_report_extent extent) {
    writer job = {json, report, extent};
    TS_EACH (sentence, report->left_out)
        leave_out(&job, *sentence);
    ts_json_count(json, "format", TS_REPORT_FORMAT);
    ts_json_string(json, "scope", "rank");
    if (report->title)
        ts_json_string(json, "title", report->title);
    ts_origin_json(json, &report->origin);
    ts_json_string(json, "selectors", ts_fit(report->selectors, LONGEST_LINE));
    add_kernels(json, report);
    write_list(&job, write_findings, report->triage.findings.count, FINDINGS_BUDGET, "findings",
               "Findings");
    write_list(&job, write_stacks, count_nodes(&report->stacks.roots), STACKS_BUDGET, "roots",
               "Calls in the stacks");
    write_list(&job, write_tiles, report->tiles.count, TILES_BUDGET, "list",
               "Groups of tiles in the map");
    write_list(&job, write_threads, report->threads.count, THREADS_BUDGET, "threads",
               "Groups of threads");
    add_source(&job);
    add_tables(&job);
    ts_json_open(json, "arrays", '[');
    TS_EACH (array, report->arrays)
        add_array(&job, array, ARRAYS_BUDGET / report->arrays.count);
    ts_json_close(json, ']');
    add_left_out(&job);
    return job.error;
}
