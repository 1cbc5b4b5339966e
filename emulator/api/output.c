#include "emulator/api/output.h"

#include "emulator/api/calls.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD_IN_ORDER = 1 << 20, MOST_HELD = 64 << 20 };

typedef struct {
    char *text;
    size_t size, arrival;
    uint64_t order;
} piece;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static piece *pieces;
static size_t count, room, held_bytes;

static int by_order(const void *first, const void *second) {
    const piece *a = first, *b = second;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

void tsrt_flush_output(void) {
    pthread_mutex_lock(&lock);
    if (count)
        qsort(pieces, count, sizeof *pieces, by_order);
    for (size_t index = 0; index < count; index++) {
        fwrite(pieces[index].text, 1, pieces[index].size, stdout);
        free(pieces[index].text);
    }
    if (count)
        fflush(stdout);
    count = held_bytes = 0;
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void flush_at_exit(void) {
    atexit(tsrt_flush_output);
}

void tsrt_hold_output(char *text, size_t size, uint64_t order) {
    pthread_mutex_lock(&lock);
    if (count == room)
        pieces = tsrt_resize(pieces, room = 2 * room + 16, sizeof *pieces);
    pieces[count] = (piece){text, size, count, order};
    count++;
    held_bytes += size + 1;
    bool is_full = held_bytes > (order ? MOST_HELD : MOST_HELD_IN_ORDER);
    pthread_mutex_unlock(&lock);
    // Someone who steps over a printf wants to see it.
    if (is_full || tilescope_emulator.is_debugged)
        tsrt_flush_output();
}
