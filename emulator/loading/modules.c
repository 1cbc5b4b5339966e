#include "emulator/loading/modules.h"

#include "emulator/api/releases.h"
#include "emulator/checks/record.h"
#include "emulator/loading/translations.h"
#include "tilescope/fatbin_format.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { WRAPPER_MAGIC = 0x466243b1, LINKED_WRAPPER = 2, PTX_IMAGE = 1, FIRST_PTX_OF_CUDA_13 = 9 };

typedef struct {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *linked; // What -rdc has linked, up to a NULL. Only these have PTX.
} fatbin_wrapper;

typedef struct symbol {
    const void *address;
    tsrt_symbol_kind kind;
    const char *name;
    tsrt_module *module;
    tsrt_kernel *kernel; // Once it has been looked for.
    struct symbol *next;
} symbol;

struct tsrt_module {
    ts_translation_input *inputs;
    size_t input_count;
    bool has_ptx;
    symbol *symbols;
    const ts_translated_module *code;
    tsrt_kernel *kernels;
    cudaError_t failure;
};

// It guards only the tree, and nothing is loaded while it is held.
static pthread_mutex_t tree_lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

static int by_address(const void *first, const void *second) {
    const symbol *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static symbol *symbol_at(const void *address) {
    pthread_mutex_lock(&tree_lock);
    symbol **node = tfind(&(symbol){address}, &tree, by_address), *found = node ? *node : NULL;
    pthread_mutex_unlock(&tree_lock);
    return found;
}

// Several files may instantiate one template, and then the first counts.
static void add_symbol(symbol model) {
    symbol *added = tsrt_resize(NULL, 1, sizeof *added);
    *added = model;
    pthread_mutex_lock(&tree_lock);
    added->next = model.module->symbols;
    model.module->symbols = added;
    if (!tsearch(added, &tree, by_address))
        tsrt_die("The host has run out of memory.");
    pthread_mutex_unlock(&tree_lock);
}

void tsrt_add_symbol(tsrt_module *module, tsrt_symbol_kind kind, const void *address,
                     const char *name) {
    add_symbol((symbol){address, kind, name, module});
}

// Its code stays, because a launch, a graph or a debugger may still refer to it.
void tsrt_unload_module(tsrt_module *module) {
    pthread_mutex_lock(&tree_lock);
    for (symbol *each = module->symbols; each; each = each->next) {
        symbol **node = tfind(each, &tree, by_address);
        if (node && *node == each)
            tdelete(each, &tree, by_address);
        if (each->kind == TSRT_DEVICE_VARIABLE && module->code)
            tsrt_set_shadow(module->code, tsrt_variable_named(module, each->name), NULL);
    }
    pthread_mutex_unlock(&tree_lock);
}

// The newest version of PTX in it, or 0.
static int ptx_version_in(const uint8_t *images, uint64_t size) {
    int version = 0;
    ts_image_header image;
    for (uint64_t at = 0; at < size && size - at >= sizeof image;
         at += image.header_size + image.padded_size) {
        memcpy(&image, images + at, sizeof image);
        if (image.header_size < sizeof image || image.padded_size > size)
            break;
        if (image.kind == PTX_IMAGE && image.major > version)
            version = image.major;
    }
    return version;
}

static bool begins_with(const void *image, uint32_t magic) {
    return !strncmp(image, (const char *)&magic, sizeof magic);
}

static void add_input(tsrt_module *module, const void *image, bool is_from_nvcc) {
    ts_translation_input input = {image};
    if (begins_with(image, TS_FATBIN_MAGIC)) {
        ts_fatbin_header header;
        memcpy(&header, image, sizeof header);
        input.size = header.header_size + header.body_size;
        int version = ptx_version_in((const uint8_t *)image + header.header_size, header.body_size);
        module->has_ptx |= version > 0;
        if (version && is_from_nvcc)
            tsrt_note_compiler(version < FIRST_PTX_OF_CUDA_13 ? TSRT_OLDEST_RELEASE
                                                              : TSRT_NEWEST_RELEASE);
    } else {
        input.size = strlen(image);
        module->has_ptx |= strncmp(image, "\177ELF", 4) != 0;
    }
    module->inputs = tsrt_resize(module->inputs, module->input_count + 1, sizeof input);
    module->inputs[module->input_count++] = input;
}

static void add_image(tsrt_module *module, const void *image) {
    const fatbin_wrapper *wrapper = image;
    if (!begins_with(image, WRAPPER_MAGIC))
        add_input(module, image, false);
    else if (wrapper->version != LINKED_WRAPPER)
        add_input(module, wrapper->fatbin, true);
    else
        for (const void *const *each = wrapper->linked; *each; each++)
            add_input(module, *each, true);
}

tsrt_module *tsrt_add_module(const void *image) {
    tsrt_module *module = tsrt_create(NULL, sizeof *module);
    add_image(module, image);
    return module;
}

bool tsrt_is_worth_loading(const tsrt_module *module) {
    return module->has_ptx && module->symbols;
}

static void *address_of(const ts_translated_variable *variable) {
    return variable ? (void *)variable->address : NULL; // NOLINT(performance-no-int-to-ptr)
}

typedef struct first_value {
    const ts_translated_variable *variable;
    struct first_value *next;
    size_t size; // The rest is zero.
    uint8_t bytes[];
} first_value;

static first_value *first_values;

static void keep_first_value(const ts_translated_variable *variable) {
    static const uint8_t zeros[4096];
    const uint8_t *bytes = address_of(variable);
    size_t size = variable->size;
    while (size >= sizeof zeros && !memcmp(bytes + size - sizeof zeros, zeros, sizeof zeros))
        size -= sizeof zeros;
    first_value *kept = tsrt_create(NULL, sizeof *kept + size);
    *kept = (first_value){variable, first_values, size};
    memcpy(kept->bytes, bytes, size);
    first_values = kept;
}

void tsrt_restore_variables(void) {
    for (const first_value *each = first_values; each; each = each->next)
        memset(mempcpy(address_of(each->variable), each->bytes, each->size), 0,
               each->variable->size - each->size);
}

static void adopt(tsrt_module *module, const ts_translated_module *code) {
    tsrt_add_translated_module(code);
    module->code = code;
    for (uint32_t index = 0; index < code->variable_count; index++)
        keep_first_value(&code->variables[index]);
    module->kernels = tsrt_create(NULL, code->kernel_count * sizeof(tsrt_kernel));
    for (symbol *each = module->symbols; each; each = each->next)
        if (each->kind == TSRT_MANAGED_POINTER)
            *(void **)each->address = address_of(tsrt_variable_named(module, each->name));
        else if (each->kind == TSRT_DEVICE_VARIABLE)
            tsrt_set_shadow(code, tsrt_variable_named(module, each->name), each->address);
    for (uint32_t index = 0; index < code->kernel_count; index++) {
        tsrt_kernel *kernel = &module->kernels[index];
        *kernel = (tsrt_kernel){&code->kernels[index], code, module};
        add_symbol((symbol){kernel, TSRT_KERNEL, .module = module, kernel});
        add_symbol((symbol){kernel->translated->entry, TSRT_KERNEL, .module = module, kernel});
    }
}

cudaError_t tsrt_load_module(tsrt_module *module) {
    if (module->code || module->failure)
        return module->failure;
    const ts_translated_module *code = NULL;
    if (module->has_ptx)
        code = tsrt_load_translation(module->inputs, module->input_count);
    else
        tsrt_explain_missing_ptx(module->input_count ? module->inputs->bytes : NULL);
    if (code)
        adopt(module, code);
    else
        module->failure = module->has_ptx ? cudaErrorInvalidPtx : cudaErrorNoKernelImageForDevice;
    return module->failure;
}

cudaError_t tsrt_load_image(const void *image, tsrt_module **module) {
    return tsrt_valid_if(image) ?: tsrt_load_images(&image, 1, module);
}

cudaError_t tsrt_load_images(const void *const *images, size_t count, tsrt_module **module) {
    if (!count || !module)
        return cudaErrorInvalidValue;
    tsrt_module *added = tsrt_add_module(images[0]);
    for (size_t index = 1; index < count; index++)
        add_image(added, images[index]);
    cudaError_t error = tsrt_load_module(added);
    free(added->inputs);
    added->inputs = NULL;
    if (error)
        tsrt_drop(added);
    return error ?: TSRT_GIVE(module, added);
}

const ts_translated_module *tsrt_code_of(const tsrt_module *module) {
    return module->code;
}

tsrt_kernel *tsrt_kernel_named(const tsrt_module *module, const char *name) {
    for (uint32_t index = 0; index < module->code->kernel_count; index++)
        if (!strcmp(module->code->kernels[index].name, name))
            return &module->kernels[index];
    return NULL;
}

const ts_translated_variable *tsrt_variable_named(const tsrt_module *module, const char *name) {
    for (uint32_t index = 0; index < module->code->variable_count; index++)
        if (!strcmp(module->code->variables[index].name, name))
            return &module->code->variables[index];
    return NULL;
}

// A program that does not look at its errors must not seem to have run.
static cudaError_t load_for_use(tsrt_module *module) {
    cudaError_t error = tsrt_load_module(module);
    if (error) {
        tsrt_tell_supervisor(TS_EVENT_LOST_MODULE);
        tsrt_fail_at_exit();
    }
    return error;
}

cudaError_t tsrt_find_kernel(const void *function, tsrt_kernel **kernel) {
    symbol *found = symbol_at(function);
    if (!found || found->kind != TSRT_KERNEL)
        return cudaErrorInvalidDeviceFunction;
    cudaError_t error = load_for_use(found->module);
    if (error)
        return error;
    *kernel = found->kernel = found->kernel ?: tsrt_kernel_named(found->module, found->name);
    return *kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

cudaError_t tsrt_find_variable(const void **address) {
    symbol *found = symbol_at(*address);
    if (!found || found->kind == TSRT_KERNEL)
        return cudaSuccess;
    return load_for_use(found->module)
               ?: TSRT_GIVE(address, address_of(tsrt_variable_named(found->module, found->name)));
}
