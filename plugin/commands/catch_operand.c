// An operand is found in one of three ways. A number is an address. In a GPU thread, Tilescope
// evaluates it. Otherwise the debugger does, on the host. There a __device__ variable is a shadow,
// which has the right type and the wrong address, so it is kept as a symbol and an offset.
#include "commands/catch_operand.h"

#include "commands/host_memory.h"
#include "doctor/debuggee.h"
#include "doctor/image.h"
#include "engine/array_source.h"
#include "engine/breakpoints.h"
#include "engine/launches.h"
#include "engine/places.h"
#include "engine/requests.h"
#include "expr/lexer.h"
#include "model/numbers.h"
#include "model/symbol_names.h"
#include "modules/modules.h"
#include "tilescope/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static ts_error refuse_place(const ts_catch_operand *operand, const ts_type *type,
                             const char *place) {
    const char *text = ts_excerpt(operand->text);
    if (type && type->kind == TS_POINTER && !operand->bytes)
        return ts_errorf("\"%s\" is a pointer. Name an element, such as %s[0], or add --bytes N.",
                         text, text);
    return ts_errorf(
        "\"%s\" is in %s, and a catch watches global or shared memory. %s", text, place,
        ts_starts_with(place, "the host") ? "Use `watch`, or name the device's copy."
                                          : "Use `tile break LOCATION --where` for it.");
}

// The driver reserves the addresses of device memory, and shares pinned and managed memory.
static bool is_private_to_host(const ts_host_state *state, uint64_t address) {
    ts_mapping mapping = ts_mapping_at(state, address);
    return mapping.is_readable && mapping.is_private;
}

static ts_error check_device_address(const ts_catch_operand *operand, const ts_catch_bytes *bytes) {
    ts_host_state state;
    bool is_emulated;
    TS_TRY(ts_host->state(&state));
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (bytes->address < TS_WINDOW)
        return ts_errorf("\"%s\" is at %#lx, which is not device memory. Set the catch once it has "
                         "been allocated, or give --at LOCATION.",
                         ts_excerpt(operand->text), bytes->address);
    if (state.has_program && !is_emulated && is_private_to_host(&state, bytes->address))
        return refuse_place(operand, bytes->type, "the host's own memory");
    return NULL;
}

// Leaves NULL if the program's GPU code has no variable of that name.
static ts_error find_variable(const char *name, const char **symbol) {
    ts_program program = {.wanted_variable = name};
    ts_strings files = {0};
    cuda_modules modules;
    TS_TRY(ts_debuggee_files(&files));
    TS_TRY(ts_read_program(&files, &program));
    TS_TRY(cuda_loaded_modules(&modules));
    const ts_gpu_variable *found = program.variables.items;
    *symbol = found ? found->symbol : NULL;
    // Code that was compiled as the program ran is in none of its files.
    TS_EACH (module, modules)
        TS_EACH (variable, (*module)->variables)
            if (!*symbol && ts_equal(ts_plain_name(variable->symbol), name))
                *symbol = variable->symbol;
    if (found && ts_equal(found->space, "constant"))
        return ts_errorf("%s is in constant memory, which a catch cannot watch. Use `tile break` "
                         "where it is used.",
                         name);
    if (found && !ts_equal(found->space, "global"))
        return ts_errorf("%s is in %s memory, so only a thread knows its address. Stop in a "
                         "kernel, and set the catch there.",
                         name, found->space);
    if (program.variables.count > 1)
        return ts_errorf("%zu files each have their own %s. Stop in a kernel of the one that you "
                         "mean, and set the catch there.",
                         program.variables.count, name);
    return NULL;
}

// The symbol is the host's shadow, or the emulator's own variable. Before `run`, the debugger has
// that at an address which the program will not use.
static ts_error relate_to_symbol(const ts_catch_operand *operand, const ts_pointee_place *place,
                                 ts_catch_bytes *bytes) {
    const char *mark = strstr(place->symbol, TS_TRANSLATED_VARIABLE), *name = place->symbol;
    // A demangler puts the mark in brackets.
    if (mark)
        name = ts_substring(ts_scratch, name, (strstr(name, " [clone") ?: mark) - name);
    TS_TRY(find_variable(ts_name_of_shadow(name), &bytes->variable));
    if (bytes->variable)
        bytes->address = place->offset;
    return bytes->variable || mark ? NULL
                                   : refuse_place(operand, place->type, "the host's own memory");
}

// Makes an address inside a loaded variable relative to it, so that it holds in later runs.
static ts_error relate_to_variable(ts_catch_bytes *bytes) {
    cuda_modules modules;
    const cuda_variable_symbol *found = NULL;
    size_t namesakes = 0;
    TS_TRY(cuda_loaded_modules(&modules));
    TS_EACH (module, modules)
        TS_EACH (variable, (*module)->variables)
            if (variable->address && bytes->address - variable->address < variable->size)
                found = variable;
    TS_EACH (module, modules)
        namesakes += found && cuda_variable_named(*module, found->symbol);
    if (namesakes == 1) {
        bytes->variable = found->symbol;
        bytes->address -= found->address;
    }
    return NULL;
}

static ts_error follow_on_host(const ts_catch_operand *operand, ts_pointee_place *place,
                               bool *is_object) {
    *is_object = true;
    if (operand->bytes) {
        ts_error error = ts_host->follow_pointer(operand->text, place);
        if (!error)
            *is_object = false;
        if (!error || error->kind == TS_ERROR_INTERRUPTED)
            return error;
    }
    return ts_host->follow_pointer(ts_format("&(%s)", operand->text), place);
}

// Without the host's debug info, a variable is still known by its name.
static ts_error find_by_name(const ts_catch_operand *operand, ts_error failure,
                             ts_catch_bytes *bytes) {
    TS_TRY(ts_only_interruption(failure));
    TS_TRY(find_variable(operand->text, &bytes->variable));
    if (bytes->variable)
        return NULL;
    ts_host_state state;
    TS_TRY(ts_host->state(&state));
    size_t length = strlen(failure->message);
    return ts_fail(failure->kind, "Cannot find the address of \"%s\": %s%s %s",
                   ts_excerpt(operand->text), failure->message,
                   length && failure->message[length - 1] == '.' ? "" : ".",
                   state.has_program ? "Name an element or an array, or give a pointer with "
                                       "--bytes N. The host's variables need a build with -g."
                                     : "Before `run`, name a __device__ variable, or give --at "
                                       "LOCATION. Its parts need a build with -g.");
}

static ts_error find_on_host(const ts_catch_operand *operand, ts_catch_bytes *bytes,
                             bool *is_object) {
    ts_pointee_place place;
    ts_error failure = follow_on_host(operand, &place, is_object);
    if (failure)
        return find_by_name(operand, failure, bytes);
    bytes->type = place.type;
    bytes->address = place.address;
    TS_TRY(relate_to_variable(bytes));
    if (bytes->variable)
        return NULL;
    return place.symbol ? relate_to_symbol(operand, &place, bytes)
                        : check_device_address(operand, bytes);
}

static ts_error find_source(const char *text, const char *function, ts_thread thread,
                            ts_source *source) {
    ts_source_request request = {.space = TS_GENERIC};
    TS_TRY(ts_expression_create(text, function, &request.value));
    TS_TRY(ts_expression_create(ts_format("&(%s)", text), function, &request.address));
    TS_TRY(ts_find_elements(&request, thread, source));
    if (source->missing)
        TS_TRY(ts_expression_verdict(request.value));
    return source->missing ? ts_errorf("\"%s\" is not available in this thread: %s.",
                                       ts_excerpt(text), source->missing)
                           : NULL;
}

static bool is_catchable(const ts_source *source) {
    return !source->held &&
           (source->survey.space == TS_GLOBAL || source->survey.space == TS_SHARED);
}

static ts_error find_in_thread(const ts_catch_operand *operand, const char *function,
                               ts_thread thread, ts_catch_bytes *bytes, bool *is_object) {
    ts_source source;
    TS_TRY(find_source(operand->text, function, thread, &source));
    *is_object = source.is_object || !operand->bytes;
    // Without --bytes, a pointer stands for itself.
    if (!source.is_object && !operand->bytes) {
        ts_error error = find_source(ts_format("&(%s)", operand->text), function, thread, &source);
        TS_TRY(ts_only_interruption(error));
        if (error || !is_catchable(&source))
            return refuse_place(operand, &(ts_type){TS_POINTER}, "a register");
    }
    if (source.held || source.survey.space == TS_LOCAL || source.survey.space == TS_PARAMETER)
        return refuse_place(operand, NULL, source.held ? "a register" : "the thread's own memory");
    bytes->type = source.type;
    bytes->address = source.address;
    if (!is_catchable(&source))
        return check_device_address(operand, bytes);
    if (source.survey.space == TS_GLOBAL)
        return relate_to_variable(bytes);
    ts_launch_facts launch;
    TS_TRY(ts_describe_launch(thread.tile, &launch));
    bytes->space = TS_SHARED;
    TS_TRY(ts_find_shared_offset(source.address, &bytes->address));
    bytes->kernel = launch.symbol ?: launch.kernel;
    // An `extern __shared__` array reaches to the end of the tile's memory.
    if (!operand->bytes && !source.type->size && source.survey.room != UINT64_MAX)
        bytes->size = source.survey.room;
    return NULL;
}

// Optimised code has no variables, but the host's shadow of a __device__ one is still there.
static ts_error find_at_device_stop(const ts_catch_operand *operand, const char *function,
                                    ts_catch_bytes *bytes, bool *is_object) {
    ts_thread focused;
    ts_catch_bytes by_host = *bytes;
    TS_TRY(ts_look());
    TS_TRY(ts_focused_thread(&focused));
    if (!focused.tile)
        return find_on_host(operand, bytes, is_object);
    ts_error error = find_in_thread(operand, function, focused, bytes, is_object);
    TS_TRY(ts_host->restore_focus());
    if (!error || error->kind == TS_ERROR_INTERRUPTED)
        return error;
    ts_error second = find_on_host(operand, &by_host, is_object);
    TS_TRY(ts_only_interruption(second));
    *bytes = by_host;
    return second || !by_host.variable ? error : NULL;
}

static bool read_address(const char *text, uint64_t *address) {
    char *end;
    errno = 0;
    *address = strtoull(text, &end, 0);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static ts_error take_address(const ts_catch_operand *operand, ts_catch_bytes *bytes) {
    if (!operand->bytes)
        return ts_errorf("An address has no size. Add --bytes N.");
    if (operand->space != TS_SHARED)
        return check_device_address(operand, bytes);
    bytes->space = TS_SHARED;
    return bytes->address < TS_WINDOW
               ? NULL
               : ts_errorf("%#lx is too large for an offset into shared memory. Leave out --space.",
                           bytes->address);
}

static ts_error settle_extent(const ts_catch_operand *operand, bool is_object,
                              ts_catch_bytes *bytes) {
    uint64_t own_size = is_object && bytes->type ? bytes->type->size : 0;
    bytes->size = operand->bytes ?: own_size ?: bytes->size;
    // --bytes may reach past an object, to more of its kind.
    bytes->repeats =
        !is_object || (bytes->type && bytes->type->kind != TS_ARRAY && bytes->size > own_size);
    if (is_object && bytes->repeats)
        bytes->text = ts_format("&%s", bytes->text);
    if (operand->type) {
        bytes->type = ts_number_type(operand->type).type;
        bytes->repeats = true;
    }
    if (!bytes->size && (!bytes->variable || bytes->address))
        return ts_errorf("The size of \"%s\" is not known. Add --bytes N.",
                         ts_excerpt(operand->text));
    if (bytes->address + bytes->size < bytes->address)
        return ts_errorf("Those bytes reach past the last address. Give a smaller --bytes.");
    return NULL;
}

// A variable's offset is the same in each run unless a subscript is not a number.
static ts_error find_anchor(const ts_catch_bytes *bytes, const char **at) {
    ts_host_state state;
    ts_frame place = {0};
    TS_TRY(ts_host->state(&state));
    bool is_fixed =
        bytes->variable && (ts_names_in(bytes->text).count <= 1 || !strchr(bytes->text, '['));
    if (state.has_program && !is_fixed)
        TS_TRY(ts_place_of(0, &place));
    if (place.file && place.line)
        *at = ts_format(strpbrk(place.file, " \t,") ? "'%s':%u" : "%s:%u", place.file, place.line);
    return NULL;
}

ts_error ts_find_catch_bytes(const ts_catch_operand *operand, const char *function,
                             ts_catch_bytes *bytes, const char **at) {
    ts_host_state state;
    ts_slot slot;
    bool is_on_gpu = false, is_object = false;
    *bytes = (ts_catch_bytes){operand->text, .space = TS_GLOBAL};
    *at = NULL;
    if (read_address(operand->text, &bytes->address))
        return take_address(operand, bytes) ?: settle_extent(operand, false, bytes);
    if (operand->space != TS_GENERIC)
        return ts_errorf("--space is for a bare address. Leave it out.");
    bytes->address = 0;
    TS_TRY(ts_host->state(&state));
    if (state.is_running)
        return ts_errorf("The program is running. Stop it with `interrupt` first.");
    if (state.has_program)
        TS_TRY(ts_host->focused(&slot, &is_on_gpu));
    TS_TRY(is_on_gpu ? find_at_device_stop(operand, function, bytes, &is_object)
                     : find_on_host(operand, bytes, &is_object));
    TS_TRY(settle_extent(operand, is_object, bytes));
    return is_on_gpu ? NULL : find_anchor(bytes, at);
}

static ts_error advise_on_type(const ts_tile_breakpoint *resolved) {
    ts_gate_request request;
    if (!resolved->selector.where || resolved->bytes || resolved->operand.type)
        return NULL;
    TS_TRY(ts_gate_request_of(resolved->number, &request));
    if (!ts_run_would_speed_up(&request))
        return NULL;
    return ts_host->notice("Its code was loaded before the type of $value was known, so threads "
                           "must stop to be tested. With --type, or with --at before the first "
                           "launch, the GPU tests them itself.");
}

static ts_error find_waiting(const ts_tile_breakpoint *waiting) {
    ts_breakpoint_counts *counts = ts_counts_of(waiting);
    const char *text = ts_excerpt(waiting->operand.text), *at = ts_fit(waiting->operand.at, 200);
    ts_catch_bytes bytes, loaded;
    ts_error error = ts_find_catch_bytes(&waiting->operand, waiting->selector.function, &bytes,
                                         &(const char *){NULL});
    if (error) {
        bool is_first = !counts->has_missed_bytes;
        counts->has_missed_bytes = true;
        return !is_first ? NULL
                         : ts_host->notice(ts_format("Tile catch %d watches nothing yet, and will "
                                                     "try again when the program is next at %s. %s",
                                                     waiting->number, at, error->message));
    }
    counts->bytes = ts_keep_catch_bytes(&ts_this_session()->process.memory, &bytes);
    TS_TRY(ts_arm_breakpoints());
    TS_TRY(ts_notice_catches());
    TS_TRY(ts_find_loaded_bytes(&bytes, &loaded));
    TS_TRY(ts_host->notice(
        ts_format("Tile catch %d now watches %s, as it is at %s%s.", waiting->number, text, at,
                  loaded.size ? ts_format(": %s", ts_catch_bytes_text(&loaded)) : "")));
    return advise_on_type(waiting);
}

ts_error ts_find_waiting_bytes(const char *location) {
    ts_tile_breakpoints all = ts_known_tile_breakpoints();
    TS_EACH (each, all)
        if (ts_equal((*each)->operand.at, location) && !ts_counts_of(*each)->bytes)
            TS_TRY(find_waiting(*each));
    return NULL;
}

ts_error ts_announce_kept_addresses(void) {
    ts_tile_breakpoints all = ts_known_tile_breakpoints();
    TS_EACH (each, all) {
        const ts_catch_bytes *kept = (*each)->bytes;
        ts_host_state state;
        if (!kept || kept->variable || kept->space == TS_SHARED || (*each)->operand.at ||
            ts_counts_of(*each)->bytes)
            continue;
        TS_TRY(ts_host->state(&state));
        if (!state.has_program || state.is_dump)
            return NULL;
        ts_counts_of(*each)->bytes = ts_keep_catch_bytes(&ts_this_session()->process.memory, kept);
        TS_TRY(ts_host->notice(
            ts_format("Tile catch %d keeps its %s, which this run may use for something else. To "
                      "be sure, set it at a host stop or with --at.",
                      (*each)->number, ts_catch_bytes_text(kept))));
    }
    return NULL;
}
