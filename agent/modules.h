// Knows the program's modules and libraries, and which kernel each handle of a function names.
// The records outlast their handles, because a graph may still point to them.
#pragma once

#include "agent/driver.h"
#include "tilescope/agent.h"

// Each ends in a NUL.
typedef struct {
    const char *bytes;
    size_t size;
} agent_symbols;

// One about which the debugger was asked.
typedef struct {
    cu_handle handle; // 0 once it is unloaded.
    bool is_library;
    cu_handle context; // Of a module.

    uint32_t build; // 0 when it is not gated.
    bool reads_memory, sees_writes;
    char *image; // The gated cubin, and behind it these lists of kernels.
    agent_symbols blind, traced;
    struct agent_instance *instances;
} agent_module;

typedef struct {
    cu_handle handle;
    bool is_kernel;       // A CUkernel, which has no context. Else it is a CUfunction.
    cu_handle owner;      // The module or library, or 0 when that is not known.
    cu_handle context;    // Of a CUfunction.
    agent_module *module; // NULL if the debugger was not asked about it.
    char *name;
    bool sees_writes, is_traced;
    bool is_stray; // No hook saw it handed out, so any unloading may end it.
    bool is_used;  // By a launch or a graph.

    // From its first launch on. It is NULL if there was no room, or the driver gave no name.
    ts_agent_kernel *kernel;
    uint64_t prepared; // The contexts, by slot, in which it has been launched.
    bool has_asked_parameters;
    uint32_t parameter_count;
    struct agent_parameter {
        size_t offset, size;
    } * parameters;
} agent_function;

static inline bool agent_is_gated(const agent_function *function) {
    return function->module && function->module->build;
}

// The caller holds agent_tables for these.
void agent_add_module(const agent_module *module);
agent_module *agent_module_at(cu_handle handle);
// A list that ends with NULL, for the caller to free.
agent_module **agent_gated_modules(void);
agent_function *agent_function_at(cu_handle handle);
void agent_forget_module(cu_handle handle);
// Forgets the modules and functions of a context. Its slot may be -1.
void agent_forget_code_of(cu_handle context, int slot);

// Asks the debugger once how many parameters these functions have, and the driver where they lie.
// Their code must be loaded.
void agent_learn_parameters(agent_function *const *functions, size_t count);
// Gives how many it has hashed.
uint16_t agent_hash_parameters(const agent_function *function, void **parameters, void **extra,
                               uint64_t *hash);
