// What the commands that show a watch table share.
#pragma once

#include "cmdline/command.h"
#include "engine/changes.h"

// Reads the table's options. The expressions are the caller's to fill in.
ts_error ts_read_table_options(const ts_call *call, ts_watch_request *request);
// Prints it, and writes its CSV file if one was asked for.
ts_error ts_show_table(ts_call *call, const ts_watch *watch);
// Evaluates the operand's expressions in the chosen threads.
ts_error ts_watch_operand(const ts_call *call, ts_watch *watch);
