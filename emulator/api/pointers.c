// What can be asked, or hinted, about an address.
#include "emulator/api/pointers.h"

#include "emulator/api/refusals.h"
#include "emulator/api/streams.h"
#include "emulator/checks/regions.h"
#include "emulator/loading/modules.h"

cudaMemoryType tsrt_memory_type(const void *pointer) {
    const tsrt_region *region = tsrt_region_at(pointer);
    if (!region)
        return cudaMemoryTypeUnregistered;
    if (region->kind == TSRT_PINNED || region->kind == TSRT_REGISTERED)
        return cudaMemoryTypeHost;
    if (region->kind == TSRT_MANAGED ||
        (region->variable && region->variable->space == TSRT_MANAGED_VARIABLE))
        return cudaMemoryTypeManaged;
    return cudaMemoryTypeDevice;
}

bool tsrt_is_within_allocation(const void *start, size_t size) {
    const tsrt_region *region = tsrt_region_at(start);
    return region && size <= region->size - ((const uint8_t *)start - region->start);
}

cudaError_t tsrt_find_symbol(void **address, const void *symbol, size_t offset, size_t size) {
    cudaError_t error = tsrt_find_variable(&symbol);
    if (error)
        return error;
    const tsrt_region *region = tsrt_region_at(symbol);
    if (!region || region->start != symbol || !region->variable ||
        region->variable->space == TSRT_SHARED_VARIABLE)
        return tsrt_refuse(
            cudaErrorInvalidSymbol,
            "its symbol is no __device__, __constant__ or __managed__ variable. Pass "
            "the variable itself, and not its name or a pointer");
    if (region->reach == TSRT_FOR_NONE && tsrt_current_device())
        return tsrt_unsupported("__device__ and __constant__ variables", " beyond device 0");
    if (offset > region->size || size > region->size - offset)
        return tsrt_refuse_range("symbol", symbol, region->start + offset, size);
    return TSRT_GIVE(address, region->start + offset);
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
    return TSRT_CALL(tsrt_find_symbol(pointer, symbol, 0, 0));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    void *start = NULL;
    return TSRT_CALL(tsrt_find_symbol(&start, symbol, 0, 0)
                         ?: TSRT_GIVE(size, tsrt_region_at(start)->size));
}

static cudaPointerAttributes attributes_of(void *pointer) {
    cudaMemoryType type = tsrt_memory_type(pointer);
    return (cudaPointerAttributes){
        type, type ? tsrt_region_at(pointer)->device : cudaInvalidDeviceId, type ? pointer : NULL,
        type == cudaMemoryTypeDevice ? NULL : pointer};
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    return TSRT_CALL(TSRT_GIVE(attributes, attributes_of((void *)pointer)));
}

static bool is_mapped(cudaMemoryType type) {
    return type == cudaMemoryTypeHost || type == cudaMemoryTypeManaged;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(!flags && is_mapped(tsrt_memory_type(on_host)))
                         ?: TSRT_GIVE(on_device, on_host));
}

// Managed memory never moves here, so a hint is only checked.

static cudaError_t check_managed(const void *pointer, size_t size) {
    return tsrt_valid_if(tsrt_memory_type(pointer) == cudaMemoryTypeManaged &&
                         tsrt_is_within_allocation(pointer, size));
}

static cudaError_t check_location(cudaMemLocation location) {
    return location.type == cudaMemLocationTypeDevice ? tsrt_check_device(location.id)
                                                      : tsrt_valid_if(location.type);
}

cudaError_t cudaMemPrefetchAsync_v2(const void *pointer, size_t size, cudaMemLocation location,
                                    unsigned flags, cudaStream_t stream) {
    return TSRT_CALL(check_managed(pointer, size) ?: check_location(location) ?: tsrt_valid_if(!flags) ?: tsrt_pass_through(stream));
}

cudaError_t cudaMemAdvise_v2(const void *pointer, size_t size, cudaMemoryAdvise advice,
                             cudaMemLocation location) {
    bool has_location =
        advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    return TSRT_CALL(check_managed(pointer, size)
                         ?: has_location ? check_location(location)
                                         : cudaSuccess);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size,
                                     unsigned flags) {
    return TSRT_CALL(check_managed(pointer, size) ?: tsrt_valid_if(flags) ?: tsrt_pass_through(stream));
}
