#include "engine/changed_bytes.h"

#include "expr/machine.h"
#include "expr/parser.h"
#include "model/names.h"
#include "model/value.h"
#include "symbols/cubins.h"

#include <string.h>

// There is no thread, so `$value` is the only name.
typedef struct {
    ts_scope names;
    ts_value value;
} value_scope;

static ts_error is_local(ts_scope *scope, const char *name, bool *answer) {
    *answer = false;
    return (void)scope, (void)name, NULL;
}

static ts_error value_named(ts_scope *scope, const char *name, const ts_node **node) {
    const ts_value *value = &((value_scope *)scope)->value;
    *node = ts_equal(name, "$value") ? ts_constant(value->type, value->bits) : NULL;
    return *node ? NULL : ts_fail(TS_ERROR_NOT_FOUND, "%s needs a thread.", name);
}

static ts_error type_named(ts_scope *scope, const char *name, const ts_type **type) {
    *type = NULL;
    return (void)scope, ts_fail(TS_ERROR_NOT_FOUND, "%s needs a thread.", name);
}

static bool needs_thread(const ts_node *node) {
    bool needs = node->is_place || node->operation == TS_BUILTIN || node->operation == TS_LOAD ||
                 node->operation == TS_TO_OFFSET;
    for (size_t index = 0; index < TS_MAX_OPERANDS; index++)
        needs = needs || (node->operands[index] && needs_thread(node->operands[index]));
    return needs;
}

static ts_error test_condition(const char *where, ts_value value, bool *is_known, bool *holds) {
    value_scope scope = {{is_local, value_named, type_named}, value};
    const ts_node *root;
    ts_value results[TS_TILE_THREADS];
    ts_mask one = ts_mask_first(1);
    *is_known = false;
    ts_error error = ts_parse_expression(where, &scope.names, &root);
    if (error || !ts_is_scalar(root->type) || needs_thread(root))
        return ts_only_interruption(error);
    TS_TRY(ts_run(ts_scratch, root, &(ts_tile){&(ts_launch){0}}, &one, results, &(uint64_t){0}));
    *is_known = results->type;
    *holds = *is_known && ts_value_truth(results);
    return NULL;
}

static bool chooses_threads(const ts_selector *selector) {
    return selector->tiles.given || selector->threads.given || selector->flagged ||
           selector->has_kernel;
}

static ts_error test_origin(const ts_selector *selector, const ts_changed_bytes *change,
                            ts_catch_event *event, bool *matches) {
    // A graph, or launches on several streams, may have run any kernel.
    if (!change->kernel && strstr(change->call, "Launch")) {
        *matches = true;
        event->remark = "No gate saw the write, so its kernel is not known.";
        return NULL;
    }
    if (!change->kernel) {
        *matches = !chooses_threads(selector) && !selector->kernel_name &&
                   !ts_names_launches(&selector->launches);
        return NULL;
    }
    const char *name;
    TS_TRY(ts_source_name(change->kernel, &name));
    event->launch = (ts_launch_facts){ts_function_name(name), change->kernel, TS_UNKNOWN_LAUNCH};
    if (change->launch != UINT64_MAX)
        event->launch.number = (ts_launch_number){change->launch, change->launch};
    *matches = ts_test_launch(selector, event->launch, &event->remark);
    ts_add_remark(&event->remark, "No gate saw the write, so its thread is not known.");
    return NULL;
}

static void read_change(const ts_catch_bytes *bytes, const ts_changed_bytes *change,
                        ts_catch_event *event) {
    uint64_t same = 0;
    while (same + 1 < change->size && change->before[same] == change->after[same])
        same++;
    ts_catch_element element = ts_element_at(bytes, change->offset + same);
    uint64_t start = element.offset - change->offset;
    event->element = ts_element_name(bytes, element.offset);
    event->space = bytes->space;
    event->address = bytes->address + element.offset;
    event->before = event->after = ts_unavailable("only a part of it is known");
    if (start >= change->size || element.type->size > change->size - start)
        return;
    event->before = ts_value_at(element.type, change->before + start);
    event->after = ts_value_at(element.type, change->after + start);
}

ts_error ts_match_change(const ts_changed_bytes *change, const ts_catch_event **found) {
    const ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(change->number);
    ts_catch_event event = {change->number, TS_GATE_WRITE, .call = change->call};
    ts_catch_bytes bytes;
    bool matches = false, is_known = false, holds = false;
    *found = NULL;
    if (ts_is_catch(breakpoint))
        TS_TRY(test_origin(&breakpoint->selector, change, &event, &matches));
    if (!matches)
        return NULL;
    TS_TRY(ts_bytes_of(breakpoint, &bytes));
    read_change(&bytes, change, &event);
    const char *where = breakpoint->selector.where;
    if (where && event.after.type)
        TS_TRY(test_condition(where, event.after, &is_known, &holds));
    // Only the first element that differs is known, and the condition may hold for a later one.
    bool is_last = is_known && event.address + event.after.type->size >= bytes.address + bytes.size;
    if (is_last && !holds)
        return NULL;
    if (where && !holds)
        ts_add_remark(
            &event.remark,
            is_known
                ? "Its condition is false for that element, and could not be tested for later ones."
                : "Its condition could not be tested without a thread.");
    ts_counts_of(breakpoint)->changes++;
    *found = ts_copy(ts_scratch, &event, sizeof event);
    return NULL;
}
