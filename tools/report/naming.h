// Which rank each file is.
#pragma once

#include "tools/report/job.h"

// Sorts the inputs by rank, and notes the ranks that are missing or claimed twice.
void ts_name_ranks(ts_job *job);
