#include "model/names.h"
#include "render/grid.h"
#include "render/hazards.h"

// A stored report has no addresses.
static const char *frame_text(const ts_frame *frame) {
    return frame->line || frame->pc ? ts_place_text(frame) : ts_short_function(frame->function, 40);
}

void ts_finding_text(const ts_page *page, const ts_finding *finding, const char *tiles) {
    ts_page_styled(page,
                   ts_equal(finding->kind, TS_NOT_CHECKED) ? "Not checked"
                   : finding->is_certain                   ? "Known"
                                                           : "Suspected",
                   finding->is_certain ? ts_alarm : ts_highlight);
    if (finding->kernel)
        ts_addf(page->text, ", in %s of kernel %u (%s)", ts_fit(tiles, 30), finding->kernel->number,
                ts_short_function(finding->kernel->name, 20));
    ts_add(page->text, ":\n");
    ts_page_paragraph(page, 2, finding->message);
    TS_EACH (frame, finding->frames)
        ts_page_paragraph(page, 4,
                          ts_format("#%td %s", frame - finding->frames.items, frame_text(frame)));
    ts_addf(page->text, "  Try: %s\n", ts_fit(finding->next, SIZE_MAX));
}

void ts_triage_text(const ts_page *page, const ts_triage *triage) {
    size_t count = triage->findings.count,
           shown = page->shows_all ? count : TS_MIN(count, TS_MOST_FINDINGS_SHOWN);
    for (size_t index = 0; index < shown; index++)
        ts_finding_text(page, &triage->findings.items[index],
                        ts_tiles_text(&triage->findings.items[index].tiles));
    ts_page_left_out(page, count - shown, "finding");
    if (triage->summary)
        ts_page_paragraph(page, 0, triage->summary);
    TS_EACH (note, triage->notes)
        ts_page_paragraph(page, 0, *note);
}

static void add_known_count(ts_json *json, const char *key, bool is_known, uint32_t count) {
    if (is_known)
        ts_json_count(json, key, count);
    else
        ts_json_value(json, key, &(ts_value){.reason = "the code and the registers do not tell"});
}

static void add_fault(ts_json *json, const ts_finding *finding) {
    const ts_fault *fault = finding->fault;
    ts_json_frames(json, "frames", &finding->frames);
    if (fault->pc)
        ts_json_address(json, "pc", fault->pc);
    if (!fault->access)
        return;
    ts_json_bool(json, "guilt_known", fault->is_certain);
    ts_json_open(json, "guilty", '[');
    TS_EACH_THREAD (thread, &fault->faulting_threads) {
        ts_json_open(json, NULL, '{');
        ts_json_dim3(json, "thread", ts_coordinates(thread, fault->tile->launch->block));
        ts_json_address(json, "address", fault->addresses[thread % TS_LANES]);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_finding(ts_json *json, const ts_finding *finding) {
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "kind", finding->kind);
    ts_json_string(json, "certainty", finding->is_certain ? "known" : "suspected");
    if (finding->tile) {
        ts_json_dim3(json, "tile",
                     ts_coordinates(finding->tile->index, finding->tile->launch->grid));
        ts_json_string(json, "tiles", ts_indices_text(&finding->tiles));
        ts_json_count(json, "kernel", finding->kernel->number);
        ts_json_string(json, "kernel_name", finding->kernel->name);
        ts_json_count(json, "threads", finding->threads);
    } else {
        ts_json_string(json, "tile", NULL);
    }
    ts_json_place(json, &finding->place);
    ts_json_string(json, "message", finding->message);
    ts_json_string(json, "next", finding->next);
    if (finding->barrier) {
        ts_json_open(json, "barrier", '{');
        add_known_count(json, "id", finding->barrier->is_known, finding->barrier->id);
        add_known_count(json, "expected", finding->barrier->is_known, finding->barrier->expected);
        ts_json_count(json, "arrived", finding->arrived);
        ts_json_close(json, '}');
    }
    if (finding->fault)
        add_fault(json, finding);
    if (finding->hazard)
        ts_json_hazard(json, "hazard", finding->hazard);
    ts_json_close(json, '}');
}

void ts_triage_json(ts_json *json, const ts_triage *triage) {
    static const char *const checks[TS_CHECK_COUNT] = {"faults", "hazards", "barriers", "loops"};
    ts_json_open(json, "checked", '[');
    for (ts_check check = 0; check < TS_CHECK_COUNT; check++)
        if (triage->checked[check])
            ts_json_string(json, NULL, checks[check]);
    ts_json_close(json, ']');
    ts_json_string(json, "summary", triage->summary);
    ts_json_open(json, "findings", '[');
    TS_EACH (finding, triage->findings)
        add_finding(json, finding);
    ts_json_close(json, ']');
    ts_json_open(json, "notes", '[');
    TS_EACH (note, triage->notes)
        ts_json_string(json, NULL, *note);
    ts_json_close(json, ']');
}
