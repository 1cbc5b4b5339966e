#include "model/qualifiers.h"

#include "model/numbers.h"
#include "model/value.h"

#include <string.h>

static const struct {
    const char *qualifier;
    ts_space space;
} SPACES[] = {{"@generic", TS_GENERIC}, {"@global", TS_GLOBAL}, {"@constant", TS_GLOBAL},
              {"@shared", TS_SHARED},   {"@local", TS_LOCAL},   {"@parameter", TS_PARAMETER},
              {"@managed", TS_GLOBAL}};

// In "@generic int * @local" the pointer itself is local: its own qualifier follows the last star.
static ts_space space_in(const char *name) {
    ts_space space = TS_UNQUALIFIED;
    for (int depth = 0; *name; name++) {
        depth += (*name == '<') - (*name == '>');
        if (!depth && (*name == '*' || *name == '&'))
            space = TS_UNQUALIFIED;
        for (size_t index = 0; !depth && *name == '@' && index < TS_COUNT(SPACES); index++)
            if (ts_starts_with(name, SPACES[index].qualifier))
                space = SPACES[index].space;
    }
    return space;
}

const char *ts_qualifier(ts_space space) {
    for (size_t index = 0; index < TS_COUNT(SPACES); index++)
        if (SPACES[index].space == space)
            return SPACES[index].qualifier;
    return "";
}

const char *ts_bare_name(const ts_type *type) {
    ts_text bare = {0};
    for (const char *at = type->name; *at; at = ts_skip_space(at)) {
        size_t length =
            *at == '@' ? 1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : strcspn(at, " ");
        const char *word = ts_substring(ts_scratch, at, length);
        if (*word != '@' && !ts_equal(word, "const") && !ts_equal(word, "volatile"))
            ts_addf(&bare, "%s%s", bare.length ? " " : "", word);
        at += TS_MAX(strlen(word), 1);
    }
    return ts_string(&bare);
}

// Debuggers see CUDA's packs, and some see its narrow floats, as structs around an integer.
static bool decode_by_name(ts_type *type) {
    const ts_type *known = strstr(type->name, "__") ? ts_encoded_type(ts_bare_name(type)) : NULL;
    if (!known || known->size != type->size)
        return false;
    type->kind = known->kind;
    type->format = known->format;
    type->fields = known->fields;
    type->field_count = known->field_count;
    return true;
}

void ts_interpret_name(ts_type *type) {
    type->space = space_in(type->name);
    if ((type->kind == TS_FLOAT || type->kind == TS_STRUCT) && decode_by_name(type))
        return;
    if (type->kind == TS_FLOAT)
        type->format = type->size == 8                ? TS_F64
                       : type->size == 4              ? TS_F32
                       : strstr(type->name, "bfloat") ? TS_BF16
                                                      : TS_F16;
    bool odd_float = type->kind == TS_FLOAT && type->size < 2;
    if (odd_float || (ts_is_scalar(type) && (!type->size || type->size > 8)))
        type->kind = TS_OPAQUE;
}
