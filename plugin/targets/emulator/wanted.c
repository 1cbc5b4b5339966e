#include "targets/emulator/wanted.h"

#include "model/names.h"
#include "tilescope/session.h"

enum { MOST_KERNELS = 1 << 16 };

ts_launch_number emu_launch_number(const ts_emulated_launch *launch) {
    return launch->ordinal == UINT64_MAX ? TS_UNKNOWN_LAUNCH
                                         : (ts_launch_number){launch->ordinal, launch->ordinal};
}

static bool names_tiles(const ts_set *tiles) {
    return tiles->given && !tiles->all && !tiles->flagged && !tiles->frozen;
}

bool emu_is_selective(const ts_gate_request *request) {
    return request->is_enabled &&
           (names_tiles(&request->tiles) || request->launches.given || request->kernel);
}

void emu_choose_launches(const ts_gate_requests *requests, bool has_frozen) {
    bool wants_all = has_frozen;
    uint32_t count = 0;
    emu_state.counts_matter = false;
    TS_EACH (request, *requests) {
        if (!emu_is_selective(request))
            continue;
        emu_state.counts_matter |= request->launches.given;
        wants_all |= !request->launches.given;
        TS_EACH (term, request->launches.terms) {
            ts_range range = term->axis[0];
            wants_all |= count == TS_MAX_LAUNCH_RANGES;
            if (!wants_all)
                emu_state.launch_ranges[count++] =
                    (ts_launch_range){range.first, range.last, range.step};
        }
    }
    emu_state.launch_range_count = wants_all ? 0 : count;
}

// NULL when it is not known.
static ts_error name_function(uint64_t address, const char **name) {
    ts_frames frames = {0};
    if (address)
        TS_TRY(ts_symbols->describe(address, &frames));
    *name = frames.count ? frames.items[frames.count - 1].function : NULL;
    return NULL;
}

static ts_error wants_launch(const ts_gate_request *request, const ts_emulated_launch *launch,
                             bool *answer) {
    const char *kernel = NULL;
    *answer = !request->launches.given || launch->ordinal == UINT64_MAX ||
              ts_set_has(&request->launches, launch->ordinal, (ts_dim3){1, 1, 1});
    if (*answer && request->kernel)
        TS_TRY(name_function(launch->first_safepoint, &kernel));
    if (kernel)
        *answer = ts_names_function(request->kernel, kernel);
    return NULL;
}

ts_error emu_wanted_tiles(const ts_gate_requests *requests, const ts_emulated_launch *launch,
                          ts_set *tiles) {
    *tiles = (ts_set){0};
    TS_EACH (request, *requests) {
        bool is_wanted = false;
        if (emu_is_selective(request))
            TS_TRY(wants_launch(request, launch, &is_wanted));
        if (!is_wanted)
            continue;
        tiles->all |= !names_tiles(&request->tiles);
        TS_EACH (term, request->tiles.terms)
            *TS_PUSH(ts_scratch, tiles->terms) = *term;
    }
    return NULL;
}

TS_DEFINE_PART(ts_launch_counts, final_counts, &ts_this_session()->process)

ts_error emu_read_launch_counts(void) {
    ts_arena *memory = &ts_this_session()->process.memory;
    ts_launch_counts counts = {0};
    for (uint32_t index = 0; index < TS_MIN(emu_state.kernel_count, MOST_KERNELS); index++) {
        ts_kernel_launches launches;
        const char *name;
        TS_TRY(emu_read(&emu_state.kernels[index], &launches, sizeof launches));
        TS_TRY(name_function(launches.kernel, &name));
        *TS_PUSH(memory, counts) = (ts_launch_count){ts_keep(memory, name), launches.count};
    }
    *final_counts() = counts;
    return NULL;
}

ts_launch_counts emu_launch_counts(void) {
    return *final_counts();
}
