#include "doctor/gpu.h"

#include "doctor/child.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

// The numbers of CUdevice_attribute, in the order in which a `gpu` line gives their values.
enum { MAJOR, MINOR, COMPUTE_MODE, WATCHDOG, PREEMPTION, MPS, MANAGED, CONCURRENT, ATTRIBUTES };
static const int attribute_numbers[ATTRIBUTES] = {75, 76, 20, 17, 90, 133, 83, 89};
enum { MODE_PROHIBITED = 2 };

static void *load(const char *name, FILE *out) {
    void *library = dlopen(name, RTLD_LAZY);
    struct link_map *loaded;
    char path[PATH_MAX];
    if (library && !dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded))
        fprintf(out, "path %s\n", realpath(loaded->l_name, path) ?: loaded->l_name);
    else
        fprintf(out, "error %s\n", dlerror() ?: "unknown");
    return library;
}

// Calls a function of the driver, and gives -1 if there is none.
#define CALL(name, types, ...)                                                                     \
    (dlsym(driver, #name) ? ((int(*) types)dlsym(driver, #name))(__VA_ARGS__) : -1) // NOLINT

static void print_gpu(void *driver, int ordinal, FILE *out) {
    int device;
    char name[256] = "";
    if (CALL(cuDeviceGet, (int *, int), &device, ordinal))
        return;
    fputs("gpu", out);
    for (size_t index = 0; index < ATTRIBUTES; index++) {
        int value, attribute = attribute_numbers[index];
        bool failed = CALL(cuDeviceGetAttribute, (int *, int, int), &value, attribute, device);
        fprintf(out, " %d", failed ? -1 : value);
    }
    CALL(cuDeviceGetName, (char *, int, int), name, sizeof name - 1, device);
    fprintf(out, " %s\n", name);
}

static void print_driver(void *driver, FILE *out) {
    int release, count;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        fprintf(out, "visible %s\n", visible);
    if (!CALL(cuDriverGetVersion, (int *), &release))
        fprintf(out, "release %d\n", release);
    int status = CALL(cuInit, (unsigned), 0);
    const char *name = NULL;
    CALL(cuGetErrorName, (int, const char **), status, &name);
    fprintf(out, "status %d %s\n", status, name ?: "");
    if (!status && !CALL(cuDeviceGetCount, (int *), &count))
        for (int ordinal = 0; ordinal < count; ordinal++)
            print_gpu(driver, ordinal, out);
}

ts_error ts_probe(const char *subject, FILE *out) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // Ctrl-C does not reach its process group.
    setlinebuf(out);                  // What was learnt before a hang still arrives.
    if (ts_equal(subject, "debugger-library")) {
        load("libcudadebugger.so.1", out);
    } else if (ts_equal(subject, "driver")) {
        void *driver = load("libcuda.so.1", out);
        if (driver)
            print_driver(driver, out);
    } else {
        return ts_errorf("`tilescope probe` is for the doctor's own use. Run `tilescope doctor`.");
    }
    return NULL;
}

static ts_gpu parse_gpu(char *text) {
    int values[ATTRIBUTES];
    for (size_t index = 0; index < ATTRIBUTES; index++)
        values[index] = (int)strtol(text, &text, 10);
    return (ts_gpu){
        .name = *ts_skip_space(text) ? ts_skip_space(text) : "unnamed",
        .architecture = values[MAJOR] > 0 ? values[MAJOR] * 10 + values[MINOR] : 0,
        .is_prohibited = values[COMPUTE_MODE] < 0 ? -1 : values[COMPUTE_MODE] == MODE_PROHIBITED,
        .has_watchdog = values[WATCHDOG],
        .can_preempt = values[PREEMPTION],
        .uses_mps = values[MPS],
        .has_managed = values[MANAGED],
        .has_concurrent_managed = values[CONCURRENT],
    };
}

static void parse_line(const char *line, ts_library *library, ts_driver *driver) {
    char *rest = (char *)ts_skip_space(strchrnul(line, ' '));
    if (ts_starts_with(line, "path ")) {
        library->path = rest;
    } else if (ts_starts_with(line, "error ")) {
        library->error = rest;
    } else if (ts_starts_with(line, "visible ")) {
        driver->visible_devices = rest;
    } else if (ts_starts_with(line, "release ")) {
        driver->release = strtoul(rest, NULL, 10);
    } else if (ts_starts_with(line, "status ")) {
        driver->status = (int)strtol(rest, &rest, 10);
        rest = (char *)ts_skip_space(rest);
        driver->status_name = *rest ? rest : ts_format("error %d", driver->status);
    } else if (ts_starts_with(line, "gpu ")) {
        *TS_PUSH(ts_scratch, driver->gpus) = parse_gpu(rest);
    }
}

static ts_error ask(const char *const *environment, const char *subject, ts_library *library,
                    ts_driver *driver) {
    const char *program = ts_format("%s/tilescope", ts_own_folder() ?: "");
    if (!ts_find_program(program)) {
        driver->failure = ts_format("could not be started, because %s is missing", program);
        return NULL;
    }
    ts_child child;
    TS_TRY(ts_run_child((const char *[]){program, "probe", subject, NULL}, environment, &child));
    driver->failure = child.failure;
    ts_strings lines = ts_split(child.output, "\n");
    TS_EACH (line, lines)
        parse_line(*line, library, driver);
    return NULL;
}

ts_error ts_ask_driver(const char *const *environment, ts_driver *driver) {
    *driver = (ts_driver){.status = -1};
    // Apart, because the driver expects to be the one that loads its debugger library.
    TS_TRY(ask(environment, "debugger-library", &driver->debugger, driver));
    return ask(environment, "driver", &driver->driver, driver);
}
