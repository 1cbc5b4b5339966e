#include "render/run.h"

#include "model/names.h"

static const char *event_text(const ts_run_report *report) {
    if (report->outcome == TS_FAULT)
        return "faulted";
    if (report->is_race)
        return "met a hazard";
    if (!report->breakpoint)
        return "ran into a trap in the program";
    return ts_format("hit %s %d", report->is_catch ? "catch" : "breakpoint", report->breakpoint);
}

static const char *headline(const ts_run_report *report) {
    const char *goal = report->goal;
    switch (report->outcome) {
    case TS_REACHED:
        return ts_format("reached %s", goal);
    case TS_PARTIAL:
        return ts_format(report->arrived ? "partly reached %s" : "did not reach %s", goal);
    case TS_EXITED:
        return ts_format("exited without reaching %s", goal);
    case TS_BREAKPOINT:
    case TS_FAULT:
        if (report->stopped_tile == report->tile)
            return ts_format("%s on its way to %s", event_text(report), goal);
        return ts_format("was on its way to %s when tile %s of its cluster %s", goal,
                         ts_position_text(report->stopped_tile, report->launch.grid),
                         event_text(report));
    case TS_NO_PROGRESS:
        return ts_format("makes no progress towards %s", goal);
    default:
        return ts_format("was interrupted on its way to %s", goal);
    }
}

static void add_moved_peers(ts_text *text, const ts_run_report *report) {
    size_t count = report->moved_peers.count;
    for (size_t each = 0; each < count; each++) {
        const char *joint = each + 1 < count ? ", " : " and ";
        ts_addf(text, "%s%s",
                each        ? joint
                : count > 1 ? " Tiles "
                            : " Tile ",
                ts_position_text(report->moved_peers.items[each], report->launch.grid));
    }
    if (count)
        ts_addf(text, " of its cluster moved too.");
}

void ts_run_text(const ts_page *page, const ts_run_report *report) {
    ts_text text = {0};
    ts_addf(&text, "Tile %s %s: %s arrived", ts_position_text(report->tile, report->launch.grid),
            headline(report), ts_plural(report->arrived, "thread"));
    if (report->exited)
        ts_addf(&text, ", %u exited", report->exited);
    if (report->elsewhere)
        ts_addf(&text, ", %u elsewhere", report->elsewhere);
    ts_addf(&text, ".");
    add_moved_peers(&text, report);
    ts_addf(&text, " %s", report->explanation ?: "");
    ts_page_paragraph(page, 0, ts_string(&text));
    size_t shown = TS_MIN(report->stragglers.count, page->rows);
    for (const ts_stragglers *group = report->stragglers.items;
         shown && group < report->stragglers.items + shown; group++)
        ts_page_paragraph(page, 2,
                          ts_format("%u in %s: threads %s", ts_mask_count(&group->threads),
                                    ts_place_text(group->frame),
                                    ts_excerpt(ts_mask_text(&group->threads))));
    ts_page_left_out(page, report->stragglers.count - shown, "place");
}

void ts_run_json(ts_json *json, const ts_run_report *report) {
    ts_json_string(json, "outcome", ts_outcome_names[report->outcome]);
    ts_json_dim3(json, "tile", ts_coordinates(report->tile, report->launch.grid));
    ts_json_count(json, "arrived", report->arrived);
    ts_json_count(json, "exited", report->exited);
    ts_json_count(json, "elsewhere", report->elsewhere);
    if (report->outcome == TS_BREAKPOINT)
        ts_json_count(json, "breakpoint", report->breakpoint);
    ts_json_string(json, "explanation", report->explanation);
    ts_json_open(json, "places", '[');
    TS_EACH (group, report->stragglers) {
        ts_json_open(json, NULL, '{');
        ts_json_place(json, group->frame);
        ts_json_count(json, "count", ts_mask_count(&group->threads));
        ts_json_string(json, "threads", ts_mask_text(&group->threads));
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_open(json, "also_moved", '[');
    TS_EACH (peer, report->moved_peers)
        ts_json_dim3(json, NULL, ts_coordinates(*peer, report->launch.grid));
    ts_json_close(json, ']');
    if (report->outcome == TS_BREAKPOINT || report->outcome == TS_FAULT)
        ts_json_dim3(json, "stopped_tile",
                     ts_coordinates(report->stopped_tile, report->launch.grid));
}
