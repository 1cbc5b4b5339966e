#include "targets/cuda/line_code.h"

#include "base/map.h"
#include "base/text.h"
#include "targets/cuda/lines.h"

#include <string.h>

// One copy of the line: a function has as many as it has inlined calls of the line's own function.
typedef struct {
    const cuda_function *function;
    const char *callers;
    uint64_t first;
    ts_addresses rows;
} copy;

typedef struct {
    const char *file;
    uint32_t line;
    bool exists; // Perhaps only in functions that are not loaded.
    TS_LIST(copy) copies;
} line_code;

static struct {
    ts_arena memory;
    ts_map by_name;
} known;

void cuda_forget_line_code(void) {
    ts_arena_clear(&known.memory);
    known.by_name = (ts_map){0};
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
    copy *added = TS_PUSH(&known.memory, code->copies);
    *added = (copy){function, ts_keep(&known.memory, ts_string(&callers)), UINT64_MAX};
    return added;
}

static void collect(const cuda_line_row *row, void *context) {
    line_code *code = context;
    const cuda_line_row *link = row->ends_sequence ? NULL : row;
    while (link && (link->line != code->line || !is_file(link, code->file)))
        link = link->caller;
    code->exists |= link != NULL;
    const cuda_function *function = link ? cuda_function_at(row->address) : NULL;
    if (!function)
        return;
    copy *found = copy_of(code, function, link);
    found->first = TS_MIN(found->first, row->address);
    *TS_PUSH(&known.memory, found->rows) = row->address;
}

static const line_code *look_up(const char *file, uint32_t line) {
    const char *name = ts_format("%s:%u", file, line);
    line_code **place = (line_code **)ts_map_at(&known.memory, &known.by_name, name, strlen(name));
    if (*place)
        return *place;
    line_code code = {file, line};
    cuda_modules modules = cuda_loaded_modules();
    TS_EACH (module, modules)
        if (cuda_is_optimised(*module))
            cuda_each_line((*module)->lines, (*module)->strings, collect, &code);
    return *place = ts_copy(&known.memory, &code, sizeof code);
}

// The debugger moves a function's opening line past the prologue, which is what the user wants.
static bool belongs_to(const copy *owner, uint64_t address) {
    return ts_addresses_have(&owner->rows, address) ||
           (owner->first == owner->function->start && cuda_function_at(address) == owner->function);
}

bool cuda_correct_line(const char *file, uint32_t line, ts_addresses *addresses) {
    const line_code *code = look_up(file, line);
    if (!code->exists)
        return false;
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
            *TS_PUSH(ts_scratch, right) = each->first;
    }
    *addresses = right;
    return true;
}
