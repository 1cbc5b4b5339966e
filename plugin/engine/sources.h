// The program's source text.
#pragma once

#include "base/text.h"

// `file` is named as the debug info names it. Lines come without their endings, and tabs as spaces.
ts_error ts_source_lines(const char *file, ts_strings *lines);
