// nvcc's entries are written afresh, with what a stock debugger needs and cuda-gdb does without:
// namespaces, template parameters, and locations in the frame. The concrete instance of an inlined
// function gets whole entries for its variables, so that no debugger has to merge in its origin's.
#include "model/symbol_names.h"
#include "model/template_names.h"
#include "ptx/debug_types.h"
#include "tools/translate/debug_state.h"
#include "tools/translate/debug_templates.h"

enum { TAG_MEMBER_POINTER = 0x1f };

typedef struct {
    dwarf_writer *writer;
    debug_unit *unit;
    ts_debug_info *info;
    debug_function *function; // Whose entries are being written, or NULL.
    ts_map sources, types;
    size_t constant_types; // How many have been written.
} job;

static void write_node(job *work, ts_debug_node *node);

static uint32_t number_of(const job *work) {
    return work->unit->unit - work->unit->module->units.items;
}

static const char *label_of(const job *work, const ts_debug_node *node) {
    return node ? ts_format(".Ldebug_entry%u_%zx", number_of(work), node->offset) : NULL;
}

static bool is_void(const ts_debug_node *type) {
    return !type ||
           (type->entry.tag == CUDA_TAG_UNSPECIFIED_TYPE && ts_equal(type->entry.name, "void"));
}

static ts_debug_node *type_of(const job *work, ts_debug_node *node) {
    return ts_debug_node_at(work->info,
                            node->entry.type ?: ts_debug_origin(work->info, node)->entry.type);
}

static void add_type(const job *work, ts_debug_node *node) {
    const ts_debug_node *type = type_of(work, node);
    if (!is_void(type))
        dwarf_reference(work->writer, DW_AT_type, label_of(work, type));
}

// As a demangler spells it, because LLDB compares names letter by letter.
static const char *respelled(const char *name) {
    ts_text text = {0};
    bool is_template = strchr(name, '<') && !ts_starts_with(name, "operator");
    for (const char *at = name; is_template && *at; at++) {
        ts_add_bytes(&text, at, 1);
        if ((*at == ',' && at[1] != ' ') || ts_starts_with(at, ">>"))
            ts_add(&text, " ");
    }
    return is_template ? ts_string(&text) : name;
}

static void add_declaration(const job *work, ts_debug_node *node, const char *name) {
    const cuda_debug_entry *entry = &ts_debug_origin(work->info, node)->entry;
    dwarf_string(work->writer, DW_AT_name, *name ? respelled(name) : NULL);
    if (entry->declared_file && entry->declared_line) {
        dwarf_number(work->writer, DW_AT_decl_file,
                     debug_file_number(work->unit, entry->declared_file));
        dwarf_number(work->writer, DW_AT_decl_line, (int64_t)entry->declared_line);
    }
    add_type(work, node);
}

// Opens a namespace for each scope of a name such as "a::b::c", and leaves "c". nvcc does not say
// which scopes are classes, and a namespace would hide one. So the name may stay whole.
static size_t open_scopes(job *work, const char **name) {
    ts_strings parts = ts_split(*name, ":");
    if (parts.count < 2 || strpbrk(*name, "<( "))
        return 0;
    for (size_t index = 0; index + 1 < parts.count; index++)
        if (ts_debug_find(work->info, &work->info->types, parts.items[index]))
            return 0;
    for (size_t index = 0; index + 1 < parts.count; index++) {
        dwarf_begin(work->writer, CUDA_TAG_NAMESPACE, NULL);
        dwarf_string(work->writer, DW_AT_name, parts.items[index]);
        dwarf_end(work->writer, true);
    }
    *name = parts.items[parts.count - 1];
    return parts.count - 1;
}

static void close_scopes(const job *work, size_t count) {
    while (count--)
        dwarf_end_children(work->writer);
}

static void write_children(job *work, const ts_debug_node *parent) {
    for (ts_debug_node *node = parent->child; node; node = node->sibling)
        write_node(work, node);
}

static void add_constant(const job *work, cuda_attribute constant) {
    if (constant.form == CUDA_BLOCK)
        dwarf_bytes(work->writer, DW_AT_const_value, constant.block.at,
                    constant.block.end - constant.block.at);
    else if (constant.form)
        dwarf_number(work->writer, DW_AT_const_value, (int64_t)constant.number);
}

static dwarf_expression place_in_frame(const debug_variable *variable, bool is_doubtful) {
    dwarf_expression place = {0};
    bool has_pointer = is_doubtful && variable->pointer;
    dwarf_add_signed(&place, DW_OP_fbreg, has_pointer ? variable->pointer : variable->slot);
    if (has_pointer)
        dwarf_add_byte(&place, DW_OP_deref);
    if (variable->is_behind) {
        dwarf_add_byte(&place, DW_OP_deref);
        dwarf_add_signed(&place, DW_OP_consts, variable->addend);
        dwarf_add_byte(&place, DW_OP_plus);
    }
    return place;
}

static void add_frame_location(const job *work, const debug_variable *variable) {
    dwarf_ranges ranges = {0};
    TS_EACH (run, variable->runs)
        *TS_PUSH(ts_scratch, ranges) = (dwarf_range){debug_label_at(work->function, run->first),
                                                     debug_label_at(work->function, run->past),
                                                     place_in_frame(variable, run->is_doubtful)};
    if (ranges.count)
        dwarf_location_list(work->writer, ranges);
}

static void add_static_location(const job *work, debug_home home) {
    const translated_place *storage =
        *ts_map_at(ts_scratch, &work->unit->places, home.name, strlen(home.name));
    dwarf_expression place = {0};
    if (!storage)
        return;
    if (storage->kind == PLACE_DATA)
        dwarf_add_address(&place, ts_format("%s + %ld", storage->label, home.number));
    else
        dwarf_add_signed(&place, DW_OP_breg0 + DWARF_R12, storage->offset + home.number);
    if (storage->kind == PLACE_DYNAMIC_SHARED) {
        dwarf_add_signed(&place, DW_OP_breg0 + DWARF_R15, offsetof(ts_ptx_tile, dynamic_offset));
        dwarf_add_byte(&place, DW_OP_deref_size);
        dwarf_add_byte(&place, sizeof(uint32_t));
        dwarf_add_byte(&place, DW_OP_plus);
    }
    dwarf_location(work->writer, DW_AT_location, &place);
}

static void write_variable(job *work, ts_debug_node *node, const char *label) {
    const cuda_debug_entry *origin = &ts_debug_origin(work->info, node)->entry;
    const char *name = ts_debug_name(work->info, node);
    const debug_variable *in_frame =
        work->function ? debug_variable_of(work->function, node) : NULL;
    debug_home home = debug_read_home(work->info, node->entry.location.block);
    bool is_outer = node->parent->entry.tag == CUDA_TAG_UNIT && !work->function;
    name = is_outer ? name : ts_unqualified(name);
    size_t scopes = is_outer ? open_scopes(work, &name) : 0;
    dwarf_begin(work->writer,
                node->entry.tag == CUDA_TAG_PARAMETER ? CUDA_TAG_PARAMETER : CUDA_TAG_VARIABLE,
                label);
    add_declaration(work, node, name);
    if (ts_equal(name, "this"))
        dwarf_flag(work->writer, DW_AT_artificial);
    if (is_outer && !node->entry.location.form && !origin->constant.form)
        dwarf_flag(work->writer, DW_AT_declaration);
    if (is_outer && !strstr(origin->symbol ?: "", "_INTERNAL_"))
        dwarf_flag(work->writer, DW_AT_external);
    if (in_frame)
        add_frame_location(work, in_frame);
    else if (home.kind == DEBUG_MEMORY)
        add_static_location(work, home);
    else if (!node->entry.location.form)
        add_constant(work, node->entry.constant.form ? node->entry.constant : origin->constant);
    dwarf_end(work->writer, false);
    close_scopes(work, scopes);
}

static const char *write_integer_type(job *work, uint64_t size, int encoding) {
    const char *label = ts_format(".Ldebug_type%u_%zu", number_of(work), work->constant_types++);
    const char *name = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long";
    dwarf_begin(work->writer, CUDA_TAG_BASE_TYPE, label);
    dwarf_string(work->writer, DW_AT_name,
                 encoding == DW_ATE_boolean    ? "bool"
                 : encoding == DW_ATE_unsigned ? ts_format("unsigned %s", name)
                                               : name);
    dwarf_number(work->writer, DW_AT_byte_size, (int64_t)size);
    dwarf_number(work->writer, DW_AT_encoding, encoding);
    dwarf_end(work->writer, false);
    return label;
}

static const char *write_number_type(job *work, const char *declared) {
    bool is_size = strstr(declared, "size_t");
    bool is_long = is_size || strstr(declared, "long") || strstr(declared, "64");
    bool is_unsigned = is_size || strstr(declared, "unsigned") || strstr(declared, "uint");
    if (strstr(declared, "bool"))
        return write_integer_type(work, 1, DW_ATE_boolean);
    return write_integer_type(work, is_long ? 8 : 4, is_unsigned ? DW_ATE_unsigned : DW_ATE_signed);
}

// They become constants and typedefs, since LLDB shows no template parameters.
static void write_template_parameters(job *work, ts_debug_node *instance) {
    const cuda_debug_entry *entry = &instance->entry;
    const translated_file *file = translate_file(work->unit->unit, entry->declared_file);
    debug_template_parameters parameters = debug_template_parameters_of(
        &work->sources, entry->name ?: "", file ? file->path : NULL, entry->declared_line);
    TS_EACH (each, parameters) {
        int64_t number;
        bool is_number = ts_template_number(&(ts_template_name){each->argument}, &number);
        const char *type =
            is_number ? write_number_type(work, each->declared)
                      : label_of(work, ts_debug_find(work->info, &work->types, each->argument));
        if (!type)
            continue;
        dwarf_begin(work->writer, is_number ? CUDA_TAG_VARIABLE : CUDA_TAG_TYPEDEF, NULL);
        dwarf_string(work->writer, DW_AT_name, each->name);
        dwarf_reference(work->writer, DW_AT_type, type);
        if (is_number)
            dwarf_number(work->writer, DW_AT_const_value, number);
        dwarf_end(work->writer, false);
    }
}

static ts_debug_node *this_of(const job *work, const ts_debug_node *function) {
    for (ts_debug_node *node = function->child; node; node = node->sibling)
        if (node->entry.tag == CUDA_TAG_PARAMETER)
            return ts_equal(ts_debug_name(work->info, node), "this") ? node : NULL;
    return NULL;
}

// Only the origin of an inlined call has its static variables and its constants.
static void write_statics(job *work, const ts_debug_node *origin) {
    for (ts_debug_node *node = origin->child; node; node = node->sibling)
        if (node->entry.tag == CUDA_TAG_BLOCK)
            write_statics(work, node);
        else if (node->entry.tag == CUDA_TAG_VARIABLE && node->entry.location.form)
            write_variable(work, node, NULL);
}

// LLDB's scripts cannot read a global whose address depends on a register. So a function repeats
// the shared variables that it uses and that are declared outside any.
static void write_outer_shared(job *work) {
    const translated_function *code = work->function->code;
    ts_map seen = {0};
    for (size_t index = 0; index < code->ptx->statements.count; index++)
        TS_EACH (operand, code->steps[index].operands) {
            const translated_place *place =
                operand->cells.count ? operand->cells.items->place : NULL;
            if (!translate_is_in_shared(place))
                continue;
            ts_debug_node *node = ts_debug_find(work->info, &work->unit->shapes, place->name);
            void **is_seen = ts_map_at(ts_scratch, &seen, place->name, strlen(place->name));
            if (node && node->parent->entry.tag == CUDA_TAG_UNIT && !*is_seen)
                write_variable(work, *is_seen = node, NULL);
        }
}

// Of a function or an inlined call.
static void write_body(job *work, ts_debug_node *node) {
    enum { MOST_QUALIFIERS = 8 };
    ts_debug_node *origin = ts_debug_origin(work->info, node), *owner = this_of(work, node);
    write_children(work, node);
    if (origin != node)
        write_statics(work, origin);
    if (node == work->function->node)
        write_outer_shared(work);
    write_template_parameters(work, origin);
    for (int step = 0; owner && step < MOST_QUALIFIERS && (!step || !owner->entry.name); step++)
        owner = type_of(work, owner);
    if (owner)
        write_template_parameters(work, owner);
    dwarf_end_children(work->writer);
}

// Those of a function that has no code of its own may still be used elsewhere.
static void write_only_types(job *work, const ts_debug_node *parent) {
    for (ts_debug_node *node = parent->child; node; node = node->sibling)
        if (node->entry.tag == CUDA_TAG_BLOCK || node->entry.tag == CUDA_TAG_INLINED_CALL)
            write_only_types(work, node);
        else if (!ts_is_debug_variable(node))
            write_node(work, node);
}

static void write_function(job *work, ts_debug_node *node) {
    const cuda_debug_entry *origin = &ts_debug_origin(work->info, node)->entry;
    debug_function *outer = work->function;
    work->function = *ts_map_at(ts_scratch, &work->unit->functions, (void *)&node, sizeof(void *));
    const char *name = origin->name ?: "", *qualified = ts_plain_name(origin->symbol ?: "");
    bool is_scoped = node->parent->entry.tag == CUDA_TAG_UNIT &&
                     ts_equal(ts_unqualified(qualified), ts_trim(name, strcspn(name, "<"))) &&
                     !this_of(work, node);
    size_t scopes = is_scoped ? open_scopes(work, &qualified) : 0;
    dwarf_begin(work->writer, CUDA_TAG_FUNCTION, label_of(work, node));
    add_declaration(work, node, name);
    // nvcc puts a static function into a scope that the source does not have.
    if (!is_scoped || !strstr(origin->symbol ?: "", "_INTERNAL_"))
        dwarf_string(work->writer, DW_AT_linkage_name, origin->symbol);
    if (work->function) {
        debug_add_code(work->writer, work->function);
        if (!debug_is_callable(work->function))
            dwarf_number(work->writer, DW_AT_calling_convention, DW_CC_nocall);
        dwarf_reference(work->writer, DW_AT_object_pointer, label_of(work, this_of(work, node)));
    } else {
        dwarf_number(work->writer, DW_AT_inline, 1);
    }
    dwarf_end(work->writer, true);
    if (work->function) {
        write_body(work, node);
    } else {
        write_only_types(work, node);
        dwarf_end_children(work->writer);
    }
    close_scopes(work, scopes);
    work->function = outer;
}

static void write_scope(job *work, ts_debug_node *node) {
    const cuda_debug_entry *entry = &node->entry;
    size_t first = work->function ? debug_statement_at(work->function, entry->low) : SIZE_MAX;
    size_t past = work->function ? debug_statement_at(work->function, entry->high) : SIZE_MAX;
    ts_debug_node *origin = ts_debug_origin(work->info, node);
    if (first > past || past == SIZE_MAX) {
        (entry->tag == CUDA_TAG_BLOCK && !entry->has_ranges ? write_children
                                                            : write_only_types)(work, node);
        return;
    }
    bool is_call = entry->tag == CUDA_TAG_INLINED_CALL && origin->entry.tag == CUDA_TAG_FUNCTION;
    dwarf_begin(work->writer, is_call ? CUDA_TAG_INLINED_CALL : CUDA_TAG_BLOCK, NULL);
    dwarf_address(work->writer, DW_AT_low_pc, debug_label_at(work->function, first));
    dwarf_address(work->writer, DW_AT_high_pc, debug_label_at(work->function, past));
    if (is_call) {
        dwarf_reference(work->writer, DW_AT_abstract_origin, label_of(work, origin));
        dwarf_number(work->writer, DW_AT_call_file, debug_file_number(work->unit, entry->file));
        dwarf_number(work->writer, DW_AT_call_line, (int64_t)entry->line);
    }
    dwarf_end(work->writer, true);
    if (is_call) {
        write_body(work, node);
    } else {
        write_children(work, node);
        dwarf_end_children(work->writer);
    }
}

static void add_layout(const job *work, const cuda_debug_entry *entry) {
    dwarf_writer *writer = work->writer;
    bool is_pointer = entry->tag == CUDA_TAG_POINTER || entry->tag == CUDA_TAG_REFERENCE ||
                      entry->tag == CUDA_TAG_RVALUE_REFERENCE || entry->tag == TAG_MEMBER_POINTER;
    bool is_struct = entry->tag == CUDA_TAG_STRUCT || entry->tag == CUDA_TAG_CLASS ||
                     entry->tag == CUDA_TAG_UNION;
    if (is_pointer || entry->size || (is_struct && !entry->is_declaration))
        dwarf_number(writer, DW_AT_byte_size, is_pointer ? 8 : (int64_t)entry->size);
    if (entry->encoding)
        dwarf_number(writer, DW_AT_encoding, (int64_t)entry->encoding);
    if ((int64_t)entry->count > 0)
        dwarf_number(writer, DW_AT_count, (int64_t)entry->count);
    if (entry->bit_size) {
        dwarf_number(writer, DW_AT_bit_size, (int64_t)entry->bit_size);
        dwarf_number(writer, DW_AT_bit_offset, (int64_t)entry->bit_offset);
    }
    if (entry->is_declaration)
        dwarf_flag(writer, DW_AT_declaration);
    dwarf_expression place = {0};
    for (cuda_reader code = entry->location.block; cuda_has_more(&code);)
        dwarf_add_byte(&place, cuda_take_fixed(&code, 1));
    if (place.size)
        dwarf_location(writer, DW_AT_data_member_location, &place);
    else if (entry->location.form)
        dwarf_number(writer, DW_AT_data_member_location, (int64_t)entry->location.number);
    add_constant(work, entry->constant);
}

// A type, or a part of one.
static void write_type(job *work, ts_debug_node *node) {
    uint64_t tag = node->entry.tag;
    const char *name = ts_debug_name(work->info, node);
    const char *first = node->child ? ts_debug_name(work->info, node->child) : "";
    bool is_enum_class =
        tag == CUDA_TAG_ENUMERATION && ts_starts_with(first, ts_format("%s::", name));
    size_t scopes = node->parent->entry.tag == CUDA_TAG_UNIT ? open_scopes(work, &name) : 0;
    // Left without a type, an enumeration is signed to LLDB.
    const char *underlying = NULL;
    if (tag == CUDA_TAG_ENUMERATION && !node->entry.type && node->entry.size)
        underlying = write_integer_type(
            work, node->entry.size,
            ts_debug_type(work->info, node)->is_signed ? DW_ATE_signed : DW_ATE_unsigned);
    if (tag == CUDA_TAG_TEMPLATE_TYPE && work->function)
        tag = CUDA_TAG_TYPEDEF;
    dwarf_begin(work->writer, tag == TAG_MEMBER_POINTER ? CUDA_TAG_POINTER : tag,
                label_of(work, node));
    add_declaration(work, node, tag == CUDA_TAG_ENUMERATOR ? ts_unqualified(name) : name);
    add_layout(work, &node->entry);
    dwarf_reference(work->writer, DW_AT_type, underlying);
    if (is_enum_class)
        dwarf_flag(work->writer, DW_AT_enum_class);
    dwarf_end(work->writer, node->child);
    if (node->child) {
        write_children(work, node);
        dwarf_end_children(work->writer);
    }
    close_scopes(work, scopes);
}

static void write_node(job *work, ts_debug_node *node) {
    uint64_t tag = node->entry.tag;
    if (tag == CUDA_TAG_FUNCTION)
        write_function(work, node);
    else if (tag == CUDA_TAG_BLOCK || tag == CUDA_TAG_INLINED_CALL)
        write_scope(work, node);
    else if (ts_is_debug_variable(node) && (tag != CUDA_TAG_TEMPLATE_VALUE || work->function))
        write_variable(work, node, label_of(work, node));
    else if (!is_void(node))
        write_type(work, node);
}

void debug_write_entries(dwarf_writer *writer, debug_unit *whole) {
    job work = {writer, whole, whole->info};
    TS_EACH (unit, work.info->units)
        for (ts_debug_node *node = (*unit)->child; node; node = node->sibling)
            if (node->entry.name &&
                (node->entry.tag == CUDA_TAG_BASE_TYPE || ts_is_named_debug_type(node))) {
                const char *name = ts_debug_name(work.info, node);
                *ts_map_at(ts_scratch, &work.types, name, strlen(name)) = node;
            }
    TS_EACH (unit, work.info->units)
        write_children(&work, *unit);
}
