// nvcc starts an entry of a location list where a variable gets a new home, and lets it run to the
// next entry in address order, whatever the branches do. So only the starts can be trusted.
//
// This is a forward data-flow analysis of the PTX. Its state is the set of homes that hold the
// variable's value. The start of an entry is an assignment, which leaves only that home and those
// that it was copied from. A move from a member adds its result, any other write removes its
// result, and where paths meet the sets are intersected. A path on which the variable has not been
// assigned has no say, since no value is wrong there.
//
// Registers are written once, except those that carry a value into a meeting of paths. nvcc starts
// and ends entries at moves into those, even when the value is bound for another variable. That is
// no assignment, and the move speaks for itself.
#include "ptx/homes.h"

#include "ptx/flow.h"

#include <stdlib.h>
#include <string.h>

// A set is a flag for each home that could ever hold the variable, after these.
enum { NO_HOME, ASSIGNED_ON_EVERY_PATH, FIRST_HOME };

typedef struct {
    enum { UNREACHED, UNASSIGNED, ASSIGNED } kind;
    uint64_t *set;
} state;

typedef struct {
    uint32_t step; // It comes just before this one.
    uint32_t home, ptx_register;
    uint64_t address;
} assignment;

// A list's positions are addresses in a cubin, or else the numbers of statements.
typedef struct {
    uint64_t start, end;
    uint64_t first_instruction;
    uint32_t (*step_at)(const cuda_ptx *ptx, uint64_t position);
} extent;

typedef struct {
    const cuda_ptx *ptx;
    extent function;
    ts_arena *memory;
    ts_strings homes;
    uint32_t *home_of; // By register.
    TS_LIST(assignment) assignments;
    size_t words;
    state *arriving; // By step, for the targets of jumps.
} analysis;

static bool has(const state *now, uint32_t home) {
    return now->set[home / 64] >> home % 64 & 1;
}

static void put(state *now, uint32_t home, bool is_member) {
    now->set[home / 64] &= ~(1ULL << home % 64);
    now->set[home / 64] |= (uint64_t)(is_member && home != NO_HOME) << home % 64;
}

cuda_index cuda_index_named(const char *name) {
    const char *dot = strchr(name, '.');
    if (!dot || dot[1] < 'x' || dot[1] > 'z')
        return (cuda_index){0};
    if (ts_starts_with(name, "%tid."))
        return (cuda_index){CUDA_THREAD_INDEX, dot[1] - 'x'};
    if (ts_starts_with(name, "%ctaid."))
        return (cuda_index){CUDA_TILE_INDEX, dot[1] - 'x'};
    return (cuda_index){0};
}

// The register that this one is a copy of wherever it can be used, or 0.
static uint32_t original_of(const cuda_ptx *ptx, uint32_t number) {
    const cuda_ptx_register *copy = &ptx->registers.items[number];
    const cuda_ptx_step *move = &ptx->steps.items[copy->last_write];
    const cuda_ptx_register *source = &ptx->registers.items[move->copied];
    bool is_steady = cuda_index_named(source->name).kind ||
                     (source->writes == 1 && source->last_write < copy->last_write);
    return copy->writes == 1 && !move->is_guarded && is_steady ? move->copied : 0;
}

static uint32_t add_home(analysis *work, const char *name) {
    *TS_PUSH(work->memory, work->homes) = name;
    return work->homes.count - 1;
}

static bool add_register(analysis *work, uint32_t number) {
    if (!number || work->home_of[number])
        return false;
    work->home_of[number] = add_home(work, work->ptx->registers.items[number].name);
    return true;
}

static bool follows_merging_move(const cuda_ptx *ptx, uint32_t index, uint32_t number) {
    if (ptx->registers.items[number].writes < 2)
        return false;
    for (const cuda_ptx_step *step = &ptx->steps.items[index]; !step->is_target && step[-1].copied;
         step--)
        if (step[-1].written == number)
            return true;
    return false;
}

// An assignment at either end of an entry, whose home is `number` if that is not 0.
static void add_assignment(analysis *work, assignment added, uint32_t number) {
    const cuda_ptx_register *home = &work->ptx->registers.items[added.ptx_register];
    added.step = work->function.step_at(work->ptx, added.address);
    // A parameter's entry starts with the function, before its register has been loaded.
    if (home->writes == 1 && added.address <= work->function.first_instruction)
        added.step = home->last_write + 1;
    if (!follows_merging_move(work->ptx, added.step, number))
        *TS_PUSH(work->memory, work->assignments) = added;
}

static int assignment_order(const void *a, const void *b) {
    const assignment *left = a, *right = b;
    return TS_ORDER(left->step, right->step) ?: TS_ORDER(left->address, right->address);
}

static void find_assignments(analysis *work, cuda_location_list list) {
    const cuda_ptx *ptx = work->ptx;
    const extent *function = &work->function;
    ts_map named = {0};
    TS_EACH (entry, list) {
        assignment **first =
            (assignment **)ts_map_at(work->memory, &named, entry->home, strlen(entry->home));
        *first = *first ?: TS_NEW(work->memory, assignment, 1);
    }
    for (uint32_t number = 1; number < ptx->registers.count; number++) {
        const char *name = ptx->registers.items[number].name;
        assignment *listed = *ts_map_at(work->memory, &named, name, strlen(name));
        if (!listed)
            continue;
        for (uint32_t each = number; add_register(work, each);)
            each = original_of(ptx, each);
        *listed = (assignment){.home = work->home_of[number], .ptx_register = number};
    }
    TS_EACH (entry, list) {
        // ptxas writes 0 for a start that it cannot place. That entry begins as a parameter's does.
        if ((entry->first && entry->first < function->start) || entry->first >= function->end)
            continue;
        assignment *start = *ts_map_at(work->memory, &named, entry->home, strlen(entry->home));
        start->home = start->home ?: add_home(work, entry->home);
        start->address = entry->first;
        add_assignment(work, *start, start->ptx_register);
        // Where a gap begins, the variable may have got a value that has no home.
        if (entry->past < (entry + 1 < list.items + list.count ? entry[1].first : function->end))
            add_assignment(work, (assignment){.address = entry->past}, start->ptx_register);
    }
    TS_SORT(work->assignments, assignment_order);
}

static void find_copies(analysis *work) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        TS_EACH (step, work->ptx->steps)
            has_grown |= work->home_of[step->copied] && add_register(work, step->written);
    }
}

static void assign(const analysis *work, const assignment *given, state *now) {
    if (now->kind != ASSIGNED || !has(now, ASSIGNED_ON_EVERY_PATH) || !has(now, given->home))
        memset(now->set, 0, work->words * sizeof *now->set);
    now->kind = ASSIGNED;
    put(now, ASSIGNED_ON_EVERY_PATH, true);
    put(now, given->home, true);
    for (uint32_t each = given->ptx_register; each; each = original_of(work->ptx, each))
        put(now, work->home_of[each], true);
}

static void run_step(const analysis *work, const cuda_ptx_step *step, bool is_certain, state *now) {
    uint32_t result = work->home_of[step->written];
    put(now, result, has(now, work->home_of[step->copied]) && (is_certain || has(now, result)));
}

// Returns whether `into` has changed.
static bool meet(const analysis *work, state *into, const state *from) {
    if (from->kind == UNREACHED)
        return false;
    into->set = into->set ?: TS_NEW(work->memory, uint64_t, work->words);
    bool has_changed = from->kind > into->kind;
    bool is_partial = into->kind == UNASSIGNED || from->kind == UNASSIGNED;
    if (has_changed)
        memcpy(into->set, from->set, work->words * sizeof *into->set);
    into->kind = TS_MAX(into->kind, from->kind);
    for (size_t word = 0; from->kind == ASSIGNED && word < work->words; word++) {
        has_changed |= (into->set[word] & ~from->set[word]) != 0;
        into->set[word] &= from->set[word];
    }
    if (is_partial) {
        has_changed |= has(into, ASSIGNED_ON_EVERY_PATH);
        put(into, ASSIGNED_ON_EVERY_PATH, false);
    }
    return has_changed;
}

// Is told the state before each step.
typedef void (*observer)(const analysis *work, uint32_t step, const state *now, void *context);

static state new_state(const analysis *work) {
    return (state){UNASSIGNED, TS_NEW(work->memory, uint64_t, work->words)};
}

// One pass in address order. Returns whether another is needed.
static bool sweep(const analysis *work, observer observe, void *context) {
    bool is_unsettled = false;
    size_t next = 0;
    state now = new_state(work);
    for (uint32_t index = 1; index < work->ptx->steps.count; index++) {
        const cuda_ptx_step *step = &work->ptx->steps.items[index];
        meet(work, &now, &work->arriving[index]);
        for (; next < work->assignments.count && work->assignments.items[next].step == index;
             next++)
            if (now.kind != UNREACHED)
                assign(work, &work->assignments.items[next], &now);
        if (observe)
            observe(work, index, &now, context);
        run_step(work, step, !step->is_guarded, &now);
        if (step->target)
            is_unsettled |=
                meet(work, &work->arriving[step->target], &now) && step->target <= index;
        if (step->ends_path)
            now.kind = UNREACHED;
    }
    return is_unsettled;
}

static analysis analyse(const cuda_ptx *ptx, extent function, cuda_location_list list) {
    analysis work = {ptx, function, ts_arena_child(ts_scratch)};
    work.home_of = TS_NEW(work.memory, uint32_t, ptx->registers.count);
    work.arriving = TS_NEW(work.memory, state, ptx->steps.count);
    while (work.homes.count < FIRST_HOME)
        add_home(&work, "");
    find_assignments(&work, list);
    find_copies(&work);
    work.words = work.homes.count / 64 + 1;
    while (sweep(&work, NULL, NULL)) {
    }
    return work;
}

static ts_strings homes_in(ts_arena *arena, const analysis *work, const state *now) {
    ts_strings homes = {0};
    for (uint32_t home = FIRST_HOME; now->kind == ASSIGNED && home < work->homes.count; home++)
        if (has(now, home))
            *TS_PUSH(arena, homes) = work->homes.items[home];
    return homes;
}

typedef struct {
    cuda_ptx_place place;
    ts_strings *homes;
} one_place;

static void observe_place(const analysis *work, uint32_t step, const state *now, void *context) {
    const one_place *wanted = context;
    if (step != wanted->place.first)
        return;
    state later = {now->kind, ts_copy(work->memory, now->set, work->words * sizeof *now->set)};
    for (; step < wanted->place.past; step++)
        run_step(work, &work->ptx->steps.items[step], false, &later);
    *wanted->homes = homes_in(ts_scratch, work, &later);
}

static uint32_t step_at_address(const cuda_ptx *ptx, uint64_t address) {
    return cuda_ptx_place_of(ptx, address).past;
}

bool cuda_proven_homes(const cuda_function *function, cuda_location_list list, uint64_t pc,
                       ts_strings *homes) {
    *homes = (ts_strings){0};
    const cuda_ptx *ptx = cuda_ptx_of(function);
    if (!ptx)
        return false;
    extent code = {function->start, function->end, ptx->rows.items[0].address, step_at_address};
    analysis work = analyse(ptx, code, list);
    sweep(&work, observe_place, &(one_place){cuda_ptx_place_of(ptx, pc), homes});
    ts_arena_clear(work.memory);
    return true;
}

typedef struct {
    ts_arena *arena;
    state previous;
    cuda_home_changes changes;
} every_place;

static void observe_changes(const analysis *work, uint32_t step, const state *now, void *context) {
    every_place *all = context;
    const cuda_ptx_step *steps = work->ptx->steps.items;
    size_t size = work->words * sizeof *now->set;
    bool is_same = now->kind == all->previous.kind && !memcmp(now->set, all->previous.set, size);
    if (is_same || (step > 1 && steps[step].statement == steps[step - 1].statement))
        return;
    all->previous.kind = now->kind;
    memcpy(all->previous.set, now->set, size);
    *TS_PUSH(all->arena, all->changes) = (cuda_home_change){
        steps[step].statement, homes_in(all->arena, work, now), has(now, ASSIGNED_ON_EVERY_PATH)};
}

static uint32_t step_at_statement(const cuda_ptx *ptx, uint64_t statement) {
    size_t low = 1, high = ptx->steps.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ptx->steps.items[middle].statement < statement)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cuda_home_changes cuda_trace_homes(ts_arena *arena, const cuda_ptx *ptx, cuda_location_list list) {
    const cuda_ptx_step *steps = ptx->steps.items;
    extent code = {0, steps[ptx->steps.count - 1].statement, steps[1].statement, step_at_statement};
    analysis work = analyse(ptx, code, list);
    every_place all = {arena, new_state(&work)};
    sweep(&work, observe_changes, &all);
    ts_arena_clear(work.memory);
    return all.changes;
}
