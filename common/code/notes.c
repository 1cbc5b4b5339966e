#include "code/notes.h"

#include "base/entry.h"
#include "code/elf.h"
#include "code/reader.h"

static void close_elf(void *elf) {
    elf_end(elf);
}

Elf *cuda_read_elf(cuda_section bytes) {
    if (bytes.size < sizeof(Elf64_Ehdr) || memcmp(bytes.bytes, ELFMAG, SELFMAG) != 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.bytes, bytes.size);
    ts_on_release(ts_this_entry(), close_elf, elf);
    GElf_Ehdr header;
    bool is_cubin = gelf_getehdr(elf, &header) && header.e_machine == EM_CUDA &&
                    header.e_ident[EI_CLASS] == ELFCLASS64 &&
                    header.e_ident[EI_DATA] == ELFDATA2LSB;
    return is_cubin ? elf : NULL;
}

// Moves past one note, and returns a reader of its contents.
static cuda_reader take_note(cuda_reader *notes) {
    uint64_t name_size = cuda_take_fixed(notes, 4), size = cuda_take_fixed(notes, 4);
    cuda_take_part(notes, 4 + ((name_size + 3) & ~3ULL));
    return cuda_take_part(notes, (size + 3) & ~3ULL);
}

static const char *string_at(cuda_reader strings, uint32_t offset) {
    cuda_take_part(&strings, offset);
    return cuda_take_string(&strings);
}

// Each tool that had a hand in the cubin leaves a note: a version, the offsets of five strings,
// and then those strings.
static void read_tools(Elf *elf, cuda_build_notes *notes) {
    ts_text options = {0};
    cuda_reader all = cuda_read_section(cuda_bytes_named(elf, ".note.nv.tkinfo"));
    while (cuda_has_more(&all)) {
        cuda_reader note = take_note(&all);
        struct {
            uint32_t version, output, tool, release, build, options;
        } fields;
        cuda_reader header = cuda_take_part(&note, sizeof fields);
        if (header.failed)
            break;
        memcpy(&fields, header.at, sizeof fields);
        if (ts_equal(string_at(note, fields.tool), "ptxas"))
            ts_addf(&options, "%s ", string_at(note, fields.options));
        else
            notes->is_linked = true;
    }
    notes->options = ts_string(&options);
}

cuda_build_notes cuda_notes_of(Elf *elf) {
    GElf_Ehdr header = {0};
    gelf_getehdr(elf, &header);
    cuda_build_notes notes = {
        .architecture = cuda_architecture_of(&header),
        .is_debug = cuda_section_named(elf, ".nv_debug_info_reg_sass"),
        .is_relocatable = header.e_type == ET_REL,
    };
    Elf_Scn *section =
        cuda_section_named(elf, ".note.nv.cuinfo") ?: cuda_section_named(elf, ".note.nv.cuver");
    cuda_reader all = cuda_read_section(cuda_section_bytes(section));
    cuda_reader note = take_note(&all);
    cuda_take_part(&note, 2);
    // Older toolkits have it in the flags.
    notes.ptx_architecture = cuda_take_fixed(&note, 2) ?: header.e_flags >> 16 & 0xff;
    read_tools(elf, &notes);
    return notes;
}
