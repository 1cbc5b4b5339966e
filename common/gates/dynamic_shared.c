#include "gates/dynamic_shared.h"

#include "code/elf.h"
#include "code/notes.h"

#include <string.h>

typedef struct {
    const char *name;
    uint64_t value;
    size_t place; // Of that value in the file.
} array_symbol;

typedef struct {
    TS_LIST(array_symbol) symbols;
    uint64_t reserved;
} dynamic_arrays;

static dynamic_arrays read_arrays(cuda_section cubin) {
    dynamic_arrays arrays = {0};
    Elf *elf = cubin.bytes ? cuda_read_elf(cubin) : NULL;
    Elf_Scn *shared = elf ? cuda_section_named(elf, ".nv_debug.shared") : NULL;
    Elf_Scn *table = shared ? cuda_section_named(elf, ".symtab") : NULL;
    Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!data || !gelf_getshdr(shared, &header))
        return arrays;
    arrays.reserved = header.sh_size;
    gelf_getshdr(table, &header);
    for (int index = 0; gelf_getsym(data, index, &symbol); index++)
        if (symbol.st_shndx == elf_ndxscn(shared) && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            *TS_PUSH(ts_scratch, arrays.symbols) = (array_symbol){
                elf_strptr(elf, header.sh_link, symbol.st_name), symbol.st_value,
                header.sh_offset + index * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value)};
    return arrays;
}

cuda_section ts_place_dynamic_shared(cuda_section plain, cuda_section linked) {
    dynamic_arrays wrong = read_arrays(linked);
    if (!wrong.symbols.count)
        return linked;
    dynamic_arrays right = read_arrays(plain);
    uint8_t *copy = ts_copy(ts_scratch, linked.bytes, linked.size);
    TS_EACH (array, wrong.symbols) {
        uint64_t value = array->value + wrong.reserved;
        TS_EACH (same, right.symbols)
            if (ts_equal(same->name, array->name))
                value = same->value;
        if (array->place + sizeof value <= linked.size)
            memcpy(copy + array->place, &value, sizeof value);
    }
    return (cuda_section){copy, linked.size};
}
