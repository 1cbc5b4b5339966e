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
        at = part + length;
    }
    return name.length ? name.data : symbol;
}
