// What -fsanitize=thread makes the compiler call before each access, and the library calls that
// stand for one.
#include "emulator/checks/detector.h"

#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

// What follows once an access has been admitted to its area.
static inline __attribute__((always_inline)) void observe(ts_fiber *thread, tsrt_area *area,
                                                          const void *address, size_t size,
                                                          size_t alignment, tsrt_access_kind kind,
                                                          const void *caller) {
    if (kind == TSRT_WRITE)
        tsrt_progress++;
    if (kind == TSRT_VOLATILE_READ)
        tsrt_poll(TS_POLLS_MEMORY, caller);
    if (kind != TSRT_VOLATILE_WRITE && !(tsrt_detects_races() && area->writable))
        return;
    tsrt_access access = {(uint8_t *)address, size, kind, size > alignment, caller};
    bool is_watched = tsrt_detects_races() && tsrt_detect(thread, area, &access);
    if (kind == TSRT_VOLATILE_WRITE && !is_watched) {
        tsrt_watch_store(thread, area, &access, 0, NULL);
        tsrt_yield();
    }
}

// It is not inlined, so that the hooks need save no registers for it.
__attribute__((noinline)) bool tsrt_check(ts_fiber *thread, const void *address, size_t size,
                                          size_t alignment, tsrt_access_kind kind,
                                          const void *caller) {
    if (tsrt_is_local(thread, address))
        return true;
    tsrt_area *area = tsrt_admit(thread, address, size, alignment, kind >= TSRT_WRITE, caller);
    if (area)
        observe(thread, area, address, size, alignment, kind, caller);
    return area;
}

static inline __attribute__((always_inline)) void check(ts_fiber *thread, const void *address,
                                                        size_t size, size_t alignment,
                                                        tsrt_access_kind kind, const void *caller) {
    if (tsrt_is_local(thread, address))
        return;
    tsrt_area *area =
        tsrt_admit_quickly(thread, address, size, alignment, kind >= TSRT_WRITE, caller);
    if (area)
        observe(thread, area, address, size, alignment, kind, caller);
    else
        tsrt_check(thread, address, size, alignment, kind, caller);
}

void __tsan_init(void) {}

#define HOOKS(prefix, size, alignment)                                                             \
    void __tsan_##prefix##read##size(void *address) {                                              \
        if (tsrt_on_device())                                                                      \
            check(tsrt_thread(), address, size, alignment, TSRT_READ, CALLER);                     \
    }                                                                                              \
    void __tsan_##prefix##write##size(void *address) {                                             \
        if (tsrt_on_device())                                                                      \
            check(tsrt_thread(), address, size, alignment, TSRT_WRITE, CALLER);                    \
    }                                                                                              \
    void __tsan_##prefix##volatile_read##size(void *address) {                                     \
        if (tsrt_on_device())                                                                      \
            check(tsrt_thread(), address, size, alignment, TSRT_VOLATILE_READ, CALLER);            \
    }                                                                                              \
    void __tsan_##prefix##volatile_write##size(void *address) {                                    \
        if (tsrt_on_device())                                                                      \
            check(tsrt_thread(), address, size, alignment, TSRT_VOLATILE_WRITE, CALLER);           \
    }

HOOKS(, 1, 1)
HOOKS(, 2, 2)
HOOKS(, 4, 4)
HOOKS(, 8, 8)
HOOKS(, 16, 8) // A pair of doubles comes here too.
HOOKS(unaligned_, 2, 1)
HOOKS(unaligned_, 4, 1)
HOOKS(unaligned_, 8, 1)
HOOKS(unaligned_, 16, 1)

static inline bool check_range(const void *address, size_t size, tsrt_access_kind kind,
                               const void *caller) {
    return !tsrt_on_device() || !size || tsrt_is_local(tsrt_thread(), address) ||
           tsrt_check(tsrt_thread(), address, size, 1, kind, caller);
}

void __tsan_read_range(void *address, size_t size) {
    check_range(address, size, TSRT_READ, CALLER);
}

void __tsan_write_range(void *address, size_t size) {
    check_range(address, size, TSRT_WRITE, CALLER);
}

void __tsan_vptr_read(void **pointer) {
    check_range(pointer, sizeof *pointer, TSRT_READ, CALLER);
}

void __tsan_vptr_update(void **pointer, void *table) {
    (void)table;
    check_range(pointer, sizeof *pointer, TSRT_WRITE, CALLER);
}

void __tsan_func_entry(void *caller) {
    (void)caller;
}

void __tsan_func_exit(void) {}

void *__ts_memmove(void *to, const void *from, size_t size) {
    const uint8_t *caller = CALLER;
    if (check_range(from, size, TSRT_READ, caller) && check_range(to, size, TSRT_WRITE, caller))
        memmove(to, from, size);
    return to;
}

void *__ts_memset(void *to, int byte, size_t size) {
    return check_range(to, size, TSRT_WRITE, CALLER) ? memset(to, byte, size) : to;
}

// Newer compilers call the last three.
void *__ts_memcpy(void *, const void *, size_t) __attribute__((alias("__ts_memmove")));
void *__tsan_memcpy(void *, const void *, size_t) __attribute__((alias("__ts_memmove")));
void *__tsan_memmove(void *, const void *, size_t) __attribute__((alias("__ts_memmove")));
void *__tsan_memset(void *, int, size_t) __attribute__((alias("__ts_memset")));

void *__ts_malloc(size_t size) {
    return tsrt_on_device() ? tsrt_allocate(TSRT_HEAP, size) : malloc(size);
}

void __ts_free(void *pointer) {
    if (tsrt_on_device())
        tsrt_free_on_device(tsrt_thread(), pointer);
    else
        free(pointer);
}
