// Says which tiles a tile waits for at the barrier of its cluster.
#pragma once

#include "engine/blocked.h"

// For a tile whose threads all wait there. `is_explained` is false if no tile of its cluster is
// seen to be missing, or those that are missing are at work.
ts_error ts_report_cluster_wait(const ts_hang_search *search, const ts_blocked_tile *blocked,
                                bool *is_explained);
