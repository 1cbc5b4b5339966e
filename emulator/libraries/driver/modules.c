// The driver's modules and libraries, which are the same here, as are its functions and kernels.
#include "emulator/libraries/driver/entries.h"
#include "emulator/libraries/driver/linker.h"

#include <stdlib.h>

typedef struct loaded {
    tsrt_module *module;
    struct loaded *next;
} loaded;

static loaded *all;

static loaded **place_of(const tsrt_module *module) {
    loaded **place = &all;
    while (*place && (*place)->module != module)
        place = &(*place)->next;
    return place;
}

static cudaError_t check(const tsrt_module *module) {
    return *place_of(module) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t load(tsrt_module **module, const void *image, tsrt_jit_options options) {
    cudaError_t error = tsrt_load_any_image(module, image, options);
    if (error)
        return error;
    loaded *added = tsrt_resize(NULL, 1, sizeof *added);
    *added = (loaded){*module, all};
    all = added;
    return cudaSuccess;
}

static cudaError_t load_file(tsrt_module **module, const char *path, tsrt_jit_options options) {
    size_t size;
    char *image = tsrt_read_image(path, &size);
    cudaError_t error = image ? load(module, image, options) : cudaErrorFileNotFound;
    free(image);
    return error;
}

static cudaError_t unload(tsrt_module *module) {
    loaded **place = place_of(module), *removed = *place;
    if (!removed)
        return cudaErrorInvalidResourceHandle;
    *place = removed->next;
    free(removed);
    tsrt_unload_module(module);
    return cudaSuccess;
}

static cudaError_t find_kernel(tsrt_kernel **kernel, const tsrt_module *module, const char *name) {
    return check(module) ?: tsrt_valid_if(name) ?: TSRT_GIVE(kernel, tsrt_kernel_named(module, name))
               ?: *kernel ? cudaSuccess : cudaErrorSymbolNotFound;
}

static cudaError_t find_variable(uint64_t *address, size_t *size, const tsrt_module *module,
                                 const char *name) {
    cudaError_t error = check(module) ?: tsrt_valid_if(name);
    const ts_translated_variable *variable = error ? NULL : tsrt_variable_named(module, name);
    if (!variable)
        return error ?: cudaErrorSymbolNotFound;
    (void)TSRT_GIVE(address, variable->address);
    (void)TSRT_GIVE(size, variable->size);
    return cudaSuccess;
}

static cudaError_t list_kernels(tsrt_kernel **kernels, unsigned room, const tsrt_module *module) {
    const ts_translated_module *code = tsrt_code_of(module);
    for (unsigned index = 0; index < room && index < code->kernel_count; index++)
        kernels[index] = tsrt_kernel_named(module, code->kernels[index].name);
    return cudaSuccess;
}

// clang-format off
#define OPTIONS const int *names, void **values
#define GIVEN (tsrt_jit_options){count, names, values}
#define NONE (tsrt_jit_options){0}

// The runtime has the calls for libraries too.
#define FOR_BOTH(name, parameters, result) \
    TSRT_DRIVER(cu##name, parameters, result) \
    cudaError_t cuda##name parameters { return result; }
#define QUERIES(DEFINE, owner, kernel) \
    DEFINE(owner##Unload, (tsrt_module *module), TSRT_CALL_DESPITE_FAULT(unload(module))) \
    DEFINE(owner##Get##kernel, (tsrt_kernel **found, tsrt_module *module, const char *name), \
           TSRT_CALL(find_kernel(found, module, name))) \
    DEFINE(owner##Get##kernel##Count, (unsigned *count, tsrt_module *module), \
           TSRT_CALL(check(module) ?: TSRT_GIVE(count, tsrt_code_of(module)->kernel_count))) \
    DEFINE(owner##Enumerate##kernel##s, (tsrt_kernel **found, unsigned room, tsrt_module *module), \
           TSRT_CALL(check(module) ?: tsrt_valid_if(found) ?: list_kernels(found, room, module)))
#define VARIABLE(DEFINE, name) \
    DEFINE(name, (uint64_t *address, size_t *size, tsrt_module *module, const char *wanted), \
           TSRT_CALL(find_variable(address, size, module, wanted)))

TSRT_DRIVER(cuModuleLoad, (tsrt_module **module, const char *path),
            TSRT_CALL(load_file(module, path, NONE)))
TSRT_DRIVER(cuModuleLoadData, (tsrt_module **module, const void *image),
            TSRT_CALL(load(module, image, NONE)))
TSRT_DRIVER(cuModuleLoadFatBinary, (tsrt_module **module, const void *image),
            TSRT_CALL(load(module, image, NONE)))
TSRT_DRIVER(cuModuleLoadDataEx, (tsrt_module **module, const void *image, unsigned count, OPTIONS),
            TSRT_CALL(load(module, image, GIVEN)))
TSRT_DRIVER(cuModuleGetLoadingMode, (int *mode), TSRT_GIVE(mode, 1 /* Eager. */))
QUERIES(TSRT_DRIVER, cuModule, Function)
VARIABLE(TSRT_DRIVER, cuModuleGetGlobal_v2)

// A library's own options come last, and change nothing.
FOR_BOTH(LibraryLoadData, (tsrt_module **module, const void *image, OPTIONS, unsigned count),
         TSRT_CALL(load(module, image, GIVEN)))
FOR_BOTH(LibraryLoadFromFile, (tsrt_module **module, const char *path, OPTIONS, unsigned count),
         TSRT_CALL(load_file(module, path, GIVEN)))
QUERIES(FOR_BOTH, Library, Kernel)
VARIABLE(FOR_BOTH, LibraryGetGlobal)
VARIABLE(FOR_BOTH, LibraryGetManaged)
TSRT_DRIVER(cuLibraryGetModule, (tsrt_module **module, tsrt_module *library),
            TSRT_CALL(check(library) ?: TSRT_GIVE(module, library)))
// clang-format on
