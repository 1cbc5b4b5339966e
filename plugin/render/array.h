// An array as text, data and a picture.
#pragma once

#include "engine/array.h"
#include "render/json.h"
#include "render/table.h"

// What it is and where it lies, then its range and what is odd in it.
void ts_array_title(const ts_page *page, const ts_array *array);
ts_error ts_array_text(const ts_page *page, const ts_array *array, char radix);
ts_error ts_array_json(ts_json *json, const ts_array *array);

// Each gives the contents of a file.
ts_error ts_array_csv(ts_text *file, const ts_array *array, char radix);
ts_error ts_array_npy(ts_text *file, const ts_array *array);
ts_error ts_array_png(ts_text *file, const ts_array *array);

// Long loops call this for each element, so that Ctrl-C ends them.
static inline ts_error ts_pace(uint64_t index) {
    return index % (1 << 16) ? NULL : ts_host->check_interrupt();
}
