// Many ranks' reports as one: merged stacks and findings, and the ranks that behave alike.
// Like saved.h it does no I/O, so the way from bytes to text and JSON can be fuzzed.
#pragma once

#include "render/table.h"
#include "tools/report/saved.h"

typedef struct {
    const char *file;
    ts_saved saved;
    const char *short_file; // The end of its path, which tells it from the others.
    bool is_named;          // By a rank that no other input has. Otherwise its file names it.
    size_t group;
} ts_input;

// In ascending order.
typedef TS_LIST(const ts_input *) ts_ranks;

typedef struct {
    ts_frame place;
    uint64_t count;
    ts_ranks ranks;
} ts_job_line;

typedef TS_LIST(struct ts_job_node *) ts_job_nodes;

typedef struct ts_job_node {
    const char *function;
    const struct ts_job_node *caller;
    uint64_t count;
    bool is_inlined;
    ts_ranks ranks;
    TS_LIST(ts_job_line *) lines;
    ts_job_nodes children;
} ts_job_node;

// Findings of one kind and place, in the words of the first rank that has one.
typedef struct {
    const ts_saved_finding *first;
    ts_ranks ranks;
} ts_job_finding;

typedef struct {
    ts_ranks ranks;
    ts_strings has, lacks; // Beside the first group, which lists all that it has.
    bool has_faulted;
} ts_group;

typedef struct {
    const char *file;
    ts_error error;
} ts_failure;

// Ranks are compared in each respect in turn, until one tells them apart.
typedef enum { TS_BY_CALLS, TS_BY_LINES, TS_BY_COUNTS, TS_ALL_ALIKE } ts_respect;

// Zero-initialise one, add the files, and merge.
typedef struct {
    TS_LIST(ts_input) inputs;
    TS_LIST(ts_failure) failures;
    // Their names hold no rank, a rank with no report is not missing, and stacks may be unknown.
    bool is_of_processes;
    const char *title; // For the JSON's `verdict`, or NULL.

    ts_job_nodes roots;
    TS_LIST(ts_job_finding *) findings;
    TS_LIST(ts_group) groups; // The largest first.
    ts_respect differs_in;
    bool has_usual; // The first group is the norm, and all others differ from it.
    ts_indices missing;
    ts_strings notes;
} ts_job;

// A file that is no report becomes one of the failures.
void ts_job_add(ts_job *job, const char *file, const char *bytes, size_t size);
// Needs at least one input.
void ts_job_merge(ts_job *job);
// Whether a file could not be read, or a check could not be made in one.
bool ts_job_is_incomplete(const ts_job *job);

// "rank 3", "ranks 0-2, 4", "a.json", or "ranks 0-2, a.json".
const char *ts_ranks_text(const ts_ranks *ranks);
// The same for a terminal, in about that width. Each name is whole or left out.
const char *ts_some_ranks(const ts_ranks *ranks, size_t width);
// The sentence that names the ranks that differ.
const char *ts_job_verdict(const ts_job *job);
// Whether no rank of the usual group is among these.
bool ts_are_unusual(const ts_job *job, const ts_ranks *ranks);

void ts_job_text(const ts_page *page, const ts_job *job);
// The member `findings`.
void ts_job_findings_json(ts_json *json, const ts_job *job);
// One object on one line.
const char *ts_job_json(const ts_job *job);
