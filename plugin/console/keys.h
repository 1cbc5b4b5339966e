// What the console's keys do. Each is a function of libedit's, so .editrc can bind it.
#pragma once

#include "render/table.h"

// Before .editrc is read.
void console_name_keys(void);
// After it, because `bind -v` there would undo them. The user's own bindings stay.
void console_bind_keys(void);
void console_describe_keys(const ts_page *page);
