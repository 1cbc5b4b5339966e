// Prints the function, the head and the verdict of each loop in a loaded cubin.
// Usage: loops_probe CUBIN ADDRESS-IN-IT
#include "one_cubin.h"

#include "base/entry.h"
#include "model/loops.h"
#include "modules/modules.h"
#include "targets/cuda/effects.h"
#include "targets/cuda/loops.h"

#include <stdio.h>
#include <stdlib.h>

static char **words;

static void print_function(void *context) {
    const cuda_function *function = context;
    ts_effects code;
    if (cuda_effects(function->start, &code))
        abort();
    ts_loop_finder *finder = ts_make_loop_finder(code);
    uint64_t padding = cuda_dead_end(function->start);
    TS_EACH (effect, code) {
        ts_loops loops = ts_loops_around(finder, effect->pc);
        TS_EACH (loop, loops)
            if (loop->head == effect->pc && loop->head != padding)
                printf("%s %#lx %s\n", function->symbol, loop->head - function->start,
                       (const char *[]){"endless", "counted", "fetched"}[loop->change]);
    }
}

static void print_module(void *unused) {
    (void)unused;
    use_cubin(words[1]);
    TS_EACH (function, cuda_function_at(strtoull(words[2], NULL, 10))->module->functions)
        ts_enter(print_function, function);
}

int main(int count, char **arguments) {
    words = arguments;
    return count != 3 || !ts_enter(print_module, NULL);
}
