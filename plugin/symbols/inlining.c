#include "symbols/inlining.h"

#include "base/map.h"
#include "base/text.h"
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
} function_lines;

// By the function's address.
TS_DEFINE_PART(ts_map, known_functions, &ts_this_stop()->owner)

static void collect(const cuda_line_row *row, void *context) {
    function_lines *lines = context;
    if (row->ends_sequence || row->address < lines->function->start ||
        row->address >= lines->function->end)
        return;
    ts_frames frames = {0};
    for (const cuda_line_row *link = row; link; link = link->caller) {
        bool has_folder = *link->directory && *link->file != '/';
        *TS_PUSH(ts_scratch, frames) = (ts_frame){
            link->inlined,
            has_folder ? ts_format("%s/%s", link->directory, link->file) : link->file, link->line};
    }
    *TS_PUSH(ts_scratch, lines->stretches) = (stretch){row->address, frames};
}

ts_frames ts_inline_chain(const cuda_function *function, uint64_t pc) {
    function_lines **lines = (function_lines **)ts_map_at(
        &ts_this_stop()->owner.memory, known_functions(), &function->start, sizeof function->start);
    if (!*lines) {
        function_lines read = {function};
        cuda_each_line(function->module->lines, function->module->strings, collect, &read);
        *lines = ts_copy(ts_scratch, &read, sizeof read);
    }
    const stretch *found = NULL;
    TS_EACH (each, (*lines)->stretches)
        if (each->address <= pc && (!found || each->address >= found->address))
            found = each;
    ts_frames chain = found ? found->frames : (ts_frames){&(ts_frame){0}, 1};
    ts_frames frames = {ts_copy(ts_scratch, chain.items, chain.count * sizeof(ts_frame)),
                        chain.count};
    frames.items[chain.count - 1].function = function->symbol;
    return frames;
}
