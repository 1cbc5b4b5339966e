// What the console's keys do. Each is a function of libedit's, so .editrc can bind it.
#pragma once

// Before .editrc is read.
void console_name_keys(void);
// After it, because `bind -v` there would undo them. The user's own bindings stay.
void console_bind_keys(void);
