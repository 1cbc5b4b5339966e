// A condition that cannot be compiled whole is cut at its `||`, `&&` and `!`. Each part that can
// be compiled then says where it may be true, or may be false, and any other part may be either.
// So the gate lets through every thread that the engine would take, and few others.
#include "expr/to_ptx.h"

#include "expr/gate_scope.h"
#include "expr/kept_types.h"
#include "expr/lexer.h"
#include "expr/places.h"
#include "expr/ptx_numbers.h"
#include "expr/ptx_tree.h"
#include "model/value.h"

#include <string.h>

typedef struct {
    ts_gate_scope scope;
    ts_ptx_writer writer;
    bool is_out_of_scope; // The engine will find no meaning in the expression here.
    bool is_partial;      // Some part has been left out.
    bool may_be_unknown;
    ts_error interruption;
} compiler;

// Leaves the code as it was, and gives a NULL type, if the text cannot be compiled.
static const ts_type *compile(compiler *state, const char *text, bool needs_variables,
                              ts_ptx_value *value) {
    const ts_node *root = NULL;
    ts_error error = state->interruption ?: ts_parse_expression(text, &state->scope.names, &root);
    state->interruption = ts_only_interruption(error);
    state->is_out_of_scope |= ts_has_kind(error, TS_ERROR_NOT_FOUND);
    if (error || !ts_is_scalar(root->type))
        return NULL;
    ts_ptx_code *code = &state->writer.code, before = *code;
    code->body = (ts_text){0};
    *value = ts_ptx_evaluate(&state->writer, ts_scalar(root));
    if (code->has_failed || (needs_variables && code->lacks_variable)) {
        *code = before;
        return NULL;
    }
    ts_add(&before.body, ts_string(&code->body));
    code->body = before.body;
    return root->type;
}

// At an operator outside all brackets. None if `?` or `,`, which bind more weakly, is there too.
static ts_strings cut_at(const char *text, const char *symbol, const char *word) {
    ts_strings parts = {0};
    const char *start = text, *cursor = text;
    int depth = 0;
    for (ts_token token; (token = ts_next_token(&cursor)).kind; depth += ts_token_nesting(token)) {
        if (!depth && (ts_token_is(token, "?") || ts_token_is(token, ",")))
            return (ts_strings){0};
        if (!depth && (ts_token_is(token, symbol) || ts_token_is(token, word))) {
            *TS_PUSH(ts_scratch, parts) = ts_trim(start, token.start - start);
            start = cursor;
        }
    }
    *TS_PUSH(ts_scratch, parts) = start;
    return parts;
}

// What is in the brackets of `(...)` or `!(...)`, or NULL for any other form.
static const char *inside_brackets(const char *text, bool *is_negated) {
    ts_token token = ts_next_token(&text);
    if ((*is_negated = ts_token_is(token, "!") || ts_token_is(token, "not")))
        token = ts_next_token(&text);
    if (!ts_token_is(token, "("))
        return NULL;
    const char *start = text;
    for (int depth = 1; depth && token.kind; depth += ts_token_nesting(token))
        token = ts_next_token(&text);
    return token.kind && !ts_next_token(&text).kind ? ts_trim(start, token.start - start) : NULL;
}

// The predicate of the threads in which the text may have this truth. NULL for all of them.
static const char *may_be(compiler *state, const char *text, bool truth) {
    ts_ptx_code *code = &state->writer.code;
    ts_ptx_value value;
    const ts_type *type = compile(state, text, true, &value);
    if (type) {
        const char *is_so = ts_ptx_truth(code, type, value.bits);
        is_so = truth ? is_so : ts_predicate(code, "not.pred %s", is_so);
        state->may_be_unknown |= value.known != NULL;
        return value.known ? ts_predicate(code, "or.pred %s, %s", is_so,
                                          ts_predicate(code, "not.pred %s", value.known))
                           : is_so;
    }
    state->is_partial = true;
    ts_strings parts = cut_at(text, "||", "or");
    bool is_either = parts.count > 1, is_negated;
    if (!is_either)
        parts = cut_at(text, "&&", "and");
    if (parts.count < 2) {
        const char *inner = inside_brackets(text, &is_negated);
        return inner ? may_be(state, inner, truth != is_negated) : NULL;
    }
    const char *whole = may_be(state, parts.items[0], truth);
    for (size_t index = 1; index < parts.count; index++) {
        const char *part = may_be(state, parts.items[index], truth);
        if (is_either != truth)
            whole = ts_ptx_both(code, whole, part);
        else
            whole = whole && part ? ts_predicate(code, "or.pred %s, %s", whole, part) : NULL;
    }
    return whole;
}

static ts_error begin(const ts_gate_place *place, const ts_gate_expressions *expressions,
                      const char *text, compiler *state) {
    *state = (compiler){.writer.place = place};
    TS_TRY(ts_open_gate_scope(place, expressions, text, &state->scope));
    state->writer.is_early = state->scope.is_early;
    return NULL;
}

static ts_error compile_condition(const ts_gate_place *place,
                                  const ts_gate_expressions *expressions, ts_gate_code *code,
                                  bool *is_whole) {
    compiler state;
    TS_TRY(begin(place, expressions, expressions->condition, &state));
    const char *matches = may_be(&state, expressions->condition, true);
    TS_TRY(state.interruption);
    const ts_gate_scope *scope = &state.scope;
    bool is_catch = expressions->kind != TS_GATE_BREAK && expressions->kind != TS_GATE_TRACE;
    bool is_outside =
        scope->is_outside_wanted && place->function->is_kernel && scope->frame.function;
    // A breakpoint must stop, so that the engine can say what is wrong with its condition.
    if (is_catch && (state.is_out_of_scope || is_outside)) {
        *code = (ts_gate_code){"mov.pred %ts_match, 0;\n", true};
        return NULL;
    }
    *is_whole = !state.is_partial && !scope->is_outside_wanted;
    code->is_exact = *is_whole && !state.may_be_unknown;
    if (!matches || state.is_out_of_scope)
        return NULL;
    ts_addf(&state.writer.code.body, "mov.pred %%ts_match, %s;\n", matches);
    code->condition = ts_ptx_block(&state.writer.code);
    code->reads_memory = state.writer.code.reads_memory;
    return NULL;
}

static const char *any_reason(ts_arena *arena, ts_strings reasons) {
    ts_text text = {0};
    TS_EACH (reason, reasons)
        ts_addf(&text, "%s%s", text.length ? ", or " : "", *reason);
    return reasons.count ? ts_keep(arena, ts_string(&text)) : NULL;
}

typedef struct {
    ts_arena *arena;
    const ts_gate_place *place;
    const ts_gate_expressions *expressions;
    ts_text text;
    bool reads_memory;
} column_writer;

// The layout's type stays NULL if it cannot be compiled. TS_MOST_GATE_COLUMNS is the condition.
static ts_error add_column(column_writer *columns, const char *text, uint32_t index,
                           ts_column_layout *layout) {
    compiler state;
    ts_ptx_value value;
    TS_TRY(begin(columns->place, columns->expressions, text, &state));
    const ts_type *type = compile(&state, text, false, &value);
    if (!type || state.scope.is_outside_wanted)
        return state.interruption;
    ts_ptx_code *code = &state.writer.code;
    if (index < TS_MOST_GATE_COLUMNS)
        ts_addf(&code->body, "mov.b64 %%ts_value%u, %s;\n", index, value.bits);
    if (value.known)
        ts_addf(&code->body, "@!%s or.b32 %%ts_missing, %%ts_missing, 0x%x;\n", value.known,
                1U << index);
    ts_add(&columns->text, ts_ptx_block(code));
    columns->reads_memory |= code->reads_memory;
    *layout = (ts_column_layout){ts_keep_type(columns->arena, type, 0),
                                 any_reason(columns->arena, code->reasons)};
    return NULL;
}

static ts_error unit_name(ts_arena *arena, const ts_gate_place *place, const char **name) {
    ts_gate_scope scope;
    TS_TRY(ts_open_gate_scope(place, &(ts_gate_expressions){0}, "", &scope));
    for (const ts_debug_node *node = scope.frame.function; node; node = node->parent)
        if (node->entry.tag == CUDA_TAG_UNIT)
            *name = ts_keep(arena, node->entry.name);
    return NULL;
}

// A record cannot be tested again, so it says itself whether its condition was unknown.
static ts_error compile_columns(column_writer *columns, bool may_be_undecided, ts_gate_code *code) {
    ts_strings texts = columns->expressions->columns;
    ts_gate_layout layout = {TS_NEW(columns->arena, ts_column_layout, texts.count), texts.count};
    ts_add(&columns->text, "mov.b32 %ts_missing, 0;\n");
    for (uint32_t index = 0; index < texts.count; index++) {
        TS_TRY(add_column(columns, texts.items[index], index, &layout.items[index]));
        if (!layout.items[index].type)
            return NULL;
    }
    if (may_be_undecided) {
        ts_column_layout condition = {0};
        TS_TRY(
            add_column(columns, columns->expressions->condition, TS_MOST_GATE_COLUMNS, &condition));
        layout.undecided = condition.missing;
        code->is_exact = condition.type;
    }
    TS_TRY(unit_name(columns->arena, columns->place, &layout.unit));
    code->columns = ts_string(&columns->text);
    code->column_count = texts.count;
    code->layout = ts_copy(columns->arena, &layout, sizeof layout);
    code->reads_memory |= columns->reads_memory;
    return NULL;
}

ts_error ts_compile_for_gate(ts_arena *arena, const ts_gate_place *place,
                             const ts_gate_expressions *expressions, ts_gate_code *code) {
    *code = (ts_gate_code){.is_exact = true};
    bool is_whole = true;
    if (expressions->condition)
        TS_TRY(compile_condition(place, expressions, code, &is_whole));
    if (expressions->kind != TS_GATE_TRACE || expressions->columns.count > TS_MOST_GATE_COLUMNS)
        return NULL;
    return compile_columns(&(column_writer){arena, place, expressions}, is_whole && !code->is_exact,
                           code);
}

ts_value ts_recorded_value(const ts_gate_layout *layout, size_t column, uint64_t bits,
                           uint32_t missing) {
    const ts_column_layout *own = &layout->items[column];
    if (missing >> column & 1)
        return ts_unavailable(own->missing ?: "not recorded");
    return ts_value_at(own->type, (const uint8_t *)&bits);
}
