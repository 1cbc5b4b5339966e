// The library's code is overwritten, because a program may find its functions with dlsym, and
// because one that is left as it is would take the emulator's handles for its own.
#include "emulator/libraries/vendors.h"

#include "emulator/api/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    const char *file, *prefix;
    int refusal;      // The status that means "not supported", or the nearest one.
    const char *only; // If the other functions need no GPU.
} vendor;

static const vendor VENDORS[] = {
    {"libcublas.so", "cublas", 15},
    {"libcublasLt.so", "cublas", 15},
    {"libcudnn.so", "cudnn", 3000},
    {"libcufft.so", "cufft", 16},
    {"libcurand.so", "curand", 203, "curandCreateGenerator"},
    {"libcusolver.so", "cusolver", 9},
    {"libcusparse.so", "cusparse", 10},
    {"libnccl.so", "nccl", 5},
};

// A function with one of these in its name only gives a number or a text.
static const char *const HARMLESS[] = {"Version",     "GetProperty",  "GetErrorName",
                                       "ErrorString", "GetLastError", "GetStatus"};

// A cubin cannot run here, so a program that asks NVRTC for one gets PTX, which loads as well.
static const char *const SUBSTITUTES[][2] = {{"nvrtcGetCUBIN", "nvrtcGetPTX"},
                                             {"nvrtcGetCUBINSize", "nvrtcGetPTXSize"}};

enum { PAGE = 4096, ROOM = 16, END_OF_CALL = 13 };

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static const vendor *vendor_of(const char *path) {
    for (size_t index = 0; index < sizeof VENDORS / sizeof *VENDORS; index++)
        if (starts_with(basename(path), VENDORS[index].file))
            return &VENDORS[index];
    return NULL;
}

void *tsrt_own_function(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    Dl_info its, own;
    dlerror();
    bool is_own = function && dladdr(function, &its) && dladdr(VENDORS, &own) &&
                  its.dli_fbase == own.dli_fbase;
    return is_own ? function : NULL;
}

int tsrt_refuse_library_call(const char *name, int status) {
    tsrt_unsupported(name, "");
    return status;
}

static int refuse_caller(void) {
    Dl_info caller;
    dladdr((char *)__builtin_return_address(0) - END_OF_CALL, &caller);
    const vendor *library = vendor_of(caller.dli_fname);
    return tsrt_refuse_library_call(caller.dli_sname ?: caller.dli_fname,
                                    library ? library->refusal : 1);
}

const char *nvmlErrorString(int status) {
    return status ? "Tilescope's emulator does not support NVML" : "Success";
}

static void overwrite(uint8_t *function, const void *target) {
    // push %rax; movabs $target, %rax; then either call *%rax; pop %rcx; ret, or pop %r11; jmp
    // *%rax.
    uint8_t code[] = {0x50, 0x48, 0xb8, [11] = 0xff, 0xd0, 0x59, 0xc3};
    if (target)
        memcpy(code + 11, (uint8_t[]){0x41, 0x5b, 0xff, 0xe0}, 4);
    target = target ?: (const void *)refuse_caller;
    memcpy(code + 3, &target, sizeof target);
    memcpy(function, code, sizeof code);
}

static bool is_harmless(const char *name) {
    for (size_t index = 0; index < sizeof HARMLESS / sizeof *HARMLESS; index++)
        if (strstr(name, HARMLESS[index]))
            return true;
    return false;
}

typedef struct {
    const tsrt_elf_file *file;
    const Elf64_Sym *symbols;
    size_t count, names;
} exports;

// NULL unless it is a function that can be overwritten. Its padding counts as room.
static uint8_t *code_of(const exports *all, size_t index, const char **name) {
    const Elf64_Sym *symbol = &all->symbols[index];
    *name = tsrt_elf_string(all->file, all->names, symbol->st_name);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_shndx ||
        (symbol->st_value % ROOM && symbol->st_size < ROOM))
        return NULL;
    return (uint8_t *)(all->file->bias + symbol->st_value); // NOLINT(performance-no-int-to-ptr)
}

static uint8_t *function_named(const exports *all, const char *wanted) {
    for (size_t index = 0; index < all->count; index++) {
        const char *name;
        uint8_t *code = code_of(all, index, &name);
        if (code && !strcmp(name, wanted))
            return code;
    }
    return NULL;
}

// Without a target, the function is refused.
static void redirect(const exports *all, uint8_t *function, const void *target) {
    size_t within = (uintptr_t)function % PAGE;
    if (mprotect(function - within, within + ROOM, PROT_READ | PROT_WRITE | PROT_EXEC))
        tsrt_die("Cannot take over %s: %s.", all->file->path, strerror(errno));
    overwrite(function, target);
    mprotect(function - within, within + ROOM, PROT_READ | PROT_EXEC);
}

static void redirect_all(const exports *all, const vendor *library) {
    for (size_t index = 0; index < all->count; index++) {
        const char *name;
        uint8_t *code = code_of(all, index, &name);
        if (!code || !starts_with(name, library->prefix) ||
            (library->only && strcmp(name, library->only) != 0))
            continue;
        const void *own = tsrt_own_function(name);
        if (own || !is_harmless(name))
            redirect(all, code, own);
    }
}

static void substitute(const exports *all) {
    for (size_t index = 0; index < sizeof SUBSTITUTES / sizeof *SUBSTITUTES; index++) {
        uint8_t *asked = function_named(all, SUBSTITUTES[index][0]),
                *given = function_named(all, SUBSTITUTES[index][1]);
        if (asked && given)
            redirect(all, asked, given);
    }
}

void tsrt_take_over_vendor_library(const tsrt_elf_file *file) {
    const Elf64_Shdr *table = tsrt_elf_section(file, ".dynsym");
    if (!table)
        return;
    exports all = {file, (const Elf64_Sym *)(file->bytes + table->sh_offset),
                   table->sh_size / sizeof(Elf64_Sym), table->sh_link};
    if (vendor_of(file->path))
        redirect_all(&all, vendor_of(file->path));
    else if (starts_with(basename(file->path), "libnvrtc."))
        substitute(&all);
}
