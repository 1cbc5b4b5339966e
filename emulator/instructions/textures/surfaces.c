// suld and sust, which move bytes with no regard to the surface's format.
#include "emulator/instructions/textures/surfaces.h"

#define FORM TSRT_DETAILS(tsrt_texture_form, instruction)

const tsrt_texture *tsrt_texture_in(const ts_instruction *instruction, uint8_t *frame,
                                    ts_ptx_thread *thread, bool is_surface) {
    uint64_t handle = TSRT_GET(uint64_t, FORM->handle);
    const tsrt_texture *texture = tsrt_find_texture(handle, is_surface);
    if (!texture)
        tsrt_raise(thread, cudaErrorIllegalAddress,
                   "%s object %#lx, which was never created or has been destroyed",
                   is_surface ? "surface" : "texture", handle);
    return texture;
}

// NULL if there is nothing to access.
static uint8_t *find_bytes(const ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread,
                           uint32_t how) {
    const tsrt_texture *surface = tsrt_texture_in(instruction, frame, thread, true);
    if (!surface)
        return NULL;
    const tsrt_image *image = surface->levels;
    int64_t size = FORM->value_count * FORM->value_size, at[3] = {0};
    int64_t last[] = {((int64_t)image->pitch / size - 1) * size, image->size[1] - 1,
                      image->size[2] - 1};
    for (int axis = 0; axis < FORM->dimensions; axis++)
        at[axis] = TSRT_GET(int32_t, FORM->handle + 1 + FORM->has_layers + axis);
    if (FORM->has_layers)
        at[2] = TSRT_GET(uint32_t, FORM->handle + 1);
    for (int axis = 0; axis < 3; axis++) {
        if (at[axis] >= 0 && at[axis] <= last[axis])
            continue;
        if (FORM->choice == TSRT_TRAPS)
            tsrt_raise(thread, cudaErrorIllegalAddress,
                       "an access outside a surface, at byte %ld of row %ld in slice %ld", at[0],
                       at[1], at[2]);
        if (FORM->choice != TSRT_CLAMPS || last[axis] < 0)
            return NULL;
        at[axis] = at[axis] < 0 ? 0 : last[axis];
    }
    return tsrt_access_memory(thread, tsrt_texel_address(image, at[0], at[1], at[2]), size,
                              how | size);
}

void tsrt_load_from_surface(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    const uint8_t *bytes = find_bytes(instruction, frame, thread, 0);
    for (int index = 0; index < FORM->value_count; index++) {
        uint64_t value = 0;
        if (bytes)
            memcpy(&value, bytes + index * FORM->value_size, FORM->value_size);
        TSRT_PUT(index, value);
    }
}

void tsrt_store_to_surface(ts_instruction *instruction, uint8_t *frame, ts_ptx_thread *thread) {
    uint8_t *bytes = find_bytes(instruction, frame, thread, TS_ACCESS_WRITES);
    for (int index = 0; bytes && index < FORM->value_count; index++)
        memcpy(bytes + index * FORM->value_size,
               tsrt_cell(instruction, frame, FORM->values + index), FORM->value_size);
}
