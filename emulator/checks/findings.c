#include "emulator/checks/findings.h"

#include "emulator/checks/descriptions.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/record.h"
#include "emulator/checks/symbols.h"
#include "model/suppressions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUPPRESSED = TS_MAX_HAZARDS + 1 }; // In place of an index.

static uint64_t latest_event[TS_MAX_HAZARDS];
static tsrt_table known_indices;
static ts_suppressions rules;
static bool has_news, has_begun;

ts_hazards tilescope_hazards = {TS_HAZARDS_VERSION};
bool tsrt_keeps_going;
uint64_t tsrt_event = 1;

// `tilescope cc --races` defines it.
extern const char tilescope_races_wanted __attribute__((weak));
int8_t tilescope_race_detection;

bool tsrt_choose_race_detection(void) {
    bool is_wanted = &tilescope_races_wanted || !strcmp(getenv("TILESCOPE_RACES") ?: "", "1");
    tilescope_race_detection = is_wanted ? 1 : -1;
    return is_wanted;
}

// A child that goes on to use CUDA has its own findings.
static void forget_parents_findings(void) {
    ts_hazards *all = &tilescope_hazards;
    all->count = all->unlisted = 0;
    all->tally = (ts_hazard_tally){all->tally.has_choice};
    known_indices = (tsrt_table){0};
    has_begun = false;
}

__attribute__((constructor(101))) static void read_environment(void) {
    if (!tsrt_detects_races())
        return;
    const char *list = getenv(TS_IGNORE_VARIABLE), *path = getenv(TS_SUPPRESS_VARIABLE);
    char complaint[TS_HAZARD_TEXT];
    if (list && !ts_parse_hazard_kinds(list, &tilescope_hazards.ignored_by_environment, complaint))
        tsrt_die("In %s, %s", TS_IGNORE_VARIABLE, complaint);
    // A process may outlive the supervisor, and its copy of the rules.
    const char *folder = getenv(TS_RECORDS_VARIABLE);
    if (folder && access(folder, F_OK))
        path = NULL;
    if (path && *path && !ts_read_suppressions(path, &rules, complaint))
        tsrt_die("%s", complaint);
    tsrt_keeps_going = !strcmp(getenv(TS_KEEP_GOING_VARIABLE) ?: "", "1");
    pthread_atfork(NULL, NULL, forget_parents_findings);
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
    bool is_suppressed;
} draft;

static void fill_in(void *context) {
    draft *it = context;
    tsrt_describe(it->finding, &it->hazard);
    it->hazard.identity = identity_of(&it->hazard);
    it->is_suppressed = false;
    for (size_t index = 0; index < rules.count; index++)
        if (ts_suppresses(&rules.items[index], &it->hazard))
            it->is_suppressed = tsrt_process_record()->is_rule_used[index] = true;
}

// It lasts until the next call.
static const draft *described(const tsrt_finding *finding) {
    static draft latest;
    latest.finding = finding;
    tsrt_call_on_large_stack(fill_in, &latest);
    return &latest;
}

static uint64_t key_of_side(uint64_t key, const tsrt_finding *finding, tsrt_reported_access side) {
    bool has_own_name = side.name;
    side = tsrt_completed(finding, side);
    key = tsrt_hash(tsrt_hash(key, side.safepoint), side.host_stack);
    return has_own_name ? tsrt_hash_text(key, side.name) : tsrt_hash(key, (uintptr_t)side.name);
}

// Without a barrier, a read may come before its write. That is a race, and no second mistake.
static bool may_explain_reads(const ts_hazard *hazard) {
    return hazard->kind != TS_UNINITIALISED_READ &&
           (hazard->kind <= TS_MIXED_ATOMIC || hazard->kind == TS_ASYNC_COPY);
}

static uint64_t identity_of_access(const ts_hazard *hazard, const ts_hazard_side *side) {
    return tsrt_hash(tsrt_hash(identity_of_side(hazard, side), side->kind), hazard->space);
}

static bool explains(const ts_hazard *race, const ts_hazard *read) {
    if (read->kind != TS_UNINITIALISED_READ || !may_explain_reads(race))
        return false;
    uint64_t access = identity_of_access(read, &read->second);
    return access == identity_of_access(race, &race->first) ||
           access == identity_of_access(race, &race->second);
}

// A new race takes the place of an uninitialised read that it explains, unless that is printed.
static uint32_t place_for(const ts_hazard *hazard) {
    ts_hazard *hazards = tilescope_hazards.items;
    uint32_t count = tilescope_hazards.count;
    for (uint32_t index = 0; index < count; index++)
        if (hazards[index].identity == hazard->identity || explains(&hazards[index], hazard))
            return index;
    for (uint32_t index = tsrt_process_record()->printed; index < count; index++)
        if (explains(hazard, &hazards[index])) {
            hazards[index].count = hazards[index].stop = latest_event[index] = 0;
            return index;
        }
    return count;
}

// Whether a suppressed race has this access. With `is_in_one`, it has from now on.
static bool is_in_suppressed_race(const ts_hazard *hazard, const ts_hazard_side *side,
                                  bool is_in_one) {
    enum { NO = 1, YES };
    static tsrt_table accesses;
    uint32_t *answer = tsrt_table_at(&accesses, identity_of_access(hazard, side));
    *answer = is_in_one ? YES : *answer ?: NO;
    return *answer == YES;
}

static void suppress_reads_explained_by(const ts_hazard *race) {
    ts_hazards *all = &tilescope_hazards;
    is_in_suppressed_race(race, &race->first, true);
    is_in_suppressed_race(race, &race->second, true);
    for (uint32_t index = all->count; index-- > tsrt_process_record()->printed;)
        if (explains(race, &all->items[index])) {
            uint32_t after = --all->count - index;
            memmove(&all->items[index], &all->items[index + 1], after * sizeof *all->items);
            memmove(&latest_event[index], &latest_event[index + 1], after * sizeof *latest_event);
            all->items[all->count].count = latest_event[all->count] = 0;
            known_indices = (tsrt_table){0};
        }
}

static uint32_t look_up(const tsrt_finding *finding) {
    static tsrt_table suppressed;
    const draft *it = described(finding);
    const ts_hazard *hazard = &it->hazard;
    if (!it->is_suppressed)
        return hazard->kind == TS_UNINITIALISED_READ &&
                       is_in_suppressed_race(hazard, &hazard->second, false)
                   ? SUPPRESSED
                   : place_for(hazard);
    uint32_t *is_counted = tsrt_table_at(&suppressed, hazard->identity);
    tilescope_hazards.tally.suppressed += !*is_counted;
    *is_counted = true;
    if (may_explain_reads(hazard))
        suppress_reads_explained_by(hazard);
    return SUPPRESSED;
}

// Its index in the list, which is the list's length if it is new. Describing is slow, so the answer
// is kept for each pair of stacks.
static uint32_t index_of(const tsrt_finding *finding) {
    uint64_t key = key_of_side(finding->kind, finding, finding->first);
    uint32_t *answer = tsrt_table_at(&known_indices, key_of_side(key, finding, finding->second));
    if (!*answer) {
        *answer = look_up(finding) + 1;
        tsrt_publish_findings();
    }
    return *answer - 1;
}

static void print_new(void *unused) {
    (void)unused;
    char text[TS_HAZARD_TEXT];
    ts_emulated_record *record = tsrt_process_record();
    for (; record->printed < tilescope_hazards.count; record->printed++) {
        ts_describe_hazard(&record->hazards[record->printed], text);
        fprintf(stderr, "tilescope: %s\n", text);
        if (!tilescope_emulator.is_debugged)
            tsrt_fail_at_exit();
    }
}

// It is not left to the exit, because a wrong result may well abort the program first.
void tsrt_show_findings(void) {
    if (!has_news)
        return;
    has_news = false;
    if (tilescope_emulator.is_debugged)
        tilescope_emulator.has_debug_state = false;
    else if (tsrt_process_record()->printed < tilescope_hazards.count)
        tsrt_call_on_large_stack(print_new, NULL);
}

static void print_line(const char *text) {
    if (*text)
        fprintf(stderr, "tilescope: %s\n", text);
}

// A supervisor sums up all the processes.
static void print_summary(void) {
    const ts_hazards *all = &tilescope_hazards;
    char text[TS_HAZARD_TEXT];
    if (!has_begun)
        return;
    has_begun = false;
    print_new(NULL);
    if (tsrt_is_supervised())
        return;
    ts_describe_tally(&all->tally, text);
    print_line(text);
    ts_describe_unused_rules(&rules, tsrt_process_record()->is_rule_used, text);
    print_line(text);
    if (ts_has_checked_nothing(&all->tally)) {
        print_line(TS_NOTHING_CHOSEN);
        tsrt_fail_at_exit();
    }
    if (!all->count)
        return;
    print_line(ts_lacks_lines(all->items) ? TS_BUILD_WITH_LINES : "");
    fprintf(stderr, "tilescope: found %u hazard%s%s.\n", all->count, all->count == 1 ? "" : "s",
            all->unlisted ? TS_MORE_HAZARDS : "");
}

void tsrt_publish_findings(void) {
    ts_emulated_record *record = tsrt_process_record();
    if (!has_begun) {
        has_begun = true;
        tilescope_hazards.items = record->hazards;
        atexit(print_summary);
    }
    record->list = tilescope_hazards;
    has_news |= tilescope_hazards.tally.has_choice;
}

static bool add_to_list(const tsrt_finding *finding) {
    static uint64_t stopping_event;
    ts_hazards *all = &tilescope_hazards;
    uint32_t index = index_of(finding);
    has_news = true;
    if (index == TS_MAX_HAZARDS)
        tsrt_process_record()->list.unlisted = ++all->unlisted;
    if (index >= TS_MAX_HAZARDS || latest_event[index] == tsrt_event)
        return false;
    ts_hazard *hazard = &all->items[index];
    if (finding->kind == TS_UNINITIALISED_READ && hazard->count && hazard->kind != finding->kind)
        return false;
    latest_event[index] = tsrt_event;
    bool stops = all->choices.stops && tilescope_emulator.is_debugged && !hazard->stop;
    uint64_t count = hazard->count;
    if (!count || stops)
        *hazard = described(finding)->hazard;
    hazard->count = count + 1;
    if (stops) {
        all->stops += stopping_event != tsrt_event;
        stopping_event = tsrt_event;
        hazard->stop = all->stops;
    }
    if (count)
        return stops;
    all->count += index == all->count;
    tsrt_publish_findings();
    return stops;
}

static bool is_chosen(const tsrt_finding *finding) {
    const tsrt_reported_access *side = &finding->second;
    return !finding->launch || side->actor != TS_BY_THREAD ||
           tsrt_checks_index(finding->launch, side->tile) || finding->kind == TS_BAD_ACCESS;
}

bool tsrt_report(const tsrt_finding *finding) {
    if (!finding->launch) {
        tsrt_consult_debugger();
        tsrt_begin_event();
    }
    if (tsrt_ignores(finding->kind) || !is_chosen(finding))
        return false;
    pthread_mutex_lock(&tsrt_reporting);
    bool stops = add_to_list(finding);
    pthread_mutex_unlock(&tsrt_reporting);
    if (!finding->launch) {
        tsrt_show_findings();
        tsrt_consult_debugger();
    }
    return stops;
}
