#include "gates/accesses.h"

#include "gates/footprints.h"
#include "gates/prelude.h"
#include "model/floats.h"

#include <float.h>
#include <math.h>
#include <string.h>

ts_access ts_access_of(const ts_site *site, const ts_gate_record *record) {
    const ts_access_detail *detail = site->detail;
    ts_access access = detail->access;
    const uint64_t *value = record->values;
    uint64_t place = *value++;
    access.place.is_shared = place >= TS_SHARED_TAG;
    access.place.address = access.place.is_shared ? place & TS_SHARED_OFFSET_BITS : place;
    access.rank = record->rank;
    if (access.place.is_shared && detail->space != TS_IN_SHARED && detail->has_clusters)
        access.rank = (uint32_t)place / (TS_SHARED_OFFSET_BITS + 1);
    access.is_in_other_tile = access.rank != record->rank;
    if (!access.size)
        access.size = *value++;

    // An element of 16 bytes takes two values.
    for (uint32_t i = 0; i < detail->element_count; i++) {
        memcpy(access.bytes + (size_t)i * detail->element_size, value, detail->element_size);
        value += detail->element_size > sizeof *value ? 2 : 1;
    }
    if (access.effect == TS_ACCESS_COPY && value < record->values + record->value_count) {
        access.source.is_shared = detail->source_space != TS_IN_GLOBAL;
        access.source.address = access.source.is_shared ? *value & TS_SHARED_OFFSET_BITS : *value;
        access.source_size = TS_MIN(value[1], access.size);
    }
    return access;
}

static bool combine_integers(const char *arithmetic, uint64_t sign, uint64_t old, uint64_t operand,
                             uint64_t *result) {
    bool is_less = (operand ^ sign) < (old ^ sign);
    const struct {
        const char *name;
        uint64_t result;
    } results[] = {
        {"add", old + operand},
        {"and", old & operand},
        {"or", old | operand},
        {"xor", old ^ operand},
        {"min", is_less ? operand : old},
        {"max", is_less ? old : operand},
        {"inc", old >= operand ? 0 : old + 1},
        {"dec", !old || old > operand ? operand : old - 1},
    };
    for (size_t i = 0; i < TS_COUNT(results); i++)
        if (ts_equal(results[i].name, arithmetic)) {
            *result = results[i].result;
            return true;
        }
    return false;
}

static double flush(double number, bool flushes) {
    return flushes && fabs(number) < FLT_MIN ? copysign(0, number) : number;
}

static bool combine_floats(const ts_access *access, ts_float_format format, uint64_t old,
                           uint64_t operand, uint64_t *result) {
    // Only in global memory does an atomic sum of floats flush subnormal numbers.
    bool flushes = format == TS_F32 && !access->place.is_shared;
    double a = flush(ts_float_decode(format, old), flushes);
    double b = flush(ts_float_decode(format, operand), flushes);
    if (ts_equal(access->arithmetic, "add"))
        *result = ts_float_encode(format, flush(a + b, flushes));
    else if (ts_equal(access->arithmetic, "min"))
        *result = ts_float_encode(format, fmin(a, b));
    else if (ts_equal(access->arithmetic, "max"))
        *result = ts_float_encode(format, fmax(a, b));
    else
        return false;
    return true;
}

static bool combine(const ts_access *access, const uint8_t *old, uint8_t *after) {
    bool is_bfloat = ts_starts_with(access->type, "bf16");
    bool is_half = ts_starts_with(access->type, "f16");
    size_t size = is_bfloat || is_half ? 2 : ts_ptx_type_size(access->type);
    ts_float_format format = is_bfloat                ? TS_BF16
                             : is_half                ? TS_F16
                             : size == sizeof(double) ? TS_F64
                                                      : TS_F32;
    if (!size || size > sizeof(uint64_t))
        return false;
    uint64_t sign = *access->type == 's' ? 1ULL << (8 * size - 1) : 0;
    for (size_t at = 0; at < access->size; at += size) {
        uint64_t before = 0, operand = 0, result;
        memcpy(&before, old + at, size);
        memcpy(&operand, access->bytes + at, size);
        if (is_bfloat || *access->type == 'f'
                ? !combine_floats(access, format, before, operand, &result)
                : !combine_integers(access->arithmetic, sign, before, operand, &result))
            return false;
        memcpy(after + at, &result, size);
    }
    return true;
}

bool ts_bytes_after(const ts_access *access, const uint8_t *old,
                    uint8_t after[TS_MOST_ACCESS_BYTES]) {
    size_t size = access->size;
    if (access->effect != TS_ACCESS_STORE && access->effect != TS_ACCESS_ATOMIC)
        return false;
    if (access->effect == TS_ACCESS_STORE || ts_equal(access->arithmetic, "exch"))
        memcpy(after, access->bytes, size);
    else if (ts_equal(access->arithmetic, "cas"))
        memcpy(after, memcmp(old, access->bytes, size) ? old : access->bytes + size, size);
    else
        return combine(access, old, after);
    return true;
}
