// One small mistake for each of the manual's guides. The argument names the one to make.
#include <cstdio>
#include <string>

const int ROWS = 40, COLUMNS = 64, STEPS = 10;

// nan: in step 6, row 25 is all zeros, and so is its norm.
__global__ void normalise(float *x, int step) {
  __shared__ float s[COLUMNS];
  int t = threadIdx.x, row = blockIdx.x;
  float v = step == 6 && row == 25 ? 0 : x[row * COLUMNS + t] + 1;
  s[t] = v * v;
  __syncthreads();
  float squares = 0;
  for (int i = 0; i < COLUMNS; i++)
    squares += s[i];
  float norm = sqrtf(squares);
  x[row * COLUMNS + t] = v / norm;
}

// stray: in step 4, one tile writes the element that follows the counts.
__global__ void tally(int *counts, int step) {
  int slot = step == 4 && blockIdx.x == 31 ? ROWS : blockIdx.x;
  if (threadIdx.x == 7)
    counts[slot] = step;
}

// hang: the second warp waits for a flag that is set only after the barrier.
__global__ void hand_over(volatile int *ready) {
  if (threadIdx.x >= 32)
    while (!*ready) {}
  __syncthreads();
  *ready = 1;
}

// fault: the test of the bound is off by one.
__global__ void clear(float *x, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count)
    x[i] = 0;
}

// race: there is no barrier between the write and the read.
__global__ void transpose(float *x) {
  __shared__ float s[8][8];
  s[threadIdx.y][threadIdx.x] = x[threadIdx.y * 8 + threadIdx.x];
  x[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.x][threadIdx.y];
}

// stream: nothing makes its stream wait for main's cudaMemset.
__global__ void bump(int *counts) {
  counts[threadIdx.x] += 1;
}

int main(int argc, char **argv) {
  std::string mistake = argc > 1 ? argv[1] : "";
  float *x;
  int *counts;
  cudaMalloc(&x, ROWS * COLUMNS * sizeof *x);
  cudaMalloc(&counts, (ROWS + 1) * sizeof *counts);
  cudaMemset(x, 0, ROWS * COLUMNS * sizeof *x);
  cudaMemset(counts, 0, (ROWS + 1) * sizeof *counts);
  if (mistake == "nan") {
    for (int step = 0; step < STEPS; step++)
      normalise<<<ROWS, COLUMNS>>>(x, step);
  } else if (mistake == "stray") {
    for (int step = 0; step < STEPS; step++)
      tally<<<ROWS, COLUMNS>>>(counts, step);
  } else if (mistake == "hang") {
    hand_over<<<2, 64>>>(counts);
  } else if (mistake == "fault") {
    clear<<<ROWS + 1, COLUMNS>>>(x, ROWS * COLUMNS);
  } else if (mistake == "race") {
    transpose<<<1, dim3(8, 8)>>>(x);
  } else if (mistake == "stream") {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    bump<<<1, ROWS, 0, stream>>>(counts);
  } else if (mistake == "launch") {
    bump<<<1, 2048>>>(counts);
  } else {
    fputs("Usage: mistakes nan|stray|hang|fault|race|stream|launch\n", stderr);
    return 2;
  }
  cudaError_t error = cudaDeviceSynchronize();
  printf("%s\n", cudaGetErrorName(error));
  return error != cudaSuccess;
}
