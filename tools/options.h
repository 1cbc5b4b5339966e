// getopt for the words that follow a command's name, with errors in sentences.
#pragma once

#include "tilescope/error.h"

#include <getopt.h>

// The letter is -1 after the last option. `letters` must ask for ':' when a value is missing.
ts_error ts_next_option(char **words, const char *letters, const struct option *options,
                        const char *usage, int *letter);
// The words that are left after the last option.
char **ts_operands(char **words);
