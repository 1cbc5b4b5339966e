// Stands in for the agent's link to the debugger, and lets a test see what that would be shown.
#include "agent/compiled.h"
#include "agent/debugger.h"
#include "agent/hooks.h"

pthread_mutex_t agent_tables = PTHREAD_MUTEX_INITIALIZER;

bool agent_begin_work(void) {
    return true;
}

void agent_end_work(__attribute__((unused)) const bool *is_at_work) {}

void agent_lose_count(__attribute__((unused)) const char *cause) {}

pthread_mutex_t *agent_take(pthread_mutex_t *lock) {
    pthread_mutex_lock(lock);
    return lock;
}

void agent_release(pthread_mutex_t **lock) {
    pthread_mutex_unlock(*lock);
}

AGENT_EXPORT size_t shown_for(const void *cubin, const void **bytes) {
    agent_image image = agent_with_ptx(agent_examine_image(cubin, SIZE_MAX));
    *bytes = image.bytes;
    return image.size;
}
