#include "agent/toolkit.h"

#include "agent/table.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

void *agent_library_of(const void *function) {
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(function, &info, (void **)&object, RTLD_DL_LINKMAP))
        return NULL;
    // The program itself has no name.
    return dlopen(*object->l_name ? object->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

// A caller that links no such library got the hook from dlsym, which has noted the real function.
void *agent_real_for(agent_hook *hook, const void *caller) {
    void *library = agent_library_of(caller), *linked = NULL;
    if (library) {
        linked = agent_look_up(library, hook->name);
        dlclose(library);
    }
    if (linked == hook->replacement)
        linked = agent_look_up(RTLD_NEXT, hook->name);
    (void)dlerror();
    return linked ?: agent_real(hook, caller);
}

// NULL unless it is that option. Its value may be the next word.
static const char *value_of(const char *name, size_t count, const char *const *options) {
    const char *word = options[0];
    size_t length = strlen(name);
    if (!word || strncmp(word, name, length) != 0)
        return NULL;
    return word[length] ? word + length + 1 : count > 1 ? options[1] : NULL;
}

char *agent_options_for_ptxas(size_t count, const char *const *options) {
    size_t room = 1;
    for (size_t index = 0; options && index < count; index++)
        room += options[index] ? strlen(options[index]) + 1 : 0;
    char *words = agent_allocate(room, 1), *end = words;
    for (size_t index = 0; options && index < count; index++) {
        const char *value = value_of("-Xptxas", count - index, options + index)
                                ?: value_of("--ptxas-options", count - index, options + index);
        if (!value)
            continue;
        end = stpcpy(stpcpy(end, value), " ");
        index += index + 1 < count && value == options[index + 1];
    }
    for (char *comma = words; (comma = strchr(comma, ','));)
        *comma = ' ';
    return words;
}
