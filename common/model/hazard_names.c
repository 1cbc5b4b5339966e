#include "model/hazard_names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 60, SHOWN_DEVICE_FRAMES = 4, SHOWN_HOST_FRAMES = 2 };

const char *const ts_hazard_names[TS_HAZARD_KINDS] = {
    "read-after-write", "write-after-read",  "write-after-write", "uninitialised-read",
    "mixed-atomic",     "divergent-barrier", "stream-race",       "host-race",
    "async-copy",       "absent-lane",       "bad-access",        "same-value",
};

const char *const ts_hazard_spaces[TS_HAZARD_SPACES] = {
    NULL, "shared", "global", "managed", "pinned", "host",
};

static const char *const short_names[TS_HAZARD_KINDS] = {
    "raw",    "war",  "waw",   "uninit", "atomic", "barrier",
    "stream", "host", "async", "lane",   "bad",    "same",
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
    int64_t offset = (int64_t)(hazard->address - hazard->start);
    *text = 0;
    if (*hazard->variable)
        add(text, "%s", hazard->variable);
    else if (hazard->space == TS_SHARED_SPACE)
        add(text, "offset %" PRId64 " of the dynamic array", offset);
    else if (hazard->start)
        add(text, "offset %" PRId64 " of the %" PRIu64 "-byte allocation at %#" PRIx64, offset,
            hazard->size, hazard->start);
    else if (hazard->space)
        add(text, "address %#" PRIx64, hazard->address);
}

const ts_hazard_frame *ts_hazard_place(const ts_hazard_side *side) {
    static const ts_hazard_frame unknown;
    const ts_hazard_stack *stack = side->actor == TS_BY_THREAD ? &side->device : &side->host;
    return stack->count ? stack->items : &unknown;
}

const char *ts_hazard_file(const ts_hazard *hazard, const ts_hazard_frame *frame) {
    return frame->line ? basename(hazard->strings + frame->path) : "??";
}

static void add_index(char *text, const char *noun, ts_dim3 at, ts_dim3 extent) {
    if (extent.y == 1 && extent.z == 1)
        add(text, "%s %u", noun, at.x);
    else
        add(text, "%s (%u,%u,%u)", noun, at.x, at.y, at.z);
}

// A long name loses its templates' arguments.
static void add_function(char *text, const char *name) {
    size_t length = strlen(name);
    if (length <= LONGEST_NAME) {
        add(text, "%s", length ? name : "??");
        return;
    }
    for (int depth = 0; *name; name++) {
        depth -= *name == '>' && depth;
        if (!depth)
            add(text, *name == '<' ? "%c..." : "%c", *name);
        depth += *name == '<';
    }
}

static void add_place(char *text, const ts_hazard *hazard, const ts_hazard_frame *frame) {
    if (frame->line) {
        add(text, " at %s:%u", ts_hazard_file(hazard, frame), frame->line);
    } else if (frame->function) {
        add(text, " in ");
        add_function(text, hazard->strings + frame->function);
    } else if (frame->path) {
        add(text, " in %s", basename(hazard->strings + frame->path));
    }
}

static void add_host_stack(char *text, const ts_hazard *hazard, const ts_hazard_stack *stack) {
    for (uint32_t index = 0; index < stack->count && index < SHOWN_HOST_FRAMES; index++) {
        add(text, "%s", index ? ", called" : "");
        add_place(text, hazard, &stack->items[index]);
    }
}

static void add_stream(char *text, const ts_hazard *hazard, const ts_hazard_side *side) {
    if (side->stream)
        add(text, ", on %s", hazard->strings + side->stream);
}

static void add_launch(char *text, const char *indent, const ts_hazard *hazard,
                       const ts_hazard_side *side) {
    if (!side->name)
        return;
    add(text, "\n%sin kernel ", indent);
    add_function(text, hazard->strings + side->name);
    add(text, "%s", side->host.count ? ", launched" : "");
    add_host_stack(text, hazard, &side->host);
    add_stream(text, hazard, side);
}

static void add_device_calls(char *text, const ts_hazard *hazard, const ts_hazard_stack *stack) {
    for (uint32_t index = 1; index < stack->count; index++) {
        if (index >= SHOWN_DEVICE_FRAMES && index + 1 < stack->count) {
            add(text, "%s", index == SHOWN_DEVICE_FRAMES ? "\n    ..." : "");
            continue;
        }
        add(text, "\n    in ");
        add_function(text, hazard->strings + stack->items[index - 1].function);
        add(text, ", called");
        add_place(text, hazard, &stack->items[index]);
    }
}

void ts_describe_side(const ts_hazard *hazard, const ts_hazard_side *side,
                      char text[TS_HAZARD_TEXT]) {
    static const char *const verbs[TS_ACCESS_KINDS] = {
        [TS_ACCESS_NONE] = "",
        [TS_ACCESS_READ] = "reads it",
        [TS_ACCESS_WRITE] = "writes it",
        [TS_ACCESS_UPDATE] = "uses an atomic on it",
        [TS_ACCESS_BARRIER] = "waits at a barrier",
        [TS_ACCESS_EXIT] = "goes past that barrier, and exits after running the line",
        [TS_ACCESS_FREE] = "frees it",
        [TS_ACCESS_ALLOCATE] = "allocates it",
    };
    *text = 0;
    if (side->actor == TS_BY_THREAD) {
        add_index(text, "thread", side->thread, side->block);
        add_index(text, " of tile", side->tile, side->grid);
    } else {
        add_function(text, side->actor == TS_BY_HOST ? "the host" : hazard->strings + side->name);
    }
    add(text, " %s", side->action ? hazard->strings + side->action : verbs[side->kind]);
}

static void add_side(char *text, const ts_hazard *hazard, const ts_hazard_side *side) {
    char words[TS_HAZARD_TEXT];
    if (side->kind == TS_ACCESS_NONE)
        return;
    ts_describe_side(hazard, side, words);
    add(text, "\n  %s", words);
    if (side->actor != TS_BY_THREAD) {
        add_host_stack(text, hazard, &side->host);
        add_stream(text, hazard, side);
        return;
    }
    const ts_hazard_frame *place = ts_hazard_place(side);
    add(text, " at %s:%u", ts_hazard_file(hazard, place), place->line);
    add_device_calls(text, hazard, &side->device);
    if (!hazard->is_one_launch)
        add_launch(text, "    ", hazard, side);
}

void ts_describe_hazard(const ts_hazard *hazard, char text[TS_HAZARD_TEXT]) {
    char memory[TS_HAZARD_TEXT];
    ts_name_hazard_memory(hazard, memory);
    *text = 0;
    add(text, "%s", ts_hazard_names[hazard->kind]);
    if (*memory)
        add(text, " on %s in %s memory", memory, ts_hazard_spaces[hazard->space]);
    if (hazard->count > 1)
        add(text, ", %" PRIu64 " times", hazard->count);
    add(text, ":");
    bool has_exited = hazard->kind == TS_DIVERGENT_BARRIER && hazard->first.kind == TS_ACCESS_EXIT;
    add_side(text, hazard, has_exited ? &hazard->second : &hazard->first);
    add_side(text, hazard, has_exited ? &hazard->first : &hazard->second);
    if (hazard->detail)
        add(text, "\n  %s", hazard->strings + hazard->detail);
    if (hazard->is_one_launch)
        add_launch(text, "  ", hazard, &hazard->second);
    if (hazard->allocation.count) {
        add(text, "\n  the memory was allocated");
        add_host_stack(text, hazard, &hazard->allocation);
    }
    if (hazard->remedy)
        add(text, "\n  %s", hazard->strings + hazard->remedy);
}

void ts_describe_tally(const ts_hazard_tally *tally, char text[TS_HAZARD_TEXT]) {
    *text = 0;
    if (tally->checked_tiles && tally->checked_tiles < tally->tiles)
        add(text,
            "Only a part was checked for hazards: %" PRIu64 " of %" PRIu64 " tiles, in %" PRIu64
            " of %" PRIu64 " launch%s.",
            tally->checked_tiles, tally->tiles, tally->checked_launches, tally->launches,
            tally->launches == 1 ? "" : "es");
    if (tally->suppressed)
        add(text, "%s%u hazard%s suppressed.", *text ? " " : "", tally->suppressed,
            tally->suppressed == 1 ? " was" : "s were");
}

static bool is_sound_stack(const ts_hazard_stack *stack) {
    for (uint32_t index = 0; index < stack->count; index++)
        if (index == TS_HAZARD_FRAMES || stack->items[index].function >= TS_HAZARD_STRINGS ||
            stack->items[index].path >= TS_HAZARD_STRINGS)
            return false;
    return true;
}

static bool is_sound_side(const ts_hazard_side *side) {
    return side->kind < TS_ACCESS_KINDS && side->actor < TS_ACTORS &&
           side->name < TS_HAZARD_STRINGS && side->stream < TS_HAZARD_STRINGS &&
           side->action < TS_HAZARD_STRINGS && is_sound_stack(&side->device) &&
           is_sound_stack(&side->host);
}

bool ts_is_sound_hazard(const ts_hazard *hazard) {
    return hazard->kind < TS_SAME_VALUE && hazard->space < TS_HAZARD_SPACES &&
           (hazard->space || (!hazard->start && !*hazard->variable)) &&
           is_sound_side(&hazard->first) && is_sound_side(&hazard->second) &&
           is_sound_stack(&hazard->allocation) && hazard->detail < TS_HAZARD_STRINGS &&
           hazard->remedy < TS_HAZARD_STRINGS && !hazard->strings[TS_HAZARD_STRINGS - 1] &&
           !hazard->variable[sizeof hazard->variable - 1];
}
