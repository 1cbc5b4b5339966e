#include "model/hazard_names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const ts_hazard_names[TS_HAZARD_KINDS] = {
    "read-after-write", "write-after-read",  "write-after-write", "uninitialised-read",
    "mixed-atomic",     "divergent-barrier", "same-value",
};

static const char *const short_names[TS_HAZARD_KINDS] = {
    "raw", "war", "waw", "uninit", "atomic", "barrier", "same",
};

__attribute__((format(printf, 2, 3))) static void add(char *text, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, TS_HAZARD_TEXT - length, format, arguments);
    va_end(arguments);
}

static bool is_word(const char *word, size_t length, const char *name) {
    return strlen(name) == length && !strncasecmp(word, name, length);
}

static ts_hazard_kind kind_named(const char *word, size_t length) {
    ts_hazard_kind kind = 0;
    while (kind < TS_HAZARD_KINDS && !is_word(word, length, ts_hazard_names[kind]) &&
           !is_word(word, length, short_names[kind]))
        kind++;
    return is_word(word, length, "uninitialized-read") ? TS_UNINITIALISED_READ : kind;
}

bool ts_parse_hazard_kinds(const char *list, uint32_t *kinds, char complaint[TS_HAZARD_TEXT]) {
    static const char separators[] = ", \t\r\n";
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        ts_hazard_kind kind = kind_named(list, length);
        if (kind < TS_HAZARD_KINDS) {
            *kinds |= 1U << kind;
        } else if (!is_word(list, length, "none")) {
            *complaint = 0;
            add(complaint, "\"%.*s\" is no kind of hazard. The kinds are",
                length < 40 ? (int)length : 40, list);
            for (kind = 0; kind < TS_HAZARD_KINDS; kind++)
                add(complaint, " %s,", ts_hazard_names[kind]);
            add(complaint, " or none.");
            return false;
        }
    }
    return true;
}

void ts_name_hazard_memory(const ts_hazard *hazard, char text[TS_HAZARD_TEXT]) {
    uint64_t offset = hazard->address - hazard->start;
    *text = 0;
    if (*hazard->variable)
        add(text, "%s", hazard->variable);
    else if (hazard->is_shared && hazard->address)
        add(text, "offset %" PRIu64 " of the dynamic array", offset);
    else if (hazard->address)
        add(text, "offset %" PRIu64 " of the %" PRIu64 "-byte allocation at %#" PRIx64, offset,
            hazard->size, hazard->start);
}

static void add_index(char *text, const char *noun, ts_dim3 at, ts_dim3 extent) {
    if (extent.y == 1 && extent.z == 1)
        add(text, "%s %u", noun, at.x);
    else
        add(text, "%s (%u,%u,%u)", noun, at.x, at.y, at.z);
}

static void add_side(char *text, const ts_hazard *hazard, const ts_hazard_side *side) {
    static const char *const verbs[] = {
        [TS_ACCESS_READ] = "reads it",
        [TS_ACCESS_WRITE] = "writes it",
        [TS_ACCESS_UPDATE] = "uses an atomic on it",
        [TS_ACCESS_BARRIER] = "waits at a barrier",
        [TS_ACCESS_EXIT] = "goes past that barrier, and exits after running the line",
    };
    if (side->kind == TS_ACCESS_NONE || side->kind > TS_ACCESS_EXIT)
        return;
    add_index(text, "\n  thread", side->thread, hazard->block);
    add_index(text, " of tile", side->tile, hazard->grid);
    add(text, " %s at %s:%u", verbs[side->kind], side->file, side->line);
}

void ts_describe_hazard(const ts_hazard *hazard, char text[TS_HAZARD_TEXT]) {
    char memory[TS_HAZARD_TEXT];
    ts_name_hazard_memory(hazard, memory);
    *text = 0;
    add(text, "%s", ts_hazard_names[hazard->kind]);
    if (*memory)
        add(text, " on %s in %s memory", memory, hazard->is_shared ? "shared" : "global");
    if (hazard->count > 1)
        add(text, ", %" PRIu64 " times", hazard->count);
    add(text, ":");
    bool has_exited = hazard->first.kind == TS_ACCESS_EXIT;
    add_side(text, hazard, has_exited ? &hazard->second : &hazard->first);
    add_side(text, hazard, has_exited ? &hazard->first : &hazard->second);
    if (hazard->kind == TS_UNINITIALISED_READ)
        add(text, "\n  nothing has written it yet");
}
