// What a catch has stopped for.
#pragma once

#include "engine/catches.h"
#include "render/json.h"

// "writes", "reads", "NaNs" or "infinities".
const char *ts_catch_subject(ts_gate_kind kind);
// The word of `tile catch`.
const char *ts_catch_word(ts_gate_kind kind);
// One or more sentences.
const char *ts_catch_text(const ts_catch_event *event);
// One object. `threads` describes all the `count` threads that matched, and is NULL for none.
const char *ts_catch_json(const ts_catch_event *event, uint64_t count, const char *threads);
// The members that say which operation met a NaN or an infinity, and its operands.
void ts_arithmetic_json(ts_json *json, const ts_float_event *event);
// The member `launch`, which is null unless the number is known.
void ts_json_launch(ts_json *json, ts_launch_number number);
