// Small allocations share a chunk, so that one system call serves them all, and so that thousands
// of them do not use up the mappings that a process may have.
//
// To open and close a chunk takes longer than a small launch. So once a program has spent more than
// a small share of its time on that, chunks stay open until it has caught up, or until it waits.
#include "emulator/checks/chunks.h"

#include "emulator/device/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

enum { PAGE = 4096, LARGE_PAGE = 2 << 20, SHARED_SIZE = 1 << 20, ACCESS = PROT_READ | PROT_WRITE };
enum { FREE_CLOSINGS = 1000, USUAL_SHARE = 100, SHARE_FOR_WAITS = 4 };

struct tsrt_chunk {
    uint8_t *start;
    size_t size, used, blocks;
    _Atomic bool is_open;
    bool is_listed, is_adopted;
    LIST_ENTRY(tsrt_chunk) links;
};

// Any core may open one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tsrt_chunk) in_use;
static tsrt_chunk *filling;
static uint64_t closings, counted_since, microseconds_spent;

static void note_open(tsrt_chunk *chunk) {
    if (!chunk->is_listed)
        LIST_INSERT_HEAD(&in_use, chunk, links);
    chunk->is_open = chunk->is_listed = true;
}

static void unlist(tsrt_chunk *chunk) {
    if (chunk->is_listed)
        LIST_REMOVE(chunk, links);
    chunk->is_listed = false;
}

static tsrt_chunk *add(uint8_t *start, size_t size, bool is_adopted) {
    tsrt_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return NULL;
    *chunk = (tsrt_chunk){start, size, .blocks = is_adopted, .is_adopted = is_adopted};
    note_open(chunk);
    return chunk;
}

static tsrt_chunk *map(size_t size) {
    // Large pages are far quicker to close, and here their waste at the ends is slight.
    bool is_huge = size >= 8 * (size_t)LARGE_PAGE;
    size += is_huge ? -size % LARGE_PAGE : 0;
    uint8_t *start = mmap(NULL, size, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (is_huge)
        madvise(start, size, MADV_HUGEPAGE);
    tsrt_chunk *chunk = add(start, size, false);
    if (!chunk)
        munmap(start, size);
    return chunk;
}

uint8_t *tsrt_take_block(size_t size, tsrt_chunk **chunk) {
    pthread_mutex_lock(&lock);
    bool is_large = size > SHARED_SIZE;
    if (!is_large && (!filling || size > filling->size - filling->used))
        filling = map(SHARED_SIZE);
    tsrt_chunk *own = *chunk = is_large ? map(size) : filling;
    uint8_t *block = own ? own->start + own->used : NULL;
    if (own) {
        own->used += size;
        own->blocks++;
    }
    pthread_mutex_unlock(&lock);
    if (own)
        tsrt_open_chunk(own);
    return block;
}

tsrt_chunk *tsrt_adopt_pages(uint8_t *start, size_t size) {
    size_t before = (uintptr_t)start % PAGE;
    pthread_mutex_lock(&lock);
    tsrt_chunk *chunk = add(start - before, size + before, true);
    pthread_mutex_unlock(&lock);
    return chunk;
}

void tsrt_return_block(tsrt_chunk *chunk, uint8_t *block, size_t size) {
    size_t before = -(uintptr_t)block % PAGE;
    pthread_mutex_lock(&lock);
    if (!--chunk->blocks) {
        unlist(chunk);
        filling = filling == chunk ? NULL : filling;
        if (!chunk->is_adopted)
            munmap(chunk->start, chunk->size);
        free(chunk);
    } else if (size >= before + PAGE) {
        madvise(block + before, (size - before) / PAGE * PAGE, MADV_DONTNEED);
    }
    pthread_mutex_unlock(&lock);
}

static bool protect(const tsrt_chunk *chunk, int access) {
    uint64_t began = tsrt_microseconds();
    bool is_done = !mprotect(chunk->start, chunk->size, access);
    microseconds_spent += tsrt_microseconds() - began;
    return is_done;
}

bool tsrt_open_chunk(tsrt_chunk *chunk) {
    if (chunk->is_open)
        return false;
    pthread_mutex_lock(&lock);
    if (!protect(chunk, ACCESS))
        tsrt_die("The host has run out of memory.");
    note_open(chunk);
    pthread_mutex_unlock(&lock);
    return true;
}

static bool has_time_to_close(bool after_wait) {
    if (closings <= FREE_CLOSINGS || tilescope_emulator.is_debugged) {
        counted_since = tsrt_microseconds();
        microseconds_spent = 0;
        return true;
    }
    // Only a chunk with many small pages is so slow that some waits must be spared too.
    enum { SLOW_MICROSECONDS = 20, LEAST_MICROSECONDS = 100000 };
    uint64_t elapsed = tsrt_microseconds() - counted_since;
    if (!after_wait)
        return microseconds_spent <= elapsed / USUAL_SHARE;
    return microseconds_spent <=
           LEAST_MICROSECONDS + closings * SLOW_MICROSECONDS + elapsed / SHARE_FOR_WAITS;
}

void tsrt_close_chunks(bool after_wait, bool keeps_list) {
    if (LIST_EMPTY(&in_use) || !has_time_to_close(after_wait))
        return;
    closings++;
    pthread_mutex_lock(&lock);
    for (tsrt_chunk *next, *each = LIST_FIRST(&in_use); each; each = next) {
        next = LIST_NEXT(each, links);
        if (each->is_open)
            protect(each, PROT_NONE);
        each->is_open = false;
        if (!keeps_list)
            unlist(each);
    }
    pthread_mutex_unlock(&lock);
}

void tsrt_reopen_chunks(void) {
    for (tsrt_chunk *each = LIST_FIRST(&in_use); each; each = LIST_NEXT(each, links))
        tsrt_open_chunk(each);
}
