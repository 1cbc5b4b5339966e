// What one device may do with another's memory.
#include "emulator/api/allocation.h"
#include "emulator/api/streams.h"

// Memory is given back as soon as nothing needs it, so pools have nothing to trim or to tune.
static struct CUmemPoolHandle_st { char unused; } default_pools[TSRT_MOST_DEVICES];

static cudaError_t check_pool(cudaMemPool_t pool) {
    return tsrt_valid_if((uintptr_t)pool - (uintptr_t)default_pools < (size_t)tsrt_device_count());
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    return TSRT_CALL(tsrt_check_device(device) ?: TSRT_GIVE(pool, &default_pools[device]));
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    return TSRT_CALL(check_pool(pool) ?: tsrt_find_stream(&stream) ?: tsrt_allocate_in_stream(pointer, size, (int)(pool - default_pools), stream));
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
    return TSRT_CALL(check_pool(pool) ?: tsrt_valid_if(attribute && value));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t size) {
    (void)size;
    return TSRT_CALL(check_pool(pool));
}

static void set_bit(uint32_t *devices, int device, bool is_set) {
    *devices = (*devices & ~(1U << device)) | (uint32_t)is_set << device;
}

static cudaError_t grant(struct tsrt_grants *owner, const cudaMemAccessDesc *grants, size_t count) {
    for (const cudaMemAccessDesc *each = grants; each < grants + count; each++)
        if (tsrt_check_device(each->location.id))
            return cudaErrorInvalidDevice;
    for (const cudaMemAccessDesc *each = grants; each < grants + count; each++) {
        set_bit(&owner->pool_readers, each->location.id, each->flags != cudaMemAccessFlagsProtNone);
        set_bit(&owner->pool_writers, each->location.id,
                each->flags == cudaMemAccessFlagsProtReadWrite);
    }
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc *grants,
                                 size_t count) {
    return TSRT_CALL(check_pool(pool) ?: tsrt_valid_if(grants) ?: grant(&tsrt_grants[pool - default_pools], grants, count));
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return TSRT_CALL(tsrt_check_device(device) ?: tsrt_check_device(peer) ?: TSRT_GIVE(can, device != peer));
}

static cudaError_t check_pair(int device, int peer) {
    return tsrt_check_device(device)
               ?: device == peer ? cudaErrorInvalidDevice
                                 : tsrt_check_device(peer);
}

static cudaError_t set_access(int peer, bool is_enabled) {
    if ((tsrt_grants[peer].peers >> tsrt_current_device() & 1) == is_enabled)
        return is_enabled ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
    set_bit(&tsrt_grants[peer].peers, tsrt_current_device(), is_enabled);
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    return TSRT_CALL(tsrt_valid_if(!flags) ?: check_pair(tsrt_current_device(), peer) ?: set_access(peer, true));
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    return TSRT_CALL(tsrt_check_device(peer) ?: set_access(peer, false));
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr attribute, int from, int to) {
    bool is_known = attribute >= cudaDevP2PAttrPerformanceRank &&
                    attribute <= cudaDevP2PAttrNativeAtomicSupported;
    return TSRT_CALL(tsrt_valid_if(value && is_known) ?: check_pair(from, to) ?: TSRT_GIVE(value, attribute != cudaDevP2PAttrPerformanceRank));
}
