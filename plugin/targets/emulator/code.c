#include "targets/emulator/code.h"

#include "tilescope/session.h"

#include <stdlib.h>

enum { MOST_MODULES = 4096, MOST_FUNCTIONS = 1 << 22 };

typedef struct {
    const ts_module *newest_module; // A module registers itself some time after it is loaded.
    ts_device_function *items;      // By address.
    size_t count;
} function_table;

TS_DEFINE_PART(function_table, known_functions, &ts_this_session()->code)

static int by_start(const void *a, const void *b) {
    return TS_ORDER(((const ts_device_function *)a)->start, ((const ts_device_function *)b)->start);
}

static ts_error read_functions(void) {
    function_table table = {emu_state.modules};
    ts_module module = {.next = table.newest_module};
    for (int seen = 0; module.next && seen < MOST_MODULES; seen++) {
        // The list still names a library that has been unloaded, and ends there.
        ts_error error = emu_read(module.next, &module, sizeof module);
        if (ts_has_kind(error, TS_ERROR_UNREADABLE) && seen)
            break;
        TS_TRY(error);
        size_t count = TS_MIN((size_t)(module.functions_end - module.functions), MOST_FUNCTIONS);
        ts_device_function *functions = TS_NEW(ts_scratch, ts_device_function, count);
        TS_TRY(emu_read(module.functions, functions, count * sizeof *functions));
        for (size_t index = 0; index < count; index++)
            *TS_PUSH(ts_scratch, table) = functions[index];
    }
    TS_SORT(table, by_start);
    table.items =
        ts_copy(&ts_this_session()->code.memory, table.items, table.count * sizeof *table.items);
    *known_functions() = table;
    return NULL;
}

static int side_of(const void *pc, const void *item) {
    const ts_device_function *function = item;
    return *(const uint64_t *)pc < function->start ? -1 : *(const uint64_t *)pc >= function->end;
}

// Leaves NULL outside device code.
static ts_error find_function(uint64_t pc, const ts_device_function **found) {
    if (known_functions()->newest_module != emu_state.modules)
        TS_TRY(read_functions());
    const function_table *table = known_functions();
    *found =
        table->count ? bsearch(&pc, table->items, table->count, sizeof **found, side_of) : NULL;
    return NULL;
}

ts_error emu_function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    const ts_device_function *found;
    TS_TRY(find_function(pc, &found));
    if (!found)
        return ts_fail(TS_ERROR_NOT_FOUND, "That is not device code.");
    *start = found->start;
    *end = found->end;
    *step = 0;
    return NULL;
}

ts_error emu_is_device_code(uint64_t pc, bool *answer) {
    const ts_device_function *found;
    TS_TRY(find_function(pc, &found));
    *answer = found;
    return NULL;
}

ts_error emu_is_safepoint(uint64_t pc, bool *answer) {
    uint8_t bytes[TS_SAFEPOINT_NOP];
    TS_TRY(emu_is_device_code(pc, answer));
    if (!*answer)
        return NULL;
    TS_TRY(emu_read(EMU_POINTER(pc), bytes, sizeof bytes));
    *answer = ts_is_safepoint_code(bytes);
    return NULL;
}
