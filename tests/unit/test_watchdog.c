// A driver call that does not return, with stand-ins for the driver's helper processes.
#include "unit.h"

#include "targets/cuda/control/watchdog.h"
#include "targets/cuda/driver/readings.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_helper(pid_t debugger) {
    // `sleep` adds up its arguments.
    char *words[] = {"/tmp/session1/NvDebugAgent", "60", (char *)ts_format("%d", debugger), NULL};
    pid_t helper;
    assert_int_equal(posix_spawnp(&helper, "sleep", NULL, NULL, words, environ), 0);
    return helper;
}

static pid_t answering;
static bool presses_ctrl_c;

// It fails if its helper ends, and otherwise returns after two seconds.
static cuda_result resume_until(CUDA_SM, uint64_t warps, uint64_t pc) {
    (void)device, (void)sm, (void)warps, (void)pc;
    for (int round = 0; round < 20; round++) {
        usleep(100000);
        if (presses_ctrl_c && round == 10)
            raise(SIGINT);
        if (waitpid(answering, NULL, WNOHANG) == answering)
            return CUDA_BAD_ACCESS;
    }
    return CUDA_OK;
}

static bool is_ended_soon(pid_t helper, double seconds_to_give_up, bool with_ctrl_c) {
    cuda_program program = {0};
    cuda_watchdog watchdog = {&program, 0, seconds_to_give_up};
    answering = helper;
    presses_ctrl_c = with_ctrl_c;
    cuda_catch_interrupts();
    TS_ON_EXIT(cuda_release_interrupts, &program);
    cuda_start_watchdog(&watchdog);
    TS_ON_EXIT(cuda_stop_watchdog, &watchdog);
    return cuda_keep_readings(&(cuda_api){.resume_until = resume_until}).resume_until(0, 0, 1, 0);
}

TEST(a_call_is_ended_only_beside_another_debugger) {
    pid_t own = start_helper(getpid());
    assert_false(is_ended_soon(own, 0, false));
    pid_t other = start_helper(getppid());
    assert_true(is_ended_soon(own, 0, false));
    assert_true(is_ended_soon(start_helper(getpid()), 60, true));
    assert_int_equal(waitpid(other, NULL, WNOHANG), 0);
    kill(other, SIGKILL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_is_ended_only_beside_another_debugger)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
