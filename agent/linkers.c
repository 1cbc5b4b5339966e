// Keeps the PTX of each cubin that the program takes from nvJitLink or the driver's linker. There
// is such PTX when the link had one input of PTX, or only LTO-IR. For the second, the link is
// repeated with -ptx if the debugger is ever shown the cubin.
#include "agent/compiled.h"
#include "agent/debugger.h"
#include "agent/driver.h"
#include "agent/inputs.h"
#include "agent/table.h"
#include "agent/toolkit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// nvJitLink's numbers, and the driver's for a library.
enum { OTHER, PTX = 2, LTO_IR = 3, FATBIN = 4, LIBRARY = 6, ANY = 10, CU_LIBRARY_INPUT = 4 };

typedef struct {
    int kind;
    char *bytes; // With a NUL behind them.
    size_t size;
} input;

typedef struct {
    void *library;
    char **options; // nvJitLink's.
    size_t option_count;
    char driver_options[2][AGENT_OPTION_WORDS]; // Of the link, and of its PTX.
    input *inputs;
    size_t input_count, size;
    bool has_other_code;
} link_record;

// From a handle. Like the handle, a record is used by one thread at a time.
static agent_table links;

static void free_link(link_record *link) {
    if (!link)
        return;
    for (size_t index = 0; index < link->option_count; index++)
        free(link->options[index]);
    for (size_t index = 0; index < link->input_count; index++)
        free(link->inputs[index].bytes);
    free((void *)link->options);
    free(link->inputs);
    free(link);
}

static link_record *swap_link(cu_handle handle, link_record *link) {
    AGENT_HOLD(&agent_tables);
    return agent_put(&links, handle, link);
}

static link_record *link_of(cu_handle handle) {
    AGENT_HOLD(&agent_tables);
    return agent_find(&links, handle);
}

static link_record *begin_link(cu_handle handle) {
    link_record *link = agent_allocate(1, sizeof *link);
    free_link(swap_link(handle, link));
    return link;
}

// The handle may be given out again as soon as it is destroyed, so this comes first.
static void forget_link(cu_handle handle) {
    AGENT_WORK;
    if (is_at_work)
        free_link(swap_link(handle, NULL));
}

static char *copy_of(const void *bytes, size_t size) {
    char *copy = bytes ? calloc(size + 1, 1) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

// A library adds only what the rest lacks, and the debugger refuses PTX that lacks anything.
static link_record *add_input(cu_handle handle, int kind, const void *bytes, size_t size,
                              const char *path) {
    link_record *link = link_of(handle);
    if (!link || kind == LIBRARY)
        return NULL;
    bool is_kept = kind == PTX || kind == LTO_IR || kind == FATBIN || kind == ANY;
    char *copy = !is_kept ? NULL : path ? agent_read_file(path, &size) : copy_of(bytes, size);
    link->has_other_code |= !copy;
    if (!copy)
        return NULL;
    link->inputs = agent_grow(link->inputs, link->input_count, sizeof *link->inputs);
    link->inputs[link->input_count++] = (input){kind, copy, size};
    link->size += size;
    return link;
}

// nvJitLink refuses -ptx unless every input has LTO-IR.
static char *link_to_ptx(void *context) {
    link_record *link = context;
    void *library = link->library;
    int (*create)(cu_handle *, uint32_t, char **) = agent_look_up(library, "nvJitLinkCreate");
    int (*add)(cu_handle, int, void *, size_t, const char *) =
        agent_look_up(library, "nvJitLinkAddData");
    int (*complete)(cu_handle) = agent_look_up(library, "nvJitLinkComplete");
    int (*get_size)(cu_handle, size_t *) = agent_look_up(library, "nvJitLinkGetLinkedPtxSize");
    int (*get)(cu_handle, char *) = agent_look_up(library, "nvJitLinkGetLinkedPtx");
    int (*destroy)(cu_handle *) = agent_look_up(library, "nvJitLinkDestroy");
    cu_handle handle = 0;
    size_t size = 0;
    link->options[link->option_count] = "-ptx";
    bool has_failed = !create || !add || !complete || !get_size || !get || !destroy ||
                      create(&handle, link->option_count + 1, link->options);
    for (size_t index = 0; index < link->input_count && !has_failed; index++) {
        const input *each = &link->inputs[index];
        has_failed = add(handle, each->kind, each->bytes, each->size, "input");
    }
    has_failed = has_failed || complete(handle) || get_size(handle, &size);
    char *ptx = has_failed ? NULL : calloc(size + 1, 1);
    if (ptx && get(handle, ptx)) {
        free(ptx);
        ptx = NULL;
    }
    if (handle)
        destroy(&handle);
    free_link(link);
    return ptx;
}

static bool has_option(const link_record *link, const char *option) {
    for (size_t index = 0; index < link->option_count; index++)
        if (!strcmp(link->options[index], option))
            return true;
    return false;
}

// Whether no input is text. An input of any kind may be PTX.
static bool may_be_all_lto(const link_record *link) {
    for (size_t index = 0; index < link->input_count; index++)
        if (link->inputs[index].kind == PTX || strstr(link->inputs[index].bytes, ".version"))
            return false;
    return link->library && has_option(link, "-lto");
}

static void end_link(cu_handle handle, const void *cubin, size_t size) {
    link_record *link = swap_link(handle, NULL);
    if (!link || link->has_other_code || !link->input_count) {
        free_link(link);
        return;
    }
    char *given = agent_options_for_ptxas(link->option_count, (const char **)link->options);
    char *options = agent_allocate(strlen(given) + sizeof link->driver_options + 1, 1);
    sprintf(options, "%s%s %s", given, link->driver_options[0], link->driver_options[1]);
    if (link->input_count == 1 && strstr(link->inputs->bytes, ".version")) {
        agent_remember_ptx(cubin, size, options, link->inputs->bytes);
        link->input_count = 0;
    } else if (may_be_all_lto(link) &&
               agent_remember_cubin(cubin, size, options, link_to_ptx, link, link->size)) {
        link = NULL;
    }
    free_link(link);
    free(options);
    free(given);
}

static int on_create(int result, const cu_handle *handle, uint32_t count, const char **options) {
    AGENT_WORK;
    if (!is_at_work || result)
        return result;
    link_record *link = begin_link(*handle);
    link->options = (char **)agent_allocate(count + 1, sizeof *link->options);
    for (uint32_t index = 0; index < count; index++) {
        size_t size = strlen(options[index]) + 1;
        link->options[link->option_count++] = memcpy(agent_allocate(size, 1), options[index], size);
    }
    return result;
}

static int on_add(int result, cu_handle handle, int kind, const void *bytes, size_t size,
                  const char *path) {
    AGENT_WORK;
    if (is_at_work && !result)
        add_input(handle, kind, bytes, size, path);
    return result;
}

static int on_get(int (*real)(cu_handle, void *), const char *size_name, cu_handle handle,
                  void *cubin) {
    int result = real(handle, cubin);
    AGENT_WORK;
    link_record *link = is_at_work && !result ? link_of(handle) : NULL;
    if (!link || !(link->library = agent_library_of(real)))
        return result;
    int (*get_size)(cu_handle, size_t *) = agent_look_up(link->library, size_name);
    size_t size = 0;
    if (get_size && !get_size(handle, &size))
        end_link(handle, cubin, size);
    return result;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
#define HOOK_NVJITLINK(prefix, suffix)                                                             \
    AGENT_HOOK(prefix##Create##suffix, cu_handle *link, uint32_t count, const char **options) {    \
        int result = AGENT_CALLERS_REAL(prefix##Create##suffix)(link, count, options);             \
        return on_create(result, link, count, options);                                            \
    }                                                                                              \
    AGENT_HOOK(prefix##AddData##suffix, cu_handle link, int kind, const void *bytes, size_t size,  \
               const char *name) {                                                                 \
        int result = AGENT_CALLERS_REAL(prefix##AddData##suffix)(link, kind, bytes, size, name);   \
        return on_add(result, link, kind, bytes, size, NULL);                                      \
    }                                                                                              \
    AGENT_HOOK(prefix##AddFile##suffix, cu_handle link, int kind, const char *path) {              \
        int result = AGENT_CALLERS_REAL(prefix##AddFile##suffix)(link, kind, path);                \
        return on_add(result, link, kind, NULL, 0, path);                                          \
    }                                                                                              \
    AGENT_HOOK(prefix##GetLinkedCubin##suffix, cu_handle link, void *cubin) {                      \
        return on_get(AGENT_CALLERS_REAL(prefix##GetLinkedCubin##suffix),                          \
                      #prefix "GetLinkedCubinSize" #suffix, link, cubin);                          \
    }                                                                                              \
    AGENT_HOOK(prefix##Destroy##suffix, cu_handle *link) {                                         \
        forget_link(link ? *link : 0);                                                             \
        return AGENT_CALLERS_REAL(prefix##Destroy##suffix)(link);                                  \
    }

// Python's bindings use the plain names, and the header those of its release.
HOOK_NVJITLINK(nvJitLink, )
HOOK_NVJITLINK(__nvJitLink, _12_4)
HOOK_NVJITLINK(__nvJitLink, _12_5)
HOOK_NVJITLINK(__nvJitLink, _12_6)
HOOK_NVJITLINK(__nvJitLink, _12_8)
HOOK_NVJITLINK(__nvJitLink, _12_9)
HOOK_NVJITLINK(__nvJitLink, _13_0)
HOOK_NVJITLINK(__nvJitLink, _13_1)
HOOK_NVJITLINK(__nvJitLink, _13_2)
// NOLINTEND(bugprone-reserved-identifier)

AGENT_HOOK(cuLinkCreate_v2, unsigned count, int *names, void **values, cu_handle *link) {
    int result = AGENT_REAL(cuLinkCreate_v2)(count, names, values, link);
    AGENT_WORK;
    if (is_at_work && !result)
        agent_write_options((agent_options){count, names, values},
                            begin_link(*link)->driver_options[0]);
    return result;
}

static int on_driver_add(int result, cu_handle handle, int kind, const void *bytes, size_t size,
                         const char *path, agent_options options) {
    AGENT_WORK;
    kind = kind == CU_PTX_INPUT ? PTX : kind == CU_LIBRARY_INPUT ? LIBRARY : OTHER;
    link_record *link = is_at_work && !result ? add_input(handle, kind, bytes, size, path) : NULL;
    if (link)
        agent_write_options(options, link->driver_options[1]);
    return result;
}

AGENT_HOOK(cuLinkAddData_v2, cu_handle link, int kind, void *bytes, size_t size, const char *name,
           unsigned count, int *names, void **values) {
    int result = AGENT_REAL(cuLinkAddData_v2)(link, kind, bytes, size, name, count, names, values);
    return on_driver_add(result, link, kind, bytes, size, NULL,
                         (agent_options){count, names, values});
}

AGENT_HOOK(cuLinkAddFile_v2, cu_handle link, int kind, const char *path, unsigned count, int *names,
           void **values) {
    int result = AGENT_REAL(cuLinkAddFile_v2)(link, kind, path, count, names, values);
    return on_driver_add(result, link, kind, NULL, 0, path, (agent_options){count, names, values});
}

AGENT_HOOK(cuLinkComplete, cu_handle link, void **cubin, size_t *size) {
    size_t own_size = 0;
    size = size ?: &own_size;
    int result = AGENT_REAL(cuLinkComplete)(link, cubin, size);
    AGENT_WORK;
    if (is_at_work && !result && cubin)
        end_link(link, *cubin, *size);
    return result;
}

AGENT_HOOK(cuLinkDestroy, cu_handle link) {
    forget_link(link);
    return AGENT_REAL(cuLinkDestroy)(link);
}
