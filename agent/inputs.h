// What the program gives to the driver's compiler besides bytes: options, and the names of files.
#pragma once

#include <stddef.h>

typedef struct {
    unsigned count;
    const int *names;
    void *const *values;
} agent_options;

unsigned agent_option_value(agent_options options, int name, unsigned otherwise);

enum { AGENT_OPTION_WORDS = 32 };
// Those that shape the code, as ptxas would be given them.
void agent_write_options(agent_options options, char words[AGENT_OPTION_WORDS]);

// With a NUL behind it, for the caller to free. NULL unless it is a plain file, which alone can be
// read twice.
char *agent_read_file(const char *path, size_t *size);
