// Asynchronous copies, stores and reductions. Each is complete when its instruction returns, which
// is one of the orders that a GPU allows. So only the race detector minds their groups.
#include "emulator/instructions/cooperation/mbarriers.h"
#include "emulator/instructions/cooperation/reductions.h"

enum { BULK_ALIGNMENT = 16 };

typedef struct {
    enum { WHOLE, SIZED, IGNORABLE } source;
    bool to_shared, from_shared, signals, multicasts, reduces;
    tsrt_reduction reduction;
    uint8_t part_size;
    tsrt_completion groups;
    bool only_reads;
} details;

#define MODE TSRT_DETAILS(details, instruction)

HANDLER(do_nothing) {}

HANDLER(commit) {
    tsrt_commit_group(thread, MODE->groups);
}

HANDLER(wait_for_groups) {
    tsrt_wait_for_groups(thread, MODE->groups, TSRT_GET(uint32_t, 0), MODE->only_reads);
}

HANDLER(wait_for_all) {
    tsrt_commit_group(thread, MODE->groups);
    tsrt_wait_for_groups(thread, MODE->groups, 0, false);
}

HANDLER(copy_with_zeros) {
    TSRT_ASYNCHRONOUSLY(tsrt_begin_grouped(thread, TSRT_COPY_GROUPS));
    uint32_t size = TSRT_GET(uint32_t, 2), taken = size;
    if (MODE->source == SIZED)
        taken = TSRT_GET(uint32_t, 3);
    else if (MODE->source == IGNORABLE && TSRT_GET(uint8_t, 3))
        taken = 0;
    if (taken > size) {
        tsrt_raise(thread, ILLEGAL_INSTRUCTION, "a cp.async of %u bytes whose source has %u", size,
                   taken);
        return;
    }
    const void *from = taken ? tsrt_access_memory(thread, TSRT_GET(uint64_t, 1), taken, size) : "";
    if (!from)
        return;
    uint8_t *to = tsrt_access_memory(thread, tsrt_generic_of_shared(thread, TSRT_GET(uint32_t, 0)),
                                     size, size | TS_ACCESS_WRITES);
    if (!to)
        return;
    memcpy(to, from, taken);
    memset(to + taken, 0, size - taken);
}

// Without .noinc it first adds the arrival that it then makes.
HANDLER(arrive_after_copies) {
    uint64_t address = generic_of(thread, TSRT_GET(uint64_t, 0), MODE->to_shared);
    tsrt_arrive_at_mbarrier(thread, address - (uint64_t)thread->tile->shared, MODE->signals);
}

static bool deliver(ts_ptx_thread *thread, const details *mode, uint64_t address, const void *from,
                    uint32_t size) {
    if (mode->reduces) {
        tsrt_reduce_range(thread, address, size, mode->reduction, from);
        return true;
    }
    void *to = tsrt_access_memory(thread, address, size, BULK_ALIGNMENT | TS_ACCESS_WRITES);
    if (to)
        memmove(to, from, size);
    return to;
}

HANDLER(copy_bulk) {
    TSRT_ASYNCHRONOUSLY(MODE->signals
                            ? tsrt_begin_signalling(thread, TSRT_GET(uint32_t, 3), MODE->multicasts)
                            : tsrt_begin_grouped(thread, TSRT_BULK_GROUPS));
    uint64_t to = TSRT_GET(uint64_t, 0);
    uint32_t size = TSRT_GET(uint32_t, 2);
    if (size % BULK_ALIGNMENT) {
        tsrt_raise(thread, ILLEGAL_INSTRUCTION,
                   "a bulk copy of %u bytes, which is no multiple of 16", size);
        return;
    }
    uint64_t source = generic_of(thread, TSRT_GET(uint64_t, 1), MODE->from_shared);
    const void *from = size ? tsrt_access_memory(thread, source, size, BULK_ALIGNMENT) : NULL;
    if (!from)
        return;
    if (!MODE->multicasts) {
        if (deliver(thread, MODE, generic_of(thread, to, MODE->to_shared), from, size) &&
            MODE->signals)
            tsrt_deliver_bytes(thread, TSRT_GET(uint32_t, 3), size);
        return;
    }
    TS_EACH_BIT (rank, TSRT_GET(uint16_t, 4))
        if (deliver(thread, MODE, tsrt_generic_of_shared(thread, in_tile(thread, to, rank)), from,
                    size))
            tsrt_deliver_bytes(thread, in_tile(thread, TSRT_GET(uint32_t, 3), rank), size);
}

// st.async and red.async.
HANDLER(send) {
    uint32_t parts = instruction->cell_counts[1], size = parts * MODE->part_size;
    uint64_t address = generic_of(thread, TSRT_GET(uint64_t, 0), MODE->to_shared);
    uint64_t mbarrier = generic_of(thread, TSRT_GET(uint64_t, 1 + parts), MODE->to_shared);
    TSRT_ASYNCHRONOUSLY(
        tsrt_begin_signalling(thread, mbarrier - (uint64_t)thread->tile->shared, false));
    uint8_t bytes[BULK_ALIGNMENT];
    for (uint32_t part = 0; part < parts; part++)
        memcpy(bytes + part * MODE->part_size, tsrt_cell(instruction, frame, 1 + part),
               MODE->part_size);
    if (MODE->reduces) {
        tsrt_reduce_range(thread, address, size, MODE->reduction, bytes);
    } else {
        void *to = tsrt_access_memory(thread, address, size, size | TS_ACCESS_WRITES);
        if (!to)
            return;
        memcpy(to, bytes, size);
    }
    tsrt_deliver_bytes(thread, mbarrier - (uint64_t)thread->tile->shared, size);
}

// The destination's space is named before the source's.
static void find_spaces(const tsrt_opcode *opcode, details *mode) {
    bool *next = &mode->to_shared;
    for (uint32_t index = 0; index < opcode->count; index++) {
        bool is_shared = !strncmp(opcode->modifiers[index], "shared", strlen("shared"));
        if (is_shared || !strcmp(opcode->modifiers[index], "global")) {
            *next = is_shared;
            next = &mode->from_shared;
        }
    }
}

ts_instruction_function *tsrt_decode_copy(const tsrt_opcode *opcode,
                                          const ts_instruction *instruction, void *place) {
    static ts_instruction_function *const CONTROLS[] = {commit, wait_for_groups, wait_for_all,
                                                        do_nothing};
    details *mode = place;
    int control = tsrt_which(opcode, "commit_group wait_group wait_all prefetch");
    if (control >= 0) {
        mode->groups = tsrt_has(opcode, "bulk") ? TSRT_BULK_GROUPS : TSRT_COPY_GROUPS;
        mode->only_reads = tsrt_has(opcode, "read");
        return CONTROLS[control];
    }
    if (tsrt_has(opcode, "tensor"))
        return tsrt_decode_tensor_copy(opcode, instruction, place);
    find_spaces(opcode, mode);
    mode->signals = tsrt_which(opcode, "mbarrier::complete_tx::bytes noinc") >= 0;
    mode->multicasts = tsrt_has(opcode, "multicast::cluster");
    mode->reduces = tsrt_parse_reduction(opcode, &mode->reduction);
    if (tsrt_has(opcode, "bulk"))
        return tsrt_has(opcode, "cp_mask") ? NULL : copy_bulk;
    if (strcmp(opcode->name, "cp") != 0) {
        mode->part_size = tsrt_which(opcode, "b64 u64 s64 f64") >= 0 ? 8 : 4;
        bool fits = instruction->cell_counts[1] * mode->part_size <= BULK_ALIGNMENT;
        return mode->signals && fits ? send : NULL;
    }
    if (tsrt_has(opcode, "arrive"))
        return arrive_after_copies;
    if (instruction->operand_count > 3 + tsrt_has(opcode, "L2::cache_hint"))
        mode->source = tsrt_has(opcode, "ignore") ? IGNORABLE : SIZED;
    return copy_with_zeros;
}
