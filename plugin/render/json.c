#include "render/json.h"

#include "model/floats.h"

#include <math.h>

static void add_quoted(ts_text *text, const char *string) {
    ts_add(text, "\"");
    while (*string) {
        const char *start = string;
        while (*string >= ' ' && *string <= '~' && *string != '"' && *string != '\\')
            string++;
        if (string > start) {
            ts_add_bytes(text, start, string - start);
            continue;
        }
        int32_t character = ts_next_character(&string);
        if (character == '"' || character == '\\')
            ts_addf(text, "\\%c", character);
        else if (character <= 0xffff) // ASCII output survives any locale that the debugger has.
            ts_addf(text, "\\u%04x", character);
        else
            ts_addf(text, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10),
                    0xdc00 + (character & 0x3ff));
    }
    ts_add(text, "\"");
}

static ts_text *begin(ts_json *json, const char *key) {
    if (json->needs_comma)
        ts_add(json->text, ", ");
    json->needs_comma = true;
    if (key) {
        add_quoted(json->text, key);
        ts_add(json->text, ": ");
    }
    return json->text;
}

void ts_json_open(ts_json *json, const char *key, char bracket) {
    ts_add_bytes(begin(json, key), &bracket, 1);
    json->needs_comma = false;
}

void ts_json_close(ts_json *json, char bracket) {
    ts_add_bytes(json->text, &bracket, 1);
    json->needs_comma = true;
}

void ts_json_string(ts_json *json, const char *key, const char *string) {
    if (string)
        add_quoted(begin(json, key), string);
    else
        ts_add(begin(json, key), "null");
}

void ts_json_count(ts_json *json, const char *key, uint64_t count) {
    ts_add_unsigned(begin(json, key), count);
}

void ts_json_integer(ts_json *json, const char *key, int64_t number) {
    ts_addf(begin(json, key), "%ld", number);
}

void ts_json_integer_or_null(ts_json *json, const char *key, bool is_known, int64_t number) {
    if (is_known)
        ts_json_integer(json, key, number);
    else
        ts_json_string(json, key, NULL);
}

void ts_json_bool(ts_json *json, const char *key, bool truth) {
    ts_add(begin(json, key), truth ? "true" : "false");
}

void ts_json_address(ts_json *json, const char *key, uint64_t address) {
    ts_addf(begin(json, key), "\"0x%lx\"", address);
}

void ts_json_dim3(ts_json *json, const char *key, ts_dim3 value) {
    ts_json_open(json, key, '[');
    ts_json_count(json, NULL, value.x);
    ts_json_count(json, NULL, value.y);
    ts_json_count(json, NULL, value.z);
    ts_json_close(json, ']');
}

// The members of an anonymous struct or union belong to its owner, as in C.
static void add_parts(ts_json *json, const ts_value *value) {
    for (size_t index = 0; index < ts_part_count(value->type); index++) {
        ts_value part = ts_value_part(value, index);
        const char *name = value->type->kind == TS_STRUCT ? value->type->fields[index].name : NULL;
        if (name && !*name && part.type && part.type->kind == TS_STRUCT)
            add_parts(json, &part);
        else
            ts_json_value(json, name, &part);
    }
}

void ts_json_value(ts_json *json, const char *key, const ts_value *value) {
    const ts_type *type = value->type;
    if (!type) {
        ts_json_open(json, key, '{');
        ts_json_string(json, "unavailable", value->reason);
        ts_json_close(json, '}');
    } else if (type->kind == TS_STRUCT || type->kind == TS_ARRAY) {
        ts_json_open(json, key, type->kind == TS_STRUCT ? '{' : '[');
        add_parts(json, value);
        ts_json_close(json, type->kind == TS_STRUCT ? '}' : ']');
    } else if (type->kind == TS_BOOL && value->bits <= 1) {
        ts_json_bool(json, key, value->bits);
    } else if (ts_is_integral(type) ||
               (type->kind == TS_FLOAT && isfinite(ts_float_decode(type->format, value->bits)))) {
        ts_add_number(begin(json, key), value);
    } else {
        ts_json_string(json, key, ts_value_text(value, 0));
    }
}

void ts_json_line(ts_json *json, const ts_frame *frame) {
    ts_json_string(json, "file", frame->file);
    if (frame->line)
        ts_json_count(json, "line", frame->line);
    else
        ts_json_string(json, "line", NULL);
}

void ts_json_place(ts_json *json, const ts_frame *frame) {
    ts_json_string(json, "function", frame->function);
    ts_json_line(json, frame);
}

void ts_json_frames(ts_json *json, const char *key, const ts_frames *frames) {
    ts_json_open(json, key, '[');
    TS_EACH (frame, *frames) {
        ts_json_open(json, NULL, '{');
        ts_json_place(json, frame);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}
