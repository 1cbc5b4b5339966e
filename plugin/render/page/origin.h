// Which process of which job a report speaks of.
#pragma once

#include "render/json.h"

typedef struct {
    const char *rank_from; // The variable that gave the rank, or NULL when none did.
    uint32_t rank;
    uint32_t ranks;             // In the job; 0 when unknown.
    const char *host, *program; // NULL when unknown.
    int pid;                    // 0 for a dump.
    bool is_dump;
} ts_origin;

// Of a process on this machine, or for 0 of this one. It leaves `program` NULL.
ts_origin ts_origin_of(int pid);
// The same for a process that has, or had, this environment.
ts_origin ts_origin_from(char *const *environment, int pid);
// Of the debugger's program.
ts_error ts_find_origin(ts_origin *origin);
// Takes the rank out of this process's environment, so that its children record none.
void ts_drop_rank(void);
void ts_origin_json(ts_json *json, const ts_origin *origin);
// Replaces %r with the rank, %h with the host, %p with the process and %% with %.
ts_error ts_expand_path(const char *pattern, const ts_origin *origin, const char **path);
