#include "agent/instances.h"

#include "agent/allocations.h"
#include "agent/debugger.h"
#include "agent/table.h"
#include "agent/waits.h"

#include <stdlib.h>

static agent_table instances; // By their own addresses.

static void drain_at_exit(void) {
    AGENT_WORK;
    if (is_at_work)
        agent_drain_instances(NULL, NULL);
}

static bool find_symbols(const agent_instance *instance, ts_agent_instance *listing) {
    AGENT_VISIT(instance->context->handle);
    cu_handle module = instance->module->handle;
    size_t size;
    return !(instance->module->is_library && driver.cuLibraryGetModule(&module, module)) &&
           !driver.cuModuleGetGlobal_v2(&listing->switches, &size, module, TS_GATE_SWITCHES) &&
           !driver.cuModuleGetGlobal_v2(&listing->control, &size, module, TS_GATE_CONTROL);
}

static bool list(agent_instance *instance) {
    static bool has_exit_handler;
    agent_context *context = instance->context;
    ts_agent_instance listing = {0, instance->module->build, context->device, context->slot};
    if (!find_symbols(instance, &listing))
        return false;
    instance->control = listing.control;
    for (const agent_instance *other = instance->next; other; other = other->next)
        if (other->listed && other->control == instance->control)
            return instance->is_alias = true;
    uint32_t place = 0;
    while (place < shared->instance_count && shared->instances[place].number)
        place++;
    if (place == TS_AGENT_INSTANCES || !(listing.ring_address = agent_ring_of(context)))
        return false;
    // The runtime has set its own handler by now, so this one runs before the GPU is shut down.
    if (!has_exit_handler)
        has_exit_handler = !atexit(drain_at_exit);
    instance->listed = &shared->instances[place];
    *instance->listed = listing;
    TS_AGENT_PUBLISH(instance->listed->number, ++shared->latest_instance);
    if (place == shared->instance_count)
        TS_AGENT_PUBLISH(shared->instance_count, place + 1);
    return true;
}

agent_instance *agent_instance_of(agent_module *module, agent_context *context) {
    for (agent_instance *each = module->instances; each; each = each->next)
        if (each->context == context)
            return each;
    agent_instance *instance = agent_allocate(1, sizeof *instance);
    *instance = (agent_instance){module->instances, module, context};
    module->instances = instance;
    agent_put(&instances, (uintptr_t)instance, instance);
    if (context->has_failed || !list(instance)) {
        instance->control = 0;
        agent_tell_user("The gates of a module could not be set up, so catches and traces may "
                        "miss its kernels.");
    }
    return instance;
}

static bool is_among(const agent_instance *instance, const agent_module *module,
                     const agent_context *context) {
    return (!module || instance->module == module) && (!context || instance->context == context);
}

void agent_drop_instances(const agent_module *module, const agent_context *context) {
    AGENT_EACH (pair, instances) {
        agent_instance *instance = pair->value;
        if (!is_among(instance, module, context))
            continue;
        agent_instance **link = &instance->module->instances;
        while (*link != instance)
            link = &(*link)->next;
        *link = instance->next;
        if (instance->listed) {
            TS_AGENT_PUBLISH(instance->listed->number, 0);
            agent_forget_table(instance->control);
        }
        agent_put(&instances, pair->key, NULL);
        free(instance);
    }
}

void agent_drain_instances(const agent_module *module, const agent_context *context) {
    agent_context *busy[TS_AGENT_CONTEXTS] = {0};
    bool has_any = false;
    if (!shared->has_traces)
        return;
    {
        AGENT_HOLD(&agent_tables);
        AGENT_EACH (pair, instances) {
            const agent_instance *instance = pair->value;
            if (is_among(instance, module, context)) {
                busy[instance->context->slot] = instance->context;
                has_any = true;
            }
        }
    }
    for (size_t slot = 0; slot < TS_AGENT_CONTEXTS; slot++)
        if (busy[slot])
            agent_wait_for_context(busy[slot]);
    if (has_any)
        agent_call_debugger(TS_AGENT_DRAIN);
}
