// A gate only narrows, so each thread that it has caught is tested again here. One access can cover
// several elements, as a vector store does. A condition on `$value` is then tested for each in
// turn, and the first for which it holds is the one that is shown.
//
// A catch is for what happens once, so a thread in which the condition is unknown does stop.
#include "engine/catches.h"

#include "engine/array_source.h"
#include "engine/places.h"
#include "gates/accesses.h"
#include "model/names.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

typedef struct {
    const ts_caught_thread *caught;
    // The watched bytes that it touches and that are still to be tested, as offsets into them.
    uint64_t offset, end;
} candidate;

// The condition, compiled for one type of `$value`.
typedef struct {
    const ts_type *type;
    ts_expression *where;
} typed_condition;

// One catch at this stop.
typedef struct {
    ts_tile_breakpoint *breakpoint;
    ts_catch_bytes bytes;
    TS_LIST(typed_condition) conditions;
    candidate candidates[TS_TILE_THREADS]; // Of the tile that is being tested.
} catch_test;

static ts_access access_of(const ts_caught_thread *caught) {
    return caught->access ? *caught->access : ts_access_of(caught->site, caught->record);
}

static bool find_overlap(const ts_catch_bytes *bytes, candidate *found) {
    ts_access access = access_of(found->caught);
    uint64_t low = TS_MAX(access.place.address, bytes->address);
    uint64_t high = TS_MIN(access.place.address + access.size, bytes->address + bytes->size);
    found->offset = low - bytes->address;
    found->end = high - bytes->address;
    return low < high && access.place.is_shared == (bytes->space == TS_SHARED);
}

static bool is_of_kind(const catch_test *test, candidate *found) {
    const ts_site *site = found->caught->site;
    ts_gate_kind kind = test->breakpoint->kind;
    if (ts_is_access_catch(test->breakpoint))
        return site->kind == (kind == TS_GATE_WRITE ? TS_SITE_WRITE : TS_SITE_READ) &&
               find_overlap(&test->bytes, found);
    return site->kind == TS_SITE_FLOAT &&
           ts_read_float_event(site, found->caught->record, kind == TS_GATE_NAN,
                               &(ts_float_event){0});
}

static ts_error read_bytes(const ts_caught_thread *caught, ts_access_place from, uint64_t offset,
                           uint8_t *into, uint32_t size, const char **missing) {
    ts_source source = {.owner = {caught->tile, caught->thread},
                        .space = from.is_shared ? TS_SHARED : TS_GLOBAL,
                        .address = from.address};
    return ts_read_elements(&source, offset, into, size, missing);
}

// Puts the new value of `size` bytes, at this offset in the access, into `into`.
static ts_error predict(const ts_caught_thread *caught, const ts_access *access, uint64_t offset,
                        uint32_t size, uint8_t *into, const char **missing) {
    uint8_t old[TS_MOST_ACCESS_BYTES] = {0}, written[TS_MOST_ACCESS_BYTES];
    *missing = NULL;
    if (access->effect == TS_ACCESS_COPY) {
        uint64_t copied = TS_MIN(size, access->source_size - TS_MIN(offset, access->source_size));
        memset(into, 0, size);
        return copied ? read_bytes(caught, access->source, offset, into, copied, missing) : NULL;
    }
    bool fits = access->size <= TS_MOST_ACCESS_BYTES;
    if (access->effect == TS_ACCESS_ATOMIC && access->is_in_other_tile)
        *missing = "in another tile";
    else if (access->effect == TS_ACCESS_ATOMIC && fits)
        TS_TRY(read_bytes(caught, access->place, 0, old, access->size, missing));
    if (fits && ts_bytes_after(access, old, written))
        memcpy(into, written + offset, size);
    else
        *missing = "not known for this instruction";
    return NULL;
}

static ts_value value_of(const ts_type *type, const uint8_t *bytes, const char *missing) {
    return missing ? ts_unavailable(missing) : ts_value_at(type, bytes);
}

// Of the candidate's first element. The thread stands just before its access.
static ts_error read_values(const catch_test *test, const candidate *which, ts_value *before,
                            ts_value *after) {
    ts_access access = access_of(which->caught);
    ts_catch_element element = ts_element_at(&test->bytes, which->offset);
    ts_access_place place = {access.place.is_shared, test->bytes.address + element.offset};
    uint32_t size = element.type->size;
    uint8_t bytes[sizeof(uint64_t)] = {0};
    const char *unread = access.is_in_other_tile ? "in another tile" : NULL, *unknown = NULL;
    if (!unread)
        TS_TRY(read_bytes(which->caught, place, 0, bytes, size, &unread));
    *before = *after = value_of(element.type, bytes, unread);
    if (which->caught->earlier) {
        uint64_t offset = place.address - access.place.address;
        bool is_kept =
            offset < which->caught->earlier_size && size <= which->caught->earlier_size - offset;
        *before = is_kept ? ts_value_at(element.type, which->caught->earlier + offset)
                          : ts_unavailable("not kept");
        *after = access.effect == TS_ACCESS_READ && is_kept ? *before : *after;
        return NULL;
    }
    if (access.effect == TS_ACCESS_READ)
        return NULL;
    uint64_t low = TS_MAX(place.address, access.place.address);
    uint64_t high = TS_MIN(place.address + size, access.place.address + access.size);
    TS_TRY(predict(which->caught, &access, low - access.place.address, high - low,
                   bytes + (low - place.address), &unknown));
    *after = value_of(element.type, bytes, unknown ?: high - low < size ? unread : NULL);
    return NULL;
}

static ts_error condition_for(catch_test *test, const ts_type *type, ts_expression **where) {
    const ts_selector *selector = &test->breakpoint->selector;
    TS_EACH (each, test->conditions)
        if (each->type == type) {
            *where = each->where;
            return NULL;
        }
    TS_TRY(ts_expression_create(selector->where, selector->function, where));
    (*where)->bound.type = type;
    *TS_PUSH(ts_scratch, test->conditions) = (typed_condition){type, *where};
    return NULL;
}

// Leaves the threads in which it is true or unknown.
static ts_error filter(ts_expression *where, ts_match *match, ts_mask *threads, ts_mask *unknown) {
    ts_mask undecided;
    TS_TRY(ts_filter(where, match->tile, threads, &undecided));
    if (!ts_mask_empty(&undecided) && ts_mask_empty(unknown))
        ts_add_remark(&match->remark, ts_format("Its condition could not be evaluated (%s).",
                                                ts_fit(where->undecided_reason, 200)));
    *unknown = ts_mask_or(unknown, &undecided);
    *threads = ts_mask_or(threads, &undecided);
    return NULL;
}

// Tests the next element of those pending threads in which it has the same type as in the first.
static ts_error test_next_elements(catch_test *test, ts_match *match, ts_mask *pending,
                                   ts_mask *unknown) {
    const candidate *first = &test->candidates[ts_mask_from(pending, 0)];
    const ts_type *type = ts_element_at(&test->bytes, first->offset).type;
    ts_expression *where;
    ts_column values;
    ts_mask tested = {0};
    TS_EACH_THREAD (thread, pending) {
        ts_value before, after;
        if (ts_element_at(&test->bytes, test->candidates[thread].offset).type != type)
            continue;
        TS_TRY(read_values(test, &test->candidates[thread], &before, &after));
        values.bits[thread] = after.type ? after.bits : 0;
        values.missing[thread] = after.type ? NULL : after.reason;
        ts_mask_add(&tested, thread);
    }
    TS_TRY(condition_for(test, type, &where));
    where->bound.values = &values;
    ts_mask passed = tested;
    ts_error error = filter(where, match, &passed, unknown);
    where->bound.values = NULL;
    TS_TRY(error);
    match->threads = ts_mask_or(&match->threads, &passed);
    *pending = ts_mask_without(pending, &passed);
    tested = ts_mask_without(&tested, &passed);
    TS_EACH_THREAD (thread, &tested) {
        candidate *each = &test->candidates[thread];
        each->offset = ts_element_at(&test->bytes, each->offset).offset + type->size;
        if (each->offset >= each->end)
            ts_mask_remove(pending, thread);
    }
    return NULL;
}

static ts_error apply_condition(catch_test *test, ts_match *match) {
    ts_mask unknown = {0}, pending = match->threads;
    if (!ts_is_access_catch(test->breakpoint) ||
        !strstr(test->breakpoint->selector.where, "$value")) {
        ts_expression *where;
        TS_TRY(condition_for(test, NULL, &where));
        return filter(where, match, &match->threads, &unknown);
    }
    match->threads = (ts_mask){0};
    while (!ts_mask_empty(&pending))
        TS_TRY(test_next_elements(test, match, &pending, &unknown));
    return NULL;
}

static ts_error describe_access(const catch_test *test, const candidate *which,
                                ts_catch_event *event) {
    ts_access access = access_of(which->caught);
    event->element = ts_element_name(&test->bytes, which->offset);
    event->instruction = access.operation;
    event->space = test->bytes.space;
    event->address = test->bytes.address + ts_element_at(&test->bytes, which->offset).offset;
    if (access.is_approximate)
        ts_add_remark(&event->remark, "Only the bounds of this access are known, so it may leave "
                                      "that element alone.");
    if (which->caught->earlier)
        ts_add_remark(&event->remark, "The emulator has already carried this instruction out.");
    if (access.is_in_other_tile && which->caught->access)
        ts_add_remark(&event->remark, "The memory is that of another tile of the cluster.");
    else if (access.is_in_other_tile)
        ts_add_remark(
            &event->remark,
            ts_format("The memory may be that of the cluster's tile of rank %u.", access.rank));
    return read_values(test, which, &event->before, &event->after);
}

// The innermost line outside the headers of libraries, or else the innermost of all.
static ts_error find_users_place(const ts_caught_thread *caught, ts_frame *place) {
    ts_call_stack calls;
    ts_frames stack;
    TS_TRY(ts_target->call_stack(caught->tile, caught->thread, &calls));
    TS_TRY(ts_stack_at(*calls.pc, calls.pc + 1, calls.count - 1, &stack));
    *place = *stack.items;
    TS_EACH (frame, stack)
        if (ts_nearness_to_user(frame) > ts_nearness_to_user(place))
            *place = *frame;
    // The compiler may have put the trap among the code of another line.
    ts_frame site = *place;
    site.file = caught->site->file;
    site.line = caught->site->line;
    if (site.file && site.line && ts_nearness_to_user(&site) >= ts_nearness_to_user(place))
        *place = site;
    return NULL;
}

static ts_error describe(const catch_test *test, ts_match *match) {
    const candidate *first = &test->candidates[ts_mask_from(&match->threads, 0)];
    const ts_caught_thread *caught = first->caught;
    ts_catch_event *event = TS_NEW(ts_scratch, ts_catch_event, 1);
    *event = (ts_catch_event){match->number, test->breakpoint->kind,
                              .thread = {caught->tile, caught->thread}, .remark = match->remark};
    match->pc = ts_thread_pc(caught->tile, caught->thread);
    match->event = event;
    TS_TRY(ts_describe_launch(caught->tile, &event->launch));
    TS_TRY(find_users_place(caught, &event->place));
    if (ts_is_access_catch(test->breakpoint))
        return describe_access(test, first, event);
    ts_read_float_event(caught->site, caught->record, event->kind == TS_GATE_NAN,
                        &event->arithmetic);
    return NULL;
}

// The threads are those of one tile.
static ts_error match_tile(catch_test *test, ts_caught_threads threads, ts_match *match) {
    ts_tile_breakpoint *breakpoint = test->breakpoint;
    *match = (ts_match){breakpoint->number, breakpoint, threads.items->tile};
    ts_launch_facts launch;
    TS_TRY(ts_describe_launch(match->tile, &launch));
    if (test->bytes.kernel && !ts_names_kernel(test->bytes.kernel, launch))
        return NULL;
    TS_EACH (caught, threads) {
        if (caught->number != match->number || ts_mask_has(&match->threads, caught->thread))
            continue;
        test->candidates[caught->thread] = (candidate){caught};
        if (is_of_kind(test, &test->candidates[caught->thread]))
            ts_mask_add(&match->threads, caught->thread);
    }
    if (!ts_mask_empty(&match->threads))
        TS_TRY(ts_narrow_match(match));
    if (breakpoint->selector.where && !ts_mask_empty(&match->threads))
        TS_TRY(apply_condition(test, match));
    return NULL;
}

static ts_error match_catch(ts_tile_breakpoint *breakpoint, const ts_caught_threads *all,
                            ts_match_handler *handler, void *context) {
    catch_test *test = TS_NEW(ts_scratch, catch_test, 1);
    test->breakpoint = breakpoint;
    if (ts_is_access_catch(breakpoint))
        TS_TRY(ts_bytes_of(breakpoint, &test->bytes));
    for (size_t first = 0, count; first < all->count; first += count) {
        for (count = 1; first + count < all->count; count++)
            if (all->items[first + count].tile != all->items[first].tile)
                break;
        ts_match match;
        TS_TRY(match_tile(test, (ts_caught_threads){all->items + first, count}, &match));
        if (ts_mask_empty(&match.threads))
            continue;
        TS_TRY(describe(test, &match));
        if (ts_target->note_match)
            ts_target->note_match(match.tile, &match.threads);
        ts_counts_of(breakpoint)->matches += ts_mask_count(&match.threads);
        TS_TRY(handler(&match, context));
    }
    return NULL;
}

ts_error ts_match_catches(ts_match_handler *handler, void *context, bool *were_any) {
    ts_caught_threads all = {0};
    ts_requests requests = {0};
    if (ts_target->caught)
        TS_TRY(ts_target->caught(&all));
    *were_any = all.count;
    if (all.count)
        TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests) {
        ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(request->number);
        if (request->is_enabled && ts_is_catch(breakpoint))
            TS_TRY(ts_explain(match_catch(breakpoint, &all, handler, context),
                              "Catch %d: ", request->number));
    }
    return NULL;
}
