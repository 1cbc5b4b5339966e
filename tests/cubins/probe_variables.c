// Prints what can be found at the first address of each line of a loaded -G cubin: the frame, and
// each variable that has a location there. Usage: probe_variables CUBIN [assigned]
// With `assigned` it leaves out a register whose range only begins there, as it may have no value.
#include "base/entry.h"
#include "code/call_frames.h"
#include "code/debug_entries.h"
#include "code/elf.h"
#include "code/lines.h"
#include "code/register_map.h"

#include <stdio.h>
#include <stdlib.h>

enum { OP_REGISTER = 0x90, INSTRUCTION_SIZE = 16 };

typedef struct {
    uint64_t low, high, offset; // Its scope, and its place in .debug_info.
    cuda_debug_entry entry;
} variable;

typedef struct {
    cuda_cubin *cubin;
    TS_LIST(variable) variables;
    ts_map seen;
    uint64_t before; // A register must also be mapped so many bytes earlier.
} survey;

static void list_variables(survey *own, cuda_debug_unit *unit) {
    TS_LIST(variable) outer = {0};
    variable scope = {0};
    while (cuda_has_more(&unit->body)) {
        scope.offset = unit->body.at - unit->section.bytes - unit->start;
        cuda_debug_entry entry = scope.entry = cuda_take_debug_entry(unit, &unit->body);
        if (entry.location.form && entry.tag != CUDA_TAG_MEMBER && entry.tag != CUDA_TAG_BASE_CLASS)
            *TS_PUSH(ts_scratch, own->variables) = scope;
        if (!entry.tag && outer.count)
            scope = outer.items[--outer.count];
        if (entry.has_children) {
            *TS_PUSH(ts_scratch, outer) = scope;
            scope = (variable){entry.low, entry.high};
        }
    }
}

static cuda_reader expression_at(const cuda_module *module, cuda_attribute location, uint64_t pc) {
    if (location.form == CUDA_BLOCK)
        return location.block;
    cuda_reader list = cuda_read_section(cuda_bytes_named(module->elf, ".debug_loc"));
    cuda_take_part(&list, location.number);
    for (;;) {
        uint64_t low = cuda_take_fixed(&list, 8), high = cuda_take_fixed(&list, 8);
        if (!low && !high)
            return (cuda_reader){0};
        cuda_reader expression = cuda_take_part(&list, cuda_take_fixed(&list, 2));
        if (pc >= low && pc < high)
            return expression;
    }
}

static bool is_mapped(const cuda_function *function, const char *name, uint64_t pc) {
    cuda_piece pieces[2];
    return cuda_map_register(function, name, pc, pieces) && pieces[0].storage != CUDA_NOWHERE;
}

static bool has_location(const cuda_function *function, cuda_attribute location, uint64_t pc,
                         uint64_t before) {
    cuda_reader expression = expression_at(function->module, location, pc);
    if (cuda_take_fixed(&expression, 1) != OP_REGISTER)
        return !expression.failed;
    char name[9] = {0}; // The register's number is its name, backwards.
    char *first = name + 8;
    for (uint64_t number = cuda_take_leb128(&expression, false); number; number >>= 8)
        *--first = (char)number;
    return is_mapped(function, first, pc) && is_mapped(function, first, pc - before);
}

static void print_line(const cuda_line_row *row, void *context) {
    survey *own = context;
    uint64_t pc = row->address;
    const cuda_function *function = row->ends_sequence ? NULL : cuda_function_in(own->cubin, pc);
    if (!function || !row->line)
        return;
    const char *place = ts_format("%s %s:%u", function->symbol, row->file, row->line);
    void **seen = ts_map_at(ts_scratch, &own->seen, place, strlen(place));
    if (*seen)
        return;
    *seen = own;
    cuda_frame_layout layout;
    if (cuda_layout_at(function, pc, &layout) && !layout.is_lost_to_debugger)
        printf("%s frame\n", place);
    TS_EACH (each, own->variables)
        if (pc >= each->low && pc < each->high &&
            has_location(function, each->entry.location, pc, own->before))
            printf("%s %s %lx\n", place, each->entry.name ?: "inlined", each->offset);
}

static void print_module(void *context) {
    char **words = context;
    survey own = {.before = words[2] ? INSTRUCTION_SIZE : 0};
    if (cuda_open_cubin(ts_this_entry(), words[1], &own.cubin) || !own.cubin)
        exit(EXIT_FAILURE);
    const cuda_module *module = cuda_module_of(own.cubin);
    cuda_reader all = cuda_read_section(module->debug_info);
    cuda_debug_unit unit;
    while (cuda_has_more(&all) &&
           cuda_take_debug_unit(ts_scratch, module->debug_info, module->abbreviations, &all, &unit))
        list_variables(&own, &unit);
    if (!cuda_each_line(module->lines, module->strings, print_line, &own))
        exit(EXIT_FAILURE);
}

int main(int count, char **arguments) {
    return count > 1 && ts_enter(print_module, arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
}
