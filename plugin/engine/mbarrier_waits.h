// Says what each mbarrier that threads wait for lacks, and who should supply that.
#pragma once

#include "engine/blocked.h"

// It comes before the other findings of hangs, because it also names the mbarriers.
ts_error ts_report_mbarriers(ts_hang_search *search);
