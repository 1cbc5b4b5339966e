#include "tools/report/merge.h"

#include "base/output.h"
#include "base/system.h"
#include "cmdline/arguments.h"
#include "render/page/html.h"
#include "tools/dump/unpack.h"
#include "tools/report/dumps.h"
#include "tools/report/job.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Each compressed dump takes room on the disk while it is read.
enum { USUAL_MOST_JOBS = 8, MOST_JOBS = 256, DEFAULT_SECONDS = 300 };

enum { JSON, HTML, ALL, DIRECTORY, JOBS, TIMEOUT };

static const ts_tool_option OPTIONS[] = {
    [JSON] = {"--json", NULL, "Print one JSON object on one line."},
    [HTML] = {"--html", "FILE", "Also write one self-contained page. Its tables need cuda-gdb."},
    [ALL] = {"--all", NULL, "Fold and cut nothing."},
    [DIRECTORY] = {"--directory", "FOLDER", "Look for a dump's source there too.", .repeats = true},
    [JOBS] = {"--jobs", "N",
              "Open this many dumps at once. The default is one for each CPU, up to 8."},
    [TIMEOUT] = {"--timeout", "SECONDS", "Give up on a dump after this long. The default is 300."},
};

typedef struct {
    bool as_json, shows_all;
    const char *page;
    ts_dump_options dumps;
    ts_job job;
    const char *first_report; // Kept for a page of one rank.
} request;

static ts_error read_limit(ts_strings values, const char *what, uint32_t most, uint32_t *limit) {
    TS_EACH (value, values) {
        TS_TRY(ts_parse_count(*value, what, limit));
        if (!*limit || *limit > most)
            return ts_errorf("Give a %s from 1 to %u.", what, most);
    }
    return NULL;
}

static ts_error read_options(const ts_command_line *line, request *call) {
    call->as_json = line->values[JSON].count;
    call->shows_all = line->values[ALL].count;
    call->page = ts_last_value(line, HTML);
    call->dumps.folders = line->values[DIRECTORY];
    TS_TRY(read_limit(line->values[JOBS], "number of jobs", MOST_JOBS, &call->dumps.jobs));
    return read_limit(line->values[TIMEOUT], "number of seconds", INT32_MAX, &call->dumps.seconds);
}

static ts_error add_report(request *call, const char *name, int file) {
    struct stat status;
    if (fstat(file, &status))
        return ts_errorf("Cannot read it: %s.", strerror(errno));
    if (status.st_size > TS_MAX_SAVED_BYTES)
        return ts_too_large_to_read();
    ts_arena *memory = ts_arena_child(ts_scratch);
    char *bytes = ts_alloc(memory, status.st_size + 1, 1);
    ssize_t size = pread(file, bytes, status.st_size, 0);
    if (size < 0)
        return ts_errorf("Cannot read it: %s.", strerror(errno));
    ts_job_add(&call->job, name, bytes, size);
    if (call->job.inputs.count == 1 && !call->first_report)
        call->first_report = bytes + ts_mark_length(bytes, size);
    else
        ts_arena_clear(memory);
    return NULL;
}

static void note_failure(request *call, const char *name, ts_error error) {
    if (error)
        *TS_PUSH(ts_scratch, call->job.failures) = (ts_failure){name, error};
}

static void hear_of_dump(void *context, const char *dump, ts_error error, int report) {
    note_failure(context, dump, error ?: add_report(context, dump, report));
}

// A report is read at once, and dumps are left to be read side by side.
static ts_error sort_file(request *call, const char *name, int file, ts_strings *dumps) {
    struct stat status;
    Elf64_Ehdr header = {0};
    if (file < 0 || fstat(file, &status))
        return ts_errorf("Cannot read it: %s.", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return ts_errorf("It is not a plain file. Name the dumps or reports themselves.");
    ssize_t size = pread(file, &header, sizeof header, 0);
    bool is_elf = size >= SELFMAG && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    if (!is_elf && !dump_is_compressed(&header, TS_MAX(size, 0)))
        return add_report(call, name, file);
    *TS_PUSH(ts_scratch, *dumps) = name;
    return NULL;
}

static int by_file(const void *a, const void *b) {
    return strverscmp(((const ts_failure *)a)->file, ((const ts_failure *)b)->file);
}

static void read_files(request *call, char **names) {
    ts_strings dumps = {0};
    call->dumps.with_tables = call->page && !names[1]; // Only one rank's own page shows them.
    for (; *names; names++) {
        // The driver's trigger pipe lies beside the dumps, and opening it must not wait.
        int file = open(*names, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        note_failure(call, *names, sort_file(call, *names, file, &dumps));
        if (file >= 0)
            close(file);
    }
    ts_read_dumps(&dumps, &call->dumps, hear_of_dump, call);
    TS_SORT(call->job.failures, by_file); // Dumps end in any order.
}

static ts_error write_results(const request *call) {
    const ts_job *job = &call->job;
    ts_text text = {0};
    ts_page screen = ts_standard_output(&text);
    screen.shows_all = call->shows_all;
    screen.columns = call->shows_all ? SIZE_MAX : screen.columns;
    if (call->as_json)
        ts_add(&text, ts_job_json(job));
    else
        ts_job_text(&screen, job);
    if (fputs(ts_string(&text), stdout) < 0 || fflush(stdout))
        return ts_errorf("Cannot write the report: %s.", strerror(errno));
    if (!call->page)
        return NULL;
    ts_text page = job->inputs.count + job->failures.count == 1
                       ? ts_html_page(call->first_report, job->inputs.items->file)
                       : ts_html_page(ts_job_json(job), NULL);
    return ts_write_output(call->page, TS_FILE_PAGE, page.data, page.length);
}

static ts_error report(const ts_command_line *line, bool *has_failure) {
    cpu_set_t cpus;
    uint32_t jobs = sched_getaffinity(0, sizeof cpus, &cpus) ? USUAL_MOST_JOBS : CPU_COUNT(&cpus);
    request call = {.dumps = {TS_MIN(jobs, USUAL_MOST_JOBS), DEFAULT_SECONDS}};
    TS_TRY(read_options(line, &call));
    char **names = line->operands;
    if (!*names)
        return ts_usage_error(line, "Name one or more dumps or reports.");
    // Dumps take long to read, and in `--html *.core` the page's name was forgotten.
    TS_TRY(call.page ? ts_check_output(call.page, TS_FILE_PAGE) : NULL);
    read_files(&call, names);
    TS_EACH (failure, call.job.failures)
        fprintf(stderr, "tilescope: %s: %s\n", ts_fit(failure->file, SIZE_MAX),
                ts_fit(ts_message(failure->error), SIZE_MAX));
    if (!call.job.inputs.count)
        return ts_errorf("No file could be read, so there is no report.");
    ts_job_merge(&call.job);
    *has_failure = ts_job_is_incomplete(&call.job);
    return write_results(&call);
}

const ts_subcommand ts_report_subcommand = {
    .name = "report",
    .operands = "FILE...",
    .summary = "Triage GPU core dumps or saved reports, and name the rank that differs.",
    .details = "A dump may be compressed with gzip, xz or zstd. A saved report is the JSON of "
               "`tile report --output`.",
    .exit_status = "0 if every file was read and checked, 1 if a file could not be read or a check "
                   "could not be made, and 2 if there is no report.",
    .options = OPTIONS,
    .option_count = TS_COUNT(OPTIONS),
    .run = report,
};
