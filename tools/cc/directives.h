// Reads single lines of the assembly that gcc and clang write.
#pragma once

#include "base/text.h"

typedef struct {
    uint32_t file, line;
} ts_source_position;

typedef struct {
    const char *quoted; // As the assembler wants it.
    const char *base_name;
} ts_assembly_file;

// By number.
typedef TS_LIST(ts_assembly_file) ts_source_files;

bool ts_is_directive(const char *line, const char *name);
bool ts_is_assembly_instruction(const char *line);
bool ts_is_jump_target(const char *line);
const char *ts_first_operand(const char *line);
// These give NULL for any other line.
const char *ts_label(const char *line);
const char *ts_callee(const char *line);
const char *ts_addressed_symbol(const char *line);

ts_source_position ts_read_location(const char *line);
void ts_read_file_directive(ts_source_files *files, const char *line);
// NULL for an unknown number.
const char *ts_base_name(const ts_source_files *files, uint32_t number);
