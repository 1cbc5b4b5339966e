#include "targets/cuda/linkage.h"

#include "base/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

// From 13.2 on, cuda-gdb moves warps through new entries that the wrappers would not see.
enum { FEWEST_ENTRIES = 146, MOST_ENTRIES = 149 };
// cuda-gdb accepts an older driver, and its table then has entries that the driver lacks.
enum { OLDEST_REVISION = 154 };

typedef void (*entry)(void);

typedef struct {
    const char *name;
    void *address;
    size_t size;
} symbol;

// The start of cuda_debugapi::s_instance, through which cuda-gdb makes every driver call.
typedef struct {
    uint32_t major, minor, revision;
    const entry *table;
} api_instance;

enum { INSTANCE, LIVE_TABLE, DUMP_TABLE, NOTE_REGISTER };
static symbol symbols[] = {
    [INSTANCE] = {.name = "_ZN13cuda_debugapi10s_instanceE"},
    [LIVE_TABLE] = {.name = "_ZL15cudbgCurrentApi"},
    [DUMP_TABLE] = {.name = "cudbgCoreApi"},
    [NOTE_REGISTER] = {.name = "_Z42cuda_check_dwarf2_reg_ptx_virtual_registerm"},
};

cuda_api cuda;
static const symbol *linked;
static entry wrapped[MOST_ENTRIES];

static int first_load_bias(struct dl_phdr_info *object, size_t size, void *bias) {
    (void)size;
    *(uintptr_t *)bias = object->dlpi_addr;
    return 1;
}

static void search_symbol_table(Elf *elf, Elf_Scn *section, size_t names) {
    uintptr_t bias = 0;
    dl_iterate_phdr(first_load_bias, &bias);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym found;
    for (int index = 0; gelf_getsym(data, index, &found); index++) {
        if (GELF_ST_TYPE(found.st_info) != STT_OBJECT && ELF64_ST_BIND(found.st_info) != STB_GLOBAL)
            continue;
        const char *name = elf_strptr(elf, names, found.st_name);
        for (symbol *wanted = symbols; wanted < symbols + TS_COUNT(symbols); wanted++)
            if (ts_equal(name, wanted->name)) {
                wanted->address = (void *)(bias + found.st_value); // NOLINT(*-no-int-to-ptr)
                wanted->size = found.st_size;
            }
    }
}

static void find_symbols(void) {
    static bool searched;
    if (searched)
        return;
    searched = true;
    elf_version(EV_CURRENT);
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            search_symbol_table(elf, section, header.sh_link);
    elf_end(elf);
    close(file);
}

ts_error cuda_link(void) {
    find_symbols();
    const api_instance *instance = symbols[INSTANCE].address;
    if (!instance || symbols[INSTANCE].size < sizeof *instance)
        return "its symbol table has been stripped or has changed";
    if (instance->table == wrapped)
        return NULL;
    const symbol *table = instance->table == symbols[DUMP_TABLE].address ? &symbols[DUMP_TABLE]
                                                                         : &symbols[LIVE_TABLE];
    if (!table->address || instance->table != table->address)
        return "it reaches the GPU in an unknown way";
    size_t entries = table->size / sizeof(entry);
    if (entries < FEWEST_ENTRIES || entries > MOST_ENTRIES)
        return ts_errorf("its debugger API has %zu entries, where %d to %d are known", entries,
                         FEWEST_ENTRIES, MOST_ENTRIES);
    if (instance->revision && instance->revision < OLDEST_REVISION)
        return ts_errorf("its driver is for CUDA %u.%u", instance->major, instance->minor);
    linked = table;
#define CUDA_BIND(position, name, ...) cuda.name = (__typeof__(cuda.name))instance->table[position];
    CUDA_API(CUDA_BIND)
    return NULL;
}

void cuda_mend_info_address(void) {
    enum { ANY_PTX_REGISTER = '%' << 16 | 'r' << 8 | '1' };
    uint64_t (*note_register)(uint64_t name) = symbols[NOTE_REGISTER].address;
    if (note_register)
        note_register(ANY_PTX_REGISTER);
}

void cuda_wrap(const cuda_api *wrappers) {
    memcpy(wrapped, linked->address, linked->size);
#define CUDA_REPLACE(position, name, ...)                                                          \
    if (wrappers->name)                                                                            \
        wrapped[position] = (entry)wrappers->name;
    CUDA_API(CUDA_REPLACE)
    ((api_instance *)symbols[INSTANCE].address)->table = wrapped;
}
