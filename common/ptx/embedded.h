// A cubin that was built with -lineinfo or -G holds its PTX, but without its debug information.
#pragma once

#include "code/notes.h"

// Of the text as it is held. It is 0 if there is none, or if several were linked together.
size_t ts_embedded_ptx_size(Elf *cubin);
// Gives PTX that compiles to the same code, lines and variables.
ts_error ts_rebuild_ptx(cuda_section bytes, const char **text);
