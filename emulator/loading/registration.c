// What the constructors that nvcc writes call, to announce a file's kernels and variables.
#include "emulator/device/signalling.h"
#include "emulator/loading/modules.h"

tsrt_module *__cudaRegisterFatBinary(const void *wrapper) {
    return tsrt_add_module(wrapper);
}

void __cudaRegisterFunction(tsrt_module *module, const void *stub, const char *name) {
    tsrt_add_symbol(module, TSRT_KERNEL, stub, name);
}

void __cudaRegisterVar(tsrt_module *module, const void *shadow, const char *name) {
    tsrt_add_symbol(module, TSRT_DEVICE_VARIABLE, shadow, name);
}

void __cudaRegisterManagedVar(tsrt_module *module, void **pointer, const char *name) {
    tsrt_add_symbol(module, TSRT_MANAGED_POINTER, pointer, name);
}

static cudaError_t load(tsrt_module *module) {
    pthread_mutex_lock(&tsrt_api_lock);
    cudaError_t error = tsrt_load_module(module);
    pthread_mutex_unlock(&tsrt_api_lock);
    return error;
}

// A debugger needs the code at once, so that breakpoints bind before the first launch.
void __cudaRegisterFatBinaryEnd(tsrt_module *module) {
    if (tsrt_is_worth_loading(module) && tsrt_is_traced())
        load(module);
}

// Host code calls it before it first uses a managed variable, and cannot be told of a failure.
char __cudaInitModule(tsrt_module *module) {
    if (load(module))
        tsrt_die("The program uses a __managed__ variable of that code, so it cannot go on.");
    return true;
}

void __cudaUnregisterFatBinary(tsrt_module *module) {
    tsrt_unload_module(module);
}
