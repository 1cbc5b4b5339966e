#pragma once

#include "emulator/instructions/executor.h"
#include "emulator/textures/objects.h"

// The `details` of all texture and surface instructions.
typedef struct {
    uint8_t dimensions;
    bool has_layers, is_cube;
    uint8_t handle; // Its cell. The layer, if there is one, and the coordinates follow it.
    uint8_t values, value_count, value_size; // The cells that are read or written.
    uint8_t offsets, detail;                 // Their first cells, or 0.
    uint8_t choice;
    bool has_whole_coordinates, reports_residency;
} tsrt_texture_form;

// NULL after a fault.
const tsrt_texture *tsrt_texture_in(const ts_instruction *instruction, uint8_t *frame,
                                    ts_ptx_thread *thread, bool is_surface);

// For these, `choice` says what happens outside the surface.
enum { TSRT_TRAPS, TSRT_CLAMPS, TSRT_GIVES_ZERO };
ts_instruction_function tsrt_load_from_surface, tsrt_store_to_surface;
