#include "engine/hazards.h"

#include "model/hazard_names.h"

#include <string.h>

ts_frames ts_hazard_frames(const ts_hazard *hazard, const ts_hazard_stack *stack) {
    ts_frames frames = {0};
    TS_EACH (frame, *stack)
        *TS_PUSH(ts_scratch, frames) =
            (ts_frame){frame->function ? hazard->strings + frame->function : NULL,
                       frame->path ? hazard->strings + frame->path : NULL, frame->line};
    return frames;
}

static bool is_call(const char *line) {
    line = ts_skip_space(line);
    return ts_starts_with(line, "in ") || *line == '.';
}

// The lines of its description, run together.
static const char *sentences_of(const ts_hazard *hazard, size_t number) {
    char words[TS_HAZARD_TEXT];
    ts_describe_hazard(hazard, words);
    ts_strings lines = ts_split(words, "\n");
    lines.count -= hazard->remedy != 0;
    ts_text text = {0};
    ts_addf(&text, "Hazard %zu, %s", number, *lines.items);
    for (size_t index = 1; index < lines.count; index++) {
        const char *line = ts_skip_space(lines.items[index]);
        if (is_call(line)) {
            bool is_last = index + 1 == lines.count || !is_call(lines.items[index + 1]);
            ts_addf(&text, "%s%s%s", is_call(lines.items[index - 1]) ? "; " : " (", line,
                    is_last ? ")" : "");
        } else if (ts_starts_with(line, "the memory was ")) {
            ts_addf(&text, ". T%s", line + 1);
        } else {
            ts_addf(&text, "%s %s", index > 1 ? ", and" : "", line);
        }
    }
    ts_addf(&text, ".%s%s", hazard->remedy ? " " : "", hazard->strings + hazard->remedy);
    return text.data;
}

ts_finding ts_hazard_finding(const ts_hazard *hazard, size_t number) {
    const ts_hazard_frame *at = ts_hazard_place(&hazard->second);
    ts_frame place = {at->function ? hazard->strings + at->function : NULL,
                      ts_hazard_file(hazard, at), at->line};
    return (ts_finding){"hazard",
                        true,
                        .frames = {ts_copy(ts_scratch, &place, sizeof place), 1},
                        .place = place,
                        .message = sentences_of(hazard, number),
                        .next = "tile races",
                        .hazard = hazard};
}

void ts_add_hazard_tally(ts_triage *triage, const ts_hazard_tally *tally, uint64_t unlisted) {
    char words[TS_HAZARD_TEXT];
    ts_describe_tally(tally, words);
    if (*words)
        *TS_PUSH(ts_scratch, triage->notes) = ts_keep(ts_scratch, words);
    if (unlisted)
        *TS_PUSH(ts_scratch, triage->notes) = "The list is full, and more hazards were met.";
    if (ts_has_checked_nothing(tally))
        ts_add_unmade_check(triage, TS_NOTHING_CHOSEN, "another choice of kernels and tiles");
}
