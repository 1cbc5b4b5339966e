#include "model/names.h"
#include "render/grid.h"

static const char *lines_text(const ts_stack_node *node) {
    ts_text text = {0};
    TS_EACH (line, node->lines) {
        bool same_file =
            text.length && line->place.line && ts_equal(line->place.file, line[-1].place.file);
        ts_addf(&text, "%s%s", text.length ? ", " : "",
                same_file ? ts_format(":%u", line->place.line) : ts_line_text(&line->place));
        if (node->lines.count > 1)
            ts_addf(&text, " (%lu)", line->count);
    }
    if (node->waiting)
        ts_addf(&text, "; %lu at a barrier", node->waiting);
    return ts_string(&text);
}

static void add_nodes(const ts_page *page, ts_table *table, const ts_stack_nodes *nodes,
                      const char *indent) {
    TS_EACH (node, *nodes) {
        bool is_last = node == nodes->items + nodes->count - 1;
        const char *name = page->shows_all && node->function
                               ? node->function
                               : ts_short_function(node->function, 32);
        ts_table_cell(table, node->has_focus ? "*" : "", ts_highlight);
        ts_table_cell(table, ts_format("%lu", node->count), NULL);
        ts_table_cell(table,
                      ts_format("%s%s%s%s", indent ?: "",
                                !indent   ? ""
                                : is_last ? "└ "
                                          : "├ ",
                                name, node->is_inlined ? " [inlined]" : ""),
                      node->has_focus ? ts_highlight : NULL);
        ts_table_cell(table, lines_text(node), NULL);
        add_nodes(page, table, &node->children,
                  !indent ? "" : ts_format("%s%s", indent, is_last ? "  " : "│ "));
    }
}

static void draw_tree(const ts_page *page, const ts_stack_nodes *nodes, const char *heading) {
    ts_table table = {0};
    ts_table_heading(&table, "", false);
    ts_table_heading(&table, "threads", true);
    ts_table_heading(&table, heading, false);
    ts_table_heading(&table, "lines", false);
    add_nodes(page, &table, nodes, NULL);
    if (nodes->count)
        ts_table_draw(page, &table);
}

void ts_stacks_text(const ts_page *page, const ts_stacks *stacks) {
    draw_tree(page, &stacks->callers, "called from");
    draw_tree(page, &stacks->roots, "function");
    if (!stacks->roots.count || stacks->threads.exited || stacks->threads.not_resident)
        ts_addf(page->text, "%s live, %lu exited, %lu not resident\n",
                ts_plural(stacks->threads.live, "thread"), stacks->threads.exited,
                stacks->threads.not_resident);
}

static void add_nodes_json(ts_json *json, const char *key, const ts_stack_nodes *nodes) {
    ts_json_open(json, key, '[');
    TS_EACH (node, *nodes) {
        ts_json_open(json, NULL, '{');
        ts_json_place(json, &node->lines.items->place);
        ts_json_count(json, "count", node->count);
        ts_json_bool(json, "inlined", node->is_inlined);
        ts_json_bool(json, "focused", node->has_focus);
        ts_json_open(json, "lines", '[');
        TS_EACH (line, node->lines) {
            ts_json_open(json, NULL, '{');
            ts_json_line(json, &line->place);
            ts_json_count(json, "count", line->count);
            ts_json_close(json, '}');
        }
        ts_json_close(json, ']');
        add_nodes_json(json, "children", &node->children);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

void ts_stacks_json(ts_json *json, const ts_stacks *stacks) {
    add_nodes_json(json, "roots", &stacks->roots);
    if (stacks->pivot)
        add_nodes_json(json, "callers", &stacks->callers);
    ts_json_count(json, "exited", stacks->threads.exited);
    ts_json_count(json, "not_resident", stacks->threads.not_resident);
}
