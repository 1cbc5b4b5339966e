#include "tilescope/session.h"

#include <stdlib.h>

typedef struct listed_session {
    ts_session session;
    struct listed_session *next;
} listed_session;

// The first also serves where there is no debugger, and for a wrapped driver call before any other.
static listed_session first = {{.inferior = 1}};
static ts_session *current = &first.session;

ts_session *ts_this_session(void) {
    return current;
}

static void return_to(void *session) {
    current = session;
}

void ts_use_session(int inferior) {
    if (current->inferior == inferior)
        return;
    listed_session *found = &first;
    while (found->session.inferior != inferior && found->next)
        found = found->next;
    if (found->session.inferior != inferior) {
        if (!(found->next = calloc(1, sizeof *found)))
            ts_run_out_of_memory();
        found = found->next;
        found->session.inferior = inferior;
    }
    if (ts_is_nested())
        ts_on_release(ts_this_entry(), return_to, current);
    current = &found->session;
}

// Its place in the list stays, since an outer entry may be about to return to it.
void ts_end_session(int inferior) {
    for (listed_session *each = &first; each; each = each->next)
        if (each->session.inferior == inferior) {
            ts_end_owner(&each->session.process);
            ts_end_owner(&each->session.code);
            ts_end_owner(&each->session.user);
        }
}

typedef struct {
    ts_stop stop;
    bool is_tied; // To the entry's end.
} entry_stop;

TS_DEFINE_PART(entry_stop, this_entry_stop, ts_this_entry())

static void release_stop(void *stop) {
    ts_end_owner(&((ts_stop *)stop)->owner);
    ((ts_stop *)stop)->target = (ts_target_ops){0};
}

ts_stop *ts_this_stop(void) {
    entry_stop *own = this_entry_stop();
    if (!own->is_tied)
        ts_on_release(ts_this_entry(), release_stop, &own->stop);
    own->is_tied = true;
    return &own->stop;
}

void ts_end_stop(void) {
    release_stop(ts_this_stop());
}
