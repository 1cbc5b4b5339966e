#include "model/symbol_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *ts_plain_name(const char *symbol) {
    if (!ts_starts_with(symbol, "_Z"))
        return symbol;
    bool is_nested = symbol[2] == 'N';
    const char *at = symbol + 2 + strspn(symbol + 2, "NKL");
    ts_text name = {0};
    while (isdigit((unsigned char)*at) && (is_nested || !name.length)) {
        char *part;
        size_t length = strtoul(at, &part, 10);
        if (strnlen(part, length) < length)
            break;
        if (!ts_starts_with(part, "_GLOBAL__N") && !ts_starts_with(part, "_INTERNAL_"))
            ts_addf(&name, "%s%.*s", name.length ? "::" : "", (int)length, part);
        at = part + length + (part[length] == 'L'); // That marks a static name.
    }
    return name.length ? name.data : symbol;
}

const char *ts_unqualified(const char *name) {
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

// It is _ZZ, the function, E, the name with its length, and perhaps a number among namesakes.
static const char *local_name(const char *symbol) {
    for (const char *at = symbol + strlen(symbol); --at > symbol;) {
        char *name;
        size_t length =
            *at == 'E' && isdigit((unsigned char)at[1]) ? strtoul(at + 1, &name, 10) : 0;
        if (length && strnlen(name, length) == length &&
            (!name[length] ||
             (name[length] == '_' && !name[length + strspn(name + length, "_0123456789")])))
            return ts_substring(ts_scratch, name, length);
    }
    return NULL;
}

const char *ts_variable_name(const char *symbol) {
    const char *own = ts_starts_with(symbol, "_ZZ") ? local_name(symbol) : NULL;
    if (!own)
        return ts_plain_name(symbol);
    const char *function = ts_plain_name(ts_format("_Z%s", symbol + strlen("_ZZ")));
    return ts_starts_with(function, "_Z") ? own : ts_format("%s::%s", function, own);
}

bool ts_names_variable(const char *name, const char *symbol) {
    if (!strstr(symbol, ts_unqualified(name)))
        return false;
    const char *whole = ts_format("::%s", ts_variable_name(symbol));
    size_t length = strlen(name), before = strlen(whole) - TS_MIN(length, strlen(whole));
    if (ts_starts_with(name, "::"))
        return ts_equal(name, whole);
    return ts_equal(name, symbol) ||
           (before && whole[before - 1] == ':' && ts_equal(whole + before, name));
}

bool ts_is_declared_in(const char *variable, const char *function) {
    return ts_starts_with(variable, ts_starts_with(function, "_Z")
                                        ? ts_format("_ZZ%sE", function + strlen("_Z"))
                                        : ts_format("_ZZ%zu%sE", strlen(function), function));
}

const char *ts_name_of_shadow(const char *symbol) {
    static const char UNNAMED[] = "(anonymous namespace)::";
    const char *name = ts_variable_name(symbol);
    for (const char *part; (part = strstr(name, UNNAMED));)
        name = ts_format("%.*s%s", (int)(part - name), name, part + strlen(UNNAMED));
    return name;
}
