#include "tools/cc/declarations.h"

// Bounds the search that a `<` starts, which may be only a comparison.
enum { LONGEST_TEMPLATE_LIST = 2048 };

static const char TYPE_WORDS[] = "void bool char wchar_t char8_t char16_t char32_t short int long "
                                 "signed unsigned float double auto __int128 _Float16";
static const char SPECIFIERS[] =
    "const volatile static extern inline constexpr constinit consteval friend virtual explicit "
    "mutable register thread_local typedef template typename struct class union enum __restrict "
    "__restrict__ __inline __inline__ __extension__ __host__ __device__ __global__ __shared__ "
    "__constant__ __managed__ __grid_constant__ __forceinline__ __noinline__ __inline_hint__";

static bool is_shift(const ts_source_token *token) {
    return ts_is(token, "<") && ts_is(token + 1, "<");
}

// `N < 4` is far likelier than a template whose arguments are spaced so.
static bool compares(const ts_source_token *sign, bool needs_spaces) {
    bool is_spaced = sign->text[-1] == ' ' && sign->text[1] == ' ';
    return is_shift(sign) || sign[-1].kind != TS_WORD ||
           ((is_spaced || !needs_spaces) && (sign[1].kind == TS_LITERAL || sign[-1].length == 1));
}

static ts_source_token *find_closing_angle(const ts_source_token *open, bool needs_spaces) {
    size_t depth = 1, steps = 0;
    for (ts_source_token *token = ts_after(open);
         !ts_ends(token) && steps++ < LONGEST_TEMPLATE_LIST; token = ts_after(token)) {
        if (ts_is(token, "<") && !compares(token, needs_spaces))
            depth++;
        else if (ts_is(token, ">") && !--depth)
            return token;
    }
    return NULL;
}

ts_source_token *ts_closing_angle(const ts_source_token *open) {
    if (!ts_is(open, "<") || is_shift(open))
        return NULL;
    ts_source_token *close = find_closing_angle(open, true);
    return close || !ts_is(open - 1, "template") ? close : find_closing_angle(open, false);
}

ts_source_token *ts_after_term(const ts_source_token *token) {
    const ts_source_token *close = token->kind == TS_WORD ? ts_closing_angle(token + 1) : NULL;
    return ts_after(close ?: token);
}

ts_source_token *ts_after_term_within(const ts_source_token *token, const ts_source_token *end) {
    ts_source_token *next = ts_after_term(token);
    if (next > end && token->kind == TS_WORD)
        next = ts_after(find_closing_angle(token + 1, false) ?: token);
    return next;
}

ts_spans ts_split_at_commas(ts_span span) {
    ts_spans parts = {0};
    for (ts_source_token *first = span.first, *token = first; first < span.end; first = ++token) {
        while (token < span.end && !ts_is(token, ","))
            token = ts_after_term_within(token, span.end);
        *TS_PUSH(ts_scratch, parts) = (ts_span){first, TS_MIN(token, span.end)};
    }
    return parts;
}

ts_span ts_inside(const ts_source_token *bracket) {
    return (ts_span){(ts_source_token *)bracket + 1, bracket->partner};
}

ts_source_token *ts_find(ts_span span, const char *words) {
    for (ts_source_token *token = span.first; token < span.end; token = ts_after(token))
        if (ts_is_any(token, words))
            return token;
    return NULL;
}

static bool is_bracketed_attribute(const ts_source_token *token) {
    return ts_is(token, "[") && ts_is(token + 1, "[");
}

bool ts_is_attribute(const ts_source_token *token) {
    return is_bracketed_attribute(token) ||
           (ts_is(token + 1, "(") &&
            ts_is_any(token, "__attribute__ __attribute alignas __launch_bounds__ __maxnreg__"));
}

// The parentheses of `(*name)`, `(&name)` or `(Class::*name)`.
static bool groups_declarator(const ts_source_token *open) {
    const ts_source_token *token = open + 1;
    while (token->kind == TS_WORD && ts_is(token + 1, "::"))
        token += 2;
    return ts_is_any(token, "* & &&");
}

// The `{` that follows `struct`, its name and its bases, or NULL.
static ts_source_token *class_body(const ts_source_token *key, const ts_source_token *end) {
    ts_source_token *token = ts_after(key);
    while (token < end && (ts_is_attribute(token) || ts_is_any(token, "class struct")))
        token = ts_after(token + ts_is(token + 1, "("));
    while (token->kind == TS_WORD && ts_is(ts_after_term(token), "::"))
        token = ts_after_term(token) + 1;
    if (token->kind == TS_WORD)
        token = ts_after_term(token);
    token += ts_is(token, "final");
    if (ts_is(token, ":"))
        while (!ts_ends(token) && !ts_is(token, "{"))
            token = ts_after(token);
    return token < end && ts_is(token, "{") ? token : NULL;
}

static ts_declarator read_operator(ts_source_token *word, ts_source_token *end) {
    ts_source_token *open = ts_find((ts_span){ts_after(word + 1), end}, "(");
    return (ts_declarator){{word, open ?: end}, word, open, open ? ts_after(open) : end};
}

ts_declarator ts_read_declarator(ts_span span, bool has_type) {
    ts_declarator found = {0};
    ts_source_token *token = span.first, *body;
    while (token < span.end && !ts_ends(token) && !ts_is_any(token, "= , { :")) {
        ts_source_token *next = ts_after_term_within(token, span.end);
        if (ts_is_attribute(token) || ts_is_any(token, "asm __asm__")) {
            next = ts_after(token + ts_is(token + 1, "("));
        } else if (ts_is(token, "operator") && !ts_ends(token + 1)) {
            return read_operator(token, span.end);
        } else if (ts_is_any(token, "struct class union enum") &&
                   (body = class_body(token, span.end))) {
            has_type = true;
            next = ts_after(body);
        } else if (ts_is_any(token, "decltype __typeof__ typeof __decltype")) {
            has_type = true;
            next = ts_is(token + 1, "(") ? ts_after(token + 1) : next;
        } else if (ts_is(token, "(") && !found.word && groups_declarator(token)) {
            found = ts_read_declarator(ts_inside(token), true);
            while (ts_is_any(next, "( ["))
                next = ts_after(next);
            if (found.parameters)
                return found.end = next, found;
        } else if (ts_is(token, "(")) {
            found.parameters = token;
            break;
        } else if (ts_is_any(token, TYPE_WORDS)) {
            has_type = true;
        } else if (token->kind == TS_WORD && !ts_is_any(token, SPECIFIERS)) {
            ts_source_token *first = token;
            while (ts_is(next, "::") && next[1].kind == TS_WORD && !ts_is(next + 1, "operator"))
                next = ts_after_term(token = next + 1 + ts_is(next + 1, "template"));
            if (has_type)
                found = (ts_declarator){{first, next}, token};
            has_type = true;
        }
        token = next;
    }
    found.end = TS_MIN(token, span.end);
    return found;
}

// From the parameters on. In `: a{1}, b<T>{2} {`, only the last brace is the body.
static ts_source_token *function_body(ts_source_token *token, const ts_source_token *end) {
    bool initialises = false;
    for (; token < end && !ts_is(token, "="); token = ts_after_term(token)) {
        initialises |= ts_is(token, ":");
        if (ts_is(token, "{") &&
            !(initialises && (token[-1].kind == TS_WORD || ts_is(token - 1, ">"))))
            return token;
    }
    return NULL;
}

ts_declaration ts_read_declaration(ts_source_token *first) {
    ts_declaration found = {first, .specifiers = first};
    for (ts_source_token *close;
         ts_is(found.specifiers, "template") && (close = ts_closing_angle(found.specifiers + 1));) {
        found.template_parameters = (ts_span){found.specifiers + 2, close};
        found.specifiers = close + 1;
    }
    // It may reach far past a function's body, as no `;` follows that.
    ts_source_token *end = found.specifiers;
    for (size_t steps = 0; !ts_ends(end) && steps < TS_LONGEST_DECLARATION; steps++)
        end = ts_after(end);
    found.declarator = ts_read_declarator((ts_span){found.specifiers, end}, false);
    if (found.declarator.parameters)
        found.body = function_body(found.declarator.end, end);
    found.last = found.body ? found.body->partner : ts_is(end, ";") ? end : end - 1;
    return found;
}

ts_source_token *ts_start_of_declaration(ts_source_token *token) {
    for (;;) {
        ts_source_token *before = token - 1;
        bool is_label = ts_is(before, ":") &&
                        (before->on_device || ts_is_any(before - 1, "public protected private"));
        bool ends_body = ts_is(before, "}") && !ts_is_any(token, "> ,");
        if (!before->kind || ts_opens(before) || ts_is(before, ";") || is_label || ends_body)
            return token;
        token = before->partner ?: before;
    }
}

ts_source_token *ts_lambda_body(const ts_source_token *open) {
    const ts_source_token *before = open - 1;
    bool is_subscript = before->kind == TS_SIGN
                            ? ts_is_any(before, ") ] [")
                            : before->kind && !ts_is_any(before, "return else do");
    if (!ts_is(open, "[") || is_bracketed_attribute(open) || is_subscript)
        return NULL;
    ts_source_token *token = ts_after(open);
    token = ts_closing_angle(token) ?: token;
    while (!ts_ends(token) && !ts_is_any(token, "{ , ="))
        token = ts_after_term(token);
    return ts_is(token, "{") ? token : NULL;
}

ts_source_token *ts_annotated_lambda(const ts_source_token *annotation) {
    const ts_source_token *token = annotation - 1;
    for (int i = 0; i < 3 && ts_is_any(token, "__host__ __device__ mutable"); i++)
        token--;
    if (ts_is(token, ")"))
        token = token->partner - 1;
    return ts_is(token, "]") && ts_lambda_body(token->partner) ? token->partner : NULL;
}

// The name between `namespace` and this brace, which may be empty. NULL for another brace.
static ts_span namespace_name(const ts_source_token *brace) {
    ts_source_token *end = (ts_source_token *)brace;
    while (ts_is(end - 1, ")") && ts_is_attribute(end[-1].partner - 1))
        end = end[-1].partner - 1;
    ts_source_token *first = end;
    while (!ts_is(first - 1, "namespace") && (first[-1].kind == TS_WORD || ts_is(first - 1, "::")))
        first--;
    return ts_is(first - 1, "namespace") ? (ts_span){first, end} : (ts_span){0};
}

bool ts_opens_namespace(const ts_source_token *brace) {
    return ts_is(brace, "{") && (namespace_name(brace).first ||
                                 (brace[-1].kind == TS_LITERAL && ts_is(brace - 2, "extern")));
}

const char *ts_namespace_of(const ts_source_token *token) {
    const char *path = "::";
    for (const ts_source_token *brace = token->parent; brace; brace = brace->parent) {
        if (!ts_opens_namespace(brace))
            return NULL;
        ts_span name = namespace_name(brace);
        if (name.first != name.end)
            path = ts_format("::%s%s", ts_spelled(name), path);
    }
    return path;
}
