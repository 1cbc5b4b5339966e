// The page: our own style and scripts around a report's JSON, which they draw.
#pragma once

#include "base/text.h"

// `json` is a report of one rank or of a job. `file` is what it was made from, or NULL.
ts_text ts_html_page(const char *json, const char *file);
// The bytes that this JSON takes in a page.
size_t ts_html_size(const char *json);
