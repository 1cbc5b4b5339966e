// The driver's copies and memsets.
#include "emulator/api/copies.h"

#include "emulator/api/streams.h"
#include "emulator/libraries/driver/entries.h"

// The values of CUmemorytype.
enum { ON_HOST = 1, ON_DEVICE, IN_ARRAY, ANYWHERE };

// These are laid out as CUDA_MEMCPY2D and CUDA_MEMCPY3D.
typedef struct {
    size_t x, y;
    int type;
    void *on_host, *on_device, *array;
    size_t pitch;
} plane;

typedef struct {
    plane from, to;
    size_t width, height;
} copy_2d;

typedef struct {
    size_t x, y, z, level;
    int type;
    void *on_host, *on_device, *array, *context;
    size_t pitch, height;
} volume;

typedef struct {
    volume from, to;
    cudaExtent extent;
} copy_3d;

static cudaError_t submit(cudaMemcpy3DParms copy, cudaStream_t stream, tsrt_copy_form form) {
    return TSRT_CALL(tsrt_submit_copy(&copy, stream, form));
}

static cudaPitchedPtr memory_of(const volume *side, cudaExtent extent) {
    // A single row needs no pitch.
    size_t pitch = side->pitch || extent.height > 1 ? side->pitch : side->x + extent.width;
    return (cudaPitchedPtr){side->type == ON_HOST ? side->on_host : side->on_device, pitch,
                            extent.width, side->height};
}

static cudaError_t copy_volume(const copy_3d *copy, cudaStream_t stream, tsrt_copy_form form) {
    if (!copy)
        return cudaErrorInvalidValue;
    const volume *from = &copy->from, *to = &copy->to;
    if (from->type == IN_ARRAY || to->type == IN_ARRAY)
        return tsrt_unsupported("CUDA arrays", " in the driver API");
    cudaMemcpyKind kind = to->type == ON_DEVICE ? from->type == ON_DEVICE ? cudaMemcpyDeviceToDevice
                                                                          : cudaMemcpyHostToDevice
                          : from->type == ON_DEVICE ? cudaMemcpyDeviceToHost
                                                    : cudaMemcpyDefault;
    return submit((cudaMemcpy3DParms){.srcPos = {from->x, from->y, from->z},
                                      .srcPtr = memory_of(from, copy->extent),
                                      .dstPos = {to->x, to->y, to->z},
                                      .dstPtr = memory_of(to, copy->extent),
                                      .extent = copy->extent,
                                      .kind = kind},
                  stream, form);
}

static volume volume_of(const plane *side) {
    return (volume){side->x,       side->y,         .type = side->type,
                    side->on_host, side->on_device, .pitch = side->pitch};
}

static cudaError_t copy_plane(const copy_2d *copy, cudaStream_t stream, tsrt_copy_form form) {
    if (!copy)
        return cudaErrorInvalidValue;
    copy_3d whole = {volume_of(&copy->from), volume_of(&copy->to), {copy->width, copy->height, 1}};
    return copy_volume(&whole, stream, form);
}

static cudaError_t submit_fill(const cudaMemsetParams *fill, cudaStream_t stream, bool is_async) {
    tsrt_task task;
    return tsrt_valid_if((uintptr_t)fill->dst % fill->elementSize == 0)
               ?: tsrt_fill_task(&task, fill) ?: tsrt_submit_fill(task, stream, is_async);
}

static cudaError_t fill(cudaMemsetParams rows, cudaStream_t stream, bool is_async) {
    return TSRT_CALL(submit_fill(&rows, stream, is_async));
}

// clang-format off
#define FLAT_COPIES(name, version, kind) \
    TSRT_DRIVER_IN_DEFAULT_STREAM(name##version, (void *to, const void *from, size_t size), \
                                  submit(tsrt_flat_copy(to, from, size, kind), stream, TSRT_PLAIN_COPY)) \
    TSRT_DRIVER_IN_STREAM(name##Async##version, \
                          (void *to, const void *from, size_t size, cudaStream_t stream), \
                          submit(tsrt_flat_copy(to, from, size, kind), stream, TSRT_ASYNC_COPY))

FLAT_COPIES(cuMemcpy, , cudaMemcpyDefault)
FLAT_COPIES(cuMemcpyHtoD, _v2, cudaMemcpyHostToDevice)
FLAT_COPIES(cuMemcpyDtoH, _v2, cudaMemcpyDeviceToHost)
FLAT_COPIES(cuMemcpyDtoD, _v2, cudaMemcpyDeviceToDevice)

#define PEERS void *to, void *to_context, const void *from, void *from_context, size_t size
#define BETWEEN_PEERS(form) \
    (tsrt_valid_if(to_context && from_context) \
         ?: submit(tsrt_flat_copy(to, from, size, cudaMemcpyDeviceToDevice), stream, form))

TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemcpyPeer, (PEERS), BETWEEN_PEERS(TSRT_PEER_COPY))
TSRT_DRIVER_IN_STREAM(cuMemcpyPeerAsync, (PEERS, cudaStream_t stream), BETWEEN_PEERS(TSRT_ASYNC_COPY))

TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemcpy2D_v2, (const copy_2d *copy), copy_plane(copy, stream, TSRT_PLAIN_COPY))
TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemcpy2DUnaligned_v2, (const copy_2d *copy),
                              copy_plane(copy, stream, TSRT_PLAIN_COPY))
TSRT_DRIVER_IN_STREAM(cuMemcpy2DAsync_v2, (const copy_2d *copy, cudaStream_t stream),
                      copy_plane(copy, stream, TSRT_ASYNC_COPY))
TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemcpy3D_v2, (const copy_3d *copy), copy_volume(copy, stream, TSRT_PLAIN_COPY))
TSRT_DRIVER_IN_STREAM(cuMemcpy3DAsync_v2, (const copy_3d *copy, cudaStream_t stream),
                      copy_volume(copy, stream, TSRT_ASYNC_COPY))

#define ROW(bits) void *to, uint##bits##_t value, size_t width
#define ROWS(bits) void *to, size_t pitch, uint##bits##_t value, size_t width, size_t height
#define FILL(pitch, height, is_async) \
    fill((cudaMemsetParams){to, pitch, value, sizeof value, width, height}, stream, is_async)
#define MEMSETS(bits) \
    TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemsetD##bits##_v2, (ROW(bits)), FILL(0, 1, false)) \
    TSRT_DRIVER_IN_DEFAULT_STREAM(cuMemsetD2D##bits##_v2, (ROWS(bits)), FILL(pitch, height, false)) \
    TSRT_DRIVER_IN_STREAM(cuMemsetD##bits##Async, (ROW(bits), cudaStream_t stream), FILL(0, 1, true)) \
    TSRT_DRIVER_IN_STREAM(cuMemsetD2D##bits##Async, (ROWS(bits), cudaStream_t stream), \
                          FILL(pitch, height, true))

MEMSETS(8)
MEMSETS(16)
MEMSETS(32)
// clang-format on
