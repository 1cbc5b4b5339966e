#include "emulator/checks/sharing.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, ACCESS = PROT_READ | PROT_WRITE };

uint32_t tsrt_shares;

static size_t extent_of(const tsrt_share *share) {
    return (share->offset + share->size + PAGE - 1) / PAGE * PAGE;
}

bool tsrt_begin_sharing(tsrt_share *share, void *start, size_t size) {
    int file = memfd_create("tilescope", MFD_CLOEXEC);
    struct stat status = {0};
    if (file < 0)
        return false;
    fstat(file, &status);
    tsrt_share made = {getpid(), file, status.st_ino, (uintptr_t)start % PAGE, size};
    uint8_t *pages = (uint8_t *)start - made.offset;
    size_t extent = extent_of(&made);
    void *copy = ftruncate(file, (off_t)extent) ? MAP_FAILED
                                                : mmap(NULL, extent, ACCESS, MAP_SHARED, file, 0);
    if (copy == MAP_FAILED) {
        close(file);
        return false;
    }
    memcpy(copy, pages, extent);
    if (mremap(copy, extent, extent, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED)
        tsrt_die("The host has run out of memory.");
    *share = made;
    tsrt_shares++;
    return true;
}

void *tsrt_join_sharing(const tsrt_share *share) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", share->process, share->descriptor);
    if (stat(path, &status) || status.st_ino != share->inode || share->offset >= PAGE ||
        share->size > (uint64_t)status.st_size || extent_of(share) != (uint64_t)status.st_size)
        return NULL;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    uint8_t *pages = mmap(NULL, extent_of(share), ACCESS, MAP_SHARED, file, 0);
    close(file);
    if (pages == MAP_FAILED)
        return NULL;
    tsrt_shares++;
    return pages + share->offset;
}

void tsrt_end_sharing(const tsrt_share *share, void *start, bool has_joined) {
    uint8_t *pages = (uint8_t *)start - share->offset;
    tsrt_shares--;
    if (has_joined) {
        munmap(pages, extent_of(share));
        return;
    }
    if (mmap(pages, extent_of(share), ACCESS, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        tsrt_die("The host has run out of memory.");
    close(share->descriptor);
}
