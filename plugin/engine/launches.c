#include "engine/launches.h"

#include "engine/places.h"
#include "model/names.h"
#include "modules/modules.h"
#include "tilescope/session.h"

typedef struct {
    bool is_numbered;
    ts_launch_facts facts;
} known_launch;

TS_DEFINE_PART(ts_map, known_launches, &ts_this_stop()->owner)

static known_launch *known(const ts_launch *launch) {
    ts_arena *memory = &ts_this_stop()->owner.memory;
    uint64_t key[] = {launch->id.device, launch->id.grid};
    void **found = ts_map_at(memory, known_launches(), key, sizeof key);
    return *found = *found ?: TS_NEW(memory, known_launch, 1);
}

ts_error ts_number_launch(const ts_tile *tile, ts_launch_number *number) {
    known_launch *launch = known(tile->launch);
    if (!launch->is_numbered) {
        launch->facts.number = TS_UNKNOWN_LAUNCH;
        if (ts_target->launch_number)
            TS_TRY(ts_target->launch_number(tile->launch, &launch->facts.number));
        launch->is_numbered = true;
    }
    *number = launch->facts.number;
    return NULL;
}

static ts_error name_kernel(const ts_tile *tile, const char **name) {
    ts_call_stack calls;
    ts_frames stack;
    TS_TRY(ts_target->call_stack(tile, ts_mask_from(&tile->live, 0), &calls));
    TS_TRY(ts_stack_at(*calls.pc, calls.pc + 1, calls.count - 1, &stack));
    *name = stack.items[stack.count - 1].function ?: "??";
    return NULL;
}

ts_error ts_describe_launch(const ts_tile *tile, ts_launch_facts *facts) {
    known_launch *launch = known(tile->launch);
    if (!launch->facts.kernel)
        TS_TRY(name_kernel(tile, &launch->facts.kernel));
    const cuda_function *on_gpu;
    TS_TRY(cuda_find_function(tile->launch->entry, &on_gpu));
    facts->kernel = launch->facts.kernel;
    facts->symbol = on_gpu ? on_gpu->symbol : NULL;
    return ts_number_launch(tile, &facts->number);
}

const char *ts_launch_text(ts_launch_facts facts) {
    const char *kernel = ts_short_function(facts.kernel, 40);
    if (ts_is_known_launch(facts.number))
        return ts_format("launch %lu of %s", facts.number.first, kernel);
    return ts_format("a launch of %s", kernel);
}

bool ts_launches_may_have(const ts_set *launches, ts_launch_number number) {
    TS_EACH (term, launches->terms) {
        ts_range range = term->axis[0];
        uint64_t from = TS_MAX(number.first, range.first), to = TS_MIN(number.last, range.last);
        uint64_t to_next_member = (range.step - (from - range.first) % range.step) % range.step;
        if (from <= to && to_next_member <= to - from)
            return true;
    }
    return !ts_names_launches(launches);
}

bool ts_names_kernel(const char *name, ts_launch_facts facts) {
    return ts_equal(name, facts.symbol) || ts_names_function(name, ts_function_name(facts.kernel));
}

bool ts_test_launch(const ts_selector *selector, ts_launch_facts facts, const char **remark) {
    ts_launch_number number = facts.number;
    *remark = NULL;
    if (ts_names_launches(&selector->launches) && !ts_is_known_launch(number))
        *remark = number.last == UINT64_MAX
                      ? "The number of this launch is not known, so it may not be a chosen one."
                      : ts_format("This is one of launches %lu-%lu, so it may not be a chosen one.",
                                  number.first, number.last);
    return ts_launches_may_have(&selector->launches, number) &&
           (!selector->kernel_name || ts_names_kernel(selector->kernel_name, facts));
}

ts_error ts_chooses_launch(const ts_selector *selector, const ts_tile *tile, bool *answer,
                           const char **remark) {
    ts_launch_facts facts;
    *answer = true;
    *remark = NULL;
    if (!ts_names_launches(&selector->launches) && !selector->kernel_name)
        return NULL;
    TS_TRY(ts_describe_launch(tile, &facts));
    *answer = ts_test_launch(selector, facts, remark);
    return NULL;
}
