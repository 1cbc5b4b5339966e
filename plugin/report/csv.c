#include "report/csv.h"

#include <string.h>

static void separate(ts_text *csv) {
    if (csv->length && csv->data[csv->length - 1] != '\n')
        ts_add(csv, ",");
}

void ts_csv_text(ts_text *csv, const char *text) {
    separate(csv);
    // A spreadsheet would run text that begins with one of these as a formula.
    bool looks_like_formula = *text && strchr("=+-@\t\r", *text);
    bool needs_quotes = !*text || strpbrk(text, ",\"\r\n");
    ts_add(csv, needs_quotes ? "\"" : "");
    ts_add(csv, looks_like_formula ? "'" : "");
    for (; *text; text++) {
        ts_add_bytes(csv, text, 1);
        ts_add(csv, *text == '"' ? "\"" : "");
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
