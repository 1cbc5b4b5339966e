// Memory that other processes can map. It lies in an anonymous file, which they open through /proc.
#pragma once

#include "emulator/checks/regions.h"

#pragma GCC visibility push(hidden)

// All that another process needs. It travels as bytes.
typedef struct {
    int32_t process, descriptor;
    uint64_t inode; // The descriptor may have been closed, and its number used again.
    uint64_t offset, size;
} tsrt_share;

// Moves the pages of these bytes into a file, at the same addresses. False if the system refuses.
bool tsrt_begin_sharing(tsrt_share *share, void *start, size_t size);
// Maps them in another process. NULL if they are no longer shared, or were never.
void *tsrt_join_sharing(const tsrt_share *share);
// The process that began it gets blank private pages back. Any other loses the addresses.
void tsrt_end_sharing(const tsrt_share *share, void *start, bool has_joined);

// The same for allocations, which tsrt_release ends.
bool tsrt_export(const tsrt_region *region, tsrt_share *share);
void *tsrt_import(const tsrt_share *share);
bool tsrt_is_imported(const tsrt_region *region);

#pragma GCC visibility pop
