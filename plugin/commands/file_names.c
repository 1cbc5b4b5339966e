#include "commands/file_names.h"

#include "base/output.h"
#include "render/page/origin.h"
#include "tilescope/session.h"

#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

// A shell may have put the rank there. Only one number counts, so that one rank at most keeps a
// name that all were given: that after the word "rank", or else the last.
static bool names_rank(const char *path, uint32_t rank) {
    const char *word = strcasestr(path, "rank"), *number = word ? strpbrk(word, DIGITS) : NULL;
    for (const char *at = number ? "" : path; (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS))
        number = at;
    return number && strtoull(number, NULL, 10) == rank;
}

static const char *with_rank(const char *path, uint32_t rank) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(name, '.');
    int stem = (int)(dot && dot > name ? (size_t)(dot - path) : strlen(path));
    return ts_format("%.*s.rank-%u%s", stem, path, rank, path + stem);
}

ts_error ts_given_file(const ts_call *call, ts_option option, const char **path) {
    const char *given = *path = ts_given(call, option);
    ts_host_state state;
    if (!given)
        return NULL;
    TS_TRY(ts_host->state(&state));
    ts_origin origin = ts_origin_of(state.is_dump || state.is_remote ? 0 : state.pid);
    origin.pid = state.is_dump ? 0 : state.pid;
    TS_TRY(ts_expand_path(given, &origin, path));
    if (origin.ranks < 2 || strstr(given, "%r") || strstr(given, "%p") ||
        names_rank(given, origin.rank) || !ts_output_file(*path))
        return NULL;
    *path = with_rank(*path, origin.rank);
    return ts_host->notice(ts_format("This is rank %u of %u, so its file is %s. To choose the name "
                                     "yourself, put %%r in it.",
                                     origin.rank, origin.ranks, ts_fit(*path, SIZE_MAX)));
}
