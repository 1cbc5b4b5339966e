// Says which homes of a variable are proven at addresses of a loaded cubin.
// Usage: probe_homes CUBIN. Each line of input is "FIRST PAST HOME" to extend the location list,
// "PC" to ask, or empty to begin another list. An answer is a line of homes, with a star after each
// that a machine register still has, or "?" when the PTX cannot be followed.
#include "one_cubin.h"

#include "base/entry.h"
#include "code/register_map.h"
#include "modules/modules.h"
#include "ptx/homes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *cubin;

static void answer(cuda_location_list list, uint64_t pc) {
    const cuda_function *function = cuda_function_at(pc);
    ts_strings homes = {0};
    cuda_piece pieces[2];
    if (!function || !cuda_proven_homes(function, list, pc, &homes))
        printf("?");
    TS_EACH (home, homes) {
        bool is_kept = cuda_map_register(function, *home, pc, pieces) && pieces[0].storage;
        printf("%s%s ", *home, is_kept ? "*" : "");
    }
    puts("");
}

static void answer_all(__attribute__((unused)) void *context) {
    use_cubin(cubin);
    cuda_location_list list = {0};
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest;
        line[strcspn(line, "\n")] = 0;
        uint64_t first = strtoull(line, &rest, 10), past = strtoull(rest, &rest, 10);
        if (past)
            *TS_PUSH(ts_scratch, list) =
                (cuda_listed_home){first, past, ts_keep(ts_scratch, rest + 1)};
        else if (first)
            answer(list, first);
        else
            list = (cuda_location_list){0};
    }
}

int main(int count, char **arguments) {
    cubin = arguments[1];
    return count != 2 || !ts_enter(answer_all, NULL);
}
