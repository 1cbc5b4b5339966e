#include "base/entry.h"

#include <locale.h>
#include <setjmp.h>

typedef struct entry {
    ts_owner owner;
    ts_undo *undo;
    int depth; // 1 unless it is nested.
    jmp_buf escape;
} entry;

static entry *current;

ts_owner *ts_this_entry(void) {
    return &current->owner;
}

bool ts_is_nested(void) {
    return current && current->depth > 1;
}

ts_undo *ts_push_undo(ts_undo *undo) {
    undo->next = current->undo;
    return current->undo = undo;
}

void ts_run_undo(ts_undo **undo) {
    current->undo = (*undo)->next;
    (*undo)->undo((*undo)->context);
}

// The undo list lives on the stack, so it runs before the jump. An undo that runs out of memory
// itself comes back here, and the rest still run.
__attribute__((noreturn)) static void escape(void) {
    while (current->undo)
        ts_run_undo(&(ts_undo *){current->undo});
    longjmp(current->escape, 1);
}

static bool attempt(void (*work)(void *context), void *context) {
    if (setjmp(current->escape))
        return false;
    work(context);
    return true;
}

static bool enter(int depth, void (*work)(void *context), void *context) {
    entry *outer = current, inner = {.depth = depth};
    // glibc's "C" is a constant, so this neither allocates nor fails. The console has set its own.
    locale_t outer_locale = uselocale(NULL);
    if (outer_locale == LC_GLOBAL_LOCALE)
        uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    current = &inner;
    ts_scratch = &inner.owner.memory;
    ts_run_out_of_memory = escape;
    bool finished = attempt(work, context);
    ts_end_owner(&inner.owner);
    current = outer;
    ts_scratch = outer ? &outer->owner.memory : NULL;
    uselocale(outer_locale);
    return finished;
}

bool ts_enter(void (*work)(void *context), void *context) {
    return enter(current ? current->depth + 1 : 1, work, context);
}

bool ts_enter_for_user(void (*work)(void *context), void *context) {
    return enter(0, work, context);
}
