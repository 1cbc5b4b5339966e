// What a cubin records of how it was built. It need not have been loaded.
#pragma once

#include "code/cubin.h"

#include <libelf.h>

// NULL if the bytes are no cubin. They must last as long as the entry, as the handle does.
Elf *cuda_read_elf(cuda_section bytes);

typedef struct {
    uint32_t architecture, ptx_architecture; // The second is 75 if it was made from compute_75.
    const char *options;                     // ptxas's. Older toolkits leave them empty.
    bool is_debug, is_relocatable, is_linked;
} cuda_build_notes;

cuda_build_notes cuda_notes_of(Elf *elf);
