#include "tools/translate/debug_writer.h"

#include "tools/translate/translation.h"

#include <string.h>

enum {
    DW_FORM_addr = 0x01,
    DW_FORM_string = 0x08,
    DW_FORM_block,
    DW_FORM_sdata = 0x0d,
    DW_FORM_strp,
    DW_FORM_udata,
    DW_FORM_ref4 = 0x13,
    DW_FORM_sec_offset = 0x17,
    DW_FORM_exprloc,
    DW_FORM_flag_present,
};

void dwarf_add_byte(dwarf_expression *expression, uint8_t byte) {
    ts_addf(&expression->text, ".byte %u\n", byte);
    expression->size++;
}

void dwarf_add_signed(dwarf_expression *expression, uint8_t operation, int64_t operand) {
    dwarf_add_byte(expression, operation);
    ts_addf(&expression->text, ".sleb128 %ld\n", operand);
    for (expression->size++; operand < -64 || operand > 63; operand >>= 7)
        expression->size++;
}

void dwarf_add_address(dwarf_expression *expression, const char *label) {
    dwarf_add_byte(expression, DW_OP_addr);
    ts_addf(&expression->text, ".quad %s\n", label);
    expression->size += sizeof(uint64_t);
}

void dwarf_begin(dwarf_writer *writer, uint32_t tag, const char *label) {
    if (label)
        ts_addf(&writer->entries, "%s:\n", label);
    writer->tag = tag;
    writer->forms.length = writer->values.length = 0;
    ts_addf(&writer->forms, ".uleb128 ");
}

void dwarf_end(dwarf_writer *writer, bool has_children) {
    const char *shape =
        ts_format(".uleb128 %u, %u\n%s0, 0\n", writer->tag, has_children, writer->forms.data);
    size_t **code = (size_t **)ts_map_at(ts_scratch, &writer->codes, shape, strlen(shape));
    if (!*code) {
        *code = TS_NEW(ts_scratch, size_t, 1);
        **code = ++writer->code_count;
        ts_addf(&writer->abbreviations, ".uleb128 %zu\n%s", **code, shape);
    }
    ts_addf(&writer->entries, ".uleb128 %zu\n", **code);
    ts_add_bytes(&writer->entries, ts_string(&writer->values), writer->values.length);
}

void dwarf_end_children(dwarf_writer *writer) {
    ts_add(&writer->entries, ".byte 0\n");
}

static ts_text *add_attribute(dwarf_writer *writer, uint32_t attribute, uint32_t form) {
    ts_addf(&writer->forms, "%u, %u, ", attribute, form);
    return &writer->values;
}

void dwarf_number(dwarf_writer *writer, uint32_t attribute, int64_t number) {
    ts_addf(add_attribute(writer, attribute, number < 0 ? DW_FORM_sdata : DW_FORM_udata),
            ".%cleb128 %ld\n", number < 0 ? 's' : 'u', number);
}

void dwarf_flag(dwarf_writer *writer, uint32_t attribute) {
    add_attribute(writer, attribute, DW_FORM_flag_present);
}

void dwarf_string(dwarf_writer *writer, uint32_t attribute, const char *string) {
    if (string)
        ts_addf(add_attribute(writer, attribute, DW_FORM_string), ".string %s\n",
                translate_quoted(string));
}

void dwarf_shared_string(dwarf_writer *writer, uint32_t attribute, const char *string) {
    size_t number = writer->strings.length;
    ts_addf(add_attribute(writer, attribute, DW_FORM_strp), ".long .Ldebug_string%zu\n", number);
    ts_addf(&writer->strings, ".Ldebug_string%zu: .string %s\n", number, translate_quoted(string));
}

void dwarf_reference(dwarf_writer *writer, uint32_t attribute, const char *label) {
    if (label)
        ts_addf(add_attribute(writer, attribute, DW_FORM_ref4), ".long %s - .Ldebug_unit\n", label);
}

void dwarf_address(dwarf_writer *writer, uint32_t attribute, const char *label) {
    ts_addf(add_attribute(writer, attribute, DW_FORM_addr), ".quad %s\n", label);
}

void dwarf_section_offset(dwarf_writer *writer, uint32_t attribute, const char *label) {
    ts_addf(add_attribute(writer, attribute, DW_FORM_sec_offset), ".long %s\n", label);
}

void dwarf_location(dwarf_writer *writer, uint32_t attribute, const dwarf_expression *expression) {
    ts_addf(add_attribute(writer, attribute, DW_FORM_exprloc), ".uleb128 %zu\n%s", expression->size,
            ts_string(&expression->text));
}

void dwarf_bytes(dwarf_writer *writer, uint32_t attribute, const void *bytes, size_t size) {
    ts_text *text = add_attribute(writer, attribute, DW_FORM_block);
    ts_addf(text, ".uleb128 %zu\n", size);
    for (size_t index = 0; index < size; index++)
        ts_addf(text, ".byte %u\n", ((const uint8_t *)bytes)[index]);
}

static void add_list(dwarf_writer *writer, uint32_t attribute, ts_text *section,
                     dwarf_ranges ranges) {
    const char *label = ts_format(".Ldebug_list%zu", writer->list_count++);
    dwarf_section_offset(writer, attribute, label);
    ts_addf(section, "%s:\n", label);
    TS_EACH (range, ranges) {
        ts_addf(section, ".quad %s, %s\n", range->first, range->past);
        if (attribute == DW_AT_location)
            ts_addf(section, ".short %zu\n%s", range->location.size,
                    ts_string(&range->location.text));
    }
    ts_add(section, ".quad 0, 0\n");
}

void dwarf_location_list(dwarf_writer *writer, dwarf_ranges ranges) {
    add_list(writer, DW_AT_location, &writer->locations, ranges);
}

void dwarf_range_list(dwarf_writer *writer, dwarf_ranges ranges) {
    add_list(writer, DW_AT_ranges, &writer->ranges, ranges);
}

void dwarf_finish(const dwarf_writer *writer, ts_text *assembly) {
    ts_add(assembly, ".section .debug_info,\"\",@progbits\n.Ldebug_unit:\n"
                     ".long .Ldebug_unit_end - .Ldebug_unit - 4\n.short 4\n"
                     ".long .Ldebug_abbreviations\n.byte 8\n");
    ts_add(assembly, ts_string(&writer->entries));
    ts_add(assembly, ".Ldebug_unit_end:\n.section .debug_abbrev,\"\",@progbits\n"
                     ".Ldebug_abbreviations:\n");
    ts_add(assembly, ts_string(&writer->abbreviations));
    ts_add(assembly, ".byte 0\n.section .debug_loc,\"\",@progbits\n");
    ts_add(assembly, ts_string(&writer->locations));
    ts_add(assembly, ".section .debug_ranges,\"\",@progbits\n");
    ts_add(assembly, ts_string(&writer->ranges));
    ts_addf(assembly, ".section .debug_str,\"\",@progbits\n%s", ts_string(&writer->strings));
    // The assembler fills this one in from the .loc directives.
    ts_add(assembly, ".section .debug_line,\"\",@progbits\n.Ldebug_lines:\n");
}
