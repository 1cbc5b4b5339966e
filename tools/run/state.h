// What `tilescope run` knows of one run. docs/internals/architecture.md says how its parts work
// together.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "render/page/origin.h"
#include "targets/cuda/gates/launch_log.h"

#include <sys/types.h>

typedef struct {
    char **command; // Ends with NULL.
    bool finds_nans, as_json, shows_all;
    double hang_seconds; // 0 when there is no limit.
    const char *page;
    const char *kept_folder; // For the dumps, or NULL.
} ts_run_options;

// A later one explains an earlier: a NaN's gate ends in a fault, and a fault leaves a launch
// unfinished.
typedef enum { TS_RUN_CLEAN, TS_RUN_HAZARD, TS_RUN_HANG, TS_RUN_FAULT, TS_RUN_NAN } ts_run_event;

typedef struct {
    const ts_site *site;
    const char *function; // Mangled.
    ts_gate_record record;
    uint32_t threads; // Of its tile that met one there.
} ts_first_nan;

// How long a launch, or a replay, has run.
typedef struct {
    uint32_t sequence;
    double seconds;
    bool is_overdue;
} ts_age;

typedef TS_LIST(ts_age) ts_ages;

// One process that has used CUDA.
typedef struct {
    int session, pid;
    int socket; // -1 once it has ended.
    ts_origin origin;
    time_t admitted;
    ts_agent_memory *memory; // NULL once it has ended with nothing to explain.
    uint64_t launch_count;   // When it ended.
    bool launches_block;

    ts_run_event event;
    // Copies of the launches that may have been running then. Of a NaN, those that may have met it.
    cuda_logged_launches running;
    ts_ages ages; // When any process hung: of its overdue launches, or else of its oldest.
    ts_first_nan nan;
    enum { TS_NO_DUMP, TS_DUMP_ASKED, TS_DUMP_BEGUN, TS_DUMP_WRITTEN } dump;

    ts_map since;       // When each stream was first seen in its present launch.
    const char *report; // JSON, as `tile report` writes it, or NULL.
    bool has_views;     // That is of a dump, and so has more than findings.
} ts_run_process;

typedef struct {
    ts_run_options options;
    ts_arena *memory;   // It outlasts the entries in which the processes are served.
    const char *folder; // For the dumps, and the pipes that ask for them.
    int listener, signals, folder_events;
    pid_t child;
    bool could_not_start, has_ended;
    bool is_emulated; // Then it has no agent.
    int wait_status;
    TS_LIST(ts_run_process *) processes;
    ts_run_event event; // Of all the processes, the one that explains the others.
    bool was_ended;     // By Tilescope.
    bool is_impatient;  // The user has pressed Ctrl-C since then.
    ts_strings notes;
} ts_run;

// It is added once.
void ts_add_run_note(ts_run *run, const char *note);
// "rank 3", or "python (process 1234)".
const char *ts_process_name(const ts_run_process *process);
const char *ts_dump_path(const ts_run *run, const ts_run_process *process);
const char *ts_pipe_path(const ts_run *run, const ts_run_process *process);
// NULL for none.
const char *ts_run_event_word(ts_run_event event);
// As a backtrace names the function with that symbol. NULL stays NULL.
const char *ts_kernel_name(const char *symbol);
