#include "tools/dump/file.h"

#include <string.h>
#include <unistd.h>

ts_error dump_check_header(const void *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return ts_errorf("The dump is cut short, and nothing of it can be read. The job may have "
                         "been killed, or the disk full, while it was being written.");
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_CORE ||
        header.e_machine != EM_CUDA)
        return ts_errorf("It is a program or a CPU's core file, and not a GPU core dump.");
    return NULL;
}

bool dump_read(const dump_file *file, uint64_t offset, void *into, size_t size) {
    return dump_holds(file, offset, size) &&
           pread(file->descriptor, into, size, (off_t)offset) == (ssize_t)size;
}
