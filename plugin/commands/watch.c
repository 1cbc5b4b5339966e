#include "render/watch.h"
#include "base/output.h"
#include "base/system.h"
#include "commands/file_names.h"
#include "commands/tables.h"
#include "expr/lexer.h"

#include <string.h>

ts_error ts_read_table_options(const ts_call *call, ts_watch_request *request) {
    const char *format = ts_given(call, TS_OPTION_FORMAT);
    if (format && (strlen(format) != 1 || !strchr("xotduc", *format)))
        return ts_errorf("\"%s\" is not a format. Give x, o, t, d, u or c.", ts_excerpt(format));
    *request = (ts_watch_request){.selector = call->selector,
                                  .sort = ts_given(call, TS_OPTION_SORT),
                                  .group = ts_given(call, TS_OPTION_GROUP),
                                  .reverse = ts_given(call, TS_OPTION_REVERSE),
                                  .summary = ts_given(call, TS_OPTION_SUMMARY)};
    TS_TRY(request->sort ? ts_check_expression(request->sort) : NULL);
    return request->group ? ts_check_expression(request->group) : NULL;
}

ts_error ts_show_table(ts_call *call, const ts_watch *watch) {
    const char *path;
    TS_TRY(ts_given_file(call, TS_OPTION_CSV, &path));
    char radix = *(ts_given(call, TS_OPTION_FORMAT) ?: "");
    if (path) {
        ts_text csv = {0};
        ts_watch_csv(&csv, watch, radix);
        TS_TRY(ts_write_output(path, TS_FILE_CSV, csv.data, csv.length));
    }
    if (call->json)
        ts_watch_json(call->json, watch);
    else if (path)
        ts_addf(call->page.text, "Wrote the table of %s to %s.\n",
                ts_plural(watch->threads.live, "thread"), ts_fit(path, SIZE_MAX));
    else
        ts_watch_text(&call->page, watch, radix);
    return NULL;
}

ts_error ts_watch_operand(const ts_call *call, ts_watch *watch) {
    ts_watch_request request;
    if (!*call->operand)
        return ts_errorf(
            "There is nothing to watch. Name one or more expressions: `tile watch a, s[t]`.");
    TS_TRY(ts_read_table_options(call, &request));
    TS_TRY(ts_split_expressions(call->operand, &request.expressions));
    return ts_watch_threads(&request, watch);
}

static ts_error run_watch(ts_call *call) {
    ts_watch watch;
    TS_TRY(ts_watch_operand(call, &watch));
    return ts_show_table(call, &watch);
}

const ts_command ts_watch_command = {
    .name = "watch",
    .usage = "E, E...",
    .operand = TS_EXPRESSIONS,
    .options = TS_TABLE_OPTIONS,
    .summary = "Show expressions in a table, with one row for each thread of the focused tile.",
    .details =
        "It takes any expression that `print` takes and that changes nothing. Rows in which every "
        "column is equal or evenly spaced fold into one: `0..62 (+2)` is 0, 2, 4 and so on. "
        "Threads "
        "that have exited have no row.\n"
        "Each thread evaluates in the frame that knows the names, so a kernel's local also shows "
        "for "
        "threads inside a callee. Where several frames know them, the selected function wins, and "
        "then the innermost.",
    .examples = {"gid, a, sum, s[t]", "--tile all --summary sum",
                 "--where \"sum < 0\" --sort sum t, sum", "--group t%2 sum", "--csv sums.csv sum"},
    .run = run_watch,
};
