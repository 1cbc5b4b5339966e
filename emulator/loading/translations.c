#include "emulator/loading/translations.h"

#include "emulator/api/calls.h"
#include "emulator/checks/detector.h"
#include "emulator/loading/cache.h"
#include "emulator/loading/elf_files.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const ts_translation_input *inputs;
    size_t count;
    bool has_lines, is_for_races;
    const char *translator;
} request;

// Whose code this is, for a sentence.
static const char *owner_of(const void *image) {
    Dl_info place;
    return dladdr(image, &place) && *place.dli_fname ? place.dli_fname : "A module";
}

void tsrt_explain_missing_ptx(const void *image) {
    fprintf(stderr,
            "tilescope: %s has kernels without PTX, which the emulator needs, so build it with "
            "`-arch=sm_90`, or add `-gencode arch=compute_90,code=compute_90`.\n",
            owner_of(image));
}

// Translations that `tilescope cc` has stored.

// Naming these also keeps the section from a linker that drops what is unused.
extern const uint8_t __start_tilescope_translations[] __attribute__((weak));
extern const uint8_t __stop_tilescope_translations[] __attribute__((weak));

// It is in the file that holds the runtime, or in the one that holds the module.
static const ts_translation_record *find_stored(const request *wanted, const tsrt_elf_file *file,
                                                bool has_lines) {
    ts_translation_key key = ts_key_of_translation(wanted->inputs, wanted->count, has_lines);
    const uint8_t *start = __start_tilescope_translations;
    const ts_translation_record *record =
        start ? ts_find_translation(start, __stop_tilescope_translations - start, key,
                                    wanted->is_for_races)
              : NULL;
    const Elf64_Shdr *section = tsrt_elf_section(file, TS_TRANSLATIONS_SECTION);
    if (record || !section)
        return record;
    return ts_find_translation(file->bytes + section->sh_offset, section->sh_size, key,
                               wanted->is_for_races);
}

static bool write_stored(const char *folder, const char *output, const void *context) {
    const ts_translation_record *record = context;
    (void)folder;
    return tsrt_write_file(output, record + 1, record->size);
}

static void *load_stored(const ts_translation_record *record) {
    ts_translation_input library = {record + 1, record->size};
    return tsrt_load_cached(ts_key_of_translation(&library, 1, false), write_stored, record);
}

// The translator.

// It lies above the library's folder. A program that holds the runtime itself has only the PATH.
static char *find_translator(void) {
    Dl_info place;
    char *library = dladdr(find_translator, &place) ? realpath(place.dli_fname, NULL) : NULL;
    char *path = NULL;
    if (library && !strcmp(basename(library), "libtilescope-emulator.so"))
        path = tsrt_format("%.*s../tilescope", (int)(basename(library) - library), library);
    free(library);
    for (const char *folders = getenv("PATH") ?: ""; !path || access(path, X_OK);) {
        free(path);
        if (!*folders)
            return NULL;
        size_t length = strcspn(folders, ":");
        path =
            length && *folders == '/' ? tsrt_format("%.*s/tilescope", (int)length, folders) : NULL;
        folders += length + (folders[length] == ':');
    }
    return path;
}

// The translator needs nothing that was preloaded into the program.
static char **translators_environment(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = tsrt_resize(NULL, count + 1, sizeof *kept), **next = kept;
    for (size_t index = 0; index < count; index++)
        if (strncmp(environ[index], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            *next++ = environ[index];
    *next = NULL;
    return kept;
}

static bool run(char **words) {
    pid_t child;
    char **environment = translators_environment();
    int cause = posix_spawn(&child, *words, NULL, NULL, words, environment), status = 0;
    free(environment);
    if (cause) {
        fprintf(stderr, "tilescope: Cannot run %s: %s.\n", *words, strerror(cause));
        return false;
    }
    // If the program reaps its own children the status is lost, and only the output tells.
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        fprintf(stderr, "tilescope: The translator was ended by a signal: %s.\n",
                strsignal(WTERMSIG(status)));
    return !status;
}

static bool translate(const char *folder, const char *output, const void *context) {
    const request *wanted = context;
    char **words = tsrt_resize(NULL, wanted->count + 6, sizeof *words), **next = words;
    *next++ = (char *)wanted->translator;
    *next++ = "translate";
    if (wanted->has_lines)
        *next++ = "--lines";
    if (wanted->is_for_races)
        *next++ = "--races";
    char **inputs = next;
    bool is_written = true;
    for (size_t index = 0; index < wanted->count; index++) {
        *next = tsrt_format("%s/module-%zu", folder, index);
        is_written = is_written && tsrt_write_file(*next, wanted->inputs[index].bytes,
                                                   wanted->inputs[index].size);
        next++;
    }
    next[0] = (char *)output;
    next[1] = NULL;
    bool has_run = is_written && run(words);
    while (inputs < next)
        free(*inputs++);
    free(words);
    return has_run && !access(output, R_OK);
}

// Another build of Tilescope may translate differently.
static ts_translation_key key_with_build(const request *wanted) {
    struct stat program = {0};
    stat(wanted->translator, &program);
    ts_translation_key key =
        ts_key_of_translation(wanted->inputs, wanted->count, wanted->has_lines);
    uint64_t facts[] = {key.halves[0],          key.halves[1],           program.st_size,
                        program.st_mtim.tv_sec, program.st_mtim.tv_nsec, wanted->is_for_races};
    return ts_key_of_translation(&(ts_translation_input){facts, sizeof facts}, 1, false);
}

static void *load_library(request *wanted, const tsrt_elf_file *file) {
    // One with lines does all that one without them does, only more slowly.
    const ts_translation_record *stored =
        find_stored(wanted, file, wanted->has_lines) ?: find_stored(wanted, file, true);
    if (stored)
        return load_stored(stored);
    char *translator = find_translator();
    wanted->translator = translator;
    void *library = translator ? tsrt_load_cached(key_with_build(wanted), translate, wanted) : NULL;
    if (!translator)
        fprintf(stderr,
                "tilescope: %s has kernels that are not translated yet, so put `tilescope` on the "
                "PATH.\n",
                owner_of(wanted->inputs->bytes));
    free(translator);
    return library;
}

const ts_translated_module *tsrt_load_translation(const ts_translation_input *inputs,
                                                  size_t count) {
    tsrt_elf_file file;
    bool has_file = tsrt_open_elf_file(&file, inputs->bytes);
    void *library =
        load_library(&(request){inputs, count, tsrt_wants_lines(), tsrt_detects_races()},
                     has_file ? &file : &(tsrt_elf_file){0});
    if (has_file)
        tsrt_close_elf_file(&file);
    if (!library)
        return NULL;
    const ts_translated_module *module = dlsym(library, TS_TRANSLATION_SYMBOL);
    if (module && module->version == TS_TRANSLATION_VERSION)
        return module;
    fprintf(stderr,
            "tilescope: %s was translated by another version of Tilescope, so build it again.\n",
            owner_of(inputs->bytes));
    return NULL;
}
