// A cubin's line table. NVIDIA extends it with the chain of inlined calls, which is the only
// record of those calls in a build with -lineinfo.
#pragma once

#include "code/cubin.h"

typedef struct cuda_line_row {
    uint64_t address;
    const char *directory, *file; // Empty when the table gives none.
    uint32_t line;
    bool ends_sequence; // It only gives the address past the previous row.
    // For inlined code: the function's mangled name, and the row of the call.
    const char *inlined;
    const struct cuda_line_row *caller;
} cuda_line_row;

// False if the table is damaged. A row and its callers last until its sequence has ended.
bool cuda_each_line(cuda_section lines, cuda_section strings,
                    void (*visit)(const cuda_line_row *row, void *context), void *context);

typedef struct {
    const char *directory, *name;
} cuda_source_file;

typedef TS_LIST(cuda_source_file) cuda_source_files;

// Of the table at that offset in the section. There are none if it is damaged.
cuda_source_files cuda_files_of_table(cuda_section lines, uint64_t offset);
// Numbers begin at 1. Any other gives empty names.
cuda_source_file cuda_file_numbered(cuda_source_files files, uint64_t number);
