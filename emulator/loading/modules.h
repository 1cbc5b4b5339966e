// The program's device code. A module is translated and loaded when it is first needed. Call these
// with the API's lock held, which a CUDA thread's host does.
#pragma once

#include "emulator/api/calls.h"
#include "tilescope/translated.h"

typedef struct tsrt_module tsrt_module;

// What the program has set on one device.
typedef struct {
    uint64_t resets;
    int most_dynamic_shared, carveout, cluster_policy;
    unsigned cluster[3];
    bool allows_large_clusters;
} tsrt_kernel_settings;

// Its address is its cudaKernel_t and its CUfunction, and stays valid.
typedef struct tsrt_kernel {
    const ts_translated_kernel *translated;
    const ts_translated_module *code;
    tsrt_module *module;
    tsrt_kernel_settings settings[TSRT_MOST_DEVICES];
} tsrt_kernel;

// From a fatbin, nvcc's wrapper of one, or PTX text. It is not read again after the call.
cudaError_t tsrt_load_image(const void *image, tsrt_module **module);
// The same for several, which are linked.
cudaError_t tsrt_load_images(const void *const *images, size_t count, tsrt_module **module);
// Its kernels can no longer be found. Launches that were already made still run.
void tsrt_unload_module(tsrt_module *module);
const ts_translated_module *tsrt_code_of(const tsrt_module *module);
// By their names in the PTX. NULL for none.
tsrt_kernel *tsrt_kernel_named(const tsrt_module *module, const char *name);
const ts_translated_variable *tsrt_variable_named(const tsrt_module *module, const char *name);

// `function` is a kernel's address in host code or in device code, or a tsrt_kernel.
cudaError_t tsrt_find_kernel(const void *function, tsrt_kernel **kernel);
// Turns the address that a device variable has in host code into its real one. Any other stays.
cudaError_t tsrt_find_variable(const void **symbol);

// For a reset of the device.
void tsrt_restore_variables(void);

// For the constructors that nvcc writes. These need no lock, since the loader holds its own.

tsrt_module *tsrt_add_module(const void *image);
typedef enum { TSRT_KERNEL, TSRT_DEVICE_VARIABLE, TSRT_MANAGED_POINTER } tsrt_symbol_kind;
// A managed variable is a pointer in host code, which is set when the module is loaded.
void tsrt_add_symbol(tsrt_module *module, tsrt_symbol_kind kind, const void *address,
                     const char *name);
// Whether it has PTX, and a kernel or variable that the host can name.
bool tsrt_is_worth_loading(const tsrt_module *module);
// This one needs the lock. A failure is explained on stderr, once.
cudaError_t tsrt_load_module(tsrt_module *module);
