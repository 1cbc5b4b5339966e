// What a debugger, or `tilescope emulate`, needs to know to start a program that nvcc built under
// the emulator.
#pragma once

#include "base/text.h"

// An addition to one of the environment's lists, whose items colons separate.
typedef struct {
    const char *name, *addition;
    bool comes_first;
} emu_variable;

enum { EMU_VARIABLES = 3 };

// `folder` has the `tilescope` program. `suffix` is "so" or "a". It fails on a machine that cannot
// run the emulator.
ts_error emu_find_runtime(const char *folder, const char *suffix, const char **path);
ts_error emu_variables_for(const char *folder, emu_variable variables[EMU_VARIABLES]);
// Whether a host function with this disassembly only stands in for a kernel.
bool emu_is_launch_stub(const char *name, const char *code);
