#include "console/pane.h"

#include "console/screen.h"

#include <string.h>

enum { MOST_HEADINGS = 3, CONTEXT = 2 };

// Sentences above a table have single spaces, and its first line has gaps between the columns.
static size_t count_headings(const ts_strings *lines) {
    for (size_t index = 0; index < TS_MIN(lines->count, MOST_HEADINGS); index++)
        if (strstr(lines->items[index], "  "))
            return index + 1;
    return 0;
}

void console_fill_pane(console_pane *pane, const char *title, const char *text, bool is_table) {
    ts_arena_clear(&pane->memory);
    pane->title = ts_keep(&pane->memory, title);
    ts_strings given = ts_lines(text), lines = {0};
    TS_EACH (line, given)
        *TS_PUSH(&pane->memory, lines) = ts_keep(&pane->memory, *line);
    size_t headings = is_table ? count_headings(&lines) : 0;
    pane->headings = (ts_strings){lines.items, headings};
    pane->rows =
        (ts_strings){headings ? lines.items + headings : lines.items, lines.count - headings};
}

void console_close_pane(console_pane *pane) {
    ts_arena_clear(&pane->memory);
    *pane = (console_pane){0};
}

void console_mark_row(console_pane *pane, size_t row) {
    if (row != pane->mark) {
        pane->mark = pane->wanted = row;
        pane->cursor = 0;
    }
}

void console_turn_page(console_pane *pane, bool forward) {
    pane->top = forward ? pane->top + pane->height : pane->top - TS_MIN(pane->top, pane->height);
}

size_t console_pane_need(const console_pane *pane) {
    return 1 + pane->headings.count + pane->rows.count;
}

// A row near the window scrolls it as little as can be, and one far away is centred.
static void bring_into_view(console_pane *pane, size_t index) {
    size_t context = TS_MIN(CONTEXT, (pane->height - 1) / 2);
    if (index + CONTEXT < pane->top || index >= pane->top + pane->height + CONTEXT)
        pane->top = index - TS_MIN(index, pane->height / 2);
    else if (index < pane->top + context)
        pane->top = index - TS_MIN(index, context);
    else if (index + context >= pane->top + pane->height)
        pane->top = index + context + 1 - pane->height;
}

static void scroll(console_pane *pane, size_t height) {
    size_t kept = pane->cursor ?: pane->mark;
    bool was_in_view = kept > pane->top && kept <= pane->top + pane->height;
    if (height != pane->height && was_in_view)
        pane->top = kept - 1 - TS_MIN(kept - 1, height / 2);
    pane->height = height;
    if (pane->wanted && height)
        bring_into_view(pane, pane->wanted - 1);
    pane->wanted = 0;
    pane->top = TS_MIN(pane->top, pane->rows.count - TS_MIN(pane->rows.count, height));
}

static const char *title_line(const console_pane *pane, size_t width, bool is_active) {
    const char *position =
        pane->rows.count <= pane->height
            ? ""
            : ts_format(is_active ? " [%zu-%zu of %zu] " : " %zu-%zu of %zu ", pane->top + 1,
                        pane->top + pane->height, pane->rows.count);
    size_t room = width - TS_MIN(width, strlen(position) + 4);
    const char *title = ts_fit(pane->title, room);
    ts_text rule = {0};
    ts_add_repeated(&rule, "─", room - TS_MIN(room, ts_width(title)));
    return ts_format("%s %s %s%s%s", console_styled("─", ts_dim), console_styled(title, "1;36"),
                     console_styled(ts_string(&rule), ts_dim),
                     console_styled(position, is_active ? ts_bold : ts_dim),
                     console_styled("─", ts_dim));
}

static const char *row_line(const console_pane *pane, size_t row) {
    if (row > pane->rows.count)
        return "";
    const char *gutter = row == pane->mark     ? console_styled("→", "1;32")
                         : row == pane->cursor ? console_styled(">", "1;7")
                                               : " ";
    return ts_format("%s %s", gutter, pane->rows.items[row - 1]);
}

void console_draw_pane(console_pane *pane, size_t width, size_t height, bool is_active,
                       ts_strings *lines) {
    // Headings give way before the last row does.
    size_t room = height - 1, headings = pane->headings.count;
    headings = TS_MIN(headings, room - (room && pane->rows.count));
    scroll(pane, room - headings);
    *TS_PUSH(ts_scratch, *lines) = console_sized(title_line(pane, width, is_active), width);
    for (size_t index = pane->headings.count - headings; index < pane->headings.count; index++)
        *TS_PUSH(ts_scratch, *lines) =
            console_sized(ts_format("  %s", pane->headings.items[index]), width);
    for (size_t row = pane->top + 1; row <= pane->top + pane->height; row++)
        *TS_PUSH(ts_scratch, *lines) = console_sized(row_line(pane, row), width);
}
