#include "ptx/lexer.h"

#include "ptx/parser.h"

enum { LETTER = 1, DIGIT = 2, SPACE = 4, LINE_END = 8 };

static const uint8_t classes[256] = {
    ['a' ... 'z'] = LETTER, ['A' ... 'Z'] = LETTER, ['_'] = LETTER,    ['$'] = LETTER,
    ['0' ... '9'] = DIGIT,  [' '] = SPACE,          ['\t'] = SPACE,    ['\r'] = SPACE,
    ['\f'] = SPACE,         ['\v'] = SPACE,         ['\n'] = LINE_END, ['\0'] = LINE_END,
};

static inline bool has_class(const ptx_lexer *lexer, const char *at, int wanted) {
    return at < lexer->limit && classes[(uint8_t)*at] & wanted;
}

static inline bool has_pair(const ptx_lexer *lexer, const char *at, const char *pair) {
    return lexer->limit - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

static inline const char *past_word(const ptx_lexer *lexer, const char *at) {
    while (has_class(lexer, at, LETTER | DIGIT))
        at++;
    return at;
}

// A `#` begins a line that the C preprocessor has left.
static const char *past_space(ptx_lexer *lexer, const char *at) {
    while (at < lexer->limit) {
        if (has_class(lexer, at, SPACE | LINE_END)) {
            lexer->line += has_class(lexer, at++, LINE_END);
        } else if (*at == '#' || has_pair(lexer, at, "//")) {
            while (at < lexer->limit && !has_class(lexer, at, LINE_END))
                at++;
        } else if (has_pair(lexer, at, "/*")) {
            for (at += 2; at < lexer->limit && !has_pair(lexer, at, "*/"); at++)
                lexer->line += has_class(lexer, at, LINE_END);
            at += at < lexer->limit ? 2 : 0;
        } else {
            break;
        }
    }
    return at;
}

static const char *past_number(const ptx_lexer *lexer, const char *at) {
    bool is_decimal = *at != '0' || !has_class(lexer, at + 1, LETTER) || (at[1] | ' ') == 'e';
    for (at++; at < lexer->limit; at++) {
        bool is_sign = is_decimal && (*at == '+' || *at == '-') && (at[-1] | ' ') == 'e';
        if (!is_sign && *at != '.' && !has_class(lexer, at, LETTER | DIGIT))
            break;
    }
    return at;
}

static void read_string(ptx_lexer *lexer) {
    const char *at = lexer->begin + 1;
    for (; at < lexer->limit && *at != '"' && !has_class(lexer, at, LINE_END); at++)
        at += has_pair(lexer, at, "\\\"") || has_pair(lexer, at, "\\\\");
    if (at == lexer->limit || *at != '"') {
        ptx_fail(lexer, "a string has no closing quote");
        return;
    }
    lexer->kind = PTX_STRING;
    lexer->end = at + 1;
}

void ptx_advance(ptx_lexer *lexer) {
    lexer->previous_end = lexer->end;
    const char *at = lexer->begin = lexer->end = past_space(lexer, lexer->end);
    if (at == lexer->limit) {
        lexer->kind = PTX_END;
    } else if (has_class(lexer, at, LETTER) ||
               (*at == '%' && has_class(lexer, at + 1, LETTER | DIGIT))) {
        lexer->kind = PTX_NAME;
        lexer->end = past_word(lexer, at + 1);
    } else if (*at == '.' && has_class(lexer, at + 1, LETTER | DIGIT)) {
        lexer->kind = PTX_DOTTED;
        for (at = past_word(lexer, at + 1); has_pair(lexer, at, "::");)
            at = past_word(lexer, at + 2);
        lexer->end = at;
    } else if (has_class(lexer, at, DIGIT)) {
        ptx_read_as_number(lexer);
    } else if (*at == '"') {
        read_string(lexer);
    } else {
        lexer->kind = (uint8_t)*at;
        lexer->end = at + 1;
    }
}

void ptx_read_as_number(ptx_lexer *lexer) {
    lexer->kind = PTX_NUMBER;
    lexer->end = past_number(lexer, lexer->begin);
}

ptx_lexer ptx_open_lexer(const char *text, size_t length, uint32_t line) {
    ptx_lexer lexer = {text, text + length, .end = text, .line = line};
    if (length > TS_PTX_MOST_BYTES)
        ptx_fail(&lexer, ts_format("it is larger than %d MB", TS_PTX_MOST_BYTES >> 20));
    ptx_advance(&lexer);
    return lexer;
}

void ptx_skip_to_closing_brace(ptx_lexer *lexer) {
    while (lexer->kind != '}' && lexer->kind != PTX_END) {
        const char *at = lexer->end;
        for (; at < lexer->limit && *at != '}' && *at != '/' && *at != '"'; at++)
            lexer->line += has_class(lexer, at, LINE_END);
        lexer->end = at;
        ptx_advance(lexer);
    }
}

void ptx_fail(ptx_lexer *lexer, const char *problem) {
    if (!lexer->error)
        lexer->error = ts_errorf("Cannot read line %u of the PTX: %s.", lexer->line, problem);
    lexer->kind = PTX_END;
    lexer->begin = lexer->end = lexer->previous_end = lexer->limit;
}

void ptx_fail_expecting(ptx_lexer *lexer, const char *expected) {
    if (lexer->error)
        return;
    const char *found = ts_substring(ts_scratch, lexer->begin, lexer->end - lexer->begin);
    found = lexer->kind == PTX_END ? "the end" : ts_format("`%s`", ts_excerpt(found));
    ptx_fail(lexer, ts_format("expected %s, but found %s", expected, found));
}

void ptx_expect(ptx_lexer *lexer, char character) {
    if (!ptx_accept(lexer, character))
        ptx_fail_expecting(lexer, (char[]){'`', character, '`', '\0'});
}

bool ptx_nest(ptx_lexer *lexer, uint32_t *depth) {
    if (*depth == TS_PTX_MOST_NESTING) {
        ptx_fail(lexer, ts_format("it nests more than %d deep", TS_PTX_MOST_NESTING));
        return false;
    }
    ++*depth;
    return true;
}

char *ptx_take_word(ptx_lexer *lexer, ts_arena *arena, int kind) {
    if (lexer->kind != kind)
        ptx_fail_expecting(lexer, kind == PTX_NAME ? "a name" : "a directive");
    const char *first = lexer->begin + (lexer->kind == PTX_DOTTED);
    char *word = ts_substring(arena, first, lexer->end - first);
    ptx_advance(lexer);
    return word;
}

static bool is_octal(char character) {
    return character >= '0' && character <= '7';
}

// `*at` is a backslash. One that begins no escape is itself, as in a path of Windows.
static char take_escape(const char **at) {
    static const char letters[] = "\\\"bfnrt", meanings[] = "\\\"\b\f\n\r\t";
    const char *letter = strchr(letters, *++*at);
    if (letter) {
        ++*at;
        return meanings[letter - letters];
    }
    if (!is_octal(**at))
        return '\\';
    unsigned code = 0;
    for (int digits = 0; digits < 3 && is_octal(**at); digits++)
        code = code * 8 + (*(*at)++ - '0');
    return (char)code;
}

const char *ptx_take_string(ptx_lexer *lexer, ts_arena *arena) {
    if (lexer->kind != PTX_STRING) {
        ptx_fail_expecting(lexer, "a string");
        return "";
    }
    char *string = ts_alloc(arena, lexer->end - lexer->begin, 1), *to = string;
    for (const char *at = lexer->begin + 1; at < lexer->end - 1;)
        *to++ = (char)(*at == '\\' ? take_escape(&at) : *at++);
    ptx_advance(lexer);
    return string;
}
