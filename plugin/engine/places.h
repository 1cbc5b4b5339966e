// From addresses to functions and lines, with every inlined call.
#pragma once

#include "tilescope/target.h"

// Innermost first, and never empty. Answers are kept for one stop.
ts_error ts_frames_at(uint64_t pc, ts_frames *frames);
// The innermost of them. For 0, the selected frame.
ts_error ts_place_of(uint64_t pc, ts_frame *frame);
// A thread at `pc`, with these return addresses. Gates have no frames.
ts_error ts_stack_at(uint64_t pc, const uint64_t *returns, uint32_t depth, ts_frames *frames);
// The frame that tells the user most: the innermost one that is in neither a library's header nor
// an inlined function of one line. Without frames, it is all zero.
ts_error ts_users_place(const ts_frames *stack, ts_frame *place);
// The same among the inlined calls at an address.
ts_error ts_users_place_of(uint64_t pc, ts_frame *place);
// Whether two stacks have the same lines.
bool ts_same_stack(const ts_frames *a, const ts_frames *b);
// The stack that a thread has when it is at `pc`: with the callers of that address's function, if
// that is among its own.
ts_error ts_stack_moved_to(const ts_frames *stack, uint64_t pc, ts_frames *moved);
