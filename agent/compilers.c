// Keeps the PTX of each cubin that the program takes from NVRTC.
#include "agent/compiled.h"
#include "agent/debugger.h"
#include "agent/table.h"
#include "agent/toolkit.h"

#include <stdlib.h>

// From a program to the options that it gave ptxas.
static agent_table options_of;

static char *swap_options(const void *program, char *options) {
    AGENT_HOLD(&agent_tables);
    return agent_put(&options_of, (uintptr_t)program, options);
}

AGENT_HOOK(nvrtcCompileProgram, void *program, int count, const char *const *options) {
    int result = AGENT_CALLERS_REAL(nvrtcCompileProgram)(program, count, options);
    AGENT_WORK;
    if (is_at_work && !result)
        free(swap_options(program, agent_options_for_ptxas(count, options)));
    return result;
}

static size_t size_by(void *library, const char *name, void *program) {
    int (*get_size)(void *, size_t *) = library ? agent_look_up(library, name) : NULL;
    size_t size = 0;
    return get_size && !get_size(program, &size) ? size : 0;
}

static char *ptx_of(void *library, void *program) {
    size_t size = size_by(library, "nvrtcGetPTXSize", program);
    int (*get)(void *, char *) = size > 1 ? agent_look_up(library, "nvrtcGetPTX") : NULL;
    char *ptx = get ? calloc(size + 1, 1) : NULL;
    if (ptx && !get(program, ptx))
        return ptx;
    free(ptx);
    return NULL;
}

AGENT_HOOK(nvrtcGetCUBIN, void *program, char *cubin) {
    __typeof__(&nvrtcGetCUBIN) real = AGENT_CALLERS_REAL(nvrtcGetCUBIN);
    int result = real(program, cubin);
    AGENT_WORK;
    char *options = is_at_work && !result ? swap_options(program, NULL) : NULL;
    if (!options)
        return result;
    void *library = agent_library_of(real);
    size_t size = size_by(library, "nvrtcGetCUBINSize", program);
    if (size)
        agent_remember_ptx(cubin, size, options, ptx_of(library, program));
    free(options);
    return result;
}
