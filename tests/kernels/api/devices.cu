// A program that sees three devices.
#include "cases.h"

#include <thread>

static int *zero_on(int device) {
    int *memory;
    OK(cudaSetDevice(device));
    OK(cudaMalloc(&memory, sizeof *memory));
    OK(cudaMemset(memory, 0, sizeof *memory));
    OK(cudaDeviceSynchronize());
    return memory;
}

static int current_device() {
    int device;
    OK(cudaGetDevice(&device));
    return device;
}

CASE(each_host_thread_has_its_device) {
    int count;
    OK(cudaGetDeviceCount(&count));
    assert(count == 3);
    OK(cudaSetDevice(2));
    GIVES(InvalidDevice, cudaSetDevice(3));
    GIVES(InvalidDevice, cudaSetDevice(-1));
    std::thread([] { assert(current_device() == 0); }).join();
    assert(current_device() == 2);
}

CASE(devices_can_be_told_apart) {
    cudaDeviceProp first, second;
    cudaPointerAttributes attributes;
    OK(cudaGetDeviceProperties(&first, 0));
    OK(cudaGetDeviceProperties(&second, 1));
    assert(memcmp(&first.uuid, &second.uuid, sizeof first.uuid) &&
           first.pciBusID != second.pciBusID);
    OK(cudaPointerGetAttributes(&attributes, zero_on(2)));
    assert(attributes.device == 2);
}

CASE(a_peer_reaches_memory_and_a_copy_needs_no_access) {
    int *far = zero_on(2), *near = zero_on(1), can;
    OK(cudaDeviceCanAccessPeer(&can, 1, 2));
    assert(can);
    GIVES(InvalidDevice, cudaDeviceEnablePeerAccess(1, 0));
    GIVES(PeerAccessNotEnabled, cudaDeviceDisablePeerAccess(2));
    OK(cudaDeviceEnablePeerAccess(2, 0));
    GIVES(PeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(2, 0));
    append<<<1, 1>>>(far, 7);
    OK(cudaDeviceDisablePeerAccess(2));
    OK(cudaMemcpyPeer(near, 1, far, 2, sizeof *far));
    assert(read_back(near) == 7);
}

CASE(a_pool_is_reached_once_it_is_opened) {
    int *log;
    cudaMemPool_t pool;
    cudaMemAccessDesc both = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    OK(cudaSetDevice(1));
    cudaStream_t stream = new_stream();
    OK(cudaSetDevice(0));
    OK(cudaMallocAsync(&log, sizeof *log, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemset(log, 0, sizeof *log));
    OK(cudaDeviceGetDefaultMemPool(&pool, 1));
    OK(cudaMemPoolSetAccess(pool, &both, 1));
    append<<<1, 1>>>(log, 4);
    assert(read_back(log) == 4);
}

CASE(one_device_does_not_wait_for_another) {
    int *flag = managed_zeros(), *log = managed_zeros();
    await_flag<<<1, 1>>>(flag);
    append<<<1, 1>>>(log, 2);
    OK(cudaSetDevice(1));
    append<<<1, 1>>>(log, 1);
    OK(cudaDeviceSynchronize());
    OK(cudaSetDevice(0));
    GIVES(NotReady, cudaStreamQuery(nullptr));
    *flag = 1;
    OK(cudaDeviceSynchronize());
    assert(*log == 12);
}

CASE(a_launch_needs_a_stream_of_its_device) {
    cudaStream_t stream = new_stream();
    append<<<1, 1, 0, stream>>>(zero_on(1), 1);
    GIVES(InvalidResourceHandle, cudaGetLastError());
}

CASE(a_reset_spares_the_other_devices) {
    int *kept = zero_on(0), *lost = zero_on(1);
    OK(cudaDeviceReset());
    GIVES(InvalidValue, cudaFree(lost));
    OK(cudaSetDevice(0));
    append<<<1, 1>>>(kept, 3);
    assert(read_back(kept) == 3);
}

__constant__ int setting;

CASE(variables_are_the_first_devices) {
    int value = 1;
    OK(cudaMemcpyToSymbol(setting, &value, sizeof value));
    OK(cudaSetDevice(1));
    GIVES(NotSupported, cudaMemcpyToSymbol(setting, &value, sizeof value));
}
