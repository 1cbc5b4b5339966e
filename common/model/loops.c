// A loop is a head, and the instructions up to the last branch back to it that can reach it again.
//
// Each cell is first taken to be unchanged at the head. Values are then carried through the body,
// each named by the instruction that made it, so that a copy of a copy is still the same value. A
// cell that comes back to the head with another value does change, and so does all that is computed
// from it. Where paths join with different values, the result changes as much as the branches that
// chose between them. This is repeated until nothing more changes.
#include "model/loops.h"

#include <string.h>

typedef struct {
    uint32_t maker; // Twice an instruction's index, plus 1 for the join in front of it.
    uint16_t cell;
    uint8_t change;
} value;

typedef struct {
    ts_change path; // The greatest among the branches since the head.
    value cells[];
} state;

typedef struct {
    size_t head, last;
    bool *holds; // By index from the head. NULL until the loop is examined.
    ts_loop loop;
} candidate;

struct ts_loop_finder {
    ts_effects code;
    size_t *targets; // Of each instruction's branch; SIZE_MAX if none is in this function.
    TS_LIST(candidate) candidates;
};

typedef struct {
    const ts_loop_finder *finder;
    candidate *loop;
    ts_arena *memory;
    size_t state_size;
    state **joins;    // By index from the head: the state in front of each target of a branch.
    ts_change *tests; // Likewise: how each branch's condition changes,
    ts_change *paths; // and how the path to it does.
    bool is_unsettled;
} analysis;

static size_t index_at(const ts_effects *code, uint64_t pc) {
    size_t low = 0, high = code->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(code->items[middle].pc <= pc ? &low : &high) = middle;
    }
    return low;
}

ts_loop_finder *ts_make_loop_finder(ts_effects code) {
    ts_loop_finder finder = {code, TS_NEW(ts_scratch, size_t, code.count)};
    size_t *past_last = TS_NEW(ts_scratch, size_t, code.count);
    for (size_t index = 0; index < code.count; index++) {
        size_t target = index_at(&code, code.items[index].branch);
        bool is_inside = code.items[target].pc == code.items[index].branch;
        finder.targets[index] = is_inside ? target : SIZE_MAX;
        if (is_inside && target <= index)
            past_last[target] = index + 1;
    }
    for (size_t head = 0; head < code.count; head++)
        if (past_last[head])
            *TS_PUSH(ts_scratch, finder.candidates) = (candidate){head, past_last[head] - 1};
    return ts_copy(ts_scratch, &finder, sizeof finder);
}

static bool is_among(const candidate *loop, const bool *set, size_t index) {
    return index >= loop->head && index <= loop->last && set[index - loop->head];
}

// The instructions that can go on to the head without running the avoided one.
static bool *reaching_head(const analysis *job, ts_arena *arena, size_t avoided) {
    const candidate *loop = job->loop;
    bool *reaches = TS_NEW(arena, bool, loop->last - loop->head + 1);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t index = loop->last + 1; index-- > loop->head;) {
            size_t target = job->finder->targets[index];
            if (index != avoided && !reaches[index - loop->head] &&
                (target == loop->head || is_among(loop, reaches, target) ||
                 (!job->finder->code.items[index].stops && is_among(loop, reaches, index + 1))))
                has_grown = reaches[index - loop->head] = true;
        }
    }
    return reaches;
}

static void join(analysis *job, const state *from, size_t index, bool goes_back) {
    state **slot = &job->joins[index - job->loop->head], *into = *slot;
    if (!into) {
        *slot = ts_copy(job->memory, from, job->state_size);
        job->is_unsettled = true;
        return;
    }
    ts_change path = TS_MAX(from->path, into->path);
    ts_change least = TS_MAX(path, goes_back ? TS_COMPUTED : TS_UNCHANGED);
    if (index != job->loop->head) {
        job->is_unsettled |= path != into->path;
        into->path = path;
    }
    for (uint16_t cell = 0; cell < job->finder->code.cells; cell++) {
        value old = into->cells[cell], new = from->cells[cell];
        new.change = TS_MAX(old.change, new.change);
        if (old.maker != new.maker || old.cell != new.cell)
            new = (value){2 * index + 1, cell, TS_MAX(new.change, least)};
        job->is_unsettled |=
            old.maker != new.maker || old.cell != new.cell || old.change != new.change;
        into->cells[cell] = new;
    }
}

static ts_change perform(const ts_effect *effect, size_t index, state *now) {
    ts_change change = effect->fetches ? TS_FETCHED : TS_UNCHANGED;
    for (const ts_cell_range *read = effect->reads; read < effect->reads + effect->read_count;
         read++)
        for (uint16_t cell = read->first; cell < read->first + read->count; cell++)
            change = TS_MAX(change, now->cells[cell].change);
    if (effect->copies) {
        memmove(now->cells + effect->writes->first, now->cells + effect->reads->first,
                effect->writes->count * sizeof(value));
        return change;
    }
    for (const ts_cell_range *to = effect->writes; to < effect->writes + effect->write_count; to++)
        for (uint16_t cell = to->first; cell < to->first + to->count; cell++)
            now->cells[cell] = (value){2 * index, cell, change};
    return change;
}

static void go_round(analysis *job, state *now) {
    const candidate *loop = job->loop;
    bool is_reached = false;
    for (size_t index = loop->head; index <= loop->last; index++) {
        const ts_effect *effect = &job->finder->code.items[index];
        size_t offset = index - loop->head, target = job->finder->targets[index];
        if (job->joins[offset]) {
            if (is_reached)
                join(job, now, index, false);
            memcpy(now, job->joins[offset], job->state_size);
            is_reached = true;
        }
        is_reached &= loop->holds[offset];
        if (!is_reached)
            continue;
        job->paths[offset] = now->path;
        job->tests[offset] = perform(effect, index, now);
        if (is_among(loop, loop->holds, target)) {
            // A way out of the loop chooses nothing inside it.
            if (!effect->stops && is_among(loop, loop->holds, index + 1))
                now->path = TS_MAX(now->path, job->tests[offset]);
            join(job, now, target, target <= index);
        }
        is_reached = !effect->stops;
    }
}

// Drops what the head cannot reach, and sums up the ways out of the rest.
static void find_ways_out(const analysis *job) {
    candidate *loop = job->loop;
    bool is_reached = false;
    for (size_t index = loop->head; index <= loop->last; index++) {
        const ts_effect *effect = &job->finder->code.items[index];
        size_t offset = index - loop->head;
        loop->holds[offset] &= is_reached || job->joins[offset];
        is_reached = loop->holds[offset] && !effect->stops;
        if (!loop->holds[offset])
            continue;
        loop->loop.calls |= effect->calls;
        if (!effect->leaves && (effect->stops || is_among(loop, loop->holds, index + 1)) &&
            (!effect->branch || is_among(loop, loop->holds, job->finder->targets[index])))
            continue;
        loop->loop.test = loop->loop.test ?: effect->pc;
        loop->loop.change = TS_MAX(loop->loop.change, job->tests[offset]);
        // A test that only some rounds make depends on what chooses those rounds.
        if (job->paths[offset] > loop->loop.change && *reaching_head(job, job->memory, index))
            loop->loop.change = job->paths[offset];
    }
}

static void examine(const ts_loop_finder *finder, candidate *loop) {
    size_t count = loop->last - loop->head + 1;
    ts_arena *memory = ts_arena_child(ts_scratch);
    analysis job = {finder,
                    loop,
                    memory,
                    sizeof(state) + finder->code.cells * sizeof(value),
                    TS_NEW(memory, state *, count),
                    TS_NEW(memory, ts_change, count),
                    TS_NEW(memory, ts_change, count)};
    loop->loop.head = finder->code.items[loop->head].pc;
    loop->holds = reaching_head(&job, ts_scratch, SIZE_MAX);
    state *now = ts_alloc(memory, 1, job.state_size);
    for (uint16_t cell = 0; cell < finder->code.cells; cell++)
        now->cells[cell] = (value){2 * loop->head + 1, cell, TS_UNCHANGED};
    join(&job, now, loop->head, false);
    while (job.is_unsettled) {
        job.is_unsettled = false;
        go_round(&job, now);
    }
    find_ways_out(&job);
    ts_arena_clear(memory);
}

ts_loops ts_loops_around(ts_loop_finder *finder, uint64_t pc) {
    ts_loops loops = {0};
    size_t index = index_at(&finder->code, pc);
    TS_EACH (each, finder->candidates) {
        if (index < each->head || index > each->last)
            continue;
        if (!each->holds)
            examine(finder, each);
        if (is_among(each, each->holds, index))
            *TS_PUSH(ts_scratch, loops) = each->loop;
    }
    return loops;
}
