#include "render/page/origin.h"

#include "base/entry.h"
#include "base/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Innermost launcher first: under srun, each of torchrun's workers has the same SLURM_PROCID.
static const struct {
    const char *rank, *size;
} LAUNCHERS[] = {{"RANK", "WORLD_SIZE"},
                 {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                 {"PMI_RANK", "PMI_SIZE"},
                 {"SLURM_PROCID", "SLURM_NTASKS"}};

static void free_string(void *string) {
    free(*(char **)string);
}

// A debugger that attached was started apart from the job, so the program's own record comes first.
static char *const *environment_of(int pid) {
    FILE *file = pid ? fopen(ts_format("/proc/%d/environ", pid), "re") : NULL;
    if (!file)
        return environ;
    TS_ON_EXIT(ts_close_file, file);
    ts_strings settings = {0};
    char *setting = NULL;
    TS_ON_EXIT(free_string, (void *)&setting);
    for (size_t size = 0; getdelim(&setting, &size, '\0', file) > 0;)
        *TS_PUSH(ts_scratch, settings) = ts_keep(ts_scratch, setting);
    *TS_PUSH(ts_scratch, settings) = NULL;
    return (char *const *)settings.items;
}

static bool read_number(char *const *environment, const char *name, uint32_t *number) {
    const char *prefix = ts_format("%s=", name);
    for (; *environment; environment++)
        if (ts_starts_with(*environment, prefix))
            return !ts_parse_count(*environment + strlen(prefix), name, number);
    return false;
}

ts_origin ts_origin_of(int pid) {
    return ts_origin_from(environment_of(pid), pid);
}

ts_origin ts_origin_from(char *const *environment, int pid) {
    ts_origin origin = {.pid = pid};
    char *host = ts_alloc(ts_scratch, HOST_NAME_MAX + 1, 1);
    origin.host = gethostname(host, HOST_NAME_MAX) ? NULL : host;
    for (size_t index = 0; index < TS_COUNT(LAUNCHERS) && !origin.rank_from; index++)
        if (read_number(environment, LAUNCHERS[index].rank, &origin.rank)) {
            origin.rank_from = LAUNCHERS[index].rank;
            read_number(environment, LAUNCHERS[index].size, &origin.ranks);
        }
    return origin;
}

ts_error ts_find_origin(ts_origin *origin) {
    ts_host_state state;
    ts_paths files = {0};
    TS_TRY(ts_host->state(&state));
    *origin = ts_origin_of(state.is_dump || state.is_remote ? 0 : state.pid);
    origin->is_dump = state.is_dump;
    origin->pid = state.is_dump ? 0 : state.pid;
    if (!state.is_dump)
        TS_TRY(ts_symbols->program_files(&files));
    origin->program = files.count ? files.items[0] : NULL;
    return NULL;
}

void ts_drop_rank(void) {
    for (size_t index = 0; index < TS_COUNT(LAUNCHERS); index++)
        unsetenv(LAUNCHERS[index].rank);
}

static void add_if_known(ts_json *json, const char *key, bool is_known, uint64_t number) {
    if (is_known)
        ts_json_count(json, key, number);
    else
        ts_json_string(json, key, NULL);
}

void ts_origin_json(ts_json *json, const ts_origin *origin) {
    char written[32];
    strftime(written, sizeof written, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    ts_json_open(json, "origin", '{');
    add_if_known(json, "rank", origin->rank_from, origin->rank);
    ts_json_string(json, "rank_from", origin->rank_from);
    add_if_known(json, "ranks", origin->ranks, origin->ranks);
    ts_json_string(json, "host", origin->host);
    ts_json_string(json, "program", origin->program);
    add_if_known(json, "pid", origin->pid, origin->pid);
    ts_json_bool(json, "dump", origin->is_dump);
    ts_json_string(json, "written", written);
    ts_json_close(json, '}');
}

ts_error ts_expand_path(const char *pattern, const ts_origin *origin, const char **path) {
    ts_text text = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || !at[1] || !strchr("rhp%", at[1])) {
            ts_add_bytes(&text, at, 1);
            continue;
        }
        at++;
        if (*at == 'r' && !origin->rank_from)
            return ts_errorf(
                "%%r stands for the rank, but none of RANK, OMPI_COMM_WORLD_RANK, PMI_RANK and "
                "SLURM_PROCID holds one. Run under torchrun, mpirun or srun, or use %%h and %%p.");
        if (*at == 'r')
            ts_addf(&text, "%u", origin->rank);
        else if (*at == 'p')
            ts_addf(&text, "%d", origin->pid ?: getpid());
        else if (*at == 'h')
            ts_add(&text, origin->host ?: "unknown");
        else
            ts_add(&text, "%");
    }
    *path = ts_string(&text);
    return NULL;
}
