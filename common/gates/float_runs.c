// With -G, a gate follows each operation. Optimised code cannot afford that. There a run of
// operations shares one quick test of those results that no later one of the run takes in, since a
// NaN passes through arithmetic. Only if that fails does the warp branch to the end of the
// function, where a gate for each line of the run finds the first culprit. The operands stay in
// their registers until then, so runs are short.
#include "gates/float_runs.h"

#include "gates/products.h"

#include <string.h>

// A run keeps RUN_REGISTERS more registers busy. It grows to MOST_RUN_REGISTERS to keep a result
// with a `selp` that may discard it, if that is at most MOST_DISTANCE statements on.
enum { RUN_REGISTERS = 16, MOST_RUN_REGISTERS = 64, MOST_DISTANCE = 160 };
enum { MOST_OPERATIONS = 256 };

// Nothing is stored, and no other thread is let on, before the gate.
static bool ends_run(const ts_float_function *function, size_t index) {
    const ts_ptx_statement *statement = &function->flow.function->statements.items[index];
    if (statement->kind != TS_PTX_INSTRUCTION)
        return function->flow.is_target[index];
    if (function->operations[index])
        return ts_is_one_of(statement->name, "atom red");
    return !ts_moved_operands(statement) &&
           !ts_is_one_of(statement->name,
                         "ld ldu ldmatrix add sub mul mad div rem min max and or xor not shl shr "
                         "shf bfe bfi lop3 popc clz setp set testp cvt cvta vote");
}

static bool is_selected(const ts_mention *use) {
    return ts_equal(use->statement->name, "selp") && use->statement->operands.count == 4 &&
           use->operand < 3 && !use->statement->guard;
}

// Its only effect is on one register of its own thread.
static bool is_pure(const ts_float_function *function, size_t index) {
    const ts_ptx_statement *statement = &function->flow.function->statements.items[index];
    const ts_register *result = ts_only_result(&function->flow, index);
    const ts_float_operation *operation = function->operations[index];
    if (!result || result->writes != 1 || statement->guard)
        return false;
    if (operation)
        return operation->kind == TS_FLOAT_ARITHMETIC && operation->result.parts.count;
    return ts_moved_operands(statement) && !ts_is_one_of(statement->name, "shfl movmatrix");
}

static size_t last_choice(const ts_float_function *function, const size_t *discards, size_t index,
                          size_t limit) {
    size_t last = 0;
    for (const ts_mention *use = ts_only_result(&function->flow, index)->mentions; use;
         use = use->next) {
        size_t user = ts_index_of(&function->flow, use->statement);
        if (use->is_written)
            continue;
        size_t choice = discards[user] ?: is_selected(use) ? user : 0;
        if (user <= index || !choice || choice >= limit)
            return 0;
        last = TS_MAX(last, choice);
    }
    return last;
}

const size_t *ts_find_discards(const ts_float_function *function) {
    size_t count = function->flow.function->statements.count, end = count;
    size_t *discards = TS_NEW(ts_scratch, size_t, count + 1);
    for (size_t i = count; i-- && !function->flow.table->module->is_debug;) {
        if (is_pure(function, i))
            discards[i] = last_choice(function, discards, i, TS_MIN(end, i + MOST_DISTANCE));
        if (ends_run(function, i))
            end = i;
    }
    return discards;
}

typedef struct {
    ts_float_gating *floats;
    const size_t *discards;
    const char **counts;       // By statement: when its result is not discarded. NULL for always.
    size_t last_statement;     // The one that follows it.
    size_t *location, *caller; // By statement: its `.loc`; for one of those, that of its caller.
    uint32_t end;              // The offset past the function's last instruction.
    uint32_t offset;           // Where the gates of the current run go.
} placer;

typedef struct {
    ts_float_operations operations;
    size_t first, last; // Statements.
} run;

static const ts_ptx_statement *statement_at(const placer *state, size_t index) {
    return &state->floats->gating->function->statements.items[index];
}

static void **at(ts_map *map, const ts_register *named) {
    return ts_map_at(ts_scratch, map, &named->number, sizeof named->number);
}

// `covered` has the registers whose values a later test of the run would see.
static void choose_quick_tests_of(const placer *state, ts_float_operation *operation,
                                  ts_map *covered) {
    unsigned kinds = state->floats->kinds;
    bool keeps = (operation->keeps & kinds) == kinds && operation->result.parts.count;
    bool is_atomic = operation->kind == TS_FLOAT_ATOMIC;
    TS_EACH (part, operation->result.parts) {
        if ((keeps || operation->makes & kinds) && (is_atomic || !*at(covered, part->named)))
            part->quick_test = kinds;
        *at(covered, part->named) = NULL;
    }
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts) {
            part->quick_test = part->unreported && !keeps ? kinds : 0;
            if (part->named && keeps && !is_atomic && !operation->counts)
                *at(covered, part->named) = part;
        }
}

static void test_factors(ts_float_operation *operation, ts_map *covered, ts_map *tested) {
    *at(covered, operation->result.parts.items[0].named) = NULL;
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts) {
            void **is_tested = at(tested, part->named);
            part->quick_test = *is_tested && part->named->writes == 1 ? 0 : TS_NOT_FINITE;
            *is_tested = part;
        }
}

static void choose_quick_tests(const placer *state, run tested) {
    ts_map covered = {0}, factors = {0};
    size_t left = tested.operations.count;
    for (size_t i = tested.last + 1; i-- > tested.first;) {
        if (!left || tested.operations.items[left - 1]->statement != i)
            TS_EACH_MENTION (mention, &state->floats->function->flow, i)
                if (mention->is_written)
                    *at(&covered, mention->named) = NULL;
        for (; left && tested.operations.items[left - 1]->statement == i; left--) {
            ts_float_operation *operation = tested.operations.items[left - 1];
            if (operation->kind == TS_FLOAT_ACCUMULATION)
                test_factors(operation, &covered, &factors);
            else
                choose_quick_tests_of(state, operation, &covered);
        }
    }
}

static void drop_copies_of(const placer *state, ts_float_operand *value, ts_map *overwritten) {
    ts_gating *gating = state->floats->gating;
    TS_EACH (part, value->parts) {
        if (!part->copy || *at(overwritten, part->named) ||
            ts_ptx_find(gating->module, gating->function, state->last_statement,
                        part->named->name) != part->named->variable)
            continue;
        gating->edits.items[part->copy].text = "";
        part->text = state->floats->copies.products[part->named->number] ?: part->named->name;
    }
}

// ptxas does not get rid of all needless moves.
static void drop_copies(const placer *state, run tested) {
    ts_map overwritten = {0};
    size_t left = tested.operations.count;
    for (size_t i = tested.last + 1; i-- > tested.first;) {
        size_t past = left;
        for (; left && tested.operations.items[left - 1]->statement == i; left--)
            drop_copies_of(state, &tested.operations.items[left - 1]->result, &overwritten);
        TS_EACH_MENTION (mention, &state->floats->function->flow, i)
            if (mention->is_written)
                *at(&overwritten, mention->named) = &overwritten;
        for (size_t k = left; k < past; k++)
            TS_EACH (value, tested.operations.items[k]->operands)
                drop_copies_of(state, value, &overwritten);
    }
}

static const char *join(placer *state, ts_text *text, const char *joiner, const char *left,
                        const char *right) {
    if (!left || !right)
        return left ?: right;
    const char *joined = ts_new_temporary(&state->floats->temporaries, 0);
    ts_addf(text, "%s.pred %s, %s, %s;\n", joiner, joined, left, right);
    return joined;
}

static const char *when_selected(placer *state, const ts_mention *use) {
    const char *copy = ts_new_temporary(&state->floats->temporaries, 0);
    ts_insert_text(state->floats->gating, use->statement->begin,
                   ts_format("%s.pred %s, %s;\n", use->operand == 1 ? "mov" : "not", copy,
                             use->statement->operands.items[3].text));
    return copy;
}

// A compiler computes both sides of `b ? a / b : 0`, and so does the maths library.
static void find_what_counts(placer *state, ts_text *text, run tested) {
    const ts_data_flow *flow = &state->floats->function->flow;
    for (size_t i = tested.last + 1; i-- > tested.first;) {
        if (!state->discards[i] || state->discards[i] > tested.last)
            continue;
        for (const ts_mention *use = ts_only_result(flow, i)->mentions; use; use = use->next) {
            if (use->is_written)
                continue;
            const char *way =
                join(state, text, "and", state->counts[ts_index_of(flow, use->statement)],
                     is_selected(use) ? when_selected(state, use) : NULL);
            state->counts[i] = join(state, text, "or", state->counts[i], way);
        }
    }
    TS_EACH (operation, tested.operations)
        (*operation)->counts = (*operation)->counts ?: state->counts[(*operation)->statement];
}

static void find_locations(placer *state) {
    const ts_ptx_function *function = state->floats->gating->function;
    ts_map latest = {0};
    size_t current = SIZE_MAX;
    state->location = TS_NEW(ts_scratch, size_t, function->statements.count + 1);
    state->caller = TS_NEW(ts_scratch, size_t, function->statements.count + 1);
    for (size_t i = 0; i < function->statements.count; i++) {
        ts_ptx_statement *statement = &function->statements.items[i];
        if (statement->kind == TS_PTX_LOC) {
            const ts_ptx_statement *caller =
                *ts_map_at(ts_scratch, &latest, &statement->inlined_at, sizeof(ts_ptx_location));
            state->caller[i] = caller && statement->inlined_at.line
                                   ? (size_t)(caller - function->statements.items)
                                   : SIZE_MAX;
            *ts_map_at(ts_scratch, &latest, &statement->location, sizeof(ts_ptx_location)) =
                statement;
            current = i;
        }
        state->location[i] = current;
        if (statement->kind == TS_PTX_INSTRUCTION || statement->kind == TS_PTX_CLOSE) {
            state->end = statement->end;
            state->last_statement = i + 1;
        }
    }
}

// `inlined_at` means the latest `.loc` with that position, so the callers' are repeated first.
static void add_location(const placer *state, ts_text *text, size_t index, int depth) {
    if (index == SIZE_MAX || depth == TS_PTX_MOST_NESTING)
        return;
    add_location(state, text, state->caller[index], depth + 1);
    const ts_ptx_statement *location = statement_at(state, index);
    ts_add(text, "\n");
    ts_add_bytes(text, state->floats->gating->module->text + location->begin,
                 location->end - location->begin);
    ts_add(text, "\n");
}

static uint32_t armed_bits(unsigned kinds) {
    return (kinds & TS_NANS ? TS_ARMED_NANS : 0) |
           (kinds & TS_INFINITIES ? TS_ARMED_INFINITIES : 0);
}

static void add_gate(placer *state, ts_float_operations operations, unsigned kinds) {
    ts_gating *gating = state->floats->gating;
    const ts_float_operation *first = operations.items[0];
    bool is_debug = gating->module->is_debug;
    ts_gate gate =
        ts_open_gate_after(gating, TS_SITE_FLOAT, is_debug ? first->statement : first->source);
    for (size_t at = state->location ? state->location[first->source] : SIZE_MAX; at != SIZE_MAX;
         at = state->caller[at])
        ts_offer_caller(&gate, statement_at(state, at)->location);
    if (!is_debug)
        gate.offset = state->offset;
    ts_add(&gate.text, TS_FLOAT_TEST_REGISTERS);
    ts_leave_unless_armed(&gate, armed_bits(kinds));
    if (is_debug && ts_add_quick_test(&gate.text, operations))
        ts_leave_unless_any(&gate, "%ts_q");
    ts_add_exact_test(&gate, operations, kinds);
    ts_close_gate(&gate);
}

// An infinity comes first, since it is so often the cause of the NaN.
static void add_gates(placer *state, ts_float_operations operations) {
    unsigned kinds = 0;
    TS_EACH (operation, operations)
        kinds |= ts_findable_kinds(*operation) & state->floats->kinds;
    if (operations.count == 1 || kinds != TS_NOT_FINITE) {
        add_gate(state, operations, kinds);
        return;
    }
    add_gate(state, operations, TS_INFINITIES);
    add_gate(state, operations, TS_NANS);
}

static bool share_line(const placer *state, const ts_float_operation *a,
                       const ts_float_operation *b) {
    const ts_ptx_statement *first = statement_at(state, a->source);
    const ts_ptx_statement *second = statement_at(state, b->source);
    return first->location.file == second->location.file &&
           first->location.line == second->location.line &&
           !memcmp(&first->inlined_at, &second->inlined_at, sizeof first->inlined_at);
}

static bool is_in_scope_after(const placer *state, size_t index) {
    return index + 1 < state->floats->gating->function->statements.count &&
           statement_at(state, index + 1)->scope;
}

static void add_optimised_run(placer *state, run tested) {
    ts_gating *gating = state->floats->gating;
    ts_text quick = {0}, slow = {0};
    if (!is_in_scope_after(state, tested.last))
        drop_copies(state, tested);
    ts_add(&quick, "\n{.reg .pred %ts_q;" TS_FLOAT_TEST_REGISTERS);
    if (!ts_add_quick_test(&quick, tested.operations))
        return;
    size_t number = gating->gated->sites.count;
    uint32_t after = statement_at(state, tested.last)->end;
    const char *cleared = ts_format("$ts_cleared_%zu", number);
    ts_addf(&quick,
            "activemask.b32 %%ts_bits32;\nvote.sync.any.pred %%ts_q, %%ts_q, %%ts_bits32;\n"
            "@%%ts_q bra.uni $ts_suspect_%zu;}\n",
            number);
    // No branch can come back into a nested scope, so there the gates stay in line.
    bool is_in_line = is_in_scope_after(state, tested.last);
    state->offset = is_in_line ? after : state->end;
    ts_addf(&quick, is_in_line ? "bra.uni %s;\n" : "%s:\n", cleared);
    ts_insert_text(gating, after, ts_string(&quick));

    ts_addf(&slow, "\n$ts_suspect_%zu:\n", number);
    find_what_counts(state, &slow, tested);
    ts_float_operation **all = tested.operations.items;
    for (size_t first = 0, past = 0; first < tested.operations.count; first = past) {
        while (past < tested.operations.count && share_line(state, all[first], all[past]))
            past++;
        add_location(state, &slow, state->location[all[first]->source], 0);
        ts_insert_text(gating, state->offset, ts_string(&slow));
        slow = (ts_text){0};
        add_gates(state, (ts_float_operations){all + first, past - first});
    }
    if (is_in_line)
        add_location(state, &slow, state->location[tested.last], 0);
    ts_addf(&slow, is_in_line ? "%s:\n" : "bra.uni %s;\n", cleared);
    ts_insert_text(gating, state->offset, ts_string(&slow));
}

// The last statement that should be in one run with this operation.
static size_t wished_end(const placer *state, const ts_float_operation *operation) {
    const ts_data_flow *flow = &state->floats->function->flow;
    size_t index = operation->statement, end = TS_MAX(index, state->discards[index]);
    const ts_register *result = ts_only_result(flow, index);
    if (!result || result->writes != 1 || !ts_is_product(statement_at(state, index)))
        return end;
    for (const ts_mention *use = result->mentions; use; use = use->next) {
        size_t user = ts_index_of(flow, use->statement);
        if (ts_is_sum(use->statement) && user < index + RUN_REGISTERS)
            end = TS_MAX(end, user);
    }
    return end;
}

// How many more registers an operation keeps busy until its gate.
static size_t cost_of(const ts_float_operation *operation, ts_map *factors) {
    const ts_float_operand *result = &operation->result;
    size_t words = (result->size + 3) / 4, cost = 0;
    if (operation->kind != TS_FLOAT_ACCUMULATION)
        return TS_MAX(1, result->parts.count * words);
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts) {
            cost += *at(factors, part->named) ? 0 : words;
            *at(factors, part->named) = part;
        }
    return cost;
}

static run next_run(const placer *state, ts_float_operations left) {
    const ts_float_function *function = state->floats->function;
    size_t start = left.items[0]->statement, wished = start, registers = 0;
    size_t past = state->floats->gating->module->is_debug
                      ? start + 1
                      : function->flow.function->statements.count;
    run found = {{left.items, 0}, start, start};
    size_t *count = &found.operations.count;
    ts_map factors = {0};
    for (size_t i = start; i < past && (i == start || !ends_run(function, i)); i++) {
        const ts_ptx_statement *statement = statement_at(state, i);
        size_t most = i > wished && !statement->scope ? RUN_REGISTERS : MOST_RUN_REGISTERS;
        for (; *count < left.count && left.items[*count]->statement == i; ++*count) {
            registers += cost_of(left.items[*count], &factors);
            if (i > start && (registers > most || *count == MOST_OPERATIONS))
                return found;
            wished = TS_MAX(wished, wished_end(state, left.items[*count]));
        }
        if (statement->kind == TS_PTX_CLOSE ? is_in_scope_after(state, found.last)
                                            : i <= wished && statement->kind == TS_PTX_INSTRUCTION)
            found.last = i;
    }
    return found;
}

void ts_gate_float_runs(ts_float_gating *floats, ts_float_operations operations,
                        const size_t *discards) {
    ts_gating *gating = floats->gating;
    bool is_debug = gating->module->is_debug;
    placer state = {.floats = floats, .discards = discards};
    state.counts = TS_NEW(ts_scratch, const char *, gating->function->statements.count + 1);
    if (!is_debug) {
        find_locations(&state);
        ts_insert_text(gating, state.end, "\nbra.uni $ts_past_suspects;\n");
    }
    while (operations.count) {
        run tested = next_run(&state, operations);
        choose_quick_tests(&state, tested);
        if (is_debug)
            add_gates(&state, tested.operations);
        else
            add_optimised_run(&state, tested);
        operations.items += tested.operations.count;
        operations.count -= tested.operations.count;
    }
    if (!is_debug)
        ts_insert_text(gating, state.end, "$ts_past_suspects:\n");
}
