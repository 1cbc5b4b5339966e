#include "agent/images.h"

#include "tilescope/fatbin_format.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>

static const uint32_t WRAPPER_MAGIC = 0x466243b1;

// NVIDIA does not document this. It is as nvcc writes it.
typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} wrapper;

// Images need not be aligned.
static bool take(const char *bytes, size_t room, uint64_t offset, void *into, size_t size) {
    if (offset > room || size > room - offset)
        return false;
    memcpy(into, bytes + offset, size);
    return true;
}

static agent_image examine_fatbin(const char *bytes, size_t room) {
    ts_fatbin_header header;
    ts_image_header entry;
    agent_image image = {bytes};
    if (!take(bytes, room, 0, &header, sizeof header) || header.header_size > room ||
        header.body_size > room - header.header_size)
        return image;
    image.size = header.header_size + header.body_size;
    uint64_t offset = header.header_size;
    while (take(bytes, image.size, offset, &entry, sizeof entry) && entry.header_size &&
           entry.padded_size < image.size) {
        image.may_be_debug |= entry.flags & TS_BUILT_FOR_DEBUGGING;
        offset += entry.header_size + entry.padded_size;
    }
    return image;
}

static void extend(agent_image *image, uint64_t offset, uint64_t size) {
    if (size && offset + size > image->size)
        image->size = offset + size;
}

static agent_image examine_cubin(const char *bytes, size_t room) {
    static const char only_in_debug[] = ".nv_debug_info_reg_sass";
    Elf64_Ehdr header;
    Elf64_Shdr first, names, section;
    agent_image image = {bytes}, damaged = {bytes};
    if (!take(bytes, room, 0, &header, sizeof header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !take(bytes, room, header.e_shoff, &first, sizeof first))
        return damaged;
    uint64_t count = header.e_shnum ?: first.sh_size;
    uint64_t of_names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (of_names >= count ||
        !take(bytes, room, header.e_shoff + of_names * sizeof names, &names, sizeof names))
        return damaged;
    extend(&image, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
    extend(&image, header.e_shoff, count * sizeof section);
    for (uint64_t index = 1; index < count; index++) {
        if (!take(bytes, room, header.e_shoff + index * sizeof section, &section, sizeof section))
            return damaged;
        // NVIDIA's own kinds of section may have a size and no bytes. The headers come last.
        if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC)
            extend(&image, section.sh_offset, section.sh_size);
        char name[sizeof only_in_debug];
        if (section.sh_name + sizeof name <= names.sh_size &&
            take(bytes, room, names.sh_offset + section.sh_name, name, sizeof name))
            image.may_be_debug |= !memcmp(name, only_in_debug, sizeof name);
    }
    return image.size <= room ? image : damaged;
}

// A comment may hold the word too, so every such line counts.
static agent_image examine_ptx(const char *text) {
    agent_image image = {text, strlen(text) + 1};
    for (const char *line = text; !image.may_be_debug && (line = strstr(line, ".target")); line++)
        image.may_be_debug = memmem(line, strcspn(line, "\n"), "debug", strlen("debug"));
    return image;
}

static bool starts_with(const char *bytes, const void *magic) {
    return !strncmp(bytes, magic, sizeof(uint32_t));
}

agent_image agent_examine_image(const void *given, size_t room) {
    wrapper outer;
    if (room == SIZE_MAX && starts_with(given, &WRAPPER_MAGIC)) {
        memcpy(&outer, given, sizeof outer);
        bool is_known = outer.fatbin && starts_with(outer.fatbin, &TS_FATBIN_MAGIC);
        return is_known ? examine_fatbin(outer.fatbin, room) : (agent_image){given};
    }
    if (starts_with(given, &TS_FATBIN_MAGIC))
        return examine_fatbin(given, room);
    return starts_with(given, ELFMAG) ? examine_cubin(given, room) : examine_ptx(given);
}
