// Which tiles and launches the tile breakpoints concern, so that the others need not stop.
#pragma once

#include "targets/emulator/link.h"
#include "tilescope/gates.h"

ts_launch_number emu_launch_number(const ts_emulated_launch *launch);
// Whether it concerns only some tiles or launches.
bool emu_is_selective(const ts_gate_request *request);
// Sets the ranges of launches in emu_state. `has_frozen` makes every launch matter.
void emu_choose_launches(const ts_gate_requests *requests, bool has_frozen);
// The sets of tiles that selective requests want in one launch, together.
ts_error emu_wanted_tiles(const ts_gate_requests *requests, const ts_emulated_launch *launch,
                          ts_set *tiles);

// Keeps the counts of a program that is exiting.
ts_error emu_read_launch_counts(void);
ts_launch_counts emu_launch_counts(void);
