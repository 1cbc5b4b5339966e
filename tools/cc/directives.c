#include "tools/cc/directives.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 1 << 20 };

bool ts_is_directive(const char *line, const char *name) {
    line = ts_skip_space(line);
    return ts_starts_with(line, name) && isspace((unsigned char)line[strlen(name)]);
}

bool ts_is_assembly_instruction(const char *line) {
    return *line == '\t' && isalpha((unsigned char)line[1]);
}

bool ts_is_jump_target(const char *line) {
    return ts_starts_with(line, ".L") &&
           (isdigit((unsigned char)line[2]) ||
            (ts_starts_with(line, ".LBB") && line[4 + strspn(line + 4, "0123456789")] == '_'));
}

static const char *operands(const char *line) {
    line = ts_skip_space(line);
    return ts_skip_space(line + strcspn(line, " \t"));
}

const char *ts_first_operand(const char *line) {
    const char *start = operands(line);
    return ts_substring(ts_scratch, start, strcspn(start, ", \t"));
}

const char *ts_label(const char *line) {
    size_t length = strcspn(line, ": \t");
    return length && line[length] == ':' ? ts_substring(ts_scratch, line, length) : NULL;
}

const char *ts_callee(const char *line) {
    // The linker rewrites a call for a thread-local address together with its neighbours.
    return ts_starts_with(line, "\tcall") && !strstr(line, "__tls_get_addr") ? operands(line)
                                                                             : NULL;
}

const char *ts_addressed_symbol(const char *line) {
    const char *end = ts_is_assembly_instruction(line) ? strstr(line, "(%rip)") : NULL,
               *start = end;
    if (!end)
        return NULL;
    while (!isspace((unsigned char)start[-1]))
        start--;
    // gcc writes 4+name, and clang name+4.
    start += isdigit((unsigned char)*start) ? strspn(start, "0123456789+") : 0;
    return ts_substring(ts_scratch, start, strcspn(start, "+-@("));
}

ts_source_position ts_read_location(const char *line) {
    char *rest;
    uint32_t file = strtoul(operands(line), &rest, 10);
    return (ts_source_position){file, strtoul(rest, NULL, 10)};
}

// Moves past one quoted string, and gives what it means.
static const char *unquote(const char **cursor) {
    ts_text text = {0};
    const char *at = *cursor + 1;
    for (; *at && *at != '"'; at++) {
        char byte = *at;
        if (byte == '\\' && strspn(at + 1, "01234567") >= 3) {
            byte = (char)strtoul(ts_substring(ts_scratch, at + 1, 3), NULL, 8);
            at += 3;
        } else if (byte == '\\' && at[1]) {
            byte = *++at;
        }
        ts_add_bytes(&text, &byte, 1);
    }
    *cursor = at + (*at != '\0');
    return ts_string(&text);
}

void ts_read_file_directive(ts_source_files *files, const char *line) {
    char *after;
    size_t number = strtoul(operands(line), &after, 10);
    if (after == operands(line) || number > MOST_FILES)
        return;
    while (files->count <= number)
        (void)TS_PUSH(ts_scratch, *files);
    // A folder may come before the name.
    for (const char *at = after; *(at = ts_skip_space(at)) == '"';) {
        const char *start = at, *name = unquote(&at);
        files->items[number] =
            (ts_assembly_file){ts_substring(ts_scratch, start, at - start), basename(name)};
    }
}

const char *ts_base_name(const ts_source_files *files, uint32_t number) {
    return number < files->count ? files->items[number].base_name : NULL;
}
