#include "model/cuda_headers.h"

#include <fnmatch.h>
#include <stddef.h>

bool ts_is_cuda_header(const char *path) {
    static const char *const patterns[] = {
        "*/targets/*-linux/include/*", // NVIDIA's installers, and conda.
        "@(/opt|/usr/local)/cuda?(-+([0-9.]))/?(bin/../)include/*",
        "*/nvidia/@(cu+([0-9])|cuda_+([a-z]))/include/*", // pip.
        "*/include/@(cccl|cooperative_groups|crt|cub|cuda|thrust)/*",
        // Debian puts these straight into /usr/include, and NVRTC gives them no folder.
        "?(*/)@(device_atomic_functions|sm_+([0-9])_+([a-z_])).h?(pp)",
        "?(*/)cuda_@(fp+([0-9])|bf16|pipeline*([a-z_])|awbarrier*([a-z_])).h?(pp)",
    };
    for (size_t index = 0; index < sizeof patterns / sizeof *patterns; index++)
        if (!fnmatch(patterns[index], path, FNM_EXTMATCH))
            return true;
    return false;
}
