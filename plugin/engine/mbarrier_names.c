// Optimised code has names for whole variables only. But the code tells where an array of mbarriers
// begins, and the source line of a wait tells what the array is called: `wait(&s.full[stage])`.
#include "engine/mbarrier_names.h"

#include "engine/places.h"
#include "engine/sources.h"
#include "model/names.h"
#include "model/symbol_names.h"
#include "symbols/cubins.h"

#include <ctype.h>
#include <string.h>

enum { MBARRIER_SIZE = 8 };

// An index has no known bound, so an array is taken to end where the next one begins. 0 if the
// address is in none.
static uint32_t array_around(const ts_mbarrier_sites *sites, uint32_t address) {
    uint32_t start = 0;
    TS_EACH (site, *sites)
        if (site->reach == TS_MBARRIER_ARRAY && site->address <= address)
            start = TS_MAX(start, site->address);
    return start;
}

ts_site_list ts_sites_of_mbarrier(const ts_mbarrier_sites *sites, const ts_blocked_group *group) {
    ts_site_list found = {0};
    uint32_t address = group->mbarrier->state.address, exact_actions = 0;
    TS_EACH (site, *sites)
        if (site->reach == TS_ONE_MBARRIER && site->address == address &&
            (site->actions != TS_WAITS || site->pc == group->spin.pc))
            exact_actions |= site->actions;
    // If both sides name it outright, it may only happen to lie after an array.
    bool stands_alone = exact_actions & TS_WAITS && exact_actions & TS_ARRIVES;
    uint32_t start = stands_alone ? UINT32_MAX : array_around(sites, address);
    TS_EACH (site, *sites)
        if (site->reach && site->address == (site->reach == TS_ONE_MBARRIER ? address : start))
            *TS_PUSH(ts_scratch, found) = site;
    return found;
}

static bool is_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// The start of the name or member that ends just before `end`: `s.full`, or `pipe->full`.
static const char *start_of_path(const char *line, const char *end) {
    while (end > line) {
        if (is_word(end[-1]) || end[-1] == '.')
            end--;
        else if (end - line > 1 && end[-1] == '>' && end[-2] == '-')
            end -= 2;
        else
            break;
    }
    return end;
}

// The only array on the line that a plain name or member indexes, or NULL.
static const char *array_on_line(const char *line) {
    const char *found = NULL;
    bool in_string = false;
    for (const char *at = line; *at && (in_string || !ts_starts_with(at, "//")); at++) {
        in_string ^= *at == '"';
        if (*at != '[' || in_string)
            continue;
        const char *start = start_of_path(line, at), *close = strchr(at, ']');
        if (found || !close || !(isalpha((unsigned char)*start) || *start == '_') ||
            start_of_path(line, close) != at + 1)
            return NULL;
        // With a member after it, the elements are no mbarriers. A method may follow, though.
        const char *after = close + 1;
        if (*after == '.')
            for (after++; is_word(*after);)
                after++;
        if (close[1] == '.' ? *after != '(' : *after == '-' || *after == '[')
            return NULL;
        found = ts_substring(ts_scratch, start, at - start);
    }
    return found;
}

// The innermost line that has one counts.
static ts_error array_in_source(const ts_frames *frames, const char **name) {
    *name = NULL;
    TS_EACH (frame, *frames) {
        ts_strings lines = {0};
        if (*name || !frame->file || !frame->line || frame->depth != frames->items->depth)
            continue;
        TS_TRY(ts_only_interruption(ts_source_lines(frame->file, &lines)));
        // A line that cannot be read may be the one that indexes.
        if (frame->line > lines.count)
            return NULL;
        *name = array_on_line(lines.items[frame->line - 1]);
    }
    return NULL;
}

// Every wait that the compiler made from the group's line, as in a loop that it has unrolled, must
// agree that the array begins at `start`.
static ts_error is_start_certain(const ts_blocked_group *group, const ts_mbarrier_sites *sites,
                                 uint32_t start, bool *answer) {
    bool is_indexed = false;
    *answer = true;
    TS_EACH (site, *sites) {
        ts_frames frames;
        if (site->actions != TS_WAITS)
            continue;
        TS_TRY(ts_frames_at(site->pc, &frames));
        if (frames.count > group->frames.count ||
            !ts_same_stack(&frames, &(ts_frames){group->frames.items, frames.count}))
            continue;
        is_indexed |= site->reach == TS_MBARRIER_ARRAY;
        *answer &= site->reach == TS_MBARRIER_ARRAY ? site->address == start
                                                    : site->reach && site->address >= start;
    }
    *answer &= is_indexed;
    return NULL;
}

static ts_error name_by_symbol(const ts_mbarrier *state, const char **name) {
    TS_TRY(ts_source_name(state->symbol, name));
    *name = *name ? ts_unqualified(*name) : NULL;
    if (*name && (state->member || state->offset))
        *name = state->member ? ts_format("%s%s", *name, state->member)
                              : ts_format("%s + %u", *name, state->offset);
    return NULL;
}

ts_error ts_name_mbarrier(const ts_blocked_group *group, const ts_mbarrier_sites *sites,
                          const char **name) {
    const ts_mbarrier *state = &group->mbarrier->state;
    uint32_t start = state->member ? 0 : array_around(sites, state->address);
    const char *array = NULL;
    bool is_certain = false;
    if (start)
        TS_TRY(is_start_certain(group, sites, start, &is_certain));
    if (is_certain)
        TS_TRY(array_in_source(&group->frames, &array));
    if (!array)
        return name_by_symbol(state, name);
    *name = ts_format("%s[%u]", array, (state->address - start) / MBARRIER_SIZE);
    return NULL;
}
