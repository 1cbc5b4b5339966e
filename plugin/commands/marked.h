// The answer of the commands that mark threads.
#pragma once

#include "cmdline/command.h"

// Says which live threads now carry the mark. `adjective` is also the JSON key of their count.
ts_error ts_show_marked(ts_call *call, const ts_marks *marks, const char *adjective);
