// One pass over the line tables collects the rows that belong to a line, either as their own or as
// that of a call that they were inlined through. Rows with the same function and the same callers
// form one copy of the line. Each copy starts at its lowest address, and again inside each loop
// that this address was hoisted out of.
#include "symbols/line_code.h"

#include "base/map.h"
#include "base/text.h"
#include "code/lines.h"
#include "code/sass.h"
#include "modules/modules.h"
#include "tilescope/session.h"

#include <string.h>

typedef struct {
    uint64_t start, end;
} range;

// One copy of the line: a function has as many as it has inlined calls of the line's own function.
typedef struct {
    const cuda_function *function;
    const char *callers;
    uint64_t first;
    TS_LIST(range) rows;
} copy;

typedef struct {
    const char *file;
    uint32_t line;
    bool exists; // Perhaps only in functions that are not loaded.
    TS_LIST(copy) copies;
    range *latest; // The next row ends it.
} line_code;

// By the arguments of look_up.
TS_DEFINE_PART(ts_map, known_lines, &ts_this_session()->code)

static ts_arena *memory(void) {
    return &ts_this_session()->code.memory;
}

// As in the debugger, a relative name is the end of a path. An absolute one may have been remapped.
static bool is_file(const cuda_line_row *row, const char *wanted) {
    if (!ts_equal(basename(row->file), basename(wanted)))
        return false;
    const char *path = ts_format("/%s/%s", row->directory, row->file);
    size_t length = strlen(path), ending = strlen(wanted);
    return *wanted == '/' || (ending < length && path[length - ending - 1] == '/' &&
                              ts_equal(path + length - ending, wanted));
}

static copy *copy_of(line_code *code, const cuda_function *function, const cuda_line_row *link) {
    ts_text callers = {0};
    while ((link = link->caller))
        ts_addf(&callers, "%s:%u\n", link->file, link->line);
    TS_EACH (each, code->copies)
        if (each->function == function && ts_equal(each->callers, ts_string(&callers)))
            return each;
    copy *added = TS_PUSH(memory(), code->copies);
    *added = (copy){function, ts_keep(memory(), ts_string(&callers)), UINT64_MAX};
    return added;
}

static void collect(const cuda_line_row *row, void *context) {
    line_code *code = context;
    if (code->latest)
        code->latest->end = row->address;
    code->latest = NULL;
    const cuda_line_row *link = row->ends_sequence ? NULL : row;
    while (link && (link->line != code->line || !is_file(link, code->file)))
        link = link->caller;
    code->exists |= link != NULL;
    const cuda_function *function = link ? cuda_function_at(row->address) : NULL;
    if (!function)
        return;
    copy *found = copy_of(code, function, link);
    found->first = TS_MIN(found->first, row->address);
    code->latest = TS_PUSH(memory(), found->rows);
    *code->latest = (range){row->address, row->address};
}

static ts_error look_up(const char *file, uint32_t line, bool only_optimised,
                        const line_code **found) {
    const char *name = ts_format("%d %s:%u", only_optimised, file, line);
    TS_TRY(cuda_load_modules());
    line_code **known = (line_code **)ts_map_at(memory(), known_lines(), name, strlen(name));
    if (!*known) {
        line_code code = {file, line};
        cuda_modules modules;
        TS_TRY(cuda_loaded_modules(&modules));
        TS_EACH (module, modules)
            if (!only_optimised || cuda_is_optimised(*module))
                cuda_each_line((*module)->lines, (*module)->strings, collect, &code);
        *known = ts_copy(memory(), &code, sizeof code);
    }
    *found = *known;
    return NULL;
}

static bool covers(const copy *owner, uint64_t address) {
    TS_EACH (row, owner->rows)
        if (address == row->start || (address > row->start && address < row->end))
            return true;
    return false;
}

// The debugger moves a function's opening line past the prologue, which is what the user wants.
static bool belongs_to(const copy *owner, uint64_t address) {
    return covers(owner, address) ||
           (owner->first == owner->function->start && cuda_function_at(address) == owner->function);
}

// The line's first instruction may have been hoisted out of a loop, where a stop would miss every
// round. So each loop that holds the line, and is not the line's own, gets its first one too.
static void add_starts(const copy *owner, ts_addresses *starts) {
    *TS_PUSH(ts_scratch, *starts) = owner->first;
    CUDA_EACH_ADDRESS (pc, owner->first, owner->function->end) {
        cuda_instruction branch = cuda_decode_own(owner->function, pc);
        if (branch.kind != CUDA_BRANCH || !branch.is_conditional || branch.target > pc ||
            branch.target <= starts->items[starts->count - 1] || covers(owner, pc))
            continue;
        uint64_t first = pc;
        TS_EACH (row, owner->rows)
            if (row->start >= branch.target)
                first = TS_MIN(first, row->start);
        if (first < pc)
            *TS_PUSH(ts_scratch, *starts) = first;
    }
}

ts_error ts_correct_optimised_line(const char *file, uint32_t line, ts_addresses *addresses) {
    const line_code *code;
    TS_TRY(look_up(file, line, true, &code));
    if (!code->exists)
        return ts_fail(TS_ERROR_NOT_FOUND, "No optimised code has line %u of %s.", line, file);
    ts_addresses right = {0};
    TS_EACH (address, *addresses) {
        const cuda_function *function = cuda_function_at(*address);
        bool is_right = !function || !cuda_is_optimised(function->module);
        TS_EACH (each, code->copies)
            is_right |= belongs_to(each, *address);
        if (is_right)
            *TS_PUSH(ts_scratch, right) = *address;
    }
    TS_EACH (each, code->copies) {
        bool is_covered = false;
        TS_EACH (address, right)
            is_covered |= belongs_to(each, *address);
        if (!is_covered)
            add_starts(each, &right);
    }
    *addresses = right;
    return NULL;
}

ts_error ts_find_line_starts(const char *file, uint32_t line, ts_addresses *starts) {
    const line_code *code;
    TS_TRY(look_up(file, line, false, &code));
    TS_EACH (each, code->copies)
        add_starts(each, starts);
    return NULL;
}
