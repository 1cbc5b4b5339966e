// A type is complete before anything points to it: the pointers that are met on the way wait in a
// queue, so a struct may point to itself, and a long chain of them needs no deep recursion.
#include "ptx/debug_types.h"

#include "model/qualifiers.h"

enum { MOST_DEPTH = 100, MOST_SIZE_BITS = 48, PLUS_CONSTANT = 0x23 };
enum { BOOLEAN = 2, REAL = 4, SIGNED, SIGNED_CHAR, UNSIGNED, UNSIGNED_CHAR, CHARACTER = 0x10 };
enum { CONSTANT_CLASS = 4, GLOBAL_CLASS, LOCAL_CLASS, PARAMETER_CLASS, SHARED_CLASS };

static const ts_type UNKNOWN = {.kind = TS_OPAQUE, .space = TS_UNQUALIFIED, .name = "?"};
static const ts_type VOID = {.kind = TS_OPAQUE, .size = 1, .space = TS_UNQUALIFIED, .name = "void"};

typedef struct {
    ts_type *pointee; // To be filled in.
    const ts_debug_node *pointer;
} waiting_pointer;

typedef struct {
    ts_debug_info *info;
    int depth;
    TS_LIST(waiting_pointer) waiting;
} builder;

static const ts_type *type_of(builder *state, ts_debug_node *node);

static const ts_type *type_at(builder *state, uint64_t offset) {
    ts_debug_node *node = ts_debug_node_at(state->info, offset);
    return node ? type_of(state, node) : offset ? &UNKNOWN : &VOID;
}

static bool is_pointer(const ts_debug_node *node) {
    uint64_t tag = node->entry.tag;
    return tag == CUDA_TAG_POINTER || tag == CUDA_TAG_REFERENCE || tag == CUDA_TAG_RVALUE_REFERENCE;
}

static const char *pointer_name(ts_debug_info *info, ts_debug_node *node) {
    ts_text stars = {0};
    for (int step = 0; node && !node->entry.name && step < MOST_DEPTH; step++) {
        ts_add(&stars, is_pointer(node) ? "*" : "");
        node = ts_debug_node_at(info, node->entry.type);
    }
    const char *name = node ? ts_debug_name(info, node) : VOID.name;
    return ts_keep(info->arena, ts_format("%s %s", name, ts_string(&stars)));
}

static ts_space space_of_class(uint64_t address_class) {
    static const ts_space spaces[] = {[CONSTANT_CLASS] = TS_GLOBAL,
                                      [GLOBAL_CLASS] = TS_GLOBAL,
                                      [LOCAL_CLASS] = TS_LOCAL,
                                      [PARAMETER_CLASS] = TS_PARAMETER,
                                      [SHARED_CLASS] = TS_SHARED};
    return address_class < TS_COUNT(spaces) ? spaces[address_class] : TS_GENERIC;
}

static void describe_pointer(builder *state, ts_debug_node *node, ts_type *type) {
    ts_type *pointee = TS_NEW(state->info->arena, ts_type, 1);
    *TS_PUSH(ts_scratch, state->waiting) = (waiting_pointer){pointee, node};
    type->kind = node->entry.tag == CUDA_TAG_POINTER ? TS_POINTER : TS_REFERENCE;
    type->size = sizeof(uint64_t);
    type->name = pointer_name(state->info, node);
    type->element = pointee;
}

static void describe_number(uint64_t encoding, ts_type *type) {
    type->is_signed = encoding == SIGNED || encoding == SIGNED_CHAR;
    if (type->is_signed || encoding == UNSIGNED || encoding == UNSIGNED_CHAR ||
        encoding == CHARACTER)
        type->kind = TS_INT;
    else if (encoding == BOOLEAN || encoding == REAL)
        type->kind = encoding == REAL ? TS_FLOAT : TS_BOOL;
}

// A position of -1 is one that only a debugger can work out, such as a virtual base's.
static ts_field member_of(builder *state, ts_debug_node *node) {
    const cuda_debug_entry *member = &node->entry;
    ts_field field = {ts_debug_name(state->info, node), type_at(state, member->type), -1,
                      member->bit_size, member->tag == CUDA_TAG_BASE_CLASS};
    uint64_t offset = member->location.number;
    cuda_reader code = member->location.block;
    if (member->location.form == CUDA_BLOCK) {
        code.failed |= cuda_take_fixed(&code, 1) != PLUS_CONSTANT;
        offset = cuda_take_leb128(&code, false);
    }
    // A bit-field's offset counts from the most significant bit of its word.
    uint64_t word = member->size ?: field.type->size;
    uint64_t position = 8 * offset + (field.bits ? 8 * word - member->bit_offset - field.bits : 0);
    if (!code.failed && !cuda_has_more(&code) && member->bit_size <= 64 &&
        !(position >> MOST_SIZE_BITS))
        field.position = (int64_t)position;
    return field;
}

static void describe_fields(builder *state, const ts_debug_node *node, ts_type *type) {
    TS_LIST(ts_field) fields = {0};
    type->kind = node->entry.tag == CUDA_TAG_ENUMERATION ? TS_ENUM : TS_STRUCT;
    for (ts_debug_node *child = node->child; child; child = child->sibling) {
        uint64_t tag = child->entry.tag;
        int64_t value = (int64_t)child->entry.constant.number;
        if (type->kind == TS_ENUM && tag == CUDA_TAG_ENUMERATOR) {
            *TS_PUSH(state->info->arena, fields) =
                (ts_field){ts_debug_name(state->info, child), .position = value};
            type->is_signed |= value < 0;
        } else if (type->kind == TS_STRUCT && !child->entry.is_declaration &&
                   (tag == CUDA_TAG_MEMBER || tag == CUDA_TAG_BASE_CLASS)) {
            ts_field field = member_of(state, child);
            *TS_PUSH(state->info->arena, fields) = field;
        }
    }
    type->fields = fields.items;
    type->field_count = fields.count;
}

static const ts_type *array_of(builder *state, const ts_type *element, const ts_debug_node *node) {
    TS_LIST(uint64_t) lengths = {0};
    for (const ts_debug_node *child = node->child; child; child = child->sibling)
        if (child->entry.tag == CUDA_TAG_SUBRANGE)
            *TS_PUSH(ts_scratch, lengths) = child->entry.count;
    if (!lengths.count || lengths.count > MOST_DEPTH)
        return &UNKNOWN;
    for (size_t index = lengths.count; index--;) {
        ts_type array = {.kind = TS_ARRAY,
                         .space = TS_UNQUALIFIED,
                         .element = element,
                         .length = lengths.items[index]};
        if (__builtin_mul_overflow(element->size, array.length, &array.size) ||
            array.size >> MOST_SIZE_BITS)
            return &UNKNOWN;
        array.name =
            ts_keep(state->info->arena, ts_format("%.200s [%lu]", element->name, array.length));
        element = ts_copy(state->info->arena, &array, sizeof array);
    }
    return element;
}

// CUDA's packs are decoded into ts_scratch.
static void keep_decoded_fields(ts_arena *arena, ts_type *type) {
    ts_field *fields = TS_NEW(arena, ts_field, type->field_count);
    for (size_t index = 0; index < type->field_count; index++) {
        ts_type lane = *type->fields[index].type;
        lane.name = ts_keep(arena, lane.name);
        fields[index] = type->fields[index];
        fields[index].type = ts_copy(arena, &lane, sizeof lane);
    }
    type->fields = fields;
}

static const ts_type *describe(builder *state, ts_debug_node *node) {
    const cuda_debug_entry *entry = &node->entry;
    ts_type type = {.size = entry->size, .name = ts_debug_name(state->info, node)};
    switch (entry->tag) {
    case CUDA_TAG_CONST:
    case CUDA_TAG_VOLATILE:
    case CUDA_TAG_RESTRICT:
    case CUDA_TAG_TYPEDEF:
    case CUDA_TAG_TEMPLATE_TYPE:
        return type_at(state, entry->type);
    case CUDA_TAG_UNSPECIFIED_TYPE:
        return ts_equal(type.name, VOID.name) ? &VOID : &UNKNOWN;
    case CUDA_TAG_ARRAY:
        return array_of(state, type_at(state, entry->type), node);
    case CUDA_TAG_BASE_TYPE:
        describe_number(entry->encoding, &type);
        break;
    case CUDA_TAG_ENUMERATION:
    case CUDA_TAG_STRUCT:
    case CUDA_TAG_CLASS:
    case CUDA_TAG_UNION:
        describe_fields(state, node, &type);
        break;
    default:
        if (is_pointer(node))
            describe_pointer(state, node, &type);
    }
    const ts_field *fields = type.fields;
    ts_interpret_name(&type);
    if (type.fields != fields)
        keep_decoded_fields(state->info->arena, &type);
    return type.size >> MOST_SIZE_BITS ? &UNKNOWN : ts_copy(state->info->arena, &type, sizeof type);
}

static const ts_type *type_of(builder *state, ts_debug_node *node) {
    if (node->type || state->depth > MOST_DEPTH)
        return node->type ?: &UNKNOWN;
    node->type = &UNKNOWN; // For a type that holds itself.
    state->depth++;
    const ts_type *type = describe(state, node);
    state->depth--;
    return node->type = type;
}

const ts_type *ts_debug_type(ts_debug_info *info, ts_debug_node *node) {
    builder state = {info};
    const ts_type *type =
        ts_is_debug_variable(node)
            ? type_at(&state, node->entry.type ?: ts_debug_origin(info, node)->entry.type)
            : type_of(&state, node->entry.tag == CUDA_TAG_ENUMERATOR ? node->parent : node);
    for (size_t index = 0; index < state.waiting.count; index++) {
        waiting_pointer each = state.waiting.items[index];
        *each.pointee = *type_at(&state, each.pointer->entry.type);
        each.pointee->space = space_of_class(each.pointer->entry.address_class);
    }
    return type;
}
