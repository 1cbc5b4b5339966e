// What the host does to the device's memory. The first argument names a case, and a second mends
// it.
#include <atomic>
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <xmmintrin.h>

__managed__ int total, neighbour;

__global__ void fill(int *out, int value) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = value; // FILL
}
__global__ void fill_byte(char *out) {
    *out = 1;
}
__global__ void copy(int *out, const int *in) {
    out[threadIdx.x] = in[threadIdx.x];
}
__global__ void set_total() {
    total = 7;
}
__global__ void count(int *sum) {
    atomicAdd(sum, 1);
}
__global__ void count_for_host(int *sum) {
    atomicAdd_system(sum, 1);
}
__global__ void publish(int *data, volatile int *flag) {
    *data = 7;
    __threadfence_system();
    *flag = 1;
}
__global__ void answer(volatile int *flag, int *out) {
    *out = 1;
    while (!*flag) {
    }
    *out = 7;
}
__global__ void allocate(int **out) {
    *out = (int *)malloc(4);
}
__global__ void compute(float *out, float zero, float tiny) {
    out[0] = zero / zero;
    out[1] = (1 + zero) / 3;
    out[2] = tiny / 2;
    out[3] = __fadd_rd(1, tiny) + expf(1000 + zero);
}

enum { COUNT = 1 << 16, BYTES = COUNT * sizeof(int) };
static bool is_mended;
static int *device, *managed, *pinned;
static cudaStream_t stream;
static volatile int sink;
static sigjmp_buf recovery;
alignas(4096) static int statics[2048];

static void wait_if_mended() {
    if (is_mended)
        cudaStreamSynchronize(stream);
}

static void require(bool is_true) {
    if (!is_true)
        abort();
}

static void download(int *to, size_t bytes) {
    cudaMemcpyAsync(to, device, bytes, cudaMemcpyDeviceToHost, stream); // DOWNLOAD
}

static void recover(int) {
    siglongjmp(recovery, 1);
}
static int seven() {
    return 7;
}

#define CASE(name) if (!strcmp(wanted, #name))

static void faults(const char *wanted) {
    CASE(write) device[3] = 1; // WRITE
    CASE(after_many_launches) {
        for (int round = 0; round < 5000; round++) {
            fill<<<1, 1>>>(device, round);
            cudaDeviceSynchronize();
        }
        sink = device[3]; // AFTER_MANY
    }
    CASE(by_memcpy) memcpy(pinned, device + 3, 4 + sink);            // BY_MEMCPY
    CASE(result) cudaMemGetInfo((size_t *)device, (size_t *)pinned); // RESULT
    CASE(freed) {
        cudaFree(device);
        sink = device[3];
    }
    CASE(heap) {
        allocate<<<1, 1>>>((int **)managed);
        cudaDeviceSynchronize();
        sink = **(int **)managed;
    }
    CASE(own_handler) {
        signal(SIGSEGV, recover);
        if (!sigsetjmp(recovery, 1))
            sink = device[3];
        puts("recovered");
    }
    CASE(null) {
        fill<<<1, 1, 0, stream>>>(managed, 7);
        sink = managed[1];
        *(int *)(intptr_t)sink = 1; // NULL
    }
}

static void races(const char *wanted) {
    CASE(managed) {
        fill<<<1, 32, 0, stream>>>(managed, 7); // LAUNCH
        sink = managed[32];                     // BESIDE
        wait_if_mended();
        sink = managed[31]; // managed
    }
    CASE(variable) {
        set_total<<<1, 1, 0, stream>>>();
        neighbour = 1;
        wait_if_mended();
        sink = total; // variable
    }
    CASE(download) {
        download(pinned, BYTES);
        wait_if_mended();
        sink = pinned[COUNT - 1]; // download
    }
    CASE(staging) {
        cudaMemcpyAsync(device, pinned, BYTES, cudaMemcpyHostToDevice, stream);
        sink = pinned[5];
        wait_if_mended();
        pinned[5] = 1; // staging
    }
    CASE(input) {
        copy<<<1, 32, 0, stream>>>(device, managed);
        wait_if_mended();
        managed[5] = 1; // input
    }
    CASE(one_byte) {
        fill_byte<<<1, 1, 0, stream>>>((char *)managed + 3);
        sink = ((char *)managed)[2] + managed[1];
        wait_if_mended();
        sink = managed[0]; // one_byte
    }
    CASE(memcpy) {
        fill<<<1, 1, 0, stream>>>(managed + 13, 7);
        memcpy(pinned, managed, 52 + sink);
        wait_if_mended();
        memcpy(pinned, managed, 56 + sink); // memcpy
    }
    CASE(fwrite) {
        FILE *file = tmpfile();
        download(pinned + COUNT - 1, 4);
        require(fwrite(pinned, 4, COUNT - 1, file) == COUNT - 1);
        wait_if_mended();
        require(fwrite(pinned, 4, COUNT, file) == COUNT); // fwrite
    }
    CASE(read) {
        cudaMemcpyAsync(device, pinned + 8, 4, cudaMemcpyHostToDevice, stream);
        iovec pieces[] = {{pinned, 32}, {pinned + 9, 32}};
        require(readv(open("/dev/zero", O_RDONLY), pieces, 2) == 64);
        wait_if_mended();
        require(read(open("/dev/zero", O_RDONLY), pinned, 64) == 64); // read
    }
    CASE(printf) {
        char *text = strcpy((char *)pinned, "text\n");
        download(pinned + 2, 8);
        require(printf("%s%d\n", text, 1) == 7);
        download(pinned + 2, 8);
        wait_if_mended();
        printf("%s%d\n", text + 8, 1); // printf
    }
    CASE(registered) {
        int *own = (int *)malloc(BYTES);
        cudaHostRegister(own, BYTES, 0);
        download(own, BYTES);
        wait_if_mended();
        sink = own[0]; // registered
    }
    CASE(free) {
        int *own = (int *)malloc(BYTES);
        cudaHostRegister(own, BYTES, 0);
        download(own, BYTES);
        if (is_mended)
            cudaHostUnregister(own);
        free(own); // free
    }
    CASE(sum) {
        count<<<1, 32, 0, stream>>>(managed);
        wait_if_mended();
        sink = *managed; // sum
    }
    CASE(event) {
        cudaEvent_t first;
        cudaEventCreate(&first);
        download(pinned, 64);
        cudaEventRecord(first, stream);
        download(pinned + 16, 64);
        cudaEventSynchronize(first);
        sink = pinned[15];
        wait_if_mended();
        sink = pinned[16]; // event
    }
    CASE(callback) {
        download(pinned, 64);
        cudaStream_t other;
        cudaStreamCreate(&other);
        auto look = [](void *) { sink = pinned[0]; }; // callback
        cudaLaunchHostFunc(is_mended ? stream : other, look, nullptr);
    }
}

static void correct(const char *wanted) {
    CASE(flag) {
        publish<<<1, 1, 0, stream>>>(managed, pinned);
        while (!((std::atomic<int> *)pinned)->load()) {
        }
        require(*managed == 7);
        count_for_host<<<1, 32, 0, stream>>>(managed + 1);
        while (((volatile int *)managed)[1] < 32) {
        }
    }
    CASE(handshake) {
        answer<<<1, 1, 0, stream>>>(pinned, device);
        *(volatile int *)pinned = 1;
        download(pinned + 1, 4);
        cudaStreamSynchronize(stream);
        require(pinned[1] == 7);
    }
    CASE(same_page) {
        cudaHostRegister(statics, sizeof statics, 0);
        download(statics, 4);
        download(pinned, 4);
        signal(SIGSEGV, [](int) { abort(); });
        statics[1] = 5;
        statics[1] += 2;
        *(int (**)())(pinned + 2) = seven;
        *(long double *)(pinned + 4) = statics[1];
        __sync_fetch_and_add(pinned + 1, 7);
        require(*(long double *)(pinned + 4) == (*(int (**)())(pinned + 2))() && pinned[1] == 7);
        memset(pinned + 1, 1, BYTES - 4);
        memmove(pinned + 1, pinned + COUNT / 2, BYTES / 2);
        auto work = [](int *own) {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_BLOCK, &all, nullptr);
            for (int round = 0; round < 500; round++)
                ++*(volatile int *)own;
            require(*own == 0x01010101 + 500);
        };
        std::thread first(work, pinned + 1), second(work, pinned + 2);
        first.join(), second.join();
        int status = 1;
        if (!fork())
            _exit(pinned[3] != 0x01010101);
        wait(&status);
        require(!status);
    }
    CASE(floats) {
        feenableexcept(FE_ALL_EXCEPT);
        fesetround(FE_DOWNWARD);
        _mm_setcsr(_mm_getcsr() | 0x8040);
        fenv_t before, after;
        fegetenv(&before);
        compute<<<64, 1>>>((float *)device, 0, 0x1p-126f);
        cudaMemcpy(pinned, device, 16, cudaMemcpyDeviceToHost);
        fegetenv(&after);
        require(before.__mxcsr == after.__mxcsr && before.__control_word == after.__control_word);
        require(!fetestexcept(FE_ALL_EXCEPT));
        printf("%x %x %x %x\n", pinned[0], pinned[1], pinned[2], pinned[3]);
    }
}

int main(int count, char **arguments) {
    is_mended = count > 2;
    cudaMalloc(&device, BYTES); // MADE
    cudaMallocManaged(&managed, BYTES);
    cudaMallocHost(&pinned, BYTES);
    cudaMemset(device, 0, BYTES);
    cudaStreamCreate(&stream);
    cudaDeviceSynchronize();
    faults(arguments[1]);
    races(arguments[1]);
    correct(arguments[1]);
    return cudaDeviceSynchronize();
}
