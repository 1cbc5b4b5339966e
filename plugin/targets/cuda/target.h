// A live GPU or a dump, as a target.
#pragma once

#include "tilescope/gates.h"
#include "tilescope/target.h"

ts_error cuda_open(const ts_host_state *state, ts_target_ops *target);
ts_error cuda_after_stop(ts_stop_news *news);
void cuda_use_break_filter(const ts_break_filter *break_filter);
ts_error cuda_list_launch_counts(ts_launch_counts *counts);
bool cuda_take_changed_bytes(ts_changed_bytes *change);
