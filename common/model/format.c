#include "model/format.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_FORMAT = 1024, WIDEST = 200 };

typedef struct {
    const char *shape; // From the % through the precision.
    char letter;       // 0 if it is malformed.
    size_t length;
} conversion;

ts_error ts_take_format(const char **text, const char **format) {
    ts_text taken = {0};
    const char *at = *text + 1;
    for (; *at != '"'; at++) {
        if (!*at || taken.length > LONGEST_FORMAT)
            return ts_errorf("The format has no closing quote within %d characters. Add one.",
                             LONGEST_FORMAT);
        const char *escape = *at == '\\' && at[1] ? strchr("nt\\\"", at[1]) : NULL;
        if (*at == '\\' && !escape)
            return ts_errorf("The format has an unknown escape. Use \\n, \\t, \\\\ or \\\".");
        at += escape != NULL;
        ts_add_bytes(&taken, !escape ? at : *at == 'n' ? "\n" : *at == 't' ? "\t" : at, 1);
    }
    // Each thread gets a line anyway.
    while (taken.length && taken.data[taken.length - 1] == '\n')
        taken.data[--taken.length] = '\0';
    *text = at + 1;
    *format = ts_string(&taken);
    return NULL;
}

static bool skip_width(const char **at) {
    size_t digits = strspn(*at, "0123456789");
    bool fits = !digits || strtoul(*at, NULL, 10) <= WIDEST;
    *at += digits;
    return fits;
}

static conversion conversion_at(const char *start) {
    const char *at = start + 1 + strspn(start + 1, "-+ #0");
    bool fits = skip_width(&at);
    if (*at == '.') {
        at++;
        fits &= skip_width(&at);
    }
    const char *shape = ts_substring(ts_scratch, start, at - start);
    at += strspn(at, "hlzjtL"); // The value's own type decides its size.
    bool is_known =
        fits && *at && strchr(at == start + 1 ? "diuxXocfFeEgGaAps%" : "diuxXocfFeEgGaAps", *at);
    char letter = (char)(is_known ? *at : 0);
    if (*at)
        ts_next_character(&at);
    return (conversion){shape, letter, at - start};
}

ts_error ts_check_format(const char *format, size_t values) {
    size_t wanted = 0;
    while ((format = strchr(format, '%'))) {
        conversion found = conversion_at(format);
        if (!found.letter)
            return ts_errorf(
                "\"%s\" is not a conversion. Use %%d, %%u, %%x, %%o, %%c, %%f, %%e, %%g, %%a, "
                "%%p or %%s, at most %d wide.",
                ts_excerpt(ts_substring(ts_scratch, format, found.length)), WIDEST);
        wanted += found.letter != '%';
        format += found.length;
    }
    if (wanted == values)
        return NULL;
    return ts_errorf(
        "The format takes %s, but is given %zu. Give one expression for each conversion.",
        ts_plural(wanted, "value"), values);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void add_converted(ts_text *text, conversion how, const ts_value *value) {
    const ts_type *type = value->type;
    bool is_whole = type && (ts_is_integral(type) || type->kind == TS_POINTER);
    if (type && ts_is_arithmetic(type) && strchr("fFeEgGaA", how.letter)) {
        ts_addf(text, ts_format("%s%c", how.shape, how.letter), (double)ts_value_number(value));
    } else if (is_whole && strchr("diuxXo", how.letter)) {
        bool is_decimal = strchr("di", how.letter);
        char letter = (char)(is_decimal && !type->is_signed ? 'u' : how.letter);
        ts_addf(text, ts_format("%sl%c", how.shape, letter),
                is_decimal ? value->bits : ts_extend(value->bits, 8 * type->size, false));
    } else {
        char radix = (char)(!is_whole ? 0 : how.letter == 'p' ? 'x' : how.letter == 'c' ? 'c' : 0);
        const char *digits = how.shape + strcspn(how.shape, "123456789.");
        int width = (int)strtol(digits, NULL, 10);
        ts_addf(text, "%*s", strchr(how.shape, '-') ? -width : width, ts_value_text(value, radix));
    }
}

void ts_apply_format(ts_text *text, const char *format, const ts_value *values) {
    for (const char *percent; (percent = strchr(format, '%'));) {
        conversion found = conversion_at(percent);
        ts_add_bytes(text, format, percent - format + (found.letter == '%'));
        if (found.letter != '%')
            add_converted(text, found, values++);
        format = percent + found.length;
    }
    ts_add(text, format);
}
