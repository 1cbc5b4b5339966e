// Holding Ctrl-C back, and remembering that it has failed a question.
#include "unit.h"

#include "session/interrupts.h"
#include "tilescope/host.h"

static bool is_pressed;
static volatile sig_atomic_t deliveries;

static ts_error check_interrupt(void) {
    bool was_pressed = is_pressed;
    is_pressed = false;
    return was_pressed ? ts_note_interrupt() : NULL;
}

static void count_delivery(int number) {
    (void)number;
    deliveries++;
}

static bool is_blocked(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, SIGINT);
}

static void exhaust_memory_while_deferring(void *unused) {
    (void)unused;
    TS_DEFER_CTRL_C;
    {
        TS_ALLOW_CTRL_C;
        TS_DEFER_CTRL_C;
        assert_true(is_blocked());
        raise(SIGINT);
        ts_alloc(ts_scratch, SIZE_MAX, 2);
    }
}

TEST(running_out_of_memory_unblocks_ctrl_c_and_delivers_it) {
    deliveries = 0;
    assert_false(ts_enter(exhaust_memory_while_deferring, NULL));
    assert_false(is_blocked());
    assert_int_equal(deliveries, 1);
}

TEST(a_deferred_ctrl_c_comes_late_and_spoils_no_answer) {
    deliveries = 0;
    is_pressed = true;
    {
        TS_DEFER_CTRL_C;
        assert_int_equal(deliveries, 0);
    }
    assert_int_equal(deliveries, 1);
    assert_null(ts_earlier_interrupt());
}

static void expect_no_interrupt(void *unused) {
    (void)unused;
    assert_null(ts_earlier_interrupt());
}

TEST(an_entry_remembers_its_own_ctrl_c_until_it_is_accepted) {
    ts_note_interrupt();
    { TS_DEFER_CTRL_C; }
    assert_true(ts_enter(expect_no_interrupt, NULL));
    assert_ptr_equal(ts_earlier_interrupt(), ts_interrupted);
    ts_accept_interrupt();
    assert_null(ts_earlier_interrupt());
}

int main(void) {
    static const ts_host_ops host = {.check_interrupt = check_interrupt};
    ts_host = &host;
    signal(SIGINT, count_delivery);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_out_of_memory_unblocks_ctrl_c_and_delivers_it),
        cmocka_unit_test(a_deferred_ctrl_c_comes_late_and_spoils_no_answer),
        cmocka_unit_test(an_entry_remembers_its_own_ctrl_c_until_it_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
