#include "agent/inputs.h"

#include "agent/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

unsigned agent_option_value(agent_options options, int name, unsigned otherwise) {
    for (unsigned index = 0; options.names && options.values && index < options.count; index++)
        if (options.names[index] == name)
            return (uintptr_t)options.values[index];
    return otherwise;
}

void agent_write_options(agent_options options, char words[AGENT_OPTION_WORDS]) {
    unsigned level = agent_option_value(options, CU_OPTION_OPTIMISATION, UINT32_MAX);
    unsigned cache = agent_option_value(options, CU_OPTION_CACHE_MODE, 0);
    *words = '\0';
    if (level != UINT32_MAX)
        words += sprintf(words, "-O %u%s", level, cache ? " " : "");
    if (cache)
        sprintf(words, "-dlcm %s", cache == 1 ? "cg" : "ca");
}

char *agent_read_file(const char *path, size_t *size) {
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    char *bytes = calloc(status.st_size + 1, 1);
    *size = bytes ? fread(bytes, 1, status.st_size, file) : 0;
    fclose(file);
    return bytes;
}
