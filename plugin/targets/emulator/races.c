#include "targets/emulator/races.h"

#include "base/system.h"
#include "base/text.h"
#include "model/hazard_names.h"
#include "targets/emulator/link.h"
#include "tilescope/races.h"
#include "tilescope/session.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The choices and the findings outlast the program.
typedef struct {
    ts_hazard_choices choices;
    ts_arena *memory;        // Of `latest`.
    ts_race_findings latest; // Its ignored kinds are those of the program's environment.
} race_state;

TS_DEFINE_PART(race_state, races, &ts_this_session()->user)

ts_hazard_choices *ts_race_choices(void) {
    return &races()->choices;
}

ts_race_findings ts_latest_race_findings(void) {
    ts_race_findings findings = races()->latest;
    // A nested entry may replace the session's list.
    findings.items = ts_copy(ts_scratch, findings.items, findings.count * sizeof *findings.items);
    if (races()->choices.overrides_environment)
        findings.ignored = races()->choices.ignored;
    return findings;
}

static ts_error has_detector(bool *answer) {
    uint64_t address;
    int8_t detection = 0;
    ts_error error = ts_process->symbol(TS_RACE_DETECTION_SYMBOL, &address)
                         ?: ts_process->read(address, &detection, sizeof detection);
    // The runtime has not decided yet.
    if (!error && !detection)
        error = ts_process->symbol(TS_RACES_WANTED_SYMBOL, &address);
    *answer = !error && detection >= 0;
    return ts_except(ts_except(error, TS_ERROR_NOT_FOUND), TS_ERROR_UNREADABLE);
}

ts_error ts_require_race_detector(bool is_wanted) {
    bool is_emulated = false, is_there;
    ts_host_state state;
    if (ts_process)
        TS_TRY(ts_process->is_emulated(&is_emulated));
    if (!is_emulated)
        return ts_fail(TS_ERROR_UNSUPPORTED,
                       "Races are found on the CPU emulator, not on a GPU or in a dump. Give `tile "
                       "set emulate on` and `tile races on` before `run`.");
    TS_TRY(ts_host->state(&state));
    if (!state.has_program)
        return is_wanted ? ts_process->set_variable("TILESCOPE_RACES", "1") : NULL;
    TS_TRY(has_detector(&is_there));
    if (!is_there)
        return ts_fail(
            TS_ERROR_UNSUPPORTED,
            "This run began without the race detector. Use `kill`, then `tile races on`, "
            "and `run` again, or build with `tilescope cc --races`.");
    return NULL;
}

static ts_error read_header(const ts_hazards **remote, ts_hazards *header) {
    uint64_t address;
    ts_error error = ts_process->symbol(TS_HAZARDS_SYMBOL, &address);
    if (ts_has_kind(error, TS_ERROR_NOT_FOUND))
        return ts_errorf(
            "The program's list of hazards has no symbol. Build it again, and do not strip it.");
    TS_TRY(error);
    *remote = EMU_POINTER(address);
    TS_TRY(emu_read(*remote, header, sizeof *header));
    if (header->version != TS_HAZARDS_VERSION)
        return ts_errorf(
            "Another version of Tilescope built this program. Build it again with `tilescope cc "
            "--races`.");
    return header->count <= TS_MAX_HAZARDS
               ? NULL
               : ts_errorf("The program has overwritten its list of hazards.");
}

static ts_error read_hazards(const ts_hazards *header, ts_race_findings *findings) {
    findings->items = TS_NEW(ts_scratch, ts_hazard, header->count);
    findings->count = header->count;
    if (header->count)
        TS_TRY(emu_read(header->items, findings->items, header->count * sizeof(ts_hazard)));
    TS_EACH (hazard, *findings)
        if (!ts_is_sound_hazard(hazard))
            return ts_errorf("The program has overwritten its list of hazards.");
    findings->unlisted = header->unlisted;
    findings->tally = header->tally;
    findings->ignored = header->ignored_by_environment % (1U << TS_HAZARD_KINDS);
    findings->has_run = true;
    return NULL;
}

static void keep_findings(ts_race_findings findings) {
    race_state *state = races();
    state->memory = state->memory ?: ts_arena_child(&ts_this_session()->user.memory);
    state->latest = (ts_race_findings){0};
    ts_arena_clear(state->memory);
    findings.items = ts_copy(state->memory, findings.items, findings.count * sizeof(ts_hazard));
    state->latest = findings;
}

ts_error emu_sync_race_detector(void) {
    bool is_built_in;
    TS_TRY(has_detector(&is_built_in));
    if (!is_built_in)
        return NULL;
    const ts_hazards *remote;
    ts_hazards header;
    ts_race_findings findings;
    TS_TRY(read_header(&remote, &header));
    TS_TRY(read_hazards(&header, &findings));
    keep_findings(findings);
    if (!memcmp(&header.choices, ts_race_choices(), sizeof header.choices))
        return NULL;
    return emu_write(&remote->choices, ts_race_choices(), sizeof header.choices);
}

ts_error ts_sync_race_detector(void) {
    TS_TRY(emu_connect());
    return emu_sync_race_detector();
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// The address that an expression gives, and the type that it points to.
static ts_error evaluate_pointer(ts_viewpoint viewpoint, const char *expression, uint64_t *address,
                                 const ts_type **pointee) {
    ts_value value;
    TS_TRY(ts_symbols->evaluate(viewpoint, expression, &value));
    if (!value.type || value.type->kind != TS_POINTER)
        return ts_fail(TS_ERROR_NOT_FOUND, "%s is not a pointer.", expression);
    *address = value.bits;
    return ts_symbols->pointee(value.type, pointee);
}

// Gives "out[5]" if the name is of a pointer or an array that leads to the byte in conflict.
static ts_error name_element(ts_viewpoint viewpoint, const char *name, const ts_hazard *hazard,
                             const char **text) {
    uint64_t start;
    const ts_type *type;
    // A subscript on a class would call a function in the program, so its type is asked first.
    TS_TRY(evaluate_pointer(viewpoint, ts_format("&%s", name), &start, &type));
    if (type->kind != TS_POINTER && type->kind != TS_ARRAY)
        return NULL;
    TS_TRY(evaluate_pointer(viewpoint, ts_format("&%s[0]", name), &start, &type));
    if (start < hazard->start || start > hazard->address || !type->size)
        return NULL;
    uint64_t offset = hazard->address - start;
    *text = ts_format("%s[%" PRIu64 "]", name, offset / type->size);
    if (offset % type->size)
        *text = ts_format("%s (byte %" PRIu64 ")", *text, offset % type->size);
    return NULL;
}

// The source text from the start of that line on. It is empty where the file cannot be read.
static ts_error find_source_line(const ts_hazard *hazard, const char **line) {
    const ts_hazard_frame *place = ts_hazard_place(&hazard->second);
    const char *path;
    TS_TRY(ts_symbols->source_path(ts_hazard_file(hazard, place), &path));
    if (!place->line || ts_read_text_file(path, line))
        *line = "";
    for (uint32_t number = 1; number < place->line && **line; number++) {
        *line += strcspn(*line, "\n");
        *line += **line == '\n';
    }
    return NULL;
}

// Memory with no name of its own borrows one from the stopped line. Leaves NULL if none fits.
static ts_error name_by_pointer(const ts_hazard *hazard, const char **name) {
    ts_viewpoint viewpoint = {0};
    bool is_on_device;
    TS_TRY(ts_host->focused(&viewpoint.slot, &is_on_device));
    if (!is_on_device)
        return NULL;
    const char *line;
    TS_TRY(find_source_line(hazard, &line));
    for (const char *at = line, *end; *at && *at != '\n' && !*name; at = end) {
        for (end = at + 1; is_in_name(*at) && is_in_name(*end);)
            end++;
        if (!is_in_name(*at) || isdigit((unsigned char)*at))
            continue;
        // Most words are not variables, and then the hazard is shown by its address.
        ts_error error =
            name_element(viewpoint, ts_substring(ts_scratch, at, end - at), hazard, name);
        if (ts_has_kind(error, TS_ERROR_INTERRUPTED))
            return error;
    }
    return ts_host->restore_focus();
}

ts_error emu_explain_race(const char **explanation) {
    const ts_hazards *remote;
    ts_hazards header;
    ts_race_findings findings;
    TS_TRY(read_header(&remote, &header));
    TS_TRY(read_hazards(&header, &findings));
    ts_text text = {0};
    for (size_t index = 0; index < findings.count; index++) {
        ts_hazard *hazard = &findings.items[index];
        const char *name = NULL;
        if (hazard->stop != header.stops)
            continue;
        if (hazard->wants_name)
            TS_TRY(name_by_pointer(hazard, &name));
        if (name) {
            snprintf(hazard->variable, sizeof hazard->variable, "%s", name);
            TS_TRY(
                emu_write(header.items[index].variable, hazard->variable, sizeof hazard->variable));
        }
        char words[TS_HAZARD_TEXT];
        ts_describe_hazard(hazard, words);
        ts_addf(&text, "%sHazard %zu, %s", text.length ? "\n" : "", index + 1, words);
    }
    *explanation = ts_string(&text);
    return NULL;
}
