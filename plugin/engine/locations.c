#include "engine/locations.h"

#include "engine/places.h"
#include "model/names.h"
#include "symbols/line_code.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

ts_named_line ts_line_named_by(const char *location) {
    const char *colon = strrchr(location, ':'), *digits = colon ? colon + 1 : location;
    if ((!colon && !*digits) || digits[strspn(digits, "0123456789")])
        return (ts_named_line){0};
    ts_named_line named = {.line = TS_MIN(strtoull(digits, NULL, 10), UINT32_MAX)};
    size_t quotes = *location == '\'' || *location == '"' ? 2 : 0;
    if (colon)
        named.file = ts_substring(ts_scratch, location + quotes / 2,
                                  TS_MAX((size_t)(colon - location), quotes) - quotes);
    return named;
}

void ts_correct_addresses(ts_named_line named, ts_addresses *addresses) {
    if (named.line && named.file)
        (void)ts_correct_optimised_line(named.file, named.line, addresses);
}

static uint32_t opening_line(uint64_t address) {
    uint64_t start, end;
    uint32_t step;
    ts_frames entry;
    bool is_known = TS_SUCCEEDS(ts_target->function_at(address, &start, &end, &step)) &&
                    !ts_frames_at(start, &entry);
    return is_known ? entry.items[entry.count - 1].line : 0;
}

uint32_t ts_substituted_line(ts_named_line named, uint64_t address) {
    ts_frames here;
    if (!named.line || ts_frames_at(address, &here) || opening_line(address) == named.line ||
        (named.file && !ts_correct_optimised_line(named.file, named.line, &(ts_addresses){0})))
        return 0;
    uint32_t next = 0;
    TS_EACH (frame, here) {
        if (frame->line == named.line)
            return 0;
        bool in_file = !named.file || ts_equal(basename(frame->file ?: ""), basename(named.file));
        if (in_file && frame->line > named.line && (!next || frame->line < next))
            next = frame->line;
    }
    return next;
}

bool ts_is_in_later_function(ts_named_line named, uint64_t address) {
    ts_frames here;
    return ts_substituted_line(named, address) && !ts_frames_at(address, &here) &&
           here.count == 1 && opening_line(address) > named.line;
}

// A line without a file is in the debugger's current one, which its answer names.
static ts_error name_line(const char *location, ts_named_line *named) {
    ts_frames places = {0};
    *named = ts_line_named_by(location);
    if (named->line && !named->file)
        TS_TRY(ts_symbols->decode(location, &places));
    if (places.count)
        named->file = places.items->file;
    return NULL;
}

static ts_error resolve_on_device(const char *location, ts_addresses *addresses) {
    ts_addresses all;
    TS_TRY(ts_symbols->resolve(location, &all));
    *addresses = (ts_addresses){0};
    TS_EACH (address, all) {
        uint64_t start, end;
        uint32_t step;
        if (TS_SUCCEEDS(ts_target->function_at(*address, &start, &end, &step)))
            *TS_PUSH(ts_scratch, *addresses) = *address;
    }
    return addresses->count
               ? NULL
               : ts_errorf("That location has no GPU code. Choose a line in a kernel or a device "
                           "function, in a build with -G or -lineinfo.");
}

ts_error ts_resolve_location(const char *location, ts_named_line *named, ts_addresses *addresses) {
    *addresses = (ts_addresses){0};
    if (!*location)
        TS_TRY(ts_symbols->cursor(&location));
    TS_TRY(name_line(location, named));
    // The debugger fails for an inlined line that is its file's last.
    ts_error failure = resolve_on_device(location, addresses);
    if (failure == ts_interrupted)
        return failure;
    ts_correct_addresses(*named, addresses);
    if (addresses->count)
        return NULL;
    return failure
               ?: ts_errorf("The code of line %u is not loaded yet. `tile break` can wait for it.",
                            named->line);
}

ts_error ts_find_goal(const char *location, ts_goal *goal) {
    ts_named_line named;
    *goal = (ts_goal){0};
    TS_TRY(ts_resolve_location(location, &named, &goal->addresses));
    uint64_t first = *goal->addresses.items;
    uint32_t instead = ts_substituted_line(named, first);
    // In optimised code the statements between may be running elsewhere, and a run is not undone.
    if (instead && (ts_is_optimised(first) || ts_is_in_later_function(named, first)))
        return ts_errorf("Line %u has no code, so the tile has not moved. The next line with code "
                         "is %u.",
                         named.line, instead);
    if (instead)
        goal->remark = ts_format("Line %u has no code.", named.line);
    ts_frame place = {.file = named.file, .line = instead ?: named.line};
    if (!named.file || !ts_is_optimised(first))
        TS_TRY(ts_place_of(first, &place));
    goal->name = ts_line_text(&place);
    return NULL;
}
