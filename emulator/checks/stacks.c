// All stacks form one tree, so memory grows with the different paths of calls and not with their
// use. Unwinding takes longer than a launch. So a host's stack is known again if it begins at the
// same address as an earlier one, and each return address is still in its place.
#include "emulator/checks/shadow.h"
#include "emulator/checks/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

enum { MOST_FRAMES = 128, MOST_STACKS = 1 << 20, PLACES = 251, MOST_AT_ONE_PLACE = 64 };
// The detector numbers each of these, and recursion can make any number of them.
enum { MOST_DEVICE_STACKS = 1 << 16, MOST_DEVICE_FRAMES = 16 };

pthread_mutex_t tsrt_reporting = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct tsrt_table_entry *entry_for(const tsrt_table *table, uint64_t key) {
    uint32_t index = key & (table->room - 1);
    while (table->entries[index].value && table->entries[index].key != key)
        index = (index + 1) & (table->room - 1);
    return &table->entries[index];
}

uint32_t *tsrt_table_at(tsrt_table *table, uint64_t hash) {
    if (table->count >= table->room / 2) {
        tsrt_table old = *table;
        table->room = old.room ? 2 * old.room : 256;
        table->entries = tsrt_require(calloc(table->room, sizeof *table->entries));
        for (uint32_t index = 0; index < old.room; index++)
            if (old.entries[index].value)
                *entry_for(table, old.entries[index].key) = old.entries[index];
        free(old.entries);
    }
    struct tsrt_table_entry *entry = entry_for(table, hash);
    table->count += !entry->value;
    entry->key = hash;
    return &entry->value;
}

static tsrt_call_site *sites;
static uint32_t site_count;

tsrt_call_site tsrt_top_of(uint32_t stack) {
    return sites[stack - 1];
}

// The addresses are from the innermost on. It is 0 if there would be more stacks than `most`.
static uint32_t number_of(const uint64_t *addresses, uint32_t count, uint32_t most) {
    static tsrt_table numbers;
    uint32_t stack = 0;
    while (count--) {
        uint32_t *number = tsrt_table_at(&numbers, tsrt_hash(stack, addresses[count]));
        if (!*number && site_count >= most) {
            numbers.count--;
            return 0;
        }
        if (!*number) {
            if (!(site_count & (site_count - 1)))
                sites = tsrt_require(reallocarray(sites, 2 * site_count + 1, sizeof *sites));
            sites[site_count] = (tsrt_call_site){addresses[count], stack};
            *number = ++site_count;
        }
        stack = *number;
    }
    return stack;
}

uint64_t tsrt_with_callers(const ts_fiber *thread, uint64_t safepoint, uint64_t frame) {
    static struct { uint64_t hash, answer; } recent[1024];
    uint64_t calls[MOST_DEVICE_FRAMES], hash = 0;
    uint32_t count = 0;
    for (uint64_t at = safepoint; at && count < MOST_DEVICE_FRAMES;) {
        if (count || !tsrt_is_in_library(at))
            hash = tsrt_hash(hash, calls[count++] = at);
        const uint64_t *saved = (const uint64_t *)frame;
        if (frame >= thread->kernel_frame || frame < thread->stack_end || saved[0] <= frame ||
            !ts_is_safepoint_code((const uint8_t *)saved[1]))
            break;
        frame = saved[0];
        at = saved[1];
    }
    if (count < 2)
        return count ? *calls : safepoint;
    __typeof__(&recent[0]) known = &recent[hash % 1024];
    if (known->hash != hash) {
        pthread_mutex_lock(&tsrt_reporting);
        uint32_t stack = number_of(calls, count, MOST_DEVICE_STACKS);
        pthread_mutex_unlock(&tsrt_reporting);
        *known = (__typeof__(*known)){hash, stack ? TSRT_STACK_MARK | stack : *calls};
    }
    return known->answer;
}

// The library that glibc's own `backtrace` loads, which does not give the frames' addresses.
static struct {
    __typeof__(&_Unwind_Backtrace) walk;
    __typeof__(&_Unwind_GetIP) return_address;
    __typeof__(&_Unwind_GetCFA) frame_address;
} unwinder;

static void load_unwinder(void) {
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
    if (!library)
        return;
    unwinder.return_address = dlsym(library, "_Unwind_GetIP");
    unwinder.frame_address = dlsym(library, "_Unwind_GetCFA");
    unwinder.walk = dlsym(library, "_Unwind_Backtrace");
}

typedef struct known_stack {
    struct known_stack *next;
    uint64_t base, interrupted; // It begins above the first, or else at the second as its PC.
    uint32_t number, count;
    uint64_t addresses[MOST_FRAMES]; // Each is just past an instruction, as a return address is.
    const uint64_t *places[MOST_FRAMES];
} known_stack;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    known_stack *stack = argument;
    uint64_t address = unwinder.return_address(context), frame = unwinder.frame_address(context);
    if (!address || stack->count == MOST_FRAMES)
        return _URC_END_OF_STACK;
    if (!stack->count &&
        (stack->interrupted ? address != stack->interrupted : frame <= stack->base))
        return _URC_NO_REASON;
    stack->places[stack->count] = (const uint64_t *)frame - 1;
    stack->addresses[stack->count] = address + (stack->interrupted && !stack->count);
    stack->count++;
    return _URC_NO_REASON;
}

static void unwind(known_stack *stack) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unwinder);
    if (unwinder.walk)
        unwinder.walk(add_frame, stack);
    pthread_mutex_lock(&tsrt_reporting);
    stack->number = number_of(stack->addresses, stack->count, MOST_STACKS);
    pthread_mutex_unlock(&tsrt_reporting);
}

static bool is_present(const known_stack *stack) {
    for (uint32_t index = 0; index < stack->count; index++)
        if (*stack->places[index] != stack->addresses[index])
            return false;
    return true;
}

__attribute__((noinline)) uint32_t tsrt_host_stack(void) {
    static known_stack *known[PLACES];
    if (tsrt_own_core || tsrt_on_device())
        return 0;
    uint64_t base = (uintptr_t)__builtin_frame_address(0);
    known_stack **first = &known[base % PLACES];
    uint32_t others = 0;
    for (const known_stack *each = __atomic_load_n(first, __ATOMIC_ACQUIRE); each;
         each = each->next, others++)
        if (each->base == base && is_present(each))
            return each->number;
    known_stack stack = {.base = base};
    unwind(&stack);
    if (others < MOST_AT_ONE_PLACE && is_present(&stack)) {
        known_stack *kept = memcpy(tsrt_require(malloc(sizeof stack)), &stack, sizeof stack);
        pthread_mutex_lock(&tsrt_reporting);
        kept->next = *first;
        __atomic_store_n(first, kept, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&tsrt_reporting);
    }
    return stack.number;
}

uint32_t tsrt_host_stack_from(const ucontext_t *interrupted) {
    known_stack stack = {.interrupted = interrupted->uc_mcontext.gregs[REG_RIP]};
    unwind(&stack);
    return stack.number;
}

// NOLINTEND(performance-no-int-to-ptr)
