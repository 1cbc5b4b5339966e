#include "commands/sets.h"
#include "expr/lexer.h"
#include "tilescope/scripting.h"

#include <string.h>

enum { MOST_EXAMPLES = 5, MOST_SIDES = 6 };

typedef struct {
    const ts_tile *tile;
    uint32_t thread;
    const char *reason; // Why it is undecided, or NULL.
    ts_value sides[MOST_SIDES];
} example;

typedef struct {
    uint64_t count;
    ts_members members;
    TS_LIST(example) examples;
} failing_threads;

typedef struct {
    ts_expression *claim;
    ts_selection selection;
    ts_arena *tile_memory;
    uint64_t checked;
    failing_threads failed, undecided;
    ts_strings sides;
} assert_state;

// Failed assertions in all inferiors, for the debugger's one $tile_failures. A script needs it
// because `-batch` remembers only its last command's result.
static uint64_t failures;

static bool separates_sides(ts_token token) {
    static const char *const operators[] = {"==", "!=", "<", "<=", ">", ">=", "&&", "||", "?", ":"};
    for (size_t index = 0; index < TS_COUNT(operators); index++)
        if (ts_token_is(token, operators[index]))
            return true;
    return false;
}

// "x" for "!(x)", or NULL if no parentheses surround it all.
static const char *unwrapped(const char *text) {
    const char *cursor = text + strspn(text, "! \t"), *start = cursor + 1;
    if (*cursor != '(')
        return NULL;
    int depth = 0;
    do
        depth += ts_token_nesting(ts_next_token(&cursor));
    while (depth > 0 && *cursor);
    return *cursor ? NULL : ts_trim(start, cursor - 1 - start);
}

static void add_side(ts_strings *sides, const char *text) {
    TS_EACH (side, *sides)
        if (ts_equal(*side, text))
            return;
    if (sides->count < MOST_SIDES && ts_names_in(text).count)
        *TS_PUSH(ts_scratch, *sides) = text;
}

// What the claim compares, constants aside: those values show why it is false.
static void find_sides(const char *text, ts_strings *sides) {
    const char *cursor = text, *start = text;
    ts_token token;
    int depth = 0;
    do {
        token = ts_next_token(&cursor);
        depth += ts_token_nesting(token);
        if (token.kind && (depth || !separates_sides(token)))
            continue;
        const char *side = ts_trim(start, token.start - start), *inside = unwrapped(side);
        if (inside)
            find_sides(inside, sides);
        else
            add_side(sides, side + strspn(side, "!"));
        start = cursor;
    } while (token.kind);
}

static void add_failures(failing_threads *found, const ts_tile *tile, const ts_mask *threads,
                         const ts_value *values) {
    if (ts_mask_empty(threads))
        return;
    found->count += ts_mask_count(threads);
    ts_members_add(&found->members, tile->index, threads);
    TS_EACH_THREAD (thread, threads) {
        if (found->examples.count == MOST_EXAMPLES)
            return;
        const char *reason = !values               ? NULL
                             : values[thread].type ? "the condition of --where is unavailable"
                                                   : ts_keep(ts_scratch, values[thread].reason);
        *TS_PUSH(ts_scratch, found->examples) = (example){tile, thread, reason};
    }
}

static ts_error check_tile(assert_state *job, ts_pick *pick) {
    // A thread whose condition is unknown may be among the chosen, so it too must pass.
    ts_mask perhaps = {0}, failed = {0}, undecided = {0};
    if (job->selection.where)
        TS_TRY(ts_filter(job->selection.where, pick->tile, &pick->threads, &perhaps));
    ts_mask threads = ts_mask_or(&pick->threads, &perhaps);
    ts_value values[TS_TILE_THREADS];
    TS_TRY(ts_evaluate(job->tile_memory, job->claim, pick->tile, &threads, values));
    TS_EACH_THREAD (thread, &threads) {
        const ts_value *value = &values[thread];
        if (value->type && !ts_is_scalar(value->type))
            return ts_errorf("\"%s\" is no truth value: its type is %s. Compare one of its parts.",
                             ts_excerpt(job->claim->text), value->type->name);
        if (!value->type || !ts_value_truth(value))
            ts_mask_add(value->type && !ts_mask_has(&perhaps, thread) ? &failed : &undecided,
                        thread);
    }
    job->checked += ts_mask_count(&threads);
    add_failures(&job->failed, pick->tile, &failed, NULL);
    add_failures(&job->undecided, pick->tile, &undecided, values);
    ts_arena_clear(job->tile_memory);
    return NULL;
}

static ts_error read_side(ts_expression *side, size_t column, const failing_threads *found) {
    TS_EACH (each, found->examples) {
        ts_mask alone = {0};
        ts_value values[TS_TILE_THREADS];
        ts_mask_add(&alone, each->thread);
        TS_TRY(ts_evaluate(ts_scratch, side, each->tile, &alone, values));
        each->sides[column] = values[each->thread];
    }
    return NULL;
}

static ts_error read_sides(assert_state *job) {
    ts_strings candidates = {0};
    find_sides(job->claim->text, &candidates);
    TS_EACH (text, candidates) {
        // The angle brackets of a template split it into parts that mean nothing.
        ts_expression *side;
        ts_error error = ts_expression_create(*text, job->claim->function, &side);
        TS_TRY(ts_only_interruption(error));
        if (error)
            continue;
        TS_TRY(read_side(side, job->sides.count, &job->failed));
        TS_TRY(read_side(side, job->sides.count, &job->undecided));
        if (side->has_meaning)
            *TS_PUSH(ts_scratch, job->sides) = *text;
    }
    return NULL;
}

static void add_examples_json(ts_json *json, const assert_state *job,
                              const failing_threads *found) {
    TS_EACH (each, found->examples) {
        const ts_launch *launch = each->tile->launch;
        ts_json_open(json, NULL, '{');
        ts_json_dim3(json, "tile", ts_coordinates(each->tile->index, launch->grid));
        ts_json_dim3(json, "thread", ts_coordinates(each->thread, launch->block));
        ts_json_string(json, "reason", each->reason);
        ts_json_open(json, "values", '[');
        for (size_t column = 0; column < job->sides.count; column++)
            ts_json_value(json, NULL, &each->sides[column]);
        ts_json_close(json, ']');
        ts_json_close(json, '}');
    }
}

static void add_json(ts_json *json, const assert_state *job, bool passed) {
    ts_json_string(json, "expression", job->claim->text);
    ts_json_bool(json, "passed", passed);
    ts_json_count(json, "checked", job->checked);
    ts_json_count(json, "failed", job->failed.count);
    ts_json_count(json, "undecided", job->undecided.count);
    ts_sets_json(json, "failed_sets", &job->failed.members);
    ts_sets_json(json, "undecided_sets", &job->undecided.members);
    ts_json_open(json, "expressions", '[');
    TS_EACH (side, job->sides)
        ts_json_string(json, NULL, *side);
    ts_json_close(json, ']');
    ts_json_open(json, "examples", '[');
    add_examples_json(json, job, &job->failed);
    add_examples_json(json, job, &job->undecided);
    ts_json_close(json, ']');
}

static void add_example_rows(ts_table *table, const assert_state *job,
                             const failing_threads *found) {
    TS_EACH (each, found->examples) {
        const ts_launch *launch = each->tile->launch;
        ts_table_cell(table, ts_position_text(each->tile->index, launch->grid), NULL);
        ts_table_cell(table, ts_position_text(each->thread, launch->block), NULL);
        for (size_t column = 0; column < job->sides.count; column++)
            ts_table_cell(table, ts_fit(ts_value_text(&each->sides[column], 0), 200), NULL);
        ts_table_cell(table, each->reason ? ts_format("<%s>", each->reason) : "false", ts_alarm);
    }
}

static void add_examples_text(const ts_page *page, const assert_state *job) {
    ts_table table = {0};
    ts_table_heading(&table, "tile", true);
    ts_table_heading(&table, "thread", true);
    TS_EACH (side, job->sides)
        ts_table_heading(&table, *side, true);
    ts_table_heading(&table, "assertion", false);
    add_example_rows(&table, job, &job->failed);
    add_example_rows(&table, job, &job->undecided);
    uint64_t all = job->failed.count + job->undecided.count;
    if (table.rows.count < all)
        ts_addf(page->text, "%zu of the %lu offending threads:\n", table.rows.count, all);
    ts_table_draw(page, &table);
}

static ts_error describe_failures(const ts_call *call, const assert_state *job) {
    ts_dim3 block = job->selection.picks.items->tile->launch->block;
    const char *checked = ts_plural(job->checked, "thread");
    ts_text text = {0};
    ts_addf(&text, "Assertion failed: %s.", job->claim->text);
    if (job->failed.count)
        ts_addf(&text, " It is false in %lu of %s: %s.", job->failed.count, checked,
                ts_sets_text(call, &job->failed.members, block));
    if (job->undecided.count)
        ts_addf(&text, " It cannot be decided in %lu of %s (%s): %s.", job->undecided.count,
                checked, job->undecided.examples.items->reason,
                ts_sets_text(call, &job->undecided.members, block));
    return ts_errorf("%s", text.data);
}

static ts_error check_claim(ts_call *call, assert_state *job) {
    ts_strings claims = {0};
    if (!*call->operand)
        return ts_errorf("There is nothing to assert. Give a condition: `tile assert sum >= 0`.");
    TS_TRY(ts_split_expressions(call->operand, &claims));
    if (claims.count > 1)
        return ts_errorf("`tile assert` takes one condition. Join them with &&.");
    TS_TRY(ts_expression_create(call->operand, call->selector.function, &job->claim));
    TS_TRY(ts_select_tiles(&call->selector, &job->selection));
    TS_TRY(ts_require_live(&job->selection));
    TS_EACH (pick, job->selection.picks)
        TS_TRY(check_tile(job, pick));
    TS_TRY(ts_selection_verdict(&job->selection));
    TS_TRY(ts_expression_verdict(job->claim));
    return read_sides(job);
}

static ts_error run_assert(ts_call *call) {
    assert_state job = {.tile_memory = ts_arena_child(ts_scratch)};
    TS_TRY(check_claim(call, &job));
    bool passed = !job.failed.count && !job.undecided.count;
    if (call->json)
        add_json(call->json, &job, passed);
    else if (!passed)
        add_examples_text(&call->page, &job);
    else if (job.checked)
        ts_page_paragraph(
            &call->page, 0,
            ts_format("%s holds in %s.", job.claim->text, ts_plural(job.checked, "thread")));
    else
        ts_add(call->page.text, "No thread meets the condition, so nothing was checked.\n");
    ts_report_absent(call, ts_count_selection(&job.selection));
    call->failure = passed ? NULL : describe_failures(call, &job);
    return NULL;
}

static ts_error count_failure(bool has_failed) {
    failures += has_failed;
    return ts_scripting->set_result("failures", NULL, failures);
}

const ts_command ts_assert_command = {
    .name = "assert",
    .usage = "E",
    .operand = TS_EXPRESSIONS,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(ALL),
    .summary = "Fail, naming the threads, unless E holds in every chosen thread.",
    .details = "A failure stops a script. It shows the values that E compares in the first "
               "offending threads. A thread in which E cannot be evaluated does not pass. Threads "
               "that have exited or are not resident are counted, and not checked. With --json, "
               "the object is printed and the command still fails.",
    .examples = {"sum >= 0", "--tile all s[t] == a", "--where t<32 sum == sum"},
    .run = run_assert,
    .finish = count_failure,
};
