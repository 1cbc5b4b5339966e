// The debug information in PTX, read to compile conditions and columns at each instruction.
#include "fuzz.h"

#include "expr/to_ptx.h"
#include "symbols/cubins.h"

#include <string.h>

// Over the variables in kernels/conditions.cu.
static const char *const EXPRESSIONS[] = {
    "row + slot + later > i && limits::most || side == Side::LEFT",
    "counter.next->number + counter.across + pair.y * sizes.rows[t]",
    "grid[1][t] + spill[t] + primes[1] + *in_local + local[WIDTH]",
    "sum + step + low + (Side)doubled + sizeof(Link) + $arg3",
};

static void compile_at(const ts_gate_place *place) {
    const char *text = EXPRESSIONS[place->statement % TS_COUNT(EXPRESSIONS)];
    ts_gate_expressions expressions = {text, {&text, 1}, .kind = TS_GATE_TRACE};
    ts_gate_code code;
    REQUIRE(!ts_compile_for_gate(ts_scratch, place, &expressions, &code));
    // The register of a part that failed never gets out.
    REQUIRE(!code.condition || !(strstr(code.condition, " _,") || strstr(code.condition, " _;")));
    REQUIRE(!code.columns == !code.layout);
}

void fuzz_conditions(fuzz_input input) {
    ts_ptx_module module;
    if (ts_parse_ptx(ts_scratch, input.text, strlen(input.text), &module))
        return;
    module.files.count = 0; // No file on this machine is to be read.
    ts_use_cubins((ts_paths){0});
    TS_EACH (function, module.functions)
        for (size_t statement = 0; statement < function->statements.count; statement += 7)
            compile_at(&(ts_gate_place){&module, function, statement});
}
