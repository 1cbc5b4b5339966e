// An entry is a file that is named after its key. It holds a checksum and then the bytes.
#include "targets/cuda/gates/cache.h"

#include "base/entry.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// The least that a file is charged also bounds how many there are to look through.
enum { NAME_LENGTH = 32, LEAST_CHARGE = 64 << 10, LARGEST_ENTRY = CUDA_CACHE_BYTES / 2 };

cuda_cache_key cuda_key_of(const char *label, cuda_section bytes) {
    XXH128_hash_t parts[] = {XXH3_128bits(label, strlen(label)),
                             XXH3_128bits(bytes.bytes, bytes.size)};
    XXH128_hash_t hash = XXH3_128bits(parts, sizeof parts);
    return (cuda_cache_key){hash.low64, hash.high64};
}

static const char *absolute(const char *path) {
    return path && *path == '/' ? path : NULL;
}

// NULL unless it is the user's alone, because whoever can write there chooses the code that runs.
static const char *cache_folder(bool makes_it) {
    const char *base = absolute(getenv("XDG_CACHE_HOME")), *home = absolute(getenv("HOME"));
    if (!base && !home)
        return NULL;
    base = base ?: ts_format("%s/.cache", home);
    const char *folder = ts_format("%s/tilescope/gates", base);
    if (makes_it) {
        mkdir(base, S_IRWXU);
        mkdir(ts_format("%s/tilescope", base), S_IRWXU);
        mkdir(folder, S_IRWXU);
    }
    struct stat status;
    bool is_private = !stat(folder, &status) && S_ISDIR(status.st_mode) &&
                      status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return is_private ? folder : NULL;
}

static const char *name_of(cuda_cache_key key) {
    return ts_format("%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

static const char *path_of(const char *folder, cuda_cache_key key) {
    return ts_format("%s/%s", folder, name_of(key));
}

cuda_section cuda_find_cached(cuda_cache_key key) {
    const char *folder = cache_folder(false), *path = folder ? path_of(folder, key) : NULL;
    cuda_cache_key checksum;
    struct stat status;
    if (!path || lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (size_t)status.st_size - sizeof checksum > LARGEST_ENTRY)
        return (cuda_section){0};
    size_t size = status.st_size - sizeof checksum;
    uint8_t *bytes = ts_alloc(ts_scratch, size + 1, 1);
    FILE *file = fopen(path, "re");
    if (!file)
        return (cuda_section){0};
    bool is_whole =
        fread(&checksum, sizeof checksum, 1, file) && fread(bytes, 1, size, file) == size;
    futimens(fileno(file), NULL);
    fclose(file);
    cuda_section found = {bytes, size};
    cuda_cache_key actual = cuda_key_of(name_of(key), found);
    return is_whole && !memcmp(&actual, &checksum, sizeof actual) ? found : (cuda_section){0};
}

typedef struct {
    const char *name;
    time_t used;
    uint64_t charge;
} entry;

static int newest_first(const void *a, const void *b) {
    return TS_ORDER(((const entry *)b)->used, ((const entry *)a)->used);
}

static void close_folder(void *listing) {
    closedir(listing);
}

// It also counts the temporary files that a killed debugger has left.
static void trim(const char *folder, uint64_t room) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    TS_ON_EXIT(close_folder, listing);
    TS_LIST(entry) entries = {0};
    struct stat status;
    for (const struct dirent *each; (each = readdir(listing));)
        if (strspn(each->d_name, "0123456789abcdef") == NAME_LENGTH &&
            !fstatat(dirfd(listing), each->d_name, &status, AT_SYMLINK_NOFOLLOW))
            *TS_PUSH(ts_scratch, entries) =
                (entry){ts_keep(ts_scratch, each->d_name), status.st_mtime,
                        TS_MAX(status.st_size, LEAST_CHARGE)};
    TS_SORT(entries, newest_first);
    uint64_t total = 0;
    TS_EACH (each, entries)
        if ((total += each->charge) > room)
            unlinkat(dirfd(listing), each->name, 0);
}

void cuda_add_to_cache(cuda_cache_key key, cuda_section bytes) {
    const char *folder = cache_folder(true);
    if (!folder || bytes.size > LARGEST_ENTRY)
        return;
    cuda_cache_key checksum = cuda_key_of(name_of(key), bytes);
    trim(folder, CUDA_CACHE_BYTES - TS_MAX(bytes.size + sizeof checksum, LEAST_CHARGE));
    const char *path = path_of(folder, key);
    char *temporary = (char *)ts_format("%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    bool is_written = write(file, &checksum, sizeof checksum) == sizeof checksum &&
                      write(file, bytes.bytes, bytes.size) == (ssize_t)bytes.size;
    if (close(file) || !is_written || rename(temporary, path))
        unlink(temporary);
}

void cuda_remove_from_cache(cuda_cache_key key) {
    const char *folder = cache_folder(false);
    if (folder)
        unlink(path_of(folder, key));
}
