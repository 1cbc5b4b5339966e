// Where a build runs its tools: a temporary folder that goes away on every path, Ctrl-C included.
#pragma once

#include "base/text.h"

#include <signal.h>

typedef struct {
    const char *folder;
    sigset_t outer_mask;
    unsigned file_count;
    bool is_verbose;
} ts_temporary_folder;

// A tool has failed, and has said why. Compare by address.
extern const ts_error ts_tool_failed;

ts_error ts_open_temporary_folder(ts_temporary_folder *temporary_folder);
void ts_close_temporary_folder(ts_temporary_folder *temporary_folder);
// A new path in the folder.
const char *ts_temporary(ts_temporary_folder *temporary_folder, const char *name);
// Its standard output goes to the file `output`, if that is not NULL.
ts_error ts_run_tool(const ts_temporary_folder *temporary_folder, ts_strings words,
                     const char *output);
// The same, with nothing shown.
ts_error ts_run_tool_silently(const ts_temporary_folder *temporary_folder, ts_strings words,
                              const char *output);

#define TS_ADD_WORDS(list, ...) ts_add_words(list, (const char *[]){__VA_ARGS__, NULL})
void ts_add_words(ts_strings *list, const char *const *words);
void ts_add_all(ts_strings *list, ts_strings words);
// NULL if it cannot be named.
const char *ts_working_folder(void);
