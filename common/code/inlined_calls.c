// Only the order of the entries in .debug_info matters here, so their tree is read as a flat list.
// An inlined call names its function by pointing at another entry.
#include "code/inlined_calls.h"

#include "code/debug_entries.h"
#include "code/lines.h"

enum { MOST_ORIGINS = 4 };

// NULL when it is in another unit, whose abbreviations differ.
static const char *symbol_of(cuda_debug_unit *own, cuda_debug_entry call) {
    for (int step = 0; step < MOST_ORIGINS && !call.symbol && call.origin > own->start; step++) {
        cuda_reader reader = {own->section.bytes, own->body.end};
        cuda_take_part(&reader, call.origin);
        call = cuda_take_debug_entry(own, &reader);
    }
    return call.symbol ?: call.name;
}

static bool read_unit(const cuda_function *function, cuda_debug_unit *own,
                      cuda_inlined_calls *calls) {
    const cuda_module *module = function->module;
    cuda_source_files files =
        cuda_files_of_table(module->lines, cuda_take_debug_entry(own, &own->body).line_table);
    while (cuda_has_more(&own->body)) {
        cuda_debug_entry each = cuda_take_debug_entry(own, &own->body);
        if (each.tag == CUDA_TAG_INLINED_CALL && each.has_ranges)
            return false;
        if (each.tag != CUDA_TAG_INLINED_CALL || each.low < function->start ||
            each.low >= function->end)
            continue;
        cuda_source_file file = cuda_file_numbered(files, each.file);
        *TS_PUSH(ts_scratch, *calls) = (cuda_inlined_call){
            each.low, each.high, symbol_of(own, each), file.directory, file.name, each.line};
    }
    return !own->body.failed;
}

bool cuda_find_inlined_calls(const cuda_function *function, cuda_inlined_calls *calls) {
    cuda_section section = function->module->debug_info;
    ts_arena *memory = ts_arena_child(ts_scratch);
    bool is_understood = true;
    for (cuda_reader all = cuda_read_section(section); is_understood && cuda_has_more(&all);) {
        cuda_debug_unit own;
        is_understood =
            cuda_take_debug_unit(memory, section, function->module->abbreviations, &all, &own) &&
            read_unit(function, &own, calls);
        ts_arena_clear(memory);
    }
    return is_understood;
}
