#include "emulator/checks/findings.h"

#include "emulator/checks/descriptions.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/symbols.h"
#include "model/hazard_names.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ts_hazard hazards[TS_MAX_HAZARDS];
static uint64_t latest_event[TS_MAX_HAZARDS];
static uint32_t printed;
static bool has_news;

ts_hazards tilescope_hazards = {TS_HAZARDS_VERSION, .items = hazards};
uint64_t tsrt_event = 1;

// `tilescope cc --races` defines it.
extern const char tilescope_races_wanted __attribute__((weak));
int8_t tilescope_race_detection;

bool tsrt_choose_race_detection(void) {
    bool is_wanted = &tilescope_races_wanted || !strcmp(getenv("TILESCOPE_RACES") ?: "", "1");
    tilescope_race_detection = is_wanted ? 1 : -1;
    return is_wanted;
}

__attribute__((constructor(101))) static void read_environment(void) {
    const char *list = tsrt_detects_races() ? getenv(TS_IGNORE_VARIABLE) : NULL;
    char complaint[TS_HAZARD_TEXT];
    if (list && !ts_parse_hazard_kinds(list, &tilescope_hazards.ignored_by_environment, complaint))
        tsrt_die("In %s, %s", TS_IGNORE_VARIABLE, complaint);
}

static bool is_between_operations(ts_hazard_kind kind) {
    return kind == TS_STREAM_RACE || kind == TS_HOST_RACE;
}

static uint64_t identity_of_side(const ts_hazard *hazard, const ts_hazard_side *side) {
    bool is_operation = is_between_operations(hazard->kind);
    const ts_hazard_frame *place = is_operation ? side->host.items : ts_hazard_place(side);
    uint64_t hash = tsrt_hash_text(place->line, hazard->strings + place->path);
    if (is_operation || !place->line)
        hash = tsrt_hash_text(hash, hazard->strings + side->name);
    return place->line ? hash : tsrt_hash_text(hash, hazard->strings + place->function);
}

// Two lines that race are one finding, whichever came first.
static uint64_t identity_of(const ts_hazard *hazard) {
    return tsrt_hash(hazard->kind <= TS_MIXED_ATOMIC ? 0 : hazard->kind,
                     identity_of_side(hazard, &hazard->first) +
                         identity_of_side(hazard, &hazard->second));
}

typedef struct {
    const tsrt_finding *finding;
    ts_hazard hazard;
} draft;

static void fill_in(void *context) {
    draft *it = context;
    tsrt_describe(it->finding, &it->hazard);
    it->hazard.identity = identity_of(&it->hazard);
}

// It lasts until the next call.
static const ts_hazard *described(const tsrt_finding *finding) {
    static draft latest;
    latest.finding = finding;
    tsrt_call_on_large_stack(fill_in, &latest);
    return &latest.hazard;
}

static uint64_t key_of_side(uint64_t key, const tsrt_finding *finding, tsrt_reported_access side) {
    bool has_own_name = side.name;
    side = tsrt_completed(finding, side);
    key = tsrt_hash(tsrt_hash(key, side.safepoint), side.host_stack);
    return has_own_name ? tsrt_hash_text(key, side.name) : tsrt_hash(key, (uintptr_t)side.name);
}

// Without a barrier, a read may come before its write. That is a race, and no second mistake.
static bool explains(const ts_hazard *race, const ts_hazard *read) {
    if (read->kind != TS_UNINITIALISED_READ || race->kind == TS_UNINITIALISED_READ ||
        (race->kind > TS_MIXED_ATOMIC && race->kind != TS_ASYNC_COPY) || race->space != read->space)
        return false;
    const ts_hazard_side *sides[] = {&race->first, &race->second};
    for (int index = 0; index < 2; index++)
        if (sides[index]->kind == read->second.kind &&
            identity_of_side(race, sides[index]) == identity_of_side(read, &read->second))
            return true;
    return false;
}

// A new race takes the place of an uninitialised read that it explains, unless that is printed.
static uint32_t place_for(const ts_hazard *hazard) {
    uint32_t count = tilescope_hazards.count;
    for (uint32_t index = 0; index < count; index++)
        if (hazards[index].identity == hazard->identity || explains(&hazards[index], hazard))
            return index;
    for (uint32_t index = printed; index < count; index++)
        if (explains(hazard, &hazards[index])) {
            hazards[index].count = hazards[index].stop = latest_event[index] = 0;
            return index;
        }
    return count;
}

// Its index in the list, which is the list's length if it is new. Describing is slow, so the answer
// is kept for each pair of stacks.
static uint32_t index_of(const tsrt_finding *finding) {
    static tsrt_table known;
    uint64_t key = key_of_side(finding->kind, finding, finding->first);
    uint32_t *answer = tsrt_table_at(&known, key_of_side(key, finding, finding->second));
    if (!*answer)
        *answer = place_for(described(finding)) + 1;
    return *answer - 1;
}

static void print_new(void) {
    static char text[TS_HAZARD_TEXT];
    for (; printed < tilescope_hazards.count; printed++) {
        ts_describe_hazard(&hazards[printed], text);
        fprintf(stderr, "tilescope: %s\n", text);
    }
}

static void show(void *unused) {
    (void)unused;
    print_new();
}

// It is not left to the exit, because a wrong result may well abort the program first.
void tsrt_show_findings(void) {
    if (!tilescope_emulator.is_debugged && printed < tilescope_hazards.count)
        tsrt_call_on_large_stack(show, NULL);
    else if (tilescope_emulator.is_debugged && has_news)
        tilescope_emulator.has_debug_state = has_news = false;
}

static void print_summary(void) {
    uint32_t count = tilescope_hazards.count;
    print_new();
    if (count && hazards->second.actor == TS_BY_THREAD && !hazards->second.device.items->line)
        fputs("tilescope: Build with -lineinfo or -G to get their lines, and to tell them apart.\n",
              stderr);
    fprintf(stderr, "tilescope: found %u hazard%s%s.\n", count, count == 1 ? "" : "s",
            tilescope_hazards.unlisted ? ", and more that the list has no room for" : "");
}

static bool record(const tsrt_finding *finding) {
    static uint64_t stopping_event;
    ts_hazards *all = &tilescope_hazards;
    uint32_t index = index_of(finding);
    has_news = true;
    if (index == TS_MAX_HAZARDS) {
        all->unlisted++;
        return false;
    }
    bool is_explained = finding->kind == TS_UNINITIALISED_READ && hazards[index].count &&
                        hazards[index].kind != TS_UNINITIALISED_READ;
    if (is_explained || latest_event[index] == tsrt_event)
        return false;
    latest_event[index] = tsrt_event;
    ts_hazard *hazard = &hazards[index];
    bool stops = all->choices.stops && tilescope_emulator.is_debugged && !hazard->stop;
    uint64_t count = hazard->count;
    if (!count || stops)
        *hazard = *described(finding);
    hazard->count = count + 1;
    if (!all->count)
        atexit(print_summary);
    all->count += index == all->count;
    if (stops) {
        all->stops += stopping_event != tsrt_event;
        stopping_event = tsrt_event;
        hazard->stop = all->stops;
    }
    if (!tilescope_emulator.is_debugged)
        tsrt_fail_at_exit();
    return stops;
}

bool tsrt_report(const tsrt_finding *finding) {
    if (!finding->launch) {
        tsrt_consult_debugger();
        tsrt_begin_event();
    }
    if (tsrt_ignores(finding->kind))
        return false;
    pthread_mutex_lock(&tsrt_reporting);
    bool stops = record(finding);
    pthread_mutex_unlock(&tsrt_reporting);
    if (!finding->launch) {
        tsrt_show_findings();
        tsrt_consult_debugger();
    }
    return stops;
}
