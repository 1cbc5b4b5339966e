// Dumps that gzip, xz or zstd has compressed.
#pragma once

#include "base/memory.h"

// By the first bytes of a file.
bool dump_is_compressed(const void *bytes, size_t size);

// A nameless file to unpack into.
ts_error dump_open_temporary(int *file);

// Writes as much as can be unpacked, with holes for runs of zeros. It reads from the input's own
// offset, which so tells how far it has come. `damage` is a sentence if the data are damaged, and
// NULL if they are whole or only cut short.
ts_error dump_unpack(int input, int output, const char **damage);
