// Prints a module's PTX with every kind of gate. Usage: add_gates < PTX
#include "base/entry.h"
#include "gates/gates.h"

#include <stdio.h>
#include <stdlib.h>

static void print_gated(void *unused) {
    (void)unused;
    ts_text text = {0};
    char part[4096];
    for (size_t size; (size = fread(part, 1, sizeof part, stdin));)
        ts_add_bytes(&text, part, size);
    ts_ptx_module module;
    ts_gated_module gated;
    ts_error error = ts_parse_ptx(ts_scratch, text.data, text.length, &module)
                         ?: ts_gate_module(ts_scratch, &module,
                                           &(ts_gate_plan){.wants_every_gate = true}, &gated);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
    fputs(gated.ptx, stdout);
}

int main(void) {
    return !ts_enter(print_gated, NULL);
}
