// CUB's selection in place, whose tiles overwrite what earlier ones have read.
#include <cstdio>
#include <cub/device/device_select.cuh>

const int COUNT = 20000;

int main() {
    int *values, *kept;
    cudaMallocManaged(&values, COUNT * sizeof(int));
    cudaMallocManaged(&kept, sizeof(int));
    for (int index = 0; index < COUNT; index++)
        values[index] = index / 2;
    void *scratch = nullptr;
    size_t size;
    for (int pass = 0; pass < 2; pass++) {
        cub::DeviceSelect::Unique(scratch, size, values, values, kept, COUNT);
        cudaMalloc(&scratch, size);
    }
    cudaDeviceSynchronize();
    printf("%d\n", *kept);
}
