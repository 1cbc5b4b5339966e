#include "failing_gpu.h"

#include "gates/records.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ILLEGAL_ADDRESS = 700,
    ASSERT = 710,
    ILLEGAL_INSTRUCTION = 715,
    NAN_TILE = 2,
    NAN_LANES = 0x60,
    MADE = 1
};

int gpu_error;
static bool has_stopped;

static bool fate_is(const char *name) {
    return !strcmp(getenv("FATE"), name);
}

bool gpu_has_fate(void) {
    return getenv("FATE");
}

uint64_t gpu_next_address(void) {
    static char *next;
    next = next ?: getenv("ADDRESSES");
    return next && *next ? strtoull(next + (*next == ','), &next, 0) : 0;
}

static void expand(char path[4096], const char *variable) {
    const char *pattern = getenv(variable), *pid = strstr(pattern, "%p");
    snprintf(path, 4096, "%.*s%d%s", (int)(pid - pattern), pattern, getpid(), pid + 2);
}

static void write_dump(void) {
    char path[4096];
    expand(path, "CUDA_COREDUMP_FILE");
    int from = open(getenv("DUMP"), O_RDONLY), to = creat(path, 0600);
    usleep(100000);
    while (sendfile(to, from, NULL, 1 << 30) > 0)
        continue;
    close(to);
    if (!strstr(getenv("CUDA_COREDUMP_GENERATION_FLAGS"), "skip_abort"))
        abort();
}

static void *serve_pipe(void *pipe) {
    char byte;
    if (read((int)(intptr_t)pipe, &byte, 1) == 1)
        write_dump();
    return NULL;
}

static void open_pipe(void) {
    char path[4096];
    pthread_t thread;
    expand(path, "CUDA_COREDUMP_PIPE");
    mkfifo(path, 0600);
    pthread_create(&thread, NULL, serve_pipe, (void *)(intptr_t)open(path, O_RDWR));
}

// As the first armed gate would, if two threads of warp 1 divided 0 by 0 there.
static bool write_nan_record(ts_dim3 grid, ts_dim3 tile, const ts_gate_switches *switches,
                             const ts_gate_control *control) {
    if (!switches || !(switches->armed & TS_ARMED_NANS) || !control->nan_slots)
        return false;
    uint32_t site = 0;
    while (!control->sites[site])
        site++;
    struct {
        ts_record_header header;
        uint64_t threads[2][4];
    } record = {
        {TS_RECORD_FINISHED, 1, NAN_TILE, control->instance, site, control->heads[0], NAN_LANES,
         grid.x, grid.y, grid.z, tile.x, tile.y, tile.z, 1, 3},
        {{control->nan_slots, MADE, 0, 0x7fffffff}, {control->nan_slots, MADE, 0, 0x7fffffff}}};
    memcpy((void *)control->ring, &record, sizeof record);
    ((ts_gate_counters *)control->counters)->reserved = sizeof record;
    return true;
}

bool gpu_stops_in(ts_dim3 grid, ts_dim3 tile, const void *switches, const void *control) {
    static int count;
    const char *rank = getenv("RANK") ?: getenv("OMPI_COMM_WORLD_RANK");
    if (has_stopped || fate_is("none") || count++ != atoi(getenv("AT") ?: "0") ||
        (getenv("ON_RANK") && strcmp(getenv("ON_RANK"), rank)))
        return has_stopped;
    if (fate_is("hang") && getenv("DUMP") && getenv("CUDA_ENABLE_USER_TRIGGERED_COREDUMP"))
        open_pipe();
    if (fate_is("silent"))
        gpu_error = ASSERT;
    return has_stopped = !fate_is("nan") || write_nan_record(grid, tile, switches, control);
}

int cuCtxSynchronize(void) {
    if (!has_stopped || gpu_error)
        return gpu_error;
    if (fate_is("hang"))
        sleep(60);
    if (getenv("DUMP") && getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION"))
        write_dump();
    if (fate_is("assert"))
        return has_stopped = false;
    return gpu_error = fate_is("nan") ? ILLEGAL_INSTRUCTION : ILLEGAL_ADDRESS;
}
