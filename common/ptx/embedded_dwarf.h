// Turns the debug sections of a -G cubin back into those of its PTX.
#pragma once

#include "code/notes.h"
#include "ptx/parser.h"

typedef struct {
    Elf *elf;
    cuda_section bytes;
    const ts_ptx_module *module; // The text that it holds.
    // Of each line's first instruction, as relocations.h gives them. 0 for a line with none.
    const uint64_t *address_of_line;
} ts_debug_cubin;

// It fails on anything that it cannot be sure of, since a variable would then read wrongly.
ts_error ts_add_debug_sections(const ts_debug_cubin *cubin, ts_strings names, ts_text *text);
