#include "code/debug_members.h"

#include "base/text.h"
#include "code/debug_entries.h"

enum { MOST_DEPTH = 32, PLUS_CONSTANT = 0x23 };

typedef struct {
    cuda_debug_unit *unit;
    uint64_t size;
    ts_text path;
} search;

// Of the type at that offset in the section, without its typedefs and qualifiers. `rest` is left at
// its first child.
static cuda_debug_entry type_at(cuda_debug_unit *unit, uint64_t offset, cuda_reader *rest) {
    for (int step = 0; step < MOST_DEPTH && offset > unit->start; step++) {
        *rest = (cuda_reader){unit->section.bytes, unit->body.end};
        cuda_take_part(rest, offset);
        cuda_debug_entry entry = cuda_take_debug_entry(unit, rest);
        if (entry.tag != CUDA_TAG_TYPEDEF && entry.tag != CUDA_TAG_CONST &&
            entry.tag != CUDA_TAG_VOLATILE)
            return entry;
        offset = entry.type;
    }
    return (cuda_debug_entry){0};
}

// It has no tag after the last.
static cuda_debug_entry take_child(cuda_debug_unit *unit, cuda_reader *reader) {
    cuda_debug_entry child = cuda_take_debug_entry(unit, reader);
    for (size_t open = child.has_children; open && cuda_has_more(reader);) {
        cuda_debug_entry inner = cuda_take_debug_entry(unit, reader);
        open = open + inner.has_children - !inner.tag;
    }
    return reader->failed ? (cuda_debug_entry){0} : child;
}

// 0 when unknown.
static uint64_t size_of(cuda_debug_unit *unit, uint64_t type) {
    uint64_t count = 1;
    for (int step = 0; step < MOST_DEPTH; step++) {
        cuda_reader children;
        cuda_debug_entry entry = type_at(unit, type, &children), bound;
        if (entry.tag != CUDA_TAG_ARRAY || !entry.has_children)
            return count * entry.size;
        while ((bound = take_child(unit, &children)).tag)
            count *= bound.count;
        type = entry.type;
    }
    return 0;
}

static uint64_t offset_of(cuda_debug_entry member) {
    cuda_reader *code = &member.location.block;
    if (member.location.form != CUDA_BLOCK)
        return member.location.number;
    return cuda_take_fixed(code, 1) == PLUS_CONSTANT ? cuda_take_leb128(code, false) : UINT64_MAX;
}

// Moves `type` and `offset` into the element. The first bound may be unknown.
static bool enter_element(search *job, cuda_debug_entry array, cuda_reader bounds, uint64_t *type,
                          uint64_t *offset) {
    *type = array.type;
    while (take_child(job->unit, &bounds).tag) {
        uint64_t stride = size_of(job->unit, *type);
        cuda_reader inner = bounds;
        for (cuda_debug_entry bound; (bound = take_child(job->unit, &inner)).tag;)
            stride *= bound.count;
        if (!stride)
            return false;
        ts_addf(&job->path, "[%lu]", *offset / stride);
        *offset %= stride;
    }
    return true;
}

static bool enter_member(search *job, cuda_reader members, uint64_t *type, uint64_t *offset) {
    for (cuda_debug_entry member; (member = take_child(job->unit, &members)).tag;) {
        if ((member.tag != CUDA_TAG_MEMBER && member.tag != CUDA_TAG_BASE_CLASS) ||
            !member.location.form || offset_of(member) > *offset ||
            *offset - offset_of(member) >= size_of(job->unit, member.type))
            continue;
        if (member.tag == CUDA_TAG_MEMBER && member.name)
            ts_addf(&job->path, ".%s", member.name);
        *type = member.type;
        *offset -= offset_of(member);
        return true;
    }
    return false;
}

// Which member of a union is in use cannot be told.
static const char *path_in(search *job, uint64_t type, uint64_t offset) {
    for (int depth = 0; depth < MOST_DEPTH; depth++) {
        cuda_reader children;
        cuda_debug_entry entry = type_at(job->unit, type, &children);
        bool is_array = entry.tag == CUDA_TAG_ARRAY,
             is_struct = entry.tag == CUDA_TAG_STRUCT || entry.tag == CUDA_TAG_CLASS;
        if (!is_array && !offset && entry.size == job->size)
            return ts_string(&job->path);
        if (!entry.has_children ||
            !(is_array ? enter_element(job, entry, children, &type, &offset)
                       : is_struct && enter_member(job, children, &type, &offset)))
            break;
    }
    return NULL;
}

const char *cuda_member_at(const cuda_module *module, const char *symbol, uint64_t offset,
                           uint64_t size) {
    for (cuda_reader all = cuda_read_section(module->debug_info); cuda_has_more(&all);) {
        cuda_debug_unit unit;
        if (!cuda_take_debug_unit(ts_scratch, module->debug_info, module->abbreviations, &all,
                                  &unit))
            break;
        while (cuda_has_more(&unit.body)) {
            cuda_debug_entry each = cuda_take_debug_entry(&unit, &unit.body);
            if (each.tag == CUDA_TAG_VARIABLE && ts_equal(each.symbol ?: each.name, symbol))
                return path_in(&(search){&unit, size}, each.type, offset);
        }
    }
    return NULL;
}
