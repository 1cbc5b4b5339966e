// Turns a function's statements into steps, whose operands are registers, numbers and places.
#include "ptx/flow.h"
#include "tools/translate/translation.h"

#include <string.h>

typedef struct {
    translation *module;
    translated_function *function;
    size_t index;
    translated_step *step;
} resolver;

static translated_type type_named(const char *name) {
    if (ts_equal(name, "pred"))
        return (translated_type){'p', 1};
    uint32_t size = ts_ptx_type_size(name);
    bool is_plain = size && !name[1 + strspn(name + 1, "0123456789")] && (*name != 'f' || size > 2);
    return (translated_type){(char)(!size ? 0 : is_plain ? *name : 'x'), size};
}

static translated_register **register_at(translated_function *function,
                                         const ts_ptx_variable *variable, const char *name) {
    char key[256];
    size_t length = strlen(name), kept = TS_MIN(length, sizeof key - sizeof(void *));
    memcpy(key, (const void *)&variable, sizeof(void *));
    // The declaration tells all but the end, which is a number or a component.
    memcpy(key + sizeof(void *), name + length - kept, kept);
    return (translated_register **)ts_map_at(ts_scratch, &function->registers_by_name, key,
                                             sizeof(void *) + kept);
}

translated_register *translate_register_named(translated_function *function, size_t statement,
                                              const char *name) {
    const ts_ptx_variable *variable =
        ts_ptx_find(&function->unit->ptx, function->ptx, statement, name);
    return variable ? *register_at(function, variable, name) : NULL;
}

static translated_value register_value(resolver *job, const ts_ptx_variable *variable,
                                       const char *name) {
    if (!type_named(variable->type).size)
        return (translated_value){VALUE_UNKNOWN, .text = name};
    translated_register **known = register_at(job->function, variable, name);
    if (!*known) {
        *known = TS_NEW(ts_scratch, translated_register, 1);
        **known = (translated_register){name, type_named(variable->type).size, .cpu = -1};
        *TS_PUSH(ts_scratch, job->function->registers) = *known;
    }
    return (translated_value){VALUE_REGISTER, .reg = *known};
}

static translated_value special_value(const char *name) {
    static const struct {
        const char *prefix, *base;
        size_t offset;
    } fields[] = {{"%tid.", "r14", offsetof(ts_ptx_thread, index)},
                  {"%ctaid.", "r15", offsetof(ts_ptx_tile, index)},
                  {"%ntid.", "r15", offsetof(ts_ptx_tile, size)},
                  {"%nctaid.", "r15", offsetof(ts_ptx_tile, grid)}};
    char axis = name[strlen(name) - 1];
    for (size_t index = 0; index < TS_COUNT(fields); index++)
        if (ts_starts_with(name, fields[index].prefix) && axis >= 'x' && axis <= 'z')
            return (translated_value){
                VALUE_MEMORY,
                .text =
                    ts_format("%zu(%%%s)", fields[index].offset + sizeof(uint32_t) * (axis - 'x'),
                              fields[index].base)};
    if (ts_equal(name, "%laneid"))
        return (translated_value){VALUE_MEMORY,
                                  .text = ts_format("%zu(%%r14)", offsetof(ts_ptx_thread, lane))};
    return (translated_value){VALUE_SPECIAL, .text = name + 1};
}

static const ts_ptx_variable *find(const resolver *job, const char *name) {
    return ts_ptx_find(&job->function->unit->ptx, job->function->ptx, job->index, name);
}

static translated_value symbol_value(resolver *job, translated_place *place) {
    if (place->kind == PLACE_CODE || place->kind == PLACE_SHARED)
        *TS_PUSH(ts_scratch, job->function->uses) = place;
    return (translated_value){VALUE_SYMBOL, .place = place};
}

static translated_value named_value(resolver *job, const char *name) {
    const char *dot = strchr(name, '.');
    const ts_ptx_variable *variable =
        find(job, dot ? ts_substring(ts_scratch, name, dot - name) : name);
    if (variable && ts_equal(variable->space, "reg")) {
        if (!dot || variable->vector)
            return register_value(job, variable, name);
        // A video instruction selects a part of it.
        translated_value whole =
            register_value(job, variable, ts_substring(ts_scratch, name, dot - name));
        whole.text = dot + 1;
        return whole;
    }
    const ts_ptx_function *ptx = job->function->ptx;
    const ts_ptx_statement *label = variable ? NULL : ts_ptx_find_label(ptx, job->index, name);
    if (label)
        return (translated_value){VALUE_LABEL, .number = label - ptx->statements.items};
    translated_place *place = variable ? translate_place_of(job->module, variable)
                                       : translate_function_named(job->function->unit, name);
    if (place)
        return symbol_value(job, place);
    if (*name == '%' && !variable)
        return special_value(name);
    return (translated_value){ts_equal(name, "_") ? VALUE_SINK : VALUE_UNKNOWN, .text = name};
}

// A literal has the precision that it is written in, and the instruction may want the other.
static int64_t float_bits(const ts_ptx_operand *literal, translated_type type) {
    bool is_single = !strncasecmp(literal->text + strspn(literal->text, "+-( "), "0f", 2);
    union {
        int64_t bits;
        float single;
        double real;
    } from = {literal->number}, to = {0};
    if (is_single && type.kind == 'f' && type.size == 8)
        to.real = from.single;
    else if (!is_single && type.size == 4)
        to.single = (float)from.real;
    else
        to = from;
    return to.bits;
}

static void add_value(resolver *job, translated_operand *into, const ts_ptx_operand *operand) {
    translated_value value = {VALUE_NUMBER};
    if (operand->name)
        value = named_value(job, operand->name);
    value.is_negated = operand->is_negated;
    value.number +=
        operand->kind == TS_PTX_FLOAT ? float_bits(operand, job->step->type) : operand->number;
    *TS_PUSH(ts_scratch, into->cells) = value;
}

// `name[index]` is an address, with the index counted in elements.
static void add_element(resolver *job, translated_operand *into, const ts_ptx_operand *operand) {
    const ts_ptx_variable *variable = find(job, operand->name);
    const ts_ptx_operand *index = operand->items.items;
    if (!variable || index->kind != TS_PTX_INTEGER) {
        TS_PUSH(ts_scratch, into->cells)->text = operand->text;
        return;
    }
    add_value(job, into, operand);
    into->cells.items[into->cells.count - 1].number +=
        index->number * ts_ptx_type_size(variable->type);
    into->is_address = !translate_is(job->step, "mov") && !translate_is(job->step, "cvta");
}

static void add_cells(resolver *job, translated_operand *into, const ts_ptx_operand *operand) {
    if (operand->kind == TS_PTX_ELEMENT) {
        add_element(job, into, operand);
        return;
    }
    const ts_ptx_variable *vector =
        operand->kind == TS_PTX_NAME && *operand->name != '%' ? find(job, operand->name) : NULL;
    if (vector && vector->vector && ts_equal(vector->space, "reg")) {
        for (uint32_t part = 0; part < TS_MIN(vector->vector, 4); part++)
            *TS_PUSH(ts_scratch, into->cells) =
                register_value(job, vector, ts_format("%s.%c", operand->name, "xyzw"[part]));
        return;
    }
    if (operand->kind <= TS_PTX_ADDRESS)
        add_value(job, into, operand);
    TS_EACH (item, operand->items)
        add_cells(job, into, item);
}

static void note_use(resolver *job, translated_value value, bool is_written) {
    if (value.kind != VALUE_REGISTER)
        return;
    // A guard may leave the old value, and wgmma adds to it.
    bool overwrites =
        is_written && !job->step->ptx->guard && !value.text && !translate_is(job->step, "wgmma");
    *TS_PUSH(ts_scratch, value.reg->uses) = (register_use){job->index, overwrites};
    value.reg->writes += is_written;
    value.reg->reads += !overwrites;
}

static void note_uses(resolver *job) {
    const translated_step *step = job->step;
    bool has_result = step->operands.count && ts_ptx_has_result(step->ptx);
    note_use(job, step->guard, false);
    for (size_t index = step->operands.count; index--;) {
        const translated_operand *operand = &step->operands.items[index];
        TS_EACH (cell, operand->cells) {
            note_use(job, *cell, !index && has_result && !operand->is_address);
            if (cell->kind == VALUE_SYMBOL && !operand->is_address && !translate_is(step, "call"))
                cell->place->is_address_taken = true;
        }
    }
}

static void add_target(resolver *job, uint32_t target) {
    translated_step *label = &job->function->steps[target];
    label->is_target = true;
    *TS_PUSH(ts_scratch, job->step->targets) = target;
}

static void find_targets(resolver *job) {
    const translated_step *step = job->step;
    const ts_ptx_function *ptx = job->function->ptx;
    bool is_table = translate_is(step, "brx");
    if ((!is_table && !translate_is(step, "bra")) || step->operands.count != 1U + is_table)
        return;
    translated_value label = translate_operand(step, is_table);
    if (label.kind != VALUE_LABEL)
        return;
    if (!is_table)
        add_target(job, label.number);
    else if ((size_t)label.number + 1 < ptx->statements.count)
        TS_EACH (each, ptx->statements.items[label.number + 1].operands) {
            const ts_ptx_statement *target =
                each->name ? ts_ptx_find_label(ptx, job->index, each->name) : NULL;
            if (target)
                add_target(job, target - ptx->statements.items);
        }
}

static void resolve_instruction(resolver *job) {
    translated_step *step = job->step;
    TS_EACH (modifier, step->ptx->modifiers) {
        translated_type type = type_named(*modifier);
        step->type = type.kind ? type : step->type;
        step->first_type = step->first_type.kind ? step->first_type : type;
    }
    if (step->ptx->guard) {
        step->guard = named_value(job, step->ptx->guard);
        step->guard.is_negated = step->ptx->is_guard_negated;
    }
    TS_EACH (operand, step->ptx->operands) {
        translated_operand *resolved = TS_PUSH(ts_scratch, step->operands);
        resolved->is_address = operand->kind == TS_PTX_ADDRESS;
        resolved->is_list = operand->kind == TS_PTX_LIST;
        add_cells(job, resolved, operand);
    }
    note_uses(job);
    find_targets(job);
    job->function->allocates_stack |= translate_is(step, "alloca");
    if (translate_is(step, "call"))
        TS_EACH (operand, step->operands)
            job->function->calls_pointers |=
                !operand->is_list && operand->cells.items->kind == VALUE_REGISTER;
}

// A loop reaches from a label to the last jump back to it.
static void find_loops(translated_function *function) {
    size_t count = function->ptx->statements.count;
    uint32_t *ends = TS_NEW(ts_scratch, uint32_t, count + 1);
    uint32_t *ending = TS_NEW(ts_scratch, uint32_t, count + 1);
    for (size_t index = 0; index < count; index++)
        TS_EACH (target, function->steps[index].targets)
            if (*target <= index)
                ends[*target] = index + 1;
    for (uint32_t index = 0, depth = 0; index < count; index++) {
        ending[ends[index]] += ends[index] != 0;
        depth += (ends[index] != 0) - (index ? ending[index] : 0);
        function->steps[index].loop_depth = depth;
    }
}

void translate_resolve(translation *module, translated_function *function) {
    const ts_ptx_function *ptx = function->ptx;
    function->steps = TS_NEW(ts_scratch, translated_step, ptx->statements.count + 1);
    for (size_t index = 0; index < ptx->statements.count; index++) {
        translated_step *step = &function->steps[index];
        step->ptx = &ptx->statements.items[index];
        if (step->ptx->kind == TS_PTX_INSTRUCTION)
            resolve_instruction(&(resolver){module, function, index, step});
    }
    find_loops(function);
}
