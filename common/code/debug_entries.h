// Reads the entries of .debug_info, in DWARF 2 or 3. libdw is not used, because GPU hosts may not
// have it.
#pragma once

#include "base/map.h"
#include "code/reader.h"

typedef enum {
    CUDA_TAG_ARRAY = 0x01,
    CUDA_TAG_CLASS,
    CUDA_TAG_ENUMERATION = 0x04,
    CUDA_TAG_PARAMETER,
    CUDA_TAG_BLOCK = 0x0b,
    CUDA_TAG_MEMBER = 0x0d,
    CUDA_TAG_POINTER = 0x0f,
    CUDA_TAG_REFERENCE,
    CUDA_TAG_UNIT,
    CUDA_TAG_STRUCT = 0x13,
    CUDA_TAG_TYPEDEF = 0x16,
    CUDA_TAG_UNION,
    CUDA_TAG_BASE_CLASS = 0x1c,
    CUDA_TAG_INLINED_CALL,
    CUDA_TAG_SUBRANGE = 0x21,
    CUDA_TAG_BASE_TYPE = 0x24,
    CUDA_TAG_CONST = 0x26,
    CUDA_TAG_ENUMERATOR = 0x28,
    CUDA_TAG_FUNCTION = 0x2e,
    CUDA_TAG_TEMPLATE_TYPE,
    CUDA_TAG_TEMPLATE_VALUE,
    CUDA_TAG_VARIABLE = 0x34,
    CUDA_TAG_VOLATILE,
    CUDA_TAG_RESTRICT = 0x37,
    CUDA_TAG_NAMESPACE = 0x39,
    CUDA_TAG_UNSPECIFIED_TYPE = 0x3b,
    CUDA_TAG_RVALUE_REFERENCE = 0x42,
} cuda_debug_tag;

typedef struct {
    cuda_section section;
    uint64_t start, version; // `start` is its offset in the section.
    size_t offset_size;
    ts_arena *memory;
    ts_map abbreviations; // By number: a reader that stands at the tag.
    cuda_reader body;     // It stands at the next entry.
} cuda_debug_unit;

// An attribute that may be a number or a block of bytes.
typedef struct {
    enum { CUDA_ABSENT, CUDA_NUMBER, CUDA_BLOCK } form;
    uint64_t number;
    cuda_reader block;
} cuda_attribute;

// What an entry lacks is zero. `origin` and `type` are offsets in the section.
typedef struct {
    uint64_t tag, line_table, low, high, origin, type, file, line;
    uint64_t declared_file, declared_line;
    uint64_t size, count, encoding, address_class, bit_size, bit_offset;
    const char *name, *symbol;
    const char *folder;                // Where a unit was compiled.
    cuda_attribute location, constant; // A member's location too.
    bool has_children, has_ranges, is_declaration;
} cuda_debug_entry;

// Moves past the next unit of `info`. False for one that cannot be read.
bool cuda_take_debug_unit(ts_arena *memory, cuda_section info, cuda_section abbreviations,
                          cuda_reader *all, cuda_debug_unit *unit);
// The mark that ends a list of children is an entry with no tag.
cuda_debug_entry cuda_take_debug_entry(cuda_debug_unit *unit, cuda_reader *reader);
