#include "emulator/checks/windows.h"

#include "emulator/checks/shadow.h"
#include "emulator/device/device.h"

#include <stdlib.h>
#include <string.h>

// Cooperative groups keep their scratch memory in the reserved part. Its ends stay out of bounds,
// for a null pointer and for an index of -1.
enum { FIRST_SCRATCH = 512, SCRATCH_SIZE = 384 };

typedef struct {
    struct tsrt_variable variable;
    char name[96];
} named_variable;

static struct layout {
    tsrt_area *areas;
    named_variable *variables;
    uint32_t count;
} layouts[TS_MAX_LAUNCHES];

uint8_t *tsrt_new_window(size_t extent) {
    return (uint8_t *)tsrt_reserve(extent + 2 * (size_t)TSRT_WINDOW_MARGIN) + TSRT_WINDOW_MARGIN;
}

uint8_t *tsrt_shared_window(void) {
    uint8_t **window = &tilescope_emulator.shared_window;
    return *window ?: (*window = tsrt_new_window(TSRT_CLUSTER_WINDOW));
}

static tsrt_area *add_shared(ts_emulated_launch *launch, const char *name, uint32_t offset,
                             uint32_t size) {
    struct layout *layout = &layouts[launch - tilescope_emulator.launches];
    uint8_t *start = tsrt_shared_window() + offset;
    named_variable *own = &layout->variables[layout->count];
    tsrt_name_in_source(name, false, own->name, sizeof own->name);
    own->variable =
        (struct tsrt_variable){start, size, .name = own->name, .space = TSRT_SHARED_VARIABLE};
    // When the list is full, its last entry grows to hold the rest.
    ts_shared_variable *last = &launch->shared[TS_MAX_SHARED_VARIABLES - 1];
    if (launch->shared_count < TS_MAX_SHARED_VARIABLES) {
        launch->shared[launch->shared_count++] = (ts_shared_variable){start, size, offset};
    } else {
        uint32_t first = offset < last->offset ? offset : last->offset;
        uint32_t end =
            offset < last->offset + last->size ? last->offset + last->size : offset + size;
        *last = (ts_shared_variable){tsrt_shared_window() + first, end - first, first};
    }
    tsrt_area *area = &layout->areas[layout->count++];
    *area = (tsrt_area){.region = {start, size, TSRT_VARIABLE, &own->variable},
                        .readable = size,
                        .writable = size,
                        .is_shared = true,
                        .shared_offset = offset};
    return area;
}

void tsrt_lay_out_window(ts_emulated_launch *launch) {
    const struct tsrt_launch *request = tsrt_request_of(launch);
    const ts_translated_kernel *kernel = request->translated;
    struct layout *layout = &layouts[launch - tilescope_emulator.launches];
    size_t most = kernel->shared_count + 3;
    layout->areas = tsrt_require(reallocarray(layout->areas, most, sizeof *layout->areas));
    layout->variables =
        tsrt_require(reallocarray(layout->variables, most, sizeof *layout->variables));
    layout->count = launch->shared_count = 0;
    add_shared(launch, "dynamic shared memory", kernel->dynamic_offset, request->dynamic_shared)
        ->is_dynamic = true;
    add_shared(launch, "reserved memory", FIRST_SCRATCH, SCRATCH_SIZE)->is_reserved = true;
    for (uint32_t index = 0; index < kernel->shared_count; index++) {
        const ts_translated_variable *each = kernel->shared[index];
        struct tsrt_variable *named = &layout->variables[layout->count].variable;
        add_shared(launch, each->name, each->address, each->size);
        named->element_size = each->element_size;
        memcpy(named->extents, each->extents, sizeof each->extents);
    }
    layout->areas[layout->count++] =
        (tsrt_area){.region = {request->closure, kernel->parameter_bytes, TSRT_VARIABLE},
                    .readable = kernel->parameter_bytes};
}

tsrt_area *tsrt_areas_of(const ts_emulated_launch *launch, uint32_t *count) {
    const struct layout *layout = &layouts[launch - tilescope_emulator.launches];
    *count = layout->count;
    return layout->areas;
}
