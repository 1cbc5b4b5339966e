#include "model/template_names.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 64 };

static bool take(const char **cursor, int depth, ts_template_name *tree) {
    size_t length = strcspn(*cursor, "<>,");
    *tree = (ts_template_name){ts_trim(*cursor, length), memchr(*cursor, '*', length) != NULL};
    *cursor += length;
    if (**cursor != '<')
        return true;
    do {
        ++*cursor;
        ts_template_name argument;
        if (depth == DEEPEST || !take(cursor, depth + 1, &argument))
            return false;
        if (*argument.name)
            *TS_PUSH(ts_scratch, tree->arguments) = argument;
    } while (**cursor == ',');
    if (**cursor != '>')
        return false;
    length = strcspn(++*cursor, "<>,");
    tree->is_pointer = memchr(*cursor, '*', length) != NULL;
    *cursor += length;
    return true;
}

bool ts_parse_template_name(const char *text, ts_template_name *tree) {
    return take(&text, 0, tree) && !*text;
}

bool ts_is_template(const ts_template_name *tree, const char *name) {
    const char *own = tree->name + strlen(tree->name);
    while (own > tree->name && !strchr(": ", own[-1]))
        own--;
    return !tree->is_pointer && ts_equal(own, name);
}

bool ts_template_number(const ts_template_name *tree, int64_t *number) {
    const char *digits = strrchr(tree->name, ')') ? strrchr(tree->name, ')') + 1 : tree->name;
    char *end;
    *number = strtoll(digits, &end, 10) + ts_equal(digits, "true");
    if (ts_equal(digits, "true") || ts_equal(digits, "false"))
        return true;
    return end > digits && !end[strspn(end, "uUlL")];
}
