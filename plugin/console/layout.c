#include "console/layout.h"

#include "console/screen.h"

enum {
    FEWEST_ROWS = 12,
    FEWEST_COLUMNS = 32,
    SIDE_BY_SIDE = 120, // Columns.
    LOWEST_PANE = 4,
    ROWS_ABOVE_RESULT = 3,
    GUTTER = 2,
};

console_pane console_panes[CONSOLE_PANES];
bool console_hides_panes;

static console_pane *const result = &console_panes[CONSOLE_RESULT];
static console_pane *const source = &console_panes[CONSOLE_SOURCE];
static console_pane *const tables = &console_panes[CONSOLE_TABLES];
static size_t chosen = CONSOLE_TABLES;
static bool has_left_result;

typedef TS_LIST(console_pane *) pane_list;

bool console_has_panes(void) {
    ts_screen screen = console_screen();
    return !console_hides_panes && screen.rows >= FEWEST_ROWS && screen.columns >= FEWEST_COLUMNS;
}

static size_t usual_height(void) {
    return console_screen().rows * 5 / 8;
}

size_t console_output_room(void) {
    return console_screen().rows - usual_height() - 2;
}

static size_t table_width(void) {
    size_t columns = console_screen().columns;
    return columns < SIDE_BY_SIDE ? columns : columns * 3 / 7;
}

size_t console_text_width(bool of_table) {
    return (of_table ? table_width() : console_screen().columns) - GUTTER;
}

console_pane *console_active_pane(void) {
    has_left_result = has_left_result && result->title;
    if (result->title && !has_left_result)
        return result;
    return console_panes[chosen].title ? &console_panes[chosen]
           : tables->title             ? tables
           : source->title             ? source
                                       : NULL;
}

void console_activate_next(void) {
    const console_pane *active = console_active_pane();
    if (!active)
        return;
    size_t next = active - console_panes;
    do
        next = (next + 1) % CONSOLE_PANES;
    while (!console_panes[next].title);
    has_left_result = next != CONSOLE_RESULT;
    chosen = has_left_result ? next : chosen;
}

// Drops tables that do not fit, but never the active one. Returns how many.
static size_t keep_what_fits(pane_list *panes, size_t height) {
    size_t dropped = 0;
    for (; panes->count > TS_MAX(height / LOWEST_PANE, 1); dropped++) {
        console_pane **last = &panes->items[--panes->count];
        if (*last == console_active_pane())
            last[-1] = *last;
    }
    return dropped;
}

// One above another. Each gets an equal share, or less if it needs less.
static size_t stack(pane_list panes, size_t width, size_t height, ts_strings *lines) {
    size_t dropped = keep_what_fits(&panes, height);
    size_t *heights = TS_NEW(ts_scratch, size_t, panes.count), left = height;
    for (size_t before = 0; left && left != before;) {
        before = left;
        for (size_t index = 0; left && index < panes.count; index++)
            if (heights[index] < console_pane_need(panes.items[index])) {
                heights[index]++;
                left--;
            }
    }
    heights[panes.count - 1] += left;
    for (size_t index = 0; index < panes.count; index++)
        console_draw_pane(panes.items[index], width, heights[index],
                          panes.items[index] == console_active_pane(), lines);
    return dropped;
}

// Returns how many panes found no room.
static size_t draw_source_and_tables(size_t height, ts_strings *lines) {
    size_t columns = console_screen().columns, width = table_width();
    bool is_beside = source->title && tables->title && width < columns;
    pane_list panes = {0};
    for (console_pane *pane = is_beside ? tables : source; pane < console_panes + CONSOLE_PANES;
         pane++)
        if (pane->title)
            *TS_PUSH(ts_scratch, panes) = pane;
    if (!panes.count)
        return 0;
    if (!is_beside)
        return stack(panes, columns, height, lines);
    ts_strings left = {0}, right = {0};
    console_draw_pane(source, columns - width - 1, height, source == console_active_pane(), &left);
    size_t dropped = stack(panes, width, height, &right);
    for (size_t row = 0; row < height; row++)
        *TS_PUSH(ts_scratch, *lines) = ts_format(
            "%s%s%s", left.items[row], console_styled(row ? "│" : "┬", ts_dim), right.items[row]);
    return dropped;
}

static const char *hints(size_t dropped, size_t width) {
    static const char *const most_useful_first[] = {
        "F1 help",  "Shift-←→ tile", "Shift-↑↓ thread", "F8 next",     "PgUp/PgDn page",
        "F3 pane",  "F7 step",       "F6 barrier",      "F5 continue", "F4 run to cursor",
        "F9 break", "F2 hide",       "Ctrl-D leave"};
    ts_text text = {0};
    if (dropped)
        ts_addf(&text, " %s (F3) ", ts_plural(dropped, "more pane"));
    for (size_t index = 0; index < TS_COUNT(most_useful_first); index++)
        if (ts_width(ts_string(&text)) + 1 + ts_width(most_useful_first[index]) <= width)
            ts_addf(&text, " %s ", most_useful_first[index]);
    return ts_trim(text.data, text.length);
}

void console_draw_panes(const char *message) {
    ts_strings lines = {0};
    ts_screen screen = console_screen();
    if (console_has_panes()) {
        size_t height = usual_height() - 1;
        if (result->title) {
            size_t room = screen.rows - ROWS_ABOVE_RESULT - 1;
            size_t spared = source->title || tables->title ? TS_MAX(room * 2 / 5, LOWEST_PANE) : 0;
            size_t taken = TS_MIN(console_pane_need(result), room - spared);
            console_draw_pane(result, screen.columns, taken, result == console_active_pane(),
                              &lines);
            height = TS_MIN(height, room - taken);
        }
        size_t dropped = draw_source_and_tables(height, &lines), width = screen.columns - 1;
        const char *bar = ts_fit(message ?: hints(dropped, width), width);
        *TS_PUSH(ts_scratch, lines) = console_styled(
            ts_format(" %s%*s", bar, (int)(width - ts_width(bar)), ""), message ? "1;7;31" : "2;7");
    }
    console_pin(&lines);
}

void console_close_panes(void) {
    for (size_t index = 0; index < CONSOLE_PANES; index++)
        console_close_pane(&console_panes[index]);
    chosen = CONSOLE_TABLES;
}
