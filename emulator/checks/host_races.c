#include "emulator/checks/host_races.h"

#include "emulator/api/calls.h"
#include "emulator/checks/record.h"
#include "emulator/checks/steps.h"
#include "emulator/checks/unawaited.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

enum { PAGE = TSRT_HOST_PAGE, ACCESS = PROT_READ | PROT_WRITE };

typedef struct {
    tsrt_operand access;
    bool is_atomic;
    ucontext_t *interrupted; // NULL for a system call.
    bool has_raced, must_stop;
} trial;

typedef enum { NOT_LOCKED, LOCKED, WAS_LOCKED } locking;

// The thread that has the lock may be waiting for one that this thread has, such as stdout's.
static locking lock_api(void) {
    enum { MOST_SECONDS = 5 };
    struct timespec limit;
    if (!pthread_mutex_trylock(&tsrt_api_lock))
        return LOCKED;
    if (tsrt_api_lock.__data.__owner == syscall(SYS_gettid))
        return WAS_LOCKED;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += MOST_SECONDS;
    return pthread_mutex_timedlock(&tsrt_api_lock, &limit) ? NOT_LOCKED : LOCKED;
}

static void unlock_api(locking how, const trial *it) {
    if (it->must_stop)
        tsrt_stop_for_host_finding();
    if (how == LOCKED)
        pthread_mutex_unlock(&tsrt_api_lock);
}

static void report(trial *it, const tsrt_area *area, const tsrt_unawaited *rival,
                   ts_access_kind kind) {
    char remedy[256];
    snprintf(remedy, sizeof remedy,
             "Wait for %s first, with cudaStreamSynchronize, cudaEventSynchronize or "
             "cudaDeviceSynchronize.",
             rival->side.stream ?: "its stream");
    uint32_t stack = it->interrupted ? tsrt_host_stack_from(it->interrupted) : tsrt_host_stack();
    tsrt_consult_debugger();
    tsrt_begin_event();
    it->has_raced = true;
    it->must_stop |= tsrt_report(&(tsrt_finding){
        TS_HOST_RACE, .first = rival->side,
        .second = {kind, .actor = TS_BY_HOST, .host_stack = stack}, area, rival->address, remedy});
}

static void judge(tsrt_area *area, void *context) {
    trial *it = context;
    tsrt_unawaited rival;
    const uint8_t *start = (const uint8_t *)it->access.address;
    if (!tsrt_find_unawaited(area, start, it->access.size, it->access.writes, &rival))
        return;
    // No instruction tells a volatile or atomic load from a plain one, so the device's side
    // decides. A copy of many bytes is no poll, though it may hold the flag.
    bool is_one_word = it->access.size <= sizeof(uint64_t);
    bool is_poll = it->is_atomic ? rival.is_strong : rival.is_signal && !it->access.writes;
    if (rival.side.kind == TS_ACCESS_READ ? rival.is_strong : is_poll) {
        if (rival.side.kind != TS_ACCESS_READ && rival.is_signal && is_one_word)
            tsrt_host_follows(rival.operation);
        return;
    }
    report(it, area, &rival,
           it->is_atomic       ? TS_ACCESS_UPDATE
           : it->access.writes ? TS_ACCESS_WRITE
                               : TS_ACCESS_READ);
}

static void judge_access(trial *it, tsrt_operand access) {
    it->access = access;
    tsrt_each_guarded_area((tsrt_range){access.address, access.address + access.size}, judge, it);
}

void tsrt_judge_host_call(tsrt_operand access) {
    trial it = {0};
    locking how = lock_api();
    if (how != NOT_LOCKED)
        judge_access(&it, access);
    unlock_api(how, &it);
}

static tsrt_range library_code;
static uint64_t copying_code;

static int find_library_code(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const Elf64_Phdr *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
         each++) {
        uint64_t first = object->dlpi_addr + each->p_vaddr;
        if (each->p_type == PT_LOAD && copying_code - first < each->p_memsz)
            library_code = (tsrt_range){first, first + each->p_memsz};
    }
    return 0;
}

// But for memmove, the C library's functions of strings read whole vectors past a string's ends.
static bool reads_too_much(uint64_t pc, const tsrt_host_instruction *instruction) {
    enum { COPYING_CODE_SIZE = 2048 };
    if (!instruction->is_vector || instruction->operands->writes ||
        instruction->operands->size == sizeof(float))
        return false;
    if (!copying_code) {
        copying_code = (uintptr_t)dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "memmove");
        dl_iterate_phdr(find_library_code, NULL);
    }
    return pc >= library_code.first && pc < library_code.end &&
           pc - copying_code >= COPYING_CODE_SIZE;
}

// The first read in a page is of the string itself, unless it has been moved back from the end.
static tsrt_operand surely_wanted(uint64_t address) {
    enum { LONGEST_READ = 256, LEAST_ALIGNMENT = 16 };
    bool may_be_moved = address % PAGE >= PAGE - LONGEST_READ && address % LEAST_ALIGNMENT == 0;
    return (tsrt_operand){address, !may_be_moved};
}

static int access_allowed(tsrt_area *area, uint64_t page) {
    unsigned accesses = tsrt_unawaited_accesses(area, (const uint8_t *)page, PAGE);
    return accesses & TSRT_UNAWAITED_WRITE ? PROT_NONE : accesses ? PROT_READ : ACCESS;
}

// If nothing on the page can race with such an access, this opens it and the like ones after it.
static bool open_if_safe(tsrt_area *area, uint64_t address, bool writes) {
    enum { MOST_PAGES = 16 };
    tsrt_range pages = tsrt_pages_around(address, 1);
    int access = access_allowed(area, pages.first);
    if (!(access & (writes ? PROT_WRITE : PROT_READ)))
        return false;
    uint64_t end = (uintptr_t)area->region.start + area->region.size;
    for (int count = 1; count < MOST_PAGES && pages.end + PAGE <= end; count++, pages.end += PAGE)
        if (access_allowed(area, pages.end) != access)
            break;
    tsrt_allow_host(pages, access);
    return true;
}

// A step takes a thousand times as long as the access, and far longer under a debugger. Once they
// have taken a few seconds, most pages that would need one are left open instead.
static bool has_time_for_step(void) {
    enum { FREE_STEPS = 100000, COST_IN_DEBUGGER = 10, STEPS_FOR_EACH_PAGE = 8 };
    static uint64_t cost, count;
    cost += tilescope_emulator.is_debugged ? COST_IN_DEBUGGER : 1;
    if (cost <= FREE_STEPS || ++count % STEPS_FOR_EACH_PAGE)
        return true;
    TSRT_SAY_UNCHECKED("The host works too much on pages that the device is using, so some of its "
                       "accesses are not checked. Align their parts to 4 KB, or ignore host-race.");
    return false;
}

// Only free and realloc read the words before a block of malloc's.
static bool judge_free(trial *it, tsrt_area *area, uint64_t address) {
    tsrt_unawaited rival;
    const tsrt_region *region = &area->region;
    if (region->kind != TSRT_REGISTERED || address + sizeof(size_t) != (uintptr_t)region->start)
        return false;
    if (tsrt_find_unawaited(area, region->start, region->size, true, &rival))
        report(it, area, &rival, TS_ACCESS_FREE);
    tsrt_remove_guard(area);
    return true;
}

static void judge_instruction(trial *it, tsrt_area *area, uint64_t address) {
    enum { FAULT_OF_WRITE = 2 };
    const greg_t *registers = it->interrupted->uc_mcontext.gregs;
    tsrt_host_instruction instruction = tsrt_decode_host_fault(registers, address);
    tsrt_range page = tsrt_pages_around(address, 1);
    if (judge_free(it, area, address) ||
        open_if_safe(area, address, registers[REG_ERR] & FAULT_OF_WRITE))
        return;
    it->is_atomic = instruction.is_atomic;
    bool is_search = reads_too_much(registers[REG_RIP], &instruction);
    judge_access(it, is_search ? surely_wanted(address) : instruction.operands[0]);
    judge_access(it, instruction.operands[1]);
    tsrt_open_awaited();
    if (!tsrt_is_guarded(page))
        return;
    // A string may be about to go to a system call. After a race, the rest of a loop is no news.
    if (!is_search && !it->has_raced && has_time_for_step() &&
        tsrt_begin_step(it->interrupted, &instruction))
        return;
    tsrt_allow_host(page, is_search ? PROT_READ : ACCESS);
    tsrt_forbid_host_later(page);
}

bool tsrt_judge_host_fault(uint64_t address, ucontext_t *interrupted) {
    static __thread uint64_t known_openings;
    const greg_t *registers = interrupted->uc_mcontext.gregs;
    if (!tsrt_guarded_area_at(address) || address == (uint64_t)registers[REG_RIP])
        return false;
    trial it = {.interrupted = interrupted};
    locking how = lock_api();
    tsrt_area *area = tsrt_guarded_area_at(address);
    bool is_guarded = area && tsrt_is_guarded(tsrt_pages_around(address, 1));
    // Another thread may have opened the page since. If it faults again, that was not the cause.
    bool goes_on = is_guarded || known_openings != tsrt_guard_openings;
    if (!is_guarded)
        known_openings = tsrt_guard_openings;
    if (is_guarded && how == NOT_LOCKED) {
        TSRT_SAY_UNCHECKED(
            "Another thread's CUDA call took so long that an access of the host is not checked.");
        tsrt_allow_host(tsrt_pages_around((uintptr_t)area->region.start, area->region.size),
                        ACCESS);
    } else if (is_guarded) {
        judge_instruction(&it, area, address);
    }
    unlock_api(how, &it);
    return goes_on;
}

// NOLINTEND(performance-no-int-to-ptr)
