// Compiles conditions and columns at a line of some PTX, with no debugger.
// Usage: probe_conditions PTX. Each line of input is a request, in fields that end with tabs: a
// ts_gate_kind, a source line (0 for all instructions), the function of --in, the condition, and
// the columns. A dash is none. Each answer is a line of JSON. `$value` is a float in %ts_stored.
#include "base/entry.h"
#include "base/system.h"
#include "expr/to_ptx.h"
#include "expr/tree.h"
#include "symbols/cubins.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_text(const char *key, const char *text) {
    printf(", \"%s\": %s", key, text ? "\"" : "null");
    for (const char *at = text; at && *at; at++)
        printf(*at == '\n' ? "\\n" : "%c", *at);
    printf("%s", text ? "\"" : "");
}

static void answer(const ts_gate_place *place, const ts_gate_expressions *expressions) {
    ts_gate_code code;
    if (ts_compile_for_gate(ts_scratch, place, expressions, &code))
        exit(1);
    printf("{\"offset\": %u, \"is_exact\": %d, \"reads_memory\": %d",
           place->function->statements.items[place->statement].begin, code.is_exact,
           code.reads_memory);
    print_text("condition", code.condition);
    print_text("columns", code.columns);
    const ts_gate_layout *layout = code.layout;
    if (layout && layout->count) {
        const ts_type *type = layout->items->type;
        printf(", \"size\": %lu, \"is_float\": %d", type->size, type->kind == TS_FLOAT);
        print_text("type", type->name);
        print_text("missing", layout->items->missing);
        print_text("undecided", layout->undecided);
        print_text("unit", layout->unit);
    }
    puts("}");
}

static const char *unless_dash(const char *field) {
    return ts_equal(field, "-") ? NULL : field;
}

static void answer_request(const ts_ptx_module *module, ts_strings fields) {
    ts_gate_expressions expressions = {unless_dash(fields.items[3]),
                                       {fields.items + 4, fields.count - 4},
                                       unless_dash(fields.items[2]),
                                       &ts_float,
                                       strtoul(fields.items[0], NULL, 10)};
    uint32_t line = strtoul(fields.items[1], NULL, 10);
    uint32_t source = 0;
    TS_EACH (file, module->files)
        source = ts_equal(strrchr(file->path, '.'), ".cu") ? file->number : source;
    TS_EACH (function, module->functions)
        TS_EACH (each, function->statements) {
            bool is_on_line = each->location.line == line && each->location.file == source;
            if (each->kind != TS_PTX_INSTRUCTION || (line && !is_on_line))
                continue;
            size_t statement = each - function->statements.items;
            answer(&(ts_gate_place){module, function, statement, "%ts_stored", 4}, &expressions);
            if (line)
                return;
        }
}

static void answer_all(void *path) {
    const char *text;
    ts_ptx_module module;
    ts_use_cubins((ts_paths){0});
    if (ts_read_text_file(path, &text) || ts_parse_ptx(ts_scratch, text, strlen(text), &module))
        exit(1);
    for (char request[8192]; fgets(request, sizeof request, stdin);)
        answer_request(&module, ts_split(request, "\t\n"));
}

int main(int count, char **arguments) {
    return count != 2 || !ts_enter(answer_all, arguments[1]);
}
