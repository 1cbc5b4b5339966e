#include "tools/translate/program.h"

#include "base/system.h"
#include "code/fatbin.h"
#include "tilescope/fatbin_format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// More would keep the debugger's prompt waiting.
enum { MOST_BYTES_TO_PREVIEW = 1 << 20 };

// Only those with PTX. The result of a device link has none.
static ts_translation_inputs fatbins_in(Elf *elf, const char *section) {
    ts_translation_inputs fatbins = {0};
    for (cuda_reader reader = cuda_read_section(cuda_bytes_named(elf, section));
         cuda_has_more(&reader);) {
        const uint8_t *start = reader.at;
        ts_images images = {0};
        if (!ts_take_fatbin(&reader, &images))
            break;
        ts_fatbin_header header;
        memcpy(&header, start, sizeof header);
        bool has_ptx = false;
        TS_EACH (image, images)
            has_ptx |= image->kind == TS_PTX;
        if (has_ptx)
            *TS_PUSH(ts_scratch, fatbins) =
                (cuda_section){start, header.header_size + header.body_size};
    }
    return fatbins;
}

ts_program_modules ts_modules_of_program(Elf *elf) {
    ts_program_modules modules = {0};
    ts_translation_inputs whole = fatbins_in(elf, ".nv_fatbin"),
                          linked = fatbins_in(elf, "__nv_relfatbin");
    TS_EACH (fatbin, whole)
        *TS_PUSH(ts_scratch, modules) = (ts_translation_inputs){fatbin, 1};
    if (linked.count)
        *TS_PUSH(ts_scratch, modules) = linked;
    return modules;
}

ts_translation_key ts_key_of_module(ts_translation_inputs fatbins, bool has_lines) {
    ts_translation_input *inputs = TS_NEW(ts_scratch, ts_translation_input, fatbins.count);
    for (size_t index = 0; index < fatbins.count; index++)
        inputs[index] =
            (ts_translation_input){fatbins.items[index].bytes, fatbins.items[index].size};
    return ts_key_of_translation(inputs, fatbins.count, has_lines);
}

// The runtime keeps it small, and removes what is left of drafts. NULL if the user has none.
static const char *cache_folder(void) {
    const char *base = getenv("XDG_CACHE_HOME") ?: "", *home = getenv("HOME") ?: "";
    if (*base != '/' && *home != '/')
        return NULL;
    base = *base == '/' ? base : ts_format("%s/.cache", home);
    const char *folder = ts_format("%s/tilescope/kernels", base);
    mkdir(base, S_IRWXU);
    mkdir(ts_format("%s/tilescope", base), S_IRWXU);
    mkdir(folder, S_IRWXU);
    return folder;
}

// Another build of Tilescope may translate differently.
static const char *preview_name(ts_translation_inputs module, const ts_translation_record *stored) {
    struct stat own = {0};
    stat("/proc/self/exe", &own);
    cuda_section parts[] = {
        {(const uint8_t *)&own.st_mtim, sizeof own.st_mtim},
        {stored ? (const uint8_t *)(stored + 1) : NULL, stored ? stored->size : 0}};
    ts_translation_key key = ts_key_of_module(module, true),
                       rest = ts_key_of_module((ts_translation_inputs){parts, 2}, false);
    return ts_format("symbols-%016lx%016lx.so", key.halves[0] + rest.halves[0],
                     key.halves[1] + rest.halves[1]);
}

static ts_error write_preview(ts_translation_inputs module, const ts_translation_record *stored,
                              const char *path) {
    if (stored)
        return ts_write_file(path, stored + 1, stored->size);
    ts_temporary_folder folder = {0};
    ts_error error = ts_open_temporary_folder(&folder)
                         ?: ts_translate(&folder, module, &(ts_translation_job){true}, path);
    ts_close_temporary_folder(&folder);
    return error;
}

static ts_error print_preview(const char *folder, ts_translation_inputs module,
                              const ts_translation_record *stored) {
    const char *name = preview_name(module, stored), *path = ts_format("%s/%s", folder, name);
    if (access(path, R_OK)) {
        const char *draft = ts_format("%s/draft-%d-%s", folder, getpid(), name);
        ts_error error = write_preview(module, stored, draft);
        if (!error && rename(draft, path))
            error = ts_errorf("Cannot write %s: %s.", path, strerror(errno));
        unlink(draft);
        TS_TRY(error);
    }
    printf("%s%c", path, 0);
    return NULL;
}

static ts_error print_previews(Elf *elf) {
    cuda_section records = cuda_bytes_named(elf, TS_TRANSLATIONS_SECTION);
    ts_program_modules modules = ts_modules_of_program(elf);
    size_t size = 0;
    TS_EACH (module, modules)
        TS_EACH (fatbin, *module)
            size += fatbin->size;
    if (!modules.count)
        return NULL;
    const char *folder = cache_folder();
    if (!folder)
        return ts_errorf("There is no cache folder. Set HOME or XDG_CACHE_HOME.");
    TS_EACH (module, modules) {
        const ts_translation_record *stored = ts_find_translation(
            records.bytes, records.size, ts_key_of_module(*module, true), false);
        if (stored || size <= MOST_BYTES_TO_PREVIEW)
            TS_TRY(print_preview(folder, *module, stored));
    }
    return NULL;
}

ts_error ts_print_previews(const char *program) {
    int file = open(program, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return ts_errorf("Cannot open %s: %s.", program, strerror(errno));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    ts_error error = print_previews(elf);
    elf_end(elf);
    close(file);
    return error;
}
