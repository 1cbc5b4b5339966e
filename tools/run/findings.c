#include "tools/run/findings.h"

#include "base/system.h"
#include "engine/triage.h"
#include "targets/cuda/gates/agent_link.h"
#include "tools/report/dumps.h"
#include "tools/run/allocations.h"
#include "tools/run/own_findings.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LEVELS = 2048, JOBS = 4, SECONDS_FOR_A_DUMP = 300 };

static json_object *member(json_object *owner, const char *key) {
    return json_object_object_get(owner, key);
}

static const char *text_of(json_object *owner, const char *key) {
    return json_object_get_string(member(owner, key));
}

static size_t length_of(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *parse(const char *text) {
    json_tokener *parser = json_tokener_new_ex(MOST_LEVELS);
    json_object *value = parser ? json_tokener_parse_ex(parser, text, -1) : NULL;
    if (!parser)
        ts_run_out_of_memory();
    json_tokener_free(parser);
    return value;
}

// `members` were written with no braces around them.
static void add_members(json_object *owner, const ts_json *members) {
    json_object *added = parse(ts_format("{%s}", ts_string(members->text)));
    json_object_object_foreach(added, key, value)
        json_object_object_add(owner, key, json_object_get(value));
    json_object_put(added);
}

static ts_dim3 extent_of(json_object *owner, const char *key) {
    json_object *axes = member(owner, key);
    uint32_t sizes[3] = {0};
    for (size_t axis = 0; axis < TS_MIN(length_of(axes), 3); axis++)
        sizes[axis] = json_object_get_int64(json_object_array_get_idx(axes, axis));
    return (ts_dim3){sizes[0], sizes[1], sizes[2]};
}

static bool may_be_kernel(const ts_run_process *process, const ts_agent_launch *launch,
                          json_object *kernel) {
    ts_launch grid = {{launch->device}, extent_of(kernel, "grid"), extent_of(kernel, "block")};
    const ts_agent_kernel *logged = &process->memory->kernels[launch->kernel % TS_AGENT_KERNELS];
    return cuda_may_be_grid(launch, &grid) &&
           ts_equal(cuda_symbol_of(process->memory, logged), text_of(kernel, "symbol"));
}

// Those of `launches` that one of the dump's kernels may be, or else that of one finding.
static cuda_logged_launches resident_among(const ts_run_process *process,
                                           cuda_logged_launches launches, json_object *report,
                                           json_object *finding) {
    json_object *kernels = member(report, "kernels");
    cuda_logged_launches found = {0};
    TS_EACH (launch, launches)
        for (size_t index = 0; index < length_of(kernels); index++) {
            json_object *kernel = json_object_array_get_idx(kernels, index);
            if ((!finding ||
                 json_object_equal(member(kernel, "kernel"), member(finding, "kernel"))) &&
                may_be_kernel(process, *launch, kernel)) {
                *TS_PUSH(ts_scratch, found) = *launch;
                break;
            }
        }
    return found;
}

static bool is_fault(json_object *finding) {
    return ts_equal(text_of(finding, "kind"), "fault");
}

static void complete_finding(ts_run *run, const ts_run_process *process, json_object *report,
                             json_object *finding) {
    ts_json members = {&(ts_text){0}};
    ts_text message = {0};
    ts_add(&message, text_of(finding, "message") ?: "");
    // A fault whose warp has exited has no kernel.
    cuda_logged_launches launches = member(finding, "kernel") || !is_fault(finding)
                                        ? resident_among(process, process->running, report, finding)
                                        : process->running;
    const char *launch = ts_explain_launches(run, process, launches, &members);
    if (text_of(finding, "address") && ts_equal(text_of(finding, "space") ?: "global", "global"))
        ts_addf(&message, " %s",
                ts_explain_address(run, process, strtoull(text_of(finding, "address"), NULL, 16),
                                   launches.count == 1 ? *launches.items : NULL, &members));
    if (is_fault(finding))
        ts_addf(&message, " This is %s.", launch ?: "a launch whose number is not known");
    ts_json_string(&members, "message", ts_string(&message));
    ts_json_string(&members, "next", ts_next_after_run(run, process));
    add_members(finding, &members);
}

// Of a replay's nodes, the dump tells which are running.
static cuda_logged_launches launches_at(const ts_run_process *process, uint32_t sequence,
                                        json_object *report) {
    cuda_logged_launches all = {0};
    TS_EACH (launch, process->running)
        if ((*launch)->sequence == sequence)
            *TS_PUSH(ts_scratch, all) = *launch;
    cuda_logged_launches resident = resident_among(process, all, report, NULL);
    return resident.count ? resident : all;
}

static void add_own_findings(ts_run *run, const ts_run_process *process, json_object *report,
                             const char *no_dump, json_object *into) {
    if (process->event != TS_RUN_HANG) {
        json_object_array_add(into,
                              parse(ts_own_finding(run, process, process->running, NULL, no_dump)));
        return;
    }
    TS_EACH (age, process->ages) {
        cuda_logged_launches launches = launches_at(process, age->sequence, report);
        json_object_array_add(into, parse(ts_own_finding(run, process, launches, age, no_dump)));
    }
}

// After a fault, what the other threads were waiting for is beside the point.
static json_object *choose_findings(ts_run *run, const ts_run_process *process, json_object *report,
                                    const char *no_dump) {
    json_object *all = member(report, "findings"), *chosen = json_object_new_array();
    bool has_fault = false;
    for (size_t index = 0; index < length_of(all); index++)
        has_fault |= is_fault(json_object_array_get_idx(all, index));
    if (!has_fault)
        add_own_findings(run, process, report, no_dump, chosen);
    for (size_t index = 0; index < length_of(all); index++) {
        json_object *finding = json_object_array_get_idx(all, index);
        if (has_fault && !is_fault(finding) && !ts_equal(text_of(finding, "kind"), TS_NOT_CHECKED))
            continue;
        complete_finding(run, process, report, finding);
        json_object_array_add(chosen, json_object_get(finding));
    }
    return chosen;
}

static void write_report(ts_run *run, ts_run_process *process, const char *of_dump,
                         const char *no_dump) {
    json_object *report = of_dump ? parse(of_dump) : NULL;
    process->has_views = report;
    report = report ?: parse(ts_empty_report(process));
    json_object_object_add(report, "findings", choose_findings(run, process, report, no_dump));
    ts_json members = {&(ts_text){0}};
    ts_origin_json(&members, &process->origin);
    add_members(report, &members);
    process->report =
        ts_keep(run->memory, json_object_to_json_string_ext(
                                 report, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(report);
}

static void hear_of_dump(void *context, const char *dump, ts_error error, int file) {
    ts_run *run = context;
    const char *text = NULL;
    if (!error)
        error = ts_read_text_file(ts_format("/proc/self/fd/%d", file), &text);
    TS_EACH (process, run->processes)
        if ((*process)->memory && ts_equal(dump, ts_dump_path(run, *process)))
            write_report(run, *process, error ? NULL : text,
                         error ? ts_format("The driver's dump cannot be read. %s", error->message)
                               : NULL);
}

void ts_write_process_reports(ts_run *run) {
    ts_strings dumps = {0};
    TS_EACH (each, run->processes) {
        ts_run_process *process = *each;
        if (process->event == TS_RUN_NAN)
            write_report(run, process, NULL, NULL);
        else if (process->dump >= TS_DUMP_BEGUN)
            *TS_PUSH(ts_scratch, dumps) = ts_dump_path(run, process);
        else if (process->event)
            write_report(run, process, NULL, "The driver wrote no dump.");
    }
    ts_dump_options options = {JOBS, SECONDS_FOR_A_DUMP};
    ts_read_dumps(&dumps, &options, hear_of_dump, run);
}
