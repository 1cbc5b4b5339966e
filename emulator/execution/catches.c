#include "emulator/execution/catches.h"

#include "emulator/api/output.h"
#include "emulator/checks/record.h"
#include "emulator/checks/windows.h"
#include "emulator/execution/tiles.h"
#include "tilescope/float_sites.h"
#include "tilescope/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As gates/float_tests.h has them.
enum { VERDICT_WORDS = 2, VERDICT_MADE = 1, VERDICT_USED = 2, MOST_VALUES = 10 };

static ts_emulator *const device = &tilescope_emulator;

// NULL once the list is full, which one instruction can make it.
static ts_caught_event *add_event(ts_fiber *fiber, ts_caught_kind kind) {
    if (!tsrt_requests.stop) {
        device->caught_count = 0;
        tsrt_request_stop(TS_STOP_CAUGHT, fiber);
    }
    tsrt_yield();
    if (device->caught_count == TS_MAX_CAUGHT)
        return NULL;
    ts_caught_event *event = &device->caught[device->caught_count++];
    *event = (ts_caught_event){fiber, kind};
    return event;
}

void tsrt_test_access(ts_ptx_thread *thread, uint64_t canonical, const uint8_t *bytes, size_t size,
                      uint32_t how, bool is_pending) {
    ts_fiber *fiber = thread->owner;
    uint64_t offset = canonical - (uint64_t)tsrt_shared_window();
    bool is_shared = offset < TS_SHARED_WINDOW, writes = how & TS_ACCESS_WRITES;
    uint64_t address = is_shared ? offset : canonical;
    for (uint32_t index = 0; index < device->watched_count; index++) {
        const ts_watched_bytes *watched = &device->watched[index];
        if (watched->is_shared != is_shared || watched->is_for_writes != writes ||
            address >= watched->address + watched->size || address + size <= watched->address ||
            (watched->is_selective && !fiber->tile->is_wanted))
            continue;
        ts_caught_event *event = add_event(fiber, writes ? TS_CAUGHT_WRITE : TS_CAUGHT_READ);
        if (!event)
            return;
        // Of a long copy, it keeps the part from the first watched byte on.
        uint64_t skipped =
            is_pending || address > watched->address ? 0 : watched->address - address;
        event->number = watched->number;
        event->address = address + skipped;
        event->size = size - skipped;
        event->is_shared = is_shared;
        event->is_pending = is_pending;
        event->is_atomic = how & TS_ACCESS_ATOMIC;
        event->is_in_peer = is_shared && (uint64_t)bytes != canonical;
        memcpy(event->bytes, is_pending && writes ? thread->tile->stored : bytes + skipped,
               event->size < sizeof event->bytes ? event->size : sizeof event->bytes);
    }
}

typedef struct {
    const ts_site_value *value;
    uint64_t parts[TS_CAUGHT_BYTES / sizeof(uint32_t)];
} numbers;

static unsigned kind_of(const numbers *all, uint32_t index) {
    static const struct {
        uint64_t infinity, least_nan;
    } encodings[] = {[TS_F64] = {0x7ff0000000000000, 0x7ff0000000000001},
                     [TS_F32] = {0x7f800000, 0x7f800001},
                     [TS_F16] = {0x7c00, 0x7c01},
                     [TS_BF16] = {0x7f80, 0x7f81},
                     [TS_E4M3] = {0x7f, 0x7f},
                     [TS_E5M2] = {0x7c, 0x7d}};
    const ts_site_value *value = all->value;
    uint32_t width = 8 * value->size / value->lanes;
    uint64_t magnitude = all->parts[index / value->lanes] >> index % value->lanes * width &
                         ((1ULL << (width - 1)) - 1);
    if (magnitude >= encodings[value->format].least_nan)
        return TS_SITE_NANS;
    return magnitude == encodings[value->format].infinity ? TS_SITE_INFINITIES : 0;
}

static unsigned kinds_in(const numbers *all) {
    unsigned kinds = 0;
    for (uint32_t index = 0; index < (uint32_t)all->value->part_count * all->value->lanes; index++)
        kinds |= kind_of(all, index);
    return kinds;
}

static void work_out_result(const ts_float_site *site, const numbers *operands, numbers *result) {
    const ts_site_value *value = result->value;
    for (uint32_t part = 0; part < value->part_count; part++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } sum = {operands[0].parts[part]}, added = {operands[1].parts[part]};
        bool is_zero = value->size == 8 ? sum.wide == 0 : sum.narrow == 0;
        if (value->format == TS_F64)
            sum.wide += added.wide;
        else
            sum.narrow += added.narrow;
        if (site->form == TS_SITE_SUM)
            result->parts[part] = value->format <= TS_F32 ? sum.bits : 0;
        else if (is_zero != (site->form == TS_SITE_ONLY_AT_ZERO))
            result->parts[part] = 0;
    }
}

static bool has_made(const ts_float_site *site, const numbers *values, unsigned kind) {
    const numbers *result = &values[site->operand_count];
    for (uint32_t index = 0; index < (uint32_t)result->value->part_count * result->value->lanes;
         index++) {
        bool is_new = kind_of(result, index) == kind;
        for (const numbers *operand = values; is_new && operand < result; operand++)
            if (operand->value->is_of_warp)
                is_new = !(kinds_in(operand) & kind);
            else if (kind == TS_SITE_INFINITIES || !operand->value->is_constant)
                is_new = kind_of(operand, index) != kind;
        if (is_new)
            return true;
    }
    return false;
}

static uint32_t verdict_on(const ts_float_site *site, const numbers *values, unsigned kind) {
    for (uint32_t index = 0; index < site->operand_count; index++)
        if (values[index].value->unreported & kind & kinds_in(&values[index]))
            return VERDICT_USED + index;
    return site->makes & kind && has_made(site, values, kind) ? VERDICT_MADE : 0;
}

__attribute__((constructor(103))) static void choose_nans(void) {
    if (getenv(TS_NANS_VARIABLE))
        device->float_kinds[0] = TS_SITE_NANS;
}

static void print_nan(const ts_float_site *site, const ts_ptx_thread *thread, bool is_made) {
    const ts_fiber *fiber = thread->owner;
    const ts_emulated_launch *launch = fiber->tile->launch;
    const ts_translated_kernel *kernel = tsrt_request_of(launch)->translated;
    ts_dim3 tile = ts_coordinates(fiber->tile->index, launch->grid);
    tsrt_site caller = tsrt_site_of(thread);
    uint32_t line;
    const char *file =
        tsrt_place(tsrt_users_safepoint(fiber, caller.safepoint, caller.frame), &line);
    const char *deed = site->form == TS_SITE_MATRIX ? "got a NaN" : "made a NaN";
    char name[256];
    tsrt_name_in_source(kernel->name, true, name, sizeof name);
    tsrt_say("tilescope: Thread (%u,%u,%u) of tile (%u,%u,%u) has %s", fiber->index.x,
             fiber->index.y, fiber->index.z, tile.x, tile.y, tile.z,
             is_made ? deed : "used a NaN that came in from memory or a parameter,");
    if (line)
        tsrt_say(" at %s:%u,", file, line);
    tsrt_say(" in %s %s. ", strchr("aeiou", *site->words) ? "an" : "a", site->words);
    if (launch->ordinal == UINT64_MAX)
        tsrt_say("This is a launch of %s by another kernel.\n", name);
    else
        tsrt_say("This is launch %lu of %s.\n", launch->ordinal, name);
}

static void exit_at_nan(const ts_float_site *site, const ts_ptx_thread *thread, bool is_made) {
    tsrt_hide_progress();
    tsrt_flush_output();
    fflush(NULL);
    print_nan(site, thread, is_made);
    tsrt_site caller = tsrt_site_of(thread);
    tsrt_record_failure(TS_EVENT_NAN, tsrt_locate_stack((ts_ptx_thread *)thread), caller.safepoint,
                        caller.frame);
    _exit(EXIT_FAILURE);
}

void tsrt_test_floats(const ts_float_site *site, const uint8_t *frame, ts_ptx_thread *thread) {
    ts_fiber *fiber = thread->owner;
    unsigned wanted =
        device->float_kinds[0] | (fiber->tile->is_wanted ? device->float_kinds[1] : 0);
    if (!wanted)
        return;
    numbers values[MOST_VALUES];
    const ts_site_part *part = (const ts_site_part *)(site->values + site->operand_count + 1);
    values[1].parts[0] = 0;
    for (uint32_t index = 0; index <= site->operand_count; index++) {
        const ts_site_value *value = values[index].value = &site->values[index];
        for (uint64_t *bits = values[index].parts; bits < values[index].parts + value->part_count;
             bits++, part++) {
            *bits = part->bits;
            if (part->slot)
                memcpy(bits, frame + part->slot, value->size);
        }
    }
    if (site->form >= TS_SITE_SUM)
        work_out_result(site, values, &values[site->operand_count]);
    uint32_t verdicts[VERDICT_WORDS] = {0};
    for (unsigned kind = TS_SITE_NANS; kind <= TS_SITE_INFINITIES; kind++)
        verdicts[kind - 1] = wanted & kind ? verdict_on(site, values, kind) : 0;
    if (verdicts[0] && !device->is_debugged)
        exit_at_nan(site, thread, verdicts[0] == VERDICT_MADE);
    ts_caught_event *event = verdicts[0] || verdicts[1] ? add_event(fiber, TS_CAUGHT_FLOAT) : NULL;
    if (!event)
        return;
    event->address = (uint64_t)site;
    memcpy(event->bytes, verdicts, event->size = sizeof verdicts);
    for (const numbers *each = values; each <= values + site->operand_count; each++)
        for (uint32_t index = 0; index < each->value->part_count; index++) {
            size_t size = each->value->size == 8 ? 8 : 4;
            memcpy(event->bytes + event->size, &each->parts[index], size);
            event->size += size;
        }
}
