// Lets go of modules and contexts as the program does.
#include "agent/allocations.h"
#include "agent/debugger.h"
#include "agent/failures.h"
#include "agent/hooks.h"
#include "agent/instances.h"

#include <stdlib.h>

enum { MOST_DEVICES = 256 };

static cu_handle primary_contexts[MOST_DEVICES];

// The debugger must not write to a control block that is gone, so the instances go first.
static int unload(int (*real)(cu_handle), cu_handle handle) {
    AGENT_WORK;
    if (!is_at_work || !handle)
        return real(handle);
    agent_module *module;
    {
        AGENT_HOLD(&agent_tables);
        module = agent_module_at(handle);
    }
    agent_remove_allocations_of(handle);
    if (module && module->build)
        agent_drain_instances(module, NULL);
    char *image = NULL;
    {
        AGENT_HOLD(&agent_tables);
        if (module) {
            agent_drop_instances(module, NULL);
            image = module->image;
            module->image = NULL;
        }
        // Once the driver has let go of the handle, it may give it to another thread.
        agent_forget_module(handle);
    }
    int result = real(handle);
    if (!result)
        free(image);
    return result;
}

AGENT_HOOK(cuModuleUnload, cu_handle module) {
    return unload(AGENT_REAL(cuModuleUnload), module);
}

AGENT_HOOK(cuLibraryUnload, cu_handle library) {
    return unload(AGENT_REAL(cuLibraryUnload), library);
}

static agent_context *known_context(cu_handle handle) {
    AGENT_HOLD(&agent_tables);
    return agent_known_context(handle);
}

static void drain(cu_handle handle) {
    const agent_context *context = known_context(handle);
    if (context)
        agent_drain_instances(NULL, context);
}

// For a call that is sure to end the context.
static void prepare_to_end(cu_handle handle) {
    agent_context *context = known_context(handle);
    if (!context)
        return;
    agent_check_context(context);
    agent_drain_instances(NULL, context);
    AGENT_HOLD(&agent_tables);
    agent_drop_instances(NULL, context);
}

static void forget(cu_handle handle) {
    {
        AGENT_HOLD(&agent_tables);
        agent_context *context = agent_known_context(handle);
        if (context) {
            agent_drop_instances(NULL, context);
            agent_forget_context(context);
        }
        agent_forget_code_of(handle, context ? (int)context->slot : -1);
    }
    agent_remove_allocations_of(handle);
}

AGENT_HOOK_PAIR(cuCtxDestroy, _v2, (cu_handle handle), (handle)) {
    AGENT_WORK;
    if (!is_at_work || !handle)
        return real(handle);
    prepare_to_end(handle);
    int result = real(handle);
    if (!result)
        forget(handle);
    return result;
}

AGENT_HOOK(cuDevicePrimaryCtxRetain, cu_handle *context, int device) {
    int result = AGENT_REAL(cuDevicePrimaryCtxRetain)(context, device);
    if (!result && device >= 0 && device < MOST_DEVICES)
        TS_AGENT_PUBLISH(primary_contexts[device], *context);
    return result;
}

static cu_handle primary_context_of(int device) {
    return device >= 0 && device < MOST_DEVICES ? TS_AGENT_READ(primary_contexts[device]) : 0;
}

AGENT_HOOK_PAIR(cuDevicePrimaryCtxReset, _v2, (int device), (device)) {
    AGENT_WORK;
    cu_handle handle = primary_context_of(device);
    if (!is_at_work || !handle)
        return real(device);
    prepare_to_end(handle);
    int result = real(device);
    if (!result)
        forget(handle);
    return result;
}

// Only afterwards does the driver tell whether this was the last reference.
AGENT_HOOK_PAIR(cuDevicePrimaryCtxRelease, _v2, (int device), (device)) {
    AGENT_WORK;
    cu_handle handle = primary_context_of(device);
    if (!is_at_work || !handle || !agent_has_driver())
        return real(device);
    drain(handle);
    unsigned flags;
    int is_active = 1, result = real(device);
    if (!result && !driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active) && !is_active)
        forget(handle);
    return result;
}
