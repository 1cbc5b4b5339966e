#include "targets/emulator/faults.h"

#include "base/text.h"
#include "tilescope/session.h"

#include <stdio.h>

static bool wait_alike(const ts_fiber *a, const ts_fiber *b) {
    return a->blockage == b->blockage && a->expected == b->expected &&
           a->context.general[TS_RIP] == b->context.general[TS_RIP] &&
           (a->blockage != TS_AT_BARRIER || a->barrier == b->barrier);
}

ts_error emu_waits(ts_arena *arena, const ts_tile *tile, ts_waits *waits) {
    const ts_fiber *fibers = emu_tile_of(tile)->fibers;
    ts_mask rest = ts_mask_and(&emu_tile_of(tile)->raw.blocked, &tile->live);
    *waits = (ts_waits){0};
    while (!ts_mask_empty(&rest)) {
        const ts_fiber *first = &fibers[ts_mask_from(&rest, 0)];
        ts_wait *wait = TS_PUSH(arena, *waits);
        *wait = (ts_wait){.pc = first->context.general[TS_RIP],
                          .is_known = first->blockage == TS_AT_BARRIER,
                          .id = first->barrier,
                          .expected = first->expected ?: ts_mask_count(&tile->live),
                          .spans_tiles = first->blockage == TS_AT_CLUSTER_BARRIER};
        if (!wait->is_known)
            wait->name = first->blockage == TS_AT_CLUSTER_BARRIER ? "the cluster's barrier"
                         : wait->spans_tiles
                             ? "the grid's barrier"
                             : ts_format("a warp primitive with mask 0x%08x", first->expected);
        TS_EACH_THREAD (thread, &rest)
            if (wait_alike(first, &fibers[thread]))
                ts_mask_add(&wait->threads, thread);
        rest = ts_mask_without(&rest, &wait->threads);
    }
    return NULL;
}

ts_error emu_spin_at(uint64_t pc, ts_spin *spin) {
    *spin = (ts_spin){0};
    emu_tile_list tiles = emu_residents();
    TS_EACH (tile, tiles)
        TS_EACH_THREAD (thread, tile->fibers ? &tile->tile.live : &(ts_mask){0}) {
            const ts_fiber *fiber = &tile->fibers[thread];
            if (fiber->context.general[TS_RIP] != pc || fiber->blockage || !ts_is_polling(fiber))
                continue;
            if (!fiber->poll)
                *spin = (ts_spin){TS_SPIN_ENDLESS, pc};
            else
                *spin = (ts_spin){fiber->poll == TS_POLLS_CLOCK ? TS_SPIN_CLOCK : TS_SPIN_MEMORY,
                                  fiber->poll_safepoint ?: pc};
            return NULL;
        }
    return NULL;
}

// The debugger sees a signal before the runtime does.
TS_DEFINE_PART(ts_emulated_fault, signalled_fault, &ts_this_session()->process)

// NULL for a signal that is no fault.
static const char *fault_of_signal(const char *signal) {
    static const char *const names[][2] = {
        {"SIGSEGV", "an illegal address"},
        {"SIGBUS", "an illegal address"},
        {"SIGFPE", "an integer division by zero, or one that overflows"},
        {"SIGILL", "an illegal instruction"}};
    for (size_t index = 0; index < TS_COUNT(names); index++)
        if (ts_equal(signal, names[index][0]))
            return names[index][1];
    return NULL;
}

ts_error emu_note_signal(bool *is_fault) {
    const char *signal;
    *is_fault = false;
    signalled_fault()->fiber = NULL;
    TS_TRY(ts_process->stop_signal(&signal));
    const char *name = fault_of_signal(signal);
    if (!name || emu_state.current == &emu_address->host)
        return NULL;
    int selected;
    TS_TRY(ts_process->selected_thread(&selected));
    if (selected != emu_state.thread_id)
        return NULL;
    ts_emulated_fault *fault = signalled_fault();
    fault->fiber = emu_state.current;
    snprintf(fault->name, sizeof fault->name, "%s", name);
    *is_fault = fault->fiber;
    return NULL;
}

static ts_error read_text(const char *address, uint32_t size, const char **text) {
    enum { LONGEST = 1 << 16 };
    char *copy = ts_alloc(ts_scratch, TS_MIN(size, LONGEST) + 1, 1);
    *text = copy;
    return emu_read(address, copy, TS_MIN(size, LONGEST));
}

static ts_error read_assertion(uint64_t address, ts_assertion *assertion) {
    ts_emulated_assertion raw;
    TS_TRY(emu_read(EMU_POINTER(address), &raw, sizeof raw));
    assertion->place.line = raw.line;
    return read_text(raw.text, raw.text_size, &assertion->text)
               ?: read_text(raw.function, raw.function_size, &assertion->place.function)
               ?: read_text(raw.file, raw.file_size, &assertion->place.file);
}

ts_error emu_faults(ts_faults *faults) {
    const ts_emulated_fault *raw = emu_state.fault.fiber ? &emu_state.fault : signalled_fault();
    ts_fault fault = {.is_certain = true};
    uint32_t thread;
    *faults = (ts_faults){0};
    TS_TRY(emu_thread_at(raw->fiber, &fault.tile, &thread));
    if (!fault.tile)
        return NULL;
    fault.name = ts_format("%.*s", (int)sizeof raw->name, raw->name);
    fault.access = *raw->access ? ts_format("%.*s", (int)sizeof raw->access, raw->access) : NULL;
    fault.pc = ts_thread_pc(fault.tile, thread);
    if (ts_equal(fault.name, TS_FAILED_ASSERTION) && raw->address)
        TS_TRY(read_assertion(raw->address, &fault.assertion));
    fault.addresses[thread % TS_LANES] = raw->address;
    ts_mask_add(&fault.threads, thread);
    fault.faulting_threads = fault.threads;
    *TS_PUSH(ts_scratch, *faults) = fault;
    return NULL;
}
