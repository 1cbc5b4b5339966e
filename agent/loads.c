// Asks the debugger what to load in place of an image, and compiles for it.
#include "agent/compiled.h"
#include "agent/debugger.h"
#include "agent/hooks.h"
#include "agent/images.h"
#include "agent/inputs.h"
#include "agent/modules.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROUNDS = 64 };

typedef struct {
    cu_handle *handle;
    const void *image;
    const char *path; // Instead of the image.
    unsigned count;
    int *options;
    void **values;
    bool is_library;
    unsigned library_count;
    int *library_options;
    void **library_values;

    bool was_asked;
} load;

typedef struct {
    int names[8];
    void *values[8];
    unsigned count;
} option_list;

static void add_option(option_list *list, int name, uintptr_t value) {
    list->names[list->count] = name;
    list->values[list->count++] = (void *)value; // NOLINT(performance-no-int-to-ptr)
}

static void describe_options(const load *asked, ts_agent_question *question) {
    agent_options options = {asked->count, asked->options, asked->values};
    question->register_limit = agent_option_value(options, CU_OPTION_REGISTERS, 0);
    question->has_debug_option = agent_option_value(options, CU_OPTION_DEBUG, 0);
    question->has_line_option = agent_option_value(options, CU_OPTION_LINES, 0);
    agent_write_options(options, question->options);
}

static uint32_t architecture_of(int device) {
    int major = 0, minor = 0;
    driver.cuDeviceGetAttribute(&major, CU_MAJOR, device);
    driver.cuDeviceGetAttribute(&minor, CU_MINOR, device);
    return major * 10 + minor;
}

// A library serves every device, and a cubin only one kind. So it is 0 if they differ.
static uint32_t architecture_for(const load *asked) {
    int device = 0, count = 0;
    if (!asked->is_library)
        return agent_current_context() && !driver.cuCtxGetDevice(&device) ? architecture_of(device)
                                                                          : 0;
    if (driver.cuDeviceGetCount(&count) || !count)
        return 0;
    uint32_t architecture = architecture_of(0);
    for (device = 1; device < count; device++)
        if (architecture_of(device) != architecture) {
            agent_tell_user("Some code has no gates, because the GPUs are of different kinds. "
                            "CUDA_VISIBLE_DEVICES can choose one kind.");
            return 0;
        }
    return architecture;
}

// The runtime loads a module before it has any context if a launch is the program's first call.
// That launch is for device 0, whose context then lasts only for the compile.
static int device_to_compile_on(void) {
    int count = 0, is_active = 0;
    unsigned flags;
    driver.cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++)
        if (!driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active) && is_active)
            return device;
    return 0;
}

static void note_failure(const char *action, int result) {
    char *text = shared->question.failure;
    if (!*text)
        snprintf(text, sizeof shared->question.failure, "The driver could not %s it: error %d.",
                 action, result);
}

static void *compile_in(cu_handle context, char *ptx, size_t *size) {
    AGENT_VISIT(context);
    const ts_agent_answer *answer = &shared->answer;
    char *log = shared->question.failure;
    option_list options = {0};
    add_option(&options, CU_OPTION_ERRORS, (uintptr_t)log);
    add_option(&options, CU_OPTION_ERRORS_SIZE, sizeof shared->question.failure - 1);
    add_option(&options, answer->is_debug ? CU_OPTION_DEBUG : CU_OPTION_LINES, 1);
    add_option(&options, CU_OPTION_OPTIMISATION, answer->optimisation);
    if (answer->register_limit)
        add_option(&options, CU_OPTION_REGISTERS, answer->register_limit);
    if (answer->cache_mode)
        add_option(&options, CU_OPTION_CACHE_MODE, answer->cache_mode);
    cu_handle link = 0;
    void *cubin = NULL, *copy = NULL;
    int result = driver.cuLinkCreate_v2(options.count, options.names, options.values, &link);
    result = result
                 ?: driver.cuLinkAddData_v2(link, CU_PTX_INPUT, ptx, answer->code_size, "gated", 0,
                                            NULL, NULL);
    result = result ?: driver.cuLinkComplete(link, &cubin, size);
    if (!result && (copy = malloc(*size)))
        memcpy(copy, cubin, *size);
    if (link)
        driver.cuLinkDestroy(link);
    if (copy)
        *log = 0;
    else
        note_failure("compile", result);
    return copy;
}

static void *compile(char *ptx, size_t *size) {
    if (agent_current_context())
        return compile_in(0, ptx, size);
    cu_handle context;
    int device = device_to_compile_on();
    int result = driver.cuDevicePrimaryCtxRetain(&context, device);
    if (result) {
        note_failure("start a context for", result);
        return NULL;
    }
    void *cubin = compile_in(context, ptx, size);
    driver.cuDevicePrimaryCtxRelease_v2(device);
    return cubin;
}

static void note_module(const load *asked, agent_module module) {
    module.handle = *asked->handle;
    module.is_library = asked->is_library;
    module.context = asked->is_library ? 0 : agent_current_context();
    AGENT_HOLD(&agent_tables);
    agent_add_module(&module);
}

// If it succeeds, the module owns the cubin.
static bool load_gated(const load *asked, char *cubin) {
    const ts_agent_answer *answer = &shared->answer;
    int result = asked->is_library
                     ? driver.cuLibraryLoadData(asked->handle, cubin, asked->options, asked->values,
                                                asked->count, asked->library_options,
                                                asked->library_values, asked->library_count)
                     : driver.cuModuleLoadDataEx(asked->handle, cubin, asked->count, asked->options,
                                                 asked->values);
    if (result) {
        note_failure("load", result);
        return false;
    }
    const char *blind = cubin + answer->code_size;
    note_module(asked, (agent_module){.build = answer->build,
                                      .reads_memory = answer->reads_memory,
                                      .sees_writes = answer->sees_writes,
                                      .image = cubin,
                                      .blind = {blind, answer->blind_size},
                                      .traced = {blind + answer->blind_size, answer->traced_size}});
    return true;
}

static bool follow_answers(const load *asked) {
    ts_agent_question *question = &shared->question;
    const ts_agent_answer *answer = &shared->answer;
    void *compiled = NULL;
    bool is_loaded = false;
    while (!is_loaded && question->round < MOST_ROUNDS && agent_call_debugger(TS_AGENT_LOAD) &&
           answer->action != TS_AGENT_LOAD_PLAIN) {
        if (answer->action == TS_AGENT_ASK_AGAIN)
            continue;
        size_t size = 0;
        free(compiled);
        compiled = NULL;
        question->round++;
        memset(question->failure, 0, sizeof question->failure);
        char *code = agent_read_shared(
            TS_AGENT_ANSWER_OFFSET, answer->code_size + answer->blind_size + answer->traced_size);
        if (!code)
            snprintf(question->failure, sizeof question->failure, "The program could not read it.");
        else if (answer->action == TS_AGENT_COMPILE)
            compiled = compile(code, &size);
        else
            is_loaded = load_gated(asked, code);
        question->compiled = (ts_gate_span){(uintptr_t)compiled, compiled ? size : 0};
        if (!is_loaded)
            free(code);
    }
    free(compiled);
    return is_loaded;
}

static bool offer(load *asked, agent_image image) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    ts_agent_question question = {0};
    int version = 0;
    describe_options(asked, &question);
    bool is_wanted = shared->has_requests || shared->gates_everything || image.may_be_debug ||
                     question.has_debug_option;
    if (!image.size || !is_wanted || !(question.architecture = architecture_for(asked)))
        return false;
    driver.cuDriverGetVersion(&version);
    question.driver_version = version;
    image = agent_with_ptx(image);
    question.image = (ts_gate_span){(uintptr_t)image.bytes, image.size};
    asked->was_asked = true;
    AGENT_HOLD(&lock);
    shared->question = question;
    return follow_answers(asked);
}

// True if it has loaded a gated form.
static bool try_gated(load *asked) {
    AGENT_WORK;
    if (!is_at_work || !asked->handle || !agent_has_driver())
        return false;
    if (!asked->path)
        return asked->image && offer(asked, agent_examine_image(asked->image, SIZE_MAX));
    size_t size = 0;
    char *bytes = agent_read_file(asked->path, &size);
    bool is_loaded = bytes && offer(asked, agent_examine_image(bytes, size));
    free(bytes);
    return is_loaded;
}

static int note_plain(const load *asked, int result) {
    AGENT_WORK;
    if (is_at_work && !result && asked->was_asked)
        note_module(asked, (agent_module){0});
    return result;
}

#define LOAD(plain, ...)                                                                           \
    load asked = {__VA_ARGS__};                                                                    \
    return try_gated(&asked) ? 0 : note_plain(&asked, plain)

AGENT_HOOK(cuModuleLoad, cu_handle *module, const char *path) {
    LOAD(AGENT_REAL(cuModuleLoad)(module, path), module, NULL, path);
}

AGENT_HOOK(cuModuleLoadData, cu_handle *module, const void *image) {
    LOAD(AGENT_REAL(cuModuleLoadData)(module, image), module, image);
}

AGENT_HOOK(cuModuleLoadFatBinary, cu_handle *module, const void *image) {
    LOAD(AGENT_REAL(cuModuleLoadFatBinary)(module, image), module, image);
}

AGENT_HOOK(cuModuleLoadDataEx, cu_handle *module, const void *image, unsigned count, int *options,
           void **values) {
    LOAD(AGENT_REAL(cuModuleLoadDataEx)(module, image, count, options, values), module, image, NULL,
         count, options, values);
}

AGENT_HOOK(cuLibraryLoadData, cu_handle *library, const void *image, int *options, void **values,
           unsigned count, int *own_options, void **own_values, unsigned own_count) {
    LOAD(AGENT_REAL(cuLibraryLoadData)(library, image, options, values, count, own_options,
                                       own_values, own_count),
         library, image, NULL, count, options, values, true, own_count, own_options, own_values);
}

AGENT_HOOK(cuLibraryLoadFromFile, cu_handle *library, const char *path, int *options, void **values,
           unsigned count, int *own_options, void **own_values, unsigned own_count) {
    LOAD(AGENT_REAL(cuLibraryLoadFromFile)(library, path, options, values, count, own_options,
                                           own_values, own_count),
         library, NULL, path, count, options, values, true, own_count, own_options, own_values);
}
