#include "tilescope/races.h"
#include "cmdline/command.h"
#include "model/hazard_names.h"
#include "render/hazards.h"

static void write_findings(ts_json *json, const ts_race_findings *findings) {
    ts_json_bool(json, "stops", ts_race_choices()->stops);
    ts_json_open(json, "ignored", '[');
    TS_EACH_BIT (kind, findings->ignored)
        ts_json_string(json, NULL, ts_hazard_names[kind]);
    ts_json_close(json, ']');
    ts_json_open(json, "hazards", '[');
    TS_EACH (hazard, *findings)
        ts_json_hazard(json, NULL, hazard);
    ts_json_close(json, ']');
    ts_json_count(json, "unlisted", findings->unlisted);
    ts_json_tally(json, &findings->tally);
}

static void draw_choices(const ts_page *page, uint32_t ignored) {
    ts_text text = {0};
    ts_add(&text, ts_race_choices()->stops
                      ? "The program stops at each new hazard."
                      : "The program does not stop at hazards: `tile races on` makes it.");
    TS_EACH_BIT (kind, ignored)
        ts_addf(&text, "%s %s%s", ignored % (1U << kind) ? "" : " Ignored:", ts_hazard_names[kind],
                ignored >> kind > 1 ? "," : ".");
    ts_page_paragraph(page, 0, ts_string(&text));
}

static void draw_findings(const ts_page *page, const ts_race_findings *findings) {
    enum { ROWS_OF_A_HAZARD = 5 };
    size_t shown = TS_MIN(findings->count, page->rows / ROWS_OF_A_HAZARD);
    for (size_t index = 0; index < shown; index++) {
        char words[TS_HAZARD_TEXT];
        ts_describe_hazard(&findings->items[index], words);
        ts_addf(page->text, "Hazard %zu, %s\n", index + 1, words);
    }
    ts_page_left_out(page, findings->count - shown, "hazard");
    if (findings->unlisted)
        ts_addf(page->text, "The list is full, and more hazards were met after these.\n");
    char tally[TS_HAZARD_TEXT];
    ts_describe_tally(&findings->tally, tally);
    if (*tally)
        ts_page_paragraph(page, 0, tally);
    if (ts_has_checked_nothing(&findings->tally))
        ts_page_paragraph(page, 0, TS_NOTHING_CHOSEN);
    else if (!findings->count)
        ts_addf(page->text, "No %shazards were found.\n",
                findings->tally.suppressed ? "other " : "");
}

static ts_error choose(const ts_call *call, ts_hazard_choices *choices) {
    if (ts_equal(call->operand, "on") || ts_equal(call->operand, "off"))
        choices->stops = ts_equal(call->operand, "on");
    else if (*call->operand)
        return ts_errorf("Give on, off or nothing, not \"%s\".", ts_excerpt(call->operand));
    if (ts_given(call, TS_OPTION_IGNORE))
        *choices = (ts_hazard_choices){choices->stops, .overrides_environment = true};
    char complaint[TS_HAZARD_TEXT];
    TS_EACH (list, call->values[TS_OPTION_IGNORE])
        if (!ts_parse_hazard_kinds(*list, &choices->ignored, complaint))
            return ts_errorf("%s", complaint);
    return NULL;
}

static ts_error run(ts_call *call) {
    ts_hazard_choices choices = *ts_race_choices();
    ts_host_state state;
    TS_TRY(choose(call, &choices));
    TS_TRY(ts_require_race_detector(ts_equal(call->operand, "on")));
    TS_TRY(ts_host->state(&state));
    bool only_lists = !*call->operand && !ts_given(call, TS_OPTION_IGNORE);
    *ts_race_choices() = choices;
    if (state.has_program)
        TS_TRY(ts_look() ?: ts_sync_race_detector());
    ts_race_findings findings = ts_latest_race_findings();
    if (call->json) {
        write_findings(call->json, &findings);
        return NULL;
    }
    if (only_lists && !state.has_program)
        ts_add(call->page.text,
               findings.has_run ? "In the last run:\n" : "The program has not run yet.\n");
    if (only_lists && findings.has_run)
        draw_findings(&call->page, &findings);
    if (!only_lists || findings.ignored)
        draw_choices(&call->page, findings.ignored);
    return NULL;
}

const ts_command ts_races_command = {
    .name = "races",
    .usage = "[on|off]",
    .operand = TS_WORDS,
    .keywords = "on off",
    .options = TS_TAKES(IGNORE) | TS_TAKES(ALL),
    .works_without_gpu = true,
    .summary = "List the hazards found so far, or turn stopping at them on or off.",
    .details =
        "It works on the emulator. Before `run`, `on` turns the checks on, which a program from "
        "`tilescope cc --races` always has. The program then stops at the second access of each "
        "new "
        "hazard, focused on that thread, or in the host's call. There is one finding for each pair "
        "of lines.\n"
        "The kinds are read-after-write, write-after-read, write-after-write, uninitialised-read, "
        "mixed-atomic, divergent-barrier, stream-race, host-race, async-copy, absent-lane and "
        "bad-access. `--ignore` takes these, and same-value for writes that change nothing. It "
        "replaces the earlier choice, so `--ignore none` looks for all again.",
    .examples = {"on", "", "on --ignore uninitialised-read,same-value", "off"},
    .run = run,
};
