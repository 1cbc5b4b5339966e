// The program's source text.
#pragma once

#include "base/text.h"

// Lines come without their endings, and tabs as spaces.
ts_strings ts_split_source(const char *text);
// The same for a file that is named as the debug info names it.
ts_error ts_source_lines(const char *file, ts_strings *lines);
