#include "tools/run/own_findings.h"

#include "model/names.h"
#include "render/catches.h"
#include "render/page/report.h"
#include "targets/cuda/gates/agent_link.h"
#include "tools/run/host_lines.h"

#include <string.h>

static const struct {
    int code;
    const char *name;
} FAULTS[] = {
    {700, "an illegal address"},
    {702, "a time-out"},
    {710, "a failed assert"},
    {714, "a stack overflow"},
    {715, "an illegal instruction"},
    {716, "a misaligned address"},
    {717, "an address in the wrong space"},
    {718, "an invalid program counter"},
};

static const char *symbol_of(const ts_run_process *process, const ts_agent_launch *launch) {
    return cuda_symbol_of(process->memory,
                          &process->memory->kernels[launch->kernel % TS_AGENT_KERNELS]);
}

typedef struct {
    bool has_one_kernel, has_one_maker, is_one_replay;
} likeness;

static likeness compare(cuda_logged_launches launches) {
    const ts_agent_launch *first = *launches.items;
    likeness all = {true, true, first->is_node};
    TS_EACH (each, launches) {
        all.has_one_kernel &= (*each)->kernel == first->kernel;
        all.has_one_maker &= !memcmp(&(*each)->stack, &first->stack, sizeof first->stack);
        all.is_one_replay &= (*each)->sequence == first->sequence;
    }
    return all;
}

static const char *launches_text(const ts_run_process *process, cuda_logged_launches launches,
                                 likeness all) {
    if (!all.has_one_kernel)
        return ts_format("one of %zu launches of several kernels", launches.count);
    ts_launch_facts facts = {ts_kernel_name(symbol_of(process, *launches.items)), NULL,
                             cuda_span_of(launches)};
    if (ts_is_known_launch(facts.number))
        return ts_launch_text(facts);
    return ts_format("one of launches %lu-%lu of %s", facts.number.first, facts.number.last,
                     ts_short_function(facts.kernel, 40));
}

const char *ts_explain_launches(ts_run *run, const ts_run_process *process,
                                cuda_logged_launches launches, ts_json *json) {
    likeness all = launches.count ? compare(launches) : (likeness){0};
    ts_host_stack maker = {0};
    if (all.has_one_maker)
        maker = ts_read_host_stack(process, (*launches.items)->stack,
                                   symbol_of(process, *launches.items));
    if (maker.remark)
        ts_add_run_note(run, maker.remark);
    ts_json_launch(json, all.has_one_kernel ? cuda_span_of(launches) : TS_UNKNOWN_LAUNCH);
    ts_host_stack_json(json, "launched_by", &maker);
    if (!launches.count)
        return NULL;
    const char *how = all.is_one_replay    ? ", in a graph that was replayed"
                      : maker.chosen.count ? ", made"
                                           : "";
    return ts_format("%s%s%s", launches_text(process, launches, all), how, ts_maker_text(&maker));
}

const char *ts_next_after_run(const ts_run *run, const ts_run_process *process) {
    if (process->event == TS_RUN_NAN)
        return "tile catch nan, in cuda-gdb, to stop there and see the variables";
    if (process->dump != TS_DUMP_WRITTEN)
        return "tile triage, when the program has stopped in cuda-gdb";
    if (!run->options.kept_folder)
        return "tilescope run --keep FOLDER, to keep the GPU's state for a debugger";
    return ts_format("target cudacore %s, in cuda-gdb", ts_dump_path(run, process));
}

static ts_frame place_of_nan(const ts_first_nan *nan) {
    return (ts_frame){ts_kernel_name(nan->function), nan->site->file, nan->site->line};
}

static const char *describe_nan(const ts_run_process *process, ts_json *json) {
    const ts_first_nan *nan = &process->nan;
    const ts_gate_record *record = &nan->record;
    ts_tile tile = {&(ts_launch){.grid = record->grid_extent, .block = record->tile_extent},
                    record->tile};
    ts_catch_event event = {
        .kind = TS_GATE_NAN, .thread = {&tile, record->thread}, .place = place_of_nan(nan)};
    bool has_operands = ts_read_float_event(nan->site, record, true, &event.arithmetic);
    ts_json_dim3(json, "tile", ts_coordinates(record->tile, record->grid_extent));
    ts_json_string(json, "tiles", ts_format("%lu", record->tile));
    ts_json_count(json, "kernel", 0);
    ts_json_string(json, "kernel_name",
                   process->running.count
                       ? ts_kernel_name(symbol_of(process, *process->running.items))
                       : event.place.function);
    ts_json_count(json, "threads", nan->threads);
    ts_json_dim3(json, "thread", ts_coordinates(record->thread, record->tile_extent));
    ts_json_place(json, &event.place);
    ts_json_frames(json, "frames", &(ts_frames){&event.place, 1});
    if (!has_operands)
        return ts_format("Thread %s has met a NaN at %s.",
                         ts_position_text(record->thread, record->tile_extent),
                         ts_line_text(&event.place));
    ts_arithmetic_json(json, &event.arithmetic);
    return ts_catch_text(&event);
}

static const char *fault_name(int code) {
    for (size_t index = 0; index < TS_COUNT(FAULTS); index++)
        if (FAULTS[index].code == code)
            return FAULTS[index].name;
    return code ? ts_format("error %d", code) : "a fault";
}

static const char *describe(const ts_run_process *process, const char *launch, const ts_age *age,
                            ts_json *json) {
    if (process->event == TS_RUN_NAN) {
        const char *text = describe_nan(process, json);
        return launch ? ts_format("%s This is %s.", text, launch) : text;
    }
    ts_json_string(json, "tile", NULL);
    ts_json_place(json, &(ts_frame){0});
    ts_json_frames(json, "frames", &(ts_frames){0});
    launch = launch ?: "a launch whose number is not known";
    if (!age)
        return ts_format("The GPU has stopped at %s. The work that had not finished is %s.",
                         fault_name(process->memory->gpu_error), launch);
    return ts_format("After %.1f s, the GPU has not finished %s.", age->seconds, launch);
}

const char *ts_own_finding(ts_run *run, const ts_run_process *process,
                           cuda_logged_launches launches, const ts_age *age, const char *no_dump) {
    ts_json json = {&(ts_text){0}};
    ts_json_open(&json, NULL, '{');
    ts_json_string(&json, "kind",
                   age && !age->is_overdue ? "running" : ts_run_event_word(process->event));
    ts_json_string(&json, "certainty", "known");
    const char *message =
        describe(process, ts_explain_launches(run, process, launches, &json), age, &json);
    ts_json_string(&json, "message",
                   no_dump
                       ? ts_format("%s Its threads and lines are not known. %s", message, no_dump)
                       : message);
    ts_json_string(&json, "next", ts_next_after_run(run, process));
    ts_json_close(&json, '}');
    return ts_string(json.text);
}

// Of all its threads, only those that met a NaN are known.
static void add_roots(ts_json *json, const ts_run_process *process) {
    ts_json_open(json, "roots", '[');
    if (process->event == TS_RUN_NAN) {
        ts_frame place = place_of_nan(&process->nan);
        ts_json_open(json, NULL, '{');
        ts_json_place(json, &place);
        ts_json_count(json, "count", process->nan.threads);
        ts_json_open(json, "lines", '[');
        ts_json_open(json, NULL, '{');
        ts_json_line(json, &place);
        ts_json_count(json, "count", process->nan.threads);
        ts_json_close(json, '}');
        ts_json_close(json, ']');
        ts_json_frames(json, "children", &(ts_frames){0});
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

const char *ts_empty_report(const ts_run_process *process) {
    ts_text text = {0};
    ts_json json = ts_open_report(&text);
    ts_json_count(&json, "format", TS_REPORT_FORMAT);
    ts_json_string(&json, "scope", "rank");
    add_roots(&json, process);
    ts_json_close(&json, '}');
    return ts_string(&text);
}
