#include "tools/cc/temporary_folder.h"

#include "base/spawn.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const ts_error ts_tool_failed = &(const ts_error_info){TS_ERROR_OTHER, "The compiler failed."};

static const int ENDING_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};

ts_error ts_open_temporary_folder(ts_temporary_folder *temporary_folder) {
    // They wait until the folder is gone. The tools still get them at once.
    sigset_t ending;
    sigemptyset(&ending);
    for (size_t i = 0; i < TS_COUNT(ENDING_SIGNALS); i++)
        sigaddset(&ending, ENDING_SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &ending, &temporary_folder->outer_mask);
    const char *parent = getenv("TMPDIR") ?: P_tmpdir;
    temporary_folder->folder =
        mkdtemp((char *)ts_format("%s/tilescope-XXXXXX", *parent ? parent : P_tmpdir));
    return temporary_folder->folder
               ? NULL
               : ts_errorf("Cannot make a folder in %s: %s. Set TMPDIR to another.", parent,
                           strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void ts_close_temporary_folder(ts_temporary_folder *temporary_folder) {
    if (temporary_folder->folder)
        nftw(temporary_folder->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    sigprocmask(SIG_SETMASK, &temporary_folder->outer_mask, NULL);
}

const char *ts_temporary(ts_temporary_folder *temporary_folder, const char *name) {
    return ts_format("%s/%u-%s", temporary_folder->folder, ++temporary_folder->file_count, name);
}

static ts_error run(const ts_temporary_folder *temporary_folder, ts_strings words,
                    const char *output, bool is_silent) {
    const char **arguments = TS_NEW(ts_scratch, const char *, words.count + 1);
    for (size_t i = 0; i < words.count; i++) {
        arguments[i] = words.items[i];
        if (temporary_folder->is_verbose)
            fprintf(stderr, "%s%c", arguments[i], i + 1 < words.count ? ' ' : '\n');
    }
    ts_spawn_options options = {.files = {NULL, output, is_silent ? "/dev/null" : NULL},
                                .blocked_signals = &temporary_folder->outer_mask};
    pid_t child;
    int status, refusal = ts_spawn(arguments, options, &child);
    if (refusal || waitpid(child, &status, 0) < 0)
        return ts_errorf("Cannot run %s: %s.", arguments[0], strerror(refusal ?: errno));
    if (WIFSIGNALED(status))
        return ts_errorf("%s was ended by a signal: %s.", arguments[0],
                         strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) ? ts_tool_failed : NULL;
}

ts_error ts_run_tool(const ts_temporary_folder *temporary_folder, ts_strings words,
                     const char *output) {
    return run(temporary_folder, words, output, false);
}

ts_error ts_run_tool_silently(const ts_temporary_folder *temporary_folder, ts_strings words,
                              const char *output) {
    return run(temporary_folder, words, output, true);
}

void ts_add_words(ts_strings *list, const char *const *words) {
    for (; *words; words++)
        *TS_PUSH(ts_scratch, *list) = *words;
}

void ts_add_all(ts_strings *list, ts_strings words) {
    TS_EACH (word, words)
        *TS_PUSH(ts_scratch, *list) = *word;
}

const char *ts_working_folder(void) {
    return getcwd(TS_NEW(ts_scratch, char, PATH_MAX), PATH_MAX);
}
