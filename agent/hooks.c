#include "agent/hooks.h"

#include "agent/debugger.h"
#include "agent/driver.h"

#include <dlfcn.h>
#include <string.h>

#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

typedef void *finder(void *library, const char *name);

extern agent_hook __start_agent_hooks[] __attribute__((visibility("hidden")));
extern agent_hook __stop_agent_hooks[] __attribute__((visibility("hidden")));
#define EACH_HOOK(hook)                                                                            \
    for (agent_hook * (hook) = __start_agent_hooks; (hook) < __stop_agent_hooks; (hook)++)

static finder *real_dlsym(void) {
    static finder *found;
    if (!TS_AGENT_READ(found))
        TS_AGENT_PUBLISH(found, (finder *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC));
    return found;
}

void *agent_look_up(void *library, const char *name) {
    // A tail call would change what RTLD_NEXT means.
    void *volatile found = real_dlsym()(library, name);
    return found;
}

// The reference is kept, so the driver's functions stay where they are.
void *agent_driver_library(void) {
    static void *library;
    if (!TS_AGENT_READ(library))
        TS_AGENT_PUBLISH(library, dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
    return library;
}

// The sanitizers call dlsym before their own strcmp works.
static agent_hook *hook_named(const char *name) {
    EACH_HOOK (hook) {
        size_t index = 0;
        while (name[index] && name[index] == hook->name[index])
            index++;
        if (name[index] == hook->name[index])
            return hook;
    }
    return NULL;
}

// What the caller would have found without the agent. The last search leaves dlerror as it should.
static void *find_beyond(const agent_hook *hook, const void *caller) {
    Dl_info info;
    void *found = agent_look_up(RTLD_NEXT, hook->name);
    if (found || !caller || !dladdr(caller, &info))
        return found;
    void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        found = agent_look_up(library, hook->name);
        dlclose(library);
    }
    return found && found != hook->replacement ? found : agent_look_up(RTLD_NEXT, hook->name);
}

static void *find_in_driver(const agent_hook *hook) {
    void *library = hook->name[0] == 'c' ? agent_driver_library() : NULL;
    return library ? agent_look_up(library, hook->name) : NULL;
}

// A hook stands for one function, whose library must then stay loaded. The driver's comes first.
static void *adopt(agent_hook *hook, void *found) {
    Dl_info info;
    void *real = TS_AGENT_READ(hook->real);
    if (real)
        return real;
    real = find_in_driver(hook) ?: found;
    if (real && dladdr(real, &info))
        (void)dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    TS_AGENT_PUBLISH(hook->real, real);
    return real;
}

static int missing(void) {
    return CU_NOT_FOUND;
}

void *agent_real(agent_hook *hook, const void *caller) {
    return adopt(hook, NULL) ?: adopt(hook, find_beyond(hook, caller)) ?: (void *)missing;
}

static void *dlsym_of_hook(void *library, const char *name) {
    agent_hook *hook = hook_named(name);
    void *found = agent_look_up(library, name);
    if (found == hook->replacement)
        found = find_beyond(hook, library == RTLD_DEFAULT ? __builtin_return_address(0) : NULL);
    if (!found)
        return NULL;
    bool is_same = adopt(hook, found) == found;
    (void)dlerror();
    return is_same ? hook->replacement : found;
}

finder *agent_choose_dlsym(void *library, const char *name);
finder *agent_choose_dlsym(void *library, const char *name) {
    return library != RTLD_NEXT && hook_named(name) ? dlsym_of_hook : real_dlsym();
}

// The driver hands out its exported functions. So the address tells which version and which kind of
// default stream it chose, and a version that is newer than the agent is left alone.
static void replace(const char *name, void **function) {
    static const char *const counted[] = {"cuLaunchKernel", "cuLaunchKernelEx",
                                          "cuLaunchCooperativeKernel", "cuGraphLaunch"};
    size_t length = strlen(name);
    EACH_HOOK (hook) {
        if (strncmp(hook->name, name, length) != 0 ||
            (hook->name[length] && hook->name[length] != '_'))
            continue;
        if (*function == hook->replacement || *function == adopt(hook, NULL)) {
            *function = hook->replacement;
            return;
        }
    }
    for (size_t index = 0; index < sizeof counted / sizeof *counted; index++)
        if (!strcmp(name, counted[index]))
            agent_lose_count("the driver launches by a function that is newer than Tilescope");
}

AGENT_HOOK(cuGetProcAddress, const char *name, void **function, int version, uint64_t flags) {
    int result = AGENT_REAL(cuGetProcAddress)(name, function, version, flags);
    if (!result && *function)
        replace(name, function);
    return result;
}

AGENT_HOOK(cuGetProcAddress_v2, const char *name, void **function, int version, uint64_t flags,
           int *status) {
    int result = AGENT_REAL(cuGetProcAddress_v2)(name, function, version, flags, status);
    if (!result && *function)
        replace(name, function);
    return result;
}
