#include "session/interrupts.h"

#include "tilescope/host.h"

static ts_deferral change_mask(int how) {
    ts_deferral deferral = {0};
    sigset_t ctrl_c;
    sigemptyset(&ctrl_c);
    sigaddset(&ctrl_c, SIGINT);
    pthread_sigmask(how, &ctrl_c, &deferral.outer_mask);
    return deferral;
}

ts_deferral ts_begin_deferral(void) {
    ts_deferral deferral = change_mask(SIG_BLOCK);
    deferral.was_pressed = ts_host->check_interrupt();
    return deferral;
}

ts_deferral ts_suspend_deferral(void) {
    return change_mask(SIG_UNBLOCK);
}

void ts_end_deferral(ts_deferral *deferral) {
    if (deferral->was_pressed)
        raise(SIGINT);
    pthread_sigmask(SIG_SETMASK, &deferral->outer_mask, NULL);
}
