#include "model/names.h"
#include "render/grid.h"

static const char *margin_of(const ts_listed_line *line) {
    ts_text text = {0};
    const uint64_t counts[] = {line->here - line->waiting, line->waiting, line->calling};
    const char *const states[] = {"", " waiting", " in call"};
    for (size_t index = 0; index < TS_COUNT(counts); index++)
        if (counts[index])
            ts_addf(&text, "%s%lu%s", text.length ? ", " : "", counts[index], states[index]);
    if (line->has_faulted)
        ts_add(&text, text.length ? ", fault" : "fault");
    return ts_string(&text);
}

static void draw_unit(const ts_page *page, const ts_listed_unit *unit, bool is_code) {
    ts_table table = {0};
    ts_table_heading(&table, "", false);
    ts_table_heading(&table, "threads", true);
    ts_table_heading(&table, is_code ? "address" : "line", true);
    ts_table_heading(&table, is_code ? ts_short_function(unit->title, 40) : unit->title, false);
    TS_EACH (line, unit->lines) {
        if (line > unit->lines.items &&
            line[-1].position + (line[-1].size ?: unit->step) != line->position)
            for (int column = 0; column < 4; column++)
                ts_table_cell(&table, column == 2 ? "⋮" : "", ts_dim);
        const char *margin = margin_of(line);
        ts_table_cell(&table, line->has_focus ? "*" : "", ts_highlight);
        ts_table_cell(&table, margin, line->has_faulted ? ts_alarm : ts_highlight);
        ts_table_cell(&table, ts_format(is_code ? "0x%lx" : "%lu", line->position), ts_dim);
        ts_table_cell(&table, line->text ?: "", *margin ? ts_bold : NULL);
    }
    ts_table_draw(page, &table);
    if (unit->error)
        ts_page_paragraph(page, 0, unit->error->message);
}

void ts_listing_text(const ts_page *page, const ts_listing *listing) {
    TS_EACH (unit, listing->units)
        draw_unit(page, unit, listing->is_code);
    if (listing->unplaced)
        ts_page_paragraph(
            page, 0,
            ts_format(
                "%s in code %s.", ts_plural(listing->unplaced, "thread"),
                listing->is_code
                    ? "that cannot be read"
                    : "without line information. Build with -lineinfo, or use `tile disassemble`"));
    else if (!listing->units.count)
        ts_add(page->text, "No live thread is among those chosen.\n");
}

void ts_listing_json(ts_json *json, const ts_listing *listing) {
    ts_json_open(json, "rows", '[');
    TS_EACH (unit, listing->units)
        TS_EACH (line, unit->lines) {
            ts_json_open(json, NULL, '{');
            ts_json_string(json, listing->is_code ? "function" : "file", unit->title);
            if (listing->is_code)
                ts_json_address(json, "address", line->position);
            else
                ts_json_count(json, "line", line->position);
            if (line->text)
                ts_json_string(json, "text", line->text);
            else
                ts_json_value(
                    json, "text",
                    &(ts_value){.reason = ts_message(unit->error) ?: "past the end of the file"});
            ts_json_count(json, "count", line->here);
            ts_json_count(json, "waiting", line->waiting);
            ts_json_count(json, "in_call", line->calling);
            ts_json_bool(json, "focused", line->has_focus);
            ts_json_bool(json, "fault", line->has_faulted);
            ts_json_close(json, '}');
        }
    ts_json_close(json, ']');
    ts_json_count(json, "unplaced", listing->unplaced);
}
