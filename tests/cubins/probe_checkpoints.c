// Prints the checkpoints of a kernel in a loaded cubin, and what it may do.
// Usage: probe_checkpoints CUBIN KERNEL'S-ADDRESS
#include "one_cubin.h"

#include "base/entry.h"
#include "targets/cuda/control/checkpoints.h"

#include <stdio.h>
#include <stdlib.h>

static void print_checkpoints(void *arguments) {
    static const char *const kinds[] = {"main", "mbarrier", "polling", "barrier", "cluster"};
    char **words = arguments;
    uint64_t entry = strtoull(words[2], NULL, 10);
    cuda_survey survey = {0};
    cuda_checkpoints found = {0};
    use_cubin(words[1]);
    cuda_survey_code(&survey, entry);
    cuda_find_checkpoints(&found, &survey, entry);
    TS_EACH (each, found.list)
        printf("%s %#lx\n", kinds[each->kind], each->address - entry);
    printf("%s%s", found.may_signal_peers ? "signals\n" : "",
           found.has_barrier_arrivals ? "arrives\n" : "");
}

int main(int count, char **arguments) {
    return count != 3 || !ts_enter(print_checkpoints, arguments);
}
