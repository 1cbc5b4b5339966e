#include "gates/options.h"

#include <stdlib.h>
#include <string.h>

enum { BEST_LEVEL = 3, MOST_REGISTERS = 255 };

typedef enum { HARMLESS, DEBUG, LEVEL, REGISTERS, LOADS, FUSING, HARMLESS_IF_OFF } effect;

// An option that is not here is refused.
static const struct {
    const char *long_name, *short_name;
    bool has_value;
    effect effect;
} KNOWN[] = {
    {"device-debug", "g", false, DEBUG},
    {"opt-level", "O", true, LEVEL},
    {"maxrregcount", "maxrregcount", true, REGISTERS},
    {"def-load-cache", "dlcm", true, LOADS},
    {"fmad", "fmad", true, FUSING},
    {"Ofast-compile", "Ofc", true, HARMLESS_IF_OFF},
    {"device-stack-protector", "device-stack-protector", true, HARMLESS_IF_OFF},
    {"allow-expensive-optimizations", "allow-expensive-optimizations", true},
    {"device-function-maxrregcount", "func-maxrregcount", true},
    {"gpu-name", "arch", true},
    {"machine", "m", true},
    {"maxntid", "maxntid", true},
    {"minnctapersm", "minnctapersm", true},
    {"output-file", "o", true},
    {"position-independent-code", "pic", true},
    {"register-usage-level", "regUsageLevel", true},
    {"split-compile", "split-compile", true},
    {"compile-only", "c"},
    {"compiler-annotations", "annotate"},
    {"disable-optimizer-constants", "disable-optimizer-consts"},
    {"disable-warnings", "w"},
    {"dont-merge-basicblocks", "no-bb-merge"},
    {"generate-line-info", "lineinfo"},
    {"machine=64", "m64"},
    {"preserve-relocs", "preserve-relocs"},
    {"return-at-end", "ret-end"},
    {"sp-bounds-check", "sp-bounds-check"},
    {"verbose", "v"},
    {"warning-as-error", "Werror"},
};

static bool read_number(const char *text, uint32_t most, uint32_t *number) {
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = TS_MIN(value, most);
    return *text && !*end;
}

static bool apply(effect what, const char *value, ts_ptxas_options *options) {
    bool is_off = ts_equal(value, "false") || ts_equal(value, "0");
    switch (what) {
    case DEBUG:
        return options->is_debug = true;
    case LEVEL:
        options->has_level = true;
        return read_number(value, BEST_LEVEL, &options->level);
    case REGISTERS:
        // It may be a word, such as archmax. Each kernel's own count limits it in any case.
        read_number(value, MOST_REGISTERS, &options->register_limit);
        return true;
    case LOADS:
        options->cache_mode = ts_equal(value, "cg")   ? TS_LOADS_SKIP_L1
                              : ts_equal(value, "ca") ? TS_LOADS_USE_L1
                                                      : TS_DEFAULT_LOADS;
        return options->cache_mode;
    case FUSING:
        options->never_fuses = is_off;
        return true;
    case HARMLESS_IF_OFF:
        return is_off;
    default:
        return true;
    }
}

// Moves past the option's value too, if that is the next word.
static bool take_option(ts_strings words, size_t *index, ts_ptxas_options *options) {
    const char *word = words.items[*index] + strspn(words.items[*index], "-");
    if (ts_starts_with(word, "warn-") || ts_starts_with(word, "suppress-"))
        return true;
    bool is_joined_level = *word == 'O' && word[1] >= '0' && word[1] <= '9';
    size_t length = is_joined_level ? 1 : strcspn(word, "=");
    const char *name = ts_substring(ts_scratch, word, length);
    const char *value = word + length + (word[length] == '=');
    for (size_t row = 0; row < TS_COUNT(KNOWN); row++) {
        if (!ts_equal(name, KNOWN[row].long_name) && !ts_equal(name, KNOWN[row].short_name))
            continue;
        if (KNOWN[row].has_value && !*value && *index + 1 < words.count)
            value = words.items[++*index];
        return apply(KNOWN[row].effect, value, options);
    }
    return false;
}

void ts_read_ptxas_options(const char *text, ts_ptxas_options *options) {
    ts_strings words = ts_split(text, " \t\n");
    for (size_t index = 0; index < words.count; index++) {
        const char *word = words.items[index];
        // Any other word is the name of a file.
        if (*word == '-' && !take_option(words, &index, options) && !options->refused)
            options->refused = word;
    }
}

uint32_t ts_optimisation_level(const ts_ptxas_options *options) {
    return options->has_level ? options->level : options->is_debug ? 0 : BEST_LEVEL;
}

static bool has_any(const ts_ptx_statement *instruction, const char *const *modifiers) {
    while (*modifiers && !ts_ptx_has(instruction, *modifiers))
        modifiers++;
    return *modifiers;
}

static bool may_be_fused(const ts_ptx_statement *statement) {
    static const char *const floats[] = {"f32",  "f64",    "f16",   "f16x2",
                                         "bf16", "bf16x2", "f32x2", NULL};
    static const char *const roundings[] = {"rn", "rz", "rm", "rp", NULL};
    const char *name = statement->name;
    return statement->kind == TS_PTX_INSTRUCTION &&
           (ts_equal(name, "mul") || ts_equal(name, "add") || ts_equal(name, "sub")) &&
           has_any(statement, floats) && !has_any(statement, roundings);
}

const char *ts_print_unfused(const ts_ptx_module *module) {
    ts_ptx_edits edits = {0};
    TS_EACH (function, module->functions)
        TS_EACH (statement, function->statements)
            if (may_be_fused(statement)) {
                // A guard has no dot in it.
                uint32_t dot = statement->begin + strcspn(module->text + statement->begin, ".");
                *TS_PUSH(ts_scratch, edits) = (ts_ptx_edit){dot, dot, ".rn"};
            }
    return ts_print_ptx(module, &edits);
}
