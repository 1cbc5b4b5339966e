#pragma once

#include "cmdline/command.h"

// Gives the answer of `tile focus`.
ts_error ts_describe_focus(ts_call *call);
