#include "kernels.h"
#include "unit.h"

static const char ONLY_FROZEN[] = "SIGINTOnly frozen work is left";

static void assert_stands_at(uint32_t tile, uint32_t warp, uint32_t line) {
    const model_warp *found = &model.tiles[tile].warps[warp];
    assert_int_equal(found->line, line);
    assert_int_equal(found->rounds, 0);
    assert_false(found->has_exited);
}

static void thaw_and_finish(void) {
    assert_contains(model_command("thaw", "all"), "0 resident threads are frozen");
    assert_string_equal(model_continue(), "exited");
}

TEST(the_rest_of_the_grid_finishes) {
    model_launch(RING, 20);
    model_command("run-to", "--tile 3 4");
    assert_contains(model_command("freeze", ""),
                    "64 resident threads are frozen.\n  all threads of tile 3");
    for (int again = 0; again < 3; again++) {
        assert_contains(model_continue(), ONLY_FROZEN);
        assert_int_equal(model_tiles_finished(), 19);
        assert_int_equal(model.resumptions, 1);
        assert_stands_at(3, 0, RING_LOOP);
        assert_stands_at(3, 1, RING_LOOP);
    }
    thaw_and_finish();
}

TEST(the_one_resumption_leaves_no_event_and_waits_for_none) {
    for (int at_once = 0; at_once < 2; at_once++) {
        model_launch(RING, 20);
        model.sees_traps_at_once = at_once;
        model_command("run-to", "--tile 3 4");
        model_command("freeze", "");
        model.debuggers.resume_device(0);
        assert_int_equal(model.resumptions, 1);
        assert_int_equal(model.vain_polls, 0);
        assert_int_equal(model.debuggers.next_event(CUDA_SYNC_QUEUE, &(cuda_event){0}),
                         CUDA_NO_EVENT);
        model.debuggers.suspend_device(0);
    }
}

TEST(a_tile_that_hit_a_breakpoint_is_never_resumed) {
    model_launch(RING, 20);
    model_break(RING_LOOP);
    assert_string_equal(model_continue(), "breakpoint");
    model_break(RING_LOOP);
    model_command("run-to", "4");
    model_command("freeze", "");
    assert_contains(model_continue(), ONLY_FROZEN);
    assert_int_equal(model.resumptions, 1);
    assert_stands_at(0, 0, RING_LOOP);
    thaw_and_finish();
}

TEST(breakpoints_in_running_tiles_are_announced) {
    model_launch(RING, 3);
    model_command("run-to", "7");
    model_break(RING_STORE);
    model_command("freeze", "");
    for (uint32_t hits = 0; hits < 2; hits++)
        assert_string_equal(model_continue(), "breakpoint");
    assert_contains(model_continue(), ONLY_FROZEN);
    assert_int_equal(model.tiles[0].warps[0].line, RING_STORE);
}

TEST(frozen_warps_stay_while_their_siblings_step) {
    model_launch(RING, 1);
    assert_contains(model_command("freeze", "--thread 40"), "threads 32-63 of tile 0");
    assert_contains(model_step(10), "SIGINTThis warp waits at a barrier");
    assert_contains(model_continue(), "seem to wait for it");
    assert_stands_at(0, 0, RING_AFTER_BARRIER);
    model_command("focus", "--thread 32");
    assert_contains(model_step(1), "The focused warp is frozen");
    assert_contains(model_step(10), "SIGINTThe focused warp is frozen");
    assert_stands_at(0, 1, 0);
    thaw_and_finish();
}

TEST(queued_tiles_are_held_at_their_entry) {
    model_launch(RING, 20);
    assert_contains(model_command("freeze", "12"), "tiles that are not resident");
    assert_contains(model_continue(), ONLY_FROZEN);
    assert_int_equal(model_tiles_finished(), 19);
    assert_stands_at(12, 0, 0);
    thaw_and_finish();
}

TEST(others_inverts_the_set) {
    model_launch(RING, 20);
    model_command("freeze", "--others 1");
    model_command("thaw", "2");
    assert_contains(model_continue(), ONLY_FROZEN);
    assert_int_equal(model_tiles_finished(), 2);
    assert_stands_at(7, 1, 0);
    thaw_and_finish();
}

TEST(waiting_for_a_frozen_tile_returns_the_prompt) {
    model_launch(HANDOFF, 4);
    model_command("freeze", "1");
    assert_contains(model_continue(), "seem to wait for it");
    model_command("thaw", "1");
    model_command("freeze", "2");
    assert_contains(model_continue(), ONLY_FROZEN);
    assert_int_equal(model_tiles_finished(), 3);
}

TEST(a_fault_is_announced) {
    model_launch(STRAY, 2);
    model_command("freeze", "0");
    assert_string_equal(model_continue(), "fault");
}

TEST(ctrl_c_ends_a_continue) {
    model_launch(RING, 6);
    model_command("freeze", "0");
    model.interrupt_after = 1;
    assert_string_equal(model_continue(), "SIGINT");
    assert_true(model_tiles_finished() < 5);
    thaw_and_finish();
}

TEST(a_new_program_is_not_frozen) {
    model_launch(RING, 2);
    model_command("freeze", "all");
    model_launch(RING, 2);
    assert_string_equal(model_continue(), "exited");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rest_of_the_grid_finishes),
        cmocka_unit_test(the_one_resumption_leaves_no_event_and_waits_for_none),
        cmocka_unit_test(a_tile_that_hit_a_breakpoint_is_never_resumed),
        cmocka_unit_test(breakpoints_in_running_tiles_are_announced),
        cmocka_unit_test(frozen_warps_stay_while_their_siblings_step),
        cmocka_unit_test(queued_tiles_are_held_at_their_entry),
        cmocka_unit_test(others_inverts_the_set),
        cmocka_unit_test(waiting_for_a_frozen_tile_returns_the_prompt),
        cmocka_unit_test(a_fault_is_announced),
        cmocka_unit_test(ctrl_c_ends_a_continue),
        cmocka_unit_test(a_new_program_is_not_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
