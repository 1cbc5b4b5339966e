// The kinds of file that commands write, and how each is known by its content.
#pragma once

#include <stdbool.h>

typedef enum {
    TS_FILE_CSV,
    TS_FILE_PNG,
    TS_FILE_NPY,
    TS_FILE_PAGE,
    TS_FILE_REPORT,
    TS_FILE_FINDINGS,
    TS_FILE_SARIF,
    TS_FILE_SAVED,
    TS_FILE_TEXT_TRACE,
    TS_FILE_JSON_TRACE,
    TS_FILE_HISTORY,
    TS_FILE_COMPILED,
    TS_FILE_PREPROCESSED,
    TS_FILE_MAKE_RULES,
} ts_file_kind;

#define TS_SARIF_SCHEMA "https://json.schemastore.org/sarif-2.1.0.json"

enum { TS_FILE_START = 1 << 20 };

// A file's first TS_FILE_START bytes, with zeros after them or after its end.
typedef struct {
    const char *bytes;
    bool is_whole;
} ts_file_start;

bool ts_is_of_kind(ts_file_start start, ts_file_kind kind);
// "a PNG image".
const char *ts_kind_text(ts_file_kind kind);
