// The driver's devices and contexts. Making a context current chooses its device, and no more.
#include "emulator/libraries/driver/entries.h"

#include <stdio.h>
#include <string.h>

enum { DEEPEST = 64 };

static const tsrt_kind CONTEXT;
static tsrt_context primary[TSRT_MOST_DEVICES];
// A context that another thread has destroyed may still be here.
static __thread tsrt_context *stack[DEEPEST];
static __thread int depth;
// Until a thread says so, it has the primary context, as it would after any call of the runtime.
static __thread bool has_none;

tsrt_context *tsrt_context_of_device(int device) {
    if (depth && stack[depth - 1]->device == device)
        return stack[depth - 1];
    primary[device].device = device;
    return &primary[device];
}

static tsrt_context *current(void) {
    return !depth && has_none ? NULL : tsrt_context_of_device(tsrt_current_device());
}

static bool is_primary(const tsrt_context *context) {
    return (uintptr_t)context - (uintptr_t)primary < sizeof primary;
}

static cudaError_t check(const tsrt_context *context) {
    pthread_mutex_lock(&tsrt_api_lock);
    bool is_context = is_primary(context) || tsrt_is_handle(&CONTEXT, context);
    pthread_mutex_unlock(&tsrt_api_lock);
    return is_context ? cudaSuccess : cudaErrorDeviceUninitialized;
}

// For two forms that CUDA 13 added. Older releases of Numba call any name that ends in _v2 as they
// would the plain one, so what is no context stands for the current one, as NULL does.
static tsrt_context *given(tsrt_context *context) {
    return check(context) ? current() : context;
}

static cudaError_t push(tsrt_context *context) {
    if (depth == DEEPEST)
        return tsrt_unsupported("more than 64 current contexts", " in a thread");
    stack[depth++] = context;
    return cudaSetDevice(context->device);
}

static cudaError_t pop(tsrt_context **popped) {
    tsrt_context *top = current();
    (void)TSRT_GIVE(popped, top);
    depth -= depth > 0;
    has_none = true;
    if (depth)
        return cudaSetDevice(stack[depth - 1]->device);
    return top ? cudaSuccess : cudaErrorDeviceUninitialized;
}

static cudaError_t replace(tsrt_context *context) {
    pop(NULL);
    return context ? push(context) : cudaSuccess;
}

static cudaError_t make(tsrt_context **context, unsigned flags, int device) {
    // The second reference keeps it readable for other threads' stacks.
    *context = tsrt_retain(tsrt_issue(tsrt_create(&CONTEXT, sizeof **context)));
    **context = (tsrt_context){device, flags};
    return cudaSuccess;
}

static cudaError_t create(tsrt_context **context, unsigned flags, int device) {
    return tsrt_valid_if(context) ?: tsrt_check_device(device)
               ?: TSRT_CALL(make(context, flags, device)) ?: push(*context);
}

static cudaError_t destroy(tsrt_context *context) {
    if (is_primary(context))
        return cudaErrorDeviceUninitialized;
    if (context == current()) {
        cudaDeviceSynchronize();
        pop(NULL);
    }
    return TSRT_CALL_DESPITE_FAULT((tsrt_withdraw(context), cudaSuccess));
}

static cudaError_t on_device(int device, cudaError_t (*act)(void)) {
    int former = tsrt_current_device();
    cudaError_t error = cudaSetDevice(device) ?: act();
    cudaSetDevice(former);
    return error;
}

static cudaError_t retain(tsrt_context **context, int device) {
    primary[device].device = device;
    __atomic_add_fetch(&primary[device].references, 1, __ATOMIC_RELAXED);
    return TSRT_GIVE(context, &primary[device]);
}

static cudaError_t release(tsrt_context *context) {
    if (!context->references)
        return cudaErrorDeviceUninitialized;
    __atomic_sub_fetch(&context->references, 1, __ATOMIC_RELAXED);
    return cudaSuccess;
}

static cudaError_t get_name(char *name, int size, int device) {
    cudaDeviceProp all;
    return cudaGetDeviceProperties(&all, device)
               ?: tsrt_valid_if(name && size > 0 && snprintf(name, size, "%s", all.name) > 0);
}

static cudaError_t get_uuid(void *uuid, int device) {
    cudaDeviceProp all;
    return cudaGetDeviceProperties(&all, device)
               ?: tsrt_valid_if(uuid && memcpy(uuid, &all.uuid, sizeof all.uuid));
}

static cudaError_t get_memory(size_t *size, int device) {
    cudaDeviceProp all;
    return cudaGetDeviceProperties(&all, device) ?: TSRT_GIVE(size, all.totalGlobalMem);
}

// clang-format off
TSRT_DRIVER(cuInit, (unsigned flags), tsrt_valid_if(!flags))
TSRT_DRIVER(cuDriverGetVersion, (int *version), cudaDriverGetVersion(version))
TSRT_DRIVER(cuProfilerStart, (void), cudaSuccess)
TSRT_DRIVER(cuProfilerStop, (void), cudaSuccess)

TSRT_DRIVER(cuDeviceGetCount, (int *count), cudaGetDeviceCount(count))
TSRT_DRIVER(cuDeviceGet, (int *device, int number),
            tsrt_check_device(number) ?: TSRT_GIVE(device, number))
TSRT_DRIVER(cuDeviceGetName, (char *name, int size, int device), get_name(name, size, device))
TSRT_DRIVER(cuDeviceGetUuid, (void *uuid, int device), get_uuid(uuid, device))
TSRT_DRIVER(cuDeviceGetUuid_v2, (void *uuid, int device), get_uuid(uuid, device))
TSRT_DRIVER(cuDeviceTotalMem_v2, (size_t *size, int device), get_memory(size, device))
TSRT_DRIVER(cuDeviceGetAttribute, (int *value, cudaDeviceAttr attribute, int device),
            cudaDeviceGetAttribute(value, attribute, device))
TSRT_DRIVER(cuDeviceComputeCapability, (int *major, int *minor, int device),
            cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device)
                ?: cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device))
TSRT_DRIVER(cuDeviceGetPCIBusId, (char *text, int size, int device),
            cudaDeviceGetPCIBusId(text, size, device))
TSRT_DRIVER(cuDeviceCanAccessPeer, (int *can, int device, int peer),
            cudaDeviceCanAccessPeer(can, device, peer))
TSRT_DRIVER(cuDeviceGetP2PAttribute, (int *value, cudaDeviceP2PAttr attribute, int from, int to),
            cudaDeviceGetP2PAttribute(value, attribute, from, to))

TSRT_DRIVER(cuDevicePrimaryCtxRetain, (tsrt_context **context, int device),
            tsrt_check_device(device) ?: retain(context, device))
TSRT_DRIVER(cuDevicePrimaryCtxRelease_v2, (int device),
            tsrt_check_device(device) ?: release(&primary[device]))
TSRT_DRIVER(cuDevicePrimaryCtxReset_v2, (int device), on_device(device, cudaDeviceReset))
TSRT_DRIVER(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags),
            tsrt_check_device(device) ?: (primary[device].flags = flags, cudaSuccess))
TSRT_DRIVER(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active),
            tsrt_check_device(device) ?: TSRT_GIVE(flags, primary[device].flags)
                ?: TSRT_GIVE(is_active, primary[device].references > 0))

// What the later forms add only divides a GPU among contexts.
TSRT_DRIVER(cuCtxCreate_v2, (tsrt_context **context, unsigned flags, int device),
            create(context, flags, device))
TSRT_DRIVER(cuCtxCreate_v3,
            (tsrt_context **context, void *limits, int count, unsigned flags, int device),
            (void)limits, (void)count, create(context, flags, device))
TSRT_DRIVER(cuCtxCreate_v4, (tsrt_context **context, void *limits, unsigned flags, int device),
            (void)limits, create(context, flags, device))
TSRT_DRIVER(cuCtxDestroy_v2, (tsrt_context *context), check(context) ?: destroy(context))
TSRT_DRIVER(cuCtxPushCurrent_v2, (tsrt_context *context), check(context) ?: push(context))
TSRT_DRIVER(cuCtxPopCurrent_v2, (tsrt_context **context), pop(context))
TSRT_DRIVER(cuCtxSetCurrent, (tsrt_context *context),
            (context ? check(context) : cudaSuccess) ?: replace(context))
TSRT_DRIVER(cuCtxGetCurrent, (tsrt_context **context), TSRT_GIVE(context, current()))
TSRT_DRIVER(cuCtxGetDevice, (int *device), check(current()) ?: cudaGetDevice(device))
TSRT_DRIVER(cuCtxGetDevice_v2, (int *device, tsrt_context *context),
            context = given(context), check(context) ?: TSRT_GIVE(device, context->device))
TSRT_DRIVER(cuCtxGetFlags, (unsigned *flags), check(current()) ?: TSRT_GIVE(flags, current()->flags))
TSRT_DRIVER(cuCtxGetApiVersion, (tsrt_context *context, unsigned *version),
            check(context ?: current()) ?: TSRT_GIVE(version, 3020))
TSRT_DRIVER(cuCtxSynchronize, (void), cudaDeviceSynchronize())
TSRT_DRIVER(cuCtxSynchronize_v2, (tsrt_context *context), context = given(context),
            check(context) ?: on_device(context->device, cudaDeviceSynchronize))
TSRT_DRIVER(cuCtxGetLimit, (size_t *value, cudaLimit limit), cudaDeviceGetLimit(value, limit))
TSRT_DRIVER(cuCtxSetLimit, (cudaLimit limit, size_t value), cudaDeviceSetLimit(limit, value))
TSRT_DRIVER(cuCtxGetCacheConfig, (cudaFuncCache *preference), cudaDeviceGetCacheConfig(preference))
TSRT_DRIVER(cuCtxSetCacheConfig, (cudaFuncCache preference), cudaDeviceSetCacheConfig(preference))
TSRT_DRIVER(cuCtxResetPersistingL2Cache, (void), cudaCtxResetPersistingL2Cache())
TSRT_DRIVER(cuCtxGetStreamPriorityRange, (int *least, int *greatest),
            cudaDeviceGetStreamPriorityRange(least, greatest))
TSRT_DRIVER(cuCtxEnablePeerAccess, (tsrt_context *peer, unsigned flags),
            check(peer) ?: cudaDeviceEnablePeerAccess(peer->device, flags))
TSRT_DRIVER(cuCtxDisablePeerAccess, (tsrt_context *peer),
            check(peer) ?: cudaDeviceDisablePeerAccess(peer->device))
// clang-format on
