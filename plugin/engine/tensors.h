// A cute::Tensor in the program, seen as the memory that holds its matrix.
#pragma once

#include "engine/array_source.h"

bool ts_is_tensor(const ts_type *type);
// Turns a source that is a tensor into that of its elements, whose space is yet to be settled.
// TS_ERROR_UNSUPPORTED, with a reason of a few words, for a kind of tensor that has no matrix.
ts_error ts_enter_tensor(ts_source *source);
// That failure as a whole message.
ts_error ts_explain_tensor(const char *expression, ts_error error);
