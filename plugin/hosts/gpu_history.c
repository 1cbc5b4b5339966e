// Which breakpoints have been in GPU code in the latest run. GDB forgets that when the program
// ends.
#include "hosts/gpu_history.h"

#include "base/map.h"
#include "modules/modules.h"
#include "tilescope/session.h"

typedef struct {
    uint64_t run;
    ts_gpu_history history;
} record;

typedef struct {
    int pid;
    uint64_t run;
    ts_map by_number;
} histories;

TS_DEFINE_PART(histories, known, &ts_this_session()->user)

static ts_gpu_history *history_of(int number) {
    ts_arena *memory = &ts_this_session()->user.memory;
    record **place = (record **)ts_map_at(memory, &known()->by_number, &number, sizeof number);
    if (!*place)
        *place = TS_NEW(memory, record, 1);
    if ((*place)->run != known()->run)
        **place = (record){known()->run, TS_HISTORY_UNKNOWN};
    return &(*place)->history;
}

void ts_note_process(int pid, const int *breakpoints, size_t count) {
    if (pid == known()->pid)
        return;
    known()->pid = pid;
    known()->run++;
    for (size_t index = 0; index < count; index++)
        *history_of(breakpoints[index]) = TS_NEVER_ON_GPU;
}

ts_error ts_note_addresses(int breakpoint, const ts_addresses *addresses) {
    ts_gpu_history *history = history_of(breakpoint);
    if (*history == TS_WAS_ON_GPU)
        return NULL;
    const cuda_function *function = NULL;
    *history = TS_HISTORY_UNKNOWN; // Unless every address can be looked up.
    for (size_t index = 0; !function && index < addresses->count; index++)
        TS_TRY(cuda_find_function(addresses->items[index], &function));
    *history = function ? TS_WAS_ON_GPU : TS_NEVER_ON_GPU;
    return NULL;
}

ts_gpu_history ts_gpu_history_of(const ts_request *request, bool is_emulated) {
    // There all code is the host's, and loaded from the start.
    if (is_emulated && !request->is_pending)
        return TS_WAS_ON_GPU;
    return *history_of(request->number);
}
