#pragma once

#include "commands/command.h"

// Gives the answer of `tile focus`.
ts_error ts_describe_focus(ts_call *call);
