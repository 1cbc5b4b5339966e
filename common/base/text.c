#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

const ts_error_info ts_interruption = {TS_ERROR_INTERRUPTED, "Interrupted."};

static char *reserve(ts_text *text, size_t more) {
    if (text->length + more >= text->capacity) {
        text->capacity = TS_MAX(2 * text->capacity, text->length + more + 32);
        char *larger = ts_alloc(ts_scratch, text->capacity, 1);
        text->data = text->length ? memcpy(larger, text->data, text->length) : larger;
    }
    return text->data + text->length;
}

void ts_add_bytes(ts_text *text, const char *bytes, size_t length) {
    char *end = reserve(text, length);
    memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void ts_add(ts_text *text, const char *string) {
    ts_add_bytes(text, string, strlen(string));
}

__attribute__((format(printf, 2, 0))) static void add_formatted(ts_text *text, const char *format,
                                                                va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = reserve(text, 32);
    size_t room = text->capacity - text->length;
    size_t length = vsnprintf(end, room, format, arguments);
    if (length >= room)
        vsnprintf(reserve(text, length), length + 1, format, again);
    va_end(again);
    text->length += length;
}

#define ADD_ARGUMENTS(text, format)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    add_formatted(text, format, arguments);                                                        \
    va_end(arguments)

void ts_addf(ts_text *text, const char *format, ...) {
    ADD_ARGUMENTS(text, format);
}

const char *ts_format(const char *format, ...) {
    ts_text text = {0};
    ADD_ARGUMENTS(&text, format);
    return text.data;
}

ts_error(ts_fail)(ts_error_kind kind, const char *format, ...) {
    ts_text text = {0};
    ADD_ARGUMENTS(&text, format);
    return ts_copy(ts_scratch, &(ts_error_info){kind, text.data}, sizeof(ts_error_info));
}

ts_error(ts_errorf)(const char *format, ...) {
    ts_text text = {0};
    ADD_ARGUMENTS(&text, format);
    return ts_fail(TS_ERROR_OTHER, "%s", text.data);
}

ts_error ts_keep_error(ts_arena *arena, ts_error error) {
    if (!error || error == ts_interrupted)
        return error;
    return ts_copy(arena, &(ts_error_info){error->kind, ts_keep(arena, error->message)},
                   sizeof *error);
}

ts_error ts_error_of(const char *message) {
    return message ? ts_errorf("%s", message) : NULL;
}

ts_error ts_explain(ts_error cause, const char *format, ...) {
    if (!cause || cause->kind == TS_ERROR_INTERRUPTED)
        return cause;
    ts_text text = {0};
    ADD_ARGUMENTS(&text, format);
    return ts_fail(cause->kind, "%s%s", text.data, cause->message);
}

// Tables are mostly integers, and printf would be most of their cost.
void ts_add_unsigned(ts_text *text, uint64_t number) {
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    ts_add_bytes(text, first, digits + sizeof digits - first);
}

void ts_add_repeated(ts_text *text, const char *string, size_t times) {
    while (times--)
        ts_add(text, string);
}

const char *ts_string(const ts_text *text) {
    return text->length ? text->data : "";
}

char *ts_substring(ts_arena *arena, const char *start, size_t length) {
    return memcpy(ts_alloc(arena, length + 1, 1), start, length);
}

const char *ts_keep(ts_arena *arena, const char *string) {
    return string ? ts_substring(arena, string, strlen(string)) : NULL;
}

const char *ts_trim(const char *start, size_t length) {
    const char *end = start + length;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return ts_substring(ts_scratch, start, end - start);
}

const char *ts_skip_space(const char *string) {
    return string + strspn(string, " \t\r\n");
}

bool ts_equal(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

bool ts_starts_with(const char *string, const char *prefix) {
    return !strncmp(string, prefix, strlen(prefix));
}

ts_strings ts_split(const char *text, const char *separators) {
    ts_strings parts = {0};
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        *TS_PUSH(ts_scratch, parts) = ts_substring(ts_scratch, text, length);
    }
    return parts;
}

const char *ts_plural(uint64_t count, const char *noun) {
    return ts_format("%lu %s%s", count, noun, count == 1 ? "" : "s");
}

int32_t ts_next_character(const char **string) {
    int32_t character;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)*string,
                                               (utf8proc_ssize_t)strnlen(*string, 4), &character);
    *string += length > 0 ? length : 1;
    return length > 0 ? character : 0xfffd;
}

static int32_t next_printable(const char **string) {
    int32_t character = ts_next_character(string);
    if (character == '\t')
        return ' ';
    return utf8proc_category(character) == UTF8PROC_CATEGORY_CC ? 0xfffd : character;
}

size_t ts_width(const char *string) {
    size_t width = 0;
    while (*string)
        width += utf8proc_charwidth(next_printable(&string));
    return width;
}

const char *ts_fit(const char *string, size_t width) {
    bool cut = ts_width(string) > width;
    ts_text text = {0};
    for (size_t used = cut; *string;) {
        int32_t character = next_printable(&string);
        used += utf8proc_charwidth(character);
        if (used > width)
            break;
        uint8_t bytes[4];
        ts_add_bytes(&text, (const char *)bytes, utf8proc_encode_char(character, bytes));
    }
    if (cut)
        ts_add(&text, "…");
    return ts_string(&text);
}

const char *ts_excerpt(const char *string) {
    return ts_fit(string, 60);
}

ts_error ts_parse_count(const char *text, const char *what, uint32_t *count) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number > INT32_MAX)
        return ts_errorf("\"%s\" is not a %s. Give a whole number.", ts_excerpt(text), what);
    *count = number;
    return NULL;
}

ts_strings ts_lines(const char *text) {
    ts_strings lines = {0};
    for (size_t length; text && *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        *TS_PUSH(ts_scratch, lines) = ts_substring(ts_scratch, text, length);
    }
    return lines;
}
