// atom and red.
#include "emulator/checks/detector.h"
#include "emulator/instructions/cooperation/reductions.h"

typedef struct {
    tsrt_reduction reduction;
    bool is_shared, is_for_system;
    uint8_t parts, part_size; // Of a vector. A scalar is one part.
    uint8_t results;          // The number of cells before the address.
    uint32_t how;
} details;

static void gather(const ts_instruction *instruction, uint8_t *frame, uint32_t first,
                   uint8_t *bytes) {
    const details *form = TSRT_DETAILS(details, instruction);
    // Each part overwrites what the one before it has in excess.
    for (uint32_t part = 0; part < form->parts; part++)
        memcpy(bytes + part * form->part_size, tsrt_cell(instruction, frame, first + part), 8);
    if (form->part_size > 8)
        memcpy(bytes, tsrt_cell(instruction, frame, first), 16);
}

static void scatter(const ts_instruction *instruction, uint8_t *frame, const uint8_t *bytes) {
    const details *form = TSRT_DETAILS(details, instruction);
    if (form->part_size > 8) {
        memcpy(tsrt_cell(instruction, frame, 0), bytes, 16);
        return;
    }
    for (uint32_t part = 0; part < form->parts; part++) {
        uint64_t value;
        memcpy(&value, bytes + part * form->part_size, sizeof value);
        TSRT_PUT(part, extend(value, 8 * form->part_size, is_signed(form->reduction.type)));
    }
}

HANDLER(update) {
    const details *form = TSRT_DETAILS(details, instruction);
    uint64_t address = generic_of(thread, TSRT_GET(uint64_t, form->results), form->is_shared);
    _Alignas(16) uint8_t operand[32], expected[32], old[32] = {0};
    tsrt_change change = {form->reduction, operand, expected};
    change.reduction.is_shared = is_in_shared(thread, address);
    change.reduction.flushes = !change.reduction.is_shared;
    uint32_t cell = form->results + 1;
    if (form->reduction.operation == SWAP_IF)
        gather(instruction, frame, cell++, expected);
    gather(instruction, frame, cell, operand);
    if (form->is_for_system)
        tsrt_note_system_atomic(thread->tile->owner);
    tsrt_apply(thread, address, form->how, &change, old);
    if (form->results == form->parts)
        scatter(instruction, frame, old);
}

ts_instruction_function *tsrt_decode_atomic(const tsrt_opcode *opcode,
                                            const ts_instruction *instruction, void *place) {
    details *form = place;
    if (!tsrt_parse_reduction(opcode, &form->reduction))
        return NULL;
    bool is_doubled = tsrt_which(opcode, "f16x2 bf16x2 b128") >= 0;
    form->is_shared = names_shared(opcode);
    form->is_for_system = tsrt_has(opcode, "sys");
    form->parts = 1 << (tsrt_which(opcode, "v2 v4 v8") + 1);
    form->part_size = width_of(form->reduction.type) / 8 << is_doubled;
    form->results = strcmp(opcode->name, "atom") ? 0 : instruction->cell_counts[0];
    form->how = form->parts * form->part_size;
    if (form->how > 16)
        return NULL;
    if (tsrt_which(opcode, "acquire acq_rel") >= 0)
        form->how |= TS_ACCESS_ACQUIRES;
    if (tsrt_which(opcode, "release acq_rel") >= 0)
        form->how |= TS_ACCESS_RELEASES;
    if (tsrt_has(opcode, "cta"))
        form->how |= TS_ACCESS_TILE_SCOPE;
    return update;
}
