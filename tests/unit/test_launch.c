// The steps of `tile enter` on a GPU, against a debugger that only records them.
#include "unit.h"

#include "targets/launch.h"

#include <stdio.h>

typedef struct {
    const char *stops_in;
    bool begins_in_finish, is_inside_call;
    int code;
    uint32_t before[3], after[4]; // Each ends with 0.
    const char *failing_step;
    bool runs_out_of_memory;
} scenario;

static struct {
    scenario given;
    bool has_finished;
    char steps[200];
} debugger;

static ts_error step(const char *name) {
    size_t length = strlen(debugger.steps);
    snprintf(debugger.steps + length, sizeof debugger.steps - length, "%s%s", length ? " " : "",
             name);
    if (!ts_equal(name, debugger.given.failing_step))
        return NULL;
    if (debugger.given.runs_out_of_memory)
        ts_run_out_of_memory();
    return ts_interrupted;
}

static ts_error begin(void) {
    return step("begin");
}

static void end(void) {
    (void)step("end");
}

static ts_error next(const ts_strings *functions) {
    assert_int_equal(functions->count, 16);
    assert_string_equal(functions->items[2], "cudaLaunchKernel");
    assert_string_equal(functions->items[3], "cudaLaunchKernel_ptsz");
    return step("next");
}

static ts_error finish(void) {
    debugger.has_finished = true;
    return step("finish");
}

static ts_error resume(void) {
    return step("continue");
}

static ts_error function(const char **name) {
    *name = debugger.given.stops_in;
    return NULL;
}

static ts_error is_on_gpu(bool *answer) {
    *answer = debugger.given.begins_in_finish;
    return NULL;
}

static ts_error result(int *code, const char **name) {
    *code = debugger.given.code;
    *name = "cudaErrorInvalidValue";
    return step("result");
}

static ts_error active_kernels(ts_kernel_numbers *kernels) {
    const uint32_t *each = debugger.has_finished ? debugger.given.after : debugger.given.before;
    for (*kernels = (ts_kernel_numbers){0}; *each; each++)
        *TS_PUSH(ts_scratch, *kernels) = *each;
    return step("kernels");
}

static ts_error focus_kernel(uint32_t kernel) {
    return step(ts_format("focus-%u", kernel));
}

static ts_error select_callee(bool *exists) {
    *exists = debugger.given.is_inside_call;
    return step("callee");
}

static ts_error follow(scenario given, const char **failure) {
    static const ts_launch_ops operations = {begin,          end,          next,         finish,
                                             resume,         function,     is_on_gpu,    result,
                                             active_kernels, focus_kernel, select_callee};
    memset(&debugger, 0, sizeof debugger);
    debugger.given = given;
    return ts_follow_launch(&operations, failure);
}

static void assert_steps(scenario given, const char *steps, const char *expected_failure) {
    const char *failure;
    assert_ok(follow(given, &failure));
    assert_string_equal(debugger.steps, steps);
    assert_string_equal(failure ?: "", expected_failure);
}

TEST(a_line_with_no_launch_is_only_stepped_over) {
    assert_steps((scenario){"main"}, "begin next end", "");
    assert_steps((scenario){"cudaLaunchKernelHelper"}, "begin next end", "");
    assert_steps((scenario){NULL}, "begin next end", "");
}

TEST(a_kernel_that_begins_inside_the_launch_ends_the_steps) {
    assert_steps((scenario){"cuLaunchKernel_ptsz", .begins_in_finish = true},
                 "begin next kernels finish end", "");
}

TEST(the_host_runs_on_until_the_kernel_begins) {
    assert_steps((scenario){"cudaLaunchKernel", .before = {3}, .after = {3}},
                 "begin next kernels finish result kernels continue end", "");
}

TEST(a_kernel_that_began_unannounced_gets_the_focus) {
    assert_steps((scenario){"cudaGraphLaunch", .before = {3}, .after = {7, 3, 5}},
                 "begin next kernels finish result kernels focus-5 end", "");
}

TEST(a_failed_launch_returns_to_the_users_line) {
    assert_steps((scenario){"cudaLaunchKernel", .code = 1, .is_inside_call = true},
                 "begin next kernels finish result callee finish end", "cudaErrorInvalidValue (1)");
    assert_steps((scenario){"cudaLaunchKernel", .code = 1},
                 "begin next kernels finish result callee end", "cudaErrorInvalidValue (1)");
}

TEST(ctrl_c_at_any_step_moves_nothing_more_and_restores_the_settings) {
    const char *failure;
    ts_strings steps = ts_split("begin next kernels finish result continue", " ");
    TS_EACH (name, steps) {
        scenario given = {"cudaLaunchKernel", .failing_step = *name};
        assert_ptr_equal(follow(given, &failure), ts_interrupted);
        assert_string_equal(strstr(debugger.steps, *name) + strlen(*name), " end");
    }
}

static void exhaust_memory(void *unused) {
    (void)unused;
    scenario given = {"cudaLaunchKernel", .failing_step = "finish", .runs_out_of_memory = true};
    (void)follow(given, &(const char *){NULL});
}

TEST(running_out_of_memory_restores_the_settings) {
    assert_false(ts_enter(exhaust_memory, NULL));
    assert_string_equal(debugger.steps, "begin next kernels finish end");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_with_no_launch_is_only_stepped_over),
        cmocka_unit_test(a_kernel_that_begins_inside_the_launch_ends_the_steps),
        cmocka_unit_test(the_host_runs_on_until_the_kernel_begins),
        cmocka_unit_test(a_kernel_that_began_unannounced_gets_the_focus),
        cmocka_unit_test(a_failed_launch_returns_to_the_users_line),
        cmocka_unit_test(ctrl_c_at_any_step_moves_nothing_more_and_restores_the_settings),
        cmocka_unit_test(running_out_of_memory_restores_the_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
