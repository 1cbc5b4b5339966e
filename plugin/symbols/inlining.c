#include "symbols/inlining.h"

#include "base/map.h"
#include "base/text.h"
#include "code/inlined_calls.h"
#include "code/lines.h"
#include "tilescope/session.h"

typedef struct {
    uint64_t address;
    ts_frames frames;
} stretch;

// The stretches of one function, in the table's order.
typedef struct {
    const cuda_function *function;
    TS_LIST(stretch) stretches;
    cuda_inlined_calls calls; // With -G.
} function_lines;

// By the function's address.
TS_DEFINE_PART(ts_map, known_functions, &ts_this_stop()->owner)

static const char *path_of(const char *directory, const char *file) {
    return *directory && *file != '/' ? ts_format("%s/%s", directory, file) : file;
}

static void collect(const cuda_line_row *row, void *context) {
    function_lines *lines = context;
    if (row->ends_sequence || row->address < lines->function->start ||
        row->address >= lines->function->end)
        return;
    ts_frames frames = {0};
    for (const cuda_line_row *link = row; link; link = link->caller)
        *TS_PUSH(ts_scratch, frames) =
            (ts_frame){link->inlined, path_of(link->directory, link->file), link->line};
    *TS_PUSH(ts_scratch, lines->stretches) = (stretch){row->address, frames};
}

static ts_error read_lines(const cuda_function *function, const function_lines **lines) {
    function_lines **known = (function_lines **)ts_map_at(
        &ts_this_stop()->owner.memory, known_functions(), &function->start, sizeof function->start);
    if (!*known) {
        const cuda_module *module = function->module;
        function_lines read = {function};
        cuda_each_line(module->lines, module->strings, collect, &read);
        if (!cuda_is_optimised(module) && !cuda_find_inlined_calls(function, &read.calls))
            return ts_fail(TS_ERROR_UNSUPPORTED, "Tilescope cannot read the debug info of %s.",
                           function->symbol);
        *known = ts_copy(ts_scratch, &read, sizeof read);
    }
    *lines = *known;
    return NULL;
}

ts_error ts_inline_chain(const cuda_function *function, uint64_t pc, ts_frames *frames) {
    const function_lines *lines;
    TS_TRY(read_lines(function, &lines));
    const stretch *found = NULL;
    TS_EACH (each, lines->stretches)
        if (each->address <= pc && (!found || each->address >= found->address))
            found = each;
    ts_frames chain = found ? found->frames : (ts_frames){0};
    *frames = (ts_frames){0};
    TS_EACH (frame, chain)
        *TS_PUSH(ts_scratch, *frames) = *frame;
    if (!frames->items)
        (void)TS_PUSH(ts_scratch, *frames);
    for (size_t index = lines->calls.count; chain.count <= 1 && index--;) {
        const cuda_inlined_call *call = &lines->calls.items[index];
        if (pc < call->start || pc >= call->end)
            continue;
        frames->items[frames->count - 1].function = call->symbol;
        *TS_PUSH(ts_scratch, *frames) =
            (ts_frame){NULL, path_of(call->directory, call->file), call->line};
    }
    frames->items[frames->count - 1].function = function->symbol;
    return NULL;
}

// With -G, the closing brace has code too.
static bool is_one_statement(const function_lines *lines, uint64_t pc, size_t level) {
    const cuda_inlined_call *own = NULL, *past = lines->calls.items + lines->calls.count;
    for (const cuda_inlined_call *call = past; !own && call-- > lines->calls.items;)
        if (pc >= call->start && pc < call->end && !level--)
            own = call;
    uint32_t first = UINT32_MAX, last = 0;
    TS_EACH (each, lines->stretches) {
        bool is_own = own && each->address >= own->start && each->address < own->end;
        for (const cuda_inlined_call *inner = own; is_own && ++inner < past;)
            is_own = each->address < inner->start || each->address >= inner->end;
        first = is_own ? TS_MIN(first, each->frames.items->line) : first;
        last = is_own ? TS_MAX(last, each->frames.items->line) : last;
    }
    return first <= last && last - first <= 1;
}

ts_error ts_is_inlined_line(const cuda_function *function, uint64_t pc, size_t level,
                            bool *answer) {
    const function_lines *lines;
    ts_frames chain;
    TS_TRY(read_lines(function, &lines));
    TS_TRY(ts_inline_chain(function, pc, &chain));
    *answer = level + 1 < chain.count;
    if (*answer && lines->calls.count)
        *answer = is_one_statement(lines, pc, level);
    else if (*answer)
        TS_EACH (each, lines->stretches)
            TS_EACH (frame, each->frames)
                *answer &= frame->line == chain.items[level].line ||
                           !ts_equal(frame->function, chain.items[level].function);
    return NULL;
}
