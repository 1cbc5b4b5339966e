// Registers, memory and call stacks, in as few driver calls as possible.
// A read returns NULL, or the reason why the value is unavailable.
#pragma once

#include "code/register_map.h"
#include "targets/cuda/driver/api.h"
#include "tilescope/target.h"

// Keeps a wild pointer in an expression from crashing cuda-gdb's own evaluator.
void cuda_guard_dump_reads(void);

ts_error cuda_register_count(const ts_tile *tile, uint32_t *count);

// For the storage classes that are registers or predicates.
const char *cuda_read_register(const ts_tile *tile, uint32_t thread, cuda_piece piece,
                               uint32_t *value);
const char *cuda_read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                             uint32_t size);
// The same as an operation of the target.
ts_error cuda_read(ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size);
ts_error cuda_gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                     ts_column *addresses, uint64_t size, uint8_t *into);
ts_error cuda_call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack);
