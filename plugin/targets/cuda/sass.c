#include "targets/cuda/sass.h"

cuda_instruction cuda_instruction_at(uint64_t pc) {
    return cuda_decode(cuda_function_at(pc), pc);
}

ts_flow cuda_flow_at(uint64_t pc) {
    cuda_instruction instruction = cuda_instruction_at(pc);
    cuda_instruction_kind kind = instruction.kind;
    uint64_t next = pc + CUDA_INSTRUCTION_SIZE;
    return (ts_flow){.next = cuda_goes_on(&instruction) && cuda_function_at(next) ? next : 0,
                     .branch = kind == CUDA_BRANCH ? instruction.target : 0,
                     .call = kind == CUDA_CALL ? instruction.target : 0,
                     .returns = cuda_returns(&instruction),
                     .is_barrier = kind == CUDA_BARRIER,
                     .jumps_anywhere = cuda_jumps_anywhere(&instruction)};
}

uint64_t cuda_barrier_behind(uint64_t pc) {
    return cuda_barrier_before(cuda_function_at(pc), pc);
}

bool cuda_registers_survive(uint64_t then, uint64_t now, uint32_t first, uint32_t count) {
    return cuda_keeps_registers(cuda_function_at(then), then, now, first, count);
}
