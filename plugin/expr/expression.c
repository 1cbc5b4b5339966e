#include "expr/expression.h"

#include "expr/lexer.h"
#include "expr/machine.h"
#include "expr/parser.h"
#include "model/names.h"
#include "model/value.h"

#include <string.h>

typedef struct {
    uint32_t level;
    const char *missing; // Why it has no meaning at this site.
    ts_program program;
    bool is_confirmed;
} plan;

ts_error ts_expression_create(const char *text, const char *function, ts_expression **expression) {
    TS_TRY(ts_check_expression(text));
    *expression = TS_NEW(ts_scratch, ts_expression, 1);
    **expression = (ts_expression){.text = text, .function = function};
    return NULL;
}

// The frame in which most of the names are locals. The selected function wins a tie, and after it
// the innermost frame.
static uint32_t best_level(const char *text, ts_slot slot, ts_frames frames) {
    if (frames.count == 1)
        return 0;
    ts_strings names = ts_names_in(text);
    const char *selected = ts_host->selected_function();
    uint32_t best = 0, best_score = 0;
    for (uint32_t level = 0; level < frames.count; level++) {
        uint32_t score = 0;
        TS_EACH (name, names)
            score += 2 * ts_host->is_local((ts_viewpoint){slot, level}, *name);
        score += score && selected && ts_equal(selected, frames.items[level].function);
        if (score > best_score) {
            best = level;
            best_score = score;
        }
    }
    return best;
}

static bool level_of(const char *function, ts_frames frames, uint32_t *level) {
    for (*level = 0; *level < frames.count; ++*level)
        if (ts_names_function(function, frames.items[*level].function))
            return true;
    return false;
}

static void object(ts_expression *expression, plan *plan, const char *missing, ts_error objection) {
    plan->missing = missing;
    expression->objection = expression->objection ?: objection;
}

// In finding a type, the debugger evaluates more than it needs to.
static bool depends_on_values(ts_error error) {
    return strstr(error, "optimized out") || strstr(error, "Division by zero") ||
           strstr(error, "Cannot access memory") || strstr(error, "failed to read");
}

static ts_error make_plan(ts_expression *expression, ts_site *site, plan *made) {
    ts_frames frames;
    TS_TRY(ts_site_frames(site, &frames));
    ts_slot slot = ts_thread_slot(site->tile, site->thread);
    if (!expression->function) {
        made->level = best_level(expression->text, slot, frames);
    } else if (!level_of(expression->function, frames, &made->level)) {
        object(expression, made, ts_format("not in %s", expression->function),
               ts_errorf("None of the chosen threads is inside %s. `tile stacks` shows where they "
                         "are.",
                         ts_excerpt(expression->function)));
        return NULL;
    }
    made->program = ts_compile(expression->text, site, made->level);
    ts_error error = made->program.root
                         ? NULL
                         : ts_host->check((ts_viewpoint){slot, made->level}, expression->text);
    if (error == ts_interrupted)
        return error;
    if (!error || depends_on_values(error))
        expression->has_meaning = true;
    else if (ts_starts_with(error, "No symbol"))
        object(expression, made, "not in scope",
               ts_errorf("%s Check the name with `info locals`; variables need a build with -G.",
                         error));
    else
        object(expression, made, error,
               ts_errorf("Cannot evaluate \"%s\": %s", ts_excerpt(expression->text), error));
    return NULL;
}

static ts_error ask_host(const ts_expression *expression, const plan *plan, const ts_tile *tile,
                         uint32_t thread, ts_value *value) {
    ts_viewpoint viewpoint = {ts_thread_slot(tile, thread), plan->level};
    ts_error error = ts_host->evaluate(viewpoint, expression->text, value);
    if (error)
        *value = ts_unavailable(strstr(error, "optimized out") ? "optimized out" : error);
    return error == ts_interrupted ? error : NULL;
}

static bool agree(const ts_value *ours, const ts_value *theirs) {
    if (!ours->type || !theirs->type)
        return !ours->type && !theirs->type;
    return ours->type->kind == theirs->type->kind && ours->type->size == theirs->type->size &&
           ours->type->is_signed == theirs->type->is_signed && ts_value_same(ours, theirs);
}

// Arithmetic is the same under every debugger, so it is enough that each variable is where a slow
// one says. The tests compare the rest with GDB.
static ts_error confirm_places(const char *text, plan *plan, ts_site *site, const ts_tile *tile,
                               uint32_t witness) {
    ts_mask alone = {0};
    ts_mask_add(&alone, witness);
    ts_strings names = ts_names_in(text);
    TS_EACH (name, names) {
        ts_expression place = {ts_format("&%s", *name)};
        ts_program program = ts_compile(place.text, site, plan->level);
        ts_value ours[TS_TILE_THREADS], theirs;
        if (!program.root)
            continue;
        ts_run(ts_scratch, program.root, tile, &alone, ours);
        TS_TRY(ask_host(&place, plan, tile, witness, &theirs));
        if (!agree(&ours[witness], &theirs))
            plan->program.root = NULL;
    }
    return NULL;
}

// Checks one thread against the debugger, and drops a program that differs. The last thread is a
// better witness than the first, where most values are zero.
static ts_error confirm(const ts_expression *expression, plan *plan, const ts_tile *tile,
                        const ts_crowd *crowd, const ts_value *values) {
    uint32_t witness = TS_TILE_THREADS;
    TS_EACH_THREAD (thread, &crowd->threads)
        if (values[thread].type || (values[thread].reason != ts_ask_host &&
                                    (witness == TS_TILE_THREADS || !values[witness].type)))
            witness = thread;
    if (witness == TS_TILE_THREADS || plan->program.host_misreads)
        return NULL;
    plan->is_confirmed = true;
    if (ts_host->evaluates_slowly && ts_host->evaluates_slowly())
        return confirm_places(expression->text, plan, crowd->site, tile, witness);
    ts_value theirs;
    TS_TRY(ask_host(expression, plan, tile, witness, &theirs));
    if (!agree(&values[witness], &theirs))
        plan->program.root = NULL;
    return NULL;
}

static ts_error plan_at(ts_expression *expression, ts_site *site, plan **found) {
    plan **known =
        (plan **)ts_map_at(ts_scratch, &expression->plans, (const void *)&site, sizeof(void *));
    bool is_new = !*known;
    *found = *known = *known ?: TS_NEW(ts_scratch, plan, 1);
    return is_new ? make_plan(expression, site, *found) : NULL;
}

ts_error ts_compile_together(ts_expression *const *expressions, size_t count, const ts_tile *tile,
                             const ts_mask *threads) {
    ts_crowds crowds;
    plan *unused;
    TS_TRY(ts_find_crowds(ts_scratch, tile, threads, &crowds));
    TS_EACH (crowd, crowds) {
        TS_TRY(ts_host->check_interrupt());
        for (size_t index = 0; index < count; index++)
            TS_TRY(plan_at(expressions[index], crowd->site, &unused));
    }
    return NULL;
}

static ts_error evaluate_crowd(ts_arena *arena, ts_expression *expression, const ts_tile *tile,
                               const ts_crowd *crowd, ts_value *values) {
    plan *plan;
    TS_TRY(plan_at(expression, crowd->site, &plan));
    if (!plan->missing && plan->program.root) {
        ts_run(arena, plan->program.root, tile, &crowd->threads, values);
        if (!plan->is_confirmed)
            TS_TRY(confirm(expression, plan, tile, crowd, values));
    }
    TS_EACH_THREAD (thread, &crowd->threads) {
        ts_value *value = &values[thread];
        if (plan->missing) {
            *value = ts_unavailable(plan->missing);
        } else if (!plan->program.root || (!value->type && value->reason == ts_ask_host)) {
            TS_TRY(ask_host(expression, plan, tile, thread, value));
            expression->by_debugger++;
        }
    }
    return NULL;
}

ts_error ts_evaluate(ts_arena *arena, ts_expression *expression, const ts_tile *tile,
                     const ts_mask *threads, ts_value *values) {
    ts_crowds crowds;
    TS_TRY(ts_host->check_interrupt());
    TS_TRY(ts_find_crowds(arena, tile, threads, &crowds));
    TS_EACH (crowd, crowds)
        TS_TRY(evaluate_crowd(arena, expression, tile, crowd, values));
    return NULL;
}

ts_error ts_filter(ts_expression *condition, const ts_tile *tile, ts_mask *threads,
                   ts_mask *undecided) {
    ts_value values[TS_TILE_THREADS];
    ts_arena *arena = ts_arena_child(ts_scratch);
    TS_TRY(ts_evaluate(arena, condition, tile, threads, values));
    *undecided = (ts_mask){0};
    TS_EACH_THREAD (thread, threads) {
        const ts_value *value = &values[thread];
        if (value->type && !ts_is_scalar(value->type))
            return ts_errorf(
                "\"%s\" is neither true nor false, because its type is %s. Compare one "
                "of its parts.",
                ts_excerpt(condition->text), value->type->name);
        if (!value->type) {
            ts_mask_add(undecided, thread);
            condition->undecided_reason = condition->undecided_reason ?: value->reason;
        }
        if (!value->type || !ts_value_truth(value))
            ts_mask_remove(threads, thread);
    }
    ts_arena_clear(arena);
    return NULL;
}

ts_error ts_expression_verdict(const ts_expression *expression) {
    return expression->has_meaning ? NULL : expression->objection;
}
