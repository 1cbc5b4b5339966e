#include "base/output.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *expanded(const char *path) {
    return ts_starts_with(path, "~/") && getenv("HOME")
               ? ts_format("%s%s", getenv("HOME"), path + 1)
               : path;
}

static const char *folder_of(const char *path) {
    return dirname(ts_substring(ts_scratch, path, strlen(path)));
}

// These may lead to a log that is open, which must keep what it holds. 0 for any other path.
static int standard_stream(const char *path) {
    return ts_equal(path, "/dev/stdout")   ? STDOUT_FILENO
           : ts_equal(path, "/dev/stderr") ? STDERR_FILENO
                                           : 0;
}

static ts_error failure(const char *path) {
    return ts_errorf("Cannot write %s: %s. Choose another path.", ts_fit(path, SIZE_MAX),
                     strerror(errno));
}

const char *ts_output_file(const char *path) {
    char resolved[PATH_MAX];
    struct stat status;
    path = expanded(path);
    if (standard_stream(path))
        return NULL;
    if (!lstat(path, &status))
        return realpath(path, resolved) && !stat(resolved, &status) && S_ISREG(status.st_mode)
                   ? ts_keep(ts_scratch, resolved)
                   : NULL;
    const char *slash = strrchr(path, '/');
    return realpath(folder_of(path), resolved) && (!slash || slash[1])
               ? ts_format("%s/%s", resolved, slash ? slash + 1 : path)
               : NULL;
}

static ts_error check_content(const char *path, ts_file_kind kind) {
    char *bytes = ts_alloc(ts_scratch, TS_FILE_START + 1, 1);
    FILE *file = fopen(expanded(path), "re");
    if (!file)
        return ts_errorf("Cannot read %s to see what would be replaced: %s. Choose another path.",
                         ts_fit(path, SIZE_MAX), strerror(errno));
    size_t size = fread(bytes, 1, TS_FILE_START, file);
    fclose(file);
    // Text ends at a zero, and what lies beyond it would go unjudged.
    bool may_be_binary = kind == TS_FILE_PNG || kind == TS_FILE_NPY || kind == TS_FILE_COMPILED;
    if ((may_be_binary || strlen(bytes) == size) &&
        ts_is_of_kind((ts_file_start){bytes, size < TS_FILE_START}, kind))
        return NULL;
    return ts_errorf("That would overwrite %s, which is not %s. Choose another name, or remove the "
                     "file first.",
                     ts_fit(path, SIZE_MAX), ts_kind_text(kind));
}

ts_error ts_check_output(const char *path, ts_file_kind kind) {
    const char *place = expanded(path);
    struct stat status;
    if (standard_stream(place))
        return NULL;
    if (stat(place, &status))
        return errno != ENOENT || !*place || access(folder_of(place), W_OK) ? failure(path) : NULL;
    if (S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))
        return ts_errorf("Cannot write %s: it is a %s. Name a file.", ts_fit(path, SIZE_MAX),
                         S_ISDIR(status.st_mode) ? "folder" : "disk");
    // Renaming would replace even a read-only file.
    if (access(place, W_OK))
        return failure(path);
    return S_ISREG(status.st_mode) && status.st_size ? check_content(path, kind) : NULL;
}

static bool write_all(int file, const char *bytes, size_t size) {
    for (ssize_t count; size; bytes += count, size -= count)
        if ((count = write(file, bytes, size)) < 0)
            return false;
    return true;
}

// `how` is O_APPEND or O_TRUNC.
static ts_error write_in_place(const ts_output *output, int how) {
    int stream = standard_stream(output->path);
    if (stream)
        return write_all(stream, output->bytes, output->size) ? NULL : failure(output->path);
    int file = open(expanded(output->path), O_WRONLY | O_CREAT | O_CLOEXEC | how, DEFFILEMODE);
    if (file < 0)
        return failure(output->path);
    off_t length = lseek(file, 0, SEEK_END);
    ts_error error = write_all(file, output->bytes, output->size) ? NULL : failure(output->path);
    if (error && length >= 0 && ftruncate(file, length))
        error = ts_errorf("%s Part of it may have been written.", error->message);
    return close(file) && !error ? failure(output->path) : error;
}

ts_error ts_append_output(const char *path, const char *text) {
    return write_in_place(&(ts_output){path, .bytes = text, .size = strlen(text)}, O_APPEND);
}

// A file is written beside its place, and then renamed.
typedef struct {
    const ts_output *output;
    const char *file, *draft;
} replacement;

static ts_error write_draft(replacement *job) {
    const ts_output *output = job->output;
    // Ranks on several machines may share a folder and a process number.
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return failure(output->path);
    const char *draft = ts_format("%s/tilescope-%lx.part", folder_of(job->file), unique);
    struct stat earlier;
    bool exists = !stat(job->file, &earlier);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    exists || output->kind == TS_FILE_HISTORY ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (file < 0)
        return failure(output->path);
    job->draft = draft;
    bool is_written = write_all(file, output->bytes, output->size) &&
                      (!exists || (!fchmod(file, earlier.st_mode & ACCESSPERMS) && !fsync(file)));
    ts_error error = is_written ? NULL : failure(output->path);
    return close(file) && !error ? failure(output->path) : error;
}

typedef TS_LIST(replacement) replacements;

static ts_error replace_all(const replacements *jobs) {
    TS_EACH (job, *jobs)
        TS_TRY(job->file ? write_draft(job) : NULL);
    TS_EACH (job, *jobs)
        TS_TRY(job->file ? NULL : write_in_place(job->output, O_TRUNC));
    TS_EACH (job, *jobs) {
        if (job->file && rename(job->draft, job->file))
            return failure(job->output->path);
        job->draft = NULL;
    }
    return NULL;
}

static ts_error plan(const ts_output *outputs, size_t count, replacements *jobs) {
    for (const ts_output *output = outputs; output < outputs + count; output++) {
        if (!output->path)
            continue;
        TS_TRY(ts_check_output(output->path, output->kind));
        const char *file = ts_output_file(output->path);
        TS_EACH (job, *jobs)
            if (file && ts_equal(job->file, file))
                return ts_errorf("Two options name %s. Give each a file of its own.",
                                 ts_fit(output->path, SIZE_MAX));
        *TS_PUSH(ts_scratch, *jobs) = (replacement){output, file};
    }
    return NULL;
}

ts_error ts_check_outputs(const ts_output *outputs, size_t count) {
    replacements jobs = {0};
    TS_TRY(plan(outputs, count, &jobs));
    TS_EACH (job, jobs)
        if (job->file && access(folder_of(job->file), W_OK))
            return failure(job->output->path);
    return NULL;
}

ts_error ts_write_outputs(const ts_output *outputs, size_t count) {
    replacements jobs = {0};
    TS_TRY(plan(outputs, count, &jobs));
    ts_error error = replace_all(&jobs);
    TS_EACH (job, jobs)
        if (job->draft)
            unlink(job->draft);
    return error;
}

ts_error ts_write_output(const char *path, ts_file_kind kind, const void *bytes, size_t size) {
    return ts_write_outputs(&(ts_output){path, kind, bytes, size}, 1);
}
