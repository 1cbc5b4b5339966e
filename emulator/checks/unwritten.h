// Reads of unwritten memory that may yet turn out to be races.
#pragma once

#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"

// Returns whether it has taken the finding, for tsrt_report_held_reads.
bool tsrt_hold_unwritten_read(const tsrt_tile_history *tile, const tsrt_page *page, size_t extent,
                              const tsrt_finding *finding);
