#include "targets/cuda/gates/environment.h"

#include "base/entry.h"
#include "base/system.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

// The kernel's copy spares a read of the program for each variable.
const char *cuda_program_variable(int pid, const char *name) {
    const char *prefix = ts_format("%s=", name), *value = NULL;
    FILE *file = fopen(ts_format("/proc/%d/environ", pid), "rbe");
    if (!file)
        return NULL;
    TS_ON_EXIT(ts_close_file, file);
    ts_text entry = {0};
    for (int next; (next = getc(file)) != EOF;) {
        ts_add_bytes(&entry, &(char){(char)next}, 1);
        if (!next && ts_starts_with(ts_string(&entry), prefix))
            value = ts_format("%s", ts_string(&entry) + strlen(prefix));
        if (!next)
            entry.length = 0;
    }
    return value;
}
