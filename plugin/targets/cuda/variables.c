// Debug info gives a variable's home as a PTX register, an offset in the frame, or an address. For
// a PTX register, the cubin's register map names the machine registers or the spill slot that hold
// it at the frame's PC. In an outer frame, each callee's call frame rules then say where it saved
// those. All of that is worked out once, as a recipe, and reading follows the recipe in each
// thread.
#include "targets/cuda/variables.h"

#include "base/text.h"
#include "code/call_frames.h"
#include "modules/modules.h"
#include "ptx/homes.h"
#include "targets/cuda/reads.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *missing;
    uint64_t address; // When it is in memory. The first piece, if there is one, is added to it.
    bool is_pc;
    cuda_index index; // When it is a copy of one.
    uint32_t piece_count;
    cuda_piece pieces[2];
    uint32_t depth;
    cuda_frame_layout *callees; // The `depth` frames below the variable's own.
} recipe;

static const char OPTIMIZED_OUT[] = "optimized out", UNCERTAIN[] = "location uncertain";

static const ts_error_info ONLY_DEBUGGER = {TS_ERROR_UNSUPPORTED, "Only the debugger can read it."};

static cuda_frame_layout *layouts_of(const ts_call_stack *stack, uint32_t count) {
    cuda_frame_layout *layouts = TS_NEW(ts_scratch, cuda_frame_layout, count);
    for (uint32_t depth = 0; depth < count; depth++) {
        uint64_t pc = stack->pc[depth] - (depth > 0);
        if (!cuda_layout_at(cuda_function_at(pc), pc, &layouts[depth]))
            return NULL;
    }
    return layouts;
}

// Threads with one call stack have their frames at one address, unless a caller uses alloca.
static bool frames_are_fixed(const ts_call_stack *stack) {
    const cuda_frame_layout *layouts = layouts_of(stack, stack->count);
    for (uint32_t depth = 0; layouts && depth < stack->count; depth++)
        if (layouts[depth].base_register != CUDA_STACK_POINTER)
            return false;
    return layouts;
}

static bool debugger_cannot_unwind(const ts_call_stack *stack, uint32_t count) {
    const cuda_frame_layout *layouts = layouts_of(stack, count);
    for (uint32_t depth = 0; layouts && depth < count; depth++)
        if (layouts[depth].is_lost_to_debugger)
            return true;
    return false;
}

// The frame's base is the stack pointer of its caller.
static void locate_in_frame(ts_home home, const ts_call_stack *stack, recipe *found) {
    // From 13.1 on, cuda-gdb tags the high bits of a local address.
    found->address = (found->address & ~(uint64_t)UINT32_MAX) + home.number;
    found->pieces[found->piece_count++] = (cuda_piece){CUDA_IN_REGISTER, CUDA_STACK_POINTER};
    found->callees = layouts_of(stack, ++found->depth);
}

static bool locate_in_registers(const char *name, uint64_t size, const ts_call_stack *stack,
                                recipe *found) {
    uint64_t pc = stack->pc[found->depth];
    const cuda_function *function = cuda_function_at(pc);
    if (!function || size > 8 || *name != '%' ||
        !cuda_map_register(function, name, pc, found->pieces))
        return false;
    found->piece_count = size > 4 ? 2 : 1;
    for (const cuda_piece *piece = found->pieces; piece < found->pieces + found->piece_count;
         piece++)
        if (piece->storage == CUDA_NOWHERE)
            found->missing = OPTIMIZED_OUT;
    return (found->callees = layouts_of(stack, found->depth));
}

static bool locate_index(const char *name, recipe *found) {
    found->index = cuda_index_named(name);
    return found->index.kind;
}

// True when the list is not to be believed at `pc`. `found` is then another home, or has none.
static bool correct_home(ts_homes all, uint64_t pc, uint64_t size, const ts_call_stack *stack,
                         recipe *found) {
    const cuda_function *function = cuda_function_at(pc);
    const char *listed = ts_home_at(all, pc).name;
    cuda_location_list list = {0};
    TS_EACH (home, all)
        *TS_PUSH(ts_scratch, list) = (cuda_listed_home){home->first, home->past, home->name};
    ts_strings homes = {0};
    bool is_checked = function && cuda_proven_homes(function, list, pc, &homes);
    TS_EACH (home, homes)
        if (ts_equal(*home, listed))
            return false;
    TS_EACH (home, homes) {
        recipe other = *found;
        if (locate_index(*home, &other) ||
            (locate_in_registers(*home, size, stack, &other) && !other.missing)) {
            *found = other;
            return true;
        }
    }
    found->missing = is_checked ? OPTIMIZED_OUT : UNCERTAIN;
    return true;
}

ts_error cuda_locate_variable(const ts_variable *variable, const ts_tile *tile,
                              uint32_t sample_thread, uint32_t depth, ts_location *location) {
    ts_call_stack stack;
    TS_TRY(cuda_call_stack(tile, sample_thread, &stack));
    if (depth >= stack.count)
        return &ONLY_DEBUGGER;
    recipe *found = TS_NEW(ts_scratch, recipe, 1);
    *found = (recipe){.address = variable->address, .depth = depth};
    *location = (ts_location){.recipe = found};
    uint64_t pc = stack.pc[depth] - (depth > 0), size = variable->type->size;
    ts_home home = ts_home_at(variable->homes, pc);
    if (home.kind == TS_HOME_NONE) {
        found->missing = OPTIMIZED_OUT;
        return NULL;
    }
    if (variable->homes.count > 1 && correct_home(variable->homes, pc, size, &stack, found)) {
        location->host_misreads = true;
        return NULL;
    }
    if (home.kind == TS_HOME_REGISTER || home.kind == TS_HOME_PIECES) {
        // cuda-gdb takes a register pair from the innermost frame, whichever frame is selected.
        location->host_misreads = depth && (size > 4 || debugger_cannot_unwind(&stack, depth));
        return locate_in_registers(home.name, size, &stack, found) ? NULL : &ONLY_DEBUGGER;
    }
    if ((home.kind == TS_HOME_FRAME || home.kind == TS_HOME_INDIRECT) &&
        debugger_cannot_unwind(&stack, depth + 1)) {
        location->host_misreads = true;
        location->in_memory = home.kind == TS_HOME_FRAME && variable->type->space == TS_LOCAL &&
                              variable->type->kind != TS_REFERENCE;
        if (location->in_memory)
            locate_in_frame(home, &stack, found);
        else
            found->missing = UNCERTAIN;
        return NULL;
    }
    location->in_memory = true;
    if (!variable->has_address || variable->type->space == TS_UNQUALIFIED ||
        variable->type->kind == TS_REFERENCE)
        return &ONLY_DEBUGGER;
    if (home.kind == TS_HOME_ADDRESS)
        return NULL;
    return home.kind == TS_HOME_FRAME && frames_are_fixed(&stack) ? NULL : &ONLY_DEBUGGER;
}

ts_error cuda_locate_named_register(const char *name, ts_location *location) {
    static const ts_error_info unknown = {TS_ERROR_NOT_FOUND, "The GPU has no such register."};
    static const struct {
        const char *prefix;
        cuda_storage storage;
    } banks[] = {{"$R", CUDA_IN_REGISTER},
                 {"$P", CUDA_IN_PREDICATE},
                 {"$UR", CUDA_IN_UNIFORM_REGISTER},
                 {"$UP", CUDA_IN_UNIFORM_PREDICATE}};
    recipe *found = TS_NEW(ts_scratch, recipe, 1);
    *location = (ts_location){.recipe = found};
    for (size_t bank = 0; bank < TS_COUNT(banks); bank++) {
        if (!ts_starts_with(name, banks[bank].prefix))
            continue;
        const char *digits = name + strlen(banks[bank].prefix);
        char *end;
        found->pieces[found->piece_count++] =
            (cuda_piece){banks[bank].storage, strtoul(digits, &end, 10)};
        return end > digits && !*end ? NULL : &unknown;
    }
    found->is_pc = ts_equal(name, "$pc");
    return found->is_pc ? NULL : &unknown;
}

typedef struct {
    const recipe *recipe;
    const ts_tile *tile;
    uint32_t thread;
} reading;

static const char *read_stack(const reading *from, uint32_t address, uint32_t *value) {
    return cuda_read_memory(ts_thread_slot(from->tile, from->thread), TS_LOCAL, address, value,
                            sizeof *value);
}

// The value that a register will have again once `depth` calls have returned.
static const char *unwind(const reading *from, uint32_t depth, uint32_t number, uint32_t *value) {
    if (!depth || number >= CUDA_ZERO_REGISTER)
        return cuda_read_register(from->tile, from->thread, (cuda_piece){CUDA_IN_REGISTER, number},
                                  value);
    const cuda_frame_layout *callee = &from->recipe->callees[depth - 1];
    struct cuda_saved_register saved = callee->saved[number];
    if (number != CUDA_STACK_POINTER && saved.rule != CUDA_ON_STACK)
        return saved.rule == CUDA_LOST ? OPTIMIZED_OUT : unwind(from, depth - 1, number, value);
    const char *missing = unwind(from, depth - 1, callee->base_register, value);
    *value += callee->base_offset;
    if (missing || number == CUDA_STACK_POINTER)
        return missing;
    return read_stack(from, *value + saved.offset, value);
}

static const char *read_piece(const reading *from, cuda_piece piece, uint32_t *value) {
    uint32_t depth = from->recipe->depth;
    const char *missing;
    switch (piece.storage) {
    case CUDA_IN_REGISTER:
        return unwind(from, depth, piece.index, value);
    case CUDA_IN_HALF_REGISTER:
        missing = unwind(from, depth, piece.index / 2, value);
        *value = (uint16_t)(*value >> 16 * (piece.index % 2));
        return missing;
    case CUDA_IN_LOCAL_MEMORY:
        return read_stack(from, piece.index, value);
    case CUDA_IN_SPILL_SLOT:
        missing = unwind(from, depth, piece.index >> 16, value);
        return missing ?: read_stack(from, *value + (uint16_t)piece.index, value);
    default: // Nothing records where a callee saves predicates and uniform registers.
        return depth ? OPTIMIZED_OUT : cuda_read_register(from->tile, from->thread, piece, value);
    }
}

static uint32_t read_index(cuda_index index, const ts_tile *tile, uint32_t thread) {
    ts_dim3 value = index.kind == CUDA_THREAD_INDEX
                        ? ts_coordinates(thread, tile->launch->block)
                        : ts_coordinates(tile->index, tile->launch->grid);
    return (uint32_t[]){value.x, value.y, value.z}[index.axis];
}

ts_error cuda_read_located(const ts_location *location, const ts_tile *tile, const ts_mask *threads,
                           ts_column *column) {
    const recipe *how = location->recipe;
    TS_EACH_THREAD (thread, threads) {
        uint32_t halves[2] = {0};
        const char *missing = how->missing;
        if (how->index.kind)
            halves[0] = read_index(how->index, tile, thread);
        for (uint32_t index = 0; index < how->piece_count && !missing; index++)
            missing = read_piece(&(reading){how, tile, thread}, how->pieces[index], &halves[index]);
        if (location->in_memory)
            column->bits[thread] = how->address + halves[0];
        else if (how->is_pc)
            column->bits[thread] = ts_thread_pc(tile, thread);
        else
            column->bits[thread] = (uint64_t)halves[1] << 32 | halves[0];
        column->missing[thread] = missing;
    }
    return NULL;
}
