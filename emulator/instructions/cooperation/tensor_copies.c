// Copies between shared memory and a box of a tensor. The box is a sequence of *rows*, which lie
// along dimension 0 of the tensor and follow each other in shared memory. With a swizzle, each row
// takes the whole of its span.
#include "emulator/checks/regions.h"
#include "emulator/instructions/arithmetic/formats.h"
#include "emulator/instructions/cooperation/mbarriers.h"
#include "emulator/instructions/cooperation/reductions.h"
#include "emulator/instructions/cooperation/tensor_maps.h"

// A swizzle moves chunks of 16 bytes, by the number of their line of 128 bytes.
enum { CHUNK = 16, LINE = 128, LONGEST_ROW = 256 * 8 };

typedef struct {
    bool loads, multicasts, is_im2col;
    int8_t operation; // Of a reduction, or -1.
    uint8_t rank;
} details;

typedef struct {
    ts_ptx_thread *thread;
    const details *mode;
    tsrt_tensor_map map;
    int64_t at[TSRT_MOST_RANK], first[TSRT_MOST_RANK], offsets[TSRT_MOST_RANK];
    uint32_t shared; // The row's address, before any swizzle.
    uint32_t tiles;  // The ranks that a load goes to.
    uint32_t element_size, row_size, pitch, rows;
} transfer;

// The bytes of a row that lie inside the tensor.
typedef struct {
    uint64_t address;
    uint32_t skipped, size;
} overlap;

static overlap overlap_of(const transfer *copy) {
    const tsrt_tensor_map *map = &copy->map;
    int64_t start = copy->at[0] * copy->element_size, end = start + copy->row_size;
    int64_t limit = (map->lasts[0] + INT64_C(1)) * copy->element_size;
    int64_t from = start > 0 ? start : 0, to = end < limit ? end : limit;
    uint64_t address = map->address + from;
    for (uint32_t dimension = 1; dimension <= map->last_dimension; dimension++) {
        uint64_t coordinate = copy->at[dimension] + copy->offsets[dimension];
        if (coordinate > map->lasts[dimension])
            return (overlap){0};
        address += coordinate * map->strides[dimension - 1];
    }
    return from < to ? (overlap){address, from - start, to - from} : (overlap){0};
}

// im2col walks over the pixels between its corners, and then on to the next image.
static void advance(transfer *copy) {
    const tsrt_tensor_map *map = &copy->map;
    copy->shared += copy->pitch;
    for (uint32_t dimension = 1; dimension <= map->last_dimension; dimension++) {
        copy->at[dimension] += map->steps[dimension];
        if (dimension == map->last_dimension)
            return;
        int64_t first = map->is_im2col ? map->lower[dimension - 1] : copy->first[dimension];
        int64_t last = map->is_im2col ? (int64_t)map->lasts[dimension] + map->upper[dimension - 1]
                                      : first + map->box[dimension] - 1;
        if (copy->at[dimension] <= last)
            return;
        copy->at[dimension] = first;
    }
}

// Between `row` and the shared memory at `address`. False after a fault.
static bool exchange(const transfer *copy, uint32_t address, uint8_t *row) {
    uint32_t span = CHUNK << copy->map.swizzle, how = copy->mode->loads ? TS_ACCESS_WRITES : 0;
    // A row that fills the swizzle's span stays in it.
    uint32_t piece = !copy->map.swizzle || copy->row_size == span ? copy->row_size : CHUNK;
    for (uint32_t done = 0; done < copy->row_size; done += piece, address += piece) {
        uint32_t swizzle = address / LINE * CHUNK & (span - 1), within = swizzle & (piece - 1);
        uint8_t *bytes = tsrt_access_memory(
            copy->thread, tsrt_generic_of_shared(copy->thread, address ^ swizzle ^ within), piece,
            CHUNK | how);
        if (!bytes)
            return false;
        for (uint32_t at = 0; at < piece; at += CHUNK) {
            uint8_t *there = bytes + (at ^ within), *here = row + done + at;
            memcpy(how ? there : here, how ? here : there, CHUNK);
        }
    }
    return true;
}

static void fill_outside(const transfer *copy, uint8_t *row) {
    // It is a NaN in every format, however often it is repeated.
    uint16_t filler = copy->map.fills_with_nan ? 0x7ff7 : 0;
    for (uint32_t at = 0; at < copy->row_size; at += sizeof filler)
        memcpy(row + at, &filler, sizeof filler);
}

static void round_to_tf32(uint8_t *bytes, uint32_t size) {
    for (uint32_t at = 0, bits; at < size; at += sizeof bits) {
        memcpy(&bits, bytes + at, sizeof bits);
        bits = narrow(widen(bits, SINGLE, 0), TENSOR_FLOAT, NEAREST, 0) << 13;
        memcpy(bytes + at, &bits, sizeof bits);
    }
}

static bool load_row(const transfer *copy) {
    uint8_t row[LONGEST_ROW];
    overlap inside = overlap_of(copy);
    if (inside.size < copy->row_size)
        fill_outside(copy, row);
    if (inside.size) {
        const void *from = tsrt_access_memory(copy->thread, inside.address, inside.size, CHUNK);
        if (!from)
            return false;
        memcpy(row + inside.skipped, from, inside.size);
    }
    if (copy->map.type >= TENSOR_TF32)
        round_to_tf32(row + inside.skipped, inside.size);
    if (!copy->mode->multicasts)
        return exchange(copy, copy->shared, row);
    TS_EACH_BIT (rank, copy->tiles)
        if (!exchange(copy, in_tile(copy->thread, copy->shared, rank), row))
            return false;
    return true;
}

// A GPU stores whole chunks, even past the end of a tensor's row. That is no mistake of the
// program's, so it stops where the allocation does.
static uint32_t size_in_chunks(overlap inside) {
    uint32_t whole = (inside.size + CHUNK - 1) & -CHUNK;
    const void *start = (const void *)inside.address; // NOLINT(performance-no-int-to-ptr)
    const tsrt_region *region = whole > inside.size ? tsrt_region_at(start) : NULL;
    size_t room = region ? (uint64_t)region->start + region->size - inside.address : 0;
    return room < inside.size ? inside.size : room < whole ? room : whole;
}

static bool store_row(const transfer *copy) {
    static const uint8_t TYPES[TENSOR_TYPES] = {U8,  U16, U32,  S32, U64, S64, F16,
                                                F32, F64, BF16, F32, F32, F32};
    uint8_t row[LONGEST_ROW], type = copy->map.type;
    overlap inside = overlap_of(copy);
    if (!inside.size)
        return true;
    if (!exchange(copy, copy->shared, row))
        return false;
    inside.size = size_in_chunks(inside);
    if (copy->mode->operation >= 0) {
        tsrt_reduction reduction = {copy->mode->operation, TYPES[type],
                                    .flushes = type == TENSOR_F32_FTZ || type == TENSOR_TF32_FTZ};
        tsrt_reduce_range(copy->thread, inside.address, inside.size, reduction,
                          row + inside.skipped);
        return true;
    }
    void *to =
        tsrt_access_memory(copy->thread, inside.address, inside.size, CHUNK | TS_ACCESS_WRITES);
    if (to)
        memcpy(to, row + inside.skipped, inside.size);
    return to;
}

static void measure(transfer *copy) {
    const tsrt_tensor_map *map = &copy->map;
    copy->element_size = tsrt_tensor_element_size(map->type);
    copy->row_size = map->box[0] * copy->element_size;
    copy->pitch = map->swizzle ? (uint32_t)CHUNK << map->swizzle : copy->row_size;
    copy->rows = map->is_im2col ? map->box[1] : 1;
    for (uint32_t dimension = 1; !map->is_im2col && dimension <= map->last_dimension; dimension++)
        copy->rows *= (map->box[dimension] + map->steps[dimension] - 1) / map->steps[dimension];
}

// What is wrong with the copy, or NULL.
static const char *mistake_in(const transfer *copy) {
    const tsrt_tensor_map *map = &copy->map;
    if (!tsrt_is_valid_tensor_map(map))
        return "whose tensor map is not valid";
    if (map->last_dimension + 1 != copy->mode->rank || map->is_im2col != copy->mode->is_im2col)
        return "whose tensor map has another rank or mode";
    if (copy->mode->operation >= 0 && map->type < TENSOR_U32)
        return "that reduces integers of 8 or 16 bits";
    if (map->interleave)
        return "of an interleaved tensor, which the emulator lacks";
    if (copy->at[0] * tsrt_tensor_element_size(map->type) % CHUNK)
        return "that begins at no multiple of 16 bytes in its row";
    for (uint32_t dimension = 0; !copy->mode->loads && dimension < copy->mode->rank; dimension++)
        if (copy->at[dimension] < 0)
            return "that stores at a negative coordinate";
    return NULL;
}

static const void *find_map(ts_ptx_thread *thread, uint64_t address) {
    return tsrt_access_memory(thread, address, TSRT_TENSOR_MAP_SIZE, TSRT_TENSOR_MAP_ALIGNMENT);
}

// A load's cells are its destination, the map, the coordinates, the mbarrier, any offsets and any
// mask of tiles. A store has the map, the coordinates and its source.
HANDLER(copy_box) {
    const details *mode = TSRT_DETAILS(details, instruction);
    transfer copy = {thread, mode};
    uint32_t cell = mode->loads;
    const void *map = find_map(thread, TSRT_GET(uint64_t, cell++));
    if (!map)
        return;
    memcpy(&copy.map, map, sizeof copy.map);
    for (uint32_t dimension = 0; dimension < mode->rank; dimension++)
        copy.at[dimension] = copy.first[dimension] = TSRT_GET(int32_t, cell++);
    copy.shared = TSRT_GET(uint32_t, mode->loads ? 0 : cell);
    uint32_t mbarrier = TSRT_GET(uint32_t, cell++);
    for (uint32_t dimension = 1; mode->loads && mode->is_im2col && dimension + 1 < mode->rank;)
        copy.offsets[dimension++] = TSRT_GET(uint16_t, cell++);
    copy.tiles = mode->multicasts ? TSRT_GET(uint16_t, cell) : 0;

    const char *mistake = mistake_in(&copy);
    if (mistake) {
        tsrt_raise(thread, ILLEGAL_INSTRUCTION, "a tensor copy %s", mistake);
        return;
    }
    if (copy.shared % LINE) {
        tsrt_raise(thread, MISALIGNED_ADDRESS,
                   "a tensor copy whose shared address is no multiple of 128");
        return;
    }
    measure(&copy);
    TSRT_ASYNCHRONOUSLY(mode->loads ? tsrt_begin_signalling(thread, mbarrier, mode->multicasts)
                                    : tsrt_begin_grouped(thread, TSRT_BULK_GROUPS));
    for (uint32_t row = 0; row < copy.rows; row++, advance(&copy))
        if (!(mode->loads ? load_row : store_row)(&copy))
            return;
    if (mode->loads && !mode->multicasts)
        tsrt_deliver_bytes(thread, mbarrier, copy.rows * copy.row_size);
    TS_EACH_BIT (rank, copy.tiles)
        tsrt_deliver_bytes(thread, in_tile(thread, mbarrier, rank), copy.rows * copy.row_size);
}

// A map that is a kernel's parameter may have a copy in each frame.
static bool is_same_store(const tsrt_member *one, const tsrt_member *other) {
    for (uint32_t cell = 1; cell <= one->instruction->cell_counts[0]; cell++)
        if ((uint32_t)get_of(one, cell) != (uint32_t)get_of(other, cell))
            return false;
    const void *first = find_map(one->thread, get_of(one, 0));
    const void *second = find_map(other->thread, get_of(other, 0));
    return !first || !second || !memcmp(first, second, TSRT_TENSOR_MAP_SIZE);
}

// CUTLASS has a whole warp store the same box. Doing that once keeps it from counting as a race.
static void store_boxes(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    const tsrt_member *last = NULL;
    TS_EACH_BIT (lane, lanes)
        if (!last || !is_same_store(last, &warp[lane])) {
            last = &warp[lane];
            copy_box((ts_instruction *)last->instruction, last->frame, last->thread);
        }
}

HANDLER(meet_to_store) {
    tsrt_meet_active_lanes(SELF, store_boxes);
}

ts_instruction_function *tsrt_decode_tensor_copy(const tsrt_opcode *opcode,
                                                 const ts_instruction *instruction, void *place) {
    details *mode = place;
    *mode = (details){tsrt_has(opcode, "mbarrier::complete_tx::bytes"),
                      tsrt_has(opcode, "multicast::cluster"),
                      tsrt_which(opcode, "im2col im2col_no_offs") >= 0, tsrt_operation_of(opcode),
                      tsrt_which(opcode, "1d 2d 3d 4d 5d") + 1};
    if (tsrt_which(opcode, "tile::gather4 tile::scatter4 im2col::w im2col::w::128") >= 0)
        return NULL;
    if (!mode->rank || instruction->cell_counts[mode->loads] != 1 + mode->rank)
        return NULL;
    return mode->loads || mode->operation >= 0 ? copy_box : meet_to_store;
}
