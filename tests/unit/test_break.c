#include "kernels.h"
#include "unit.h"

#include "targets/cuda/control/events.h"
#include "targets/cuda/driver/linkage.h"
#include "tilescope/gates.h"

#include <stdio.h>

enum { MANY_TILES = 256 };

TEST(only_the_chosen_tile_stops_and_others_pass_freely) {
    model_launch(RING, 30);
    assert_contains(model_command("break", "4 --tile 25 --thread 40"), "Tile breakpoint 4");
    assert_contains(model_continue(),
                    "breakpointTile breakpoint 4 matched 1 thread: thread 40 of tile 25");
    assert_contains(model_command("focus", ""), "tile 25, thread 40");
    assert_int_equal(model.tiles[25].warps[1].rounds, 0);
    assert_true(model.resumptions <= 5);
    assert_contains(model_continue(), "thread 40 of tile 25");
    assert_int_equal(model.tiles[25].warps[1].rounds, 1);
    model_break(RING_LOOP);
    assert_string_equal(model_continue(), "exited");
}

TEST(each_chosen_tile_has_its_own_stop) {
    model_launch(RING, 12);
    model_command("break", "7 --tile 1-9:4 --thread 0");
    for (uint32_t tile = 1; tile <= 9; tile += 4)
        assert_contains(model_continue(), ts_format("1 thread: thread 0 of tile %u.", tile));
    assert_string_equal(model_continue(), "exited");
}

TEST(a_distant_tile_is_not_overshot) {
    for (uint32_t tile = MANY_TILES - 120; tile < MANY_TILES; tile += 7) {
        model_launch(RING, MANY_TILES);
        model_command("break", ts_format("1 --tile %u --thread 0", tile));
        assert_contains(model_continue(), ts_format("thread 0 of tile %u.", tile));
    }
}

TEST(a_chosen_tile_that_needs_another_still_gets_there) {
    model_launch(HANDOFF, 3);
    model_command("break", "5 --tile 2");
    assert_contains(model_continue(), "of tile 2");
}

TEST(a_trace_has_each_thread_once_for_each_pass) {
    model_launch(RING, 9);
    model_command("trace", "4 \"x\" --thread 63");
    const char *shown = model_continue();
    for (uint32_t tile = 0; tile < 9; tile++) {
        const char *line = ts_format("model.cu:4 tile %u thread 63: x\n", tile);
        uint32_t passes = 0;
        for (const char *at = shown; (at = strstr(at, line)); at++)
            passes++;
        assert_int_equal(passes, 8);
    }
    assert_contains(shown, "exited");
}

TEST(a_frozen_tile_stays_under_a_tile_breakpoint) {
    model_launch(RING, 9);
    model_command("freeze", "2");
    model_command("break", "7 --tile 8");
    assert_contains(model_continue(), "of tile 8");
    assert_int_equal(model.tiles[2].warps[0].line, 0);
}

TEST(ctrl_c_between_waves_costs_the_next_breakpoint_nothing) {
    for (uint32_t wave = 1; wave < 6; wave++) {
        model_launch(RING, MANY_TILES);
        model_command("break", "4 --tile 250");
        model.interrupt_at_stop = wave;
        assert_contains(model_continue(), "SIGINT");
        model_break(4);
        uint32_t next = 0;
        while (model.tiles[next].has_begun)
            next++;
        model_command("break", ts_format("7 --tile %u --thread 0", next - 1));
        assert_contains(model_continue(), ts_format("thread 0 of tile %u.", next - 1));
    }
}

static const model_instruction TWO_ARMS[] = {
    {WORK}, {IF_FIRST_WARP, 4}, {WORK}, {EXIT}, {WORK}, {EXIT}, {END}};

TEST(a_hit_beside_a_false_condition_is_not_lost) {
    model_launch(TWO_ARMS, 1);
    model_command("break", "2 --thread 40");
    model.false_conditions = 1 << 4;
    model_break(4);
    assert_contains(model_continue(), "Breakpoint 2, Tile breakpoint 2 matched 1 thread");
    assert_contains(model_command("focus", ""), "tile 0, thread 40");
}

TEST(an_ordinary_hit_beside_a_tile_breakpoint_that_does_not_match_is_not_lost) {
    model_launch(TWO_ARMS, 1);
    model_command("break", "4 --thread 40");
    model_break(2);
    assert_contains(model_continue(), "Breakpoint 2, Breakpoint 2 matched 32 threads");
}

TEST(breakpoints_by_handle_are_diverted_and_frozen_tiles_stay) {
    model_launch(RING, 30);
    model.uses_handles = true;
    model_command("break", "4 --tile 25 --thread 40");
    assert_contains(model_continue(), "thread 40 of tile 25");
    assert_true(model.resumptions <= 5);
    model_break(4);
    model_command("freeze", "25");
    model_command("break", "7 --tile 29");
    assert_contains(model_continue(), "of tile 29");
    assert_int_equal(model.tiles[25].warps[1].line, 4);
}

TEST(a_handle_can_be_disabled_and_the_drivers_own_still_work) {
    uint64_t early, late;
    uint32_t is_enabled;
    model_launch(RING, 3);
    model.debuggers.insert_breakpoint(0, model_address(1), &early);
    model_command("freeze", "2");
    model.debuggers.insert_breakpoint(0, model_address(4), &late);
    model.debuggers.disable_breakpoint(late);
    model.debuggers.is_breakpoint_enabled(late, &is_enabled);
    assert_false(is_enabled);
    assert_int_equal(model.planted, 1 << 1);
    model.debuggers.enable_breakpoint(late);
    model.debuggers.remove_breakpoint(early);
    assert_int_equal(model.planted, 1 << 4);
}

TEST(a_trap_in_another_tile_is_not_passed_over) {
    static const model_instruction program[] = {{WORK}, {IF_TILE, 4, 9}, {WORK}, {EXIT},
                                                {TRAP}, {EXIT},          {END}};
    model_launch(program, 40);
    model_command("break", "2 --tile 39");
    assert_contains(model_continue(), "SIGTRAP");
    assert_int_equal(model.tiles[9].warps[0].line, 4);
}

static uint64_t mask_after_stepping(uint32_t warp) {
    uint64_t stepped;
    const model_tile *tile = &model.tiles[0];
    model.debuggers.step_warp(0, tile->sm, tile->first_slot + warp, 0, 1, 0, &stepped);
    return stepped >> tile->first_slot;
}

// cuda-gdb would step the user's warp next, and assert that the last mask holds it or is empty.
TEST(a_step_over_names_no_warp_while_the_users_own_stands_at_that_breakpoint) {
    model_launch(RING, 1);
    model_command("break", "4 --thread 40");
    ts_note_resumption();
    assert_int_equal(mask_after_stepping(1), 0);
    assert_int_equal(mask_after_stepping(1), 2);
    assert_int_equal(mask_after_stepping(0), 1);
}

// As the driver does, it tells of each change once.
static const char *changes;

static cuda_result tell_changes(uint32_t device, uint32_t extent, void *into, uint32_t room,
                                uint32_t *size) {
    (void)device, (void)extent;
    *size = snprintf(into, room, "%s", changes) + 1;
    changes = "";
    return CUDA_OK;
}

static const char *changes_read(void) {
    static char text[20];
    uint32_t size;
    cuda.read_device = tell_changes;
    model.debuggers.read_device(0, 0, text, sizeof text, &size);
    return text;
}

TEST(the_debugger_reads_again_a_stop_that_it_has_seen_in_passing) {
    model_launch(RING, 1);
    model_command("break", "4 --thread 40");
    mask_after_stepping(0);
    changes = "a trap";
    assert_string_equal(changes_read(), "a trap");
    assert_string_equal(changes_read(), "");
    cuda_report_stop(cuda_this_control(), 0, false);
    assert_string_equal(changes_read(), "a trap");
    mask_after_stepping(0);
    changes = "a step";
    cuda_report_stop(cuda_this_control(), 0, false);
    assert_string_equal(changes_read(), "a step");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_chosen_tile_stops_and_others_pass_freely),
        cmocka_unit_test(each_chosen_tile_has_its_own_stop),
        cmocka_unit_test(a_distant_tile_is_not_overshot),
        cmocka_unit_test(a_chosen_tile_that_needs_another_still_gets_there),
        cmocka_unit_test(a_trace_has_each_thread_once_for_each_pass),
        cmocka_unit_test(a_frozen_tile_stays_under_a_tile_breakpoint),
        cmocka_unit_test(ctrl_c_between_waves_costs_the_next_breakpoint_nothing),
        cmocka_unit_test(a_hit_beside_a_false_condition_is_not_lost),
        cmocka_unit_test(an_ordinary_hit_beside_a_tile_breakpoint_that_does_not_match_is_not_lost),
        cmocka_unit_test(breakpoints_by_handle_are_diverted_and_frozen_tiles_stay),
        cmocka_unit_test(a_handle_can_be_disabled_and_the_drivers_own_still_work),
        cmocka_unit_test(a_trap_in_another_tile_is_not_passed_over),
        cmocka_unit_test(a_step_over_names_no_warp_while_the_users_own_stands_at_that_breakpoint),
        cmocka_unit_test(the_debugger_reads_again_a_stop_that_it_has_seen_in_passing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
