#include "tools/cc/refusals.h"

#include <fnmatch.h>
#include <string.h>

static const char REMEDY[] = "Leave it out with `#ifndef __TILESCOPE_EMULATOR__`, or use a GPU.";

static const struct {
    const char *feature, *words;
} NAMES[] = {
    {"textures", "cudaTextureObject_t cudaTextureDesc cudaCreateTextureObject cudaBindTexture "
                 "cudaBindTexture2D cudaBindTextureToArray cudaReadModeElementType tex1Dfetch "
                 "cudaReadModeNormalizedFloat cudaMallocArray cudaMalloc3DArray"},
    {"surfaces", "cudaSurfaceObject_t cudaCreateSurfaceObject surf1Dread surf1Dwrite surf2Dread "
                 "surf2Dwrite surf3Dread surf3Dwrite"},
    {"thread-block clusters", "__cluster_dims__ this_cluster cudaLaunchAttributeClusterDimension "
                              "__clusterDimIsSpecified __cluster_barrier_arrive"},
    {"the driver API", "cuInit cuDeviceGet cuDeviceGetCount cuDeviceGetAttribute cuCtxCreate "
                       "cuCtxGetCurrent cuCtxSynchronize cuDevicePrimaryCtxRetain cuModuleLoad "
                       "cuModuleLoadData cuModuleGetFunction cuLaunchKernel cuMemAlloc cuMemCreate "
                       "cuMemGetInfo cuMemcpyHtoD cuMemcpyDtoH cuGetErrorString cuGetProcAddress"},
};

static const struct {
    const char *feature, *header, *library;
} LIBRARIES[] = {
    {"cuBLAS", "cublas*", "cublas*"},
    {"cuFFT", "cufft*", "cufft*"},
    {"cuRAND", "curand*", "curand*"},
    {"cuSPARSE", "cusparse*", "cusparse*"},
    {"cuSOLVER", "cusolver*", "cusolver*"},
    {"cuDNN", "cudnn*", "cudnn*"},
    {"cuTENSOR", "cutensor*", "cutensor*"},
    {"CUPTI", "cupti*", "cupti*"},
    {"NCCL", "nccl.h", "nccl*"},
    {"NPP", "npp*", "npp*"},
    {"nvJPEG", "nvjpeg*", "nvjpeg*"},
    {"NVRTC", "nvrtc*", "nvrtc*"},
    {"NVML", "nvml.h", "nvidia-ml"},
    {"Thrust", "thrust/*"},
    {"CUB", "cub/*"},
    {"CUTLASS", "cutlass/*"},
    {"this part of libcu++", "cuda/*"},
    {"this part of cooperative groups", "cooperative_groups/*"},
    {"the driver API", "cuda.h"},
    {"graphics interoperation", "cuda_*_interop.h"},
    {"textures", "texture_*.h"},
    {"surfaces", "surface_*.h"},
    {"this CUDA header", "cuda_*"},
};

static ts_error refuse(const ts_source_token *token, const char *feature) {
    return ts_error_at(token, "The emulator does not support %s (`%s`). %s", feature,
                       ts_excerpt(ts_original(token)), REMEDY);
}

static bool is_users(const ts_source_token *token, const char *own_headers) {
    return !own_headers || !ts_starts_with(token->file->name, own_headers);
}

ts_error ts_refuse_names(const ts_unit *unit, const char *own_headers) {
    TS_EACH (file, unit->files)
        if (!fnmatch("*/crt/host_defines.h", *file, 0))
            return ts_errorf("The source reaches %s, of NVIDIA's toolkit, whose headers and "
                             "libraries the emulator does not support. Include CUDA's headers by "
                             "name alone, as in <cuda_runtime.h>.",
                             *file);
    for (const ts_source_token *token = unit->tokens.first; token->kind; token++) {
        if (token->kind != TS_WORD || token->length < strlen("cuInit"))
            continue;
        for (size_t i = 0; i < TS_COUNT(NAMES); i++)
            if (memmem(NAMES[i].words, strlen(NAMES[i].words), token->text, token->length) &&
                ts_is_any(token, NAMES[i].words) && is_users(token, own_headers))
                return refuse(token, NAMES[i].feature);
    }
    return NULL;
}

ts_error ts_refuse_ptx(const ts_unit *unit, const char *own_headers) {
    for (const ts_source_token *token = unit->tokens.first; token->kind; token++) {
        if (!token->on_device || !ts_is_any(token, "asm __asm __asm__"))
            continue;
        // An empty one only restrains the optimiser.
        const ts_source_token *open = token + 1 + (token[1].kind == TS_WORD);
        bool is_empty = ts_is(open + 1, "\"\"") && open[2].kind != TS_LITERAL;
        if (!is_empty && is_users(token, own_headers))
            return refuse(token, "inline PTX");
    }
    return NULL;
}

ts_error ts_refuse_header(const ts_source_token *header) {
    for (size_t i = 0; i < TS_COUNT(LIBRARIES); i++)
        if (!fnmatch(LIBRARIES[i].header, ts_original(header), 0))
            return refuse(header, LIBRARIES[i].feature);
    return NULL;
}

ts_error ts_refuse_library(const char *name) {
    for (size_t i = 0; i < TS_COUNT(LIBRARIES); i++)
        if (LIBRARIES[i].library && !fnmatch(LIBRARIES[i].library, name, 0))
            return ts_errorf("The emulator does not support %s (-l%s). Build without it, or use a "
                             "GPU.",
                             LIBRARIES[i].feature, ts_excerpt(name));
    return NULL;
}
