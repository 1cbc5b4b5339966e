// In each tile, two warps pass batches through a queue to six warps that add them up. A thread
// that takes a negative number leaves without releasing the slot, so its tile hangs.
#include <cstdio>

const int TILES = 256, THREADS = 256, LOADERS = 64, ADDERS = THREADS - LOADERS;
const int BATCHES = 8, SLOTS = 2;

struct Slot {
  int data[ADDERS], filled, released;
};

__device__ void wait_until(volatile int *count, int goal) {
  while (*count < goal) {}
  __threadfence_block();
}

__device__ void signal(int *count) {
  __threadfence_block();
  atomicAdd(count, 1);
}

__device__ void put(Slot &slot, int batch, const int *in) {
  wait_until(&slot.released, batch / SLOTS * ADDERS);
  for (int i = threadIdx.x; i < ADDERS; i += LOADERS)
    slot.data[i] = in[batch * ADDERS + i];
  signal(&slot.filled);
}

__device__ int take(Slot &slot, int batch) {
  wait_until(&slot.filled, (batch / SLOTS + 1) * LOADERS);
  return slot.data[threadIdx.x - LOADERS];
}

__global__ void add_up(const int *in, int *sums) {
  __shared__ Slot slots[SLOTS];
  int t = threadIdx.x, batch, v = 0, sum = 0;
  if (t < SLOTS)
    slots[t].filled = slots[t].released = 0;
  in += blockIdx.x * BATCHES * ADDERS;
  __syncthreads();
  for (batch = 0; batch < BATCHES; batch++) {
    Slot &slot = slots[batch % SLOTS];
    if (t < LOADERS) {
      put(slot, batch, in);
      continue;
    }
    v = take(slot, batch);
    if (v < 0)
      break;
    sum += v;
    signal(&slot.released);
  }
  __syncthreads();
  atomicAdd(&sums[blockIdx.x], sum);
}

int main() {
  int *in, *sums;
  cudaMallocManaged(&in, TILES * BATCHES * ADDERS * sizeof *in);
  cudaMallocManaged(&sums, TILES * sizeof *sums);
  cudaMemset(sums, 0, TILES * sizeof *sums);
  for (int i = 0; i < TILES * BATCHES * ADDERS; i++)
    in[i] = i % (BATCHES * ADDERS);
  for (int tile = 40; tile < TILES; tile += 43)
    for (int i = 96; i < 104; i++)
      in[(tile * BATCHES + 3) * ADDERS + i] = -1;
  add_up<<<TILES, THREADS>>>(in, sums);
  cudaDeviceSynchronize();
  printf("The first tile's sum is %d.\n", sums[0]);
}
