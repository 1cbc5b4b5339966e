// Writes the entries of DWARF 4 as assembly, and makes up their abbreviations.
#pragma once

#include "base/map.h"
#include "base/text.h"

// The standard's numbers. Tags are in code/debug_entries.h.
enum {
    DW_AT_location = 0x02,
    DW_AT_name,
    DW_AT_byte_size = 0x0b,
    DW_AT_bit_offset,
    DW_AT_bit_size,
    DW_AT_stmt_list = 0x10,
    DW_AT_low_pc,
    DW_AT_high_pc,
    DW_AT_language,
    DW_AT_comp_dir = 0x1b,
    DW_AT_const_value,
    DW_AT_inline = 0x20,
    DW_AT_producer = 0x25,
    DW_AT_abstract_origin = 0x31,
    DW_AT_artificial = 0x34,
    DW_AT_calling_convention = 0x36,
    DW_AT_count,
    DW_AT_data_member_location,
    DW_AT_decl_file = 0x3a,
    DW_AT_decl_line,
    DW_AT_declaration,
    DW_AT_encoding = 0x3e,
    DW_AT_external,
    DW_AT_frame_base,
    DW_AT_type = 0x49,
    DW_AT_ranges = 0x55,
    DW_AT_call_file = 0x58,
    DW_AT_call_line,
    DW_AT_object_pointer = 0x64,
    DW_AT_enum_class = 0x6d,
    DW_AT_linkage_name,
};

enum {
    DW_OP_addr = 0x03,
    DW_OP_deref = 0x06,
    DW_OP_constu = 0x10,
    DW_OP_consts,
    DW_OP_plus = 0x22,
    DW_OP_plus_uconst,
    DW_OP_breg0 = 0x70,
    DW_OP_regx = 0x90,
    DW_OP_fbreg,
    DW_OP_bregx,
    DW_OP_deref_size = 0x94,
    DW_OP_stack_value = 0x9f,
};

enum { DWARF_RBP = 6, DWARF_R12 = 12, DWARF_R15 = 15, DW_CC_nocall = 3 };
enum { DW_ATE_boolean = 2, DW_ATE_float = 4, DW_ATE_signed, DW_ATE_unsigned = 7 };

// A DWARF expression, as directives.
typedef struct {
    ts_text text;
    size_t size;
} dwarf_expression;

void dwarf_add_byte(dwarf_expression *expression, uint8_t byte);
void dwarf_add_signed(dwarf_expression *expression, uint8_t operation, int64_t operand);
void dwarf_add_address(dwarf_expression *expression, const char *label);

// Zero-initialise one to use it.
typedef struct {
    ts_text entries, abbreviations, locations, ranges, strings;
    ts_map codes; // By abbreviation.
    size_t code_count, list_count;
    // Of the entry that is being written.
    uint32_t tag;
    ts_text forms, values;
} dwarf_writer;

// An entry's attributes go between these two. `label` may be NULL.
void dwarf_begin(dwarf_writer *writer, uint32_t tag, const char *label);
void dwarf_end(dwarf_writer *writer, bool has_children);
void dwarf_end_children(dwarf_writer *writer);

void dwarf_number(dwarf_writer *writer, uint32_t attribute, int64_t number);
void dwarf_flag(dwarf_writer *writer, uint32_t attribute);
// These two leave the attribute out for NULL.
void dwarf_string(dwarf_writer *writer, uint32_t attribute, const char *string);
void dwarf_reference(dwarf_writer *writer, uint32_t attribute, const char *label);
// In .debug_str, where python/tilescope/lldb/symbols.py looks for the names of files.
void dwarf_shared_string(dwarf_writer *writer, uint32_t attribute, const char *string);
void dwarf_address(dwarf_writer *writer, uint32_t attribute, const char *label);
void dwarf_section_offset(dwarf_writer *writer, uint32_t attribute, const char *label);
void dwarf_location(dwarf_writer *writer, uint32_t attribute, const dwarf_expression *expression);
void dwarf_bytes(dwarf_writer *writer, uint32_t attribute, const void *bytes, size_t size);

// A range of code, by its labels. Only a location list uses the expression.
typedef struct {
    const char *first, *past;
    dwarf_expression location;
} dwarf_range;

typedef TS_LIST(dwarf_range) dwarf_ranges;

void dwarf_location_list(dwarf_writer *writer, dwarf_ranges ranges);
void dwarf_range_list(dwarf_writer *writer, dwarf_ranges ranges);

// Adds the sections, with all that was written as one unit.
void dwarf_finish(const dwarf_writer *writer, ts_text *assembly);
