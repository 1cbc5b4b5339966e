#include "agent/modules.h"

#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/table.h"

#include <stdlib.h>
#include <string.h>

static agent_table modules, functions;
static agent_table libraries; // By the handles of their modules.
static agent_table kernels;   // By the hashes of their symbols.

void agent_add_module(const agent_module *module) {
    agent_module *kept = agent_allocate(1, sizeof *kept);
    *kept = *module;
    agent_put(&modules, module->handle, kept);
}

agent_module *agent_module_at(cu_handle handle) {
    return agent_find(&modules, handle);
}

agent_module **agent_gated_modules(void) {
    agent_module **found = agent_allocate(modules.used + 1, sizeof(agent_module *));
    size_t count = 0;
    AGENT_EACH (pair, modules)
        if (((agent_module *)pair->value)->build)
            found[count++] = pair->value;
    return found;
}

static bool is_listed(agent_symbols list, const char *name) {
    for (size_t offset = 0; offset < list.size; offset += strlen(list.bytes + offset) + 1)
        if (!strcmp(list.bytes + offset, name))
            return true;
    return false;
}

static agent_function *add_function(cu_handle handle, bool is_kernel, cu_handle owner,
                                    const char *name) {
    if (!agent_module_at(owner))
        owner = (cu_handle)agent_find(&libraries, owner) ?: owner;
    agent_function *function = agent_find(&functions, handle);
    if (function && function->owner == owner && name && function->name &&
        !strcmp(function->name, name))
        return function;
    agent_module *module = agent_module_at(owner);
    function = agent_allocate(1, sizeof *function);
    *function = (agent_function){
        .handle = handle,
        .is_kernel = is_kernel,
        .owner = owner,
        .context = is_kernel ? 0 : agent_current_context(),
        .module = module,
        .name = name ? strcpy(agent_allocate(strlen(name) + 1, 1), name) : NULL, // NOLINT
        .sees_writes = name && module && module->sees_writes && !is_listed(module->blind, name),
        .is_traced = name && module && is_listed(module->traced, name),
    };
    agent_put(&functions, handle, function);
    return function;
}

static const char *ask_name(cu_handle handle, bool is_kernel) {
    const char *name = NULL;
    int (*ask)(const char **, cu_handle) =
        is_kernel ? driver.cuKernelGetName : driver.cuFuncGetName;
    return ask && !ask(&name, handle) ? name : NULL;
}

// The driver itself turns the CUkernel of a graph's node into a CUfunction.
static cu_handle library_with(cu_handle handle, const char *name) {
    AGENT_VISIT(0);
    cu_handle function;
    if (!name || !agent_current_context())
        return 0;
    AGENT_EACH (pair, functions) {
        const agent_function *known = pair->value;
        if (known->is_kernel && known->module && known->name && !strcmp(known->name, name) &&
            !driver.cuKernelGetFunction(&function, known->handle) && function == handle)
            return known->owner;
    }
    return 0;
}

static ts_agent_kernel *kernel_named(const char *name) {
    static size_t used;
    size_t size = strlen(name) + 1;
    uint64_t key = ts_agent_hash(TS_AGENT_EMPTY_HASH, name, size) | 1;
    ts_agent_kernel *kernel;
    for (; (kernel = agent_find(&kernels, key)); key += 2)
        if (!strcmp(shared->names + kernel->name, name))
            return kernel;
    if (shared->kernel_count == TS_AGENT_KERNELS || size >= sizeof shared->names - used) {
        agent_lose_count("the program has too many kernels");
        return NULL;
    }
    kernel = &shared->kernels[shared->kernel_count];
    *kernel = (ts_agent_kernel){.name = used, .call_at = UINT64_MAX};
    memcpy(shared->names + used, name, size);
    used += size;
    TS_AGENT_PUBLISH(shared->kernel_count, shared->kernel_count + 1);
    agent_put(&kernels, key, kernel);
    return kernel;
}

agent_function *agent_function_at(cu_handle handle) {
    agent_function *function = agent_find(&functions, handle);
    if (!function) {
        // Every call that hands out a CUkernel has a hook, so this is a CUfunction.
        const char *name = ask_name(handle, false);
        cu_handle owner = library_with(handle, name);
        if (!owner && name)
            driver.cuFuncGetModule(&owner, handle);
        function = add_function(handle, false, owner, name);
        function->is_stray = true;
    }
    if (!function->kernel && function->name)
        function->kernel = kernel_named(function->name);
    function->is_used = true;
    return function;
}

static void drop_module(agent_module *module) {
    agent_put(&modules, module->handle, NULL);
    free(module->image);
    module->handle = 0;
    module->image = NULL;
    module->blind.size = module->traced.size = 0;
}

static void drop_function(agent_function *function) {
    agent_put(&functions, function->handle, NULL);
    function->handle = 0;
    if (!function->is_used) {
        free(function->name);
        free(function);
    }
}

void agent_forget_module(cu_handle handle) {
    AGENT_EACH (pair, functions) {
        agent_function *function = pair->value;
        if (function->owner == handle)
            drop_function(function);
        else if (function->is_stray && !function->module)
            agent_put(&functions, pair->key, NULL);
    }
    AGENT_EACH (pair, libraries)
        if ((cu_handle)pair->value == handle)
            agent_put(&libraries, pair->key, NULL);
    agent_module *module = agent_module_at(handle);
    if (module)
        drop_module(module);
}

void agent_forget_code_of(cu_handle context, int slot) {
    AGENT_EACH (pair, functions) {
        agent_function *function = pair->value;
        if (function->context == context)
            drop_function(function);
        else if (slot >= 0)
            function->prepared &= ~(UINT64_C(1) << slot);
    }
    AGENT_EACH (pair, modules)
        if (((agent_module *)pair->value)->context == context)
            drop_module(pair->value);
}

static void find_parameters(agent_function *function) {
    uint32_t count = function->kernel->parameter_count;
    function->parameters = agent_allocate(count, sizeof *function->parameters);
    for (uint32_t index = 0; index < count; index++) {
        struct agent_parameter *its = &function->parameters[index];
        if ((function->is_kernel ? driver.cuKernelGetParamInfo : driver.cuFuncGetParamInfo)(
                function->handle, index, &its->offset, &its->size))
            return;
    }
    function->parameter_count = count;
}

static bool lacks_parameters(const agent_function *function) {
    return function->kernel && function->handle && !function->has_asked_parameters;
}

void agent_learn_parameters(agent_function *const *wanted, size_t count) {
    bool is_needed = false;
    for (size_t index = 0; index < count; index++)
        is_needed |= driver.cuFuncGetParamInfo && lacks_parameters(wanted[index]);
    if (!is_needed || !agent_call_debugger(TS_AGENT_COUNT_PARAMETERS))
        return;
    for (size_t index = 0; index < count; index++)
        if (lacks_parameters(wanted[index])) {
            wanted[index]->has_asked_parameters = true;
            find_parameters(wanted[index]);
        }
}

uint16_t agent_hash_parameters(const agent_function *function, void **parameters, void **extra,
                               uint64_t *hash) {
    const char *buffer = NULL;
    *hash = TS_AGENT_EMPTY_HASH;
    if (!function->parameter_count)
        return 0;
    for (; !parameters && extra && *extra; extra += 2)
        if ((uintptr_t)*extra == CU_PARAMETER_BUFFER)
            buffer = extra[1];
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        struct agent_parameter its = function->parameters[index];
        const void *bytes = parameters ? parameters[index] : buffer ? buffer + its.offset : NULL;
        if (!bytes)
            return 0;
        *hash = ts_agent_hash(*hash, bytes, its.size);
    }
    return function->parameter_count;
}

// With no name, it asks the driver for each.
static int note_functions(int result, const cu_handle *handles, size_t count, bool are_kernels,
                          cu_handle owner, const char *name) {
    AGENT_WORK;
    if (result || !is_at_work || !agent_has_driver())
        return result;
    AGENT_HOLD(&agent_tables);
    for (size_t index = 0; index < count; index++)
        add_function(handles[index], are_kernels, owner,
                     name ?: ask_name(handles[index], are_kernels));
    return result;
}

AGENT_HOOK(cuModuleGetFunction, cu_handle *function, cu_handle module, const char *name) {
    int result = AGENT_REAL(cuModuleGetFunction)(function, module, name);
    return note_functions(result, function, 1, false, module, name);
}

AGENT_HOOK(cuLibraryGetKernel, cu_handle *kernel, cu_handle library, const char *name) {
    int result = AGENT_REAL(cuLibraryGetKernel)(kernel, library, name);
    return note_functions(result, kernel, 1, true, library, name);
}

AGENT_HOOK(cuLibraryEnumerateKernels, cu_handle *found, unsigned room, cu_handle library) {
    unsigned count = 0;
    int result = AGENT_REAL(cuLibraryEnumerateKernels)(found, room, library);
    int (*count_kernels)(unsigned *, cu_handle) =
        result ? NULL : agent_look_up(agent_driver_library(), "cuLibraryGetKernelCount");
    if (count_kernels)
        count_kernels(&count, library);
    return note_functions(result, found, count < room ? count : room, true, library, NULL);
}

AGENT_HOOK(cuKernelGetFunction, cu_handle *function, cu_handle kernel) {
    int result = AGENT_REAL(cuKernelGetFunction)(function, kernel);
    AGENT_WORK;
    if (result || !is_at_work || !agent_has_driver())
        return result;
    AGENT_HOLD(&agent_tables);
    const agent_function *known = agent_find(&functions, kernel);
    if (known && *function != kernel)
        add_function(*function, false, known->owner, known->name);
    return result;
}

AGENT_HOOK(cuLibraryGetModule, cu_handle *module, cu_handle library) {
    int result = AGENT_REAL(cuLibraryGetModule)(module, library);
    AGENT_WORK;
    if (result || !is_at_work)
        return result;
    AGENT_HOLD(&agent_tables);
    agent_put(&libraries, *module, (void *)library); // NOLINT(performance-no-int-to-ptr)
    return result;
}
