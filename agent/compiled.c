#include "agent/compiled.h"

#include "agent/debugger.h"
#include "agent/table.h"
#include "tilescope/cubin_with_ptx.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
    char *bytes; // A ts_cubin_with_ptx, which lacks the PTX until that has been made.
    size_t size, cubin_size;
    agent_ptx_maker *make;
    void *context;
    bool has_ptx;
} compiled;

// Making PTX may take seconds, so these have a lock of their own.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static agent_table by_hash;
static size_t kept_bytes;

static uint64_t hash_of(agent_image cubin) {
    return ts_agent_hash(TS_AGENT_EMPTY_HASH, cubin.bytes, cubin.size);
}

static bool append(compiled *own, const void *bytes, size_t size) {
    char *larger = realloc(own->bytes, own->size + size);
    if (!larger)
        return false;
    memcpy(larger + own->size, bytes, size);
    own->bytes = larger;
    own->size += size;
    return true;
}

bool agent_remember_cubin(const void *cubin, size_t size, const char *options,
                          agent_ptx_maker *make, void *context, size_t kept) {
    // A load is given no size, so this takes the one that it will find.
    agent_image image = agent_examine_image(cubin, size);
    AGENT_HOLD(&lock);
    if (!image.size || kept_bytes + size + kept > MOST_KEPT_BYTES ||
        agent_find(&by_hash, hash_of(image)))
        return false;
    compiled *own = agent_allocate(1, sizeof *own);
    *own = (compiled){.cubin_size = image.size, .make = make, .context = context};
    ts_cubin_with_ptx header = {TS_CUBIN_WITH_PTX, image.size};
    if (!append(own, &header, sizeof header) || !append(own, image.bytes, image.size) ||
        !append(own, options, strlen(options) + 1)) {
        free(own->bytes);
        free(own);
        return false;
    }
    kept_bytes += size + kept;
    agent_put(&by_hash, hash_of(image), own);
    return true;
}

static char *as_it_is(void *ptx) {
    return ptx;
}

void agent_remember_ptx(const void *cubin, size_t size, const char *options, char *ptx) {
    if (ptx && !agent_remember_cubin(cubin, size, options, as_it_is, ptx, strlen(ptx)))
        free(ptx);
}

agent_image agent_with_ptx(agent_image image) {
    AGENT_HOLD(&lock);
    bool is_cubin = image.size && *(const char *)image.bytes == ELFMAG0;
    compiled *own = is_cubin && by_hash.used ? agent_find(&by_hash, hash_of(image)) : NULL;
    if (!own || own->cubin_size != image.size ||
        memcmp(own->bytes + sizeof(ts_cubin_with_ptx), image.bytes, image.size) != 0)
        return image;
    if (own->make) {
        char *ptx = own->make(own->context);
        own->make = NULL;
        own->has_ptx = ptx && append(own, ptx, strlen(ptx) + 1);
        free(ptx);
    }
    return own->has_ptx ? (agent_image){own->bytes, own->size, image.may_be_debug} : image;
}
