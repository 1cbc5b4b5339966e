// `kernel<<<grid, block>>>(arguments)` becomes `__ts::launch<S>(kernel, grid, block)(arguments)`.
// That puts no function on the launch's line, so a breakpoint there stops once, on the host.
#include "tools/cc/rewriter.h"

#include <string.h>

enum { MOST_NESTED_LAUNCHES = 8, LONGEST_PART = 4096 };

typedef struct {
    ts_span kernel;
    ts_source_token *open, *close; // The first of `<<<`, and of `>>>`.
    ts_source_token *arguments;
} launch;

typedef TS_LIST(launch) launch_list;

static bool is_triple(const ts_source_token *token, const char *sign) {
    return ts_is(token, sign) && ts_is(token + 1, sign) && ts_is(token + 2, sign);
}

static bool opens_launch(const ts_source_token *token) {
    return is_triple(token, "<") && !ts_is_any(token - 1, "operator <");
}

static ts_source_token *next_close(ts_source_token *token) {
    for (size_t steps = 0; !ts_ends(token) && !opens_launch(token) && steps < LONGEST_PART;
         token = ts_after(token), steps++)
        if (is_triple(token, ">") && ts_is(token + 3, "("))
            return token;
    return NULL;
}

// `a<b<c<int>>>()` in the configuration looks like its end.
static ts_source_token *closing_triple(ts_source_token *token) {
    ts_source_token *close = next_close(token);
    for (; close && token < close; token = ts_after(token))
        if (token->kind == TS_WORD && ts_after_term(token) == close + 3)
            close = next_close(close + 3) ?: close;
    return close;
}

static bool is_name(const ts_source_token *token) {
    return token->kind == TS_WORD &&
           !ts_is_any(token, "return else do if while for switch constexpr __extension__");
}

// The word whose template arguments end here, or NULL.
static ts_source_token *template_name(ts_source_token *close) {
    ts_source_token *token = close - 1;
    for (size_t steps = 0;
         token->kind && !ts_opens(token) && !ts_is(token, ";") && steps < LONGEST_PART;
         token = (token->partner ?: token) - 1, steps++)
        if (is_name(token - 1) && ts_closing_angle(token) == close)
            return token - 1;
    return NULL;
}

// Whether a bracket after this token would call or subscript what it ends.
static bool ends_operand(ts_source_token *token) {
    const ts_source_token *open = token->partner;
    if (open && ts_is(token, ")"))
        return !ts_is(token - 1, "void") && (open[-1].kind != TS_WORD || is_name(open - 1));
    if (open && ts_is(token, "]"))
        return !ts_is_attribute(open);
    return is_name(token) || (ts_is(token, ">") && template_name(token));
}

// The first token of the postfix expression that ends with this one, or NULL.
static ts_source_token *start_of_kernel(ts_source_token *token) {
    while (ends_operand(token)) {
        if (token->partner) {
            token = token->partner;
        } else {
            token = ts_is(token, ">") ? template_name(token) ?: token : token;
            token -= ts_is(token - 1, "template");
            if (!ts_is_any(token - 1, ":: . ->"))
                return token;
            token--;
        }
        if (!ends_operand(token - 1))
            return token;
        token--;
    }
    return NULL;
}

static ts_error add_launch(const ts_rewriter *rewriter, launch_list *launches,
                           ts_source_token *open) {
    launch found = {{start_of_kernel(open - 1), open}, open, closing_triple(open + 3)};
    if (!found.kernel.first || !found.close)
        return ts_error_at(open, "A launch is written `kernel<<<grid, block>>>(arguments)`.");
    found.arguments = found.close + 3;
    *TS_PUSH(ts_scratch, *launches) = found;
    if (open->on_device && !rewriter->options->is_relocatable)
        return ts_error_at(open, "As with nvcc, a launch from device code needs -rdc=true.");
    size_t depth = 0;
    for (const ts_source_token *outer = open->parent; outer; outer = outer->parent)
        depth += ts_is(outer, "(") && is_triple(outer - 3, ">");
    return depth < MOST_NESTED_LAUNCHES
               ? NULL
               : ts_error_at(open, "Launches nest more than %d deep.", MOST_NESTED_LAUNCHES);
}

// The last word of `a::b::name<...>`, or NULL for any other expression.
static ts_source_token *plain_name(ts_span *kernel) {
    while (ts_is(kernel->first, "(") && ts_after(kernel->first) == kernel->end)
        *kernel = ts_inside(kernel->first);
    ts_source_token *word = kernel->first + ts_is(kernel->first, "&");
    kernel->first = word;
    word += ts_is(word, "::");
    while (word->kind == TS_WORD && ts_is(word + 1, "::"))
        word += 2 + ts_is(word + 2, "template");
    return word->kind == TS_WORD && ts_after_term(word) == kernel->end ? word : NULL;
}

// decltype cannot hold a lambda or a statement, so these become variables ahead of the launch.
static const char *hoist(ts_span arguments) {
    ts_text variables = {0};
    for (ts_source_token *token = arguments.first; token < arguments.end; token++) {
        ts_source_token *body = ts_lambda_body(token);
        bool is_statement =
            ts_is(token, "(") && ts_is(token + 1, "{") && ts_is(token->partner - 2, ";");
        if (!body && !is_statement)
            continue;
        ts_span value = {token, ts_after(body ?: token)};
        const char *name = ts_format("__ts_argument_%td", token - arguments.first);
        ts_addf(&variables, "auto %s = %s;", name, ts_placed(value));
        ts_erase(value);
        token->instead = name;
        token = value.end - 1;
    }
    return ts_string(&variables);
}

static void rewrite_launch(ts_rewriter *rewriter, const launch *found) {
    ts_span kernel = found->kernel, arguments = ts_inside(found->arguments);
    ts_source_token *word = plain_name(&kernel);
    const char *start = "::__ts::launch<void>(", *variables = "";
    if (word && ts_declare_signatures(rewriter, word)) {
        variables = hoist(arguments);
        start = ts_format("::__ts::%s<decltype(%s" TS_SIGNATURE "%s(0%s%s))>(",
                          word + 1 == kernel.end ? "launch" : "launch_chosen",
                          ts_spelled((ts_span){kernel.first, word}),
                          ts_spelled((ts_span){word, kernel.end}),
                          arguments.first < arguments.end ? ", " : "", ts_spelled(arguments));
    }
    ts_prepend(found->kernel.first, start);
    if (*variables) {
        ts_prepend(found->kernel.first, ts_format("__extension__({ %s", variables));
        ts_append(arguments.end, "; })");
    }
    ts_erase((ts_span){found->open, found->open + 3});
    ts_erase((ts_span){found->close, found->arguments});
    found->open->instead = ",";
    found->close->instead = ")";
}

// `using space::kernel;` must bring the signatures along.
static void rewrite_using(ts_rewriter *rewriter, ts_source_token *keyword) {
    ts_source_token *word = keyword + 1 + ts_is(keyword + 1, "::");
    while (word->kind == TS_WORD && ts_is(word + 1, "::"))
        word += 2;
    if (!ts_is(word + 1, ";") || !ts_is(word - 1, "::"))
        return;
    const ts_kernel_family *family = ts_kernels_named(rewriter, word);
    if (!family || !family->has_signatures)
        return;
    // Another namespace may have something else of that name.
    const char *qualifier = ts_spelled((ts_span){word - 2, word});
    bool is_kernel = word - 2 == keyword;
    TS_EACH (kernel, family->declarations)
        is_kernel |= kernel->last < word && strstr(ts_namespace_of(kernel->first), qualifier);
    if (is_kernel)
        ts_append(word + 1, ts_format("%s" TS_SIGNATURE "%s;", ts_spelled((ts_span){keyword, word}),
                                      ts_original(word)));
}

// Looks at the other uses of kernels' names. A call is surely a mistake if they are all calls.
static ts_error check_uses(ts_rewriter *rewriter) {
    TS_LIST(ts_kernel_family *) called = {0};
    for (const ts_source_token *token = rewriter->unit.tokens.first; token->kind; token++) {
        ts_kernel_family *family =
            token->kind == TS_WORD ? ts_kernels_named(rewriter, token) : NULL;
        if (!family || token->names_kernel || opens_launch(ts_after_term(token)))
            continue;
        if (!ts_is_any(token - 1, "; { } ) else") || !ts_is(ts_after_term(token), "(")) {
            family->may_be_hidden = true;
        } else if (!family->call) {
            family->call = token;
            *TS_PUSH(ts_scratch, called) = family;
        }
    }
    TS_EACH (family, called)
        if (!(*family)->may_be_hidden && !ts_namespace_of((*family)->call))
            return ts_error_at((*family)->call,
                               "`%s` is a kernel, so it needs `<<<grid, block>>>`.",
                               ts_excerpt(ts_original((*family)->call)));
    return NULL;
}

ts_error ts_rewrite_launches(ts_rewriter *rewriter) {
    launch_list launches = {0};
    ts_span all = rewriter->unit.tokens;
    for (ts_source_token *token = all.first; token < all.end; token++)
        if (opens_launch(token))
            TS_TRY(add_launch(rewriter, &launches, token));
    TS_TRY(check_uses(rewriter));
    // One inside another's arguments goes first, as the outer one copies it.
    while (launches.count)
        rewrite_launch(rewriter, &launches.items[--launches.count]);
    for (ts_source_token *token = all.first; token < all.end; token++)
        if (ts_is(token, "using"))
            rewrite_using(rewriter, token);
    return NULL;
}
