// What the random commands run on: barriers, a loop, a branch and a call, in several launches.
// Thread 33 of each tile makes a NaN. It prints bad=0 when every result is right.
#include <cstdio>

constexpr int LAUNCHES = 3, TILES = 5, THREADS = 96, TERMS = 4, NAN_MAKER = 33;
__device__ float totals[TILES * THREADS];

__device__ __noinline__ float helper(float v) {
    float w = v * 2.0f;
    return w + 1.0f; // HELPER
}

__global__ void work(int launch) {
    __shared__ float s[THREADS];
    int t = threadIdx.x;
    int gid = blockIdx.x * THREADS + t;
    float a = gid * 0.5f + launch; // START
    s[t] = a;
    __syncthreads();
    float sum = 0; // AFTERBAR
    for (int i = 0; i < TERMS; i++) {
        sum += s[(t + i) % THREADS]; // LOOP
        __syncthreads();
    }
    float distance = t - NAN_MAKER;
    float ratio = distance / distance;
    if (t & 1)
        sum = helper(sum); // ODD
    else
        sum -= 1.0f;                           // EVEN
    totals[gid] += ratio == 1.0f ? sum : -sum; // STORE
}

static float expected(int gid) {
    int t = gid % THREADS;
    float total = 0;
    for (int launch = 0; launch < LAUNCHES; launch++) {
        float sum = 0;
        for (int i = 0; i < TERMS; i++)
            sum += (gid - t + (t + i) % THREADS) * 0.5f + launch;
        total += t & 1 ? sum * 2 + 1 : sum - 1;
    }
    return t == NAN_MAKER ? -total : total;
}

int main() {
    for (int launch = 0; launch < LAUNCHES; launch++)
        work<<<TILES, THREADS>>>(launch);
    static float got[TILES * THREADS];
    cudaError_t error = cudaMemcpyFromSymbol(got, totals, sizeof got);
    int bad = 0;
    for (int gid = 0; gid < TILES * THREADS; gid++)
        bad += got[gid] != expected(gid);
    printf("RESULT %s bad=%d\n", cudaGetErrorString(error), bad);
}
