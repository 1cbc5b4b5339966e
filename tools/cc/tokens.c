#include "tools/cc/tokens.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 4, LONGEST_DELIMITER = 16 };

static const ts_source_file UNNAMED = {"<source>", "\"<source>\"", false};

typedef struct {
    const char *start, *at;
    uint32_t line;
    const ts_source_file *file;
    ts_strings files;
    ts_headers includes;
} reader;

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '\\' || c & 0x80;
}

static const char *end_of_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *end_of_raw_string(const char *quote) {
    size_t length = 0;
    while (length <= LONGEST_DELIMITER && !strchr("(\n", quote[1 + length]))
        length++;
    if (quote[1 + length] != '(')
        return end_of_quoted(quote);
    const char *closer = ts_format(")%.*s\"", (int)length, quote + 1);
    const char *end = strstr(quote, closer);
    return end ? end + strlen(closer) : strchr(quote, '\0');
}

static const char *unescaped(const char *at, const char *end) {
    ts_text name = {0};
    while (at < end) {
        char c = *at++;
        if (c == '\\' && isdigit((unsigned char)*at)) {
            c = 0;
            for (int digits = 0; digits < 3 && isdigit((unsigned char)*at); digits++)
                c = (char)(c * 8 + *at++ - '0');
        } else if (c == '\\') {
            c = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
            at++;
        }
        ts_add_bytes(&name, &c, 1);
    }
    return ts_string(&name);
}

static void read_directive(reader *in) {
    const char *end = strchrnul(in->at, '\n');
    const char *line = ts_substring(ts_scratch, in->at, end - in->at);
    in->at = end;
    if (ts_starts_with(line, "#include ") && line[strlen("#include ")]) {
        const char *name = line + strlen("#include <");
        *TS_PUSH(ts_scratch, in->includes) =
            (ts_source_token){name, strcspn(name, ">\""), in->line, in->file};
    }
    char *rest;
    unsigned long number = strtoul(line + 1, &rest, 10);
    if (rest == line + 1 || !ts_starts_with(rest, " \""))
        return;
    const char *flags = end_of_quoted(++rest);
    ts_source_file *file = TS_NEW(ts_scratch, ts_source_file, 1);
    *file = (ts_source_file){unescaped(rest + 1, flags - 1),
                             ts_substring(ts_scratch, rest, flags - rest), strchr(flags, '3')};
    if (strchr(flags, '1') || !in->files.count)
        *TS_PUSH(ts_scratch, in->files) = file->name;
    in->file = file;
    in->line = number - 1;
}

static void move_to(reader *in, const char *end) {
    for (; in->at < end; in->at++)
        in->line += *in->at == '\n';
}

static void skip_to_token(reader *in) {
    for (;;) {
        const char *at = in->at;
        if (isspace((unsigned char)*at))
            move_to(in, at + 1);
        else if (*at == '#' && (at == in->start || at[-1] == '\n'))
            read_directive(in);
        else if (*at == '/' && at[1] == '/')
            in->at = strchrnul(at, '\n');
        else if (*at == '/' && at[1] == '*')
            move_to(in, (at = strstr(at + 2, "*/")) ? at + 2 : strchr(in->at, '\0'));
        else
            return;
    }
}

static const char *end_of_number(const char *at) {
    while (is_word_character(*at) || *at == '.' || (*at == '\'' && is_word_character(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

static size_t sign_length(const char *at) {
    if (ts_starts_with(at, "...") || ts_starts_with(at, "<=>"))
        return 3;
    bool is_pair = at[1] == '='
                       ? strchr("<>=!+-*/%&|^", *at) != NULL
                       : (*at == '-' && at[1] == '>') || (*at == at[1] && strchr(":&", *at));
    return 1 + is_pair;
}

static ts_source_token read_token(reader *in) {
    skip_to_token(in);
    const char *end = in->at;
    ts_source_token token = {end, 0, in->line, in->file, .kind = TS_LITERAL};
    if (!*end) {
        token.kind = TS_NO_TOKEN;
    } else if (isdigit((unsigned char)end[*end == '.'])) {
        end = end_of_number(end);
    } else if (*end == '"' || *end == '\'') {
        end = end_of_quoted(end);
    } else if (is_word_character(*end)) {
        while (is_word_character(*end))
            end++;
        token.length = end - token.text;
        if (*end == '"' && ts_is_any(&token, "R LR uR UR u8R"))
            end = end_of_raw_string(end);
        else
            token.kind = TS_WORD;
    } else {
        token.kind = TS_SIGN;
        end += sign_length(end);
    }
    token.length = end - token.text;
    move_to(in, end);
    return token;
}

static bool closes(const ts_source_token *token) {
    return token->kind == TS_SIGN && strchr(")]}", *token->text);
}

static ts_error pair_brackets(ts_span tokens) {
    ts_source_token *open = NULL;
    size_t depth = 0;
    for (ts_source_token *token = tokens.first; token < tokens.end; token++) {
        if (closes(token)) {
            if (!open || strchr("()[]{}", *open->text)[1] != *token->text)
                return ts_error_at(token, "This `%c` has no partner.", *token->text);
            token->partner = open;
            open->partner = token;
            open = open->parent;
            depth--;
        }
        token->parent = open;
        if (ts_opens(token)) {
            open = token;
            if (++depth > TS_MOST_NESTING)
                return ts_error_at(token, "Brackets nest more than %d deep.", TS_MOST_NESTING);
        }
    }
    return open ? ts_error_at(open, "This `%c` is never closed.", *open->text) : NULL;
}

ts_error ts_read_tokens(const char *text, ts_unit *unit) {
    reader counter = {text, text, 1, &UNNAMED}, in = counter;
    size_t count = 0;
    for (ts_source_token token; (token = read_token(&counter)).kind;)
        if (++count > TS_MOST_TOKENS)
            return ts_error_at(&token, "The source has more than %d tokens. Split it into files.",
                               TS_MOST_TOKENS);
    ts_source_token *tokens = TS_NEW(ts_scratch, ts_source_token, count + 2 * MARGIN);
    for (size_t i = 0; i < count + 2 * MARGIN; i++)
        tokens[i] = i < MARGIN ? (ts_source_token){text, 0, 1, &UNNAMED} : read_token(&in);
    *unit = (ts_unit){text, {tokens + MARGIN, tokens + MARGIN + count}, in.files};
    return pair_brackets(unit->tokens);
}

ts_strings ts_entered_files(const char *text) {
    reader in = {text, text, 1, &UNNAMED};
    while (read_token(&in).kind)
        continue;
    return in.files;
}

const char *ts_mend_lines(const char *text) {
    reader in = {text, text, 1, &UNNAMED};
    ts_text out = {0};
    uint32_t extra = 0;
    for (ts_source_token token, last = {text}; (token = read_token(&in)).kind; last = token) {
        const char *gap = last.text + last.length, *newline = memrchr(gap, '\n', token.text - gap);
        if (extra && newline && token.file == last.file) {
            ts_add_bytes(&out, text, newline - text);
            ts_addf(&out, "\n# %u %s%s", token.line - extra, token.file->quoted,
                    token.file->is_system ? " 3" : "");
            text = newline;
            in.line -= extra;
            token.line -= extra;
        }
        extra = (newline ? 0 : extra) + in.line - token.line;
    }
    ts_add(&out, text);
    return ts_string(&out);
}

static bool was_entered(const ts_strings *files, const ts_source_token *header) {
    TS_EACH (file, *files) {
        size_t length = strlen(*file);
        if (length < header->length)
            continue;
        const char *tail = *file + length - header->length;
        if (!memcmp(tail, header->text, header->length) && (tail == *file || tail[-1] == '/'))
            return true;
    }
    return false;
}

ts_headers ts_missing_headers(const char *text) {
    reader in = {text, text, 1, &UNNAMED};
    while (read_token(&in).kind)
        continue;
    ts_headers missing = {0};
    TS_EACH (header, in.includes)
        if (!was_entered(&in.files, header))
            *TS_PUSH(ts_scratch, missing) = *header;
    return missing;
}

bool ts_is(const ts_source_token *token, const char *text) {
    return token->length && *token->text == *text && !strncmp(token->text, text, token->length) &&
           !text[token->length];
}

bool ts_is_any(const ts_source_token *token, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == token->length && !memcmp(words, token->text, length))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool ts_opens(const ts_source_token *token) {
    return token->kind == TS_SIGN && strchr("([{", *token->text);
}

ts_source_token *ts_after(const ts_source_token *token) {
    return (ts_opens(token) ? token->partner : (ts_source_token *)token) + 1;
}

bool ts_ends(const ts_source_token *token) {
    return !token->kind || closes(token) || ts_is(token, ";");
}

const char *ts_original(const ts_source_token *token) {
    return ts_substring(ts_scratch, token->text, token->length);
}

ts_error ts_error_at(const ts_source_token *token, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return ts_errorf("%s:%u: %s", ts_fit(token->file->name, 400), token->line, message);
}
