#include "render/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

const char ts_bold[] = "1", ts_dim[] = "2", ts_highlight[] = "1;33", ts_alarm[] = "1;31";

enum { GAP = 2, NARROWEST = 12 };

ts_page ts_page_of_file(int file, ts_text *text) {
    struct winsize size = {0};
    bool is_terminal = !ioctl(file, TIOCGWINSZ, &size);
    bool wants_colour = !*(getenv("NO_COLOR") ?: "") && !ts_equal(getenv("TERM"), "dumb");
    return (ts_page){text, size.ws_col ?: SIZE_MAX, SIZE_MAX, is_terminal && wants_colour};
}

ts_page ts_standard_output(ts_text *text) {
    return ts_page_of_file(STDOUT_FILENO, text);
}

void ts_page_styled(const ts_page *page, const char *text, const char *style) {
    if (style && page->has_colour)
        ts_addf(page->text, "\033[%sm%s\033[0m", style, text);
    else
        ts_add(page->text, text);
}

void ts_page_paragraph(const ts_page *page, size_t indent, const char *text) {
    size_t used = 0;
    for (text = ts_fit(text, SIZE_MAX); *text; text = ts_skip_space(text)) {
        const char *word = ts_substring(ts_scratch, text, strcspn(text, " "));
        if (used && used + 1 + ts_width(word) >= page->columns) {
            ts_add(page->text, "\n");
            used = 0;
        }
        size_t space = used ? 1 : indent;
        ts_add_repeated(page->text, " ", space);
        ts_add(page->text, word);
        used += space + ts_width(word);
        text += strlen(word);
    }
    ts_add(page->text, "\n");
}

void ts_page_left_out(const ts_page *page, uint64_t count, const char *noun) {
    if (count)
        ts_addf(page->text, "… %lu more %s%s (--all shows %s)\n", count, noun,
                count == 1 ? "" : "s", count == 1 ? "it" : "them");
}

void ts_table_heading(ts_table *table, const char *text, bool is_numeric) {
    *TS_PUSH(ts_scratch, table->headings) = (struct ts_heading){text, is_numeric};
}

void ts_table_cell(ts_table *table, const char *text, const char *style) {
    if (!table->rows.count ||
        table->rows.items[table->rows.count - 1].count == table->headings.count)
        (void)TS_PUSH(ts_scratch, table->rows);
    ts_cells *row = &table->rows.items[table->rows.count - 1];
    *TS_PUSH(ts_scratch, *row) = (ts_cell){text, style};
}

// Narrows the widest columns, and then drops the last ones. Returns how many remain.
static size_t fit_columns(size_t *widths, size_t count, size_t room) {
    size_t least = 0, kept = 0, total = 0;
    for (; kept < count; kept++) {
        least += TS_MIN(widths[kept], NARROWEST) + GAP;
        if (kept && least - GAP >= room)
            break;
        widths[kept] = TS_MIN(widths[kept], room);
        total += widths[kept] + GAP;
    }
    for (; total - GAP >= room && total > GAP + 1; total--) {
        size_t *widest = widths;
        for (size_t *width = widths; width < widths + kept; width++)
            widest = *width > *widest ? width : widest;
        --*widest;
    }
    return kept;
}

static bool draw_row(const ts_page *page, const ts_table *table, const ts_cell *cells,
                     const size_t *widths, size_t count) {
    bool cut = false;
    size_t pending = 0; // Spaces wait for the next text, so that no line ends in them.
    for (size_t column = 0; column < count; column++) {
        const char *text = ts_fit(cells[column].text, widths[column]);
        size_t padding = widths[column] - TS_MIN(ts_width(text), widths[column]);
        bool is_numeric = table->headings.items[column].is_numeric;
        cut |= ts_width(cells[column].text) > widths[column];
        pending += is_numeric ? padding : 0;
        if (*text) {
            ts_add_repeated(page->text, " ", pending);
            ts_page_styled(page, text, cells[column].style);
            pending = 0;
        }
        pending += GAP + (is_numeric ? 0 : padding);
    }
    ts_add(page->text, "\n");
    return cut;
}

void ts_table_draw(const ts_page *page, const ts_table *table) {
    size_t count = table->headings.count, rows = TS_MIN(table->rows.count, page->rows);
    size_t *widths = TS_NEW(ts_scratch, size_t, count);
    ts_cell *headings = TS_NEW(ts_scratch, ts_cell, count);
    for (size_t column = 0; column < count; column++) {
        headings[column] = (ts_cell){table->headings.items[column].text, ts_bold};
        widths[column] = ts_width(headings[column].text);
        for (size_t row = 0; row < rows; row++)
            widths[column] =
                TS_MAX(widths[column], ts_width(table->rows.items[row].items[column].text));
    }
    size_t kept = fit_columns(widths, count, page->columns);
    bool cut = draw_row(page, table, headings, widths, kept);
    for (size_t row = 0; row < rows; row++)
        cut |= draw_row(page, table, table->rows.items[row].items, widths, kept);
    ts_page_left_out(page, table->rows.count - rows + table->rows_left_out, "row");
    ts_page_left_out(page, count - kept, "column");
    if (cut && kept == count)
        ts_add(page->text, "… marks text that was cut to fit (--all shows it)\n");
}
