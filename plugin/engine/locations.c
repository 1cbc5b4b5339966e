#include "engine/locations.h"

#include "engine/places.h"
#include "model/names.h"
#include "symbols/cubins.h"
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

ts_error ts_correct_line_addresses(ts_named_line named, ts_addresses *addresses) {
    if (!named.line || !named.file)
        return NULL;
    return ts_except(ts_correct_optimised_line(named.file, named.line, addresses),
                     TS_ERROR_NOT_FOUND);
}

// Of the function at an address. It leaves 0 where there is none.
static ts_error find_opening_line(uint64_t address, uint32_t *line) {
    uint64_t start, end;
    uint32_t step;
    *line = 0;
    ts_error error = ts_target->function_at(address, &start, &end, &step);
    if (error)
        return ts_except(error, TS_ERROR_NOT_FOUND);
    ts_frames entry;
    TS_TRY(ts_frames_at(start, &entry));
    *line = entry.items[entry.count - 1].line;
    return NULL;
}

// The first of the frames' lines past the named one, or 0 if the named one is among them.
static uint32_t line_after(ts_named_line named, ts_frames frames) {
    uint32_t next = 0;
    TS_EACH (frame, frames) {
        if (frame->line == named.line)
            return 0;
        bool in_file = !named.file || ts_equal(basename(frame->file ?: ""), basename(named.file));
        if (in_file && frame->line > named.line && (!next || frame->line < next))
            next = frame->line;
    }
    return next;
}

ts_error ts_find_substitute(ts_named_line named, uint64_t address, ts_substitute *substitute) {
    *substitute = (ts_substitute){0};
    if (!named.line)
        return NULL;
    uint32_t opening;
    TS_TRY(find_opening_line(address, &opening));
    if (opening == named.line)
        return NULL;
    if (named.file) {
        // A line that optimised code has is corrected, and so is never substituted.
        ts_error absence = ts_correct_optimised_line(named.file, named.line, &(ts_addresses){0});
        if (!ts_has_kind(absence, TS_ERROR_NOT_FOUND))
            return absence;
    }
    ts_frames here;
    TS_TRY(ts_frames_at(address, &here));
    substitute->line = line_after(named, here);
    substitute->is_in_later_function = substitute->line && here.count == 1 && opening > named.line;
    return NULL;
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
        ts_error absence = ts_target->function_at(*address, &start, &end, &step);
        TS_TRY(ts_except(absence, TS_ERROR_NOT_FOUND));
        if (!absence)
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
    if (ts_has_kind(failure, TS_ERROR_INTERRUPTED))
        return failure;
    TS_TRY(ts_correct_line_addresses(*named, addresses));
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
    ts_substitute substitute;
    bool is_optimised;
    TS_TRY(ts_find_substitute(named, first, &substitute));
    TS_TRY(ts_is_optimised_code(first, &is_optimised));
    uint32_t instead = substitute.line;
    // In optimised code the statements between may be running elsewhere, and a run is not undone.
    if (instead && (is_optimised || substitute.is_in_later_function))
        return ts_errorf("Line %u has no code, so the tile has not moved. The next line with code "
                         "is %u.",
                         named.line, instead);
    if (instead)
        goal->remark = ts_format("Line %u has no code.", named.line);
    ts_frame place = {.file = named.file, .line = instead ?: named.line};
    if (!named.file || !is_optimised)
        TS_TRY(ts_place_of(first, &place));
    goal->name = ts_line_text(&place);
    return NULL;
}
