// Memory and events that two processes share. The same cases pass on a GPU.
#include "cases.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Forks, which must come before any CUDA call.
struct pair_of_processes {
    int ends[2];
    pid_t child;

    pair_of_processes() {
        assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        child = fork();
        close(ends[!child]);
        alarm(30);
    }
    ~pair_of_processes() {
        if (!child)
            exit(0);
        int status;
        assert(waitpid(child, &status, 0) == child && status == 0);
    }
    template <class T = char> void send(T value = {}) {
        assert(write(ends[!!child], &value, sizeof value) == sizeof value);
    }
    template <class T = char> T receive() {
        T value;
        assert(read(ends[!!child], &value, sizeof value) == sizeof value);
        return value;
    }
};

CASE(each_sees_what_the_other_wrote) {
    const int count = 3000;
    pair_of_processes both;
    cudaIpcMemHandle_t handle;
    int *logs;
    if (both.child) {
        OK(cudaMalloc(&logs, count * sizeof(int)));
        OK(cudaMemset(logs, 0, sizeof(int)));
        append<<<1, 1>>>(logs, 1);
        OK(cudaDeviceSynchronize());
        OK(cudaIpcGetMemHandle(&handle, logs));
        both.send(handle);
        both.receive();
        append<<<1, 1>>>(logs, 3);
        append<<<1, 1>>>(logs + count - 1, 5);
        assert(read_back(logs) == 123 && read_back(logs + count - 1) == 45);
        OK(cudaFree(logs));
    } else {
        handle = both.receive<cudaIpcMemHandle_t>();
        OK(cudaIpcOpenMemHandle((void **)&logs, handle, cudaIpcMemLazyEnablePeerAccess));
        OK(cudaMemset(logs + count - 1, 0, sizeof(int)));
        append<<<1, 1>>>(logs, 2);
        append<<<1, 1>>>(logs + count - 1, 4);
        OK(cudaDeviceSynchronize());
        OK(cudaIpcCloseMemHandle(logs));
        both.send();
    }
}

CASE(an_event_waits_for_the_other_process) {
    pair_of_processes both;
    cudaEvent_t event;
    if (both.child) {
        cudaIpcEventHandle_t handle;
        volatile int *flag;
        OK(cudaMallocHost((void **)&flag, sizeof *flag));
        *flag = 0;
        event = new_event(cudaEventInterprocess | cudaEventDisableTiming);
        OK(cudaIpcGetEventHandle(&handle, event));
        await_flag<<<1, 1>>>(flag);
        OK(cudaEventRecord(event));
        both.send(handle);
        both.receive();
        *flag = 1;
        OK(cudaDeviceSynchronize());
        both.receive();
    } else {
        cudaStream_t stream = new_stream();
        OK(cudaIpcOpenEventHandle(&event, both.receive<cudaIpcEventHandle_t>()));
        GIVES(NotReady, cudaEventQuery(event));
        OK(cudaStreamWaitEvent(stream, event));
        GIVES(NotReady, cudaStreamQuery(stream));
        both.send();
        OK(cudaStreamSynchronize(stream));
        OK(cudaEventQuery(event));
        OK(cudaEventDestroy(event));
        both.send();
    }
}

CASE(a_handle_ends_with_its_memory) {
    pair_of_processes both;
    cudaIpcMemHandle_t handle;
    void *memory;
    if (both.child) {
        OK(cudaMalloc(&memory, 8 << 20));
        OK(cudaIpcGetMemHandle(&handle, memory));
        OK(cudaFree(memory));
        both.send(handle);
    } else {
        handle = both.receive<cudaIpcMemHandle_t>();
        assert(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess));
    }
}

CASE(what_cannot_be_shared_is_refused) {
    cudaIpcMemHandle_t handle = {};
    cudaIpcEventHandle_t event_handle;
    cudaEvent_t event;
    void *memory, *opened;
    OK(cudaMalloc(&memory, 4));
    GIVES(InvalidValue, cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
    GIVES(InvalidValue, cudaIpcGetMemHandle(&handle, managed_zeros()));
    GIVES(InvalidValue, cudaIpcGetMemHandle(&handle, &handle));
    OK(cudaIpcGetMemHandle(&handle, memory));
    GIVES(DeviceUninitialized,
          cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
    GIVES(InvalidValue, cudaEventCreateWithFlags(&event, cudaEventInterprocess));
    GIVES(InvalidResourceHandle, cudaIpcGetEventHandle(&event_handle, new_event()));
}
