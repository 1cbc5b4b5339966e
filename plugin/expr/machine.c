#include "expr/machine.h"

#include "expr/arithmetic.h"
#include "model/value.h"

typedef struct {
    ts_arena *arena;
    const ts_tile *tile;
    TS_LIST(ts_column *) spare;
} machine;

static void compute(machine *state, const ts_node *node, const ts_mask *threads, ts_column *column);

static uint64_t builtin_value(const ts_node *node, const ts_tile *tile, uint32_t thread) {
    const ts_launch *launch = tile->launch;
    ts_dim3 value = node->builtin == TS_THREAD_INDEX  ? ts_coordinates(thread, launch->block)
                    : node->builtin == TS_TILE_INDEX  ? ts_coordinates(tile->index, launch->grid)
                    : node->builtin == TS_TILE_EXTENT ? launch->block
                                                      : launch->grid;
    return node->axis == 0 ? value.x : node->axis == 1 ? value.y : value.z;
}

// Leaves the place's addresses in the column, and returns what lies at each.
static const uint8_t *fetch(machine *state, const ts_node *place, const ts_mask *threads,
                            ts_column *column) {
    compute(state, place, threads, column);
    uint8_t *bytes =
        ts_alloc(state->arena, ts_volume(state->tile->launch->block), place->type->size);
    ts_target->gather(state->tile, threads, place->space, column, place->type->size, bytes);
    return bytes;
}

static void load(machine *state, const ts_node *place, const ts_mask *threads, ts_column *column) {
    const uint8_t *bytes = fetch(state, place, threads, column);
    TS_EACH_THREAD (thread, threads)
        column->bits[thread] = ts_value_at(place->type, bytes + thread * place->type->size).bits;
}

static void choose(machine *state, const ts_node *node, const ts_mask *threads, ts_column *column) {
    compute(state, node->operands[0], threads, column);
    ts_mask yes = {0}, no = {0};
    TS_EACH_THREAD (thread, threads)
        if (!column->missing[thread])
            ts_mask_add(column->bits[thread] ? &yes : &no, thread);
    compute(state, node->operands[1], &yes, column);
    compute(state, node->operands[2], &no, column);
}

static void combine(machine *state, const ts_node *node, const ts_mask *threads, ts_column *left) {
    compute(state, node->operands[0], threads, left);
    ts_column *right = state->spare.count ? state->spare.items[--state->spare.count]
                                          : TS_NEW(state->arena, ts_column, 1);
    compute(state, node->operands[1], threads, right);
    TS_EACH_THREAD (thread, threads)
        if (!left->missing[thread])
            left->missing[thread] =
                right->missing[thread]
                    ?: ts_calculate(node, &left->bits[thread], right->bits[thread]);
    *TS_PUSH(state->arena, state->spare) = right;
}

// Touches the column only at those threads.
static void compute(machine *state, const ts_node *node, const ts_mask *threads,
                    ts_column *column) {
    const ts_node *operand = node->operands[0];
    switch (node->operation) {
    case TS_CONSTANT:
    case TS_BUILTIN:
        TS_EACH_THREAD (thread, threads) {
            column->missing[thread] = NULL;
            column->bits[thread] = node->operation == TS_CONSTANT
                                       ? node->constant
                                       : builtin_value(node, state->tile, thread);
        }
        break;
    case TS_VARIABLE:
        ts_target->read_variable(node->location, state->tile, threads, column);
        break;
    case TS_LOAD:
        load(state, operand, threads, column);
        break;
    case TS_EXTRACT:
        compute(state, operand, threads, column);
        TS_EACH_THREAD (thread, threads)
            column->bits[thread] =
                ts_extend(column->bits[thread] >> node->shift, node->width, node->is_signed);
        break;
    case TS_CONVERT:
        compute(state, operand, threads, column);
        TS_EACH_THREAD (thread, threads)
            if (!column->missing[thread])
                column->missing[thread] =
                    ts_convert(operand->type, node->type, &column->bits[thread]);
        break;
    case TS_CHOOSE:
        choose(state, node, threads, column);
        break;
    default:
        combine(state, node, threads, column);
    }
}

void ts_run(ts_arena *arena, const ts_node *root, const ts_tile *tile, const ts_mask *threads,
            ts_value *values) {
    machine state = {.arena = arena, .tile = tile};
    ts_column column;
    const uint8_t *bytes = NULL;
    if (root->is_place)
        bytes = fetch(&state, root, threads, &column);
    else
        compute(&state, root, threads, &column);
    TS_EACH_THREAD (thread, threads)
        values[thread] = column.missing[thread] ? ts_unavailable(column.missing[thread])
                         : bytes ? ts_value_at(root->type, bytes + thread * root->type->size)
                                 : (ts_value){root->type, .bits = column.bits[thread]};
}
