#include "rig.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

void *rig_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY),
         *function = driver ? dlsym(driver, name) : NULL;
    if (!function)
        fail(dlerror());
    return function;
}

void rig_check(CUresult result, const char *name) {
    if (result)
        fail(ts_format("%s gave %d.", name, result));
}

void rig_start(void) {
    CUcontext context;
    DRIVER(cuInit, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    DRIVER(cuCtxSetCurrent, context);
}

// A line gate's trap leads back to its beginning, which only a debugger can get a warp past. A
// real trap also empties the SM's cache, as the fence does here: gates poll with plain loads.
static const char *count_traps(const char *ptx) {
    static const char trap[] = "\nbrkpt;\n", back[] = "bra.uni $ts_begin_";
    const char *variables = strstr(ptx, ".visible .const");
    ts_text text = {0};
    ts_add_bytes(&text, ptx, variables - ptx);
    ts_addf(&text, ".visible .global .align 4 .b8 traps[%zu];\n", sizeof(rig_traps));
    for (const char *at; (at = strstr(variables, trap));) {
        const char *label = (char *)memrchr(ptx, '\n', at - ptx) + 1;
        char *suffix = NULL;
        bool is_gate = ts_starts_with(label, "$ts_trap_");
        unsigned long site = is_gate ? strtoul(label + strlen("$ts_trap_"), &suffix, 10) : 0;
        bool is_timer =
            is_gate && (*suffix == '_' || strstr(ptx, ts_format("$ts_begin_%luo", site)));
        ts_add_bytes(&text, variables, at - variables);
        ts_addf(&text, "\nred.global.add.u32 [traps+%zu],1;\nmembar.sys;\n",
                !is_gate   ? offsetof(rig_traps, ring_full)
                : is_timer ? offsetof(rig_traps, timer)
                           : offsetof(rig_traps, matched));
        variables = at + strlen(trap);
        if (ts_starts_with(variables, back)) {
            ts_addf(&text, "bra.uni $ts_end_%lu;", site);
            variables = strchr(variables, '\n');
        }
    }
    ts_add(&text, variables);
    return text.data;
}

static CUmodule compile(const char *ptx, bool is_debug) {
    CUjit_option options[] = {CU_JIT_GENERATE_DEBUG_INFO, CU_JIT_OPTIMIZATION_LEVEL};
    void *values[] = {(void *)1, 0}, *cubin;
    CUlinkState link;
    CUmodule module;
    size_t size;
    DRIVER(cuLinkCreate, is_debug ? TS_COUNT(options) : 0, options, values, &link);
    DRIVER(cuLinkAddData, link, CU_JIT_INPUT_PTX, (void *)ptx, strlen(ptx) + 1, "", 0, NULL, NULL);
    DRIVER(cuLinkComplete, link, &cubin, &size);
    DRIVER(cuModuleLoadData, &module, cubin);
    return module;
}

rig rig_load(const char *ptx, const ts_gate_plan *plan) {
    rig rig = {0};
    ts_ptx_module module;
    ts_error error = ts_parse_ptx(ts_scratch, ptx, strlen(ptx), &module);
    if (error || (error = ts_gate_module(ts_scratch, &module, plan, &rig.gated)))
        fail(error->message);
    rig.module = compile(count_traps(rig.gated.ptx), module.is_debug);
    DRIVER(cuStreamCreate, &rig.kernels, CU_STREAM_NON_BLOCKING);
    DRIVER(cuStreamCreate, &rig.copies, CU_STREAM_NON_BLOCKING);
    size_t size = TS_GATE_RING_BYTES + sizeof *rig.counters;
    DRIVER(cuMemHostAlloc, (void **)&rig.ring, size, CU_MEMHOSTALLOC_DEVICEMAP);
    memset(rig.ring, 0, size);
    rig.counters = (ts_gate_counters *)(rig.ring + TS_GATE_RING_BYTES);
    rig_clear(&rig);
    return rig;
}

static size_t control_size(const rig *rig) {
    return offsetof(ts_gate_control, sites) + rig->gated.sites.count * sizeof(uint32_t);
}

void rig_clear(rig *rig) {
    rig->switches = (ts_gate_switches){0};
    rig->control = ts_alloc(ts_scratch, 1, sizeof *rig->control + control_size(rig));
    rig->control->ring = (uintptr_t)rig->ring;
    rig->control->counters = (uintptr_t)rig->counters;
}

CUdeviceptr rig_address(const rig *rig, const char *variable) {
    CUdeviceptr address;
    DRIVER(cuModuleGetGlobal, &address, NULL, rig->module, variable);
    return address;
}

void rig_copy_out(const rig *rig, void *host, CUdeviceptr device, size_t size) {
    DRIVER(cuMemcpyDtoHAsync, host, device, size, rig->copies);
    DRIVER(cuStreamSynchronize, rig->copies);
}

void rig_copy_in(const rig *rig, CUdeviceptr device, const void *host, size_t size) {
    DRIVER(cuMemcpyHtoDAsync, device, host, size, rig->copies);
    DRIVER(cuStreamSynchronize, rig->copies);
}

void rig_write(rig *rig) {
    ts_complete_switches(&rig->switches, rig->control, rig->gated.sites.count);
    rig_copy_in(rig, rig_address(rig, TS_GATE_CONTROL), rig->control, control_size(rig));
    rig_copy_in(rig, rig_address(rig, TS_GATE_SWITCHES), &rig->switches, sizeof rig->switches);
}

rig_traps rig_take_traps(rig *rig) {
    rig_traps traps;
    rig_copy_out(rig, &traps, rig_address(rig, "traps"), sizeof traps);
    rig_copy_in(rig, rig_address(rig, "traps"), &(rig_traps){0}, sizeof traps);
    return traps;
}

void rig_launch(const rig *rig, const char *kernel, ts_dim3 grid, ts_dim3 tile, CUdeviceptr first,
                CUdeviceptr second) {
    CUfunction function;
    DRIVER(cuModuleGetFunction, &function, rig->module, kernel);
    DRIVER(cuLaunchKernel, function, grid.x, grid.y, grid.z, tile.x, tile.y, tile.z, 0,
           rig->kernels, (void *[]){&first, &second}, NULL);
}

bool rig_is_running(const rig *rig) {
    CUresult result = ((__typeof__(&cuStreamQuery))rig_function("cuStreamQuery"))(rig->kernels);
    rig_check(result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result, "The kernel");
    return result == CUDA_ERROR_NOT_READY;
}

const char *rig_read(const char *path) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &size, '\0', file) < 0)
        fail(ts_format("Cannot read %s.", path));
    fclose(file);
    const char *kept = ts_keep(ts_scratch, text);
    free(text);
    return kept;
}
