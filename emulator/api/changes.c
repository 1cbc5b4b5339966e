#include "emulator/api/changes.h"

#include "emulator/checks/shadow.h"
#include "emulator/device/device.h"

#include <stdlib.h>
#include <string.h>

// What a part of one catch's bytes held before the task.
typedef struct saved_bytes {
    struct saved_bytes *next;
    ts_watched_bytes watched;
    const uint8_t *start;
    size_t size;
    uint8_t before[];
} saved_bytes;

static ts_emulator *const device = &tilescope_emulator;
static saved_bytes *oldest, **list_end = &oldest;

// Each catch is a breakpoint here, as it is in the agent.
void tilescope_bytes_changed(void);
__attribute__((noinline)) void tilescope_bytes_changed(void) {
    __asm__ volatile("" ::: "memory");
}

void tsrt_expect_change(const void *start, size_t size) {
    uint64_t address = (uint64_t)start;
    tsrt_consult_debugger();
    for (uint32_t index = 0; index < device->watched_count; index++) {
        ts_watched_bytes watched = device->watched[index];
        uint64_t first = address > watched.address ? address : watched.address;
        uint64_t end = watched.address + watched.size;
        end = address + size < end ? address + size : end;
        if (watched.is_shared || !watched.is_for_writes || first >= end)
            continue;
        saved_bytes *saved = tsrt_require(malloc(sizeof *saved + end - first));
        *saved =
            (saved_bytes){NULL, watched, (const uint8_t *)start + (first - address), end - first};
        memcpy(saved->before, saved->start, saved->size);
        *list_end = saved;
        list_end = &saved->next;
    }
}

// It takes the whole of the first element that differs, although the task may have written a part.
static ts_emulated_change describe(const saved_bytes *saved, const char *call) {
    ts_emulated_change change = {call, saved->watched.number, sizeof change.after};
    size_t same = 0;
    while (saved->before[same] == saved->start[same])
        same++;
    uint64_t offset = (uint64_t)saved->start + same - saved->watched.address;
    change.offset = offset - offset % change.size;
    if (change.size > saved->watched.size - change.offset)
        change.size = saved->watched.size - change.offset;
    const uint8_t *first = saved->start + same - (offset - change.offset);
    for (uint32_t index = 0; index < change.size; index++) {
        size_t at = first + index - saved->start;
        change.after[index] = first[index];
        change.before[index] = at < saved->size ? saved->before[at] : first[index];
    }
    return change;
}

void tsrt_report_changes(const char *call) {
    while (oldest) {
        saved_bytes *saved = oldest;
        oldest = saved->next;
        if (saved->size && memcmp(saved->before, saved->start, saved->size) != 0) {
            device->change = describe(saved, call ?: "A copy");
            tilescope_bytes_changed();
            device->change.call = NULL;
            // A batch stops once.
            for (saved_bytes *later = oldest; later; later = later->next)
                later->size = later->watched.number == saved->watched.number ? 0 : later->size;
        }
        free(saved);
    }
    list_end = &oldest;
}
