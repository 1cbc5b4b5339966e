// The device's heap, and the calls of CUDA's runtime that a kernel can make. The host's thread
// holds the API's lock meanwhile.
#include "emulator/api/copies.h"
#include "emulator/api/device.h"
#include "emulator/api/launches.h"
#include "emulator/checks/access.h"
#include "emulator/instructions/services/services.h"
#include "emulator/loading/modules.h"

#include <stdlib.h>
#include <sys/queue.h>

#define SERVICE(name)                                                                              \
    static void name(__attribute__((unused)) ts_instruction *instruction,                          \
                     __attribute__((unused)) uint8_t *frame,                                       \
                     __attribute__((unused)) ts_ptx_thread *thread)

// A result's cell has only the result's size.
#define GIVE(type, value) memcpy(tsrt_cell(instruction, frame, 0), &(type){value}, sizeof(type))
#define END_CALL(result) GIVE(cudaError_t, tsrt_end_call(result))

static cudaError_t store(ts_ptx_thread *thread, uint64_t address, const void *value, size_t size) {
    void *place = address ? tsrt_access_memory(thread, address, size,
                                               TS_ACCESS_WRITES | (size < 8 ? size : 8))
                          : NULL;
    if (place)
        memcpy(place, value, size);
    return tsrt_valid_if(place);
}

// Gives a result through the first parameter.
#define STORE(type, value) store(thread, TSRT_GET(uint64_t, 1), &(type){value}, sizeof(type))

SERVICE(allocate) {
    GIVE(void *, tsrt_allocate(TSRT_HEAP, TSRT_GET(size_t, 1)));
}

SERVICE(release) {
    tsrt_free_on_device(tsrt_thread(), TSRT_GET(void *, 0));
}

SERVICE(allocate_by_api) {
    void *memory;
    cudaError_t error = cudaMalloc(&memory, TSRT_GET(size_t, 2));
    END_CALL(error ?: STORE(void *, memory));
}

SERVICE(release_by_api) {
    GIVE(cudaError_t, cudaFree(TSRT_GET(void *, 1)));
}

// A launch whose parameters a thread is writing.
typedef struct draft {
    LIST_ENTRY(draft) links;
    void *parameters;
    tsrt_kernel *kernel;
    struct tsrt_launch launch;
} draft;

static LIST_HEAD(, draft) drafts;

SERVICE(begin_launch) {
    tsrt_kernel *kernel;
    cudaError_t error = tsrt_end_call(tsrt_find_kernel(TSRT_GET(const void *, 1), &kernel));
    void *parameters =
        error ? NULL : tsrt_allocate(TSRT_HEAP, kernel->translated->parameter_bytes ?: 1);
    GIVE(void *, parameters);
    if (!parameters)
        return;
    draft *added = tsrt_resize(NULL, 1, sizeof *added);
    *added = (draft){.parameters = parameters, kernel, {.dynamic_shared = TSRT_GET(uint32_t, 4)}};
    memcpy(added->launch.grid, tsrt_cell(instruction, frame, 2), sizeof added->launch.grid);
    memcpy(added->launch.block, tsrt_cell(instruction, frame, 3), sizeof added->launch.block);
    LIST_INSERT_HEAD(&drafts, added, links);
}

static cudaError_t launch_draft(void *parameters, cudaStream_t stream) {
    draft *own = LIST_FIRST(&drafts);
    while (own && own->parameters != parameters)
        own = LIST_NEXT(own, links);
    if (!own)
        return cudaErrorInvalidValue;
    own->launch.stream = stream;
    cudaError_t error = tsrt_launch_child(own->launch, own->kernel, parameters);
    tsrt_free_on_device(tsrt_thread(), parameters);
    LIST_REMOVE(own, links);
    free(own);
    return error;
}

SERVICE(end_launch) {
    END_CALL(launch_draft(TSRT_GET(void *, 1), TSRT_GET(void *, 2)));
    tsrt_note_progress(thread);
}

static cudaError_t enqueue(cudaError_t error, const tsrt_task *task, cudaStream_t stream) {
    if (!error)
        tsrt_enqueue_child(*task, stream);
    return error;
}

SERVICE(copy) {
    tsrt_task task;
    cudaMemcpy3DParms wanted = tsrt_flat_copy(TSRT_GET(void *, 1), TSRT_GET(void *, 2),
                                              TSRT_GET(size_t, 3), cudaMemcpyDeviceToDevice);
    END_CALL(enqueue(tsrt_copy_task(&task, &wanted), &task, TSRT_GET(void *, 5)));
}

SERVICE(fill) {
    tsrt_task task;
    cudaMemsetParams wanted = {TSRT_GET(void *, 1), 0, TSRT_GET(uint32_t, 2), 1,
                               TSRT_GET(size_t, 3), 1};
    END_CALL(enqueue(tsrt_fill_task(&task, &wanted), &task, TSRT_GET(void *, 4)));
}

// A kernel's launches run one after another, so a stream is only a number for the race detector.
SERVICE(create_stream) {
    static uintptr_t count;
    END_CALL(STORE(uintptr_t, (uintptr_t)cudaStreamFireAndForget + ++count));
}

SERVICE(destroy_stream) {
    GIVE(cudaError_t, cudaSuccess);
}

SERVICE(take_last_error) {
    GIVE(cudaError_t, cudaGetLastError());
}

SERVICE(peek_at_last_error) {
    GIVE(cudaError_t, cudaPeekAtLastError());
}

// A kernel may read the text, so it becomes memory that the device knows.
static const char *readable(const char *text) {
    tsrt_register_host_memory((void *)text, strlen(text) + 1);
    return text;
}

SERVICE(error_name) {
    GIVE(const char *, readable(cudaGetErrorName(TSRT_GET(cudaError_t, 1))));
}

SERVICE(error_text) {
    GIVE(const char *, readable(cudaGetErrorString(TSRT_GET(cudaError_t, 1))));
}

SERVICE(current_device) {
    END_CALL(STORE(int, tsrt_current_device()));
}

SERVICE(device_count) {
    END_CALL(STORE(int, tsrt_device_count()));
}

SERVICE(device_attribute) {
    int value = 0;
    END_CALL(tsrt_device_attribute(&value, TSRT_GET(cudaDeviceAttr, 2), TSRT_GET(int, 3))
                 ?: STORE(int, value));
}

SERVICE(set_condition) {
    cudaGraphSetConditional(TSRT_GET(cudaGraphConditionalHandle, 0), TSRT_GET(unsigned, 1));
}

const tsrt_service tsrt_device_runtime[] = {
    {"malloc", 2, allocate},
    {"free", 1, release},
    {"cudaGraphSetConditional", 2, set_condition},
    {"__cudaCDP2Malloc", 3, allocate_by_api},
    {"__cudaCDP2Free", 2, release_by_api},
    {"__cudaCDP2GetParameterBufferV2", 5, begin_launch},
    {"__cudaCDP2LaunchDeviceV2", 3, end_launch},
    // The names that NVVM's manual gives, for compilers other than nvcc.
    {"cudaGetParameterBufferV2", 5, begin_launch},
    {"cudaLaunchDeviceV2", 3, end_launch},
    {"__cudaCDP2MemcpyAsync", 6, copy},
    {"__cudaCDP2MemsetAsync", 5, fill},
    {"__cudaCDP2StreamCreateWithFlags", 3, create_stream},
    {"__cudaCDP2StreamDestroy", 2, destroy_stream},
    {"__cudaCDP2GetLastError", 1, take_last_error},
    {"__cudaCDP2PeekAtLastError", 1, peek_at_last_error},
    {"__cudaCDP2GetErrorName", 2, error_name},
    {"__cudaCDP2GetErrorString", 2, error_text},
    {"__cudaCDP2GetDevice", 2, current_device},
    {"__cudaCDP2GetDeviceCount", 2, device_count},
    {"__cudaCDP2DeviceGetAttribute", 4, device_attribute},
    {0},
};
