// What the source calls a mangled symbol, worked out with no demangler.
#pragma once

#include "base/text.h"

// "ns::work" for _ZN2ns4workIiEEvPT_: without template arguments or parameters.
const char *ts_plain_name(const char *symbol);
