// The debug sections of a cubin that has not been loaded. There the code of every function begins
// at 0, so an address is given the number of its section as its upper half.
#pragma once

#include "code/cubin.h"

#include <libelf.h>

typedef struct {
    uint64_t offset, address;
    const char *symbol;
    uint64_t addend, symbol_size;
    bool is_code;
} cuda_relocation;

typedef struct {
    cuda_section bytes; // A copy with the addresses filled in.
    TS_LIST(cuda_relocation) relocations;
    bool is_damaged; // Or it has a relocation that is not of an address.
} cuda_relocated;

// In ts_scratch. It is empty if there is no such section.
cuda_relocated cuda_relocate(Elf *cubin, const char *section);
