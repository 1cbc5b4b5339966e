#include "targets/cuda/gates/rules.h"

#include "targets/cuda/gates/launch_numbers.h"
#include "targets/cuda/gates/marks.h"
#include "tilescope/session.h"

typedef struct {
    int number;
    ts_launch_id skipped;
    uint32_t skipped_until;
} slot_state;

typedef struct {
    slot_state slots[TS_GATE_SLOTS];
} slot_states;

TS_DEFINE_PART(slot_states, states, &ts_this_session()->process)

cuda_launch_window cuda_window_for(const ts_gate_request *request, const char *kernel) {
    if (request->kernel && !ts_gates->names_kernel(request->kernel, kernel))
        return (cuda_launch_window){CUDA_NONE_WANTED, .has_others = true};
    if (!request->launches.given)
        return (cuda_launch_window){CUDA_WANTED_NOW};
    cuda_wanted_launches wanted = cuda_find_wanted_launches(kernel, &request->launches);
    if (wanted.may_be_running)
        return (cuda_launch_window){CUDA_WANTED_NOW, 0, wanted.has_others};
    return (cuda_launch_window){wanted.next_queued ? CUDA_WANTED_QUEUED : CUDA_NONE_WANTED,
                                wanted.next_queued, wanted.has_others};
}

cuda_launch_window cuda_join_windows(cuda_launch_window a, cuda_launch_window b) {
    a.has_others = b.has_others = a.has_others || b.has_others;
    if (a.state != b.state)
        return a.state > b.state ? a : b;
    return a.from_sequence < b.from_sequence ? a : b;
}

static bool is_plain(const ts_set *set) {
    return set->given && !set->all && !set->flagged && !set->frozen && set->terms.count;
}

bool cuda_names_tiles(const ts_gate_request *request) {
    return is_plain(&request->tiles);
}

ts_error cuda_may_want_launch(const ts_gate_request *request, const ts_launch *launch,
                              bool *answer) {
    ts_launch_number number = TS_UNKNOWN_LAUNCH;
    if (request->launches.given)
        TS_TRY(cuda_launch_number(launch, &number));
    *answer = number.first != number.last ||
              ts_set_has(&request->launches, number.first, (ts_dim3){UINT32_MAX, 1, 1});
    return NULL;
}

ts_error cuda_skip_unwanted_launch(const ts_gate_requests *requests, const ts_launch *launch) {
    TS_EACH (request, *requests) {
        bool is_wanted;
        TS_TRY(cuda_may_want_launch(request, launch, &is_wanted));
        int slot = cuda_slot_of(requests, request->number);
        if (!is_wanted && slot >= 0)
            states()->slots[slot] =
                (slot_state){request->number, launch->id, cuda_latest_sequence()};
    }
    return NULL;
}

// The linear indices that a set may hold, in a grid of any shape.
static ts_gate_span span_of(const ts_set *set) {
    ts_gate_span span = {0};
    if (!is_plain(set))
        cuda_widen_span(&span, 0, UINT64_MAX);
    TS_EACH (term, set->terms)
        if (term->is_box && (term->axis[1].last || term->axis[2].last))
            cuda_widen_span(&span, 0, UINT64_MAX);
        else
            cuda_widen_span(&span, term->axis[0].first, term->axis[0].last);
    return span;
}

static void convert_set(const ts_set *set, ts_gate_set *converted) {
    if (!is_plain(set))
        return;
    if (set->terms.count > TS_GATE_TERMS) {
        ts_gate_span span = span_of(set);
        converted->count = 1;
        converted->terms[0] = (ts_gate_term){false, {{span.low, span.low + span.size - 1, 1}}};
        return;
    }
    TS_EACH (term, set->terms) {
        ts_gate_term *own = &converted->terms[converted->count++];
        own->is_box = term->is_box;
        for (int axis = 0; axis < 3; axis++) {
            own->axis[axis].first = term->axis[axis].first;
            own->axis[axis].last = term->axis[axis].last;
            own->axis[axis].step = term->axis[axis].step ?: 1;
        }
    }
}

static void arm_kind(cuda_steering *steering, const ts_gate_request *request, uint32_t slot) {
    static const uint32_t switches[] = {
        [TS_GATE_BREAK] = TS_ARMED_LINES,  [TS_GATE_TRACE] = TS_ARMED_LINES,
        [TS_GATE_WRITE] = TS_ARMED_WRITES, [TS_GATE_READ] = TS_ARMED_READS,
        [TS_GATE_NAN] = TS_ARMED_NANS,     [TS_GATE_INFINITY] = TS_ARMED_INFINITIES,
    };
    ts_gate_control *control = steering->control;
    steering->switches.armed |= switches[request->kind];
    control->nan_slots |= (uint32_t)(request->kind == TS_GATE_NAN) << slot;
    control->infinity_slots |= (uint32_t)(request->kind == TS_GATE_INFINITY) << slot;
    if (request->kind == TS_GATE_WRITE || request->kind == TS_GATE_READ) {
        bool is_shared = request->space == TS_SHARED;
        control->rules[slot].is_shared = is_shared;
        control->rules[slot].bytes = (ts_gate_span){request->address, request->size};
        cuda_widen_span(is_shared ? &steering->switches.shared : &steering->switches.global,
                        request->address, request->address + request->size - 1);
    } else if (switches[request->kind] == TS_ARMED_LINES) {
        ts_gate_span tiles = span_of(&request->tiles);
        cuda_widen_span(&steering->switches.tiles, tiles.low, tiles.low + tiles.size - 1);
    }
}

static void add_rule(cuda_steering *steering, const ts_gate_request *request, uint32_t slot) {
    ts_gate_rule *rule = &steering->control->rules[slot];
    slot_state *state = &states()->slots[slot];
    if (state->number != request->number)
        *state = (slot_state){request->number};
    if (state->skipped.device == steering->instance.device) {
        rule->skipped_grid = state->skipped.grid;
        rule->skipped_until = state->skipped_until;
    }
    rule->from_sequence = UINT32_MAX;
    convert_set(&request->tiles, &rule->tiles);
    bool is_compiled = steering->build->compiled_for[slot] == request->number;
    steering->control->compiled |= (uint32_t)is_compiled << slot;
    // The rest of a chosen tile would run on, and often exit, before the GPU had stopped.
    if (request->kind != TS_GATE_BREAK || !cuda_names_tiles(request))
        convert_set(&request->threads, &rule->threads);
    arm_kind(steering, request, slot);
}

void cuda_arm_site(cuda_steering *steering, const ts_gate_request *request, uint32_t slot,
                   uint32_t site, cuda_launch_window window) {
    if (window.state == CUDA_NONE_WANTED)
        return;
    if (!(steering->ruled_slots >> slot & 1))
        add_rule(steering, request, slot);
    steering->ruled_slots |= 1U << slot;
    steering->control->sites[site] |= 1U << slot;
    uint32_t *from = &steering->control->rules[slot].from_sequence;
    *from = TS_MIN(*from, window.from_sequence);
}

const ts_site_code *cuda_code_at(const cuda_steering *steering, uint32_t site, int number) {
    TS_EACH (code, steering->build->module.sites.items[site].code)
        if (steering->build->compiled_for[code->slot] == number)
            return code;
    return NULL;
}

int cuda_request_in(uint32_t slot) {
    return states()->slots[slot].number;
}
