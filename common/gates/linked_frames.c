#include "gates/linked_frames.h"

#include "code/elf.h"
#include "code/notes.h"
#include "code/reader.h"

cuda_section ts_mend_call_frames(cuda_section linked) {
    Elf *elf = cuda_read_elf(linked);
    Elf_Scn *section = elf ? cuda_section_named(elf, ".debug_frame") : NULL;
    cuda_section frames = cuda_section_bytes(section);
    GElf_Shdr header;
    if (!frames.bytes || !gelf_getshdr(section, &header))
        return linked;
    uint8_t *copy = ts_copy(ts_scratch, linked.bytes, linked.size);
    uint64_t common = 0;
    for (cuda_reader all = cuda_read_section(frames); cuda_has_more(&all);) {
        size_t start = all.at - frames.bytes, size;
        cuda_reader entry = cuda_take_unit(&all, &size);
        const uint8_t *pointer = entry.at;
        if (cuda_take_fixed(&entry, size) == (size == 8 ? UINT64_MAX : UINT32_MAX))
            common = start;
        else if (!entry.failed)
            memcpy(copy + header.sh_offset + (pointer - frames.bytes), &common, size);
    }
    return (cuda_section){copy, linked.size};
}
