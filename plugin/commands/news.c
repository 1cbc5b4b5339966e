#include "commands/news.h"

#include "commands/breakpoints.h"
#include "commands/catch_operand.h"
#include "commands/catch_stops.h"
#include "commands/displays.h"
#include "commands/skipped_traces.h"
#include "commands/unhit.h"
#include "engine/changes.h"
#include "engine/untested.h"
#include "engine/waiting_flags.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

ts_error ts_tell_news(const ts_stop_news *news) {
    if (news->explanation)
        TS_TRY(ts_host->write(ts_format("%s\n", news->explanation)));
    if (news->is_stuck)
        TS_TRY(ts_host->execute("tile triage", NULL));
    return news->has_moved_focus ? ts_host->execute("tile focus", NULL) : NULL;
}

// An event has no caller to take an error.
static void show_failure(ts_error error) {
    if (error)
        (void)ts_host->notice(error->message);
}

static void announce_stop(void) {
    ts_stop_news news;
    ts_remember_catch(NULL);
    show_failure(ts_drain_traces());
    show_failure(ts_report_changes());
    show_failure(ts_after_stop(&news) ?: ts_tell_news(&news));
    show_failure(ts_report_matches());
    show_failure(ts_offer_waiting_flags() ?: ts_draw_displays());
}

static void end_nested_stop(void) {
    ts_hold_stop(false);
    show_failure(ts_report_changes());
}

static void report_unhit(void) {
    TS_ALLOW_CTRL_C;
    show_failure(ts_report_unhit());
}

void ts_notify(ts_event event) {
    if (event != TS_CODE_CHANGED && event != TS_BREAKPOINTS_CHANGED && event != TS_RESUMING)
        ts_count_motion();
    switch (event) {
    case TS_STOPPED:
        ts_count_stop();
        // The stops that a command causes are its own to announce.
        if (ts_is_nested())
            end_nested_stop();
        else
            announce_stop();
        break;
    case TS_PROXY_STOPPED:
        show_failure(ts_announce_proxy_stop());
        break;
    case TS_ORDINARY_STOP:
        if (!ts_is_nested())
            ts_note_ordinary_stop();
        break;
    case TS_RESUMING:
        if (!ts_is_nested()) {
            show_failure(ts_write_skipped_traces());
            ts_test_remaining_hits();
        }
        ts_note_resumption();
        break;
    case TS_PROGRAM_GONE:
        show_failure(ts_drain_traces());
        report_unhit();
        ts_end_process();
        break;
    case TS_DETACHING:
        ts_release_gates();
        ts_end_process();
        break;
    case TS_PROGRAM_DROPPED:
        show_failure(ts_drain_traces());
        ts_end_process();
        break;
    case TS_CODE_CHANGED:
        ts_forget_code();
        show_failure(ts_announce_kept_addresses() ?: ts_warn_of_blind_catches());
        show_failure(ts_arm_breakpoints());
        break;
    case TS_BREAKPOINTS_CHANGED:
        // A trace that has been deleted is known until the breakpoints are armed.
        show_failure(ts_drain_traces());
        show_failure(ts_arm_breakpoints());
        break;
    }
}
