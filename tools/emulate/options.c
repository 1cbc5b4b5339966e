#include "tools/emulate/options.h"

enum { JSON, SARIF, HTML, RACES, SUPPRESS, KERNEL, TILE, KEEP_GOING };

// --races and those after it are about hazards.
const ts_tool_option ts_emulate_option_table[] = {
    [JSON] = {"--json", "FILE", "Write the findings as JSON."},
    [SARIF] = {"--sarif", "FILE", "Write the findings as SARIF, for code scanning."},
    [HTML] = {"--html", "FILE", "Write the findings as one self-contained page."},
    [RACES] = {"--races", NULL,
               "Also look for races, and for reads of memory that was never written."},
    [SUPPRESS] = {"--suppress", "FILE", "Hide the hazards that the file's rules match."},
    [KERNEL] = {"--kernel", "NAME",
                "Check only this kernel for hazards. The name may have `*` and `?`.",
                .repeats = true},
    [TILE] = {"--tile", "SET",
              "Check only these tiles, such as `5`, `0-31`, `1-31:2` or `2,0-3,*`.",
              .repeats = true},
    [KEEP_GOING] = {"--keep-going", NULL,
                    "Go on past a bad read, which gives zero and counts as a hazard."},
};
_Static_assert(TS_COUNT(ts_emulate_option_table) == TS_EMULATE_OPTION_COUNT,
               "options.h counts them");

static ts_error check_values(const ts_tool_option *option, const ts_strings *values) {
    if (!option->value)
        return NULL;
    TS_EACH (value, *values)
        if (!**value)
            return ts_errorf("%s needs a value that is not empty.", option->name);
    return values->count > 1 && !option->repeats
               ? ts_errorf("%s is given twice. It takes one file.", option->name)
               : NULL;
}

ts_error ts_read_emulate_options(const ts_command_line *line, ts_emulate_options *chosen) {
    const ts_strings *values = line->values;
    *chosen = (ts_emulate_options){
        .json = values[JSON],
        .sarif = values[SARIF],
        .html = values[HTML],
        .suppress = values[SUPPRESS],
        .kernels = values[KERNEL],
        .tiles = values[TILE],
        .keep_going = values[KEEP_GOING],
        .command = line->operands,
    };
    for (size_t index = 0; index < TS_EMULATE_OPTION_COUNT; index++) {
        TS_TRY(check_values(&ts_emulate_option_table[index], &values[index]));
        chosen->has_any |= values[index].count > 0;
        chosen->finds_races |= values[index].count && index >= RACES;
    }
    return *chosen->command ? NULL : ts_usage_error(line, "Name the program to run.");
}
