// The lines that were typed, in this console and in earlier ones.
#pragma once

#include "console/libedit.h"

History *console_open_history(void);
// Saves it at once. The error comes only the first time.
ts_error console_remember(History *lines, const char *line);
