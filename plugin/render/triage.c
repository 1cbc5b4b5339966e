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
    if (finding->kernel && tiles)
        ts_addf(page->text, ", in %s of kernel %u (%s)", ts_fit(tiles, 30), finding->kernel->number,
                ts_short_function(finding->kernel->name, 20));
    ts_add(page->text, ":\n");
    ts_page_paragraph(page, 2, finding->message);
    // The words have already named a lone frame.
    if (finding->frames.count > 1 || ts_equal(finding->kind, "fault"))
        TS_EACH (frame, finding->frames)
            ts_page_paragraph(
                page, 4, ts_format("#%td %s", frame - finding->frames.items, frame_text(frame)));
    if (finding->next)
        ts_addf(page->text, "  Try: %s\n", ts_fit(finding->next, SIZE_MAX));
}

void ts_triage_text(const ts_page *page, const ts_triage *triage) {
    size_t count = triage->findings.count,
           shown = page->shows_all ? count : TS_MIN(count, TS_MOST_FINDINGS_SHOWN);
    for (size_t index = 0; index < shown; index++) {
        const ts_finding *finding = &triage->findings.items[index];
        ts_finding_text(page, finding, finding->tile ? ts_tiles_text(&finding->tiles) : NULL);
    }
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

static void add_culprit(ts_json *json, const ts_fault *fault) {
    static const char *const spaces[] = {
        [TS_GLOBAL] = "global", [TS_SHARED] = "shared", [TS_LOCAL] = "local"};
    bool has_suspects = !ts_mask_empty(&fault->faulting_threads);
    uint32_t thread = ts_mask_from(has_suspects ? &fault->faulting_threads : &fault->threads, 0);
    if (has_suspects || fault->access)
        ts_json_dim3(json, "thread", ts_coordinates(thread, fault->tile->launch->block));
    else
        ts_json_string(json, "thread", NULL);
    if (fault->access)
        ts_json_address(json, "address", fault->addresses[thread % TS_LANES]);
    else
        ts_json_string(json, "address", NULL);
    ts_json_string(json, "space", fault->space < TS_COUNT(spaces) ? spaces[fault->space] : NULL);
    ts_json_string(json, "access", fault->access);
}

static void add_fault(ts_json *json, const ts_finding *finding) {
    const ts_fault *fault = finding->fault;
    ts_json_string(json, "exception", fault->name);
    ts_json_count(json, "warps", finding->warps);
    if (fault->pc && !fault->is_pc_inferred)
        ts_json_address(json, "pc", fault->pc);
    add_culprit(json, fault);
    if (fault->assertion.place.line) {
        ts_json_open(json, "assertion", '{');
        ts_json_string(json, "text", fault->assertion.text);
        ts_json_place(json, &fault->assertion.place);
        ts_json_close(json, '}');
    }
    if (!fault->access && ts_mask_empty(&fault->faulting_threads))
        return;
    ts_json_bool(json, "guilt_known", fault->is_certain);
    ts_json_open(json, "guilty", '[');
    TS_EACH_THREAD (thread, &fault->faulting_threads) {
        ts_json_open(json, NULL, '{');
        ts_json_dim3(json, "thread", ts_coordinates(thread, fault->tile->launch->block));
        if (fault->access)
            ts_json_address(json, "address", fault->addresses[thread % TS_LANES]);
        else
            ts_json_string(json, "address", NULL);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_mbarrier(ts_json *json, const ts_finding *finding) {
    const ts_mbarrier *state = &finding->mbarrier->state;
    ts_json_open(json, "mbarrier", '{');
    if (finding->mbarrier->is_located)
        ts_json_address(json, "address", state->address);
    else
        ts_json_string(json, "address", NULL);
    ts_json_string(json, "variable", finding->mbarrier->name);
    ts_json_integer_or_null(json, "phase", state->has_state, state->phase);
    ts_json_integer_or_null(json, "expected", state->has_state, state->expected);
    ts_json_integer_or_null(json, "arrived", state->has_state, state->arrived);
    ts_json_integer_or_null(json, "pending_bytes", state->has_state, state->pending_bytes);
    ts_json_close(json, '}');
    ts_json_frames(json, "supplied_at", &finding->supplied_at);
    ts_json_string(json, "suppliers", ts_mask_text(&finding->suppliers));
}

static void add_waiters(ts_json *json, const ts_finding *finding) {
    ts_json_open(json, "waiters", '[');
    TS_EACH (each, finding->waiters) {
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "threads", each->threads);
        ts_json_frames(json, "frames", &each->frames);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static const char *role_name(const ts_finding *finding) {
    if (finding->role == TS_EFFECT || finding->role == TS_EFFECT_IN_PEER)
        return "effect";
    return finding->role == TS_CAUSE && !ts_equal(finding->kind, TS_NOT_CHECKED) ? "cause" : NULL;
}

static void add_finding(ts_json *json, const ts_finding *finding) {
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "kind", finding->kind);
    ts_json_string(json, "certainty", finding->is_certain ? "known" : "suspected");
    ts_json_string(json, "role", role_name(finding));
    if (finding->tile) {
        ts_json_dim3(json, "tile",
                     ts_coordinates(finding->tile->index, finding->tile->launch->grid));
        ts_json_string(json, "tiles", ts_indices_text(&finding->tiles));
        ts_json_count(json, "threads", finding->threads);
    } else {
        ts_json_string(json, "tile", NULL);
    }
    if (finding->kernel)
        ts_json_count(json, "kernel", finding->kernel->number);
    if (finding->kernel || finding->kernel_name)
        ts_json_string(json, "kernel_name",
                       finding->kernel ? finding->kernel->name : finding->kernel_name);
    ts_json_place(json, &finding->place);
    ts_json_frames(json, "frames", &finding->frames);
    if (finding->stands_at.count)
        ts_json_frames(json, "stands_at", &finding->stands_at);
    ts_json_string(json, "message", finding->message);
    ts_json_string(json, "next", finding->next);
    if (finding->barrier) {
        ts_json_open(json, "barrier", '{');
        add_known_count(json, "id", finding->barrier->is_known, finding->barrier->id);
        add_known_count(json, "expected", finding->barrier->is_known, finding->barrier->expected);
        ts_json_count(json, "arrived", finding->arrived);
        ts_json_close(json, '}');
    }
    if (finding->mbarrier)
        add_mbarrier(json, finding);
    if (finding->waiters.count)
        add_waiters(json, finding);
    if (ts_equal(finding->kind, "cluster-wait"))
        ts_json_string(json, "waits_for", ts_indices_text(&finding->waits_for));
    if (finding->fault)
        add_fault(json, finding);
    if (finding->hazard)
        ts_json_hazard(json, "hazard", finding->hazard);
    ts_json_close(json, '}');
}

void ts_triage_json(ts_json *json, const ts_triage *triage) {
    static const char *const checks[TS_CHECK_COUNT] = {"faults", "hazards", "barriers", "loops"};
    ts_json_open(json, "checked", '[');
    for (ts_triage_check check = 0; check < TS_CHECK_COUNT; check++)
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
