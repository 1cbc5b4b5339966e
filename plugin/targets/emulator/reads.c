#include "targets/emulator/reads.h"

#include "base/text.h"

#include <string.h>

const char *const emu_register_names[] = {"rax", "rbx", "rcx", "rdx", "rsi", "rdi",
                                          "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                          "r12", "r13", "r14", "r15", "pc",  NULL};

typedef struct {
    // A variable that only some paths assign is behind a pointer on the stack, which is NULL until
    // one has.
    enum { FIXED, ON_STACK, BEHIND_POINTER, IN_REGISTER, NOWHERE } kind;
    uint64_t number; // An address, a depth below the stack's top, or a register.
} recipe;

static bool is_on_stack(const ts_fiber *fiber, uint64_t address) {
    return address >= fiber->context.general[TS_RSP] && address < fiber->stack_top;
}

// The frame pointer and the PC of one of a thread's calls.
static ts_error find_frame(const ts_fiber *fiber, uint32_t depth, uint64_t *frame, uint64_t *pc) {
    uint64_t saved[2] = {fiber->context.general[TS_RBP], fiber->context.general[TS_RIP]};
    for (uint32_t level = 0; level < depth; level++)
        TS_TRY(emu_read(EMU_POINTER(saved[0]), saved, sizeof saved));
    *frame = saved[0];
    *pc = saved[1] - (depth > 0);
    return NULL;
}

// Threads with one call stack have frames of the same sizes.
ts_error emu_locate(const ts_variable *variable, const ts_tile *tile, uint32_t sample_thread,
                    uint32_t depth, ts_location *location) {
    const ts_fiber *fiber = &emu_tile_of(tile)->fibers[sample_thread];
    uint64_t frame = 0, pc = 0;
    bool is_in_own_code = false;
    if (!fiber->is_between_safepoints) {
        TS_TRY(find_frame(fiber, depth, &frame, &pc));
        is_in_own_code = !variable->is_constant && variable->homes.count;
    }
    // LLDB tells only of the address where it takes the frame to be.
    const ts_home *first = variable->homes.items;
    bool is_only_here = variable->homes.count == 1 && first->past == first->first + 1;
    ts_home home = is_only_here ? *first : ts_home_at(variable->homes, pc);
    bool is_fixed = variable->has_address && (!is_in_own_code || home.kind != TS_HOME_INDIRECT);
    TS_EACH (each, variable->homes)
        is_fixed &= is_in_own_code || each->kind != TS_HOME_INDIRECT;
    recipe found = {FIXED, variable->address};
    if (is_in_own_code && home.kind == TS_HOME_NONE)
        found = (recipe){NOWHERE};
    else if (is_in_own_code && home.kind == TS_HOME_INDIRECT && home.number)
        found = (recipe){BEHIND_POINTER, fiber->stack_top - (frame + home.number)};
    else if (!is_fixed)
        return ts_fail(TS_ERROR_UNSUPPORTED, "Only the debugger can read it.");
    else if (is_on_stack(fiber, variable->address))
        found = (recipe){ON_STACK, fiber->stack_top - variable->address};
    // The debugger would show a struct with no value member by member.
    *location = (ts_location){true, .host_misreads = found.kind == NOWHERE,
                              .recipe = ts_copy(ts_scratch, &found, sizeof found)};
    return NULL;
}

ts_error emu_locate_register(const char *name, ts_location *location) {
    recipe found = {IN_REGISTER};
    while (emu_register_names[found.number] &&
           !ts_equal(emu_register_names[found.number], name + 1))
        found.number++;
    // The debugger may show a thread just past a breakpoint.
    *location = (ts_location){.host_misreads = found.number == TS_RIP,
                              .recipe = ts_copy(ts_scratch, &found, sizeof found)};
    if (!emu_register_names[found.number])
        return ts_fail(TS_ERROR_NOT_FOUND, "The emulator saves no such register.");
    return NULL;
}

ts_error emu_read_variable(const ts_location *location, const ts_tile *tile, const ts_mask *threads,
                           ts_column *column) {
    const recipe *how = location->recipe;
    TS_EACH_THREAD (thread, threads) {
        const ts_fiber *fiber = &emu_tile_of(tile)->fibers[thread];
        column->missing[thread] = NULL;
        if (how->kind == FIXED)
            column->bits[thread] = how->number;
        else if (how->kind == ON_STACK)
            column->bits[thread] = fiber->stack_top - how->number;
        else if (how->kind == IN_REGISTER)
            column->bits[thread] = fiber->context.general[how->number];
        else if (how->kind == BEHIND_POINTER)
            TS_TRY(emu_read(EMU_POINTER(fiber->stack_top - how->number), &column->bits[thread],
                            sizeof *column->bits));
        if (how->kind == NOWHERE || (how->kind == BEHIND_POINTER && !column->bits[thread]))
            column->missing[thread] = "no value";
    }
    return NULL;
}

// Words a failure to read as a table's cell shows it.
static ts_error read_bytes(const void *address, void *into, size_t size) {
    static const ts_error_info unreadable = {TS_ERROR_UNREADABLE, "cannot access memory"};
    ts_error error = emu_read(address, into, size);
    return ts_has_kind(error, TS_ERROR_UNREADABLE) ? &unreadable : error;
}

// The bytes that two ranges have in common.
static bool overlap(uint64_t start, uint64_t size, uint64_t address, uint64_t length,
                    uint64_t *first, uint64_t *count) {
    *first = TS_MAX(start, address);
    uint64_t past = TS_MIN(start + size, address + length);
    *count = past - *first;
    return past > *first;
}

// Shared and built-in variables hold the values of whoever has the CPU, so this thread's own are
// laid over them.
static ts_error read_as(const ts_tile *tile, uint32_t thread, uint64_t address, uint8_t *into,
                        uint64_t size) {
    const emu_tile *own = emu_tile_of(tile);
    const ts_emulated_launch *launch = emu_raw_launch(tile);
    uint64_t first, count;
    TS_TRY(read_bytes(EMU_POINTER(address), into, size));
    for (size_t index = 0; own->address != emu_state.shared_owner && index < launch->shared_count;
         index++) {
        const ts_shared_variable *variable = &launch->shared[index];
        uint64_t start = (uintptr_t)variable->address;
        if (overlap(start, variable->size, address, size, &first, &count))
            TS_TRY(read_bytes(own->raw.shared + variable->offset + (first - start),
                              into + (first - address), count));
    }
    // NOLINTNEXTLINE(bugprone-sizeof-expression): they are pointers.
    for (size_t index = 0; index < TS_COUNT(emu_state.builtins); index++) {
        uint64_t start = (uintptr_t)emu_state.builtins[index];
        if (!overlap(start, sizeof(ts_dim3), address, size, &first, &count))
            continue;
        const ts_dim3 values[] = {own->fibers[thread].index,
                                  ts_coordinates(tile->index, launch->grid), launch->block,
                                  launch->grid};
        memcpy(into + (first - address), (const uint8_t *)&values[index] + (first - start), count);
    }
    return NULL;
}

ts_error emu_gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                    ts_column *addresses, uint64_t size, uint8_t *into) {
    (void)space;
    TS_EACH_THREAD (thread, threads) {
        if (addresses->missing[thread])
            continue;
        ts_error error = read_as(tile, thread, addresses->bits[thread], into + thread * size, size);
        TS_TRY(ts_except(error, TS_ERROR_UNREADABLE));
        addresses->missing[thread] = ts_message(error);
    }
    return NULL;
}

ts_error emu_read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                         uint32_t size) {
    const ts_tile *tile;
    uint32_t thread;
    if (space == TS_SHARED && address < TS_WINDOW)
        address += (uintptr_t)emu_state.shared_window;
    TS_TRY(emu_thread_in(slot, &tile, &thread));
    if (!tile)
        return ts_fail(TS_ERROR_UNREADABLE, "exited");
    return read_as(tile, thread, address, into, size);
}

ts_error emu_survey(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                    bool is_extern, ts_survey *answer) {
    (void)space, (void)is_extern;
    const ts_emulated_launch *launch = emu_raw_launch(tile);
    for (size_t index = 0; index < launch->shared_count; index++) {
        uint64_t offset = address - (uintptr_t)launch->shared[index].address;
        if (offset < launch->shared[index].size || !offset) {
            *answer = (ts_survey){TS_SHARED, launch->shared[index].size - offset, true};
            return NULL;
        }
    }
    if (is_on_stack(&emu_tile_of(tile)->fibers[thread], address)) {
        *answer = (ts_survey){TS_LOCAL, UINT64_MAX};
        return NULL;
    }
    ts_error error = emu_read(EMU_POINTER(address), &(uint8_t){0}, 1);
    *answer = (ts_survey){error ? TS_GENERIC : TS_GLOBAL, UINT64_MAX};
    return ts_except(error, TS_ERROR_UNREADABLE);
}
