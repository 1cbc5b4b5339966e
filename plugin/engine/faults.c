// Turns the faults of warps into findings, one for each kind of fault and place.
#include "engine/places.h"
#include "engine/triage.h"
#include "model/members.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

// Those that the finding names.
static const ts_mask *suspects_of(const ts_fault *fault) {
    return ts_mask_empty(&fault->faulting_threads) ? &fault->threads : &fault->faulting_threads;
}

static ts_error explain_address(const ts_fault *fault, const char **text) {
    uint32_t first = ts_mask_from(suspects_of(fault), 0);
    uint64_t address = fault->addresses[first % TS_LANES];
    uint64_t offset = address - fault->window;
    *text = fault->window
                ? ts_format("0x%lx, which is offset 0x%lx in shared memory", address, offset)
                : ts_format("%s0x%lx", fault->space == TS_SHARED ? "offset " : "", address);
    if (ts_mask_count(suspects_of(fault)) > 1)
        *text = ts_format("%s for thread %u", *text, first);
    if (fault->is_in_peer) {
        const ts_tile *peer;
        TS_TRY(ts_target->find_tile(fault->tile->launch->id, fault->peer, &peer));
        *text = ts_format("%s in the shared memory of tile %lu%s", *text, fault->peer,
                          peer ? "" : ", which is not resident");
    } else if (fault->shared_bytes && offset >= fault->shared_bytes) {
        *text = ts_format("%s. The tile's shared memory ends at 0x%x", *text, fault->shared_bytes);
    }
    return NULL;
}

static ts_error explain_access(const ts_fault *fault, const char **text) {
    *text = ts_target->lacks_tiles
                ? "The warp is not among those that could be read, so its tile is unknown."
                : "The warp has exited since, so its tile and its addresses are lost.";
    if (!fault->tile)
        return NULL;
    bool has_suspects = !ts_mask_empty(&fault->faulting_threads);
    const char *who = ts_threads_text(suspects_of(fault), fault->tile->launch->block), *address;
    if (!fault->access) {
        *text = has_suspects ? ts_format("It was %s%s.", fault->is_certain ? "" : "probably ", who)
                             : ts_format("The warp holds %s. Its registers do not give the "
                                         "address or the guilty thread.",
                                         who);
        return NULL;
    }
    TS_TRY(explain_address(fault, &address));
    *text = ts_format("It is %s %s, %s %s, at %s.", strchr("8a", *fault->access) ? "an" : "a",
                      fault->access,
                      !has_suspects       ? "by one or more of"
                      : fault->is_certain ? "by"
                                          : "probably by",
                      who, address);
    return NULL;
}

// Where `tile stacks` shows the first of them. It is empty if the warp has exited.
static ts_frames stack_of(const ts_grid_state *grid_state, const ts_fault *fault) {
    uint32_t thread = ts_mask_from(suspects_of(fault), 0);
    TS_EACH (group, grid_state->thread_groups)
        if (group->tile == fault->tile && ts_mask_has(&group->threads, thread))
            return group->frames;
    return (ts_frames){0};
}

// The faulting instruction's inlined calls, and below them the warp's real ones.
static ts_error frames_of(const ts_grid_state *grid_state, const ts_fault *fault,
                          ts_frames *frames) {
    ts_frames stack = stack_of(grid_state, fault);
    *frames = stack;
    return fault->pc ? ts_stack_moved_to(&stack, fault->pc, frames) : NULL;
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

// A warp that has exited has left only the innermost of its calls.
static bool is_same_fault(const ts_finding *known, const ts_fault *fault, const ts_frames *frames) {
    ts_frames common = {known->frames.items,
                        fault->tile ? known->frames.count
                                    : TS_MIN(known->frames.count, frames->count ?: SIZE_MAX)};
    return ts_equal(known->fault->name, fault->name) && ts_same_stack(&common, frames) &&
           (!fault->tile || (known->tile->launch == fault->tile->launch &&
                             ts_equal(known->fault->assertion.text, fault->assertion.text)));
}

static ts_error add_fault(const ts_grid_state *grid_state, ts_findings *findings,
                          const ts_fault *fault) {
    ts_frames frames = {0};
    TS_TRY(frames_of(grid_state, fault, &frames));
    ts_finding *found = NULL;
    TS_EACH (known, *findings)
        if (!found && is_same_fault(known, fault, &frames))
            found = known;
    if (!found)
        *(found = TS_PUSH(ts_scratch, *findings)) =
            (ts_finding){"fault",
                         true,
                         .tile = fault->tile,
                         .frames = frames,
                         .threads = ts_mask_count(&fault->threads),
                         .fault = fault};
    found->warps++;
    if (fault->tile)
        ts_add_tile(found, fault->tile);
    return NULL;
}

// Without a tile, a launch is known only if it alone runs that kernel.
static ts_error find_kernel(const ts_grid_state *grid_state, ts_finding *finding) {
    if (finding->tile) {
        finding->kernel = ts_kernel_of(grid_state, finding->tile->launch);
    } else if (finding->fault->entry) {
        size_t count = 0;
        TS_EACH (kernel, grid_state->kernels)
            if (kernel->sample->launch->entry == finding->fault->entry)
                finding->kernel = count++ ? NULL : kernel;
        ts_frames frames;
        TS_TRY(ts_frames_at(finding->fault->entry, &frames));
        finding->kernel_name = frames.items[frames.count - 1].function;
    }
    return NULL;
}

// A warp runs on for a few instructions after its fault.
static ts_error explain_running_on(const ts_grid_state *grid_state, ts_finding *finding,
                                   const char **text) {
    *text = "";
    ts_frames stack = stack_of(grid_state, finding->fault);
    if (!stack.count || ts_same_stack(&stack, &finding->frames))
        return NULL;
    finding->stands_at = stack;
    const char *line;
    TS_TRY(ts_tell_apart(finding, &line));
    *text = finding->fault->assertion.place.line
                ? " `tile stacks` shows it in the call that reports that."
                : ts_format(" The warp has run on since, so `tile stacks` shows it at %s.", line);
    return NULL;
}

static const char *headline(const ts_finding *finding) {
    const ts_fault *fault = finding->fault;
    const char *place = ts_line_text(&finding->place),
               *warps = finding->warps > 1 ? ts_plural(finding->warps, "warp") : "A warp";
    const ts_assertion *assertion = &fault->assertion;
    if (assertion->place.line) {
        const char *own = assertion->place.file ? ts_line_text(&assertion->place)
                                                : ts_format("line %u", assertion->place.line),
                   *what = assertion->text
                               ? ts_format("the assertion `%s`", ts_fit(assertion->text, 400))
                               : "an assertion";
        if (finding->place.line && finding->place.line != assertion->place.line)
            return ts_format("%s failed %s in a call at %s. The assert is at %s.", warps, what,
                             place, own);
        return ts_format("%s failed %s at %s.", warps, what, finding->place.line ? place : own);
    }
    if (!finding->frames.count)
        return ts_format("%s faulted with %s.", warps, fault->name);
    return ts_format("%s faulted with %s%s %s.", warps, fault->name,
                     fault->is_pc_inferred ? ", probably at"
                     : fault->pc           ? " at"
                                           : " at or before",
                     place);
}

static ts_error describe_fault(const ts_grid_state *grid_state, ts_finding *finding) {
    const ts_fault *fault = finding->fault;
    const char *access, *running_on;
    TS_TRY(ts_users_place(&finding->frames, &finding->place));
    // An assert knows its line even in code that has none.
    if (fault->assertion.place.file && !finding->place.line) {
        finding->place.file = fault->assertion.place.file;
        finding->place.line = fault->assertion.place.line;
    }
    TS_TRY(find_kernel(grid_state, finding));
    TS_TRY(explain_access(fault, &access));
    TS_TRY(explain_running_on(grid_state, finding, &running_on));
    const char *first =
        finding->warps > 1 && fault->tile
            ? ts_format(" The first is warp %u of tile %lu.",
                        ts_mask_from(&fault->threads, 0) / TS_LANES, fault->tile->index)
            : "";
    finding->message = ts_format("%s%s %s%s", headline(finding), first, access, running_on);
    finding->next = !fault->tile ? "tile disassemble"
                                 : ts_format("tile focus %s --thread %u",
                                             ts_tile_options(grid_state, fault->tile),
                                             ts_mask_from(suspects_of(fault), 0));
    return NULL;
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
    TS_EACH (fault, faults)
        if (is_chosen(grid_state, fault->tile))
            TS_TRY(add_fault(grid_state, &triage->findings, fault));
    TS_EACH (finding, triage->findings)
        TS_TRY(describe_fault(grid_state, finding));
    if (faults.count && !triage->findings.count)
        ts_add_finding(triage, (ts_finding){"fault", true, .next = "tile triage",
                                            .message = "A warp outside the chosen tiles has "
                                                       "faulted, which has stopped them all."});
    return NULL;
}
