// Keeps a frozen thread still that has the CPU and no safepoint before it. The debugger leaves a
// signal pending, which arrives before the thread's next instruction.
#include "emulator/device/device.h"

#include <signal.h>

static ts_emulator *const device = &tilescope_emulator;
static struct sigaction programs_own;
static ts_fiber *held;

static void pass_on(int number, siginfo_t *cause, void *interrupted) {
    if (programs_own.sa_handler == SIG_DFL || programs_own.sa_handler == SIG_IGN)
        return;
    if (programs_own.sa_flags & SA_SIGINFO)
        programs_own.sa_sigaction(number, cause, interrupted);
    else
        programs_own.sa_handler(number);
}

static void hold(int number, siginfo_t *cause, void *interrupted) {
    mcontext_t *cpu = &((ucontext_t *)interrupted)->uc_mcontext;
    if (cause->si_code != SI_TKILL)
        pass_on(number, cause, interrupted);
    // The user may have thawed the thread since, or moved the focus.
    if (!device->current || (uint64_t)cpu->gregs[REG_RIP] != device->held_pc)
        return;
    held = device->current;
    device->current = NULL;
    device->held_pc = 0;
    tsrt_save_interrupted(held, interrupted);
    cpu->gregs[REG_RBX] = (greg_t)&held->context;
    cpu->gregs[REG_RIP] = (greg_t)tsrt_enter_held;
}

void tsrt_prepare_holding(void) {
    static bool is_prepared;
    struct sigaction ours = {.sa_sigaction = hold,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    if (!is_prepared)
        sigaction(TS_HOLD_SIGNAL, &ours, &programs_own);
    is_prepared = true;
}

ts_fiber *tsrt_take_held(void) {
    ts_fiber *fiber = held;
    held = NULL;
    return fiber;
}
