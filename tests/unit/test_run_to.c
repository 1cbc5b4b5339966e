#include "kernels.h"
#include "unit.h"

static const char *run_to(uint32_t tile, uint32_t line) {
    model_tile before[MODEL_MOST_TILES];
    memcpy(before, model.tiles, sizeof before);
    const char *report =
        model_command("run-to", ts_format("--json --timeout 0.05 --tile %u %u", tile, line));
    for (uint32_t other = 0; other < model.tile_count; other++)
        for (uint32_t warp = 0; warp < MODEL_WARPS && other != tile; warp++)
            assert_int_equal(model.tiles[other].warps[warp].line, before[other].warps[warp].line);
    assert_int_equal(model.planted, 0);
    assert_int_equal(model.resumptions, 0);
    return report;
}

TEST(crosses_barriers_and_loops) {
    model_launch(RING, 20);
    assert_contains(run_to(3, RING_LOOP), "\"reached\", \"tile\": [3, 0, 0], \"arrived\": 64");
    uint32_t runs = model.runs;
    assert_contains(run_to(3, RING_LOOP), "reached");
    assert_int_equal(model.runs, runs);
    assert_contains(run_to(3, RING_STORE), "reached");
    assert_int_equal(model.tiles[3].warps[1].rounds, 8);
}

TEST(an_exit_lets_no_queued_tile_run) {
    model_launch(RING, 20);
    run_to(2, RING_STORE);
    assert_contains(run_to(2, RING_LOOP),
                    "\"exited\", \"tile\": [2, 0, 0], \"arrived\": 0, \"exited\": 64");
    assert_int_equal(model_tiles_finished(), 1);
    assert_true(model.tiles[6].has_begun && !model.tiles[7].has_begun);
    assert_contains(model_command("focus", "2"), "Tile 2 has exited");
    assert_contains(model_command("focus", "19"), "Tile 19 is not resident");
}

TEST(stops_at_a_breakpoint_and_then_leaves_it) {
    model_launch(RING, 2);
    run_to(0, RING_AFTER_BARRIER);
    model_break(RING_AFTER_BARRIER);
    assert_contains(run_to(0, RING_STORE), "reached");
    assert_contains(run_to(1, RING_STORE), "\"breakpoint\": 3");
    assert_contains(run_to(1, RING_STORE), "reached");
}

TEST(takes_whichever_address_of_a_line_comes) {
    static const model_instruction fork[] = {
        {IF_FIRST_WARP, 3}, {WORK}, {EXIT}, {WORK}, {EXIT}, {END}};
    model_launch(fork, 2);
    assert_contains(model_command("run-to", "2 4"), "reached model.cu:2: 64 threads arrived.");
    assert_contains(run_to(1, 4),
                    "\"partial\", \"tile\": [1, 0, 0], \"arrived\": 32, \"exited\": 32");
}

TEST(a_warp_that_jumps_past_a_trap_is_not_moved_back_to_it) {
    // The second warp stops while the first stands just past a guard, or else a goal.
    static const model_instruction past_loop[] = {
        {IF_WARP, 6, 1}, {JUMP, 4}, {WORK}, {REPEAT, 2, 3}, {WORK}, {EXIT}, {WORK}, {EXIT}, {END}};
    model_launch(past_loop, 1);
    assert_contains(run_to(0, 6), "\"arrived\": 32, \"exited\": 32");
    assert_int_equal(model.tiles[0].warps[0].work, 1);

    static const model_instruction past_goal[] = {
        {IF_WARP, 7, 1}, {JUMP, 5}, {WORK}, {WORK}, {EXIT}, {WORK}, {EXIT}, {WORK}, {EXIT}, {END}};
    model_launch(past_goal, 1);
    model_break(7);
    assert_contains(run_to(0, 4), "\"arrived\": 0");
    assert_int_equal(model.tiles[0].warps[0].line, 5);
}

TEST(warps_at_a_barrier_wait_for_those_that_arrived) {
    static const model_instruction skip[] = {
        {IF_FIRST_WARP, 2}, {WORK}, {BARRIER}, {WORK}, {EXIT}, {END}};
    model_launch(skip, 1);
    assert_contains(run_to(0, 1),
                    "\"partial\", \"tile\": [0, 0, 0], \"arrived\": 32, \"exited\": 0");
    // The driver refuses the warp that waited, even once the other has opened the barrier.
    assert_contains(run_to(0, 4), "only `continue` can move these");
    assert_string_equal(model_continue(), "exited");
}

TEST(a_spin_on_a_held_tile_makes_no_progress) {
    model_launch(HANDOFF, 2);
    assert_contains(run_to(0, HANDOFF_DONE), "It spins at model.cu:2");
    assert_contains(run_to(1, HANDOFF_DONE), "reached");
    assert_contains(run_to(0, HANDOFF_DONE), "reached");
}

TEST(a_spin_that_counts_runs_out_of_time) {
    static const model_instruction counting[] = {{POLL}, {WORK}, {UNTIL_FLAG, 0}, {EXIT}, {END}};
    model_launch(counting, 1);
    assert_contains(run_to(0, 3), "After 0.05 s it is still in the loop at model.cu:2");
}

TEST(a_spin_without_volatile_is_caught_too) {
    static const model_instruction plain[] = {{WORK}, {UNTIL_FLAG, 1}, {WORK}, {EXIT}, {END}};
    model_launch(plain, 1);
    assert_contains(run_to(0, 2), "no-progress");
}

TEST(a_spin_on_a_warp_of_the_same_tile_ends) {
    static const model_instruction inside[] = {
        {IF_FIRST_WARP, 4}, {WORK}, {REPEAT, 1, 50}, {RAISE_FLAG}, {POLL},
        {UNTIL_FLAG, 4},    {WORK}, {EXIT},          {END}};
    model_launch(inside, 1);
    assert_contains(run_to(0, 6), "reached");
}

TEST(a_long_loop_runs_at_full_speed) {
    static const model_instruction grind[] = {{WORK}, {WORK}, {REPEAT, 1, 10000},
                                              {WORK}, {EXIT}, {END}};
    model_launch(grind, 1);
    assert_contains(run_to(0, 3), "reached");
    assert_true(model.runs < 8);
}

TEST(a_fault_ends_this_run_and_refuses_the_next) {
    model_launch(STRAY, 2);
    assert_contains(run_to(1, 5), "\"fault\"");
    assert_contains(run_to(0, 1), "has had a fault");
}

TEST(ctrl_c_ends_a_run) {
    model_launch(HANDOFF, 2);
    model.interrupt_after = 1;
    assert_contains(run_to(0, HANDOFF_DONE), "interrupted");
}

TEST(bad_requests_move_nothing) {
    model_launch(RING, 4);
    assert_contains(run_to(0, 60), "no GPU code");
    assert_contains(run_to(4, 1), "outside the grid");
    assert_contains(model_command("run-to", "--tile 0-1 1"), "One tile runs at a time");
    assert_contains(model_command("run-to", "--timeout nan 1"), "not a time");
    model_command("freeze", "0");
    assert_contains(run_to(0, 1), "frozen");
    assert_int_equal(model.runs, 0);
}

static void assert_tile_at(uint32_t tile, uint32_t first, uint32_t second) {
    assert_int_equal(model.tiles[tile].warps[0].line, first);
    assert_int_equal(model.tiles[tile].warps[1].line, second);
}

TEST(next_takes_each_warp_to_its_own_next_line) {
    static const model_instruction fork[] = {
        {WORK}, {IF_FIRST_WARP, 3}, {WORK}, {WORK}, {WORK}, {EXIT}, {END}};
    model_launch(fork, 2);
    const uint32_t lines[][2] = {{1, 1}, {3, 2}, {4, 3}, {5, 4}};
    run_to(0, 1);
    for (size_t step = 1; step < TS_COUNT(lines); step++) {
        assert_contains(model_command("next", ""), "reached its next line: 64 threads arrived");
        assert_tile_at(0, lines[step][0], lines[step][1]);
    }
    assert_tile_at(1, 0, 0);
}

TEST(barrier_stops_before_each_barrier) {
    model_launch(RING, 2);
    assert_contains(model_command("barrier", ""), "reached its next barrier");
    assert_tile_at(0, 2, 2);
    for (uint32_t round = 0; round < 3; round++) {
        model_command("barrier", "");
        assert_tile_at(0, 5, 5);
        assert_int_equal(model.tiles[0].warps[1].rounds, round);
    }
    run_to(0, RING_STORE);
    assert_contains(model_command("barrier", ""), "No barrier lies ahead");
    assert_tile_at(1, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crosses_barriers_and_loops),
        cmocka_unit_test(an_exit_lets_no_queued_tile_run),
        cmocka_unit_test(stops_at_a_breakpoint_and_then_leaves_it),
        cmocka_unit_test(takes_whichever_address_of_a_line_comes),
        cmocka_unit_test(a_warp_that_jumps_past_a_trap_is_not_moved_back_to_it),
        cmocka_unit_test(warps_at_a_barrier_wait_for_those_that_arrived),
        cmocka_unit_test(a_spin_on_a_held_tile_makes_no_progress),
        cmocka_unit_test(a_spin_that_counts_runs_out_of_time),
        cmocka_unit_test(a_spin_without_volatile_is_caught_too),
        cmocka_unit_test(a_spin_on_a_warp_of_the_same_tile_ends),
        cmocka_unit_test(a_long_loop_runs_at_full_speed),
        cmocka_unit_test(a_fault_ends_this_run_and_refuses_the_next),
        cmocka_unit_test(ctrl_c_ends_a_run),
        cmocka_unit_test(bad_requests_move_nothing),
        cmocka_unit_test(next_takes_each_warp_to_its_own_next_line),
        cmocka_unit_test(barrier_stops_before_each_barrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
