// Lays out a function's frame. From rbp down it has what stubs save, the cells, the registers'
// slots, the variables to which pointers can lead, the others, and the arguments of calls.
#include "tools/translate/debug.h"

#include <stdlib.h>

// A GPU has the same limit on a thread's local memory. Slots come on top.
enum { MOST_LOCAL_BYTES = 512 << 10, LARGEST_FRAME = 64 << 20 };

uint32_t translate_add_argument(uint32_t *total, uint64_t size) {
    uint32_t offset = translate_round_up(*total, size > 8 ? 16 : 8);
    *total = TS_MIN(offset + translate_round_up(size, 8), LARGEST_FRAME);
    return offset;
}

static void place_parameters(translation *module, translated_function *function,
                             ts_ptx_variables list, uint32_t *total) {
    enum { RETURN_ADDRESS_AND_RBP = 16 };
    TS_EACH (variable, list) {
        translated_place *place = translate_place_of(module, variable);
        int32_t offset = RETURN_ADDRESS_AND_RBP + (int32_t)translate_add_argument(
                                                      total, ts_ptx_variable_size(variable) ?: 1);
        translated_register *reg =
            place ? NULL : translate_register_named(function, 0, variable->name);
        if (place)
            place->offset = offset, place->alignment = TS_MIN(place->alignment, 16);
        else if (reg)
            reg->slot = offset, reg->has_place = true;
    }
}

static int32_t take(uint64_t *used, uint64_t size, uint64_t alignment) {
    uint64_t slack = alignment > 16 ? alignment - 16 : 0;
    *used = translate_round_up(*used + TS_MIN(size, LARGEST_FRAME) + slack,
                               alignment > 8 || size > 8 ? 16 : 8);
    return -(int32_t)TS_MIN(*used, LARGEST_FRAME);
}

static int by_end(const void *a, const void *b) {
    return TS_ORDER((*(translated_register *const *)a)->last,
                    (*(translated_register *const *)b)->last);
}

// The registers are in the order of their beginnings.
static void place_registers(translated_function *function, bool shares_slots, uint64_t *used) {
    __typeof__(function->registers) ending = function->registers;
    ending.items = ts_copy(ts_scratch, (void *)ending.items, ending.count * sizeof(void *));
    TS_SORT(ending, by_end);
    int32_t *free_slots = TS_NEW(ts_scratch, int32_t, ending.count);
    size_t ended = 0, free_count = 0;
    TS_EACH (each, function->registers) {
        translated_register *reg = *each;
        for (; shares_slots && ended < ending.count && ending.items[ended]->last < reg->first;
             ended++)
            if (ending.items[ended]->slot && !ending.items[ended]->has_place)
                free_slots[free_count++] = ending.items[ended]->slot;
        if (!reg->has_place)
            reg->slot = free_count && reg->size <= 8 ? free_slots[--free_count]
                                                     : take(used, TS_MAX(reg->size, 8), 8);
    }
}

static void place_kernel_parameters(translation *module, translated_function *function,
                                    bool shows_variables, uint64_t *used) {
    uint64_t offset = 0;
    TS_EACH (variable, function->ptx->parameters) {
        translated_place *place = translate_place_of(module, variable);
        if (!place)
            continue;
        offset = translate_round_up(offset, place->alignment);
        place->parameter_offset = offset;
        bool is_copied = shows_variables || place->is_address_taken;
        place->kind = is_copied ? PLACE_FRAME : PLACE_PARAMETERS;
        if (!place->local_count)
            place->offset = is_copied ? take(used, place->size, place->alignment) : (int64_t)offset;
        offset += place->size;
    }
}

// A function's parameters are where its caller puts them.
static void place_locals(translated_function *function, uint64_t *used) {
    TS_EACH (local, function->locals) {
        translated_place *place = (*local)->place;
        if (*local == place->locals && !place->offset)
            place->offset = take(used, place->size + 2 * place->margin, place->alignment) +
                            (int64_t)place->margin;
    }
}

// The variables of a scope are gone at its closing brace.
static void place_variables(translation *module, translated_function *function, uint64_t *used) {
    uint64_t outer[TS_PTX_MOST_NESTING + 1], now = *used;
    size_t depth = 0;
    TS_EACH (statement, function->ptx->statements) {
        if (statement->kind == TS_PTX_OPEN)
            outer[depth++] = now;
        if (statement->kind == TS_PTX_CLOSE && depth)
            now = outer[--depth];
        TS_EACH (variable, statement->variables) {
            translated_place *place = translate_place_of(module, variable);
            if (!place || place->kind != PLACE_FRAME)
                continue;
            if (!place->local_count)
                place->offset = take(&now, place->size, place->alignment);
            if (ts_equal(variable->space, "local"))
                function->local_bytes += TS_MIN(ts_ptx_variable_size(variable), LARGEST_FRAME);
        }
        *used = TS_MAX(*used, now);
    }
}

// A register that only ever holds one address in the frame needs no check where it is used.
static void find_frame_pointer(const translated_step *step) {
    bool adds = translate_is(step, "add") && step->operands.count == 3 &&
                translate_operand(step, 2).kind == VALUE_NUMBER;
    bool copies = (translate_is(step, "mov") ||
                   (translate_is(step, "cvta") && translate_has(step, "local"))) &&
                  step->operands.count == 2;
    if ((!adds && !copies) || step->type.size != 8 || step->type.kind == 'f' || step->ptx->guard ||
        step->operands.items[0].cells.count != 1 || step->operands.items[1].cells.count != 1)
        return;
    translated_register *result = translate_operand(step, 0).reg;
    translated_value source = translate_operand(step, 1);
    if (!result || result->writes != 1 || result->has_place)
        return;
    result->points_to = source.reg ? source.reg->points_to : source.place;
    result->points_at = (source.reg ? source.reg->points_at : source.number) +
                        (adds ? translate_operand(step, 2).number : 0);
    if (result->points_to && result->points_to->kind != PLACE_FRAME)
        result->points_to = NULL;
}

static uint32_t count_cells(translated_function *function) {
    uint32_t most = 0;
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        const translated_step *step = &function->steps[index];
        uint32_t cells = 0, outgoing = 0;
        TS_EACH (operand, step->operands)
            TS_EACH (cell, operand->cells) {
                cells += x86_needs_cell(operand, cell) + (cell->kind == VALUE_SPECIAL);
                if (operand->is_list)
                    translate_add_argument(&outgoing, x86_argument_size(*cell));
            }
        most = TS_MAX(most, cells);
        function->outgoing_size = TS_MAX(function->outgoing_size, translate_round_up(outgoing, 16));
        find_frame_pointer(step);
    }
    return most;
}

static bool gains_from_bounds(const translated_function *function, const translated_step *step) {
    bool may_repeat = step->loop_depth && (function->locals.count || !function->ptx->is_kernel);
    return translate_may_use_stack(function, step) && (may_repeat || translate_has(step, "local"));
}

// A pointer of unknown origin into local memory remembers the bounds that it was last found in.
static void place_bounds(translated_function *function, uint64_t *used) {
    enum { MOST = 8, SIZE = 16 };
    uint32_t count = 0;
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        const translated_step *step = &function->steps[index];
        if (!gains_from_bounds(function, step))
            continue;
        translated_value address = translate_operand(step, !translate_is(step, "st"));
        if (!address.reg || address.reg->bounds || address.reg->points_to ||
            (translate_origin(function, address) & TS_ORIGIN_KIND) == TS_FROM_LOCAL)
            continue;
        function->bounds = function->bounds ?: take(used, MOST * (uint64_t)SIZE, SIZE);
        address.reg->bounds = function->bounds + (int32_t)(count++ % MOST * SIZE);
    }
    function->bounds_count = TS_MIN(count, MOST);
}

ts_error translate_lay_out_frame(translation *module, translated_function *function) {
    const ts_ptx_function *ptx = function->ptx;
    bool shows_variables =
        module->has_lines && function->unit->ptx.is_debug && function->has_locations;
    uint64_t used = module->has_lines ? TS_LAYOUT_SLOT : X86_SAVED_REGISTERS;
    translate_find_locals(module, function);
    if (ptx->is_kernel) {
        place_kernel_parameters(module, function, shows_variables, &used);
    } else {
        uint32_t total = 0;
        place_parameters(module, function, ptx->results, &total);
        place_parameters(module, function, ptx->parameters, &total);
    }
    translate_find_lifetimes(function);
    debug_open_function(module, function);
    if (!module->has_lines)
        translate_choose_registers(function);
    function->cells = take(&used, (uint64_t)X86_CELL * count_cells(function), 16);
    translate_find_origins(function);
    if (!module->has_lines)
        place_bounds(function, &used);
    place_registers(function, !shows_variables, &used);
    place_locals(function, &used);
    place_variables(module, function, &used);
    debug_plan_function(function, &used);
    used = translate_round_up(used, 16) + function->outgoing_size;
    function->frame_size = used;
    if (function->local_bytes > MOST_LOCAL_BYTES || used >= LARGEST_FRAME)
        return ts_errorf("%s needs more than the %d KB of local memory that a thread can have. "
                         "Move its large arrays to global memory.",
                         ts_excerpt(ptx->name), MOST_LOCAL_BYTES >> 10);
    return NULL;
}
