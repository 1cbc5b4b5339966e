#include "emulator/checks/record.h"

#include "emulator/checks/descriptions.h"
#include "emulator/checks/detector.h"
#include "emulator/checks/symbols.h"
#include "emulator/device/device.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static ts_emulated_record *record;
static bool is_supervised;
static char said[sizeof record->failures->message];

// The names sort by time.
static ts_emulated_record *map_file(const char *folder) {
    static char path[PATH_MAX];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(path, sizeof path, "%s/%012ld.%09ld-%d.record", folder, now.tv_sec, now.tv_nsec,
             getpid());
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return NULL;
    void *mapped = ftruncate(file, sizeof *record)
                       ? MAP_FAILED
                       : mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static void introduce_process(void) {
    struct stat errors = {0};
    fstat(STDERR_FILENO, &errors);
    record->pid = getpid();
    record->events = (uint32_t)tsrt_detects_races() << TS_EVENT_RACES;
    record->error_file[0] = errors.st_dev;
    record->error_file[1] = errors.st_ino;
    if (readlink("/proc/self/exe", record->program, sizeof record->program - 1) < 0)
        *record->program = 0;
    char *end = record->job;
    for (char **each = environ; each && *each; each++)
        if (!fnmatch("@(*RANK|*WORLD_SIZE|PMI_SIZE|SLURM_PROCID|SLURM_NTASKS)=+([0-9])", *each,
                     FNM_EXTMATCH) &&
            strlen(*each) + 2 <= (size_t)(record->job + sizeof record->job - end))
            end = stpcpy(end, *each) + 1;
}

static void open_record(void *unused) {
    (void)unused;
    if (record)
        return;
    const char *folder = getenv(TS_RECORDS_VARIABLE);
    record = folder ? map_file(folder) : NULL;
    is_supervised = record;
    if (folder && !record)
        fprintf(stderr, "tilescope: Cannot write to %s, so the report will lack process %d: %m.\n",
                folder, getpid());
    record = record ?: tsrt_reserve(sizeof *record);
    record->list.version = TS_HAZARDS_VERSION;
    if (is_supervised)
        introduce_process();
}

ts_emulated_record *tsrt_process_record(void) {
    if (!record)
        tsrt_call_on_large_stack(open_record, NULL);
    return record;
}

bool tsrt_is_supervised(void) {
    return is_supervised;
}

static void leave_parents_record(void) {
    record = NULL;
    is_supervised = false;
    tsrt_reporting = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void note_exit(void) {
    if (record)
        tsrt_tell_supervisor(TS_EVENT_EXIT);
}

__attribute__((constructor(101))) static void watch_process(void) {
    pthread_atfork(NULL, NULL, leave_parents_record);
    atexit(note_exit);
}

void tsrt_tell_supervisor(ts_emulated_event event) {
    if (getenv(TS_RECORDS_VARIABLE))
        __atomic_or_fetch(&tsrt_process_record()->events, 1U << event, __ATOMIC_RELAXED);
}

static void keep_text(const char *format, va_list values) {
    size_t length = strlen(said);
    vsnprintf(said + length, sizeof said - length, format, values);
}

void tsrt_say(const char *format, ...) {
    va_list values, again;
    va_start(values, format);
    va_copy(again, values);
    vfprintf(stderr, format, values);
    keep_text(format, again);
    va_end(again);
    va_end(values);
}

void tsrt_say_to_supervisor(const char *format, ...) {
    va_list values;
    va_start(values, format);
    keep_text(format, values);
    va_end(values);
}

static void describe_place(void *finding) {
    tsrt_describe(finding, &record->failures[record->failure_count].place);
}

static void add_failure(ts_emulated_event event, tsrt_finding *place) {
    tsrt_tell_supervisor(event);
    // Calls that the program may expect to fail must leave room for the rest.
    uint32_t room = event == TS_EVENT_FAILED_CALL ? TS_MAX_FAILURES / 2 : TS_MAX_FAILURES;
    if (is_supervised && record->failure_count < room) {
        ts_emulated_failure *failure = &record->failures[record->failure_count];
        failure->event = event;
        memcpy(failure->message, said, sizeof said);
        if (place->second.kind)
            tsrt_call_on_large_stack(describe_place, place);
        record->failure_count++;
    }
    *said = 0;
}

void tsrt_record_failure(ts_emulated_event event, const ts_fiber *thread, uint64_t safepoint,
                         uint64_t frame) {
    tsrt_finding place = {TS_BAD_ACCESS};
    if (thread) {
        place.launch = thread->tile->launch;
        place.second = (tsrt_reported_access){TS_ACCESS_READ, thread->tile->index, thread->thread,
                                              tsrt_with_callers(thread, safepoint, frame)};
    }
    add_failure(event, &place);
}

void tsrt_record_host_failure(ts_emulated_event event, uint32_t stack) {
    add_failure(event,
                &(tsrt_finding){TS_BAD_ACCESS, .second = {TS_ACCESS_READ, .actor = TS_BY_HOST,
                                                          .host_stack = stack}});
}
