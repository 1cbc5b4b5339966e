// An unpacked dump. It is read in pieces as they are needed, and never held in memory.
#pragma once

#include "base/memory.h"

#include <elf.h>

typedef struct {
    int descriptor;
    uint64_t size;
} dump_file;

// Fails, saying what else it is, unless these first bytes of a file are a dump's.
ts_error dump_check_header(const void *bytes, size_t size);

static inline bool dump_holds(const dump_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

// False unless it has read them all.
bool dump_read(const dump_file *file, uint64_t offset, void *into, size_t size);
