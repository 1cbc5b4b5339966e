#include "engine/freeze.h"
#include "commands/marked.h"

static ts_error change(ts_call *call, bool frozen) {
    TS_TRY(ts_set_frozen(call->selector, frozen, ts_given(call, TS_OPTION_OTHERS)));
    return ts_show_marked(call, ts_frozen(), "frozen");
}

static ts_error run_freeze(ts_call *call) {
    return change(call, true);
}

static ts_error run_thaw(ts_call *call) {
    return change(call, false);
}

const ts_command ts_freeze_command = {
    .name = "freeze",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(OTHERS),
    .summary = "Hold tiles still while the rest of the program runs.",
    .details =
        "Without a set it freezes the focused tile. A warp moves as one, so choosing any of its "
        "threads freezes all 32. A frozen tile that has not begun is held at the kernel's "
        "first instruction.\n"
        "When only frozen work is left, the prompt returns and says so. Freezing ends with the "
        "program, and at `kill`, `detach` and `run`.",
    .examples = {"", "0-7", "3 --thread 0-63", "--others"},
    .run = run_freeze,
};

const ts_command ts_thaw_command = {
    .name = "thaw",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(OTHERS),
    .summary = "Let frozen tiles run again.",
    .details = "Without a set it thaws the focused tile.",
    .examples = {"all", "3"},
    .run = run_thaw,
};
