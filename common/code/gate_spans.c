// The labels in the cubin's PTX say which lines are a gate's, and `.nv_debug_line_sass` says which
// line each address came from. ptxas gives no row to the moves and reconvergence marks that it adds
// between two instructions, so they count with the instruction before them. In optimised code it
// also interleaves and moves blocks, and a gate can have many spans. With -G it has one.
#include "code/gate_spans.h"

#include "base/text.h"
#include "code/lines.h"
#include "code/reader.h"

#include <stdlib.h>

static const cuda_gate in_function = {0};

typedef struct {
    cuda_gate *gate;
    uint32_t first_line; // The lowest that has a row so far.
    uint32_t end_line;
} site;

// It lasts until the next one. Outside a site, only the gates' functions have a `gate`.
typedef struct {
    uint32_t line;
    site *site;
    const cuda_gate *gate;
} line_span;

typedef TS_LIST(line_span) line_spans;

typedef struct {
    const cuda_module *module;
    ts_arena *temporary;
    line_spans *texts; // As the module's.
    const char *file;
    line_spans lines; // Of `file`.
    site *open;       // With -G, the site whose end has not been reached.
    const cuda_gate *latest;
    bool is_in_sequence;
} reader;

static bool begins_function(const char *line) {
    static const char *const linkages[] = {".visible", ".weak", ".extern"};
    for (size_t index = 0; index < TS_COUNT(linkages); index++)
        if (ts_starts_with(line, linkages[index]))
            line = ts_skip_space(line + strlen(linkages[index]));
    return ts_starts_with(line, ".func") || ts_starts_with(line, ".entry");
}

static site *begin_site(reader *state, const char *number) {
    char *kind;
    site *begun = TS_NEW(state->temporary, site, 1);
    *begun = (site){TS_NEW(state->module->memory, cuda_gate, 1), UINT32_MAX, UINT32_MAX};
    begun->gate->number = strtoul(number, &kind, 10);
    begun->gate->kind = *kind;
    return begun;
}

static line_spans read_text(reader *state, cuda_section section) {
    line_spans spans = {0};
    TS_PUSH(state->temporary, spans);
    cuda_reader text = cuda_read_section(section);
    for (uint32_t number = 1; cuda_has_more(&text); number++) {
        const char *line = ts_skip_space(cuda_take_string(&text));
        line_span next = {number};
        site *open = spans.items[spans.count - 1].site;
        if (*line == '$' && ts_starts_with(line, CUDA_GATE_BEGIN)) {
            next.site = begin_site(state, line + strlen(CUDA_GATE_BEGIN));
            next.gate = next.site->gate;
        } else if (*line == '.' && begins_function(line)) {
            next.gate = strstr(line, CUDA_GATE_PREFIX) ? &in_function : NULL;
        } else if (*line != '$' || !ts_starts_with(line, CUDA_GATE_END)) {
            continue;
        }
        if (open)
            open->end_line = number;
        *TS_PUSH(state->temporary, spans) = next;
    }
    return spans;
}

static line_span span_of_row(reader *state, const cuda_line_row *row) {
    if (row->file != state->file) {
        const cuda_named_section *text =
            cuda_ptx_text_named(state->module, state->file = row->file);
        state->lines = text ? state->texts[text - state->module->ptx_texts.items] : (line_spans){0};
    }
    size_t before = TS_COUNT_LEADING(each, state->lines, each->line <= row->line);
    return state->lines.count ? state->lines.items[before ? before - 1 : 0] : (line_span){0};
}

static void add_span(reader *state, uint64_t address, const cuda_gate *gate) {
    cuda_gate_spans *into = state->module->gates;
    if (gate == state->latest)
        return;
    // Of two rows at one address, the first has no code.
    if (state->is_in_sequence && into->spans.count &&
        into->spans.items[into->spans.count - 1].address == address)
        into->spans.items[into->spans.count - 1].gate = gate;
    else
        *TS_PUSH(state->module->memory, into->spans) = (cuda_gate_span){address, gate};
    state->latest = gate;
}

static void visit_row(const cuda_line_row *row, void *context) {
    reader *state = context;
    if (state->open) {
        if (row->line < state->open->end_line && !row->ends_sequence)
            return;
        state->open->gate->end = row->address;
        state->open = NULL;
    }
    line_span span = row->ends_sequence ? (line_span){0} : span_of_row(state, row);
    add_span(state, row->address, span.gate);
    state->is_in_sequence = !row->ends_sequence;
    if (!span.site || row->line >= span.site->first_line)
        return;
    span.site->first_line = row->line;
    span.site->gate->begin = row->address;
    if (!cuda_is_optimised(state->module))
        state->open = span.site;
}

// Where one function ends and the next begins, the beginning counts.
static int span_order(const void *a, const void *b) {
    const cuda_gate_span *left = a, *right = b;
    return TS_ORDER(left->address, right->address) ?: TS_ORDER(!!left->gate, !!right->gate);
}

static void read_spans(const cuda_module *module) {
    reader state = {module, ts_arena_child(ts_scratch)};
    state.texts = TS_NEW(state.temporary, line_spans, module->ptx_texts.count);
    for (size_t index = 0; index < module->ptx_texts.count; index++)
        state.texts[index] = read_text(&state, module->ptx_texts.items[index].section);
    *module->gates = (cuda_gate_spans){0};
    cuda_each_line(module->ptx_lines, (cuda_section){0}, visit_row, &state);
    TS_SORT(module->gates->spans, span_order);
    module->gates->is_read = true;
    ts_arena_clear(state.temporary);
}

const cuda_gate *cuda_gate_at(const cuda_function *function, uint64_t pc) {
    if (!function || !function->module->gates || pc < function->start || pc >= function->end)
        return NULL;
    if (cuda_is_gate_function(function))
        return &in_function;
    const cuda_gate_spans *known = function->module->gates;
    if (!known->is_read)
        read_spans(function->module);
    size_t low = TS_COUNT_LEADING(each, known->spans, each->address <= pc);
    return low ? known->spans.items[low - 1].gate : NULL;
}

static bool is_named(const cuda_function *function, const char *prefix) {
    if (!function || !function->module->gates)
        return false;
    // Optimised code has a copy of a function for each kernel, named $KERNEL$FUNCTION.
    const char *symbol = function->symbol;
    return ts_starts_with(*symbol == '$' ? strrchr(symbol, '$') + 1 : symbol, prefix);
}

bool cuda_is_gate_function(const cuda_function *function) {
    return is_named(function, CUDA_GATE_PREFIX);
}

bool cuda_may_serve_gate(const cuda_function *function) {
    return cuda_is_gate_function(function) || is_named(function, "__cuda_");
}
