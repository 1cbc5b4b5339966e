#include "emulator/api/refusals.h"

#include "emulator/checks/explanations.h"
#include "emulator/checks/record.h"
#include "emulator/checks/stacks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MESSAGES = 20 };

__thread bool tsrt_is_in_chevrons;

// These are under the lock of the API.
static char reason[512];
static const char *kind_of_reason; // NULL without one.

// Failures that the program has not looked at: all, and those that cudaGetLastError can still show.
static _Atomic uint64_t unseen;
static __thread uint64_t waiting_on_host;
static uint64_t waiting_on_device;

cudaError_t tsrt_refuse(cudaError_t error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    kind_of_reason = format;
    return error;
}

cudaError_t tsrt_refuse_range(const char *side, const void *pointer, const void *start,
                              size_t size) {
    const tsrt_area *area = tsrt_area_at(pointer);
    if (!area)
        return tsrt_refuse(cudaErrorInvalidValue,
                           "its %s must be on the device, and %p is in no device allocation. Check "
                           "the order of the arguments, and any cudaMemcpyKind",
                           side, pointer);
    char place[3 * TSRT_AREA_TEXT];
    tsrt_explain_in_area(area, start, size, place, sizeof place);
    return tsrt_refuse(cudaErrorInvalidValue, "its %s is %zu bytes %s", side, size, place);
}

cudaError_t tsrt_refuse_free(const void *pointer) {
    static const char *const REMEDIES[] = {[TSRT_DEVICE] = "Free it with cudaFree",
                                           [TSRT_MANAGED] = "Free it with cudaFree",
                                           [TSRT_PINNED] = "Free it with cudaFreeHost",
                                           [TSRT_REGISTERED] = "Release it with cudaHostUnregister",
                                           [TSRT_HEAP] = "Only a kernel can free that",
                                           [TSRT_VARIABLE] = "A variable cannot be freed"};
    const tsrt_area *area = tsrt_area_at(pointer);
    if (!area)
        return tsrt_refuse(cudaErrorInvalidValue, "%p is in no allocation of CUDA's", pointer);
    char place[3 * TSRT_AREA_TEXT];
    tsrt_explain_in_area(area, pointer, 0, place, sizeof place);
    const char *if_freed =
        area->freed_at ? "Free it only once" : "cudaDeviceReset frees memory too";
    return tsrt_refuse(cudaErrorInvalidValue, "its pointer is %s. %s", place,
                       area->is_freed                  ? if_freed
                       : area->region.start != pointer ? "Pass the address at which it begins"
                                                       : REMEDIES[area->region.kind]);
}

static void judge_at_exit(void) {
    if (!unseen)
        return;
    fflush(stdout);
    fprintf(stderr, "tilescope: The program never looked at the error of %lu failed call%s.\n",
            unseen, unseen == 1 ? "" : "s");
    tsrt_fail_at_exit();
}

static void count_unseen(const char *call) {
    static bool is_judged;
    if (!is_judged)
        atexit(judge_at_exit);
    is_judged = true;
    tsrt_process_record()->unseen_errors = ++unseen;
    if (tsrt_on_device())
        waiting_on_device++;
    else if (!strncmp(call, "cuda", strlen("cuda")))
        waiting_on_host++;
}

void tsrt_note_look_at_error(void) {
    uint64_t *waiting = tsrt_on_device() ? &waiting_on_device : &waiting_on_host;
    if (!*waiting)
        return;
    unseen -= *waiting;
    tsrt_process_record()->unseen_errors = unseen;
    *waiting = 0;
}

// A loop gets one message.
static bool is_new(uint64_t place, cudaError_t error, const char *kind) {
    static struct message {
        uint64_t place;
        cudaError_t error;
        const char *kind;
    } shown[MOST_MESSAGES];
    static uint32_t count;
    for (const struct message *each = shown; each < shown + count && each < shown + MOST_MESSAGES;
         each++)
        if (each->place == place && each->error == error && each->kind == kind)
            return false;
    if (count == MOST_MESSAGES)
        fputs("tilescope: Further calls have failed, which are not shown.\n", stderr);
    if (count < MOST_MESSAGES)
        shown[count] = (struct message){place, error, kind};
    count += count <= MOST_MESSAGES;
    return count <= MOST_MESSAGES;
}

static void print_failure(const char *call, cudaError_t error, const char *kind, bool counts) {
    char place[128] = "";
    if (tsrt_on_device()) {
        tsrt_site site = tsrt_site_in(tsrt_thread());
        uint64_t safepoint = tsrt_users_safepoint(tsrt_thread(), site.safepoint, site.frame);
        uint32_t line;
        const char *file = tsrt_place(safepoint, &line);
        if (!is_new(safepoint, error, kind))
            return;
        if (line)
            snprintf(place, sizeof place, " at %s:%u", file, line);
    } else {
        uint32_t stack = tsrt_host_stack();
        if (!is_new(stack, error, kind))
            return;
        const char *where = tsrt_host_place(stack);
        if (where)
            snprintf(place, sizeof place, " %s %s", strchr(where, ':') ? "at" : "in", where);
    }
    // The driver has other codes for some errors.
    bool is_drivers = !strncmp(call, "cu", 2) && call[2] != 'd';
    fflush(stdout);
    tsrt_say("tilescope: %s%s failed%s%s: %s.\n", call, place, is_drivers ? "" : " with ",
             is_drivers ? "" : cudaGetErrorName(error), kind ? reason : cudaGetErrorString(error));
    tsrt_record_host_failure(counts ? TS_EVENT_DROPPED_ERROR : TS_EVENT_FAILED_CALL,
                             tsrt_host_stack());
}

// Other calls fail harmlessly, as when peer access is enabled twice.
static bool loses_work(const char *call) {
    return strstr(call, "Launch") || strstr(call, "Memcpy") || strstr(call, "Memset") ||
           strstr(call, "Free");
}

void tsrt_report_failure(const char *call, cudaError_t error, const void *frame) {
    const char *kind = kind_of_reason;
    kind_of_reason = NULL;
    if (tsrt_on_device()) {
        if (!kind)
            return;
        print_failure("A kernel's call", error, kind, true);
        count_unseen(call);
        return;
    }
    bool is_dropped = tsrt_is_in_chevrons || tsrt_drops_result(frame);
    bool counts = is_dropped && (loses_work(call) || strstr(call, "Node"));
    if (kind || is_dropped || loses_work(call))
        print_failure(tsrt_is_in_chevrons ? "The launch" : call, error, kind, counts);
    if (counts)
        count_unseen(call);
}
