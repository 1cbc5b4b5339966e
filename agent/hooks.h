// Puts the agent's functions in the place of a library's, however the program finds them: by
// linking, by dlsym or by cuGetProcAddress. To add a hook, define it in any file:
//
//     AGENT_HOOK(cuExample, int argument) {
//         return AGENT_REAL(cuExample)(argument);
//     }
#pragma once

#include <stdbool.h>

#define AGENT_EXPORT __attribute__((visibility("default")))

typedef struct {
    const char *name;
    void *replacement, *real;
} agent_hook;

#define AGENT_HOOK(name, ...)                                                                      \
    AGENT_EXPORT int name(__VA_ARGS__);                                                            \
    static agent_hook hook_##name                                                                  \
        __attribute__((section("agent_hooks"), used, aligned(8))) = {#name, (void *)(name)};       \
    int name(__VA_ARGS__)

// The function that the hook replaces. If there is none, it is one that fails.
void *agent_real(agent_hook *hook, const void *caller) __attribute__((returns_nonnull));
// For the body of the hook itself.
#define AGENT_REAL(name)                                                                           \
    ((__typeof__(&(name)))agent_real(&hook_##name, __builtin_return_address(0)))

#define AGENT_LIST(...) __VA_ARGS__

// Hooks two forms of one function with one body. There `real` is the one that was called, and
// `is_second` says which that is.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AGENT_HOOK_PAIR(name, suffix, parameters, arguments)                                       \
    static int on_##name(int(*real) parameters, bool is_second, AGENT_LIST parameters);            \
    AGENT_HOOK(name, AGENT_LIST parameters) {                                                      \
        return on_##name(AGENT_REAL(name), false, AGENT_LIST arguments);                           \
    }                                                                                              \
    AGENT_HOOK(name##suffix, AGENT_LIST parameters) {                                              \
        return on_##name(AGENT_REAL(name##suffix), true, AGENT_LIST arguments);                    \
    }                                                                                              \
    static int on_##name(int(*real) parameters, __attribute__((unused)) bool is_second,            \
                         AGENT_LIST parameters)
// NOLINTEND(bugprone-macro-parentheses)

// In such a body, where the second form is _ptsz or _ptds: what a stream, which may be 0, means.
#define AGENT_STREAM(stream) ((stream) ?: is_second ? CU_THREAD_STREAM : CU_LEGACY_STREAM)

// dlsym, with no hook.
void *agent_look_up(void *library, const char *name);
// NULL until the program has loaded it.
void *agent_driver_library(void);
