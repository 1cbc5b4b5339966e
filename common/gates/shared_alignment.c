#include "gates/shared_alignment.h"

#include <string.h>

enum { WIDEST_ACCESS = 16 };

static bool would_need_padding(ts_ptx_variables variables) {
    TS_EACH (variable, variables)
        if (ts_equal(variable->space, "shared") && ts_ptx_variable_size(variable) % WIDEST_ACCESS)
            return true;
    return false;
}

static void align(ts_gating *gating, const ts_ptx_statement *declaration) {
    const char *text = gating->module->text;
    const char *word = memmem(text + declaration->begin, declaration->end - declaration->begin,
                              ".align", strlen(".align"));
    if (!word)
        return;
    const char *number = ts_skip_space(word + strlen(".align"));
    uint32_t begin = number - text, end = begin + strspn(number, "0123456789xU");
    *TS_PUSH(ts_scratch, gating->edits) = (ts_ptx_edit){begin, end, ts_format("%d", WIDEST_ACCESS)};
}

void ts_align_shared_arrays(ts_gating *gating) {
    if (gating->module->is_debug)
        return;
    bool has_array = false;
    TS_EACH (statement, gating->function->statements) {
        if (would_need_padding(statement->variables))
            return;
        has_array |=
            statement->variables.count && ts_equal(statement->variables.items->space, "shared");
    }
    if (!has_array || would_need_padding(gating->module->variables))
        return;
    TS_EACH (statement, gating->function->statements) {
        const ts_ptx_variable *first = statement->variables.items;
        if (first && ts_equal(first->space, "shared") && first->alignment < WIDEST_ACCESS)
            align(gating, statement);
    }
}
