#include "code/mbarrier_sites.h"

#include "code/sass.h"
#include "code/sass_registers.h"
#include "model/value.h"

enum {
    ARRIVES = 0x9b0,
    TENSOR_LOAD = 0x1b4, // UTMALDG, as a family.
    BULK_COPY = 0x1ba,   // UBLKCP
    STORE_ASYNC = 0x1bd, // STAS
    REDUCE_ASYNC = 0x1be,
    COMMIT = 0x1e9, // UTCBAR
};

static uint32_t actions_of(const cuda_instruction *it) {
    // By the mode of an arrival: A1TR, A1T0, A0T1, A0TR, A0TX and ART0.
    static const uint32_t modes[8] = {TS_ARRIVES | TS_ANNOUNCES_BYTES,
                                      TS_ARRIVES,
                                      0,
                                      TS_ANNOUNCES_BYTES,
                                      TS_DELIVERS_BYTES,
                                      TS_ARRIVES,
                                      TS_ARRIVES,
                                      TS_ARRIVES};
    uint32_t opcode = cuda_opcode(it), family = opcode & 0x1ff;
    bool copies_to_shared = family == BULK_COPY && cuda_bits(it->high, 9, 1);
    if (family == TENSOR_LOAD || copies_to_shared || family == STORE_ASYNC ||
        family == REDUCE_ASYNC)
        return TS_DELIVERS_BYTES;
    if (opcode == ARRIVES || family == COMMIT)
        return TS_ARRIVES;
    if (cuda_arrives(it))
        return modes[cuda_bits(it->high, 20, 3)];
    return it->kind == CUDA_MBARRIER_WAIT ? TS_WAITS : 0;
}

static cuda_value address_at(cuda_tracer *tracer, uint64_t pc, const cuda_instruction *it) {
    uint32_t first = cuda_bits(it->low, 24, 8);
    bool is_multicast = cuda_bits(it->high, 11, 1);
    cuda_value address;
    switch (cuda_opcode(it) & 0x1ff) {
    case TENSOR_LOAD:
    case BULK_COPY: // The mbarrier follows the destination.
        address = cuda_value_before(tracer, pc, CUDA_UNIFORM_CELLS + cuda_bits(it->low, 32, 8) + 1);
        address.is_mapped |= is_multicast;
        return address;
    case COMMIT:
        address = cuda_value_before(tracer, pc, CUDA_UNIFORM_CELLS + first);
        address.is_mapped |= is_multicast;
        return address;
    case STORE_ASYNC:
    case REDUCE_ASYNC:
        return cuda_value_before(tracer, pc, first + 1);
    default:
        break;
    }
    cuda_access access = cuda_mbarrier_operand(it);
    address = cuda_sum(cuda_value_before(tracer, pc, access.base),
                       cuda_value_before(tracer, pc, CUDA_UNIFORM_CELLS + access.uniform));
    return cuda_sum(address, (cuda_value){CUDA_EXACT, access.offset});
}

ts_mbarrier_sites cuda_find_mbarrier_sites(const cuda_function *function) {
    // In optimised code, a kernel's symbol also spans the functions that it calls.
    ts_mbarrier_sites sites = {.is_whole_kernel =
                                   function->is_kernel && cuda_is_optimised(function->module)};
    cuda_tracer *tracer = function->module->architecture >= 90 ? cuda_make_tracer(function) : NULL;
    CUDA_EACH_ADDRESS (pc, function->start, tracer ? function->end : 0) {
        cuda_instruction it = cuda_decode_own(function, pc);
        uint32_t actions = actions_of(&it);
        if (!actions)
            continue;
        cuda_value address = address_at(tracer, pc, &it);
        *TS_PUSH(ts_scratch, sites) =
            (ts_mbarrier_site){pc, actions,
                               address.kind == CUDA_EXACT     ? TS_ONE_MBARRIER
                               : address.kind == CUDA_INDEXED ? TS_MBARRIER_ARRAY
                                                              : TS_ANY_MBARRIER,
                               address.number, address.is_mapped};
    }
    return sites;
}
