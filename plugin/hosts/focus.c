// The focus, which a view moves from thread to thread and then restores.
//
// An entry saves the focus before its first visit, and restores it at `restore_focus` or else when
// the entry ends. A nested entry saves what it finds, which may be a thread that the outer one is
// visiting, so it returns there and leaves the user's focus to the outer one.
#include "hosts/python.h"
#include "session/interrupts.h"

typedef struct {
    bool is_on_gpu; // Else it is on the host, and `slot` is all zeros.
    ts_slot slot;
    uint32_t level;
} place;

typedef struct {
    PyObject *rest; // What else the debugger needs in order to go back. NULL while none is saved.
    place users;
    const char *function;
    place visited;
    uint64_t visited_at; // The value of `moves` for which `visited` is true.
    bool is_tied;        // To the entry's end.
} saved_focus;

TS_DEFINE_PART(saved_focus, this_focus, ts_this_entry())

// The debugger has one focus, so a move by any entry outdates what the others know of it.
static uint64_t moves;

static ts_error unpack_slot(PyObject *answer, ts_slot *slot, bool *is_on_gpu) {
    *is_on_gpu = false;
    if (answer == Py_None)
        return NULL;
    TS_TRY(ts_unpack(answer, "IIII", &slot->device, &slot->sm, &slot->warp, &slot->lane));
    *is_on_gpu = true;
    return NULL;
}

static ts_error switch_thread(const saved_focus *saved, place wanted) {
    TS_QUESTION(question);
    return wanted.is_on_gpu ? ts_ask(&question, "switch_to", "(" SLOT ")", SLOT_OF(wanted.slot))
                            : ts_ask(&question, "switch_to_host", "(O)", saved->rest);
}

static ts_error select_level(uint32_t level) {
    TS_ASK("select_level", "(I)", level);
    return NULL;
}

static ts_error go_to(saved_focus *saved, place wanted) {
    const place *now = &saved->visited;
    bool is_in_thread = saved->visited_at == moves && now->is_on_gpu == wanted.is_on_gpu &&
                        !memcmp(&now->slot, &wanted.slot, sizeof wanted.slot);
    if (is_in_thread && now->level == wanted.level)
        return NULL;
    moves++; // After a failure, the focus could be anywhere.
    if (!is_in_thread)
        TS_TRY(switch_thread(saved, wanted));
    TS_TRY(select_level(wanted.level));
    saved->visited = wanted;
    saved->visited_at = moves;
    return NULL;
}

static ts_error allow_calls(PyObject *rest) {
    TS_ASK("allow_calls", "(O)", rest);
    return NULL;
}

static void drop(void *context) {
    saved_focus *saved = context;
    PyGILState_STATE lock = PyGILState_Ensure();
    Py_DecRef(saved->rest);
    PyGILState_Release(lock);
    saved->rest = NULL;
}

static ts_error end_visits(saved_focus *saved, bool goes_back) {
    if (!saved->rest)
        return NULL;
    TS_DEFER_CTRL_C;
    ts_error error = allow_calls(saved->rest);
    ts_error returning = goes_back ? go_to(saved, saved->users) : NULL;
    drop(saved);
    return error ?: returning;
}

static void restore(void *saved) {
    (void)end_visits(saved, true); // Only an entry that has asked for it could report a failure.
}

// The entry that ends can no longer allocate, so another does the work.
static void restore_at_end(void *context) {
    saved_focus *saved = context;
    if (saved->rest && !ts_enter(restore, saved))
        drop(saved);
}

static ts_error ask_for_focus(saved_focus *saved) {
    TS_ASK("save_focus", "()");
    PyObject *slot, *rest;
    saved->users = (place){0};
    TS_TRY(ts_unpack(question.answer, "OIO&O", &slot, &saved->users.level, ts_from_str,
                     &saved->function, &rest));
    TS_TRY(unpack_slot(slot, &saved->users.slot, &saved->users.is_on_gpu));
    Py_IncRef(rest);
    saved->rest = rest;
    saved->visited = saved->users;
    saved->visited_at = moves;
    return NULL;
}

static ts_error save(saved_focus *saved) {
    if (saved->rest)
        return NULL;
    if (!saved->is_tied)
        ts_on_release(ts_this_entry(), restore_at_end, saved);
    saved->is_tied = true;
    TS_TRY(ask_for_focus(saved));
    // An expression must not run the program.
    TS_QUESTION(question);
    ts_error error = ts_ask(&question, "forbid_calls", "()");
    if (error)
        (void)end_visits(saved, false);
    return error;
}

ts_error ts_visit(ts_viewpoint viewpoint) {
    TS_TRY(save(this_focus()));
    place wanted = {true, viewpoint.slot, viewpoint.level};
    return go_to(this_focus(), viewpoint.is_users ? this_focus()->users : wanted);
}

ts_error ts_users_function(const char **name) {
    *name = NULL;
    TS_TRY(save(this_focus()));
    *name = this_focus()->function;
    return NULL;
}

ts_error ts_users_focus(ts_slot *slot, bool *is_on_gpu) {
    const saved_focus *saved = this_focus();
    *is_on_gpu = saved->rest && saved->users.is_on_gpu;
    if (*is_on_gpu)
        *slot = saved->users.slot;
    if (saved->rest)
        return NULL;
    TS_ASK("focused", "()");
    return unpack_slot(question.answer, slot, is_on_gpu);
}

ts_error ts_move_users_focus(const ts_slot *slot) {
    saved_focus *saved = this_focus();
    TS_TRY(save(saved));
    TS_TRY(go_to(saved, slot ? (place){true, *slot} : (place){0}));
    TS_TRY(end_visits(saved, false));
    if (slot)
        return NULL;
    moves++;
    TS_ASK("select_users_frame", "()");
    return NULL;
}

ts_error ts_restore_users_focus(void) {
    return end_visits(this_focus(), true);
}
