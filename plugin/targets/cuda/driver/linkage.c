// cuda-gdb makes every driver call through one object, which begins with the driver's version and a
// pointer to a table of functions. No symbol is needed to find it: it is the only place in the
// executable's writable data where a plausible version is followed by the address of a table whose
// every entry that Tilescope uses points to the executable's code.
#include "targets/cuda/driver/linkage.h"

#include "base/text.h"
#include "targets/cuda/driver/log.h"
#include "targets/cuda/driver/readings.h"

#include <link.h>
#include <string.h>

// cuda-gdb accepts an older driver, and its table then has entries that the driver lacks.
enum { OLDEST_REVISION = 154 };
// The table's length is recorded nowhere, so what follows it is copied too. 13.2 has 159 entries.
enum { MOST_ENTRIES = 1024 };

typedef void (*entry)(void);

typedef struct {
    uint32_t major, minor, revision;
    const entry *table;
} api_instance;

cuda_api cuda;

// cuda-gdb has one table, whichever inferior uses the GPU.
static struct {
    bool is_absent;
    struct dl_phdr_info executable;
    api_instance *instance;
    const entry *real_table;
    entry wrapped[MOST_ENTRIES];
} debugger;

static int take_first(struct dl_phdr_info *object, size_t size, void *first) {
    (void)size;
    *(struct dl_phdr_info *)first = *object;
    return 1;
}

// How many bytes from this address on belong to a segment of the executable with that permission.
static size_t room_at(uintptr_t address, uint32_t permission) {
    for (const ElfW(Phdr) *segment = debugger.executable.dlpi_phdr;
         segment < debugger.executable.dlpi_phdr + debugger.executable.dlpi_phnum; segment++) {
        uintptr_t offset = address - debugger.executable.dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & permission &&
            offset < segment->p_memsz)
            return segment->p_memsz - offset;
    }
    return 0;
}

static bool has_function(const entry *table, size_t position) {
    return room_at((uintptr_t)table, PF_R) / sizeof(entry) > position &&
           room_at((uintptr_t)table[position], PF_X);
}

static bool is_api_table(const entry *table) {
    bool is_whole = (uintptr_t)table % sizeof(entry) == 0;
#define CUDA_CHECK(position, ...) is_whole = is_whole && has_function(table, position);
    CUDA_API(CUDA_CHECK)
    return is_whole;
}

static bool is_instance(const api_instance *candidate) {
    return candidate->major >= 10 && candidate->major < 100 && candidate->minor < 100 &&
           candidate->revision >= 100 && candidate->revision < 10000 &&
           is_api_table(candidate->table);
}

// NULL unless there is exactly one.
static api_instance *find_instance(void) {
    dl_iterate_phdr(take_first, &debugger.executable);
    api_instance *found = NULL;
    for (const ElfW(Phdr) *segment = debugger.executable.dlpi_phdr;
         segment < debugger.executable.dlpi_phdr + debugger.executable.dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = debugger.executable.dlpi_addr + segment->p_vaddr,
                  end = start + segment->p_memsz;
        for (uintptr_t at = (start + 7) & -8UL; at + sizeof *found <= end; at += 8) {
            api_instance *candidate = (api_instance *)at; // NOLINT(*-no-int-to-ptr)
            if (!is_instance(candidate))
                continue;
            if (found)
                return NULL;
            found = candidate;
        }
    }
    return found;
}

void cuda_use_driver(const cuda_api *driver) {
    cuda = *driver;
    debugger.is_absent = true;
}

ts_error cuda_link(void) {
    if (debugger.is_absent)
        return NULL;
    debugger.instance = debugger.instance ?: find_instance();
    if (!debugger.instance ||
        (debugger.instance->table != debugger.wrapped && !is_api_table(debugger.instance->table)))
        return ts_errorf("it reaches the GPU in a way that Tilescope does not know");
    if (debugger.instance->revision < OLDEST_REVISION)
        return ts_errorf("its driver is for CUDA %u.%u", debugger.instance->major,
                         debugger.instance->minor);
    if (debugger.instance->table == debugger.wrapped)
        return NULL;
    debugger.real_table = debugger.instance->table;
#define CUDA_BIND(position, name, ...)                                                             \
    cuda.name = has_function(debugger.real_table, position)                                        \
                    ? (__typeof__(cuda.name))debugger.real_table[position]                         \
                    : NULL;
    CUDA_WHOLE_API(CUDA_BIND)
    cuda = cuda_log_driver(&cuda);
    cuda = cuda_keep_readings(&cuda);
    return NULL;
}

void cuda_wrap(const cuda_api *wrappers) {
    if (debugger.is_absent)
        return;
    cuda_api logged = cuda_log_wrappers(wrappers);
    memcpy(debugger.wrapped, debugger.real_table,
           TS_MIN(sizeof debugger.wrapped, room_at((uintptr_t)debugger.real_table, PF_R)));
#define CUDA_REPLACE(position, name, ...)                                                          \
    if (logged.name)                                                                               \
        debugger.wrapped[position] = (entry)logged.name;
    CUDA_WHOLE_API(CUDA_REPLACE)
    debugger.instance->table = debugger.wrapped;
}

void cuda_follow_readings(void) {
    cuda_api watched = cuda_watched_calls();
    if (!debugger.is_absent && debugger.instance->table != debugger.wrapped)
        cuda_wrap(&watched);
}
