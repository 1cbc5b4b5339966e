// CSV as RFC 4180 has it, safe to open in a spreadsheet.
#pragma once

#include "model/value.h"

// Each adds the comma that it needs, if any.
void ts_csv_text(ts_text *csv, const char *text);
void ts_csv_count(ts_text *csv, uint64_t count);
void ts_csv_value(ts_text *csv, const ts_value *value, char radix);
void ts_csv_end_row(ts_text *csv);
