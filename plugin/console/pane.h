// A window on some lines of text: the source, or a table.
#pragma once

#include "base/text.h"

// Zero-initialised, it is closed.
typedef struct {
    ts_arena memory;
    const char *title; // NULL when it is closed.
    ts_strings headings, rows;
    // Rows, counted from 1; 0 for none. The mark is the focused thread's.
    size_t mark, cursor;

    size_t top, height; // The rows that were last shown.
    size_t wanted;      // A row to bring into view when next shown, or 0.
} console_pane;

// Replaces its text and keeps its position. A table's headings will not scroll.
void console_fill_pane(console_pane *pane, const char *title, const char *text, bool is_table);
void console_close_pane(console_pane *pane);
// The row comes into view if it is another than before.
void console_mark_row(console_pane *pane, size_t row);
void console_turn_page(console_pane *pane, bool forward);

// With its title.
size_t console_pane_need(const console_pane *pane);
// Appends exactly `height` lines of that width.
void console_draw_pane(console_pane *pane, size_t width, size_t height, bool is_active,
                       ts_strings *lines);
