#include "model/value.h"

#include "model/floats.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

uint64_t ts_extend(uint64_t bits, uint32_t width, bool is_signed) {
    if (!width || width >= 64)
        return bits;
    uint64_t sign = 1ULL << (width - 1);
    bits &= 2 * sign - 1;
    return is_signed ? (bits ^ sign) - sign : bits;
}

static bool held_inline(const ts_type *type) {
    return type->size <= 8 && type->kind != TS_OPAQUE;
}

ts_value ts_value_at(const ts_type *type, const uint8_t *bytes) {
    ts_value value = {.type = type};
    if (!held_inline(type)) {
        value.bytes = bytes;
        return value;
    }
    memcpy(&value.bits, bytes, type->size);
    value.bits = ts_extend(value.bits, 8 * type->size, type->is_signed);
    return value;
}

ts_value ts_value_keep(ts_arena *arena, ts_value value) {
    if (value.type && value.type->kind == TS_OPAQUE)
        value.bytes = (const uint8_t *)ts_keep(arena, (const char *)value.bytes);
    else if (value.type && !held_inline(value.type))
        value.bytes = ts_copy(arena, value.bytes, value.type->size);
    return value;
}

size_t ts_part_count(const ts_type *type) {
    return type->kind == TS_ARRAY ? type->length : type->kind == TS_STRUCT ? type->field_count : 0;
}

ts_value ts_value_part(const ts_value *value, size_t index) {
    const ts_type *whole = value->type;
    const uint8_t *bytes = held_inline(whole) ? (const uint8_t *)&value->bits : value->bytes;
    ts_field field = whole->kind == TS_ARRAY
                         ? (ts_field){.type = whole->element,
                                      .position = (int64_t)(8 * index * whole->element->size)}
                         : whole->fields[index];
    uint64_t end = field.position + (field.bits ? field.bits : 8 * field.type->size);
    if (field.type->kind == TS_OPAQUE || field.position < 0 || end > 8 * whole->size ||
        field.bits > 64)
        return ts_unavailable("watch this member by itself");
    if (!field.bits)
        return ts_value_at(field.type, bytes + field.position / 8);
    uint64_t bits = 0;
    for (uint64_t bit = end; bit-- > (uint64_t)field.position;)
        bits = bits << 1 | (bytes[bit / 8] >> bit % 8 & 1);
    return (ts_value){.type = field.type,
                      .bits = ts_extend(bits, field.bits, field.type->is_signed)};
}

long double ts_value_number(const ts_value *value) {
    if (value->type->kind == TS_FLOAT)
        return ts_float_decode(value->type->format, value->bits);
    return value->type->is_signed ? (long double)(int64_t)value->bits : (long double)value->bits;
}

bool ts_value_truth(const ts_value *value) {
    return ts_value_number(value) != 0;
}

typedef enum { NUMBER, NOT_A_NUMBER, COMPOUND, TEXT, MISSING } rank;

static rank rank_of(const ts_value *value) {
    if (!value->type)
        return MISSING;
    if (value->type->kind == TS_STRUCT || value->type->kind == TS_ARRAY)
        return COMPOUND;
    if (value->type->kind == TS_OPAQUE)
        return TEXT;
    return isnan(ts_value_number(value)) ? NOT_A_NUMBER : NUMBER;
}

static int compare(const ts_value *a, const ts_value *b, bool signed_zero) {
    rank first = rank_of(a), second = rank_of(b);
    if (first != second || first == NOT_A_NUMBER)
        return TS_ORDER(first, second);
    if (first == MISSING || first == TEXT)
        return strcmp(a->reason, b->reason);
    if (first == NUMBER) {
        long double x = ts_value_number(a), y = ts_value_number(b);
        return x == y && signed_zero ? TS_ORDER(!signbit(x), !signbit(y)) : TS_ORDER(x, y);
    }
    size_t count = ts_part_count(a->type), other_count = ts_part_count(b->type);
    for (size_t index = 0; index < TS_MIN(count, other_count); index++) {
        ts_value x = ts_value_part(a, index), y = ts_value_part(b, index);
        int order = compare(&x, &y, signed_zero);
        if (order)
            return order;
    }
    return TS_ORDER(count, other_count);
}

int ts_value_compare(const ts_value *a, const ts_value *b) {
    return compare(a, b, false);
}

bool ts_value_same(const ts_value *a, const ts_value *b) {
    return !compare(a, b, true);
}

static void add_integer(ts_text *text, uint64_t bits, bool is_signed) {
    bool negative = is_signed && (int64_t)bits < 0;
    if (negative)
        ts_add(text, "-");
    ts_add_unsigned(text, negative ? -bits : bits);
}

// What "%.9g" writes, for the floats that it writes without an exponent. printf would be a third
// of a table's cost, and for these the exact digits fit in 64 bits.
static bool add_plain_float(ts_text *text, uint32_t bits) {
    enum { DIGITS = 9, FRACTION_BITS = 23, BIAS = 127, MOST_DECIMALS = 12 };
    const uint64_t least = 100000000;
    int shift = BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS & 0xff), decimals = 0;
    uint64_t scaled = (bits & ((1 << FRACTION_BITS) - 1)) | 1 << FRACTION_BITS;
    if (!(bits << 1)) {
        ts_add(text, bits ? "-0" : "0");
        return true;
    }
    if (shift < 1 || shift > 63)
        return false;
    for (; scaled >> shift < least && decimals < MOST_DECIMALS; decimals++)
        scaled *= 10;
    if (scaled >> shift < least)
        return false;
    uint64_t half = 1ULL << (shift - 1), rest = scaled & (2 * half - 1), digits = scaled >> shift;
    digits += rest > half || (rest == half && digits % 2);
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    char written[DIGITS + MOST_DECIMALS], *first = written + sizeof written;
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    if (bits >> 31)
        *--first = '-';
    ts_add_bytes(text, first, written + sizeof written - first);
    return true;
}

static void add_number(ts_text *text, const ts_value *value, bool exactly) {
    const ts_type *type = value->type;
    if (ts_is_integral(type)) {
        add_integer(text, value->bits, type->is_signed);
    } else if (type->kind != TS_FLOAT) {
        ts_addf(text, "0x%lx", value->bits);
    } else {
        double number = ts_float_decode(type->format, value->bits);
        ts_float_format precision = exactly && type->size < 4 ? TS_F64 : type->format;
        if (isnan(number))
            ts_add(text, "nan");
        else if (type->format != TS_F32 || !add_plain_float(text, value->bits))
            ts_addf(text, "%.*g", ts_float_digits(precision), number);
    }
}

void ts_add_number(ts_text *text, const ts_value *value) {
    add_number(text, value, true);
}

static void add_in_radix(ts_text *text, const ts_value *value, char radix) {
    uint32_t width = 8 * value->type->size;
    uint64_t bits = ts_extend(value->bits, width, radix == 'd');
    if (radix == 'x') {
        ts_addf(text, "0x%lx", bits);
    } else if (radix == 'o') {
        ts_addf(text, "%#lo", bits);
    } else if (radix == 't') {
        for (int bit = 63 - __builtin_clzll(bits | 1); bit >= 0; bit--)
            ts_add(text, bits >> bit & 1 ? "1" : "0");
    } else if (radix == 'c') {
        uint8_t code = bits;
        ts_addf(text, code < 128 && isprint(code) ? "'%c'" : "'\\%03o'", code);
    } else {
        add_integer(text, bits, radix == 'd');
    }
}

static const char *name_of(const ts_value *value) {
    const ts_type *type = value->type;
    if (type->kind == TS_BOOL && value->bits <= 1)
        return value->bits ? "true" : "false";
    for (size_t index = 0; type->kind == TS_ENUM && index < type->field_count; index++)
        if ((uint64_t)type->fields[index].position == value->bits)
            return type->fields[index].name;
    return NULL;
}

static void add_parts(ts_text *text, const ts_value *value, char radix) {
    const ts_type *type = value->type;
    ts_add(text, "{");
    for (size_t index = 0; index < ts_part_count(type); index++) {
        ts_add(text, index ? ", " : "");
        if (type->kind == TS_STRUCT && *type->fields[index].name)
            ts_addf(text, "%s = ", type->fields[index].name);
        ts_value part = ts_value_part(value, index);
        ts_add_value(text, &part, radix);
    }
    ts_add(text, "}");
}

void ts_add_value(ts_text *text, const ts_value *value, char radix) {
    rank kind = rank_of(value);
    if (kind == MISSING)
        ts_addf(text, "<%s>", value->reason);
    else if (kind == TEXT)
        ts_add(text, (const char *)value->bytes);
    else if (kind == COMPOUND)
        add_parts(text, value, radix);
    else if (radix)
        add_in_radix(text, value, radix);
    else if (name_of(value))
        ts_add(text, name_of(value));
    else
        add_number(text, value, false);
}

const char *ts_lanes_text(const ts_value *value) {
    if (rank_of(value) != COMPOUND)
        return ts_value_text(value, 0);
    ts_text text = {0};
    for (size_t index = 0; index < ts_part_count(value->type); index++) {
        ts_value part = ts_value_part(value, index);
        ts_addf(&text, "%s%s", index ? ", " : "", ts_lanes_text(&part));
    }
    return ts_format("{%s}", ts_string(&text));
}

const char *ts_value_text(const ts_value *value, char radix) {
    ts_text text = {0};
    ts_add_value(&text, value, radix);
    return ts_string(&text);
}
