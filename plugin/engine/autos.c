#include "engine/autos.h"

#include "engine/focus.h"
#include "engine/sources.h"
#include "expr/gate_frames.h"
#include "expr/lexer.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <string.h>

static const char *without_comments(const char *line) {
    ts_text code = {0};
    for (ts_token token;
         (token = ts_next_token(&line)).kind && !ts_starts_with(token.start, "//");) {
        if (ts_starts_with(token.start, "/*"))
            line = strstr(line, "*/") ? strstr(line, "*/") + 2 : "";
        else
            ts_add_bytes(&code, token.start, ts_skip_space(line) - token.start);
    }
    return ts_string(&code);
}

// Extends a name over its members and subscripts. A subscript that calls something ends it.
static const char *with_postfixes(ts_token name) {
    const char *end = name.start + name.length;
    for (const char *cursor = end;; end = cursor) {
        ts_token token = ts_next_token(&cursor), before = token;
        if (ts_token_is(token, ".") || ts_token_is(token, "->")) {
            if (ts_next_token(&cursor).kind != TS_NAME || *ts_skip_space(cursor) == '(')
                break;
            continue;
        }
        int depth = ts_token_is(token, "[");
        bool is_subscript = depth;
        for (; depth && (token = ts_next_token(&cursor)).kind; before = token) {
            depth += ts_token_nesting(token);
            is_subscript &= !(before.kind == TS_NAME && ts_token_is(token, "("));
        }
        if (!is_subscript || depth)
            break;
    }
    return ts_substring(ts_scratch, name.start, end - name.start);
}

static ts_error is_variable(ts_viewpoint viewpoint, const char *name, bool *answer) {
    ts_variable variable;
    *answer = strstr(" threadIdx blockIdx blockDim gridDim ", ts_format(" %s ", name));
    if (*answer)
        return NULL;
    ts_error error = ts_symbols->variable(viewpoint, name, false, &variable);
    if (error || variable.type->kind == TS_OPAQUE)
        return ts_except(error, TS_ERROR_NOT_FOUND);
    *answer = true;
    return variable.is_constant ? ts_symbols->is_local(viewpoint, name, answer) : NULL;
}

static ts_error add_names(ts_viewpoint viewpoint, const char *line, ts_strings *expressions) {
    for (ts_token token, before = {0}; (token = ts_next_token(&line)).kind; before = token) {
        if (token.kind != TS_NAME || ts_token_is(before, ".") || ts_token_is(before, "->"))
            continue;
        bool is_known;
        TS_TRY(is_variable(viewpoint, ts_token_text(token), &is_known));
        if (!is_known)
            continue;
        // In a declaration, the brackets hold a size.
        bool declares = before.kind == TS_NAME && !ts_token_is(before, "return") &&
                        !ts_token_is(before, "else");
        const char *expression = declares ? ts_token_text(token) : with_postfixes(token);
        ts_error error =
            ts_check_expression(expression) ?: ts_symbols->check(viewpoint, expression);
        TS_TRY(ts_only_interruption(error));
        if (error)
            expression = ts_token_text(token);
        bool is_new = expressions->count < TS_MAX_EXPRESSIONS;
        TS_EACH (known, *expressions)
            is_new &= !ts_equal(*known, expression);
        if (is_new)
            *TS_PUSH(ts_scratch, *expressions) = expression;
    }
    return NULL;
}

static ts_error choose_thread(const ts_selector *selector, ts_thread *chosen) {
    ts_selection selection;
    ts_thread focused;
    TS_TRY(ts_select(selector, &selection));
    TS_TRY(ts_require_live(&selection));
    TS_TRY(ts_focused_thread(&focused));
    *chosen = (ts_thread){0};
    TS_EACH (pick, selection.picks)
        if (pick->tile == focused.tile && ts_mask_has(&pick->threads, focused.thread))
            *chosen = focused;
        else if (!chosen->tile && !ts_mask_empty(&pick->threads))
            *chosen = (ts_thread){pick->tile, ts_mask_from(&pick->threads, 0)};
    return NULL;
}

ts_error ts_find_autos(const ts_selector *selector, ts_strings *expressions) {
    ts_thread thread;
    ts_frames frames;
    TS_TRY(choose_thread(selector, &thread));
    if (!thread.tile)
        return ts_errorf("No live thread is among those chosen.");
    ts_viewpoint viewpoint = {ts_thread_slot(thread.tile, thread.thread), 0};
    TS_TRY(ts_shown_level(thread.tile, thread.thread, &viewpoint.level));
    TS_TRY(ts_symbols->frames(viewpoint.slot, &frames));
    const char *function = selector->function;
    if (!function)
        TS_TRY(ts_symbols->selected_function(&function));
    for (size_t level = frames.count; function && level--;)
        if (ts_names_function(function, frames.items[level].function))
            viewpoint.level = level;
    const ts_frame *frame = &frames.items[viewpoint.level];
    if (!frames.count || !frame->file || !frame->line)
        return ts_errorf(
            "This code has no line information. Build with -G, or use `tile registers`.");
    ts_strings source = {0};
    TS_TRY(ts_source_lines(frame->file, &source));
    if (frame->line > source.count)
        return ts_errorf("%s is shorter than when the program was built. Rebuild it.", frame->file);
    uint32_t previous = frame->line - 1;
    while (previous && !ts_names_in(without_comments(source.items[previous - 1])).count)
        previous--;
    if (previous)
        TS_TRY(add_names(viewpoint, without_comments(source.items[previous - 1]), expressions));
    TS_TRY(add_names(viewpoint, without_comments(source.items[frame->line - 1]), expressions));
    if (expressions->count)
        return NULL;
    return ts_errorf(
        "%s and the line before it name no variable that the debugger knows. Without -G "
        "there are none: use `tile registers`.",
        ts_line_text(frame));
}
