// .debug_info is a series of units, each a tree of entries written out parents first. An entry
// begins with the number of an abbreviation, which gives its tag and the form of each attribute.
#include "code/debug_entries.h"

enum {
    AT_LOCATION = 0x02,
    AT_NAME,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_OFFSET,
    AT_BIT_SIZE,
    AT_LINE_TABLE = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_FOLDER = 0x1b,
    AT_CONSTANT = 0x1c,
    AT_UPPER_BOUND = 0x2f,
    AT_ORIGIN = 0x31,
    AT_ADDRESS_CLASS = 0x33,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION,
    AT_DECLARED_FILE = 0x3a,
    AT_DECLARED_LINE,
    AT_DECLARATION,
    AT_ENCODING = 0x3e,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_RANGES = 0x55,
    AT_CALL_FILE = 0x58,
    AT_CALL_LINE = 0x59,
    AT_LINKAGE_NAME = 0x6e,
    AT_OLD_LINKAGE_NAME = 0x2007,
};

enum {
    FORM_ADDRESS = 0x01,
    FORM_BLOCK_2 = 0x03,
    FORM_BLOCK_4,
    FORM_DATA_2,
    FORM_DATA_4,
    FORM_DATA_8,
    FORM_STRING,
    FORM_BLOCK,
    FORM_BLOCK_1,
    FORM_DATA_1,
    FORM_FLAG,
    FORM_SIGNED,
    FORM_UNSIGNED = 0x0f,
    FORM_SECTION_REFERENCE,
    FORM_REFERENCE_4 = 0x13,
};

static bool read_abbreviations(cuda_debug_unit *own, cuda_section section, uint64_t offset) {
    cuda_reader table = cuda_read_section(section);
    cuda_take_part(&table, offset);
    for (uint64_t number; (number = cuda_take_leb128(&table, false));) {
        *ts_map_at(own->memory, &own->abbreviations, &number, sizeof number) =
            ts_copy(own->memory, &table, sizeof table);
        cuda_take_leb128(&table, false); // Its tag, and whether it has children.
        cuda_take_part(&table, 1);
        while (cuda_take_leb128(&table, false))
            cuda_take_leb128(&table, false);
        cuda_take_leb128(&table, false);
    }
    return !table.failed;
}

bool cuda_take_debug_unit(ts_arena *memory, cuda_section info, cuda_section abbreviations,
                          cuda_reader *all, cuda_debug_unit *unit) {
    *unit = (cuda_debug_unit){info, all->at - info.bytes, .memory = memory};
    unit->body = cuda_take_unit(all, &unit->offset_size);
    unit->version = cuda_take_fixed(&unit->body, 2);
    uint64_t offset = cuda_take_fixed(&unit->body, unit->offset_size);
    return unit->version >= 2 && unit->version <= 3 &&
           cuda_take_fixed(&unit->body, 1) == sizeof(uint64_t) &&
           read_abbreviations(unit, abbreviations, offset);
}

static cuda_attribute number(uint64_t value) {
    return (cuda_attribute){CUDA_NUMBER, value};
}

static cuda_attribute block(cuda_reader *reader, uint64_t size) {
    return (cuda_attribute){CUDA_BLOCK, .block = cuda_take_part(reader, size)};
}

// A string is passed over.
static cuda_attribute take_value(const cuda_debug_unit *own, cuda_reader *reader, uint64_t form) {
    static const uint8_t sizes[] = {[FORM_ADDRESS] = 8, [FORM_BLOCK_1] = 1, [FORM_BLOCK_2] = 2,
                                    [FORM_BLOCK_4] = 4, [FORM_DATA_1] = 1,  [FORM_DATA_2] = 2,
                                    [FORM_DATA_4] = 4,  [FORM_DATA_8] = 8,  [FORM_FLAG] = 1};
    switch (form) {
    case FORM_STRING:
        cuda_take_string(reader);
        return (cuda_attribute){0};
    case FORM_BLOCK:
        return block(reader, cuda_take_leb128(reader, false));
    case FORM_BLOCK_1:
    case FORM_BLOCK_2:
    case FORM_BLOCK_4:
        return block(reader, cuda_take_fixed(reader, sizes[form]));
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        return number(cuda_take_leb128(reader, form == FORM_SIGNED));
    case FORM_REFERENCE_4:
        return number(own->start + cuda_take_fixed(reader, 4));
    case FORM_SECTION_REFERENCE:
        return number(cuda_take_fixed(reader, own->version == 2 ? 8 : own->offset_size));
    default:
        reader->failed |= form >= TS_COUNT(sizes) || !sizes[form];
        return number(reader->failed ? 0 : cuda_take_fixed(reader, sizes[form]));
    }
}

static void set_attribute(cuda_debug_entry *into, uint64_t attribute, cuda_attribute value,
                          const char *text) {
    switch (attribute) {
    case AT_NAME:
        into->name = text;
        break;
    case AT_FOLDER:
        into->folder = text;
        break;
    case AT_LINKAGE_NAME:
    case AT_OLD_LINKAGE_NAME:
        into->symbol = text;
        break;
    case AT_LOCATION:
    case AT_MEMBER_LOCATION:
        into->location = value;
        break;
    case AT_CONSTANT:
        into->constant = value;
        break;
    case AT_UPPER_BOUND:
        into->count = value.number + 1;
        break;
    case AT_ORIGIN:
    case AT_SPECIFICATION:
        into->origin = value.number;
        break;
    case AT_LINE_TABLE:
        into->line_table = value.number;
        break;
    case AT_LOW_PC:
        into->low = value.number;
        break;
    case AT_HIGH_PC:
        into->high = value.number;
        break;
    case AT_CALL_FILE:
        into->file = value.number;
        break;
    case AT_CALL_LINE:
        into->line = value.number;
        break;
    case AT_DECLARED_FILE:
        into->declared_file = value.number;
        break;
    case AT_DECLARED_LINE:
        into->declared_line = value.number;
        break;
    case AT_TYPE:
        into->type = value.number;
        break;
    case AT_BYTE_SIZE:
        into->size = value.number;
        break;
    case AT_COUNT:
        into->count = value.number;
        break;
    case AT_ENCODING:
        into->encoding = value.number;
        break;
    case AT_ADDRESS_CLASS:
        into->address_class = value.number;
        break;
    case AT_BIT_SIZE:
        into->bit_size = value.number;
        break;
    case AT_BIT_OFFSET:
        into->bit_offset = value.number;
        break;
    case AT_DECLARATION:
        into->is_declaration = value.number;
        break;
    default:
        into->has_ranges |= attribute == AT_RANGES;
    }
}

cuda_debug_entry cuda_take_debug_entry(cuda_debug_unit *unit, cuda_reader *reader) {
    uint64_t code = cuda_take_leb128(reader, false);
    const cuda_reader *known = *ts_map_at(unit->memory, &unit->abbreviations, &code, sizeof code);
    reader->failed |= code && !known;
    if (!known)
        return (cuda_debug_entry){0};
    cuda_reader forms = *known;
    cuda_debug_entry taken = {cuda_take_leb128(&forms, false)};
    taken.has_children = cuda_take_fixed(&forms, 1);
    for (uint64_t attribute; !reader->failed && (attribute = cuda_take_leb128(&forms, false));) {
        uint64_t form = cuda_take_leb128(&forms, false);
        const char *text = form == FORM_STRING ? (const char *)reader->at : NULL;
        cuda_attribute value = take_value(unit, reader, form);
        if (!reader->failed)
            set_attribute(&taken, attribute, value, text);
    }
    return taken;
}
