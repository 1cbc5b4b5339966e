// Nothing has an address before ptxas runs. So a symbol is assembled as a mark and the offset of
// its name in the module's text, and a section's name as 0, which leaves the offset that is added
// to it.
#include "ptx/debug_sections.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t SYMBOL_MARK = 0x5eb01ULL << 44;

typedef struct {
    const char *at, *end;
} cursor;

static size_t word_length(cursor text) {
    const char *past = text.at;
    while (past < text.end && (isalnum((unsigned char)*past) || (*past && strchr("_$%.", *past))))
        past++;
    return past - text.at;
}

static bool take(cursor *text, char wanted) {
    while (text->at < text->end) {
        if (text->end - text->at > 1 && text->at[0] == '/' && text->at[1] == '/')
            text->at = memchr(text->at, '\n', text->end - text->at) ?: text->end;
        else if ((unsigned char)*text->at <= ' ')
            text->at++;
        else
            break;
    }
    bool is_next = text->at < text->end && *text->at == wanted;
    text->at += is_next;
    return is_next;
}

// A number is followed at the latest by the section's closing brace.
static bool take_term(const ts_ptx_module *module, cursor *text, uint64_t *value, bool *is_symbol) {
    bool is_negative = take(text, '-');
    size_t length = word_length(*text);
    if (!length)
        return false;
    if (isdigit((unsigned char)*text->at)) {
        uint64_t number = strtoull(text->at, NULL, 0);
        *value += is_negative ? -number : number;
    } else if (*text->at != '.') {
        *value += SYMBOL_MARK | (text->at - module->text);
        *is_symbol = true;
    }
    text->at += length;
    return true;
}

// What cannot be worked out is all ones, which is no offset and no symbol.
static bool take_value(const ts_ptx_module *module, cursor *text, size_t size, uint64_t *value) {
    bool is_symbol = false;
    size_t terms = 0;
    *value = 0;
    do {
        if (!take_term(module, text, value, &is_symbol))
            return false;
        terms++;
    } while (take(text, '+') || (text->at < text->end && *text->at == '-'));
    if (is_symbol && (terms > 1 || size < sizeof *value))
        *value = UINT64_MAX;
    return true;
}

static size_t data_size(const char *word, size_t length) {
    static const char *const directives[] = {".b8", ".b16", ".b32", ".b64"};
    for (size_t index = 0; index < TS_COUNT(directives); index++)
        if (length == strlen(directives[index]) && !memcmp(word, directives[index], length))
            return 1UL << index;
    return 0;
}

static bool assemble(const ts_ptx_module *module, cursor text, ts_text *bytes) {
    for (take(&text, ';'); text.at < text.end; take(&text, ';')) {
        size_t length = word_length(text), size = data_size(text.at, length);
        text.at += length;
        if (!size && !take(&text, ':'))
            return false;
        for (bool has_more = size; has_more; has_more = take(&text, ',')) {
            uint64_t value;
            if (!take_value(module, &text, size, &value))
                return false;
            ts_add_bytes(bytes, (const char *)&value, size);
        }
    }
    return true;
}

cuda_section ts_assemble_section(ts_arena *arena, const ts_ptx_module *module, const char *name) {
    ts_text bytes = {0};
    TS_EACH (section, module->sections) {
        cursor text = {module->text + section->begin, module->text + section->end};
        if (ts_equal(section->name, name) && !assemble(module, text, &bytes))
            return (cuda_section){0};
    }
    return (cuda_section){.bytes = ts_copy(arena, ts_string(&bytes), bytes.length),
                          .size = bytes.length};
}

const char *ts_symbol_in_section(ts_arena *arena, const ts_ptx_module *module, uint64_t value) {
    uint64_t offset = value ^ SYMBOL_MARK;
    if (offset >= module->length)
        return NULL;
    cursor text = {module->text + offset, module->text + module->length};
    return ts_substring(arena, text.at, word_length(text));
}
