// A stream race, a host race and a fault, for the page of `tilescope emulate`.
__global__ void fill(int *cells, int first) {
    cells[first + threadIdx.x] = 1; // fill
}

int main() {
    int *cells, *copy, *managed;
    cudaStream_t one, two;
    cudaStreamCreate(&one);
    cudaStreamCreate(&two);
    cudaMalloc(&cells, 128); // made
    cudaMalloc(&copy, 128);
    cudaMallocManaged(&managed, 128);
    cudaMemsetAsync(cells, 1, 128, one);                              // set
    cudaMemcpyAsync(copy, cells, 128, cudaMemcpyDeviceToDevice, two); // copy
    cudaDeviceSynchronize();

    fill<<<1, 32, 0, one>>>(managed, 0);
    managed[3] = 2; // host
    cudaDeviceSynchronize();

    fill<<<1, 1>>>(cells, 32);
    return cudaDeviceSynchronize() != cudaSuccess;
}
