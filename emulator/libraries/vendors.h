// NVIDIA's libraries, whose own kernels have no PTX that the emulator could run.
#pragma once

#include "emulator/loading/elf_files.h"

// If the file is one of them, each of its functions then leads to the emulator's of that name, or
// fails with a sentence. Call it before the library is used.
void tsrt_take_over_vendor_library(const tsrt_elf_file *file);
// The emulator's function of that name, or NULL.
void *tsrt_own_function(const char *name);
// For a function that the emulator lacks. It says so on stderr, and returns the status.
int tsrt_refuse_library_call(const char *name, int status);
