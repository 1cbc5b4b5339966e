#include "tools/options.h"

#include "base/text.h"

// getopt skips the first word, which is the command's name.
char **ts_operands(char **words) {
    return words - 1 + optind;
}

ts_error ts_next_option(char **words, const char *letters, const struct option *options,
                        const char *usage, int *letter) {
    int count = 0;
    while (words[count])
        count++;
    *letter = getopt_long(count + 1, words - 1, letters, options, NULL);
    const char *word = ts_operands(words)[-1];
    if (*letter == ':')
        return ts_errorf("%s needs a value.\n%s", ts_excerpt(word), usage);
    if (*letter != '?')
        return NULL;
    bool is_letter = optopt && !ts_starts_with(word, "--");
    return ts_errorf("There is no option %s.\n%s",
                     ts_excerpt(is_letter ? ts_format("-%c", optopt) : word), usage);
}
