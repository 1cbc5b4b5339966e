// What every call of the runtime API shares: the lock, the last error, and objects with handles.
#pragma once

#include "emulator/api/abi/functions.h"
#include "emulator/device/devices.h"

#include <pthread.h>

extern pthread_mutex_t tsrt_api_lock;
// The device's fault, once the host has waited for the device and so learned of it.
extern cudaError_t tsrt_noticed_fault;
extern __thread bool tsrt_in_callback;
// The call came by a name that ends in _ptsz or _ptds, so its stream 0 is the host thread's own.
extern __thread bool tsrt_is_per_thread_call;

// The body of an API function. `result` is evaluated under the lock, unless the call is refused.
#define TSRT_CALL(result) tsrt_end_call(tsrt_begin_call(__func__) ?: (result))
// For one that still works after a fault.
#define TSRT_CALL_DESPITE_FAULT(result)                                                            \
    tsrt_end_call(tsrt_begin_call_despite_fault(__func__) ?: (result))
cudaError_t tsrt_begin_call(const char *name);
cudaError_t tsrt_begin_call_despite_fault(const char *name);
cudaError_t tsrt_end_call(cudaError_t result);

// The body of an API function that calls another. Findings then name this one.
#define TSRT_FORWARD(result)                                                                       \
    ({                                                                                             \
        const char *outer_call = tsrt_outer_call;                                                  \
        tsrt_outer_frame = outer_call ? tsrt_outer_frame : __builtin_frame_address(0);             \
        tsrt_outer_call = outer_call ?: __func__;                                                  \
        __auto_type forwarded = (result);                                                          \
        tsrt_outer_call = outer_call;                                                              \
        forwarded;                                                                                 \
    })
extern __thread const char *tsrt_outer_call;
extern __thread const void *tsrt_outer_frame;
// The calling thread's. To read it here does not count as the program's looking at it.
cudaError_t *tsrt_last_error(void);
// The function that the program has called.
const char *tsrt_call_name(void);

// Gives a result through a pointer that the caller may have left NULL.
#define TSRT_GIVE(place, value)                                                                    \
    ((place) ? (*(place) = (value), cudaSuccess) : cudaErrorInvalidValue)

static inline cudaError_t tsrt_valid_if(bool is_valid) {
    return is_valid ? cudaSuccess : cudaErrorInvalidValue;
}

static inline cudaError_t tsrt_check_device(int device) {
    return device >= 0 && device < tsrt_device_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

// Says so on stderr, and returns cudaErrorNotSupported.
cudaError_t tsrt_unsupported(const char *what, const char *where);

// The address of one names a kind of object.
typedef struct {
    void (*finish)(void *object);
} tsrt_kind;

// Zeroed, with one reference. `kind` may be NULL.
void *tsrt_create(const tsrt_kind *kind, size_t size);
// These two accept NULL.
void *tsrt_retain(void *object);
void tsrt_drop(void *object);
// The program may now name it. That takes over a reference, which tsrt_withdraw drops.
void *tsrt_issue(void *object);
void tsrt_withdraw(void *object);
bool tsrt_is_handle(const tsrt_kind *kind, const void *handle);
// Exits when there is no room.
void *tsrt_resize(void *block, size_t count, size_t size);
