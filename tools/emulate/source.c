#include "tools/emulate/source.h"

#include "base/system.h"
#include "engine/hazards.h"
#include "engine/sources.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_AROUND = 8 };

typedef struct {
    const char *file;
    uint32_t line;
    bool has_faulted;
} place;

typedef TS_LIST(place) places;

static void add_frames(places *all, ts_frames frames, bool has_faulted) {
    TS_EACH (frame, frames)
        if (frame->file && frame->line)
            *TS_PUSH(ts_scratch, *all) =
                (place){frame->file, frame->line, has_faulted && frame == frames.items};
}

static void add_side(places *all, const ts_hazard *hazard, const ts_hazard_side *side) {
    add_frames(all, ts_hazard_frames(hazard, &side->device), false);
    add_frames(all, ts_hazard_frames(hazard, &side->host), false);
}

static void add_finding(places *all, const ts_finding *finding) {
    const ts_hazard *hazard = finding->hazard;
    if (!hazard) {
        add_frames(all, finding->frames, ts_equal(finding->kind, "fault"));
        return;
    }
    add_side(all, hazard, &hazard->first);
    add_side(all, hazard, &hazard->second);
    add_frames(all, ts_hazard_frames(hazard, &hazard->allocation), false);
}

static int by_file_and_line(const void *first, const void *second) {
    const place *a = first, *b = second;
    return strcmp(a->file, b->file) ?: TS_ORDER(a->line, b->line);
}

static void list_file(ts_report *report, const place *first, const place *end) {
    const char *text;
    ts_error error = ts_read_text_file(first->file, &text);
    if (error) {
        *TS_PUSH(ts_scratch, report->left_out) = ts_format("Source: %s", error->message);
        return;
    }
    ts_strings source = ts_split_source(text);
    ts_listed_unit unit = {first->file, .step = 1};
    uint64_t next = 1;
    for (const place *at = first; at < end && at->line <= source.count; at++) {
        next = TS_MAX(next, at->line - TS_MIN(at->line, (uint32_t)LINES_AROUND));
        for (; next <= TS_MIN((uint64_t)at->line + LINES_AROUND, source.count); next++)
            *TS_PUSH(ts_scratch, unit.lines) = (ts_listed_line){next, source.items[next - 1]};
    }
    const place *at = first;
    TS_EACH (line, unit.lines)
        for (; at < end && at->line == line->position; at++)
            line->has_faulted |= at->has_faulted;
    *TS_PUSH(ts_scratch, report->listing.units) = unit;
}

void ts_list_source_of_findings(ts_report *report) {
    places all = {0};
    TS_EACH (finding, report->triage.findings)
        add_finding(&all, finding);
    TS_SORT(all, by_file_and_line);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && ts_equal(all.items[end].file, all.items[first].file))
            end++;
        list_file(report, all.items + first, all.items + end);
    }
}
