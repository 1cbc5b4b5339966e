// The tables of kernels and variables of the program and its libraries.
#include "emulator/checks/regions.h"
#include "emulator/device/device.h"
#include "emulator/device/signalling.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        tsrt_die("The host has run out of memory.");
    return memory;
}

typedef struct {
    struct tsrt_variable variable;
    char name[96];
} named_variable;

_Static_assert((int)TS_IN_GLOBAL == TSRT_GLOBAL_VARIABLE &&
                   (int)TS_IN_CONSTANT == TSRT_CONSTANT_VARIABLE &&
                   (int)TS_IN_MANAGED == TSRT_MANAGED_VARIABLE,
               "The spaces must agree");

// NOLINTBEGIN(performance-no-int-to-ptr)

void tsrt_add_translated_module(const ts_translated_module *translated) {
    ts_module *module =
        allocate(sizeof *module + translated->variable_count * sizeof(named_variable));
    module->functions = (const ts_device_function *)translated->functions;
    module->functions_end = module->functions + translated->function_count;
    module->translated = translated;
    ts_emulated_symbol *symbols = allocate((translated->variable_count + 1) * sizeof *symbols);
    module->symbols = symbols;
    module->next = tilescope_emulator.modules;
    tilescope_emulator.modules = module;
    for (uint32_t index = 0; index < translated->variable_count; index++) {
        const ts_translated_variable *each = &translated->variables[index];
        symbols[index] = (ts_emulated_symbol){each->name, each->address, each->size};
        named_variable *own = (named_variable *)(module + 1) + index;
        tsrt_name_in_source(each->name, false, own->name, sizeof own->name);
        own->variable =
            (struct tsrt_variable){(void *)each->address, each->size, each->element_size,
                                   .name = own->name, .space = (int)each->space};
        memcpy(own->variable.extents, each->extents, sizeof each->extents);
        if (each->space != TS_IN_SHARED)
            tsrt_add_variable(&own->variable);
        else if (each->element_size)
            tsrt_add_dynamic_array(&own->variable);
    }
}

void tsrt_set_shadow(const ts_translated_module *module, const ts_translated_variable *variable,
                     const void *shadow) {
    ts_module *entry = (ts_module *)tilescope_emulator.modules;
    while (entry && entry->translated != module)
        entry = (ts_module *)entry->next;
    if (!entry || !variable)
        return;
    ((ts_emulated_symbol *)entry->symbols)[variable - module->variables].shadow = shadow;
    entry->has_shadows = true;
}

// Its entry is not freed, since the debugger knows each list by the address of the newest.
void tsrt_remove_translated_module(const ts_translated_module *translated) {
    for (uint32_t index = 0; index < translated->variable_count; index++) {
        const tsrt_region *region = tsrt_region_at((void *)translated->variables[index].address);
        if (region)
            tsrt_release(region);
    }
    for (const ts_module **link = &tilescope_emulator.modules; *link;
         link = (const ts_module **)&(*link)->next)
        if ((*link)->translated == translated) {
            *link = (*link)->next;
            return;
        }
}

// NOLINTEND(performance-no-int-to-ptr)

static bool is_set(const char *variable) {
    return strtoull(getenv(variable) ?: "", NULL, 10);
}

bool tsrt_wants_lines(void) {
    static bool is_known, is_wanted;
    if (!is_known)
        is_wanted = is_set("TILESCOPE_SEED") || is_set("TILESCOPE_LINES") || tsrt_is_traced();
    is_known = true;
    tilescope_emulator.lacks_lines = !is_wanted;
    return is_wanted;
}
