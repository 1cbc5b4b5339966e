// When it optimises, ptxas turns a `mul` and an `add` that name no rounding into one fused
// instruction, which rounds once. It does so only if every use of the product is such a sum, and,
// unless one factor is a constant, only within one basic block. So no gate may read a product, and
// a gate's branch between the two would change the result. Where a gate lies there, the product is
// computed again just before its sum, and the first one dies.
#include "gates/products.h"

#include <stdlib.h>
#include <string.h>

// Longer chains of moves, and products with more sums, are taken to be unfused.
enum { MOST_MOVES = 8, MOST_USES = 1024 };

static bool has_float_type(const ts_ptx_statement *instruction) {
    ts_strings modifiers = instruction->modifiers;
    return modifiers.count && ts_is_one_of(modifiers.items[modifiers.count - 1],
                                           "f32 f64 f16 f16x2 bf16 bf16x2 f32x2");
}

static bool names_rounding(const ts_ptx_statement *instruction) {
    TS_EACH (modifier, instruction->modifiers)
        if (ts_is_one_of(*modifier, "rn rz rm rp"))
            return true;
    return false;
}

static bool is_unrounded(const ts_ptx_statement *instruction, const char *names) {
    return instruction->kind == TS_PTX_INSTRUCTION && instruction->operands.count >= 2 &&
           ts_is_one_of(instruction->name, names) && has_float_type(instruction) &&
           !names_rounding(instruction);
}

bool ts_is_product(const ts_ptx_statement *instruction) {
    return is_unrounded(instruction, "mul div rcp") && !ts_ptx_has(instruction, "sat");
}

// A multiplication by 2, 4 or 8, or by their inverses, is fused with the one before it too.
static bool is_scaling(const ts_ptx_statement *instruction) {
    TS_EACH (operand, instruction->operands) {
        uint32_t magnitude = operand->number & 0x7fffffff, exponent = magnitude >> 23;
        if (operand->kind == TS_PTX_FLOAT && !(magnitude << 9) && exponent >= 124 &&
            exponent <= 130)
            return is_unrounded(instruction, "mul") && ts_ptx_has(instruction, "f32");
    }
    return false;
}

bool ts_is_sum(const ts_ptx_statement *instruction) {
    return is_unrounded(instruction, "add sub") || is_scaling(instruction);
}

bool ts_passes_product(const ts_ptx_statement *instruction) {
    return instruction->kind == TS_PTX_INSTRUCTION && instruction->operands.count == 2 &&
           (ts_equal(instruction->name, "mov") ||
            (ts_equal(instruction->name, "neg") && has_float_type(instruction))) &&
           instruction->operands.items[0].kind == TS_PTX_NAME &&
           instruction->operands.items[1].kind == TS_PTX_NAME;
}

// ptxas expands some instructions into code with branches.
static bool ends_block(const ts_ptx_statement *statement) {
    const char *name = statement->name;
    if (statement->kind != TS_PTX_INSTRUCTION)
        return false;
    if (statement->guard)
        return true;
    if (ts_is_one_of(name, "div rem rcp sqrt") &&
        (names_rounding(statement) || ts_ptx_has(statement, "u64") || ts_ptx_has(statement, "s64")))
        return true;
    return ts_is_one_of(name, "bra brx call ret exit trap brkpt");
}

typedef struct {
    const ts_mention *mention;
    bool is_negated;
} sum;

// The value that one instruction writes.
typedef struct {
    const ts_ptx_statement *source;
    TS_LIST(sum) sums;
    uint32_t other_uses; // A register that other blocks write too counts as one, while it has it.
} product;

// What a register holds, at one point of a pass through the function.
typedef struct {
    product *product;
    uint32_t block, moves;
    bool is_negated;
} content;

typedef TS_LIST(uint32_t) offsets;

typedef struct {
    ts_gating *gating;
    ts_data_flow flow;
    ts_temporaries temporaries;
    content *contents; // By register.
    product **summed;  // Two for each statement: the products that it adds.
    TS_LIST(product *) products;
    offsets gates; // In order.
} fusion;

static void note_read(fusion *state, const ts_mention *mention, uint32_t block) {
    content *held = &state->contents[mention->named->number];
    product *read = held->product;
    if (!read)
        return;
    const ts_ptx_statement *user = mention->statement;
    bool is_moved = ts_passes_product(user) && held->moves < MOST_MOVES && !user->guard;
    if (held->block != block || read->sums.count == MOST_USES || !(is_moved || ts_is_sum(user))) {
        read->other_uses++;
    } else if (!is_moved) {
        *TS_PUSH(ts_scratch, read->sums) = (sum){mention, held->is_negated};
        state->summed[2 * ts_index_of(&state->flow, user) + mention->operand % 2] = read;
    }
}

static void note_write(fusion *state, const ts_register *named, content written, uint32_t block) {
    content *held = &state->contents[named->number];
    if (held->product && held->block == block)
        held->product->other_uses--;
    if (written.product && named->writes > 1)
        written.product->other_uses++;
    *held = written;
}

static content content_after(fusion *state, size_t index, uint32_t block) {
    const ts_ptx_statement *statement = &state->flow.function->statements.items[index];
    if (statement->guard || !ts_only_result(&state->flow, index))
        return (content){0};
    if (ts_is_product(statement)) {
        product *made = *TS_PUSH(ts_scratch, state->products) = TS_NEW(ts_scratch, product, 1);
        made->source = statement;
        return (content){.product = made, .block = block};
    }
    const ts_register *moved = NULL;
    if (ts_passes_product(statement))
        moved = ts_register_at(&state->flow, index, &statement->operands.items[1]);
    if (!moved)
        return (content){0};
    content held = state->contents[moved->number];
    held.moves++;
    held.is_negated ^= ts_equal(statement->name, "neg");
    return held;
}

static bool goes_to_next(const ts_data_flow *flow, size_t index) {
    const ts_ptx_statement *branch = &flow->function->statements.items[index];
    return ts_equal(branch->name, "bra") && !branch->guard && flow->is_target[index + 1] &&
           flow->entered_from[index + 1] == index && branch->operands.count &&
           ts_equal(branch[1].name, branch->operands.items[0].name);
}

static void find_products(fusion *state) {
    const ts_data_flow *flow = &state->flow;
    uint32_t block = 0;
    for (size_t i = 0; i < flow->function->statements.count; i++) {
        if (goes_to_next(flow, i)) {
            i++;
            continue;
        }
        block += flow->is_target[i];
        TS_EACH_MENTION (mention, flow, i)
            if (!mention->is_written)
                note_read(state, mention, block);
        content written = content_after(state, i, block);
        TS_EACH_MENTION (mention, flow, i)
            if (mention->is_written)
                note_write(state, mention->named, written, block);
        block += ends_block(&flow->function->statements.items[i]);
    }
}

// A sum of two products takes in the one that has no other sum.
static bool is_fused(const fusion *state, const product *tested) {
    if (tested->other_uses)
        return false;
    TS_EACH (each, tested->sums) {
        size_t index = ts_index_of(&state->flow, each->mention->statement);
        const product *other = state->summed[2 * index + (each->mention->operand + 1) % 2];
        if (other == tested)
            return false;
        if (other && tested->sums.count > 1 && other->sums.count == 1 && !other->other_uses)
            return false;
    }
    return true;
}

static bool has_gate_between(const fusion *state, uint32_t first, uint32_t last) {
    size_t low = TS_COUNT_LEADING(each, state->gates, *each < first);
    return low < state->gates.count && state->gates.items[low] <= last;
}

// The factors may be overwritten, or out of scope, by the time of the sum.
static const char *keep_factors(fusion *state, const ts_ptx_statement *source, uint32_t size) {
    ts_text factors = {0};
    for (size_t i = 1; i < source->operands.count; i++) {
        const char *factor = source->operands.items[i].text;
        if (source->operands.items[i].name) {
            const char *copy = ts_new_temporary(&state->temporaries, size);
            ts_insert_text(state->gating, source->begin,
                           ts_format("mov.b%u %s, %s;\n", 8 * size, copy, factor));
            factor = copy;
        }
        ts_addf(&factors, ", %s", factor);
    }
    return ts_string(&factors);
}

static void repeat(fusion *state, const product *repeated) {
    const ts_ptx_statement *source = repeated->source, *latest = source;
    const char *type = source->modifiers.items[source->modifiers.count - 1];
    uint32_t size = ts_equal(type, "f32x2") ? 8 : ts_ptx_type_size(type);
    const char *factors = NULL, *again = NULL;
    TS_EACH (each, repeated->sums) {
        const ts_ptx_statement *user = each->mention->statement;
        if (has_gate_between(state, latest->end, user->begin)) {
            factors = factors ?: keep_factors(state, source, size);
            again = ts_new_temporary(&state->temporaries, size);
            ts_insert_text(state->gating, user->begin,
                           ts_format("%s %s%s;\n", ts_mnemonic_of(source), again, factors));
        }
        latest = user;
        if (!again)
            continue;
        const char *move =
            each->is_negated ? ts_format("neg.%s", type) : ts_format("mov.b%u", 8 * size);
        ts_insert_text(state->gating, user->begin,
                       ts_format("%s %s, %s;\n", move, each->mention->named->name, again));
    }
}

static int by_offset(const void *a, const void *b) {
    return TS_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void keep_fused_in(fusion *state) {
    ts_gating *gating = state->gating;
    ts_register_table table = {.module = gating->module};
    state->flow = ts_data_flow_of(&table, gating->function);
    state->contents = TS_NEW(ts_scratch, content, table.count + 1);
    state->summed = TS_NEW(ts_scratch, product *, 2 * gating->function->statements.count + 1);
    find_products(state);
    state->temporaries = ts_open_temporaries(gating, "%ts_factor");
    TS_EACH (each, state->products)
        if (is_fused(state, *each))
            repeat(state, *each);
    ts_declare_temporaries(gating, &state->temporaries);
}

void ts_keep_products_fused(ts_gating *gating) {
    if (gating->module->is_debug)
        return;
    offsets gates = {0};
    TS_EACH (edit, gating->edits)
        if (strstr(edit->text, " bra") || strstr(edit->text, "brkpt"))
            *TS_PUSH(ts_scratch, gates) = edit->begin;
    TS_SORT(gates, by_offset);
    TS_EACH (function, gating->module->functions) {
        fusion state = {.gating = gating, .gates = gates};
        gating->function = function;
        if (function->has_body && has_gate_between(&state, function->body, function->end))
            keep_fused_in(&state);
    }
}
