// A cubin that was built with -lineinfo holds its PTX, but without the lines of the source.
#pragma once

#include "code/notes.h"

// Of the text as it is held. It is 0 if there is none, or if several were linked together.
size_t ts_embedded_ptx_size(Elf *cubin);
// PTX that compiles to the same code and lines. The variables of -G are lost.
ts_error ts_rebuild_ptx(Elf *cubin, const char **text);
