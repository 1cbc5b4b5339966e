#include "doctor/variables.h"

#include "base/entry.h"
#include "doctor/image.h"
#include "model/symbol_names.h"
#include "ptx/parser.h"

#include <string.h>

static void add(ts_program *program, const char *symbol, const char *space) {
    if (ts_equal(ts_plain_name(symbol), program->wanted_variable))
        *TS_PUSH(ts_scratch, program->variables) =
            (ts_gpu_variable){ts_keep(ts_scratch, symbol), space};
}

static void search_ptx(ts_arena *arena, cuda_section code, ts_program *program) {
    const char *text = (const char *)code.bytes;
    ts_ptx_module ptx;
    if (ts_parse_ptx(arena, text, strnlen(text, code.size), &ptx))
        return;
    TS_EACH (variable, ptx.variables)
        if (!variable->is_extern)
            add(program, variable->name,
                ts_equal(variable->space, "const") ? "constant"
                                                   : ts_keep(ts_scratch, variable->space));
}

// NULL for a symbol that is no variable.
static const char *space_of(const GElf_Sym *symbol, const char *section) {
    if (GELF_ST_TYPE(symbol->st_info) == STT_SECTION)
        return NULL;
    if (ts_starts_with(section, ".nv.global"))
        return cuda_is_managed_symbol(symbol) ? "managed" : "global";
    return ts_starts_with(section, ".nv.constant") ? "constant"
           : ts_starts_with(section, ".nv.shared") ? "shared"
                                                   : NULL;
}

static void search_cubin(Elf *elf, ts_program *program) {
    Elf_Scn *table = cuda_section_named(elf, ".symtab");
    GElf_Shdr header, section;
    GElf_Sym symbol;
    size_t names;
    if (!gelf_getshdr(table, &header) || elf_getshdrstrndx(elf, &names))
        return;
    Elf_Data *data = elf_getdata(table, NULL);
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
            continue;
        const char *space = space_of(&symbol, elf_strptr(elf, names, section.sh_name) ?: "");
        if (space)
            add(program, name, space);
    }
}

static void close_elf(void *elf) {
    elf_end(elf);
}

void ts_find_variables(ts_arena *arena, cuda_section code, bool is_ptx, ts_program *program) {
    if (is_ptx) {
        search_ptx(arena, code, program);
        return;
    }
    Elf *elf = elf_memory((char *)code.bytes, code.size);
    TS_ON_EXIT(close_elf, elf);
    search_cubin(elf, program);
}
