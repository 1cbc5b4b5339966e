#include "targets/emulator/shadows.h"

#include "base/map.h"
#include "base/text.h"
#include "model/symbol_names.h"
#include "targets/emulator/link.h"
#include "tilescope/session.h"

#include <string.h>
#include <xxhash.h>

// Every stop pays for this.
enum { MOST_BYTES = 16 << 20 };

typedef struct {
    ts_emulated_symbol *items;
    size_t count;
} variables;

typedef struct {
    ts_map hashes;     // By address: of what each shadow held when Tilescope last saw it.
    bool were_offered; // The user has been at a stop of the host since then.
} shadow_contents;

TS_DEFINE_PART(shadow_contents, known, &ts_this_session()->process)

static void **hash_of(const ts_emulated_symbol *variable) {
    return ts_map_at(&ts_this_session()->process.memory, &known()->hashes, variable,
                     sizeof *variable);
}

// Says whether the shadow held something else before.
static bool remember(const ts_emulated_symbol *variable, const uint8_t *bytes) {
    void **place = hash_of(variable);
    void *before = *place;
    *place = EMU_POINTER(XXH3_64bits(bytes, TS_MIN(variable->size, MOST_BYTES)));
    return before && before != *place;
}

static ts_error look_at(const ts_emulated_symbol *variable, bool *has_changed) {
    size_t size = TS_MIN(variable->size, MOST_BYTES);
    uint8_t *bytes = ts_alloc(ts_scratch, size, 1);
    TS_TRY(emu_read(variable->shadow, bytes, size));
    *has_changed = remember(variable, bytes);
    return NULL;
}

static ts_error report_change(const ts_emulated_symbol *variable) {
    const char *symbol = variable->name;
    TS_TRY(emu_read_text(&symbol));
    return ts_host->notice(ts_format("Only the host's copy of the device variable `%s` was "
                                     "changed, which no kernel sees. To assign to the variable, "
                                     "stop in a kernel.",
                                     ts_variable_name(symbol)));
}

static ts_error warn_of_size(const ts_emulated_symbol *variable) {
    const char *symbol = variable->name;
    TS_TRY(emu_read_text(&symbol));
    return ts_host->notice(
        ts_format("On the host, `print` is right for only the first %d MB of the "
                  "device variable `%s`. `tile array` reads all of it.",
                  MOST_BYTES >> 20, ts_variable_name(symbol)));
}

static ts_error fill(ts_emulated_symbol variable) {
    size_t size = TS_MIN(variable.size, MOST_BYTES), first = 0;
    uint8_t *value = ts_alloc(ts_scratch, size, 1), *shadow = ts_alloc(ts_scratch, size, 1);
    TS_TRY(emu_read(EMU_POINTER(variable.address), value, size));
    TS_TRY(emu_read(variable.shadow, shadow, size));
    if (size < variable.size && !*hash_of(&variable))
        TS_TRY(warn_of_size(&variable));
    remember(&variable, value);
    if (!memcmp(value, shadow, size))
        return NULL;
    while (value[first] == shadow[first])
        first++;
    while (value[size - 1] == shadow[size - 1])
        size--;
    return emu_write_variable((const uint8_t *)variable.shadow + first, value + first,
                              size - first);
}

static ts_error list_shadowed(variables *found) {
    ts_module module = {emu_state.modules};
    *found = (variables){0};
    while (module.next) {
        TS_TRY(emu_read(module.next, &module, sizeof module));
        for (ts_emulated_symbol each = {""}; module.has_shadows && each.name; module.symbols++) {
            TS_TRY(emu_read(module.symbols, &each, sizeof each));
            if (each.shadow)
                *TS_PUSH(ts_scratch, *found) = each;
        }
    }
    return NULL;
}

ts_error emu_check_shadows(void) {
    variables shadowed = {0};
    if (known()->were_offered)
        TS_TRY(list_shadowed(&shadowed));
    known()->were_offered = false;
    TS_EACH (each, shadowed) {
        bool has_changed;
        TS_TRY(look_at(each, &has_changed));
        TS_TRY(has_changed ? report_change(each) : NULL);
    }
    return NULL;
}

ts_error emu_fill_shadows(void) {
    variables shadowed;
    TS_TRY(emu_check_shadows());
    known()->were_offered = true;
    TS_TRY(list_shadowed(&shadowed));
    TS_EACH (each, shadowed)
        TS_TRY(fill(*each));
    return NULL;
}

ts_error emu_write_through_shadows(uint64_t address, uint64_t size) {
    bool is_connected;
    variables shadowed = {0};
    TS_TRY(emu_try_to_connect(&is_connected));
    if (is_connected)
        TS_TRY(list_shadowed(&shadowed));
    TS_EACH (each, shadowed) {
        uint64_t shadow = (uintptr_t)each->shadow;
        uint64_t start = TS_MAX(address, shadow), end = TS_MIN(address + size, shadow + each->size);
        if (start >= end)
            continue;
        void *bytes = ts_alloc(ts_scratch, end - start, 1);
        TS_TRY(emu_read(EMU_POINTER(start), bytes, end - start));
        TS_TRY(emu_write_variable(EMU_POINTER(each->address + start - shadow), bytes, end - start));
        TS_TRY(look_at(each, &(bool){0}));
    }
    return NULL;
}
