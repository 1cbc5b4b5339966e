#include "tools/cc/compile.h"

#include "tilescope/hazards.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// nvcc 13 knows none before the first.
enum { OLDEST_ARCHITECTURE = 75, DEFAULT_ARCHITECTURE = 90 };

static const char *const LANGUAGES[] = {[TS_CUDA] = "cu", [TS_CXX] = "c++", [TS_C] = "c"};

const char *ts_with_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(basename(path), '.') ?: strchr(path, '\0');
    return ts_format("%.*s%s", (int)(dot - path), path, suffix);
}

static bool has_word(ts_strings words, const char *wanted) {
    TS_EACH (word, words)
        if (ts_equal(*word, wanted))
            return true;
    return false;
}

// nvcc splits a value at its commas, and then hands it to a shell.
static const char *escaped(const char *value) {
    ts_text text = {0};
    for (; *value; value++)
        ts_addf(&text, "%s%c", *value == ',' ? "\\" : "", *value);
    return ts_string(&text);
}

static const char *architecture_from(const ts_cc_options *options, unsigned oldest) {
    unsigned number = TS_MAX(options->architecture ?: DEFAULT_ARCHITECTURE, oldest);
    return ts_format("%u%s", number, options->is_for_one_architecture ? "a" : "");
}

// PTX is all that the emulator needs, but the device link wants machine code, and of one kind.
static const char *code_to_generate(const ts_cc_options *options) {
    const char *ptx = architecture_from(options, OLDEST_ARCHITECTURE);
    return options->is_relocatable ? ts_format("arch=compute_%1$s,code=[compute_%1$s,sm_%2$s]", ptx,
                                               architecture_from(options, DEFAULT_ARCHITECTURE))
                                   : ts_format("arch=compute_%1$s,code=compute_%1$s", ptx);
}

// These would hide the host code of a .cu file from a debugger, or the runtime's calls from us.
static bool spoils_debugging(const char *flag) {
    return ts_starts_with(flag, "-O") || ts_starts_with(flag, "-flto") || ts_equal(flag, "-g0");
}

static ts_strings nvcc_words(const ts_build *build, bool is_unoptimised) {
    const ts_cc_options *options = &build->options;
    ts_strings words = {0};
    TS_ADD_WORDS(&words, build->nvcc, "-g");
    if (options->compiler)
        TS_ADD_WORDS(&words, "-ccbin", options->compiler);
    if (options->product == TS_SHARED_LIBRARY)
        TS_ADD_WORDS(&words, "-Xcompiler", "-fPIC");
    TS_EACH (flag, options->host_flags)
        if (!is_unoptimised || !spoils_debugging(*flag))
            TS_ADD_WORDS(&words, "-Xcompiler", escaped(*flag));
    ts_add_all(&words, options->nvcc_flags);
    return words;
}

// nvcc knows a standard only by its plain name, and CUDA's headers need C++11.
static const char *standard_flag(const char *standard) {
    const char *year = strstr(standard, "++");
    if (!year)
        return ts_format("-std=%s", standard);
    return ts_format("-std=c%s", ts_equal(year, "++98") || ts_equal(year, "++03") ? "++14" : year);
}

static ts_strings source_words(const ts_build *build, const ts_compiler_input *source) {
    const ts_cc_options *options = &build->options;
    bool has_variables =
        source->language == TS_CUDA && (options->wants_variables || !options->wants_only_lines);
    ts_strings words = nvcc_words(build, has_variables);
    TS_ADD_WORDS(&words, "-gencode", code_to_generate(options), "-D__TILESCOPE_EMULATOR__=1");
    if (source->language == TS_CUDA)
        TS_ADD_WORDS(&words, has_variables ? "-G" : "-lineinfo", "--extended-lambda",
                     "--expt-relaxed-constexpr", options->is_relocatable ? "-rdc=true" : NULL);
    if (!has_variables)
        TS_ADD_WORDS(&words, options->optimisation);
    // nvcc gives the host compiler whole paths, and with DWARF 5 GDB would make them whole again.
    // nvcc's shell would split some folders' names.
    const char *here = ts_working_folder();
    if (here && !strpbrk(here, " \t\n\"'`$\\,=;&|()<>*?"))
        TS_ADD_WORDS(&words, "-Xcompiler", ts_format("-gdwarf-4,-fdebug-prefix-map=%s/=", here));
    if (source->language != TS_C)
        TS_ADD_WORDS(&words, standard_flag(options->standard ?: "c++17"));
    const ts_strings *flags = &options->preprocessor_flags;
    for (size_t index = 0; index < flags->count; index += 2)
        TS_ADD_WORDS(&words, flags->items[index], escaped(flags->items[index + 1]));
    TS_ADD_WORDS(&words, "-x", LANGUAGES[source->language], source->word);
    return words;
}

static void add_dependency_flags(ts_strings *words, const ts_build *build, const char *target) {
    ts_strings flags = build->options.dependency_flags;
    if (!has_word(flags, "-MD") && !has_word(flags, "-MMD"))
        return;
    ts_add_all(words, flags);
    if (!has_word(flags, "-MF"))
        TS_ADD_WORDS(words, "-MF", ts_with_suffix(target, ".d"));
    if (!has_word(flags, "-MT"))
        TS_ADD_WORDS(words, "-MT", target);
}

ts_error ts_preprocess(ts_build *build, const ts_compiler_input *source, const char *output) {
    ts_strings words = source_words(build, source), flags = build->options.dependency_flags;
    ts_add_all(&words, flags);
    if (!has_word(flags, "-M") && !has_word(flags, "-MM"))
        TS_ADD_WORDS(&words, "-E");
    TS_ADD_WORDS(&words, output ? "-o" : NULL, output);
    return ts_run_tool(&build->temporary_folder, words, NULL);
}

ts_error ts_compile(ts_build *build, const ts_compiler_input *source, const char *object,
                    const char *target) {
    ts_strings words = source_words(build, source), mark = {0};
    add_dependency_flags(&words, build, target);
    TS_ADD_WORDS(&words, "-c", "-o", object);
    TS_TRY(ts_run_tool(&build->temporary_folder, words, NULL));
    if (!build->options.finds_races || source->language != TS_CUDA)
        return NULL;
    TS_ADD_WORDS(&mark, "objcopy", "--add-symbol",
                 ts_format("%s=.text:0,weak,object", TS_RACES_WANTED_SYMBOL), object);
    return ts_run_tool(&build->temporary_folder, mark, NULL);
}

static ts_strings link_words(const ts_build *build, const char *output, bool is_for_host) {
    const ts_cc_options *options = &build->options;
    ts_strings words = nvcc_words(build, false);
    TS_ADD_WORDS(&words, ts_format("-arch=sm_%s", architecture_from(options, DEFAULT_ARCHITECTURE)),
                 "-o", output);
    TS_EACH (input, options->inputs) {
        bool is_flag = ts_starts_with(input->word, "-Wl,");
        // nvcc does not know a library with a version as a kind of file.
        if (!is_flag && !strstr(input->word, ".so."))
            TS_ADD_WORDS(&words, input->word);
        else if (is_for_host)
            TS_ADD_WORDS(&words, "-Xlinker", input->word + (is_flag ? strlen("-Wl,") : 0));
    }
    return words;
}

ts_error ts_link(ts_build *build, const char *output, bool may_be_relocatable) {
    const ts_cc_options *options = &build->options;
    // The real path may hold what nvcc's shell would split.
    const char *runtime = ts_temporary(&build->temporary_folder, basename(build->runtime));
    if (symlink(build->runtime, runtime))
        return ts_errorf("Cannot make %s: %s.", runtime, strerror(errno));
    ts_strings words = link_words(build, output, true);
    TS_ADD_WORDS(&words, "-cudart", "none");
    if (may_be_relocatable) {
        const char *object = ts_temporary(&build->temporary_folder, "device_link.o");
        ts_strings device_link = link_words(build, object, false);
        TS_ADD_WORDS(&device_link, "-dlink", "-Xnvlink", "--disable-warnings");
        TS_TRY(ts_run_tool(&build->temporary_folder, device_link, NULL));
        TS_ADD_WORDS(&words, object, "-lcudadevrt");
    }
    if (options->finds_races)
        TS_ADD_WORDS(&words, "-Xlinker", "--defsym=" TS_RACES_WANTED_SYMBOL "=_init");
    if (options->product == TS_SHARED_LIBRARY) {
        // A program that has a runtime of its own exports it, and that one comes first.
        const char *folder =
            ts_substring(ts_scratch, build->runtime, basename(build->runtime) - build->runtime - 1);
        setenv("LD_RUN_PATH", folder, true);
        TS_ADD_WORDS(&words, "-shared", "-Xlinker", ts_format("--no-as-needed,%s", runtime));
    } else {
        TS_ADD_WORDS(&words, "-Xlinker",
                     ts_format("--whole-archive,%s,--no-whole-archive,--export-dynamic", runtime));
    }
    // Binding a symbol late would run the loader on a CUDA thread's small stack.
    TS_ADD_WORDS(&words, "-Xlinker", "-z,now", "-lpthread", "-ldl", "-lm");
    return ts_run_tool(&build->temporary_folder, words, NULL);
}
