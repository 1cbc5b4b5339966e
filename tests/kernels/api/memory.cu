#include "cases.h"

__constant__ int weights[4];
__device__ int total = 7;
__managed__ int tally;

CASE(bad_copies_change_nothing) {
    char host[64] = "text", *device;
    OK(cudaMalloc(&device, 32));
    OK(cudaMemset(device, 1, 32));
    GIVES(InvalidValue, cudaMemcpy(device, host, 33, cudaMemcpyHostToDevice));
    GIVES(InvalidValue, cudaMemcpy(host, device + 1, 32, cudaMemcpyDefault));
    GIVES(InvalidValue, cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
    GIVES(InvalidValue, cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
    GIVES(InvalidValue, cudaMemcpy(device, host, (size_t)-1, cudaMemcpyHostToDevice));
    GIVES(InvalidMemcpyDirection, cudaMemcpy(device, host, 4, (cudaMemcpyKind)7));
    GIVES(InvalidValue, cudaMemset(host, 0, 4));
    GIVES(InvalidValue, cudaMemset(device, 0, 33));
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    assert(!strcmp(host, "text"));
    OK(cudaMemcpy(host, device, 32, cudaMemcpyDefault));
    assert(host[0] == 1 && host[31] == 1 && !host[32]);
}

CASE(each_memory_has_its_own_free) {
    char *device, *pinned, host[8];
    OK(cudaMalloc(&device, 0));
    assert(!device);
    GIVES(MemoryAllocation, cudaMalloc(&device, (size_t)1 << 60));
    OK(cudaMalloc(&device, 8));
    OK(cudaMallocHost(&pinned, 8));
    GIVES(InvalidValue, cudaFree(device + 1));
    GIVES(InvalidValue, cudaFree(pinned));
    GIVES(InvalidValue, cudaFree(host));
    GIVES(InvalidValue, cudaFreeHost(device));
    OK(cudaFree(nullptr));
    OK(cudaFree(device));
    OK(cudaFreeHost(pinned));
    GIVES(InvalidValue, cudaFree(device));
    GIVES(InvalidValue, cudaMemset(device, 0, 1));
}

static cudaMemoryType type_of(const void *pointer) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

CASE(host_memory_can_be_registered) {
    static int host[2];
    int *mapped;
    assert(type_of(host) == cudaMemoryTypeUnregistered);
    GIVES(InvalidValue, cudaHostGetDevicePointer(&mapped, host, 0));
    OK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
    GIVES(HostMemoryAlreadyRegistered, cudaHostRegister(host + 1, 4, 0));
    assert(type_of(host + 1) == cudaMemoryTypeHost);
    OK(cudaHostGetDevicePointer(&mapped, host, 0));
    append<<<1, 1>>>(mapped + 1, 4);
    OK(cudaHostUnregister(host));
    GIVES(HostMemoryNotRegistered, cudaHostUnregister(host));
    assert(host[1] == 4);
}

CASE(hints_are_checked) {
    int *managed = managed_zeros(), *device;
    cudaMemLocation here = {cudaMemLocationTypeDevice, 0},
                    elsewhere = {cudaMemLocationTypeDevice, 1};
    OK(cudaMalloc(&device, 4));
    assert(type_of(managed) == cudaMemoryTypeManaged && type_of(device) == cudaMemoryTypeDevice);
    assert(type_of(&tally) == cudaMemoryTypeManaged);
    OK(cudaMemPrefetchAsync(managed, 4, here, 0));
    OK(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation, here));
    GIVES(InvalidDevice, cudaMemPrefetchAsync(managed, 4, elsewhere, 0));
    GIVES(InvalidValue, cudaMemPrefetchAsync(device, 4, here, 0));
}

CASE(rows_are_pitched) {
    char rows[3][5] = {"abcd", "efgh", "ijkl"}, corner[2][3] = {}, *device;
    size_t pitch;
    OK(cudaMallocPitch(&device, &pitch, 5, 3));
    assert(pitch == 512);
    OK(cudaMemcpy2D(device, pitch, rows, 5, 5, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(device + 2, pitch, '-', 1, 2));
    OK(cudaMemcpy2D(corner, 3, device + pitch + 1, pitch, 2, 2, cudaMemcpyDeviceToHost));
    assert(!strcmp(corner[0], "f-") && !strcmp(corner[1], "jk"));
    GIVES(InvalidPitchValue, cudaMemcpy2D(device, pitch, rows, 4, 5, 3, cudaMemcpyHostToDevice));
    GIVES(InvalidValue, cudaMemcpy2D(device + pitch, pitch, rows, 5, 5, 3, cudaMemcpyDefault));
}

CASE(a_box_is_copied_out_of_a_volume) {
    char volume[3][3][3], box[2][2][2];
    for (int index = 0; index < 27; index++)
        volume[index / 9][index / 3 % 3][index % 3] = index;
    cudaMemcpy3DParms in = {}, out = {};
    in.extent = make_cudaExtent(3, 3, 3);
    OK(cudaMalloc3D(&in.dstPtr, in.extent));
    in.srcPtr = make_cudaPitchedPtr(volume, 3, 3, 3);
    in.kind = out.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&in));
    out.srcPtr = in.dstPtr;
    out.srcPos = make_cudaPos(1, 0, 1);
    out.dstPtr = make_cudaPitchedPtr(box, 2, 2, 2);
    out.extent = make_cudaExtent(2, 2, 2);
    OK(cudaMemcpy3D(&out));
    assert(box[0][0][0] == 10 && box[1][1][1] == 23);
    out.srcPos.z = 2;
    GIVES(InvalidValue, cudaMemcpy3D(&out));
}

__global__ void weigh() {
    total += weights[1] * weights[2];
}

CASE(symbols_are_copied_within_bounds) {
    int values[2] = {3, 5}, result = 0;
    size_t size;
    OK(cudaMemcpyToSymbol(weights, values, sizeof values, sizeof(int)));
    weigh<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&result, total, sizeof result));
    OK(cudaGetSymbolSize(&size, weights));
    assert(result == 22 && size == 16);
    GIVES(InvalidValue, cudaMemcpyToSymbol(weights, values, sizeof values, 12));
    GIVES(InvalidSymbol, cudaMemcpyToSymbol(result, values, 4));
    GIVES(InvalidSymbol, cudaMemcpyToSymbol("total", values, 4));
    GIVES(InvalidSymbol, cudaMemcpyToSymbol(&total, values, 4));
}

CASE(a_queued_copy_keeps_its_pageable_source) {
    int *flag = managed_zeros(), *device, value = 5;
    cudaStream_t stream = new_stream();
    OK(cudaMallocAsync(&device, 4, stream));
    await_flag<<<1, 1, 0, stream>>>(flag);
    OK(cudaMemcpyAsync(device, &value, 4, cudaMemcpyHostToDevice, stream));
    value = 6;
    *flag = 1;
    OK(cudaMemcpyAsync(&value, device, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaFreeAsync(device, stream));
    assert(value == 5);
}
