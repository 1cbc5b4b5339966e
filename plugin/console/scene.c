#include "console/scene.h"

#include "base/entry.h"
#include "console/commands.h"
#include "console/layout.h"
#include "console/screen.h"
#include "engine/sources.h"
#include "model/names.h"
#include "render/grid.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *state; // Why there is no place to show, or NULL.
    ts_frame frame;    // The selected one.
    ts_thread focus;
    ts_grid_state grid_state; // Of the focused tile.
    ts_error error;           // From reading the focus or the grid state.
} scene;

static console_pane *const source = &console_panes[CONSOLE_SOURCE];

static struct {
    char prompt[256], source_file[PATH_MAX];
    size_t table_count;
    // While the displays are drawn: the focus, whose row is marked in each.
    struct {
        const char *tile; // NULL on the host.
        uint32_t thread;
        ts_dim3 block;
    } focus;
} shown;

const char *console_prompt(void) {
    return shown.prompt;
}

static scene look(void) {
    scene seen = {0};
    ts_host_state state = {0};
    ts_frames frames = {0};
    if (ts_host->state(&state))
        seen.state = "?";
    else if (!state.has_program)
        seen.state = "no program";
    else if (state.is_running)
        seen.state = "running";
    if (seen.state)
        return seen;
    if (!ts_symbols->describe(0, &frames) && frames.count)
        seen.frame = *frames.items;
    bool has_target;
    seen.error = ts_try_look(&has_target);
    if (has_target)
        seen.error = ts_focused_thread(&seen.focus);
    if (seen.focus.tile)
        seen.error = ts_read_grid_state(&(ts_selector){0}, console_has_panes(), &seen.grid_state);
    return seen;
}

static const char *prompt_for(const scene *seen, size_t width) {
    if (seen->state)
        return seen->state;
    const ts_tile *tile = seen->focus.tile;
    const char *line = seen->frame.line ? ts_format(" line %u", seen->frame.line) : "";
    if (!tile)
        return ts_format("%s %s%s", seen->error ? "?" : "host",
                         ts_fit(ts_short_function(seen->frame.function ?: "??", 20), 20), line);
    const char *name = seen->grid_state.kernels.count ? seen->grid_state.kernels.items->name : NULL;
    const char *kernel = ts_short_function(name ?: "??", width / 2);
    const char *index = ts_position_text(tile->index, tile->launch->grid);
    const char *thread = ts_position_text(seen->focus.thread, tile->launch->block);
    const char *spelt =
        ts_format("%s tile %s thread %s%s", ts_fit(kernel, width / 2), index, thread, line);
    if (ts_width(spelt) <= width)
        return spelt;
    return ts_format("%s %s/%s%s", ts_fit(kernel, width / 3), index, thread,
                     *line ? ts_format(":%u", seen->frame.line) : "");
}

static const char *source_title(const scene *seen) {
    const char *place = ts_place_text(&seen->frame);
    if (!seen->grid_state.kernels.count)
        return place;
    uint32_t counts[TS_STATUS_COUNT] = {0};
    TS_EACH (thread_group, seen->grid_state.thread_groups)
        counts[thread_group->status] += ts_mask_count(&thread_group->threads);
    ts_text text = {0};
    for (ts_status status = 0; status < TS_STATUS_COUNT; status++)
        if (counts[status])
            ts_addf(&text, "%s%u %s", text.length ? ", " : "", counts[status],
                    ts_status_names[status]);
    return ts_format("%s · %s: %s", place, ts_tile_text(seen->focus.tile), ts_string(&text));
}

// The selected frame's whole file, with the focused tile's threads.
static ts_error list_file(const scene *seen, ts_listed_unit *unit) {
    if (!seen->frame.file || !seen->frame.line)
        return ts_errorf("This code has no line information. %s",
                         seen->focus.tile ? "Build with -G or -lineinfo, or use `disassemble`."
                                          : "`up` selects its caller.");
    TS_TRY(seen->error);
    ts_listing listing = {0};
    if (seen->focus.tile)
        TS_TRY(ts_make_listing(&seen->grid_state, "", true, &listing));
    TS_EACH (each, listing.units)
        if (ts_equal(each->title, seen->frame.file)) {
            *unit = *each;
            return unit->error;
        }
    ts_strings lines = {0};
    TS_TRY(ts_source_lines(seen->frame.file, &lines));
    *unit = (ts_listed_unit){seen->frame.file, .step = 1};
    for (size_t index = 0; index < lines.count; index++)
        *TS_PUSH(ts_scratch, unit->lines) = (ts_listed_line){index + 1, lines.items[index]};
    return NULL;
}

// They take the listing's first column, which is empty.
static void mark_breakpoints(const char *file) {
    ts_breakpoints breakpoints = {0};
    if (ts_host->breakpoints(&breakpoints))
        return;
    TS_EACH (each, breakpoints) {
        ts_frames at;
        if (!each->address || ts_symbols->describe(each->address, &at) || !at.count ||
            !ts_equal(at.items->file, file) || at.items->line - 1 >= source->rows.count)
            continue;
        const char **row = &source->rows.items[at.items->line - 1];
        if (**row == ' ')
            *row = ts_keep(&source->memory,
                           ts_format("%s%s", console_styled("●", ts_alarm), *row + 1));
    }
}

static void show_source(const scene *seen) {
    ts_text text = {0};
    ts_listed_unit unit = {0};
    ts_error error = list_file(seen, &unit);
    const char *file = error ? "" : seen->frame.file;
    if (!ts_equal(file, shown.source_file))
        console_close_pane(source);
    snprintf(shown.source_file, sizeof shown.source_file, "%s", file);
    if (error) {
        size_t width = console_text_width(seen->focus.tile && console_panes[CONSOLE_TABLES].title);
        ts_page_paragraph(&(ts_page){&text, width}, 0, error->message);
        console_fill_pane(source, source_title(seen), ts_string(&text), false);
        return;
    }
    // The pane's own mark follows the selected frame, and its title stands for the headings.
    TS_EACH (line, unit.lines)
        line->has_focus = false;
    ts_listing_text(&(ts_page){&text, SIZE_MAX, SIZE_MAX, console_screen().has_colour},
                    &(ts_listing){.units = {&unit, 1}});
    console_fill_pane(source, source_title(seen), strchr(text.data, '\n') + 1, false);
    mark_breakpoints(file);
    console_mark_row(source, seen->frame.line);
}

// A table of the focused tile begins each row with its threads, which are written as a set.
static size_t row_of_focus(const console_pane *table) {
    if (!shown.focus.tile || !table->headings.count)
        return 0;
    const char *named = strstr(table->title, shown.focus.tile);
    const char *heading = table->headings.items[table->headings.count - 1];
    if (!named || isdigit(named[strlen(shown.focus.tile)]) ||
        !ts_starts_with(heading, ts_format("%s  ", console_styled("thread", ts_bold))))
        return 0;
    TS_EACH (row, table->rows) {
        ts_set threads = {0};
        if (!ts_set_parse(&threads, ts_substring(ts_scratch, *row, strcspn(*row, " "))) &&
            ts_set_has(&threads, shown.focus.thread, shown.focus.block))
            return row - table->rows.items + 1;
    }
    return 0;
}

static ts_error table_screen(ts_screen *screen) {
    *screen =
        (ts_screen){console_text_width(true), CONSOLE_TABLE_ROWS, console_screen().has_colour};
    return NULL;
}

// Each display is written whole, and begins with its number.
static ts_error take_table(const char *text) {
    if (!*text || CONSOLE_TABLES + shown.table_count == CONSOLE_PANES)
        return NULL;
    console_pane *table = &console_panes[CONSOLE_TABLES + shown.table_count++];
    if (table->title && strtoul(table->title, NULL, 10) != strtoul(text, NULL, 10))
        console_close_pane(table);
    size_t length = strcspn(text, "\n");
    const char *rest = text + length + (text[length] != '\0');
    if (*rest) {
        console_fill_pane(table, ts_substring(ts_scratch, text, length), rest, true);
    } else { // An error, which may be longer than a title.
        ts_text sentence = {0};
        length = strcspn(text, " ");
        ts_page_paragraph(&(ts_page){&sentence, console_text_width(true)}, 0,
                          ts_trim(text + length, strlen(text + length)));
        console_fill_pane(table, ts_substring(ts_scratch, text, length), sentence.data, false);
    }
    console_mark_row(table, row_of_focus(table));
    return NULL;
}

static void draw_displays(void *unused) {
    (void)unused;
    (void)console_commands->draw_displays(); // After Ctrl-C the remaining panes stay closed.
}

// The displays are drawn for a host that has a pane for its screen.
static void show_tables(const scene *seen) {
    const ts_host_ops *real = ts_host;
    ts_host_ops in_pane = *real;
    in_pane.screen = table_screen;
    in_pane.write = take_table;
    const ts_tile *tile = seen->focus.tile;
    shown.focus.tile = tile ? ts_format(" in %s", ts_tile_text(tile)) : NULL;
    shown.focus.block = tile ? tile->launch->block : (ts_dim3){0};
    shown.focus.thread = seen->focus.thread;
    console_commands->pin_displays(false);
    ts_host = &in_pane;
    ts_enter(draw_displays, NULL); // Running out of memory must not skip the next line.
    ts_host = real;
}

void console_observe(void) {
    scene seen = look();
    snprintf(shown.prompt, sizeof shown.prompt, "%s> ",
             prompt_for(&seen, TS_MIN(console_screen().columns * 5 / 8, 64)));
    bool is_shown = !seen.state && console_has_panes();
    shown.table_count = 0;
    if (is_shown) {
        show_source(&seen);
        (void)ts_host->restore_focus();
        show_tables(&seen);
    } else {
        console_close_pane(source);
    }
    for (size_t index = CONSOLE_TABLES + shown.table_count; index < CONSOLE_PANES; index++)
        console_close_pane(&console_panes[index]);
    (void)ts_host->restore_focus();
    console_commands->pin_displays(console_has_panes());
}

void console_move_cursor(bool down) {
    size_t row = (source->cursor ?: source->mark) + (down ? 1 : -1);
    if (source->mark && row >= 1 && row <= source->rows.count)
        source->cursor = source->wanted = row;
}

const char *console_cursor_location(void) {
    if (!source->mark)
        return NULL;
    return ts_format(strchr(shown.source_file, ' ') ? "'%s':%zu" : "%s:%zu", shown.source_file,
                     source->cursor ?: source->mark);
}
