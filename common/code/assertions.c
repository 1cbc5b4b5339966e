#include "code/assertions.h"

#include "code/elf.h"
#include "code/sass.h"
#include "code/sass_registers.h"

#include <string.h>

enum { TEXT_REGISTER = 4, FILE_REGISTER = 6, LINE_REGISTER = 8, FUNCTION_REGISTER = 10 };

typedef struct {
    const char *name; // NULL for none.
    GElf_Sym entry;
} symbol;

// The one whose address the loader puts at that offset of a section.
static symbol relocated_at(Elf *elf, size_t section, uint64_t offset) {
    GElf_Shdr header, table;
    symbol found = {0};
    for (Elf_Scn *each = NULL; !found.name && (each = elf_nextscn(elf, each));) {
        if (!gelf_getshdr(each, &header) || header.sh_info != section ||
            (header.sh_type != SHT_REL && header.sh_type != SHT_RELA))
            continue;
        cuda_section bytes = cuda_section_bytes(each);
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        size_t step = header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
        for (size_t at = 0; at + step <= bytes.size; at += step) {
            Elf64_Rel entry;
            memcpy(&entry, bytes.bytes + at, sizeof entry);
            if (entry.r_offset == offset && gelf_getshdr(symbols, &table) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)ELF64_R_SYM(entry.r_info),
                            &found.entry))
                found.name = elf_strptr(elf, table.sh_link, found.entry.st_name);
        }
    }
    return found;
}

static symbol named_by_instruction(Elf *elf, uint64_t pc) {
    GElf_Shdr header;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));)
        if (gelf_getshdr(each, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_addr &&
            pc - header.sh_addr < header.sh_size)
            return relocated_at(elf, elf_ndxscn(each), pc - header.sh_addr);
    return (symbol){0};
}

static symbol named_by_value(Elf *elf, cuda_value value) {
    if (value.kind != CUDA_FROM_BANK)
        return value.origin ? named_by_instruction(elf, value.origin) : (symbol){0};
    Elf_Scn *bank = cuda_section_named(elf, ts_format(".nv.constant%u", value.bank));
    return bank ? relocated_at(elf, elf_ndxscn(bank), value.number) : (symbol){0};
}

// Loading replaces a string's offset in its section with an address, so only its size is left to
// find it by. All the `count` variables of that size must be found, and be one text.
static const char *string_of_size(cuda_section data, uint64_t size, size_t count) {
    const char *found = NULL;
    for (size_t start = 0, at = 0; at < data.size; at++) {
        if (data.bytes[at])
            continue;
        const char *text = (const char *)data.bytes + start;
        if (at + 1 - start == size) {
            if (found && !ts_equal(found, text))
                return NULL;
            found = text;
            count--;
        }
        start = at + 1;
    }
    return count ? NULL : found;
}

static cuda_string string_in(cuda_tracer *tracer, Elf *elf, uint64_t pc, uint32_t number) {
    symbol named = named_by_value(elf, cuda_value_before(tracer, pc, number));
    if (!named.name)
        return (cuda_string){0};
    size_t namesakes = 0;
    GElf_Sym other;
    Elf_Data *symbols = elf_getdata(cuda_section_named(elf, ".symtab"), NULL);
    for (int index = 0; gelf_getsym(symbols, index, &other); index++)
        namesakes += other.st_shndx == named.entry.st_shndx && other.st_size == named.entry.st_size;
    cuda_section data = cuda_section_bytes(elf_getscn(elf, named.entry.st_shndx));
    return (cuda_string){named.entry.st_value, named.entry.st_size,
                         string_of_size(data, named.entry.st_size, namesakes)};
}

bool cuda_assertion_at(const cuda_function *function, uint64_t pc, cuda_assertion *assertion) {
    enum { CALL_THROUGH_REGISTER = 0x343 };
    cuda_instruction call = cuda_decode(function, pc);
    bool is_direct = call.kind == CUDA_CALL;
    cuda_tracer *tracer = is_direct || cuda_opcode(&call) == CALL_THROUGH_REGISTER
                              ? cuda_make_tracer(function)
                              : NULL;
    if (!tracer)
        return false;
    Elf *elf = function->module->elf;
    symbol callee =
        is_direct ? named_by_instruction(elf, pc)
                  : named_by_value(elf, cuda_value_before(tracer, pc, cuda_bits(call.low, 24, 8)));
    cuda_value line = cuda_value_before(tracer, pc, LINE_REGISTER);
    if (line.kind != CUDA_EXACT ||
        !(ts_equal(callee.name, "__assertfail") || ts_equal(callee.name, "__assert_fail")))
        return false;
    *assertion = (cuda_assertion){string_in(tracer, elf, pc, TEXT_REGISTER),
                                  string_in(tracer, elf, pc, FILE_REGISTER),
                                  string_in(tracer, elf, pc, FUNCTION_REGISTER), line.number};
    return true;
}
