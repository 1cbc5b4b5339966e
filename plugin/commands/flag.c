#include "commands/marked.h"

static ts_error change(ts_call *call, bool flagged) {
    ts_selector selector = call->selector;
    bool is_bare = !selector.threads.given && !selector.where && !selector.has_kernel;
    bool others = ts_given(call, TS_OPTION_OTHERS);
    if (!flagged && !others && is_bare && (!selector.tiles.given || selector.tiles.all)) {
        ts_marks_clear(&ts_flagged);
    } else {
        ts_region region;
        TS_TRY(ts_choose_region(selector, others, &region));
        ts_marks_change(&ts_flagged, &region, flagged, others);
    }
    return ts_show_marked(call, &ts_flagged, "flagged");
}

static ts_error run_flag(ts_call *call) {
    return change(call, true);
}

static ts_error run_unflag(ts_call *call) {
    return change(call, false);
}

const ts_command ts_flag_command = {
    .name = "flag",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(OTHERS),
    .summary = "Mark threads, for --flagged and for the set `flagged`.",
    .details = "Without a set it flags threads of the focused tile or, with --where, of the whole "
               "grid. The "
               "condition is tested once, now. Flags last until the program ends.",
    .examples = {"3 --thread 0-7", "--where \"sum != sum\""},
    .run = run_flag,
};

const ts_command ts_unflag_command = {
    .name = "unflag",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(OTHERS),
    .summary = "Remove flags: those of the chosen threads, or all.",
    .examples = {"", "3"},
    .run = run_unflag,
};
