#include "emulator/checks/findings.h"

#include "emulator/checks/detector.h"
#include "model/hazard_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ts_hazard hazards[TS_MAX_HAZARDS];
static uint64_t latest_event[TS_MAX_HAZARDS];
static uint32_t printed;
static bool has_news;

ts_hazards tilescope_hazards = {TS_HAZARDS_VERSION, .items = hazards};
uint64_t tsrt_event;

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

static bool is_at(const ts_hazard_side *side, uint64_t safepoint) {
    uint32_t line;
    const char *file = tsrt_place(safepoint, &line);
    return side->line == line && !strncmp(side->file, file, sizeof side->file - 1);
}

// Its index in the list, which is the list's length if it is new.
static uint32_t index_of(const tsrt_finding *finding) {
    static struct {
        uint64_t first, second;
        uint32_t index;
    } recent[256];
    uint64_t first = finding->first.safepoint, second = finding->second.safepoint;
    __typeof__(&recent[0]) known = &recent[(first * 31 + second) % 251];
    if (second && known->first == first && known->second == second &&
        known->index < tilescope_hazards.count)
        return known->index;
    uint32_t index = 0;
    for (const ts_hazard *it = hazards; index < tilescope_hazards.count; index++, it++)
        if ((it->kind == TS_DIVERGENT_BARRIER) == (finding->kind == TS_DIVERGENT_BARRIER) &&
            ((is_at(&it->first, first) && is_at(&it->second, second)) ||
             (is_at(&it->first, second) && is_at(&it->second, first))))
            break;
    *known = (__typeof__(*known)){first, second, index};
    return index;
}

static void describe_side(const ts_emulated_launch *launch, tsrt_reported_access access,
                          ts_hazard_side *side) {
    side->kind = access.kind;
    side->tile = ts_coordinates(access.tile, launch->grid);
    side->thread = ts_coordinates(access.thread, launch->block);
    snprintf(side->file, sizeof side->file, "%s", tsrt_place(access.safepoint, &side->line));
}

static void name_element(const struct tsrt_variable *variable, size_t offset, char *text,
                         size_t room) {
    enum { RANK = sizeof variable->extents / sizeof *variable->extents };
    size_t stride = variable->element_size ? variable->element_size : 1, rank = 0;
    // The outermost extent of a dynamic array is 0.
    while (rank < RANK && (variable->extents[rank] || (!rank && !variable->size)))
        rank++;
    for (size_t axis = 1; axis < rank; axis++)
        stride *= variable->extents[axis];
    size_t length = snprintf(text, room, "%s", variable->name);
    for (size_t axis = 0; axis < rank && length < room; axis++) {
        length += snprintf(text + length, room - length, "[%zu]", offset / stride);
        offset %= stride;
        stride /= axis + 1 < rank ? variable->extents[axis + 1] : 1;
    }
    if (offset && length < room)
        snprintf(text + length, room - length, " (byte %zu)", offset);
}

// All such arrays are one memory, and the code does not say which name it used.
static void name_dynamic_element(size_t offset, ts_hazard *hazard) {
    char *text = hazard->variable;
    hazard->wants_name = tsrt_dynamic_arrays[1];
    if (tsrt_dynamic_arrays[TSRT_DYNAMIC_ARRAYS - 1])
        return;
    for (size_t index = 0; tsrt_dynamic_arrays[index]; index++) {
        char name[sizeof hazard->variable];
        name_element(tsrt_dynamic_arrays[index], offset, name, sizeof name);
        size_t length = strlen(text);
        snprintf(text + length, sizeof name - length, "%s%s", index ? " or " : "", name);
    }
}

static void describe(const tsrt_finding *finding, ts_hazard *hazard) {
    *hazard = (ts_hazard){finding->kind, .count = hazard->count, .grid = finding->launch->grid,
                          .block = finding->launch->block};
    describe_side(finding->launch, finding->first, &hazard->first);
    describe_side(finding->launch, finding->second, &hazard->second);
    const tsrt_area *area = finding->area;
    if (!area)
        return;
    hazard->is_shared = area->is_shared;
    hazard->address = (uintptr_t)finding->address;
    hazard->start = (uintptr_t)area->region.start;
    hazard->size = area->readable;
    size_t offset = hazard->address - hazard->start;
    if (area->is_dynamic && tsrt_dynamic_arrays[0])
        name_dynamic_element(offset, hazard);
    else if (area->region.variable)
        name_element(area->region.variable, offset, hazard->variable, sizeof hazard->variable);
    hazard->wants_name |= !area->region.variable || !area->region.variable->element_size;
}

static void print_new(void) {
    for (char text[TS_HAZARD_TEXT]; printed < tilescope_hazards.count; printed++) {
        ts_describe_hazard(&hazards[printed], text);
        fprintf(stderr, "tilescope: %s\n", text);
    }
}

// It is not left to the exit, because a wrong result may well abort the program first.
void tsrt_show_findings(void) {
    if (!tilescope_emulator.is_debugged)
        print_new();
    else if (has_news)
        tilescope_emulator.has_debug_state = has_news = false;
}

static void print_summary(void) {
    uint32_t count = tilescope_hazards.count;
    print_new();
    if (count && !hazards->second.line)
        fputs("tilescope: Build with -lineinfo or -G to get their lines, and to tell them apart.\n",
              stderr);
    fprintf(stderr, "tilescope: found %u hazard%s%s.\n", count, count == 1 ? "" : "s",
            tilescope_hazards.unlisted ? ", and more that the list has no room for" : "");
}

bool tsrt_report(const tsrt_finding *finding) {
    static uint64_t stopping_event;
    ts_hazards *all = &tilescope_hazards;
    uint32_t index = index_of(finding);
    has_news = true;
    if (index == TS_MAX_HAZARDS) {
        all->unlisted++;
        return false;
    }
    if (latest_event[index] == tsrt_event)
        return false;
    latest_event[index] = tsrt_event;
    ts_hazard *hazard = &hazards[index];
    bool stops = all->choices.stops && tilescope_emulator.is_debugged && !hazard->stop;
    if (!hazard->count++ || stops)
        describe(finding, hazard);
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
