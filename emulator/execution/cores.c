#include "emulator/execution/cores.h"

#include "emulator/device/devices.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CORES = 256, HELPER_STACK = 2 << 20, BRIEF_WAITS = 16 };
static const uint64_t NO_TILE = UINT64_MAX;

typedef struct {
    _Atomic uint64_t tile; // Its own, or an earlier one. NO_TILE when it has stopped.
    _Atomic uint32_t is_working;
    bool is_earliest;
    void *way_out[5];
} __attribute__((aligned(64))) core;

static core cores[MOST_CORES];
static __thread core *own;
static uint32_t helpers, called;

static struct {
    void (*work)(uint32_t core);
    uint64_t tiles;
    _Atomic bool is_stopping, is_aborted;
    _Atomic bool is_serial; // Its tiles wait for each other, so helpers would be of no use.
} job;
static _Atomic uint64_t next_tile __attribute__((aligned(64)));

static void await_change(_Atomic uint32_t *word, uint32_t from) {
    while (*word == from)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, from, NULL);
}

static void announce(_Atomic uint32_t *word, uint32_t value) {
    *word = value;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

// The C library's longjmp may refuse to leave one stack for another.
static __attribute__((noinline)) void work_as(core *self) {
    own = self;
    if (!__builtin_setjmp(self->way_out))
        job.work(self - cores);
    tsrt_own_core = NULL;
    if (tilescope_emulator.fault.fiber)
        tsrt_stop_sharing_out(true);
    own->tile = NO_TILE;
}

void tsrt_abandon_tile(void) {
    __builtin_longjmp(own->way_out, 1);
}

static void *help(void *self) {
    for (;;) {
        await_change(&((core *)self)->is_working, false);
        work_as(self);
        announce(&((core *)self)->is_working, false);
    }
    return NULL;
}

static void lose_helpers(void) {
    helpers = 0;
}

// The program's signals must go to its own threads.
static bool start_helper(core *helper) {
    static bool is_ready_for_fork;
    if (!is_ready_for_fork)
        is_ready_for_fork = !pthread_atfork(NULL, NULL, lose_helpers);
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int *each = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *each; each++)
        sigdelset(&blocked, *each);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    helper->is_working = false;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool has_started = !pthread_create(&thread, &attributes, help, helper);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (has_started)
        pthread_setname_np(thread, "tilescope");
    return has_started;
}

static uint32_t core_count(void) {
    static uint32_t count;
    if (count)
        return count;
    cpu_set_t allowed;
    uint32_t usable = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    count =
        tsrt_number_in("TILESCOPE_CORES", usable < MOST_CORES ? usable : MOST_CORES, MOST_CORES);
    // Each takes a slot.
    return count = count < tilescope_emulator.slots ? count : tilescope_emulator.slots;
}

void tsrt_call_helpers(void) {
    uint64_t taken = next_tile, left = taken < job.tiles ? job.tiles - taken : 0;
    for (; left && called + 1 < core_count() && !job.is_serial; left--) {
        core *helper = &cores[called + 1];
        if (called == helpers && !start_helper(helper))
            return;
        helpers += called++ == helpers;
        announce(&helper->is_working, true);
    }
}

uint64_t tsrt_share_out(uint64_t tiles, void (*work)(uint32_t core)) {
    job.work = work;
    job.tiles = tiles;
    next_tile = called = 0;
    job.is_stopping = job.is_aborted = job.is_serial = false;
    for (uint32_t index = 0; index < core_count(); index++)
        cores[index].tile = NO_TILE;
    work_as(cores);
    for (uint32_t index = 1; index <= called; index++)
        await_change(&cores[index].is_working, true);
    return next_tile < tiles ? next_tile : tiles;
}

bool tsrt_take_tile(uint64_t *tile) {
    if (job.is_stopping || (job.is_serial && own != cores))
        return false;
    // A later tile must never see this core without one.
    if (own->tile == NO_TILE)
        own->tile = 0;
    *tile = next_tile++;
    atomic_store_explicit(&own->tile, *tile, memory_order_release);
    own->is_earliest = false;
    return *tile < job.tiles;
}

void tsrt_stop_sharing_out(bool has_faulted) {
    job.is_stopping = true;
    job.is_aborted |= has_faulted;
}

bool tsrt_has_been_aborted(void) {
    return job.is_aborted;
}

void tsrt_await_earlier_tiles(void) {
    if (!tsrt_own_core || own->is_earliest)
        return;
    job.is_serial = true;
    for (uint32_t index = 0, waits = 0; index < core_count(); index++)
        while (cores[index].tile < own->tile)
            waits++ < BRIEF_WAITS ? sched_yield() : usleep(100);
    if (job.is_aborted)
        tsrt_abandon_tile();
    own->is_earliest = true;
}

uint32_t tsrt_helper_count(void) {
    return helpers;
}
