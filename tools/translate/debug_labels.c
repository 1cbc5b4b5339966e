// From the places that nvcc's debug information names to those of the native code.
#include "ptx/debug_sections.h"
#include "tools/translate/debug_state.h"

static size_t instruction_from(const debug_function *function, size_t statement) {
    while (statement < function->ptx->statements.count &&
           function->ptx->statements.items[statement].kind != TS_PTX_INSTRUCTION)
        statement++;
    return statement;
}

const char *debug_label_at(const debug_function *function, size_t statement) {
    statement = instruction_from(function, statement);
    return statement < function->ptx->statements.count
               ? ts_format(".Lbegin%u_%zu", function->code->number, statement)
               : function->code->end_label;
}

void debug_mark_instruction(x86_writer *job) {
    debug_function *function = job->function->debug;
    size_t next = function ? instruction_from(function, job->index) : 0;
    if (!function || next < function->marked || next == function->ptx->statements.count)
        return;
    function->marked = next + 1;
    EMIT("%s:", debug_label_at(function, next));
}

size_t debug_statement_at(debug_function *function, uint64_t address) {
    const char *name = ts_symbol_in_section(ts_scratch, &function->unit->unit->ptx, address) ?: "";
    const ts_ptx_statement *label = *ts_map_at(ts_scratch, &function->labels, name, strlen(name));
    return label ? (size_t)(label - function->ptx->statements.items) : SIZE_MAX;
}

int64_t debug_reserve(const debug_function *function, size_t size) {
    *function->frame_size = translate_round_up(*function->frame_size + size, sizeof(uint64_t));
    return -(int64_t)*function->frame_size;
}

int64_t debug_file_number(const debug_unit *unit, uint64_t number) {
    const translated_file *file = translate_file(unit->unit, number);
    return file ? file->number : 0;
}

void debug_add_code(dwarf_writer *writer, const debug_function *function) {
    dwarf_expression frame = {0};
    dwarf_add_signed(&frame, DW_OP_breg0 + DWARF_RBP, 0);
    dwarf_address(writer, DW_AT_low_pc, function->code->place.label);
    dwarf_address(writer, DW_AT_high_pc, function->code->end_label);
    dwarf_location(writer, DW_AT_frame_base, &frame);
    dwarf_flag(writer, DW_AT_external);
}
