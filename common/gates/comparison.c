#include "gates/comparison.h"

#include "code/elf.h"
#include "code/kernels.h"
#include "code/notes.h"
#include "gates/register_limit.h"

#include <string.h>

static void **at(ts_map *map, const char *name) {
    return ts_map_at(ts_scratch, map, name, strlen(name));
}

typedef struct {
    cuda_kernels kernels;
    ts_map by_symbol;
    ts_map shared; // From a kernel's symbol to the header of the section for its static memory.
} build;

static bool read_build(cuda_section cubin, build *read) {
    static const char prefix[] = ".nv.shared.";
    Elf *elf = cuda_read_elf(cubin);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) ||
        !cuda_read_kernels(ts_scratch, cubin, &read->kernels))
        return false;
    TS_EACH (kernel, read->kernels)
        *at(&read->by_symbol, kernel->symbol) = kernel;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && ts_starts_with(name, prefix))
            *at(&read->shared, name + strlen(prefix)) = ts_copy(ts_scratch, &header, sizeof header);
    }
    return true;
}

static uint64_t shared_bytes(build *own, const char *kernel) {
    const GElf_Shdr *header = *at(&own->shared, kernel);
    return header ? header->sh_size : 0;
}

static bool has_same_parameters(const cuda_kernel *a, const cuda_kernel *b) {
    size_t count = a->parameters.count;
    return count == b->parameters.count &&
           (!count ||
            !memcmp(a->parameters.items, b->parameters.items, count * sizeof(cuda_parameter)));
}

const char *ts_compare_builds(cuda_section plain, cuda_section gated) {
    static const char OTHER_KERNELS[] = "PTX that gives other kernels than its cubin";
    build before = {0}, after = {0};
    if (!read_build(plain, &before) || !read_build(gated, &after))
        return "PTX that gave no cubin";
    if (before.kernels.count != after.kernels.count)
        return OTHER_KERNELS;
    TS_EACH (kernel, before.kernels) {
        const cuda_kernel *other = *at(&after.by_symbol, kernel->symbol);
        if (!other || !has_same_parameters(kernel, other))
            return OTHER_KERNELS;
        // The linker leaves out the padding of a kernel that uses none.
        if (shared_bytes(&after, kernel->symbol) > shared_bytes(&before, kernel->symbol))
            return "too much shared memory with gates";
        if (other->registers > ts_register_limit(kernel->registers))
            return "too many registers with gates";
    }
    return NULL;
}
