// The views of the whole grid.
#include "render/grid.h"
#include "base/output.h"
#include "base/system.h"
#include "cmdline/command.h"
#include "commands/file_names.h"

#define VIEW_OPTIONS (TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(ALL))

static ts_error run_list(ts_call *call) {
    ts_grid_state grid_state;
    TS_TRY(ts_read_grid_state(&call->selector, false, &grid_state));
    ts_tile_rows rows = ts_merge_tiles(&grid_state);
    if (call->json)
        ts_tiles_json(call->json, &rows);
    else
        ts_tiles_table(&call->page, &rows);
    return NULL;
}

static ts_error read_grouping(const ts_call *call, ts_grouping *grouping) {
    static const char *const keys[] = {"line", "address", "status", "tile"};
    const char *key = ts_given(call, TS_OPTION_GROUP_BY) ?: keys[TS_BY_LINE];
    for (*grouping = 0; *grouping < TS_COUNT(keys); ++*grouping)
        if (ts_equal(key, keys[*grouping]))
            return NULL;
    return ts_errorf("Threads cannot be grouped by \"%s\". Give line, address, status or tile.",
                     ts_excerpt(key));
}

static ts_error run_threads(ts_call *call) {
    ts_grid_state grid_state;
    ts_grouping grouping;
    TS_TRY(read_grouping(call, &grouping));
    TS_TRY(ts_read_grid_state(&call->selector, false, &grid_state));
    ts_thread_rows rows = ts_merge_threads(&grid_state, grouping);
    const char *path;
    TS_TRY(ts_given_file(call, TS_OPTION_CSV, &path));
    if (path) {
        ts_text csv = {0};
        ts_threads_csv(&csv, &rows);
        TS_TRY(ts_write_output(path, TS_FILE_CSV, csv.data, csv.length));
    }
    if (call->json)
        ts_threads_json(call->json, &rows, grouping);
    else
        ts_threads_table(&call->page, &rows, grouping);
    return NULL;
}

static ts_error run_stacks(ts_call *call) {
    ts_grid_state grid_state;
    ts_stacks stacks;
    TS_TRY(ts_read_grid_state(&call->selector, true, &grid_state));
    TS_TRY(ts_build_stacks(&grid_state, ts_given(call, TS_OPTION_PIVOT), &stacks));
    if (call->json)
        ts_stacks_json(call->json, &stacks);
    else
        ts_stacks_text(&call->page, &stacks);
    return NULL;
}

static ts_error show_listing(ts_call *call, bool is_code) {
    ts_grid_state grid_state;
    ts_listing listing = {.is_code = is_code};
    TS_TRY(ts_read_grid_state(&call->selector, true, &grid_state));
    TS_TRY(ts_make_listing(&grid_state, call->operand, call->page.shows_all, &listing));
    if (call->json)
        ts_listing_json(call->json, &listing);
    else
        ts_listing_text(&call->page, &listing);
    return NULL;
}

static ts_error run_source(ts_call *call) {
    return show_listing(call, false);
}

static ts_error run_disassemble(ts_call *call) {
    return show_listing(call, true);
}

static ts_error run_triage(ts_call *call) {
    ts_triage triage;
    TS_TRY(ts_diagnose(&call->selector, false, &triage));
    if (ts_unmade_check(&triage))
        call->failure = ts_errorf("The triage is incomplete, because a check could not be made.");
    if (call->json)
        ts_triage_json(call->json, &triage);
    else
        ts_triage_text(&call->page, &triage);
    return NULL;
}

const ts_command ts_list_command = {
    .name = "list",
    .options = VIEW_OPTIONS,
    .whole_grid = true,
    .summary = "List the tiles, merging those that look alike.",
    .details =
        "Each row gives the status of a tile's threads, how many are flagged or frozen, and the "
        "lines they stand on. A `*` marks the focus.",
    .examples = {"", "--tile frozen"},
    .run = run_list,
};

const ts_command ts_threads_command = {
    .name = "threads",
    .options = VIEW_OPTIONS | TS_TAKES(GROUP_BY) | TS_TAKES(CSV),
    .whole_grid = true,
    .summary = "List all threads, merged by place and status.",
    .details =
        "A thread is `active` if its warp runs it next, `divergent` if its warp runs others first, "
        "or waits at a `barrier`, and is then shown on the barrier's line. The rest have `exited` "
        "or are `not-resident`, which means that their tile has not begun or is not known to have "
        "exited. The counts add up to the launch.",
    .examples = {"", "--group-by status", "--tile 3 --group-by address"},
    .run = run_threads,
};

const ts_command ts_stacks_command = {
    .name = "stacks",
    .options = VIEW_OPTIONS | TS_TAKES(PIVOT),
    .whole_grid = true,
    .summary = "Show all call stacks as one tree with thread counts.",
    .details = "Inlined calls are included, and a `*` marks the focused thread's path. Long "
               "template names "
               "are shortened, except with --all and in JSON.",
    .examples = {"", "--pivot helper"},
    .run = run_stacks,
};

const ts_command ts_source_command = {
    .name = "source",
    .usage = "[LOCATION]",
    .operand = TS_LOCATION,
    .options = VIEW_OPTIONS,
    .whole_grid = true,
    .summary = "List the source, with the threads at each line counted in the margin.",
    .details =
        "It shows the lines around the threads, or around the location. --all shows whole files.",
    .examples = {"", "--tile 3 ring_sum.cu:16"},
    .run = run_source,
};

const ts_command ts_disassemble_command = {
    .name = "disassemble",
    .usage = "[LOCATION]",
    .operand = TS_LOCATION,
    .options = VIEW_OPTIONS,
    .whole_grid = true,
    .summary = "List the machine code, with the threads at each instruction counted in the margin.",
    .details =
        "It shows the code around the threads and around a fault, or around the location. --all "
        "shows whole functions. Waiting threads are counted at their barrier, and threads in a "
        "call at the instruction that they will return to.",
    .examples = {"", "--all helper"},
    .run = run_disassemble,
};

const ts_command ts_triage_command = {
    .name = "triage",
    .options = TS_SELECTORS | TS_TAKES(ALL),
    .whole_grid = true,
    .summary = "Explain a hang or a fault, and suggest the next command.",
    .details =
        "It looks for faults, the race detector's hazards, stuck barriers, polling loops, and "
        "loops whose exit test nothing changes. Each finding is either known or suspected. One "
        "stop cannot show that a polling loop will never end, so those are suspicions. The "
        "selectors choose tiles, each of which is then judged whole.\n"
        "With no finding, it says what it checked. A check that it cannot make is reported, and "
        "fails the command.",
    .examples = {"", "--kernel 1"},
    .run = run_triage,
};
