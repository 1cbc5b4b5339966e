// Device variables become plain ones, each with a record that tells the runtime of it.
#include "tools/cc/rewriter.h"

#include <string.h>

typedef struct {
    const ts_declaration *declaration;
    const char *scope; // NULL in a function.
    const char *space;
    ts_source_token *keyword, *external;
} variables;

static const char *description(const variables *all, const char *type, const char *variable,
                               const ts_source_token *word) {
    return ts_format("struct %s { static constexpr __ts_variable get() { "
                     "return ::__ts::describe(%s, \"%s\", %s); } };",
                     type, variable, ts_original(word), all->space);
}

static void add_after(const variables *all, const char *code) {
    ts_source_token *last = all->declaration->last;
    ts_append(last, ts_quietly(last, code));
}

// The record is a member of a template, as a static variable here would be among the locals.
static void add_record(const ts_rewriter *rewriter, const variables *all,
                       const ts_source_token *word, const char *variable) {
    const char *type = all->scope ? ts_format("__ts_about_%td", word - rewriter->unit.tokens.first)
                                  : ts_format("__ts_about_%s", ts_original(word));
    const char *code = ts_format("%s static_assert(::__ts::list_variable<%s>::done, \"\");",
                                 description(all, type, variable, word), type);
    add_after(all, all->scope ? ts_format("namespace { %s }", code) : code);
}

// Each instance of the variable works out its alignment, and that makes its record.
static void add_template_record(const ts_rewriter *rewriter, const variables *all,
                                const ts_declarator *declarator) {
    ts_span parameters = all->declaration->template_parameters;
    const char *arguments = ts_template_arguments(parameters);
    const char *head =
        ts_format("template <%s>", ts_without_defaults(ts_split_at_commas(parameters)));
    const char *type = ts_format("__ts_about_%td", declarator->word - rewriter->unit.tokens.first);
    const char *variable = ts_spelled(declarator->name);
    if (declarator->name.end == declarator->word + 1)
        variable = ts_format("%s<%s>", variable, arguments);
    ts_prepend(all->declaration->first, ts_format("namespace { %s struct %s; }", head, type));
    ts_prepend(all->declaration->specifiers,
               ts_format("alignas(256 * ::__ts::list_variable<%s<%s>>::done)", type, arguments));
    add_after(all, ts_format("namespace { %s %s }", head,
                             description(all, type, variable, declarator->word)));
}

// Notes that it is declared `extern` here, and tells whether it was before.
static bool was_external(ts_rewriter *rewriter, const variables *all, const ts_source_token *word) {
    if (!all->scope)
        return false;
    const char *name = ts_format("%s%s", all->scope, ts_original(word));
    void **place = ts_map_at(ts_scratch, &rewriter->declared, name, strlen(name));
    bool was = *place;
    *place = *place ?: all->external;
    return was;
}

// A static reference is set before the program starts, so debuggers can always follow it.
static void bind_to_dynamic_shared(ts_rewriter *rewriter, const variables *all,
                                   const ts_declarator *declarator) {
    const char *name = ts_original(declarator->word);
    if (was_external(rewriter, all, declarator->word))
        name = ts_format("__ts_again_%td", declarator->word - rewriter->unit.tokens.first);
    else
        add_record(rewriter, all, declarator->word,
                   ts_format("::__ts::dynamic<decltype(%s)>()", name));
    declarator->word->instead = ts_format("(&%s)", name);
    ts_append(
        declarator->end - 1,
        ts_format("__attribute__((used)) = reinterpret_cast<decltype(%s)>(__ts_dynamic_shared)",
                  name));
}

// CUDA runs no constructor for these. The jump is legal, as the variable is static.
static void keep_unconstructed(ts_rewriter *rewriter, const variables *all,
                               const ts_source_token *word) {
    const char *name = ts_original(word);
    *TS_PUSH(ts_scratch, rewriter->result->statics) = name;
    TS_EACH (constructed, rewriter->options->constructed) {
        if (ts_equal(*constructed, name)) {
            const char *label = ts_format("__ts_past_%td", word - rewriter->unit.tokens.first);
            ts_prepend(all->declaration->first, ts_format("goto %s;", label));
            ts_append(all->declaration->last, ts_format("%s:;", label));
            return;
        }
    }
}

// nvcc allows `alignas` after `__shared__`, where C++ does not allow it after `static`.
static void move_alignment_first(ts_span specifiers) {
    for (ts_source_token *token = ts_after(specifiers.first); token < specifiers.end;
         token = ts_after(token)) {
        if (!ts_is(token, "alignas") || ts_is_any(token - 1, "struct class union"))
            continue;
        ts_span alignment = {token, ts_after(token + 1)};
        const char *text = ts_spelled(alignment);
        ts_erase(alignment);
        ts_prepend(specifiers.first, text);
    }
}

static const char *space_of(ts_span head) {
    return ts_find(head, "__shared__")     ? "__ts_shared"
           : ts_find(head, "__constant__") ? "__ts_constant"
           : ts_find(head, "__managed__")  ? "__ts_managed"
                                           : "__ts_global";
}

ts_error ts_rewrite_variables(ts_rewriter *rewriter, const ts_declaration *declaration) {
    ts_span head = {declaration->specifiers, declaration->declarator.end};
    variables all = {declaration, ts_namespace_of(declaration->first), space_of(head),
                     ts_find(head, "__shared__ __constant__ __managed__ __device__"),
                     ts_find(head, "extern")};
    if (ts_find(head, "__global__"))
        return ts_error_at(head.first, "Only a function can be `__global__`.");
    if (ts_find(head, "typedef using template"))
        return NULL;
    bool is_shared = ts_find(head, "__shared__");
    if (all.external && is_shared)
        ts_erase((ts_span){all.external, all.external + 1 + (all.external[1].kind == TS_LITERAL)});
    move_alignment_first((ts_span){head.first, declaration->declarator.word ?: head.first});
    bool is_template = declaration->template_parameters.first;
    bool is_own = !all.scope || is_shared || !(rewriter->options->is_relocatable || is_template);
    ts_spans parts = ts_split_at_commas((ts_span){head.first, declaration->last});
    TS_EACH (part, parts) {
        ts_declarator declarator = ts_read_declarator(*part, part > parts.items);
        // The type may lie before the first token, as in `struct {...} __shared__ name`.
        if (!declarator.word)
            declarator = ts_read_declarator(*part, true);
        const ts_source_token *word = declarator.word;
        if (!word)
            return ts_error_at(part->first, "Cannot find this device variable's name. Declare it "
                                            "more simply, with a typedef for its type.");
        bool has_value = declarator.end < part->end;
        if (is_shared && has_value)
            return ts_error_at(word, "A `__shared__` variable cannot have an initialiser.");
        if (is_shared && all.external && ts_is(word + 1, "[") && ts_is(word + 2, "]")) {
            bind_to_dynamic_shared(rewriter, &all, &declarator);
            continue;
        }
        if (!is_shared && (was_external(rewriter, &all, word) || declarator.name.first != word))
            is_own = false;
        if (all.external && !is_shared && !has_value)
            continue;
        if (declaration->template_parameters.first != declaration->template_parameters.end)
            add_template_record(rewriter, &all, &declarator);
        else
            add_record(rewriter, &all, word, ts_spelled(declarator.name));
        if (!all.scope && !has_value)
            keep_unconstructed(rewriter, &all, word);
    }
    if (all.keyword && is_own && (is_shared || !all.external) && !ts_find(head, "static"))
        all.keyword->instead = ts_format("%s static", all.keyword->instead ?: "");
    return NULL;
}
