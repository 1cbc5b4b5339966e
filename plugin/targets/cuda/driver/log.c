// A call takes two lines, so that one which never returns is in the log:
//
//     driver > valid_warps 0 3
//     driver < 0 0xf
//
// The first has the arguments. The second has the result and, after a success, the answers. A call
// that cuda-gdb makes to a wrapper begins with "wrapper". tests/recordings keeps such logs.
#include "targets/cuda/driver/log.h"

#include "base/log.h"

// Where the calls go. Like the table of cuda-gdb's that they stand in for, they serve all
// inferiors.
static struct { cuda_api driver, wrapper; } tables;

// The first thread that the warp will run.
static uint32_t leader(const cuda_warp_state *state) {
    return __builtin_ctz(state->active ?: state->valid ?: 1);
}

#define SM device, sm
#define WARP SM, warp
#define LANE WARP, lane
#define BYTES address, into, size
#define XYZ(index) (index).x, (index).y, (index).z
#define NOTHING ("")

// A call's name, its parameters, their names, how to show them, and how to show its answers.
// clang-format off
#define CALLS(X)                                                                                   \
    X(suspend_device, (uint32_t device), (device), (" %u", device), NOTHING)                       \
    X(resume_device, (uint32_t device), (device), (" %u", device), NOTHING)                        \
    X(thread_index, (CUDA_LANE, ts_dim3 *index), (LANE, index), (" %u %u %u %u", LANE),            \
      (" %u,%u,%u", XYZ(*index)))                                                                  \
    X(broken_warps, (CUDA_SM, uint64_t *warps), (SM, warps), (" %u %u", SM), (" %#lx", *warps))    \
    X(valid_warps, (CUDA_SM, uint64_t *warps), (SM, warps), (" %u %u", SM), (" %#lx", *warps))     \
    X(valid_lanes, (CUDA_WARP, uint32_t *lanes), (WARP, lanes), (" %u %u %u", WARP),               \
      (" %#x", *lanes))                                                                            \
    X(active_lanes, (CUDA_WARP, uint32_t *lanes), (WARP, lanes), (" %u %u %u", WARP),              \
      (" %#x", *lanes))                                                                            \
    X(read_parameter, (CUDA_WARP, CUDA_BYTES), (WARP, BYTES),                                      \
      (" %u %u %u %#lx %u", WARP, address, size), NOTHING)                                         \
    X(read_shared, (CUDA_WARP, CUDA_BYTES), (WARP, BYTES),                                         \
      (" %u %u %u %#lx %u", WARP, address, size), NOTHING)                                         \
    X(read_local, (CUDA_LANE, CUDA_BYTES), (LANE, BYTES),                                          \
      (" %u %u %u %u %#lx %u", LANE, address, size), NOTHING)                                      \
    X(read_pc, (CUDA_LANE, uint64_t *pc), (LANE, pc), (" %u %u %u %u", LANE), (" %#lx", *pc))      \
    X(device_count, (uint32_t *count), (count), NOTHING, (" %u", *count))                          \
    X(sm_count, (uint32_t device, uint32_t *count), (device, count), (" %u", device),              \
      (" %u", *count))                                                                             \
    X(set_breakpoint, (uint32_t device, uint64_t address), (device, address),                      \
      (" %u %#lx", device, address), NOTHING)                                                      \
    X(unset_breakpoint, (uint32_t device, uint64_t address), (device, address),                    \
      (" %u %#lx", device, address), NOTHING)                                                      \
    X(block_index, (CUDA_WARP, ts_dim3 *index), (WARP, index), (" %u %u %u", WARP),                \
      (" %u,%u,%u", XYZ(*index)))                                                                  \
    X(acknowledge_events, (void), (), NOTHING, NOTHING)                                            \
    X(grid_id, (CUDA_WARP, uint64_t *grid), (WARP, grid), (" %u %u %u", WARP), (" %lu", *grid))    \
    X(next_event, (uint32_t queue, cuda_event *event), (queue, event), (" %u", queue),             \
      (" %u broken=%#lx faulted=%#lx", event->kind,                                                \
       event->kind == CUDA_EVENT_SUSPENDED ? event->broken_devices : 0,                            \
       event->kind == CUDA_EVENT_SUSPENDED ? event->faulted_devices : 0))                          \
    X(resume_until, (CUDA_SM, uint64_t warps, uint64_t pc), (SM, warps, pc),                       \
      (" %u %u %#lx %#lx", SM, warps, pc), NOTHING)                                                \
    X(read_registers, (CUDA_LANE, uint32_t first, CUDA_WORDS), (LANE, first, count, into),         \
      (" %u %u %u %u %u %u", LANE, first, count), NOTHING)                                         \
    X(read_generic, (CUDA_LANE, CUDA_BYTES), (LANE, BYTES),                                        \
      (" %u %u %u %u %#lx %u", LANE, address, size), NOTHING)                                      \
    X(read_global, (CUDA_BYTES), (BYTES), (" %#lx %u", address, size), NOTHING)                    \
    X(write_global, (uint64_t address, const void *from, uint32_t size), (address, from, size),    \
      (" %#lx %u", address, size), NOTHING)                                                        \
    X(read_predicates, (CUDA_LANE, CUDA_WORDS), (LANE, count, into),                               \
      (" %u %u %u %u %u", LANE, count), NOTHING)                                                   \
    X(read_uniform_registers, (CUDA_WARP, uint32_t first, CUDA_WORDS), (WARP, first, count, into), \
      (" %u %u %u %u %u", WARP, first, count), NOTHING)                                            \
    X(read_uniform_predicates, (CUDA_WARP, CUDA_WORDS), (WARP, count, into),                       \
      (" %u %u %u %u", WARP, count), NOTHING)                                                      \
    X(step_warp, (CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped),                   \
      (LANE, steps, flags, stepped), (" %u %u %u %u %u %#x", LANE, steps, flags),                  \
      (" %#lx", *stepped))                                                                         \
    X(return_addresses,                                                                            \
      (CUDA_LANE, uint64_t *into, uint32_t room, uint32_t *depth, uint32_t *system_depth),         \
      (LANE, into, room, depth, system_depth), (" %u %u %u %u", LANE), (" %u", *depth))            \
    X(sm_exception, (CUDA_SM, uint32_t *exception, uint64_t *pc, bool *has_pc),                    \
      (SM, exception, pc, has_pc), (" %u %u", SM), (" %u", *exception))                            \
    X(grid_info, (uint32_t device, uint64_t grid, cuda_grid_info *info), (device, grid, info),     \
      (" %u %lu", device, grid),                                                                   \
      (" entry=%#lx grid=%u,%u,%u block=%u,%u,%u", info->entry, XYZ(info->grid),                   \
       XYZ(info->block)))                                                                          \
    X(warp_resources, (CUDA_WARP, cuda_warp_resources *resources), (WARP, resources),              \
      (" %u %u %u", WARP),                                                                         \
      (" shared=%u registers=%u", resources->shared_bytes, resources->registers))                  \
    X(warp_state, (CUDA_WARP, cuda_warp_state *state), (WARP, state), (" %u %u %u", WARP),         \
      (" grid=%lu tile=%u,%u,%u thread=%u,%u,%u valid=%#x active=%#x pc=%#lx", state->grid_id,     \
       XYZ(state->block), XYZ(state->lanes[leader(state)].thread), state->valid, state->active,    \
       state->lanes[leader(state)].pc))                                                            \
    X(reading_sizes, (uint32_t device, cuda_reading_sizes *sizes), (device, sizes),                \
      (" %u", device), (" %u", sizes->whole))                                                      \
    X(read_device, (uint32_t device, uint32_t extent, void *into, uint32_t room, uint32_t *size),  \
      (device, extent, into, room, size), (" %u %u", device, extent), (" %u", *size))              \
    X(insert_breakpoint, (uint32_t device, uint64_t address, uint64_t *handle),                    \
      (device, address, handle), (" %u %#lx", device, address), (" %#lx", *handle))                \
    X(remove_breakpoint, (uint64_t handle), (handle), (" %#lx", handle), NOTHING)                  \
    X(enable_breakpoint, (uint64_t handle), (handle), (" %#lx", handle), NOTHING)                  \
    X(disable_breakpoint, (uint64_t handle), (handle), (" %#lx", handle), NOTHING)                 \
    X(is_breakpoint_enabled, (uint64_t handle, uint32_t *is_enabled), (handle, is_enabled),        \
      (" %#lx", handle), (" %u", *is_enabled))                                                     \
    X(warp_hit_breakpoint, (CUDA_WARP, uint64_t *handle), (WARP, handle), (" %u %u %u", WARP),     \
      (" %#lx", *handle))                                                                          \
    X(resume_until_with_flags, (CUDA_SM, uint64_t warps, uint64_t pc, uint32_t flags),             \
      (SM, warps, pc, flags), (" %u %u %#lx %#lx %#x", SM, warps, pc, flags), NOTHING)             \
    X(suspend_all, (uint32_t is_non_blocking), (is_non_blocking), (" %u", is_non_blocking),        \
      NOTHING)                                                                                     \
    X(resume_all, (void), (), NOTHING, NOTHING)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define UNPACK(...) __VA_ARGS__
#define LOGGED(table, name, parameters, arguments, shown, answers)                                 \
    static cuda_result table##_##name parameters {                                                 \
        if (!ts_is_logging)                                                                        \
            return tables.table.name arguments;                                                    \
        ts_log(#table " > " #name UNPACK shown);                                                   \
        cuda_result result = tables.table.name arguments;                                          \
        if (result)                                                                                \
            ts_log(#table " < %d", result);                                                        \
        else                                                                                       \
            ts_log(#table " < 0" UNPACK answers);                                                  \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define BOTH(...) LOGGED(driver, __VA_ARGS__) LOGGED(wrapper, __VA_ARGS__)
CALLS(BOTH)

cuda_api cuda_log_driver(const cuda_api *driver) {
    tables.driver = *driver;
#define DRIVER_ENTRY(position, name, ...) .name = driver->name ? driver_##name : NULL,
    return (cuda_api){CUDA_WHOLE_API(DRIVER_ENTRY)};
}

cuda_api cuda_log_wrappers(const cuda_api *wrappers) {
    tables.wrapper = *wrappers;
#define WRAPPER_ENTRY(position, name, ...) .name = wrappers->name ? wrapper_##name : NULL,
    return (cuda_api){CUDA_WHOLE_API(WRAPPER_ENTRY)};
}
