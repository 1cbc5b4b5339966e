// Blurs an image of rings. Each tile loads its pixels, and a halo around them, into shared memory.
// The right halo is not loaded, which leaves seams that `tile array --shape 32x96 out` shows.
#include <cmath>
#include <cstdio>

const int WIDTH = 96, HEIGHT = 32, SIDE = 16;

__device__ float pixel(const float *image, int x, int y) {
  x = min(max(x, 0), WIDTH - 1);
  y = min(max(y, 0), HEIGHT - 1);
  return image[y * WIDTH + x];
}

__global__ void blur(const float *in, float *out) {
  __shared__ float s[SIDE + 2][SIDE + 2];
  int i = threadIdx.x + 1, x = blockIdx.x * SIDE + threadIdx.x;
  int j = threadIdx.y + 1, y = blockIdx.y * SIDE + threadIdx.y;
  s[j][i] = in[y * WIDTH + x];
  if (i == 1)
    s[j][0] = pixel(in, x - 1, y);
  if (i == SIDE)
    s[j][SIDE + 1] = 0;
  if (j == 1)
    s[0][i] = pixel(in, x, y - 1);
  if (j == SIDE)
    s[SIDE + 1][i] = pixel(in, x, y + 1);
  __syncthreads();
  out[y * WIDTH + x] = (s[j][i - 1] + s[j][i + 1] + s[j - 1][i] + s[j + 1][i]) / 4;
}

int main() {
  float *in, *out;
  cudaMallocManaged(&in, WIDTH * HEIGHT * sizeof *in);
  cudaMallocManaged(&out, WIDTH * HEIGHT * sizeof *out);
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      in[y * WIDTH + x] = roundf(200 + 55 * cosf(hypotf(x - WIDTH / 2, y - HEIGHT / 2) / 4));
  blur<<<dim3(WIDTH / SIDE, HEIGHT / SIDE), dim3(SIDE, SIDE)>>>(in, out);
  cudaDeviceSynchronize();
  printf("Row 0 has %g, %g and %g at the first seam.\n", out[SIDE - 2], out[SIDE - 1], out[SIDE]);
}
