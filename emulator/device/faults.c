// A thread has done what a GPU would not allow.
#include "emulator/checks/protection.h"
#include "emulator/checks/record.h"
#include "emulator/device/device.h"
#include "emulator/device/handlers.h"
#include "emulator/execution/cores.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ILLEGAL_ADDRESS = 700, ASSERTION = 710, LAUNCH_FAILURE = 719 };

static ts_emulator *const device = &tilescope_emulator;
int tsrt_sticky_error;
static int fault_error;

void tsrt_fault_in(ts_fiber *fiber, int error, const char *name, const char *access,
                   uint64_t address) {
    ts_emulated_fault *fault = &device->fault;
    // Whichever core is quickest, the fault that counts is the earliest tile's.
    tsrt_await_earlier_tiles();
    if (tsrt_own_core)
        tsrt_own_core->must_park = tsrt_own_core->has_faulted = true;
    if (fault->fiber)
        return;
    *fault = (ts_emulated_fault){fiber, address};
    snprintf(fault->name, sizeof fault->name, "%s", name);
    snprintf(fault->access, sizeof fault->access, "%s", access ?: "");
    fault_error = error;
    tsrt_request_stop(TS_STOP_FAULT, fiber);
}

void tsrt_fault(int error, const char *name, const char *access, uint64_t address) {
    if (!tsrt_on_device())
        tsrt_die("Host code met %s.", name);
    tsrt_fault_in(tsrt_thread(), error, name, access, address);
    tsrt_yield();
}

static void print_fault(const ts_emulated_fault *fault) {
    const ts_fiber *fiber = fault->fiber;
    ts_dim3 tile = ts_coordinates(fiber->tile->index, fiber->tile->launch->grid);
    uint32_t line;
    uint64_t safepoint = fiber->is_between_safepoints ? 0 : tsrt_pc(fiber);
    const char *file =
        tsrt_place(tsrt_users_safepoint(fiber, safepoint, fiber->context.general[TS_RBP]), &line);
    fflush(stdout);
    tsrt_say("tilescope: Thread (%u,%u,%u) of tile (%u,%u,%u) faulted with %s", fiber->index.x,
             fiber->index.y, fiber->index.z, tile.x, tile.y, tile.z, fault->name);
    if (line)
        tsrt_say(" at %s:%u", file, line);
    if (*fault->access)
        tsrt_say(". It is a %s, at 0x%lx", fault->access, fault->address);
    tsrt_say(".\n");
}

static void record_fault(const ts_emulated_fault *fault) {
    const ts_fiber *fiber = fault->fiber;
    const ts_emulated_assertion *failed = (const void *)fault->address; // NOLINT(*-int-to-ptr)
    if (fault_error == ASSERTION)
        tsrt_say_to_supervisor("The assertion `%.*s` has failed at %.*s:%u.",
                               (int)failed->text_size, failed->text, (int)failed->file_size,
                               failed->file, failed->line);
    tsrt_record_failure(TS_EVENT_FAULT, fiber, fiber->is_between_safepoints ? 0 : tsrt_pc(fiber),
                        fiber->context.general[TS_RBP]);
}

void tsrt_retire_fault(void) {
    tsrt_hide_progress();
    // An assertion has printed CUDA's own message, and the program may expect it.
    if (fault_error != ASSERTION) {
        if (!device->is_debugged)
            print_fault(&device->fault);
        tsrt_fail_at_exit();
    }
    record_fault(&device->fault);
    tsrt_sticky_error = tsrt_sticky_error ?: fault_error;
    device->fault.fiber = NULL;
}

static const int SIGNALS[] = {SIGBUS, SIGFPE, SIGILL};
static struct sigaction programs_own[NSIG];

static void save_interrupted(ts_fiber *fiber, const void *interrupted) {
    static const int names[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP, REG_EFL};
    const mcontext_t *cpu = &((const ucontext_t *)interrupted)->uc_mcontext;
    for (size_t index = 0; index < TS_GENERAL_REGISTERS; index++)
        fiber->context.general[index] = cpu->gregs[names[index]];
    if (cpu->fpregs)
        memcpy(fiber->context.vector, cpu->fpregs->_xmm, sizeof fiber->context.vector);
    fiber->is_between_safepoints = true;
}

// A debugger that detaches leaves its trap in a frozen thread's way.
static bool remove_trap(uint64_t pc) {
    if (!pc || pc != device->held_pc)
        return false;
    device->held_pc = 0;
    int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
    bool is_removed = pwrite(memory, &device->held_byte, 1, (off_t)pc) == 1;
    close(memory);
    return is_removed;
}

static void take_signal(int number, siginfo_t *cause, void *interrupted) {
    greg_t *registers = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
    if (number == SIGILL && remove_trap(registers[REG_RIP]))
        return;
    bool is_hosts =
        tsrt_own_core ? !tsrt_thread() : !tsrt_is_on_stack(tsrt_thread(), registers[REG_RSP]);
    if (number == SIGSEGV && tsrt_mend_fault(cause, interrupted, is_hosts))
        return;
    // The debugger has passed this one on too. It stops when the instruction faults again.
    if (number == SIGSEGV && tsrt_expect_faults(false)) {
        if (cause->si_code <= 0)
            raise(number);
        return;
    }
    if (number == SIGSEGV && is_hosts) {
        tsrt_explain_host_fault(cause, interrupted);
        tsrt_pass_fault_to_program(cause, interrupted);
        return;
    }
    if (is_hosts) {
        // The instruction faults again, and then for the program.
        sigaction(number, &programs_own[number], NULL);
        if (cause->si_code <= 0)
            raise(number);
        return;
    }
    ts_fiber *fiber = tsrt_thread();
    save_interrupted(fiber, interrupted);
    bool is_access = number == SIGSEGV || number == SIGBUS;
    uint64_t address = (uint64_t)cause->si_addr;
    if (is_access)
        tsrt_fault_in(fiber, ILLEGAL_ADDRESS, "an illegal address", "memory access", address);
    else if (number == SIGFPE)
        tsrt_fault_in(fiber, LAUNCH_FAILURE, "an integer division by zero, or one that overflows",
                      NULL, address);
    else
        tsrt_fault_in(fiber, LAUNCH_FAILURE, "an illegal instruction", NULL, address);
    // A debugger has stopped for the signal itself.
    tsrt_cancel_stop();
    registers[REG_RIP] = (greg_t)(tsrt_own_core ? tsrt_abandon_tile : tsrt_enter_scheduler);
}

void tsrt_catch_signals(void) {
    static bool are_caught;
    if (are_caught)
        return;
    are_caught = true;
    struct sigaction ours = {.sa_sigaction = take_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t index = 0; index < sizeof SIGNALS / sizeof *SIGNALS; index++)
        sigaction(SIGNALS[index], &ours, &programs_own[SIGNALS[index]]);
    // The handler may itself touch memory that is closed.
    ours.sa_flags |= SA_NODEFER;
    tsrt_keep_fault_handler(&ours);
}
