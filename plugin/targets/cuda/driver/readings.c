// At each stop cuda-gdb reads the device in one call. The driver answers only with what has changed
// since its last answer, so Tilescope cannot make that call without misleading cuda-gdb. It follows
// the answers instead. What they have not covered stays unknown.
//
// An answer has a header for the device, and then for each changed SM, warp and lane in turn. A
// header's flags say which attributes follow it. The first attribute is a mask of the changed
// parts.
#include "targets/cuda/driver/readings.h"

#include "base/text.h"
#include "code/reader.h"

#include <stdlib.h>

enum { MOST_DEVICES = 64 };

typedef struct {
    cuda_warp_header header;
    uint32_t known; // The lanes whose PCs have been told.
    uint64_t pcs[TS_LANES];
} kept_warp;

typedef struct {
    bool is_current;
    uint32_t sm_count;
    cuda_reading_sizes sizes;
    kept_warp sms[][CUDA_SM_WARPS];
} kept_device;

// Like the table of cuda-gdb's that they follow, they serve all inferiors.
static cuda_api driver;
static kept_device *devices[MOST_DEVICES];
static _Atomic uint64_t running_call;

static void take_header(cuda_reader *reader, const cuda_part_sizes *sizes, void *into,
                        size_t size) {
    cuda_reader part = cuda_take_part(reader, sizes->header);
    reader->failed |= sizes->header < size;
    memset(into, 0, size);
    if (!reader->failed)
        memcpy(into, part.at, size);
}

// Gives the first two attributes. One that is absent has no bytes.
static void take_attributes(cuda_reader *reader, const cuda_part_sizes *sizes, uint32_t flags,
                            cuda_reader first[2]) {
    first[0] = first[1] = (cuda_reader){0};
    TS_EACH_BIT (index, flags) {
        cuda_reader attribute = cuda_take_part(reader, sizes->attributes[index]);
        if (index < 2)
            first[index] = attribute;
    }
}

static bool has_bit(cuda_reader mask, uint32_t bit) {
    return bit / 8 < mask.end - mask.at && mask.at[bit / 8] >> bit % 8 & 1;
}

static bool has_changed(const cuda_reader attributes[2], uint32_t part) {
    return !attributes[CUDA_CHANGED_PARTS].at || has_bit(attributes[CUDA_CHANGED_PARTS], part);
}

static void read_warp(cuda_reader *reader, const cuda_reading_sizes *sizes, kept_warp *warp) {
    cuda_reader attributes[2], unused[2];
    take_header(reader, &sizes->warp, &warp->header, sizeof warp->header);
    take_attributes(reader, &sizes->warp, warp->header.flags, attributes);
    warp->known &= warp->header.valid;
    TS_EACH_BIT (lane, warp->header.valid) {
        if (!has_changed(attributes, lane))
            continue;
        take_header(reader, &sizes->lane, &warp->pcs[lane], sizeof *warp->pcs);
        if (warp->header.flags >> CUDA_LANES_HAVE_FLAGS & 1)
            take_attributes(reader, &sizes->lane, cuda_take_fixed(reader, 4), unused);
        warp->known |= 1U << lane;
    }
}

static void read_sm(cuda_reader *reader, const cuda_reading_sizes *sizes, bool is_active,
                    kept_warp warps[CUDA_SM_WARPS]) {
    cuda_sm_header header = {0};
    cuda_reader attributes[2] = {0};
    if (is_active) {
        take_header(reader, &sizes->sm, &header, sizeof header);
        take_attributes(reader, &sizes->sm, header.flags, attributes);
    }
    for (uint32_t warp = 0; warp < CUDA_SM_WARPS; warp++)
        if (!(header.valid >> warp & 1))
            warps[warp].known = 0;
        else if (has_changed(attributes, warp))
            read_warp(reader, sizes, &warps[warp]);
}

static bool read_answer(kept_device *kept, cuda_reader reader) {
    cuda_device_header header;
    cuda_reader attributes[2];
    take_header(&reader, &kept->sizes.device, &header, sizeof header);
    take_attributes(&reader, &kept->sizes.device, header.flags, attributes);
    for (uint32_t sm = 0; sm < kept->sm_count; sm++)
        if (has_changed(attributes, sm))
            read_sm(&reader, &kept->sizes, has_bit(attributes[CUDA_ACTIVE_SMS], sm), kept->sms[sm]);
    return !reader.failed && reader.at == reader.end;
}

static kept_device *new_device(uint32_t device) {
    kept_device head = {0};
    if (driver.sm_count(device, &head.sm_count) || driver.reading_sizes(device, &head.sizes))
        return NULL;
    kept_device *kept = calloc(1, sizeof head + head.sm_count * sizeof *head.sms);
    if (kept)
        *kept = head;
    return kept;
}

static void forget(uint32_t device) {
    free(devices[device]);
    devices[device] = NULL;
}

static cuda_result read_device(uint32_t device, uint32_t extent, void *into, uint32_t room,
                               uint32_t *size) {
    cuda_result result = driver.read_device(device, extent, into, room, size);
    if (device >= MOST_DEVICES)
        return result;
    kept_device *kept = devices[device] = devices[device] ?: result ? NULL : new_device(device);
    if (!result && kept && read_answer(kept, cuda_read_section((cuda_section){into, *size})))
        kept->is_current = true;
    else
        forget(device);
    return result;
}

uint64_t cuda_running_call(void) {
    return running_call;
}

static void note_motion(void) {
    static uint64_t calls;
    running_call = ++calls;
    for (uint32_t device = 0; device < MOST_DEVICES; device++)
        if (devices[device])
            devices[device]->is_current = false;
}

#define MOVES(name, parameters, ...)                                                               \
    static cuda_result name parameters {                                                           \
        note_motion();                                                                             \
        cuda_result result = driver.name(__VA_ARGS__);                                             \
        running_call = 0;                                                                          \
        return result;                                                                             \
    }
MOVES(resume_device, (uint32_t device), device)
MOVES(resume_all, (void))
MOVES(resume_until, (CUDA_SM, uint64_t warps, uint64_t pc), device, sm, warps, pc)
MOVES(resume_until_with_flags, (CUDA_SM, uint64_t warps, uint64_t pc, uint32_t flags), device, sm,
      warps, pc, flags)
MOVES(step_warp, (CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped), device, sm, warp,
      lane, steps, flags, stepped)

cuda_api cuda_watched_calls(void) {
#define WATCH(name) .name = driver.name ? (name) : NULL
    return (cuda_api){WATCH(read_device),  WATCH(resume_device),           WATCH(resume_all),
                      WATCH(resume_until), WATCH(resume_until_with_flags), WATCH(step_warp)};
}

cuda_api cuda_keep_readings(const cuda_api *real) {
    for (uint32_t device = 0; device < MOST_DEVICES; device++)
        forget(device);
    driver = *real;
    cuda_api watched = cuda_watched_calls();
#define CHOOSE(position, name, ...) .name = watched.name ?: driver.name,
    return (cuda_api){CUDA_WHOLE_API(CHOOSE)};
}

bool cuda_recall_warp(uint32_t device, uint32_t sm, uint32_t warp, cuda_warp_state *state) {
    const kept_device *kept = device < MOST_DEVICES ? devices[device] : NULL;
    if (!kept || !kept->is_current || sm >= kept->sm_count)
        return false;
    const kept_warp *known = &kept->sms[sm][warp];
    if (!known->known || known->known != known->header.valid)
        return false;
    state->grid_id = known->header.grid_id;
    state->block = known->header.block;
    state->valid = known->header.valid;
    state->active = known->header.active;
    state->lanes[__builtin_ctz(state->valid)].thread = known->header.first_thread;
    TS_EACH_BIT (lane, state->valid)
        state->lanes[lane].pc = known->pcs[lane];
    return true;
}
