#include "emulator/api/callbacks.h"

#include "emulator/api/float_modes.h"
#include "emulator/api/output.h"
#include "emulator/checks/protection.h"

static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static tsrt_task current;
static void (*after_abandoned)(void);
static cudaError_t status;
static uint64_t begun, ended, awaited, abandoned;
static __thread bool is_server;

static void call(void) {
    tsrt_float_modes devices = tsrt_use_device_floats();
    tsrt_close_memory(true);
    pthread_mutex_unlock(&tsrt_api_lock);
    tsrt_in_callback = true;
    if (current.call.function)
        current.call.function(current.call.data);
    else
        current.call.callback(current.call.stream, status, current.call.data);
    tsrt_in_callback = false;
    tsrt_use_host_floats(devices);
    pthread_mutex_lock(&tsrt_api_lock);
}

static void *serve(void *unused) {
    is_server = true;
    pthread_mutex_lock(&tsrt_api_lock);
    for (;;) {
        while (ended == begun)
            pthread_cond_wait(&change, &tsrt_api_lock);
        call();
        ended++;
        pthread_cond_broadcast(&change);
        // The host went its way, and may never call again for the work that follows.
        if (abandoned == ended) {
            after_abandoned();
            tsrt_close_memory(false);
        }
    }
    return unused;
}

uint64_t tsrt_begin_callback(const tsrt_task *task, void (*go_on)(void)) {
    pthread_t server;
    if (tsrt_callback_is_running())
        return 0;
    if (!begun && pthread_create(&server, NULL, serve, NULL))
        tsrt_die("The thread for the streams' callbacks could not be started.");
    tsrt_flush_output();
    current = *task;
    after_abandoned = go_on;
    status = (cudaError_t)tsrt_sticky_error;
    pthread_cond_broadcast(&change);
    return ++begun;
}

bool tsrt_callback_has_ended(uint64_t number) {
    return ended >= number;
}

bool tsrt_callback_is_running(void) {
    return ended != begun;
}

bool tsrt_give_callback_time(void) {
    if (awaited == begun)
        return false;
    uint64_t number = awaited = begun;
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    while (!is_server && ended < number &&
           !pthread_cond_timedwait(&change, &tsrt_api_lock, &limit)) {
    }
    if (ended < number)
        abandoned = number;
    return true;
}
