#include "targets/emulator/code.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_MODULES = 4096, MOST_FUNCTIONS = 1 << 22 };

static struct {
    ts_arena memory;
    const ts_module *newest;
    TS_LIST(ts_device_function) functions;
} code;

void emu_forget_code(void) {
    ts_arena_clear(&code.memory);
    code = (__typeof__(code)){0};
}

static int by_start(const void *a, const void *b) {
    return TS_ORDER(((const ts_device_function *)a)->start, ((const ts_device_function *)b)->start);
}

static void read_functions(void) {
    emu_forget_code();
    ts_module module = {.next = code.newest = emu_state.modules};
    for (int seen = 0;
         module.next && seen < MOST_MODULES && !emu_read(module.next, &module, sizeof module);
         seen++) {
        size_t count = TS_MIN((size_t)(module.functions_end - module.functions), MOST_FUNCTIONS);
        ts_device_function *functions = TS_NEW(ts_scratch, ts_device_function, count);
        if (emu_read(module.functions, functions, count * sizeof *functions))
            continue;
        for (size_t index = 0; index < count; index++)
            *TS_PUSH(&code.memory, code.functions) = functions[index];
    }
    TS_SORT(code.functions, by_start);
}

static int side_of(const void *pc, const void *item) {
    const ts_device_function *function = item;
    return *(const uint64_t *)pc < function->start ? -1 : *(const uint64_t *)pc >= function->end;
}

bool emu_function_at(uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step) {
    if (code.newest != emu_state.modules)
        read_functions();
    const ts_device_function *found =
        code.functions.count
            ? bsearch(&pc, code.functions.items, code.functions.count, sizeof *found, side_of)
            : NULL;
    if (!found)
        return false;
    *start = found->start;
    *end = found->end;
    *step = 0;
    return true;
}

bool emu_is_device_code(uint64_t pc) {
    return emu_function_at(pc, &(uint64_t){0}, &(uint64_t){0}, &(uint32_t){0});
}

bool emu_is_site(uint64_t pc) {
    uint8_t bytes[TS_SITE_NOP];
    return emu_is_device_code(pc) && !emu_read(EMU_POINTER(pc), bytes, sizeof bytes) &&
           ts_is_site_code(bytes);
}
