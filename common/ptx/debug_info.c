#include "ptx/debug_info.h"

#include "ptx/debug_sections.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_ORIGINS = 4 };

ts_debug_node *ts_debug_node_at(ts_debug_info *info, uint64_t offset) {
    return *ts_map_at(info->arena, &info->nodes, &offset, sizeof offset);
}

ts_debug_node *ts_debug_find(ts_debug_info *info, ts_map *index, const char *name) {
    return *ts_map_at(info->arena, index, name, strlen(name));
}

ts_debug_node *ts_debug_origin(ts_debug_info *info, ts_debug_node *node) {
    for (int step = 0; step < MOST_ORIGINS && node->entry.origin; step++)
        node = ts_debug_node_at(info, node->entry.origin) ?: node;
    return node;
}

// nvcc has no entries for scopes, and names `a::b` as _ZN1a1bE. Any other symbol stays as it is.
static const char *unmangled(ts_arena *arena, const char *symbol) {
    if (!ts_starts_with(symbol, "_ZN"))
        return symbol;
    ts_text name = {0};
    const char *at = symbol + strlen("_ZN");
    while (isdigit((unsigned char)*at)) {
        char *part;
        size_t length = strtoul(at, &part, 10);
        if (strnlen(part, length) < length)
            return symbol;
        if (!ts_starts_with(part, "_INTERNAL_") && !ts_starts_with(part, "_GLOBAL__N"))
            ts_addf(&name, "%s%.*s", name.length ? "::" : "", (int)length, part);
        at = part + length;
    }
    return ts_equal(at, "E") ? ts_keep(arena, ts_string(&name)) : symbol;
}

const char *ts_debug_name(ts_debug_info *info, ts_debug_node *node) {
    return unmangled(info->arena, ts_debug_origin(info, node)->entry.name ?: "");
}

bool ts_is_debug_variable(const ts_debug_node *node) {
    uint64_t tag = node->entry.tag;
    return tag == CUDA_TAG_VARIABLE || tag == CUDA_TAG_PARAMETER || tag == CUDA_TAG_TEMPLATE_VALUE;
}

bool ts_is_named_debug_type(const ts_debug_node *node) {
    uint64_t tag = node->entry.tag;
    return tag == CUDA_TAG_STRUCT || tag == CUDA_TAG_CLASS || tag == CUDA_TAG_UNION ||
           tag == CUDA_TAG_ENUMERATION || tag == CUDA_TAG_TYPEDEF || tag == CUDA_TAG_TEMPLATE_TYPE;
}

// Of two with one name, neither can be trusted to be the one that the debugger takes.
static void add_name(ts_debug_info *info, ts_map *index, const char *name, ts_debug_node *node) {
    void **known = ts_map_at(info->arena, index, name, strlen(name));
    bool is_ambiguous = *known && index == &info->values;
    *known = is_ambiguous ? TS_NEW(info->arena, ts_debug_node, 1) : *known ?: node;
}

// `prefix` names the scopes around the children, and is NULL inside a function.
static void index_children(ts_debug_info *info, const ts_debug_node *parent, const char *prefix) {
    for (ts_debug_node *node = parent->child; node; node = node->sibling) {
        uint64_t tag = node->entry.tag;
        const char *name = node->entry.name ? ts_debug_name(info, node) : "";
        const char *whole = prefix && *prefix ? ts_format("%s%s", prefix, name) : name;
        const char *label = tag == CUDA_TAG_FUNCTION
                                ? ts_symbol_in_section(info->arena, info->module, node->entry.low)
                                : NULL;
        if (label)
            add_name(info, &info->functions, label, node);
        if (!prefix && ts_is_debug_variable(node))
            add_name(info, &info->local_names, name, node);
        else if (prefix && (tag == CUDA_TAG_VARIABLE || tag == CUDA_TAG_ENUMERATOR))
            add_name(info, &info->values, whole, node);
        else if (prefix && ts_is_named_debug_type(node) && !node->entry.is_declaration)
            add_name(info, &info->types, whole, node);
        if (!prefix || tag == CUDA_TAG_FUNCTION)
            index_children(info, node, NULL);
        else if (node->child && *name && tag != CUDA_TAG_ENUMERATION && tag != CUDA_TAG_UNIT)
            index_children(info, node, ts_format("%s::", whole));
        else
            index_children(info, node, prefix);
    }
}

static bool read_children(ts_debug_info *info, cuda_debug_unit *unit, ts_debug_node *parent,
                          int depth) {
    ts_debug_node **next = &parent->child;
    while (cuda_has_more(&unit->body)) {
        uint64_t offset = unit->body.at - unit->section.bytes;
        ts_debug_node read = {cuda_take_debug_entry(unit, &unit->body), parent, .offset = offset};
        if (!read.entry.tag)
            break;
        ts_debug_node *node = *next = ts_copy(info->arena, &read, sizeof read);
        *ts_map_at(info->arena, &info->nodes, &offset, sizeof offset) = node;
        if (depth > TS_PTX_MOST_NESTING ||
            (node->entry.has_children && !read_children(info, unit, node, depth + 1)))
            return false;
        next = &node->sibling;
    }
    return !unit->body.failed;
}

ts_debug_info *ts_read_debug_info(ts_arena *arena, const ts_ptx_module *module) {
    if (!module->is_debug)
        return NULL;
    ts_debug_info *info = TS_NEW(arena, ts_debug_info, 1);
    *info = (ts_debug_info){arena, module, ts_assemble_section(arena, module, ".debug_loc")};
    cuda_section section = ts_assemble_section(arena, module, ".debug_info");
    cuda_section abbreviations = ts_assemble_section(arena, module, ".debug_abbrev");
    TS_LIST(ts_debug_node *) roots = {0};
    for (cuda_reader all = cuda_read_section(section); cuda_has_more(&all);) {
        cuda_debug_unit unit;
        ts_debug_node *root = *TS_PUSH(ts_scratch, roots) = TS_NEW(arena, ts_debug_node, 1);
        if (!cuda_take_debug_unit(arena, section, abbreviations, &all, &unit) ||
            !read_children(info, &unit, root, 0))
            return NULL;
    }
    TS_EACH (root, roots) {
        index_children(info, *root, "");
        if ((*root)->child)
            *TS_PUSH(arena, info->units) = (*root)->child;
    }
    return roots.count ? info : NULL;
}
