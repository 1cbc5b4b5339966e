#include "ptx/flow.h"

#include "base/text.h"
#include "code/lines.h"
#include "code/reader.h"

#include <ctype.h>
#include <stdlib.h>

// Inline assembly repeats its labels, each time within braces.
typedef struct scope {
    struct scope *outer;
    ts_map labels;
} scope;

typedef struct {
    uint32_t step;
    ts_strings targets; // Of a jump table.
} label;

typedef struct {
    uint32_t step;
    const char *label;
    scope *scope;
} jump;

typedef struct {
    ts_arena *kept, *memory;
    cuda_ptx *ptx;
    cuda_reader text;
    const char *at; // In the current line.
    uint32_t line;
    scope *scope;
    label *last_label;
    ts_map registers;
    TS_LIST(jump) jumps;
} parser;

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || (character && strchr("_$%.", character));
}

// A word or one other character. Empty at the end of the text.
static const char *take_token(parser *state) {
    for (;;) {
        state->at += strspn(state->at, " \t\r\n");
        if (*state->at && !ts_starts_with(state->at, "//"))
            break;
        if (!cuda_has_more(&state->text))
            return "";
        state->at = cuda_take_string(&state->text);
        state->line++;
    }
    const char *start = state->at++;
    while (is_in_word(*start) && (is_in_word(*state->at) || ts_starts_with(state->at, "::")))
        state->at += *state->at == ':' ? 2 : 1;
    return ts_substring(state->memory, start, state->at - start);
}

static ts_strings take_operands(parser *state) {
    ts_strings tokens = {0};
    for (const char *token; *(token = take_token(state)) && *token != ';';)
        *TS_PUSH(state->memory, tokens) = token;
    return tokens;
}

static uint32_t register_named(parser *state, const char *name) {
    if (*name != '%')
        return 0;
    uint32_t **number =
        (uint32_t **)ts_map_at(state->memory, &state->registers, name, strlen(name));
    if (!*number) {
        *number = TS_NEW(state->memory, uint32_t, 1);
        **number = state->ptx->registers.count;
        TS_PUSH(state->kept, state->ptx->registers)->name = ts_keep(state->kept, name);
    }
    return **number;
}

static label **label_in(parser *state, scope *where, const char *name) {
    return (label **)ts_map_at(state->memory, &where->labels, name, strlen(name));
}

static const label *label_seen_from(parser *state, scope *where, const char *name) {
    while (where && !*label_in(state, where, name))
        where = where->outer;
    return where ? *label_in(state, where, name) : NULL;
}

static void add_step(parser *state, cuda_ptx_step step) {
    if (step.written) {
        cuda_ptx_register *written = &state->ptx->registers.items[step.written];
        written->writes++;
        written->last_write = state->ptx->steps.count;
    }
    *TS_PUSH(state->kept, state->ptx->steps) = step;
}

static void add_jump(parser *state, cuda_ptx_step step, const char *name) {
    *TS_PUSH(state->memory, state->jumps) = (jump){state->ptx->steps.count, name, state->scope};
    add_step(state, step);
}

static bool is_operation(const char *opcode, const char *name) {
    return ts_starts_with(opcode, name) && strchr(".", opcode[strlen(name)]);
}

// Most instructions write their first operand, unless it is an address.
static bool has_result(const char *opcode) {
    static const char *const only_read[] = {"bar",       "barrier",      "call",
                                            "nanosleep", "stackrestore", "tcgen05.dealloc"};
    for (size_t index = 0; index < TS_COUNT(only_read); index++)
        if (is_operation(opcode, only_read[index]))
            return strstr(opcode, ".red");
    return true;
}

static void add_results(parser *state, cuda_ptx_step step, ts_strings operands) {
    bool is_vector = *operands.items[0] == '{';
    TS_EACH (token, operands) {
        if (**token == '[' || **token == (is_vector ? '}' : ','))
            break;
        if ((step.written = register_named(state, *token)))
            add_step(state, step);
    }
}

static bool add_instruction(parser *state, cuda_ptx_step step, const char *opcode) {
    ts_strings operands = take_operands(state);
    const char *last = operands.count ? operands.items[operands.count - 1] : "";
    size_t before = state->ptx->steps.count;
    if (is_operation(opcode, "bra")) {
        step.ends_path = !step.is_guarded;
        add_jump(state, step, last);
    } else if (is_operation(opcode, "brx")) {
        const label *table = label_seen_from(state, state->scope, last);
        if (!table || !table->targets.count)
            return false;
        TS_EACH (target, table->targets)
            add_jump(state, step, *target);
        state->ptx->steps.items[state->ptx->steps.count - 1].ends_path = !step.is_guarded;
    } else if (is_operation(opcode, "ret") || is_operation(opcode, "exit") ||
               is_operation(opcode, "trap")) {
        step.ends_path = !step.is_guarded;
    } else if (operands.count && has_result(opcode)) {
        if (is_operation(opcode, "mov") && operands.count == 3)
            step.copied = register_named(state, last);
        add_results(state, step, operands);
    }
    if (state->ptx->steps.count == before)
        add_step(state, step);
    return true;
}

static bool parse_statement(parser *state) {
    const char *token = take_token(state);
    cuda_ptx_step step = {.line = state->line, .is_guarded = *token == '@'};
    if (step.is_guarded) {
        if (*take_token(state) == '!')
            take_token(state);
        return add_instruction(state, step, take_token(state));
    }
    if (*token == '{') {
        state->scope = ts_copy(state->memory, &(scope){state->scope}, sizeof(scope));
    } else if (*token == '}') {
        state->scope = state->scope->outer;
    } else if (state->at[strspn(state->at, " \t")] == ':') {
        take_token(state);
        state->last_label = *label_in(state, state->scope, token) =
            ts_copy(state->memory, &(label){state->ptx->steps.count}, sizeof(label));
    } else if (ts_equal(token, ".loc")) {
        state->at = "";
    } else if (*token == '.') {
        ts_strings operands = take_operands(state);
        TS_EACH (name, operands)
            if (state->last_label && ts_equal(token, ".branchtargets") && **name != ',')
                *TS_PUSH(state->memory, state->last_label->targets) = *name;
    } else if (*token != ';') {
        return *token && add_instruction(state, step, token);
    }
    return true;
}

static bool parse_function(parser *state, uint32_t first_line) {
    cuda_ptx *ptx = state->ptx;
    TS_PUSH(state->kept, ptx->registers)->name = "";
    add_step(state, (cuda_ptx_step){0});
    for (; state->line + 1 < first_line && cuda_has_more(&state->text); state->line++)
        cuda_take_string(&state->text);
    for (const char *token; *(token = take_token(state)) != '{';)
        if (!*token)
            return false;
    for (state->scope = TS_NEW(state->memory, scope, 1); state->scope;)
        if (!parse_statement(state))
            return false;
    add_step(state, (cuda_ptx_step){.line = state->line, .ends_path = true});
    TS_EACH (each, state->jumps) {
        const label *target = label_seen_from(state, each->scope, each->label);
        if (!target)
            return false;
        ptx->steps.items[each->step].target = target->step;
        ptx->steps.items[target->step].is_target = true;
    }
    return true;
}

typedef struct {
    const cuda_function *function;
    cuda_ptx *ptx;
    const char *section;
} collection;

static void collect_row(const cuda_line_row *row, void *context) {
    collection *into = context;
    if (row->ends_sequence || row->address < into->function->start ||
        row->address >= into->function->end)
        return;
    into->section = into->section ?: row->file;
    *TS_PUSH(into->function->module->memory, into->ptx->rows) =
        (cuda_ptx_row){row->address, row->line};
}

static int row_order(const void *a, const void *b) {
    const cuda_ptx_row *left = a, *right = b;
    return TS_ORDER(left->address, right->address) ?: TS_ORDER(left->line, right->line);
}

static void read_ptx(const cuda_function *function, cuda_ptx *ptx) {
    const cuda_module *module = function->module;
    collection found = {function, ptx};
    if (!cuda_each_line(module->ptx_lines, (cuda_section){0}, collect_row, &found) ||
        !ptx->rows.count)
        return;
    TS_SORT(ptx->rows, row_order);
    parser state = {module->memory, ts_arena_child(ts_scratch), ptx, .at = ""};
    // The line table names a section in place of a file, unless there is only one.
    TS_EACH (text, module->ptx_texts)
        if (ts_equal(text->name, *found.section ? found.section : ".nv_debug_ptx_txt"))
            state.text = cuda_read_section(text->section);
    if (!parse_function(&state, ptx->rows.items[0].line))
        ptx->steps.count = 0;
    ts_arena_clear(state.memory);
}

const cuda_ptx *cuda_ptx_of(const cuda_function *function) {
    const cuda_module *module = function->module;
    if (!module->ptx_texts.count)
        return NULL;
    cuda_ptx **known = (cuda_ptx **)ts_map_at(module->memory, module->ptx_by_function,
                                              &function->start, sizeof function->start);
    if (!*known) {
        cuda_ptx *ptx = TS_NEW(module->memory, cuda_ptx, 1);
        read_ptx(function, ptx);
        *known = ptx;
    }
    return (*known)->steps.count ? *known : NULL;
}

// The first step on this line or a later one, or else the last step.
static uint32_t step_from(const cuda_ptx *ptx, uint64_t line) {
    size_t low = 1, high = ptx->steps.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ptx->steps.items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cuda_ptx_place cuda_ptx_place_of(const cuda_ptx *ptx, uint64_t pc) {
    size_t low = 0, high = ptx->rows.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(ptx->rows.items[middle].address <= pc ? &low : &high) = middle;
    }
    cuda_ptx_row row = ptx->rows.items[low];
    return (cuda_ptx_place){step_from(ptx, row.line),
                            step_from(ptx, (uint64_t)row.line + (pc > row.address))};
}
