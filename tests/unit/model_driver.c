// Stands in for linkage.c, and for the driver behind it.
#include "model.h"
#include "unit.h"

#include "targets/cuda/driver/linkage.h"

#include <signal.h>

enum { NO_TILE = -1, FOR_EVER = 1000000 };

struct model_state model;
cuda_api cuda;

static int residents[MODEL_MOST_SMS][MODEL_TILES_PER_SM];
static uint32_t next_tile, faulted_sm, stop_event;
static uint64_t with_handles; // By line.

static uint32_t slot_count(void) {
    return MODEL_TILES_PER_SM * model.tile_warps;
}

static model_warp *warp_in(uint32_t sm, uint32_t slot) {
    int tile = residents[sm][slot / model.tile_warps];
    model_warp *warp = tile == NO_TILE ? NULL : &model.tiles[tile].warps[slot % model.tile_warps];
    return warp && !warp->has_exited ? warp : NULL;
}

static uint32_t live_warps(const model_tile *tile) {
    uint32_t count = 0;
    for (const model_warp *warp = tile->warps; warp < tile->warps + model.tile_warps; warp++)
        count += !warp->has_exited;
    return count;
}

uint32_t model_tiles_finished(void) {
    uint32_t count = 0;
    for (uint32_t tile = 0; tile < model.tile_count; tile++)
        count += !live_warps(&model.tiles[tile]);
    return count;
}

static void put(int tile, uint32_t sm, uint32_t place) {
    residents[sm][place] = tile;
    if (tile == NO_TILE)
        return;
    model.tiles[tile].has_begun = true;
    model.tiles[tile].sm = sm;
    model.tiles[tile].first_slot = place * model.tile_warps;
}

static void admit(uint32_t sm, uint32_t place) {
    put(next_tile < model.tile_count ? (int)next_tile++ : NO_TILE, sm, place);
}

void model_move_tile(uint32_t tile, uint32_t sm, uint32_t place) {
    put(residents[sm][place], model.tiles[tile].sm,
        model.tiles[tile].first_slot / model.tile_warps);
    put((int)tile, sm, place);
}

void model_reshape(uint32_t tile_warps, uint32_t cluster_tiles) {
    assert_true(model.tile_count <= next_tile && tile_warps <= MODEL_MOST_WARPS);
    for (model_tile *tile = model.tiles; tile < model.tiles + model.tile_count; tile++)
        tile->first_slot = tile->first_slot / model.tile_warps * tile_warps;
    model.tile_warps = tile_warps;
    model.cluster_tiles = cluster_tiles;
}

int model_tile_in(uint32_t sm, uint32_t place) {
    return residents[sm][place];
}

bool model_fails(uint32_t *countdown) {
    return model.may_fail && *countdown && !--*countdown;
}

static bool branches(const model_instruction *instruction, model_warp *warp, uint32_t tile,
                     uint32_t slot) {
    switch (instruction->operation) {
    case REPEAT:
        if (warp->rounds++ - warp->earlier_rounds < instruction->count)
            return true;
        warp->earlier_rounds = warp->rounds;
        return false;
    case UNTIL_FLAG:
        return !model.flag;
    case IF_TILE:
        return tile == instruction->count;
    case IF_WARP:
        return slot % model.tile_warps == instruction->count;
    case RETRY:
        return !warp->has_passed;
    case JUMP:
        return true;
    default:
        return instruction->operation == IF_FIRST_WARP && slot % model.tile_warps == 0;
    }
}

// Runs one instruction. A tile that takes the place of one that exits joins `running`.
static void execute(uint32_t sm, uint32_t slot, uint64_t *running) {
    int *place = &residents[sm][slot / model.tile_warps];
    model_tile *tile = &model.tiles[*place];
    model_warp *warp = warp_in(sm, slot);
    const model_instruction *instruction = &model.program[warp->line];
    warp->has_jumped = branches(instruction, warp, *place, slot);
    warp->line = warp->has_jumped ? instruction->target : warp->line + 1;
    warp->has_hit = warp->has_waited = warp->is_shut_out = false;
    warp->work += instruction->operation == WORK;
    warp->has_exited = instruction->operation == EXIT;
    model.flag |= instruction->operation == RAISE_FLAG;
    if (instruction->operation == FAULT) {
        model.has_faulted = true;
        faulted_sm = sm;
    }
    model_synchronise(*place, warp, instruction);
    if (!live_warps(tile)) {
        admit(sm, slot / model.tile_warps);
        *running |= ((1ULL << model.tile_warps) - 1) << (slot - slot % model.tile_warps);
    }
}

static bool is_stalled(uint32_t sm, uint32_t slot) {
    const model_warp *warp = warp_in(sm, slot);
    return (warp->is_waiting && model.program[warp->line].operation != COMPUTE) ||
           model_waits_for_cluster(residents[sm][slot / model.tile_warps], warp);
}

typedef enum { IDLE, MOVED, STOPPED } activity;

// Gives each running warp one turn.
static activity tick(uint32_t sm, uint64_t *running, uint64_t until) {
    activity result = IDLE;
    TS_EACH_BIT (slot, *running) {
        model_warp *warp = slot < slot_count() ? warp_in(sm, slot) : NULL;
        if (!warp || warp->is_broken)
            continue;
        if (is_stalled(sm, slot)) {
            warp->is_shut_out = !warp->is_waiting;
            continue;
        }
        bool on_breakpoint =
            model.planted >> warp->line & 1 || model.program[warp->line].operation == TRAP;
        if (!warp->has_hit && (on_breakpoint || model_address(warp->line) == until)) {
            warp->has_hit = on_breakpoint;
            warp->is_broken = true;
            result = STOPPED;
        } else {
            execute(sm, slot, running);
            result = TS_MAX(result, model.has_faulted ? STOPPED : MOVED);
        }
    }
    return result;
}

static void clear_broken(void) {
    for (uint32_t tile = 0; tile < model.tile_count; tile++)
        for (uint32_t warp = 0; warp < model.tile_warps; warp++)
            model.tiles[tile].warps[warp].is_broken = false;
}

static void note_waiters(void) {
    for (uint32_t tile = 0; tile < model.tile_count; tile++)
        for (uint32_t warp = 0; warp < model.tile_warps; warp++)
            model.tiles[tile].warps[warp].has_waited |= model.tiles[tile].warps[warp].is_waiting;
}

// The driver takes a warp that has jumped to just past a breakpoint for one that has hit it.
static void move_back(uint32_t sm, uint64_t running, uint64_t breakpoints) {
    TS_EACH_BIT (slot, running) {
        model_warp *warp = slot < slot_count() ? warp_in(sm, slot) : NULL;
        if (warp && warp->has_jumped && !warp->is_broken && breakpoints << 1 >> warp->line & 1) {
            warp->line--;
            warp->has_jumped = false;
        }
    }
}

static uint64_t tile_slots(uint32_t sm, uint32_t slot) {
    uint64_t slots = 0;
    for (uint32_t each = 0; each < slot_count(); each++)
        slots |= (uint64_t)(each / model.tile_warps == slot / model.tile_warps && warp_in(sm, each))
                 << each;
    return slots;
}

#define MAY_FAIL                                                                                   \
    if (model_fails(&model.failing_call))                                                          \
    return CUDA_BAD_ACCESS

// The parameters are the API's, and the model has one device and warps whose lanes agree.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static cuda_result resume_until(CUDA_SM, uint64_t warps, uint64_t pc) {
    MAY_FAIL;
    TS_EACH_BIT (slot, warps) {
        assert_non_null(warp_in(sm, slot));
        const model_warp *warp = warp_in(sm, slot);
        if (warp->has_waited ||
            (model.refuses_shut_out && warp->is_shut_out && is_stalled(sm, slot)))
            return CUDA_RESUME_NOT_POSSIBLE;
    }
    clear_broken();
    activity last;
    for (uint32_t turns = 0; (last = tick(sm, &warps, pc)) == MOVED; turns++)
        if (turns == FOR_EVER)
            fail_msg("resume_until would never return");
    model.stalled_runs += last == IDLE;
    for (uint32_t turns = 0; turns < model.stop_delay; turns++)
        tick(sm, &warps, pc);
    move_back(sm, warps, model.planted | 1ULL << model_line(pc));
    note_waiters();
    model_advance_copies();
    if (++model.runs == model.interrupt_after)
        raise(SIGINT);
    return CUDA_OK;
}

static cuda_result resume_device(uint32_t device) {
    MAY_FAIL;
    model.resumptions++;
    clear_broken();
    activity busiest = MOVED;
    for (uint32_t turns = 0; busiest == MOVED && turns < FOR_EVER; turns++) {
        busiest = IDLE;
        model_advance_copies();
        for (uint32_t sm = 0; sm < model.sm_count; sm++) {
            activity result = tick(sm, &(uint64_t){UINT64_MAX}, 0);
            busiest = TS_MAX(busiest, result);
        }
    }
    stop_event = busiest == STOPPED;
    for (uint32_t turns = 0; turns < model.stop_delay; turns++)
        for (uint32_t sm = 0; sm < model.sm_count; sm++)
            tick(sm, &(uint64_t){UINT64_MAX}, 0);
    note_waiters();
    return CUDA_OK;
}

// To get one warp over a barrier, the driver runs the rest of its tile there.
static cuda_result step_warp(CUDA_LANE, uint32_t steps, uint32_t flags, uint64_t *stepped) {
    MAY_FAIL;
    clear_broken();
    uint64_t running = 0, siblings = tile_slots(sm, warp) & ~(1ULL << warp);
    const model_warp *stepping = warp_in(sm, warp);
    if (!stepping->is_waiting)
        execute(sm, warp, &running);
    *stepped = 1ULL << warp | (stepping->is_waiting ? siblings : 0);
    while (stepping->is_waiting && tick(sm, &siblings, 0) == MOVED)
        continue;
    return CUDA_OK;
}

static cuda_result suspend_device(uint32_t device) {
    MAY_FAIL;
    if (stop_event && model.sees_traps_at_once)
        return CUDA_ALREADY_SUSPENDED;
    stop_event = false;
    return CUDA_OK;
}

static cuda_result set_breakpoint(uint32_t device, uint64_t address) {
    MAY_FAIL;
    model.planted |= 1ULL << model_line(address);
    return CUDA_OK;
}

static cuda_result unset_breakpoint(uint32_t device, uint64_t address) {
    MAY_FAIL;
    // Tilescope lifts its trap at the entry between two rounds.
    if (address == model_address(0) && model.interrupt_at_stop &&
        model.resumptions == model.interrupt_at_stop) {
        model.interrupt_at_stop = 0;
        raise(SIGINT);
    }
    model.planted &= ~(1ULL << model_line(address));
    return CUDA_OK;
}

// A breakpoint's handle is its line, plus 1.
static cuda_result insert_breakpoint(uint32_t device, uint64_t address, uint64_t *handle) {
    *handle = model_line(address) + 1;
    with_handles |= 1ULL << model_line(address);
    return set_breakpoint(device, address);
}

static cuda_result remove_breakpoint(uint64_t handle) {
    assert_in_range(handle, 1, 64);
    with_handles &= ~(1ULL << (handle - 1));
    return unset_breakpoint(0, model_address(handle - 1));
}

static cuda_result is_breakpoint_enabled(uint64_t handle, uint32_t *is_enabled) {
    MAY_FAIL;
    *is_enabled = handle <= 64 && with_handles >> (handle - 1) & 1;
    return CUDA_OK;
}

static cuda_result warp_hit_breakpoint(CUDA_WARP, uint64_t *handle) {
    MAY_FAIL;
    uint32_t line = warp_in(sm, warp)->line;
    *handle = with_handles >> line & 1 ? line + 1 : CUDA_HANDLE_BY_ADDRESS;
    return CUDA_OK;
}

static cuda_result resume_all(void) {
    return resume_device(0);
}

static cuda_result next_event(uint32_t queue, cuda_event *event) {
    MAY_FAIL;
    model.vain_polls += queue == CUDA_SYNC_QUEUE && !stop_event;
    if (queue != CUDA_SYNC_QUEUE || !stop_event)
        return CUDA_NO_EVENT;
    stop_event = false;
    *event = (cuda_event){CUDA_EVENT_SUSPENDED, !model.has_faulted, model.has_faulted};
    return CUDA_OK;
}

static cuda_result acknowledge_events(void) {
    MAY_FAIL;
    return CUDA_OK;
}

static cuda_result device_count(uint32_t *count) {
    MAY_FAIL;
    *count = 1;
    return CUDA_OK;
}

static cuda_result sm_count(uint32_t device, uint32_t *count) {
    MAY_FAIL;
    *count = model.sm_count;
    return CUDA_OK;
}

static uint64_t slots_of(uint32_t sm, bool only_broken) {
    uint64_t slots = 0;
    for (uint32_t slot = 0; slot < slot_count(); slot++)
        if (warp_in(sm, slot) && (!only_broken || warp_in(sm, slot)->is_broken))
            slots |= 1ULL << slot;
    return slots;
}

static cuda_result valid_warps(CUDA_SM, uint64_t *warps) {
    MAY_FAIL;
    *warps = slots_of(sm, false);
    return CUDA_OK;
}

static cuda_result broken_warps(CUDA_SM, uint64_t *warps) {
    MAY_FAIL;
    *warps = slots_of(sm, true);
    return CUDA_OK;
}

static cuda_result warp_state(CUDA_WARP, cuda_warp_state *state) {
    MAY_FAIL;
    uint32_t line = warp_in(sm, warp)->line;
    *state = (cuda_warp_state){.grid_id = 1,
                               .block = {residents[sm][warp / model.tile_warps]},
                               .valid = UINT32_MAX,
                               .active = UINT32_MAX,
                               .has_error_pc = line && model.program[line - 1].operation == FAULT};
    for (uint32_t lane = 0; lane < TS_LANES; lane++) {
        state->lanes[lane].pc = model_address(line);
        state->lanes[lane].thread.x = warp % model.tile_warps * TS_LANES + lane;
    }
    return CUDA_OK;
}

static cuda_result block_index(CUDA_WARP, ts_dim3 *index) {
    MAY_FAIL;
    *index = (ts_dim3){residents[sm][warp / model.tile_warps]};
    return CUDA_OK;
}

static cuda_result grid_id(CUDA_WARP, uint64_t *grid) {
    MAY_FAIL;
    *grid = 1;
    return CUDA_OK;
}

static cuda_result grid_info(uint32_t device, uint64_t grid, cuda_grid_info *info) {
    MAY_FAIL;
    *info = (cuda_grid_info){.entry = model_address(0),
                             .grid = {model.tile_count, 1, 1},
                             .block = {model.tile_warps * TS_LANES, 1, 1}};
    if (model.cluster_tiles > 1)
        info->cluster = (ts_dim3){model.cluster_tiles, 1, 1};
    return CUDA_OK;
}

static cuda_result warp_resources(CUDA_WARP, cuda_warp_resources *resources) {
    MAY_FAIL;
    *resources = (cuda_warp_resources){.registers = 2};
    return CUDA_OK;
}

static cuda_result read_registers(CUDA_LANE, uint32_t first, CUDA_WORDS) {
    MAY_FAIL;
    into[0] = model.has_uniform_counters ? 0 : warp_in(sm, warp)->work;
    into[1] = model.has_uniform_counters ? 0 : warp_in(sm, warp)->rounds;
    return CUDA_OK;
}

static cuda_result read_uniform_registers(CUDA_WARP, uint32_t first, CUDA_WORDS) {
    MAY_FAIL;
    into[0] = model.has_uniform_counters ? warp_in(sm, warp)->work : 0;
    into[1] = model.has_uniform_counters ? warp_in(sm, warp)->rounds : 0;
    return CUDA_OK;
}

static cuda_result sm_exception(CUDA_SM, uint32_t *exception, uint64_t *pc, bool *has_pc) {
    MAY_FAIL;
    *exception = model.has_faulted && sm == faulted_sm;
    *has_pc = false;
    return CUDA_OK;
}

// NOLINTEND(misc-unused-parameters)

void model_start_driver(const model_instruction *program, uint32_t tiles, uint32_t sms) {
    cuda = (cuda_api){.resume_until = resume_until,
                      .resume_device = resume_device,
                      .step_warp = step_warp,
                      .suspend_device = suspend_device,
                      .set_breakpoint = set_breakpoint,
                      .unset_breakpoint = unset_breakpoint,
                      .insert_breakpoint = insert_breakpoint,
                      .remove_breakpoint = remove_breakpoint,
                      .is_breakpoint_enabled = is_breakpoint_enabled,
                      .warp_hit_breakpoint = warp_hit_breakpoint,
                      .resume_all = resume_all,
                      .next_event = next_event,
                      .acknowledge_events = acknowledge_events,
                      .device_count = device_count,
                      .sm_count = sm_count,
                      .valid_warps = valid_warps,
                      .broken_warps = broken_warps,
                      .warp_state = warp_state,
                      .block_index = block_index,
                      .grid_id = grid_id,
                      .grid_info = grid_info,
                      .warp_resources = warp_resources,
                      .read_registers = read_registers,
                      .read_uniform_registers = read_uniform_registers,
                      .sm_exception = sm_exception};
    model = (struct model_state){.program = program,
                                 .tile_count = tiles,
                                 .sm_count = sms,
                                 .tile_warps = MODEL_WARPS,
                                 .cluster_tiles = 1,
                                 .debuggers = cuda};
    with_handles = next_tile = stop_event = 0;
    for (uint32_t place = 0; place < MODEL_TILES_PER_SM; place++)
        for (uint32_t sm = 0; sm < model.sm_count; sm++)
            admit(sm, place);
}

ts_error cuda_link(void) {
    return NULL;
}

void cuda_follow_readings(void) {}

void cuda_wrap(const cuda_api *wrappers) {
#define REPLACE(position, name, ...) model.debuggers.name = wrappers->name ?: cuda.name;
    CUDA_WHOLE_API(REPLACE)
}
