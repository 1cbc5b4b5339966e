#include "targets/emulator/shadows.h"

#include "base/memory.h"
#include "targets/emulator/link.h"

#include <string.h>

// Every stop pays for this.
enum { MOST_BYTES = 16 << 20 };

static ts_error fill(ts_emulated_symbol variable) {
    size_t size = TS_MIN(variable.size, MOST_BYTES), first = 0;
    uint8_t *value = ts_alloc(ts_scratch, size, 1), *shadow = ts_alloc(ts_scratch, size, 1);
    TS_TRY(emu_read(EMU_POINTER(variable.address), value, size));
    TS_TRY(emu_read(variable.shadow, shadow, size));
    if (!memcmp(value, shadow, size))
        return NULL;
    while (value[first] == shadow[first])
        first++;
    while (value[size - 1] == shadow[size - 1])
        size--;
    return emu_write_variable((const uint8_t *)variable.shadow + first, value + first,
                              size - first);
}

ts_error emu_fill_shadows(void) {
    ts_module module = {emu_state.modules};
    while (module.next) {
        TS_TRY(emu_read(module.next, &module, sizeof module));
        for (ts_emulated_symbol each = {""}; module.has_shadows && each.name; module.symbols++) {
            TS_TRY(emu_read(module.symbols, &each, sizeof each));
            TS_TRY(each.shadow ? fill(each) : NULL);
        }
    }
    return NULL;
}
