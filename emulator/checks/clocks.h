// Vector clocks: immutable maps from a key to a time, which share what they have in common. So
// handing a clock of a million threads through a lock costs about as much as handing on one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// 0 is the empty clock.
typedef uint32_t tsrt_clock;

// 0 for a key that it lacks.
uint32_t tsrt_clock_time(tsrt_clock clock, uint64_t key);
// Each key with the later of its two times.
tsrt_clock tsrt_clock_join(tsrt_clock a, tsrt_clock b);
tsrt_clock tsrt_clock_with(tsrt_clock clock, uint64_t key, uint32_t time);

size_t tsrt_clock_nodes(void);
// Frees every clock but those that `keep_all` passes to tsrt_clock_keep, and drops from those the
// keys that no longer matter.
void tsrt_clocks_collect(void (*keep_all)(void), bool (*matters)(uint64_t key));
void tsrt_clock_keep(tsrt_clock *clock);
