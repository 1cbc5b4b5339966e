// How the host makes tensor maps, and how kernels change them.
#include "emulator/instructions/cooperation/tensor_maps.h"

#include "emulator/instructions/cooperation/families.h"

_Static_assert(sizeof(tsrt_tensor_map) <= TSRT_TENSOR_MAP_SIZE, "It must fit in a CUtensorMap.");

enum { SUCCESS, INVALID_VALUE };
enum { LONGEST_BOX = 256, MOST_PIXELS = 1024, LONGEST_STEP = 8, STRIDE_BITS = 40 };
enum { LAST_SWIZZLE = 3, LAST_INTERLEAVE = 2, LAST_PROMOTION = 3 };

static bool has_valid_dimensions(const tsrt_tensor_map *map, uint32_t alignment) {
    bool is_valid = true;
    for (uint32_t dimension = 0; dimension <= map->last_dimension; dimension++) {
        uint64_t stride = dimension ? map->strides[dimension - 1] : 0;
        is_valid &= stride % alignment == 0 && stride >> STRIDE_BITS == 0;
        is_valid &= map->steps[dimension] - 1U < LONGEST_STEP;
        is_valid &= map->box[map->is_im2col ? 0 : dimension] - 1U < LONGEST_BOX;
    }
    return is_valid && (!map->is_im2col || map->box[1] - 1U < MOST_PIXELS);
}

bool tsrt_is_valid_tensor_map(const tsrt_tensor_map *map) {
    if (map->type >= TENSOR_TYPES || map->last_dimension >= TSRT_MOST_RANK ||
        map->swizzle > LAST_SWIZZLE || map->interleave > LAST_INTERLEAVE)
        return false;
    uint32_t alignment = map->interleave == LAST_INTERLEAVE ? 32 : 16;
    if (map->address % alignment || !has_valid_dimensions(map, alignment))
        return false;
    if (map->fills_with_nan && map->type < TENSOR_F16)
        return false;
    if ((map->interleave || map->is_im2col) && map->last_dimension < 2)
        return false;
    if (map->interleave)
        return map->interleave < LAST_INTERLEAVE || map->swizzle == 1;
    uint32_t row = map->box[0] * tsrt_tensor_element_size(map->type);
    return row % 16 == 0 && (!map->swizzle || row <= 16U << map->swizzle);
}

// A number that is too large for its field must not wrap to a valid one.
static uint32_t limited(uint32_t number) {
    return number < UINT8_MAX ? number : UINT8_MAX;
}

static uint16_t box_extent(uint32_t number) {
    return number <= MOST_PIXELS ? number : 0;
}

// Fills in what both kinds of map have.
static bool describe(tsrt_tensor_map *map, unsigned type, uint32_t rank, void *address,
                     const uint64_t *sizes, const uint64_t *strides, const uint32_t *steps,
                     unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill) {
    if (rank - 1 >= TSRT_MOST_RANK || !sizes || !steps || (rank > 1 && !strides) ||
        promotion > LAST_PROMOTION || fill > 1)
        return false;
    *map = (tsrt_tensor_map){.address = (uint64_t)address,
                             .type = limited(type),
                             .last_dimension = rank - 1,
                             .swizzle = limited(swizzle),
                             .interleave = limited(interleave),
                             .fills_with_nan = fill};
    for (uint32_t dimension = 0; dimension < rank; dimension++) {
        if (sizes[dimension] - 1 > UINT32_MAX)
            return false;
        map->lasts[dimension] = sizes[dimension] - 1;
        map->steps[dimension] = limited(steps[dimension]);
        if (dimension)
            map->strides[dimension - 1] = strides[dimension - 1];
    }
    return true;
}

static int give(void *to, const tsrt_tensor_map *map) {
    if (!to || !tsrt_is_valid_tensor_map(map))
        return INVALID_VALUE;
    memset(to, 0, TSRT_TENSOR_MAP_SIZE);
    memcpy(to, map, sizeof *map);
    return SUCCESS;
}

int cuTensorMapEncodeTiled(void *to, unsigned type, uint32_t rank, void *address,
                           const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                           const uint32_t *steps, unsigned interleave, unsigned swizzle,
                           unsigned promotion, unsigned fill) {
    tsrt_tensor_map map;
    if (!box || !describe(&map, type, rank, address, sizes, strides, steps, interleave, swizzle,
                          promotion, fill))
        return INVALID_VALUE;
    for (uint32_t dimension = 0; dimension < rank; dimension++)
        map.box[dimension] = box_extent(box[dimension]);
    return give(to, &map);
}

int cuTensorMapEncodeIm2col(void *to, unsigned type, uint32_t rank, void *address,
                            const uint64_t *sizes, const uint64_t *strides, const int *lower,
                            const int *upper, uint32_t channels, uint32_t pixels,
                            const uint32_t *steps, unsigned interleave, unsigned swizzle,
                            unsigned promotion, unsigned fill) {
    tsrt_tensor_map map;
    if (!lower || !upper ||
        !describe(&map, type, rank, address, sizes, strides, steps, interleave, swizzle, promotion,
                  fill))
        return INVALID_VALUE;
    map.is_im2col = true;
    map.box[0] = box_extent(channels);
    map.box[1] = box_extent(pixels);
    for (uint32_t corner = 0; corner + 2 < rank; corner++) {
        int limit = 1 << (16 / (rank - 2) - 1); // The corners' coordinates share 16 bits.
        if (lower[corner] < -limit || lower[corner] >= limit || upper[corner] < -limit ||
            upper[corner] >= limit || (int64_t)sizes[corner + 1] + upper[corner] <= lower[corner])
            return INVALID_VALUE;
        map.lower[corner] = lower[corner];
        map.upper[corner] = upper[corner];
    }
    return give(to, &map);
}

int cuTensorMapReplaceAddress(void *to, void *address) {
    tsrt_tensor_map map = {0};
    if (to)
        memcpy(&map, to, sizeof map);
    map.address = (uint64_t)address;
    return give(to, &map);
}

typedef struct {
    enum { ADDRESS, RANK, BOX, SIZE, STRIDE, STEP, TYPE, INTERLEAVE, SWIZZLE, FILL } field;
    bool is_shared;
} details;

// PTX numbers three of the types in another order.
static uint8_t type_numbered(uint32_t number) {
    static const uint8_t MOVED[] = {TENSOR_F32_FTZ, TENSOR_F64, TENSOR_BF16};
    return number - TENSOR_F64 < sizeof MOVED ? MOVED[number - TENSOR_F64] : limited(number);
}

HANDLER(replace) {
    const details *form = TSRT_DETAILS(details, instruction);
    uint64_t value = TSRT_GET(uint64_t, instruction->cell_count - 1);
    uint32_t dimension = instruction->cell_count > 2 ? TSRT_GET(uint32_t, 1) : 0;
    tsrt_tensor_map *map =
        tsrt_access_memory(thread, generic_of(thread, TSRT_GET(uint64_t, 0), form->is_shared),
                           TSRT_TENSOR_MAP_SIZE, TSRT_TENSOR_MAP_ALIGNMENT | TS_ACCESS_WRITES);
    if (!map || dimension + (form->field == STRIDE) >= TSRT_MOST_RANK)
        return;
    switch (form->field) {
    case ADDRESS:
        map->address = value;
        break;
    case RANK:
        map->last_dimension = limited(value);
        break;
    case BOX:
        map->box[dimension] = box_extent(value);
        break;
    case SIZE:
        map->lasts[dimension] = value - 1;
        break;
    case STRIDE:
        map->strides[dimension] = value;
        break;
    case STEP:
        map->steps[dimension] = limited(value);
        break;
    case TYPE:
        map->type = type_numbered(value);
        break;
    case INTERLEAVE:
        map->interleave = limited(value);
        break;
    case SWIZZLE:
        map->swizzle = limited(value);
        break;
    case FILL:
        map->fills_with_nan = value & 1;
        break;
    }
}

static void copy_map(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    const tsrt_member *first = &warp[__builtin_ctz(lanes)];
    ts_ptx_thread *thread = first->thread;
    const void *from = tsrt_access_memory(thread, tsrt_generic_of_shared(thread, get_of(first, 1)),
                                          TSRT_TENSOR_MAP_SIZE, TSRT_TENSOR_MAP_ALIGNMENT);
    void *to = from ? tsrt_access_memory(thread, get_of(first, 0), TSRT_TENSOR_MAP_SIZE,
                                         TSRT_TENSOR_MAP_ALIGNMENT | TS_ACCESS_WRITES)
                    : NULL;
    if (to)
        memcpy(to, from, TSRT_TENSOR_MAP_SIZE);
}

HANDLER(publish) {
    tsrt_meet_warp(SELF, UINT32_MAX, copy_map, true);
}

ts_instruction_function *tsrt_decode_tensor_map(const tsrt_opcode *opcode,
                                                const ts_instruction *instruction, void *place) {
    (void)instruction;
    if (tsrt_has(opcode, "cp_fenceproxy"))
        return publish;
    int field =
        tsrt_which(opcode, "global_address rank box_dim global_dim global_stride "
                           "element_stride elemtype interleave_layout swizzle_mode fill_mode");
    *(details *)place = (details){field, names_shared(opcode)};
    return field >= 0 ? replace : NULL;
}
