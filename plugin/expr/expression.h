// An expression across threads. It is compiled once for each stack class.
#pragma once

#include "base/map.h"
#include "expr/tree.h"

// It belongs to one entry, and to one stop.
typedef struct {
    const char *text;
    const char *function; // The only frame to evaluate in, or NULL.
    ts_bound_value bound; // Set its type before the first evaluation, and its values before each.
    ts_map plans;         // By stack class.
    bool has_meaning;     // Somewhere that it was evaluated.
    ts_error refusal;     // Why it has none somewhere.
    // Why ts_filter first found it unknown in a thread, such as "optimized out". Else NULL.
    const char *undecided_reason;
    const ts_type *untyped; // Of a variable that it reads with no type and no cast, or NULL.
    uint64_t by_debugger;   // For how many values the debugger had to read something.
} ts_expression;

ts_error ts_expression_create(const char *text, const char *function, ts_expression **expression);
// Optional. It moves the debugger's focus once for each stack class, and not for each expression
// too.
ts_error ts_compile_together(ts_expression *const *expressions, size_t count, const ts_tile *tile,
                             const ts_mask *threads);
// Fills values[thread] for those threads. Large values are kept in `arena`.
ts_error ts_evaluate(ts_arena *arena, ts_expression *expression, const ts_tile *tile,
                     const ts_mask *threads, ts_value *values);
// Removes the threads in which it is false, and moves those in which it is unknown to `undecided`.
ts_error ts_filter(ts_expression *condition, const ts_tile *tile, ts_mask *threads,
                   ts_mask *undecided);
// Says which condition that was, and why: `"x > 0" cannot be evaluated: optimized out`.
const char *ts_undecided_text(const ts_expression *condition);
// After the last tile: fails if the expression had no meaning in any thread.
ts_error ts_expression_verdict(const ts_expression *expression);
