#include "commands/report_values.h"

#include "cmdline/arguments.h"
#include "commands/displays.h"
#include "commands/tables.h"
#include "engine/autos.h"
#include "expr/lexer.h"

#include <string.h>

// Of those that the user did not name. The size is above that of any shared array.
enum { MOST_FOUND_ARRAYS = 8, LARGEST_FOUND_ARRAY = 256 << 10 };

typedef struct {
    ts_report *report;
    ts_thread subject; // Stands in for the focus, which may be on the host or not chosen.
    const char *function;
    ts_map seen_arrays;
} gatherer;

static ts_thread choose_subject(const ts_report *report) {
    const ts_tile *suspect =
        report->triage.findings.count ? report->triage.findings.items->tile : NULL;
    const ts_thread_group *chosen = NULL;
    TS_EACH (thread_group, report->grid_state.thread_groups) {
        if (thread_group->has_focus)
            return report->focused;
        if (thread_group->status != TS_GONE &&
            (!chosen || (thread_group->tile == suspect && chosen->tile != suspect)))
            chosen = thread_group;
    }
    return chosen ? (ts_thread){chosen->tile, ts_mask_from(&chosen->threads, 0)} : (ts_thread){0};
}

static ts_selector near_subject(const gatherer *job, ts_selector selector) {
    if (!selector.has_kernel) {
        selector.has_kernel = true;
        selector.kernel = ts_kernel_of(&job->report->grid_state, job->subject.tile->launch)->number;
    }
    if (!selector.tiles.given && !selector.whole_grid)
        selector.tiles = ts_set_of(job->subject.tile->index);
    return selector;
}

static ts_error leave_out(const gatherer *job, const char *part, ts_error error) {
    if (error && error != ts_interrupted)
        *TS_PUSH(ts_scratch, job->report->left_out) = ts_format("%s: %s", part, error->message);
    return ts_only_interruption(error);
}

// `missing` is set for what names no memory.
static ts_error probe(const gatherer *job, const char *expression, ts_source *source) {
    ts_source_request search = {0};
    ts_error error =
        ts_expression_create(expression, job->function, &search.value)
            ?: ts_expression_create(ts_format("&(%s)", expression), job->function, &search.address)
            ?: ts_find_elements(&search, job->subject, source);
    if (error)
        *source = (ts_source){.missing = error->message};
    return ts_only_interruption(error);
}

static bool is_array(const ts_source *source) {
    return !source->missing && source->is_object && source->type->kind == TS_ARRAY;
}

static ts_error add_array(gatherer *job, ts_array_request request) {
    void **seen =
        ts_map_at(ts_scratch, &job->seen_arrays, request.expression, strlen(request.expression));
    if (*seen)
        return NULL;
    *seen = job;
    ts_array array;
    request.selector = near_subject(job, (ts_selector){.function = job->function});
    TS_TRY(ts_read_array(&request, &array));
    *TS_PUSH(ts_scratch, job->report->arrays) = array;
    return NULL;
}

// A column such as s[t] brings the heat map of s.
static ts_error add_arrays_named_in(gatherer *job, const char *expression) {
    ts_strings names = ts_names_in(expression);
    TS_EACH (name, names) {
        ts_source source;
        TS_TRY(probe(job, *name, &source));
        if (!is_array(&source))
            continue;
        bool fits = source.type->size <= LARGEST_FOUND_ARRAY &&
                    job->report->arrays.count < MOST_FOUND_ARRAYS;
        TS_TRY(leave_out(
            job, ts_format("The array %s", *name),
            fits
                ? add_array(job, (ts_array_request){.expression = *name})
                : ts_errorf("It is large, or one of many. Name it in the command to include it.")));
    }
    return NULL;
}

static ts_error add_table(gatherer *job, const char *title, ts_watch_request request) {
    ts_report_table table = {title};
    request.selector = near_subject(job, request.selector);
    TS_TRY(ts_watch_threads(&request, &table.watch));
    // The summary covers every row, also when the page has room for only some.
    if (!request.summary) {
        table.watch.summaries = TS_NEW(ts_scratch, ts_summary, request.expressions.count);
        for (size_t column = 0; column < request.expressions.count; column++)
            table.watch.summaries[column] = ts_summarise_rows(&table.watch.rows, column);
    }
    *TS_PUSH(ts_scratch, job->report->tables) = table;
    TS_EACH (expression, request.expressions)
        TS_TRY(add_arrays_named_in(job, *expression));
    return NULL;
}

static bool has_layout(const ts_call *call) {
    return ts_given(call, TS_OPTION_SHAPE) || ts_given(call, TS_OPTION_TYPE);
}

static ts_error add_named(gatherer *job, const ts_call *call, ts_watch_request request) {
    ts_strings expressions = {0};
    bool any_shaped = false;
    TS_TRY(*call->operand ? ts_split_expressions(call->operand, &expressions) : NULL);
    TS_EACH (expression, expressions) {
        ts_source source;
        ts_array_request array = {.expression = *expression};
        TS_TRY(probe(job, *expression, &source));
        bool is_pointer = !source.missing && !source.is_object;
        bool is_shaped = has_layout(call) && (is_pointer || expressions.count == 1);
        any_shaped |= is_shaped;
        if (is_shaped) {
            array.shape = ts_given(call, TS_OPTION_SHAPE);
            array.type = ts_given(call, TS_OPTION_TYPE);
        }
        if (is_shaped || is_array(&source))
            TS_TRY(add_array(job, array));
        else
            *TS_PUSH(ts_scratch, request.expressions) = *expression;
    }
    if (has_layout(call) && !any_shaped)
        return ts_errorf(
            "--shape and --type describe the pointers that you name, or a lone array. Name one.");
    return request.expressions.count ? add_table(job, "Watch", request) : NULL;
}

static ts_error add_display(gatherer *job, const char *title, const char *arguments) {
    ts_call call;
    ts_watch_request request;
    TS_TRY(ts_parse_call(&ts_display_command, arguments, &call));
    TS_TRY(ts_read_table_options(&call, &request));
    TS_TRY(ts_split_expressions(call.operand, &request.expressions));
    // Where the page sorts and filters, a group's key is one more column.
    if (request.group && request.expressions.count < TS_MAX_EXPRESSIONS)
        *TS_PUSH(ts_scratch, request.expressions) = request.group;
    request.group = NULL;
    return add_table(job, title, request);
}

static ts_error add_autos(gatherer *job, ts_watch_request request) {
    ts_strings expressions = {0};
    ts_selector selector = near_subject(job, request.selector);
    TS_TRY(ts_find_autos(&selector, &expressions));
    TS_EACH (expression, expressions) {
        ts_source source;
        TS_TRY(probe(job, *expression, &source));
        if (is_array(&source))
            TS_TRY(add_arrays_named_in(job, *expression));
        else
            *TS_PUSH(ts_scratch, request.expressions) = *expression;
    }
    return request.expressions.count ? add_table(job, "Autos", request) : NULL;
}

ts_error ts_gather_values(const ts_call *call, ts_report *report) {
    gatherer job = {report, choose_subject(report), call->selector.function};
    if (!job.subject.tile)
        return leave_out(&job, "Tables and arrays",
                         ts_errorf("No live thread is among those chosen."));
    ts_watch_request request = {call->selector};
    request.selector.whole_grid = call->selector.where || call->selector.flagged;
    TS_TRY(add_named(&job, call, request));
    ts_strings displays = ts_display_arguments();
    TS_EACH (arguments, displays) {
        const char *title = ts_format("Display %s", *arguments);
        TS_TRY(leave_out(&job, title, add_display(&job, title, *arguments)));
    }
    return *call->operand || displays.count ? NULL
                                            : leave_out(&job, "Autos", add_autos(&job, request));
}
