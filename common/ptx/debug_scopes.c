// Labels stand for addresses, so ranges are ranges of statements here. Whatever is worked out for a
// function, a scope or a variable is kept, because a catch asks again at each of its sites.
#include "ptx/debug_scopes.h"

#include "ptx/debug_sections.h"
#include "ptx/flow.h"
#include "ptx/homes.h"

enum { OP_ADDRESS = 0x03, OP_PLUS_CONSTANT = 0x23, OP_REGISTER = 0x90 };

typedef struct ts_debug_body {
    const ts_ptx_function *function;
    ts_debug_node *node;
    ts_map labels; // Their statements.
    bool is_followed;
    cuda_ptx flow; // Empty if that failed.
} ts_debug_body;

typedef struct ts_debug_range {
    size_t first, past;
} ts_debug_range;

typedef struct ts_debug_homes {
    bool is_known;
    cuda_location_list list;
    ts_map others; // The homes that are not registers, by their names in the list.
    cuda_home_changes changes;
} ts_debug_homes;

static ts_debug_body *body_of(ts_debug_info *info, const ts_ptx_function *function) {
    void **known = ts_map_at(info->arena, &info->bodies, &function->begin, sizeof function->begin);
    if (*known)
        return *known;
    ts_debug_body *body = TS_NEW(info->arena, ts_debug_body, 1);
    body->function = function;
    TS_EACH (statement, function->statements)
        if (statement->kind == TS_PTX_LABEL) {
            *ts_map_at(info->arena, &body->labels, statement->name, strlen(statement->name)) =
                statement;
            body->node = body->node ?: ts_debug_find(info, &info->functions, statement->name);
        }
    return *known = body;
}

// SIZE_MAX for anything but a label of this function.
static size_t statement_at(const ts_debug_place *place, uint64_t address) {
    ts_debug_body *body = place->body;
    const char *name = ts_symbol_in_section(ts_scratch, place->info->module, address) ?: "";
    const ts_ptx_statement *label =
        *ts_map_at(place->info->arena, &body->labels, name, strlen(name));
    return label ? (size_t)(label - body->function->statements.items) : SIZE_MAX;
}

static bool holds(const ts_debug_place *place, ts_debug_node *scope) {
    if (!scope->range) {
        ts_debug_range range = {statement_at(place, scope->entry.low),
                                statement_at(place, scope->entry.high)};
        scope->range = ts_copy(place->info->arena, &range, sizeof range);
    }
    return scope->range->first <= place->statement && place->statement < scope->range->past;
}

// As in GDB, the contents of a block that has no code belong to the scope around it.
static bool is_transparent(const ts_debug_node *node) {
    return node->entry.tag == CUDA_TAG_BLOCK && !node->entry.low && !node->entry.has_ranges;
}

static ts_debug_node *inner_scope(const ts_debug_place *place, const ts_debug_node *outer) {
    ts_debug_node *found = NULL;
    for (ts_debug_node *node = outer->child; node && !found; node = node->sibling)
        if (is_transparent(node))
            found = inner_scope(place, node);
        else if (node->entry.tag == CUDA_TAG_BLOCK || node->entry.tag == CUDA_TAG_INLINED_CALL)
            found = node->entry.has_ranges || holds(place, node) ? node : NULL;
    return found;
}

static void add_frames(ts_debug_place *place, ts_debug_node *function) {
    ts_debug_frame frame = {function, function};
    ts_debug_node *inner;
    while ((inner = inner_scope(place, frame.scope)) && inner->entry.tag == CUDA_TAG_BLOCK &&
           !inner->entry.has_ranges)
        frame.scope = inner;
    // NVIDIA's compilers write no scope in pieces, and it is not known whether one holds the place.
    if (inner && !inner->entry.has_ranges)
        add_frames(place, inner);
    if (!inner || place->frames.count)
        *TS_PUSH(ts_scratch, place->frames) = frame;
}

ts_debug_place ts_debug_place_at(ts_debug_info *info, const ts_ptx_function *function,
                                 size_t statement) {
    while (statement < function->statements.count &&
           function->statements.items[statement].kind != TS_PTX_INSTRUCTION)
        statement++;
    ts_debug_place place = {info, body_of(info, function), statement};
    if (place.body->node)
        add_frames(&place, place.body->node);
    return place;
}

static ts_debug_node *find_child(ts_debug_info *info, const ts_debug_node *scope, const char *name,
                                 bool is_type) {
    ts_debug_node *found = NULL;
    for (ts_debug_node *node = scope->child; node && !found; node = node->sibling)
        if (is_transparent(node) || (!is_type && node->entry.tag == CUDA_TAG_ENUMERATION))
            found = find_child(info, node, name, is_type);
        else if (is_type ? ts_is_named_debug_type(node)
                         : ts_is_debug_variable(node) || node->entry.tag == CUDA_TAG_ENUMERATOR)
            found = ts_equal(ts_debug_name(info, node), name) ? node : NULL;
    return found;
}

ts_debug_node *ts_find_local(ts_debug_info *info, ts_debug_frame frame, const char *name,
                             bool is_type) {
    for (ts_debug_node *scope = frame.scope;; scope = scope->parent) {
        ts_debug_node *found = find_child(info, scope, name, is_type);
        // Only the origin of an inlined call has its static variables.
        if (!found && scope->entry.origin)
            found = find_child(info, ts_debug_origin(info, scope), name, is_type);
        if (found || scope == frame.function)
            return found;
    }
}

// The digits of a register's number, in base 256, spell its name.
static ts_ptx_home decode_home(ts_debug_info *info, cuda_reader code) {
    ts_ptx_home home = {TS_PTX_UNKNOWN_HOME};
    uint64_t operation = cuda_take_fixed(&code, 1);
    if (operation == OP_REGISTER) {
        char *name = TS_NEW(info->arena, char, sizeof(uint64_t) + 1) + sizeof(uint64_t);
        for (uint64_t number = cuda_take_leb128(&code, false); number; number >>= 8)
            *--name = (char)number;
        home = (ts_ptx_home){TS_PTX_IN_REGISTER, name};
    } else if (operation == OP_ADDRESS) {
        home.kind = TS_PTX_IN_MEMORY;
        home.name = ts_symbol_in_section(info->arena, info->module, cuda_take_fixed(&code, 8));
        if (cuda_has_more(&code)) {
            code.failed = cuda_take_fixed(&code, 1) != OP_PLUS_CONSTANT;
            home.number = cuda_take_leb128(&code, false);
        }
    }
    return code.failed || cuda_has_more(&code) || !home.name ? (ts_ptx_home){0} : home;
}

static void add_listed(ts_debug_info *info, ts_debug_homes *homes, ts_debug_range range,
                       cuda_reader code) {
    ts_ptx_home home = decode_home(info, code);
    const char *name = home.name;
    if (home.kind != TS_PTX_IN_REGISTER) {
        ts_text digits = {0};
        ts_add(&digits, "#");
        while (cuda_has_more(&code) && !home.name)
            ts_addf(&digits, "%02lx", cuda_take_fixed(&code, 1));
        name = ts_keep(info->arena,
                       ts_format("%s%s+%lu", ts_string(&digits), home.name ?: "", home.number));
        *ts_map_at(info->arena, &homes->others, name, strlen(name)) =
            ts_copy(info->arena, &home, sizeof home);
    }
    *TS_PUSH(info->arena, homes->list) = (cuda_listed_home){range.first, range.past, name};
}

static bool read_list(const ts_debug_place *place, uint64_t offset, ts_debug_homes *homes) {
    cuda_reader reader = cuda_read_section(place->info->location_lists);
    cuda_take_part(&reader, offset);
    for (;;) {
        uint64_t first = cuda_take_fixed(&reader, 8), past = cuda_take_fixed(&reader, 8);
        if (!first && !past)
            return !reader.failed;
        ts_debug_range range = {statement_at(place, first), statement_at(place, past)};
        if (range.first == SIZE_MAX || range.past == SIZE_MAX)
            return false;
        add_listed(place->info, homes, range, cuda_take_part(&reader, cuda_take_fixed(&reader, 2)));
    }
}

static const cuda_ptx *flow_of(const ts_debug_place *place) {
    ts_debug_body *body = place->body;
    if (!body->is_followed && !cuda_follow_ptx(place->info->arena, body->function, &body->flow))
        body->flow = (cuda_ptx){0};
    body->is_followed = true;
    return body->flow.steps.count ? &body->flow : NULL;
}

static const ts_debug_homes *homes_of(const ts_debug_place *place, ts_debug_node *variable) {
    if (variable->homes)
        return variable->homes;
    ts_debug_homes *homes = TS_NEW(place->info->arena, ts_debug_homes, 1);
    cuda_attribute location = variable->entry.location;
    if (location.form == CUDA_BLOCK)
        add_listed(place->info, homes, (ts_debug_range){0, SIZE_MAX}, location.block);
    const cuda_ptx *flow = flow_of(place);
    homes->is_known =
        flow && (location.form == CUDA_BLOCK || read_list(place, location.number, homes));
    if (homes->is_known)
        homes->changes = cuda_trace_homes(place->info->arena, flow, homes->list);
    return variable->homes = homes;
}

static ts_ptx_home declared(const ts_debug_place *place, ts_ptx_home home) {
    if (!home.name || (home.kind == TS_PTX_IN_REGISTER && cuda_index_named(home.name).kind))
        return home;
    home.declaration =
        ts_ptx_find(place->info->module, place->body->function, place->statement, home.name);
    bool fits = home.declaration &&
                ts_equal(home.declaration->space, "reg") == (home.kind == TS_PTX_IN_REGISTER);
    return fits ? home : (ts_ptx_home){TS_PTX_UNKNOWN_HOME};
}

static cuda_home_change change_at(cuda_home_changes changes, size_t statement) {
    size_t low = TS_COUNT_LEADING(each, changes, each->statement <= statement);
    return low ? changes.items[low - 1] : (cuda_home_change){0};
}

static ts_ptx_home home_named(const ts_debug_place *place, const ts_debug_homes *homes,
                              const char *name) {
    ts_map others = homes->others;
    if (*name != '#')
        return declared(place, (ts_ptx_home){TS_PTX_IN_REGISTER, name});
    const ts_ptx_home *other = *ts_map_at(place->info->arena, &others, name, strlen(name));
    return other ? declared(place, *other) : (ts_ptx_home){TS_PTX_UNKNOWN_HOME};
}

static ts_ptx_home proven_home(const ts_debug_place *place, const ts_debug_homes *homes) {
    const char *listed = NULL;
    TS_EACH (entry, homes->list)
        if (entry->first <= place->statement && place->statement < entry->past)
            listed = entry->home;
    ts_strings proven = change_at(homes->changes, place->statement).homes;
    ts_ptx_home best = {listed && proven.count ? TS_PTX_UNKNOWN_HOME : TS_PTX_NO_HOME};
    for (size_t index = 0; listed && index < proven.count; index++) {
        ts_ptx_home home = home_named(place, homes, proven.items[index]);
        if (home.kind && (!best.kind || ts_equal(proven.items[index], listed)))
            best = home;
    }
    return best;
}

// A variable with one register holds nothing until that has been written.
static bool is_unwritten(const ts_debug_place *place, const ts_debug_homes *homes) {
    return !change_at(homes->changes, place->statement).is_always_assigned;
}

static ts_ptx_home constant_home(cuda_attribute constant) {
    size_t size = constant.block.end - constant.block.at;
    if (size > sizeof constant.number)
        return (ts_ptx_home){TS_PTX_UNKNOWN_HOME};
    return (ts_ptx_home){TS_PTX_IN_CONSTANT,
                         .number = size ? cuda_take_fixed(&constant.block, size) : constant.number};
}

ts_ptx_home ts_debug_home(const ts_debug_place *place, ts_debug_node *variable) {
    cuda_attribute location = variable->entry.location;
    if (!location.form) {
        const cuda_debug_entry *origin = &ts_debug_origin(place->info, variable)->entry;
        if (variable->entry.constant.form || origin->constant.form)
            return constant_home(variable->entry.constant.form ? variable->entry.constant
                                                               : origin->constant);
        // A variable outside any function may be defined in another module.
        bool is_local = variable->parent && variable->parent->entry.tag != CUDA_TAG_UNIT;
        return (ts_ptx_home){is_local && !origin->location.form && !origin->is_declaration
                                 ? TS_PTX_NO_HOME
                                 : TS_PTX_UNKNOWN_HOME};
    }
    ts_ptx_home only = {TS_PTX_UNKNOWN_HOME};
    if (location.form == CUDA_BLOCK) {
        only = declared(place, decode_home(place->info, location.block));
        if (only.kind != TS_PTX_IN_REGISTER)
            return only;
    }
    const ts_debug_homes *homes = homes_of(place, variable);
    if (!homes->is_known)
        return (ts_ptx_home){TS_PTX_UNKNOWN_HOME};
    if (location.form != CUDA_BLOCK)
        return proven_home(place, homes);
    return is_unwritten(place, homes) ? (ts_ptx_home){TS_PTX_NO_HOME} : only;
}
