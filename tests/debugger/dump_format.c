// Compiles only if format.h agrees with the cudacoredump.h on the include path.
#include "tools/dump/format.h"

#include <cudacoredump.h>
#include <stddef.h>

#define TYPE(ours, theirs) _Static_assert(SHT_LOUSER + DUMP_##ours == CUDBG_SHT_##theirs, #ours)
#define AT(row, ours, entry, theirs)                                                               \
    _Static_assert(offsetof(dump_##row##_row, ours) == offsetof(Cudbg##entry##TableEntry, theirs), \
                   #ours)

TYPE(MANAGED, MANAGED_MEM);
TYPE(GLOBAL, GLOBAL_MEM);
TYPE(LOCAL, LOCAL_MEM);
TYPE(SHARED, SHARED_MEM);
TYPE(REGISTERS, DEV_REGS);
TYPE(LOADED_CUBIN, RELF_IMG);
TYPE(CALLS, BT);
TYPE(DEVICES, DEV_TABLE);
TYPE(CONTEXTS, CTX_TABLE);
TYPE(SMS, SM_TABLE);
TYPE(GRIDS, GRID_TABLE);
TYPE(TILES, CTA_TABLE);
TYPE(WARPS, WP_TABLE);
TYPE(LANES, LN_TABLE);
TYPE(PREDICATES, DEV_PRED);
TYPE(PARAMETERS, PARAM_MEM);
TYPE(UNIFORM_REGISTERS, DEV_UREGS);
TYPE(UNIFORM_PREDICATES, DEV_UPRED);

AT(device, sms, Device, numSMs);
AT(device, lanes, Device, numLanesPerWarp);
AT(device, predicates, Device, numPredicatesPrLane);
AT(device, instruction_size, Device, instructionSize);
AT(device, uniform_registers, Device, numUniformRegsPrWarp);
AT(device, uniform_predicates, Device, numUniformPredicatesPrWarp);
AT(context, shared_window, Context, sharedWindowBase);
AT(context, local_window, Context, localWindowBase);
AT(context, device, Context, deviceIdx);
AT(grid, context, Grid, contextId);
AT(grid, entry, Grid, functionEntry);
AT(grid, parameter_base, Grid, paramsOffset);
AT(grid, grid, Grid, gridDimX);
AT(grid, block, Grid, blockDimX);
AT(grid, cluster, Grid, clusterDimX);
AT(sm, exception, Sm, exception);
AT(sm, has_error_pc, Sm, errorPCValid);
AT(sm, error_pc, Sm, errorPC);
AT(tile, index, CTA, blockIdxX);
AT(warp, slot, Warp, warpId);
AT(warp, valid, Warp, validLanesMask);
AT(warp, active, Warp, activeLanesMask);
AT(warp, is_at_trap, Warp, isWarpBroken);
AT(warp, has_error_pc, Warp, errorPCValid);
AT(warp, registers, Warp, numRegs);
AT(warp, shared_bytes, Warp, sharedMemSize);
AT(lane, pc, Thread, virtualPC);
AT(lane, lane, Thread, ln);
AT(lane, thread, Thread, threadIdxX);
AT(lane, exception, Thread, exception);
AT(lane, depth, Thread, callDepth);
AT(lane, system_depth, Thread, syscallCallDepth);
AT(call, address, Backtrace, virtualReturnAddress);
