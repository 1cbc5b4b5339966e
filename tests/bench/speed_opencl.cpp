// speed.cu's first three kernels in OpenCL, for PoCL and Oclgrind.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static const char *source = R"(
#define ARGUMENTS global const float *a, global const float *b, global float *c, int n

kernel void product(ARGUMENTS) {
    local float sa[16][16], sb[16][16];
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = get_global_id(1), col = get_global_id(0);
    float sum = 0;
    for (int k0 = 0; k0 < n; k0 += 16) {
        sa[ty][tx] = a[row * n + k0 + tx];
        sb[ty][tx] = b[(k0 + ty) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += sa[ty][k] * sb[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}

kernel void reduce(ARGUMENTS) {
    local float s[256];
    int t = get_local_id(0);
    s[t] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 128; d; d /= 2) {
        if (t < d)
            s[t] += s[t + d];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (!t)
        c[get_group_id(0)] = s[0];
}

kernel void add(ARGUMENTS) {
    int i = get_global_id(0);
    c[i] = a[i] + b[i];
})";

int main(int, char **arguments) {
    bool is_square = arguments[1] == std::string("product");
    int n = atoi(arguments[2]);
    size_t count = (size_t)n * n, bytes = count * sizeof(float);
    std::vector<float> ones(count, 1.f);
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr))
        return 1;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, arguments[1], nullptr);
    cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, ones.data(), nullptr),
                        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, ones.data(), nullptr),
                        clCreateBuffer(context, 0, bytes, nullptr, nullptr)};
    for (int index = 0; index < 3; index++)
        clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]);
    clSetKernelArg(kernel, 3, sizeof n, &n);
    size_t grid[] = {is_square ? n : count, (size_t)n}, tile[] = {is_square ? 16U : 256U, 16};
    float first = 0;
    clEnqueueNDRangeKernel(queue, kernel, 1 + is_square, nullptr, grid, tile, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, buffers[2], true, 0, sizeof first, &first, 0, nullptr, nullptr);
    printf("%g\n", first);
}
