// Reads a loaded cubin: an ELF image whose functions have the addresses that they have on the GPU.
#pragma once

#include "base/map.h"
#include "base/owner.h"

#include <stdint.h>

enum { SASS_REGISTERS = 256, SASS_ZERO_REGISTER = 255 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} cuda_section;

typedef struct {
    const char *name;
    cuda_section section;
} cuda_named_section;

typedef struct cuda_function cuda_function;

typedef struct {
    uint64_t address, target;
} cuda_reference;

static inline int cuda_reference_order(const void *a, const void *b) {
    return TS_ORDER(((const cuda_reference *)a)->address, ((const cuda_reference *)b)->address);
}

// With -G, those in shared memory have symbols too.
typedef struct {
    const char *symbol;
    uint64_t address, size;
    bool is_shared, is_constant, is_managed;
} cuda_variable_symbol;

typedef struct {
    const char *path;
    struct Elf *elf;
    TS_LIST(cuda_variable_symbol) variables;
    TS_LIST(cuda_function) functions;
    // By address. The image's own bytes do not hold the targets of its absolute calls.
    TS_LIST(cuda_reference) references;
    uint32_t architecture; // 90 for sm_90.
    cuda_section register_map, call_frames, lines, strings, ptx_lines, debug_info, abbreviations;
    TS_LIST(cuda_named_section) ptx_texts; // One for each file that was linked into it.
    ts_arena *memory;                      // It lasts as long as the module.
    ts_map *ptx_by_function;
    struct cuda_gate_spans *gates; // NULL unless it has gates.
} cuda_module;

struct cuda_function {
    const cuda_module *module;
    const char *symbol;
    uint64_t start, end;
    const uint8_t *code;
    bool is_kernel;
};

// Only -G gives a register map.
static inline bool cuda_is_optimised(const cuda_module *module) {
    return !module->register_map.size;
}

// The one that a row of `ptx_lines` gives as its file, or NULL.
const cuda_named_section *cuda_ptx_text_named(const cuda_module *module, const char *file);
// NULL when there is none.
const cuda_variable_symbol *cuda_variable_named(const cuda_module *module, const char *symbol);

typedef struct cuda_cubin cuda_cubin;

// Reads only the section headers. It leaves NULL for a file that is missing or is no cubin. The
// cubin, and all that is read from it, last as long as the owner.
ts_error cuda_open_cubin(ts_owner *owner, const char *path, cuda_cubin **cubin);
// The same for bytes, which must outlast the owner. `name` stands for their path.
cuda_cubin *cuda_open_cubin_image(ts_owner *owner, const char *name, void *bytes, size_t size);
const cuda_module *cuda_module_of(cuda_cubin *cubin);
// The innermost function that holds this address, or NULL.
const cuda_function *cuda_function_in(cuda_cubin *cubin, uint64_t pc);
