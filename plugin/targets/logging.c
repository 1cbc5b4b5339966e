#include "targets/logging.h"

#include "base/log.h"
#include "base/text.h"
#include "tilescope/session.h"

TS_DEFINE_PART(ts_target_ops, real, &ts_this_stop()->owner)

static const char *tile_text(const ts_tile *tile) {
    return tile ? ts_format("tile %lu of grid %lu", tile->index, tile->launch->id.grid) : "no tile";
}

static const char *thread_text(const ts_tile *tile, uint32_t thread) {
    return ts_format("%s, thread %u", tile_text(tile), thread);
}

static const char *threads_text(const ts_tile *tile, const ts_mask *threads) {
    return ts_format("%s, %s", tile_text(tile), ts_plural(ts_mask_count(threads), "thread"));
}

static const char *slot_text(ts_slot slot) {
    return ts_format("slot %u.%u.%u.%u", slot.device, slot.sm, slot.warp, slot.lane);
}

static const char *hex(uint64_t address) {
    return ts_format("%#lx", address);
}

static const char *number(uint64_t value) {
    return ts_format("%lu", value);
}

// Each row has the name, the parameters, the arguments, and the texts of the question and the
// answer.
// clang-format off
#define OPERATIONS(X) \
    X(tiles, (ts_tiles *list), (list), \
      "", ts_plural(list->count, "tile")) \
    X(find_tile, (ts_launch_id launch, uint64_t index, const ts_tile **tile), (launch, index, tile), \
      ts_format("tile %lu of grid %lu", index, launch.grid), tile_text(*tile)) \
    X(thread_in, (ts_slot slot, const ts_tile **tile, uint32_t *thread), (slot, tile, thread), \
      slot_text(slot), *tile ? thread_text(*tile, *thread) : "no thread") \
    X(call_stack, (const ts_tile *tile, uint32_t thread, ts_call_stack *stack), (tile, thread, stack), \
      thread_text(tile, thread), ts_plural(stack->count, "frame")) \
    X(waits, (ts_arena *arena, const ts_tile *tile, ts_waits *list), (arena, tile, list), \
      tile_text(tile), ts_plural(list->count, "wait")) \
    X(spin_at, (uint64_t pc, ts_spin *spin), (pc, spin), \
      hex(pc), ts_format("kind %d", spin->kind)) \
    X(effects, (uint64_t pc, ts_effects *answer), (pc, answer), \
      hex(pc), "done") \
    X(function_at, (uint64_t pc, uint64_t *start, uint64_t *end, uint32_t *step), (pc, start, end, step), \
      hex(pc), ts_format("%#lx to %#lx", *start, *end)) \
    X(instructions, (uint64_t start, uint64_t end, ts_instructions *list), (start, end, list), \
      ts_format("%#lx to %#lx", start, end), ts_plural(list->count, "instruction")) \
    X(flow_at, (uint64_t pc, ts_flow *flow), (pc, flow), \
      hex(pc), ts_format("next %#lx, branch %#lx, call %#lx", flow->next, flow->branch, flow->call)) \
    X(kernel_number, (const ts_launch *launch, uint32_t *answer), (launch, answer), \
      ts_format("grid %lu", launch->id.grid), number(*answer)) \
    X(has_pending_interrupt, (bool *answer), (answer), \
      "", *answer ? "yes" : "no") \
    X(hits, (ts_hits *list, bool *are_new), (list, are_new), \
      "", *are_new ? ts_plural(list->count, "hit") : "none new") \
    X(faults, (ts_faults *list), (list), \
      "", ts_plural(list->count, "fault")) \
    X(queue_of, (const ts_launch *launch, ts_queue *queue), (launch, queue), \
      ts_format("grid %lu", launch->id.grid), ts_format("state %d", *queue)) \
    X(awaited_mbarrier, (const ts_tile *tile, uint32_t thread, ts_spin spin, ts_mbarrier_wait *wait), \
      (tile, thread, spin, wait), \
      thread_text(tile, thread), ts_format("%#x, parity %d", wait->address, wait->parity)) \
    X(read_mbarrier, (const ts_tile *tile, uint32_t address, ts_mbarrier *state), (tile, address, state), \
      tile_text(tile), ts_format("%u of %u", state->arrived, state->expected)) \
    X(mbarrier_sites, (uint64_t pc, ts_mbarrier_sites *list), (pc, list), \
      hex(pc), ts_plural(list->count, "site")) \
    X(register_count, (const ts_tile *tile, uint32_t *count), (tile, count), \
      tile_text(tile), number(*count)) \
    X(locate_register, (const char *name, ts_location *location), (name, location), \
      name, "done") \
    X(locate, (const ts_variable *variable, const ts_tile *tile, uint32_t thread, uint32_t depth, ts_location *location), \
      (variable, tile, thread, depth, location), \
      ts_format("%s, depth %u", thread_text(tile, thread), depth), location->in_memory ? "in memory" : "a value") \
    X(read_variable, (const ts_location *location, const ts_tile *tile, const ts_mask *threads, ts_column *column), \
      (location, tile, threads, column), \
      threads_text(tile, threads), "done") \
    X(gather, (const ts_tile *tile, const ts_mask *threads, ts_space space, ts_column *addresses, uint64_t size, uint8_t *into), \
      (tile, threads, space, addresses, size, into), \
      ts_format("%s, space %d, %lu bytes", threads_text(tile, threads), space, size), "done") \
    X(read, (ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size), \
      (slot, space, address, into, size), \
      ts_format("%s, space %d, %#lx, %u bytes", slot_text(slot), space, address, size), "done") \
    X(survey, (const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address, bool is_extern, ts_survey *answer), \
      (tile, thread, space, address, is_extern, answer), \
      ts_format("%s, %#lx", thread_text(tile, thread), address), ts_format("space %d, room %lu", answer->space, answer->room)) \
    X(run_tile, (ts_tile_run *run), (run), \
      ts_format("%s, %s", tile_text(run->tile), ts_plural(run->goals.count, "goal")), ts_format("outcome %d", run->outcome)) \
    X(freeze, (const ts_frozen_set *frozen), (frozen), \
      frozen ? "some" : "none", "done")
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE(name, parameters, arguments, question, answer)                                      \
    static ts_error log_##name parameters {                                                        \
        ts_log("target " #name "(%s)", question);                                                  \
        ts_error error = real()->name arguments;                                                   \
        if (error)                                                                                 \
            ts_log("target " #name " failed: %s", error->message);                                 \
        else                                                                                       \
            ts_log("target " #name " -> %s", answer);                                              \
        return error;                                                                              \
    }
// An operation that the target lacks stays NULL.
#define REPLACE(name, ...) target->name = target->name ? log_##name : NULL;
// NOLINTEND(bugprone-macro-parentheses)

OPERATIONS(DEFINE)

void ts_log_target(void) {
    ts_target_ops *target = ts_target;
    *real() = *target;
    OPERATIONS(REPLACE)
}
