#include "expr/literals.h"

#include "expr/places.h"
#include "model/floats.h"
#include "model/value.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const ts_node *real_literal(const char *text) {
    char *suffix;
    double value = strtod(text, &suffix);
    if (!*suffix || !strcasecmp(suffix, "l")) // On a GPU, a long double is a double.
        return ts_constant(&ts_double, ts_float_encode(TS_F64, value));
    if (strcasecmp(suffix, "f") != 0)
        return NULL;
    return ts_constant(&ts_float, ts_float_encode(TS_F32, strtof(text, NULL)));
}

const ts_node *ts_number_literal(const char *text) {
    bool is_decimal = *text != '0', is_binary = !strncasecmp(text, "0b", 2);
    if (strpbrk(text, strpbrk(text, "xX") ? ".pP" : ".eE"))
        return real_literal(text);
    char *suffix;
    errno = 0;
    uint64_t value = is_binary ? strtoull(text + 2, &suffix, 2) : strtoull(text, &suffix, 0);
    if (errno || suffix[strspn(suffix, "uUlL")] || (is_binary && suffix == text + 2))
        return NULL;
    bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
    if (!is_long && value <= (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX))
        return ts_constant(is_unsigned || value > INT32_MAX ? &ts_unsigned : &ts_int, value);
    return ts_constant(is_unsigned || value > INT64_MAX ? &ts_unsigned_long : &ts_long, value);
}

const ts_node *ts_character_literal(const char *text) {
    static const char letters[] = "abfnrtv\\'\"?", codes[] = "\a\b\f\n\r\t\v\\'\"?";
    if (*text != '\'' || strlen(text) < 3)
        return NULL;
    uint64_t code = (unsigned char)text[1];
    const char *end = text + 2, *letter = strchr(letters, *end);
    if (code == '\\' && letter) {
        code = (unsigned char)codes[letter - letters];
        end++;
    } else if (code == '\\') {
        code = strtoull(end + (*end == 'x'), (char **)&end, *end == 'x' ? 16 : 8);
    }
    return ts_equal(end, "'") && code <= UINT8_MAX ? ts_constant(&ts_char, ts_extend(code, 8, true))
                                                   : NULL;
}

const ts_node *ts_named_constant(const char *name) {
    static const struct {
        const char *name;
        const ts_type *type;
        long double value;
    } constants[] = {
        {"true", &ts_bool, 1},
        {"false", &ts_bool, 0},
        {"warpSize", &ts_int, TS_LANES},
        {"INFINITY", &ts_float, INFINITY},
        {"NAN", &ts_float, NAN},
        {"FLT_MAX", &ts_float, FLT_MAX},
        {"FLT_MIN", &ts_float, FLT_MIN},
        {"FLT_EPSILON", &ts_float, FLT_EPSILON},
        {"DBL_MAX", &ts_double, DBL_MAX},
        {"DBL_MIN", &ts_double, DBL_MIN},
        {"DBL_EPSILON", &ts_double, DBL_EPSILON},
        {"INT_MAX", &ts_int, INT32_MAX},
        {"INT_MIN", &ts_int, INT32_MIN},
        {"UINT_MAX", &ts_unsigned, UINT32_MAX},
    };
    if (ts_equal(name, "nullptr") || ts_equal(name, "NULL"))
        return ts_constant(ts_pointer_type(&ts_void, TS_UNQUALIFIED), 0);
    for (size_t index = 0; index < TS_COUNT(constants); index++) {
        const ts_type *type = constants[index].type;
        long double value = constants[index].value;
        if (ts_equal(name, constants[index].name))
            return ts_constant(type, type->kind == TS_FLOAT ? ts_float_encode(type->format, value)
                                                            : (uint64_t)(int64_t)value);
    }
    return NULL;
}
