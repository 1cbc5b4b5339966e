// Tells the agent at which launches to call the debugger, and which bytes to compare.
#include "modules/modules.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/launch_log.h"
#include "targets/cuda/gates/plan.h"
#include "tilescope/session.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// The kernels in which a breakpoint or trace can be hit.
typedef struct {
    bool is_any;
    ts_map symbols;
} kernel_set;

TS_DEFINE_PART(ts_map, warned_catches, &ts_this_session()->process)

// The last word before any template arguments is in the symbol too, unless a standard
// abbreviation stands for it.
static void copy_hint(char hint[TS_AGENT_HINT_BYTES], const char *kernel) {
    size_t end = kernel ? strcspn(kernel, "<(") : 0, start = end;
    while (start && (isalnum((unsigned char)kernel[start - 1]) || kernel[start - 1] == '_'))
        start--;
    snprintf(hint, TS_AGENT_HINT_BYTES, "%.*s", (int)(end - start), kernel ? kernel + start : "");
}

// The empty hint is in every symbol.
static void add_hint(ts_agent_memory *memory, const char *symbol) {
    if (memory->hint_count < TS_AGENT_HINTS)
        snprintf(memory->hints[memory->hint_count++], TS_AGENT_HINT_BYTES, "%s", symbol);
    else
        memory->hints[0][0] = 0;
}

static void add_kernel(ts_agent_memory *memory, const ts_gate_request *request, kernel_set *set,
                       const char *symbol) {
    void **mark = ts_map_at(ts_scratch, &set->symbols, symbol, strlen(symbol));
    if (!*mark && !cuda_agent_kernel(symbol) && cuda_concerns_kernel(request, symbol))
        add_hint(memory, symbol);
    *mark = set;
}

// Code that is loaded later stops the program by itself, and then this is asked again.
static void find_kernels(ts_agent_memory *memory, const ts_gate_request *request, kernel_set *set) {
    const cuda_module *last = NULL;
    TS_EACH (address, request->addresses) {
        const cuda_function *function;
        if (cuda_find_function(*address, &function)) {
            set->is_any = true;
            add_hint(memory, "");
            return;
        }
        if (function && function->is_kernel) {
            add_kernel(memory, request, set, function->symbol);
        } else if (function && function->module != last) {
            last = function->module;
            TS_EACH (each, last->functions)
                if (each->is_kernel)
                    add_kernel(memory, request, set, each->symbol);
        }
    }
}

static void plan_calls(ts_agent_memory *memory, const ts_gate_request *request, uint32_t count) {
    bool is_catch = request->kind != TS_GATE_BREAK && request->kind != TS_GATE_TRACE;
    kernel_set set = {0};
    if (!is_catch)
        find_kernels(memory, request, &set);
    for (ts_agent_kernel *kernel = memory->kernels; kernel < memory->kernels + count; kernel++) {
        const char *symbol = cuda_symbol_of(memory, kernel);
        bool may_stop =
            is_catch ? kernel->is_gated
                     : set.is_any || *ts_map_at(ts_scratch, &set.symbols, symbol, strlen(symbol));
        if (may_stop && cuda_concerns_kernel(request, symbol)) {
            uint64_t next = cuda_next_boundary(memory, kernel, &request->launches);
            kernel->call_at = TS_MIN(kernel->call_at, next);
        }
    }
}

static void warn_once(int number, const char *text) {
    void **mark =
        ts_map_at(&ts_this_session()->process.memory, warned_catches(), &number, sizeof number);
    if (!*mark)
        (void)ts_host->notice(ts_format("Catch %d %s", number, text));
    *mark = warned_catches();
}

static void add_watch(ts_agent_memory *memory, const ts_gate_request *request) {
    if (memory->watch_count == TS_GATE_SLOTS) {
        warn_once(request->number, "cannot see copies, or code without gates: there are too many "
                                   "write catches.");
        return;
    }
    if (request->size > TS_AGENT_COMPARED_BYTES)
        warn_once(request->number,
                  ts_format("sees copies, and code without gates, only in its first %d MB.",
                            TS_AGENT_COMPARED_BYTES >> 20));
    const ts_set *launches = &request->launches;
    bool is_bounded = launches->given && !launches->all;
    ts_agent_watch *watch = &memory->watches[memory->watch_count++];
    *watch = (ts_agent_watch){
        .number = request->number,
        .value_size = TS_MIN(TS_MAX(request->value_size, 1), TS_AGENT_LARGEST_ELEMENT),
        .bytes = {request->address, TS_MIN(request->size, TS_AGENT_COMPARED_BYTES)},
        .has_selectors = request->kernel || launches->given,
        .first_launch = is_bounded ? UINT64_MAX : 0,
        .last_launch = is_bounded ? 0 : UINT64_MAX,
    };
    TS_EACH (term, launches->terms) {
        watch->first_launch = TS_MIN(watch->first_launch, term->axis[0].first);
        watch->last_launch = TS_MAX(watch->last_launch, term->axis[0].last);
    }
    copy_hint(watch->hint, request->kernel);
}

static void show_trouble(ts_agent_memory *memory) {
    if (*memory->trouble)
        (void)ts_host->notice(
            ts_fit(ts_format("%.*s", (int)sizeof memory->trouble, memory->trouble), SIZE_MAX));
    *memory->trouble = 0;
}

void cuda_instruct_agent(const ts_gate_requests *requests) {
    ts_agent_memory *memory = cuda_agent_memory();
    if (!memory)
        return;
    uint32_t count = TS_MIN(memory->kernel_count, TS_AGENT_KERNELS);
    ts_gate_mode mode = ts_gates ? ts_gates->mode() : TS_GATES_AUTO;
    memory->gates_everything = mode == TS_GATES_ON;
    memory->has_requests = requests->count;
    memory->has_traces = false;
    memory->hint_count = memory->watch_count = 0;
    for (uint32_t index = 0; index < count; index++)
        memory->kernels[index].call_at = UINT64_MAX;
    TS_EACH (request, *requests) {
        // A disabled trace may have lines in the ring still.
        memory->has_traces |= request->kind == TS_GATE_TRACE;
        if (!request->is_enabled)
            continue;
        if (request->launches.given)
            plan_calls(memory, request, count);
        if (request->kind == TS_GATE_WRITE && request->space == TS_GLOBAL && request->size)
            add_watch(memory, request);
    }
    show_trouble(memory);
}
