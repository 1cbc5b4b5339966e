#include "tools/run/output.h"

#include "base/output.h"
#include "render/grid.h"
#include "render/page/html.h"
#include "tools/report/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_page_for_each(const char *pattern) {
    return strstr(pattern, "%r") || strstr(pattern, "%p");
}

// A launcher gives every rank the same name, and each would replace the others' page.
static const char *pattern_of(const ts_run_options *options, const ts_origin *own) {
    const char *page = options->page, *name = strrchr(page, '/') ?: page;
    if (own->ranks < 2 || has_page_for_each(page))
        return page;
    const char *ending = strrchr(name, '.') ?: name + strlen(name);
    return ts_format("%.*s-rank%%r%s", (int)(ending - page), page, ending);
}

ts_error ts_check_run_page(const ts_run_options *options, const ts_origin *own) {
    const char *path;
    ts_origin any = *own;
    if (!options->page)
        return NULL;
    any.rank_from = "";
    TS_TRY(ts_expand_path(pattern_of(options, own), &any, &path));
    return ts_check_output(path, TS_FILE_PAGE);
}

static const char *title_of(const ts_run *run, const ts_job *job) {
    static const char *const events[] = {[TS_RUN_CLEAN] = "could not be checked",
                                         [TS_RUN_HAZARD] = "has met a hazard",
                                         [TS_RUN_HANG] = "has not finished in time",
                                         [TS_RUN_FAULT] = "has failed",
                                         [TS_RUN_NAN] = "has met a NaN"};
    ts_ranks ranks = {0};
    TS_EACH (input, job->inputs)
        TS_EACH (saved, input->saved.findings)
            if (ts_equal(saved->finding.kind, ts_run_event_word(run->event))) {
                *TS_PUSH(ts_scratch, ranks) = input;
                break;
            }
    if (!ranks.count || (run->processes.count == 1 && !job->inputs.items->is_named))
        return ts_format("A kernel %s.", events[run->event]);
    return ts_format("A kernel %s in %s.", events[run->event], ts_ranks_text(&ranks));
}

static ts_job merge(const ts_run *run, const ts_run_process *only) {
    ts_job job = {.is_of_processes = true};
    TS_EACH (each, run->processes)
        if ((*each)->report && (!only || *each == only))
            ts_job_add(&job, ts_process_name(*each), (*each)->report, strlen((*each)->report));
    if (job.inputs.count) {
        ts_job_merge(&job);
        job.title = title_of(run, &job);
    }
    return job;
}

static ts_error write_page(const ts_run *run, const char *pattern, const ts_origin *origin,
                           const ts_run_process *only) {
    const char *path;
    TS_TRY(ts_expand_path(pattern, origin, &path));
    ts_job job = merge(run, only);
    TS_EACH (note, run->notes)
        *TS_PUSH(ts_scratch, job.notes) = *note;
    ts_text page = only && only->has_views ? ts_html_page(only->report, NULL)
                                           : ts_html_page(ts_job_json(&job), NULL);
    return ts_write_output(path, TS_FILE_PAGE, page.data, page.length);
}

static ts_error write_pages(ts_run *run, const ts_origin *own) {
    const char *pattern = pattern_of(&run->options, own);
    TS_LIST(const ts_run_process *) reported = {0};
    TS_EACH (each, run->processes)
        if ((*each)->report)
            *TS_PUSH(ts_scratch, reported) = *each;
    if (!reported.count) {
        ts_add_run_note(run, "Nothing was found, so no page was written.");
        return NULL;
    }
    if (!has_page_for_each(run->options.page))
        return write_page(run, pattern, own, reported.count == 1 ? *reported.items : NULL);
    TS_EACH (each, reported) {
        ts_origin origin = (*each)->origin;
        // One that is no rank of a job goes by its process.
        if (!origin.rank_from)
            origin = (ts_origin){"", origin.pid, 0, origin.host, NULL, origin.pid};
        TS_TRY(write_page(run, pattern, &origin, *each));
    }
    return NULL;
}

static void add_process(ts_json *json, const ts_run_process *process) {
    ts_json_open(json, NULL, '{');
    ts_origin_json(json, &process->origin);
    ts_json_count(json, "launches", process->launch_count);
    ts_addf(json->text, ", \"report\": %s", process->report ?: "null");
    ts_json_close(json, '}');
}

static const char *json_of(const ts_run *run, const ts_job *job) {
    ts_json json = {&(ts_text){0}};
    int status = run->wait_status;
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "schema", TS_JSON_SCHEMA);
    ts_json_string(&json, "command", "run");
    ts_json_string(&json, "reason", ts_run_event_word(run->event));
    ts_json_integer_or_null(&json, "status", run->has_ended && WIFEXITED(status),
                            WEXITSTATUS(status));
    ts_json_integer_or_null(&json, "signal", run->has_ended && WIFSIGNALED(status),
                            WTERMSIG(status));
    ts_json_bool(&json, "ended_by_tilescope", run->was_ended);
    ts_job_findings_json(&json, job);
    ts_json_open(&json, "processes", '[');
    TS_EACH (process, run->processes)
        add_process(&json, *process);
    ts_json_close(&json, ']');
    ts_json_open(&json, "notes", '[');
    TS_EACH (note, job->notes)
        ts_json_string(&json, NULL, *note);
    TS_EACH (note, run->notes)
        ts_json_string(&json, NULL, *note);
    ts_json_close(&json, ']');
    ts_json_close(&json, '}');
    return ts_string(json.text);
}

static void add_findings(const ts_page *screen, const ts_run *run, const ts_job *job) {
    size_t count = job->findings.count;
    size_t shown = screen->shows_all ? count : TS_MIN(count, TS_MOST_FINDINGS_SHOWN);
    const char *earlier = NULL;
    for (size_t index = 0; index < shown; index++) {
        const ts_job_finding *merged = job->findings.items[index];
        const char *ranks = ts_ranks_text(&merged->ranks);
        ts_finding finding = merged->first->finding;
        if (job->inputs.count > 1 && !ts_equal(ranks, earlier))
            ts_page_paragraph(screen, 0,
                              ts_format("In %s%s:", ranks,
                                        merged->ranks.count > 1 ? ", as the first has it" : ""));
        earlier = ranks;
        finding.next = index + 1 == shown ? finding.next : NULL;
        ts_finding_text(screen, &finding, merged->first->tiles);
    }
    ts_page_left_out(screen, count - shown, "finding");
    if (run->event == TS_RUN_HANG && job->groups.count > 1)
        ts_page_paragraph(screen, 0, ts_job_verdict(job));
    TS_EACH (note, job->notes)
        ts_page_paragraph(screen, 0, *note);
}

static const char *text_of(const ts_run *run, const ts_job *job) {
    ts_text text = {0};
    ts_page screen = ts_page_of_file(STDERR_FILENO, &text);
    screen.shows_all = run->options.shows_all;
    // The emulator prints its findings itself.
    bool has_findings = job->inputs.count && !run->is_emulated;
    if (has_findings) {
        ts_add(&text, "\n");
        ts_page_styled(&screen, ts_format("tilescope: %s", ts_fit(job->title, SIZE_MAX)), ts_bold);
        ts_add(&text, "\n");
        add_findings(&screen, run, job);
    }
    TS_EACH (note, run->notes)
        ts_page_paragraph(&screen, 0, ts_format("%s%s", has_findings ? "" : "tilescope: ", *note));
    return ts_string(&text);
}

ts_error ts_print_run(ts_run *run, const ts_origin *own) {
    ts_job job = merge(run, NULL);
    TS_EACH (failure, job.failures)
        ts_add_run_note(run, ts_format("The report of %s cannot be shown. %s", failure->file,
                                       failure->error->message));
    if (run->was_ended)
        ts_add_run_note(run, "Tilescope has ended the program.");
    if (!run->processes.count && !run->could_not_start && !run->event)
        ts_add_run_note(run, "No process on this machine was seen to use CUDA, so nothing was "
                             "checked.");
    ts_error page_error = run->options.page ? write_pages(run, own) : NULL;
    if (!run->options.as_json)
        fputs(text_of(run, &job), stderr);
    else if (puts(json_of(run, &job)) < 0 || fflush(stdout))
        return ts_errorf("Cannot write the report: %s.", strerror(errno));
    return page_error;
}
