// Splits PTX into tokens. After the first error every token is the end, so a parser's loops need
// only stop there.
#pragma once

#include "base/text.h"

#include <string.h>

// Any other character is a kind of its own.
enum { PTX_END = 256, PTX_NAME, PTX_DOTTED, PTX_NUMBER, PTX_STRING };

typedef struct {
    const char *text, *limit;
    int kind;                // Of the current token.
    const char *begin, *end; // A dotted word has its dot, and a string its quotes.
    const char *previous_end;
    uint32_t line;
    ts_error error;
} ptx_lexer;

ptx_lexer ptx_open_lexer(const char *text, size_t length, uint32_t line);
void ptx_advance(ptx_lexer *lexer);
// Takes the current token, which is a dot and digits, for a number.
void ptx_read_as_number(ptx_lexer *lexer);
// Goes to the next `}`, much faster than token by token.
void ptx_skip_to_closing_brace(ptx_lexer *lexer);

void ptx_fail(ptx_lexer *lexer, const char *problem);
void ptx_fail_expecting(ptx_lexer *lexer, const char *expected);
void ptx_expect(ptx_lexer *lexer, char character);
// Counts one more level, or fails past the limit.
bool ptx_nest(ptx_lexer *lexer, uint32_t *depth);

// A name, or a dotted word without its dot.
char *ptx_take_word(ptx_lexer *lexer, ts_arena *arena, int kind);
// Without its quotes and escapes.
const char *ptx_take_string(ptx_lexer *lexer, ts_arena *arena);

static inline bool ptx_is(const ptx_lexer *lexer, const char *word) {
    size_t length = lexer->end - lexer->begin;
    return length == strlen(word) && !memcmp(lexer->begin, word, length);
}

static inline bool ptx_accept(ptx_lexer *lexer, int kind) {
    if (lexer->kind != kind)
        return false;
    ptx_advance(lexer);
    return true;
}

static inline bool ptx_accept_word(ptx_lexer *lexer, const char *word) {
    return ptx_is(lexer, word) && ptx_accept(lexer, lexer->kind);
}

// The character that directly follows the current token, or NUL.
static inline char ptx_next_character(const ptx_lexer *lexer) {
    return (char)(lexer->end < lexer->limit ? *lexer->end : '\0');
}
