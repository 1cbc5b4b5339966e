#include "ptx/parser.h"

#include "ptx/names.h"
#include "ptx/operands.h"

#include <stdlib.h>

typedef struct {
    ptx_lexer lexer;
    ts_arena *arena;
    ts_ptx_module *module;
    // Every body is gathered here and then copied, so that growing leaves nothing in `arena`.
    ts_arena *temporary;
    ts_ptx_statement *statements;
    size_t count, capacity;
    ts_ptx_location location, inlined_at;
} parser;

static uint32_t token_offset(const parser *state) {
    return state->lexer.begin - state->lexer.text;
}

static uint32_t taken_offset(const parser *state) {
    return state->lexer.previous_end - state->lexer.text;
}

static const char *taken_since(parser *state, uint32_t begin) {
    return ts_substring(state->arena, state->lexer.text + begin, taken_offset(state) - begin);
}

static uint32_t take_number(parser *state) {
    return ptx_take_number(&state->lexer, UINT32_MAX);
}

static const char *take_name(parser *state) {
    return ptx_take_word(&state->lexer, state->arena, PTX_NAME);
}

static char *take_dotted(parser *state) {
    return ptx_take_word(&state->lexer, state->arena, PTX_DOTTED);
}

// Up to one of these characters outside brackets.
static void skip_to(parser *state, const char *stops) {
    ptx_lexer *lexer = &state->lexer;
    for (int64_t depth = 0; lexer->kind != PTX_END; ptx_advance(lexer)) {
        if (!depth && lexer->kind < PTX_END && strchr(stops, lexer->kind))
            return;
        depth +=
            (lexer->kind == '{' || lexer->kind == '(') - (lexer->kind == '}' || lexer->kind == ')');
        if (depth < 0)
            return;
    }
}

static void skip_statement(parser *state) {
    skip_to(state, ";");
    ptx_expect(&state->lexer, ';');
}

// Such as `.attribute(.managed)`.
static bool skip_attribute(parser *state) {
    if (!ptx_accept_word(&state->lexer, ".attribute"))
        return false;
    ptx_expect(&state->lexer, '(');
    skip_to(state, ")");
    ptx_expect(&state->lexer, ')');
    return true;
}

typedef enum { INTERNAL, EXPORTED, EXTERNAL } linkage;

static linkage take_linkage(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    linkage found = ptx_accept_word(lexer, ".extern") ? EXTERNAL : INTERNAL;
    while (ptx_accept_word(lexer, ".visible") || ptx_accept_word(lexer, ".weak") ||
           ptx_accept_word(lexer, ".common"))
        found = found ?: EXPORTED;
    return found;
}

static bool is_at_space(const ptx_lexer *lexer) {
    return ptx_is(lexer, ".reg") || ptx_is(lexer, ".param") || ptx_is(lexer, ".local") ||
           ptx_is(lexer, ".shared") || ptx_is(lexer, ".global") || ptx_is(lexer, ".const") ||
           ptx_is(lexer, ".tex");
}

// All that comes before a variable's name.
static ts_ptx_variable take_variable_type(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    ts_ptx_variable variable = {0};
    // What follows `.ptr` describes the memory that a parameter points to.
    while (lexer->kind == PTX_DOTTED) {
        uint32_t begin = token_offset(state);
        if (skip_attribute(state)) {
            variable.is_managed |= strstr(taken_since(state, begin), ".managed") != NULL;
            continue;
        }
        if (ptx_accept_word(lexer, ".ptr")) {
            variable.is_pointer = true;
        } else if (ptx_accept_word(lexer, ".align")) {
            uint32_t alignment = take_number(state);
            variable.alignment = variable.is_pointer ? variable.alignment : alignment;
        } else if (is_at_space(lexer)) {
            const char *space = take_dotted(state);
            variable.space = variable.space ?: space;
        } else if (ptx_is(lexer, ".v2") || ptx_is(lexer, ".v4") || ptx_is(lexer, ".v8")) {
            variable.vector = take_dotted(state)[1] - '0';
        } else {
            const char *type = take_dotted(state);
            variable.type = variable.type ?: type;
        }
    }
    if (!variable.space || !variable.type)
        ptx_fail_expecting(lexer, "a variable's state space and type");
    return variable;
}

static ts_ptx_variable take_variable(parser *state, ts_ptx_variable variable) {
    ptx_lexer *lexer = &state->lexer;
    variable.name = take_name(state);
    variable.elements = 1;
    if (ptx_accept(lexer, '<')) {
        variable.range = take_number(state);
        ptx_expect(lexer, '>');
    }
    while (ptx_accept(lexer, '[')) {
        uint64_t extent = lexer->kind == ']' ? 0 : ptx_take_constant(lexer);
        if (__builtin_mul_overflow(variable.elements, extent, &variable.elements))
            ptx_fail(lexer, "an array is too large");
        ptx_expect(lexer, ']');
    }
    if (ptx_accept(lexer, '=')) {
        uint32_t begin = token_offset(state);
        skip_to(state, ",;");
        if (token_offset(state) == begin)
            ptx_fail_expecting(lexer, "a value");
        variable.initialiser = taken_since(state, begin);
    }
    return variable;
}

static void take_declaration(parser *state, linkage linkage, ts_ptx_variables *variables) {
    ts_ptx_variable type = take_variable_type(state);
    type.is_extern = linkage == EXTERNAL;
    type.is_exported = linkage == EXPORTED;
    do
        *TS_PUSH(state->arena, *variables) = take_variable(state, type);
    while (ptx_accept(&state->lexer, ','));
    ptx_expect(&state->lexer, ';');
}

static void take_parameters(parser *state, ts_ptx_variables *parameters) {
    if (!ptx_accept(&state->lexer, '(') || ptx_accept(&state->lexer, ')'))
        return;
    do
        *TS_PUSH(state->arena, *parameters) = take_variable(state, take_variable_type(state));
    while (ptx_accept(&state->lexer, ','));
    ptx_expect(&state->lexer, ')');
}

static ts_ptx_location take_location(parser *state) {
    ts_ptx_location location = {take_number(state)};
    location.line = take_number(state);
    location.column = state->lexer.kind == PTX_NUMBER ? take_number(state) : 0;
    return location;
}

static void take_loc(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    state->location = take_location(state);
    state->inlined_at = (ts_ptx_location){0};
    while (ptx_accept(lexer, ',')) {
        if (ptx_accept_word(lexer, "inlined_at")) {
            state->inlined_at = take_location(state);
        } else if (!ptx_accept_word(lexer, "function_name") ||
                   !(ptx_accept(lexer, PTX_NAME) || ptx_accept(lexer, PTX_DOTTED))) {
            ptx_fail_expecting(lexer, "`inlined_at`, or `function_name` and a label");
        } else if (ptx_accept(lexer, '+')) {
            take_number(state);
        }
    }
}

static void take_file(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    ts_ptx_file file = {take_number(state)};
    file.path = ptx_take_string(lexer, state->arena);
    // LLVM can give the folder apart.
    if (lexer->kind == PTX_STRING) {
        const char *name = ptx_take_string(lexer, state->arena);
        bool is_whole = *name == '/' || !*file.path;
        file.path = is_whole ? name : ts_keep(state->arena, ts_format("%s/%s", file.path, name));
    }
    while (ptx_accept(lexer, ','))
        ptx_take_number(lexer, UINT64_MAX);
    *TS_PUSH(state->arena, state->module->files) = file;
}

static void take_directive(parser *state, ts_ptx_statement *statement) {
    ptx_lexer *lexer = &state->lexer;
    if (ptx_accept_word(lexer, ".loc")) {
        statement->kind = TS_PTX_LOC;
        statement->name = "loc";
        take_loc(state);
        return;
    }
    linkage linkage = take_linkage(state);
    if (is_at_space(lexer)) {
        statement->kind = TS_PTX_DECLARATION;
        take_declaration(state, linkage, &statement->variables);
        statement->name = statement->variables.items[0].space;
        return;
    }
    statement->kind = TS_PTX_DIRECTIVE;
    statement->name = take_dotted(state);
    if (ts_equal(statement->name, "file")) {
        take_file(state);
    } else if (ts_equal(statement->name, "branchtargets") ||
               ts_equal(statement->name, "calltargets")) {
        ptx_take_operands(lexer, state->arena, false, statement);
        ptx_expect(lexer, ';');
    } else {
        skip_statement(state);
    }
}

static void take_label_or_instruction(parser *state, ts_ptx_statement *statement) {
    ptx_lexer *lexer = &state->lexer;
    if (ptx_accept(lexer, '@')) {
        statement->is_guard_negated = ptx_accept(lexer, '!');
        statement->guard = take_name(state);
    }
    statement->name = take_name(state);
    if (!statement->guard && ptx_accept(lexer, ':')) {
        statement->kind = TS_PTX_LABEL;
        return;
    }
    statement->kind = TS_PTX_INSTRUCTION;
    while (lexer->kind == PTX_DOTTED)
        *TS_PUSH(state->arena, statement->modifiers) = take_dotted(state);
    if (lexer->kind != ';')
        ptx_take_operands(lexer, state->arena, !strcmp(statement->name, "call"), statement);
    ptx_expect(lexer, ';');
}

static void add_statement(parser *state, const ts_ptx_statement *statement) {
    if (state->count == state->capacity) {
        state->capacity = 2 * state->capacity + 64;
        ts_ptx_statement *larger = TS_NEW(state->temporary, ts_ptx_statement, state->capacity);
        if (state->count)
            memcpy(larger, state->statements, state->count * sizeof *larger);
        state->statements = larger;
    }
    state->statements[state->count++] = *statement;
}

static void take_body(parser *state, ts_ptx_function *function) {
    ptx_lexer *lexer = &state->lexer;
    function->has_body = true;
    function->body = token_offset(state);
    ptx_expect(lexer, '{');
    state->count = 0;
    state->location = state->inlined_at = (ts_ptx_location){0};
    TS_PUSH(state->arena, function->scopes);
    for (uint32_t scope = 0, depth = 0; !lexer->error && (scope || lexer->kind != '}');) {
        if (ptx_accept(lexer, ';'))
            continue;
        ts_ptx_statement statement = {
            .begin = token_offset(state), .line = lexer->line, .scope = scope, .name = ""};
        if (ptx_accept(lexer, '{')) {
            statement.kind = TS_PTX_OPEN;
            ptx_nest(lexer, &depth);
            *TS_PUSH(state->arena, function->scopes) = scope;
            scope = function->scopes.count - 1;
        } else if (ptx_accept(lexer, '}')) {
            statement.kind = TS_PTX_CLOSE;
            depth--;
            scope = function->scopes.items[scope];
        } else if (lexer->kind == PTX_DOTTED) {
            take_directive(state, &statement);
        } else {
            take_label_or_instruction(state, &statement);
        }
        statement.end = taken_offset(state);
        statement.location = state->location;
        statement.inlined_at = state->inlined_at;
        add_statement(state, &statement);
    }
    function->end = lexer->end - lexer->text;
    function->end_line = lexer->line;
    function->statements.items =
        ts_copy(state->arena, state->statements, state->count * sizeof *state->statements);
    function->statements.count = state->count;
}

static ts_ptx_attribute take_attribute(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    ts_ptx_attribute attribute = {.begin = token_offset(state)};
    attribute.name = take_dotted(state);
    if (ts_equal(attribute.name, "pragma")) {
        skip_statement(state);
    } else if (lexer->kind == PTX_NUMBER) {
        size_t count = 0;
        do
            attribute.values[count++] = take_number(state);
        while (count < TS_COUNT(attribute.values) && ptx_accept(lexer, ','));
    }
    attribute.end = taken_offset(state);
    return attribute;
}

static void take_function(parser *state, uint32_t begin) {
    ptx_lexer *lexer = &state->lexer;
    ts_ptx_function function = {.is_kernel = ptx_is(lexer, ".entry"), .begin = begin};
    ptx_advance(lexer);
    skip_attribute(state);
    take_parameters(state, &function.results);
    function.name = take_name(state);
    take_parameters(state, &function.parameters);
    while (lexer->kind == PTX_DOTTED)
        *TS_PUSH(state->arena, function.attributes) = take_attribute(state);
    if (lexer->kind == ';')
        function.end = token_offset(state) + 1;
    else
        take_body(state, &function);
    ptx_advance(lexer);
    if (lexer->error)
        return;
    ptx_index_function(state->arena, &function);
    *TS_PUSH(state->arena, state->module->functions) = function;
}

static void take_section(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    uint32_t begin = token_offset(state);
    if (lexer->kind != PTX_DOTTED && lexer->kind != PTX_NAME)
        ptx_fail_expecting(lexer, "a section's name");
    while (ptx_accept(lexer, PTX_DOTTED) || ptx_accept(lexer, PTX_NAME))
        ;
    ts_ptx_section section = {taken_since(state, begin), token_offset(state) + 1};
    ptx_expect(lexer, '{');
    ptx_skip_to_closing_brace(lexer);
    section.end = token_offset(state);
    ptx_expect(lexer, '}');
    *TS_PUSH(state->arena, state->module->sections) = section;
}

static void take_target(parser *state) {
    do {
        const char *word = take_name(state);
        state->module->is_debug |= ts_equal(word, "debug");
        if (ts_starts_with(word, "sm_") || ts_starts_with(word, "compute_")) {
            char *suffix;
            state->module->architecture = strtoul(strchr(word, '_') + 1, &suffix, 10);
            state->module->suffix = suffix;
        }
    } while (ptx_accept(&state->lexer, ','));
}

static void take_header(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    if (!ptx_accept_word(lexer, ".version"))
        ptx_fail_expecting(lexer, "`.version`");
    uint32_t begin = token_offset(state);
    if (!ptx_accept(lexer, PTX_NUMBER))
        ptx_fail_expecting(lexer, "a version");
    char *rest;
    state->module->major = strtoul(taken_since(state, begin), &rest, 10);
    state->module->minor = *rest ? strtoul(rest + 1, NULL, 10) : 0;
    if (!ptx_is(lexer, ".target"))
        ptx_fail_expecting(lexer, "`.target`");
    while (ptx_accept_word(lexer, ".target"))
        take_target(state);
    if (ptx_accept_word(lexer, ".address_size"))
        take_number(state);
    state->module->header_end = taken_offset(state);
}

static void take_module_directive(parser *state) {
    ptx_lexer *lexer = &state->lexer;
    uint32_t begin = token_offset(state);
    linkage linkage = take_linkage(state);
    if (ptx_is(lexer, ".entry") || ptx_is(lexer, ".func"))
        take_function(state, begin);
    else if (is_at_space(lexer) || ptx_is(lexer, ".attribute") || ptx_is(lexer, ".align"))
        take_declaration(state, linkage, &state->module->variables);
    else if (ptx_accept_word(lexer, ".file"))
        take_file(state);
    else if (ptx_accept_word(lexer, ".loc"))
        take_loc(state);
    else if (ptx_accept_word(lexer, ".section"))
        take_section(state);
    else if (ptx_accept_word(lexer, ".target"))
        take_target(state);
    else if (ptx_accept_word(lexer, ".pragma") || ptx_accept_word(lexer, ".alias"))
        skip_statement(state);
    else if (!ptx_accept(lexer, ';'))
        ptx_fail_expecting(lexer, "a function or a variable");
}

ts_error ts_parse_ptx(ts_arena *arena, const char *text, size_t length, ts_ptx_module *module) {
    *module = (ts_ptx_module){text, length, .suffix = ""};
    parser state = {ptx_open_lexer(text, length, 1), arena, module, ts_arena_child(ts_scratch)};
    take_header(&state);
    while (state.lexer.kind != PTX_END)
        take_module_directive(&state);
    ts_arena_clear(state.temporary);
    if (!state.lexer.error)
        ptx_index_module(arena, module);
    return state.lexer.error;
}

ts_error ts_parse_ptx_body(ts_arena *arena, const char *text, size_t length, uint32_t line,
                           ts_ptx_function *function) {
    *function = (ts_ptx_function){.name = ""};
    parser state = {ptx_open_lexer(text, length, line), arena, &(ts_ptx_module){0},
                    ts_arena_child(ts_scratch)};
    while (state.lexer.kind != '{' && state.lexer.kind != PTX_END)
        ptx_advance(&state.lexer);
    take_body(&state, function);
    ts_arena_clear(state.temporary);
    if (!state.lexer.error)
        ptx_index_function(arena, function);
    return state.lexer.error;
}

bool ts_ptx_has(const ts_ptx_statement *instruction, const char *modifier) {
    TS_EACH (each, instruction->modifiers)
        if (!strcmp(*each, modifier))
            return true;
    return false;
}

uint32_t ts_ptx_type_size(const char *type) {
    static const struct {
        const char *name;
        uint32_t size;
    } types[] = {
        {"b32", 4},     {"u32", 4},    {"s32", 4},    {"f32", 4},    {"b64", 8},    {"u64", 8},
        {"s64", 8},     {"f64", 8},    {"b16", 2},    {"u16", 2},    {"s16", 2},    {"f16", 2},
        {"b8", 1},      {"u8", 1},     {"s8", 1},     {"b128", 16},  {"bf16", 2},   {"tf32", 4},
        {"f16x2", 4},   {"bf16x2", 4}, {"u16x2", 4},  {"s16x2", 4},  {"f32x2", 8},  {"e4m3", 1},
        {"e5m2", 1},    {"e4m3x2", 2}, {"e5m2x2", 2}, {"e2m3x2", 2}, {"e3m2x2", 2}, {"e2m1x2", 1},
        {"ue8m0x2", 2}, {"e4m3x4", 4}, {"e5m2x4", 4}, {"e2m3x4", 4}, {"e3m2x4", 4}, {"e2m1x4", 2}};
    for (size_t index = 0; index < TS_COUNT(types); index++)
        if (*type == *types[index].name && !strcmp(type, types[index].name))
            return types[index].size;
    return 0;
}
