#include "doctor/system.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

// Values of CUresult.
enum { STUB_LIBRARY = 34, NO_DEVICE = 100, NOT_READY = 802, MISMATCH = 803, NO_COMPAT = 804 };

// Before this release the debugger's side of the driver was inside libcuda.
enum { FIRST_WITH_DEBUGGER_LIBRARY = 11080 };

// "580.65.06" of libcuda.so.580.65.06, or NULL.
static const char *version_of(const ts_library *library) {
    const char *suffix = library->path ? strstr(basename(library->path), ".so.") : NULL;
    return suffix && strspn(suffix + 4, "0123456789") >= 3 ? suffix + 4 : NULL;
}

static const char *remedy_for(int status) {
    switch (status) {
    case STUB_LIBRARY:
        return "That library is the toolkit's stub. Take its folder off LD_LIBRARY_PATH.";
    case NOT_READY:
        return "Start the fabric manager: systemctl start nvidia-fabricmanager.";
    case MISMATCH:
        return "The kernel module is of another version. Reboot, or reinstall the driver.";
    case NO_COMPAT:
        return "This GPU cannot use the cuda-compat package. Take that off the library path.";
    default:
        return "Run nvidia-smi, and look for NVRM lines in dmesg.";
    }
}

static bool has_started(const ts_driver *driver) {
    return !driver->failure && (!driver->status || driver->status == NO_DEVICE);
}

static void check_driver(ts_checks *checks, const ts_driver *driver) {
    const char *version = version_of(&driver->driver);
    if (driver->driver.error)
        ts_add_check(checks, "driver", TS_FAIL,
                     "The NVIDIA driver's library does not load (%s). Install the driver. In a "
                     "container, start it with --gpus all.",
                     driver->driver.error);
    else if (driver->failure)
        ts_add_check(checks, "driver", TS_FAIL, "The process that asks the driver %s. %s",
                     driver->failure,
                     strstr(driver->failure, "could not be started")
                         ? "Run scripts/build, or copy the whole build folder."
                         : remedy_for(driver->status));
    else if (!has_started(driver))
        ts_add_check(checks, "driver", TS_FAIL, "cuInit of %s fails with %s. %s",
                     driver->driver.path ?: "libcuda.so.1", driver->status_name ?: "no status",
                     remedy_for(driver->status));
    else
        ts_add_check(checks, "driver", TS_OK, "Driver %s supports CUDA %s.",
                     version ?: driver->driver.path,
                     driver->release ? ts_release_text(driver->release) : "of an unknown version");
}

static void check_debugger_library(ts_checks *checks, const ts_driver *driver) {
    static const char id[] = "debugger-library";
    const char *version = version_of(&driver->debugger), *wanted = version_of(&driver->driver);
    if (driver->release && driver->release < FIRST_WITH_DEBUGGER_LIBRARY)
        ts_add_check(checks, id, TS_OK, "A driver of this age needs no libcudadebugger.so.1.");
    else if (driver->debugger.error)
        ts_add_check(checks, id, TS_FAIL,
                     "No kernel can be stopped without the driver's debugger library (%s). Install "
                     "the driver's package that holds it (libcudadebugger1 on Debian), and run "
                     "ldconfig. In a container, update the NVIDIA Container Toolkit or mount the "
                     "host's copy.",
                     driver->debugger.error);
    else if (!driver->debugger.path)
        ts_add_check(checks, id, TS_WARN,
                     "It is unknown whether libcudadebugger.so.1 loads: the probe did not finish.");
    else if (version && wanted && !ts_equal(version, wanted))
        ts_add_check(checks, id, TS_FAIL,
                     "%s does not belong to driver %s. Install that version of it, or take its "
                     "folder off LD_LIBRARY_PATH.",
                     driver->debugger.path, wanted);
    else
        ts_add_check(checks, id, TS_OK, "%s loads.", driver->debugger.path);
}

const char *ts_gpus_text(const ts_gpus *gpus) {
    ts_strings kinds = {0};
    TS_EACH (gpu, *gpus)
        ts_add_once(&kinds, gpu->architecture
                                ? ts_format("%s (sm_%u)", gpu->name, gpu->architecture)
                                : gpu->name);
    return ts_some_of(&kinds, 4);
}

// Why a kernel cannot be stopped on it, or NULL.
static const char *obstacle(const ts_gpu *gpu) {
    if (gpu->is_prohibited == 1)
        return "is in the prohibited compute mode. Run nvidia-smi -c DEFAULT as root.";
    if (gpu->uses_mps == 1)
        return "is shared through MPS. Stop that with `echo quit | nvidia-cuda-mps-control`.";
    if (gpu->has_watchdog == 1 && !gpu->can_preempt)
        return "drives a display and cannot be preempted. Stop the display server, or choose "
               "another GPU with CUDA_VISIBLE_DEVICES.";
    return NULL;
}

// It reports this fixed build date as its kernel's.
static bool is_gvisor(void) {
    struct utsname kernel;
    return !uname(&kernel) && strstr(kernel.version, "Sun Jan 10 15:06:54 PST 2016");
}

static void check_gpus(ts_checks *checks, const ts_driver *driver) {
    size_t count = driver->gpus.count, usable = 0;
    const ts_gpu *blocked = NULL;
    TS_EACH (gpu, driver->gpus) {
        usable += !obstacle(gpu);
        blocked = blocked ?: obstacle(gpu) ? gpu : NULL;
    }
    if (!has_started(driver))
        ts_add_check(
            checks, "gpu", TS_FAIL,
            "No GPU can be used until the driver works. Core dumps and the emulator need none.");
    else if (!count && driver->visible_devices)
        ts_add_check(checks, "gpu", TS_FAIL,
                     "The driver finds no GPU, with CUDA_VISIBLE_DEVICES=\"%s\". Unset that.",
                     ts_excerpt(driver->visible_devices));
    else if (!count)
        ts_add_check(checks, "gpu", TS_FAIL,
                     "The driver finds no GPU. Check nvidia-smi -L and the permissions of "
                     "/dev/nvidia*. In a container, start it with --gpus all.");
    else if (blocked)
        ts_add_check(checks, "gpu", usable ? TS_WARN : TS_FAIL, "GPU %td, %s, %s",
                     blocked - driver->gpus.items, blocked->name, obstacle(blocked));
    else if (is_gvisor())
        ts_add_check(checks, "gpu", TS_WARN,
                     "%s is behind gVisor, where breakpoints in kernels may never be hit. Use "
                     "another container runtime, or a virtual machine.",
                     ts_gpus_text(&driver->gpus));
    else
        ts_add_check(checks, "gpu", TS_OK, "%s: %s.", ts_plural(count, "GPU"),
                     ts_gpus_text(&driver->gpus));
}

static void check_managed_memory(ts_checks *checks, const ts_gpus *gpus) {
    static const char id[] = "managed-memory";
    const ts_gpu *without = NULL, *exclusive = NULL;
    bool is_known = gpus->count;
    TS_EACH (gpu, *gpus) {
        without = gpu->has_managed ? without : gpu;
        exclusive = gpu->has_concurrent_managed ? exclusive : gpu;
        is_known &= gpu->has_managed >= 0 && gpu->has_concurrent_managed >= 0;
    }
    if (without)
        ts_add_check(checks, id, TS_WARN,
                     "%s has no managed memory, so cudaMallocManaged fails. Use cudaMalloc. On a "
                     "virtual GPU, have unified memory enabled.",
                     without->name);
    else if (exclusive)
        ts_add_check(checks, id, TS_WARN,
                     "On %s the host faults if it touches managed memory while a kernel runs. Call "
                     "cudaDeviceSynchronize first.",
                     exclusive->name);
    else if (!is_known)
        ts_add_check(checks, id, TS_WARN, "Unknown, because no GPU answered.");
    else
        ts_add_check(checks, id, TS_OK, "Supported, also while a kernel runs.");
}

void ts_check_driver(ts_checks *checks, const ts_driver *driver) {
    check_driver(checks, driver);
    check_debugger_library(checks, driver);
    check_gpus(checks, driver);
    check_managed_memory(checks, &driver->gpus);
}

// The number after `key` on the first line that begins with it, or 0.
static uint64_t number_in(const char *path, const char *key, int base) {
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = ts_starts_with(line, key);
    fclose(file);
    return found ? strtoull(line + strlen(key), NULL, base) : 0;
}

// Does what a debugger's child does first. Gives 0, an errno, or -1 when the trial itself failed.
static int try_ptrace(void) {
    pid_t child = fork();
    if (!child)
        _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) ? errno : 0);
    int status = 0;
    pid_t waited = child;
    while (child > 0 && (waited = waitpid(child, &status, 0)) < 0 && errno == EINTR)
        continue;
    if (waited > 0 && WIFSTOPPED(status)) { // Only a traced child is reported as stopped.
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return 0;
    }
    return waited < 0 ? -1 : WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

void ts_check_ptrace(ts_checks *checks) {
    uint64_t scope = number_in("/proc/sys/kernel/yama/ptrace_scope", "", 10);
    bool is_capable = number_in("/proc/self/status", "CapEff:", 16) >> CAP_SYS_PTRACE & 1;
    int refusal = try_ptrace();
    if (refusal < 0)
        ts_add_check(checks, "ptrace", TS_WARN, "Unknown: the trial failed (%s).", strerror(errno));
    else if (refusal)
        ts_add_check(checks, "ptrace", TS_FAIL, "ptrace is refused (%s), so `run` will fail. %s",
                     strerror(refusal),
                     scope >= 3   ? "Set kernel.yama.ptrace_scope=0 in /etc/sysctl.d, and reboot."
                     : scope == 2 ? "Run `sysctl kernel.yama.ptrace_scope=0` as root."
                                  : "In a container, add --cap-add SYS_PTRACE and --security-opt "
                                    "seccomp=unconfined.");
    else if (scope && !is_capable)
        ts_add_check(checks, "ptrace", TS_WARN,
                     "`run` is allowed, but `attach` is not. For that, run `sysctl "
                     "kernel.yama.ptrace_scope=0` as root.");
    else
        ts_add_check(checks, "ptrace", TS_OK, "A debugger may trace programs.");
}
