#include "model/names.h"
#include "render/csv.h"
#include "render/grid.h"

static const char *extent_text(ts_dim3 extent, const char *noun) {
    const char *count = ts_plural(ts_volume(extent), noun);
    return ts_volume(extent) == extent.x ? count : ts_format("%s %s", count, ts_dim3_text(extent));
}

void ts_kernel_title(const ts_page *page, const ts_kernel *kernel) {
    const ts_launch *launch = kernel->sample->launch;
    ts_page_paragraph(
        page, 0,
        ts_format("Kernel %u, %s: %s of %s", kernel->number, ts_short_function(kernel->name, 40),
                  extent_text(launch->grid, "tile"), extent_text(launch->block, "thread")));
}

static void add_count(ts_table *table, uint64_t count) {
    ts_table_cell(table, count ? ts_format("%lu", count) : "", NULL);
}

static const char *place_text(const ts_thread_row *row, ts_grouping grouping) {
    if (row->is_scattered || !row->place.pc)
        return row->is_scattered ? "several places" : "";
    const char *place = ts_place_text(&row->place);
    return grouping == TS_BY_ADDRESS && row->place.line
               ? ts_format("0x%lx %s", row->place.pc, place)
               : place;
}

static void draw_thread_rows(const ts_page *page, const ts_thread_row *first,
                             const ts_thread_row *end, ts_grouping grouping) {
    bool any_flagged = false, any_frozen = false;
    for (const ts_thread_row *row = first; row < end; row++) {
        any_flagged |= row->flagged > 0;
        any_frozen |= row->frozen > 0;
    }
    ts_table table = {0};
    ts_table_heading(&table, "", false);
    ts_table_heading(&table, "count", true);
    ts_table_heading(&table, "status", false);
    if (any_flagged)
        ts_table_heading(&table, "flagged", true);
    if (any_frozen)
        ts_table_heading(&table, "frozen", true);
    ts_table_heading(&table, "place", false);
    ts_table_heading(&table, "threads", false);
    for (const ts_thread_row *row = first; row < end; row++) {
        ts_table_cell(&table, row->has_focus ? "*" : "", ts_highlight);
        add_count(&table, row->count);
        ts_table_cell(&table, ts_status_names[row->status], row->status >= TS_GONE ? ts_dim : NULL);
        if (any_flagged)
            add_count(&table, row->flagged);
        if (any_frozen)
            add_count(&table, row->frozen);
        ts_table_cell(&table, place_text(row, grouping), NULL);
        ts_table_cell(&table, row->members, NULL);
    }
    ts_kernel_title(page, first->kernel);
    ts_table_draw(page, &table);
}

void ts_threads_table(const ts_page *page, const ts_thread_rows *rows, ts_grouping grouping) {
    const ts_thread_row *first = rows->items;
    TS_EACH (row, *rows)
        if (row + 1 == rows->items + rows->count || row[1].kernel != row->kernel) {
            draw_thread_rows(page, first, row + 1, grouping);
            first = row + 1;
        }
    if (!rows->count)
        ts_add(page->text, "No thread is among those chosen.\n");
}

void ts_threads_json(ts_json *json, const ts_thread_rows *rows, ts_grouping grouping) {
    ts_json_open(json, "rows", '[');
    TS_EACH (row, *rows) {
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "count", row->count);
        ts_json_string(json, "status", ts_status_names[row->status]);
        ts_json_place(json, &row->place);
        if (grouping == TS_BY_ADDRESS && row->place.pc)
            ts_json_address(json, "address", row->place.pc);
        ts_json_count(json, "kernel", row->kernel->number);
        ts_json_string(json, "threads", row->members);
        ts_json_count(json, "flagged", row->flagged);
        ts_json_count(json, "frozen", row->frozen);
        ts_json_bool(json, "focused", row->has_focus);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

void ts_threads_csv(ts_text *csv, const ts_thread_rows *rows) {
    ts_add(csv, "kernel,count,status,function,file,line,threads");
    ts_csv_end_row(csv);
    TS_EACH (row, *rows) {
        ts_csv_count(csv, row->kernel->number);
        ts_csv_count(csv, row->count);
        ts_csv_text(csv, ts_status_names[row->status]);
        ts_csv_text(csv, row->place.function ?: "");
        ts_csv_text(csv, row->place.file ?: "");
        ts_csv_text(csv, row->place.line ? ts_format("%u", row->place.line) : "");
        ts_csv_text(csv, row->members);
        ts_csv_end_row(csv);
    }
}

static const char *grid_state_text(const ts_tile_row *row) {
    ts_text text = {0};
    for (ts_status status = 0; status < TS_STATUS_COUNT; status++)
        if (row->threads[status])
            ts_addf(&text, "%s%u %s", text.length ? ", " : "", row->threads[status],
                    ts_status_names[status]);
    if (row->flagged)
        ts_addf(&text, "; %u flagged", row->flagged);
    if (row->frozen)
        ts_addf(&text, "; %u frozen", row->frozen);
    return ts_string(&text);
}

static const char *places_text(const ts_tile_row *row) {
    ts_text text = {0};
    TS_EACH (place, row->places)
        if (text.length && place->line && ts_equal(place->file, place[-1].file))
            ts_addf(&text, ", %u", place->line);
        else
            ts_addf(&text, "%s%s", text.length ? ", " : "", ts_line_text(place));
    return ts_string(&text);
}

void ts_tiles_table(const ts_page *page, const ts_tile_rows *rows) {
    ts_table table = {0};
    TS_EACH (row, *rows) {
        if (!table.headings.count) {
            ts_table_heading(&table, "", false);
            ts_table_heading(&table, "count", true);
            ts_table_heading(&table, "tiles", false);
            ts_table_heading(&table, "threads in each", false);
            ts_table_heading(&table, "place", false);
        }
        ts_table_cell(&table, row->has_focus ? "*" : "", ts_highlight);
        add_count(&table, row->tile_count);
        ts_table_cell(&table, row->tiles, NULL);
        ts_table_cell(&table, grid_state_text(row), row->places.count ? NULL : ts_dim);
        ts_table_cell(&table, places_text(row), NULL);
        if (row + 1 == rows->items + rows->count || row[1].kernel != row->kernel) {
            ts_kernel_title(page, row->kernel);
            ts_table_draw(page, &table);
            table = (ts_table){0};
        }
    }
    if (!rows->count)
        ts_add(page->text, "No tile is among those chosen.\n");
}

void ts_tiles_json(ts_json *json, const ts_tile_rows *rows) {
    ts_json_open(json, "rows", '[');
    TS_EACH (row, *rows) {
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "kernel", row->kernel->number);
        ts_json_string(json, "tiles", row->tiles);
        ts_json_count(json, "count", row->tile_count);
        ts_json_open(json, "threads", '{');
        for (ts_status status = 0; status < TS_STATUS_COUNT; status++)
            ts_json_count(json, ts_status_names[status], row->threads[status]);
        ts_json_close(json, '}');
        ts_json_count(json, "flagged", row->flagged);
        ts_json_count(json, "frozen", row->frozen);
        ts_json_bool(json, "focused", row->has_focus);
        ts_json_frames(json, "places", &(ts_frames){row->places.items, row->places.count});
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}
