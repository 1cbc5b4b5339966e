#include "expr/expression.h"

#include "expr/lexer.h"
#include "expr/machine.h"
#include "expr/scope.h"
#include "model/names.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

typedef struct {
    uint32_t level;
    const char *missing; // Why it has no meaning at this stack class.
    ts_compiled program;
} plan;

ts_error ts_expression_create(const char *text, const char *function, ts_expression **expression) {
    TS_TRY(ts_check_expression(text));
    *expression = TS_NEW(ts_scratch, ts_expression, 1);
    **expression = (ts_expression){.text = text, .function = function};
    return NULL;
}

// The frame in which most of the names are locals. The selected function wins a tie, and after it
// the innermost frame.
static ts_error choose_level(const char *text, ts_slot slot, ts_frames frames, uint32_t *best) {
    *best = 0;
    if (frames.count == 1)
        return NULL;
    ts_strings names = ts_names_in(text);
    const char *selected;
    TS_TRY(ts_symbols->selected_function(&selected));
    uint32_t best_score = 0;
    for (uint32_t level = 0; level < frames.count; level++) {
        uint32_t score = 0;
        TS_EACH (name, names) {
            bool is_local;
            TS_TRY(ts_symbols->is_local((ts_viewpoint){slot, level}, *name, &is_local));
            score += 2 * is_local;
        }
        score += score && selected && ts_equal(selected, frames.items[level].function);
        if (score > best_score) {
            *best = level;
            best_score = score;
        }
    }
    return NULL;
}

static bool level_of(const char *function, ts_frames frames, uint32_t *level) {
    for (*level = 0; *level < frames.count; ++*level)
        if (ts_names_function(function, frames.items[*level].function))
            return true;
    return false;
}

static void set_missing(ts_expression *expression, plan *plan, const char *missing,
                        ts_error refusal) {
    plan->missing = missing;
    expression->refusal = expression->refusal ?: refusal;
}

// Only its value tells the type of a name that is no variable.
static bool depends_on_values(ts_error error) {
    return error->kind == TS_ERROR_OPTIMISED_OUT || error->kind == TS_ERROR_UNREADABLE;
}

static ts_error compile(ts_expression *expression, ts_stack_class *stack_class, plan *plan) {
    ts_error error = ts_compile_at(expression->text, stack_class, plan->level, &expression->bound,
                                   &plan->program);
    if (ts_has_kind(error, TS_ERROR_INTERRUPTED))
        return error;
    if (!error || depends_on_values(error)) {
        expression->has_meaning = true;
        plan->missing = ts_message(error);
        const ts_type *untyped = error ? NULL : ts_untyped_in(plan->program.root);
        expression->untyped = expression->untyped ?: untyped;
        if (!error && ts_is_untyped_bytes(plan->program.root->type))
            plan->missing = "type not known";
    } else if (error->kind == TS_ERROR_NOT_FOUND) {
        set_missing(expression, plan, "not in scope",
                    ts_fail(error->kind,
                            "%s Check the name with `tile locals`. Most variables need a build "
                            "with -G, or in Triton LLVM_EXTRACT_DI_LOCAL_VARIABLES=1.",
                            ts_message(error)));
    } else {
        set_missing(
            expression, plan, ts_message(error),
            ts_errorf("Cannot evaluate \"%s\": %s", ts_excerpt(expression->text), error->message));
    }
    return NULL;
}

static ts_error make_plan(ts_expression *expression, ts_stack_class *stack_class, plan *made) {
    ts_frames frames;
    TS_TRY(ts_stack_class_frames(stack_class, &frames));
    ts_slot slot = ts_thread_slot(stack_class->tile, stack_class->thread);
    if (!expression->function) {
        TS_TRY(choose_level(expression->text, slot, frames, &made->level));
    } else if (!level_of(expression->function, frames, &made->level)) {
        set_missing(
            expression, made, ts_format("not in %s", expression->function),
            ts_errorf("None of the chosen threads is inside %s. `tile stacks` shows where they "
                      "are.",
                      ts_excerpt(expression->function)));
        return NULL;
    }
    made->level = ts_level_with_variables(frames, made->level);
    return compile(expression, stack_class, made);
}

static ts_error plan_at(ts_expression *expression, ts_stack_class *stack_class, plan **found) {
    plan **known = (plan **)ts_map_at(ts_scratch, &expression->plans, (const void *)&stack_class,
                                      sizeof(void *));
    if (!*known) {
        plan *made = TS_NEW(ts_scratch, plan, 1);
        TS_TRY(make_plan(expression, stack_class, made));
        *known = made;
    }
    *found = *known;
    return NULL;
}

ts_error ts_compile_together(ts_expression *const *expressions, size_t count, const ts_tile *tile,
                             const ts_mask *threads) {
    ts_stack_groups stack_groups;
    plan *unused;
    TS_TRY(ts_find_stack_groups(ts_scratch, tile, threads, &stack_groups));
    TS_EACH (stack_group, stack_groups) {
        TS_TRY(ts_host->check_interrupt());
        for (size_t index = 0; index < count; index++)
            TS_TRY(plan_at(expressions[index], stack_group->stack_class, &unused));
    }
    return NULL;
}

static ts_error evaluate_group(ts_arena *arena, ts_expression *expression, const ts_tile *tile,
                               const ts_stack_group *stack_group, ts_value *values) {
    plan *plan;
    TS_TRY(plan_at(expression, stack_group->stack_class, &plan));
    bool is_outdated = false;
    if (!plan->missing)
        TS_TRY(ts_confirm_variables(&plan->program, tile, &stack_group->threads, &is_outdated));
    if (is_outdated)
        TS_TRY(compile(expression, stack_group->stack_class, plan));
    if (!plan->missing)
        return ts_run(arena, plan->program.root, tile, &stack_group->threads, values,
                      &expression->by_debugger);
    TS_EACH_THREAD (thread, &stack_group->threads)
        values[thread] = ts_unavailable(plan->missing);
    return NULL;
}

ts_error ts_evaluate(ts_arena *arena, ts_expression *expression, const ts_tile *tile,
                     const ts_mask *threads, ts_value *values) {
    ts_stack_groups stack_groups;
    TS_TRY(ts_host->check_interrupt());
    TS_TRY(ts_find_stack_groups(arena, tile, threads, &stack_groups));
    TS_EACH (stack_group, stack_groups)
        TS_TRY(evaluate_group(arena, expression, tile, stack_group, values));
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

const char *ts_undecided_text(const ts_expression *condition) {
    const char *reason = condition->undecided_reason;
    int length = (int)strlen(reason);
    return ts_format("\"%s\" cannot be evaluated: %.*s", ts_excerpt(condition->text),
                     length - (length && reason[length - 1] == '.'), reason);
}

ts_error ts_expression_verdict(const ts_expression *expression) {
    return expression->has_meaning ? NULL : expression->refusal;
}
