#include "tools/cc/cc.h"

#include "base/output.h"
#include "doctor/checks.h"
#include "doctor/child.h"
#include "tools/cc/compile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: tilescope cc [--races] [FLAG...] FILE... [-o OUTPUT]\n"
    "\n"
    "Builds CUDA source for the CPU emulator. A FILE is .cu, .cpp, .cc, .cxx, .c, .o, .a or .so.\n"
    "\n"
    "  --races           Check the program for races when it runs.\n"
    "  -ccbin COMPILER   Use this g++ or clang++. Otherwise $CXX, then clang++, then g++.\n"
    "  -arch sm_NN       Set __CUDA_ARCH__, which is otherwise 900. So does -gencode.\n"
    "  -v                Print each command.\n"
    "\n"
    "As in nvcc, also in their long spellings:\n"
    "  -c -dc -dlink -lib -shared -E -rdc -o -x -std -I -isystem -include -D -U -L -l -w\n"
    "  -M -MM -MD -MMD -MP -MF -MT -Xcompiler -Xlinker --default-stream\n"
    "Accepted, with no effect on .cu files:\n"
    "  -g -G -lineinfo -O -code -Xptxas -maxrregcount --use_fast_math --extended-lambda\n"
    "  --expt-relaxed-constexpr -cudart -lcudart, and others that tune a GPU's code.\n";

// Lets `new` and `delete` in a kernel use the device's heap.
static const char WRAPS[] = "-Wl,--wrap=_Znwm,--wrap=_Znam,--wrap=_ZdlPv,--wrap=_ZdaPv,"
                            "--wrap=_ZdlPvm,--wrap=_ZdaPvm";

static ts_error find_own_files(ts_build *build) {
    const char *folder = ts_own_folder() ?: ".";
    char *headers = realpath(ts_format("%s/include/cuda", folder), NULL);
    build->headers = ts_keep(ts_scratch, headers);
    free(headers);
    build->runtime = ts_format("%s/emulator/libtilescope-runtime.a", folder);
    if (!build->headers || access(build->runtime, R_OK))
        return ts_errorf("The emulator needs %s/include/cuda and %s. Run scripts/build, or copy "
                         "them along with the program.",
                         folder, build->runtime);
    return NULL;
}

static ts_error find_compiler(ts_build *build) {
    const char *variable = getenv("CXX");
    const char *name = build->options.compiler ?: variable && *variable ? variable : NULL;
    // clang++ comes first, as it shows the emulator more of a program's accesses.
    build->compiler = name ? ts_find_program(name) ?: ts_find_program(ts_format("%s/g++", name))
                           : ts_find_program("clang++") ?: ts_find_program("g++");
    if (!build->compiler)
        return ts_errorf("Cannot find %s. Install g++ or clang++, or name one with -ccbin.",
                         name ? ts_format("the compiler \"%s\"", name) : "a C++ compiler");
    ts_child child;
    TS_TRY(ts_run_child((const char *[]){build->compiler, "--version", NULL}, NULL, &child));
    build->is_clang = strstr(child.output, "clang");
    return child.failure ? ts_errorf("`%s --version` %s. Name another compiler with -ccbin.",
                                     build->compiler, child.failure)
                         : NULL;
}

// The compiler would search CPATH before our headers. As -I flags, its folders are looked at first.
static void adopt_search_path(ts_cc_options *options) {
    ts_strings folders = ts_split(getenv("CPATH") ?: "", ":");
    TS_EACH (folder, folders)
        TS_ADD_WORDS(&options->preprocessor_flags, "-I", *folder);
    unsetenv("CPATH");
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
        files++;
        sources += input->language != TS_FOR_LINKER;
    }
    bool is_per_file = options->product == TS_OBJECTS || options->product == TS_PREPROCESSED;
    if (!(is_per_file ? sources : files))
        return ts_errorf("There is nothing to build. Write `tilescope cc FILE.cu -o PROGRAM`.");
    if (is_per_file && options->output && sources > 1)
        return ts_errorf("With -c, -dc, -E or -M, -o can name the output of one source file only.");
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

static ts_error link_program(ts_build *build) {
    const ts_cc_options *options = &build->options;
    ts_strings words = {0};
    TS_ADD_WORDS(&words, build->compiler, "-o", options->output ?: "a.out");
    ts_add_all(&words, options->host_flags);
    TS_EACH (input, options->inputs)
        TS_ADD_WORDS(&words, input->word);
    if (options->finds_races) {
        const char *object = ts_temporary(&build->temporary_folder, "races.o");
        TS_TRY(ts_assemble(build, TS_RACES_WANTED, object));
        TS_ADD_WORDS(&words, object);
    }
    // A library has no runtime of its own. It uses the one that the program exports.
    if (options->product == TS_SHARED_LIBRARY)
        TS_ADD_WORDS(&words, "-shared");
    else
        TS_ADD_WORDS(&words, "-Wl,--whole-archive", build->runtime, "-Wl,--no-whole-archive",
                     "-rdynamic");
    // Binding a symbol late would run the loader on a CUDA thread's small stack.
    TS_ADD_WORDS(&words, WRAPS, "-Wl,-z,now", "-pthread", "-lstdc++", "-lm");
    return ts_run_tool(&build->temporary_folder, words, NULL);
}

static ts_error build_product(ts_build *build) {
    TS_TRY(ts_open_temporary_folder(&build->temporary_folder));
    // Device code is linked with the rest, so nothing is left for this step.
    if (build->options.product == TS_DEVICE_LINK)
        return ts_assemble(build, "", build->options.output ?: "a_dlink.o");
    TS_TRY(compile_each(build));
    if (build->options.product == TS_OBJECTS || build->options.product == TS_PREPROCESSED)
        return NULL;
    return build->options.product == TS_ARCHIVE ? make_archive(build) : link_program(build);
}

ts_error ts_run_cc(char **words, bool *has_failure) {
    ts_build build = {0};
    TS_TRY(ts_read_cc_options(words, &build.options));
    if (build.options.product == TS_HELP || build.options.product == TS_VERSION) {
        fputs(build.options.product == TS_HELP
                  ? USAGE
                  : "tilescope cc, which builds for the CPU emulator as CUDA release 13.0\n",
              stdout);
        return NULL;
    }
    struct utsname machine;
    if (!uname(&machine) && !ts_equal(machine.machine, "x86_64"))
        return ts_errorf("The emulator runs on x86-64 only, and this is %s.", machine.machine);
    TS_TRY(check_files(&build.options));
    TS_TRY(find_own_files(&build));
    TS_TRY(find_compiler(&build));
    adopt_search_path(&build.options);
    build.temporary_folder.is_verbose = build.options.is_verbose;
    ts_error error = build_product(&build);
    ts_close_temporary_folder(&build.temporary_folder);
    *has_failure = error;
    return error == ts_tool_failed ? NULL : error;
}
