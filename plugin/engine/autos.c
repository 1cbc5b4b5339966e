#include "engine/autos.h"

#include "engine/focus.h"
#include "engine/sources.h"
#include "expr/device_variables.h"
#include "expr/gate_frames.h"
#include "expr/lexer.h"
#include "expr/stack_classes.h"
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

typedef struct {
    ts_thread thread;
    ts_viewpoint viewpoint;
    ts_frame frame;
    const char *function; // The user's, or NULL.
    ts_kernel_parameters *kernel;
} chosen_frame;

// Tilescope itself finds these in optimised code. It leaves NULL for any other name.
static ts_error find_own(const chosen_frame *from, const char *name, const ts_node **node) {
    uint64_t entry = from->thread.tile->launch->entry;
    TS_TRY(ts_loaded_parameter(entry, name, node));
    if (*node || !ts_is_optimised_kernel(from->kernel))
        return NULL;
    return ts_only_interruption(ts_loaded_variable(entry, name, node));
}

static ts_error check(const chosen_frame *from, const char *text) {
    if (!ts_is_optimised_kernel(from->kernel))
        return ts_check_expression(text) ?: ts_symbols->check(from->viewpoint, text);
    ts_expression *expression;
    ts_mask alone = {0};
    ts_mask_add(&alone, from->thread.thread);
    TS_TRY(ts_expression_create(text, from->function, &expression));
    TS_TRY(ts_compile_together(&expression, 1, from->thread.tile, &alone));
    return ts_expression_verdict(expression);
}

static ts_error is_variable(const chosen_frame *from, const char *name, bool *answer) {
    ts_viewpoint viewpoint = from->viewpoint;
    ts_variable variable;
    const ts_node *own;
    TS_TRY(find_own(from, name, &own));
    *answer = own || strstr(" threadIdx blockIdx blockDim gridDim ", ts_format(" %s ", name));
    if (*answer)
        return NULL;
    ts_error error = ts_symbols->variable(viewpoint, name, false, &variable);
    if (error || variable.type->kind == TS_OPAQUE)
        return ts_except(error, TS_ERROR_NOT_FOUND);
    *answer = true;
    return variable.is_constant ? ts_symbols->is_local(viewpoint, name, answer) : NULL;
}

static ts_error add_names(const chosen_frame *from, const char *line, ts_strings *expressions) {
    for (ts_token token, before = {0}; (token = ts_next_token(&line)).kind; before = token) {
        if (token.kind != TS_NAME || ts_token_is(before, ".") || ts_token_is(before, "->"))
            continue;
        bool is_known;
        TS_TRY(is_variable(from, ts_token_text(token), &is_known));
        if (!is_known)
            continue;
        // In a declaration, the brackets hold a size.
        bool declares = before.kind == TS_NAME && !ts_token_is(before, "return") &&
                        !ts_token_is(before, "else");
        const char *expression = declares ? ts_token_text(token) : with_postfixes(token);
        ts_error error = check(from, expression);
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

static ts_error choose_frame(const ts_selector *selector, chosen_frame *from) {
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
    viewpoint.level = ts_level_with_variables(frames, viewpoint.level);
    *from = (chosen_frame){thread, viewpoint, .function = selector->function};
    if (viewpoint.level < frames.count)
        from->frame = frames.items[viewpoint.level];
    return ts_loaded_kernel(thread.tile->launch->entry, &from->kernel);
}

// Only the kernel's own names are known in optimised code, so its own line is the one to read.
static ts_error find_kernels_line(ts_thread thread, ts_frame *line) {
    ts_call_stack stack;
    ts_frames inlined = {0};
    TS_TRY(ts_target->call_stack(thread.tile, thread.thread, &stack));
    TS_TRY(ts_symbols->describe(stack.pc[stack.count - 1] - (stack.count > 1), &inlined));
    if (inlined.count)
        *line = inlined.items[inlined.count - 1];
    return NULL;
}

ts_error ts_find_autos(const ts_selector *selector, ts_strings *expressions) {
    chosen_frame from;
    TS_TRY(choose_frame(selector, &from));
    if (ts_is_optimised_kernel(from.kernel))
        TS_TRY(find_kernels_line(from.thread, &from.frame));
    const ts_frame *frame = &from.frame;
    if (!frame->file || !frame->line)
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
        TS_TRY(add_names(&from, without_comments(source.items[previous - 1]), expressions));
    TS_TRY(add_names(&from, without_comments(source.items[frame->line - 1]), expressions));
    if (expressions->count)
        return NULL;
    return ts_errorf("%s and the line before it name no variable that is known. Without -G "
                     "there are few: use `tile locals` or `tile registers`.",
                     ts_line_text(frame));
}

static ts_error fits_cell(const chosen_frame *from, const char *name, bool *answer) {
    enum { LARGEST_LOCAL = 128 };
    const ts_node *own;
    ts_variable variable = {0};
    TS_TRY(find_own(from, name, &own));
    if (!own)
        TS_TRY(ts_only_interruption(ts_symbols->variable(from->viewpoint, name, false, &variable)));
    const ts_type *type = own ? own->type : variable.type;
    bool is_open = type && !type->size && (type->kind == TS_ARRAY || type->untyped);
    *answer = !type || (type->size <= LARGEST_LOCAL && !is_open);
    return NULL;
}

static ts_error list_locals(const chosen_frame *from, ts_strings *names) {
    ts_paths locals = {0};
    if (ts_is_optimised_kernel(from->kernel)) {
        TS_TRY(ts_parameter_names(from->kernel, names));
        return ts_shared_names(from->thread.tile->launch->entry, names);
    }
    TS_TRY(ts_symbols->locals(&from->viewpoint, &locals));
    TS_EACH (name, locals) {
        ts_variable variable = {0};
        bool is_repeated = false;
        TS_EACH (other, locals)
            is_repeated |= other != name && ts_equal(*other, *name);
        if (is_repeated)
            TS_TRY(ts_only_interruption(
                ts_symbols->variable(from->viewpoint, *name, false, &variable)));
        for (uint32_t number = 1; number <= TS_MAX(variable.namesakes, 1); number++)
            *TS_PUSH(ts_scratch, *names) =
                variable.namesakes > 1 ? ts_format("%s$%u", *name, number) : *name;
    }
    // Triton does not describe a kernel's parameters.
    ts_paths described = {0};
    uint64_t entry = from->thread.tile->launch->entry;
    if (!ts_is_loaded_kernel(from->kernel) || !ts_symbols->parameters)
        return NULL;
    TS_TRY(ts_only_interruption(ts_symbols->parameters(entry, &described)));
    return described.count ? NULL : ts_parameter_names(from->kernel, names);
}

ts_error ts_find_locals(const ts_selector *selector, ts_strings *names, ts_strings *left_out) {
    chosen_frame from;
    ts_strings all = {0};
    ts_map seen = {0};
    TS_TRY(choose_frame(selector, &from));
    TS_TRY(list_locals(&from, &all));
    TS_EACH (name, all) {
        void **mark = ts_map_at(ts_scratch, &seen, *name, strlen(*name));
        bool fits = false;
        if (*mark || ts_check_expression(*name))
            continue;
        *mark = &seen;
        if (names->count < TS_MAX_EXPRESSIONS)
            TS_TRY(fits_cell(&from, *name, &fits));
        ts_strings *list = fits ? names : left_out;
        *TS_PUSH(ts_scratch, *list) = *name;
    }
    if (names->count || left_out->count)
        return NULL;
    return ts_errorf(
        "%s has no variables that are known. Choose another with --frame, or use `tile "
        "registers`.",
        ts_function_name(from.frame.function) ?: "This function");
}
