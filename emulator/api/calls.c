#include "emulator/api/calls.h"

#include "emulator/api/float_modes.h"
#include "emulator/api/refusals.h"
#include "emulator/checks/protection.h"
#include "emulator/checks/record.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pthread_mutex_t tsrt_api_lock = PTHREAD_MUTEX_INITIALIZER;
cudaError_t tsrt_noticed_fault;
__thread bool tsrt_in_callback, tsrt_is_per_thread_call;
static __thread tsrt_float_modes programs_modes;
static __thread const char *current_call;
__thread const char *tsrt_outer_call;
__thread const void *tsrt_outer_frame;

const char *tsrt_call_name(void) {
    return tsrt_outer_call ?: current_call;
}

// A CUDA thread has a last error of its own.
cudaError_t *tsrt_last_error(void) {
    static __thread cudaError_t of_host;
    static struct {
        uint64_t launch, tile;
        cudaError_t error;
    } of_threads[TS_TILE_THREADS];
    if (!tsrt_on_device())
        return &of_host;
    const ts_resident *tile = tsrt_thread()->tile;
    __auto_type own = &of_threads[tsrt_thread()->thread];
    if (own->launch != tile->launch->number || own->tile != tile->index)
        *own = (__typeof__(*own)){tile->launch->number, tile->index, cudaSuccess};
    return &own->error;
}

cudaError_t tsrt_begin_call_despite_fault(const char *name) {
    // The host thread that runs the device already holds the lock.
    if (tsrt_on_device())
        return tsrt_unsupported(name, " in a kernel");
    pthread_mutex_lock(&tsrt_api_lock);
    programs_modes = tsrt_use_device_floats();
    if (!current_call)
        tsrt_tell_supervisor(TS_EVENT_CALL);
    current_call = name;
    return tsrt_in_callback ? cudaErrorNotPermitted : cudaSuccess;
}

cudaError_t tsrt_begin_call(const char *name) {
    return tsrt_begin_call_despite_fault(name) ?: tsrt_noticed_fault;
}

cudaError_t tsrt_end_call(cudaError_t result) {
    if (result && result != cudaErrorNotReady) {
        *tsrt_last_error() = result;
        if (result != tsrt_noticed_fault && result != cudaErrorNotSupported)
            tsrt_report_failure(tsrt_call_name(), result,
                                tsrt_outer_call ? tsrt_outer_frame : __builtin_frame_address(0));
    }
    if (tsrt_on_device())
        return result;
    tsrt_close_memory(strstr(current_call, "Synchronize"));
    tsrt_use_host_floats(programs_modes);
    pthread_mutex_unlock(&tsrt_api_lock);
    return result;
}

cudaError_t cudaPeekAtLastError(void) {
    if (*tsrt_last_error())
        tsrt_note_look_at_error();
    return *tsrt_last_error() ?: __atomic_load_n(&tsrt_noticed_fault, __ATOMIC_RELAXED);
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = cudaPeekAtLastError();
    *tsrt_last_error() = cudaSuccess;
    return error;
}

cudaError_t tsrt_unsupported(const char *what, const char *where) {
    static const char *previous;
    if (what != previous) {
        tsrt_say("Tilescope's emulator does not support %s%s.\n", what, where);
        tsrt_record_host_failure(TS_EVENT_FAILED_CALL, 0);
    }
    previous = what;
    return cudaErrorNotSupported;
}

typedef struct {
    const tsrt_kind *kind;
    size_t references;
} header;

static void *handles;

void *tsrt_resize(void *block, size_t count, size_t size) {
    block = reallocarray(block, count ?: 1, size);
    if (!block)
        tsrt_die("The host has run out of memory.");
    return block;
}

void *tsrt_create(const tsrt_kind *kind, size_t size) {
    header *created = tsrt_resize(NULL, 1, sizeof(header) + size);
    *created = (header){kind, 1};
    return memset(created + 1, 0, size);
}

void *tsrt_retain(void *object) {
    if (object)
        ((header *)object)[-1].references++;
    return object;
}

void tsrt_drop(void *object) {
    if (!object)
        return;
    header *own = (header *)object - 1;
    if (--own->references)
        return;
    if (own->kind && own->kind->finish)
        own->kind->finish(object);
    free(own);
}

static int by_address(const void *first, const void *second) {
    return (first > second) - (first < second);
}

void *tsrt_issue(void *object) {
    if (!tsearch(object, &handles, by_address))
        tsrt_die("The host has run out of memory.");
    return object;
}

void tsrt_withdraw(void *object) {
    tdelete(object, &handles, by_address);
    tsrt_drop(object);
}

bool tsrt_is_handle(const tsrt_kind *kind, const void *handle) {
    return handle && tfind(handle, &handles, by_address) &&
           ((const header *)handle)[-1].kind == kind;
}
