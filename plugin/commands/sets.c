#include "commands/sets.h"

const char *ts_sets_text(const ts_call *call, const ts_members *members, ts_dim3 block) {
    enum { LONGEST = 200 };
    const char *text = ts_members_text(members, block);
    return call->page.shows_all || ts_width(text) <= LONGEST
               ? text
               : ts_format("%s (--all shows the rest)", ts_fit(text, LONGEST));
}

void ts_sets_json(ts_json *json, const char *key, const ts_members *members) {
    ts_json_open(json, key, '[');
    TS_EACH (like, *members) {
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "tiles", ts_indices_text(&like->tiles));
        ts_json_string(json, "threads", ts_mask_text(&like->threads));
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

void ts_report_absent(ts_call *call, ts_headcount threads) {
    if (call->json) {
        ts_json_count(call->json, "exited", threads.exited);
        ts_json_count(call->json, "not_resident", threads.not_resident);
    } else if (threads.exited || threads.not_resident) {
        ts_page_paragraph(&call->page, 0,
                          ts_format("Threads left out: %lu exited, %lu not resident.",
                                    threads.exited, threads.not_resident));
    }
}
