#include "targets/cuda/cubin.h"

#include "base/map.h"
#include "code/elf.h"
#include "tilescope/host.h"
#include "tilescope/session.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *path;
    Elf *elf;
    cuda_module module;
} image;

static struct {
    ts_arena memory;
    TS_LIST(image *) images;
    ts_map answers; // By address.
} loaded;

static void read_functions(image *image, Elf_Scn *table, size_t names) {
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    GElf_Shdr header;
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        Elf_Scn *section = elf_getscn(image->elf, symbol.st_shndx);
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !gelf_getshdr(section, &header))
            continue;
        cuda_section code = cuda_section_bytes(section);
        const char *name = elf_strptr(image->elf, names, symbol.st_name);
        uint64_t offset = symbol.st_value - header.sh_addr;
        // A function that has not been loaded yet has no address.
        if (!header.sh_addr || !name || offset >= code.size || symbol.st_size > code.size - offset)
            continue;
        *TS_PUSH(&loaded.memory, image->module.functions) =
            (cuda_function){&image->module,      name,
                            symbol.st_value,     symbol.st_value + symbol.st_size,
                            code.bytes + offset, cuda_is_kernel_symbol(&symbol)};
    }
}

static void read_references(image *image, Elf_Scn *table, const GElf_Shdr *header) {
    GElf_Shdr code;
    if (!gelf_getshdr(elf_getscn(image->elf, header->sh_info), &code) ||
        !(code.sh_flags & SHF_EXECINSTR))
        return;
    Elf_Data *data = elf_getdata(table, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(image->elf, header->sh_link), NULL);
    GElf_Rela with_addend;
    GElf_Rel entry;
    GElf_Sym symbol;
    for (int index = 0;
         header->sh_type == SHT_REL ? gelf_getrel(data, index, &entry) != NULL
                                    : gelf_getrela(data, index, &with_addend) != NULL;
         index++) {
        if (header->sh_type == SHT_RELA)
            entry = (GElf_Rel){with_addend.r_offset, with_addend.r_info};
        if (gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol) &&
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            *TS_PUSH(&loaded.memory, image->module.references) =
                (cuda_reference){code.sh_addr + entry.r_offset, symbol.st_value};
    }
}

static void read_sections(image *image) {
    GElf_Ehdr file;
    GElf_Shdr header;
    size_t names;
    if (!gelf_getehdr(image->elf, &file) || file.e_machine != EM_CUDA ||
        elf_getshdrstrndx(image->elf, &names))
        return;
    image->module =
        (cuda_module){.architecture = cuda_architecture_of(&file),
                      .register_map = cuda_bytes_named(image->elf, ".nv_debug_info_reg_sass"),
                      .call_frames = cuda_bytes_named(image->elf, ".debug_frame"),
                      .lines = cuda_bytes_named(image->elf, ".debug_line"),
                      .strings = cuda_bytes_named(image->elf, ".debug_str"),
                      .ptx_lines = cuda_bytes_named(image->elf, ".nv_debug_line_sass"),
                      .memory = &loaded.memory,
                      .ptx_by_function = TS_NEW(&loaded.memory, ts_map, 1)};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        if (name && ts_starts_with(name, ".nv_debug_ptx_txt"))
            *TS_PUSH(&loaded.memory, image->module.ptx_texts) =
                (cuda_named_section){name, cuda_section_bytes(section)};
        else if (header.sh_type == SHT_SYMTAB)
            read_functions(image, section, header.sh_link);
        else if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA)
            read_references(image, section, &header);
    }
}

static const image *open_image(const char *path) {
    TS_EACH (known, loaded.images)
        if (ts_equal((*known)->path, path))
            return *known;
    image *opened = TS_NEW(&loaded.memory, image, 1);
    opened->path = ts_keep(&loaded.memory, path);
    *TS_PUSH(&loaded.memory, loaded.images) = opened;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return opened;
    elf_version(EV_CURRENT);
    opened->elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    elf_cntl(opened->elf, ELF_C_FDREAD);
    close(file);
    read_sections(opened);
    TS_SORT(opened->module.references, cuda_reference_order);
    return opened;
}

cuda_modules cuda_loaded_modules(void) {
    cuda_modules modules = {0};
    ts_paths paths = {0};
    ts_symbols->program_files(&paths);
    TS_EACH (path, paths) {
        const cuda_module *module = &open_image(*path)->module;
        if (module->functions.count)
            *TS_PUSH(ts_scratch, modules) = module;
    }
    return modules;
}

const cuda_function *cuda_function_at(uint64_t pc) {
    static const cuda_function nothing;
    const cuda_function **answer =
        (const cuda_function **)ts_map_at(&loaded.memory, &loaded.answers, &pc, sizeof pc);
    if (!*answer) {
        const char *path = TS_UNCHECKED(const char *, ts_symbols->code_file, pc);
        const image *holder = path ? open_image(path) : &(image){0};
        *answer = &nothing;
        // In optimised code, a kernel's symbol also spans the functions that it calls.
        TS_EACH (function, holder->module.functions)
            if (pc >= function->start && pc < function->end && function->start > (*answer)->start)
                *answer = function;
    }
    return *answer == &nothing ? NULL : *answer;
}

void cuda_forget_code(void) {
    TS_EACH (known, loaded.images)
        elf_end((*known)->elf);
    ts_arena_clear(&loaded.memory);
    loaded = (__typeof__(loaded)){0};
}
