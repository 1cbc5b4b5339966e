// Writes JSON as it goes, so that a large table needs no tree of objects.
#pragma once

#include "model/value.h"
#include "tilescope/host.h"

enum { TS_JSON_SCHEMA = 1 };

// In all of these `key` is NULL inside an array.
typedef struct {
    ts_text *text;
    bool needs_comma;
} ts_json;

// `bracket` is '{' or '[' to open, and '}' or ']' to close.
void ts_json_open(ts_json *json, const char *key, char bracket);
void ts_json_close(ts_json *json, char bracket);
// NULL is written as null.
void ts_json_string(ts_json *json, const char *key, const char *string);
void ts_json_count(ts_json *json, const char *key, uint64_t count);
void ts_json_integer(ts_json *json, const char *key, int64_t number);
void ts_json_integer_or_null(ts_json *json, const char *key, bool is_known, int64_t number);
void ts_json_bool(ts_json *json, const char *key, bool truth);
void ts_json_address(ts_json *json, const char *key, uint64_t address);
void ts_json_dim3(ts_json *json, const char *key, ts_dim3 value);
void ts_json_value(ts_json *json, const char *key, const ts_value *value);
// The members file and line. What is unknown is null.
void ts_json_line(ts_json *json, const ts_frame *frame);
// The members function, file and line.
void ts_json_place(ts_json *json, const ts_frame *frame);
// An array of objects with those three members.
void ts_json_frames(ts_json *json, const char *key, const ts_frames *frames);
