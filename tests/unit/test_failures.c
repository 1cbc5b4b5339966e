// Fails each allocation and each driver call of a scenario in turn. No trap may stay, no other tile
// may move, SIGINT must have its handler back, and the next command must be right.
#include "kernels.h"
#include "unit.h"

#include "tilescope/session.h"

#include <semaphore.h>
#include <signal.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap names these.
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
int __wrap_sem_timedwait(sem_t *semaphore, const struct timespec *deadline);

// Under ASan an arena pools nothing, so each of its allocations comes here.
void *__wrap_calloc(size_t count, size_t size) {
    return model_fails(&model.failing_allocation) ? NULL : __real_calloc(count, size);
}

// Tilescope's timer fires at once.
int __wrap_sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    (void)deadline;
    return sem_trywait(semaphore);
}
// NOLINTEND(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

typedef struct {
    void (*prepare)(void);
    const char *(*act)(void);
    void (*check)(const char *shown);
} scenario;

static void sweep_one_kind(scenario each, uint32_t *countdown) {
    uint32_t failing = 0;
    for (bool has_failed = true; has_failed;) {
        struct sigaction before, after;
        each.prepare();
        sigaction(SIGINT, NULL, &before);
        *countdown = ++failing;
        const char *shown = each.act();
        has_failed = !*countdown;
        *countdown = 0;
        sigaction(SIGINT, NULL, &after);
        assert_true(after.sa_handler == before.sa_handler);
        assert_int_equal(model.planted, 0);
        each.check(shown);
    }
    assert_true(failing > 1);
}

static void sweep(scenario each) {
    sweep_one_kind(each, &model.failing_allocation);
    sweep_one_kind(each, &model.failing_call);
}

static void assert_tile_at(uint32_t tile, uint32_t line) {
    for (uint32_t warp = 0; warp < MODEL_WARPS; warp++) {
        assert_int_equal(model.tiles[tile].warps[warp].line, line);
        assert_int_equal(model.tiles[tile].warps[warp].rounds, 0);
    }
}

static void thaw_and_finish(void) {
    assert_contains(model_command("thaw", "all"), "0 resident threads are frozen");
    assert_string_equal(model_continue(), "exited");
}

// It has a barrier, and a loop that gets a guard.
enum { BEFORE_LOOP = 2, AFTER_LOOP = 4, TILES = 8 };
static const model_instruction GUARDED[] = {{WORK}, {BARRIER}, {WORK}, {REPEAT, BEFORE_LOOP, 3},
                                            {WORK}, {WORK},    {EXIT}, {END}};

static void launch(void) {
    model_launch(GUARDED, TILES);
}

static const char *run_tile(void) {
    return model_command("run-to", "--tile 3 4");
}

static void check_tile_run(const char *shown) {
    if (strstr(shown, "reached"))
        assert_int_equal(model.tiles[3].warps[1].line, AFTER_LOOP);
    assert_null(strstr(shown, "no progress"));
    assert_contains(run_tile(), "reached model.cu:4: 64 threads arrived");
    for (uint32_t tile = 0; tile < TILES; tile++)
        if (tile != 3)
            assert_tile_at(tile, 0);
    assert_string_equal(model_continue(), "exited");
}

TEST(a_tile_run) {
    sweep((scenario){launch, run_tile, check_tile_run});
}

// It has a wait, a barrier and the cluster barrier.
enum { EXCHANGED = 5 };
static const model_instruction EXCHANGE[] = {
    {TRY_WAIT, FULL, 1}, {RETRY, 0}, {BARRIER}, {CLUSTER_ARRIVE},
    {CLUSTER_WAIT},      {WORK},     {EXIT},    {END}};

static void launch_cluster(void) {
    model_launch(EXCHANGE, 4);
    model_reshape(MODEL_WARPS, 2);
}

static const char *run_in_cluster(void) {
    return model_command("run-to", "--tile 3 5");
}

static void check_cluster_run(const char *shown) {
    assert_null(strstr(shown, "no progress"));
    assert_contains(run_in_cluster(), "reached model.cu:5: 64 threads arrived");
    assert_int_equal(model.tiles[3].warps[1].line, EXCHANGED);
    assert_tile_at(0, 0);
    assert_string_equal(model_continue(), "exited");
}

TEST(a_tile_run_in_a_cluster) {
    sweep((scenario){launch_cluster, run_in_cluster, check_cluster_run});
}

static void freeze_after_run(void) {
    launch();
    model_command("run-to", "--tile 3 2");
    model_command("freeze", "");
    model.sees_traps_at_once = true;
}

static void check_frozen_continue(const char *shown) {
    assert_contains(shown, "SIGINT");
    assert_tile_at(3, BEFORE_LOOP);
    if (strstr(shown, "Only frozen work"))
        assert_int_equal(model_tiles_finished(), TILES - 1);
    assert_contains(model_continue(), "Only frozen work is left on the GPU. Use");
    assert_int_equal(model_tiles_finished(), TILES - 1);
    assert_tile_at(3, BEFORE_LOOP);
    thaw_and_finish();
}

TEST(a_frozen_continue_by_the_shortcut) {
    sweep((scenario){freeze_after_run, model_continue, check_frozen_continue});
}

static void freeze_queued_tile(void) {
    launch();
    model_command("freeze", "6");
}

static void check_queued_tile(const char *shown) {
    assert_contains(shown, "SIGINT");
    assert_contains(model_continue(), "Only frozen work is left on the GPU. Use");
    assert_int_equal(model_tiles_finished(), TILES - 1);
    assert_tile_at(6, 0);
    thaw_and_finish();
}

TEST(a_frozen_tile_that_is_queued) {
    sweep((scenario){freeze_queued_tile, model_continue, check_queued_tile});
}

static void freeze_sibling(void) {
    launch();
    model_command("freeze", "--tile 0 --thread 40");
}

static const char *step_to_barrier(void) {
    return model_step(10);
}

static void check_steps(const char *shown) {
    assert_contains(shown, "SIGINT");
    assert_contains(step_to_barrier(), "This warp waits at a barrier");
    assert_int_equal(model.tiles[0].warps[0].line, BEFORE_LOOP);
    assert_int_equal(model.tiles[0].warps[1].line, 0);
    thaw_and_finish();
}

TEST(steps_beside_a_frozen_warp) {
    sweep((scenario){freeze_sibling, step_to_barrier, check_steps});
}

static void break_in_late_tile(void) {
    model_launch(GUARDED, 20);
    model_command("break", "4 --tile 14 --thread 0");
}

static void break_by_handle(void) {
    break_in_late_tile();
    model.uses_handles = true;
}

// A failure may cost a stop on the way, but the tile never passes its breakpoint without one.
static void check_late_tile(const char *shown) {
    if (model.tiles[14].warps[0].line != AFTER_LOOP)
        assert_contains(model_continue(), "thread 0 of tile 14");
    assert_null(strstr(shown, "exited"));
    assert_int_equal(model.tiles[14].warps[0].line, AFTER_LOOP);
    model_break(AFTER_LOOP);
    assert_string_equal(model_continue(), "exited");
}

TEST(a_breakpoint_for_a_late_tile) {
    sweep((scenario){break_in_late_tile, model_continue, check_late_tile});
    sweep_one_kind((scenario){break_by_handle, model_continue, check_late_tile},
                   &model.failing_allocation);
}

TEST(the_wrappers_serve_the_inferior_that_installed_them) {
    freeze_after_run();
    ts_use_session(2);
    ts_end_owner(&ts_this_session()->process);
    model.debuggers.resume_device(0);
    model.debuggers.suspend_device(0);
    ts_use_session(1);
    assert_int_equal(model_tiles_finished(), TILES - 1);
    assert_tile_at(3, BEFORE_LOOP);
}

TEST(calls_go_straight_to_the_driver_once_the_process_has_ended) {
    freeze_after_run();
    ts_end_owner(&ts_this_session()->process);
    assert_string_equal(model_continue(), "exited");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_run),
        cmocka_unit_test(a_tile_run_in_a_cluster),
        cmocka_unit_test(a_frozen_continue_by_the_shortcut),
        cmocka_unit_test(a_frozen_tile_that_is_queued),
        cmocka_unit_test(steps_beside_a_frozen_warp),
        cmocka_unit_test(a_breakpoint_for_a_late_tile),
        cmocka_unit_test(calls_go_straight_to_the_driver_once_the_process_has_ended),
        cmocka_unit_test(the_wrappers_serve_the_inferior_that_installed_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
