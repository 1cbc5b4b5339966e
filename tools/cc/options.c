#include "tools/cc/options.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    IGNORED,
    PRODUCT,
    RACES,
    RELOCATABLE_OBJECTS,
    VERBOSE,
    FOR_HOST,
    FOR_NVCC,
    VARIABLES,
    ONLY_LINES,
    DEPENDENCIES,
    ONLY_DEPENDENCIES,
    // These take a value.
    IGNORED_VALUE,
    OUTPUT,
    COMPILER,
    STANDARD,
    OPTIMISATION,
    ARCHITECTURE,
    LANGUAGE,
    RELOCATABLE_IF,
    PREPROCESSOR,
    DEPENDENCY_VALUE,
    HOST_LIST,
    LINKER_LIST,
    LIBRARY,
    LIBRARY_FOLDER,
    VALUE_FOR_NVCC,
} effect;

typedef struct {
    const char *name, *long_name;
    effect effect;
    ts_product product;
} flag;

static const flag FLAGS[] = {
    {"-races", "--races", RACES},
    {"-h", "--help", PRODUCT, TS_HELP},
    {"-V", "--version", PRODUCT, TS_VERSION},
    {"-c", "--compile", PRODUCT, TS_OBJECTS},
    {"-dw", "--device-w", PRODUCT, TS_OBJECTS},
    {"-dlink", "--device-link", PRODUCT, TS_DEVICE_LINK},
    {"-lib", "--lib", PRODUCT, TS_ARCHIVE},
    {"-shared", "--shared", PRODUCT, TS_SHARED_LIBRARY},
    {"-E", "--preprocess", PRODUCT, TS_PREPROCESSED},
    {"-dc", "--device-c", RELOCATABLE_OBJECTS},
    {"-rdc", "--relocatable-device-code", RELOCATABLE_IF},
    {"-v", "--verbose", VERBOSE},
    {"-o", "--output-file", OUTPUT},
    {"-ccbin", "--compiler-bindir", COMPILER},
    {"-std", "--std", STANDARD},
    {"-O", "--optimize", OPTIMISATION},
    {"-arch", "--gpu-architecture", ARCHITECTURE},
    {"-gencode", "--generate-code", ARCHITECTURE},
    {"-x", "--x", LANGUAGE},
    {"-I", "--include-path", PREPROCESSOR},
    {"-D", "--define-macro", PREPROCESSOR},
    {"-U", "--undefine-macro", PREPROCESSOR},
    {"-isystem", "--system-include", PREPROCESSOR},
    {"-include", "--pre-include", PREPROCESSOR},
    {"-M", "--generate-dependencies", ONLY_DEPENDENCIES},
    {"-MM", "--generate-nonsystem-dependencies", ONLY_DEPENDENCIES},
    {"-MD", "--generate-dependencies-with-compile", DEPENDENCIES},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", DEPENDENCIES},
    {"-MP", "--generate-dependency-targets", DEPENDENCIES},
    {"-MF", "--dependency-output", DEPENDENCY_VALUE},
    {"-MT", "--dependency-target-name", DEPENDENCY_VALUE},
    {"-Xcompiler", "--compiler-options", HOST_LIST},
    {"-Xlinker", "--linker-options", LINKER_LIST},
    {"-l", "--library", LIBRARY},
    {"-L", "--library-path", LIBRARY_FOLDER},
    {"-default-stream", "--default-stream", VALUE_FOR_NVCC},
    {"-w", "--disable-warnings", FOR_NVCC},
    {"-pthread", NULL, FOR_HOST},
    {"-fPIC", NULL, FOR_HOST},
    {"-Wall", NULL, FOR_HOST},
    {"-Wextra", NULL, FOR_HOST},
    {"-g", "--debug"},
    {"-G", "--device-debug", VARIABLES},
    {"-lineinfo", "--generate-line-info", ONLY_LINES},
    {"-link", "--link"},
    {"-m64", "--m64"},
    {"-use_fast_math", "--use_fast_math", FOR_NVCC},
    {"-extended-lambda", "--extended-lambda"},
    {"-expt-extended-lambda", "--expt-extended-lambda"},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr"},
    {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler"},
    {"-forward-unknown-to-host-linker", "--forward-unknown-to-host-linker"},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", FOR_NVCC},
    {"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets"},
    {"-Wno-deprecated-declarations", "--Wno-deprecated-declarations", FOR_NVCC},
    {"-Wreorder", "--Wreorder", FOR_HOST},
    {"-res-usage", "--resource-usage"},
    {"-restrict", "--restrict", FOR_NVCC},
    {"-src-in-ptx", "--source-in-ptx"},
    {"-extra-device-vectorization", "--extra-device-vectorization"},
    {"-dlto", "--dlink-time-opt"},
    {"-code", "--gpu-code", IGNORED_VALUE},
    {"-Xptxas", "--ptxas-options", IGNORED_VALUE},
    {"-Xnvlink", "--nvlink-options", IGNORED_VALUE},
    {"-Xfatbin", "--fatbin-options", IGNORED_VALUE},
    {"-Xcudafe", NULL, VALUE_FOR_NVCC},
    {"-Werror", "--Werror", IGNORED_VALUE},
    {"-diag-suppress", "--diag-suppress", VALUE_FOR_NVCC},
    {"-maxrregcount", "--maxrregcount", IGNORED_VALUE},
    {"-cudart", "--cudart", IGNORED_VALUE},
    {"-t", "--threads", IGNORED_VALUE},
    {"-m", "--machine", IGNORED_VALUE},
    {"-dopt", "--dopt", IGNORED_VALUE},
    {"-fmad", "--fmad", VALUE_FOR_NVCC},
    {"-ftz", "--ftz", VALUE_FOR_NVCC},
    {"-prec-div", "--prec-div", VALUE_FOR_NVCC},
    {"-prec-sqrt", "--prec-sqrt", VALUE_FOR_NVCC},
};

// The emulator's runtime stands in for these.
static const char CUDA_LIBRARIES[] = " cudart cudart_static cudadevrt cuda culibos nvToolsExt ";

typedef struct {
    ts_cc_options *options;
    ts_language language; // From -x, which holds for every source file.
    bool has_language;
} reading;

// The flag that a word names, and its value if the word holds one.
static const flag *find_flag(const char *word, const char **value) {
    size_t length = strcspn(word, "=");
    const char *name = ts_substring(ts_scratch, word, length);
    *value = word[length] ? word + length + 1 : NULL;
    for (const flag *each = FLAGS; each < FLAGS + TS_COUNT(FLAGS); each++)
        if (ts_equal(name, each->name) || ts_equal(name, each->long_name))
            return each;
    *value = word + 2;
    if (word[1] && strchr("IDULlO", word[1]))
        return find_flag(ts_substring(ts_scratch, word, 2), &name);
    return NULL;
}

static void add_for_linker(ts_cc_options *options, const char *word) {
    *TS_PUSH(ts_scratch, options->inputs) = (ts_compiler_input){word, TS_FOR_LINKER};
}

// The newest of several counts, as it would on the newest GPU.
static ts_error read_architecture(ts_cc_options *options, const char *value) {
    const char *digits = strpbrk(value, "0123456789");
    char *suffix = "";
    unsigned long number = digits ? strtoul(digits, &suffix, 10) : 0;
    if (ts_equal(value, "native") || ts_equal(value, "all") || ts_equal(value, "all-major"))
        return NULL;
    if (number < 10 || number > 999)
        return ts_errorf("\"%s\" names no architecture. Write one such as sm_90.",
                         ts_excerpt(value));
    if (number > options->architecture)
        options->is_for_one_architecture = false;
    options->architecture = TS_MAX(options->architecture, number);
    options->is_for_one_architecture |= number == options->architecture && *suffix == 'a';
    return NULL;
}

static ts_error read_language(reading *state, const char *name) {
    state->has_language = true;
    state->language = ts_equal(name, "c") ? TS_C : ts_equal(name, "c++") ? TS_CXX : TS_CUDA;
    return state->language != TS_CUDA || ts_equal(name, "cu")
               ? NULL
               : ts_errorf("-x takes cu, c++ or c, and not \"%s\".", ts_excerpt(name));
}

// In a list, `\,` is a comma, and so is one inside quotes or brackets.
static ts_strings list_items(const char *list, const char *separators) {
    ts_strings items = {0};
    ts_text item = {0};
    bool is_quoted = false;
    for (int depth = 0;; list++) {
        is_quoted ^= *list == '"';
        depth += (*list == '(') - (*list == ')');
        if (*list && (is_quoted || depth > 0 || !strchr(separators, *list))) {
            list += *list == '\\' && list[1] == ',';
            ts_add_bytes(&item, list, 1);
            continue;
        }
        if (item.length)
            *TS_PUSH(ts_scratch, items) = ts_string(&item);
        item = (ts_text){0};
        if (!*list)
            return items;
    }
}

static void apply_item(ts_cc_options *options, const flag *given, const char *item) {
    if (given->effect == PREPROCESSOR) {
        *TS_PUSH(ts_scratch, options->preprocessor_flags) = given->name;
        *TS_PUSH(ts_scratch, options->preprocessor_flags) = item;
    } else if (given->effect == HOST_LIST) {
        *TS_PUSH(ts_scratch, options->host_flags) = item;
    } else if (given->effect == LINKER_LIST) {
        add_for_linker(options, ts_format("-Wl,%s", item));
    } else if (given->effect == LIBRARY_FOLDER) {
        add_for_linker(options, ts_format("-L%s", item));
    } else if (!strstr(CUDA_LIBRARIES, ts_format(" %s ", item))) {
        add_for_linker(options, ts_format("-l%s", item));
    }
}

static void apply_list(ts_cc_options *options, const flag *given, const char *list) {
    bool holds_flags = given->effect == HOST_LIST || given->effect == LINKER_LIST;
    // CMake writes -Xcompiler="-a -b" into files that no shell reads.
    size_t length = strlen(list);
    if (holds_flags && length > 1 && *list == '"' && list[length - 1] == '"')
        list = ts_substring(ts_scratch, list + 1, length - 2);
    ts_strings items = list_items(list, holds_flags ? ", " : ",");
    TS_EACH (item, items)
        apply_item(options, given, *item);
}

static ts_error apply_value(reading *state, const flag *given, const char *value) {
    ts_cc_options *options = state->options;
    switch (given->effect) {
    case IGNORED_VALUE:
        return NULL;
    case OUTPUT:
        options->output = value;
        return NULL;
    case COMPILER:
        options->compiler = value;
        return NULL;
    case STANDARD:
        options->standard = value;
        return NULL;
    case OPTIMISATION:
        options->optimisation = ts_format("-O%s", value);
        return NULL;
    case RELOCATABLE_IF:
        options->is_relocatable = ts_equal(value, "true");
        return NULL;
    case DEPENDENCY_VALUE:
        *TS_PUSH(ts_scratch, options->dependency_flags) = given->name;
        *TS_PUSH(ts_scratch, options->dependency_flags) = value;
        return NULL;
    case VALUE_FOR_NVCC:
        *TS_PUSH(ts_scratch, options->nvcc_flags) = ts_format("%s=%s", given->name, value);
        return NULL;
    case ARCHITECTURE:
        return read_architecture(options, value);
    case LANGUAGE:
        return read_language(state, value);
    default:
        apply_list(options, given, value);
        return NULL;
    }
}

static void apply_switch(ts_cc_options *options, const flag *given) {
    effect what = given->effect;
    if (what == PRODUCT)
        options->product = given->product;
    if (what == RELOCATABLE_OBJECTS)
        options->product = TS_OBJECTS;
    if (what == ONLY_DEPENDENCIES)
        options->product = TS_PREPROCESSED;
    if (what == DEPENDENCIES || what == ONLY_DEPENDENCIES)
        *TS_PUSH(ts_scratch, options->dependency_flags) = given->name;
    if (what == FOR_HOST)
        *TS_PUSH(ts_scratch, options->host_flags) = given->name;
    if (what == FOR_NVCC)
        *TS_PUSH(ts_scratch, options->nvcc_flags) = given->name;
    options->wants_variables |= what == VARIABLES;
    options->wants_only_lines |= what == ONLY_LINES;
    options->finds_races |= what == RACES;
    options->is_relocatable |= what == RELOCATABLE_OBJECTS;
    options->is_verbose |= what == VERBOSE;
}

static ts_error set_language(const reading *state, ts_compiler_input *file) {
    const char *suffix = ts_format(" %s ", strrchr(file->word, '.') ?: file->word);
    if (strstr(" .o .a .so ", suffix) || strstr(file->word, ".so."))
        file->language = TS_FOR_LINKER;
    else if (state->has_language)
        file->language = state->language;
    else if (strstr(" .cpp .cc .cxx .c++ .C ", suffix))
        file->language = TS_CXX;
    else if (ts_equal(suffix, " .c "))
        file->language = TS_C;
    else if (!ts_equal(suffix, " .cu "))
        return ts_errorf("What kind of file is \"%s\"? The known ones are .cu, .cpp, .cc, .cxx, "
                         ".c, .o, .a and .so. For CUDA source of another name, add `-x cu`.",
                         ts_excerpt(file->word));
    return NULL;
}

ts_error ts_read_cc_options(char **words, ts_cc_options *options) {
    *options = (ts_cc_options){0};
    reading state = {options};
    for (; *words; words++) {
        const char *word = *words, *value;
        if (*word != '-') {
            *TS_PUSH(ts_scratch, options->inputs) = (ts_compiler_input){word, TS_CUDA};
            continue;
        }
        const flag *given = find_flag(word, &value);
        if (!given || (value && given->effect < IGNORED_VALUE))
            return ts_errorf("`tilescope cc` has no flag %s. `tilescope cc --help` lists its "
                             "flags. Pass the host compiler's with -Xcompiler.",
                             ts_excerpt(word));
        if (given->effect < IGNORED_VALUE) {
            apply_switch(options, given);
            continue;
        }
        if (!value && !(value = *++words))
            return ts_errorf("%s needs a value after it.", word);
        TS_TRY(apply_value(&state, given, value));
    }
    TS_EACH (input, options->inputs)
        if (input->language == TS_CUDA)
            TS_TRY(set_language(&state, input));
    return NULL;
}
