// Every copy and memset is one of three dimensions.
#include "emulator/api/copies.h"

#include "emulator/api/changes.h"
#include "emulator/api/pointers.h"
#include "emulator/api/refusals.h"
#include "emulator/api/streams.h"
#include "emulator/checks/protection.h"
#include "emulator/checks/rivals.h"
#include "emulator/textures/arrays.h"

#include <string.h>

static bool is_empty(cudaExtent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

static uint8_t *row_at(tsrt_rows rows, size_t y, size_t z) {
    return rows.start + y * rows.pitch + z * rows.slice_pitch;
}

// From the first byte to the last. SIZE_MAX if that overflows.
static size_t span_of(tsrt_rows rows, cudaExtent extent) {
    size_t of_rows, span;
    bool overflows = __builtin_mul_overflow(extent.height - 1, rows.pitch, &of_rows) ||
                     __builtin_mul_overflow(extent.depth - 1, rows.slice_pitch, &span) ||
                     __builtin_add_overflow(span, of_rows, &span) ||
                     __builtin_add_overflow(span, extent.width, &span);
    return overflows ? SIZE_MAX : span;
}

static cudaError_t find_rows(tsrt_rows *rows, cudaPitchedPtr whole, cudaPos at, cudaExtent extent,
                             bool writes, bool needs_device) {
    const char *side = writes ? "destination" : "source";
    if (at.x > whole.pitch || extent.width > whole.pitch - at.x)
        return tsrt_refuse(cudaErrorInvalidPitchValue,
                           "its rows end at byte %zu, and the pitch of its %s is %zu",
                           at.x + extent.width, side, whole.pitch);
    if (!whole.ptr)
        return tsrt_refuse(cudaErrorInvalidValue, "its %s is a null pointer", side);
    if (extent.depth > 1 && at.y + extent.height > whole.ysize)
        return tsrt_refuse(cudaErrorInvalidValue,
                           "it needs %zu rows in a slice, and its %s has %zu", at.y + extent.height,
                           side, whole.ysize);
    *rows = (tsrt_rows){(uint8_t *)whole.ptr + at.x, whole.pitch, whole.pitch * whole.ysize};
    rows->start = row_at(*rows, at.y, at.z);
    size_t span = span_of(*rows, extent);
    tsrt_check_not_freed(tsrt_call_name(), rows->start, writes);
    if (!needs_device && !tsrt_area_at(whole.ptr))
        return span <= PTRDIFF_MAX
                   ? cudaSuccess
                   : tsrt_refuse(cudaErrorInvalidValue, "its size of %zu bytes is too large", span);
    if (tsrt_is_within_allocation(rows->start, span) &&
        tsrt_region_at(rows->start) == tsrt_region_at(whole.ptr))
        return cudaSuccess;
    return tsrt_refuse_range(side, whole.ptr, rows->start, span);
}

static void fill_row(uint8_t *row, size_t size, uint32_t value, uint32_t value_size) {
    if (value_size == 1)
        memset(row, (int)value, size);
    else
        for (size_t offset = 0; offset < size; offset += value_size)
            memcpy(row + offset, &value, value_size);
}

static void note_rows(tsrt_rows rows, cudaExtent extent, bool writes) {
    if (rows.slice_pitch == rows.pitch * extent.height)
        extent = (cudaExtent){extent.width, extent.height * extent.depth, 1};
    for (size_t z = 0; z < extent.depth; z++)
        tsrt_note_rows(row_at(rows, 0, z), extent.width, rows.pitch, extent.height, writes);
}

static bool is_on_host(cudaMemoryType type) {
    return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
}

// Buffers that are partly filled, and padding, are copied by many a correct program.
static void check_written(tsrt_rows rows, cudaExtent extent) {
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            if (!tsrt_is_unwritten(row_at(rows, y, z), extent.width))
                return;
    tsrt_report_unwritten_copy(rows.start);
}

static void check_bytes(const tsrt_task *task) {
    if (task->type == cudaGraphNodeTypeMemcpy) {
        note_rows(task->bytes.from, task->bytes.extent, false);
        if (is_on_host(tsrt_memory_type(task->bytes.to.start)))
            check_written(task->bytes.from, task->bytes.extent);
    }
    note_rows(task->bytes.to, task->bytes.extent, true);
}

static void move_bytes(const tsrt_task *task) {
    cudaExtent extent = task->bytes.extent;
    tsrt_open_bytes(task->bytes.to.start, span_of(task->bytes.to, extent));
    if (task->type == cudaGraphNodeTypeMemcpy)
        tsrt_open_bytes(task->bytes.from.start, span_of(task->bytes.from, extent));
    if (tsrt_current_operation)
        check_bytes(task);
    tsrt_expect_change(task->bytes.to.start, span_of(task->bytes.to, extent));
    for (size_t z = 0; z < extent.depth; z++) {
        for (size_t y = 0; y < extent.height; y++) {
            uint8_t *to = row_at(task->bytes.to, y, z), *from = NULL;
            if (task->type == cudaGraphNodeTypeMemcpy)
                memmove(to, from = row_at(task->bytes.from, y, z), extent.width);
            else
                fill_row(to, extent.width, task->bytes.value, task->bytes.value_size);
            tsrt_note_copy(to, from, extent.width);
        }
    }
    // A kernel may be waiting for just this.
    tsrt_progress++;
}

cudaError_t tsrt_copy_task(tsrt_task *task, const cudaMemcpy3DParms *asked) {
    if (!asked)
        return cudaErrorInvalidValue;
    cudaMemcpy3DParms resolved = *asked, *copy = &resolved;
    cudaError_t error = tsrt_resolve_arrays(copy);
    if (error)
        return error;
    if (copy->kind > cudaMemcpyDefault)
        return tsrt_refuse(cudaErrorInvalidMemcpyDirection, "%d is no cudaMemcpyKind", copy->kind);
    *task = (tsrt_task){cudaGraphNodeTypeMemcpy};
    if (is_empty(copy->extent))
        return cudaSuccess;
    task->perform = move_bytes;
    task->bytes.extent = copy->extent;
    bool is_within_device = copy->kind == cudaMemcpyDeviceToDevice;
    return find_rows(&task->bytes.to, copy->dstPtr, copy->dstPos, copy->extent, true,
                     is_within_device || copy->kind == cudaMemcpyHostToDevice)
               ?: find_rows(&task->bytes.from, copy->srcPtr, copy->srcPos, copy->extent, false,
                            is_within_device || copy->kind == cudaMemcpyDeviceToHost);
}

static cudaError_t fill_task(tsrt_task *task, cudaPitchedPtr to, cudaExtent extent, uint32_t value,
                             uint32_t value_size) {
    *task = (tsrt_task){cudaGraphNodeTypeMemset,
                        .bytes = {.extent = extent, .value = value, .value_size = value_size}};
    if (is_empty(extent))
        return cudaSuccess;
    task->perform = move_bytes;
    return tsrt_valid_if(!find_rows(&task->bytes.to, to, (cudaPos){0}, extent, true, true));
}

cudaError_t tsrt_fill_task(tsrt_task *task, const cudaMemsetParams *fill) {
    size_t width;
    if (!fill || (fill->elementSize != 1 && fill->elementSize != 2 && fill->elementSize != 4) ||
        __builtin_mul_overflow(fill->width, fill->elementSize, &width))
        return cudaErrorInvalidValue;
    cudaPitchedPtr to = {fill->dst, fill->height > 1 ? fill->pitch : width};
    return fill_task(task, to, (cudaExtent){width, fill->height, 1}, fill->value,
                     fill->elementSize);
}

// The program may reuse pageable memory as soon as the call returns.
static void stage_source(tsrt_task *task) {
    size_t span = span_of(task->bytes.from, task->bytes.extent);
    task->object = tsrt_create(NULL, span);
    task->bytes.from.start = memcpy(task->object, task->bytes.from.start, span);
}

static uint32_t device_bit(const void *pointer) {
    return 1U << tsrt_region_at(pointer)->device;
}

// The rules are those of "API synchronization behavior" in the manual of CUDA's runtime.
cudaError_t tsrt_submit_copy(const cudaMemcpy3DParms *copy, cudaStream_t stream,
                             tsrt_copy_form form) {
    tsrt_task task = {0};
    cudaError_t error = tsrt_copy_task(&task, copy) ?: tsrt_find_stream(&stream);
    if (error || !task.perform)
        return error;
    const void *target = task.bytes.to.start, *source = task.bytes.from.start;
    cudaMemoryType to = tsrt_memory_type(target), from = tsrt_memory_type(source);
    bool is_within_devices = to == cudaMemoryTypeDevice && from == cudaMemoryTypeDevice;
    bool waits = !is_within_devices;
    if (form == TSRT_ASYNC_COPY) {
        waits = (!to || (is_on_host(to) && is_on_host(from))) && !stream->capture;
    } else {
        task.is_staged = !from && to == cudaMemoryTypeDevice;
        task.seems_to_wait = task.is_staged || is_within_devices;
        if (is_within_devices &&
            (form == TSRT_PEER_COPY || device_bit(target) != device_bit(source)))
            task.serialised_devices =
                device_bit(target) | device_bit(source) | 1U << stream->device;
    }
    if (!waits && !from && !stream->capture && !tsrt_is_idle(NULL))
        stage_source(&task);
    error = tsrt_submit(stream, task);
    if (error || !waits)
        return error;
    return task.is_staged ? tsrt_drain(stream) : tsrt_wait_until_idle(stream);
}

static cudaMemcpy3DParms copy_of_rows(void *to, size_t to_pitch, const void *from,
                                      size_t from_pitch, size_t width, size_t height,
                                      cudaMemcpyKind kind) {
    return (cudaMemcpy3DParms){.dstPtr = {to, to_pitch},
                               .srcPtr = {(void *)from, from_pitch},
                               .extent = {width, height, 1},
                               .kind = kind};
}

cudaMemcpy3DParms tsrt_flat_copy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return copy_of_rows(to, size, from, size, size, 1, kind);
}

static cudaError_t submit_flat(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                               cudaStream_t stream, tsrt_copy_form form) {
    cudaMemcpy3DParms copy = tsrt_flat_copy(to, from, size, kind);
    return tsrt_submit_copy(&copy, stream, form);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return TSRT_CALL(submit_flat(to, from, size, kind, NULL, TSRT_PLAIN_COPY));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return TSRT_CALL(submit_flat(to, from, size, kind, stream, TSRT_ASYNC_COPY));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                           size_t size) {
    return TSRT_CALL(tsrt_check_device(to_device) ?: tsrt_check_device(from_device)
                         ?: submit_flat(to, from, size, cudaMemcpyDeviceToDevice, NULL, TSRT_PEER_COPY));
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t size, cudaStream_t stream) {
    return TSRT_CALL(tsrt_check_device(to_device) ?: tsrt_check_device(from_device)
                         ?: submit_flat(to, from, size, cudaMemcpyDeviceToDevice, stream, TSRT_ASYNC_COPY));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
    cudaMemcpy3DParms copy = copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return TSRT_FORWARD(cudaMemcpy3D(&copy));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
    cudaMemcpy3DParms copy = copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return TSRT_FORWARD(cudaMemcpy3DAsync(&copy, stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
    return TSRT_CALL(tsrt_submit_copy(copy, NULL, TSRT_PLAIN_COPY));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return TSRT_CALL(tsrt_submit_copy(copy, stream, TSRT_ASYNC_COPY));
}

static cudaError_t submit_peer_copy(const cudaMemcpy3DPeerParms *copy, cudaStream_t stream,
                                    tsrt_copy_form form) {
    cudaMemcpy3DParms plain = {
        copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
        copy->dstPos,   copy->dstPtr, copy->extent, cudaMemcpyDeviceToDevice};
    cudaError_t error = tsrt_check_device(copy->srcDevice) ?: tsrt_check_device(copy->dstDevice);
    return error ?: tsrt_submit_copy(&plain, stream, form);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms *copy, cudaStream_t stream) {
    return TSRT_CALL(tsrt_valid_if(copy) ?: submit_peer_copy(copy, stream, TSRT_ASYNC_COPY));
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms *copy) {
    return TSRT_CALL(tsrt_valid_if(copy) ?: submit_peer_copy(copy, NULL, TSRT_PEER_COPY));
}

static cudaError_t check_direction(cudaMemcpyKind kind, cudaMemcpyKind usual) {
    bool is_possible =
        kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
    return is_possible ? cudaSuccess
                       : tsrt_refuse(cudaErrorInvalidMemcpyDirection,
                                     "its cudaMemcpyKind puts the symbol on the host");
}

static cudaError_t write_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                cudaMemcpyKind kind, cudaStream_t stream, tsrt_copy_form form) {
    void *to;
    return tsrt_find_symbol(&to, symbol, offset, size) ?: check_direction(kind, cudaMemcpyHostToDevice) ?: submit_flat(to, from, size, kind, stream, form);
}

static cudaError_t read_symbol(void *to, const void *symbol, size_t size, size_t offset,
                               cudaMemcpyKind kind, cudaStream_t stream, tsrt_copy_form form) {
    void *from;
    return tsrt_find_symbol(&from, symbol, offset, size) ?: check_direction(kind, cudaMemcpyDeviceToHost) ?: submit_flat(to, from, size, kind, stream, form);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
    return TSRT_CALL(write_symbol(symbol, from, size, offset, kind, NULL, TSRT_PLAIN_COPY));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
    return TSRT_CALL(write_symbol(symbol, from, size, offset, kind, stream, TSRT_ASYNC_COPY));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
    return TSRT_CALL(read_symbol(to, symbol, size, offset, kind, NULL, TSRT_PLAIN_COPY));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
    return TSRT_CALL(read_symbol(to, symbol, size, offset, kind, stream, TSRT_ASYNC_COPY));
}

// Without a stream of the program's, the host waits only for memory that it can see.
cudaError_t tsrt_submit_fill(tsrt_task task, cudaStream_t stream, bool is_async) {
    bool waits = !is_async && tsrt_memory_type(task.bytes.to.start) != cudaMemoryTypeDevice;
    task.seems_to_wait = !is_async && !waits;
    return tsrt_submit(stream, task) ?: waits ? tsrt_synchronize_stream(stream) : cudaSuccess;
}

static cudaError_t submit_fill(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream,
                               bool is_async) {
    tsrt_task task;
    return fill_task(&task, to, extent, value, 1) ?: tsrt_submit_fill(task, stream, is_async);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
    return TSRT_CALL(submit_fill(to, value, extent, NULL, false));
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
    return TSRT_CALL(submit_fill(to, value, extent, stream, true));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return TSRT_FORWARD(
        cudaMemset3D((cudaPitchedPtr){to, pitch}, value, (cudaExtent){width, height, 1}));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return TSRT_FORWARD(cudaMemset3DAsync((cudaPitchedPtr){to, pitch}, value,
                                          (cudaExtent){width, height, 1}, stream));
}

cudaError_t cudaMemset(void *to, int value, size_t size) {
    return TSRT_FORWARD(cudaMemset2D(to, size, value, size, 1));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
    return TSRT_FORWARD(cudaMemset2DAsync(to, size, value, size, 1, stream));
}
