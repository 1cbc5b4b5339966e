// libbacktrace reads only its own process. So it is told that the file is this program, and it then
// takes the file to be loaded where this program is. binutils' addr2line would be simpler, but
// versions that are in wide use give the wrong file for DWARF 5.
#include "tools/run/host_symbols.h"

#include "base/map.h"
#include "base/system.h"
#include "model/demangle.h"
#include "model/names.h"
#include "tilescope/session.h"

#include <backtrace.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    struct backtrace_state *state; // NULL if it cannot be read.
    uint64_t base;
} host_file;

TS_DEFINE_PART(ts_map, known_files, &ts_this_session()->user)

static void ignore_error(void *context, const char *message, int number) {
    (void)context, (void)message, (void)number;
}

// The first is the program.
static int take_base(struct dl_phdr_info *object, size_t size, void *base) {
    (void)size;
    *(uint64_t *)base = object->dlpi_addr;
    return 1;
}

// Given a file that it cannot open, libbacktrace would read this program instead.
static host_file open_file(const char *path) {
    host_file opened = {0};
    Elf64_Ehdr header;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return opened;
    TS_ON_EXIT(ts_close_file, file);
    if (!fread(&header, sizeof header, 1, file))
        return opened;
    if (header.e_type == ET_DYN)
        dl_iterate_phdr(take_base, &opened.base);
    opened.state = backtrace_create_state(path, false, ignore_error, NULL);
    return opened;
}

static const host_file *file_at(const char *path) {
    ts_arena *memory = &ts_this_session()->user.memory;
    host_file **file = (host_file **)ts_map_at(memory, known_files(), path, strlen(path));
    if (!*file) {
        *file = TS_NEW(memory, host_file, 1);
        **file = open_file(ts_keep(memory, path));
    }
    return *file;
}

static const char *name_of(const char *symbol) {
    if (!symbol)
        return NULL;
    return ts_function_name(ts_demangle(symbol, TS_WITHOUT_RESULT) ?: symbol);
}

static int add_line(void *frames, uintptr_t pc, const char *file, int line, const char *function) {
    (void)pc;
    if (file && line > 0)
        *TS_PUSH(ts_scratch, *(ts_frames *)frames) = (ts_frame){name_of(function), file, line};
    return 0;
}

static void take_symbol(void *frame, uintptr_t pc, const char *symbol, uintptr_t start,
                        uintptr_t size) {
    (void)pc, (void)start, (void)size;
    if (symbol)
        ((ts_frame *)frame)->function = name_of(symbol);
}

void ts_add_host_frames(const char *path, uint64_t address, ts_frames *frames) {
    const host_file *file = file_at(path);
    size_t before = frames->count;
    if (file->state)
        backtrace_pcinfo(file->state, file->base + address, add_line, ignore_error, frames);
    if (frames->count == before)
        *TS_PUSH(ts_scratch, *frames) = (ts_frame){NULL, path};
    // The symbol has the whole name, which the debug information lacks for a static function.
    if (file->state)
        backtrace_syminfo(file->state, file->base + address, take_symbol, ignore_error,
                          &frames->items[frames->count - 1]);
}
