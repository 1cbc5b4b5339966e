#include "targets/emulator/link.h"

#include "base/text.h"
#include "tilescope/session.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    emu_mirror mirror;
    int pid; // 0 while disconnected.
    // A table takes thousands of reads, and each would cost far more through the debugger.
    int memory_file;
    bool has_memory_file, closes_with_process;
} connection;

TS_DEFINE_PART(connection, this_connection, &ts_this_session()->process)

emu_mirror *emu_this_mirror(void) {
    return &this_connection()->mirror;
}

static void disconnect(void *context) {
    connection *link = context;
    if (link->has_memory_file)
        close(link->memory_file);
    link->has_memory_file = false;
    link->pid = 0;
}

void emu_disconnect(void) {
    disconnect(this_connection());
}

static ts_error find_runtime(const ts_host_state *state) {
    uint64_t address;
    emu_disconnect();
    ts_error error = ts_process->symbol(TS_EMULATOR_SYMBOL, &address);
    if (ts_has_kind(error, TS_ERROR_NOT_FOUND))
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "The program has been stripped. Build it again with `tilescope cc`.");
    TS_TRY(error);
    connection *link = this_connection();
    if (!link->closes_with_process)
        ts_on_release(&ts_this_session()->process, disconnect, link);
    link->closes_with_process = true;
    link->mirror.address = EMU_POINTER(address);
    if (!state->is_remote) {
        link->memory_file = open(ts_format("/proc/%d/mem", state->pid), O_RDWR | O_CLOEXEC);
        link->has_memory_file = link->memory_file >= 0;
    }
    link->pid = state->pid;
    return NULL;
}

static ts_error connect_to(const ts_host_state *state) {
    if (state->is_dump)
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "Tilescope cannot show the tiles in a core file of an emulated program. Run "
                       "the program in the debugger instead.");
    if (state->pid != this_connection()->pid)
        TS_TRY(find_runtime(state));
    TS_TRY(emu_read(emu_address, &emu_state, offsetof(ts_emulator, armed)));
    if (emu_state.version != TS_EMULATOR_VERSION)
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "Another version of Tilescope built this program. Build it again with this "
                       "one's `tilescope cc`.");
    if (emu_state.lacks_lines)
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "This program started with no debugger, so its kernels have no places to "
                       "stop at. To attach to it, start it with TILESCOPE_LINES=1.");
    return NULL;
}

ts_error emu_connect(void) {
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    if (!state.has_program)
        return ts_errorf("There is no program to look at. Start it with `run`.");
    return connect_to(&state);
}

ts_error emu_try_to_connect(bool *is_connected) {
    ts_host_state state;
    *is_connected = false;
    TS_TRY(ts_host->state(&state));
    if (!state.has_program)
        return NULL;
    ts_error error = connect_to(&state);
    *is_connected = !error;
    // The runtime's address is unreadable until the program has been relocated.
    return ts_except(ts_except(error, TS_ERROR_UNSUPPORTED), TS_ERROR_UNREADABLE);
}

ts_error emu_read(const void *address, void *into, size_t size) {
    const connection *link = this_connection();
    if (!link->has_memory_file)
        return ts_process->read((uintptr_t)address, into, size);
    if (pread(link->memory_file, into, size, (off_t)address) != (ssize_t)size)
        return ts_fail(TS_ERROR_UNREADABLE, "Cannot access memory at address 0x%lx",
                       (uintptr_t)address);
    return NULL;
}

ts_error emu_read_text(const char **text) {
    enum { LONGEST_TEXT = 256 };
    ts_text copy = {0};
    for (char letter = 1; *text && letter && copy.length < LONGEST_TEXT;) {
        TS_TRY(emu_read(*text + copy.length, &letter, 1));
        ts_add_bytes(&copy, &letter, 1);
    }
    *text = *text ? ts_string(&copy) : NULL;
    return NULL;
}

ts_error emu_write_variable(const void *address, const void *from, size_t size) {
    return size ? ts_process->write((uintptr_t)address, from, size) : NULL;
}

ts_error emu_write(const void *address, const void *from, size_t size) {
    const connection *link = this_connection();
    if (!link->has_memory_file)
        return emu_write_variable(address, from, size);
    if (pwrite(link->memory_file, from, size, (off_t)address) != (ssize_t)size)
        return ts_errorf("Cannot write memory at address 0x%lx", (uintptr_t)address);
    return NULL;
}
