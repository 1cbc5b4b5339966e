// What loaded cubins and the doctor's unloaded ones are both read with.
#pragma once

#include "base/text.h"
#include "code/cubin.h"

#include <gelf.h>

// NULL when there is none.
static inline Elf_Scn *cuda_section_named(Elf *elf, const char *name) {
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            ts_equal(elf_strptr(elf, names, header.sh_name), name))
            return section;
    return NULL;
}

// Empty for NULL.
static inline cuda_section cuda_section_bytes(Elf_Scn *section) {
    Elf_Data *data = elf_rawdata(section, NULL);
    return data && data->d_buf ? (cuda_section){data->d_buf, data->d_size} : (cuda_section){0};
}

static inline cuda_section cuda_bytes_named(Elf *elf, const char *name) {
    return cuda_section_bytes(cuda_section_named(elf, name));
}

// 90 for sm_90.
static inline uint32_t cuda_architecture_of(const GElf_Ehdr *header) {
    enum { FIRST_ABI_WITH_SHIFTED_FLAGS = 8 };
    bool shifted = header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_SHIFTED_FLAGS;
    return header->e_flags >> (shifted ? 8 : 0) & 0xff;
}

static inline bool cuda_is_kernel_symbol(const GElf_Sym *symbol) {
    return symbol->st_other & 0x10;
}

static inline bool cuda_is_managed_symbol(const GElf_Sym *symbol) {
    return symbol->st_other & 4;
}
