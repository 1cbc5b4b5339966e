#include "commands/sets.h"
#include "expr/gate_frames.h"
#include "expr/lexer.h"
#include "expr/stack_classes.h"
#include "model/names.h"
#include "tilescope/scripting.h"
#include "tilescope/session.h"

#include <string.h>

enum { MOST_THREADS = 65536, MOST_OUTPUT = 256 << 20, NO_FRAME = -1 };

// One chosen thread. It points to nothing of the target's, which the command may open anew.
typedef struct {
    uint64_t tile;
    uint32_t thread;
    ts_slot slot;
    int level;
} visit;

// The threads that gave one output, or one error.
typedef struct {
    const char *text;
    bool is_error;
    uint64_t count;
    ts_members members;
    uint64_t open_tile; // The last tile, whose threads are not among the members yet.
    ts_mask open_threads;
} answer;

typedef struct {
    const char *command, *function;
    ts_dim3 block;
    TS_LIST(visit) visits;
    TS_LIST(answer *) answers;
    ts_map by_text[2];
    uint64_t failed, bytes;
} apply_state;

typedef struct {
    bool on_host;
    ts_launch_id launch;
    uint64_t tile;
    uint32_t thread, level;
} saved_focus;

static ts_error find_level(const char *function, ts_stack_class *stack_class, int *level) {
    ts_frames frames;
    TS_TRY(ts_stack_class_frames(stack_class, &frames));
    for (*level = 0; (size_t)*level < frames.count; ++*level)
        if (ts_names_function(function, frames.items[*level].function))
            return NULL;
    *level = NO_FRAME;
    return NULL;
}

static ts_error plan_tile(apply_state *job, const ts_pick *pick) {
    int levels[TS_TILE_THREADS] = {0};
    ts_stack_groups stack_groups = {0};
    if (job->function)
        TS_TRY(ts_find_stack_groups(ts_scratch, pick->tile, &pick->threads, &stack_groups));
    else
        TS_EACH_THREAD (thread, &pick->threads)
            TS_TRY(ts_shown_level(pick->tile, thread, (uint32_t *)&levels[thread]));
    TS_EACH (stack_group, stack_groups)
        TS_EACH_THREAD (thread, &stack_group->threads)
            TS_TRY(find_level(job->function, stack_group->stack_class, &levels[thread]));
    job->block = pick->tile->launch->block;
    TS_EACH_THREAD (thread, &pick->threads)
        *TS_PUSH(ts_scratch, job->visits) =
            (visit){pick->tile->index, thread, ts_thread_slot(pick->tile, thread), levels[thread]};
    return NULL;
}

static void close_tile(answer *group) {
    if (!ts_mask_empty(&group->open_threads))
        ts_members_add(&group->members, group->open_tile, &group->open_threads);
    group->open_threads = (ts_mask){0};
}

static void record(apply_state *job, const visit *from, const char *text, bool is_error) {
    size_t length = strlen(text);
    answer **group = (answer **)ts_map_at(ts_scratch, &job->by_text[is_error], text, length);
    if (!*group) {
        *group = *TS_PUSH(ts_scratch, job->answers) = TS_NEW(ts_scratch, answer, 1);
        **group = (answer){text, is_error};
    }
    if ((*group)->open_tile != from->tile)
        close_tile(*group);
    (*group)->open_tile = from->tile;
    ts_mask_add(&(*group)->open_threads, from->thread);
    (*group)->count++;
    job->failed += is_error;
    job->bytes += length;
}

static ts_error run_in_thread(apply_state *job, const visit *next) {
    if (next->level == NO_FRAME) {
        record(job, next, ts_format("It is not in %s.", job->function), true);
        return NULL;
    }
    const char *output;
    uint64_t motions = ts_motion_count();
    TS_TRY(ts_host->check_interrupt());
    TS_TRY(ts_host->focus(&next->slot));
    TS_TRY(ts_scripting->select_level(next->level));
    ts_error error = ts_scripting->capture(job->command, &output);
    if (ts_motion_count() != motions)
        return ts_errorf("\"%s\" moved the program in thread %u of tile %lu, so it was not run in "
                         "later threads. Apply only commands that leave the program still.",
                         ts_excerpt(job->command), next->thread, next->tile);
    if (error == ts_interrupted)
        return error;
    record(job, next, error ? error->message : output, error != NULL);
    return job->bytes <= MOST_OUTPUT
               ? NULL
               : ts_errorf("The output exceeds %d MB. Choose fewer threads.", MOST_OUTPUT >> 20);
}

static ts_error save_focus(saved_focus *found) {
    ts_thread focused;
    TS_TRY(ts_focused_thread(&focused));
    *found = focused.tile ? (saved_focus){false, focused.tile->launch->id, focused.tile->index,
                                          focused.thread}
                          : (saved_focus){.on_host = true};
    return ts_scripting->selected_level(&found->level);
}

// By name: if the program has moved, the thread may have another slot, or none.
static ts_error restore_focus(const saved_focus *place) {
    const ts_tile *tile = NULL;
    if (!place->on_host) {
        TS_TRY(ts_look());
        TS_TRY(ts_target->find_tile(place->launch, place->tile, &tile));
        if (!tile || !ts_mask_has(&tile->live, place->thread))
            return ts_errorf("The thread that had the focus has exited.");
    }
    ts_slot slot = tile ? ts_thread_slot(tile, place->thread) : (ts_slot){0};
    TS_TRY(ts_host->focus(tile ? &slot : NULL));
    return ts_scripting->select_level(place->level);
}

static ts_error visit_threads(apply_state *job) {
    saved_focus start;
    TS_TRY(ts_host->restore_focus());
    TS_TRY(save_focus(&start));
    ts_error error = NULL, returning;
    for (size_t index = 0; !error && index < job->visits.count; index++)
        error = run_in_thread(job, &job->visits.items[index]);
    while ((returning = restore_focus(&start)) == ts_interrupted)
        error = ts_interrupted;
    TS_EACH (group, job->answers)
        close_tile(*group);
    return error ?: returning;
}

static void add_json(ts_json *json, const apply_state *job) {
    ts_json_string(json, "applied", job->command);
    ts_json_count(json, "count", job->visits.count);
    ts_json_count(json, "failed", job->failed);
    ts_json_open(json, "groups", '[');
    TS_EACH (entry, job->answers) {
        const answer *group = *entry;
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "count", group->count);
        ts_sets_json(json, "sets", &group->members);
        ts_json_string(json, "output", group->is_error ? NULL : group->text);
        ts_json_string(json, "error", group->is_error ? group->text : NULL);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

// Returns how many rows of the screen it takes. An output of one line stands beside its threads.
static size_t add_answer_text(const ts_call *call, const ts_page *page, const answer *group,
                              ts_dim3 block) {
    const char *text = *ts_skip_space(group->text) ? group->text : "(no output)";
    const char *sets = ts_sets_text(call, &group->members, block);
    sets = group->count > 1 ? ts_format("%s (%lu):", sets, group->count) : ts_format("%s:", sets);
    bool is_one_line = !*ts_skip_space(text + strcspn(text, "\n"));
    size_t rows = !is_one_line, indent = is_one_line ? ts_width(sets) + 1 : 2;
    ts_page_styled(page, sets, ts_bold);
    ts_add(page->text, is_one_line ? "" : "\n");
    ts_strings lines = ts_lines(text);
    while (!*ts_skip_space(lines.items[lines.count - 1]))
        lines.count--;
    TS_EACH (each, lines) {
        const char *line = ts_fit(*each, SIZE_MAX);
        ts_add(page->text, is_one_line ? " " : "  ");
        ts_page_styled(page, line, group->is_error ? ts_alarm : NULL);
        ts_add(page->text, "\n");
        rows += 1 + (indent + ts_width(line)) / page->columns;
    }
    return rows;
}

// An output is shown whole or not at all, and the first one always.
static void add_text(const ts_call *call, const apply_state *job) {
    size_t shown = 0;
    for (size_t rows = 0; shown < job->answers.count; shown++) {
        ts_page draft = call->page;
        draft.text = TS_NEW(ts_scratch, ts_text, 1);
        rows += add_answer_text(call, &draft, job->answers.items[shown], job->block);
        if (shown && rows > call->page.rows)
            break;
        ts_add(call->page.text, ts_string(draft.text));
    }
    ts_page_left_out(&call->page, job->answers.count - shown, "output");
}

static ts_error first_failure(const ts_call *call, const apply_state *job) {
    TS_EACH (group, job->answers)
        if ((*group)->is_error)
            return ts_errorf("The command failed in %lu of %s. In %s: %s", job->failed,
                             ts_plural(job->visits.count, "thread"),
                             ts_sets_text(call, &(*group)->members, job->block), (*group)->text);
    return NULL;
}

static ts_error check_command(const char *command) {
    if (!*command)
        return ts_errorf("There is no command to apply. Give one: `tile apply bt`.");
    if (ts_token_is(ts_next_token(&(const char *){command}), "tile"))
        return ts_errorf(
            "Tile commands choose threads themselves. Give the selectors to that command.");
    bool moves;
    TS_TRY(ts_scripting->moves_program(command, &moves));
    if (moves)
        return ts_errorf("\"%s\" would move or replace the program, and not one thread alone. "
                         "`tile next`, `tile step` and `tile run-to` move a tile.",
                         ts_excerpt(command));
    return NULL;
}

static ts_error run_apply(ts_call *call) {
    apply_state job = {call->operand, call->selector.function};
    ts_selection selection;
    TS_TRY(check_command(job.command));
    TS_TRY(ts_select(&call->selector, &selection));
    TS_TRY(ts_require_live(&selection));
    ts_headcount threads = ts_count_selection(&selection);
    if (threads.live > MOST_THREADS)
        return ts_errorf("`tile apply` visits at most %d threads, and %lu are chosen. Choose "
                         "fewer, or use `tile watch` or `tile stacks`.",
                         MOST_THREADS, threads.live);
    TS_EACH (pick, selection.picks)
        TS_TRY(plan_tile(&job, pick));
    TS_TRY(visit_threads(&job));
    if (call->json) {
        add_json(call->json, &job);
        ts_json_count(call->json, "undecided", selection.undecided);
    } else {
        add_text(call, &job);
    }
    ts_report_absent(call, threads);
    call->failure = first_failure(call, &job);
    return NULL;
}

const ts_command ts_apply_command = {
    .name = "apply",
    .usage = "COMMAND",
    .operand = TS_EXPRESSIONS,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(ALL),
    .summary = "Run a debugger command in each chosen thread, and merge equal outputs.",
    .details = "The command runs in the thread's innermost frame, or in that of --frame. It may "
               "change variables, but may not move the program. If it fails in some threads, the "
               "others still run, and then `tile apply` fails. Put `--` before a command that has "
               "options with two dashes.",
    .examples = {"bt", "--thread 0-3 info locals", "--frame work print sum",
                 "--where \"sum < 0\" set var sum = 0"},
    .run = run_apply,
};
