#include "tools/run/host_lines.h"

#include "model/names.h"
#include "tools/run/host_symbols.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_CHOSEN = 2, DEEPEST = 256 };

typedef TS_LIST(const ts_agent_frame *) noted_frames;

// The program can scribble on the memory, so nothing in it is trusted to be in range.
static const char *name_at(const ts_agent_memory *memory, uint32_t offset) {
    offset %= sizeof memory->frame_names;
    const char *name = memory->frame_names + offset;
    return ts_substring(ts_scratch, name, strnlen(name, sizeof memory->frame_names - offset));
}

static noted_frames frames_from(const ts_agent_memory *memory, uint32_t index) {
    noted_frames frames = {0};
    for (; index && index < TS_AGENT_FRAMES && memory->frames[index].file && frames.count < DEEPEST;
         index++)
        *TS_PUSH(ts_scratch, frames) = &memory->frames[index];
    return frames;
}

static bool matches(const char *pattern, const char *text) {
    return text && !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool is_users_python(const ts_frame *frame) {
    return !matches("@(*/@(site|dist)-packages/*|*/lib?(64)/python3.+([0-9])/*|*/torchinductor_*/*|"
                    "<frozen *|<eval_with_key>*)",
                    frame->file);
}

static bool is_cuda_library(const char *path) {
    return matches("?(*/)libcuda?(rt)?(-*).so*", path);
}

static bool is_cuda_code(const ts_frame *frame) {
    return is_cuda_library(frame->file) ||
           (frame->line && ts_nearness_to_user(frame) < TS_USERS_LINE) ||
           matches("@(?(__)cuda[A-Z]|__cudart|libcudart_static|*__device_stub_)*", frame->function);
}

// nvcc's stub is called by a function of the kernel's own name, which nvcc has written too.
static ts_frames without_cuda(const ts_frames *all, const char *kernel) {
    ts_frames rest = {0};
    TS_EACH (frame, *all) {
        if (is_cuda_code(frame))
            continue;
        if (!kernel || !frame->function || !ts_names_function(frame->function, kernel))
            *TS_PUSH(ts_scratch, rest) = *frame;
        kernel = NULL;
    }
    return rest;
}

static void choose_native(ts_host_stack *stack, const char *kernel) {
    ts_frames rest = without_cuda(&stack->native, kernel);
    TS_EACH (frame, rest)
        if (frame->line && stack->chosen.count < MOST_CHOSEN &&
            !(stack->chosen.count && ts_equal(stack->chosen.items->function, "main")))
            *TS_PUSH(ts_scratch, stack->chosen) = *frame;
    if (stack->chosen.count || !rest.count)
        return;
    *TS_PUSH(ts_scratch, stack->chosen) = *rest.items;
    stack->remark = stack->remark ?: "Build with -g to see the host's lines.";
}

static void choose_python(ts_host_stack *stack) {
    TS_EACH (frame, stack->python)
        if (is_users_python(frame) && stack->chosen.count < MOST_CHOSEN)
            *TS_PUSH(ts_scratch, stack->chosen) = *frame;
    if (!stack->chosen.count)
        *TS_PUSH(ts_scratch, stack->chosen) = *stack->python.items;
}

// Where Python has told the line, the lines of a framework's libraries are not worth their time.
static void read_native(const ts_run_process *process, uint32_t index, bool wants_lines,
                        ts_host_stack *stack) {
    noted_frames noted = frames_from(process->memory, index);
    TS_EACH (each, noted) {
        const char *name = name_at(process->memory, (*each)->file);
        const char *path = *name ? name : process->origin.program ?: "";
        struct stat file;
        bool is_rebuilt = !stat(path, &file) && file.st_mtime > process->admitted;
        if (is_rebuilt && wants_lines)
            stack->remark = ts_format("%s has changed during the run, so it gives no lines.", path);
        if (wants_lines && !is_rebuilt && !is_cuda_library(path) &&
            !matches("*/lib@(c|pthread).so*", path))
            ts_add_host_frames(path, (*each)->place, &stack->native);
        else
            *TS_PUSH(ts_scratch, stack->native) = (ts_frame){NULL, path};
    }
}

ts_host_stack ts_read_host_stack(const ts_run_process *process, ts_agent_stack noted,
                                 const char *kernel) {
    ts_host_stack stack = {0};
    noted_frames python = frames_from(process->memory, noted.python);
    TS_EACH (each, python) {
        ts_frame frame = {name_at(process->memory, (*each)->function),
                          name_at(process->memory, (*each)->file), (*each)->place};
        // Python 3.12 has such a frame wherever C calls Python.
        if (!ts_equal(frame.file, "<shim>"))
            *TS_PUSH(ts_scratch, stack.python) = frame;
    }
    read_native(process, noted.native, !stack.python.count, &stack);
    if (stack.python.count)
        choose_python(&stack);
    else
        choose_native(&stack, ts_kernel_name(kernel));
    return stack;
}

static const char *frame_text(const ts_frame *frame) {
    if (frame->line)
        return ts_place_text(frame);
    return ts_format("%s in %s", frame->function ? ts_short_function(frame->function, 40) : "code",
                     basename(frame->file));
}

const char *ts_maker_text(const ts_host_stack *stack) {
    ts_text text = {0};
    TS_EACH (frame, stack->chosen)
        ts_addf(&text, text.length ? ", called by %s" : " by %s", frame_text(frame));
    return ts_string(&text);
}

void ts_host_stack_json(ts_json *json, const char *key, const ts_host_stack *stack) {
    if (!stack->chosen.count) {
        ts_json_string(json, key, NULL);
        return;
    }
    ts_json_open(json, key, '{');
    ts_json_place(json, stack->chosen.items);
    ts_json_frames(json, "python", &stack->python);
    ts_json_frames(json, "native", &stack->native);
    ts_json_close(json, '}');
}
