#include "engine/array_reads.h"

#include "model/value.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_READ = 256 * 1024, PAGE = 4096, MOST_SORTED = 1 << 20 };
enum { TF32_BITS_OF_SECOND_BYTE = 0xe0 };

typedef struct {
    int64_t bit;
    uint64_t index;
} place;

typedef struct {
    const ts_part_request *request;
    place *places; // By address. NULL where the elements' own order is that already.
} reading;

TS_DEFINE_PART(uint8_t *, buffer, ts_this_entry())

static place place_of(const ts_part_request *request, uint64_t index) {
    uint64_t position[TS_MAX_RANK], linear = 0;
    ts_slice_position(request->slice, request->part, index, position);
    if (request->source->tensor)
        return (place){ts_tensor_bit(request->source->tensor, position, request->element.bits),
                       index};
    for (uint32_t axis = 0; axis < request->whole->rank; axis++)
        linear = linear * request->whole->extent[axis] + position[axis];
    return (place){(int64_t)(linear * request->element.bits), index};
}

static place nth(const reading *job, uint64_t number) {
    return job->places ? job->places[number] : place_of(job->request, number);
}

static void unpack(const reading *job, uint64_t first, uint64_t last, int64_t offset) {
    ts_element element = job->request->element;
    for (uint64_t number = first; number <= last; number++) {
        place at = nth(job, number);
        uint8_t *into = job->request->bytes + at.index * element.type->size;
        memcpy(into, *buffer() + ((at.bit >> 3) - offset), element.type->size);
        if (job->request->source->is_tf32 && element.type->kind == TS_FLOAT)
            into[0] = 0, into[1] &= TF32_BITS_OF_SECOND_BYTE;
        if (element.bits < 8)
            *into = ts_extend(*into >> (at.bit & 7), element.bits, element.type->is_signed);
    }
}

// Reads a run of elements in one call if it can, else in halves. A short run with both its ends
// missing is taken to be missing throughout.
static ts_error read_run(const reading *job, uint64_t first, uint64_t last) {
    const ts_source *source = job->request->source;
    int64_t offset = nth(job, first).bit >> 3;
    uint64_t size = (nth(job, last).bit >> 3) - offset + job->request->element.type->size;
    if (size <= LARGEST_READ) {
        TS_TRY(ts_host->check_interrupt());
        const char *missing;
        TS_TRY(ts_read_elements(source, offset, *buffer(), size, &missing));
        if (!missing) {
            unpack(job, first, last, offset);
            return NULL;
        }
        bool may_have_some = first != last && !source->missing;
        if (may_have_some && size <= PAGE) {
            TS_TRY(ts_can_read_byte(source, offset, &may_have_some));
            if (!may_have_some)
                TS_TRY(ts_can_read_byte(source, offset + size - 1, &may_have_some));
        }
        if (!may_have_some) {
            for (uint64_t number = first; number <= last; number++)
                job->request->missing[nth(job, number).index] = missing;
            return NULL;
        }
    }
    uint64_t middle = first + (last - first) / 2;
    TS_TRY(read_run(job, first, middle));
    return read_run(job, middle + 1, last);
}

static int by_bit(const void *a, const void *b) {
    return TS_ORDER(((const place *)a)->bit, ((const place *)b)->bit);
}

ts_error ts_read_part(const ts_part_request *request) {
    uint64_t count = ts_shape_volume(request->part);
    reading job = {request};
    if (!*buffer())
        *buffer() = ts_alloc(ts_scratch, LARGEST_READ, 1);
    if (!request->source->tensor)
        return read_run(&job, 0, count - 1);
    ts_arena *arena = ts_arena_child(ts_scratch);
    job.places = TS_NEW(arena, place, TS_MIN(count, MOST_SORTED));
    for (uint64_t done = 0, step; done < count; done += step) {
        step = TS_MIN(count - done, MOST_SORTED);
        for (uint64_t number = 0; number < step; number++)
            job.places[number] = place_of(request, done + number);
        qsort(job.places, step, sizeof *job.places, by_bit);
        TS_TRY(read_run(&job, 0, step - 1));
    }
    ts_arena_clear(arena);
    return NULL;
}
