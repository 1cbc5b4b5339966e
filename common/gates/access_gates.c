// An access gate keeps the address in %ts_value0, a size that varies in %ts_value1, and in %ts_q
// whether the thread may touch the armed span.
#include "gates/access_gates.h"

#include "base/map.h"
#include "gates/footprints.h"
#include "gates/late_stores.h"
#include "gates/prelude.h"
#include "model/floats.h"

#include <string.h>

// A register is known to hold a private address only if nothing else ever writes it.
typedef struct {
    uint32_t writes;
    bool is_private;
} pointer;

static pointer *pointer_named(ts_map *pointers, const char *name) {
    void **found = ts_map_at(ts_scratch, pointers, name, strlen(name));
    if (!*found)
        *found = TS_NEW(ts_scratch, pointer, 1);
    return *found;
}

static bool is_private(ts_map *pointers, const ts_ptx_operand *operand) {
    const pointer *pointer = operand->name ? pointer_named(pointers, operand->name) : NULL;
    return pointer && pointer->is_private && pointer->writes == 1;
}

static bool makes_private_address(const ts_ptx_statement *statement) {
    return ts_is_instruction(statement, "cvta") && statement->modifiers.count &&
           ts_space_named(statement->modifiers.items[0]) == TS_IN_PRIVATE;
}

// With -G each use of a local variable has a generic address. The optimiser may add the distance to
// another array to one, so there only a constant keeps it private.
static ts_map find_private_pointers(const ts_ptx_module *module, const ts_ptx_function *function) {
    ts_map pointers = {0};
    bool has_any = false;
    TS_EACH (statement, function->statements)
        has_any |= makes_private_address(statement);
    if (!has_any)
        return pointers;

    TS_EACH (statement, function->statements) {
        const ts_ptx_operand *result = statement->operands.items;
        if (statement->kind != TS_PTX_INSTRUCTION || !statement->operands.count)
            continue;
        if (result->kind == TS_PTX_NAME)
            pointer_named(&pointers, result->name)->writes++;
        TS_EACH (part, result->items)
            if (part->name)
                pointer_named(&pointers, part->name)->writes++;
    }
    TS_EACH (statement, function->statements) {
        const ts_ptx_operand *operands = statement->operands.items;
        if (statement->operands.count < 2 || operands[0].kind != TS_PTX_NAME)
            continue;
        bool keeps = ts_is_instruction(statement, "mov") ||
                     (ts_is_instruction(statement, "add") && statement->operands.count == 3 &&
                      (module->is_debug || operands[2].kind == TS_PTX_INTEGER));
        if (makes_private_address(statement) || (keeps && is_private(&pointers, &operands[1])))
            pointer_named(&pointers, operands[0].name)->is_private = true;
    }
    return pointers;
}

static const ts_ptx_variable *variable_of(const ts_gating *gating, size_t statement,
                                          const char *name) {
    if (!name)
        return NULL;
    // One element of a vector register is written `%v.x`.
    const char *dot = strchr(name, '.');
    return ts_ptx_find(gating->module, gating->function, statement,
                       dot ? ts_substring(ts_scratch, name, dot - name) : name);
}

static const ts_ptx_variable *register_of(const ts_gate *gate, const char *name) {
    const ts_ptx_variable *variable = variable_of(gate->gating, gate->statement, name);
    return variable && ts_equal(variable->space, "reg") ? variable : NULL;
}

// Sets a .b64 register to the bits of a register of any type, or to a symbol's address.
static void widen(ts_gate *gate, const char *destination, const char *name) {
    const ts_ptx_variable *variable = register_of(gate, name);
    uint32_t size = variable ? ts_ptx_type_size(variable->type) : sizeof(uint64_t);
    if (size == sizeof(uint64_t))
        ts_addf(&gate->text, "mov.b64 %s,%s;\n", destination, name);
    else if (size > sizeof(uint64_t))
        ts_addf(&gate->text, "mov.b128 {%s,%%ts_z},%s;\n", destination, name);
    else if (strchr("bus", *variable->type) && variable->type[1] != 'f')
        ts_addf(&gate->text, "cvt.u64.u%u %s,%s;\n", 8 * size, destination, name);
    else
        ts_addf(&gate->text,
                "{.reg .b%u %%ts_bits;mov.b%u %%ts_bits,%s;cvt.u64.u%u %s,%%ts_bits;}\n", 8 * size,
                8 * size, name, 8 * size, destination);
}

static void load_address(ts_gate *gate, const char *destination, const ts_ptx_operand *address) {
    const ts_ptx_variable *base = register_of(gate, address->name);
    if (!address->name) {
        ts_addf(&gate->text, "mov.b64 %s,%ld;\n", destination, address->number);
    } else if (base && ts_ptx_type_size(base->type) == sizeof(uint64_t)) {
        ts_addf(&gate->text, "add.s64 %s,%s,%ld;\n", destination, address->name, address->number);
    } else {
        widen(gate, destination, address->name);
        if (address->number)
            ts_addf(&gate->text, "add.s64 %s,%s,%ld;\n", destination, destination, address->number);
    }
}

// Sets a .b64 register to a number of bytes, from a register or a constant.
static void load_count(ts_gate *gate, const char *destination, const ts_ptx_operand *count) {
    if (count->name)
        widen(gate, destination, count->name);
    else
        ts_addf(&gate->text, "mov.b64 %s,%ld;\n", destination, count->number);
}

// The register has the size of the whole copy at first.
static void load_taken(ts_gate *gate, const char *destination, const ts_ptx_operand *taken) {
    const ts_ptx_variable *variable = register_of(gate, taken->name);
    if (variable && ts_equal(variable->type, "pred"))
        ts_addf(&gate->text, "selp.b64 %s,0,%s,%s;\n", destination, destination, taken->text);
    else
        load_count(gate, destination, taken);
}

static void load_size(ts_gate *gate, const ts_footprint *footprint) {
    load_count(gate, "%ts_value1", footprint->count);
    ts_addf(&gate->text, "mad.lo.u64 %%ts_value1,%%ts_value1,%u,%lu;\n", footprint->scale,
            footprint->detail.access.size);
    if (footprint->taken && footprint->detail.access.effect == TS_ACCESS_READ)
        load_taken(gate, "%ts_value1", footprint->taken);
}

static uint32_t armed_bit(ts_ptx_space space, bool is_read) {
    if (space == TS_IN_GENERIC)
        return is_read ? TS_ARMED_READS : TS_ARMED_WRITES;
    if (space == TS_IN_GLOBAL)
        return is_read ? TS_ARMED_GLOBAL_READS : TS_ARMED_GLOBAL_WRITES;
    return is_read ? TS_ARMED_SHARED_READS : TS_ARMED_SHARED_WRITES;
}

// Sets %ts_x to the global address or the shared offset, and %ts_y and %ts_z to its space's span.
// For a generic address, %ts_shared says which, and %ts_window is the shared address.
static void load_span(ts_gate *gate, ts_ptx_space space) {
    ts_text *text = &gate->text;
    if (space == TS_IN_GLOBAL) {
        ts_add(text, "mov.b64 %ts_x,%ts_value0;\n");
        ts_load_switch(gate, "v2.u64 {%ts_y,%ts_z}", TS_SWITCH(global));
    } else if (space != TS_IN_GENERIC) {
        ts_addf(text, "and.b64 %%ts_x,%%ts_value0,%d;\n", TS_SHARED_OFFSET_BITS);
        ts_load_switch(gate, "v2.u64 {%ts_y,%ts_z}", TS_SWITCH(shared));
    } else {
        const char *window = ts_has_clusters(gate->gating->module) ? "shared::cluster" : "shared";
        ts_addf(text,
                ".reg .pred %%ts_shared;.reg .b64 %%ts_window;\n"
                "isspacep.%s %%ts_shared,%%ts_value0;cvta.to.%s.u64 %%ts_window,%%ts_value0;\n"
                "and.b64 %%ts_x,%%ts_window,%d;selp.b64 %%ts_x,%%ts_x,%%ts_value0,%%ts_shared;\n"
                "selp.u32 %%ts_b,%zu,%zu,%%ts_shared;mov.u32 %%ts_a," TS_GATE_SWITCHES ";\n"
                "add.u32 %%ts_a,%%ts_a,%%ts_b;%sld.const.v2.u64 {%%ts_y,%%ts_z},[%%ts_a];\n",
                window, window, TS_SHARED_OFFSET_BITS, TS_SWITCH(shared), TS_SWITCH(global),
                gate->gating->module->is_debug ? "" : "add.u32 %ts_a,%ts_a,%ts_zero;");
    }
}

static void leave_unless_near(ts_gate *gate, const ts_footprint *footprint) {
    ts_text *text = &gate->text;
    const ts_ptx_statement *instruction =
        &gate->gating->function->statements.items[gate->statement];
    load_address(gate, "%ts_value0", footprint->address);
    if (footprint->count)
        load_size(gate, footprint);
    load_span(gate, footprint->detail.space);
    // The span grows downwards by the access's size, so that only the first byte has to be tested.
    if (footprint->count)
        ts_add(text, "sub.u64 %ts_y,%ts_y,%ts_value1;add.u64 %ts_z,%ts_z,%ts_value1;\n");
    else if (footprint->detail.access.size > 1)
        ts_addf(text, "sub.u64 %%ts_y,%%ts_y,%lu;add.u64 %%ts_z,%%ts_z,%lu;\n",
                footprint->detail.access.size - 1, footprint->detail.access.size - 1);
    ts_add(text, "sub.u64 %ts_y,%ts_x,%ts_y;");
    if (instruction->guard)
        ts_addf(text, "setp.lt.and.u64 %%ts_q,%%ts_y,%%ts_z,%s%s;\n",
                instruction->is_guard_negated ? "!" : "", instruction->guard);
    else
        ts_add(text, "setp.lt.u64 %ts_q,%ts_y,%ts_z;\n");
    if (footprint->count)
        ts_add(text, "setp.ne.and.u64 %ts_q,%ts_value1,0,%ts_q;\n");
    if (footprint->lanes)
        ts_addf(text, "mov.u32 %%ts_a,%%laneid;setp.lt.and.u32 %%ts_q,%%ts_a,%u,%%ts_q;\n",
                footprint->lanes);
    ts_leave_unless_any(gate, "%ts_q");
    ts_add(text, "selp.b32 %ts_slots,-1,0,%ts_q;\n");
}

// The bits that an instruction of this type takes from a constant.
static uint64_t constant_bits(const ts_ptx_operand *constant, const char *type) {
    if (constant->kind != TS_PTX_FLOAT || *type != 'f')
        return constant->number;
    ts_float_format written =
        strncasecmp(constant->text + strspn(constant->text, "+-( "), "0f", 2) ? TS_F64 : TS_F32;
    ts_float_format wanted = ts_ptx_type_size(type) == sizeof(double) ? TS_F64 : TS_F32;
    return written == wanted ? (uint64_t)constant->number
                             : ts_float_encode(wanted, ts_float_decode(written, constant->number));
}

typedef TS_LIST(ts_ptx_operand) elements;

// None if they cannot be told.
static elements elements_of(const ts_gate *gate, const ts_footprint *footprint) {
    elements found = {0};
    for (size_t i = 0; i < 2 && footprint->data[i]; i++) {
        const ts_ptx_operand *data = footprint->data[i];
        const ts_ptx_variable *whole = register_of(gate, data->name);
        if (data->kind == TS_PTX_VECTOR)
            TS_EACH (item, data->items)
                *TS_PUSH(ts_scratch, found) = *item;
        else if (whole && whole->vector && !strchr(data->name, '.'))
            for (uint32_t axis = 0; axis < TS_MIN(whole->vector, 4); axis++)
                TS_PUSH(ts_scratch, found)->name = ts_format("%s.%c", data->name, "xyzw"[axis]);
        else
            *TS_PUSH(ts_scratch, found) = *data;
    }
    TS_EACH (element, found)
        if (element->name ? !register_of(gate, element->name) || element->number
                          : footprint->detail.element_size > sizeof(uint64_t))
            return (elements){0};
    bool fits = found.count * footprint->detail.element_size <= TS_MOST_ACCESS_BYTES;
    return fits && found.count == footprint->detail.element_count ? found : (elements){0};
}

static void load_element(ts_gate *gate, const char *destination, const ts_ptx_operand *element,
                         const ts_footprint *footprint) {
    if (element->name)
        widen(gate, destination, element->name);
    else
        ts_addf(&gate->text, "mov.b64 %s,0x%lx;\n", destination,
                constant_bits(element, footprint->detail.access.type));
}

// Keeps the slot where the condition holds for an element of a vector that the rule watches.
static void test_vector(ts_gate *gate, const ts_footprint *footprint, elements stored,
                        uint32_t slot, const char *condition) {
    ts_add(&gate->text, "setp.ne.u32 %ts_q,0,0;\n");
    size_t bytes = offsetof(ts_gate_control, rules[slot].bytes);
    uint32_t size = footprint->detail.element_size;
    for (size_t i = 0; i < stored.count; i++) {
        load_element(gate, "%ts_value2", &stored.items[i], footprint);
        ts_addf(&gate->text,
                "%s\nld.global.u64 %%ts_y,[" TS_GATE_CONTROL "+%zu];\n"
                "ld.global.u64 %%ts_z,[" TS_GATE_CONTROL "+%zu];\n"
                "sub.u64 %%ts_y,%%ts_x,%%ts_y;add.u64 %%ts_y,%%ts_y,%zu;add.u64 %%ts_z,%%ts_z,%u;\n"
                "setp.lt.and.u64 %%ts_p,%%ts_y,%%ts_z,%%ts_match;or.pred %%ts_q,%%ts_q,%%ts_p;\n",
                condition, bytes + offsetof(ts_gate_span, low),
                bytes + offsetof(ts_gate_span, size), (i + 1) * size - 1, size - 1);
    }
    ts_keep_slot_if(gate, slot, "%ts_q");
}

static void test_conditions(ts_gate *gate, const ts_footprint *footprint, elements stored) {
    int effect = footprint->detail.access.effect;
    TS_EACH (wish, gate->gating->plan->wishes) {
        if (wish->kind != (effect == TS_ACCESS_READ ? TS_GATE_READ : TS_GATE_WRITE))
            continue;
        bool has_value = effect == TS_ACCESS_STORE && stored.count &&
                         wish->value_size == footprint->detail.element_size &&
                         wish->value_size <= sizeof(uint64_t);
        ts_gate_code code =
            ts_compile_wish(gate->gating, gate->statement, wish, has_value ? "%ts_value2" : NULL);
        bool uses_value = has_value && code.condition && strstr(code.condition, "%ts_value2");
        if (uses_value && stored.count > 1) {
            ts_list_code(gate, wish->slot, &code);
            const char *past = ts_begin_compiled(gate, wish->slot);
            test_vector(gate, footprint, stored, wish->slot, code.condition);
            ts_addf(&gate->text, "%s:\n", past);
            continue;
        }
        if (uses_value)
            load_element(gate, "%ts_value2", stored.items, footprint);
        ts_test_condition(gate, wish->slot, &code);
    }
    if (ts_site_of(gate)->code.count)
        ts_leave_unless_slots(gate);
}

// Makes a place of the address, and gives the size.
static const char *load_place(ts_gate *gate, const ts_footprint *footprint) {
    ts_text *text = &gate->text;
    if (footprint->detail.space == TS_IN_GENERIC)
        ts_addf(text,
                "or.b64 %%ts_window,%%ts_window,%lld;"
                "selp.b64 %%ts_value0,%%ts_window,%%ts_value0,%%ts_shared;\n",
                TS_SHARED_TAG);
    else if (footprint->detail.space != TS_IN_GLOBAL)
        ts_addf(text,
                "and.b64 %%ts_value0,%%ts_value0,0xffffffff;or.b64 %%ts_value0,%%ts_value0,%lld;\n",
                TS_SHARED_TAG);
    if (footprint->count)
        ts_add(text, "min.u64 %ts_y,%ts_value1,0x7fffffff;cvt.u32.u64 %ts_b,%ts_y;\n");
    return footprint->count ? "%ts_b" : ts_format("%lu", footprint->detail.access.size);
}

// Loads the record's values after the place and the size, and gives how many it has in all.
static uint32_t load_data(ts_gate *gate, const ts_footprint *footprint, elements stored) {
    uint32_t count = 1 + (footprint->count != NULL);
    if (footprint->source) {
        load_address(gate, "%ts_value2", footprint->source);
        ts_add(&gate->text, "mov.b64 %ts_value3,%ts_value1;\n");
        if (footprint->taken)
            load_taken(gate, "%ts_value3", footprint->taken);
        return count + 2;
    }
    TS_EACH (element, stored) {
        load_element(gate, ts_format("%%ts_value%u", count++), element, footprint);
        if (footprint->detail.element_size > sizeof(uint64_t))
            ts_addf(&gate->text, "mov.b64 %%ts_value%u,%%ts_z;\n", count++);
    }
    return count;
}

static const ts_access_detail *keep_detail(const ts_gating *gating, const ts_footprint *footprint,
                                           elements stored) {
    ts_arena *arena = gating->arena;
    ts_access_detail *detail = ts_copy(arena, &footprint->detail, sizeof *detail);
    detail->has_clusters = ts_has_clusters(gating->module);
    ts_access *access = &detail->access;
    access->operation = ts_keep(arena, access->operation);
    access->arithmetic = ts_keep(arena, access->arithmetic);
    access->type = ts_keep(arena, access->type);
    access->size = footprint->count ? 0 : access->size;
    if (detail->element_count != stored.count)
        access->effect = TS_ACCESS_UNKNOWN;
    detail->element_count = stored.count;
    return detail;
}

static void add_gate(ts_gating *gating, size_t statement, const ts_footprint *footprint,
                     size_t late) {
    bool is_read = footprint->detail.access.effect == TS_ACCESS_READ;
    ts_gate gate = ts_open_gate(gating, is_read ? TS_SITE_READ : TS_SITE_WRITE, statement);
    elements stored = elements_of(&gate, footprint);
    ts_site_of(&gate)->detail = keep_detail(gating, footprint, stored);

    ts_leave_unless_armed(&gate, armed_bit(footprint->detail.space, is_read));
    leave_unless_near(&gate, footprint);
    test_conditions(&gate, footprint, stored);
    uint32_t count = load_data(&gate, footprint, stored);
    ts_catch(&gate, load_place(&gate, footprint), count);
    if (late)
        ts_close_late_store(&gate, late);
    else
        ts_close_gate(&gate);
}

// Gives false if the address or the size has a form that no gate can follow.
static bool resolve(const ts_gating *gating, size_t statement, ts_map *pointers,
                    ts_footprint *footprint) {
    ts_ptx_space *space = &footprint->detail.space;
    const ts_ptx_operand *address = footprint->address, *source = footprint->source;
    if (*space == TS_IN_PRIVATE)
        return true;
    if (!address || address->kind != TS_PTX_ADDRESS || (source && source->kind != TS_PTX_ADDRESS))
        return false;
    const ts_ptx_variable *base = variable_of(gating, statement, address->name);
    if (*space == TS_IN_GENERIC && base)
        *space = pointers->root && is_private(pointers, address) ? TS_IN_PRIVATE
                                                                 : ts_space_named(base->space);
    return footprint->count || (footprint->detail.access.size && !source);
}

static uint32_t kinds_in(const ts_gated_module *gated, int space) {
    if (space == TS_IN_SHARED || space == TS_IN_CLUSTER)
        return gated->shared_kinds;
    return space == TS_IN_PRIVATE ? 0 : gated->kinds;
}

void ts_gate_accesses(ts_gating *gating) {
    const ts_ptx_function *function = gating->function;
    uint32_t *blind = &gating->gated->functions.items[gating->function_number].blind;
    ts_map pointers = find_private_pointers(gating->module, function);
    const size_t *late = ts_find_late_stores(gating);
    for (size_t i = 0; i < function->statements.count; i++) {
        if (function->statements.items[i].kind != TS_PTX_INSTRUCTION)
            continue;
        ts_footprints all = ts_footprints_of(&function->statements.items[i]);
        *blind |= all.blind;
        for (ts_footprint *footprint = all.items; footprint < all.items + all.count; footprint++) {
            bool is_read = footprint->detail.access.effect == TS_ACCESS_READ;
            uint32_t kind = 1U << (is_read ? TS_GATE_READ : TS_GATE_WRITE);
            if (!resolve(gating, i, &pointers, footprint))
                *blind |= kind;
            else if (kinds_in(gating->gated, footprint->detail.space) & kind)
                add_gate(gating, i, footprint, late[i]);
        }
    }
}
