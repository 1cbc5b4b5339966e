#include "agent/frames.h"

#include "agent/debugger.h"
#include "agent/table.h"

#include <string.h>

pthread_mutex_t agent_frames = PTHREAD_MUTEX_INITIALIZER;

uint32_t agent_store_name(const char *name) {
    static agent_table names; // By their hashes.
    static size_t used = 1;
    size_t size = strlen(name) + 1;
    uint64_t key = ts_agent_hash(TS_AGENT_EMPTY_HASH, name, size) | 1;
    const char *stored = agent_find(&names, key);
    if (!stored && size < sizeof shared->frame_names - used) {
        stored = memcpy(shared->frame_names + used, name, size);
        agent_put(&names, key, (void *)stored);
        used += size;
    }
    return stored ? stored - shared->frame_names : 0;
}

uint32_t agent_store_frames(const ts_agent_frame *frames, size_t count) {
    static size_t used = 1;
    if (!count || count >= TS_AGENT_FRAMES - used)
        return 0;
    memcpy(shared->frames + used, frames, count * sizeof *frames);
    used += count + 1;
    return used - count - 1;
}
