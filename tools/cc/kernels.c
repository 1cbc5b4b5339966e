// Kernels: the record that lists each, and the signatures that resolve a launch.
#include "tools/cc/rewriter.h"

enum { MOST_PARAMETERS = 1024 };

static ts_span before_default(ts_span parameter) {
    for (ts_source_token *token = parameter.first; token < parameter.end;
         token = ts_after_term_within(token, parameter.end))
        if (ts_is(token, "="))
            return (ts_span){parameter.first, token};
    return parameter;
}

static void add_item(ts_text *list, const char *item) {
    ts_addf(list, "%s%s", list->length ? ", " : "", item);
}

const char *ts_without_defaults(ts_spans parameters) {
    ts_text list = {0};
    TS_EACH (parameter, parameters)
        add_item(&list, ts_spelled(before_default(*parameter)));
    return ts_string(&list);
}

static bool is_pack(ts_span parameter) {
    return ts_is(parameter.end - 1, "...") ||
           (ts_is(parameter.end - 2, "...") && parameter.end[-1].kind == TS_WORD);
}

const char *ts_template_arguments(ts_span parameters) {
    ts_text list = {0};
    ts_spans parts = ts_split_at_commas(parameters);
    TS_EACH (part, parts) {
        ts_span parameter = before_default(*part);
        ts_source_token *last = parameter.end - 1;
        bool names_type = last->kind == TS_WORD && ts_is_any(last - 1, "class typename ...");
        const ts_source_token *word = names_type ? last : ts_read_declarator(parameter, false).word;
        const char *name =
            word ? ts_original(word) : ts_format("__ts_unnamed_%td", part - parts.items);
        if (!word)
            ts_append(last, name);
        add_item(&list, name);
        if (is_pack(parameter))
            return ts_format("%s...", ts_string(&list));
    }
    return ts_string(&list);
}

static ts_spans parameters_of(const ts_declaration *kernel) {
    return ts_split_at_commas(ts_inside(kernel->declarator.parameters));
}

// Inside the body, a parameter's name may hide its own type.
static const char *parameter_types(const ts_declaration *kernel) {
    ts_text list = {0};
    ts_spans parameters = parameters_of(kernel);
    TS_EACH (part, parameters) {
        ts_span parameter = before_default(*part);
        const ts_source_token *word = ts_read_declarator(parameter, false).word;
        add_item(&list, word ? ts_format("::__ts::unrestricted<decltype(%s)>%s", ts_original(word),
                                         is_pack(parameter) ? "..." : "")
                             : ts_spelled(parameter));
    }
    return ts_string(&list);
}

static bool is_template(const ts_declaration *kernel) {
    return kernel->template_parameters.first != kernel->template_parameters.end;
}

// The record is a member of a template, as a static variable here would be among the locals.
static void add_record(const ts_declaration *kernel, const char *scope) {
    const char *name = ts_format("%s%s", scope, ts_spelled(kernel->declarator.name));
    if (is_template(kernel))
        name = ts_format("%s<%s>", name, ts_template_arguments(kernel->template_parameters));
    const char *record = ts_format(
        "typedef void __ts_type(%s); struct __ts_about { static constexpr __ts_type *address() { "
        "return %s; } static constexpr const char *name() { return \"%s\"; } }; "
        "static_assert(::__ts::list_kernel<__ts_about>::done, \"\");",
        parameter_types(kernel), name, ts_original(kernel->declarator.word));
    ts_append(kernel->body, ts_quietly(kernel->body, record));
}

ts_error ts_rewrite_kernel(ts_rewriter *rewriter, const ts_declaration *kernel) {
    ts_span head = {kernel->specifiers, kernel->declarator.end};
    ts_source_token *keyword = ts_find(head, "__global__"), *word = kernel->declarator.word;
    const char *scope = ts_namespace_of(kernel->first);
    if (!keyword || !word || ts_is(word, "operator") || (kernel->body && !scope))
        return ts_error_at(kernel->first, "A kernel must be a named function outside any class.");
    if (parameters_of(kernel).count > MOST_PARAMETERS)
        return ts_error_at(word, "A kernel may have %d parameters at most.", MOST_PARAMETERS);
    if (ts_is(head.first, "template") && ts_is(head.first + 1, "<"))
        return ts_error_at(head.first, "Cannot find the end of these template parameters. Put "
                                       "each comparison among them in parentheses.");
    bool is_instance = ts_is(head.first + ts_is(head.first, "extern"), "template");
    if (!is_instance && scope)
        keyword->instead = TS_KERNEL_ATTRIBUTES;
    if (kernel->body)
        add_record(kernel, scope);
    word->names_kernel = true;
    bool is_specialisation = kernel->template_parameters.first && !is_template(kernel);
    if (is_instance || is_specialisation || !scope || kernel->declarator.name.first != word)
        return NULL;
    void **place = ts_map_at(ts_scratch, &rewriter->kernels, word->text, word->length);
    ts_kernel_family *family = *place = *place ?: TS_NEW(ts_scratch, ts_kernel_family, 1);
    *TS_PUSH(ts_scratch, family->declarations) = *kernel;
    return NULL;
}

static size_t count_required(ts_spans parameters) {
    size_t count = 0;
    while (count < parameters.count &&
           before_default(parameters.items[count]).end == parameters.items[count].end)
        count++;
    return count;
}

// What stands before the name, less what is no part of a type.
static const char *bare_specifiers(ts_span span) {
    ts_text out = {0};
    for (ts_source_token *token = span.first, *next; token < span.end; token = next) {
        next = ts_is_attribute(token) ? ts_after(token + ts_is(token + 1, "(")) : ts_after(token);
        bool is_linkage = token->kind == TS_LITERAL && ts_is(token - 1, "extern");
        if (!ts_is_attribute(token) && !is_linkage &&
            !ts_is_any(token, "__global__ static extern inline __inline__ __forceinline__"))
            ts_addf(&out, "%s%s", token[-1].text + token[-1].length < token->text ? " " : "",
                    ts_spelled((ts_span){token, next}));
    }
    return ts_string(&out);
}

// A function that only a call with too few arguments matches. Its result's type supplies the rest.
static const char *defaults_of(ts_spans parameters, const char *signature, size_t number) {
    ts_text head = {0}, members = {0};
    size_t required = count_required(parameters);
    for (size_t i = 0; i < parameters.count; i++) {
        ts_span parameter = parameters.items[i];
        if (i + 1 < parameters.count)
            ts_addf(&head, "%s, ", ts_spelled(parameter));
        if (i >= required)
            ts_addf(&members,
                    "static ::__ts::parameter<%zu, __ts_base> get(::__ts::index<%zu>) "
                    "{ return %s; } ",
                    i, i, ts_spelled((ts_span){before_default(parameter).end + 1, parameter.end}));
    }
    return ts_format(
        "(int, %s::__ts::index<%zu> & = ::__ts::no_argument<%zu>()) { typedef %s __ts_base; "
        "struct __ts_defaults : __ts_base { enum { required = %zu }; %s}; "
        "return __ts_defaults(); }",
        ts_string(&head), number, number, signature, required, ts_string(&members));
}

static void add_signature(const ts_declaration *kernel, const char *name, size_t number) {
    ts_source_token *word = kernel->declarator.word;
    ts_source_token *last_void = ts_find((ts_span){kernel->specifiers, word}, "void auto");
    // The return type can decide whether a template applies, and so can `requires`.
    const char *specifiers = bare_specifiers((ts_span){kernel->specifiers, last_void ?: word});
    bool is_void =
        ts_is(word - 1, "void") || (last_void && !ts_find((ts_span){last_void, word}, ">"));
    const char *result = is_void ? "void" : bare_specifiers((ts_span){kernel->specifiers, word});
    const char *head = ts_format("%s %s", ts_spelled((ts_span){kernel->first, kernel->specifiers}),
                                 is_void ? specifiers : "");
    ts_span tail = {ts_after(kernel->declarator.parameters), kernel->body ?: kernel->last};
    tail.first = ts_find(tail, "requires") ?: tail.end;

    ts_spans parameters = parameters_of(kernel);
    const char *list = ts_without_defaults(parameters);
    const char *signature = ts_format("::__ts::signature<%s(%s)>", result, list);
    // The first parameter makes it a better match than `...`, even for a kernel that has none.
    bool is_empty = !parameters.count || ts_equal(list, "void");
    const char *declaration =
        ts_format("extern \"C++\" { %s auto %s(int%s%s) -> %s %s; }", head, name,
                  is_empty ? "" : ", ", is_empty ? "" : list, signature, ts_spelled(tail));
    ts_append(kernel->first - 1, ts_quietly(word, declaration));
    // This has code, which a breakpoint on the kernel's line must not find.
    if (count_required(parameters) < parameters.count)
        ts_append(
            kernel->first - 1,
            ts_format("\n# 1 \"<default arguments>\" 3\nextern \"C++\" { %s static auto %s%s }",
                      head, name, defaults_of(parameters, signature, number)));
}

ts_kernel_family *ts_kernels_named(ts_rewriter *rewriter, const ts_source_token *name) {
    return *ts_map_at(ts_scratch, &rewriter->kernels, name->text, name->length);
}

bool ts_declare_signatures(ts_rewriter *rewriter, const ts_source_token *name) {
    ts_kernel_family *family = ts_kernels_named(rewriter, name);
    if (!family || family->has_signatures)
        return family;
    const ts_declaration *first = family->declarations.items;
    ts_spans parameters = parameters_of(first);
    if (name < first->first || (family->declarations.count == 1 && !is_template(first) &&
                                count_required(parameters) == parameters.count))
        return false;
    const char *signature = ts_format(TS_SIGNATURE "%s", ts_original(name));
    // A pointer of the same name may be launched with any arguments, and where no kernel is seen.
    const char *catch_all =
        family->may_be_hidden ? ts_format("extern \"C\" void %s(...);", signature) : "";
    ts_prepend(rewriter->unit.tokens.first, catch_all);
    TS_EACH (kernel, family->declarations) {
        ts_append(kernel->first - 1, ts_quietly(kernel->first, catch_all));
        add_signature(kernel, signature, kernel - first);
    }
    return family->has_signatures = true;
}
