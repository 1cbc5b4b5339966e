// With -lineinfo, a .loc in inlined code names its function and the place of the call. That place
// has had a .loc of its own before, which tells whether it was inlined too.
#include "model/demangle.h"
#include "model/names.h"
#include "model/symbol_names.h"
#include "tools/translate/debug_state.h"

#include <ctype.h>
#include <stdlib.h>

// All the code of one call, or of the function itself.
typedef struct call {
    const char *symbol;
    ts_ptx_location place;
    struct call *caller;
    TS_LIST(struct call *) callees;
    TS_LIST(debug_run) runs;
    debug_call summary;
} call;

// Where the bytes after each label of the sections begin.
static void index_strings(debug_unit *unit) {
    const char *text = unit->unit->ptx.text;
    TS_EACH (section, unit->unit->ptx.sections) {
        const char *end = text + section->end;
        for (const char *at = text + section->begin; (at = memchr(at, ':', end - at)); at++) {
            const char *label = at;
            while (!isspace((unsigned char)label[-1]) && label[-1] != '{')
                label--;
            *ts_map_at(ts_scratch, &unit->labelled, label, at - label) = (void *)(at + 1);
        }
    }
    unit->has_labelled = true;
}

// The string that follows `function_name LABEL` or `function_name LABEL+OFFSET`, or NULL.
static const char *inlined_symbol(debug_unit *unit, const ts_ptx_statement *loc) {
    static const char KEY[] = "function_name";
    const char *text = unit->unit->ptx.text;
    const char *key = memmem(text + loc->begin, loc->end - loc->begin, KEY, strlen(KEY));
    if (!key)
        return NULL;
    if (!unit->has_labelled)
        index_strings(unit);
    const char *label = ts_skip_space(key + strlen(KEY));
    size_t length = strcspn(label, " \t+,");
    const char **known = (const char **)ts_map_at(ts_scratch, &unit->strings, label, length);
    char *next = *known ? NULL : *ts_map_at(ts_scratch, &unit->labelled, label, length);
    if (next) {
        ts_text string = {0};
        for (char letter = 1; letter;) {
            next += strspn(next, " \t\r\n,");
            next += ts_starts_with(next, ".b8") ? strlen(".b8") : 0;
            letter = (char)strtoul(next, &next, 0);
            ts_add_bytes(&string, &letter, 1);
        }
        *known = ts_string(&string);
    }
    size_t offset = label[length] == '+' ? strtoul(label + length + 1, NULL, 0) : 0;
    return *known && offset < strlen(*known) ? *known + offset : NULL;
}

static call *callee_of(call *caller, const char *symbol, ts_ptx_location place) {
    TS_EACH (each, caller->callees)
        if (!memcmp(&(*each)->place, &place, sizeof place) && ts_equal((*each)->symbol, symbol))
            return *each;
    call added = {symbol, place, caller};
    return *TS_PUSH(ts_scratch, caller->callees) = ts_copy(ts_scratch, &added, sizeof added);
}

// For each statement, and one more.
static call **calls_by_statement(debug_unit *unit, const ts_ptx_function *function, call *whole) {
    call **calls = TS_NEW(ts_scratch, call *, function->statements.count + 1), *current = whole;
    ts_map by_place = {0};
    TS_EACH (statement, function->statements) {
        if (statement->kind == TS_PTX_LOC && statement->location.line) {
            ts_ptx_location place = statement->inlined_at;
            call *caller = *ts_map_at(ts_scratch, &by_place, &place, sizeof place) ?: whole;
            // As in the line table, what is inlined from CUDA's headers counts as its caller.
            const translated_file *file = translate_file(unit->unit, statement->location.file);
            bool is_library = place.line && file && file->is_library;
            const char *symbol = place.line && !is_library ? inlined_symbol(unit, statement) : NULL;
            current = is_library ? caller : symbol ? callee_of(caller, symbol, place) : whole;
            *ts_map_at(ts_scratch, &by_place, &statement->location, sizeof place) = current;
        }
        calls[statement - function->statements.items] = current;
    }
    calls[function->statements.count] = current;
    return calls;
}

static const debug_call *summary_of(const debug_unit *unit, call *it) {
    if (!it->summary.symbol)
        it->summary = (debug_call){it->symbol,
                                   {translate_file(unit->unit, it->place.file), it->place.line},
                                   it->caller ? summary_of(unit, it->caller) : NULL};
    return &it->summary;
}

const debug_call **debug_inlined_calls(debug_unit *unit, const ts_ptx_function *function) {
    call *whole = ts_copy(ts_scratch, &(call){function->name}, sizeof *whole);
    call **calls = calls_by_statement(unit, function, whole);
    const debug_call **all = TS_NEW(ts_scratch, const debug_call *, function->statements.count + 1);
    for (size_t index = 0; index <= function->statements.count; index++)
        all[index] = summary_of(unit, calls[index]);
    return all;
}

static void find_calls(const debug_function *function, call *whole) {
    call **calls = calls_by_statement(function->unit, function->ptx, whole);
    size_t past = 0;
    TS_EACH (statement, function->ptx->statements) {
        size_t index = statement - function->ptx->statements.items;
        if (statement->kind != TS_PTX_INSTRUCTION)
            continue;
        for (call *each = calls[index]; each; each = each->caller)
            if (each->runs.count && each->runs.items[each->runs.count - 1].past == past)
                each->runs.items[each->runs.count - 1].past = index + 1;
            else
                *TS_PUSH(ts_scratch, each->runs) = (debug_run){index, index + 1};
        past = index + 1;
    }
}

static void add_names(dwarf_writer *writer, const char *symbol) {
    const char *whole = ts_function_name(ts_demangle(symbol, TS_WITHOUT_RESULT));
    const char *own = strstr(whole, ts_unqualified(ts_plain_name(symbol)));
    bool is_static = strstr(symbol, "_INTERNAL_");
    dwarf_string(writer, DW_AT_name, own && !is_static ? own : whole);
    if (!is_static)
        dwarf_string(writer, DW_AT_linkage_name, symbol);
}

static void write_origins(dwarf_writer *writer, debug_unit *unit, const call *caller) {
    TS_EACH (each, caller->callees) {
        const char *symbol = (*each)->symbol;
        const char **label =
            (const char **)ts_map_at(ts_scratch, &unit->origins, symbol, strlen(symbol));
        if (!*label) {
            *label = ts_format(".Ldebug_origin%zu", writer->entries.length);
            dwarf_begin(writer, CUDA_TAG_FUNCTION, *label);
            add_names(writer, symbol);
            dwarf_number(writer, DW_AT_inline, 1);
            dwarf_end(writer, false);
        }
        write_origins(writer, unit, *each);
    }
}

static void write_callees(dwarf_writer *writer, const debug_function *function,
                          const call *caller) {
    TS_EACH (each, caller->callees) {
        const call *callee = *each;
        dwarf_ranges ranges = {0};
        TS_EACH (run, callee->runs)
            *TS_PUSH(ts_scratch, ranges) = (dwarf_range){debug_label_at(function, run->first),
                                                         debug_label_at(function, run->past)};
        if (!ranges.count)
            continue;
        dwarf_begin(writer, CUDA_TAG_INLINED_CALL, NULL);
        dwarf_reference(writer, DW_AT_abstract_origin,
                        *ts_map_at(ts_scratch, &function->unit->origins, callee->symbol,
                                   strlen(callee->symbol)));
        dwarf_range_list(writer, ranges);
        dwarf_number(writer, DW_AT_call_file,
                     debug_file_number(function->unit, callee->place.file));
        dwarf_number(writer, DW_AT_call_line, callee->place.line);
        dwarf_end(writer, true);
        write_callees(writer, function, callee);
    }
    dwarf_end_children(writer);
}

void debug_write_inlining(dwarf_writer *writer, const debug_function *function) {
    call whole = {0};
    find_calls(function, &whole);
    write_origins(writer, function->unit, &whole);
    dwarf_begin(writer, CUDA_TAG_FUNCTION, NULL);
    add_names(writer, function->ptx->name);
    debug_add_code(writer, function);
    dwarf_end(writer, true);
    write_callees(writer, function, &whole);
}
