// Uses the driver API in the way that its argument names, and prints what the agent has logged.
#include "agent/driver.h"
#include "tilescope/agent.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DECLARE(name, ...) int name(__VA_ARGS__);
CU_NEEDED(DECLARE)
typedef int launcher(cu_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                     unsigned, cu_handle, void **, void **);
typedef int finder(const char *, void **, int, uint64_t, int *);
launcher cuLaunchKernel;
int cuInit(unsigned), cuMemAlloc_v2(int **, size_t), cuMemFree_v2(int *);
int cuMemsetD8_v2(int *, uint8_t, size_t), cuDevicePrimaryCtxReset_v2(int);
int cuDevicePrimaryCtxGetState(int, unsigned *, int *);
int cuModuleLoadData(cu_handle *, const void *), cuModuleUnload(cu_handle);
int cuModuleGetFunction(cu_handle *, cu_handle, const char *);
int cuLibraryGetKernel(cu_handle *, cu_handle, const char *);
int cuLaunchKernelEx(const cu_launch_config *, cu_handle, void **, void **);
int cuStreamBeginCapture_v2(cu_handle, int), cuStreamEndCapture(cu_handle, cu_handle *);
int cuStreamDestroy_v2(cu_handle), cuGraphInstantiateWithFlags(cu_handle *, cu_handle, uint64_t);
int cuGraphLaunch(cu_handle, cu_handle), cuGraphExecUpdate_v2(cu_handle, cu_handle, void *);
int cuGraphNodeSetEnabled(cu_handle, cu_handle, unsigned);
int mock_add_node(cu_handle, int, cu_handle), mock_reverse(cu_handle), mock_release(cu_handle);

#define KERNEL(name)                                                                               \
    ".visible .entry " #name "(.param .u64 at, .param .u32 value)\n{\n"                            \
    ".reg .b64 %rd<2>;\n.reg .f32 %f<3>;\nld.param.u64 %rd1, [at];\n"                              \
    ".loc 1 7 1\nld.param.f32 %f1, [value];\nadd.f32 %f2, %f1, %f1;\nst.global.f32 [%rd1], "       \
    "%f2;\nret;\n}\n"
static const char ptx[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"kernels.cu\"\n" KERNEL(first)
        KERNEL(second);

static cu_handle context, module, library, first, second;
int *buffer;

static ts_agent_memory *find_memory(void) {
    void *start = NULL;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:tilescope") && strstr(line, " 00000000 "))
            sscanf(line, "%p", &start);
    fclose(maps);
    return start;
}

static void put_with(launcher *launch, cu_handle function, cu_handle stream, int value) {
    int *at = buffer + 2;
    launch(function, 1, 1, 1, 32, 1, 1, 0, stream, (void *[]){&at, &value}, NULL);
}

static void put(cu_handle function, cu_handle stream, int value) {
    put_with(cuLaunchKernel, function, stream, value);
}

static void print_log(void) {
    ts_agent_memory *memory = find_memory();
    printf("log:");
    for (uint64_t index = 0; memory && index < memory->launch_count && index < 32; index++) {
        const ts_agent_launch *its = &memory->launches[index];
        if (!its->is_refused)
            printf(" %s%lu@%u", memory->names + memory->kernels[its->kernel].name, its->number,
                   its->stream);
    }
    printf("\n");
    if (memory)
        printf("launches=%lu calls=%u lost=%d idle=%d streams=%u\n", memory->launch_count,
               memory->asked, memory->has_lost_count, ts_agent_oldest_running(memory) == UINT32_MAX,
               memory->contexts[0].stream_count);
}

static void routes(void) {
    void *driver_library = dlopen("libcuda.so.1", RTLD_LAZY), *found;
    finder *find = dlsym(driver_library, "cuGetProcAddress_v2");
    int value = 0;
    put(first, 0, 1); // LAUNCH
    put_with(dlsym(driver_library, "cuLaunchKernel"), second, 0, 2);
    put_with(dlsym(RTLD_DEFAULT, "cuLaunchKernel"), first, 0, 3);
    find("cuGetProcAddress", (void **)&find, 12000, 0, NULL);
    for (int flags = 1; flags <= 2; flags++) {
        find("cuLaunchKernel", &found, 12000, flags, NULL);
        put_with(found, second, 0, 4);
    }
    for (unsigned tiles = 0; tiles < 2; tiles++)
        cuLaunchKernelEx(&(cu_launch_config){{tiles, 1, 1}, {1, 1, 1}}, first,
                         (void *[]){&buffer, &value}, NULL);
    if (getenv("FROM_THE_FUTURE"))
        find("cuLaunchKernel", &found, 99000, 0, NULL);
}

static cu_handle capture(cu_handle one, cu_handle another) {
    cu_handle stream, beside, graph;
    cuStreamCreate(&stream, 0);
    cuStreamCreate(&beside, 0);
    cuStreamBeginCapture_v2(stream, 0);
    put(one, stream, 1);
    put(another, stream, 2);
    if (getenv("BESIDE"))
        put(first, beside, 3);
    cuStreamEndCapture(stream, &graph);
    return graph;
}

static void graphs(void) {
    cu_handle outer = capture(first, second), inner = capture(first, second), replay, nodes[3];
    size_t count = 3;
    mock_reverse(inner);
    mock_add_node(outer, CU_GRAPH_NODE, inner);
    cuGraphInstantiateWithFlags(&replay, outer, 0);
    cuGraphLaunch(replay, 0);
    cuGraphGetNodes(outer, nodes, &count);
    cuGraphNodeSetEnabled(replay, nodes[0], 0);
    cu_handle update = capture(first, first);
    mock_add_node(update, CU_GRAPH_NODE, inner);
    cuGraphExecUpdate_v2(replay, update, NULL);
    cuGraphLaunch(replay, 0);
}

static cu_handle twins(void) {
    cu_handle graph = capture(first, second);
    mock_add_node(graph, CU_GRAPH_NODE, capture(first, first));
    return graph;
}

static void markers(void) {
    cu_handle graph = capture(first, first), update = capture(second, first), replay, other;
    size_t nodes, edges;
    cuGraphInstantiateWithFlags(&replay, graph, 0);
    cuGraphLaunch(replay, 0);
    mock_reverse(update);
    cuGraphExecUpdate_v2(replay, update, NULL);
    cuGraphLaunch(replay, 0);
    cuGraphGetNodes(graph, NULL, &nodes);
    cuGraphGetEdges(update, NULL, NULL, &edges);
    cuGraphInstantiateWithFlags(&other, twins(), 0);
    cuGraphLaunch(other, 0);
    mock_add_node(graph, CU_ALLOCATION_NODE, 0);
    cuGraphInstantiateWithFlags(&other, graph, 0);
    cuGraphLaunch(other, 0);
    printf("nodes=%zu edges=%zu\nmarkers:", nodes, edges);
    for (uint64_t index = 0; index < find_memory()->launch_count; index++)
        printf(" %u", find_memory()->launches[index].marker.own);
    printf("\n");
}

static void conditional(void) {
    cu_handle graph = capture(first, first), replay;
    mock_add_node(graph, CU_CONDITIONAL_NODE, 0);
    cuGraphInstantiateWithFlags(&replay, graph, 0);
    cuGraphLaunch(replay, 0);
}

static void *launch_many(void *unused) {
    cuCtxPushCurrent_v2(context);
    for (int round = 0; round < 500; round++) {
        cu_handle stream;
        cuStreamCreate(&stream, 0);
        put(first, stream, round);
        put(second, round % 2 ? CU_THREAD_STREAM : 0, round);
        if (round % 4)
            cuStreamDestroy_v2(stream);
    }
    return unused;
}

static void threads(void) {
    pthread_t made[4];
    for (int index = 0; index < 4; index++)
        pthread_create(&made[index], NULL, launch_many, NULL);
    for (int index = 0; index < 4; index++)
        pthread_join(made[index], NULL);
}

static void forks(void) {
    put(first, 0, 1);
    if (!fork()) {
        cuModuleLoadData(&module, ptx);
        put(first, 0, 2);
        _exit(buffer[2]);
    }
    int status;
    wait(&status);
    printf("child=%d\n", WEXITSTATUS(status));
}

static void print_instances(void) {
    const ts_agent_memory *memory = find_memory();
    printf("instances:");
    for (uint32_t index = 0; index < memory->instance_count; index++) {
        const ts_gate_control *control = (void *)memory->instances[index].control;
        if (memory->instances[index].number)
            printf(" %u(%u,%u)", memory->instances[index].number, control->heads[0],
                   control->heads[1]);
    }
    printf("\n");
}

static void lives(void) {
    cu_handle stream;
    cuStreamCreate(&stream, 0);
    put(first, 0, 1);
    put(second, 0, 2);
    put(first, stream, 3);
    print_instances();
    cuModuleUnload(module);
    print_instances();
    cuDevicePrimaryCtxReset_v2(0);
    print_instances();
    put(second, 0, 4);
    print_instances();
}

static void launch_and_print_table(void) {
    put(first, 0, 1);
    const ts_gate_control *control = (void *)find_memory()->instances[0].control;
    printf("readable:");
    for (uint64_t index = 0; index < control->allocation_count; index++)
        printf(" %lu", control->allocations[index].size);
    printf("\n");
}

static void allocations(void) {
    int *more;
    launch_and_print_table();
    cuMemAlloc_v2(&more, 100);
    launch_and_print_table();
    cuMemFree_v2(more);
    launch_and_print_table();
}

static void loop(void) {
    for (int round = 0; round < 10; round++) {
        printf("round %d\n", round); // ROUND
        put(first, 0, round / 4);
        put(second, 0, round / 4);
    }
    cuMemsetD8_v2(buffer + 3, 1, 4);
    cuMemFree_v2(buffer);
    put(first, 0, 9);
}

static _Atomic bool is_released;

static void *release_soon(void *stream) {
    while (find_memory()->launch_count < 2)
        usleep(1000);
    usleep(50000);
    is_released = true;
    mock_release(*(cu_handle *)stream);
    return NULL;
}

static void holds(void) {
    for (int round = 0; round < 10; round++) {
        put(first, 0, -1); // HOLD
        put(second, 0, 1);
        mock_release(0);
    }
    put(second, 0, 7);
}

static void overlaps(void) {
    cu_handle stream;
    cuStreamCreate(&stream, 0);
    pthread_t releaser;
    put(first, stream, -1);
    pthread_create(&releaser, NULL, release_soon, &stream);
    put(first, 0, 1);
    printf("released=%d alone=%d\n", is_released, find_memory()->launches[1].is_alone);
    pthread_join(releaser, NULL);
}

int load_module(void) {
    return cuModuleLoadData(&module, ptx);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"routes", routes},
                {"graphs", graphs},
                {"conditional", conditional},
                {"markers", markers},
                {"holds", holds},
                {"overlaps", overlaps},
                {"threads", threads},
                {"forks", forks},
                {"lives", lives},
                {"loop", loop},
                {"allocations", allocations}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    cuInit(0);
    if (!getenv("NO_CONTEXT_YET"))
        cuDevicePrimaryCtxRetain(&context, 0);
    cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    if (!context) {
        int is_active;
        cuDevicePrimaryCtxGetState(0, &(unsigned){0}, &is_active);
        printf("context=%d\n", is_active);
        cuDevicePrimaryCtxRetain(&context, 0);
    }
    cuCtxPushCurrent_v2(context);
    cuMemAlloc_v2(&buffer, 64);
    load_module(); // LOAD
    cuModuleGetFunction(&first, module, "first");
    cuLibraryGetKernel(&second, library, "second");
    for (size_t index = 0; index < sizeof ways / sizeof *ways; index++)
        if (!strcmp(arguments[1], ways[index].name))
            ways[index].run();
    print_log();
}
