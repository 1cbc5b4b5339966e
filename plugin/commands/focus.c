#include "engine/focus.h"
#include "commands/catch_stops.h"
#include "commands/focus.h"
#include "engine/launches.h"
#include "engine/places.h"
#include "model/names.h"
#include "render/catches.h"

static ts_direction direction_of(const char *word) {
    return ts_equal(word, "next") ? TS_FORWARD : ts_equal(word, "prev") ? TS_BACKWARD : TS_STAY;
}

static ts_error move(ts_call *call) {
    ts_selector selector = call->selector;
    bool chooses = selector.tiles.given || ts_given(call, TS_OPTION_THREAD) || selector.where ||
                   selector.flagged || selector.has_kernel;
    bool to_host = ts_equal(call->operand, "host");
    if (to_host || ts_equal(call->operand, "back")) {
        if (chooses)
            return ts_errorf("`tile focus %s` chooses no threads. Remove the selector.",
                             call->operand);
        return to_host ? ts_focus_thread((ts_thread){0}) : ts_focus_back();
    }
    ts_direction by_tile = direction_of(call->operand);
    ts_direction by_thread = direction_of(ts_given(call, TS_OPTION_THREAD));
    if (by_thread && *call->operand)
        return ts_errorf(
            "--thread next and --thread prev stay in the focused tile. Remove the tile.");
    if (*call->operand && !by_tile)
        TS_TRY(ts_set_parse(&selector.tiles, call->operand));
    if (!*call->operand && !chooses)
        return NULL;
    return ts_focus_chosen(selector, by_thread ?: by_tile, !by_thread);
}

ts_error ts_describe_focus(ts_call *call) {
    ts_thread focused;
    ts_frame frame = {0};
    uint32_t kernel = 0;
    TS_TRY(ts_focused_thread(&focused));
    if (!focused.tile && !call->json) {
        ts_add(call->page.text, "The focus is on the host.\n");
        return NULL;
    }
    if (!focused.tile) {
        ts_json_string(call->json, "tile", NULL);
        ts_json_string(call->json, "thread", NULL);
        TS_TRY(ts_place_of(0, &frame));
        ts_json_place(call->json, &frame);
        ts_json_launch(call->json, TS_UNKNOWN_LAUNCH);
        ts_json_latest_catch(call->json);
        return NULL;
    }
    TS_TRY(ts_thread_frame(focused, &frame));
    TS_TRY(ts_kernel_number(focused.tile, &kernel));
    ts_launch_number number;
    TS_TRY(ts_number_launch(focused.tile, &number));
    bool is_numbered = ts_is_known_launch(number);
    const ts_launch *launch = focused.tile->launch;
    if (call->json) {
        ts_json_dim3(call->json, "tile", ts_coordinates(focused.tile->index, launch->grid));
        ts_json_dim3(call->json, "thread", ts_coordinates(focused.thread, launch->block));
        ts_json_place(call->json, &frame);
        ts_json_count(call->json, "kernel", kernel);
        ts_json_launch(call->json, number);
        ts_json_latest_catch(call->json);
    } else {
        ts_page_paragraph(
            &call->page, 0,
            ts_format("Kernel %u, %s, thread %s: %s%s", kernel, ts_tile_text(focused.tile),
                      ts_position_text(focused.thread, launch->block), ts_place_text(&frame),
                      is_numbered ? ts_format(" (launch %lu)", number.first) : ""));
    }
    return NULL;
}

static ts_error run_focus(ts_call *call) {
    TS_TRY(move(call));
    call->moved = TS_FOCUS_MOVED;
    return ts_describe_focus(call);
}

const ts_command ts_focus_command = {
    .name = "focus",
    .usage = "[TILE | next | prev | back | host]",
    .operand = TS_WORDS,
    .keywords = "next prev back host",
    .options = TS_SELECTORS | TS_TAKES(FRAME),
    .summary = "Switch the focus to a GPU thread, or show where it is.",
    .details =
        "Stock commands such as `print`, `bt` and `next` then act on that thread. A move to "
        "another tile keeps the thread index, unless --thread gives one or that thread has "
        "exited.\n"
        "`next` and `prev` go to the neighbouring resident tile, and `--thread next` and "
        "`--thread prev` to the neighbouring live thread. With --where or --flagged the whole "
        "grid is searched for the first match, and `next` and `prev` go from match to match. "
        "`back` undoes a move, up to 64 times. `host` goes to the host thread.",
    .examples = {"3 --thread 40", "(1, 2, 0)", "--where \"sum != sum\"", "next", "host"},
    .run = run_focus,
};
