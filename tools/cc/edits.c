// The half of tokens.h that writes.
#include "tools/cc/tokens.h"

#include <string.h>

static const char *current_text(const ts_source_token *token) {
    return token->instead ?: ts_original(token);
}

static const char *marker(const ts_source_token *token, bool is_system) {
    return ts_format("\n# %u %s%s\n", token->line, token->file->quoted, is_system ? " 3" : "");
}

void ts_prepend(ts_source_token *token, const char *text) {
    const char *back = strchr(text, '\n') ? marker(token, token->file->is_system) : " ";
    token->instead = ts_format(" %s%s%s", text, back, current_text(token));
}

void ts_append(ts_source_token *token, const char *text) {
    token->instead = ts_format("%s %s ", current_text(token), text);
}

void ts_erase(ts_span span) {
    for (ts_source_token *token = span.first; token < span.end; token++)
        token->instead = "";
}

const char *ts_quietly(const ts_source_token *token, const char *code) {
    return ts_format("%s%s%s", marker(token, true), code, marker(token, token->file->is_system));
}

const char *ts_spelled(ts_span span) {
    ts_text out = {0};
    for (const ts_source_token *token = span.first; token < span.end; token++) {
        if (token > span.first && token[-1].text + token[-1].length < token->text)
            ts_add(&out, " ");
        ts_add(&out, current_text(token));
    }
    return ts_string(&out);
}

// clang checks `#pragma unroll` by rules of its own, and g++ warns of it.
static void add_gap(ts_text *out, const char *at, const char *end) {
    while (at < end) {
        const char *newline = memchr(at, '\n', end - at), *next = newline ? newline + 1 : end;
        if (ts_starts_with(at, "#pragma unroll") || ts_starts_with(at, "#pragma nv_") ||
            ts_starts_with(at, "#pragma hd_warning_disable"))
            at = next - 1;
        ts_add_bytes(out, at, next - at);
        at = next;
    }
}

static void add_token(ts_text *out, const ts_source_token *token) {
    if (!token->instead) {
        ts_add_bytes(out, token->text, token->length);
        return;
    }
    // Spaces keep the columns of what follows.
    size_t length = strlen(token->instead);
    ts_add(out, token->instead);
    ts_add_repeated(out, " ", token->length - TS_MIN(length, token->length));
    ts_source_token last = *token;
    for (size_t i = 0; i < token->length; i++)
        last.line += token->text[i] == '\n';
    if (last.line != token->line || strchr(token->instead, '\n'))
        ts_add(out, marker(&last, token->file->is_system));
}

static void add_span(ts_text *out, ts_span span) {
    for (const ts_source_token *token = span.first; token < span.end; token++) {
        if (token > span.first)
            add_gap(out, token[-1].text + token[-1].length, token->text);
        add_token(out, token);
    }
}

const char *ts_placed(ts_span span) {
    ts_text out = {0};
    ts_add(&out, marker(span.first, span.first->file->is_system));
    add_span(&out, span);
    return ts_string(&out);
}

const char *ts_edited_text(const ts_unit *unit) {
    ts_text out = {0};
    add_span(&out, (ts_span){unit->tokens.first - 1, unit->tokens.end + 1});
    return ts_string(&out);
}
