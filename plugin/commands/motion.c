// The commands that move one tile.
#include "commands/command.h"
#include "report/run.h"

#include <stdlib.h>

static ts_error read_patience(const ts_call *call, double *seconds) {
    const char *text = ts_given(call, TS_OPTION_TIMEOUT) ?: "2";
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !(*seconds > 0 && *seconds <= 86400))
        return ts_errorf("\"%s\" is not a time. Give seconds, above 0 and up to 86400.",
                         ts_excerpt(text));
    return NULL;
}

static ts_error run_to(ts_call *call) {
    double patience;
    ts_run_report report;
    TS_TRY(read_patience(call, &patience));
    TS_TRY(ts_run_to(&call->selector, call->operand, patience, &report));
    call->moved = TS_PROGRAM_MOVED;
    if (call->json)
        ts_run_json(call->json, &report);
    else
        ts_run_text(&call->page, &report);
    return NULL;
}

#define MOTION_OPTIONS (TS_TAKES(TILE) | TS_TAKES(KERNEL) | TS_TAKES(TIMEOUT) | TS_TAKES(ALL))

const ts_command ts_run_to_command = {
    .name = "run-to",
    .usage = "[LOCATION]",
    .operand = TS_LOCATION,
    .options = MOTION_OPTIONS,
    .summary = "Run the focused tile until all its threads stand at a location.",
    .details =
        "No other tile moves. Without a location it runs to the cursor: the line last given to "
        "`list`. Threads that already stand there stay.\n"
        "A warp stops as soon as any of its threads arrives, so a line in one arm of a branch "
        "gives a partial outcome. The run also ends at a breakpoint, at a fault, at Ctrl-C, "
        "and when the tile waits for one that is standing still.",
    .examples = {"ring_sum.cu:16", "--tile 7 helper", ""},
    .run = run_to,
};
