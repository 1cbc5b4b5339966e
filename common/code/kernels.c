// `.nv.info` has attributes of the module, and `.nv.info.SYMBOL` those of one function. Each is a
// format, a code and two bytes, which in one format are the size of what follows.
#include "code/kernels.h"

#include "code/elf.h"
#include "code/reader.h"

#include <stdlib.h>

enum { SIZED_FORMAT = 4 };
enum { PARAMETER_BANK = 0x0a, PARAMETER = 0x17, REGISTER_COUNT = 0x2f, LARGE_PARAMETER = 0x45 };

// Gives its code.
static uint32_t take_attribute(cuda_reader *attributes, cuda_reader *value) {
    uint32_t format = cuda_take_fixed(attributes, 1), code = cuda_take_fixed(attributes, 1);
    uint32_t size = cuda_take_fixed(attributes, 2);
    *value = cuda_take_part(attributes, format == SIZED_FORMAT ? size : 0);
    return code;
}

static int parameter_order(const void *a, const void *b) {
    return TS_ORDER(((const cuda_parameter *)a)->offset, ((const cuda_parameter *)b)->offset);
}

static void read_parameters(ts_arena *arena, cuda_section section, cuda_kernel *kernel) {
    for (cuda_reader all = cuda_read_section(section), value; cuda_has_more(&all);) {
        uint32_t code = take_attribute(&all, &value);
        cuda_take_part(&value, 4); // A symbol's index.
        if (code == PARAMETER_BANK) {
            kernel->parameter_base = cuda_take_fixed(&value, 2);
        } else if (code == PARAMETER || code == LARGE_PARAMETER) {
            cuda_take_part(&value, 2); // Its position, which its offset implies.
            uint32_t offset = cuda_take_fixed(&value, 2), word = cuda_take_fixed(&value, 4);
            *TS_PUSH(arena, kernel->parameters) =
                (cuda_parameter){offset, code == PARAMETER ? word >> 18 : word & 0xffff};
        }
    }
    TS_SORT(kernel->parameters, parameter_order);
}

typedef struct {
    Elf *elf;
    Elf_Data *symbols;
    size_t symbol_names;
    ts_map by_symbol;
} image_reader;

// NULL unless that symbol is a kernel with code here.
static const char *kernel_symbol(const image_reader *image, int index) {
    GElf_Sym symbol;
    bool is_kernel = gelf_getsym(image->symbols, index, &symbol) &&
                     GELF_ST_TYPE(symbol.st_info) == STT_FUNC && cuda_is_kernel_symbol(&symbol) &&
                     symbol.st_shndx != SHN_UNDEF;
    return is_kernel ? elf_strptr(image->elf, image->symbol_names, symbol.st_name) : NULL;
}

static cuda_kernel **kernel_slot(image_reader *image, const char *symbol) {
    return (cuda_kernel **)ts_map_at(ts_scratch, &image->by_symbol, symbol, strlen(symbol));
}

static void read_register_counts(image_reader *image) {
    cuda_reader all = cuda_read_section(cuda_bytes_named(image->elf, ".nv.info")), value;
    while (cuda_has_more(&all)) {
        if (take_attribute(&all, &value) != REGISTER_COUNT)
            continue;
        const char *symbol = kernel_symbol(image, (int)cuda_take_fixed(&value, 4));
        cuda_kernel *kernel = symbol ? *kernel_slot(image, symbol) : NULL;
        if (kernel)
            kernel->registers = cuda_take_fixed(&value, 4);
    }
}

static cuda_kernels read_kernels(ts_arena *arena, Elf *elf) {
    static const char prefix[] = ".nv.info.";
    cuda_kernels kernels = {0};
    Elf_Scn *table = cuda_section_named(elf, ".symtab");
    GElf_Shdr header;
    size_t section_names;
    if (!gelf_getshdr(table, &header) || elf_getshdrstrndx(elf, &section_names))
        return kernels;
    image_reader image = {elf, elf_getdata(table, NULL), header.sh_link};
    for (size_t index = 0; image.symbols && index < image.symbols->d_size / sizeof(Elf64_Sym);
         index++) {
        const char *symbol = kernel_symbol(&image, (int)index);
        if (symbol)
            TS_PUSH(arena, kernels)->symbol = ts_keep(arena, symbol);
    }
    TS_EACH (kernel, kernels)
        *kernel_slot(&image, kernel->symbol) = kernel;
    read_register_counts(&image);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, section_names, header.sh_name) : NULL;
        cuda_kernel *kernel = name && ts_starts_with(name, prefix)
                                  ? *kernel_slot(&image, name + strlen(prefix))
                                  : NULL;
        if (kernel)
            read_parameters(arena, cuda_section_bytes(section), kernel);
    }
    return kernels;
}

bool cuda_read_kernels(ts_arena *arena, cuda_section image, cuda_kernels *kernels) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)image.bytes, image.size);
    GElf_Ehdr header;
    bool is_cubin = gelf_getehdr(elf, &header) && header.e_machine == EM_CUDA;
    *kernels = is_cubin ? read_kernels(arena, elf) : (cuda_kernels){0};
    elf_end(elf);
    return is_cubin;
}

cuda_kernels cuda_kernels_of(ts_arena *arena, const cuda_module *module) {
    return read_kernels(arena, module->elf);
}

const cuda_kernel *cuda_kernel_named(cuda_kernels kernels, const char *symbol) {
    TS_EACH (kernel, kernels)
        if (ts_equal(kernel->symbol, symbol))
            return kernel;
    return NULL;
}
