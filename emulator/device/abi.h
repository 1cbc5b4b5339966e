// How the runtime API describes variables and launches to the device.
#pragma once

#include <stddef.h>

enum tsrt_space {
    TSRT_GLOBAL_VARIABLE,
    TSRT_CONSTANT_VARIABLE,
    TSRT_MANAGED_VARIABLE,
    TSRT_SHARED_VARIABLE
};

struct tsrt_variable {
    const volatile void *address;
    size_t size;         // 0 for an `extern __shared__` array.
    size_t element_size; // 0 when it is not known.
    size_t extents[4];   // Outermost first. 0 past the last.
    const char *name;
    int space;
};

struct tsrt_launch {
    unsigned grid[3], block[3];
    size_t dynamic_shared;
    void *stream;
    void (*kernel)(void);
    void (*release)(void *closure);
    void *closure; // The parameters, aligned to 128.
    int is_cooperative;
    int device;
    const void *translated, *module; // A ts_translated_kernel and its ts_translated_module.
    unsigned cluster[3];             // All 0 without one.
    unsigned host_stack;             // From tsrt_host_stack, or 0.
};

enum { TSRT_MOST_DYNAMIC_SHARED = 227 * 1024 };
