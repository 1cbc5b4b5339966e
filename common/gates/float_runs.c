// With -G, a gate follows each operation. Optimised code cannot afford that. There a run of
// operations shares one quick test of those results that no later one of the run takes in, since a
// NaN passes through arithmetic. Only if that fails does the warp branch to the end of the
// function, where a gate for each line of the run finds the first culprit. The operands stay in
// their registers until then, so runs are short.
#include "gates/float_runs.h"

#include "gates/products.h"

#include <string.h>

#ifndef TS_FLOAT_RUN
#define TS_FLOAT_RUN 16
#endif

// A run has results in RUN_REGISTERS registers. It grows to MOST_RUN_REGISTERS to keep a result
// with a `selp` that may discard it, if that is at most MOST_DISTANCE statements on.
enum { RUN_REGISTERS = TS_FLOAT_RUN, MOST_RUN_REGISTERS = 64, MOST_DISTANCE = 160 };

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
    const char **counts; // By statement: when its result is not discarded. NULL for always.
    ts_map taken_in;     // By register: the run in which a later operation takes in its value.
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

static void **taken_in(placer *state, const ts_register *named) {
    return ts_map_at(ts_scratch, &state->taken_in, &named->number, sizeof named->number);
}

static void choose_quick_tests_of(placer *state, ts_float_operation *operation, void *mark) {
    unsigned kinds = state->floats->kinds;
    bool keeps = (operation->keeps & kinds) == kinds && operation->result.parts.count;
    TS_EACH (part, operation->result.parts)
        part->needs_quick_test =
            (keeps || operation->makes & kinds) &&
            (operation->kind == TS_FLOAT_ATOMIC || *taken_in(state, part->named) != mark);
    TS_EACH (value, operation->operands)
        TS_EACH (part, value->parts)
            part->needs_quick_test = part->unreported && !keeps;
}

static void choose_quick_tests(placer *state, run tested) {
    const ts_data_flow *flow = &state->floats->function->flow;
    unsigned kinds = state->floats->kinds;
    void *mark = tested.operations.items;
    size_t left = tested.operations.count;
    for (size_t i = tested.last + 1; i-- > tested.first;) {
        const ts_float_operation *operation = NULL;
        for (; left && tested.operations.items[left - 1]->statement == i; left--) {
            operation = tested.operations.items[left - 1];
            choose_quick_tests_of(state, tested.operations.items[left - 1], mark);
        }
        TS_EACH_MENTION (mention, flow, i)
            if (mention->is_written)
                *taken_in(state, mention->named) = NULL;
        if (!operation || (operation->keeps & kinds) != kinds || statement_at(state, i)->guard ||
            operation->kind == TS_FLOAT_ATOMIC)
            continue;
        TS_EACH (value, operation->operands)
            TS_EACH (part, value->parts)
                if (part->named)
                    *taken_in(state, part->named) = mark;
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
        if (statement->kind == TS_PTX_INSTRUCTION || statement->kind == TS_PTX_CLOSE)
            state->end = statement->end;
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
    if (!is_debug)
        gate.offset = state->offset;
    ts_add(&gate.text, TS_FLOAT_TEST_REGISTERS);
    ts_leave_unless_armed(&gate, armed_bits(kinds));
    if (is_debug && ts_add_quick_test(&gate.text, operations, kinds))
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
    ts_add(&quick, "\n{.reg .pred %ts_q;" TS_FLOAT_TEST_REGISTERS);
    if (!ts_add_quick_test(&quick, tested.operations, state->floats->kinds))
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

static run next_run(const placer *state, ts_float_operations left) {
    const ts_float_function *function = state->floats->function;
    size_t start = left.items[0]->statement, wished = start, registers = 0;
    run found = {{left.items, 0}, start, start};
    for (size_t i = start; i < function->flow.function->statements.count; i++) {
        const ts_ptx_statement *statement = statement_at(state, i);
        bool may_end = i > wished && !statement->scope;
        bool is_full = registers >= (may_end ? RUN_REGISTERS : MOST_RUN_REGISTERS);
        if (i > start &&
            (state->floats->gating->module->is_debug || is_full || ends_run(function, i)))
            break;
        size_t *count = &found.operations.count;
        for (; *count < left.count && left.items[*count]->statement == i; ++*count) {
            const ts_float_operand *result = &left.items[*count]->result;
            registers += TS_MAX(1, result->parts.count * ((result->size + 3) / 4));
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
