// printf formats for traces: checked once, and never handed to printf as the user wrote them.
#pragma once

#include "model/value.h"

// Takes a quoted format off the front of `text`, and resolves its escapes.
ts_error ts_take_format(const char **text, const char **format);
// Fails unless it is well formed and takes exactly that many values.
ts_error ts_check_format(const char *format, size_t values);
// A value that does not suit its conversion appears in its natural form.
void ts_apply_format(ts_text *text, const char *format, const ts_value *values);
