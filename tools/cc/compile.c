#include "tools/cc/compile.h"

#include "base/system.h"
#include "tools/cc/refusals.h"
#include "tools/cc/rewrite.h"
#include "tools/cc/sides.h"

#include <string.h>
#include <unistd.h>

enum { DEFAULT_ARCHITECTURE = 900 };

static const char *const LANGUAGES[] = {[TS_CUDA] = "c++", [TS_CXX] = "c++", [TS_C] = "c"};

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

// What a launch becomes needs C++14, and GNU's extensions.
static const char *standard_flag(const char *standard) {
    const char *year = strstr(standard ?: "c++17", "++");
    if (!year)
        return ts_format("-std=%s", standard);
    bool is_old = strstr(" ++98 ++03 ++11 ", ts_format(" %s ", year));
    return ts_format("-std=gnu%s", is_old ? "++14" : year);
}

// These would make the code other than what the assembly pass and the debuggers expect.
static bool spoils_device_code(const char *flag) {
    static const char *const PREFIXES[] = {
        "-O",    "-g",    "-flto",    "-fsanitize",  "-ffast-math", "-march",
        "-mavx", "-mfma", "-fstack-", "-D_FORTIFY_", "-masm",       "-fomit-frame-pointer"};
    for (size_t i = 0; i < TS_COUNT(PREFIXES); i++)
        if (ts_starts_with(flag, PREFIXES[i]))
            return true;
    return false;
}

static ts_strings compiler_words(const ts_build *build, ts_language language) {
    const ts_cc_options *options = &build->options;
    ts_strings words = {0};
    TS_ADD_WORDS(&words, build->compiler, "-g", "-pthread");
    if (language != TS_C)
        TS_ADD_WORDS(&words, standard_flag(options->standard));
    if (language != TS_CUDA)
        TS_ADD_WORDS(&words, options->optimisation);
    if (options->product == TS_SHARED_LIBRARY)
        TS_ADD_WORDS(&words, "-fPIC");
    if (build->is_clang)
        TS_ADD_WORDS(&words, "-Qunused-arguments", "-fstandalone-debug");
    TS_EACH (flag, options->host_flags)
        if (language != TS_CUDA || !spoils_device_code(*flag))
            TS_ADD_WORDS(&words, *flag);
    return words;
}

// NVIDIA's own headers must not hide ours, though a makefile names their folder.
static void add_search(ts_strings *words, const char *flag, const char *value) {
    bool is_folder = ts_equal(flag, "-I") || ts_equal(flag, "-isystem");
    if (!is_folder || access(ts_format("%s/crt/host_defines.h", value), F_OK))
        TS_ADD_WORDS(words, flag, value);
}

static ts_strings source_words(const ts_build *build, const ts_compiler_input *source) {
    const ts_cc_options *options = &build->options;
    ts_strings words = compiler_words(build, source->language);
    TS_ADD_WORDS(&words, "-isystem", build->headers, "-D__TILESCOPE_EMULATOR__=1", "-D__NVCC__",
                 "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0",
                 "-D__CUDACC_VER_BUILD__=0");
    if (source->language == TS_CUDA)
        TS_ADD_WORDS(
            &words, "-D__CUDACC__", "-D__CUDACC_DEBUG__", "-D__CUDACC_EXTENDED_LAMBDA__",
            "-D__CUDACC_RELAXED_CONSTEXPR__",
            ts_format("-D__CUDA_ARCH_LIST__=%u", options->architecture ?: DEFAULT_ARCHITECTURE),
            "-include", "cuda_runtime.h", options->is_relocatable ? "-D__CUDACC_RDC__" : NULL);
    const ts_strings *flags = &options->preprocessor_flags;
    for (size_t i = 0; i < flags->count; i += 2)
        add_search(&words, flags->items[i], flags->items[i + 1]);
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
        TS_ADD_WORDS(words, "-MQ", target);
}

static ts_error explain_failure(ts_build *build, const ts_compiler_input *source, ts_error error) {
    if (error != ts_tool_failed)
        return error;
    ts_strings words = source_words(build, source);
    TS_ADD_WORDS(&words, "-E", "-dI");
    const char *path = ts_temporary(&build->temporary_folder, "includes.ii"), *text;
    if (!ts_run_tool_silently(&build->temporary_folder, words, path) ||
        ts_read_text_file(path, &text))
        return error;
    ts_headers missing = ts_missing_headers(text);
    TS_EACH (header, missing)
        TS_TRY(ts_refuse_header(header));
    return error;
}

ts_error ts_preprocess(ts_build *build, const ts_compiler_input *source, const char *output) {
    ts_strings words = source_words(build, source);
    ts_add_all(&words, build->options.dependency_flags);
    TS_ADD_WORDS(&words, "-E", output ? "-o" : NULL, output);
    return explain_failure(build, source, ts_run_tool(&build->temporary_folder, words, NULL));
}

static ts_error output_of(ts_build *build, ts_strings words, const char **text) {
    const char *path = ts_temporary(&build->temporary_folder, "output");
    TS_ADD_WORDS(&words, "-o", path);
    TS_TRY(ts_run_tool(&build->temporary_folder, words, NULL));
    return ts_read_text_file(path, text);
}

static ts_error preprocessed(ts_build *build, ts_strings words, const char **text) {
    TS_ADD_WORDS(&words, "-E");
    TS_TRY(output_of(build, words, text));
    if (build->is_clang && strstr(*text, "R\""))
        *text = ts_mend_lines(*text);
    return NULL;
}

static bool mentions_architecture(ts_strings words, const char *preprocessed) {
    TS_EACH (word, words)
        if (strstr(*word, "__CUDA_ARCH__"))
            return true;
    ts_strings files = ts_entered_files(preprocessed);
    const char *text;
    TS_EACH (file, files)
        if (ts_read_text_file(*file, &text) ? **file != '<' : !!strstr(text, "__CUDA_ARCH__"))
            return true;
    return false;
}

static ts_error preprocess_both_sides(ts_build *build, const ts_compiler_input *source,
                                      const char *target, const char **text) {
    ts_strings host = source_words(build, source), device = source_words(build, source);
    add_dependency_flags(&host, build, target);
    TS_TRY(explain_failure(build, source, preprocessed(build, host, text)));
    if (!mentions_architecture(host, *text))
        return NULL;
    const char *for_device;
    TS_ADD_WORDS(
        &device, "-w",
        ts_format("-D__CUDA_ARCH__=%u", build->options.architecture ?: DEFAULT_ARCHITECTURE));
    TS_TRY(preprocessed(build, device, &for_device));
    return ts_merge_sides(*text, for_device, text);
}

static ts_error translate(ts_build *build, const char *text, bool may_warn, const char **assembly) {
    const char *path = ts_temporary(&build->temporary_folder, "rewritten.ii");
    TS_TRY(ts_write_file(path, text, strlen(text)));
    ts_strings words = compiler_words(build, TS_CUDA);
    TS_ADD_WORDS(&words, "-S", "-O0", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer",
                 "-mno-red-zone", "-fno-stack-protector", "-fno-stack-clash-protection",
                 "-fcf-protection=none", "-fno-builtin-memcpy", "-fno-builtin-memmove",
                 "-fno-builtin-memset", "-fno-builtin-printf", "-fsanitize=thread");
    if (build->is_clang)
        TS_ADD_WORDS(&words, "-fno-sanitize-thread-func-entry-exit", "-mllvm",
                     "-tsan-distinguish-volatile", "-mllvm", "-tsan-instrument-read-before-write",
                     "-Wno-parentheses-equality", "-Wno-unused-value", "-Wno-c++11-narrowing");
    else
        TS_ADD_WORDS(&words, "--param=tsan-instrument-func-entry-exit=0",
                     "--param=tsan-distinguish-volatile=1", "-Wno-tsan", "-Wno-psabi");
    TS_ADD_WORDS(&words, path, may_warn ? NULL : "-w");
    return output_of(build, words, assembly);
}

// Only the compiler knows which types have a constructor. It gives such a variable a guard.
static ts_strings guarded(ts_strings statics, const char *assembly) {
    ts_strings found = {0};
    for (const char *at = assembly; (at = strstr(at, "_ZGVZ")); at++) {
        const char *symbol = ts_substring(ts_scratch, at, strcspn(at, " \t\n,:(@"));
        TS_EACH (name, statics)
            if (strstr(symbol, ts_format("E%zu%s", strlen(*name), *name)) &&
                !has_word(found, *name))
                TS_ADD_WORDS(&found, *name);
    }
    return found;
}

ts_error ts_assemble(ts_build *build, const char *assembly, const char *object) {
    const char *path = ts_temporary(&build->temporary_folder, "assembly.s");
    TS_TRY(ts_write_file(path, assembly, strlen(assembly)));
    ts_strings words = {0};
    // clang warns of its own output, where only the main file has a checksum.
    TS_ADD_WORDS(&words, build->compiler, "-c", "-Wa,--noexecstack,--no-warn", path, "-o", object);
    return ts_run_tool(&build->temporary_folder, words, NULL);
}

static ts_error compile_cuda(ts_build *build, const ts_compiler_input *source, const char *object,
                             const char *target) {
    const char *text = "", *assembly;
    TS_TRY(preprocess_both_sides(build, source, target, &text));
    ts_rewrite_options options = {ts_format("%s/", build->headers), build->options.is_relocatable};
    ts_rewritten rewritten;
    TS_TRY(ts_rewrite(text, &options, &rewritten));
    TS_TRY(translate(build, rewritten.text, true, &assembly));
    options.constructed = guarded(rewritten.statics, assembly);
    if (options.constructed.count) {
        TS_TRY(ts_rewrite(text, &options, &rewritten));
        TS_TRY(translate(build, rewritten.text, false, &assembly));
    }
    assembly = ts_add_safepoints(assembly, &rewritten.ranges);
    return ts_assemble(
        build, build->options.finds_races ? ts_format("%s%s", assembly, TS_RACES_WANTED) : assembly,
        object);
}

ts_error ts_compile(ts_build *build, const ts_compiler_input *source, const char *object,
                    const char *target) {
    if (source->language == TS_CUDA)
        return compile_cuda(build, source, object, target);
    ts_strings words = source_words(build, source);
    add_dependency_flags(&words, build, target);
    TS_ADD_WORDS(&words, "-c", "-o", object);
    return explain_failure(build, source, ts_run_tool(&build->temporary_folder, words, NULL));
}
