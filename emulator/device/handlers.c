#include "emulator/device/handlers.h"

#include "emulator/device/device.h"
#include "emulator/device/signalling.h"

#include <sys/syscall.h>
#include <unistd.h>

// The C library's other names for the functions that are replaced here.
int __sigaction(int number, const struct sigaction *action, struct sigaction *former);
sighandler_t bsd_signal(int number, sighandler_t handler);

static struct sigaction programs_own;
static bool is_kept;

void tsrt_keep_fault_handler(const struct sigaction *ours) {
    sigaction(SIGSEGV, ours, &programs_own);
    is_kept = true;
}

__attribute__((weak)) int sigaction(int number, const struct sigaction *action,
                                    struct sigaction *former) {
    if (number != SIGSEGV || !is_kept)
        return __sigaction(number, action, former);
    struct sigaction before = programs_own;
    if (action)
        programs_own = *action;
    if (former)
        *former = before;
    return 0;
}

static sighandler_t replace_handler(sighandler_t handler, int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(SIGSEGV, &action, &action);
    return action.sa_handler;
}

__attribute__((weak)) sighandler_t signal(int number, sighandler_t handler) {
    return number == SIGSEGV ? replace_handler(handler, SA_RESTART) : bsd_signal(number, handler);
}

// It is what `signal` means in strict C.
__attribute__((weak)) sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return number == SIGSEGV ? replace_handler(handler, (int)(SA_RESETHAND | SA_NODEFER))
                             : sysv_signal(number, handler);
}

void tsrt_pass_fault_to_program(siginfo_t *cause, ucontext_t *interrupted) {
    struct sigaction action = programs_own;
    bool was_sent = cause->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        // The instruction faults again, so that a core file shows it.
        __sigaction(SIGSEGV, &action, NULL);
        if (was_sent)
            raise(SIGSEGV);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        programs_own.sa_handler = SIG_DFL;
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, SIGSEGV);
    // Not pthread_sigmask, which may keep SIGSEGV unblocked.
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &action.sa_mask, NULL, sizeof(uint64_t));
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGSEGV, cause, interrupted);
    else
        action.sa_handler(SIGSEGV);
}

// Without one, a stack's overflow would kill the program before the debugger could be told.
static void provide_signal_stack(void) {
    enum { SIZE = 256 << 10 };
    stack_t stack;
    if (!sigaltstack(NULL, &stack) && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = tsrt_reserve(SIZE), .ss_size = SIZE}, NULL);
}

bool tsrt_expect_faults(bool expects) {
    if (tilescope_emulator.expects_faults == expects)
        return false;
    tilescope_emulator.expects_faults = expects;
    tsrt_catch_signals();
    if (!tsrt_is_traced())
        return false;
    if (expects)
        provide_signal_stack();
    tilescope_stop();
    tsrt_signal_debugger(TSRT_CALL_TO_STOP);
    return true;
}
