#include "code/relocations.h"

#include "code/elf.h"
#include "code/reader.h"

enum { ADDRESS = 2, GENERIC_ADDRESS = 4 }; // Both have 64 bits.

static bool apply(Elf *cubin, Elf_Scn *table, cuda_relocated *into) {
    GElf_Shdr header, symbols_header;
    if (!table)
        return true;
    Elf_Scn *symbols = gelf_getshdr(table, &header) ? elf_getscn(cubin, header.sh_link) : NULL;
    if (!gelf_getshdr(symbols, &symbols_header))
        return false;
    cuda_reader entries = cuda_read_section(cuda_section_bytes(table));
    while (cuda_has_more(&entries)) {
        uint64_t offset = cuda_take_fixed(&entries, 8), info = cuda_take_fixed(&entries, 8);
        cuda_reader place = cuda_read_section(into->bytes);
        cuda_take_part(&place, offset);
        uint64_t addend = cuda_take_fixed(&place, 8);
        if (header.sh_type == SHT_RELA)
            addend = cuda_take_fixed(&entries, 8);
        GElf_Sym symbol;
        if (place.failed ||
            (GELF_R_TYPE(info) != ADDRESS && GELF_R_TYPE(info) != GENERIC_ADDRESS) ||
            !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(info), &symbol))
            return false;
        uint64_t address = ((uint64_t)symbol.st_shndx << 32) + symbol.st_value + addend;
        memcpy((uint8_t *)into->bytes.bytes + offset, &address, sizeof address);
        *TS_PUSH(ts_scratch, into->relocations) = (cuda_relocation){
            .offset = offset,
            .address = address,
            .symbol = elf_strptr(cubin, symbols_header.sh_link, symbol.st_name) ?: "",
            .addend = addend,
            .symbol_size = symbol.st_size,
            .is_code = GELF_ST_TYPE(symbol.st_info) == STT_FUNC,
        };
    }
    return !entries.failed;
}

cuda_relocated cuda_relocate(Elf *cubin, const char *section) {
    cuda_relocated result = {cuda_bytes_named(cubin, section)};
    if (!result.bytes.size)
        return result;
    result.bytes.bytes = ts_copy(ts_scratch, result.bytes.bytes, result.bytes.size);
    result.is_damaged =
        !apply(cubin, cuda_section_named(cubin, ts_format(".rel%s", section)), &result) ||
        !apply(cubin, cuda_section_named(cubin, ts_format(".rela%s", section)), &result);
    return result;
}
