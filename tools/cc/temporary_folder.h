// Where a build runs its tools: a temporary folder that goes away on every path, Ctrl-C included.
#pragma once

#include "base/text.h"

#include <signal.h>

typedef struct {
    const char *folder;
    sigset_t outer_mask;
    unsigned file_count;
    bool is_verbose;
} ts_workshop;

// A tool has failed, and has said why. Compare by address.
extern const char ts_tool_failed[];

ts_error ts_open_workshop(ts_workshop *workshop);
void ts_close_workshop(ts_workshop *workshop);
// A new path in the folder.
const char *ts_temporary(ts_workshop *workshop, const char *name);
// Its standard output goes to the file `output`, if that is not NULL.
ts_error ts_run_tool(const ts_workshop *workshop, ts_strings words, const char *output);
// The same, with nothing shown.
ts_error ts_run_tool_silently(const ts_workshop *workshop, ts_strings words, const char *output);

#define TS_ADD_WORDS(list, ...) ts_add_words(list, (const char *[]){__VA_ARGS__, NULL})
void ts_add_words(ts_strings *list, const char *const *words);
void ts_add_all(ts_strings *list, ts_strings words);
