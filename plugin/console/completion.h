// What Tab offers.
#pragma once

#include "base/text.h"

typedef struct {
    const char *word;   // The end of the line that is being completed.
    ts_strings choices; // Each begins with it, and none comes twice.
    bool is_whole;      // Nothing can be joined to a choice, so a space may follow.
} console_choices;

console_choices console_complete(const char *line);
// What all choices add to the word.
const char *console_common_ending(const console_choices *found);
// In columns, and at most this many lines.
const char *console_choices_text(const console_choices *found, size_t width, size_t lines);
