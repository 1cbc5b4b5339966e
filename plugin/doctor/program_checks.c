#include "doctor/program_checks.h"

#include "doctor/child.h"
#include "doctor/image.h"
#include "doctor/sources.h"
#include "model/symbol_names.h"
#include "tilescope/host.h"

#include <ctype.h>

enum { MOST_NAMED = 3 };

#define ADD_FLAGS "Compile with `nvcc -g -G`"
#define FOR_TRITON "Run the program with LLVM_EXTRACT_DI_LOCAL_VARIABLES=1"

static const char *kernel_name(const ts_embedded_module *module) {
    const ts_gpu_function *first = NULL;
    TS_EACH (function, module->functions)
        if (!first || (function->is_kernel && !first->is_kernel))
            first = function;
    return first ? ts_excerpt(ts_plain_name(first->symbol)) : NULL;
}

// A fatbin does not always name its source, so a module goes by its first kernel.
static const char *module_name(const ts_embedded_module *module) {
    const char *kernel = kernel_name(module), *file = basename(module->file);
    return kernel ? ts_format("%s in %s", kernel, file) : file;
}

static ts_error check_toolkit(ts_checks *checks, const ts_program *program,
                              const ts_platform *platform) {
    ts_release toolkit = 0;
    TS_EACH (module, program->modules)
        toolkit = TS_MAX(toolkit, module->toolkit);
    const char *subject = "The program was built with";
    if (!toolkit && !program->modules.count) {
        ts_child nvcc;
        TS_TRY(ts_run_child((const char *[]){"nvcc", "--version", NULL}, NULL, &nvcc));
        toolkit = ts_release_after(nvcc.output, ", release ");
        subject = "nvcc is from";
    }
    const char *fact = ts_format("%s CUDA %s", subject, ts_release_text(toolkit));
    if (!toolkit)
        ts_add_check(checks, "toolkit", TS_WARN, "Its version is unknown: %s.",
                     program->modules.count ? "the program does not record it"
                                            : "nvcc is not on the PATH");
    else if (platform->driver && ts_major(toolkit) > ts_major(platform->driver))
        ts_add_check(checks, "toolkit", TS_FAIL,
                     "%s, and the driver supports only %s. Update the driver, or build with CUDA "
                     "%u.",
                     fact, ts_release_text(platform->driver), ts_major(platform->driver));
    else if (platform->debugger && toolkit > platform->debugger)
        ts_add_check(checks, "toolkit", TS_WARN,
                     "%s, whose code cuda-gdb %s may misread. Use cuda-gdb %s or later.", fact,
                     ts_release_text(platform->debugger), ts_release_text(toolkit));
    else if (platform->driver && ts_major(platform->debugger) > ts_major(platform->driver))
        ts_add_check(checks, "toolkit", TS_WARN,
                     "%s, but cuda-gdb %s may refuse a driver for CUDA %s. Update the driver, or "
                     "use cuda-gdb %u.",
                     fact, ts_release_text(platform->debugger), ts_release_text(platform->driver),
                     ts_major(platform->driver));
    else
        ts_add_check(checks, "toolkit", TS_OK, "%s.", fact);
    return NULL;
}

static const char *images_text(const ts_embedded_module *first, size_t count) {
    ts_strings names = {0};
    for (const ts_embedded_module *module = first; module < first + count; module++)
        TS_EACH (image, module->images)
            ts_add_once(&names, ts_image_name(image));
    return ts_some_of(&names, 12);
}

// Why the module cannot run there, or NULL.
static const char *misfit(const ts_embedded_module *module, const ts_gpu *gpu, ts_release driver) {
    const ts_image *image = ts_image_for(&module->images, gpu->architecture);
    if (!image)
        return ts_format("%s has code for %s only, and %s is sm_%u", module_name(module),
                         images_text(module, 1), gpu->name, gpu->architecture);
    if (image->kind == TS_PTX && driver && ts_release_for_ptx(image) > driver)
        return ts_format("%s has only PTX %u.%u for %s, which a driver for CUDA %s cannot compile",
                         module_name(module), image->major, image->minor, gpu->name,
                         ts_release_text(driver));
    return NULL;
}

static void check_architecture(ts_checks *checks, const char *main_file, const ts_program *program,
                               const ts_platform *platform) {
    const ts_gpu *unfit = NULL, *fit = NULL;
    const char *why = NULL;
    bool is_compiled_late = false;
    TS_EACH (gpu, platform->gpus) {
        if (!gpu->architecture)
            continue;
        // Libraries often have modules for one kind of GPU, and choose among them as they run.
        bool has_code = false, lacks_own_code = false;
        TS_EACH (module, program->modules) {
            const ts_image *image = ts_image_for(&module->images, gpu->architecture);
            const char *reason = misfit(module, gpu, platform->driver);
            if (reason && !lacks_own_code) {
                why = reason;
                unfit = gpu;
                lacks_own_code = ts_equal(module->file, main_file);
            }
            has_code |= !reason;
            is_compiled_late |= image && image->kind == TS_PTX;
        }
        fit = has_code && !lacks_own_code ? gpu : fit;
    }
    const char *held = images_text(program->modules.items, program->modules.count);
    if (unfit)
        ts_add_check(checks, "architecture", fit ? TS_WARN : TS_FAIL,
                     "The module of %s. Compile it with -arch=sm_%u.", why, unfit->architecture);
    else if (!fit)
        ts_add_check(checks, "architecture", TS_WARN,
                     "The program has code for %s. Without a GPU, it is unknown whether that fits.",
                     held);
    else if (is_compiled_late)
        ts_add_check(checks, "architecture", TS_OK,
                     "The program has code for %s. The driver will compile its PTX for sm_%u.",
                     held, fit->architecture);
    else
        ts_add_check(checks, "architecture", TS_OK,
                     "The program has code for %s, which runs on sm_%u.", held, fit->architecture);
}

// False unless some kernels are Triton's. Modules with no debug info beside those are a framework's
// own, which its user does not build.
static bool check_triton(ts_checks *checks, const char *id, const ts_program *program) {
    ts_strings without = {0};
    size_t count = 0, others_with_lines = 0;
    TS_EACH (module, program->modules) {
        count += module->is_tritons;
        others_with_lines += !module->is_tritons && module->debug_info == TS_LINES_ONLY;
        if (module->is_tritons && module->debug_info < TS_FULL_DEBUG_INFO)
            *TS_PUSH(ts_scratch, without) = kernel_name(module) ?: basename(module->file);
    }
    const char *others = others_with_lines ? " For C++ kernels, compile with `nvcc -g -G`." : "";
    if (without.count)
        ts_add_check(checks, id, TS_WARN,
                     "Triton gave lines, but no variables, to %s. " FOR_TRITON " to see them.%s",
                     ts_some_of(&without, MOST_NAMED), others);
    else if (count)
        ts_add_check(checks, id, others_with_lines ? TS_WARN : TS_OK,
                     "Triton's kernels have lines and variables.%s", others);
    return count;
}

static void check_debug_info(ts_checks *checks, const ts_program *program) {
    static const char id[] = "device-debug-info";
    if (check_triton(checks, id, program))
        return;
    ts_strings with[TS_FULL_DEBUG_INFO + 1] = {0}, unread = {0};
    TS_EACH (module, program->modules) {
        ts_strings *group = module->is_read ? &with[module->debug_info] : &unread;
        *TS_PUSH(ts_scratch, *group) = module_name(module);
    }
    ts_strings *none = &with[TS_NO_DEBUG_INFO], *lines = &with[TS_LINES_ONLY];
    size_t full = with[TS_FULL_DEBUG_INFO].count;
    // Among the loaded cubins are the driver's own, which have none.
    if (program->is_bare_cubins && full + lines->count)
        none->count = 0;
    if (full && !none->count && !lines->count && !unread.count) {
        ts_add_check(checks, id, TS_OK, "Built with -G: GPU code has lines and variables.");
        return;
    }
    if (none->count && !full && !lines->count && !unread.count) {
        ts_add_check(checks, id, TS_FAIL,
                     "The GPU code has no debug info, so breakpoints on its lines are never hit. "
                     "-g covers only host code. " ADD_FLAGS ", or with -lineinfo to keep it "
                     "optimised.");
        return;
    }
    if (lines->count && !full && !none->count && !unread.count) {
        ts_add_check(checks, id, TS_WARN,
                     "Built with -lineinfo alone: GPU code has lines, but no variables. " ADD_FLAGS
                     " to see them.");
        return;
    }
    ts_text text = {0};
    if (full)
        ts_addf(&text, "Built with -G: %s. ", ts_plural(full, "module"));
    if (lines->count)
        ts_addf(&text, "With -lineinfo alone: %s. ", ts_some_of(lines, MOST_NAMED));
    if (none->count)
        ts_addf(&text, "Without debug info: %s. ", ts_some_of(none, MOST_NAMED));
    if (unread.count)
        ts_addf(&text, "Unknown for %s (damaged, not yet linked, or past the time limit). ",
                ts_plural(unread.count, "module"));
    ts_add_check(checks, id, TS_WARN, "%s" ADD_FLAGS " each file whose kernels you will debug.",
                 ts_string(&text));
}

static bool is_ascii(const char *name) {
    while (*name && isascii(*name))
        name++;
    return !*name;
}

static ts_error check_sources(ts_checks *checks, const ts_program *program) {
    ts_source_path search;
    TS_TRY(ts_read_source_path(&search));
    ts_strings missing = {0}, garbled = {0};
    TS_EACH (source, program->sources)
        if (!ts_find_source(&search, *source))
            *TS_PUSH(ts_scratch, missing) = *source;
        else if (!is_ascii(basename(*source)))
            *TS_PUSH(ts_scratch, garbled) = basename(*source);
    size_t count = program->sources.count;
    if (missing.count)
        ts_add_check(checks, "sources", TS_WARN,
                     "Missing: %s. In the debugger, use `directory FOLDER` or `set substitute-path "
                     "OLD NEW`.",
                     ts_some_of(&missing, MOST_NAMED));
    else if (garbled.count)
        ts_add_check(checks, "sources", TS_WARN,
                     "nvcc garbles file names beyond ASCII, so cuda-gdb cannot find the GPU code's "
                     "lines. Rename %s.",
                     ts_some_of(&garbled, MOST_NAMED));
    else if (count)
        ts_add_check(checks, "sources", TS_OK, "Found the GPU code's %s.",
                     ts_plural(count, "source file"));
    else
        ts_add_check(checks, "sources", TS_WARN, "Unknown, because no debug info names them.");
    return NULL;
}

static void report_no_code(ts_checks *checks, const ts_strings *files, const ts_program *program) {
    const char *message =
        !files->count ? ts_format("Unknown without a program. %s",
                                  ts_host ? "Load one with `file PROGRAM`."
                                          : "Run `tilescope doctor PROGRAM`.")
        : program->damaged.count
            ? "No GPU code can be read. Build or copy the program again."
            : ts_format("%s and its libraries hold no GPU code. " ADD_FLAGS ". If the kernels are "
                        "loaded later, %s.",
                        basename(files->items[0]),
                        ts_host ? "ask again then" : "name the library that holds them");
    ts_check_status status = files->count ? TS_FAIL : TS_WARN;
    if (files->count && !program->damaged.count &&
        ts_starts_with(basename(files->items[0]), "python")) {
        status = TS_WARN;
        message = "Python has loaded no GPU code, so nothing is known of it yet. Ask again after a "
                  "launch. " FOR_TRITON " to give Triton's kernels variables.";
    }
    ts_add_check(checks, "architecture", status, "%s", message);
    ts_add_check(checks, "device-debug-info", status, "%s", message);
}

ts_error ts_check_program(ts_checks *checks, const ts_strings *files, const ts_platform *platform) {
    ts_program program = {platform->gpus.count ? platform->gpus.items->architecture : 0};
    TS_TRY(ts_read_program(files, &program));
    TS_TRY(check_toolkit(checks, &program, platform));
    if (program.damaged.count)
        ts_add_check(checks, "program", TS_FAIL,
                     "Cut short, damaged or in an unknown format: %s. Build or copy it again.",
                     ts_some_of(&program.damaged, MOST_NAMED));
    if (!program.modules.count) {
        report_no_code(checks, files, &program);
        return NULL;
    }
    check_architecture(checks, files->items[0], &program, platform);
    check_debug_info(checks, &program);
    return check_sources(checks, &program);
}
