// A cubin that was built with -lineinfo or -G holds its PTX, but without its debug information.
#pragma once

#include "code/notes.h"
#include "ptx/parser.h"

// As it is held, with a NUL after each line. Empty if there is none, or several were linked.
cuda_section ts_embedded_ptx(Elf *cubin);
// Parses the text that holds a loaded kernel. NULL if there is none, or it cannot be parsed.
ts_ptx_function *cuda_kernel_in_ptx(ts_arena *arena, const cuda_function *kernel,
                                    ts_ptx_module *module, const cuda_named_section **text);
// Gives PTX that compiles to the same code, lines and variables.
ts_error ts_rebuild_ptx(cuda_section bytes, const char **text);
