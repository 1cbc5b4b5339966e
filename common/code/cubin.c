#include "code/cubin.h"

#include "base/entry.h"
#include "code/elf.h"
#include "code/gate_spans.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint64_t start, size;
} extent;

struct cuda_cubin {
    const char *path;
    Elf *elf;
    ts_arena *memory;
    TS_LIST(extent) code; // The sections that are loaded.
    bool is_read;         // Whether `module` is filled in.
    cuda_module module;
};

static void add_variable(cuda_cubin *cubin, const char *name, const GElf_Sym *symbol,
                         const GElf_Shdr *header) {
    size_t names = 0;
    elf_getshdrstrndx(cubin->elf, &names);
    const char *section = elf_strptr(cubin->elf, names, header->sh_name) ?: "";
    *TS_PUSH(cubin->memory, cubin->module.variables) = (cuda_variable_symbol){
        name,
        symbol->st_value,
        symbol->st_size,
        ts_starts_with(section, ".nv.shared") || ts_equal(section, ".nv_debug.shared"),
        ts_starts_with(section, ".nv.constant"),
        cuda_is_managed_symbol(symbol)};
    if (ts_starts_with(name, CUDA_GATE_PREFIX) && !cubin->module.gates)
        cubin->module.gates = TS_NEW(cubin->memory, cuda_gate_spans, 1);
}

static void read_symbols(cuda_cubin *cubin, Elf_Scn *table, size_t names) {
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    GElf_Shdr header;
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        Elf_Scn *section = elf_getscn(cubin->elf, symbol.st_shndx);
        const char *name = elf_strptr(cubin->elf, names, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF || !gelf_getshdr(section, &header))
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_OBJECT || type == STT_LOPROC) // The second is NVIDIA's own for one.
            add_variable(cubin, name, &symbol, &header);
        if (type != STT_FUNC)
            continue;
        cuda_section code = cuda_section_bytes(section);
        uint64_t offset = symbol.st_value - header.sh_addr;
        // A function that has not been loaded yet has no address.
        if (!header.sh_addr || offset >= code.size || symbol.st_size > code.size - offset)
            continue;
        *TS_PUSH(cubin->memory, cubin->module.functions) =
            (cuda_function){&cubin->module,      name,
                            symbol.st_value,     symbol.st_value + symbol.st_size,
                            code.bytes + offset, cuda_is_kernel_symbol(&symbol)};
    }
}

static void read_references(cuda_cubin *cubin, Elf_Scn *table, const GElf_Shdr *header) {
    GElf_Shdr code;
    if (!gelf_getshdr(elf_getscn(cubin->elf, header->sh_info), &code) ||
        !(code.sh_flags & SHF_EXECINSTR))
        return;
    Elf_Data *data = elf_getdata(table, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(cubin->elf, header->sh_link), NULL);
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
            *TS_PUSH(cubin->memory, cubin->module.references) =
                (cuda_reference){code.sh_addr + entry.r_offset, symbol.st_value};
    }
}

static void read_sections(cuda_cubin *cubin) {
    GElf_Ehdr file;
    GElf_Shdr header;
    size_t names;
    if (!gelf_getehdr(cubin->elf, &file) || file.e_machine != EM_CUDA ||
        elf_getshdrstrndx(cubin->elf, &names))
        return;
    cubin->module =
        (cuda_module){.path = cubin->path,
                      .elf = cubin->elf,
                      .architecture = cuda_architecture_of(&file),
                      .register_map = cuda_bytes_named(cubin->elf, ".nv_debug_info_reg_sass"),
                      .call_frames = cuda_bytes_named(cubin->elf, ".debug_frame"),
                      .lines = cuda_bytes_named(cubin->elf, ".debug_line"),
                      .strings = cuda_bytes_named(cubin->elf, ".debug_str"),
                      .ptx_lines = cuda_bytes_named(cubin->elf, ".nv_debug_line_sass"),
                      .debug_info = cuda_bytes_named(cubin->elf, ".debug_info"),
                      .abbreviations = cuda_bytes_named(cubin->elf, ".debug_abbrev"),
                      .memory = cubin->memory,
                      .ptx_by_function = TS_NEW(cubin->memory, ts_map, 1)};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        const char *name = elf_strptr(cubin->elf, names, header.sh_name);
        if (name && ts_starts_with(name, ".nv_debug_ptx_txt"))
            *TS_PUSH(cubin->memory, cubin->module.ptx_texts) =
                (cuda_named_section){name, cuda_section_bytes(section)};
        else if (header.sh_type == SHT_SYMTAB)
            read_symbols(cubin, section, header.sh_link);
        else if (header.sh_type == SHT_REL || header.sh_type == SHT_RELA)
            read_references(cubin, section, &header);
    }
}

const cuda_module *cuda_module_of(cuda_cubin *cubin) {
    if (!cubin->is_read) {
        read_sections(cubin);
        TS_SORT(cubin->module.references, cuda_reference_order);
        cubin->is_read = true;
    }
    return &cubin->module;
}

const cuda_named_section *cuda_ptx_text_named(const cuda_module *module, const char *file) {
    // The line table names a section in place of a file, unless there is only one.
    TS_EACH (text, module->ptx_texts)
        if (ts_equal(text->name, *file ? file : ".nv_debug_ptx_txt"))
            return text;
    return NULL;
}

const cuda_variable_symbol *cuda_variable_named(const cuda_module *module, const char *symbol) {
    TS_EACH (variable, module->variables)
        if (ts_equal(variable->symbol, symbol))
            return variable;
    return NULL;
}

const cuda_function *cuda_function_in(cuda_cubin *cubin, uint64_t pc) {
    bool is_inside = false;
    TS_EACH (section, cubin->code)
        is_inside |= pc - section->start < section->size;
    if (!is_inside)
        return NULL;
    const cuda_module *module = cuda_module_of(cubin);
    const cuda_function *found = NULL;
    // In optimised code, a kernel's symbol also spans the functions that it calls.
    TS_EACH (function, module->functions)
        if (pc >= function->start && pc < function->end &&
            (!found || function->start > found->start))
            found = function;
    return found;
}

static void close_file(void *file) {
    close(*(int *)file);
}

static void close_cubin(void *cubin) {
    elf_end(((cuda_cubin *)cubin)->elf);
}

// A program has hundreds of host libraries, and this one read is all that each costs.
static bool is_cubin(int file) {
    Elf64_Ehdr header;
    return pread(file, &header, sizeof header, 0) == sizeof header &&
           !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_machine == EM_CUDA;
}

static cuda_cubin *new_cubin(ts_owner *owner, const char *path) {
    cuda_cubin *cubin = TS_NEW(&owner->memory, cuda_cubin, 1);
    cubin->memory = &owner->memory;
    cubin->path = ts_keep(cubin->memory, path);
    ts_on_release(owner, close_cubin, cubin);
    elf_version(EV_CURRENT);
    return cubin;
}

static cuda_cubin *with_code(cuda_cubin *cubin) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_addr)
            *TS_PUSH(cubin->memory, cubin->code) = (extent){header.sh_addr, header.sh_size};
    return cubin;
}

ts_error cuda_open_cubin(ts_owner *owner, const char *path, cuda_cubin **cubin) {
    *cubin = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        bool may_pass = errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EINTR;
        return may_pass ? ts_errorf("Cannot open %s: %s.", path, strerror(errno)) : NULL;
    }
    TS_ON_EXIT(close_file, &file);
    if (!is_cubin(file))
        return NULL;
    cuda_cubin *opened = new_cubin(owner, path);
    opened->elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    elf_cntl(opened->elf, ELF_C_FDREAD);
    *cubin = with_code(opened);
    return NULL;
}

cuda_cubin *cuda_open_cubin_image(ts_owner *owner, const char *name, void *bytes, size_t size) {
    cuda_cubin *opened = new_cubin(owner, name);
    opened->elf = elf_memory(bytes, size);
    return with_code(opened);
}
