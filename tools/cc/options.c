#include "tools/cc/options.h"

#include "tools/cc/flags.h"

#include <stdlib.h>
#include <string.h>

// The emulator's runtime stands in for these.
static const char CUDA_LIBRARIES[] = " cudart cudart_static cudadevrt cuda culibos nvToolsExt ";

typedef struct {
    ts_cc_options *options;
    ts_language language; // From -x, which holds for every source file.
    bool has_language;
} reading;

// The flag that a word names, and its value if the word holds one.
static const ts_tool_option *find_flag(const char *word, const char **value) {
    size_t length = strcspn(word, "=");
    const char *name = ts_substring(ts_scratch, word, length);
    *value = word[length] ? word + length + 1 : NULL;
    for (const ts_tool_option *each = ts_cc_flags; each < ts_cc_flags + TS_CC_FLAG_COUNT; each++)
        if (ts_equal(name, each->name) || ts_equal(name, each->other_name))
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

static void apply_item(ts_cc_options *options, const ts_tool_option *given, const char *item) {
    if (given->code == TS_CC_PREPROCESSOR) {
        *TS_PUSH(ts_scratch, options->preprocessor_flags) = given->name;
        *TS_PUSH(ts_scratch, options->preprocessor_flags) = item;
    } else if (given->code == TS_CC_HOST_LIST) {
        *TS_PUSH(ts_scratch, options->host_flags) = item;
    } else if (given->code == TS_CC_LINKER_LIST) {
        add_for_linker(options, ts_format("-Wl,%s", item));
    } else if (given->code == TS_CC_LIBRARY_FOLDER) {
        add_for_linker(options, ts_format("-L%s", item));
    } else if (!strstr(CUDA_LIBRARIES, ts_format(" %s ", item))) {
        add_for_linker(options, ts_format("-l%s", item));
    }
}

static void apply_list(ts_cc_options *options, const ts_tool_option *given, const char *list) {
    bool holds_flags = given->code == TS_CC_HOST_LIST || given->code == TS_CC_LINKER_LIST;
    // CMake writes -Xcompiler="-a -b" into files that no shell reads.
    size_t length = strlen(list);
    if (holds_flags && length > 1 && *list == '"' && list[length - 1] == '"')
        list = ts_substring(ts_scratch, list + 1, length - 2);
    ts_strings items = list_items(list, holds_flags ? ", " : ",");
    TS_EACH (item, items)
        apply_item(options, given, *item);
}

static ts_error apply_value(reading *state, const ts_tool_option *given, const char *value) {
    ts_cc_options *options = state->options;
    switch (given->code) {
    case TS_CC_IGNORED:
        return NULL;
    case TS_CC_OUTPUT:
        options->output = value;
        return NULL;
    case TS_CC_COMPILER:
        options->compiler = value;
        return NULL;
    case TS_CC_STANDARD:
        options->standard = value;
        return NULL;
    case TS_CC_OPTIMISATION:
        options->optimisation = ts_format("-O%s", value);
        return NULL;
    case TS_CC_RELOCATABLE_IF:
        options->is_relocatable = ts_equal(value, "true");
        return NULL;
    case TS_CC_DEPENDENCY_VALUE:
        *TS_PUSH(ts_scratch, options->dependency_flags) = given->name;
        *TS_PUSH(ts_scratch, options->dependency_flags) = value;
        return NULL;
    case TS_CC_VALUE_FOR_NVCC:
        *TS_PUSH(ts_scratch, options->nvcc_flags) = ts_format("%s=%s", given->name, value);
        return NULL;
    case TS_CC_ARCHITECTURE:
        return read_architecture(options, value);
    case TS_CC_LANGUAGE:
        return read_language(state, value);
    default:
        apply_list(options, given, value);
        return NULL;
    }
}

static void apply_switch(ts_cc_options *options, const ts_tool_option *given) {
    ts_cc_effect what = given->code;
    if (what >= TS_CC_PRODUCT)
        options->product = what - TS_CC_PRODUCT;
    if (what == TS_CC_RELOCATABLE_OBJECTS)
        options->product = TS_OBJECTS;
    if (what == TS_CC_ONLY_DEPENDENCIES)
        options->product = TS_PREPROCESSED;
    if (what == TS_CC_DEPENDENCIES || what == TS_CC_ONLY_DEPENDENCIES)
        *TS_PUSH(ts_scratch, options->dependency_flags) = given->name;
    if (what == TS_CC_FOR_HOST)
        *TS_PUSH(ts_scratch, options->host_flags) = given->name;
    if (what == TS_CC_FOR_NVCC)
        *TS_PUSH(ts_scratch, options->nvcc_flags) = given->name;
    options->wants_variables |= what == TS_CC_VARIABLES;
    options->wants_only_lines |= what == TS_CC_ONLY_LINES;
    options->finds_races |= what == TS_CC_RACES;
    options->is_relocatable |= what == TS_CC_RELOCATABLE_OBJECTS;
    options->is_verbose |= what == TS_CC_VERBOSE;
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
        const ts_tool_option *given = find_flag(word, &value);
        if (!given || (value && !given->value))
            return ts_errorf("`tilescope cc` has no flag %s. `tilescope cc --help` lists its "
                             "flags. Pass the host compiler's with -Xcompiler.",
                             ts_excerpt(word));
        if (!given->value) {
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
