// Tables of variables for a dump's report. Only cuda-gdb can make them. Files are descriptors.
#pragma once

#include "doctor/child.h"

// Starts a cuda-gdb that writes a report of its own into `tables`. Fails when there is none.
ts_error ts_ask_for_tables(int dump, int tables, ts_strings folders, double seconds,
                           ts_child *child);
// Once that has ended, this moves its tables and arrays into `report`.
ts_error ts_take_tables(const ts_child *child, int tables, int report);
// Says so under "left_out".
ts_error ts_leave_tables_out(const char *reason, int report);
