#include "model/numbers.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    ts_kind kind;
    uint32_t bits;
    bool is_signed;
    ts_float_format format;
    const char *names[7];
} scalar;

static const scalar SCALARS[] = {
    {TS_FLOAT, 64, false, TS_F64, {"f64", "fp64", "double"}},
    {TS_FLOAT, 32, false, TS_F32, {"f32", "fp32", "float"}},
    {TS_FLOAT, 16, false, TS_F16, {"f16", "fp16", "half", "__half"}},
    {TS_FLOAT, 16, false, TS_BF16, {"bf16", "bfloat16", "nv_bfloat16", "__nv_bfloat16"}},
    {TS_FLOAT, 8, false, TS_E4M3, {"e4m3"}},
    {TS_FLOAT, 8, false, TS_E5M2, {"e5m2"}},
    {TS_FLOAT, 8, false, TS_E8M0, {"e8m0"}},
    {TS_FLOAT, 8, false, TS_E2M3, {"e2m3"}}, // CUDA gives each 6-bit number a byte.
    {TS_FLOAT, 8, false, TS_E3M2, {"e3m2"}},
    {TS_FLOAT, 4, false, TS_E2M1, {"e2m1", "fp4"}},
    {TS_INT, 4, true, .names = {"i4"}},
    {TS_INT, 4, false, .names = {"u4"}},
    {TS_INT, 8, true, .names = {"i8", "int8_t", "char"}},
    {TS_INT, 8, false, .names = {"u8", "uint8_t", "uchar"}},
    {TS_INT, 16, true, .names = {"i16", "int16_t", "short"}},
    {TS_INT, 16, false, .names = {"u16", "uint16_t", "ushort"}},
    {TS_INT, 32, true, .names = {"i32", "int32_t", "int"}},
    {TS_INT, 32, false, .names = {"u32", "uint32_t", "uint"}},
    {TS_INT, 64, true, .names = {"i64", "int64_t", "long", "longlong"}},
    {TS_INT, 64, false, .names = {"u64", "uint64_t", "ulong", "ulonglong", "size_t"}},
};

static const char *const LANE_NAMES[] = {"x", "y", "z", "w"};

static ts_element scalar_named(const char *name) {
    for (const scalar *each = SCALARS; each < SCALARS + TS_COUNT(SCALARS); each++)
        for (const char *const *alias = each->names; *alias; alias++)
            if (ts_equal(name, *alias)) {
                ts_type type = {.kind = each->kind,
                                .size = (each->bits + 7) / 8,
                                .is_signed = each->is_signed,
                                .format = each->format,
                                .space = TS_UNQUALIFIED,
                                .name = name};
                return (ts_element){ts_copy(ts_scratch, &type, sizeof type), each->bits};
            }
    return (ts_element){0};
}

static ts_element pack_of(const char *name, ts_element lane, size_t count) {
    if (!lane.type || !count || count > TS_COUNT(LANE_NAMES))
        return (ts_element){0};
    ts_field *fields = TS_NEW(ts_scratch, ts_field, count);
    for (size_t index = 0; index < count; index++)
        fields[index] = (ts_field){LANE_NAMES[index], lane.type, (int64_t)(index * lane.bits),
                                   .bits = lane.bits % 8};
    ts_type type = {.kind = TS_STRUCT,
                    .size = (count * lane.bits + 7) / 8,
                    .space = TS_UNQUALIFIED,
                    .name = name,
                    .fields = fields,
                    .field_count = count};
    return (ts_element){ts_copy(ts_scratch, &type, sizeof type), 8 * type.size};
}

// "__nv_fp8_e4m3" or "__nv_fp4x2_e2m1".
static ts_element small_float_named(const char *name) {
    const char *width = name + strlen("__nv_fp"), *format = strchr(width, '_');
    ts_element lane = format && isdigit(*width) ? scalar_named(format + 1) : (ts_element){0};
    if (lane.type && format == width + 1)
        return (ts_element){lane.type, 8 * lane.type->size};
    return format == width + 3 && width[1] == 'x' ? pack_of(name, lane, width[2] - '0')
                                                  : (ts_element){0};
}

ts_element ts_number_type(const char *name) {
    if (ts_starts_with(name, "__nv_fp"))
        return small_float_named(name);
    ts_element whole = scalar_named(name);
    size_t length = strlen(name);
    if (whole.type || length < 3)
        return whole;
    char *lane = ts_substring(ts_scratch, name, length - 1 - (name[length - 2] == 'x'));
    // "i84" is a slip, not four i8.
    if (isdigit((unsigned char)name[length - 2]) && !strstr(name, "bfloat16"))
        return whole;
    return pack_of(name, scalar_named(lane), name[length - 1] - '0');
}

const ts_type *ts_encoded_type(const char *name) {
    bool is_cuda_name = ts_starts_with(name, "__half") || ts_starts_with(name, "__nv_");
    return is_cuda_name ? ts_number_type(name).type : NULL;
}
