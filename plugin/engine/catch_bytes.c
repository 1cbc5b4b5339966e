#include "engine/catch_bytes.h"

#include "expr/access_path.h"
#include "expr/kept_types.h"
#include "model/value.h"
#include "modules/modules.h"
#include "tilescope/target.h"

#include <stdlib.h>
#include <string.h>

static const ts_type BYTE = {TS_INT, 1, .space = TS_UNQUALIFIED, .name = "unsigned char"};
static const ts_type WORD = {TS_INT, 4, .space = TS_UNQUALIFIED, .name = "unsigned int"};

const ts_catch_bytes *ts_keep_catch_bytes(ts_arena *arena, const ts_catch_bytes *bytes) {
    ts_catch_bytes *copy = ts_copy(arena, bytes, sizeof *bytes);
    copy->text = ts_keep(arena, bytes->text);
    copy->variable = ts_keep(arena, bytes->variable);
    copy->kernel = ts_keep(arena, bytes->kernel);
    copy->type = bytes->type ? ts_keep_type(arena, bytes->type, 1) : NULL;
    return copy;
}

ts_error ts_find_loaded_bytes(const ts_catch_bytes *bytes, ts_catch_bytes *loaded) {
    cuda_modules modules;
    *loaded = *bytes;
    if (!bytes->variable)
        return NULL;
    uint64_t address, size;
    TS_TRY(ts_find_emulated_variable(bytes->variable, &address, &size));
    loaded->address += address;
    loaded->size = size ? bytes->size ?: size : 0;
    TS_TRY(cuda_loaded_modules(&modules));
    TS_EACH (module, modules) {
        const cuda_variable_symbol *found = cuda_variable_named(*module, bytes->variable);
        if (found && found->address) {
            loaded->address += found->address;
            loaded->size = bytes->size ?: found->size;
            break;
        }
    }
    return NULL;
}

const char *ts_catch_bytes_text(const ts_catch_bytes *bytes) {
    return ts_format("%s of %s memory at %#lx", ts_plural(bytes->size, "byte"),
                     bytes->space == TS_SHARED ? "shared" : "global", bytes->address);
}

static const ts_field *field_at(const ts_type *type, uint64_t offset) {
    for (size_t index = 0; type->kind == TS_STRUCT && index < type->field_count; index++) {
        const ts_field *field = &type->fields[index];
        if (!field->bits && offset - field->position / 8 < field->type->size)
            return field;
    }
    return NULL;
}

// Untyped bytes are taken as words where they can be.
static const ts_type *outer_type(const ts_catch_bytes *bytes) {
    return bytes->type ?: (bytes->address | bytes->size) % WORD.size ? &BYTE : &WORD;
}

// Adds the subscripts and members that lead to it to `path`, unless that is NULL.
static ts_catch_element descend(const ts_catch_bytes *bytes, uint64_t offset, ts_text *path) {
    ts_catch_element part = {outer_type(bytes), 0};
    const ts_type *item = bytes->repeats || !bytes->type ? part.type : NULL;
    while (item || !ts_is_scalar(part.type)) {
        item = item ?: part.type->kind == TS_ARRAY ? part.type->element : NULL;
        const ts_field *field = item ? NULL : field_at(part.type, offset - part.offset);
        if (item && item->size) {
            uint64_t index = (offset - part.offset) / item->size;
            part = (ts_catch_element){item, part.offset + index * item->size};
            if (path)
                ts_addf(path, "[%lu]", index);
        } else if (field) {
            part = (ts_catch_element){field->type, part.offset + field->position / 8};
            if (path && *field->name && !ts_is_base_class(field))
                ts_addf(path, ".%s", field->name);
        } else {
            if (path)
                ts_addf(path, " (its byte %lu)", offset - part.offset);
            return (ts_catch_element){&BYTE, offset};
        }
        item = NULL;
    }
    return part;
}

ts_catch_element ts_element_at(const ts_catch_bytes *bytes, uint64_t offset) {
    return descend(bytes, offset, NULL);
}

// `&a[12]` and then `[1].b` make `a[13].b`. NULL unless both have such subscripts.
static const char *join_subscripts(ts_access_path path, const char *steps) {
    const char *last = strrchr(path.steps, '[');
    if (!last || *steps != '[')
        return NULL;
    char *end, *rest;
    uint64_t index = strtoull(last + 1, &end, 0) + strtoull(steps + 1, &rest, 10);
    if (!ts_equal(end, "]"))
        return NULL;
    return ts_format("%s%.*s[%lu%s", path.root, (int)(last - path.steps), path.steps, index, rest);
}

const char *ts_element_name(const ts_catch_bytes *bytes, uint64_t offset) {
    ts_text steps = {0};
    ts_access_path path;
    ts_catch_element element = descend(bytes, offset, &steps);
    if (!bytes->type)
        return ts_format("%s at byte %lu", bytes->text, element.offset);
    bool is_path = ts_parse_access_path(bytes->text, &path);
    const char *joined = is_path && path.takes_address && bytes->repeats
                             ? join_subscripts(path, ts_string(&steps))
                             : NULL;
    if (joined)
        return joined;
    bool is_plain = is_path && !path.takes_address;
    return ts_format(is_plain || !steps.length ? "%s%s" : "(%s)%s", bytes->text, ts_string(&steps));
}

const ts_type *ts_common_element_type(const ts_catch_bytes *bytes) {
    const ts_type *type = outer_type(bytes);
    while (type->kind == TS_ARRAY)
        type = type->element;
    return ts_is_scalar(type) ? type : NULL;
}
