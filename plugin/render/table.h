// Aligned text that fits the terminal, and says what it left out.
#pragma once

#include "base/text.h"

// Where text goes, and how much room it has.
typedef struct {
    ts_text *text;
    size_t columns, rows; // SIZE_MAX when unlimited.
    bool has_colour;
    bool shows_all; // The user gave --all.
} ts_page;

typedef struct {
    const char *text;
    const char *style; // One of those below, or NULL.
} ts_cell;

typedef TS_LIST(ts_cell) ts_cells;

// Zero-initialise one to use it. Add the headings, then the rows.
typedef struct {
    TS_LIST(struct ts_heading) headings;
    TS_LIST(ts_cells) rows;
    uint64_t rows_left_out; // By a caller that stopped adding them.
} ts_table;

struct ts_heading {
    const char *text;
    bool is_numeric; // Aligned right.
};

extern const char ts_bold[], ts_dim[], ts_highlight[], ts_alarm[];

void ts_table_heading(ts_table *table, const char *text, bool is_numeric);
// Fills the rows from left to right.
void ts_table_cell(ts_table *table, const char *text, const char *style);
void ts_table_draw(const ts_page *page, const ts_table *table);

// For the program, whose text goes to that descriptor, or to standard output.
ts_page ts_page_of_file(int file, ts_text *text);
ts_page ts_standard_output(ts_text *text);
void ts_page_styled(const ts_page *page, const char *text, const char *style);
// A sentence or more, wrapped at the page's width. Later lines are indented too.
void ts_page_paragraph(const ts_page *page, size_t indent, const char *text);
// "… 12 more rows (--all shows them)", unless `count` is 0.
void ts_page_left_out(const ts_page *page, uint64_t count, const char *noun);
