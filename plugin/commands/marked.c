#include "commands/marked.h"

#include "model/members.h"

typedef struct {
    const ts_tile *sample;
    ts_members members;
    bool reaches_queue;
} marked_launch;

static void add_json(ts_json *json, const marked_launch *launch, uint32_t kernel) {
    TS_EACH (like, launch->members) {
        ts_json_open(json, NULL, '{');
        ts_json_count(json, "kernel", kernel);
        ts_json_string(json, "tiles", ts_indices_text(&like->tiles));
        ts_json_string(json, "threads", ts_mask_text(&like->threads));
        ts_json_close(json, '}');
    }
}

static void add_text(const ts_page *page, const marked_launch *launch, const char *prefix) {
    const char *members = ts_members_text(&launch->members, launch->sample->launch->block);
    const char *queued = !launch->reaches_queue ? ""
                         : *members             ? ", and tiles that are not resident"
                                                : "tiles that are not resident";
    if (*members || *queued)
        ts_page_paragraph(page, 2, ts_format("%s%s%s", prefix, ts_fit(members, 400), queued));
}

ts_error ts_show_marked(ts_call *call, const ts_marks *marks, const char *adjective) {
    ts_tiles resident = {0};
    if (marks->changes.count)
        TS_TRY(ts_resident_tiles(&resident));
    TS_LIST(marked_launch) launches = {0};
    marked_launch *launch = NULL;
    uint64_t count = 0;
    TS_EACH (entry, resident) {
        const ts_tile *tile = *entry;
        if (!launch || launch->sample->launch != tile->launch) {
            launch = TS_PUSH(ts_scratch, launches);
            launch->sample = tile;
            launch->reaches_queue =
                ts_marks_reach(marks, tile->launch, ts_tiles_begun(tile->launch));
        }
        ts_mask marked = ts_marks_of(marks, tile->launch, tile->index);
        marked = ts_mask_and(&marked, &tile->live);
        count += ts_mask_count(&marked);
        if (!ts_mask_empty(&marked))
            ts_members_add(&launch->members, tile->index, &marked);
    }
    if (call->json) {
        ts_json_count(call->json, adjective, count);
        ts_json_open(call->json, "sets", '[');
    } else {
        ts_addf(call->page.text, "%s %s %s.\n", ts_plural(count, "resident thread"),
                count == 1 ? "is" : "are", adjective);
    }
    TS_EACH (each, launches) {
        uint32_t kernel;
        TS_TRY(ts_kernel_number(each->sample, &kernel));
        if (call->json)
            add_json(call->json, each, kernel);
        else
            add_text(&call->page, each, launches.count > 1 ? ts_format("kernel %u: ", kernel) : "");
    }
    if (call->json)
        ts_json_close(call->json, ']');
    return NULL;
}
