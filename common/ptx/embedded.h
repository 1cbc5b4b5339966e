// A cubin that was built with -lineinfo or -G holds its PTX, but without its debug information.
#pragma once

#include "code/notes.h"

// As it is held, with a NUL after each line. Empty if there is none, or several were linked.
cuda_section ts_embedded_ptx(Elf *cubin);
// Gives PTX that compiles to the same code, lines and variables.
ts_error ts_rebuild_ptx(cuda_section bytes, const char **text);
