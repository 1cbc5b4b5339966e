// Shapes of code in which nvcc moves a variable `x` from register to register. At each CHECK,
// `truths` has its value in memory. The event's number lets a test find the place in a cubin.
#include "common.h"

#include <initializer_list>

#define KERNEL extern "C" __global__ void
#define TRUTH truths[threadIdx.x]
#define CHECK(event) asm volatile("pmevent " #event ";")

__device__ long long truths[32];

KERNEL both_arms(int *data) {
    int x;
    if (threadIdx.x % 2)
        TRUTH = x = data[0] + 3;
    else
        TRUTH = x = 7;
    CHECK(1); // BOTH_ARMS
    data[1] = x;
}

KERNEL dead_after_one_arm(int *data) {
    int x = data[0] + 3;
    TRUTH = x;
    if (threadIdx.x % 2)
        TRUTH = x = data[0] + 9;
    CHECK(1); // DEAD_AFTER_ONE_ARM
}

KERNEL chosen_by_another(int *data) {
    long long x = (1LL << 40) + threadIdx.x;
    TRUTH = x;
    long long other = threadIdx.x % 2 ? 100 : x;
    CHECK(1); // CHOSEN_BY_ANOTHER
    data[1] = other + x;
}

KERNEL copy_of_an_index(int *data) {
    int x = threadIdx.x;
    TRUTH = x;
    int other = threadIdx.x % 2 ? 100 : x;
    CHECK(1); // COPY_OF_AN_INDEX
    data[1] = other;
}

KERNEL sum_of_a_loop(int *data) {
    int x = 0;
    for (int i = 0; i < threadIdx.x; i++) {
        TRUTH = x += i;
        if (x > 50)
            break;
    }
    CHECK(1); // SUM_OF_A_LOOP
    data[1] = x;
}

KERNEL after_a_break(int *data) {
    int x = 0;
    for (int i = 0; i < 9; i++) {
        TRUTH = x += threadIdx.x + 1;
        if (x > 50)
            break;
        CHECK(1); // AFTER_A_BREAK
    }
    data[1] = x;
}

KERNEL cases(int *data) {
    double x = threadIdx.x + 1;
    TRUTH = x;
    switch (threadIdx.x % 4) {
    case 0:
        TRUTH = x = 5;
        break;
    case 1:
        return;
    case 2:
        CHECK(1); // CASES
        TRUTH = x *= 3;
        break;
    }
    CHECK(2);
    data[1] = x;
}

__device__ __forceinline__ int clamped(int x) {
    TRUTH = x;
    int result = x > 9 ? 9 : x;
    CHECK(1); // INLINED
    return result + x;
}

KERNEL inlined(int *data) {
    data[1] = clamped(threadIdx.x + data[0]);
}

KERNEL around_assembly(int *data) {
    int x = threadIdx.x * 2;
#define SKIP asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 1; @!p bra past; past: }" ::"r"(x))
    SKIP;
    if (threadIdx.x % 2)
        x++;
    SKIP;
    asm volatile("{ ways: .branchtargets a, b; brx.idx %0, ways; a: b: }" ::"r"(x & 1));
    TRUTH = x;
    CHECK(1); // AROUND_ASSEMBLY
    data[1] = x;
}

int main() {
    int *data = device_zeros<int>(2);
    for (auto kernel : {both_arms, dead_after_one_arm, chosen_by_another, copy_of_an_index,
                        sum_of_a_loop, after_a_break, cases, inlined, around_assembly})
        kernel<<<1, 32>>>(data);
    return finish();
}
