// The names of the files that commands write. The ranks of a job often share a folder and a script.
#pragma once

#include "cmdline/command.h"

// It expands %r, %h and %p, and adds the rank to a name that several ranks would share. It leaves
// NULL if the option is not given.
ts_error ts_given_file(const ts_call *call, ts_option option, const char **path);
