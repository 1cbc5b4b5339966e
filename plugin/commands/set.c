#include "cmdline/command.h"
#include "cmdline/settings.h"

#include <string.h>

static void show(ts_call *call, ts_setting first, ts_setting end) {
    if (call->json) {
        ts_json_open(call->json, "settings", '{');
        for (ts_setting setting = first; setting < end; setting++)
            ts_json_string(call->json, ts_settings[setting].name, ts_setting_value(setting));
        ts_json_close(call->json, '}');
        return;
    }
    ts_table table = {0};
    ts_table_heading(&table, "setting", false);
    ts_table_heading(&table, "value", false);
    ts_table_heading(&table, "meaning", false);
    for (ts_setting setting = first; setting < end; setting++) {
        ts_table_cell(&table, ts_settings[setting].name, NULL);
        ts_table_cell(&table, ts_setting_value(setting), NULL);
        ts_table_cell(&table, ts_settings[setting].summary, ts_dim);
    }
    // A low limit on rows must not hide the setting that lifts it.
    call->page.rows = SIZE_MAX;
    ts_table_draw(&call->page, &table);
}

static ts_error run_set(ts_call *call) {
    if (!*call->operand) {
        show(call, 0, TS_SETTING_COUNT);
        return NULL;
    }
    size_t length = strcspn(call->operand, " \t");
    const char *value = call->operand + length;
    ts_setting setting;
    TS_TRY(ts_setting_named(ts_substring(ts_scratch, call->operand, length), &setting));
    if (*value)
        TS_TRY(ts_change_setting(setting, value));
    if (!*value || call->json)
        show(call, setting, setting + 1);
    return NULL;
}

const ts_command ts_set_command = {
    .name = "set",
    .usage = "[NAME [VALUE]]",
    .operand = TS_WORDS,
    .keywords = "colour ascii rows columns timeout gates emulate debug",
    .options = TS_TAKES(ALL),
    .works_without_gpu = true,
    .summary = "Show the settings, or change one.",
    .details =
        "In GDB, `set tile NAME VALUE` and `show tile NAME` do the same. `colour` is auto, on "
        "or off; `ascii` is on or off; `rows` and `columns` are auto, unlimited or a number; "
        "`timeout` is in seconds; `debug` is on or off, and logs Tilescope's work to stderr.\n"
        "`gates` says which GPU code gets the checks that make tile breakpoints, traces and "
        "catches "
        "fast. With auto, code built with -G always gets them, and optimised code gets only those "
        "for what was asked before it loaded. With on, all code gets them all. With off, the next "
        "`run` is left untouched, and has no catches and no launch numbers.\n"
        "With `emulate on`, the next `run` starts a program that nvcc built on the CPU emulator, "
        "as "
        "`tilescope emulate` does. In GDB it takes the place of `set exec-wrapper`.",
    .examples = {"", "rows 20", "colour off", "emulate on"},
    .run = run_set,
};
