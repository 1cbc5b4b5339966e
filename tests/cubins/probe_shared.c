// Usage: probe_shared CUBIN. Prints "KERNEL VARIABLE OFFSET" for each shared variable of each
// kernel of a loaded cubin. The offset is -1 where it is not known.
#include "base/entry.h"
#include "ptx/shared_layout.h"

#include <stdio.h>

static void answer(void *path) {
    cuda_cubin *cubin;
    if (cuda_open_cubin(ts_this_entry(), path, &cubin) || !cubin)
        return;
    TS_EACH (function, cuda_module_of(cubin)->functions) {
        cuda_shared_variables variables = {0};
        if (function->is_kernel)
            variables = cuda_shared_variables_of(ts_scratch, function);
        TS_EACH (each, variables)
            printf("%s %s %ld\n", function->symbol, each->symbol,
                   each->is_placed ? (int64_t)each->offset : -1);
    }
}

int main(int count, char **arguments) {
    return count != 2 || !ts_enter(answer, arguments[1]);
}
