// What a texture gives at a point.
#pragma once

#include "emulator/instructions/executor.h"
#include "emulator/textures/objects.h"

typedef struct {
    const tsrt_texture *texture;
    ts_ptx_thread *thread;
    int dimensions;
    float at[3];
    int32_t offsets[3];
    uint32_t layer; // With a cube's face.
    bool is_cube;
} tsrt_lookup;

// The bits of its four channels.
typedef struct {
    uint32_t channels[4];
} tsrt_texel;

// Turns a direction into a point on a face, and the number of a cube into that of the face.
void tsrt_project_on_cube(tsrt_lookup *lookup);
tsrt_texel tsrt_sample(const tsrt_lookup *lookup, float level);
// For coordinates that are whole numbers, which it takes from the offsets. Outside it gives zeros.
tsrt_texel tsrt_fetch(const tsrt_lookup *lookup, uint32_t level);
// One channel of each of the four texels that filtering would use.
tsrt_texel tsrt_gather(const tsrt_lookup *lookup, int channel);
