// Who owns Tilescope's state. A file keeps its part of an owner with TS_DEFINE_PART.
#pragma once

#include "base/entry.h"
#include "tilescope/target.h"

// There is one for each of the debugger's inferiors.
typedef struct {
    int inferior;
    ts_owner user;    // What the user set up for it, which outlasts a run.
    ts_owner process; // Ends when the program exits, is killed or detached, or its dump is closed.
    ts_owner code;    // Ends with the process, and whenever code is loaded or unloaded.
} ts_session;

ts_session *ts_this_session(void);
// Until this entry ends, or for good if it is the outermost.
void ts_use_session(int inferior);
// The inferior has been removed.
void ts_end_session(int inferior);

// What has been read of the program while it stands still. It lasts until a tile moves, and at most
// for one entry. A nested entry has its own, and so cannot disturb the one that it interrupts.
typedef struct {
    ts_owner owner;
    ts_target_ops target; // Empty until ts_open_target.
} ts_stop;

ts_stop *ts_this_stop(void);
// Ends it, and begins an empty one.
void ts_end_stop(void);

#define ts_target (&ts_this_stop()->target)
