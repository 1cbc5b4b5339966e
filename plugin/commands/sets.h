// Threads of one launch, as `tile assert` and `tile apply` name them.
#pragma once

#include "cmdline/command.h"
#include "model/members.h"

// "odd threads of tiles 0-7", cut short unless the user gave --all.
const char *ts_sets_text(const ts_call *call, const ts_members *members, ts_dim3 block);
// An array of objects with the members tiles and threads.
void ts_sets_json(ts_json *json, const char *key, const ts_members *members);
// The members exited and not_resident or, as text, a sentence if there are such threads.
void ts_report_absent(ts_call *call, ts_headcount threads);
