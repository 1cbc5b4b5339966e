// A launch is asynchronous: `next` over its line would usually end before the kernel has begun, and
// `continue` would run the program to its end if the launch failed or there was none. So the line
// is run only as far as one of CUDA's launch functions, and that to its return. Its result says
// whether there is a kernel to wait for.
#include "targets/launch.h"

#include "base/entry.h"

static const char *const launchers[] = {
    "__cudaLaunchKernel", "cudaLaunchKernel", "cudaLaunchKernelExC", "cudaLaunchCooperativeKernel",
    "cudaGraphLaunch",    "cuLaunchKernel",   "cuLaunchKernelEx",    "cuLaunchCooperativeKernel",
};

// Each has a twin for programs that use one default stream for each thread.
static ts_strings launcher_names(void) {
    ts_strings names = {0};
    for (size_t index = 0; index < TS_COUNT(launchers); index++) {
        *TS_PUSH(ts_scratch, names) = launchers[index];
        *TS_PUSH(ts_scratch, names) = ts_format("%s_ptsz", launchers[index]);
    }
    return names;
}

static bool is_launcher(const char *function) {
    for (size_t index = 0; function && index < TS_COUNT(launchers); index++)
        if (ts_equal(function, launchers[index]) ||
            ts_starts_with(function, ts_format("%s_pts", launchers[index])))
            return true;
    return false;
}

static bool is_among(const ts_kernel_numbers *kernels, uint32_t wanted) {
    TS_EACH (kernel, *kernels)
        if (*kernel == wanted)
            return true;
    return false;
}

// If the kernel began just as the host stopped, cuda-gdb would run it on unannounced.
static ts_error wait_for_kernel(const ts_launch_ops *debugger, const ts_kernel_numbers *earlier) {
    ts_kernel_numbers active;
    const uint32_t *first = NULL;
    TS_TRY(debugger->active_kernels(&active));
    TS_EACH (kernel, active)
        if (!is_among(earlier, *kernel) && (!first || *kernel < *first))
            first = kernel;
    return first ? debugger->focus_kernel(*first) : debugger->resume();
}

static ts_error return_to_users_line(const ts_launch_ops *debugger) {
    bool is_inside_call;
    TS_TRY(debugger->select_callee(&is_inside_call));
    return is_inside_call ? debugger->finish() : NULL;
}

static ts_error finish_launcher(const ts_launch_ops *debugger, const char **failure) {
    ts_kernel_numbers earlier;
    bool has_begun;
    TS_TRY(debugger->active_kernels(&earlier));
    TS_TRY(debugger->finish());
    TS_TRY(debugger->is_on_gpu(&has_begun));
    if (has_begun)
        return NULL;
    int code;
    const char *name;
    TS_TRY(debugger->result(&code, &name));
    if (!code)
        return wait_for_kernel(debugger, &earlier);
    TS_TRY(return_to_users_line(debugger));
    *failure = ts_format("%s (%d)", name, code);
    return NULL;
}

static void end(void *debugger) {
    ((const ts_launch_ops *)debugger)->end();
}

ts_error ts_follow_launch(const ts_launch_ops *debugger, const char **failure) {
    *failure = NULL;
    ts_strings names = launcher_names();
    const char *function;
    TS_ON_EXIT(end, (void *)debugger);
    TS_TRY(debugger->begin());
    TS_TRY(debugger->next(&names));
    TS_TRY(debugger->function(&function));
    return is_launcher(function) ? finish_launcher(debugger, failure) : NULL;
}
