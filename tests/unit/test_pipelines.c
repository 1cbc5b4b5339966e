// Tile runs in kernels with mbarriers and clusters. Each test runs on several variants of the
// model.
#include "kernels.h"
#include "unit.h"

enum { TILES = 6 };
enum { SLOW_COPIES = 1, REFUSES_SHUT_OUT = 2, UNIFORM_COUNTERS = 4, LATE_STOPS = 8 };

static uint32_t variant;

static void launch(const model_instruction *program, uint32_t cluster_tiles) {
    model_launch(program, TILES);
    model_reshape(PIPE_WARPS, cluster_tiles);
    model.copy_runs = variant & SLOW_COPIES ? 2 : 0;
    model.refuses_shut_out = variant & REFUSES_SHUT_OUT;
    model.has_uniform_counters = variant & UNIFORM_COUNTERS;
    model.stop_delay = variant & LATE_STOPS ? 3 : 0;
}

static model_instruction *pipe_with(uint32_t line, model_instruction instruction) {
    model_instruction *program = ts_copy(ts_scratch, PIPE, sizeof PIPE);
    program[line] = instruction;
    return program;
}

// As with a multicast, a producer waits for the consumers of both tiles of its cluster.
static model_instruction *coupled_pipe(void) {
    model_instruction *program =
        pipe_with(PIPE_RELEASE, (model_instruction){ARRIVE_IN_CLUSTER, EMPTY});
    program[PIPE_INIT + 1].count *= 2;
    return program;
}

static bool has_moved(const model_tile *now, const model_tile *before) {
    for (uint32_t warp = 0; warp < PIPE_WARPS; warp++)
        if (now->warps[warp].line != before->warps[warp].line ||
            now->warps[warp].rounds != before->warps[warp].rounds)
            return true;
    return false;
}

// The timeout is so short that a run must not depend on it. Each tile that moves must be named.
static const char *move(const char *command, uint32_t tile, const char *operand) {
    model_tile before[TILES];
    memcpy(before, model.tiles, sizeof before);
    const char *report =
        model_command(command, ts_format("--json --timeout 0.000001 --tile %u %s", tile, operand));
    for (uint32_t other = 0; other < TILES; other++)
        if (other != tile && has_moved(&model.tiles[other], &before[other])) {
            assert_int_equal(other / model.cluster_tiles, tile / model.cluster_tiles);
            assert_contains(strstr(report, "also_moved"), ts_format("[%u, 0, 0]", other));
        }
    assert_int_equal(model.planted, 0);
    assert_int_equal(model.resumptions, 0);
    return report;
}

static const char *run_to(uint32_t tile, uint32_t line) {
    return move("run-to", tile, ts_format("%u", line));
}

static void assert_tile_at(uint32_t tile, uint32_t line) {
    for (uint32_t warp = 0; warp < PIPE_WARPS; warp++)
        assert_int_equal(model.tiles[tile].warps[warp].line, line);
}

static const char REACHED[] = "\"outcome\": \"reached\"", ALONE[] = "\"also_moved\": []";

TEST(a_main_loop_runs_to_its_end) {
    launch(PIPE, 1);
    assert_contains(run_to(2, PIPE_DONE), REACHED);
    assert_tile_at(2, PIPE_DONE);
    assert_int_equal(model.tiles[2].warps[1].work, 1 + PIPE_ROUNDS + 1);
    // The driver's time goes with its calls, and ten times that with those that stall.
    assert_in_range(model.runs, 1, (model.copy_runs ? 15 : 11) * PIPE_ROUNDS);
    assert_in_range(model.stalled_runs, 0, 2);
}

// As in CuTe's tutorial, every warp consumes, and the first also produces.
TEST(a_main_loop_without_a_producer_warp) {
    static const model_instruction tutorial[] = {{INIT, FULL, 1},
                                                 {INIT, EMPTY, 3},
                                                 {BARRIER},
                                                 {IF_FIRST_WARP, 5},
                                                 {JUMP, 6},
                                                 {COPY, FULL},
                                                 [6] = {TRY_WAIT, FULL},
                                                 {RETRY, 6},
                                                 {WORK},
                                                 {ARRIVE, EMPTY},
                                                 {IF_FIRST_WARP, 12},
                                                 {JUMP, 15},
                                                 [12] = {TRY_WAIT, EMPTY},
                                                 {RETRY, 12},
                                                 {COPY, FULL},
                                                 [15] = {REPEAT, 6, PIPE_ROUNDS},
                                                 {WORK},
                                                 {EXIT},
                                                 {END}};
    launch(tutorial, 2);
    const char *report = run_to(2, 16);
    assert_contains(report, REACHED);
    assert_contains(report, ALONE);
}

// One consumer would be left waiting at the barrier when the other stops at a guard.
static const model_instruction UNEVEN[] = {{INIT, FULL, 1},
                                           [1] = {IF_FIRST_WARP, 8},
                                           {IF_WARP, 5, 1},
                                           [3] = {TRY_WAIT, FULL},
                                           {RETRY, 3},
                                           [5] = {BARRIER, 1, 2},
                                           {WORK},
                                           {JUMP, 9},
                                           [8] = {COPY, FULL},
                                           [9] = {BARRIER},
                                           {REPEAT, 1, PIPE_ROUNDS},
                                           {WORK},
                                           {EXIT},
                                           {END}};

TEST(warps_that_come_to_a_barrier_at_different_times_all_pass_it) {
    launch(UNEVEN, 1);
    assert_contains(run_to(0, 11), REACHED);
}

TEST(a_plain_loop_with_barriers_keeps_its_speed) {
    static const model_instruction plain[] = {
        {TRY_WAIT, FULL, 1}, {RETRY, 0},        [2] = {WORK}, {BARRIER}, {WORK},
        {BARRIER},           {REPEAT, 2, 1000}, {WORK},       {EXIT},    {END}};
    launch(plain, 1);
    assert_contains(run_to(0, 7), REACHED);
    assert_in_range(model.runs, 1, 5);
}

// Two consumers take turns, as in FlashAttention 3: each waits for the other's bar.arrive.
TEST(warps_take_turns_through_barriers_at_which_others_only_arrive) {
    enum { FIRST = 3, SECOND = 11, DONE = 17 };
    static const model_instruction turns[] = {{IF_FIRST_WARP, DONE},
                                              {IF_WARP, SECOND - 1, 2},
                                              {TRY_WAIT, FULL},
                                              [FIRST] = {BARRIER, 1, 2},
                                              {POLL},
                                              {UNTIL_FLAG, FIRST + 1},
                                              {ARRIVE, EMPTY},
                                              {BARRIER_ARRIVE, 2, 2},
                                              {REPEAT, FIRST, PIPE_ROUNDS},
                                              {JUMP, DONE},
                                              {BARRIER_ARRIVE, 1, 2},
                                              [SECOND] = {BARRIER, 2, 2},
                                              {POLL},
                                              {UNTIL_FLAG, SECOND + 1},
                                              {ARRIVE, EMPTY},
                                              {BARRIER_ARRIVE, 1, 2},
                                              {REPEAT, SECOND, PIPE_ROUNDS},
                                              [DONE] = {WORK},
                                              {EXIT},
                                              {END}};
    launch(turns, 1);
    model.flag = true; // Each still stops at its wait's guard, between its barrier and its arrival.
    run_to(0, SECOND + 3);
    run_to(0, FIRST + 3);
    assert_contains(run_to(0, DONE), REACHED);
}

TEST(a_line_that_only_consumers_run_leaves_the_producer_waiting) {
    launch(PIPE, 2);
    const char *report = run_to(2, PIPE_USE);
    assert_contains(report, "\"partial\", \"tile\": [2, 0, 0], \"arrived\": 64");
    assert_contains(report, "wait for an mbarrier at model.cu:15. Those that have arrived");
    // The peer was needed at the cluster barrier, and nowhere else.
    assert_tile_at(3, PIPE_FORK);
    report = run_to(2, PIPE_SUM);
    assert_contains(report, "\"arrived\": 64");
    assert_contains(report, "wait at the cluster barrier at model.cu:19. Those that have arrived");
    assert_contains(report, ALONE);
}

TEST(peers_come_to_each_cluster_barrier) {
    launch(PIPE, 3);
    assert_contains(model_command("run-to", "--tile 4 20"),
                    "96 threads arrived. Tiles 3 and 5 of its cluster moved too.");
    assert_in_range(model.stalled_runs, 1, 12);
    assert_int_equal(model_tiles_finished(), 0);
    assert_tile_at(0, PIPE_INIT);
    const char *report = run_to(3, PIPE_DONE);
    assert_contains(report, REACHED);
    assert_contains(report, ALONE);
    assert_string_equal(model_continue(), "exited");
}

TEST(peers_keep_pace_with_a_tile_that_they_signal) {
    launch(coupled_pipe(), 2);
    for (uint32_t round = 0; round < 5; round++) {
        assert_contains(run_to(0, PIPE_USE), "\"arrived\": 64");
        assert_int_equal(model.tiles[0].warps[1].rounds, round);
        assert_in_range(model.tiles[1].warps[1].rounds, 0, round + 1);
        assert_contains(run_to(0, PIPE_WAIT), "\"arrived\": 64");
    }
    assert_contains(run_to(0, PIPE_DONE), REACHED);
}

TEST(a_loop_of_cluster_barriers_runs_to_its_end) {
    static const model_instruction exchange[] = {{WORK},
                                                 [1] = {CLUSTER_ARRIVE},
                                                 {CLUSTER_WAIT},
                                                 {WORK},
                                                 {REPEAT, 1, PIPE_ROUNDS},
                                                 {WORK},
                                                 {EXIT},
                                                 {END}};
    launch(exchange, 2);
    assert_contains(run_to(1, 5), REACHED);
}

TEST(steps_cross_the_cluster_barrier) {
    launch(PIPE, 2);
    assert_contains(run_to(0, PIPE_CLUSTER_WAIT), ALONE);
    assert_contains(move("next", 0, ""), REACHED);
    assert_tile_at(0, PIPE_FORK);
    assert_contains(run_to(2, PIPE_CLUSTER_WAIT), ALONE);
    assert_contains(model_command("step", ""), "arrived. Tile 3 of its cluster moved too.");
    assert_tile_at(2, PIPE_FORK);
}

TEST(barrier_goes_through_the_main_loop) {
    launch(coupled_pipe(), 2);
    run_to(0, PIPE_FORK);
    move("next", 0, "");
    assert_contains(move("barrier", 0, ""), "\"also_moved\": [[1, 0, 0]]");
    assert_int_equal(model.tiles[0].warps[1].line, PIPE_BARRIER);
    assert_int_equal(model.tiles[0].warps[2].line, PIPE_BARRIER);
}

TEST(a_frozen_peer_stays_and_is_named) {
    launch(PIPE, 2);
    model_command("freeze", "1");
    const char *report = run_to(0, PIPE_DONE);
    assert_contains(report, "no-progress");
    assert_contains(report,
                    "barrier at model.cu:4. They need tile 1 of the cluster, which has frozen");
    assert_contains(report, ALONE);
    assert_tile_at(1, PIPE_INIT);
    model_command("thaw", "all");
    assert_contains(run_to(0, PIPE_DONE), REACHED);
}

TEST(a_frozen_warp_of_a_peer_stays_while_its_others_move) {
    launch(coupled_pipe(), 2);
    run_to(0, PIPE_FORK);
    model_command("freeze", "--tile 1 --thread 64");
    assert_contains(run_to(0, PIPE_DONE), "They may need tile 1 of the cluster, which has frozen");
    assert_int_equal(model.tiles[1].warps[2].line, PIPE_FORK);
    model_command("thaw", "all");
    assert_contains(run_to(0, PIPE_DONE), REACHED);
}

TEST(a_missing_arrival_is_a_stall_of_that_tile_and_of_its_peer) {
    model_instruction *program =
        pipe_with(PIPE_USE, (model_instruction){IF_TILE, PIPE_RELEASE + 1, 1});
    launch(program, 2);
    const char *report = run_to(1, PIPE_DONE);
    assert_contains(report, "no-progress");
    assert_contains(report, "Threads wait for an mbarrier at model.cu:15. `tile triage`");
    assert_tile_at(0, PIPE_FORK);
    assert_contains(run_to(0, PIPE_DONE),
                    "Threads wait at the cluster barrier at model.cu:19. In tile 1 of "
                    "the cluster, threads wait for an mbarrier at model.cu:15.");
}

TEST(a_barrier_that_cannot_open_holds_its_warps) {
    launch(pipe_with(PIPE_BARRIER, (model_instruction){BARRIER, 1, 3}), 1);
    assert_contains(run_to(0, PIPE_DONE), "wait for more to come to the barrier at model.cu:11");
    assert_int_equal(model.tiles[0].warps[1].line, PIPE_BARRIER);
}

static void assert_runs_out_of_time(const model_instruction *program, uint32_t goal,
                                    const char *reason) {
    launch(program, 2);
    assert_contains(run_to(0, goal), reason);
}

TEST(waits_that_count_run_out_of_time) {
    static const model_instruction at_mbarrier[] = {
        {TRY_WAIT, FULL}, {WORK}, {RETRY, 0}, {EXIT}, {END}};
    assert_runs_out_of_time(at_mbarrier, 3, "s, threads still wait for an mbarrier at model.cu:2");
    static const model_instruction arriving[] = {
        {TRY_WAIT, FULL}, {WORK}, {ARRIVE, EMPTY}, {POLL}, {UNTIL_FLAG, 0}, {EXIT}, {END}};
    assert_runs_out_of_time(arriving, 5, "s, threads still spin at model.cu:4");
    static const model_instruction with_cluster[] = {
        {CLUSTER_ARRIVE}, {CLUSTER_WAIT}, {WORK}, {POLL}, {UNTIL_FLAG, 0}, {EXIT}, {END}};
    assert_runs_out_of_time(with_cluster, 5, "After 1e-06 s");
}

TEST(a_main_loop_that_repeats_itself_is_a_spin) {
    static const model_instruction idle[] = {
        {TRY_WAIT, FULL}, {ARRIVE, EMPTY}, {JUMP, 0}, {EXIT}, {END}};
    launch(idle, 1);
    assert_contains(run_to(0, 3), "It spins at model.cu:2");
}

TEST(a_main_loop_may_wait_for_a_flag_in_each_round) {
    static const model_instruction flagged[] = {
        {RAISE_FLAG},    [1] = {TRY_WAIT, FULL},   [2] = {POLL}, {UNTIL_FLAG, 2},
        {ARRIVE, EMPTY}, {REPEAT, 1, PIPE_ROUNDS}, {EXIT},       {END}};
    launch(flagged, 1);
    assert_contains(run_to(0, 6), REACHED);
}

TEST(ctrl_c_ends_a_run_at_any_call_and_the_next_goes_on) {
    for (uint32_t runs = 1; runs < 40; runs += 3) {
        launch(coupled_pipe(), 2);
        model.interrupt_after = runs;
        assert_contains(run_to(0, PIPE_DONE), "interrupted");
        assert_int_equal(model.runs, runs);
    }
    assert_contains(run_to(0, PIPE_DONE), REACHED);
}

TEST(a_peer_stops_at_a_breakpoint_and_then_leaves_it) {
    launch(PIPE, 2);
    run_to(0, PIPE_CLUSTER_WAIT);
    model_break(2);
    assert_contains(
        model_command("run-to", "--tile 0 5"),
        "Tile 0 was on its way to model.cu:5 when tile 1 of its cluster hit breakpoint 2");
    assert_contains(model_command("focus", "--json"), "\"tile\": [1, 0, 0]");
    assert_contains(run_to(0, PIPE_FORK), REACHED);
}

TEST(a_peer_passes_a_breakpoint_whose_condition_is_false) {
    launch(PIPE, 2);
    model_break(PIPE_USE);
    model.false_conditions = 1 << PIPE_USE;
    assert_contains(run_to(0, PIPE_DONE), REACHED);
}

TEST(a_fault_of_a_peer_is_its_own) {
    static const model_instruction stray[] = {{IF_TILE, 5, 1}, {CLUSTER_ARRIVE}, {CLUSTER_WAIT},
                                              {WORK},          {EXIT},           {FAULT},
                                              {WORK},          {EXIT},           {END}};
    launch(stray, 2);
    const char *report = run_to(0, 3);
    assert_contains(report, "\"outcome\": \"fault\"");
    assert_contains(report, "\"stopped_tile\": [1, 0, 0]");
}

TEST(continue_past_a_frozen_tile_finishes_the_other_clusters) {
    launch(coupled_pipe(), 2);
    model_command("freeze", "0");
    assert_contains(model_continue(), "Only frozen work is left");
    assert_int_equal(model_tiles_finished(), TILES - 2);
    assert_tile_at(0, PIPE_INIT);
}

TEST(continue_past_a_frozen_tile_leaves_no_warp_at_a_barrier) {
    launch(UNEVEN, 1);
    model_command("freeze", "0");
    assert_contains(model_continue(), "Only frozen work is left on the GPU. Use");
    assert_int_equal(model_tiles_finished(), TILES - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_main_loop_runs_to_its_end),
        cmocka_unit_test(a_main_loop_without_a_producer_warp),
        cmocka_unit_test(warps_that_come_to_a_barrier_at_different_times_all_pass_it),
        cmocka_unit_test(a_plain_loop_with_barriers_keeps_its_speed),
        cmocka_unit_test(warps_take_turns_through_barriers_at_which_others_only_arrive),
        cmocka_unit_test(a_line_that_only_consumers_run_leaves_the_producer_waiting),
        cmocka_unit_test(peers_come_to_each_cluster_barrier),
        cmocka_unit_test(peers_keep_pace_with_a_tile_that_they_signal),
        cmocka_unit_test(a_loop_of_cluster_barriers_runs_to_its_end),
        cmocka_unit_test(steps_cross_the_cluster_barrier),
        cmocka_unit_test(barrier_goes_through_the_main_loop),
        cmocka_unit_test(a_frozen_peer_stays_and_is_named),
        cmocka_unit_test(a_frozen_warp_of_a_peer_stays_while_its_others_move),
        cmocka_unit_test(a_missing_arrival_is_a_stall_of_that_tile_and_of_its_peer),
        cmocka_unit_test(a_barrier_that_cannot_open_holds_its_warps),
        cmocka_unit_test(waits_that_count_run_out_of_time),
        cmocka_unit_test(a_main_loop_that_repeats_itself_is_a_spin),
        cmocka_unit_test(a_main_loop_may_wait_for_a_flag_in_each_round),
        cmocka_unit_test(ctrl_c_ends_a_run_at_any_call_and_the_next_goes_on),
        cmocka_unit_test(a_peer_stops_at_a_breakpoint_and_then_leaves_it),
        cmocka_unit_test(a_peer_passes_a_breakpoint_whose_condition_is_false),
        cmocka_unit_test(a_fault_of_a_peer_is_its_own),
        cmocka_unit_test(continue_past_a_frozen_tile_leaves_no_warp_at_a_barrier),
        cmocka_unit_test(continue_past_a_frozen_tile_finishes_the_other_clusters),
    };
    int failures = 0;
    // Each two of the model's choices meet in all four ways.
    static const uint32_t variants[] = {0, 15 - SLOW_COPIES, 15 - REFUSES_SHUT_OUT,
                                        15 - UNIFORM_COUNTERS, 15 - LATE_STOPS};
    for (size_t each = 0; each < TS_COUNT(variants); each++) {
        variant = variants[each];
        print_message("Variant %u\n", variant);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures != 0;
}
