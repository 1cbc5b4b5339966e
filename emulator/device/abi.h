// What the code that `tilescope cc` writes, and the CUDA headers, need of the runtime.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum __ts_space { __ts_global, __ts_constant, __ts_managed, __ts_shared };

// One of the program's device variables. The assembly pass lists every constant of this type whose
// symbol contains "__ts_variable_", so it needs no code to run. It may be listed more than once.
struct __ts_variable {
    const volatile void *address;
    size_t size, element_size;
    size_t extents[4]; // Outermost first. 0 past the last.
    const char *name;
    int space; // An `extern __shared__` array has the address __ts_dynamic_shared, and size 0.
};

// A kernel, for launches that have only its address. Its symbol contains "__ts_kernel_".
struct __ts_kernel {
    void (*address)(void);
    const char *name;
    // Copies the arguments that these point to into a closure for `enter`, which `release` frees.
    void *(*capture)(void **arguments);
    void (*enter)(void *closure), (*release)(void *closure);
};

struct __ts_launch {
    unsigned grid[3], block[3];
    size_t dynamic_shared;
    void *stream;
    void (*kernel)(void); // NULL when only the compiler knows which it is.
    // Each thread begins here. It calls the kernel, which never returns, with its own copy of the
    // arguments.
    void (*enter)(void *closure);
    void (*release)(void *closure);
    void *closure;
    int is_cooperative;
    int device; // The runtime sets it.
    // Of code that was translated from PTX: a ts_translated_kernel and its ts_translated_module.
    // The closure then holds the parameters, aligned to 128, and the executor chooses `enter`.
    const void *translated, *module;
    unsigned cluster[3]; // All 0 without one.
};

// Checks the configuration and queues the launch. It owns the closure. Returns a cudaError_t.
int __ts_submit(const struct __ts_launch *launch);

enum { __ts_most_dynamic_shared = 227 * 1024 };
extern unsigned char __ts_dynamic_shared[];

#ifdef __cplusplus
}
#endif
