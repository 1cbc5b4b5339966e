#include "engine/places.h"
#include "engine/triage.h"
#include "expr/gate_frames.h"
#include "expr/stack_classes.h"
#include "model/members.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <stdlib.h>

static const char *explain_access(const ts_fault *fault) {
    if (!fault->tile)
        return "The warp has exited since, so its tile and its addresses are lost.";
    ts_dim3 block = fault->tile->launch->block;
    if (!fault->access && fault->is_certain && !ts_mask_empty(&fault->faulting_threads))
        return ts_format("It was %s.", ts_threads_text(&fault->faulting_threads, block));
    if (!fault->access)
        return ts_format(
            "The warp holds %s. Its registers do not give the address or the guilty thread.",
            ts_threads_text(&fault->threads, block));
    bool has_suspects = !ts_mask_empty(&fault->faulting_threads);
    const ts_mask *threads = has_suspects ? &fault->faulting_threads : &fault->threads;
    uint32_t first = ts_mask_from(threads, 0);
    const char *address = ts_format("0x%lx", fault->addresses[first % TS_LANES]);
    if (ts_mask_count(threads) > 1)
        address = ts_format("%s in thread %u", address, first);
    return ts_format("It is a %s, %s %s, at %s.", fault->access,
                     !has_suspects       ? "by one or more of"
                     : fault->is_certain ? "by"
                                         : "probably by",
                     ts_threads_text(threads, block), address);
}

// The faulting instruction's inlined calls, and below them the warp's real ones.
static ts_error frames_of(const ts_fault *fault, ts_frames *frames) {
    ts_stack_groups stack_groups = {0};
    if (fault->tile)
        TS_TRY(ts_find_stack_groups(ts_scratch, fault->tile, &fault->threads, &stack_groups));
    const ts_stack_class *stack_class = stack_groups.count ? stack_groups.items->stack_class : NULL;
    uint64_t pc = fault->pc, start = 0, end = 0;
    uint32_t step;
    ts_shown_place shown = {0};
    if (stack_class)
        shown = ts_shown_place_at(*stack_class->pcs, stack_class->pcs + 1, stack_class->depth);
    pc = pc ?: shown.pc;
    if (!pc)
        return NULL;
    // If the warp has since left that function, its stack says nothing of the fault.
    TS_TRY(ts_except(ts_target->function_at(pc, &start, &end, &step), TS_ERROR_NOT_FOUND));
    bool is_inside = stack_class && (!fault->pc || (shown.pc >= start && shown.pc < end));
    return ts_stack_at(pc, is_inside ? stack_class->pcs + 1 + shown.calls : NULL,
                       is_inside ? stack_class->depth - shown.calls : 0, frames);
}

static bool is_chosen(const ts_grid_state *grid_state, const ts_tile *tile) {
    TS_EACH (pick, grid_state->selection.picks)
        if (pick->tile == tile)
            return true;
    return !tile;
}

static int by_tile(const void *first, const void *second) {
    const ts_fault *a = first, *b = second;
    if (!a->tile || !b->tile)
        return TS_ORDER(!a->tile, !b->tile);
    return ts_tile_order(a->tile, b->tile)
               ?: TS_ORDER(ts_mask_from(&a->threads, 0), ts_mask_from(&b->threads, 0));
}

ts_error ts_find_faults(const ts_grid_state *grid_state, ts_triage *triage) {
    ts_faults faults;
    if (!ts_target->faults) {
        ts_add_unmade_check(triage,
                            "Faults cannot be examined in this cuda-gdb, and after one the other "
                            "warps only seem to hang. `bt` and `print $errorpc` show a fault.",
                            "tile doctor");
        return NULL;
    }
    TS_TRY(ts_target->faults(&faults));
    TS_SORT(faults, by_tile);
    triage->checked[TS_CHECK_FAULTS] = true;
    TS_EACH (fault, faults) {
        if (!is_chosen(grid_state, fault->tile))
            continue;
        ts_finding finding = {"fault",
                              true,
                              .tile = fault->tile,
                              .fault = fault,
                              .threads = ts_mask_count(&fault->threads),
                              .next = "tile disassemble"};
        TS_TRY(frames_of(fault, &finding.frames));
        if (finding.frames.count)
            finding.place = *finding.frames.items;
        finding.message = ts_format("A warp faulted with %s%s%s. %s", fault->name,
                                    !finding.frames.count ? ""
                                    : fault->pc           ? " at "
                                                          : " at or before ",
                                    finding.frames.count ? ts_line_text(&finding.place) : "",
                                    explain_access(fault));
        if (fault->tile) {
            const ts_mask *suspects = ts_mask_empty(&fault->faulting_threads)
                                          ? &fault->threads
                                          : &fault->faulting_threads;
            finding.kernel = ts_kernel_of(grid_state, fault->tile->launch);
            finding.next =
                ts_format("tile focus %s --thread %u", ts_tile_options(grid_state, fault->tile),
                          ts_mask_from(suspects, 0));
        }
        ts_add_finding(triage, finding);
    }
    if (faults.count && !triage->findings.count)
        ts_add_finding(triage, (ts_finding){"fault", true, .next = "tile triage",
                                            .message = "A warp outside the chosen tiles has "
                                                       "faulted, which has stopped them all."});
    return NULL;
}
