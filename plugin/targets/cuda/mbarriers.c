#include "targets/cuda/mbarriers.h"

#include "code/debug_members.h"
#include "code/mbarrier_sites.h"
#include "model/value.h"
#include "modules/shared_variables.h"
#include "targets/cuda/addresses.h"
#include "targets/cuda/reads.h"
#include "targets/cuda/sass.h"
#include "tilescope/session.h"

// Whether a register has now what the loop's test reads from it.
static bool holds_operand(ts_spin spin, uint64_t now, uint32_t cell) {
    const cuda_function *function = cuda_function_at(spin.pc);
    if (cuda_is_zero_cell(function, cell))
        return true;
    if (now < spin.first || now > spin.last)
        return false;
    return !cuda_may_write(function, spin.first, spin.last, cell) ||
           cuda_registers_survive(TS_MIN(spin.pc, now), TS_MAX(spin.pc, now), cell, 1);
}

ts_error cuda_awaited_mbarrier(const ts_tile *tile, uint32_t thread, ts_spin spin,
                               ts_mbarrier_wait *wait) {
    static const ts_error_info UNKNOWN = {TS_ERROR_UNSUPPORTED,
                                          "The registers do not give the mbarrier."};
    cuda_instruction test = cuda_instruction_at(spin.pc);
    if (test.kind != CUDA_MBARRIER_WAIT)
        return &UNKNOWN;
    cuda_access access = cuda_mbarrier_operand(&test);
    uint64_t now = ts_thread_pc(tile, thread), address;
    if (!holds_operand(spin, now, access.base) ||
        !holds_operand(spin, now, CUDA_UNIFORM_CELLS + access.uniform) ||
        !cuda_read_address(tile, thread, &access, &address))
        return &UNKNOWN;
    *wait = (ts_mbarrier_wait){cuda_bits(address, 0, CUDA_SHARED_BITS), -1};
    // The parity is the top bit, as it is in the state that an arrival returns.
    uint32_t number = cuda_bits(test.low, 32, 8), word;
    if (holds_operand(spin, now, number) &&
        !cuda_read_register(tile, thread, (cuda_piece){CUDA_IN_REGISTER, number}, &word))
        wait->parity = (int)(word >> 31);
    return NULL;
}

// On sm_90, an mbarrier keeps three numbers negated: the expected arrivals from bit 1, the pending
// bytes from bit 21, and the pending arrivals from bit 43. The top bit is the phase.
static void decode_state(uint64_t word, ts_mbarrier *mbarrier) {
    uint32_t pending = cuda_bits(-cuda_bits(word, 43, 20), 0, 20);
    mbarrier->phase = word >> 63;
    mbarrier->expected = cuda_bits(-cuda_bits(word, 1, 20), 0, 20);
    mbarrier->arrived = mbarrier->expected - pending;
    mbarrier->pending_bytes = -(int32_t)ts_extend(cuda_bits(word, 21, 21), 21, true);
    mbarrier->has_state = mbarrier->expected && pending <= mbarrier->expected;
}

TS_DEFINE_PART(ts_map, known_members, &ts_this_stop()->owner) // By kernel and address.

static const char *member_of(const cuda_function *kernel, const ts_mbarrier *mbarrier) {
    uint64_t key[] = {kernel->start, mbarrier->address};
    const char ***known = (const char ***)ts_map_at(ts_scratch, known_members(), key, sizeof key);
    if (!*known) {
        *known = TS_NEW(ts_scratch, const char *, 1);
        **known =
            cuda_member_at(kernel->module, mbarrier->symbol, mbarrier->offset, sizeof(uint64_t));
    }
    return **known;
}

ts_error cuda_read_mbarrier(const ts_tile *tile, uint32_t address, ts_mbarrier *mbarrier) {
    *mbarrier = (ts_mbarrier){address};
    const cuda_function *kernel = cuda_function_at(tile->launch->entry);
    if (!kernel)
        return NULL;
    const cuda_shared_variable *variable = cuda_shared_variable_at(cuda_shared_of(kernel), address);
    if (variable) {
        mbarrier->symbol = variable->symbol;
        mbarrier->offset = address - variable->offset;
        mbarrier->member = member_of(kernel, mbarrier);
    }
    uint64_t word;
    ts_slot slot = ts_thread_slot(tile, ts_mask_from(&tile->live, 0));
    if (kernel->module->architecture == 90 &&
        !cuda_read_memory(slot, TS_SHARED, address, &word, sizeof word))
        decode_state(word, mbarrier);
    return NULL;
}

ts_error cuda_mbarrier_sites(uint64_t pc, ts_mbarrier_sites *sites) {
    const cuda_function *function = cuda_function_at(pc);
    *sites = function ? cuda_find_mbarrier_sites(function) : (ts_mbarrier_sites){0};
    return NULL;
}
