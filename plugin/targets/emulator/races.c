#include "targets/emulator/races.h"

#include "engine/sources.h"
#include "engine/tiles.h"
#include "model/hazard_names.h"
#include "targets/emulator/detector.h"
#include "targets/emulator/link.h"
#include "tilescope/session.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

ts_hazard_choices ts_race_choices;
ts_race_findings ts_latest_findings;

static bool has_detector(void) {
    uint64_t address;
    return emu_symbol(TS_RACES_WANTED_SYMBOL, &address);
}

ts_error ts_require_race_detector(void) {
    if (!emu_is_present())
        return ts_errorf(
            "Races are found on the CPU emulator, not on a GPU or in a dump. Build the same "
            "source with `tilescope cc --races FILE.cu -o PROGRAM`, debug that program, and "
            "give `tile races on` before `run`.");
    return has_detector()
               ? NULL
               : ts_errorf("This program was built without the race detector. Build it again "
                           "with `tilescope cc --races`.");
}

static ts_error read_header(const ts_hazards **remote, ts_hazards *header) {
    uint64_t address;
    if (!emu_symbol(TS_HAZARDS_SYMBOL, &address))
        return ts_errorf(
            "The program's list of hazards has no symbol. Build it again, and do not strip it.");
    *remote = (const ts_hazards *)address; // NOLINT(performance-no-int-to-ptr)
    TS_TRY(emu_read(*remote, header, sizeof *header));
    if (header->version != TS_HAZARDS_VERSION)
        return ts_errorf(
            "Another version of Tilescope built this program. Build it again with `tilescope cc "
            "--races`.");
    return header->count <= TS_MAX_HAZARDS
               ? NULL
               : ts_errorf("The program has overwritten its list of hazards.");
}

static void make_safe(char *text, size_t size) {
    text[size - 1] = 0;
    snprintf(text, size, "%s", ts_fit(ts_format("%s", text), size));
}

static ts_error read_hazards(const ts_hazards *header, ts_race_findings *findings) {
    findings->hazards.items = TS_NEW(ts_scratch, ts_hazard, header->count);
    findings->hazards.count = header->count;
    if (header->count)
        TS_TRY(emu_read(header->items, findings->hazards.items, header->count * sizeof(ts_hazard)));
    TS_EACH (hazard, findings->hazards) {
        if (hazard->kind >= TS_SAME_VALUE || hazard->first.deed > TS_DID_EXIT ||
            hazard->second.deed > TS_DID_EXIT)
            return ts_errorf("The program has overwritten its list of hazards.");
        make_safe(hazard->variable, sizeof hazard->variable);
        make_safe(hazard->first.file, sizeof hazard->first.file);
        make_safe(hazard->second.file, sizeof hazard->second.file);
    }
    findings->unlisted = header->unlisted;
    findings->ignored_by_environment = header->ignored_by_environment;
    findings->has_run = true;
    return NULL;
}

static ts_error refresh(const ts_hazards *header) {
    static ts_arena arena;
    ts_race_findings findings = {0};
    TS_TRY(read_hazards(header, &findings));
    ts_latest_findings = (ts_race_findings){0};
    ts_arena_clear(&arena);
    findings.hazards.items =
        ts_copy(&arena, findings.hazards.items, findings.hazards.count * sizeof(ts_hazard));
    ts_latest_findings = findings;
    return NULL;
}

ts_error ts_configure_race_detector(void) {
    const ts_hazards *remote;
    ts_hazards header;
    if (!has_detector())
        return NULL;
    TS_TRY(read_header(&remote, &header));
    TS_TRY(refresh(&header));
    if (!memcmp(&header.choices, &ts_race_choices, sizeof ts_race_choices))
        return NULL;
    return emu_write(&remote->choices, &ts_race_choices, sizeof ts_race_choices);
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// "out[5]", if the name is of a pointer or an array that leads to the byte in conflict.
static const char *element_of(ts_viewpoint viewpoint, const char *name, const ts_hazard *hazard) {
    ts_value value;
    const ts_type *element;
    // A subscript on a class would call a function in the program, so its type is asked first.
    if (ts_symbols->evaluate(viewpoint, ts_format("&%s", name), &value) || !value.type ||
        value.type->kind != TS_POINTER || ts_symbols->pointee(value.type, &element) ||
        (element->kind != TS_POINTER && element->kind != TS_ARRAY))
        return NULL;
    if (ts_symbols->evaluate(viewpoint, ts_format("&%s[0]", name), &value) || !value.type ||
        value.bits < hazard->start || value.bits > hazard->address ||
        ts_symbols->pointee(value.type, &element) || !element->size)
        return NULL;
    uint64_t offset = hazard->address - value.bits;
    const char *text = ts_format("%s[%" PRIu64 "]", name, offset / element->size);
    return offset % element->size ? ts_format("%s (byte %" PRIu64 ")", text, offset % element->size)
                                  : text;
}

// Memory with no name of its own borrows one from the stopped line.
static const char *name_by_pointer(const ts_hazard *hazard) {
    ts_viewpoint viewpoint = {0};
    ts_strings lines = {0};
    if (!TS_UNCHECKED(bool, ts_host->focused, &viewpoint.slot) ||
        ts_source_lines(hazard->second.file, &lines) || hazard->second.line - 1 >= lines.count)
        return NULL;
    const char *found = NULL;
    for (const char *at = lines.items[hazard->second.line - 1], *end; *at && !found; at = end) {
        for (end = at + 1; is_in_name(*at) && is_in_name(*end);)
            end++;
        if (is_in_name(*at) && !isdigit((unsigned char)*at))
            found = element_of(viewpoint, ts_substring(ts_scratch, at, end - at), hazard);
    }
    return ts_host->restore_focus() ? NULL : found;
}

const char *ts_explain_race(void) {
    const ts_hazards *remote;
    ts_hazards header;
    ts_race_findings findings = {0};
    ts_error error = read_header(&remote, &header) ?: read_hazards(&header, &findings);
    if (error)
        return ts_message(error);
    ts_text text = {0};
    for (size_t index = 0; index < findings.hazards.count; index++) {
        ts_hazard *hazard = &findings.hazards.items[index];
        if (hazard->stop != header.stops)
            continue;
        const char *name = hazard->wants_name ? name_by_pointer(hazard) : NULL;
        if (name) {
            snprintf(hazard->variable, sizeof hazard->variable, "%s", name);
            // If this fails, the list only goes without the name.
            emu_write(header.items[index].variable, hazard->variable, sizeof hazard->variable);
        }
        char words[TS_HAZARD_TEXT];
        ts_describe_hazard(hazard, words);
        ts_addf(&text, "%sHazard %zu, %s", text.length ? "\n" : "", index + 1, words);
    }
    return ts_string(&text);
}
