// wmma. CUDA leaves open which elements a lane's fragment holds, but programs rely on it, so it is
// as an H100 has it: a fragment is a sequence of *blocks*, each with a *run* of neighbouring
// elements of one band. The lines of a matrix of sums are its rows, unless it is wider than it is
// high.
#include "emulator/instructions/matrices/bands.h"

enum { MOST_BLOCKS = 8 };

typedef enum { LEFT, RIGHT, SUMS } role;

typedef struct {
    tsrt_shape shape;
    uint8_t role;
    bool is_shared, stores;
} details;

typedef struct {
    uint32_t bands, parts; // A line is one or two parts long, of four runs each.
    bool takes_parts_first;
} layout;

static layout layout_of(const tsrt_shape *shape, role role, tsrt_element element) {
    if (role == SUMS) {
        bool is_wide = shape->m < shape->n;
        return (layout){(is_wide ? shape->n : shape->m) / LINES,
                        (is_wide ? shape->m : shape->n) / LINES};
    }
    uint32_t bands = (role == LEFT ? shape->m : shape->n) / LINES;
    uint32_t parts = element == OF_F64 ? 1 : shape->k * bits_in(element) / 32 / QUAD;
    return (layout){bands, parts, bands == 1 || (role == RIGHT && bands == 2)};
}

static uint32_t block_at(layout layout, uint32_t band, uint32_t part) {
    if (layout.takes_parts_first)
        return band * layout.parts + part;
    return band / 2 * 2 * layout.parts + 2 * part + band % 2;
}

// Where a lane's runs are in memory. A run is one piece, or has a piece for each element.
typedef struct {
    uint64_t starts[MOST_BLOCKS], step;
    uint32_t blocks, pieces, piece_size, alignment;
} places;

static uint32_t address_cell(const ts_instruction *instruction) {
    return TSRT_DETAILS(details, instruction)->stores ? 0 : instruction->cell_counts[0];
}

static uint64_t address_of(const tsrt_member *member) {
    return generic_of(member->thread, get_of(member, address_cell(member->instruction)),
                      TSRT_DETAILS(details, member->instruction)->is_shared);
}

static uint32_t stride_of(const tsrt_member *member) {
    const ts_instruction *instruction = member->instruction;
    const details *form = TSRT_DETAILS(details, instruction);
    if (instruction->operand_count > 2)
        return get_of(member, instruction->cell_count - 1);
    if (form->shape.is_by_columns[0])
        return form->role == RIGHT ? form->shape.k : form->shape.m;
    return form->role == LEFT ? form->shape.k : form->shape.n;
}

// Those of lane 0. Each further lane of a quad adds `along`, and each further quad `across`.
static void find_places(const tsrt_member *member, places *found, uint64_t *along,
                        uint64_t *across) {
    const details *form = TSRT_DETAILS(details, member->instruction);
    const tsrt_shape *shape = &form->shape;
    layout layout = layout_of(shape, form->role, shape->d);
    uint32_t bits = bits_in(shape->d), run = form->role == SUMS ? 2 : bits < 32 ? 32 / bits : 1;
    bool are_columns = form->role == SUMS ? shape->m < shape->n : form->role == RIGHT;
    bool is_packed = are_columns == shape->is_by_columns[0];
    uint64_t stride = (uint64_t)stride_of(member) * bits / 8, address = address_of(member);
    found->blocks = layout.bands * layout.parts;
    found->pieces = is_packed ? 1 : run;
    found->piece_size = run * bits / 8 / found->pieces;
    found->alignment = (bits + 7) / 8;
    found->step = stride;
    *along = is_packed ? found->piece_size : run * stride;
    *across = is_packed ? stride : found->piece_size;
    for (uint32_t band = 0; band < layout.bands; band++)
        for (uint32_t part = 0; part < layout.parts; part++)
            found->starts[block_at(layout, band, part)] =
                address + band * LINES * *across + part * QUAD * *along;
}

static bool all_agree(const tsrt_member *warp, uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return false;
    for (uint32_t lane = 1; lane < TS_LANES; lane++)
        if (address_of(&warp[lane]) != address_of(warp) ||
            stride_of(&warp[lane]) != stride_of(warp)) {
            tsrt_raise_differing(warp->thread);
            return false;
        }
    return true;
}

// CUDA asks that each row or column begin at a multiple of 16 bytes. PTX allows less for a smaller
// fragment.
static bool is_aligned(const tsrt_member *first, const places *places, uint32_t fragment_size) {
    enum { ROW_ALIGNMENT = 16 };
    uint32_t alignment = fragment_size < ROW_ALIGNMENT ? fragment_size : ROW_ALIGNMENT;
    bool stores = TSRT_DETAILS(details, first->instruction)->stores;
    if (address_of(first) % alignment)
        return tsrt_access_memory(first->thread, address_of(first), places->piece_size,
                                  alignment | (stores ? TS_ACCESS_WRITES : 0));
    if (places->step % alignment)
        tsrt_raise(first->thread, MISALIGNED_ADDRESS,
                   "a misaligned address in a wmma %s, whose stride of %u elements is %lu bytes "
                   "and must be a multiple of %u bytes",
                   stores ? "store" : "load", stride_of(first), places->step, alignment);
    return places->step % alignment == 0;
}

SPECIALISED void copy_piece(void *to, const void *from, uint32_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, size);
}

// Between memory and the packed registers of one lane. False after a fault.
static bool move_pieces(ts_ptx_thread *thread, const places *places, uint64_t offset,
                        uint8_t *packed, bool stores) {
    uint32_t size = places->piece_size, how = places->alignment | (stores ? TS_ACCESS_WRITES : 0);
    for (uint32_t block = 0; block < places->blocks; block++)
        for (uint32_t piece = 0; piece < places->pieces; piece++, packed += size) {
            uint64_t address = places->starts[block] + offset + piece * places->step;
            void *memory = tsrt_access_memory(thread, address, size, how);
            if (!memory)
                return false;
            copy_piece(stores ? memory : packed, stores ? packed : memory, size);
        }
    return true;
}

static void move(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!all_agree(warp, lanes))
        return;
    const details *form = TSRT_DETAILS(details, warp->instruction);
    places places;
    uint64_t along, across;
    find_places(warp, &places, &along, &across);
    uint32_t cells = warp->instruction->cell_counts[form->stores];
    uint32_t cell_size = form->shape.d == OF_F64 ? 8 : 4;
    uint32_t size = places.blocks * places.pieces * places.piece_size;
    if (!is_aligned(warp, &places, cells * cell_size))
        return;
    for (uint32_t lane = 0; lane < TS_LANES; lane++) {
        uint8_t packed[MOST_BLOCKS * sizeof(uint64_t)] = {0};
        for (uint32_t cell = 0; form->stores && cell < cells; cell++)
            copy_piece(packed + cell * cell_size, cell_in(warp, lane, 1 + cell), cell_size);
        if (!move_pieces(warp[lane].thread, &places, lane % QUAD * along + lane / QUAD * across,
                         packed, form->stores))
            return;
        // A fragment of f16 has eight registers in any shape, and repeats itself to fill them.
        for (uint32_t cell = 0; !form->stores && cell < cells; cell++)
            copy_piece(cell_in(warp, lane, cell), packed + (cell * cell_size & (size - 1)),
                       cell_size);
    }
}

static void read_band(tsrt_band *band, const tsrt_member *warp, role role, uint32_t number) {
    const tsrt_shape *shape = TSRT_DETAILS(tsrt_shape, warp->instruction);
    tsrt_element element = role == LEFT ? shape->a : shape->b;
    layout layout = layout_of(shape, role, element);
    uint32_t first = tsrt_first_cell(warp->instruction, 1 + role);
    for (uint32_t part = 0; part < layout.parts; part++)
        tsrt_read_words(band, part * QUAD, warp, first + block_at(layout, number, part));
    tsrt_widen_band(band, layout.parts * QUAD, element, false);
}

static void multiply(const tsrt_member warp[TS_LANES], uint32_t lanes) {
    if (!tsrt_is_whole(warp, lanes))
        return;
    const tsrt_shape *shape = TSRT_DETAILS(tsrt_shape, warp->instruction);
    layout layout = layout_of(shape, SUMS, shape->d);
    role of_lines = shape->m < shape->n ? RIGHT : LEFT, other = of_lines == LEFT ? RIGHT : LEFT;
    tsrt_band rows, columns;
    tsrt_sums sums[4];
    for (uint32_t part = 0; part < layout.parts; part++) {
        read_band(&columns, warp, other, part);
        for (uint32_t band = 0; band < layout.bands; band++) {
            uint32_t block = block_at(layout, band, part);
            read_band(&rows, warp, of_lines, band);
            tsrt_read_sums(&sums[block], shape->c, warp, tsrt_first_cell(warp->instruction, 3),
                           block);
            tsrt_add_product(&sums[block], shape, &rows, &columns, NULL);
        }
    }
    for (uint32_t block = 0; block < layout.bands * layout.parts; block++)
        tsrt_write_sums(&sums[block], shape->d, warp, block);
}

HANDLER(meet_to_move) {
    tsrt_meet_warp(SELF, UINT32_MAX, move, true);
}

HANDLER(meet_to_multiply) {
    bool has_doubles = TSRT_DETAILS(tsrt_shape, instruction)->a == OF_F64;
    tsrt_meet_warp(SELF, UINT32_MAX, has_doubles ? tsrt_multiply_doubles : multiply, false);
}

ts_instruction_function *tsrt_decode_wmma(const tsrt_opcode *opcode,
                                          const ts_instruction *instruction, void *place) {
    (void)instruction;
    details *form = place;
    tsrt_shape *shape = &form->shape;
    if (!tsrt_parse_shape(opcode, shape))
        return NULL;
    if (tsrt_has(opcode, "mma")) {
        // With A and B of f16, only the types of D and C are written.
        if (shape->type_count == 2)
            shape->c = shape->types[1], shape->a = shape->b = OF_F16;
        return meet_to_multiply;
    }
    int which = tsrt_which(opcode, "a b c d");
    form->role = which > SUMS ? SUMS : which;
    form->stores = tsrt_has(opcode, "store");
    form->is_shared = names_shared(opcode);
    return which >= 0 ? meet_to_move : NULL;
}
