// The GPU's exceptions, and as much about their cause as the registers still hold.
#pragma once

#include "tilescope/target.h"

ts_error cuda_faults(ts_faults *faults);
