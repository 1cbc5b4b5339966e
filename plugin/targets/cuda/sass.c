#include "targets/cuda/sass.h"

#include "code/gate_spans.h"

cuda_instruction cuda_instruction_at(uint64_t pc) {
    return cuda_decode(cuda_function_at(pc), pc);
}

// The barrier that comes straight after a gate, or 0.
static uint64_t barrier_after(const cuda_function *function, const cuda_gate *gate) {
    CUDA_EACH_ADDRESS (pc, gate->end, function->end) {
        cuda_instruction next = cuda_decode_own(function, pc);
        if (next.kind == CUDA_BARRIER)
            return pc;
        if (next.is_gate ||
            (next.kind != CUDA_OTHER && next.kind != CUDA_CONTROL && next.kind != CUDA_WARP_SYNC))
            break;
    }
    return 0;
}

ts_flow cuda_flow_at(uint64_t pc) {
    const cuda_function *function = cuda_function_at(pc);
    cuda_instruction instruction = cuda_decode_own(function, pc);
    cuda_instruction_kind kind = instruction.kind;
    uint64_t next = pc + CUDA_INSTRUCTION_SIZE;
    // A tile can be parked only where a gate begins, so that stands for the barrier after it.
    const cuda_gate *gate = cuda_gate_at(function, pc);
    uint64_t barrier = gate && gate->end && pc == gate->begin ? barrier_after(function, gate) : 0;
    if (barrier)
        return (ts_flow){.next = barrier + CUDA_INSTRUCTION_SIZE, .is_barrier = true};
    return (ts_flow){.next = cuda_goes_on(&instruction) && cuda_function_at(next) ? next : 0,
                     .branch = kind == CUDA_BRANCH ? instruction.target : 0,
                     .call = kind == CUDA_CALL ? instruction.target : 0,
                     .returns = cuda_returns(&instruction),
                     .is_barrier = kind == CUDA_BARRIER,
                     .jumps_anywhere = cuda_jumps_anywhere(&instruction),
                     .calls_pointer = kind == CUDA_INDIRECT && !cuda_returns(&instruction) &&
                                      !cuda_jumps_anywhere(&instruction)};
}

uint64_t cuda_barrier_behind(uint64_t pc) {
    return cuda_barrier_before(cuda_function_at(pc), pc);
}

bool cuda_registers_survive(uint64_t then, uint64_t now, uint32_t first, uint32_t count) {
    return cuda_keeps_registers(cuda_function_at(then), then, now, first, count, false);
}

bool cuda_needs_warpgroup(uint64_t pc) {
    enum { FURTHEST = 256, WARPGROUP = 0x9c5 };
    CUDA_EACH_ADDRESS (at, pc, pc + FURTHEST * (uint64_t)CUDA_INSTRUCTION_SIZE) {
        cuda_instruction next = cuda_instruction_at(at);
        if (cuda_opcode(&next) == WARPGROUP)
            return next.architecture == 90;
        if (next.kind != CUDA_OTHER && next.kind != CUDA_CONTROL)
            break;
    }
    return false;
}
