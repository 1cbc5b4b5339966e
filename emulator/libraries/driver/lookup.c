// Finds a function of the driver by its plain name and a release of CUDA.
#include "emulator/api/releases.h"
#include "emulator/libraries/driver/entries.h"
#include "emulator/libraries/vendors.h"

#include <stdio.h>
#include <string.h>

enum { NEWEST_FORM = 4, PER_THREAD_STREAM = 2, FOUND = 0, NOT_FOUND = 1 };

// Recent forms whose parameters differ from those of the form before.
static const struct {
    const char *name;
    int release;
} RECENT[] = {
    {"cuCtxCreate_v3", 11040},        {"cuCtxCreate_v4", 12050},      {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},   {"cuGetProcAddress_v2", 12000}, {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020}, {"cuStreamGetCtx_v2", 12050},
};

static void *find_form(const char *name, int form, int release, bool is_per_thread) {
    char full[128];
    int length =
        snprintf(full, sizeof full - sizeof "_ptsz", form > 1 ? "%s_v%d" : "%s", name, form);
    if (length >= (int)(sizeof full - sizeof "_ptsz"))
        return NULL;
    for (size_t index = 0; index < sizeof RECENT / sizeof *RECENT; index++)
        if (!strcmp(RECENT[index].name, full) && release < RECENT[index].release)
            return NULL;
    const char *const suffixes[] = {"_ptsz", "_ptds", ""};
    void *function = NULL;
    for (int index = is_per_thread ? 0 : 2; index < 3 && !function; index++) {
        snprintf(full + length, sizeof full - length, "%s", suffixes[index]);
        function = tsrt_own_function(full);
    }
    return function;
}

cudaError_t cuGetProcAddress_v2(const char *name, void **function, int release, uint64_t flags,
                                int *outcome) {
    if (!name || !function)
        return cudaErrorInvalidValue;
    bool is_the_drivers = !strncmp(name, "cu", 2) && name[2] >= 'A' && name[2] <= 'Z';
    *function = NULL;
    for (int form = NEWEST_FORM; is_the_drivers && form && !*function; form--)
        *function = find_form(name, form, release, flags & PER_THREAD_STREAM);
    (void)TSRT_GIVE(outcome, *function ? FOUND : NOT_FOUND);
    return cudaSuccess;
}

cudaError_t cuGetProcAddress(const char *name, void **function, int release, uint64_t flags) {
    return cuGetProcAddress_v2(name, function, release, flags, NULL)
               ?: *function ? cudaSuccess
                            : cudaErrorSymbolNotFound;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, int release,
                                             uint64_t flags, int *outcome) {
    flags = flags ?: tsrt_is_per_thread_call ? PER_THREAD_STREAM : 0;
    return cuGetProcAddress_v2(name, function, release, flags, outcome);
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags,
                                    int *outcome) {
    return cudaGetDriverEntryPointByVersion(name, function, tsrt_runtime_version(), flags, outcome);
}

// NVIDIA's own libraries ask for its private tables. NVRTC does well without, so nothing is said.
cudaError_t cuGetExportTable(const void **table) {
    return TSRT_GIVE(table, NULL) ?: cudaErrorNotSupported;
}
