#include "tools/emulate/options.h"

#include "tools/options.h"

#include <stddef.h>

enum { FIRST_LETTER = 256 };
enum { REPEATS = 1, NEEDS_RACES = 2 };

#define IN(member) offsetof(ts_emulate_options, member)

static const struct {
    const char *name, *value;
    size_t place;
    int traits;
    const char *help;
} OPTIONS[] = {
    {"races", NULL, IN(races), NEEDS_RACES,
     "Also look for races, and for reads of memory that was never written."},
    {"json", "FILE", IN(json), 0, "Write the findings as JSON."},
    {"sarif", "FILE", IN(sarif), 0, "Write them as SARIF, for code scanning."},
    {"html", "FILE", IN(html), 0, "Write them as one self-contained page."},
    {"suppress", "FILE", IN(suppress), NEEDS_RACES, "Hide the hazards that its rules match."},
    {"kernel", "NAME", IN(kernels), NEEDS_RACES | REPEATS,
     "Check only this kernel for hazards. It may have * and ?."},
    {"tile", "SET", IN(tiles), NEEDS_RACES | REPEATS,
     "Check only these tiles: 5, 0-31, 1-31:2 or 2,0-3,*."},
    {"keep-going", NULL, IN(keep_going), NEEDS_RACES,
     "Go on past a bad read, which gives zero and counts as a hazard."},
    {"help", NULL, IN(help), 0, "Print this."},
};

const char *ts_emulate_usage(void) {
    ts_text text = {0};
    ts_add(&text, "Usage: tilescope emulate [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
                  "Run a program that nvcc built on the CPU, with no GPU or driver.\n\n");
    for (size_t index = 0; index < TS_COUNT(OPTIONS); index++)
        ts_addf(&text, "  --%-15s %s%s\n",
                ts_format("%s %s", OPTIONS[index].name, OPTIONS[index].value ?: ""),
                OPTIONS[index].help, OPTIONS[index].traits & REPEATS ? " May be repeated." : "");
    ts_add(
        &text,
        "\nThe options about hazards turn --races on.\n"
        "Exit status: 99 if something was found, 2 if the check could not be made, and else the\n"
        "program's own. With no option it is the program's own, or 1 in place of 0 after a fault.");
    return ts_string(&text);
}

ts_error ts_read_emulate_options(char **words, ts_emulate_options *chosen) {
    struct option known[TS_COUNT(OPTIONS) + 1] = {0};
    for (size_t index = 0; index < TS_COUNT(OPTIONS); index++)
        known[index] = (struct option){OPTIONS[index].name, OPTIONS[index].value != NULL, NULL,
                                       FIRST_LETTER + (int)index};
    for (int letter;;) {
        TS_TRY(ts_next_option(words, "+:h", known, ts_emulate_usage(), &letter));
        if (letter == -1)
            break;
        size_t index = letter == 'h' ? TS_COUNT(OPTIONS) - 1 : (size_t)letter - FIRST_LETTER;
        ts_strings *values = (ts_strings *)((char *)chosen + OPTIONS[index].place);
        if (OPTIONS[index].value && !*optarg)
            return ts_errorf("--%s needs a value that is not empty.", OPTIONS[index].name);
        if (OPTIONS[index].value && values->count && !(OPTIONS[index].traits & REPEATS))
            return ts_errorf("--%s is given twice. It takes one file.", OPTIONS[index].name);
        *TS_PUSH(ts_scratch, *values) = OPTIONS[index].value ? optarg : "";
        chosen->has_any = true;
        chosen->finds_races |= (OPTIONS[index].traits & NEEDS_RACES) != 0;
    }
    chosen->command = ts_operands(words);
    return NULL;
}
