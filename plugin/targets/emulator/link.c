#include "targets/emulator/link.h"

#include "base/text.h"
#include "tilescope/session.h"

#include <fcntl.h>
#include <unistd.h>

ts_emulator emu_state;
ts_emulator *emu_address;

static int memory_file = -1, connected_pid;

bool emu_is_present(void) {
    return ts_process && TS_UNCHECKED(bool, ts_process->is_emulated);
}

bool emu_symbol(const char *name, uint64_t *address) {
    return emu_is_present() && TS_SUCCEEDS(ts_process->symbol(name, address));
}

void emu_disconnect(void) {
    if (memory_file >= 0)
        close(memory_file);
    memory_file = -1;
    connected_pid = 0;
}

static ts_error find_runtime(const ts_host_state *state) {
    uint64_t address;
    emu_disconnect();
    if (!emu_symbol(TS_EMULATOR_SYMBOL, &address))
        return ts_errorf("The program has been stripped. Build it again with `tilescope cc`.");
    emu_address = EMU_POINTER(address);
    // A table takes thousands of reads, and each would cost a debugger far more.
    if (!state->is_remote)
        memory_file = open(ts_format("/proc/%d/mem", state->pid), O_RDWR | O_CLOEXEC);
    connected_pid = state->pid;
    return NULL;
}

ts_error emu_connect(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    if (!state.has_program)
        return ts_errorf("There is no program to look at. Start it with `run`.");
    if (state.is_dump)
        return ts_errorf(
            "Tilescope cannot show the tiles in a core file of an emulated program. Run the "
            "program in the debugger instead.");
    if (state.pid != connected_pid)
        TS_TRY(find_runtime(&state));
    TS_TRY(emu_read(emu_address, &emu_state, offsetof(ts_emulator, armed)));
    return emu_state.version == TS_EMULATOR_VERSION
               ? NULL
               : ts_errorf("Another version of Tilescope built this program. Build it again with "
                           "this one's "
                           "`tilescope cc`.");
}

ts_error emu_read(const void *address, void *into, size_t size) {
    if (memory_file < 0)
        return ts_process->read((uintptr_t)address, into, size);
    return pread(memory_file, into, size, (off_t)address) == (ssize_t)size
               ? NULL
               : ts_errorf("Cannot access memory at address 0x%lx", (uintptr_t)address);
}

ts_error emu_write_variable(const void *address, const void *from, size_t size) {
    return size ? ts_process->write((uintptr_t)address, from, size) : NULL;
}

ts_error emu_write(const void *address, const void *from, size_t size) {
    if (memory_file < 0)
        return emu_write_variable(address, from, size);
    return pwrite(memory_file, from, size, (off_t)address) == (ssize_t)size
               ? NULL
               : ts_errorf("Cannot write memory at address 0x%lx", (uintptr_t)address);
}
