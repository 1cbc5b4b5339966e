// The files that traces write to.
#pragma once

#include "engine/breakpoints.h"

ts_error ts_trace_to_file(const ts_match *match, const ts_frame *place);
