#include "tools/report/job.h"

#include "tools/report/compare.h"
#include "tools/report/naming.h"

#include <stdlib.h>
#include <string.h>

void ts_job_add(ts_job *job, const char *file, const char *bytes, size_t size) {
    ts_input input = {file, .short_file = file};
    ts_error error = ts_read_saved(bytes, size, &input.saved);
    if (error)
        *TS_PUSH(ts_scratch, job->failures) = (ts_failure){file, error};
    else
        *TS_PUSH(ts_scratch, job->inputs) = input;
}

typedef struct {
    ts_job *job;
    const ts_input *input;
    ts_map known; // Nodes, lines, findings and notes.
    ts_traits traits;
} merger;

static void **slot_of(merger *work, const char *key) {
    return ts_map_at(ts_scratch, &work->known, key, strlen(key));
}

// Ranks that were built in different folders still stand on the same line.
static const char *line_key(const ts_frame *place) {
    const char *file = place->file ?: "", *slash = strrchr(file, '/');
    return ts_format("%u %s", place->line, slash ? slash + 1 : file);
}

static void join(const merger *work, ts_ranks *ranks) {
    if (!ranks->count || ranks->items[ranks->count - 1] != work->input)
        *TS_PUSH(ts_scratch, *ranks) = work->input;
}

static void add_trait(merger *work, ts_trait trait) {
    ts_add_trait(&work->traits, work->input - work->job->inputs.items, trait);
}

static void merge_lines(merger *work, ts_job_node *node, const ts_stack_node *own) {
    // Without line information, each address is an entry of its own.
    uint64_t unplaced = 0;
    TS_EACH (each, own->lines) {
        ts_job_line **line = (ts_job_line **)slot_of(
            work, ts_format("line %p %s", (void *)node, line_key(&each->place)));
        if (!*line)
            *TS_PUSH(ts_scratch, node->lines) = *line =
                ts_copy(ts_scratch, &(ts_job_line){each->place}, sizeof **line);
        (*line)->count += each->count;
        join(work, &(*line)->ranks);
        add_trait(work, (ts_trait){TS_BY_LINES, NULL, node, *line});
        if (each->place.line)
            add_trait(work, (ts_trait){TS_BY_COUNTS, NULL, node, *line, each->count});
        else
            unplaced += each->count;
    }
    if (unplaced)
        add_trait(work, (ts_trait){TS_BY_COUNTS, NULL, node, NULL, unplaced});
}

// Gives the number of threads in them.
static uint64_t merge_nodes(merger *work, ts_job_node *caller, const ts_stack_nodes *nodes) {
    uint64_t threads = 0;
    ts_job_nodes *siblings = caller ? &caller->children : &work->job->roots;
    TS_EACH (own, *nodes) {
        ts_job_node **slot = (ts_job_node **)slot_of(
            work, ts_format("node %p %s", (void *)caller, own->function ?: ""));
        if (!*slot)
            *TS_PUSH(ts_scratch, *siblings) = *slot =
                ts_copy(ts_scratch, &(ts_job_node){own->function, caller, 0, own->is_inlined},
                        sizeof **slot);
        ts_job_node *node = *slot;
        node->count += own->count;
        threads += own->count;
        join(work, &node->ranks);
        merge_lines(work, node, own);
        if (merge_nodes(work, node, &own->children) < own->count)
            add_trait(work, (ts_trait){TS_BY_CALLS, NULL, node});
    }
    return threads;
}

static void merge_finding(merger *work, const ts_saved_finding *saved) {
    const ts_finding *finding = &saved->finding;
    // Messages hold addresses, which differ between ranks. A lone rank keeps each of its own.
    const char *key = work->job->inputs.count == 1 ? ts_format("finding %p", (const void *)saved)
                      : ts_equal(finding->kind, TS_NOT_CHECKED)
                          ? ts_format("unmade %s", finding->next)
                          : ts_format("finding %s\n%s\n%s", finding->kind,
                                      finding->place.function ?: "", line_key(&finding->place));
    ts_job_finding **merged = (ts_job_finding **)slot_of(work, key);
    if (!*merged)
        *TS_PUSH(ts_scratch, work->job->findings) = *merged =
            ts_copy(ts_scratch, &(ts_job_finding){saved}, sizeof **merged);
    join(work, &(*merged)->ranks);
    add_trait(work, (ts_trait){TS_BY_CALLS, *merged});
}

static int by_node_count(const void *first, const void *second) {
    const ts_job_node *a = *(ts_job_node *const *)first, *b = *(ts_job_node *const *)second;
    return TS_ORDER(b->ranks.count, a->ranks.count)
               ?: TS_ORDER(b->count, a->count) ?: strcmp(a->function ?: "", b->function ?: "");
}

static int by_line_count(const void *first, const void *second) {
    const ts_job_line *a = *(ts_job_line *const *)first, *b = *(ts_job_line *const *)second;
    return TS_ORDER(b->count, a->count) ?: TS_ORDER(a->place.line, b->place.line);
}

static void sort_nodes(ts_job_nodes *nodes) {
    TS_SORT(*nodes, by_node_count);
    TS_EACH (node, *nodes) {
        TS_SORT((*node)->lines, by_line_count);
        sort_nodes(&(*node)->children);
    }
}

static bool is_fault(const ts_job_finding *merged) {
    return ts_equal(merged->first->finding.kind, "fault");
}

static bool is_unmade_check(const ts_job_finding *merged) {
    return ts_equal(merged->first->finding.kind, TS_NOT_CHECKED);
}

bool ts_job_is_incomplete(const ts_job *job) {
    return job->failures.count || (job->findings.count && is_unmade_check(*job->findings.items));
}

// Checks that could not be made come first, then faults, and then what few ranks have.
static int by_rarity(const void *first, const void *second) {
    const ts_job_finding *a = *(ts_job_finding *const *)first,
                         *b = *(ts_job_finding *const *)second;
    return TS_ORDER(is_unmade_check(b), is_unmade_check(a)) ?: TS_ORDER(is_fault(b), is_fault(a)) ?: TS_ORDER(a->ranks.count, b->ranks.count)
               ?: TS_ORDER(a->ranks.items[0], b->ranks.items[0]) ?: TS_ORDER(a->first, b->first);
}

static void merge_notes(merger *work) {
    TS_LIST(const char *) notes = {0};
    TS_EACH (input, work->job->inputs)
        TS_EACH (note, input->saved.notes) {
            ts_ranks **ranks = (ts_ranks **)slot_of(work, ts_format("note %s", *note));
            if (!*ranks) {
                *ranks = TS_NEW(ts_scratch, ts_ranks, 1);
                *TS_PUSH(ts_scratch, notes) = *note;
            }
            work->input = input;
            join(work, *ranks);
        }
    TS_EACH (note, notes) {
        const char *ranks = ts_some_ranks(*slot_of(work, ts_format("note %s", *note)), 60);
        *TS_PUSH(ts_scratch, work->job->notes) =
            work->job->inputs.count == 1 ? *note : ts_format("In %s: %s", ranks, *note);
    }
}

void ts_job_merge(ts_job *job) {
    merger work = {job, .traits.by_input = TS_NEW(ts_scratch, ts_indices, job->inputs.count)};
    ts_name_ranks(job);
    TS_EACH (input, job->inputs) {
        work.input = input;
        TS_EACH (saved, input->saved.findings)
            merge_finding(&work, saved);
        if (!merge_nodes(&work, NULL, &input->saved.roots) && !job->is_of_processes)
            add_trait(&work, (ts_trait){TS_BY_CALLS});
    }
    merge_notes(&work);
    sort_nodes(&job->roots);
    TS_SORT(job->findings, by_rarity);
    ts_compare_ranks(job, &work.traits);
}
