#include "tools/cc/cc.h"

#include "base/output.h"
#include "doctor/checks.h"
#include "doctor/child.h"
#include "targets/emulator/starting.h"
#include "tools/cc/compile.h"
#include "tools/cc/embedding.h"
#include "tools/cc/flags.h"
#include "tools/usage.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ts_error find_compilers(ts_build *build) {
    static const char is_running[] = "TILESCOPE_CC_IS_RUNNING";
    build->nvcc = ts_find_program("nvcc");
    if (!build->nvcc)
        return ts_errorf("The emulator needs nvcc on the PATH, which `conda install -c conda-forge "
                         "cuda-nvcc` or NVIDIA's CUDA toolkit provides, and it needs no GPU.");
    if (getenv(is_running))
        return ts_errorf("%s runs `tilescope cc`, which needs NVIDIA's nvcc. Put that first on the "
                         "PATH.",
                         build->nvcc);
    setenv(is_running, "1", true);
    const char *variable = getenv("CXX");
    const char *name = build->options.compiler ?: variable && *variable ? variable : NULL;
    if (!name)
        return NULL;
    build->options.compiler = ts_find_program(name) ?: ts_find_program(ts_format("%s/g++", name));
    return build->options.compiler ? NULL
                                   : ts_errorf("Cannot find the compiler \"%s\". Install g++ or "
                                               "clang++, or name one with -ccbin.",
                                               name);
}

// As in `-o *.cu`, where the program's name was forgotten.
static ts_error check_outputs(const ts_cc_options *options) {
    ts_file_kind kind =
        options->product == TS_PREPROCESSED ? TS_FILE_PREPROCESSED : TS_FILE_COMPILED;
    const ts_strings *flags = &options->dependency_flags;
    for (size_t index = 0; index < flags->count; index++) {
        const char *flag = flags->items[index];
        if (ts_equal(flag, "-M") || ts_equal(flag, "-MM"))
            kind = TS_FILE_MAKE_RULES;
        if (ts_equal(flag, "-MF"))
            TS_TRY(ts_check_output(flags->items[++index], TS_FILE_MAKE_RULES));
    }
    return options->output ? ts_check_output(options->output, kind) : NULL;
}

// nvcc writes paths into its shell's commands, and into PTX, as they are.
static ts_error check_path(const char *path, bool is_source) {
    char *whole = is_source ? realpath(path, NULL) : NULL;
    const char *checked = ts_keep(ts_scratch, whole ?: path), *bad = strpbrk(checked, "\"`$\\\n");
    free(whole);
    return bad ? ts_errorf("nvcc cannot take the path %s, because of its `%s`. Rename the file or "
                           "its folder.",
                           ts_fit(checked, SIZE_MAX), ts_fit(ts_format("%c", *bad), SIZE_MAX))
               : NULL;
}

static ts_error check_files(const ts_cc_options *options) {
    struct stat output, file;
    bool output_exists = options->output && !stat(options->output, &output);
    size_t files = 0, sources = 0;
    TS_EACH (input, options->inputs) {
        if (*input->word == '-')
            continue;
        if (stat(input->word, &file))
            return ts_errorf("Cannot read %s: %s.", input->word, strerror(errno));
        if (output_exists && file.st_dev == output.st_dev && file.st_ino == output.st_ino)
            return ts_errorf("-o would overwrite the input %s. Choose another name.", input->word);
        TS_TRY(check_path(input->word, input->language != TS_FOR_LINKER));
        files++;
        sources += input->language != TS_FOR_LINKER;
    }
    bool is_per_file = options->product == TS_OBJECTS || options->product == TS_PREPROCESSED;
    if (!(is_per_file ? sources : files))
        return ts_errorf("There is nothing to build. Write `tilescope cc FILE.cu -o PROGRAM`.");
    if (is_per_file && options->output && sources > 1)
        return ts_errorf("With -c, -dc, -E or -M, -o can name the output of one source file only.");
    TS_TRY(check_path(options->output ?: "", false));
    return check_outputs(options);
}

static ts_error compile_each(ts_build *build) {
    const ts_cc_options *options = &build->options;
    TS_EACH (input, options->inputs) {
        if (input->language == TS_FOR_LINKER)
            continue;
        const char *name = ts_with_suffix(basename(input->word), ".o");
        const char *target = options->output ?: name;
        const char *object =
            options->product == TS_OBJECTS ? target : ts_temporary(&build->temporary_folder, name);
        TS_TRY(options->product == TS_PREPROCESSED ? ts_preprocess(build, input, options->output)
                                                   : ts_compile(build, input, object, target));
        input->word = object;
    }
    return NULL;
}

static ts_error make_archive(ts_build *build) {
    const char *output = build->options.output ?: "a.a";
    ts_strings words = {0};
    TS_ADD_WORDS(&words, "ar", "qcs", output);
    TS_EACH (input, build->options.inputs)
        if (*input->word != '-')
            TS_ADD_WORDS(&words, input->word);
    unlink(output);
    return ts_run_tool(&build->temporary_folder, words, NULL);
}

static ts_error link_program(ts_build *build, bool may_be_relocatable) {
    const char *output = build->options.output ?: "a.out";
    TS_TRY(ts_link(build, output, may_be_relocatable));
    struct stat file;
    if (stat(output, &file) || !S_ISREG(file.st_mode))
        return NULL;
    ts_error error =
        ts_embed_translations(&build->temporary_folder, output, build->options.finds_races);
    if (error)
        unlink(output);
    return error;
}

// Device code is linked with the rest, so nothing is left for this step.
static ts_error link_device_code(ts_build *build) {
    ts_strings words = {0};
    TS_ADD_WORDS(&words, "as", "--noexecstack", "/dev/null", "-o",
                 build->options.output ?: "a_dlink.o");
    return ts_run_tool(&build->temporary_folder, words, NULL);
}

static ts_error build_product(ts_build *build) {
    const ts_cc_options *options = &build->options;
    TS_TRY(ts_open_temporary_folder(&build->temporary_folder));
    if (options->product == TS_DEVICE_LINK)
        return link_device_code(build);
    bool may_be_relocatable = options->is_relocatable;
    TS_EACH (input, options->inputs)
        may_be_relocatable |= input->language == TS_FOR_LINKER;
    TS_TRY(compile_each(build));
    if (options->product == TS_OBJECTS || options->product == TS_PREPROCESSED)
        return NULL;
    return options->product == TS_ARCHIVE ? make_archive(build)
                                          : link_program(build, may_be_relocatable);
}

static ts_error run_cc(const ts_command_line *line, bool *has_failure) {
    ts_build build = {0};
    TS_TRY(ts_read_cc_options(line->operands, &build.options));
    if (build.options.product == TS_HELP || build.options.product == TS_VERSION) {
        puts(build.options.product == TS_HELP
                 ? ts_subcommand_help(line->command)
                 : "tilescope cc, which builds for the CPU emulator as CUDA release 13.0");
        return NULL;
    }
    const char *suffix = build.options.product == TS_SHARED_LIBRARY ? "so" : "a";
    TS_TRY(emu_find_runtime(ts_own_folder() ?: ".", suffix, &build.runtime));
    TS_TRY(check_files(&build.options));
    TS_TRY(find_compilers(&build));
    build.temporary_folder.is_verbose = build.options.is_verbose;
    ts_error error = build_product(&build);
    ts_close_temporary_folder(&build.temporary_folder);
    *has_failure = error;
    return error == ts_tool_failed ? NULL : error;
}

const ts_subcommand ts_cc_subcommand = {
    .name = "cc",
    .operands = "FILE...",
    .summary = "Build CUDA source for the CPU emulator. It takes nvcc's flags.",
    .details = "Their long spellings work too. It runs the nvcc that is on the PATH, and makes a "
               "program that runs by itself. A FILE is .cu, .cpp, .cc, .cxx, .c, .o, .a or .so.",
    .exit_status =
        "0 if it was built, 1 if the compiler or the linker failed, and 2 if Tilescope refused.",
    .options = ts_cc_flags,
    .option_count = TS_CC_FLAG_COUNT,
    .syntax = TS_OPTIONS_UNREAD,
    .run = run_cc,
};
