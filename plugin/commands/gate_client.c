#include "commands/gate_client.h"

#include "cmdline/settings.h"
#include "commands/gate_traces.h"
#include "engine/launches.h"
#include "engine/requests.h"
#include "expr/to_ptx.h"
#include "symbols/cubins.h"
#include "tilescope/session.h"

#include <string.h>

static ts_gate_mode mode(void) {
    const char *value = ts_setting_value(TS_SETTING_GATES);
    return ts_equal(value, "on")    ? TS_GATES_ON
           : ts_equal(value, "off") ? TS_GATES_OFF
                                    : TS_GATES_AUTO;
}

TS_DEFINE_PART(ts_map, source_names, &ts_this_session()->process)

// A kernel whose name cannot be told may be the one, and the engine tests again at the stop.
static bool names_kernel(const char *name, const char *symbol) {
    ts_arena *memory = &ts_this_session()->process.memory;
    const char *known = *ts_map_at(memory, source_names(), symbol, strlen(symbol));
    if (!known) {
        if (ts_source_name(symbol, &known))
            return true;
        *ts_map_at(memory, source_names(), symbol, strlen(symbol)) = (void *)ts_keep(memory, known);
    }
    return ts_names_kernel(name, (ts_launch_facts){known, symbol});
}

static ts_error compile(int number, const ts_gate_place *place, ts_gate_code *code) {
    const ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(number);
    *code = (ts_gate_code){0};
    if (!breakpoint)
        return NULL;
    const ts_selector *selector = &breakpoint->selector;
    ts_gate_expressions wanted = {selector->where, breakpoint->expressions, selector->function,
                                  .kind = breakpoint->kind};
    if (ts_is_access_catch(breakpoint)) {
        ts_catch_bytes bytes;
        TS_TRY(ts_bytes_of(breakpoint, &bytes));
        // Until the type of `$value` is known, only a guess at it could be compiled.
        if (bytes.type || bytes.size)
            wanted.value_type = ts_common_element_type(&bytes);
    }
    TS_TRY(ts_compile_for_gate(&ts_this_session()->process.memory, place, &wanted, code));
    bool is_exact = !selector->where || code->is_exact;
    if (!breakpoint->format || !is_exact || !ts_can_trace_at_gate(breakpoint)) {
        code->columns = NULL;
        code->column_count = 0;
    }
    return NULL;
}

const ts_gate_client ts_engine_gates = {
    .mode = mode,
    .requests = ts_list_gate_requests,
    .names_kernel = names_kernel,
    .compile = compile,
    .add_trace = ts_add_gate_trace,
    .write_traces = ts_write_gate_traces,
    .expect_stop_at = ts_expect_stop_at,
};
