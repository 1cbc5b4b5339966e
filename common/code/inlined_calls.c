// .debug_info is a series of units, each a tree of entries written out parents first. An entry
// begins with the number of an abbreviation, which gives its tag and the form of each attribute.
// Only the order of entries matters here, so the tree is read as a flat list. An inlined call names
// its function by pointing at another entry. libdw is not used, because GPU hosts may not have it.
#include "code/inlined_calls.h"

#include "code/lines.h"
#include "code/reader.h"

enum { TAG_INLINED_CALL = 0x1d, MOST_ORIGINS = 4 };

enum {
    AT_NAME = 0x03,
    AT_LINE_TABLE = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_ORIGIN = 0x31,
    AT_SPECIFICATION = 0x47,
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

typedef struct {
    cuda_section section;
    uint64_t start, version; // `start` is its offset in the section.
    size_t offset_size;
    ts_arena *memory;
    ts_map abbreviations; // By number: a reader that stands at the tag.
} unit;

typedef struct {
    uint64_t tag, line_table, low, high, origin, file,
        line; // `origin` is an offset in the section.
    const char *name, *symbol;
    bool has_ranges;
} entry;

static bool read_abbreviations(unit *own, cuda_section section, uint64_t offset) {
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

// A string or a block is passed over, and gives 0.
static uint64_t take_value(const unit *own, cuda_reader *reader, uint64_t form) {
    static const uint8_t sizes[] = {[FORM_ADDRESS] = 8, [FORM_BLOCK_1] = 1, [FORM_BLOCK_2] = 2,
                                    [FORM_BLOCK_4] = 4, [FORM_DATA_1] = 1,  [FORM_DATA_2] = 2,
                                    [FORM_DATA_4] = 4,  [FORM_DATA_8] = 8,  [FORM_FLAG] = 1};
    switch (form) {
    case FORM_STRING:
        cuda_take_string(reader);
        return 0;
    case FORM_BLOCK:
        cuda_take_part(reader, cuda_take_leb128(reader, false));
        return 0;
    case FORM_BLOCK_1:
    case FORM_BLOCK_2:
    case FORM_BLOCK_4:
        cuda_take_part(reader, cuda_take_fixed(reader, sizes[form]));
        return 0;
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        return cuda_take_leb128(reader, form == FORM_SIGNED);
    case FORM_REFERENCE_4:
        return own->start + cuda_take_fixed(reader, 4);
    case FORM_SECTION_REFERENCE:
        return cuda_take_fixed(reader, own->version == 2 ? 8 : own->offset_size);
    default:
        reader->failed |= form >= TS_COUNT(sizes) || !sizes[form];
        return reader->failed ? 0 : cuda_take_fixed(reader, sizes[form]);
    }
}

static void set_attribute(entry *into, uint64_t attribute, uint64_t value, const char *text) {
    switch (attribute) {
    case AT_NAME:
        into->name = text;
        break;
    case AT_LINKAGE_NAME:
    case AT_OLD_LINKAGE_NAME:
        into->symbol = text;
        break;
    case AT_ORIGIN:
    case AT_SPECIFICATION:
        into->origin = value;
        break;
    case AT_LINE_TABLE:
        into->line_table = value;
        break;
    case AT_LOW_PC:
        into->low = value;
        break;
    case AT_HIGH_PC:
        into->high = value;
        break;
    case AT_CALL_FILE:
        into->file = value;
        break;
    case AT_CALL_LINE:
        into->line = value;
        break;
    default:
        into->has_ranges |= attribute == AT_RANGES;
    }
}

// The mark that ends a list of children is an entry with no tag.
static entry take_entry(unit *own, cuda_reader *reader) {
    uint64_t number = cuda_take_leb128(reader, false);
    const cuda_reader *known = *ts_map_at(own->memory, &own->abbreviations, &number, sizeof number);
    reader->failed |= number && !known;
    if (!known)
        return (entry){0};
    cuda_reader forms = *known;
    entry taken = {cuda_take_leb128(&forms, false)};
    cuda_take_part(&forms, 1);
    for (uint64_t attribute; !reader->failed && (attribute = cuda_take_leb128(&forms, false));) {
        uint64_t form = cuda_take_leb128(&forms, false);
        const char *text = form == FORM_STRING ? (const char *)reader->at : NULL;
        uint64_t value = take_value(own, reader, form);
        if (!reader->failed)
            set_attribute(&taken, attribute, value, text);
    }
    return taken;
}

// NULL when it is in another unit, whose abbreviations differ.
static const char *symbol_of(unit *own, const uint8_t *unit_end, entry call) {
    for (int step = 0; step < MOST_ORIGINS && !call.symbol && call.origin > own->start; step++) {
        cuda_reader reader = {own->section.bytes, unit_end};
        cuda_take_part(&reader, call.origin);
        call = take_entry(own, &reader);
    }
    return call.symbol ?: call.name;
}

static bool read_unit(const cuda_function *function, unit *own, cuda_reader body,
                      cuda_inlined_calls *calls) {
    const cuda_module *module = function->module;
    own->version = cuda_take_fixed(&body, 2);
    uint64_t abbreviations = cuda_take_fixed(&body, own->offset_size);
    if (own->version < 2 || own->version > 3 || cuda_take_fixed(&body, 1) != sizeof(uint64_t) ||
        !read_abbreviations(own, module->abbreviations, abbreviations))
        return false;
    cuda_source_files files = cuda_files_of_table(module->lines, take_entry(own, &body).line_table);
    while (cuda_has_more(&body)) {
        entry each = take_entry(own, &body);
        if (each.tag == TAG_INLINED_CALL && each.has_ranges)
            return false;
        if (each.tag != TAG_INLINED_CALL || each.low < function->start || each.low >= function->end)
            continue;
        cuda_source_file file = cuda_file_numbered(files, each.file);
        *TS_PUSH(ts_scratch, *calls) =
            (cuda_inlined_call){each.low,       each.high, symbol_of(own, body.end, each),
                                file.directory, file.name, each.line};
    }
    return !body.failed;
}

bool cuda_find_inlined_calls(const cuda_function *function, cuda_inlined_calls *calls) {
    cuda_section section = function->module->debug_info;
    ts_arena *memory = ts_arena_child(ts_scratch);
    bool is_understood = true;
    for (cuda_reader all = cuda_read_section(section); is_understood && cuda_has_more(&all);) {
        unit own = {section, all.at - section.bytes, .memory = memory};
        cuda_reader body = cuda_take_unit(&all, &own.offset_size);
        is_understood = read_unit(function, &own, body, calls);
        ts_arena_clear(memory);
    }
    return is_understood;
}
