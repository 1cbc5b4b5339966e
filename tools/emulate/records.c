#include "tools/emulate/records.h"

#include "base/map.h"
#include "model/hazard_names.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void give_up(ts_emulated_process *process, const char *message) {
    ts_emulated_failure *failure = TS_PUSH(ts_scratch, process->failures);
    memset(failure, 0, sizeof *failure);
    failure->event = TS_EVENT_GAVE_UP;
    snprintf(failure->message, sizeof failure->message, "%s", message);
    process->events |= 1U << TS_EVENT_GAVE_UP;
}

static bool read_part(int file, const ts_emulated_record *record, void *part, size_t size) {
    return pread(file, part, size, (const char *)part - (const char *)record) == (ssize_t)size;
}

static ts_origin origin_in(ts_emulated_record *record) {
    ts_strings settings = {0};
    memset(record->job + sizeof record->job - 2, 0, 2);
    for (const char *at = record->job; *at; at += strlen(at) + 1)
        *TS_PUSH(ts_scratch, settings) = at;
    *TS_PUSH(ts_scratch, settings) = NULL;
    ts_origin origin = ts_origin_from((char *const *)settings.items, record->pid);
    origin.program =
        ts_substring(ts_scratch, record->program, strnlen(record->program, sizeof record->program));
    return origin;
}

// The program can scribble on its record. Only the parts in use are read into `record`.
static bool read_process(int file, ts_emulated_record *record, ts_emulated_process *process) {
    if (!read_part(file, record, record, offsetof(ts_emulated_record, failures)) ||
        record->list.version != TS_HAZARDS_VERSION || record->list.count > TS_MAX_HAZARDS ||
        record->failure_count > TS_MAX_FAILURES ||
        !read_part(file, record, record->failures,
                   record->failure_count * sizeof *record->failures) ||
        !read_part(file, record, record->hazards, record->list.count * sizeof *record->hazards))
        return false;
    struct stat errors = {0};
    fstat(STDERR_FILENO, &errors);
    *process = (ts_emulated_process){origin_in(record),
                                     record->events,
                                     record->list.tally,
                                     record->list.unlisted,
                                     errors.st_dev == record->error_file[0] &&
                                         errors.st_ino == record->error_file[1],
                                     record->printed};
    for (size_t index = 0; index < TS_MAX_RULES; index++)
        process->is_rule_used[index] = ((const uint8_t *)record->is_rule_used)[index];
    for (uint32_t index = 0; index < record->list.count; index++) {
        if (!ts_is_sound_hazard(&record->hazards[index]))
            return false;
        *TS_PUSH(ts_scratch, process->hazards) = record->hazards[index];
    }
    for (uint32_t index = 0; index < record->failure_count; index++) {
        ts_emulated_failure *failure = &record->failures[index];
        failure->message[sizeof failure->message - 1] = 0;
        if (failure->event < TS_EVENT_GAVE_UP || failure->event >= TS_EVENTS ||
            !ts_is_sound_hazard(&failure->place))
            return false;
        if (failure->event == TS_EVENT_FAILED_CALL ||
            (failure->event == TS_EVENT_DROPPED_ERROR &&
             (!record->unseen_errors || ts_has_event(process, TS_EVENT_LOST_MODULE))))
            *TS_PUSH(ts_scratch, process->failed_calls) = ts_keep(ts_scratch, failure->message);
        else
            *TS_PUSH(ts_scratch, process->failures) = *failure;
    }
    return true;
}

static int is_record(const struct dirent *entry) {
    return ts_equal(strrchr(entry->d_name, '.'), ".record");
}

ts_emulated_processes ts_collect_records(const char *folder) {
    ts_emulated_processes processes = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_record, alphasort);
    ts_emulated_record *record = TS_NEW(ts_scratch, ts_emulated_record, 1);
    for (int index = 0; index < count; index++) {
        const char *path = ts_format("%s/%s", folder, entries[index]->d_name);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        ts_emulated_process process = {0};
        if (!read_process(file, record, &process))
            give_up(&process, "A process has overwritten its findings, or another version of "
                              "Tilescope has built it.");
        else if (ts_has_event(&process, TS_EVENT_LOST_MODULE))
            give_up(
                &process,
                "The emulator could not load some kernels, and has said why on standard error.");
        *TS_PUSH(ts_scratch, processes) = process;
        if (file >= 0)
            close(file);
        unlink(path);
        free(entries[index]);
    }
    free((void *)entries);
    if (count < 0) {
        ts_emulated_process lost = {0};
        give_up(&lost, ts_format("The findings are lost, because %s has been removed.", folder));
        *TS_PUSH(ts_scratch, processes) = lost;
    }
    return processes;
}

static void add_tally(ts_hazard_tally *sum, const ts_hazard_tally *part) {
    sum->has_choice |= part->has_choice;
    sum->launches += part->launches;
    sum->checked_launches += part->checked_launches;
    sum->tiles += part->tiles;
    sum->checked_tiles += part->checked_tiles;
    sum->suppressed += part->suppressed;
}

ts_emulated_process ts_merge_processes(const ts_emulated_processes *processes) {
    ts_emulated_process all = {processes->count ? processes->items->origin : ts_origin_of(0)};
    ts_map places = {0};
    TS_EACH (process, *processes) {
        all.events |= process->events;
        all.unlisted += process->unlisted;
        add_tally(&all.tally, &process->tally);
        for (size_t index = 0; index < TS_MAX_RULES; index++)
            all.is_rule_used[index] |= process->is_rule_used[index];
        TS_EACH (message, process->failed_calls)
            *TS_PUSH(ts_scratch, all.failed_calls) = *message;
        TS_EACH (failure, process->failures)
            *TS_PUSH(ts_scratch, all.failures) = *failure;
        TS_EACH (hazard, process->hazards) {
            size_t **place = (size_t **)ts_map_at(ts_scratch, &places, &hazard->identity,
                                                  sizeof hazard->identity);
            if (*place) {
                all.hazards.items[**place].count += hazard->count;
                continue;
            }
            *place = ts_copy(ts_scratch, &all.hazards.count, sizeof **place);
            *TS_PUSH(ts_scratch, all.hazards) = *hazard;
        }
    }
    return all;
}
