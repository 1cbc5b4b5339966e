#include "expr/declarations.h"

#include "expr/parsing.h"
#include "expr/places.h"
#include "model/names.h"

#include <ctype.h>
#include <string.h>

static ts_token next_token(const char **cursor) {
    for (;;) {
        const char *at = ts_skip_space(*cursor), *end = NULL;
        if (ts_starts_with(at, "//"))
            end = strchrnul(at, '\n');
        else if (ts_starts_with(at, "/*"))
            end = (end = strstr(at + 2, "*/")) ? end + 2 : strchr(at, '\0');
        if (!end)
            return ts_next_token(cursor);
        *cursor = end;
    }
}

static int nesting_of(ts_token token) {
    return ts_token_nesting(token) + ts_token_is(token, "<") - ts_token_is(token, ">") -
           2 * ts_token_is(token, ">>");
}

// The cursor is past the opening bracket, and is moved past the closing one. Comments are left out.
static ts_strings take_list(const char **cursor) {
    enum { MOST_TOKENS = 1 << 14 };
    ts_strings parts = {0};
    ts_text part = {0};
    for (int depth = 1, count = 0; depth > 0; count++) {
        ts_token token = next_token(cursor);
        if (!token.kind || ts_token_is(token, ";") || count > MOST_TOKENS)
            return (ts_strings){0};
        depth += nesting_of(token);
        if (depth > 1 || (depth == 1 && !ts_token_is(token, ","))) {
            ts_addf(&part, "%.*s ", (int)token.length, token.start);
        } else {
            *TS_PUSH(ts_scratch, parts) = ts_string(&part);
            part = (ts_text){0};
        }
    }
    return parts;
}

// Without its scopes and its template's arguments.
static const char *own_name(const char *function) {
    const char *name = ts_function_name(function), *end = strchrnul(name, '<'), *start = end;
    while (start > name && !strchr(": ", start[-1]))
        start--;
    return ts_substring(ts_scratch, start, end - start);
}

// Moves past the bracket that closes the one before the cursor, and gives what lies between them.
static const char *take_bracketed(const char **cursor) {
    const char *start = *cursor;
    ts_token token = {TS_SYMBOL};
    for (int depth = 1; depth && token.kind; depth += ts_token_nesting(token))
        token = next_token(cursor);
    return ts_trim(start, token.start - start);
}

// Of the declaration that holds this place.
static ts_strings template_parameters_before(const char *source, const char *at) {
    while (at > source && !strchr(";{}", at[-1]))
        at--;
    const char *word = strstr(at, "template"), *end = strpbrk(at, ";{");
    if (!word || (end && word > end))
        return (ts_strings){0};
    word += strlen("template");
    return ts_token_is(next_token(&word), "<") ? take_list(&word) : (ts_strings){0};
}

static ts_definition definition_at(const char *source, const char *at, const char *name) {
    const char *cursor = at;
    if (!ts_token_is(next_token(&cursor), name))
        return (ts_definition){0};
    ts_token token = next_token(&cursor);
    if (ts_token_is(token, "<") && take_list(&cursor).count)
        token = next_token(&cursor);
    ts_strings parameters = ts_token_is(token, "(") ? take_list(&cursor) : (ts_strings){0};
    if (!parameters.count || !ts_token_is(next_token(&cursor), "{"))
        return (ts_definition){0};
    return (ts_definition){parameters, template_parameters_before(source, at),
                           take_bracketed(&cursor)};
}

static const char *end_of_line(const char *source, uint32_t line) {
    const char *end = source;
    for (; line && *end; line--)
        end = strchrnul(end + (end > source || *end == '\n'), '\n');
    return end;
}

ts_definition ts_find_definition(const char *source, uint32_t line, const char *function) {
    const char *name = own_name(function), *end = end_of_line(source, line);
    ts_definition found = {0};
    size_t length = strlen(name);
    for (const char *at = end; length && !found.body && at-- > source;)
        if (!strncmp(at, name, length) &&
            (at == source || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')))
            found = definition_at(source, at, name);
    return found;
}

ts_strings ts_signature_parameters(const char *signature) {
    const char *name = ts_function_name(signature),
               *cursor = strstr(signature, name) + strlen(name);
    return *cursor++ == '(' ? take_list(&cursor) : (ts_strings){0};
}

ts_strings ts_signature_arguments(const char *signature) {
    const char *cursor = strchr(ts_function_name(signature), '<');
    if (!cursor)
        return (ts_strings){0};
    cursor++;
    return take_list(&cursor);
}

static bool is_among(ts_token token, const char *words) {
    return token.kind == TS_NAME && strstr(words, ts_format(" %s ", ts_token_text(token)));
}

static bool names_space(ts_token token) {
    return ts_starts_with(token.start, "__") &&
           is_among(token, " __shared__ __device__ __constant__ __managed__ ");
}

// Reads `TYPE a[4], *b;` from after its memory space. A type that stands before the space is
// missed.
static ts_declaration declaration_at(const char *cursor, const char *name) {
    ts_text type = {0}, stars = {0};
    ts_token pending = {0}; // The latest name, which may be the declarator's.
    ts_strings extents = {0};
    bool is_first = true;
    for (int depth = 0;;) {
        ts_token token = next_token(&cursor);
        bool ends = !depth && token.length == 1 && strchr(",;=", *token.start);
        if (ends && ts_token_is(pending, name))
            return (ts_declaration){ts_format("%s%s", ts_string(&type), ts_string(&stars)),
                                    extents};
        if (is_among(token, " __align__ alignas __attribute__ ")) {
            next_token(&cursor);
            take_bracketed(&cursor);
        } else if (names_space(token) || is_among(token, " static extern inline volatile ")) {
            continue;
        } else if (!token.kind || strchr(";=({}", *token.start)) {
            return (ts_declaration){0};
        } else if (ends) {
            is_first = false;
            pending = (ts_token){0}, stars = (ts_text){0}, extents = (ts_strings){0};
        } else if (!depth && ts_token_is(token, "[")) {
            const char *extent = take_bracketed(&cursor);
            *TS_PUSH(ts_scratch, extents) = extent;
        } else {
            if (is_first && pending.kind)
                ts_addf(stars.length ? &stars : &type, "%s ", ts_token_text(pending));
            depth += nesting_of(token);
            pending = !depth && ts_token_is(token, "*") ? (ts_token){0} : token;
            ts_add(&stars, pending.kind ? "" : "*");
        }
    }
}

static const char *declaration_text(ts_declaration declaration) {
    ts_text text = {0};
    ts_add(&text, declaration.type);
    TS_EACH (extent, declaration.extents)
        ts_addf(&text, "[%s]", *extent);
    return ts_string(&text);
}

ts_declaration ts_device_declaration(const char *source, const char *name) {
    ts_declaration found = {0};
    ts_token before = {0};
    for (ts_token token; (token = next_token(&source)).kind; before = token) {
        ts_declaration another =
            names_space(token) ? declaration_at(source, name) : (ts_declaration){0};
        if (!another.type)
            continue;
        // `unsigned __shared__ int x` would lose a word of its type.
        if (is_among(before, " signed unsigned short long ") ||
            (found.type && !ts_equal(declaration_text(found), declaration_text(another))))
            return (ts_declaration){0};
        found = another;
    }
    return found;
}

static const char *macro_text(const char *cursor) {
    const char *line = ts_substring(ts_scratch, cursor, strcspn(cursor, "\n"));
    ts_text text = {0};
    for (ts_token token; (token = next_token(&line)).kind;)
        ts_addf(&text, "%s ", ts_token_text(token));
    return ts_string(&text);
}

static const char *initialiser_text(const char *cursor) {
    ts_text text = {0};
    int depth = 0;
    for (ts_token token; (token = next_token(&cursor)).kind;) {
        depth += ts_token_nesting(token);
        if (depth < 0 || ts_token_is(token, ";") || (!depth && ts_token_is(token, ",")))
            break;
        ts_addf(&text, "%s ", ts_token_text(token));
    }
    return ts_string(&text);
}

const char *ts_constant_in(const char *source, const char *name) {
    const char *found = NULL;
    bool is_constant = false;
    for (ts_token token, before = {0}; (token = next_token(&source)).kind; before = token) {
        is_constant = ts_token_is(token, "const") || ts_token_is(token, "constexpr") ||
                      (is_constant && !strchr(";{}", *token.start));
        if (!ts_token_is(token, name))
            continue;
        const char *after = source, *text = NULL;
        if (ts_token_is(before, "define"))
            text = macro_text(source);
        else if (is_constant && ts_token_is(next_token(&after), "="))
            text = initialiser_text(after);
        if (text && found && !ts_equal(text, found))
            return NULL;
        found = text ?: found;
    }
    return found;
}

bool ts_defines_type(const char *source, const char *name) {
    bool is_typedef = false;
    for (ts_token token, before = {0}; (token = next_token(&source)).kind; before = token) {
        is_typedef = ts_token_is(token, "typedef") || (is_typedef && !ts_token_is(token, ";"));
        if (ts_token_is(token, name) &&
            (is_typedef || is_among(before, " using struct class union enum ")))
            return true;
    }
    return false;
}

const char *ts_declared_name(const char *declaration, const char **type) {
    const char *cursor = declaration;
    ts_token last = {0}, token;
    for (int depth = 0; (token = ts_next_token(&cursor)).kind; last = token) {
        if (!depth && (ts_token_is(token, "=") || ts_token_is(token, "[")))
            break;
        depth += nesting_of(token);
    }
    bool is_named = last.kind == TS_NAME && last.start > declaration;
    *type = is_named ? ts_format("%.*s%s", (int)(last.start - declaration), declaration,
                                 ts_token_is(token, "[") ? "*" : "")
                     : declaration;
    return is_named ? ts_token_text(last) : NULL;
}

// Reads a statement as `TYPE a = 1, *b;`. One that names a memory space declares no local.
static bool declares_local(const char *cursor, const char *name) {
    ts_token token, last = {0};
    uint32_t words = 0;
    for (ts_token before = {0}; (token = next_token(&cursor)).kind; before = token) {
        if (names_space(token) ||
            is_among(token, " return else do case goto throw delete using static extern "))
            return false;
        if (token.kind == TS_NAME)
            words += !ts_token_is(before, "::");
        else if (ts_token_is(token, "<") ? !take_list(&cursor).count
                                         : !ts_token_is(token, "::") && !ts_token_is(token, "*") &&
                                               !ts_token_is(token, "&"))
            break;
        last = token;
    }
    if (words < 2 || last.kind != TS_NAME || !token.kind || !strchr("=;,[({:", *token.start))
        return false;
    bool is_declarator = false;
    for (int depth = 0; !ts_token_is(last, name); token = next_token(&cursor)) {
        depth += ts_token_nesting(token);
        if (!token.kind || depth < 0 || ts_token_is(token, ";"))
            return false;
        last = is_declarator && token.kind == TS_NAME ? token : last;
        is_declarator = (!depth && ts_token_is(token, ",")) ||
                        (is_declarator && (ts_token_is(token, "*") || ts_token_is(token, "&")));
    }
    return true;
}

// Whether the end of the text is in the scope of such a declaration.
static bool ends_in_scope(const char *cursor, const char *name) {
    int depth = 0, declared_at = -1;
    bool begins = true, is_of_loop = false;
    for (ts_token token, before = {0};; before = token) {
        if (begins && declared_at < 0 && declares_local(cursor, name)) {
            is_of_loop = ts_token_is(before, "(");
            declared_at = depth - is_of_loop;
        }
        if (!(token = next_token(&cursor)).kind)
            return declared_at >= 0;
        depth += ts_token_nesting(token);
        bool ends = ts_token_is(token, ";") || ts_token_is(token, "}");
        if (depth < declared_at || (is_of_loop && depth == declared_at && ends))
            declared_at = -1;
        if (ts_token_is(token, "#"))
            cursor = strchrnul(cursor, '\n');
        begins = ends || ts_token_is(token, "{") || ts_token_is(token, "#") ||
                 (ts_token_is(token, "(") && ts_token_is(before, "for"));
    }
}

bool ts_has_local(const char *source, uint32_t line, const char *function, const char *name,
                  bool with_parameters) {
    const char *text = ts_substring(ts_scratch, source, end_of_line(source, line) - source);
    ts_definition definition = ts_find_definition(text, line, function);
    TS_EACH (parameter, definition.parameters)
        if (with_parameters && ts_equal(ts_declared_name(*parameter, &(const char *){0}), name))
            return true;
    if (!definition.body)
        return false;
    // The scopes that end on the line itself still count.
    size_t length = strlen(definition.body);
    while (length && strchr(";} \t\r\n", definition.body[length - 1]))
        length--;
    return ends_in_scope(ts_substring(ts_scratch, definition.body, length), name);
}

static ts_error is_never_local(ts_scope *scope, const char *name, bool *answer) {
    (void)scope, (void)name;
    *answer = false;
    return NULL;
}

static const ts_error_info UNKNOWN = {TS_ERROR_NOT_FOUND, "There is no such name."};

static ts_error no_value(ts_scope *scope, const char *name, const ts_node **node) {
    (void)scope, (void)name, (void)node;
    return &UNKNOWN;
}

static ts_error no_type(ts_scope *scope, const char *name, const ts_type **type) {
    (void)scope, (void)name, (void)type;
    return &UNKNOWN;
}

const ts_type *ts_spelled_type(const char *text) {
    static const ts_type unknown = {.kind = TS_OPAQUE, .name = "void"};
    ts_parser parser = {.cursor = text, .scope = &(ts_scope){is_never_local, no_value, no_type}};
    ts_advance(&parser);
    const ts_type *type = ts_take_type(&parser);
    if (type && !parser.token.kind && type->kind != TS_REFERENCE)
        return type;
    const char *star = strrchr(text, '*');
    return star && !strpbrk(star, ">)") ? ts_pointer_type(&unknown, TS_UNQUALIFIED) : NULL;
}
