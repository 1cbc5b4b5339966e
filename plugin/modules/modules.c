#include "modules/modules.h"

#include "tilescope/session.h"

#include <string.h>

typedef struct {
    ts_map opened; // By path: not NULL once the file has been looked at.
    TS_LIST(cuda_cubin *) cubins;
    bool has_all;
    ts_map functions; // By address.
} loaded_code;

TS_DEFINE_PART(loaded_code, loaded, &ts_this_session()->code)

static const cuda_function NO_FUNCTION;

static ts_error add_file(const char *path) {
    ts_owner *owner = &ts_this_session()->code;
    loaded_code *code = loaded();
    void **mark = ts_map_at(&owner->memory, &code->opened, path, strlen(path));
    if (*mark)
        return NULL;
    cuda_cubin *cubin;
    TS_TRY(cuda_open_cubin(owner, path, &cubin));
    if (cubin)
        *TS_PUSH(&owner->memory, code->cubins) = cubin;
    *mark = code;
    return NULL;
}

void cuda_add_module(const char *name, void *bytes, size_t size) {
    ts_owner *owner = &ts_this_session()->code;
    loaded_code *code = loaded();
    *TS_PUSH(&owner->memory, code->cubins) = cuda_open_cubin_image(owner, name, bytes, size);
}

ts_error cuda_load_modules(void) {
    if (loaded()->has_all)
        return NULL;
    ts_paths paths = {0};
    TS_TRY(ts_symbols->program_files(&paths));
    TS_EACH (path, paths)
        TS_TRY(add_file(*path));
    loaded()->has_all = true;
    return NULL;
}

static const cuda_function **answer_for(uint64_t pc) {
    return (const cuda_function **)ts_map_at(&ts_this_session()->code.memory, &loaded()->functions,
                                             &pc, sizeof pc);
}

static const cuda_function *search(uint64_t pc) {
    const loaded_code *code = loaded();
    TS_EACH (cubin, code->cubins) {
        const cuda_function *found = cuda_function_in(*cubin, pc);
        if (found)
            return found;
    }
    return &NO_FUNCTION;
}

ts_error cuda_find_function(uint64_t pc, const cuda_function **function) {
    *function = NULL;
    const cuda_function *found = *answer_for(pc);
    if (!found) {
        const char *path = NULL;
        if (!loaded()->has_all)
            TS_TRY(ts_symbols->code_file(pc, &path));
        if (path)
            TS_TRY(add_file(path));
        found = search(pc);
        *answer_for(pc) = found;
    }
    if (found != &NO_FUNCTION)
        *function = found;
    return NULL;
}

const cuda_function *cuda_function_at(uint64_t pc) {
    const cuda_function *function;
    // This asks the debugger only if code was loaded after the target had been opened.
    (void)cuda_find_function(pc, &function);
    return function;
}

ts_error cuda_loaded_modules(cuda_modules *modules) {
    *modules = (cuda_modules){0};
    TS_TRY(cuda_load_modules());
    const loaded_code *code = loaded();
    TS_EACH (cubin, code->cubins)
        if (cuda_module_of(*cubin)->functions.count)
            *TS_PUSH(ts_scratch, *modules) = cuda_module_of(*cubin);
    return NULL;
}
