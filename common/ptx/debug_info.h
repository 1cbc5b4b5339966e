// The DWARF that a debug build keeps in its PTX, as a tree with an index of its names.
#pragma once

#include "code/debug_entries.h"
#include "ptx/parser.h"
#include "tilescope/type.h"

typedef struct ts_debug_node {
    cuda_debug_entry entry;
    struct ts_debug_node *parent, *child, *sibling;
    size_t offset; // In the section.
    // What has been worked out so far.
    const ts_type *type;
    const struct ts_debug_range *range;
    const struct ts_debug_homes *homes;
} ts_debug_node;

typedef struct {
    ts_arena *arena;
    const ts_ptx_module *module;
    cuda_section location_lists;
    TS_LIST(ts_debug_node *) units;
    ts_map nodes;     // By offset.
    ts_map functions; // By the label at which each begins.
    // By name, with its scopes. Values are variables and enumerators outside any function.
    ts_map values, types;
    ts_map local_names; // Those of all functions' variables.
    ts_map bodies;      // For debug_scopes.c.
} ts_debug_info;

// NULL when the module has none, or it cannot be read. All that follows from it is kept in `arena`.
ts_debug_info *ts_read_debug_info(ts_arena *arena, const ts_ptx_module *module);

// These give NULL for none.
ts_debug_node *ts_debug_node_at(ts_debug_info *info, uint64_t offset);
ts_debug_node *ts_debug_find(ts_debug_info *info, ts_map *index, const char *name);
// The node that has the name and type of an inlined or separately defined one, or else itself.
ts_debug_node *ts_debug_origin(ts_debug_info *info, ts_debug_node *node);
// As the source spells it, or "".
const char *ts_debug_name(ts_debug_info *info, ts_debug_node *node);

bool ts_is_debug_variable(const ts_debug_node *node);
bool ts_is_named_debug_type(const ts_debug_node *node);
