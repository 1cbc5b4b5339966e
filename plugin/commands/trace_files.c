#include "commands/trace_files.h"

#include "base/entry.h"
#include "base/output.h"
#include "base/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const ts_file_kind KINDS[] = {[TS_TO_TEXT] = TS_FILE_TEXT_TRACE,
                                     [TS_TO_CSV] = TS_FILE_CSV,
                                     [TS_TO_JSON_LINES] = TS_FILE_JSON_TRACE};

static ts_error traces_into(const char *path, ts_tile_breakpoints *sharing) {
    ts_tile_breakpoints all;
    *sharing = (ts_tile_breakpoints){0};
    TS_TRY(ts_list_tile_breakpoints(&all));
    TS_EACH (each, all)
        if (ts_equal((*each)->path, path))
            *TS_PUSH(ts_scratch, *sharing) = *each;
    return NULL;
}

// Adds the next row without its line end. A quoted cell may hold line breaks.
static bool read_row(FILE *file, ts_text *rows) {
    bool is_quoted = false;
    int next = getc_unlocked(file);
    if (next == EOF)
        return false;
    for (; next != EOF && (is_quoted || next != '\n'); next = getc_unlocked(file)) {
        is_quoted ^= next == '"';
        if (is_quoted || next != '\r')
            ts_add_bytes(rows, &(char){(char)next}, 1);
    }
    return true;
}

static ts_error unreadable(const char *path) {
    return ts_errorf("Cannot read %s to add to it: %s. Choose another path.",
                     ts_fit(path, SIZE_MAX), strerror(errno));
}

// `has_heading` is false for a file that is missing or empty.
static ts_error read_columns(const char *path, ts_strings *columns, bool *has_heading) {
    FILE *file = fopen(path, "re");
    ts_text heading = {0};
    *has_heading = false;
    if (!file)
        return errno == ENOENT ? NULL : unreadable(path);
    TS_ON_EXIT(ts_close_file, file);
    *has_heading = read_row(file, &heading);
    if (!*has_heading || ts_read_trace_heading(ts_string(&heading), columns))
        return NULL;
    return ts_errorf("The trace cannot add to %s, which is not the CSV of a trace. Choose another "
                     "name, or remove the file first.",
                     ts_fit(path, SIZE_MAX));
}

// The earlier rows get an empty cell for each of the last `added` columns.
static ts_error widen(const char *path, const ts_strings *columns, size_t added) {
    FILE *file = fopen(path, "re");
    if (!file)
        return unreadable(path);
    TS_ON_EXIT(ts_close_file, file);
    ts_text csv = {0};
    ts_add(&csv, ts_trace_heading(columns));
    read_row(file, &(ts_text){0});
    while (read_row(file, &csv)) {
        ts_add_repeated(&csv, ",", added);
        ts_add(&csv, "\r\n");
    }
    if (ferror(file))
        return unreadable(path);
    return ts_write_output(path, TS_FILE_CSV, csv.data, csv.length);
}

// The file's own heading says where each value goes.
static ts_error add_rows(const char *path, const ts_trace_batch *batch) {
    ts_strings columns = {0};
    ts_text rows = {0};
    bool has_heading;
    TS_TRY(read_columns(path, &columns, &has_heading));
    size_t known = columns.count;
    TS_EACH (trace, batch->traces)
        ts_trace_columns(*trace, &columns);
    if (!has_heading)
        ts_add(&rows, ts_trace_heading(&columns));
    else if (columns.count > known)
        TS_TRY(widen(path, &columns, columns.count - known));
    ts_add_trace_batch(&rows, batch, &columns);
    return ts_append_output(path, ts_string(&rows));
}

// A pipe cannot be rewritten, so the CSV of its traces has one set of columns.
static ts_error check_sharing(const ts_tile_breakpoint *trace, const ts_tile_breakpoint *other) {
    ts_strings own = {0}, others = {0};
    ts_trace_columns(trace, &own);
    ts_trace_columns(other, &others);
    if (ts_equal(trace->path, "/dev/null"))
        return NULL;
    if (trace->destination != other->destination && ts_output_file(trace->path))
        return ts_errorf("Trace %d writes to that file in another form. Choose another name.",
                         other->number);
    if (trace->destination == TS_TO_CSV && other->destination == TS_TO_CSV &&
        !ts_output_file(trace->path) &&
        !ts_equal(ts_trace_heading(&own), ts_trace_heading(&others)))
        return ts_errorf("Trace %d writes other columns to that pipe or device. Give both traces "
                         "the same expressions, or a plain file.",
                         other->number);
    return NULL;
}

ts_error ts_choose_trace_file(ts_tile_breakpoint *trace) {
    const char *given = trace->path, *file = ts_output_file(given);
    trace->path = file ?: given;
    ts_tile_breakpoints sharing;
    TS_TRY(traces_into(trace->path, &sharing));
    TS_EACH (other, sharing) {
        TS_TRY(check_sharing(trace, *other));
        trace->adds_to_file |= (*other)->adds_to_file;
    }
    TS_TRY(ts_check_output(given, KINDS[trace->destination]));
    if (file && trace->adds_to_file && trace->destination == TS_TO_CSV)
        return read_columns(file, &(ts_strings){0}, &(bool){0});
    return NULL;
}

ts_error ts_create_trace_file(const ts_tile_breakpoint *trace) {
    bool is_file = ts_output_file(trace->path);
    if (is_file && !access(trace->path, F_OK))
        return NULL;
    ts_tile_breakpoints sharing;
    TS_TRY(traces_into(trace->path, &sharing));
    bool has_heading = !is_file && sharing.count > 1;
    ts_strings columns = {0};
    ts_trace_columns(trace, &columns);
    return ts_append_output(trace->path, trace->destination == TS_TO_CSV && !has_heading
                                             ? ts_trace_heading(&columns)
                                             : "");
}

// The first lines replace those of an earlier run, unless another trace has begun the file.
static ts_error begin_file(const ts_trace_batch *batch, bool *is_written) {
    const ts_tile_breakpoint *trace = *batch->traces.items;
    ts_tile_breakpoints sharing;
    TS_TRY(traces_into(trace->path, &sharing));
    // One that has just been deleted may still have lines.
    TS_EACH (each, batch->traces)
        *TS_PUSH(ts_scratch, sharing) = *each;
    ts_strings columns = {0};
    *is_written = ts_output_file(trace->path);
    TS_EACH (each, sharing) {
        ts_trace_columns(*each, &columns);
        *is_written &= !(*each)->adds_to_file;
    }
    if (*is_written) {
        ts_text lines = {0};
        if (trace->destination == TS_TO_CSV)
            ts_add(&lines, ts_trace_heading(&columns));
        ts_add_trace_batch(&lines, batch, &columns);
        TS_TRY(ts_write_output(trace->path, KINDS[trace->destination], lines.data, lines.length));
    }
    TS_EACH (each, sharing)
        (*each)->adds_to_file = true;
    return NULL;
}

ts_error ts_write_trace_batch(const ts_trace_batch *batch) {
    const ts_tile_breakpoint *trace = *batch->traces.items;
    bool is_written = false;
    if (!trace->adds_to_file)
        TS_TRY(begin_file(batch, &is_written));
    if (is_written)
        return NULL;
    if (trace->destination == TS_TO_CSV && ts_output_file(trace->path))
        return add_rows(trace->path, batch);
    ts_text lines = {0};
    ts_strings columns = {0};
    ts_trace_columns(trace, &columns);
    ts_add_trace_batch(&lines, batch, &columns);
    return ts_append_output(trace->path, ts_string(&lines));
}

ts_error ts_trace_to_file(const ts_match *match, const ts_frame *place) {
    ts_trace_batch batch = ts_batch_of_match(match, place);
    return ts_write_trace_batch(&batch);
}
