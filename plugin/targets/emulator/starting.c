#include "targets/emulator/starting.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

ts_error emu_find_runtime(const char *folder, const char *suffix, const char **path) {
    struct utsname machine;
    if (!uname(&machine) && !ts_equal(machine.machine, "x86_64"))
        return ts_errorf("The emulator runs on x86-64 only, and this is %s.", machine.machine);
    *path = ts_format("%s/emulator/libtilescope-emulator.%s", folder, suffix);
    if (access(*path, R_OK))
        return ts_errorf(
            "The emulator needs %s. Run scripts/build, or copy it along with the program.", *path);
    return NULL;
}

ts_error emu_variables_for(const char *folder, emu_variable variables[EMU_VARIABLES]) {
    const char *library;
    TS_TRY(emu_find_runtime(folder, "so", &library));
    folder = ts_format("%s/emulator", folder);
    // The loader's variables cannot hold these characters, so this process keeps the folder open.
    if (strpbrk(folder, " :;$"))
        folder = ts_format("/proc/%d/fd/%d", getpid(), open(folder, O_PATH));
    variables[0] = (emu_variable){"LD_PRELOAD", ts_format("%s/libtilescope-emulator.so", folder)};
    // There the emulator goes by the names of the driver and of other libraries.
    variables[1] = (emu_variable){"LD_LIBRARY_PATH", ts_format("%s/libraries", folder), true};
    // ASan would refuse to start behind another library.
    variables[2] = (emu_variable){"ASAN_OPTIONS", "verify_asan_link_order=0"};
    return NULL;
}

// It calls a function of nvcc's, unless that is inlined, which takes the launch's configuration.
bool emu_is_launch_stub(const char *name, const char *code) {
    return !strstr(name, "__device_stub_") && !strstr(code, "PushCallConfiguration") &&
           (strstr(code, "__device_stub_") || strstr(code, "PopCallConfiguration"));
}
