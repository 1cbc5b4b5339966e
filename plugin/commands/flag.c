#include "cmdline/saved.h"
#include "commands/marked.h"
#include "engine/waiting_flags.h"

static ts_error change_by_name(ts_call *call, bool flagged) {
    const ts_selector *selector = &call->selector;
    const ts_set *tiles = &selector->tiles, *threads = &selector->threads;
    if (!tiles->given || tiles->flagged || tiles->frozen || threads->flagged || threads->frozen ||
        selector->has_kernel || selector->where || selector->flagged)
        return ts_errorf(
            "--in-kernel chooses by index alone. Give a set of tiles, and perhaps --thread.");
    ts_add_waiting_flag((ts_waiting_flag){ts_given(call, TS_OPTION_IN_KERNEL), ts_saved_line(call),
                                          *tiles, *threads, .marks = flagged,
                                          .inverted = ts_given(call, TS_OPTION_OTHERS)});
    // A saved file may have thousands of these lines, and the next look places them all.
    if (ts_given(call, TS_OPTION_SAVED))
        return NULL;
    TS_TRY(ts_offer_waiting_flags());
    bool waits = ts_waiting_flags().count;
    if (call->json)
        ts_json_bool(call->json, "waiting", waits);
    else if (waits)
        ts_addf(call->page.text, "Flags wait for a launch of %s.\n",
                ts_excerpt(ts_given(call, TS_OPTION_IN_KERNEL)));
    return waits ? NULL : ts_show_marked(call, ts_flagged(), "flagged");
}

static bool names_whole_tiles(const ts_selector *selector) {
    return (!selector->threads.given || selector->threads.all) && !selector->where &&
           !selector->flagged && !selector->tiles.flagged && !selector->tiles.frozen;
}

static ts_error change(ts_call *call, bool flagged) {
    if (ts_given(call, TS_OPTION_IN_KERNEL))
        return change_by_name(call, flagged);
    ts_selector selector = call->selector;
    bool is_bare = !selector.threads.given && !selector.where && !selector.has_kernel;
    bool others = ts_given(call, TS_OPTION_OTHERS);
    if (!flagged && !others && is_bare && (!selector.tiles.given || selector.tiles.all)) {
        ts_marks_clear(ts_flagged());
        ts_clear_waiting_flags();
    } else {
        ts_region region;
        ts_named_launches running;
        TS_TRY(ts_look() ?: ts_place_waiting_flags());
        TS_TRY(ts_choose_region(selector, others, &region));
        // A later launch may have larger tiles.
        TS_EACH (patch, region)
            if (names_whole_tiles(&selector))
                patch->threads = ts_mask_first(TS_TILE_THREADS);
        TS_TRY(ts_find_running_kernels(&running));
        ts_marks_change(ts_flagged(), &region, flagged, others);
        ts_marks_prolong(ts_flagged(), &running);
    }
    return ts_show_marked(call, ts_flagged(), "flagged");
}

static ts_error run_flag(ts_call *call) {
    return change(call, true);
}

static ts_error run_unflag(ts_call *call) {
    return change(call, false);
}

#define FLAG_OPTIONS                                                                               \
    (TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(OTHERS) | TS_TAKES(IN_KERNEL) | TS_TAKES(SAVED))

const ts_command ts_flag_command = {
    .name = "flag",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = FLAG_OPTIONS,
    .works_without_gpu = true,
    .summary = "Mark threads, for --flagged and for the set `flagged`.",
    .details = "Without a set it flags threads of the focused tile or, with --where, of the whole "
               "grid. The condition is tested once, now. Flags last until the program ends: each "
               "later launch of the same kernel has them at the same indices. With --in-kernel "
               "they can be set before it runs.",
    .examples = {"3 --thread 0-7", "--where \"sum != sum\""},
    .run = run_flag,
};

const ts_command ts_unflag_command = {
    .name = "unflag",
    .usage = "[SET]",
    .operand = TS_SET,
    .options = FLAG_OPTIONS,
    .works_without_gpu = true,
    .summary = "Remove flags: those of the chosen threads, or all.",
    .examples = {"", "3"},
    .run = run_unflag,
};
