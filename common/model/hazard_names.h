// The words for hazards. Both the debugger and the emulated program use them.
#pragma once

#include "tilescope/hazards.h"

#include <stddef.h>

extern const char *const ts_hazard_names[TS_HAZARD_KINDS];
extern const char *const ts_hazard_spaces[TS_HAZARD_SPACES];

enum { TS_HAZARD_TEXT = 8192 };

#define TS_MORE_HAZARDS ", and more that the list has no room for"
#define TS_BUILD_WITH_LINES "Build with -lineinfo or -G to get their lines, and to tell them apart."
#define TS_NOTHING_CHOSEN                                                                          \
    "No launch had a kernel and a tile of your choice, so none was checked for hazards."

static inline bool ts_has_checked_nothing(const ts_hazard_tally *tally) {
    return tally->has_choice && !tally->checked_tiles;
}

static inline bool ts_lacks_lines(const ts_hazard *hazard) {
    return hazard->second.actor == TS_BY_THREAD && !hazard->second.device.items->line;
}

// Sentences about the part that was checked, and what was suppressed. They may be none.
void ts_describe_tally(const ts_hazard_tally *tally, char text[TS_HAZARD_TEXT]);
// Adds kinds, separated by commas, to a set. After false, `complaint` says what is wrong.
bool ts_parse_hazard_kinds(const char *list, uint32_t *kinds, char complaint[TS_HAZARD_TEXT]);
// "s[3][4]", or "offset 12 of the 64-byte allocation at 0x7f00". Empty for a barrier.
void ts_name_hazard_memory(const ts_hazard *hazard, char text[TS_HAZARD_TEXT]);
// The frame of the access itself. It is all 0 if that is not known.
const ts_hazard_frame *ts_hazard_place(const ts_hazard_side *side);
// Without its folder, and "??" for a frame with no line.
const char *ts_hazard_file(const ts_hazard *hazard, const ts_hazard_frame *frame);
// Whether one that comes from a program can be used without reading out of bounds.
bool ts_is_sound_hazard(const ts_hazard *hazard);
// "thread 3 of tile 0 reads it".
void ts_describe_side(const ts_hazard *hazard, const ts_hazard_side *side,
                      char text[TS_HAZARD_TEXT]);
// A heading, and an indented line for each side, with no newline at the end.
void ts_describe_hazard(const ts_hazard *hazard, char text[TS_HAZARD_TEXT]);
