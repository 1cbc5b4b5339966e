// The driver's linker only gathers its inputs, and the translator links them when they are loaded.
// A program may copy or store what it is given, so that holds no pointers: a mark, then each input
// after its size, and a size of 0.
#include "emulator/libraries/driver/linker.h"

#include "emulator/libraries/driver/entries.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char MARK[16] = "Tilescope link";

// The values of CUjit_option and CUjitInputType.
enum { INFO_LOG = 3, ERROR_LOG = 5 };
enum { CUBIN, PTX, FATBIN, OBJECT, ARCHIVE };

static void *value_of(tsrt_jit_options options, int name) {
    for (unsigned index = 0; index < options.count; index++)
        if (options.names[index] == name)
            return options.values[index];
    return NULL;
}

// The option after each log is its size.
static void write_log(tsrt_jit_options options, int log, const char *text) {
    char *buffer = value_of(options, log);
    if (buffer)
        snprintf(buffer, (unsigned)(uintptr_t)value_of(options, log + 1), "%s", text);
}

static cudaError_t logged(tsrt_jit_options options, cudaError_t error) {
    write_log(options, INFO_LOG, "");
    write_log(options, ERROR_LOG, error ? "Tilescope's emulator gave the reason on stderr." : "");
    return error;
}

// The input at the cursor, or NULL after the last.
static const char *next_input(const char **cursor, uint64_t *size) {
    memcpy(size, *cursor, sizeof *size);
    const char *input = *cursor + sizeof *size;
    *cursor = input + *size;
    return *size ? input : NULL;
}

static cudaError_t load_linked(tsrt_module **module, const char *cursor) {
    const void **inputs = NULL;
    size_t count = 0;
    uint64_t size;
    for (const char *input; (input = next_input(&cursor, &size));) {
        inputs = tsrt_resize(inputs, count + 1, sizeof *inputs);
        inputs[count++] = input;
    }
    cudaError_t error = tsrt_load_images(inputs, count, module);
    free(inputs);
    return error;
}

cudaError_t tsrt_load_any_image(tsrt_module **module, const void *image, tsrt_jit_options options) {
    if (!module || !image)
        return cudaErrorInvalidValue;
    bool is_linked = !strncmp(image, MARK, sizeof MARK);
    return logged(options, is_linked ? load_linked(module, (const char *)image + sizeof MARK)
                                     : tsrt_load_images(&image, 1, module));
}

char *tsrt_read_image(const char *path, size_t *size) {
    FILE *file = path ? fopen(path, "rbe") : NULL;
    struct stat status;
    char *bytes = NULL;
    if (file && !fstat(fileno(file), &status) && S_ISREG(status.st_mode)) {
        bytes = tsrt_resize(NULL, status.st_size + 1, 1);
        *size = fread(bytes, 1, status.st_size, file);
        bytes[*size] = 0;
    }
    if (file)
        fclose(file);
    return bytes;
}

typedef struct {
    char *image;
    size_t size; // Up to the final 0.
} linker;

static void finish_linker(void *object) {
    free(((linker *)object)->image);
}

static const tsrt_kind LINKER = {finish_linker};

// Zeros follow it, which end a text and keep the next input aligned.
static void append(linker *state, const void *bytes, size_t size, uint64_t padded) {
    state->image = tsrt_resize(state->image, state->size + padded + sizeof padded, 1);
    memset(mempcpy(state->image + state->size, bytes, size), 0, padded - size + sizeof padded);
    state->size += padded;
}

static cudaError_t create(linker **state) {
    *state = tsrt_issue(tsrt_create(&LINKER, sizeof **state));
    append(*state, MARK, sizeof MARK, sizeof MARK);
    return cudaSuccess;
}

static cudaError_t check(const linker *state) {
    return tsrt_is_handle(&LINKER, state) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static void add_input(linker *state, const void *bytes, size_t size) {
    uint64_t padded = (size / 8 + 1) * 8;
    append(state, &padded, sizeof padded, sizeof padded);
    append(state, bytes, size, padded);
}

static cudaError_t add(linker *state, int type, const char *bytes, size_t size, const char *name) {
    if (!bytes || !size)
        return cudaErrorInvalidValue;
    // The emulator has the device's runtime built in.
    if (type == ARCHIVE && name && strstr(name, "cudadevrt"))
        return cudaSuccess;
    if (type > FATBIN || (size >= 4 && !memcmp(bytes, "\177ELF", 4)))
        return tsrt_unsupported("linking cubins, objects, archives or LTO-IR",
                                ", so give the linker PTX or fatbins");
    if (size < sizeof MARK || memcmp(bytes, MARK, sizeof MARK) != 0) {
        add_input(state, bytes, size);
        return cudaSuccess;
    }
    bytes += sizeof MARK;
    for (const char *input; (input = next_input(&bytes, &size));)
        add_input(state, input, size);
    return cudaSuccess;
}

static cudaError_t add_file(linker *state, int type, const char *path) {
    size_t size;
    char *bytes = tsrt_read_image(path, &size);
    cudaError_t error = bytes ? add(state, type, bytes, size, path) : cudaErrorFileNotFound;
    free(bytes);
    return error;
}

static cudaError_t complete(const linker *state, void **image, size_t *size) {
    (void)TSRT_GIVE(size, state->size + sizeof(uint64_t));
    return TSRT_GIVE(image, state->image);
}

// clang-format off
#define OPTIONS unsigned count, const int *names, void **values
#define LOGGED(result) logged((tsrt_jit_options){count, names, values}, TSRT_CALL(result))

TSRT_DRIVER(cuLinkCreate_v2, (OPTIONS, linker **state), LOGGED(tsrt_valid_if(state) ?: create(state)))
TSRT_DRIVER(cuLinkAddData_v2,
            (linker *state, int type, void *bytes, size_t size, const char *name, OPTIONS),
            LOGGED(check(state) ?: add(state, type, bytes, size, name)))
TSRT_DRIVER(cuLinkAddFile_v2, (linker *state, int type, const char *path, OPTIONS),
            LOGGED(check(state) ?: add_file(state, type, path)))
TSRT_DRIVER(cuLinkComplete, (linker *state, void **image, size_t *size),
            TSRT_CALL(check(state) ?: complete(state, image, size)))
TSRT_DRIVER(cuLinkDestroy, (linker *state),
            TSRT_CALL_DESPITE_FAULT(check(state) ?: (tsrt_withdraw(state), cudaSuccess)))
// clang-format on
