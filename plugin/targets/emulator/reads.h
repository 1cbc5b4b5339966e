// Variables, registers and memory, as each emulated thread would see them.
#pragma once

#include "targets/emulator/snapshot.h"

extern const char *const emu_register_names[];

ts_error emu_locate(const ts_variable *variable, const ts_tile *tile, uint32_t sample_thread,
                    uint32_t depth, ts_location *location);
ts_error emu_locate_register(const char *name, ts_location *location);
ts_error emu_read_variable(const ts_location *location, const ts_tile *tile, const ts_mask *threads,
                           ts_column *column);
ts_error emu_gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                    ts_column *addresses, uint64_t size, uint8_t *into);
ts_error emu_read_memory(ts_slot slot, ts_space space, uint64_t address, void *into, uint32_t size);
ts_error emu_survey(const ts_tile *tile, uint32_t thread, ts_space space, uint64_t address,
                    bool is_extern, ts_survey *answer);
