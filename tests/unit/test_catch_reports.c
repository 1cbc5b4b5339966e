// A catch traps only once, so the device must stay however often cuda-gdb drops the report.
#include "unit.h"

#include "targets/cuda/control/events.h"
#include "targets/cuda/control/gate_hits.h"

static bool is_examined;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sends calls here.
ts_error __wrap_cuda_read_gate_stop(cuda_control *control, uint32_t device,
                                    const cuda_gate_stop **stop) {
    (void)control;
    (void)device;
    *stop = TS_NEW(ts_scratch, cuda_gate_stop, 1);
    return NULL;
}

ts_error __wrap_cuda_find_catch_stops(uint32_t device, ts_addresses *addresses) {
    (void)device;
    *addresses = (ts_addresses){0};
    if (!is_examined)
        *TS_PUSH(ts_scratch, *addresses) = 0x1000;
    return NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static ts_error expect_stop_at(const ts_addresses *addresses) {
    assert_int_equal(addresses->count, 1);
    return NULL;
}

static void trap(void) {
    static const ts_gate_client client = {.expect_stop_at = expect_stop_at};
    ts_gates = &client;
    is_examined = false;
    cuda_this_control()->motions++;
}

// What comes of cuda-gdb's resuming the device.
static const char *resume(void) {
    cuda_control *control = cuda_this_control();
    cuda_arming arming = {.requests = {&(ts_gate_request){.kind = TS_GATE_NAN}, 1}};
    bool stays = false;
    control->pending_event = (cuda_event){0};
    ts_error error = cuda_deliver_gate_hits(control, 0, &arming, &stays);
    if (error)
        cuda_explain_next_stop(control, error->message);
    return error ? "interrupts" : stays && control->pending_event.kind ? "reports" : "runs";
}

TEST(a_report_that_meets_calls_of_the_agent_is_repeated) {
    trap();
    for (int call = 0; call < 5; call++)
        assert_string_equal(resume(), "reports");
    is_examined = true;
    assert_string_equal(resume(), "runs");
}

TEST(the_device_runs_on_only_once_the_user_has_been_told) {
    trap();
    for (int call = 0; call < 1000; call++)
        assert_string_not_equal(resume(), "runs");
    assert_string_equal(resume(), "interrupts");
    assert_contains(cuda_take_explanation(cuda_this_control()), "did not stop");
    assert_string_equal(resume(), "runs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_that_meets_calls_of_the_agent_is_repeated),
        cmocka_unit_test(the_device_runs_on_only_once_the_user_has_been_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
