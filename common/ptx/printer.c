#include "ptx/printer.h"

#include <stdlib.h>
#include <string.h>

static int by_place(const void *a, const void *b) {
    const ts_ptx_edit *first = *(const ts_ptx_edit *const *)a;
    const ts_ptx_edit *second = *(const ts_ptx_edit *const *)b;
    return TS_ORDER(first->begin, second->begin) ?: TS_ORDER(first, second);
}

const char *ts_print_ptx(const ts_ptx_module *module, const ts_ptx_edits *edits) {
    TS_LIST(const ts_ptx_edit *) ordered = {0};
    size_t room = module->length + 1;
    TS_EACH (edit, *edits) {
        *TS_PUSH(ts_scratch, ordered) = edit;
        room += strlen(edit->text);
    }
    TS_SORT(ordered, by_place);
    ts_text text = {ts_alloc(ts_scratch, room, 1), 0, room};
    size_t done = 0;
    TS_EACH (edit, ordered) {
        if ((*edit)->begin > done)
            ts_add_bytes(&text, module->text + done, (*edit)->begin - done);
        ts_add(&text, (*edit)->text);
        done = TS_MAX(done, (*edit)->end);
    }
    ts_add_bytes(&text, module->text + done, module->length - done);
    return ts_string(&text);
}
