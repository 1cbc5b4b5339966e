#include "doctor/sources.h"

#include "base/map.h"
#include "base/system.h"
#include "tilescope/host.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SOURCES = 2000 };

ts_error ts_read_source_path(ts_source_path *search) {
    *search = (ts_source_path){0};
    const char *folders = ": $cwd", *rules = "";
    if (ts_host) {
        TS_TRY(ts_host->execute("show directories", &folders));
        TS_TRY(ts_host->execute("show substitute-path", &rules));
    }
    search->folders = ts_split(ts_skip_space(folders + strcspn(folders, ":") + 1), ":\n");
    TS_EACH (folder, search->folders)
        *folder = ts_equal(*folder, "$cwd") ? "." : *folder;
    ts_strings lines = ts_split(rules, "\n");
    TS_EACH (line, lines) { // `FROM' -> `TO'.
        static const char arrow[] = "' -> `";
        const char *from = strchr(*line, '`'), *middle = strstr(*line, arrow);
        const char *end = strrchr(*line, '\'');
        if (from && middle > from && end > middle)
            *TS_PUSH(ts_scratch, search->substitutions) = (struct ts_substitution){
                ts_substring(ts_scratch, from + 1, middle - from - 1),
                ts_substring(ts_scratch, middle + strlen(arrow), end - middle - strlen(arrow))};
    }
    return NULL;
}

static bool is_file(const char *path) {
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode);
}

const char *ts_find_source(const ts_source_path *search, const char *recorded) {
    TS_EACH (rule, search->substitutions)
        if (ts_starts_with(recorded, rule->from) && recorded[strlen(rule->from)] == '/') {
            recorded = ts_format("%s%s", rule->to, recorded + strlen(rule->from));
            break;
        }
    if (is_file(recorded))
        return recorded;
    const char *tails[] = {recorded, basename(recorded)};
    for (size_t index = 0; index < TS_COUNT(tails); index++)
        TS_EACH (folder, search->folders) {
            const char *path = ts_format("%s/%s", *folder, tails[index]);
            if (is_file(path))
                return path;
        }
    return NULL;
}

const char *ts_read_source(const char *path) {
    const char *text;
    return ts_read_text_file(path, &text) ? NULL : text;
}

static void add_file(ts_strings *files, ts_map *seen, const char *path) {
    char real[PATH_MAX];
    if (!path || files->count == MOST_SOURCES || !realpath(path, real))
        return;
    void **known = ts_map_at(ts_scratch, seen, real, strlen(real));
    if (!*known)
        *known = (void *)(*TS_PUSH(ts_scratch, *files) = ts_keep(ts_scratch, real));
}

ts_strings ts_sources_and_headers(const ts_source_path *search, const ts_strings *recorded) {
    static const char directive[] = "#include \"";
    ts_strings files = {0};
    ts_map seen = {0};
    TS_EACH (source, *recorded)
        add_file(&files, &seen, ts_find_source(search, *source));
    for (size_t index = 0; index < files.count; index++) {
        const char *path = files.items[index], *at = ts_read_source(path) ?: "";
        while ((at = strstr(at, directive))) {
            at += strlen(directive);
            const char *name = ts_substring(ts_scratch, at, strcspn(at, "\"\n"));
            const char *beside = ts_format("%.*s%s", (int)(basename(path) - path), path, name);
            add_file(&files, &seen, is_file(beside) ? beside : ts_find_source(search, name));
        }
    }
    return files;
}
