#include "render/csv.h"

#include <string.h>

static void separate(ts_text *csv) {
    if (csv->length && csv->data[csv->length - 1] != '\n')
        ts_add(csv, ",");
}

// A spreadsheet may trim spaces and quotes first, and takes the full-width signs too.
static bool begins_formula(const char *text) {
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    text += strspn(text, " \"");
    for (size_t index = 0; index < TS_COUNT(signs); index++)
        if (ts_starts_with(text, signs[index]))
            return true;
    return false;
}

void ts_csv_text(ts_text *csv, const char *text) {
    separate(csv);
    bool needs_quotes = !*text || strpbrk(text, ",\"\r\n");
    ts_add(csv, needs_quotes ? "\"" : "");
    ts_add(csv, begins_formula(text) || strspn(text, "\t\r\n") ? "'" : "");
    while (*text) {
        const char *start = text;
        if (ts_next_character(&text) == 0xfffd)
            ts_add(csv, "\ufffd");
        else
            ts_add_bytes(csv, start, text - start);
        ts_add(csv, *start == '"' ? "\"" : "");
        // Where the separator is a semicolon or a tab, a cell begins after each of these.
        ts_add(csv, strchr(";\t\r\n", *start) && begins_formula(text) ? "'" : "");
    }
    ts_add(csv, needs_quotes ? "\"" : "");
}

void ts_csv_count(ts_text *csv, uint64_t count) {
    separate(csv);
    ts_add_unsigned(csv, count);
}

void ts_csv_value(ts_text *csv, const ts_value *value, char radix) {
    if (!value->type || !ts_is_scalar(value->type) || radix == 'c') {
        ts_csv_text(csv, ts_value_text(value, radix));
        return;
    }
    separate(csv);
    if (radix)
        ts_add_value(csv, value, radix);
    else
        ts_add_number(csv, value);
}

void ts_csv_end_row(ts_text *csv) {
    ts_add(csv, "\r\n");
}
