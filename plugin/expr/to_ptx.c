#include "expr/to_ptx.h"

#include "model/value.h"

ts_value ts_recorded_value(const ts_gate_layout *layout, size_t column, uint64_t bits,
                           uint32_t missing) {
    const ts_column_layout *own = &layout->items[column];
    if (!own->type || missing >> column & 1)
        return ts_unavailable(own->missing);
    return ts_value_at(own->type, (const uint8_t *)&bits);
}

ts_error ts_compile_for_gate(ts_arena *arena, const ts_gate_place *place,
                             const ts_gate_expressions *expressions, ts_gate_code *code) {
    (void)arena, (void)place, (void)expressions;
    *code = (ts_gate_code){0};
    return NULL;
}
