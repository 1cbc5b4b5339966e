// The tables of kernels and variables that `tilescope cc` wrote for the program and its libraries.
#include "emulator/checks/regions.h"

void __ts_add_module(ts_module *module) {
    module->next = tilescope_emulator.modules;
    tilescope_emulator.modules = module;
    for (const struct __ts_variable *const *each = module->variables; each < module->variables_end;
         each++)
        tsrt_add_variable(*each);
}

const struct __ts_kernel *tsrt_kernel_at(const void *address) {
    for (const ts_module *module = tilescope_emulator.modules; module; module = module->next)
        for (const struct __ts_kernel *const *each = module->kernels; each < module->kernels_end;
             each++)
            if ((const void *)(*each)->address == address)
                return *each;
    return NULL;
}
