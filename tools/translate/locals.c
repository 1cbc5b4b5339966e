// Finds a function's local variables, and moves them apart.
//
// nvcc puts all of them into one *depot*, and forms a pointer to each by adding its offset to %SP
// or %SPL. A pointer into the middle of one is a second addition. So those offsets are where
// variables begin. With -G, the debug information also says where they end. Each then gets a margin
// on both sides, so that an overrun meets no other even if its pointer's origin is unknown.
#include "tools/translate/debug.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDEST_MARGIN = 512, MOST_LOCALS = 1 << 14 };

typedef TS_LIST(translated_local) local_list;

typedef struct {
    translated_place *place;
    const translated_register *pointers[2]; // %SPL and %SP
    TS_LIST(int64_t *) offsets;             // All that the code adds to them.
    local_list parts;
} depot;

static bool is_pointer(const depot *it, const translated_register *reg) {
    return reg && (reg == it->pointers[0] || reg == it->pointers[1]);
}

static bool is_plain(const translated_step *step, const char *name, size_t count) {
    return translate_is(step, name) && step->type.size == 8 && x86_has_scalars(step, count) &&
           !step->ptx->guard;
}

static bool sets_pointer(depot *it, const translated_step *step) {
    bool is_generic = is_plain(step, "cvta", 2) && translate_has(step, "local");
    if (!is_generic && !is_plain(step, "mov", 2))
        return false;
    translated_value to = translate_operand(step, 0), from = translate_operand(step, 1);
    if (it->pointers[is_generic] || to.reg->writes != 1 || from.number ||
        !ts_equal(to.reg->name, is_generic ? "%SP" : "%SPL") ||
        !(is_generic ? is_pointer(it, from.reg) : from.place == it->place))
        return false;
    it->pointers[is_generic] = to.reg;
    return true;
}

// False if the step uses the depot in a way that nvcc does not.
static bool note_offsets(depot *it, translated_step *step) {
    if (sets_pointer(it, step))
        return true;
    if (is_plain(step, "add", 3) && is_pointer(it, translate_operand(step, 1).reg)) {
        translated_value *offset = step->operands.items[2].cells.items;
        *TS_PUSH(ts_scratch, it->offsets) = &offset->number;
        *TS_PUSH(ts_scratch, it->parts) = (translated_local){it->place, offset->number};
        return offset->kind == VALUE_NUMBER && (uint64_t)offset->number < it->place->size;
    }
    TS_EACH (operand, step->operands)
        TS_EACH (cell, operand->cells) {
            if (cell->place == it->place || (is_pointer(it, cell->reg) && !operand->is_address))
                return false;
            if (is_pointer(it, cell->reg))
                *TS_PUSH(ts_scratch, it->offsets) = &cell->number;
        }
    return true;
}

// Of those that begin together, the largest comes first.
static int by_offset(const void *a, const void *b) {
    const translated_local *left = a, *right = b;
    return TS_ORDER(left->declared_offset, right->declared_offset)
               ?: TS_ORDER(right->size, left->size);
}

// Variables that share space become one. One of unknown size reaches to the next.
static local_list find_extents(local_list parts, uint64_t whole) {
    local_list kept = {0};
    TS_SORT(parts, by_offset);
    TS_EACH (part, parts) {
        translated_local *last = kept.count ? &kept.items[kept.count - 1] : NULL;
        uint64_t distance = last ? part->declared_offset - last->declared_offset : 0;
        if (last && (!distance || distance < last->size)) {
            last->size = TS_MAX(last->size, distance + part->size);
            continue;
        }
        if (last && !last->size)
            last->size = distance;
        *TS_PUSH(ts_scratch, kept) = *part;
    }
    TS_EACH (part, kept)
        if (!part->size || part->size > whole - part->declared_offset)
            part->size = whole - part->declared_offset;
    return kept;
}

static uint64_t margin_for(const translated_place *place, uint64_t size) {
    return translate_round_up(TS_MIN(size ?: 1, WIDEST_MARGIN),
                              TS_MAX(place->alignment, TS_LOCAL_GRANULE));
}

static const translated_local *search(const translated_place *place, int64_t offset,
                                      bool is_declared) {
    size_t low = 0, high = place->local_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        const translated_local *local = &place->locals[middle];
        if ((int64_t)(is_declared ? local->declared_offset : local->offset) <= offset)
            low = middle;
        else
            high = middle;
    }
    return high ? &place->locals[low] : NULL;
}

const translated_local *translate_local_at(const translated_place *place, int64_t offset) {
    return search(place, offset, false);
}

int64_t translate_moved_offset(const translated_place *place, int64_t declared) {
    const translated_local *local = search(place, declared, true);
    return local ? (int64_t)(declared + local->offset - local->declared_offset) : declared;
}

static void adopt(translated_function *function, translated_place *place, local_list parts) {
    place->locals = parts.items;
    place->local_count = parts.count;
    TS_EACH (part, parts) {
        part->number = function->locals.count;
        *TS_PUSH(ts_scratch, function->locals) = part;
    }
}

static void spread(translated_place *place, local_list parts) {
    uint64_t added = 0;
    TS_EACH (part, parts) {
        part->margin = margin_for(place, part->size);
        part->offset = part->declared_offset + added + part->margin;
        added += 2 * part->margin;
    }
    place->size += added;
}

static bool split(translation *module, translated_function *function, translated_place *place) {
    depot it = {place};
    for (size_t index = 0; index < function->ptx->statements.count; index++)
        if (!note_offsets(&it, &function->steps[index]))
            return false;
    debug_locals described = debug_locals_in(module, place);
    TS_EACH (each, described)
        if (each->declared_offset < place->size)
            *TS_PUSH(ts_scratch, it.parts) = *each;
    local_list parts = find_extents(it.parts, place->size);
    if (parts.count > MOST_LOCALS)
        return false;
    spread(place, parts);
    adopt(function, place, parts);
    TS_EACH (offset, it.offsets)
        **offset = translate_moved_offset(place, **offset);
    function->depot = place;
    return true;
}

static void add_whole(translated_function *function, translated_place *place, bool has_margin) {
    local_list parts = {0};
    *TS_PUSH(ts_scratch, parts) = (translated_local){place, .size = place->size};
    if (has_margin)
        parts.items->margin = place->margin = margin_for(place, place->size);
    adopt(function, place, parts);
}

static void add_parameters(translation *module, translated_function *function,
                           ts_ptx_variables list) {
    TS_EACH (variable, list) {
        translated_place *place = translate_place_of(module, variable);
        if (place && place->is_address_taken)
            add_whole(function, place, function->ptx->is_kernel);
    }
}

void translate_find_locals(translation *module, translated_function *function) {
    add_parameters(module, function, function->ptx->results);
    add_parameters(module, function, function->ptx->parameters);
    TS_EACH (statement, function->ptx->statements)
        TS_EACH (variable, statement->variables) {
            translated_place *place = translate_place_of(module, variable);
            if (!place || place->kind != PLACE_FRAME ||
                !(ts_equal(variable->space, "local") || place->is_address_taken))
                continue;
            bool may_split = ts_starts_with(place->name, "__local_depot") && !function->has_depot;
            function->has_depot |= may_split;
            if (!may_split || !split(module, function, place))
                add_whole(function, place, true);
        }
}

// The granules count down from the frame pointer, as the variables do.
static void write_map(ts_text *out, const translated_function *function) {
    ts_text map = {0};
    int64_t top = 0, next = 0;
    for (size_t first = 0; first < function->locals.count;) {
        const translated_place *place = function->locals.items[first]->place;
        first += place->local_count;
        for (size_t index = place->local_count; index-- && place->offset < 0;) {
            const translated_local *local = &place->locals[index];
            int64_t start = place->offset + (int64_t)local->offset;
            int64_t high = (start + (int64_t)(local->size + local->margin)) & -TS_LOCAL_GRANULE;
            int64_t low =
                (start - (int64_t)local->margin + TS_LOCAL_GRANULE - 1) & -TS_LOCAL_GRANULE;
            top = top ?: high;
            next = next ?: high;
            // Whatever lies between two is left to the runtime.
            ts_addf(&map, ".fill %" PRId64 ", 2, %u\n", (next - low) / TS_LOCAL_GRANULE,
                    local->number);
            next = low;
        }
    }
    ts_addf(out, ".quad %" PRId64 ", %" PRId64 "\n%s", top, (top - next) / TS_LOCAL_GRANULE,
            ts_string(&map));
}

const char *translate_write_locals(translation *module, const translated_function *function) {
    if (!function->locals.count && !function->allocates_stack)
        return ".Lno_locals";
    ts_text *out = &module->data;
    uint32_t number = function->number;
    TS_EACH (each, function->locals)
        if ((*each)->name)
            ts_addf(&module->read_only, ".Llocal%u_%u: .string %s\n", number, (*each)->number,
                    translate_quoted((*each)->name));
    ts_addf(&module->read_only, ".Lowner%u: .string %s\n", number,
            translate_quoted(function->ptx->name));
    ts_addf(out, ".balign 8\n.Llocals%u:\n", number);
    TS_EACH (each, function->locals) {
        const translated_local *local = *each;
        int64_t alignment = (int64_t)local->place->alignment;
        ts_addf(out,
                ".quad %" PRId64 ", %" PRId64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %s, %s\n",
                local->place->offset + (alignment > 16 ? alignment - 16 : 0),
                alignment > 16 ? -alignment : -1, local->offset, local->size, local->margin,
                local->name ? ts_format(".Llocal%u_%u", number, local->number) : "0",
                local->shape ?: "0, 0, 0, 0, 0");
    }
    ts_addf(out, ".Lframe%1$u: .quad .Llocals%1$u, .Lowner%1$u\n.long %2$zu, %3$u\n", number,
            function->locals.count,
            function->allocates_stack ? function->frame_size - function->outgoing_size : 0);
    write_map(out, function);
    return ts_format(".Lframe%u", number);
}
