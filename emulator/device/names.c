// Names for messages. A demangler would need libstdc++, and would give more than they have room
// for.
#include "emulator/device/device.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Each part of a mangled name has its length before it. A function's own is the last of the first
// run of parts.
static const char *function_part(const char *symbol, size_t *length) {
    const char *part = NULL;
    bool is_nested = symbol[2] == 'N';
    for (const char *at = symbol + 2 + is_nested; !part || is_nested; at = part + *length) {
        char *text;
        size_t size = strtoul(at + (*at == 'L'), &text, 10);
        if (!size || size > strlen(text))
            break;
        part = text;
        *length = size;
    }
    return part;
}

// A variable's own comes last, but for an E or a number that tells namesakes apart.
static const char *variable_part(const char *symbol, size_t *length) {
    for (const char *at = symbol + strlen(symbol); at-- > symbol;) {
        char *text;
        *length = isdigit(*at) ? strtoul(at, &text, 10) : 0;
        if (!*length || *length > strlen(text) || isdigit(*text))
            continue;
        const char *rest = text + *length;
        if (!strcmp(rest, "E") || !*rest || (*rest == '_' && !rest[strspn(rest, "_0123456789")]))
            return text;
    }
    return NULL;
}

void tsrt_name_in_source(const char *symbol, bool is_function, char *name, size_t room) {
    size_t length = 0;
    const char *mangled = strstr(symbol, "_Z");
    const char *part =
        mangled ? (is_function ? function_part : variable_part)(mangled, &length) : NULL;
    snprintf(name, room, "%.*s", (int)(part ? length : room), part ?: symbol);
}
