// Chooses when a debugger stops for a read of unwritten memory.
//
// If a barrier is missing, the read may simply come before another warp's write, and is then only a
// race. So while the tile is writing that memory and another warp is behind the reader, the finding
// is held back until the tile's next barrier. findings.c drops it if the race has come meanwhile.
#include "emulator/checks/unwritten.h"

#include "emulator/checks/ordering.h"
#include "emulator/device/device.h"

enum { MOST_HELD = 64 };

static struct {
    const ts_resident *tile;
    tsrt_finding finding;
    uint64_t count;
} held[MOST_HELD];
static uint32_t held_count;

static bool is_being_written(const tsrt_tile_history *tile, const tsrt_page *page, size_t extent) {
    const tsrt_record *writes = page->planes[TSRT_WRITES];
    for (size_t cell = 0; writes && cell < extent >> tsrt_cell_shift(page); cell++)
        if (writes[cell].tile == tile->number && writes[cell].time >= tile->barrier)
            return true;
    return false;
}

static bool has_warp_behind(const tsrt_tile_history *tile, uint32_t reader) {
    const ts_resident *resident = tile->resident;
    for (uint32_t warp = 0; warp < tsrt_warps(resident); warp++) {
        uint32_t lanes = resident->live.warp[warp] & ~resident->blocked.warp[warp];
        if (!lanes || warp == reader / TS_LANES)
            continue;
        const ts_fiber *other = tsrt_lane(resident, warp, __builtin_ctz(lanes));
        tsrt_trail place = {0};
        if (!other->is_between_safepoints)
            tsrt_trace(other, tsrt_pc(other), other->context.general[TS_RBP], &place);
        if (tsrt_trail_leads_to(&place, &tile->threads[reader].last_access))
            return true;
    }
    return false;
}

bool tsrt_hold_unwritten_read(const tsrt_tile_history *tile, const tsrt_page *page, size_t extent,
                              const tsrt_finding *finding) {
    if (!tilescope_emulator.is_debugged || !tilescope_hazards.choices.stops ||
        !is_being_written(tile, page, extent) || !has_warp_behind(tile, finding->second.thread))
        return false;
    uint32_t index = 0;
    while (index < held_count &&
           (held[index].tile != tile->resident ||
            held[index].finding.second.safepoint != finding->second.safepoint))
        index++;
    if (index == MOST_HELD)
        return false;
    if (index == held_count)
        held[held_count++] = (__typeof__(*held)){tile->resident, *finding};
    held[index].count++;
    return true;
}

ts_fiber *tsrt_report_held_reads(const ts_resident *tile) {
    ts_fiber *stopped = NULL;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < held_count; index++) {
        if (held[index].tile != tile) {
            held[kept++] = held[index];
            continue;
        }
        uint32_t reader = held[index].finding.second.thread;
        if (!ts_mask_has(&tile->live, reader))
            reader = ts_mask_from(&tile->live, 0);
        while (held[index].count--) {
            tsrt_begin_event();
            if (tsrt_report(&held[index].finding) && tile->live_count)
                stopped = &tile->fibers[reader];
        }
    }
    held_count = kept;
    return stopped;
}
