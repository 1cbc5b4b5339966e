#include "tools/dump/report.h"

#include "commands/report.h"
#include "engine/places.h"
#include "model/names.h"
#include "modules/modules.h"
#include "tilescope/session.h"
#include "tools/dump/driver.h"
#include "tools/dump/host.h"
#include "tools/dump/recovery.h"
#include "tools/dump/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// The process that this one was forked from may have sessions of its own, numbered from 1.
enum { OWN_SESSION = 0 };

typedef struct {
    const char *cause, *next; // A sentence, and a command to try.
} harm;

typedef struct {
    dump_gpu gpu;
    harm harm; // Empty when the dump is whole.
    bool lacks_tiles;
    const char *lost_memory;
} reading;

static harm damaged(const char *cause) {
    return (harm){ts_format("%s If it is a copy, compare it with the original.", cause),
                  "cksum DUMP"};
}

static harm harm_of(dump_table_state state) {
    if (state == DUMP_TABLE_CUT)
        return (harm){"The dump is cut short. The job may have been killed, or the disk full, "
                      "while it was being written.",
                      "export CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,"
                      "skip_constbank_memory"};
    return damaged(state == DUMP_TABLE_DAMAGED ? "The dump's table of sections is damaged."
                                               : "The dump is damaged.");
}

static reading read_dump(const dump_file *file) {
    dump_sections listed = {ts_arena_child(ts_scratch)}, found = {ts_arena_child(ts_scratch)};
    dump_table_state state = dump_read_sections(file, &listed);
    dump_gpu gpu = dump_read_gpu(file, &listed);
    if (state == DUMP_TABLE_WHOLE && !gpu.has_lost_tiles)
        return (reading){gpu};
    bool has_all = dump_recover_sections(file, &found);
    found.global = listed.global;
    dump_gpu recovered = dump_read_gpu(file, &found);
    has_all &= !recovered.has_lost_tiles;
    if (gpu.devices.count && gpu.tiles >= recovered.tiles + has_all)
        return (reading){gpu, harm_of(state), true};
    // The sections of global memory are listed before the devices.
    return (reading){recovered, harm_of(state), !has_all,
                     gpu.devices.count ? "the kernels' parameters"
                                       : "global memory and the kernels' parameters"};
}

static ts_error name_kernels(const dump_gpu *gpu, ts_text *text) {
    enum { LONGEST_LIST = 400 };
    ts_text names = {0};
    TS_EACH (device, gpu->devices)
        TS_EACH (grid, device->grids) {
            ts_frames frames;
            if (names.length > LONGEST_LIST || !cuda_function_at((*grid)->row.entry))
                continue;
            TS_TRY(ts_frames_at((*grid)->row.entry, &frames));
            ts_addf(&names, "%s%s", names.length ? ", " : "",
                    ts_short_function(frames.items[frames.count - 1].function, 80));
        }
    if (names.length)
        ts_addf(text, " The GPU was running %s.", names.data);
    return NULL;
}

// A thread that has jumped astray has no code either, but its kernel has.
static uint64_t count_threads_without_code(const ts_grid_state *grid_state) {
    uint64_t count = 0;
    TS_EACH (group, grid_state->thread_groups)
        if (group->pc && !cuda_function_at(group->pc) &&
            !cuda_function_at(group->tile->launch->entry))
            count += ts_mask_count(&group->threads);
    return count;
}

static ts_error say_what_is_missing(const reading *read, const char *damage, ts_report *report) {
    ts_triage *triage = &report->triage;
    harm known = damage ? damaged(damage) : read->harm;
    uint64_t unplaced = count_threads_without_code(&report->grid_state);
    if (!known.cause && !unplaced)
        return NULL;
    known = known.cause ? known : damaged("The dump may be damaged.");
    ts_text text = {0};
    ts_add(&text, known.cause);
    if (read->lacks_tiles && !report->grid_state.kernels.count) {
        ts_add(&text, " No tile of it can be read.");
        TS_TRY(name_kernels(&read->gpu, &text));
        // An empty report would pass for that of an idle rank.
        if (!triage->findings.count)
            return ts_error_of(text.data);
    } else if (read->lacks_tiles) {
        ts_addf(&text,
                " Only %s could be read. Any others were not checked, and count as not resident.",
                ts_plural(read->gpu.tiles, "tile"));
    } else if (read->harm.cause) {
        ts_add(&text, " Every tile was recovered.");
    }
    if (unplaced)
        ts_addf(&text, " The code of %s is missing, so they were not checked.",
                ts_plural(unplaced, "thread"));
    if (read->lost_memory)
        ts_addf(&text, " It has lost %s.", read->lost_memory);
    if (damage || unplaced || read->lacks_tiles) {
        ts_add_unmade_check(triage, text.data, known.next);
        triage->summary = NULL;
    } else {
        *TS_PUSH(ts_scratch, triage->notes) = text.data;
    }
    return NULL;
}

ts_error dump_make_report(int file, const char *damage, ts_strings folders, const char **json) {
    struct stat status;
    if (fstat(file, &status))
        return ts_errorf("Cannot read it: %s.", strerror(errno));
    ts_use_session(OWN_SESSION);
    reading *read = TS_NEW(ts_scratch, reading, 1);
    *read = read_dump(&(dump_file){file, status.st_size});
    dump_use_as_driver(&read->gpu);
    dump_use_as_host(&read->gpu);
    TS_TRY(dump_use_as_symbols(&read->gpu, folders));
    ts_report report = {.selectors = ""};
    TS_TRY(ts_find_origin(&report.origin));
    TS_TRY(ts_look());
    ts_target->lacks_tiles = read->lacks_tiles;
    if (read->lacks_tiles)
        ts_target->queue_of = NULL;
    TS_TRY(ts_gather_report(&(ts_selector){.whole_grid = true}, &report));
    TS_TRY(say_what_is_missing(read, damage, &report));
    return ts_encode_report(&report, TS_REPORT_TO_STORE, json);
}
