// With the race detector, a guard closes the pages of managed, pinned or registered memory while
// the host has not waited for the operations that touched them.
#pragma once

#include "emulator/checks/access.h"

#pragma GCC visibility push(hidden)

enum { TSRT_HOST_PAGE = 4096 };

// The addresses from `first` to just before `end`.
typedef struct {
    uint64_t first, end;
} tsrt_range;

static inline tsrt_range tsrt_pages_around(uint64_t address, size_t size) {
    return (tsrt_range){address & -TSRT_HOST_PAGE,
                        (address + size + TSRT_HOST_PAGE - 1) & -TSRT_HOST_PAGE};
}

// For the runtime, which holds tsrt_api_lock. They do the work of protection.h for such memory.
void tsrt_open_guard(tsrt_area *area, const uint8_t *start, size_t size);
void tsrt_close_guards(bool has_unfinished_launch);
void tsrt_reopen_guards(void);
// Opens the areas that the host has waited for.
void tsrt_open_awaited(void);
// The area is being freed.
void tsrt_remove_guard(tsrt_area *area);

// For any thread.

// Counts the times that a whole area has been opened.
extern _Atomic uint64_t tsrt_guard_openings;
// The area whose guard has this address, also if it has just been opened. Else NULL.
tsrt_area *tsrt_guarded_area_at(uint64_t address);
// Calls it for each area that has closed pages in the range. It may change the guards.
void tsrt_each_guarded_area(tsrt_range range, void (*visit)(tsrt_area *area, void *context),
                            void *context);
bool tsrt_is_guarded(tsrt_range range);
// Lets the host at the guarded ones of these pages, as mprotect would. False if the system refuses.
bool tsrt_allow_host(tsrt_range pages, int access);
void tsrt_forbid_host(tsrt_range pages);
// Forbids them when the program's next call of CUDA returns.
void tsrt_forbid_host_later(tsrt_range pages);

// Until it is released, these pages stay open whatever other threads do. NULL is no hold.
tsrt_range *tsrt_hold_open(tsrt_range pages);
void tsrt_release_hold(tsrt_range *hold);

#pragma GCC visibility pop
