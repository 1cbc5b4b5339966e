#include "engine/array_source.h"

#include "model/qualifiers.h"
#include "model/value.h"
#include "tilescope/process.h"
#include "tilescope/session.h"

#include <string.h>

// cuda-gdb 13.1 tags the offsets of local memory.
static const uint64_t TAG_BITS = 3ULL << 62;

static ts_error read_at_host(const ts_source *source, uint64_t address, uint8_t *into,
                             uint32_t size, const char **missing) {
    if (address > UINT64_MAX - size) {
        *missing = "cannot access memory";
        return NULL;
    }
    ts_error error = source->is_hosts
                         ? ts_process->read(address, into, size)
                         : ts_target->read((ts_slot){0}, TS_GLOBAL, address, into, size);
    bool has_reason = !source->is_hosts && ts_has_kind(error, TS_ERROR_UNREADABLE);
    *missing = !error ? NULL : has_reason ? error->message : "cannot access memory";
    return ts_only_interruption(error);
}

ts_error ts_read_elements(const ts_source *source, uint64_t offset, uint8_t *into, uint32_t size,
                          const char **missing) {
    *missing = source->missing;
    if (source->missing)
        return NULL;
    const ts_type *own = source->tensor ? source->tensor->storage : NULL;
    if (own && own->kind == TS_ARRAY && (offset > own->size || size > own->size - offset)) {
        *missing = "outside the tensor's array";
        return NULL;
    }
    if (source->held) {
        memcpy(into, source->held + offset, size);
        return NULL;
    }
    uint64_t address = source->address + offset;
    if (!source->owner.tile)
        return read_at_host(source, address, into, size, missing);
    ts_slot slot = ts_thread_slot(source->owner.tile, source->owner.thread);
    if (ts_target->read) {
        ts_error error = ts_target->read(slot, source->space, address, into, size);
        *missing = ts_message(error);
        if (!ts_has_kind(error, TS_ERROR_UNSUPPORTED))
            return ts_only_interruption(error);
    }
    ts_space space = ts_target->read ? TS_UNQUALIFIED : source->space;
    ts_error error = ts_symbols->read(slot, space, address, into, size);
    *missing = ts_message(error);
    return ts_except(error, TS_ERROR_UNREADABLE);
}

ts_error ts_can_read_byte(const ts_source *source, uint64_t offset, bool *answer) {
    const char *missing;
    TS_TRY(ts_read_elements(source, offset, &(uint8_t){0}, 1, &missing));
    *answer = !missing;
    return NULL;
}

static const char *space_word(ts_space space) {
    return ts_qualifier(space == TS_UNQUALIFIED ? TS_GENERIC : space) + strlen("@");
}

const char *ts_source_space(const ts_source *source) {
    if (source->held)
        return "value";
    if (source->is_hosts && source->survey.space == TS_UNQUALIFIED)
        return "host";
    bool is_constant = source->type && strstr(source->type->name, "@constant");
    return is_constant ? "constant" : space_word(source->survey.space);
}

bool ts_is_per_tile(const ts_source *source) {
    return ts_is_per_thread(source) || source->survey.space == TS_SHARED;
}

bool ts_is_per_thread(const ts_source *source) {
    ts_space space = source->survey.space;
    return source->owner.tile &&
           (source->missing || source->held ||
            (space != TS_GLOBAL && space != TS_SHARED && space != TS_PARAMETER));
}

static ts_error evaluate(ts_expression *expression, ts_thread owner, ts_value *value) {
    ts_value values[TS_TILE_THREADS];
    ts_mask thread = {0};
    ts_mask_add(&thread, owner.thread);
    ts_arena *arena = ts_arena_child(ts_scratch);
    TS_TRY(ts_evaluate(arena, expression, owner.tile, &thread, values));
    *value = ts_value_keep(ts_scratch, values[owner.thread]);
    ts_arena_clear(arena);
    return NULL;
}

static ts_error follow(const ts_value *pointer, ts_source *source) {
    source->type = pointer->type->element;
    if (!source->type)
        TS_TRY(ts_symbols->pointee(pointer->type, &source->type));
    source->address = pointer->bits;
    source->space = source->type->space;
    return NULL;
}

// An array is found by its address, so that none of it is read before it is sliced.
static ts_error find_object(const ts_source_request *request, ts_source *source) {
    ts_value address;
    ts_source object = *source;
    TS_TRY(evaluate(request->address, source->owner, &address));
    if (!address.type || address.type->kind != TS_POINTER)
        return NULL;
    TS_TRY(follow(&address, &object));
    bool is_number = ts_is_integral(object.type) && request->integer_is_address;
    object.is_object = object.type->kind == TS_ARRAY ||
                       (object.type->kind != TS_POINTER && object.type->kind != TS_REFERENCE &&
                        !is_number && object.space != TS_UNQUALIFIED);
    if (object.is_object)
        *source = object;
    // An untyped parameter that is given a shape is taken for the pointer that it may be.
    if (!object.is_object || !object.type->untyped || object.space != TS_PARAMETER ||
        object.type->size != sizeof source->address || !request->integer_is_address)
        return NULL;
    *source = (ts_source){object.owner, .space = TS_UNQUALIFIED, .survey = object.survey};
    return ts_read_elements(&object, 0, (uint8_t *)&source->address, sizeof source->address,
                            &source->missing);
}

ts_source ts_held_source(ts_thread owner, ts_value value) {
    return (ts_source){owner, .type = value.type, .is_object = true,
                       .held = value.type->size > sizeof value.bits
                                   ? value.bytes
                                   : ts_copy(ts_scratch, &value.bits, sizeof value.bits),
                       .survey = {TS_UNQUALIFIED, UINT64_MAX}};
}

static ts_error find_by_value(const ts_source_request *request, ts_source *source) {
    ts_value value;
    TS_TRY(evaluate(request->value, source->owner, &value));
    if (!value.type) {
        source->missing = value.reason;
    } else if (value.type->kind == TS_POINTER) {
        TS_TRY(follow(&value, source));
    } else if (ts_is_integral(value.type) && request->integer_is_address) {
        source->address = value.bits;
        source->space = TS_UNQUALIFIED;
    } else if (value.type->kind == TS_OPAQUE) {
        source->missing = "not an array, a pointer or a number";
    } else {
        *source = ts_held_source(source->owner, value);
    }
    return NULL;
}

static ts_error survey(ts_source *source) {
    bool is_extern = source->is_object && !source->type->size;
    source->survey = (ts_survey){source->space, UINT64_MAX};
    if (!ts_target->survey)
        return NULL;
    return ts_target->survey(source->owner.tile, source->owner.thread, source->space,
                             source->address, is_extern, &source->survey);
}

ts_error ts_settle_space(const ts_source_request *request, ts_source *source) {
    if (source->missing || source->held)
        return NULL;
    // Only a GPU has several spaces, and then a pointer that names none is generic.
    if (source->space == TS_UNQUALIFIED && ts_target->survey)
        source->space = TS_GENERIC;
    TS_TRY(survey(source));
    ts_space found = source->survey.space;
    bool is_known = found != TS_GENERIC && found != TS_UNQUALIFIED;
    bool is_offset = (source->address & ~TAG_BITS) < TS_WINDOW;
    const char *text = ts_excerpt(request->value->text);
    if (request->space == TS_GENERIC) {
        bool is_generic = is_known || !is_offset;
        if (!is_generic)
            TS_TRY(ts_can_read_byte(source, 0, &is_generic));
        if (is_generic)
            return NULL;
        if (!source->address && source->type)
            source->missing = "a null pointer";
        return source->missing
                   ? NULL
                   : ts_errorf(
                         "\"%s\" is 0x%lx, which is not a generic address: it may be an offset "
                         "into shared or local memory. Give --space shared or --space local.",
                         text, source->address);
    }
    if (is_known && found != request->space)
        return ts_errorf("\"%s\" is in %s memory, not in %s memory. Leave out --space.", text,
                         ts_source_space(source), space_word(request->space));
    if (is_known)
        return NULL;
    if (!is_offset && request->space != TS_GLOBAL)
        return ts_errorf("0x%lx is too large for an offset into %s memory. Leave out --space.",
                         source->address, space_word(request->space));
    source->space = request->space;
    return survey(source);
}

ts_error ts_find_elements(const ts_source_request *request, ts_thread owner, ts_source *source) {
    *source = (ts_source){.owner = owner, .survey = {TS_UNQUALIFIED, UINT64_MAX}};
    TS_TRY(find_object(request, source));
    if (!source->is_object && !source->address && !source->missing)
        TS_TRY(find_by_value(request, source));
    return ts_settle_space(request, source);
}
