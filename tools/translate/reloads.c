// With lines, every PTX register lives in its slot, and most instructions begin by loading what the
// one before has just stored. This pass takes it from rax instead, which halves such chains' time.
#include "tools/translate/x86.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char opcode[8], from[24], to[24];
} move;

static bool take_word(const char **at, const char *ends, char *word, size_t room) {
    size_t length = strcspn(*at, ends);
    if (length >= room)
        return false;
    *(char *)mempcpy(word, *at, length) = '\0';
    *at += length + strspn(*at + length, ", ");
    return true;
}

// All zero for any other line.
static move read_move(const char *at) {
    move it;
    bool is_move = ts_starts_with(at, "mov") &&
                   take_word(&at, " \n", it.opcode, sizeof it.opcode) &&
                   take_word(&at, ",\n", it.from, sizeof it.from) &&
                   take_word(&at, ",\n", it.to, sizeof it.to);
    return is_move ? it : (move){0};
}

static bool is_accumulator(const char *operand) {
    return ts_equal(operand, "%rax") || ts_equal(operand, "%eax");
}

static bool is_plain(const move *it) {
    return ts_equal(it->opcode, "mov") || ts_equal(it->opcode, "movl") ||
           ts_equal(it->opcode, "movq");
}

// A label that no jump goes to.
static bool is_passed_over(const translated_function *function, const char *line) {
    if (line[strcspn(line, "\n") - 1] != ':' || !ts_starts_with(line, ".L"))
        return false;
    const char *number = line + strlen(".L") + strspn(line + strlen(".L"), "0123456789");
    size_t statement = *number == '_' ? strtoul(number + 1, NULL, 10) : SIZE_MAX;
    return ts_starts_with(line, ".Lbegin") ||
           (statement < function->ptx->statements.count && !function->steps[statement].is_target);
}

// The register that can stand for the slot, or NULL.
static const char *replacement(const move *store, const move *load) {
    bool extends = ts_equal(load->opcode, "movslq");
    if (!is_plain(store) || !is_accumulator(store->from) || *store->to != '-' ||
        !strstr(store->to, "(%rbp)") || !ts_equal(store->to, load->from) ||
        !is_accumulator(load->to) || !(extends || is_plain(load)))
        return NULL;
    if (extends || ts_equal(load->to, "%eax"))
        return "%eax";
    return ts_equal(store->from, "%rax") ? "%rax" : NULL;
}

void x86_add_without_reloads(ts_text *out, const translated_function *function, const char *code) {
    move store = {0};
    for (size_t length; *code; code += length) {
        length = strcspn(code, "\n");
        length += code[length] == '\n';
        move next = read_move(code);
        const char *source = replacement(&store, &next);
        if (source)
            ts_addf(out, "%s %s, %s\n", next.opcode, source, next.to);
        else
            ts_add_bytes(out, code, length);
        if (*code != '\n' && !is_passed_over(function, code))
            store = next;
    }
}
