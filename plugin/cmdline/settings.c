#include "cmdline/settings.h"

#include "base/log.h"
#include "cmdline/arguments.h"
#include "tilescope/scripting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 31, FEWEST_COLUMNS = 20 };

ts_error ts_parse_seconds(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !(*seconds > 0 && *seconds <= 86400))
        return ts_errorf("\"%s\" is not a time. Give seconds, above 0 and up to 86400.",
                         ts_excerpt(text));
    return NULL;
}

static ts_error check_seconds(const char *text) {
    return ts_parse_seconds(text, &(double){0});
}

static ts_error check_size(const char *text, uint32_t least) {
    uint32_t size;
    if (ts_parse_count(text, "size", &size) || size < least)
        return ts_errorf("\"%s\" is not a size. Give auto, unlimited or a whole number from %u.",
                         ts_excerpt(text), least);
    return NULL;
}

static ts_error check_rows(const char *text) {
    return check_size(text, 1);
}

static ts_error check_columns(const char *text) {
    return check_size(text, FEWEST_COLUMNS);
}

const ts_setting_spec ts_settings[TS_SETTING_COUNT] = {
    [TS_SETTING_COLOUR] = {"colour", "auto", "auto on off", NULL, "whether tile views use colour",
                           "With auto, only commands typed at a terminal do, and NO_COLOR and the "
                           "debugger's own style setting turn it off."},
    [TS_SETTING_ASCII] = {"ascii", "off", "on off", NULL, "whether tile views draw in ASCII",
                          "It replaces lines, bars and marks. Names and source stay as they are."},
    [TS_SETTING_ROWS] = {"rows", "auto", "auto unlimited", check_rows,
                         "the most rows that a tile view shows",
                         "With auto it fits the terminal, and shows 100 without one."},
    [TS_SETTING_COLUMNS] = {"columns", "auto", "auto unlimited", check_columns,
                            "the width that a tile view fits",
                            "With auto it fits the terminal, and is unlimited without one."},
    [TS_SETTING_TIMEOUT] = {"timeout", "2", "", check_seconds,
                            "the seconds that a tile run gives a loop which may be waiting",
                            "--timeout overrides it for one command."},
    [TS_SETTING_GATES] = {"gates", "auto", "auto on off", NULL,
                          "which GPU code gets gates as it loads",
                          "With auto, code built with -G always does, and optimised code only for "
                          "what was asked before it loaded. Catches and --launch need gates."},
    [TS_SETTING_EMULATE] = {"emulate", "off", "on off", NULL,
                            "whether `run` starts the program on the CPU emulator",
                            "It needs no GPU. Build with -G for variables, or with -lineinfo for "
                            "lines."},
    [TS_SETTING_DEBUG] = {"debug", "off", "on off", NULL,
                          "whether Tilescope logs its calls to the debugger and the GPU",
                          "The log goes to stderr. Send it with a report of a hang or a crash."},
};

// Empty until it is changed.
static char values[TS_SETTING_COUNT][LONGEST_VALUE + 1];

ts_error ts_setting_named(const char *name, ts_setting *setting) {
    ts_text names = {0};
    for (*setting = 0; *setting < TS_SETTING_COUNT; ++*setting) {
        if (ts_equal(ts_settings[*setting].name, name))
            return NULL;
        ts_addf(&names, "%s%s", *setting ? ", " : "", ts_settings[*setting].name);
    }
    return ts_errorf("There is no setting \"%s\". Choose one of: %s.", ts_excerpt(name),
                     names.data);
}

const char *ts_setting_value(ts_setting setting) {
    return *values[setting] ? values[setting] : ts_settings[setting].initial;
}

ts_error ts_change_setting(ts_setting setting, const char *value) {
    const ts_setting_spec *spec = &ts_settings[setting];
    value = ts_trim(value, strlen(value));
    if (strlen(value) > LONGEST_VALUE)
        return ts_errorf("A setting's value is at most %d characters long.", LONGEST_VALUE);
    bool is_word = *value && !strchr(value, ' ') &&
                   strstr(ts_format(" %s ", spec->words), ts_format(" %s ", value));
    if (!is_word && !spec->check)
        return ts_errorf("\"%s\" is not a value of %s. Give one of: %s.", ts_excerpt(value),
                         spec->name, spec->words);
    TS_TRY(is_word ? NULL : spec->check(value));
    TS_TRY(ts_scripting->show_setting(spec->name, value));
    snprintf(values[setting], sizeof *values, "%s", value);
    if (setting == TS_SETTING_DEBUG)
        ts_is_logging = ts_equal(value, "on");
    return NULL;
}

size_t ts_setting_size(ts_setting setting, size_t automatic) {
    const char *value = ts_setting_value(setting);
    return ts_equal(value, "unlimited") ? SIZE_MAX : strtoul(value, NULL, 10) ?: automatic;
}

const char *ts_in_chosen_characters(const char *text) {
    // One column for one, so that tables stay aligned.
    static const char drawn[] = "…⋮·│├└─▁▂▃▄▅▆▇█→←↑↓●┬", plain[] = "~:.|+`-_,-:=+*#><^v*+";
    if (!ts_equal(ts_setting_value(TS_SETTING_ASCII), "on"))
        return text;
    ts_text converted = {0};
    while (*text) {
        const char *start = text, *glyphs = drawn, *stand_in = plain;
        int32_t character = ts_next_character(&text);
        while (character > '~' && *stand_in && ts_next_character(&glyphs) != character)
            stand_in++;
        bool is_drawn = character > '~' && *stand_in;
        ts_add_bytes(&converted, is_drawn ? stand_in : start, is_drawn ? 1 : text - start);
    }
    return ts_string(&converted);
}
