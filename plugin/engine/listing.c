#include "engine/listing.h"

#include "engine/locations.h"
#include "engine/places.h"
#include "engine/sources.h"
#include "tilescope/session.h"

#include <stdlib.h>

enum { LINES_AROUND_THREADS = 2, CODE_AROUND_THREADS = 3, AROUND_LOCATION = 8 };

// A unit while its marks are gathered.
typedef struct {
    const char *title;
    uint64_t first, last, step;
    TS_LIST(ts_listed_line) marks;
} draft;

typedef TS_LIST(draft) drafts;

// The file or the function that would list the frame. Its title is NULL when there is none.
static ts_error find_unit(bool is_code, const ts_frame *frame, draft *unit) {
    *unit = (draft){0};
    if (!is_code) {
        if (frame->line)
            *unit = (draft){frame->file, 1, UINT32_MAX, 1};
        return NULL;
    }
    uint64_t start, end;
    uint32_t step;
    ts_frames frames;
    ts_error error = ts_target->function_at(frame->pc, &start, &end, &step);
    if (error)
        return ts_except(error, TS_ERROR_NOT_FOUND);
    TS_TRY(ts_frames_at(start, &frames));
    *unit = (draft){frames.items[frames.count - 1].function ?: "??", start,
                    TS_MAX(end - step, frame->pc), step};
    return NULL;
}

static draft *draft_for(drafts *all, draft wanted) {
    TS_EACH (known, *all)
        if (known->first == wanted.first && ts_equal(known->title, wanted.title))
            return known;
    draft *added = TS_PUSH(ts_scratch, *all);
    *added = wanted;
    return added;
}

static ts_listed_line *mark_in(draft *unit, uint64_t position) {
    TS_EACH (mark, unit->marks)
        if (mark->position == position)
            return mark;
    ts_listed_line *mark = TS_PUSH(ts_scratch, unit->marks);
    mark->position = position;
    return mark;
}

// The mark is NULL when the frame has no place in such a listing.
static ts_error mark_at(drafts *all, bool is_code, const ts_frame *frame, ts_listed_line **mark) {
    draft unit;
    TS_TRY(find_unit(is_code, frame, &unit));
    uint64_t position = is_code ? frame->pc : frame->line;
    *mark = unit.title ? mark_in(draft_for(all, unit), position) : NULL;
    return NULL;
}

static ts_error mark_thread_group(drafts *all, const ts_thread_group *thread_group,
                                  ts_listing *listing) {
    uint32_t count = ts_mask_count(&thread_group->threads);
    TS_EACH (frame, thread_group->frames) {
        bool is_innermost = frame == thread_group->frames.items;
        if (listing->is_code && !is_innermost && frame[-1].depth == frame->depth)
            continue;
        ts_listed_line *mark;
        TS_TRY(mark_at(all, listing->is_code, frame, &mark));
        if (!mark) {
            listing->unplaced += is_innermost ? count : 0;
        } else if (is_innermost) {
            mark->here += count;
            mark->waiting += thread_group->status == TS_BARRIER ? count : 0;
            mark->has_focus |= thread_group->has_focus;
        } else {
            mark->calling += count;
        }
    }
    return NULL;
}

static ts_error mark_faults(drafts *all, bool is_code) {
    ts_faults faults = {0};
    if (ts_target->faults)
        TS_TRY(ts_target->faults(&faults));
    TS_EACH (fault, faults) {
        ts_frame frame;
        ts_listed_line *mark;
        if (!fault->pc)
            continue;
        TS_TRY(ts_place_of(fault->pc, &frame));
        TS_TRY(mark_at(all, is_code, &frame, &mark));
        if (mark)
            mark->has_faulted = true;
    }
    return NULL;
}

static int by_position(const void *a, const void *b) {
    return TS_ORDER(((const ts_listed_line *)a)->position, ((const ts_listed_line *)b)->position);
}

// Lists the positions within `radius` steps of a mark or, if it is not 0, of `centre`.
static void choose_lines(draft *unit, uint64_t centre, uint64_t radius, ts_listed_unit *listed) {
    TS_SORT(unit->marks, by_position);
    const ts_listed_line *mark = unit->marks.items, *end = mark + unit->marks.count;
    uint64_t next = unit->first, reach = radius * unit->step;
    TS_EACH (anchor, unit->marks) {
        if (centre && anchor->position != centre)
            continue;
        next = TS_MAX(next, anchor->position - TS_MIN(reach, anchor->position));
        for (; next <= TS_MAX(TS_MIN(anchor->position + reach, unit->last), anchor->position);
             next += unit->step) {
            while (mark < end && mark->position < next)
                mark++;
            if (next > unit->last && mark < end) // A file may be shorter than its code says.
                next = mark->position;
            *TS_PUSH(ts_scratch, listed->lines) =
                mark < end && mark->position == next ? *mark : (ts_listed_line){next};
        }
    }
}

static ts_error fill_in_code(ts_slot sample_thread, ts_listed_unit *unit) {
    if (!unit->lines.count)
        return NULL;
    uint64_t first = unit->lines.items->position;
    uint32_t count = (unit->lines.items[unit->lines.count - 1].position - first) / unit->step + 1;
    const char **texts = TS_NEW(ts_scratch, const char *, count);
    ts_error error = ts_symbols->disassemble(sample_thread, first, count, texts);
    if (error)
        return error == ts_interrupted ? error
                                       : ts_errorf("Cannot disassemble: %s. cuda-gdb needs the "
                                                   "toolkit's cuobjdump and nvdisasm beside it.",
                                                   error->message);
    TS_EACH (line, unit->lines)
        line->text = texts[(line->position - first) / unit->step];
    return NULL;
}

static uint64_t number_of(const ts_instructions *all, uint64_t address) {
    uint64_t number = 1;
    while (number < all->count && all->items[number].address <= address)
        number++;
    return number;
}

// Instructions of varying size are chosen by their numbers, as lines are.
static ts_error list_uneven_code(draft *unit, uint64_t centre, uint64_t radius,
                                 ts_listed_unit *listed) {
    ts_instructions all;
    TS_TRY(ts_target->instructions(unit->first, unit->last, &all));
    if (!all.count)
        return ts_errorf("The debugger could not disassemble this code.");
    TS_EACH (mark, unit->marks)
        mark->position = number_of(&all, mark->position);
    unit->first = unit->step = 1;
    unit->last = all.count;
    choose_lines(unit, centre ? number_of(&all, centre) : 0, radius, listed);
    TS_EACH (line, listed->lines) {
        const ts_instruction *each = &all.items[line->position - 1];
        line->size = line->position < all.count ? each[1].address - each->address : 0;
        line->text = each->text;
        line->position = each->address;
    }
    return NULL;
}

static ts_error finish_unit(const ts_grid_state *grid_state, draft *unit, uint64_t centre,
                            bool whole, ts_listing *listing) {
    ts_listed_unit *listed = TS_PUSH(ts_scratch, listing->units);
    *listed = (ts_listed_unit){unit->title, .step = unit->step};
    uint64_t radius = listing->is_code ? CODE_AROUND_THREADS : LINES_AROUND_THREADS;
    if (whole)
        radius = UINT32_MAX;
    else if (centre)
        radius = AROUND_LOCATION;
    if (listing->is_code && !unit->step)
        return list_uneven_code(unit, centre, radius, listed);
    if (listing->is_code) {
        const ts_tile *tile = grid_state->kernels.items->sample;
        choose_lines(unit, centre, radius, listed);
        return fill_in_code(ts_thread_slot(tile, ts_mask_from(&tile->live, 0)), listed);
    }
    ts_strings source = {0};
    listed->error = ts_source_lines(unit->title, &source);
    TS_TRY(ts_only_interruption(listed->error));
    unit->last = source.count;
    choose_lines(unit, centre, listed->error ? 0 : radius, listed);
    TS_EACH (line, listed->lines)
        line->text = line->position <= source.count ? source.items[line->position - 1] : NULL;
    return NULL;
}

ts_error ts_make_listing(const ts_grid_state *grid_state, const char *location, bool whole,
                         ts_listing *listing) {
    drafts all = {0};
    uint64_t centre = 0;
    if (*location) {
        ts_addresses addresses;
        ts_named_line named;
        ts_frames frames;
        TS_TRY(ts_resolve_location(location, &named, &addresses));
        TS_TRY(ts_frames_at(*addresses.items, &frames));
        ts_frame frame = *frames.items;
        TS_EACH (caller, frames)
            if (named.line && caller->line == named.line)
                frame = *caller;
        ts_listed_line *mark;
        TS_TRY(mark_at(&all, listing->is_code, &frame, &mark));
        if (!mark)
            return ts_errorf("That location has no line information. Build with -G or -lineinfo.");
        centre = mark->position;
    }
    TS_EACH (thread_group, grid_state->thread_groups)
        TS_TRY(mark_thread_group(&all, thread_group, listing));
    TS_TRY(mark_faults(&all, listing->is_code));
    TS_EACH (unit, all)
        if (!centre || unit == all.items)
            TS_TRY(finish_unit(grid_state, unit, centre, whole, listing));
    return NULL;
}
