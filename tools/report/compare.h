// Groups ranks by what is true of them.
#pragma once

#include "base/map.h"
#include "tools/report/job.h"

// Something that is true of a rank. With neither a node nor a finding: it has no live thread.
typedef struct {
    ts_respect respect;
    const ts_job_finding *finding;
    const ts_job_node *node;
    const ts_job_line *line;
    uint64_t count;
} ts_trait;

// Zero-initialise one to use it.
typedef struct {
    ts_map numbers;
    TS_LIST(ts_trait) all;
    ts_indices *by_input; // Into `all`.
} ts_traits;

void ts_add_trait(ts_traits *traits, size_t input, ts_trait trait);
// Fills in the job's groups, and says how they differ.
void ts_compare_ranks(ts_job *job, ts_traits *traits);
