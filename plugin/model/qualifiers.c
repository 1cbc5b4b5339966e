#include "model/qualifiers.h"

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

void ts_interpret_name(ts_type *type) {
    type->space = space_in(type->name);
    if (type->kind == TS_FLOAT)
        type->format = type->size == 8                ? TS_F64
                       : type->size == 4              ? TS_F32
                       : strstr(type->name, "bfloat") ? TS_BF16
                                                      : TS_F16;
    bool odd_float = type->kind == TS_FLOAT && type->size < 2;
    if (odd_float || (ts_is_scalar(type) && (!type->size || type->size > 8)))
        type->kind = TS_OPAQUE;
}
