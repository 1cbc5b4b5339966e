// Sums an array, one partial sum for each tile. It has a bug, which docs/start/wrong-sum.md finds.
#include <cstdio>

const int TILES = 40, THREADS = 256, COUNT = TILES * THREADS;

__global__ void reduce(const int *in, int *partial) {
  __shared__ int s[THREADS];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * THREADS + t];
  __syncthreads();
  for (int stride = THREADS / 2; stride > 0; stride /= 2) {
    if (t < stride)
      s[t] += s[t + stride];
    if (stride > 64)
      __syncthreads();
  }
  if (t == 0)
    partial[blockIdx.x] = s[0];
}

int main() {
  int *in, *partial, total = 0;
  cudaMallocManaged(&in, COUNT * sizeof *in);
  cudaMallocManaged(&partial, TILES * sizeof *partial);
  for (int i = 0; i < COUNT; i++)
    in[i] = 1;
  reduce<<<TILES, THREADS>>>(in, partial);
  cudaDeviceSynchronize();
  for (int i = 0; i < TILES; i++)
    total += partial[i];
  printf("The sum is %d, and should be %d.\n", total, COUNT);
  return total != COUNT;
}
