#include "emulator/loading/elf_files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const tsrt_elf_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

static bool map(tsrt_elf_file *file) {
    struct stat status;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    file->size = fstat(descriptor, &status) ? 0 : status.st_size;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return file->bytes != MAP_FAILED;
}

// When the loader was run as a command, it is what /proc/self/exe names.
static const char *path_of_program(const Dl_info *place) {
    return getauxval(AT_BASE) ? "/proc/self/exe" : place->dli_fname;
}

bool tsrt_open_elf_file(tsrt_elf_file *file, const void *address) {
    Dl_info place;
    struct link_map *object;
    if (!dladdr1(address, &place, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    *file =
        (tsrt_elf_file){*object->l_name ? object->l_name : path_of_program(&place), object->l_addr};
    if (!map(file))
        return false;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
    if (holds(file, 0, sizeof *header) && header->e_shoff % 8 == 0 &&
        holds(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) {
        file->sections = (const Elf64_Shdr *)(file->bytes + header->e_shoff);
        file->section_count = header->e_shnum;
    }
    return true;
}

void tsrt_close_elf_file(tsrt_elf_file *file) {
    munmap((void *)file->bytes, file->size);
}

const char *tsrt_elf_string(const tsrt_elf_file *file, size_t table, size_t offset) {
    if (table >= file->section_count)
        return "";
    const Elf64_Shdr *strings = &file->sections[table];
    if (!holds(file, strings->sh_offset, strings->sh_size) || offset >= strings->sh_size)
        return "";
    const char *text = (const char *)file->bytes + strings->sh_offset;
    return text[strings->sh_size - 1] ? "" : text + offset;
}

const Elf64_Shdr *tsrt_elf_section(const tsrt_elf_file *file, const char *name) {
    for (size_t index = 0; index < file->section_count; index++) {
        const Elf64_Shdr *each = &file->sections[index];
        size_t names = ((const Elf64_Ehdr *)file->bytes)->e_shstrndx;
        if (!strcmp(tsrt_elf_string(file, names, each->sh_name), name))
            return holds(file, each->sh_offset, each->sh_size) ? each : NULL;
    }
    return NULL;
}
