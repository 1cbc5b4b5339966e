#include "commands/report.h"

#include "base/output.h"
#include "base/system.h"
#include "commands/file_names.h"
#include "commands/report_values.h"
#include "render/page/html.h"
#include "tilescope/session.h"

#include <string.h>

// A rank that has no kernel running is often the one that the others wait for, so it gets a report.
ts_error ts_gather_report(const ts_selector *selector, ts_report *report) {
    ts_tiles resident;
    TS_TRY(ts_target->tiles(&resident));
    TS_TRY(ts_diagnose(selector, true, &report->triage));
    if (!resident.count) {
        if (!ts_target->lacks_tiles)
            *TS_PUSH(ts_scratch, report->triage.notes) = "No kernel is running on the GPU.";
        return NULL;
    }
    TS_TRY(ts_focused_thread(&report->focused));
    TS_TRY(ts_read_grid_state(selector, true, &report->grid_state));
    TS_TRY(ts_build_stacks(&report->grid_state, NULL, &report->stacks));
    TS_TRY(ts_make_listing(&report->grid_state, "", true, &report->listing));
    report->tiles = ts_merge_tiles(&report->grid_state);
    report->threads = ts_merge_threads(&report->grid_state, TS_BY_LINE);
    return NULL;
}

// So does one that has not begun to use its GPU. Any other blindness is no sign of idleness.
static ts_error look_and_gather(const ts_call *call, ts_report *report) {
    ts_error blind = ts_look();
    if (!blind) {
        TS_TRY(ts_gather_report(&call->selector, report));
        return report->grid_state.kernels.count ? ts_gather_values(call, report) : NULL;
    }
    if (report->origin.is_dump || blind->kind != TS_ERROR_NO_GPU_YET)
        return blind;
    *TS_PUSH(ts_scratch, report->triage.notes) = "The program is not using a GPU yet.";
    return NULL;
}

ts_error ts_encode_report(const ts_report *report, ts_report_extent extent, const char **json) {
    ts_text text = {0};
    ts_json object = ts_open_report(&text);
    TS_TRY(ts_report_json(&object, report, extent));
    ts_json_close(&object, '}');
    ts_add(&text, "\n");
    *json = text.data;
    return NULL;
}

static ts_error encode(const ts_report *report, ts_report_extent extent, ts_output *output) {
    if (!output->path)
        return NULL;
    const char *text;
    TS_TRY(ts_encode_report(report, extent, &text));
    output->bytes = text = output->kind == TS_FILE_PAGE ? ts_html_page(text, NULL).data : text;
    output->size = strlen(text);
    return NULL;
}

static const char *selectors_text(const ts_call *call) {
    ts_text text = {0};
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++)
        TS_EACH (value, call->values[option])
            if (TS_SELECTORS >> option & 1)
                ts_addf(&text, " --%s%s%s", ts_options[option].name, **value ? " " : "", *value);
    return ts_skip_space(ts_string(&text));
}

static ts_error run_report(ts_call *call) {
    const char *page, *stored;
    TS_TRY(ts_given_file(call, TS_OPTION_HTML, &page));
    TS_TRY(ts_given_file(call, TS_OPTION_OUTPUT, &stored));
    if (!page && !stored && !call->json)
        return ts_errorf(
            "Say where the report goes: --html FILE for a page, --output FILE for JSON, or "
            "--json.");
    ts_report report = {.selectors = selectors_text(call)};
    TS_TRY(ts_find_origin(&report.origin));
    TS_TRY(look_and_gather(call, &report));
    bool whole = call->page.shows_all;
    ts_report_extent extent = whole ? TS_REPORT_WHOLE : TS_REPORT_TO_STORE;
    ts_output files[] = {{stored, TS_FILE_REPORT}, {page, TS_FILE_PAGE}};
    TS_TRY(encode(&report, extent, &files[0]));
    TS_TRY(encode(&report, whole ? extent : TS_REPORT_FOR_PAGE, &files[1]));
    TS_TRY(ts_write_outputs(files, TS_COUNT(files)));
    for (const ts_output *file = files; file < files + TS_COUNT(files); file++)
        if (file->path && !call->json)
            ts_addf(call->page.text, "Wrote %s (%zu kB).\n", ts_fit(file->path, SIZE_MAX),
                    (file->size + 999) / 1000);
    const ts_finding *unmade = ts_unmade_check(&report.triage);
    if (unmade && !call->json)
        ts_page_paragraph(&call->page, 0, ts_format("Not checked: %s", unmade->message));
    return call->json ? ts_report_json(call->json, &report, extent) : NULL;
}

const ts_command ts_report_command = {
    .name = "report",
    .usage = "[E, E...]",
    .operand = TS_EXPRESSIONS,
    .options = TS_SELECTORS | TS_TAKES(FRAME) | TS_TAKES(SHAPE) | TS_TAKES(TYPE) | TS_TAKES(HTML) |
               TS_TAKES(OUTPUT) | TS_TAKES(ALL),
    .whole_grid = true,
    .works_without_gpu = true,
    .summary = "Write this stop as one self-contained page, or as JSON for `tilescope report`.",
    .details =
        "A report holds the triage, a map of the grid, the stacks, the source, and tables of the "
        "expressions and the displays, or else of the autos. Tables cover the focused tile unless "
        "you choose others. Arrays, and pointers with --shape, become heat maps.\n"
        "The page stays under 5 MB and says what it left out; --all lifts that limit. --output "
        "writes the JSON. In a file's name, %r is the rank, %h the host and %p the process.",
    .examples = {"--html stop.html", "--html stop.html --tile 0-3 gid, sum, s",
                 "--html out.html --shape 64x64 out", "--output rank-%r.json"},
    .run = run_report,
};
