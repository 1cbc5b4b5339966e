// Decides what each floating-point operation must be tested for: a NaN or an infinity that it makes
// of operands that had none, and one in an operand that no gate has seen before. An operand has
// been seen if an operation made it, or if an earlier use of it lies on every way to this one.
#include "gates/float_gates.h"

#include "gates/float_runs.h"

typedef struct {
    const ts_register *named;
    size_t statement;
} use;

typedef struct {
    ts_float_gating floats;
    size_t *seen_at;              // By register: 1 more than the statement that tested it, or 0.
    const ts_register **original; // By register: the one of which it is a plain copy, or NULL.
    // The rest is for one function.
    TS_LIST(use) seen; // In order.
    size_t latest_target;
    size_t latest_wgmma;
    ts_float_operations operations;
} planner;

static const ts_ptx_statement *statement_at(const planner *state, size_t index) {
    return &state->floats.gating->function->statements.items[index];
}

static bool was_seen(const planner *state, const ts_register *named) {
    size_t seen_at = named ? state->seen_at[named->number] : 0;
    return seen_at && (named->writes == 1 || seen_at > state->latest_target);
}

static unsigned unreported_in(const planner *state, const ts_register *named) {
    if (was_seen(state, named) || was_seen(state, state->original[named->number]))
        return 0;
    return state->floats.origins->origins[named->number] & state->floats.kinds;
}

static void note_seen(planner *state, const ts_register *named, size_t statement) {
    if (!named || was_seen(state, named))
        return;
    state->seen_at[named->number] = statement + 1;
    *TS_PUSH(ts_scratch, state->seen) = (use){named, statement};
}

static void enter_label(planner *state, size_t label) {
    size_t entered_from = state->floats.function->flow.entered_from[label];
    state->latest_target = label;
    while (state->seen.count && state->seen.items[state->seen.count - 1].statement >= entered_from)
        state->seen_at[state->seen.items[--state->seen.count].named->number] = 0;
}

static bool moves_only_seen(const planner *state, size_t index) {
    const ts_ptx_statement *move = statement_at(state, index);
    uint32_t moved = ts_moved_operands(move);
    if (!moved || move->guard)
        return false;
    for (size_t k = 1; k < TS_MIN(move->operands.count, 3); k++)
        if (moved >> k & 1 && ts_kind_of_constant(&move->operands.items[k]) == TS_NANS)
            return false;
    TS_EACH_MENTION (source, &state->floats.function->flow, index)
        if (source->operand < 3 && moved >> source->operand & 1 &&
            unreported_in(state, source->named))
            return false;
    return true;
}

static void note_writes(planner *state, size_t index) {
    const ts_data_flow *flow = &state->floats.function->flow;
    const ts_ptx_statement *statement = statement_at(state, index);
    bool is_seen =
        moves_only_seen(state, index) || (state->floats.function->operations[index] &&
                                          !statement->guard && !ts_moved_operands(statement));
    TS_EACH_MENTION (mention, flow, index) {
        if (!mention->is_written)
            continue;
        state->seen_at[mention->named->number] = 0;
        if (is_seen && unreported_in(state, mention->named))
            note_seen(state, mention->named, index);
    }
    const ts_register *result = ts_only_result(flow, index);
    if (!result || result->writes != 1 || statement->guard || statement->operands.count != 2 ||
        !ts_is_one_of(statement->name, "mov neg abs"))
        return;
    const ts_register *source = ts_register_at(flow, index, &statement->operands.items[1]);
    if (source && source->writes == 1 && source->last_write < statement &&
        ts_equal(source->variable->space, "reg"))
        state->original[result->number] = state->original[source->number] ?: source;
}

static const char *copy_at(planner *state, uint32_t offset, uint32_t size, const char *name) {
    const char *copy = ts_new_temporary(&state->floats.temporaries, size);
    ts_insert_text(state->floats.gating, offset,
                   ts_format("\nmov.b%u %s, %s;\n", 8 * size, copy, name));
    return copy;
}

static bool is_written_by(const planner *state, size_t index, const ts_register *named) {
    TS_EACH_MENTION (mention, &state->floats.function->flow, index)
        if (mention->is_written && mention->named == named)
            return true;
    return false;
}

static void find_unreported(const planner *state, ts_float_operation *operation) {
    TS_EACH (value, operation->operands) {
        bool is_loaded = operation->kind == TS_FLOAT_ATOMIC && value == operation->operands.items;
        value->is_constant = value->parts.count;
        TS_EACH (part, value->parts) {
            if (!part->named)
                continue;
            part->unreported = is_loaded ? state->floats.kinds : unreported_in(state, part->named);
            if (state->floats.origins->origins[part->named->number] & TS_FROM_RUN_TIME)
                value->is_constant = false;
        }
    }
}

static bool is_shared_factor(const ts_float_operand *value) {
    enum { LEAST_USES = 4 };
    const ts_register *named = value->parts.items[0].named;
    int uses = 0;
    for (const ts_mention *use = named ? named->mentions : NULL; use && uses < LEAST_USES;
         use = use->next)
        uses += ts_equal(use->statement->name, "fma") && (use->operand == 1 || use->operand == 2);
    return uses == LEAST_USES && value->lanes == 1 && !value->is_constant;
}

// A matrix product has no registers in which to keep the old values of its sums.
static void simplify_accumulation(const planner *state, ts_float_operation *operation) {
    ts_float_operand *operands = operation->operands.items;
    const ts_ptx_statement *statement = statement_at(state, operation->statement);
    if (state->floats.gating->module->is_debug || state->floats.kinds != TS_NANS ||
        !ts_equal(statement->name, "fma") || operation->operands.count != 3 || !operation->keeps ||
        operands[2].parts.items[0].unreported || !is_shared_factor(&operands[0]) ||
        !is_shared_factor(&operands[1]))
        return;
    operation->kind = TS_FLOAT_ACCUMULATION;
    operands[2] = (ts_float_operand){.format = operands[2].format, .is_of_warp = true};
}

// The gates of optimised code come later, and out of the registers' scopes.
static void keep_operands(planner *state, ts_float_operation *operation) {
    const ts_ptx_statement *statement = statement_at(state, operation->statement);
    const ts_float_copies *copies = &state->floats.copies;
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts) {
            if (!part->named)
                continue;
            uint32_t number = part->named->number;
            part->text = copies->products[number] ?: part->named->name;
            part->unmasked = part->unreported & TS_INFINITIES ? copies->unmasked[number] : NULL;
            if (operation->kind == TS_FLOAT_ATOMIC && value == operation->operands.items) {
                part->text = copy_at(state, statement->end, value->size, part->named->name);
                part->unmasked = NULL;
            } else if (!state->floats.gating->module->is_debug ||
                       is_written_by(state, operation->statement, part->named)) {
                part->copy = state->floats.gating->edits.count;
                part->text = copy_at(state, statement->begin, value->size, part->text);
                if (part->unmasked)
                    part->unmasked = copy_at(state, statement->begin, value->size, part->unmasked);
            }
        }
    if (!statement->guard)
        return;
    operation->counts = ts_new_temporary(&state->floats.temporaries, 0);
    ts_insert_text(state->floats.gating, statement->begin,
                   ts_format("%s.pred %s, %s;\n", statement->is_guard_negated ? "not" : "mov",
                             operation->counts, statement->guard));
}

static const char *type_of(const ts_float_operand *value) {
    const char *type = value->format == TS_F64   ? "f64"
                       : value->format == TS_F32 ? "f32"
                       : value->format == TS_F16 ? "f16"
                                                 : "bf16";
    return value->lanes > 1 ? ts_format("%sx2", type) : type;
}

// The operand is read before the gate, so its copy must stay.
static const char *read_early(const ts_float_operation *operation, size_t operand, size_t index) {
    ts_float_part *part = &operation->operands.items[operand].parts.items[index];
    part->copy = 0;
    return part->text ?: part->operand->text;
}

static bool has_computed_result(const ts_float_operation *operation) {
    return operation->kind == TS_FLOAT_ATOMIC || operation->kind == TS_FLOAT_LOGARITHM ||
           operation->kind == TS_FLOAT_LOGARITHM_OF_ZERO;
}

// What an atomic addition stored. A step of a logarithm gives 0 if the argument is for the other.
static const char *compute_result(planner *state, const ts_float_operation *operation,
                                  size_t index) {
    const ts_float_operand *result = &operation->result;
    const char *type = type_of(result), *left = read_early(operation, 0, index), *text;
    const char *computed = ts_new_temporary(&state->floats.temporaries, result->size);
    if (operation->kind == TS_FLOAT_ATOMIC) {
        text = ts_format("\nadd.rn.%s %s, %s, %s;", type, computed, left,
                         read_early(operation, 1, index));
    } else {
        // Unless denormals count as 0, the library has scaled them by now.
        const char *counts = ts_new_temporary(&state->floats.temporaries, 0);
        text = ts_format("\nsetp.%s%s.%s %s, %s, 0.0;\nselp.%s %s, %s, 0.0, %s;",
                         operation->kind == TS_FLOAT_LOGARITHM ? "neu" : "eq",
                         result->format == TS_F32 ? ".ftz" : "", type, counts, left, type, computed,
                         result->parts.items[index].named->name, counts);
    }
    ts_insert_text(state->floats.gating, statement_at(state, operation->statement)->end, text);
    return computed;
}

static void keep_result(planner *state, ts_float_operation *operation) {
    TS_EACH (part, operation->result.parts) {
        part->text = state->floats.copies.products[part->named->number] ?: part->named->name;
        if (has_computed_result(operation)) {
            part->text = compute_result(state, operation, part - operation->result.parts.items);
        } else if (!state->floats.gating->module->is_debug) {
            part->copy = state->floats.gating->edits.count;
            part->text = copy_at(state, statement_at(state, operation->statement)->end,
                                 operation->result.size, part->text);
        }
    }
    *TS_PUSH(ts_scratch, state->operations) = operation;
}

static void note_operands_seen(planner *state, const ts_float_operation *operation) {
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts)
            if (part->unreported) {
                note_seen(state, part->named, operation->statement);
                note_seen(state, state->original[part->named->number], operation->statement);
            }
}

static bool is_wgmma(const ts_ptx_statement *statement, const char *action) {
    return ts_equal(statement->name, "wgmma") && ts_ptx_has(statement, action);
}

static bool waits_for_all(const ts_ptx_statement *statement) {
    return is_wgmma(statement, "wait_group") && statement->operands.count &&
           !statement->operands.items[0].number;
}

static void add_accumulator(planner *state, size_t wait, const ts_register *named) {
    unsigned origins = state->floats.origins->origins[named->number];
    if (!(origins & (TS_FROM_WGMMA_FLOAT | TS_FROM_WGMMA_HALF)) || was_seen(state, named))
        return;
    ts_ptx_operand *operand = TS_NEW(ts_scratch, ts_ptx_operand, 1);
    *operand = (ts_ptx_operand){.kind = TS_PTX_NAME, .text = named->name, .name = named->name};
    ts_float_operation operation = {.kind = TS_FLOAT_MATRIX,
                                    .words = "matrix multiply-add",
                                    .instruction =
                                        ts_mnemonic_of(statement_at(state, state->latest_wgmma)),
                                    .makes = TS_NOT_FINITE,
                                    .statement = wait,
                                    .source = state->latest_wgmma};
    if (!ts_add_float_parts(&operation.result, &state->floats.function->flow, wait, operand,
                            origins & TS_FROM_WGMMA_FLOAT ? "f32" : "f16x2") ||
        operation.result.parts.items[0].named != named)
        return;
    keep_result(state, ts_copy(ts_scratch, &operation, sizeof operation));
    note_seen(state, named, wait);
}

// The accumulators may have been copied while in flight, so those are tested that the program goes
// on to read. Only those are sure to have a value.
static void add_accumulators(planner *state, size_t wait) {
    const ts_data_flow *flow = &state->floats.function->flow;
    ts_map written = {0};
    for (size_t i = wait + 1; i < flow->function->statements.count; i++) {
        if (waits_for_all(statement_at(state, i)))
            return;
        TS_EACH_MENTION (mention, flow, i)
            if (!mention->is_written && !*ts_map_at(ts_scratch, &written, &mention->named->number,
                                                    sizeof mention->named->number))
                add_accumulator(state, wait, mention->named);
        TS_EACH_MENTION (mention, flow, i)
            if (mention->is_written)
                *ts_map_at(ts_scratch, &written, &mention->named->number,
                           sizeof mention->named->number) = state;
    }
}

static void plan_statement(planner *state, size_t index, bool may_be_discarded) {
    const ts_ptx_statement *statement = statement_at(state, index);
    ts_float_operation *operation = state->floats.function->operations[index];
    if (operation) {
        find_unreported(state, operation);
        simplify_accumulation(state, operation);
    }
    bool is_tested = operation && ts_findable_kinds(operation) & state->floats.kinds;
    if (is_tested)
        keep_operands(state, operation);
    ts_update_float_copies(&state->floats, index);
    if (is_tested)
        keep_result(state, operation);
    if (is_tested && !statement->guard && !may_be_discarded)
        note_operands_seen(state, operation);
    note_writes(state, index);
    if (is_wgmma(statement, "mma_async"))
        state->latest_wgmma = index;
    if (state->latest_wgmma && waits_for_all(statement) && !statement->guard)
        add_accumulators(state, index);
}

static void gate_function(planner *state) {
    ts_float_gating *floats = &state->floats;
    ts_gating *gating = floats->gating;
    size_t edit_count = gating->edits.count;
    *state = (planner){state->floats, state->seen_at, state->original};
    floats->temporaries = ts_open_temporaries(gating, "%ts_copy");
    ts_choose_float_copies(floats);
    const size_t *discards = ts_find_discards(floats->function);
    for (size_t i = 0; i < gating->function->statements.count; i++) {
        if (floats->function->flow.is_target[i])
            enter_label(state, i);
        if (statement_at(state, i)->kind == TS_PTX_INSTRUCTION)
            plan_statement(state, i, discards[i]);
    }
    if (!state->operations.count) {
        gating->edits.count = edit_count;
        return;
    }
    ts_gate_float_runs(floats, state->operations, discards);
    ts_declare_temporaries(gating, &floats->temporaries);
}

static bool computes_with_floats(const ts_ptx_module *module) {
    TS_EACH (function, module->functions)
        TS_EACH (statement, function->statements)
            if (ts_has_float_type(statement))
                return true;
    return false;
}

void ts_gate_floats(ts_gating *gating) {
    unsigned kinds = (gating->gated->kinds >> TS_GATE_NAN & 1 ? TS_NANS : 0) |
                     (gating->gated->kinds >> TS_GATE_INFINITY & 1 ? TS_INFINITIES : 0);
    if (!kinds || !computes_with_floats(gating->module))
        return;
    const ts_float_origins *origins = ts_find_float_origins(gating->module);
    size_t registers = origins->table.count + 1;
    planner state = {.floats = {.gating = gating, .origins = origins, .kinds = kinds},
                     .seen_at = TS_NEW(ts_scratch, size_t, registers),
                     .original = TS_NEW(ts_scratch, const ts_register *, registers)};
    state.floats.copies.products = TS_NEW(ts_scratch, const char *, registers);
    state.floats.copies.unmasked = TS_NEW(ts_scratch, const char *, registers);
    for (uint32_t i = 0; i < gating->module->functions.count && !gating->error; i++) {
        ts_go_to_function(gating, i);
        state.floats.function = &origins->functions[i];
        if (gating->function->has_body && !origins->functions[i].is_library)
            gate_function(&state);
    }
}

uint32_t ts_float_blindness(const ts_ptx_function *function) {
    TS_EACH (statement, function->statements)
        if (ts_hides_float_result(statement))
            return 1U << TS_GATE_NAN | 1U << TS_GATE_INFINITY;
    return 0;
}
