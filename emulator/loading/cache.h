// The folder of translated modules, which all of a user's processes share.
#pragma once

#include "tilescope/translation_key.h"

// Writes a library to `output`. It may leave other files in `folder`. It explains a failure.
typedef bool tsrt_library_maker(const char *folder, const char *output, const void *context);

// dlopen's handle of the library with that key, which is made if need be. No two calls give the
// same copy. NULL after a sentence on stderr.
void *tsrt_load_cached(ts_translation_key key, tsrt_library_maker *make, const void *context);

// It explains a failure on stderr.
bool tsrt_write_file(const char *path, const void *bytes, size_t size);
// From malloc.
char *tsrt_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
