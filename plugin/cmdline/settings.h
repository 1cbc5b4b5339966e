// The user's settings. `set tile`, `show tile` and `tile set` all derive from one table.
#pragma once

#include "base/text.h"

typedef enum {
    TS_SETTING_COLOUR,
    TS_SETTING_ASCII,
    TS_SETTING_ROWS,
    TS_SETTING_COLUMNS,
    TS_SETTING_TIMEOUT,
    TS_SETTING_GATES,
    TS_SETTING_EMULATE,
    TS_SETTING_DEBUG,
    TS_SETTING_COUNT
} ts_setting;

typedef struct {
    const char *name, *initial;
    const char *words;               // Those that it takes, separated by spaces.
    ts_error (*check)(const char *); // Of any other value; NULL if there is none.
    const char *summary, *details;
} ts_setting_spec;

extern const ts_setting_spec ts_settings[TS_SETTING_COUNT];

ts_error ts_setting_named(const char *name, ts_setting *setting);
const char *ts_setting_value(ts_setting setting);
// A failure leaves the value as it was.
ts_error ts_change_setting(ts_setting setting, const char *value);
// Of rows or columns: SIZE_MAX when unlimited, and `automatic` unless the user chose.
size_t ts_setting_size(ts_setting setting, size_t automatic);
ts_error ts_parse_seconds(const char *text, double *seconds);
// The text with Tilescope's own lines, bars and marks in ASCII, if the user wants that.
const char *ts_in_chosen_characters(const char *text);
