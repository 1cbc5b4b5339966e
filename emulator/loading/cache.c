// A library appears in the cache whole, by a rename. A lock only saves other processes the work.
// Where the cache is of no use, the library lies in a folder that lasts as long as the process,
// because a debugger may want to read it.
#include "emulator/loading/cache.h"

#include "emulator/api/calls.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_BYTES = 512 << 20, LEAST_FREE_BYTES = 64 << 20, SECONDS_FOR_LEFTOVERS = 24 * 3600 };

char *tsrt_format(const char *format, ...) {
    char *text;
    va_list values;
    va_start(values, format);
    if (vasprintf(&text, format, values) < 0)
        tsrt_die("The host has run out of memory.");
    va_end(values);
    return text;
}

bool tsrt_write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    if ((!file || !fclose(file)) && is_written)
        return true;
    fprintf(stderr, "tilescope: Cannot write %s: %s.\n", path, strerror(errno));
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// NULL if the user has none. It may not exist.
static char *cache_folder(void) {
    const char *base = getenv("XDG_CACHE_HOME") ?: "", *home = getenv("HOME") ?: "";
    if (*base != '/' && *home != '/')
        return NULL;
    char *path = *base == '/' ? tsrt_format("%s/tilescope/kernels/", base)
                              : tsrt_format("%s/.cache/tilescope/kernels/", home);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    path[strlen(path) - 1] = '\0';
    return path;
}

static bool can_add_to(const char *folder) {
    struct statvfs disk;
    return !access(folder, W_OK) && !statvfs(folder, &disk) && !(disk.f_flag & ST_NOEXEC) &&
           disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

typedef struct {
    char *path;
    struct stat status;
} entry;

static int newest_first(const void *first, const void *second) {
    time_t a = ((const entry *)first)->status.st_atime,
           b = ((const entry *)second)->status.st_atime;
    return (a < b) - (a > b);
}

// Drops the libraries that were used longest ago, and what ended processes have left behind.
static void trim(const char *folder) {
    DIR *listing = opendir(folder);
    entry *entries = tsrt_resize(NULL, 1, sizeof *entries);
    size_t count = 0, bytes = 0;
    for (const struct dirent *each; listing && (each = readdir(listing));) {
        entries = tsrt_resize(entries, count + 1, sizeof *entries);
        if (*each->d_name != '.' &&
            !fstatat(dirfd(listing), each->d_name, &entries[count].status, AT_SYMLINK_NOFOLLOW))
            entries[count++].path = tsrt_format("%s/%s", folder, each->d_name);
    }
    qsort(entries, count, sizeof *entries, newest_first);
    for (entry *each = entries; each < entries + count; each++) {
        const char *name = basename(each->path);
        bool is_library = !strcmp(strrchr(name, '.') ?: "", ".so");
        bytes += each->status.st_size;
        if (is_library && bytes > MOST_BYTES)
            unlink(each->path);
        else if (!strncmp(name, "draft-", strlen("draft-")) &&
                 time(NULL) - each->status.st_mtime > SECONDS_FOR_LEFTOVERS)
            remove_tree(each->path);
        free(each->path);
    }
    free(entries);
    if (listing)
        closedir(listing);
}

static bool make_in(const char *parent, const char *path, tsrt_library_maker *make,
                    const void *context) {
    char *folder = tsrt_format("%s/draft-XXXXXX", parent);
    bool has_folder = mkdtemp(folder);
    if (!has_folder)
        fprintf(stderr, "tilescope: Cannot make a folder in %s: %s.\n", parent, strerror(errno));
    char *draft = tsrt_format("%s/kernels.so", folder);
    bool is_made = has_folder && make(folder, draft, context) && !rename(draft, path);
    if (has_folder)
        remove_tree(folder);
    free(draft);
    free(folder);
    return is_made;
}

static void *open_library(const char *path) {
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_made_library(const char *path) {
    void *library = open_library(path);
    if (!library)
        fprintf(stderr, "tilescope: Cannot load the translated kernels: %s.\n", dlerror());
    return library;
}

static struct {
    char *path;
    pid_t owner;
    unsigned count;
} own;

static void remove_own_folder(void) {
    if (own.owner == getpid())
        remove_tree(own.path);
}

static void *load_own(tsrt_library_maker *make, const void *context) {
    if (own.owner != getpid()) {
        const char *parent = *(getenv("TMPDIR") ?: "") == '/' ? getenv("TMPDIR") : "/tmp";
        own.path = tsrt_format("%s/tilescope-kernels-XXXXXX", parent);
        if (!mkdtemp(own.path)) {
            fprintf(stderr,
                    "tilescope: Cannot keep translated kernels in %s: %s. Name another folder in "
                    "TMPDIR.\n",
                    parent, strerror(errno));
            return NULL;
        }
        own.owner = getpid();
        atexit(remove_own_folder);
    }
    char *path = tsrt_format("%s/%u.so", own.path, own.count++);
    void *library = make_in(own.path, path, make, context) ? open_made_library(path) : NULL;
    free(path);
    return library;
}

static bool copy(const char *folder, const char *output, const void *descriptor) {
    struct stat status;
    int file = *(const int *)descriptor;
    (void)folder;
    void *bytes = fstat(file, &status)
                      ? MAP_FAILED
                      : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return false;
    bool is_written = tsrt_write_file(output, bytes, status.st_size);
    munmap(bytes, status.st_size);
    return is_written;
}

// The loader would give the first copy again, variables and all.
static void *load_again(const char *path, tsrt_library_maker *make, const void *context) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return load_own(make, context);
    void *library = load_own(copy, &file);
    close(file);
    return library;
}

static void *add_and_load(const char *folder, const char *name, const char *path,
                          tsrt_library_maker *make, const void *context) {
    char *lock_path = tsrt_format("%s/draft-%s.lock", folder, name);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    flock(lock, LOCK_EX);
    void *library = open_library(path);
    if (!library) {
        trim(folder);
        library = make_in(folder, path, make, context) ? open_made_library(path) : NULL;
    }
    unlink(lock_path);
    if (lock >= 0) {
        flock(lock, LOCK_UN);
        close(lock);
    }
    free(lock_path);
    return library;
}

void *tsrt_load_cached(ts_translation_key key, tsrt_library_maker *make, const void *context) {
    char *folder = cache_folder();
    if (!folder)
        return load_own(make, context);
    char *path = tsrt_format("%s/%016lx%016lx.so", folder, key.halves[0], key.halves[1]);
    void *library;
    if (dlopen(path, RTLD_NOW | RTLD_NOLOAD))
        library = load_again(path, make, context);
    else if ((library = open_library(path)))
        utimensat(AT_FDCWD, path,
                  (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0);
    else if (can_add_to(folder))
        library = add_and_load(folder, basename(path), path, make, context);
    else
        library = load_own(make, context);
    free(path);
    free(folder);
    return library;
}
