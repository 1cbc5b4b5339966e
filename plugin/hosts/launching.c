// What `tile enter` takes of cuda-gdb, as further methods of the host's Python object.
#include "hosts/python.h"
#include "session/interrupts.h"
#include "targets/launch.h"

static ts_error begin(void) {
    return ts_perform_method("stop_at_launches");
}

static void end(void) {
    TS_DEFER_CTRL_C;
    (void)ts_perform_method("pass_launches"); // It only puts back values that the debugger gave.
}

static ts_error next(const ts_strings *functions) {
    TS_ASK("next_until", "(N)", ts_list_of_strings(functions->items, functions->count));
    return NULL;
}

static ts_error finish(void) {
    return ts_perform_method("finish");
}

static ts_error resume(void) {
    return ts_perform_method("resume_all");
}

static ts_error function(const char **name) {
    TS_ASK("frame_name", "()");
    *name = ts_string_in(question.answer);
    return NULL;
}

static ts_error is_on_gpu(bool *answer) {
    return ts_ask_whether("is_on_gpu", answer);
}

static ts_error result(int *code, const char **name) {
    TS_ASK("returned_error", "()");
    return ts_unpack(question.answer, "iO&", code, ts_from_str, name);
}

static ts_error active_kernels(ts_kernel_numbers *kernels) {
    *kernels = (ts_kernel_numbers){0};
    TS_ASK("active_kernels", "()");
    PyObject *item;
    EACH_ANSWER (item)
        *TS_PUSH(ts_scratch, *kernels) = PyLong_AsUnsignedLongMask(item);
    return NULL;
}

static ts_error focus_kernel(uint32_t kernel) {
    TS_ASK("focus_kernel", "(I)", kernel);
    return NULL;
}

static ts_error select_callee(bool *exists) {
    return ts_ask_whether("select_callee", exists);
}

ts_error ts_python_run_into_launch(const char **failure) {
    static const ts_launch_ops operations = {
        .begin = begin,
        .end = end,
        .next = next,
        .finish = finish,
        .resume = resume,
        .function = function,
        .is_on_gpu = is_on_gpu,
        .result = result,
        .active_kernels = active_kernels,
        .focus_kernel = focus_kernel,
        .select_callee = select_callee,
    };
    return ts_follow_launch(&operations, failure);
}
