// Unwinding takes longer than a launch, so each native stack is unwound once. A later call is known
// to have the same stack if it begins at the same address, and each return address is still in its
// place: the function that one returns to fixes the place of the next.
#include "agent/host_stacks.h"

#include "agent/debugger.h"
#include "agent/frames.h"
#include "agent/hooks.h"
#include "agent/python_stacks.h"
#include "agent/table.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

enum { MOST_AT_ONE_ADDRESS = 1024, MOST_KNOWN = 1 << 15 };

typedef struct known_stack {
    struct known_stack *next; // That begins at the same address.
    uint32_t frames, depth;
    size_t count;
    bool has_every_place;
    const uintptr_t *base;
    struct {
        const uintptr_t *place;
        uintptr_t address;
    } returns[AGENT_MOST_FRAMES];
} known_stack;

typedef struct {
    uintptr_t address, bias;
    const char *path;
} object_search;

// The library that glibc's own `backtrace` loads, which does not give the frames' addresses.
static struct {
    __typeof__(&_Unwind_Backtrace) walk;
    __typeof__(&_Unwind_GetIP) return_address;
    __typeof__(&_Unwind_GetCFA) frame_address;
} unwinder;

static agent_table known_stacks; // By where they begin.

// Only x86-64 keeps it in a fixed place. Elsewhere every stack is unwound.
static const uintptr_t *place_of_return(struct _Unwind_Context *context, uintptr_t address) {
#ifdef __x86_64__
    const uintptr_t *place = (const uintptr_t *)unwinder.frame_address(context) - 1; // NOLINT
    return *place == address ? place : NULL;
#else
    return (void)context, (void)address, NULL;
#endif
}

static _Unwind_Reason_Code add_return(struct _Unwind_Context *context, void *argument) {
    known_stack *stack = argument;
    uintptr_t address = unwinder.return_address(context);
    if (!address || stack->count == AGENT_MOST_FRAMES)
        return _URC_END_OF_STACK;
    if (unwinder.frame_address(context) <= (uintptr_t)stack->base)
        return _URC_NO_REASON;
    stack->returns[stack->count].address = address;
    stack->returns[stack->count].place = place_of_return(context, address);
    stack->has_every_place &= stack->returns[stack->count++].place != NULL;
    return _URC_NO_REASON;
}

static int find_object(struct dl_phdr_info *object, size_t size, void *argument) {
    object_search *search = argument;
    (void)size;
    for (const Elf64_Phdr *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->bias = object->dlpi_addr;
            search->path = object->dlpi_name;
            return 1;
        }
    return 0;
}

static uint32_t store(const known_stack *stack) {
    object_search own = {(uintptr_t)store}, found[AGENT_MOST_FRAMES];
    size_t count = 0;
    dl_iterate_phdr(find_object, &own);
    for (size_t index = 0; index < stack->count; index++) {
        found[count] = (object_search){stack->returns[index].address - 1};
        count += dl_iterate_phdr(find_object, &found[count]) && found[count].path != own.path;
    }
    ts_agent_frame frames[AGENT_MOST_FRAMES];
    AGENT_HOLD(&agent_frames);
    for (size_t index = 0; index < count; index++)
        frames[index] = (ts_agent_frame){.file = agent_store_name(found[index].path),
                                         .place = found[index].address - found[index].bias};
    return agent_store_frames(frames, count);
}

static uint32_t store_once(const known_stack *stack) {
    static agent_table stored; // By the hashes of their addresses.
    uint64_t key = TS_AGENT_EMPTY_HASH;
    for (size_t index = 0; index < stack->count; index++)
        key = ts_agent_hash(key, &stack->returns[index].address, sizeof(uintptr_t));
    {
        AGENT_HOLD(&agent_frames);
        const ts_agent_frame *first = agent_find(&stored, key);
        if (first)
            return first - shared->frames;
    }
    uint32_t frames = store(stack);
    AGENT_HOLD(&agent_frames);
    agent_put(&stored, key, &shared->frames[frames]);
    return frames;
}

static bool is_present(const known_stack *stack) {
    for (size_t index = 0; index < stack->count; index++)
        if (*stack->returns[index].place != stack->returns[index].address)
            return false;
    return true;
}

static const known_stack *find_known(const uintptr_t *base) {
    AGENT_HOLD(&agent_frames);
    const known_stack *stack = agent_find(&known_stacks, (uintptr_t)base);
    while (stack && !is_present(stack))
        stack = stack->next;
    return stack;
}

static void remember(const known_stack *stack) {
    static size_t count;
    AGENT_HOLD(&agent_frames);
    known_stack *next = agent_find(&known_stacks, (uintptr_t)stack->base);
    uint32_t depth = next ? next->depth + 1 : 0;
    if (count == MOST_KNOWN || depth == MOST_AT_ONE_ADDRESS)
        return;
    known_stack *kept = agent_allocate(1, sizeof *kept);
    *kept = *stack;
    kept->next = next;
    kept->depth = depth;
    agent_put(&known_stacks, (uintptr_t)stack->base, kept);
    count++;
}

static bool has_unwinder(void) {
    static bool has_looked;
    void *library = TS_AGENT_READ(has_looked) ? NULL : dlopen("libgcc_s.so.1", RTLD_LAZY);
    if (library) {
        unwinder.return_address = agent_look_up(library, "_Unwind_GetIP");
        unwinder.frame_address = agent_look_up(library, "_Unwind_GetCFA");
        unwinder.walk = agent_look_up(library, "_Unwind_Backtrace");
    }
    TS_AGENT_PUBLISH(has_looked, true);
    return unwinder.walk;
}

static uint32_t native_stack(const uintptr_t *base) {
    const known_stack *known = find_known(base);
    if (known)
        return known->frames;
    if (!has_unwinder())
        return 0;
    known_stack stack = {.has_every_place = true, .base = base};
    unwinder.walk(add_return, &stack);
    stack.frames = store_once(&stack);
    if (stack.has_every_place)
        remember(&stack);
    return stack.frames;
}

ts_agent_stack agent_host_stack(void) {
    if (!shared->is_supervised)
        return (ts_agent_stack){0};
    return (ts_agent_stack){native_stack(__builtin_frame_address(0)), agent_python_stack()};
}
