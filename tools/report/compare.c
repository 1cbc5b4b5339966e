#include "tools/report/compare.h"

#include "model/names.h"

#include <stdlib.h>

enum { MOST_TRAITS_TOLD = 12, MOST_CALLS_TOLD = 6 };

void ts_add_trait(ts_traits *traits, size_t input, ts_trait trait) {
    uint64_t key[] = {trait.respect, (uintptr_t)trait.finding, (uintptr_t)trait.node,
                      (uintptr_t)trait.line, trait.count};
    uint64_t **number = (uint64_t **)ts_map_at(ts_scratch, &traits->numbers, key, sizeof key);
    if (!*number) {
        *number = ts_copy(ts_scratch, &(uint64_t){traits->all.count}, sizeof **number);
        *TS_PUSH(ts_scratch, traits->all) = trait;
    }
    *TS_PUSH(ts_scratch, traits->by_input[input]) = **number;
}

static int by_number(const void *a, const void *b) {
    return TS_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Sorted, and each once.
static ts_indices traits_in(const ts_traits *traits, size_t input, ts_respect respect) {
    ts_indices own = {0};
    TS_EACH (number, traits->by_input[input])
        if (traits->all.items[*number].respect == respect &&
            (!own.count || own.items[own.count - 1] != *number))
            *TS_PUSH(ts_scratch, own) = *number;
    return own;
}

static const char *path_text(const ts_job_node *node, int room) {
    const char *name = ts_short_function(node->function, 40);
    if (!node->caller)
        return name;
    return ts_format("%s → %s", room > 1 ? path_text(node->caller, room - 1) : "…", name);
}

static const char *at_line(const ts_frame *place) {
    return place->file && place->line ? ts_format(" at %s", ts_line_text(place)) : "";
}

static const char *trait_text(const ts_trait *trait) {
    if (trait->finding) {
        const ts_finding *finding = &trait->finding->first->finding;
        if (ts_equal(finding->kind, TS_NOT_CHECKED))
            return "a check that could not be made";
        const char *function = finding->place.function;
        return ts_format("%s%s%s", finding->kind,
                         function ? ts_format(" in %s", ts_short_function(function, 40)) : "",
                         at_line(&finding->place));
    }
    if (!trait->node)
        return "no live GPU thread";
    return ts_format("%s in %s%s",
                     trait->respect == TS_BY_COUNTS ? ts_plural(trait->count, "thread") : "threads",
                     path_text(trait->node, MOST_CALLS_TOLD),
                     trait->line ? at_line(&trait->line->place) : "");
}

static ts_strings difference(const ts_traits *traits, const ts_indices *own,
                             const ts_indices *other) {
    ts_strings told = {0};
    size_t count = 0;
    TS_EACH (number, *own)
        if (!(other->count &&
              bsearch(number, other->items, other->count, sizeof *number, by_number)) &&
            count++ < MOST_TRAITS_TOLD)
            *TS_PUSH(ts_scratch, told) = trait_text(&traits->all.items[*number]);
    if (count > told.count) {
        const char *rest = ts_format("and %zu more", count - told.count);
        *TS_PUSH(ts_scratch, told) = rest;
    }
    return told;
}

static bool has_faulted(const ts_input *input) {
    TS_EACH (saved, input->saved.findings)
        if (ts_equal(saved->finding.kind, "fault"))
            return true;
    return false;
}

// Between groups of one size, a fault is the exception.
static int by_normality(const ts_group *a, const ts_group *b) {
    return TS_ORDER(b->ranks.count, a->ranks.count) ?: TS_ORDER(a->has_faulted, b->has_faulted);
}

static int by_normality_and_rank(const void *first, const void *second) {
    const ts_group *a = first, *b = second;
    return by_normality(a, b) ?: TS_ORDER(a->ranks.items[0], b->ranks.items[0]);
}

static void group_by(ts_job *job, const ts_traits *traits, ts_respect respect) {
    ts_map by_traits = {0};
    TS_LIST(ts_ranks *) groups = {0};
    TS_EACH (input, job->inputs) {
        ts_indices own = traits_in(traits, input - job->inputs.items, respect);
        ts_ranks **alike =
            (ts_ranks **)ts_map_at(ts_scratch, &by_traits, own.count ? (void *)own.items : "",
                                   own.count * sizeof(uint64_t));
        if (!*alike)
            *TS_PUSH(ts_scratch, groups) = *alike = TS_NEW(ts_scratch, ts_ranks, 1);
        *TS_PUSH(ts_scratch, **alike) = input;
    }
    job->groups.count = 0;
    TS_EACH (ranks, groups)
        *TS_PUSH(ts_scratch, job->groups) =
            (ts_group){**ranks, .has_faulted = has_faulted(*(*ranks)->items)};
    TS_SORT(job->groups, by_normality_and_rank);
}

static void describe_groups(ts_job *job, const ts_traits *traits) {
    ts_indices first = {0};
    TS_EACH (group, job->groups) {
        size_t sample = group->ranks.items[0] - job->inputs.items;
        ts_indices own = traits_in(traits, sample,
                                   job->differs_in == TS_ALL_ALIKE ? TS_BY_CALLS : job->differs_in);
        group->has = difference(traits, &own, &first);
        group->lacks = difference(traits, &first, &own);
        first = group == job->groups.items ? own : first;
        TS_EACH (input, group->ranks)
            job->inputs.items[*input - job->inputs.items].group = group - job->groups.items;
    }
}

void ts_compare_ranks(ts_job *job, ts_traits *traits) {
    for (size_t input = 0; input < job->inputs.count; input++)
        TS_SORT(traits->by_input[input], by_number);
    for (job->differs_in = TS_BY_CALLS; job->differs_in < TS_ALL_ALIKE; job->differs_in++) {
        group_by(job, traits, job->differs_in);
        if (job->groups.count > 1)
            break;
    }
    job->has_usual =
        job->groups.count == 1 || by_normality(job->groups.items, job->groups.items + 1);
    describe_groups(job, traits);
}

bool ts_are_unusual(const ts_job *job, const ts_ranks *ranks) {
    TS_EACH (input, *ranks)
        if (!(*input)->group)
            return false;
    return job->has_usual;
}

const char *ts_job_verdict(const ts_job *job) {
    static const char *const respects[] = {"", ", in lines alone", ", in thread counts alone"};
    size_t count = job->inputs.count;
    if (job->differs_in == TS_ALL_ALIKE)
        return count == 1 ? "There is one rank, and none to compare it with."
                          : ts_format("All %zu ranks are alike.", count);
    if (!job->has_usual)
        return ts_format("The %zu ranks fall into %zu groups that differ%s. None is the largest.",
                         count, job->groups.count, respects[job->differs_in]);
    ts_ranks odd = {0};
    TS_EACH (input, job->inputs)
        if (input->group)
            *TS_PUSH(ts_scratch, odd) = input;
    const char *names = ts_some_ranks(&odd, 200);
    bool is_numbered = false;
    TS_EACH (input, odd)
        is_numbered |= (*input)->is_named;
    return ts_format("%s%s differ%s from the other%s%s.", is_numbered ? "R" : "",
                     names + is_numbered, odd.count == 1 ? "s" : "",
                     count - odd.count > 1 ? ts_format(" %zu", count - odd.count) : "",
                     respects[job->differs_in]);
}
