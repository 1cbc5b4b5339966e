// Reads the functions, debug info and source lines of one cubin or one text of PTX.
#pragma once

#include "code/elf.h"
#include "doctor/program.h"

// These fill in `module`, and add to the program's sources and lines. `code` comes from
// ts_unpack_image, and `arena` lasts as long as it does. False if the code is damaged.
bool ts_read_cubin(ts_arena *arena, cuda_section code, ts_embedded_module *module,
                   ts_program *program);
bool ts_read_ptx(ts_arena *arena, cuda_section code, ts_embedded_module *module,
                 ts_program *program);

// Whether `name` is this path, or its last components.
bool ts_names_file(const char *name, const char *path);
