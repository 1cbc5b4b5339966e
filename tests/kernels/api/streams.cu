#include "cases.h"

#include <atomic>
#include <thread>

// Whether a launch in `second` overtakes one that waits in `first`.
static bool overtakes(cudaStream_t first, cudaStream_t second) {
    int *flag = managed_zeros(), *log = managed_zeros();
    await_flag<<<1, 1, 0, first>>>(flag);
    append<<<1, 1, 0, first>>>(log, 1);
    append<<<1, 1, 0, second>>>(log, 2);
    GIVES(NotReady, cudaStreamQuery(first));
    OK(cudaGetLastError());
    *flag = 1;
    OK(cudaDeviceSynchronize());
    assert(*log == 12 || *log == 21);
    return *log == 21;
}

CASE(the_legacy_stream_waits_for_blocking_streams) {
    cudaStream_t blocking = new_stream(), free = new_stream(cudaStreamNonBlocking);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    assert(overtakes(0, blocking) && overtakes(blocking, 0) && !overtakes(0, cudaStreamPerThread));
#else
    assert(!overtakes(0, blocking) && !overtakes(blocking, 0));
#endif
    assert(!overtakes(blocking, blocking));
    assert(!overtakes(cudaStreamPerThread, cudaStreamLegacy));
    assert(overtakes(blocking, new_stream()) && overtakes(0, free) && overtakes(free, 0));
    assert(overtakes(cudaStreamPerThread, blocking));
}

CASE(an_event_orders_two_streams) {
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t start = new_event(), end = new_event();
    int *flag = managed_zeros(), *log = managed_zeros();
    float milliseconds;
    OK(cudaEventQuery(end));
    GIVES(InvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
    OK(cudaEventRecord(start, first));
    await_flag<<<1, 1, 0, first>>>(flag);
    append<<<1, 1, 0, first>>>(log, 1);
    OK(cudaEventRecord(end, first));
    OK(cudaStreamWaitEvent(second, end));
    append<<<1, 1, 0, second>>>(log, 2);
    OK(cudaStreamDestroy(first));
    GIVES(NotReady, cudaEventElapsedTime(&milliseconds, start, end));
    *flag = 1;
    OK(cudaStreamSynchronize(second));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    assert(*log == 12 && milliseconds > 0);
    GIVES(InvalidResourceHandle, cudaStreamSynchronize(first));
    GIVES(InvalidResourceHandle, cudaEventRecord((cudaEvent_t)second));
}

CASE(a_kernel_or_a_copy_can_release_another_kernel) {
    int *flags = managed_zeros(2);
    cudaStream_t first = new_stream(), second = new_stream();
    await_flag<<<1, 32, 0, first>>>(flags);
    await_flag<<<1, 32, 0, first>>>(flags + 1);
    append<<<1, 1, 0, second>>>(flags, 1);
    OK(cudaMemsetAsync(flags + 1, 1, 4, second));
    OK(cudaStreamQuery(first));
}

CASE(more_streams_than_launches_in_flight) {
    int *flag = managed_zeros(), *logs = managed_zeros(40);
    for (int index = 0; index < 40; index++) {
        cudaStream_t stream = new_stream();
        await_flag<<<1, 1, 0, stream>>>(flag);
        append<<<1, 1, 0, stream>>>(logs + index, 1);
    }
    *flag = 1;
    OK(cudaDeviceSynchronize());
    assert(logs[0] == 1 && logs[39] == 1);
}

CASE(callbacks_keep_their_place) {
    int *log = managed_zeros();
    append<<<1, 1>>>(log, 1);
    OK(cudaLaunchHostFunc(
        0, [](void *log) { *(int *)log = *(int *)log * 10 + 2; }, log));
    append<<<1, 1>>>(log, 3);
    OK(cudaStreamAddCallback(
        0,
        [](cudaStream_t, cudaError_t status, void *log) {
            OK(status);
            GIVES(NotPermitted, cudaDeviceSynchronize());
            *(int *)log *= 10;
        },
        log, 0));
    OK(cudaDeviceSynchronize());
    assert(*log == 1230);
}

CASE(a_callback_can_wait_for_the_thread_that_queued_it) {
    static std::atomic<int> stage;
    OK(cudaLaunchHostFunc(
        0,
        [](void *) {
            while (!stage)
                std::this_thread::yield();
        },
        nullptr));
    OK(cudaLaunchHostFunc(
        0, [](void *) { stage = 2; }, nullptr));
    stage = 1;
    while (stage != 2)
        std::this_thread::yield();
}

CASE(host_threads_share_the_device) {
    int *flag = managed_zeros(), *logs = managed_zeros(4);
    await_flag<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(flag);
    std::thread threads[4];
    for (int index = 0; index < 4; index++)
        threads[index] = std::thread([=] {
            for (int digit = 1; digit < 8; digit++)
                append<<<1, 1, 0, cudaStreamPerThread>>>(logs + index, digit);
            OK(cudaStreamSynchronize(cudaStreamPerThread));
            GIVES(InvalidDevice, cudaSetDevice(1));
            *flag = 1;
        });
    OK(cudaDeviceSynchronize());
    for (int index = 0; index < 4; index++) {
        threads[index].join();
        assert(logs[index] == 1234567);
    }
    OK(cudaGetLastError());
}

CASE(priorities_are_clamped) {
    int least, greatest, priority;
    cudaStream_t stream;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    assert(greatest < least && priority == greatest);
}
