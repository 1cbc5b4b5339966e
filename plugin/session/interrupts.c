#include "session/interrupts.h"

#include "tilescope/host.h"

TS_DEFINE_PART(bool, was_interrupted, ts_this_entry())

ts_deferral ts_mask_ctrl_c(int how) {
    ts_deferral deferral = {0};
    sigset_t ctrl_c;
    sigemptyset(&ctrl_c);
    sigaddset(&ctrl_c, SIGINT);
    pthread_sigmask(how, &ctrl_c, &deferral.outer_mask);
    return deferral;
}

void ts_catch_up_deferral(ts_deferral *deferral) {
    bool earlier = *was_interrupted();
    deferral->was_pressed = ts_has_kind(ts_host->check_interrupt(), TS_ERROR_INTERRUPTED);
    *was_interrupted() = earlier; // This one is not lost, only late.
}

void ts_end_deferral(void *deferral) {
    const ts_deferral *ended = deferral;
    if (ended->was_pressed)
        raise(SIGINT);
    pthread_sigmask(SIG_SETMASK, &ended->outer_mask, NULL);
}

ts_error ts_note_interrupt(void) {
    *was_interrupted() = true;
    return ts_interrupted;
}

ts_error ts_earlier_interrupt(void) {
    return *was_interrupted() ? ts_interrupted : NULL;
}

void ts_accept_interrupt(void) {
    *was_interrupted() = false;
}
