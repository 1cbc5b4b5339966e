// A table is written only while no launch reads it. A new range is listed at the next launch, and a
// range is freed only when the launches that have it in their tables are over. Where one of those
// does not end, its table is emptied instead.
#include "agent/allocations.h"

#include "agent/allocation_log.h"
#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/host_stacks.h"
#include "agent/table.h"
#include "agent/waits.h"

#include <stdlib.h>

typedef struct {
    ts_gate_span bytes;
    cu_handle context;
    bool is_variable;
    bool is_mapping; // Of cuMemMap. Then `readers` are the devices that have been given access.
    bool is_described;
    uint64_t readers;
    bool is_local; // To its context.
    ts_agent_allocation *logged;
} allocation;

typedef struct {
    agent_context *context;
    uint64_t control, version;
    agent_table launches; // The latest sequence number in each stream.
} table;

typedef struct {
    uint64_t count;
    ts_gate_span spans[];
} table_bytes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static agent_table allocations, tables;
static uint64_t version = 1;

static uint64_t place_of(const table *its) {
    return its->control + offsetof(ts_gate_control, allocation_count);
}

// False if it had to empty the table.
static bool wait_for_readers(table *its) {
    static const uint64_t none;
    bool are_over = true;
    AGENT_EACH (pair, its->launches) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        are_over &= agent_wait_for((agent_stream *)pair->key, (uintptr_t)pair->value);
    if (!are_over)
        agent_copy_to_device(its->context, place_of(its), &none, sizeof none);
    return are_over;
}

static void describe(allocation *each) {
    agent_pointer its = agent_describe_pointer(each->bytes.low);
    bool is_everywhere = its.type == CU_HOST_MEMORY || its.is_managed;
    // Another context's memory has no pointer here, but may have one when that context asks.
    each->is_described = its.device_pointer;
    each->is_local = !is_everywhere;
    if (its.type && its.device_pointer == each->bytes.low)
        each->readers = is_everywhere ? UINT64_MAX : UINT64_C(1) << its.device % 64;
}

static bool is_readable(allocation *each, const agent_context *context) {
    if (!each->is_mapping && !each->is_described)
        describe(each);
    return each->readers >> context->device % 64 & 1 &&
           (!each->is_local || each->context == context->handle);
}

static int by_address(const void *a, const void *b) {
    uint64_t first = ((const ts_gate_span *)a)->low, second = ((const ts_gate_span *)b)->low;
    return (first > second) - (first < second);
}

static void write_table(table *its) {
    AGENT_VISIT(its->context->handle);
    table_bytes *bytes = agent_allocate(allocations.used + 1, sizeof(ts_gate_span));
    size_t count = 0;
    AGENT_EACH (pair, allocations)
        if (is_readable(pair->value, its->context))
            bytes->spans[count++] = ((allocation *)pair->value)->bytes;
    qsort(bytes->spans, count, sizeof *bytes->spans, by_address);
    for (size_t index = 0; index < count; index++) {
        ts_gate_span next = bytes->spans[index];
        ts_gate_span *last = bytes->count ? &bytes->spans[bytes->count - 1] : NULL;
        if (last && next.low <= last->low + last->size) {
            if (next.low + next.size > last->low + last->size)
                last->size = next.low + next.size - last->low;
        } else if (bytes->count < TS_GATE_ALLOCATIONS) {
            bytes->spans[bytes->count++] = next;
        }
    }
    if (agent_copy_to_device(its->context, place_of(its), bytes,
                             sizeof *bytes + bytes->count * sizeof *bytes->spans))
        its->version = version;
    free(bytes);
}

void agent_refresh_allocations(agent_context *context, uint64_t control, agent_stream *stream,
                               uint32_t sequence) {
    AGENT_HOLD(&lock);
    table *its = agent_find(&tables, control);
    if (!its) {
        its = agent_allocate(1, sizeof *its);
        *its = (table){context, control};
        agent_put(&tables, control, its);
    }
    if (its->version != version && wait_for_readers(its))
        write_table(its);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    agent_put(&its->launches, (uintptr_t)stream, (void *)(uintptr_t)sequence);
}

void agent_forget_table(uint64_t control) {
    AGENT_HOLD(&lock);
    table *its = agent_put(&tables, control, NULL);
    if (its)
        free(its->launches.pairs);
    free(its);
}

static void withdraw_tables(void) {
    version++;
    AGENT_EACH (pair, tables)
        wait_for_readers(pair->value);
}

// Gives whether there was one.
static bool discard(uint64_t address, ts_agent_stack stack) {
    allocation *old = agent_put(&allocations, address, NULL);
    if (!old)
        return false;
    agent_log_free(old->logged, stack);
    free(old);
    return true;
}

void agent_remove_allocations_of(cu_handle owner) {
    ts_agent_stack stack = agent_host_stack();
    AGENT_HOLD(&lock);
    bool has_any = false;
    AGENT_EACH (pair, allocations) {
        const allocation *each = pair->value;
        // A variable may have been found through another handle of the same code.
        if (each->context == owner || each->is_variable)
            has_any |= discard(pair->key, stack);
    }
    if (has_any)
        withdraw_tables();
}

static int add(int result, const void *address, allocation added) {
    AGENT_WORK;
    if (result || !address || !added.bytes.size || !is_at_work || !agent_has_driver())
        return result;
    added.bytes.low = *(const uint64_t *)address;
    added.context = agent_current_context();
    ts_agent_stack stack = agent_host_stack();
    AGENT_HOLD(&lock);
    const allocation *known = agent_find(&allocations, added.bytes.low);
    if (!added.bytes.low || (known && added.is_variable && known->is_variable))
        return result;
    allocation *kept = agent_allocate(1, sizeof *kept);
    *kept = added;
    discard(added.bytes.low, stack);
    // The list of variables is neither whole nor exact.
    kept->logged = added.is_variable ? NULL : agent_log_allocation(added.bytes, stack);
    agent_put(&allocations, added.bytes.low, kept);
    version++;
    return result;
}

static int add_plain(int result, const void *address, uint64_t size) {
    return add(result, address, (allocation){.bytes.size = size});
}

// Memory that a graph allocates exists only at times, so it is never listed.
static int add_in_stream(int result, const uint64_t *address, size_t size, cu_handle stream) {
    int status = 0;
    {
        AGENT_WORK;
        if (result || !is_at_work || !agent_has_driver() ||
            driver.cuStreamIsCapturing(stream, &status) || status)
            return result;
    }
    return add_plain(result, address, size);
}

static void remove_at(uint64_t address) {
    AGENT_WORK;
    if (!is_at_work)
        return;
    ts_agent_stack stack = agent_host_stack();
    AGENT_HOLD(&lock);
    if (discard(address, stack))
        withdraw_tables();
}

AGENT_HOOK(cuMemAlloc_v2, uint64_t *address, size_t size) {
    return add_plain(AGENT_REAL(cuMemAlloc_v2)(address, size), address, size);
}

AGENT_HOOK(cuMemAllocPitch_v2, uint64_t *address, size_t *pitch, size_t width, size_t height,
           unsigned element) {
    int result = AGENT_REAL(cuMemAllocPitch_v2)(address, pitch, width, height, element);
    return add_plain(result, address, result ? 0 : *pitch * height);
}

AGENT_HOOK(cuMemAllocManaged, uint64_t *address, size_t size, unsigned flags) {
    return add_plain(AGENT_REAL(cuMemAllocManaged)(address, size, flags), address, size);
}

AGENT_HOOK(cuMemAllocHost_v2, uint64_t *address, size_t size) {
    return add_plain(AGENT_REAL(cuMemAllocHost_v2)(address, size), address, size);
}

AGENT_HOOK(cuMemHostAlloc, uint64_t *address, size_t size, unsigned flags) {
    return add_plain(AGENT_REAL(cuMemHostAlloc)(address, size, flags), address, size);
}

AGENT_HOOK(cuMemHostRegister_v2, uint64_t address, size_t size, unsigned flags) {
    return add_plain(AGENT_REAL(cuMemHostRegister_v2)(address, size, flags), &address, size);
}

AGENT_HOOK_PAIR(cuMemAllocAsync, _ptsz, (uint64_t * address, size_t size, cu_handle stream),
                (address, size, stream)) {
    return add_in_stream(real(address, size, stream), address, size, AGENT_STREAM(stream));
}

AGENT_HOOK_PAIR(cuMemAllocFromPoolAsync, _ptsz,
                (uint64_t * address, size_t size, cu_handle pool, cu_handle stream),
                (address, size, pool, stream)) {
    return add_in_stream(real(address, size, pool, stream), address, size, AGENT_STREAM(stream));
}

typedef int variable_finder(uint64_t *address, size_t *size, cu_handle owner, const char *name);

// The program need not ask for the size.
static int add_variable(variable_finder *real, uint64_t *address, size_t *size, cu_handle owner,
                        const char *name) {
    size_t own_size = 0;
    size = address && !size ? &own_size : size;
    int result = real(address, size, owner, name);
    return add(result, address,
               (allocation){.bytes.size = size && !result ? *size : 0, .is_variable = true});
}

AGENT_HOOK(cuModuleGetGlobal_v2, uint64_t *address, size_t *size, cu_handle module,
           const char *name) {
    return add_variable(AGENT_REAL(cuModuleGetGlobal_v2), address, size, module, name);
}

AGENT_HOOK(cuLibraryGetGlobal, uint64_t *address, size_t *size, cu_handle library,
           const char *name) {
    return add_variable(AGENT_REAL(cuLibraryGetGlobal), address, size, library, name);
}

AGENT_HOOK(cuMemMap, uint64_t address, size_t size, size_t offset, uint64_t memory,
           uint64_t flags) {
    return add(AGENT_REAL(cuMemMap)(address, size, offset, memory, flags), &address,
               (allocation){.bytes.size = size, .is_mapping = true});
}

AGENT_HOOK(cuMemFree_v2, uint64_t address) {
    remove_at(address);
    return AGENT_REAL(cuMemFree_v2)(address);
}

AGENT_HOOK(cuMemFreeHost, uint64_t address) {
    remove_at(address);
    return AGENT_REAL(cuMemFreeHost)(address);
}

AGENT_HOOK(cuMemHostUnregister, uint64_t address) {
    remove_at(address);
    return AGENT_REAL(cuMemHostUnregister)(address);
}

AGENT_HOOK_PAIR(cuMemFreeAsync, _ptsz, (uint64_t address, cu_handle stream), (address, stream)) {
    remove_at(address);
    return real(address, stream);
}

// Takes access from these devices, and gives it to those.
static void change_readers(uint64_t address, size_t size, uint64_t taken, uint64_t given) {
    AGENT_WORK;
    if (!is_at_work || !(taken | given))
        return;
    AGENT_HOLD(&lock);
    AGENT_EACH (pair, allocations) {
        allocation *each = pair->value;
        bool overlaps = pair->key < address + size && address < pair->key + each->bytes.size;
        bool is_inside = pair->key >= address && pair->key + each->bytes.size <= address + size;
        each->readers = (each->readers & ~(overlaps ? taken : 0)) | (is_inside ? given : 0);
    }
    version++;
    if (taken)
        withdraw_tables();
}

AGENT_HOOK(cuMemSetAccess, uint64_t address, size_t size, const cu_access *rights, size_t count) {
    uint64_t taken = 0, given = 0;
    for (size_t index = 0; rights && index < count; index++)
        if (rights[index].place == CU_ON_DEVICE)
            *(rights[index].flags ? &given : &taken) |= UINT64_C(1) << (rights[index].device & 63);
    change_readers(address, size, taken, 0);
    int result = AGENT_REAL(cuMemSetAccess)(address, size, rights, count);
    change_readers(address, size, 0, result ? 0 : given);
    return result;
}

static void remove_mappings(uint64_t address, size_t size) {
    AGENT_WORK;
    if (!is_at_work)
        return;
    ts_agent_stack stack = agent_host_stack();
    AGENT_HOLD(&lock);
    AGENT_EACH (pair, allocations)
        if (pair->key - address < size)
            discard(pair->key, stack);
    withdraw_tables();
}

AGENT_HOOK(cuMemUnmap, uint64_t address, size_t size) {
    remove_mappings(address, size);
    return AGENT_REAL(cuMemUnmap)(address, size);
}
