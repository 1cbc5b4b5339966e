#include "cmdline/arguments.h"

#include "cmdline/saved.h"
#include "expr/lexer.h"

#include <ctype.h>
#include <string.h>

const ts_option_spec ts_options[TS_OPTION_COUNT] = {
#define TS_OPTION_SPEC(id, name, value, help) {name, value, help},
    TS_OPTIONS(TS_OPTION_SPEC)};

const ts_command *ts_find_command(const ts_command *const *commands, const char *name) {
    while (*commands && !ts_equal((*commands)->name, name))
        commands++;
    return *commands;
}

bool ts_takes_option(const ts_command *command, ts_option option) {
    return option == TS_OPTION_JSON || command->options >> option & 1;
}

ts_option ts_option_named(const ts_command *command, const char *name) {
    ts_option option = 0;
    while (option < TS_OPTION_COUNT &&
           !(ts_takes_option(command, option) && ts_equal(ts_options[option].name, name)))
        option++;
    return option;
}

// Quoted, or up to the first space outside brackets.
static ts_error take_value(const char **cursor, const char **value) {
    const char *at = *cursor;
    ts_text text = {0};
    if (*at == '"' || *at == '\'') {
        char quote = *at++;
        for (; *at != quote; at++) {
            if (!*at)
                return ts_errorf("A %c is not closed. Add the second one.", quote);
            at += *at == '\\' && (at[1] == quote || at[1] == '\\');
            ts_add_bytes(&text, at, 1);
        }
        at++;
    } else {
        for (int depth = 0; *at && (depth > 0 || !isspace((unsigned char)*at)); at++) {
            depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
            ts_add_bytes(&text, at, 1);
        }
    }
    *cursor = at;
    *value = ts_string(&text);
    return NULL;
}

// Fails for a format that a later release wrote.
static ts_error check_saved_format(const char *text) {
    uint32_t format;
    TS_TRY(ts_parse_count(text, "format number", &format));
    if (format && format <= TS_SAVED_FORMAT)
        return NULL;
    return ts_errorf(
        "This file has format %u, and this release of Tilescope reads formats up to %d. "
        "Use the release that saved it.",
        format, TS_SAVED_FORMAT);
}

static bool at_option(const char *at) {
    return ts_starts_with(at, "--") && isalpha((unsigned char)at[2]);
}

static ts_error take_option(const char **cursor, ts_call *call) {
    const char *start = *cursor + 2, *value = "";
    const char *name = ts_substring(ts_scratch, start, strcspn(start, "= \t\r\n"));
    ts_option option = ts_option_named(call->command, name);
    if (option == TS_OPTION_COUNT)
        return ts_errorf("`tile %s` has no option --%s. `help tile %s` lists its options.",
                         call->command->name, ts_excerpt(name), call->command->name);
    *cursor = start + strlen(name);
    if (ts_options[option].value) {
        *cursor = **cursor == '=' ? *cursor + 1 : ts_skip_space(*cursor);
        if (!**cursor || at_option(*cursor))
            return ts_errorf("--%s needs a value. Write --%s %s.", name, name,
                             ts_options[option].value);
        TS_TRY(take_value(cursor, &value));
    } else if (**cursor == '=') {
        return ts_errorf("--%s takes no value. Remove the = and what follows it.", name);
    }
    if (option == TS_OPTION_SAVED)
        TS_TRY(check_saved_format(value));
    bool is_set = ts_equal(ts_options[option].value, "SET");
    size_t most = option == TS_OPTION_DO                ? TS_MAX_COMMANDS
                  : is_set || !ts_options[option].value ? TS_MAX_REPEATS
                                                        : 1;
    if (call->values[option].count == most)
        return ts_errorf("--%s may be given at most %s. Combine the values.", name,
                         most > 1 ? ts_plural(most, "time") : "once");
    *TS_PUSH(ts_scratch, call->values[option]) = value;
    return NULL;
}

// An operand runs up to the next option that is outside quotes and brackets.
static const char *operand_end(const char *start) {
    int depth = 0;
    const char *cursor = start;
    for (ts_token token; (token = ts_next_token(&cursor)).kind; depth += ts_token_nesting(token))
        if (depth <= 0 && token.start > start && isspace((unsigned char)token.start[-1]) &&
            at_option(token.start))
            return token.start;
    return cursor;
}

static ts_error add_launches(ts_set *launches, const char *text) {
    ts_error error = ts_set_parse(launches, text);
    bool has_box = launches->terms.count && launches->terms.items[launches->terms.count - 1].is_box;
    if (!error && !has_box && !launches->flagged && !launches->frozen)
        return NULL;
    return ts_errorf("\"%s\" is not a set of launches. Write a number (150), or a rising range "
                     "(100-199, or 0-999:10 for every tenth).",
                     ts_excerpt(text));
}

static ts_error read_selector(ts_call *call) {
    ts_selector *selector = &call->selector;
    *selector = (ts_selector){.flagged = ts_given(call, TS_OPTION_FLAGGED),
                              .where = ts_given(call, TS_OPTION_WHERE),
                              .function = ts_given(call, TS_OPTION_FRAME),
                              .has_kernel = ts_given(call, TS_OPTION_KERNEL),
                              .kernel_name = ts_given(call, TS_OPTION_IN_KERNEL),
                              .whole_grid = call->command->whole_grid};
    TS_EACH (set, call->values[TS_OPTION_TILE])
        TS_TRY(ts_set_parse(&selector->tiles, *set));
    if (call->command->operand == TS_SET && *call->operand)
        TS_TRY(ts_set_parse(&selector->tiles, call->operand));
    TS_EACH (set, call->values[TS_OPTION_THREAD])
        if (call->command->operand != TS_WORDS ||
            !(ts_equal(*set, "next") || ts_equal(*set, "prev")))
            TS_TRY(ts_set_parse(&selector->threads, *set));
    TS_EACH (set, call->values[TS_OPTION_LAUNCH])
        TS_TRY(add_launches(&selector->launches, *set));
    if (selector->where)
        TS_TRY(ts_check_expression(selector->where));
    if (selector->has_kernel)
        TS_TRY(
            ts_parse_count(ts_given(call, TS_OPTION_KERNEL), "kernel number", &selector->kernel));
    return NULL;
}

// Options may stand between a trace's location and its format, and after the kind of a catch.
static bool continues_operand(const ts_call *call, const char *next) {
    const ts_command *command = call->command;
    if (command->operand == TS_LOCATION)
        return *next == '"';
    return command->operand == TS_EXPRESSIONS && command->keywords && *next &&
           !strchr(call->operand, ' ');
}

ts_error ts_parse_call(const ts_command *command, const char *arguments, ts_call *call) {
    *call = (ts_call){.command = command, .arguments = arguments, .operand = ""};
    for (const char *cursor = arguments; *(cursor = ts_skip_space(cursor));) {
        if (at_option(cursor)) {
            TS_TRY(take_option(&cursor, call));
            continue;
        }
        bool ends_options = ts_starts_with(cursor, "--") && (!cursor[2] || isspace(cursor[2]));
        const char *start = ends_options ? cursor + 2 : cursor;
        cursor = ends_options ? start + strlen(start) : operand_end(start);
        const char *operand = ts_trim(start, cursor - start);
        if (*call->operand && continues_operand(call, operand)) {
            call->operand = ts_format("%s %s", call->operand, operand);
            continue;
        }
        if (*operand && (*call->operand || command->operand == TS_NO_OPERAND))
            return ts_errorf("`tile %s` did not expect \"%s\". Put quotes around an option's value "
                             "that holds spaces.",
                             command->name, ts_excerpt(operand));
        call->operand = *operand ? operand : call->operand;
    }
    return read_selector(call);
}
