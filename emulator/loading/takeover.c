// Writes a jump to the emulator over each function of NVIDIA's runtime, wherever that is linked in.
//
// This must happen before an object's constructors register its kernels, also for one that is
// loaded late. The C library's start code, which is in every program and library, calls
// __gmon_start__ at just that time if anyone defines it. It was meant for profilers.
#include "emulator/api/releases.h"
#include "emulator/libraries/vendors.h"
#include "emulator/loading/elf_files.h"
#include "emulator/loading/entry_points.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, ALIGNMENT = 16, SHORT_JUMP = 2, LOAD = 10, JUMP = LOAD + 2 };

static const char REGISTRATION[] = "__cudaRegisterFatBinary";

typedef struct {
    const tsrt_elf_file *file;
    const Elf64_Sym *first, *end;
    size_t names;
} symbols;

static symbols symbols_in(const tsrt_elf_file *file, const char *section) {
    const Elf64_Shdr *table = tsrt_elf_section(file, section);
    if (!table)
        return (symbols){file};
    const Elf64_Sym *first = (const Elf64_Sym *)(file->bytes + table->sh_offset);
    return (symbols){file, first, first + table->sh_size / sizeof *first, table->sh_link};
}

static const char *name_of(symbols table, const Elf64_Sym *symbol) {
    return tsrt_elf_string(table.file, table.names, symbol->st_name);
}

static const Elf64_Sym *find(symbols table, const char *name) {
    for (const Elf64_Sym *each = table.first; each != table.end; each++)
        if (!strcmp(name_of(table, each), name))
            return each;
    return NULL;
}

static bool defines(symbols table, const char *name) {
    const Elf64_Sym *symbol = find(table, name);
    return symbol && symbol->st_shndx;
}

// NULL unless it is a function with a name like those of the runtime.
static const char *runtime_name_of(symbols table, const Elf64_Sym *symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_shndx ||
        symbol->st_shndx >= table.file->section_count)
        return NULL;
    const char *name = name_of(table, symbol), *rest = name + strspn(name, "_");
    return !strncmp(rest, "cuda", 4) && rest[4] >= 'A' && rest[4] <= 'Z' && !strchr(rest, '.')
               ? name
               : NULL;
}

static const void *own_function(const char *name) {
    const struct tsrt_entry_point *each = tsrt_entry_points;
    while (each->name && strcmp(each->name, name) != 0)
        each++;
    return each->address;
}

static uint8_t *write_load(uint8_t *code, uint8_t opcode, const void *value) {
    *code++ = 0x48;
    *code++ = opcode;
    return mempcpy(code, &value, sizeof value);
}

static void redirect(symbols table, const Elf64_Sym *symbol, const char *name) {
    enum { TO_RAX = 0xb8, TO_RDI = 0xbf };
    const tsrt_elf_file *file = table.file;
    const Elf64_Shdr *section = &file->sections[symbol->st_shndx];
    const uint8_t *original =
        file->bytes + section->sh_offset + symbol->st_value - section->sh_addr;
    uint8_t *code = (uint8_t *)(file->bias + symbol->st_value); // NOLINT(performance-no-int-to-ptr)
    const void *target = own_function(name);
    size_t needed = target ? JUMP : LOAD + JUMP, room = symbol->st_size;
    if (symbol->st_value % ALIGNMENT == 0)
        room += -room % ALIGNMENT;
    if (room < needed)
        return;
    // A debugger will put back the byte under its breakpoint, so the jump must lie elsewhere.
    if (room >= ALIGNMENT + needed && memcmp(code, original, JUMP) != 0)
        code = (uint8_t *)memcpy(code, (uint8_t[]){0xeb, ALIGNMENT - SHORT_JUMP}, SHORT_JUMP) +
               ALIGNMENT;
    if (!target)
        code = write_load(code, TO_RDI, strdup(name) ?: "a call");
    code = write_load(code, TO_RAX, target ?: (const void *)tsrt_refuse_call);
    memcpy(code, (uint8_t[]){0xff, 0xe0}, 2);
}

static void protect(const tsrt_elf_file *file, uint64_t start, uint64_t end, int protection) {
    start -= start % PAGE;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (mprotect((void *)(file->bias + start), end - start, PROT_READ | PROT_EXEC | protection))
        tsrt_die("Cannot take over the CUDA runtime in %s: %s.", file->path, strerror(errno));
}

// The runtime is one piece of code. So a function between two known ones is of a later release,
// and one elsewhere is the program's own.
static void redirect_all(symbols table) {
    uint64_t start = UINT64_MAX, end = 0;
    for (const Elf64_Sym *each = table.first; each != table.end; each++) {
        const char *name = runtime_name_of(table, each);
        if (!name || !own_function(name))
            continue;
        start = each->st_value < start ? each->st_value : start;
        end = each->st_value + each->st_size > end ? each->st_value + each->st_size : end;
    }
    if (!end)
        return;
    protect(table.file, start, end, PROT_WRITE);
    for (const Elf64_Sym *each = table.first; each != table.end; each++) {
        const char *name = runtime_name_of(table, each);
        if (name && each->st_value >= start && each->st_value < end)
            redirect(table, each, name);
    }
    protect(table.file, start, end, 0);
    tsrt_note_runtime(defines(table, "cudaGetDeviceProperties_v2") ? TSRT_OLDEST_RELEASE
                                                                   : TSRT_NEWEST_RELEASE);
}

// These are all stripped, and a program may link one that it never calls.
static bool is_nvidias(const char *path) {
    static const char *const names[] = {"cublas",   "cudnn",  "cufft",    "cufile",
                                        "cupti",    "curand", "cusolver", "cusparse",
                                        "cutensor", "nccl",   "npp",      "nv"};
    const char *name = basename(path);
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        if (!strncmp(name, "lib", 3) && !strncmp(name + 3, names[index], strlen(names[index])))
            return true;
    return false;
}

static void refuse_stripped(const tsrt_elf_file *file) {
    static const char sentence[] = "is stripped and has a static CUDA runtime, so build it with "
                                   "`-cudart shared`, or do not strip it.";
    if (!strcmp(file->path, "/proc/self/exe"))
        tsrt_die("%s %s", program_invocation_name, sentence);
    // Its kernels may never be needed. If they are, its own runtime finds no GPU.
    if (!is_nvidias(file->path))
        fprintf(stderr, "tilescope: %s %s\n", file->path, sentence);
}

static void take_over_file(const tsrt_elf_file *file) {
    tsrt_take_over_vendor_library(file);
    symbols exported = symbols_in(file, ".dynsym"), all = symbols_in(file, ".symtab");
    if (defines(all, REGISTRATION))
        redirect_all(all);
    else if (defines(exported, REGISTRATION))
        redirect_all(exported);
    else if (tsrt_elf_section(file, ".nvFatBinSegment") && !find(exported, REGISTRATION))
        refuse_stripped(file);
}

// It tells a file that holds the emulator from one that holds NVIDIA's runtime.
#define MARK_SECTION "tilescope_runtime"
__attribute__((used, retain, section(MARK_SECTION))) static const char MARK = 1;

static void take_over(const void *address) {
    tsrt_elf_file file;
    int cause = errno;
    if (tsrt_open_elf_file(&file, address)) {
        if (!tsrt_elf_section(&file, MARK_SECTION))
            take_over_file(&file);
        tsrt_close_elf_file(&file);
    }
    errno = cause;
}

// A program that was built with -pg has its own.
__attribute__((weak)) void __gmon_start__(void) {
    take_over(__builtin_return_address(0));
}

static int take_over_listed(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    take_over(object->dlpi_phdr);
    return 0;
}

__attribute__((constructor)) static void take_over_profiled_program(void) {
    void *first = dlsym(dlopen(NULL, RTLD_LAZY), "__gmon_start__");
    if (first && first != (void *)__gmon_start__)
        dl_iterate_phdr(take_over_listed, NULL);
}
