#include "tools/emulate/outputs.h"

#include "base/output.h"
#include "render/grid.h"
#include "render/hazards.h"
#include "render/page/html.h"
#include "tools/emulate/findings.h"
#include "tools/emulate/sarif.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JSON, SARIF, PAGE, FILES };

static ts_error name_files(const ts_emulate_options *options, ts_output files[FILES]) {
    const ts_strings *given[] = {&options->json, &options->sarif, &options->html};
    static const ts_file_kind kinds[] = {TS_FILE_FINDINGS, TS_FILE_SARIF, TS_FILE_PAGE};
    ts_origin own = ts_origin_of(getpid());
    for (size_t index = 0; index < FILES; index++) {
        files[index] = (ts_output){NULL, kinds[index]};
        if (given[index]->count)
            TS_TRY(ts_expand_path(*given[index]->items, &own, &files[index].path));
    }
    return NULL;
}

ts_error ts_check_emulation_outputs(const ts_emulate_options *options) {
    ts_output files[FILES];
    return name_files(options, files) ?: ts_check_outputs(files, FILES);
}

static void add_notes(const ts_emulation *run, const ts_emulated_process *all, ts_triage *triage) {
    char text[TS_HAZARD_TEXT];
    ts_describe_unused_rules(run->rules, all->is_rule_used, text);
    if (*text)
        *TS_PUSH(ts_scratch, triage->notes) = ts_keep(ts_scratch, text);
    TS_EACH (hazard, all->hazards)
        if (ts_lacks_lines(hazard)) {
            *TS_PUSH(ts_scratch, triage->notes) = TS_BUILD_WITH_LINES;
            break;
        }
    TS_EACH (process, run->processes)
        if (process->origin.pid > 0 && !ts_has_event(process, TS_EVENT_EXIT) &&
            !kill(process->origin.pid, 0))
            *TS_PUSH(ts_scratch, triage->notes) =
                ts_format("The program has left process %d running, which is no longer watched.",
                          process->origin.pid);
    if (WIFSIGNALED(run->wait_status))
        *TS_PUSH(ts_scratch, triage->notes) =
            ts_format("The program was ended by signal %d (%s).", WTERMSIG(run->wait_status),
                      strsignal(WTERMSIG(run->wait_status)));
}

static const char *json_of(const ts_emulation *run, const ts_emulated_process *all,
                           const ts_triage *triage) {
    ts_json json = {&(ts_text){0}};
    int status = run->wait_status;
    ts_json_open(&json, NULL, '{');
    ts_json_count(&json, "schema", TS_JSON_SCHEMA);
    ts_json_string(&json, "command", "emulate");
    ts_json_integer_or_null(&json, "status", WIFEXITED(status), WEXITSTATUS(status));
    ts_json_integer_or_null(&json, "signal", WIFSIGNALED(status), WTERMSIG(status));
    ts_triage_json(&json, triage);
    ts_json_tally(&json, &all->tally);
    ts_json_count(&json, "unlisted", all->unlisted);
    ts_json_open(&json, "unused_suppressions", '[');
    TS_EACH (rule, *run->rules)
        if (!all->is_rule_used[rule - run->rules->items]) {
            ts_json_open(&json, NULL, '{');
            ts_json_count(&json, "line", rule->number);
            ts_json_string(&json, "rule", rule->text);
            ts_json_close(&json, '}');
        }
    ts_json_close(&json, ']');
    ts_json_open(&json, "processes", '[');
    TS_EACH (process, run->processes) {
        ts_json_open(&json, NULL, '{');
        ts_origin_json(&json, &process->origin);
        ts_json_count(&json, "findings", process->hazards.count + process->failures.count);
        ts_json_close(&json, '}');
    }
    ts_json_close(&json, ']');
    ts_json_close(&json, '}');
    ts_add(json.text, "\n");
    return ts_string(json.text);
}

// With --races alone, a clean run prints only what its program does.
static void print_summary(const ts_emulation *run, const ts_emulated_process *all,
                          const ts_triage *triage) {
    const ts_emulate_options *options = run->options;
    bool has_file = options->json.count || options->sarif.count || options->html.count;
    if (!has_file && !run->rules->count && !all->tally.has_choice && !all->hazards.count &&
        !run->is_found && !run->is_incomplete && all->events)
        return;
    TS_EACH (note, triage->notes)
        fprintf(stderr, "tilescope: %s\n", *note);
    if (ts_has_checked_nothing(&all->tally))
        fputs("tilescope: " TS_NOTHING_CHOSEN "\n", stderr);
    fprintf(stderr, "tilescope: %s\n", ts_emulated_summary(all));
}

ts_error ts_write_emulation_outputs(ts_emulation *run) {
    ts_emulated_process all = ts_merge_processes(&run->processes);
    all.tally.has_choice |= run->options->kernels.count || run->options->tiles.count;
    ts_triage triage = ts_emulated_triage(&all);
    add_notes(run, &all, &triage);
    TS_EACH (finding, triage.findings)
        *(ts_equal(finding->kind, TS_NOT_CHECKED) ? &run->is_incomplete : &run->is_found) = true;
    ts_print_unheard(&run->processes);
    print_summary(run, &all, &triage);
    TS_EACH (message, all.failed_calls)
        *TS_PUSH(ts_scratch, triage.notes) = ts_paragraph_of(*message);

    const char *summary = ts_emulated_summary(&all), *program = *run->options->command;
    triage.summary =
        triage.findings.count ? NULL : ts_format("%c%s", toupper(*summary), summary + 1);
    ts_output files[FILES];
    TS_TRY(name_files(run->options, files));
    if (files[JSON].path)
        files[JSON].bytes = json_of(run, &all, &triage);
    if (files[SARIF].path)
        files[SARIF].bytes = ts_sarif(&triage, program);
    if (files[PAGE].path) {
        const char *title = ts_format("%s: %s", basename(program), summary);
        files[PAGE].bytes =
            ts_html_page(ts_emulated_report(&all.origin, &triage, title), NULL).data;
    }
    // Each by itself, because a run is too dear to lose them all for one.
    ts_error error = NULL;
    for (ts_output *file = files; file < files + FILES; file++)
        if (file->path)
            error =
                ts_write_output(file->path, file->kind, file->bytes, strlen(file->bytes)) ?: error;
    return error;
}
