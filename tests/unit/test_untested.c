// Ctrl-C while the hits of one stop are being tested.
#include "kernels.h"
#include "unit.h"

#include "commands/news.h"

#include <signal.h>

static const ts_host_ops *models_host;
static __typeof__(model.debuggers.next_event) next_event;
static bool has_pressed;

static void mask_ctrl_c(int how) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGINT);
    sigprocmask(how, &only, NULL);
}

// The program is stopped, so the signal waits in it.
static ts_error write_and_press(const char *text) {
    if (!has_pressed) {
        mask_ctrl_c(SIG_BLOCK);
        raise(SIGINT);
    }
    has_pressed = true;
    return models_host->write(text);
}

static cuda_result deliver_and_poll(uint32_t queue, cuda_event *event) {
    mask_ctrl_c(SIG_UNBLOCK);
    return next_event(queue, event);
}

enum { TILES = MODEL_SMS * MODEL_TILES_PER_SM };

// Every tile stops at line 1, and Ctrl-C comes with the first line of the trace there.
static const char *interrupt_trace(void) {
    static ts_host_ops host;
    model_launch(RING, TILES);
    model.stop_delay = 100;
    has_pressed = false;
    model_command("trace", "1 \"x\" --thread 63");
    host = *(models_host = ts_host);
    host.write = write_and_press;
    ts_host = &host;
    next_event = model.debuggers.next_event;
    model.debuggers.next_event = deliver_and_poll;
    const char *shown = model_continue();
    assert_contains(shown, "SIGINT");
    assert_contains(shown, ts_format("the threads of %d tiles stand at a breakpoint", TILES - 1));
    return shown;
}

static void tell_of_resumption(void *unused) {
    (void)unused;
    ts_notify(TS_RESUMING);
}

static void enter(void *unused) {
    ts_enter(tell_of_resumption, unused);
}

static const char *go_on(void) {
    ts_enter_for_user(enter, NULL);
    return model_continue();
}

TEST(a_match_among_the_untested_hits_still_stops) {
    interrupt_trace();
    model_break(1); // It deletes the trace.
    model_command("break", "1 --tile 4 --thread 40");
    assert_contains(go_on(), "matched 1 thread: thread 40 of tile 4.");
    assert_contains(model_command("focus", ""), "tile 4, thread 40");
    assert_int_equal(model.tiles[4].warps[1].line, 1);
    assert_string_equal(go_on(), "exited");
}

TEST(a_trace_loses_no_line_and_repeats_none) {
    const char *first = interrupt_trace(), *rest = go_on();
    assert_contains(rest, "exited");
    const char *shown = ts_format("%s%s", first, rest);
    for (uint32_t tile = 0; tile < TILES; tile++) {
        const char *line = ts_format("model.cu:1 tile %u thread 63: x\n", tile);
        assert_contains(shown, line);
        assert_null(strstr(strstr(shown, line) + 1, line));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_loses_no_line_and_repeats_none),
        cmocka_unit_test(a_match_among_the_untested_hits_still_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
