// Runs a typed tree for many threads at once. Each node is computed for all of them before the
// next, into a column that holds each thread's bits, or the reason why it has none. So a variable
// or a load is one bulk read of the target, and a choice splits the threads between its two
// branches. The debugger is asked, thread by thread, only for what the target cannot read.
#include "expr/machine.h"

#include "expr/arithmetic.h"
#include "expr/functions.h"
#include "expr/host_reads.h"
#include "model/qualifiers.h"
#include "model/value.h"
#include "tilescope/session.h"

typedef struct {
    ts_arena *arena;
    const ts_tile *tile;
    TS_LIST(ts_column *) spare;
    ts_mask asked;  // The threads for which the debugger had to read something.
    ts_error error; // It ends the run: nothing more is read.
} machine;

// Leaves those threads without a value once the run has failed.
static bool has_failed(const machine *state, const ts_mask *threads, ts_column *column) {
    if (state->error)
        TS_EACH_THREAD (thread, threads)
            column->missing[thread] = state->error->message;
    return state->error;
}

static void compute(machine *state, const ts_node *node, const ts_mask *threads, ts_column *column);

static uint64_t builtin_value(const ts_node *node, const ts_tile *tile, uint32_t thread) {
    const ts_launch *launch = tile->launch;
    ts_dim3 value = node->builtin == TS_TILE_EXTENT ? launch->block : launch->grid;
    if (node->builtin == TS_THREAD_INDEX)
        value = ts_coordinates(thread, launch->block);
    else if (node->builtin == TS_TILE_INDEX)
        value = ts_coordinates(tile->index, launch->grid);
    return (uint32_t[]){value.x, value.y, value.z}[node->axis];
}

static ts_column *take_column(machine *state) {
    return state->spare.count ? state->spare.items[--state->spare.count]
                              : TS_NEW(state->arena, ts_column, 1);
}

// `text` is the leaf's name, or a path that begins with it.
static ts_value ask(machine *state, uint32_t thread, const ts_leaf *leaf, const char *text) {
    if (leaf->location.host_misreads)
        return ts_unavailable("the debugger would misread it");
    if (state->error)
        return ts_unavailable(state->error->message);
    ts_mask_add(&state->asked, thread);
    ts_viewpoint viewpoint = {ts_thread_slot(state->tile, thread), leaf->level};
    ts_value value;
    state->error = ts_value_by_host(viewpoint, text, &value);
    return value;
}

static void put(ts_column *column, uint32_t thread, ts_value value) {
    column->bits[thread] = 0;
    column->missing[thread] = NULL;
    if (!value.type)
        column->missing[thread] = value.reason;
    else if (value.type->kind == TS_OPAQUE || value.type->size > 8)
        column->missing[thread] = "the debugger gives no number for it";
    else
        column->bits[thread] = value.bits;
}

static void read_variable(machine *state, const ts_node *node, const ts_mask *threads,
                          ts_column *column) {
    const ts_leaf *leaf = node->leaf;
    if (!state->error)
        state->error = ts_target->read_variable(&leaf->location, state->tile, threads, column);
    if (has_failed(state, threads, column))
        return;
    TS_EACH_THREAD (thread, threads)
        if (column->missing[thread] == ts_ask_host)
            put(column, thread,
                ask(state, thread, leaf,
                    node->gives_address ? ts_format("&%s", leaf->name) : leaf->name));
}

// Gives each thread's text for a path, with its subscripts worked out.
static const char **spell(machine *state, const ts_node *path, const ts_mask *threads,
                          ts_column *column) {
    if (path->operation == TS_PATH) {
        const char **texts = TS_NEW(state->arena, const char *, TS_TILE_THREADS);
        TS_EACH_THREAD (thread, threads) {
            texts[thread] = path->leaf->name;
            column->missing[thread] = NULL;
        }
        return texts;
    }
    const char **texts = spell(state, path->operands[0], threads, column);
    ts_mask spelled = {0};
    TS_EACH_THREAD (thread, threads)
        if (!column->missing[thread])
            ts_mask_add(&spelled, thread);
    if (path->operation == TS_PATH_ELEMENT)
        compute(state, path->operands[1], &spelled, column);
    TS_EACH_THREAD (thread, &spelled)
        texts[thread] = path->operation == TS_PATH_ELEMENT
                            ? ts_format("%s[%ld]", texts[thread], (int64_t)column->bits[thread])
                            : ts_format("%s.%s", texts[thread], path->member);
    return texts;
}

static void read_path(machine *state, const ts_node *node, const ts_mask *threads,
                      ts_column *column) {
    const ts_node *path = node->operands[0];
    const char **texts = spell(state, path, threads, column);
    const char *sign = node->operation == TS_PATH_ADDRESS ? "&" : "";
    TS_EACH_THREAD (thread, threads)
        if (!column->missing[thread])
            put(column, thread,
                ask(state, thread, path->leaf, ts_format("%s%s", sign, texts[thread])));
}

// Leaves the place's addresses in the column, and returns what lies at each.
static const uint8_t *fetch(machine *state, const ts_node *place, const ts_mask *threads,
                            ts_column *column) {
    compute(state, place, threads, column);
    uint64_t size = place->type->size;
    uint8_t *bytes = ts_alloc(state->arena, ts_volume(state->tile->launch->block), size);
    bool gathers = ts_target->gather;
    if (gathers && !state->error)
        state->error = ts_target->gather(state->tile, threads, place->space, column, size, bytes);
    TS_EACH_THREAD (thread, threads) {
        if (column->missing[thread] != (gathers ? ts_ask_host : NULL) || state->error)
            continue;
        ts_mask_add(&state->asked, thread);
        ts_error error = ts_symbols->read(ts_thread_slot(state->tile, thread),
                                          gathers ? TS_UNQUALIFIED : place->space,
                                          column->bits[thread], bytes + thread * size, size);
        column->missing[thread] = ts_message(error);
        state->error = ts_except(error, TS_ERROR_UNREADABLE);
    }
    has_failed(state, threads, column);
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
    ts_column *right = take_column(state);
    compute(state, node->operands[1], threads, right);
    TS_EACH_THREAD (thread, threads)
        if (!left->missing[thread])
            left->missing[thread] =
                right->missing[thread]
                    ?: ts_calculate(node, &left->bits[thread], right->bits[thread]);
    *TS_PUSH(state->arena, state->spare) = right;
}

static void call(machine *state, const ts_node *node, const ts_mask *threads, ts_column *column) {
    ts_column *columns[TS_MAX_OPERANDS] = {column};
    size_t count = 1;
    compute(state, node->operands[0], threads, column);
    for (; count < TS_MAX_OPERANDS && node->operands[count]; count++)
        compute(state, node->operands[count], threads, columns[count] = take_column(state));
    TS_EACH_THREAD (thread, threads) {
        uint64_t arguments[TS_MAX_OPERANDS] = {0};
        for (size_t index = 0; index < count; index++) {
            arguments[index] = columns[index]->bits[thread];
            column->missing[thread] = column->missing[thread] ?: columns[index]->missing[thread];
        }
        if (!column->missing[thread])
            column->bits[thread] = ts_function_result(node, arguments);
    }
    while (--count)
        *TS_PUSH(state->arena, state->spare) = columns[count];
}

// Shared and local memory each appear among the generic addresses in an aligned window.
static void to_offset(machine *state, const ts_node *node, const ts_mask *threads,
                      ts_column *column) {
    compute(state, node->operands[0], threads, column);
    TS_EACH_THREAD (thread, threads) {
        uint64_t *address = &column->bits[thread];
        if (column->missing[thread])
            continue;
        ts_survey found = {node->offset_space};
        if (!node->is_offset && (!ts_target->survey || node->offset_space == TS_PARAMETER)) {
            column->missing[thread] = "the pointers are into different spaces";
            continue;
        }
        if (!node->is_offset && !state->error)
            state->error =
                ts_target->survey(state->tile, thread, TS_GENERIC, *address, false, &found);
        if (found.space == node->offset_space)
            *address = *address % TS_WINDOW + (uint64_t)node->offset_space * TS_WINDOW;
    }
    has_failed(state, threads, column);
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
    case TS_BOUND_VALUE:
        TS_EACH_THREAD (thread, threads) {
            column->missing[thread] = node->bound->values->missing[thread];
            column->bits[thread] = node->bound->values->bits[thread];
        }
        break;
    case TS_VARIABLE:
        read_variable(state, node, threads, column);
        break;
    case TS_PATH_VALUE:
    case TS_PATH_ADDRESS:
        read_path(state, node, threads, column);
        break;
    case TS_CALL:
        call(state, node, threads, column);
        break;
    case TS_TO_OFFSET:
        to_offset(state, node, threads, column);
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
                column->bits[thread] =
                    ts_convert(operand->type, node->converted_to, column->bits[thread]);
        break;
    case TS_CHOOSE:
        choose(state, node, threads, column);
        break;
    default:
        combine(state, node, threads, column);
    }
}

// The debugger alone can show some types, such as __int128.
static void show_opaque(machine *state, const ts_node *place, const ts_mask *threads,
                        ts_column *column, ts_value *values) {
    compute(state, place, threads, column);
    const char *space = ts_target->register_names ? "" : ts_qualifier(place->space);
    const char *type = ts_bare_name(place->type);
    TS_EACH_THREAD (thread, threads)
        if (!column->missing[thread])
            values[thread] = ask(state, thread, &(ts_leaf){0},
                                 ts_format("*(%s %s *)0x%lx", space, type, column->bits[thread]));
}

ts_error ts_run(ts_arena *arena, const ts_node *root, const ts_tile *tile, const ts_mask *threads,
                ts_value *values, uint64_t *by_debugger) {
    machine state = {.arena = arena, .tile = tile};
    ts_column column;
    if (ts_is_path(root)) {
        const char **texts = spell(&state, root, threads, &column);
        TS_EACH_THREAD (thread, threads)
            if (!column.missing[thread])
                values[thread] = ask(&state, thread, root->leaf, texts[thread]);
    } else if (root->type->kind == TS_OPAQUE) {
        show_opaque(&state, root, threads, &column, values);
    } else if (root->is_place) {
        const uint8_t *bytes = fetch(&state, root, threads, &column);
        TS_EACH_THREAD (thread, threads)
            values[thread] = ts_value_at(root->type, bytes + thread * root->type->size);
    } else {
        compute(&state, root, threads, &column);
        TS_EACH_THREAD (thread, threads)
            values[thread] = (ts_value){root->type, .bits = column.bits[thread]};
    }
    TS_EACH_THREAD (thread, threads)
        if (column.missing[thread])
            values[thread] = ts_unavailable(column.missing[thread]);
    *by_debugger += ts_mask_count(&state.asked);
    return state.error;
}
