#include "symbols/cubins.h"

#include "base/text.h"
#include "modules/modules.h"
#include "symbols/inlining.h"
#include "symbols/line_code.h"
#include "symbols/linespec.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

TS_DEFINE_PART(ts_paths, given_cubins, &ts_this_session()->process)

void ts_use_cubins(ts_paths paths) {
    ts_session *session = ts_this_session();
    ts_end_owner(&session->code);
    ts_paths kept = {0};
    TS_EACH (path, paths)
        *TS_PUSH(&session->process.memory, kept) = ts_keep(&session->process.memory, *path);
    *given_cubins() = kept;
    ts_symbols = &ts_cubin_symbols;
}

static ts_error program_files(ts_paths *paths) {
    *paths = *given_cubins();
    return NULL;
}

static ts_error function_at(uint64_t pc, const cuda_function **function) {
    TS_TRY(cuda_load_modules());
    return cuda_find_function(pc, function);
}

static ts_error code_file(uint64_t pc, const char **path) {
    const cuda_function *function;
    TS_TRY(function_at(pc, &function));
    *path = function ? ts_keep(ts_scratch, function->module->path) : NULL;
    return NULL;
}

ts_error ts_is_optimised_code(uint64_t pc, bool *is_optimised) {
    const cuda_function *function;
    TS_TRY(function_at(pc, &function));
    *is_optimised = function && cuda_is_optimised(function->module);
    return NULL;
}

// In optimised code a device function's symbol is "$kernel$function".
static const char *own_symbol(const char *symbol) {
    return symbol && *symbol == '$' ? strrchr(symbol, '$') + 1 : symbol;
}

ts_error ts_source_name(const char *symbol, const char **name) {
    const char *demangled = *name = own_symbol(symbol);
    if (!*name || !ts_starts_with(*name, "_Z"))
        return NULL;
    ts_error error = ts_symbols->demangle(*name, &demangled);
    if (!error)
        *name = demangled;
    return ts_except(error, TS_ERROR_UNSUPPORTED);
}

static ts_error no_debugger(const char *what) {
    return ts_fail(TS_ERROR_UNSUPPORTED, "Cubins alone cannot give %s. Use a debugger.", what);
}

// The names are copied, because code may be unloaded before the entry ends.
static ts_error describe(uint64_t pc, ts_frames *frames) {
    if (!pc)
        return no_debugger("a selected frame");
    const cuda_function *function;
    TS_TRY(function_at(pc, &function));
    if (!function)
        return ts_fail(TS_ERROR_NOT_FOUND, "No cubin has code at 0x%lx.", pc);
    TS_TRY(ts_inline_chain(function, pc, frames));
    TS_EACH (frame, *frames) {
        frame->pc = pc;
        frame->file = ts_keep(ts_scratch, frame->file);
        TS_TRY(ts_source_name(ts_keep(ts_scratch, frame->function), &frame->function));
    }
    return NULL;
}

static ts_error find_entries(const char *symbol, ts_addresses *entries) {
    cuda_modules modules;
    TS_TRY(cuda_loaded_modules(&modules));
    TS_EACH (module, modules)
        TS_EACH (function, (*module)->functions)
            if (ts_equal(own_symbol(function->symbol), symbol))
                *TS_PUSH(ts_scratch, *entries) = function->start;
    return NULL;
}

static ts_error resolve(const char *location, ts_addresses *addresses) {
    *addresses = (ts_addresses){0};
    ts_linespec place;
    TS_TRY(ts_parse_linespec(location, &place));
    if (place.kind == TS_AT_ADDRESS) {
        char *end;
        uint64_t address = strtoull(place.text, &end, 0);
        if (*end || end == place.text)
            return no_debugger("the value of an expression");
        *TS_PUSH(ts_scratch, *addresses) = address;
    } else if (place.kind == TS_AT_FUNCTION) {
        if (place.file)
            return no_debugger("the functions of one file");
        TS_TRY(find_entries(place.text, addresses));
    } else if (!place.file) {
        return no_debugger("a current file");
    } else if (place.line > 0 && place.line <= UINT32_MAX) {
        TS_TRY(ts_find_line_starts(place.file, place.line, addresses));
    }
    if (!addresses->count)
        return ts_fail(TS_ERROR_NOT_FOUND, "No cubin has code at %s.", ts_excerpt(location));
    return NULL;
}

static ts_error decode(const char *location, ts_frames *places) {
    *places = (ts_frames){0};
    ts_addresses addresses;
    TS_TRY(resolve(location, &addresses));
    TS_EACH (address, addresses) {
        ts_frames frames;
        TS_TRY(describe(*address, &frames));
        *TS_PUSH(ts_scratch, *places) = *frames.items;
    }
    return NULL;
}

// A line table has whole paths.
static ts_error source_path(const char *file, const char **path) {
    *path = file;
    return NULL;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

static ts_error locals(const ts_viewpoint *viewpoint, ts_paths *names) {
    (void)viewpoint;
    return no_debugger("variables");
}

static ts_error selected_function(const char **name) {
    return no_debugger("a selected frame");
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    return no_debugger("a thread's frames");
}

static ts_error is_local(ts_viewpoint viewpoint, const char *name, bool *answer) {
    return no_debugger("variables");
}

static ts_error variable(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *into) {
    return no_debugger("variables");
}

static ts_error check(ts_viewpoint viewpoint, const char *expression) {
    return no_debugger("the meaning of an expression");
}

static ts_error evaluate(ts_viewpoint viewpoint, const char *expression, ts_value *value) {
    return no_debugger("the value of an expression");
}

static ts_error find_type(ts_viewpoint viewpoint, const char *name, const ts_type **type) {
    return no_debugger("types");
}

static ts_error read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                            uint32_t size) {
    return no_debugger("memory");
}

static ts_error pointee(const ts_type *pointer, const ts_type **type) {
    return no_debugger("types");
}

static ts_error demangle(const char *symbol, const char **name) {
    return no_debugger("demangled names");
}

static ts_error disassemble(ts_slot slot, uint64_t pc, uint32_t count, const char **texts) {
    return no_debugger("the text of instructions");
}

static ts_error cursor(const char **location) {
    return no_debugger("a listed line");
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)

const ts_symbols_ops ts_cubin_symbols = {
    .locals = locals,
    .selected_function = selected_function,
    .frames = frames,
    .is_local = is_local,
    .variable = variable,
    .check = check,
    .evaluate = evaluate,
    .find_type = find_type,
    .read = read_memory,
    .pointee = pointee,
    .describe = describe,
    .demangle = demangle,
    .source_path = source_path,
    .disassemble = disassemble,
    .code_file = code_file,
    .cursor = cursor,
    .resolve = resolve,
    .decode = decode,
    .program_files = program_files,
};
