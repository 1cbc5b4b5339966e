#include "commands/catch_stops.h"

#include "engine/changed_bytes.h"
#include "engine/places.h"
#include "model/members.h"
#include "model/names.h"
#include "render/catches.h"
#include "session/interrupts.h"
#include "tilescope/session.h"

typedef struct {
    int number;
    const char *text, *json;
} change_report;

typedef struct {
    ts_arena *changes_memory, *latest_memory;
    // The debugger asks about each catch in turn, and then announces the stop.
    TS_LIST(change_report) changes;
    const char *latest;
} catch_stops;

TS_DEFINE_PART(catch_stops, stops_part, &ts_this_session()->process)

static catch_stops *stops(void) {
    catch_stops *own = stops_part();
    if (!own->changes_memory) {
        own->latest_memory = ts_arena_child(&ts_this_session()->process.memory);
        own->changes_memory = ts_arena_child(&ts_this_session()->process.memory);
    }
    return own;
}

void ts_remember_catch(const char *json) {
    ts_arena_clear(stops()->latest_memory);
    stops()->latest = NULL;
    stops()->latest = ts_keep(stops()->latest_memory, json);
}

void ts_json_latest_catch(ts_json *json) {
    ts_addf(json->text, "%s\"catch\": %s", json->needs_comma ? ", " : "",
            stops()->latest ?: "null");
    json->needs_comma = true;
}

ts_error ts_explain_catch(const ts_match *match, const char **explanation) {
    ts_members members = {0};
    ts_members_add(&members, match->tile->index, &match->threads);
    const char *threads = ts_members_text(&members, match->tile->launch->block);
    ts_remember_catch(ts_catch_json(match->event, ts_mask_count(&match->threads), threads));
    *explanation =
        ts_format("It matched %s. %s", ts_fit(threads, 300), ts_catch_text(match->event));
    return NULL;
}

// The ignore count is used up here, so that only what stops the program is reported.
static ts_error judge(const ts_changed_bytes *change, change_report *report) {
    const ts_catch_event *event;
    bool is_counted = false;
    TS_TRY(ts_match_change(change, &event));
    if (event)
        TS_TRY(ts_host->count_hit(change->number, &is_counted));
    if (is_counted)
        *report =
            (change_report){change->number, ts_catch_text(event), ts_catch_json(event, 0, NULL)};
    return NULL;
}

bool ts_should_stop_for_change(int number) {
    ts_arena *memory = stops()->changes_memory;
    TS_DEFER_CTRL_C;
    for (ts_changed_bytes change; ts_take_changed_bytes(&change);) {
        change_report report = {change.number};
        ts_error error = judge(&change, &report);
        if (error)
            report.text = ts_format("Tile catch %d: %s has changed its bytes. %s", change.number,
                                    change.call, ts_fit(error->message, 400));
        if (report.text)
            *TS_PUSH(memory, stops()->changes) = (change_report){
                report.number, ts_keep(memory, report.text), ts_keep(memory, report.json)};
    }
    TS_EACH (report, stops()->changes)
        if (report->number == number)
            return true;
    return false;
}

ts_error ts_report_changes(void) {
    ts_text text = {0};
    ts_frame place;
    if (!stops()->changes.count)
        return NULL;
    TS_EACH (report, stops()->changes)
        ts_addf(&text, "%s\n", report->text);
    ts_remember_catch(stops()->changes.items->json);
    stops()->changes.count = 0;
    ts_arena_clear(stops()->changes_memory);
    TS_TRY(ts_host->write(ts_format("\n%s", text.data)));
    bool is_emulated;
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (is_emulated) // This selects the user's own frame.
        TS_TRY(ts_host->focus(NULL));
    TS_TRY(ts_place_of(0, &place));
    return ts_host->write(ts_format("The host is in %s.\n", ts_place_text(&place)));
}
