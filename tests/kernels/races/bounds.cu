// Accesses that a GPU refuses: PROGRAM SCENARIO. "legal" makes all that come close.
#include <cstdio>
#include <cstdlib>
#include <cstring>

__device__ int table[16], beside[16];
__constant__ int weights[4] = {1, 2, 3, 4};
int host_global;

struct Shape {
    __device__ virtual int sides() const {
        return 4;
    }
};

__global__ void store(int *out, int index) {
    if (threadIdx.x == 5)
        out[index] = 1; // store
}

__global__ void add(int *out, int index) {
    atomicAdd(&out[index], 1);
}

__global__ void copy(int *out, int bytes) {
    memcpy(out + 90, out, bytes);
}

__global__ void variables(int *out, int in_shared, int in_dynamic, int in_table) {
    __shared__ int s[64], other[64];
    extern __shared__ int dynamic[];
    other[0] = beside[0] = 0;
    s[in_shared] = dynamic[in_dynamic] = table[in_table] = 1;
    out[0] = s[in_shared] + other[0];
}

__global__ void overwrite_constant() {
    *(int *)&weights[1] = 0;
}

__global__ void heap(int index, int frees) {
    int *mine = (int *)malloc(3 * sizeof(int));
    mine[index] = 1;
    while (frees--)
        free(mine);
}

// Neither its store nor its atomic changes anything after the first round.
__global__ void futile(volatile int *words) {
    words[1] = 1;
    while (atomicCAS((int *)&words[1], 0, 1))
        words[0] = 7;
}

__global__ void legal(int *out) {
    static const int squares[] = {0, 1, 4};
    const char *text = "abc";
    Shape *shape = new Shape;
    int local[4] = {}, *pointer = local;
    pointer[3] = text[1] + squares[threadIdx.x + 2] + weights[3] + shape->sides() + warpSize;
    out[99] = local[3];
    delete shape;
}

int main(int, char **argv) {
    auto is = [&](const char *name) { return !strcmp(argv[1], name); };
    int *memory, *next, on_stack = 0, result = 0;
    cudaMalloc(&memory, 100 * sizeof(int));
    cudaMalloc(&next, 100 * sizeof(int));
    if (is("freed"))
        cudaFree(memory);
    if (is("past") || is("before") || is("freed"))
        store<<<1, 8>>>(memory, is("past") ? 100 : is("before") ? -1 : 2);
    if (is("null") || is("stack") || is("global"))
        store<<<1, 8>>>(is("null") ? nullptr : is("stack") ? &on_stack : &host_global, 0);
    if (is("malloc"))
        store<<<1, 8>>>((int *)malloc(400), 0);
    if (is("misaligned"))
        store<<<1, 8>>>((int *)((char *)memory + 2), 0);
    if (is("atomic"))
        add<<<1, 1>>>(nullptr, 1);
    if (is("memcpy"))
        copy<<<1, 1>>>(memory, 41);
    if (is("shared") || is("dynamic") || is("variable"))
        variables<<<1, 1, 32>>>(memory, 63 + is("shared"), 7 + is("dynamic"), 15 + is("variable"));
    if (is("constant"))
        overwrite_constant<<<1, 1>>>();
    if (is("heap") || is("double_free"))
        heap<<<1, 1>>>(2 + is("heap"), 2);
    if (is("futile"))
        futile<<<1, 4>>>(memory);
    if (is("legal")) {
        store<<<1, 8>>>(memory, 99);
        copy<<<1, 1>>>(memory, 40);
        variables<<<1, 1, 32>>>(memory, 63, 7, 15);
        heap<<<64, 64>>>(2, 1);
        legal<<<1, 1>>>(memory);
        cudaMemcpy(&result, memory + 99, sizeof result, cudaMemcpyDeviceToHost);
    }
    printf("%s %d\n", cudaGetErrorName(cudaDeviceSynchronize()), result);
}
