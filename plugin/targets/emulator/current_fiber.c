#include "targets/emulator/current_fiber.h"

#include "base/memory.h"
#include "base/text.h"
#include "session/interrupts.h"
#include "targets/emulator/code.h"
#include "targets/emulator/frozen.h"
#include "tilescope/session.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

TS_DEFINE_PART(uint64_t, stop_pc, &ts_this_session()->process)

void emu_note_stop_pc(uint64_t pc) {
    *stop_pc() = pc;
}

static bool is_thread(const ts_fiber *fiber) {
    return fiber && fiber != &emu_address->host;
}

// The OS thread that holds the current fiber's registers. While the host is not waiting for the
// device, the selected one serves.
static ts_error find_cpu_thread(int *thread) {
    if (!emu_state.is_running && emu_state.current == &emu_address->host)
        return ts_process->selected_thread(thread);
    *thread = emu_state.thread_id;
    return NULL;
}

ts_error emu_focused_slot(ts_slot *slot, bool *is_on_device) {
    bool is_connected;
    *is_on_device = false;
    TS_TRY(emu_try_to_connect(&is_connected));
    if (!is_connected || !is_thread(emu_state.current))
        return NULL;
    int selected;
    TS_TRY(ts_process->selected_thread(&selected));
    if (selected != emu_state.thread_id)
        return NULL;
    ts_fiber fiber;
    TS_TRY(emu_read(emu_state.current, &fiber, sizeof fiber));
    *slot = (ts_slot){0, fiber.tile - emu_state.residents, fiber.thread / TS_LANES,
                      fiber.thread % TS_LANES};
    *is_on_device = true;
    return NULL;
}

// The kernel restarts an interrupted system call only if the thread goes straight on with it.
static void restart_system_call(ts_context *context, int64_t number) {
    enum { FIRST_RESTART_ERROR = -516, LAST_RESTART_ERROR = -512, SYSCALL_SIZE = 2 };
    int64_t result = (int64_t)context->general[TS_RAX];
    if (number < 0 || result < FIRST_RESTART_ERROR || result > LAST_RESTART_ERROR)
        return;
    context->general[TS_RAX] = number;
    context->general[TS_RIP] -= SYSCALL_SIZE;
}

ts_error emu_read_fiber(const ts_fiber *address, ts_fiber *fiber) {
    TS_TRY(emu_read(address, fiber, sizeof *fiber));
    if (address != emu_state.current)
        return NULL;
    int64_t system_call;
    int thread;
    TS_TRY(find_cpu_thread(&thread));
    TS_TRY(ts_process->get_registers(thread, &fiber->context, &system_call));
    restart_system_call(&fiber->context, system_call);
    uint64_t *pc = &fiber->context.general[TS_RIP];
    const uint64_t offsets[] = {0, TS_SAFEPOINT_NOP, TS_SAFEPOINT_SIZE};
    fiber->is_between_safepoints = true;
    for (size_t index = 0; is_thread(address) && index < TS_COUNT(offsets); index++) {
        bool is_safepoint;
        TS_TRY(emu_is_safepoint(*pc - offsets[index], &is_safepoint));
        if (is_safepoint) {
            *pc -= offsets[index];
            fiber->is_between_safepoints = false;
            break;
        }
    }
    return NULL;
}

static ts_error read_owner(const ts_resident *address, ts_resident *tile,
                           ts_emulated_launch *launch) {
    TS_TRY(emu_read(address, tile, sizeof *tile));
    return emu_read(tile->launch, launch, offsetof(ts_emulated_launch, window));
}

static ts_error exchange(const ts_resident *tile, const ts_emulated_launch *launch,
                         bool is_leaving) {
    for (size_t index = 0; index < TS_MIN(launch->shared_count, TS_MAX_SHARED_VARIABLES); index++) {
        const ts_shared_variable *variable = &launch->shared[index];
        uint8_t *own = tile->shared + variable->offset;
        void *bytes = ts_alloc(ts_scratch, variable->size, 1);
        TS_TRY(emu_read(is_leaving ? variable->address : own, bytes, variable->size));
        TS_TRY(is_leaving ? emu_write(own, bytes, variable->size)
                          : emu_write_variable(variable->address, bytes, variable->size));
    }
    return NULL;
}

// As emulator/device/shared.c does.
static ts_error install(const ts_fiber *fiber) {
    ts_resident tile;
    ts_emulated_launch launch;
    TS_TRY(emu_write_variable(emu_state.builtins[0], &fiber->index, sizeof fiber->index));
    if (emu_state.shared_owner == fiber->tile)
        return NULL;
    if (emu_state.shared_owner) {
        TS_TRY(read_owner(emu_state.shared_owner, &tile, &launch));
        TS_TRY(exchange(&tile, &launch, true));
        TS_TRY(EMU_SET(shared_owner, NULL));
    }
    TS_TRY(read_owner(fiber->tile, &tile, &launch));
    TS_TRY(exchange(&tile, &launch, false));
    const ts_dim3 values[] = {ts_coordinates(tile.index, launch.grid), launch.block, launch.grid};
    for (size_t index = 0; index < TS_COUNT(values); index++)
        TS_TRY(emu_write_variable(emu_state.builtins[index + 1], &values[index], sizeof *values));
    return EMU_SET(shared_owner, fiber->tile);
}

// A debugger steps over a breakpoint only where it stopped. Anywhere else, it would report a hit.
static ts_error move_past_breakpoint(uint64_t *pc) {
    ts_breakpoints breakpoints = {0};
    if (*pc != *stop_pc())
        TS_TRY(ts_host->breakpoints(&breakpoints));
    TS_EACH (each, breakpoints)
        if (each->address == *pc) {
            *pc += TS_SAFEPOINT_NOP;
            break;
        }
    return NULL;
}

// GDB 13 cannot write vector registers on a CPU with AMX. Where the debugger is itself the tracer,
// they are written here, and it finds nothing left to change.
static ts_error set_registers(int thread, const ts_context *context) {
    struct user_fpregs_struct floats;
    if (!ptrace(PTRACE_GETFPREGS, thread, NULL, &floats)) {
        memcpy(floats.xmm_space, context->vector, sizeof context->vector);
        ptrace(PTRACE_SETFPREGS, thread, NULL, &floats);
    }
    return ts_process->set_registers(context);
}

static ts_error load(int thread, const ts_fiber *address, ts_fiber *fiber) {
    if (!address) {
        if (emu_state.held) {
            fiber->context.general[TS_RBX] = fiber->context.general[TS_RIP];
            fiber->context.general[TS_RIP] = emu_state.scheduler_pc_for_held;
        } else {
            fiber->context.general[TS_RIP] = emu_state.scheduler_pc;
            fiber->context.general[TS_RSP] = emu_state.scheduler_stack;
            fiber->context.general[TS_RBP] = 0;
        }
        return set_registers(thread, &fiber->context);
    }
    TS_TRY(emu_read(address, fiber, sizeof *fiber));
    if (is_thread(address)) {
        TS_TRY(install(fiber));
        if (!fiber->is_between_safepoints)
            TS_TRY(move_past_breakpoint(&fiber->context.general[TS_RIP]));
    }
    return set_registers(thread, &fiber->context);
}

// A host that stopped at a breakpoint must not hit it again when it gets the CPU back.
static ts_error skip_hosts_next_hit(void) {
    uint64_t pc;
    if (emu_state.is_running)
        return NULL;
    TS_TRY(emu_read(&emu_address->host.context.general[TS_RIP], &pc, sizeof pc));
    bool debugger_steps_over = emu_state.current == &emu_address->host && pc == *stop_pc();
    return ts_process->skip_next_hit(debugger_steps_over ? 0 : pc);
}

ts_error emu_tile_condition(uint64_t address, const char **condition) {
    enum { WINDOW = 512 << 10 }; // As tilescope/translated.h has it.
    bool is_connected;
    ts_dim3 tile;
    *condition = NULL;
    TS_TRY(emu_try_to_connect(&is_connected));
    if (!is_connected || !emu_state.shared_owner ||
        address - (uintptr_t)emu_state.shared_window >= WINDOW)
        return NULL;
    TS_TRY(emu_read(emu_state.builtins[1], &tile, sizeof tile));
    *condition = ts_format("*(long *)%1$p && ((int *)%2$p)[0] == %3$u && ((int *)%2$p)[1] == %4$u "
                           "&& ((int *)%2$p)[2] == %5$u",
                           (void *)&emu_address->current, (void *)emu_state.builtins[1], tile.x,
                           tile.y, tile.z);
    return NULL;
}

ts_error emu_switch_fiber(const ts_fiber *wanted) {
    TS_DEFER_CTRL_C;
    int thread, selected;
    TS_TRY(find_cpu_thread(&thread));
    TS_TRY(ts_process->selected_thread(&selected));
    if (thread != selected)
        TS_TRY(ts_process->select_thread(thread));
    if (wanted && wanted == emu_state.current)
        return NULL;
    ts_fiber fiber = {0};
    if (emu_state.current) {
        TS_TRY(emu_read_fiber(emu_state.current, &fiber));
        TS_TRY(emu_write(emu_state.current, &fiber, sizeof fiber));
    } else {
        TS_TRY(ts_process->get_registers(thread, &fiber.context, &(int64_t){0}));
    }
    TS_TRY(load(thread, wanted, &fiber));
    emu_state.attention = true;
    emu_state.current = (ts_fiber *)wanted;
    emu_state.held = wanted ? NULL : emu_state.held;
    TS_TRY(emu_write(emu_address, &emu_state, offsetof(ts_emulator, slots)));
    TS_TRY(skip_hosts_next_hit());
    if (thread != emu_state.thread_id)
        TS_TRY(EMU_SET(thread_id, thread));
    return emu_hold_if_frozen();
}

ts_error emu_switch_to_slot(const ts_slot *slot) {
    TS_TRY(emu_connect());
    if (!slot)
        return emu_state.current == &emu_address->host ? NULL
                                                       : emu_switch_fiber(&emu_address->host);
    ts_resident tile;
    TS_TRY(emu_read(&emu_state.residents[slot->sm], &tile, sizeof tile));
    uint32_t thread = slot->warp * TS_LANES + slot->lane;
    if (!tile.launch || !ts_mask_has(&tile.live, thread))
        return ts_errorf("That thread has exited. Choose another with `tile focus`.");
    return emu_switch_fiber(&tile.fibers[thread]);
}
