#include "tools/emulate/sarif.h"

#include "base/file_kinds.h"
#include "base/map.h"
#include "base/system.h"
#include "engine/hazards.h"
#include "model/hazard_names.h"
#include "render/json.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define ROOT "%SRCROOT%"

static const struct {
    const char *id, *meaning;
} RULES[] = {
    {"read-after-write", "A thread reads what another writes, and nothing orders them."},
    {"write-after-read", "A thread writes what another reads, and nothing orders them."},
    {"write-after-write", "Two threads write the same bytes, and nothing orders them."},
    {"uninitialised-read", "Memory is read that nothing has written."},
    {"mixed-atomic", "An atomic races with a plain access."},
    {"divergent-barrier", "The threads of a tile do not reach the same barrier."},
    {"stream-race", "No stream, event or wait orders two operations on the same memory."},
    {"host-race", "The host touches memory before it has waited for the device."},
    {"async-copy", "The memory of an asynchronous copy is used before the wait for it."},
    {"absent-lane", "A value is used that a shuffle took from a lane which had no part in it."},
    {"bad-access", "A thread reads memory that it may not."},
    {"fault", "The program does what a GPU refuses."},
    {"failed-call", "A launch or a call has failed, and the program has not looked at the error."},
    {"deadlock", "The host waits for the device, where no thread can go on."},
};

typedef struct {
    ts_json json;
    const char *root; // With a slash at its end.
    ts_map sources;   // The lines of each file.
    ts_map fingerprints;
} writer;

// Services want paths from the top of the repository, and tests often run in a folder below it.
static const char *find_root(void) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return "/";
    char *folder = (char *)ts_format("%s/", here);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = 0;
        if (!access(ts_format("%s/.git", folder), F_OK))
            return ts_format("%s/", folder);
    }
    return here[1] ? ts_format("%s/", here) : "/";
}

static const char *encoded(const char *path) {
    ts_text text = {0};
    for (; *path; path++)
        ts_addf(&text,
                isascii(*path) && (isalnum(*path) || strchr("/-._~", *path)) ? "%c" : "%%%02X",
                (uint8_t)*path);
    return ts_string(&text);
}

static const char *from_root(const writer *job, const char *path) {
    char resolved[PATH_MAX];
    path = realpath(path, resolved) ? ts_keep(ts_scratch, resolved) : path;
    return path + (ts_starts_with(path, job->root) ? strlen(job->root) : 0);
}

static void add_text(ts_json *json, const char *key, const char *text) {
    ts_json_open(json, key, '{');
    ts_json_string(json, "text", text);
    ts_json_close(json, '}');
}

// In a message, braces stand for arguments unless they are doubled.
static void add_message(ts_json *json, const char *message) {
    ts_text text = {0};
    for (; *message; message++)
        ts_addf(&text, strchr("{}", *message) ? "%1$c%1$c" : "%c", *message);
    add_text(json, "message", ts_string(&text));
}

// The members of a location.
static void add_place(writer *job, const ts_frame *frame) {
    ts_json *json = &job->json;
    if (frame->line && frame->file) {
        const char *path = from_root(job, frame->file);
        ts_json_open(json, "physicalLocation", '{');
        ts_json_open(json, "artifactLocation", '{');
        ts_json_string(json, "uri",
                       ts_format("%s%s", *path == '/' ? "file://" : "", encoded(path)));
        if (*path != '/')
            ts_json_string(json, "uriBaseId", ROOT);
        ts_json_close(json, '}');
        ts_json_open(json, "region", '{');
        ts_json_count(json, "startLine", frame->line);
        ts_json_close(json, '}');
        ts_json_close(json, '}');
    }
    if (!frame->function)
        return;
    ts_json_open(json, "logicalLocations", '[');
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "fullyQualifiedName", frame->function);
    ts_json_string(json, "kind", "function");
    ts_json_close(json, '}');
    ts_json_close(json, ']');
}

typedef struct {
    const char *words;
    ts_frames frames; // The device's, and then the host's.
} side;

typedef TS_LIST(side) sides;

static void add_side(sides *all, const ts_hazard *hazard, const ts_hazard_side *own) {
    char words[TS_HAZARD_TEXT];
    ts_describe_side(hazard, own, words);
    side added = {ts_keep(ts_scratch, words), ts_hazard_frames(hazard, &own->device)};
    ts_frames host = ts_hazard_frames(hazard, &own->host);
    TS_EACH (frame, host)
        *TS_PUSH(ts_scratch, added.frames) = *frame;
    if (own->kind != TS_ACCESS_NONE)
        *TS_PUSH(ts_scratch, *all) = added;
}

// The first is where the finding was met.
static sides sides_of(const ts_finding *finding) {
    const ts_hazard *hazard = finding->hazard;
    sides all = {0};
    if (hazard) {
        add_side(&all, hazard, &hazard->second);
        add_side(&all, hazard, &hazard->first);
    }
    if (!all.count)
        *TS_PUSH(ts_scratch, all) = (side){finding->kind, finding->frames};
    return all;
}

static const ts_frame *first_line_of(const ts_frames *frames) {
    TS_EACH (frame, *frames)
        if (frame->line && frame->file)
            return frame;
    return NULL;
}

static ts_strings *lines_of(writer *job, const char *path) {
    ts_strings **lines = (ts_strings **)ts_map_at(ts_scratch, &job->sources, path, strlen(path));
    const char *text;
    if (*lines)
        return *lines;
    *lines = TS_NEW(ts_scratch, ts_strings, 1);
    if (ts_read_text_file(path, &text))
        return *lines;
    for (char *rest = (char *)text; rest;)
        *TS_PUSH(ts_scratch, **lines) = strsep(&rest, "\n");
    return *lines;
}

// It takes the line's text and not its number, so that it outlasts changes elsewhere in the file.
static uint64_t hash_of(writer *job, const side *own) {
    const ts_frame *frame = first_line_of(&own->frames);
    const char *key = own->frames.count ? own->frames.items->function ?: "" : "";
    if (frame) {
        const ts_strings *lines = lines_of(job, frame->file);
        const char *line = frame->line <= lines->count ? lines->items[frame->line - 1]
                                                       : ts_format("%u", frame->line);
        key =
            ts_format("%s\n%s\n%s", key, from_root(job, frame->file), ts_trim(line, strlen(line)));
    }
    return XXH3_64bits(key, strlen(key));
}

// GitHub reads only the fingerprint of this name.
static void add_fingerprint(writer *job, const char *rule, const sides *all) {
    uint64_t hash = strstr(rule, "-after-") ? 0 : XXH3_64bits(rule, strlen(rule));
    TS_EACH (each, *all)
        hash += hash_of(job, each);
    size_t **uses = (size_t **)ts_map_at(ts_scratch, &job->fingerprints, &hash, sizeof hash);
    *uses = *uses ?: TS_NEW(ts_scratch, size_t, 1);
    ts_json_open(&job->json, "partialFingerprints", '{');
    ts_json_string(&job->json, "primaryLocationLineHash", ts_format("%016lx:%zu", hash, ++**uses));
    ts_json_close(&job->json, '}');
}

static void add_related(writer *job, size_t *count, const char *words, const ts_frames *frames) {
    const ts_frame *frame = first_line_of(frames);
    if (!frame)
        return;
    ts_json_open(&job->json, NULL, '{');
    ts_json_count(&job->json, "id", ++*count);
    add_message(&job->json, words);
    add_place(job, frame);
    ts_json_close(&job->json, '}');
}

static void add_related_locations(writer *job, const ts_hazard *hazard, const sides *all) {
    size_t count = 0;
    ts_frames launch = ts_hazard_frames(hazard, &hazard->second.host);
    ts_frames allocation = ts_hazard_frames(hazard, &hazard->allocation);
    ts_json_open(&job->json, "relatedLocations", '[');
    if (all->count > 1)
        add_related(job, &count, all->items[1].words, &all->items[1].frames);
    if (hazard->second.actor == TS_BY_THREAD)
        add_related(job, &count, "the kernel is launched", &launch);
    add_related(job, &count, "the memory is allocated", &allocation);
    ts_json_close(&job->json, ']');
}

static void add_stacks(writer *job, const sides *all) {
    ts_json *json = &job->json;
    ts_json_open(json, "stacks", '[');
    TS_EACH (each, *all) {
        // No two may be equal, so each has a number.
        ts_json_open(json, NULL, '{');
        add_message(json, ts_format("%zu: %s", each - all->items + 1, each->words));
        ts_json_open(json, "frames", '[');
        TS_EACH (frame, each->frames) {
            ts_json_open(json, NULL, '{');
            ts_json_open(json, "location", '{');
            add_place(job, frame);
            ts_json_close(json, '}');
            ts_json_close(json, '}');
        }
        ts_json_close(json, ']');
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_result(writer *job, const ts_finding *finding, const char *program) {
    ts_json *json = &job->json;
    const char *rule = finding->hazard ? ts_hazard_names[finding->hazard->kind] : finding->kind;
    char words[TS_HAZARD_TEXT];
    sides all = sides_of(finding);
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "ruleId", rule);
    for (size_t index = 0; index < TS_COUNT(RULES); index++)
        if (ts_equal(RULES[index].id, rule))
            ts_json_count(json, "ruleIndex", index);
    ts_json_string(json, "level", "error");
    if (finding->hazard)
        ts_describe_hazard(finding->hazard, words);
    add_message(json, finding->hazard ? words : finding->message);
    ts_json_open(json, "locations", '[');
    ts_json_open(json, NULL, '{');
    add_place(job, first_line_of(&all.items->frames)
                       ?: &(ts_frame){finding->place.function, program, 1});
    ts_json_close(json, '}');
    ts_json_close(json, ']');
    if (finding->hazard)
        add_related_locations(job, finding->hazard, &all);
    add_stacks(job, &all);
    add_fingerprint(job, rule, &all);
    ts_json_close(json, '}');
}

static void add_tool(ts_json *json) {
    ts_json_open(json, "tool", '{');
    ts_json_open(json, "driver", '{');
    ts_json_string(json, "name", "Tilescope");
    ts_json_string(json, "semanticVersion", TILESCOPE_VERSION);
    ts_json_open(json, "rules", '[');
    for (size_t index = 0; index < TS_COUNT(RULES); index++) {
        ts_json_open(json, NULL, '{');
        ts_json_string(json, "id", RULES[index].id);
        add_text(json, "shortDescription", RULES[index].meaning);
        add_text(json, "fullDescription", RULES[index].meaning);
        add_text(json, "help", "Tilescope's manual explains this kind in docs/guides/races.md.");
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, '}');
}

static void add_notification(ts_json *json, const char *level, const char *message) {
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "level", level);
    add_message(json, message);
    ts_json_close(json, '}');
}

static void add_invocation(ts_json *json, const ts_triage *triage) {
    ts_json_open(json, "invocations", '[');
    ts_json_open(json, NULL, '{');
    ts_json_bool(json, "executionSuccessful",
                 triage->checked[TS_CHECK_FAULTS] && !ts_unmade_check(triage));
    ts_json_open(json, "toolExecutionNotifications", '[');
    TS_EACH (finding, triage->findings)
        if (ts_equal(finding->kind, TS_NOT_CHECKED))
            add_notification(json, "error", finding->message);
    TS_EACH (note, triage->notes)
        add_notification(json, "note", *note);
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, ']');
}

const char *ts_sarif(const ts_triage *triage, const char *program) {
    writer job = {{&(ts_text){0}}, find_root()};
    ts_json *json = &job.json;
    ts_json_open(json, NULL, '{');
    ts_json_string(json, "$schema", TS_SARIF_SCHEMA);
    ts_json_string(json, "version", "2.1.0");
    ts_json_open(json, "runs", '[');
    ts_json_open(json, NULL, '{');
    add_tool(json);
    add_invocation(json, triage);
    ts_json_open(json, "originalUriBaseIds", '{');
    ts_json_open(json, ROOT, '{');
    ts_json_string(json, "uri", ts_format("file://%s", encoded(job.root)));
    ts_json_close(json, '}');
    ts_json_close(json, '}');
    ts_json_open(json, "results", '[');
    TS_EACH (finding, triage->findings)
        if (!ts_equal(finding->kind, TS_NOT_CHECKED))
            add_result(&job, finding, program);
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_add(json->text, "\n");
    return ts_string(json->text);
}
