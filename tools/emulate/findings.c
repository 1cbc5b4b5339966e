#include "tools/emulate/findings.h"

#include "base/map.h"
#include "engine/hazards.h"
#include "model/hazard_names.h"
#include "render/page/report.h"
#include "tools/emulate/source.h"

#include <stdio.h>
#include <string.h>

const char *ts_failure_kind(const ts_emulated_failure *failure) {
    static const char *const kinds[TS_EVENTS] = {
        [TS_EVENT_GAVE_UP] = TS_NOT_CHECKED, [TS_EVENT_DROPPED_ERROR] = "failed-call",
        [TS_EVENT_OVERDUE] = "hang",         [TS_EVENT_DEADLOCK] = "deadlock",
        [TS_EVENT_FAULT] = "fault",          [TS_EVENT_NAN] = "nan"};
    return kinds[failure->event];
}

const char *ts_paragraph_of(const char *message) {
    static const char PREFIX[] = "tilescope: ";
    ts_strings lines =
        ts_split(message + (ts_starts_with(message, PREFIX) ? strlen(PREFIX) : 0), "\n");
    ts_text text = {0};
    TS_EACH (line, lines)
        ts_addf(&text, "%s%s", text.length ? " " : "", ts_fit(ts_skip_space(*line), SIZE_MAX));
    return ts_string(&text);
}

static ts_finding finding_of(const ts_emulated_failure *failure) {
    const ts_hazard *place = &failure->place;
    const ts_hazard_side *side = &place->second;
    ts_frames frames = ts_hazard_frames(place, &side->device);
    ts_frames host = ts_hazard_frames(place, &side->host);
    TS_EACH (frame, host)
        *TS_PUSH(ts_scratch, frames) = *frame;
    return (ts_finding){ts_failure_kind(failure),
                        true,
                        .frames = frames,
                        .place = frames.count ? *frames.items : (ts_frame){0},
                        .message = ts_paragraph_of(failure->message),
                        .next = "tile set emulate on, in a debugger, to stop there",
                        .kernel_name = side->name ? place->strings + side->name : NULL};
}

ts_triage ts_emulated_triage(const ts_emulated_process *process) {
    ts_triage triage = {.checked = {[TS_CHECK_FAULTS] = process->events != 0,
                                    [TS_CHECK_HAZARDS] = ts_has_event(process, TS_EVENT_RACES)}};
    TS_EACH (failure, process->failures)
        *TS_PUSH(ts_scratch, triage.findings) = finding_of(failure);
    TS_EACH (hazard, process->hazards) {
        ts_finding finding = ts_hazard_finding(hazard, hazard - process->hazards.items + 1);
        finding.next = "tile races on, in a debugger, to stop there";
        *TS_PUSH(ts_scratch, triage.findings) = finding;
    }
    ts_add_hazard_tally(&triage, &process->tally, process->unlisted);
    return triage;
}

const char *ts_emulated_report(const ts_origin *origin, const ts_triage *triage,
                               const char *title) {
    ts_report report = {*origin, "", .triage = *triage, .title = title};
    ts_list_source_of_findings(&report);
    ts_text text = {0};
    ts_json json = ts_open_report(&text);
    // With no tables or arrays, nothing in it can fail.
    (void)ts_report_json(&json, &report, TS_REPORT_WHOLE);
    ts_json_close(&json, '}');
    return ts_string(&text);
}

static size_t count_of(const ts_emulated_process *process, ts_emulated_event event) {
    size_t count = 0;
    TS_EACH (failure, process->failures)
        count += failure->event == event;
    return count;
}

const char *ts_emulated_summary(const ts_emulated_process *process) {
    const struct {
        size_t count;
        const char *noun;
    } parts[] = {{process->hazards.count, "hazard"},
                 {count_of(process, TS_EVENT_FAULT), "fault"},
                 {count_of(process, TS_EVENT_DROPPED_ERROR), "failed call"},
                 {count_of(process, TS_EVENT_DEADLOCK), "deadlock"},
                 {count_of(process, TS_EVENT_OVERDUE), "hang"},
                 {count_of(process, TS_EVENT_NAN), "NaN"}};
    ts_text text = {0};
    for (size_t index = 0; index < TS_COUNT(parts); index++)
        if (parts[index].count)
            ts_addf(&text, "%s %s", text.length ? " and" : "found",
                    ts_plural(parts[index].count, parts[index].noun));
    if (text.length)
        return ts_format("%s%s.", text.data, process->unlisted ? TS_MORE_HAZARDS : "");
    if (!process->events)
        return "no process was seen to use CUDA, so nothing was checked.";
    if (process->failures.count || ts_has_checked_nothing(&process->tally))
        return "the check is not complete.";
    if (!ts_has_event(process, TS_EVENT_RACES))
        return "found no fault. Races were not looked for.";
    return ts_format("found no %shazard or fault%s.", process->tally.suppressed ? "other " : "",
                     process->tally.has_choice ? " in the part that was checked" : "");
}

const char *ts_emulated_title(const ts_emulated_process *process) {
    return ts_format("%s: %s", basename(process->origin.program ?: "A program"),
                     ts_emulated_summary(process));
}

void ts_print_unheard(const ts_emulated_processes *processes) {
    ts_map seen = {0};
    TS_EACH (process, *processes) {
        TS_EACH (failure, process->failures)
            if (!process->is_heard)
                fprintf(stderr, "tilescope: %s\n", ts_paragraph_of(failure->message));
        TS_EACH (hazard, process->hazards) {
            void **earlier =
                ts_map_at(ts_scratch, &seen, &hazard->identity, sizeof hazard->identity);
            bool is_heard =
                process->is_heard && (size_t)(hazard - process->hazards.items) < process->printed;
            if (!*earlier && !is_heard) {
                char text[TS_HAZARD_TEXT];
                ts_describe_hazard(hazard, text);
                fprintf(stderr, "tilescope: %s\n", text);
            }
            *earlier = hazard;
        }
    }
}
