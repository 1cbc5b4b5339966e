// What GPU code a program's files hold, whether or not it is loaded.
#pragma once

#include "base/map.h"
#include "code/fatbin.h"
#include "doctor/checks.h"

typedef enum { TS_NO_DEBUG_INFO, TS_LINES_ONLY, TS_FULL_DEBUG_INFO } ts_debug_info;

typedef struct {
    const char *symbol;
    bool is_kernel;
} ts_gpu_function;

// The code of one translation unit, or of one device link.
typedef struct {
    const char *file;
    ts_images images; // Without their payloads.
    bool is_read;     // False leaves the rest unknown.
    ts_debug_info debug_info;
    bool is_tritons;
    ts_release toolkit;
    TS_LIST(ts_gpu_function) functions;
} ts_embedded_module;

typedef struct {
    uint32_t line;
    const char *symbol; // Of the function that holds the code, or NULL.
} ts_gpu_line;

typedef struct {
    const char *symbol;
    const char *space; // "global", "managed", "constant" or "shared".
} ts_gpu_variable;

// Set the first three members, and zero the rest.
typedef struct {
    uint32_t architecture;       // Each module is judged by the image that this GPU would load.
    const char *wanted_file;     // The source whose lines are kept, or NULL.
    const char *wanted_variable; // The name of the variables that are kept, or NULL.

    TS_LIST(ts_embedded_module) modules; // None that is known to have no functions.
    bool is_bare_cubins;                 // There was no fatbin.
    ts_strings damaged;                  // Files.
    ts_strings sources;                  // Of GPU code.
    ts_map known_sources;
    TS_LIST(ts_gpu_line) lines;
    TS_LIST(ts_gpu_variable) variables;
} ts_program;

// Fails unless this is an executable, a library, an object, a cubin or a fatbin.
ts_error ts_check_program_file(const char *path);
// Whether `tilescope cc` built any of them.
bool ts_is_emulated(const ts_strings *files);
// Appends the shared libraries that the file loads when it starts.
ts_error ts_add_libraries(const char *path, ts_strings *files);
// Passes over files that cannot be opened, and NVIDIA's own libraries unless one comes first. Bare
// cubins count only when there is no fatbin, of which they would be the loaded copies.
ts_error ts_read_program(const ts_strings *files, ts_program *program);

// The oldest CUDA release whose driver can compile this PTX.
ts_release ts_release_for_ptx(const ts_image *image);
