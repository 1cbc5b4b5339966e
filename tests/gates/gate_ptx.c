// gate_ptx FILE WISH... prints a PTX file with gates, and on stderr how long that took.
// A wish is `every`, `write`, `read`, `nan`, `inf`, `break=LINE` or `trace=LINE`. After a `?` it
// has code.
#include "base/entry.h"
#include "gates/gates.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static ts_error compile(void *context, uint32_t slot, const ts_gate_place *place,
                        ts_gate_code *code) {
    (void)context;
    (void)slot;
    *code = (ts_gate_code){
        .condition = ts_format("setp.ne.u64 %%ts_match,%s,7;", place->value ? place->value : "0"),
        .columns = "cvt.u64.u32 %ts_value0,%tid.x;",
        .column_count = 1,
        .reads_memory = true};
    return NULL;
}

static ts_error read_plan(char **words, ts_gate_plan *plan) {
    static const char *const kinds[] = {"break=", "trace=", "write", "read", "nan", "inf"};
    for (; *words; words++) {
        size_t kind = 0;
        while (kind < TS_COUNT(kinds) && !ts_starts_with(*words, kinds[kind]))
            kind++;
        uint32_t slot = plan->wishes.count;
        if (kind < TS_COUNT(kinds))
            *TS_PUSH(ts_scratch, plan->wishes) =
                (ts_gate_wish){slot, kind, .line = strtoul(*words + strlen(kinds[kind]), NULL, 10),
                               .value_size = sizeof(float), .has_code = strchr(*words, '?')};
        else if (ts_equal(*words, "every"))
            plan->wants_every_gate = true;
        else
            return ts_errorf("`%s` is no wish.", *words);
    }
    return NULL;
}

static ts_error gate(char **arguments) {
    ts_gate_plan plan = {.compile = compile};
    TS_TRY(read_plan(arguments + 2, &plan));
    ts_text text = {0};
    char buffer[1 << 16];
    FILE *file = fopen(arguments[1], "r");
    if (!file)
        return ts_errorf("Cannot open %s.", arguments[1]);
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, file));)
        ts_add_bytes(&text, buffer, length);
    fclose(file);

    clock_t start = clock();
    ts_ptx_module module;
    ts_gated_module gated;
    TS_TRY(ts_parse_ptx(ts_scratch, ts_string(&text), text.length, &module));
    TS_TRY(ts_gate_module(ts_scratch, &module, &plan, &gated));
    fprintf(stderr, "%zu gates in %.3f s\n", gated.sites.count,
            (double)(clock() - start) / CLOCKS_PER_SEC);
    fputs(gated.ptx ? gated.ptx : ts_string(&text), stdout);
    return NULL;
}

static void run(void *arguments) {
    ts_error error = gate(arguments);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

int main(int count, char **arguments) {
    return count > 1 && ts_enter(run, arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
}
