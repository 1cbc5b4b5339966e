// Every kind of atomic, by 64 threads, and C++'s own on the host.
#include <atomic>
#include <cstdio>
#include <thread>

struct Results {
    int add, sub, min, max, bits_and, bits_or, bits_xor, exchanged, swapped, returned;
    unsigned inc, dec, umax;
    long long min64;
    unsigned long long add64;
    float add_float, exchanged_float;
    double add_double;
    unsigned short swapped16;
};

__global__ void all(Results *r) {
    int t = blockIdx.x * 32 + threadIdx.x;
    atomicAdd(&r->returned, atomicAdd(&r->add, 1));
    atomicSub_system(&r->sub, t);
    atomicMin(&r->min, -t);
    atomicMax(&r->max, 5 - t);
    atomicAnd(&r->bits_and, ~(1 << t % 4));
    atomicOr(&r->bits_or, 1 << t % 8);
    atomicXor(&r->bits_xor, t + 1);
    atomicExch(&r->exchanged, 9);
    atomicCAS(&r->swapped, t == 7 ? 0 : -1, t);
    atomicInc(&r->inc, 9);
    atomicDec(&r->dec, 9);
    atomicMax(&r->umax, -(unsigned)t);
    atomicMin(&r->min64, -(1ll << t % 41));
    atomicAdd(&r->add64, 1ull << 32);
    atomicAdd(&r->add_float, 0.5f);
    atomicExch(&r->exchanged_float, 1.5f);
    atomicAdd(&r->add_double, 0.25);
    atomicCAS(&r->swapped16, (unsigned short)0, (unsigned short)65535);
}

int main() {
    Results *r;
    cudaMallocManaged(&r, sizeof *r);
    *r = {};
    r->bits_and = 255;
    all<<<2, 32>>>(r);
    cudaDeviceSynchronize();
    printf("%d %d %d %d %d %d %d %d %d %d\n", r->add, r->returned, r->sub, r->min, r->max,
           r->bits_and, r->bits_or, r->bits_xor, r->exchanged, r->swapped);
    printf("%u %u %u %lld %llu %g %g %g %u\n", r->inc, r->dec, r->umax, r->min64, r->add64,
           r->add_float, r->exchanged_float, r->add_double, r->swapped16);

    std::atomic<long> count(0);
    auto work = [&] {
        for (int i = 0; i < 100000; i++) {
            count++;
            for (long seen = count; !count.compare_exchange_weak(seen, seen + 1);) {
            }
        }
    };
    std::thread other(work);
    work();
    other.join();
    printf("%ld\n", count.load());
}
