// The outline of a C++ declaration, found without knowing which names are types.
#pragma once

#include "tools/cc/tokens.h"

typedef struct {
    ts_span name;          // With its qualifiers and template arguments. NULL where there is none.
    ts_source_token *word; // The name's own word.
    ts_source_token *parameters; // The `(` of a function.
    ts_source_token *end;        // Where an initialiser would begin.
} ts_declarator;

typedef struct {
    ts_source_token *first, *last; // The last is its `;`, or the `}` of its body.
    ts_span template_parameters;   // Inside the last `template <>`. NULL where there is none.
    ts_source_token *specifiers;   // What follows that.
    ts_declarator declarator;      // The first.
    ts_source_token *body;         // The `{` of a function.
} ts_declaration;

// Not counting what is inside brackets.
enum { TS_LONGEST_DECLARATION = 4096 };

// The `>` that closes this `<`, or NULL.
ts_source_token *ts_closing_angle(const ts_source_token *open);
// The next token, stepping over a bracket, or a word with its template arguments.
ts_source_token *ts_after_term(const ts_source_token *token);
// The same, where template arguments must close before `end`.
ts_source_token *ts_after_term_within(const ts_source_token *token, const ts_source_token *end);
// The parts between commas.
ts_spans ts_split_at_commas(ts_span span);
ts_span ts_inside(const ts_source_token *bracket);
// The first of the words that is outside brackets, or NULL.
ts_source_token *ts_find(ts_span span, const char *words);
// Whether it begins `__attribute__(...)` or the like, which has no bearing on a name or a type.
bool ts_is_attribute(const ts_source_token *token);

// `has_type` tells that the type came before the span, as it does after a comma.
ts_declarator ts_read_declarator(ts_span span, bool has_type);
ts_declaration ts_read_declaration(ts_source_token *first);
// The first token of the declaration that this one is in.
ts_source_token *ts_start_of_declaration(ts_source_token *token);
// The `{` of the lambda that this `[` begins, or NULL.
ts_source_token *ts_lambda_body(const ts_source_token *open);
// The `[` of the lambda that this `__device__` or `__host__` belongs to, or NULL.
ts_source_token *ts_annotated_lambda(const ts_source_token *annotation);

// Whether it is the `{` of a namespace or of `extern "C"`.
bool ts_opens_namespace(const ts_source_token *brace);
// "::outer::inner::" for a token at namespace scope, else NULL.
const char *ts_namespace_of(const ts_source_token *token);
