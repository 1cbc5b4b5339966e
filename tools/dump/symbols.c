#include "tools/dump/symbols.h"

#include "code/debug_entries.h"
#include "model/demangle.h"
#include "modules/modules.h"
#include "symbols/cubins.h"
#include "symbols/inlining.h"
#include "tilescope/session.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct {
    ts_symbols_ops table;
    ts_strings folders;
    void *mapping;
    size_t mapped_size;
    ts_map listed_modules;
    ts_map short_names, whole_paths; // Of the files that were compiled with -G, each by the other.
} dump_symbols;

TS_DEFINE_PART(dump_symbols, own, &ts_this_session()->process)

static const char **entry_for(ts_map *map, const char *key) {
    return (const char **)ts_map_at(&ts_this_session()->process.memory, map, key, strlen(key));
}

// With -G, the debugger calls a compiled file what the compiler's command line called it.
static void list_compiled_files(const cuda_module *module) {
    ts_arena *kept = &ts_this_session()->process.memory, *memory = ts_arena_child(ts_scratch);
    uintptr_t key = (uintptr_t)module;
    void **is_listed = ts_map_at(kept, &own()->listed_modules, &key, sizeof key);
    cuda_reader all = cuda_read_section(module->debug_info);
    for (cuda_debug_unit unit;
         !*is_listed && cuda_has_more(&all) &&
         cuda_take_debug_unit(memory, module->debug_info, module->abbreviations, &all, &unit);
         ts_arena_clear(memory)) {
        cuda_debug_entry top = cuda_take_debug_entry(&unit, &unit.body);
        if (!top.name || !top.folder || *top.name == '/')
            continue;
        const char *path = ts_keep(kept, ts_format("%s/%s", top.folder, top.name));
        *entry_for(&own()->short_names, path) = top.name;
        *entry_for(&own()->whole_paths, top.name) = path;
    }
    *is_listed = own();
}

static ts_error describe(uint64_t pc, ts_frames *frames) {
    const cuda_function *function;
    TS_TRY(cuda_find_function(pc, &function));
    if (function && cuda_is_optimised(function->module))
        return ts_cubin_symbols.describe(pc, frames);
    if (!function || ts_inline_chain(function, pc, frames)) {
        *frames = (ts_frames){0};
        *TS_PUSH(ts_scratch, *frames) = (ts_frame){function ? function->symbol : NULL, .pc = pc};
        return NULL;
    }
    list_compiled_files(function->module);
    TS_EACH (frame, *frames) {
        frame->pc = pc;
        frame->file =
            frame->file ? *entry_for(&own()->short_names, frame->file) ?: frame->file : NULL;
        if (frame->function)
            frame->function = ts_demangle(frame->function, TS_WITHOUT_RESULT);
    }
    return NULL;
}

static ts_error demangle(const char *symbol, const char **name) {
    *name = ts_demangle(symbol, TS_WITH_RESULT);
    return NULL;
}

static bool is_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

// In GDB's order: the folder that was given last, the compiler's, and then the current one.
static const char *search(const char *name, const char *compiled) {
    for (size_t index = own()->folders.count; index--;)
        if (is_file(ts_format("%s/%s", own()->folders.items[index], name)))
            return ts_format("%s/%s", own()->folders.items[index], name);
    if (compiled && is_file(compiled))
        return compiled;
    return is_file(ts_format("./%s", name)) ? ts_format("./%s", name) : NULL;
}

static ts_error source_path(const char *file, const char **path) {
    const char *compiled = *entry_for(&own()->whole_paths, file);
    *path = *file == '/' && is_file(file) ? file : search(file, compiled);
    *path = *path || !compiled ? *path : search(compiled, NULL);
    *path = *path ?: search(basename(file), NULL) ?: compiled ?: file;
    return NULL;
}

static void unmap(void *symbols) {
    munmap(((dump_symbols *)symbols)->mapping, ((dump_symbols *)symbols)->mapped_size);
}

// A framework loads hundreds of cubins, and a mapping spares reading those that no thread is in.
static ts_error add_cubins(const dump_gpu *gpu) {
    enum { LARGEST_PAGE = 1 << 16 };
    uint64_t start = UINT64_MAX, end = 0;
    TS_EACH (cubin, gpu->cubins) {
        start = TS_MIN(start, cubin->offset / LARGEST_PAGE * LARGEST_PAGE);
        end = TS_MAX(end, cubin->offset + cubin->size);
    }
    if (end <= start)
        return NULL;
    uint8_t *bytes = mmap(NULL, end - start, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                          gpu->file.descriptor, (off_t)start);
    if (bytes == MAP_FAILED)
        return ts_errorf("Cannot read its code: %s.", strerror(errno));
    own()->mapping = bytes;
    own()->mapped_size = end - start;
    ts_on_release(&ts_this_session()->process, unmap, own());
    TS_EACH (cubin, gpu->cubins)
        cuda_add_module(ts_format("section %u of the dump", cubin->number),
                        bytes + (cubin->offset - start), cubin->size);
    return NULL;
}

ts_error dump_use_as_symbols(const dump_gpu *gpu, ts_strings folders) {
    ts_use_cubins((ts_paths){0});
    *own() = (dump_symbols){ts_cubin_symbols, folders};
    own()->table.describe = describe;
    own()->table.demangle = demangle;
    own()->table.source_path = source_path;
    ts_symbols = &own()->table;
    return add_cubins(gpu);
}
