// Well-known names that the emulator lacks. To use one is an error that says so.
#pragma once

#define __TS_REFUSED(what)                                                                         \
    __attribute__((unavailable("Tilescope's emulator does not support " what)))
#define __TS_REFUSED_TYPE(name, what) typedef unsigned long long name __TS_REFUSED(what);

__TS_REFUSED_TYPE(cudaTextureObject_t, "textures")
__TS_REFUSED_TYPE(cudaTextureDesc, "textures")
__TS_REFUSED_TYPE(cudaResourceDesc, "textures")
__TS_REFUSED_TYPE(cudaChannelFormatDesc, "textures")
__TS_REFUSED_TYPE(cudaSurfaceObject_t, "surfaces")
__TS_REFUSED_TYPE(cudaArray_t, "CUDA arrays")
__TS_REFUSED_TYPE(cudaMipmappedArray_t, "CUDA arrays")
__TS_REFUSED_TYPE(cudaGraphicsResource_t, "graphics")
__TS_REFUSED_TYPE(cudaExternalMemory_t, "external memory")
__TS_REFUSED_TYPE(cudaMemPoolPtrExportData, "sharing pools between processes")
