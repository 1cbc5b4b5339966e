#include "tools/cc/refusals.h"
#include "tools/cc/rewriter.h"
#include "tools/cc/sides.h"

static const char SPACES[] = "__device__ __global__ __shared__ __constant__ __managed__";

static void mark(ts_span span, bool on_device) {
    for (ts_source_token *token = span.first; token < span.end; token++)
        token->on_device = on_device;
}

static void add_device_function(ts_rewriter *rewriter, const ts_source_token *first,
                                ts_source_token *body) {
    const ts_source_token *last = body->partner;
    if (!body->on_device)
        mark(ts_inside(body), true);
    // A function may begin in one file and go on in another that it includes.
    for (const ts_source_token *token = first; token <= last; first = token) {
        uint32_t last_line = first->line;
        for (; token <= last &&
               (token->file == first->file || ts_equal(token->file->name, first->file->name));
             token++)
            last_line = TS_MAX(last_line, token->line);
        *TS_PUSH(ts_scratch, rewriter->result->ranges) =
            (ts_device_range){first->file->name, first->line, last_line};
    }
}

// `Type name(1, 2)` cannot be a function.
static bool is_function(const ts_declaration *declaration) {
    const ts_source_token *open = declaration->declarator.parameters;
    return open && open[1].kind != TS_LITERAL && !ts_is_any(open + 1, "- true false nullptr") &&
           !ts_find((ts_span){declaration->first, declaration->declarator.end},
                    "__shared__ __constant__ __managed__");
}

// Erases what only nvcc understands, if this token begins such a thing.
static void erase_hint(ts_source_token *token) {
    bool in_attribute =
        token->parent &&
        (ts_is(token->parent, "[") || ts_is_any(token->parent - 2, "__attribute__ __attribute"));
    if (ts_is_any(token, "__launch_bounds__ __maxnreg__") && ts_is(token + 1, "("))
        ts_erase((ts_span){token, ts_after(token + 1)});
    else if (ts_is(token, "__forceinline__"))
        token->instead = "inline";
    else if (ts_is_any(token, "__host__ __grid_constant__ __inline_hint__") ||
             (ts_is(token, "__noinline__") && !in_attribute))
        token->instead = "";
}

static ts_error rewrite_declaration(ts_rewriter *rewriter, ts_source_token *keyword,
                                    ts_source_token **done) {
    ts_declaration declaration = ts_read_declaration(ts_start_of_declaration(keyword));
    ts_span head = {declaration.first, declaration.declarator.end};
    *done = TS_MAX(head.end, keyword + 1);
    if (!declaration.body && !ts_is(declaration.last, ";"))
        return ts_error_at(keyword,
                           "This declaration has no end, or more than %d tokens outside "
                           "brackets.",
                           TS_LONGEST_DECLARATION);
    if (keyword >= head.end && !(declaration.body && keyword < declaration.body))
        return ts_error_at(keyword, "`%s` must come before the name that it declares.",
                           ts_original(keyword));
    if (!is_function(&declaration))
        return ts_rewrite_variables(rewriter, &declaration);
    if (declaration.body && !ts_is(keyword, "static"))
        add_device_function(rewriter, declaration.first, declaration.body);
    return ts_find(head, "__global__") ? ts_rewrite_kernel(rewriter, &declaration) : NULL;
}

static ts_error rewrite_declarations(ts_rewriter *rewriter) {
    ts_span all = rewriter->unit.tokens;
    ts_source_token *done = all.first;
    for (ts_source_token *token = all.first; token < all.end; token++) {
        if (token->kind != TS_WORD)
            continue;
        bool is_space = *token->text == '_' && ts_is_any(token, SPACES);
        ts_source_token *lambda = is_space ? ts_annotated_lambda(token) : NULL;
        if (is_space && !token->instead)
            token->instead = "";
        if (lambda) {
            add_device_function(rewriter, lambda, ts_lambda_body(lambda));
        } else if (token >= done && (is_space || (token->on_device && ts_is(token, "static")))) {
            TS_TRY(rewrite_declaration(rewriter, token, &done));
        } else if (ts_is(token, TS_HOST_SIDE) && ts_is(token + 1, "{")) {
            token->instead = "";
            mark(ts_inside(token + 1), false);
        }
    }
    return NULL;
}

ts_error ts_rewrite(const char *source, const ts_rewrite_options *options, ts_rewritten *result) {
    *result = (ts_rewritten){0};
    ts_rewriter rewriter = {options, result};
    TS_TRY(ts_read_tokens(source, &rewriter.unit));
    TS_TRY(ts_refuse_names(&rewriter.unit, options->own_headers));
    for (ts_source_token *token = rewriter.unit.tokens.first; token->kind; token++)
        if (*token->text == '_')
            erase_hint(token);
    TS_TRY(rewrite_declarations(&rewriter));
    TS_TRY(ts_refuse_ptx(&rewriter.unit, options->own_headers));
    TS_TRY(ts_rewrite_launches(&rewriter));
    result->text = ts_edited_text(&rewriter.unit);
    return NULL;
}
