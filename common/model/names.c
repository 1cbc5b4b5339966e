#include "model/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

// Replaces what lies more than `levels` brackets deep with `filler`.
static const char *elide(const char *name, int levels, const char *filler) {
    ts_text text = {0};
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool after_operator = strstr(ts_string(&text), "operator") && !depth;
        if (*at == '>' && depth)
            depth--;
        if (depth <= levels)
            ts_add_bytes(&text, at, 1);
        if (*at == '<' && !after_operator && depth++ == levels)
            ts_add(&text, filler);
    }
    return ts_string(&text);
}

static const char *without_parameters(const char *function) {
    const char *end = strrchr(function, ')');
    if (!end || strpbrk(end, ">:}"))
        return function;
    for (int depth = 0; end > function; end--) {
        depth += (*end == ')') - (*end == '(');
        if (!depth)
            break;
    }
    const char *name = ts_substring(ts_scratch, function, end - function);
    const char *keyword = strstr(name, "operator");
    return !*name || ts_equal(keyword, "operator") ? function : name;
}

static size_t identifier_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

const char *ts_without_internal_scope(const char *name) {
    if (!name || !strstr(name, "_INTERNAL_"))
        return name;
    ts_text text = {0};
    for (size_t length; *name; name += length) {
        length = identifier_length(name) ?: 1;
        if (ts_starts_with(name, "_INTERNAL_") && ts_starts_with(name + length, "::"))
            length += strlen("::");
        else
            ts_add_bytes(&text, name, length);
    }
    return ts_string(&text);
}

const char *ts_function_name(const char *signature) {
    if (!signature)
        return NULL;
    signature = ts_without_internal_scope(signature);
    // The symbol of a kernel template carries its return type.
    return without_parameters(signature +
                              (ts_starts_with(signature, "void ") ? strlen("void ") : 0));
}

const char *ts_short_function(const char *function, size_t width) {
    if (!function)
        return "??";
    const char *name = without_parameters(function);
    for (int levels = 2; levels >= 0 && ts_width(name) > width; levels--)
        name = elide(name, levels, "…");
    return ts_fit(name, 2 * width);
}

static bool ends_with_scope(const char *function, const char *name) {
    size_t length = strlen(function), wanted = strlen(name);
    return length >= wanted && !strcmp(function + length - wanted, name) &&
           (length == wanted || strchr(": ", function[length - wanted - 1]));
}

bool ts_names_function(const char *name, const char *function) {
    if (!function)
        return false;
    name = ts_without_internal_scope(name);
    function = ts_without_internal_scope(function);
    ts_text bare = {0};
    for (const char *at = elide(without_parameters(function), 0, ""); *at; at++)
        if (ts_starts_with(at, "<>"))
            at++;
        else
            ts_add_bytes(&bare, at, 1);
    return ts_equal(name, function) || ends_with_scope(without_parameters(function), name) ||
           ends_with_scope(ts_string(&bare), name);
}

const char *ts_line_text(const ts_frame *frame) {
    if (!frame->file || !frame->line)
        return ts_format("0x%lx", frame->pc);
    const char *slash = strrchr(frame->file, '/');
    return ts_format("%s:%u", ts_fit(slash ? slash + 1 : frame->file, 80), frame->line);
}

const char *ts_place_text(const ts_frame *frame) {
    return ts_format("%s at %s", ts_short_function(frame->function, 40), ts_line_text(frame));
}

bool ts_same_line(const ts_frame *a, const ts_frame *b) {
    return a->line == b->line && (a->line ? ts_equal(a->file, b->file) : a->pc == b->pc);
}

const char *ts_line_key(const ts_frame *frame) {
    return ts_format("%s\n%s\n%lx\n", frame->function ?: "", frame->file ?: "",
                     frame->line ?: frame->pc);
}

ts_nearness ts_nearness_to_user(const ts_frame *frame) {
    static const char *const primitives =
        "*@(include/cute|include/cutlass/@(arch|pipeline)|/triton/language)/*";
    if (!frame->file || !frame->line)
        return TS_NO_LINE;
    if (ts_is_cuda_header(frame->file) || !fnmatch(primitives, frame->file, FNM_EXTMATCH))
        return TS_PRIMITIVE_LINE;
    return fnmatch("*include/cutlass/*", frame->file, 0) ? TS_USERS_LINE : TS_LIBRARY_LINE;
}
