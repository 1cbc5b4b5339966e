#include "gates/wishes.h"

#include <string.h>

static const char *skip_dots(const char *path) {
    while (ts_starts_with(path, "./") || ts_starts_with(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

static bool ends_path(const char *path, const char *end) {
    size_t length = strlen(path), tail = strlen(end = skip_dots(end));
    return tail <= length && ts_equal(path + length - tail, end) &&
           (tail == length || path[length - tail - 1] == '/');
}

static bool is_wished_file(const ts_located_wish *wish, uint32_t number) {
    TS_EACH (file, wish->files)
        if (*file == number)
            return true;
    return false;
}

bool ts_is_wished_line(const ts_located_wish *wish, ts_ptx_location location) {
    return location.line && location.line == wish->line && is_wished_file(wish, location.file);
}

// The first line with code, from the wish's own on, in a function that begins no later. Or 0.
static uint32_t line_with_code(const ts_ptx_module *module, const ts_located_wish *wish) {
    uint32_t wanted = wish->wish->line, best = UINT32_MAX;
    TS_EACH (function, module->functions) {
        uint32_t next = UINT32_MAX;
        bool has_begun = false;
        TS_EACH (statement, function->statements) {
            const ts_ptx_location both[] = {statement->location, statement->inlined_at};
            for (size_t i = 0; statement->kind == TS_PTX_LOC && i < TS_COUNT(both); i++) {
                if (!both[i].line || !is_wished_file(wish, both[i].file))
                    continue;
                has_begun |= both[i].line <= wanted;
                next = both[i].line >= wanted ? TS_MIN(next, both[i].line) : next;
            }
        }
        best = has_begun ? TS_MIN(best, next) : best;
    }
    return best == UINT32_MAX ? 0 : best;
}

ts_located_wishes ts_locate_wishes(const ts_ptx_module *module, const ts_gate_plan *plan) {
    ts_located_wishes wishes = {0};
    TS_EACH (wish, plan->wishes) {
        if (wish->kind != TS_GATE_BREAK && wish->kind != TS_GATE_TRACE)
            continue;
        ts_located_wish *located = TS_PUSH(ts_scratch, wishes);
        located->wish = wish;
        if (!wish->line)
            continue;
        TS_EACH (file, module->files)
            if (!wish->file || ends_path(file->path, wish->file) ||
                ends_path(wish->file, file->path))
                *TS_PUSH(ts_scratch, located->files) = file->number;
        located->line = located->files.count ? line_with_code(module, located) : 0;
    }
    return wishes;
}

// Compares the last identifier of a name such as `ns::scale<float>(float *)` with the one that a
// mangled name has in that place. Overloads and instances of a template all match.
static bool names_function(const char *name, const char *symbol) {
    if (ts_equal(name, symbol))
        return true;
    const char *start = name, *end = name;
    int depth = 0;
    for (const char *at = name; *at && (depth || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        if (!depth && (*at == ':' || *at == ' '))
            start = at + 1;
        else if (!depth && *at != '>')
            end = at + 1;
    }
    if (end <= start || !ts_starts_with(symbol, "_Z"))
        return false;
    const char *mangled = ts_format("%d%.*s", (int)(end - start), (int)(end - start), start);
    if (symbol[2] != 'N')
        return ts_starts_with(symbol + 2 + (symbol[2] == 'L'), mangled);
    for (const char *at = symbol; (at = strstr(at + 1, mangled));)
        if (strspn(at + strlen(mangled), "BEI"))
            return true;
    return false;
}

bool ts_is_wished_function(const ts_located_wish *wish, const ts_ptx_function *function) {
    if (!wish->wish->line)
        return wish->wish->function && names_function(wish->wish->function, function->name);
    TS_EACH (statement, function->statements)
        if (statement->kind == TS_PTX_LOC)
            return ts_is_wished_line(wish, statement->location);
    return false;
}
