// The debugger evaluates the expression in the host's frame, and the address then says whose memory
// it is. Two things there look like memory and are not. The host's copy of a __device__ variable is
// a shadow that holds nothing. And the driver reserves the addresses of device memory with pages
// that the program may not touch, which a debugger reads as zeros.
#include "commands/host_memory.h"

#include "doctor/debuggee.h"
#include "doctor/program.h"
#include "engine/tensors.h"
#include "expr/declared_types.h"
#include "expr/lexer.h"
#include "expr/places.h"
#include "model/symbol_names.h"
#include "model/value.h"
#include "modules/modules.h"
#include "tilescope/process.h"
#include "tilescope/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const ts_viewpoint USERS_FRAME = {.is_users = true};

typedef struct {
    const char *text;
    ts_host_state state;
    bool is_emulated;
} search;

ts_mapping ts_mapping_at(const ts_host_state *state, uint64_t address) {
    bool is_here = !state->is_remote && !state->is_dump;
    FILE *maps = is_here ? fopen(ts_format("/proc/%d/maps", state->pid), "re") : NULL;
    ts_mapping found = {maps != NULL};
    for (char line[256]; maps && fgets(line, sizeof line, maps);) {
        char *rest;
        uint64_t low = strtoull(line, &rest, 16),
                 high = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
        if (address >= low && address < high && strlen(rest) > 4)
            found = (ts_mapping){true, rest[1] == 'r', rest[4] == 'p'};
    }
    if (maps)
        fclose(maps);
    return found;
}

static ts_error refuse_unloaded(const char *name) {
    ts_program program = {.wanted_variable = name};
    ts_strings files = {0};
    TS_TRY(ts_debuggee_files(&files));
    TS_TRY(ts_read_program(&files, &program));
    if (!program.variables.count)
        return NULL;
    if (ts_equal(program.variables.items->space, "shared"))
        return ts_fail(TS_ERROR_NOT_FOUND, "%s is in shared memory, which only a tile has.", name);
    return ts_errorf("%s is a variable of GPU code that is not loaded yet. Stop after the program "
                     "has used it, under cuda-gdb.",
                     name);
}

// Leaves NULL when the GPU code has no variable of that name.
static ts_error find_on_device(const char *name, const cuda_variable_symbol **found) {
    cuda_modules modules;
    size_t count = 0;
    *found = NULL;
    TS_TRY(cuda_loaded_modules(&modules));
    TS_EACH (module, modules)
        TS_EACH (variable, (*module)->variables)
            if (variable->address && !variable->is_shared &&
                ts_equal(ts_variable_name(variable->symbol), name) &&
                (!*found || (*found)->address != variable->address)) {
                *found = variable;
                count++;
            }
    if (count > 1)
        return ts_errorf("%zu modules or GPUs each have their own %s. Stop in a kernel of the one "
                         "that you mean.",
                         count, name);
    return count ? NULL : refuse_unloaded(name);
}

static ts_error find_in_emulator(const char *name, const cuda_variable_symbol **found) {
    ts_program program = {.wanted_variable = name};
    ts_strings files = {0};
    cuda_variable_symbol *variable = TS_NEW(ts_scratch, cuda_variable_symbol, 1);
    *found = NULL;
    TS_TRY(ts_debuggee_files(&files));
    TS_TRY(ts_read_program(&files, &program));
    const ts_gpu_variable *listed = program.variables.items;
    if (!listed)
        return NULL;
    if (program.variables.count > 1)
        return ts_errorf("%zu files each have their own %s. Stop in a kernel of the one that you "
                         "mean.",
                         program.variables.count, name);
    TS_TRY(ts_find_emulated_variable(listed->symbol, &variable->address, &variable->size));
    variable->symbol = listed->symbol;
    variable->is_managed = ts_equal(listed->space, "managed");
    *found = variable->size ? variable : NULL;
    return *found ? NULL : refuse_unloaded(name);
}

// Moves an address in a shadow to the variable itself, which it gives. Else it gives NULL.
static ts_error leave_shadow(const search *job, ts_source *source,
                             const cuda_variable_symbol **variable) {
    ts_pointee_place place;
    *variable = NULL;
    if (!ts_host->follow_pointer)
        return NULL;
    ts_error error = ts_host->follow_pointer(ts_format("(char *)%#lx", source->address), &place);
    if (error || !place.symbol)
        return ts_only_interruption(error);
    TS_TRY((job->is_emulated ? find_in_emulator : find_on_device)(ts_name_of_shadow(place.symbol),
                                                                  variable));
    if (*variable)
        source->address = (*variable)->address + place.offset;
    return NULL;
}

static ts_error settle_memory(const search *job, ts_source *source) {
    source->space = TS_GLOBAL;
    source->is_hosts = false;
    source->survey = (ts_survey){job->is_emulated ? TS_GENERIC : TS_GLOBAL, UINT64_MAX};
    ts_error on_gpu = ts_fail(TS_ERROR_UNSUPPORTED, "There is no GPU to ask.");
    if (ts_target->read && !job->is_emulated)
        on_gpu = ts_target->read((ts_slot){0}, TS_GLOBAL, source->address, &(uint8_t){0}, 1);
    if (!on_gpu || on_gpu->kind == TS_ERROR_INTERRUPTED)
        return on_gpu;
    ts_mapping mapping = ts_mapping_at(&job->state, source->address);
    source->is_hosts = job->is_emulated || mapping.is_readable ||
                       (!mapping.is_known && on_gpu->kind == TS_ERROR_UNSUPPORTED);
    if (source->is_hosts && !job->is_emulated)
        source->survey.space = TS_UNQUALIFIED;
    if (source->is_hosts || on_gpu->kind != TS_ERROR_UNSUPPORTED)
        return NULL;
    return ts_errorf("\"%s\" is at %#lx, which the host cannot read. If that is device memory, use "
                     "cuda-gdb 12.9 to 13.2, and stop after it has been allocated.",
                     ts_excerpt(job->text), source->address);
}

static ts_error follow(const ts_value *pointer, ts_source *source) {
    source->address = pointer->bits;
    source->type = ts_pointee(pointer->type);
    if (source->type && ts_equal(source->type->name, "void"))
        source->type = NULL;
    return ts_take_pointee_failure();
}

// It leaves `is_object` false for what has no address.
static ts_error find_object(const search *job, ts_source *source) {
    ts_value address;
    ts_error error = ts_symbols->evaluate(USERS_FRAME, ts_format("&(%s)", job->text), &address);
    if (error || address.type->kind != TS_POINTER)
        return ts_only_interruption(error);
    const cuda_variable_symbol *variable;
    TS_TRY(follow(&address, source));
    TS_TRY(leave_shadow(job, source, &variable));
    if (variable && (variable->is_managed || !source->type || source->type->kind == TS_OPAQUE))
        return NULL;
    source->is_object = source->type && source->type->kind != TS_OPAQUE;
    return source->is_object ? settle_memory(job, source) : NULL;
}

// Without the host's debug information, a variable of the GPU is still known by its symbol.
static ts_error find_by_symbol(const search *job, ts_source *source) {
    const cuda_variable_symbol *variable = NULL;
    const char *rest = job->text;
    bool is_local = false, is_name = true;
    for (ts_token token; (token = ts_next_token(&rest)).kind;)
        is_name &= token.kind == TS_NAME || ts_token_is(token, "::");
    if (is_name)
        TS_TRY(ts_symbols->is_local(USERS_FRAME, job->text, &is_local));
    if (!is_name || is_local)
        return NULL;
    TS_TRY((job->is_emulated ? find_in_emulator : find_on_device)(job->text, &variable));
    if (!variable)
        return NULL;
    *source = (ts_source){.type = ts_type_in_ptx(job->text, variable->size, NULL),
                          .is_object = true,
                          .address = variable->address};
    return settle_memory(job, source);
}

static ts_error take_value(const search *job, const ts_value *value, bool integer_is_address,
                           ts_source *source) {
    *source = (ts_source){0};
    if (value->type->kind == TS_POINTER) {
        TS_TRY(follow(value, source));
    } else if (ts_is_integral(value->type) && integer_is_address) {
        source->address = value->bits;
    } else if (value->type->kind == TS_OPAQUE && strstr((char *)value->bytes, "optimized out")) {
        return ts_fail(TS_ERROR_OPTIMISED_OUT, "optimized out");
    } else if (value->type->kind == TS_OPAQUE) {
        return ts_errorf("The type of \"%s\" is not known. Build the host's code with -g, or give "
                         "an address with --shape and --type.",
                         ts_excerpt(job->text));
    } else {
        *source = ts_held_source((ts_thread){0}, *value);
        return NULL;
    }
    if (!source->address)
        return ts_errorf("\"%s\" is a null pointer. Stop after it has been set.",
                         ts_excerpt(job->text));
    TS_TRY(leave_shadow(job, source, &(const cuda_variable_symbol *){0}));
    return settle_memory(job, source);
}

// GDB takes `p + 2` for an object that lies where p does. This adds what that would lose.
static ts_error add_offset(const search *job, ts_value *pointer) {
    ts_value whole, stored;
    ts_error error =
        ts_symbols->evaluate(USERS_FRAME, job->text, &whole)
            ?: ts_symbols->evaluate(USERS_FRAME, ts_format("*&(%s)", job->text), &stored);
    if (!error)
        pointer->bits += whole.bits - stored.bits;
    return ts_only_interruption(error);
}

// A pointer may itself be in device memory, where the debugger would not look for it.
static ts_error read_object(const search *job, const ts_source *object, ts_value *value) {
    uint8_t bytes[sizeof value->bits];
    const char *missing;
    TS_TRY(ts_read_elements(object, 0, bytes, object->type->size, &missing));
    if (missing)
        return ts_errorf("\"%s\" is unavailable: %s.", ts_excerpt(job->text), missing);
    *value = ts_value_at(object->type, bytes);
    return object->type->kind == TS_POINTER ? add_offset(job, value) : NULL;
}

static ts_error find_memory(const search *job, bool integer_is_address, ts_source *source) {
    ts_value value;
    TS_TRY(find_object(job, source));
    if (!source->is_object)
        TS_TRY(find_by_symbol(job, source));
    if (!source->is_object)
        TS_TRY(ts_symbols->evaluate(USERS_FRAME, job->text, &value));
    else if (source->type->kind == TS_POINTER ||
             (ts_is_integral(source->type) && integer_is_address))
        TS_TRY(read_object(job, source, &value));
    else
        return NULL;
    return take_value(job, &value, integer_is_address, source);
}

ts_error ts_find_from_host(const ts_array_request *request, ts_source *source) {
    search job = {request->expression};
    *source = (ts_source){0};
    TS_TRY(ts_check_array_expression(job.text));
    if (request->space && !ts_equal(request->space, "global"))
        return ts_fail(TS_ERROR_NOT_FOUND, "The host has no %s memory.",
                       ts_excerpt(request->space));
    TS_TRY(ts_host->state(&job.state));
    TS_TRY(ts_process->is_emulated(&job.is_emulated));
    ts_error error = find_memory(&job, request->shape || request->space, source);
    if (ts_has_kind(error, TS_ERROR_OPTIMISED_OUT))
        return ts_errorf("\"%s\" is optimized out here. Build the host's code with -O0, or give an "
                         "address with --shape and --type.",
                         ts_excerpt(job.text));
    TS_TRY(error);
    if (!source->is_object || !ts_is_tensor(source->type))
        return NULL;
    TS_TRY(ts_explain_tensor(job.text, ts_enter_tensor(source)));
    return source->missing || source->held ? NULL : settle_memory(&job, source);
}
