// Checks the model against the driver. Each call in tests/recordings is made of the model, which
// runs the same kernel, instruction for instruction, and must give the recorded answer.
//
// Three things are the GPU's choice, and are taken from the recording: which SM and slots a tile
// gets, whether the driver has seen a trap by the time that it is asked to suspend, and how soon an
// event arrives. A warp is therefore known by its tile and its position there.
#include "model.h"
#include "unit.h"

#include "code/sass.h"
#include "targets/cuda/driver/linkage.h"

#include <stdio.h>

// The kernel's loops go round three times. Every warp reaches its trap before the GPU has stopped.
enum { REPEATS = 2, STOP_DELAY = 200, MOST_INSTRUCTIONS = 64, FIRST_STOP = 1 };

typedef struct {
    uint32_t tile, position;
} warp_name;

typedef struct {
    const char *name;
    ts_strings lines;
    size_t line;
    uint64_t entry;
    warp_name seen[MODEL_MOST_SMS][CUDA_SM_WARPS]; // In the GPU's own slots.
    bool is_placed[MODEL_MOST_TILES];
    bool is_resumed, has_stepped;
    uint32_t moves, warps_compared;
} replay;

// NOLINTBEGIN(cert-err34-c,cert-env33-c): the recordings and their names are the project's own.
#define MATCHES(count, ...) (sscanf(job->lines.items[job->line], __VA_ARGS__) == (count))

static void expect(const replay *job, const char *what, uint64_t modelled, uint64_t recorded) {
    if (modelled != recorded)
        fail_msg("%s, line %zu: %s\n%s is %#lx in the model, and %#lx on the GPU", job->name,
                 job->line + 1, job->lines.items[job->line], what, modelled, recorded);
}

static ts_strings read_recording(const char *name) {
    FILE *file = popen(ts_format("xz -dc %s.txt.xz", name), "r");
    assert_non_null(file);
    ts_strings lines = {0};
    for (char line[500]; fgets(line, sizeof line, file);)
        *TS_PUSH(ts_scratch, lines) = ts_trim(line, strlen(line));
    assert_int_equal(pclose(file), 0);
    return lines;
}

static uint64_t address_in_model(const replay *job, uint64_t address) {
    return model_address((address - job->entry) / CUDA_INSTRUCTION_SIZE);
}

static model_instruction equivalent_of(const cuda_function *kernel, uint64_t pc) {
    cuda_instruction real = cuda_decode(kernel, pc);
    switch (real.kind) {
    case CUDA_BARRIER:
        return (model_instruction){BARRIER};
    case CUDA_EXIT:
        return (model_instruction){EXIT};
    case CUDA_BRANCH:
        return (model_instruction){real.target == pc ? END : REPEAT,
                                   (real.target - kernel->start) / CUDA_INSTRUCTION_SIZE, REPEATS};
    case CUDA_LOAD:
    case CUDA_STORE:
        return (model_instruction){WORK};
    default:
        return (model_instruction){COMPUTE};
    }
}

static void launch(replay *job) {
    uint64_t code[MOST_INSTRUCTIONS][2] = {0}, address, low, high;
    uint32_t tiles = 0, sms = 0, count = 0;
    for (job->line = 0; job->line < job->lines.count; job->line++) {
        (void)MATCHES(1, "command run %u", &tiles);
        (void)MATCHES(1, "sm_count 0 -> 0 %u", &sms);
        if (!MATCHES(3, "code %lx %lx %lx", &address, &low, &high))
            continue;
        job->entry = job->entry ?: address;
        count = (address - job->entry) / CUDA_INSTRUCTION_SIZE + 1;
        assert_in_range(count, 1, MOST_INSTRUCTIONS);
        code[count - 1][0] = low;
        code[count - 1][1] = high;
    }
    assert_in_range(tiles, 1, MODEL_MOST_TILES);
    assert_in_range(sms, 1, MODEL_MOST_SMS);
    cuda_module module = {.architecture = 90};
    uint64_t end = job->entry + (uint64_t)count * CUDA_INSTRUCTION_SIZE;
    cuda_function kernel = {&module, "ring", job->entry, end, (uint8_t *)code, true};
    model_instruction *program = TS_NEW(ts_scratch, model_instruction, count);
    CUDA_EACH_ADDRESS (pc, kernel.start, kernel.end)
        program[(pc - kernel.start) / CUDA_INSTRUCTION_SIZE] = equivalent_of(&kernel, pc);
    model_start_driver(program, tiles, sms);
    model.stop_delay = STOP_DELAY;
}

// What cuda-gdb did before the recording began.
static void stop_at_first_line(void) {
    cuda.set_breakpoint(0, model_address(FIRST_STOP));
    cuda.resume_device(0);
    cuda.next_event(CUDA_SYNC_QUEUE, &(cuda_event){0});
    cuda.unset_breakpoint(0, model_address(FIRST_STOP));
}

// The model must have the same tiles resident, which shows that they begin in order.
static void place_tile(replay *job, uint32_t tile, uint32_t sm) {
    const model_tile *found = &model.tiles[tile];
    bool is_resident = model_tile_in(found->sm, found->first_slot / MODEL_WARPS) == (int)tile;
    expect(job, "whether the tile is resident", is_resident, true);
    for (uint32_t place = 0; place < MODEL_TILES_PER_SM && found->sm != sm; place++) {
        int other = model_tile_in(sm, place);
        if (!job->is_placed[tile] && (other < 0 || !job->is_placed[other]))
            model_move_tile(tile, sm, place);
    }
    expect(job, "the tile's SM", found->sm, sm);
    job->is_placed[tile] = true;
}

static uint64_t slots_in_model(const replay *job, uint32_t sm, uint64_t slots) {
    uint64_t modelled = 0;
    TS_EACH_BIT (slot, slots) {
        warp_name warp = job->seen[sm][slot];
        modelled |= 1ULL << (model.tiles[warp.tile].first_slot + warp.position);
    }
    return modelled;
}

// Tiles that have yet to be seen may be on any SM. Their warps are compared when they are.
static void compare_warp_count(const replay *job, uint32_t sm, uint64_t recorded) {
    uint64_t valid, count = 0;
    cuda.valid_warps(0, sm, &valid);
    TS_EACH_BIT (slot, valid)
        count += job->is_placed[model_tile_in(sm, slot / MODEL_WARPS)];
    if (count > (uint64_t)__builtin_popcountll(recorded))
        expect(job, "the number of warps", count, __builtin_popcountll(recorded));
}

static void replay_read(replay *job) {
    uint32_t sm, slot, tile, thread;
    uint64_t recorded, modelled;
    if (MATCHES(5, "warp_state 0 %u %u -> 0 grid=%*u tile=%u,0,0 thread=%u,0,0 %*s %*s pc=%lx", &sm,
                &slot, &tile, &thread, &recorded)) {
        place_tile(job, tile, sm);
        job->seen[sm][slot] = (warp_name){tile, thread / TS_LANES};
        const model_warp *warp = &model.tiles[tile].warps[thread / TS_LANES];
        expect(job, "whether it has exited", warp->has_exited, false);
        expect(job, "its instruction", warp->line, model_line(address_in_model(job, recorded)));
        job->warps_compared++;
    } else if (MATCHES(2, "block_index 0 %u %*u -> 0 %u", &sm, &tile)) {
        place_tile(job, tile, sm);
    } else if (MATCHES(2, "valid_warps 0 %u -> 0 %lx", &sm, &recorded)) {
        compare_warp_count(job, sm, recorded);
    } else if (MATCHES(2, "broken_warps 0 %u -> 0 %lx", &sm, &recorded) && !job->has_stepped) {
        // Not after a step, when the driver may still report the trap that it used for an earlier
        // one.
        cuda.broken_warps(0, sm, &modelled);
        expect(job, "the mask of broken warps", modelled, slots_in_model(job, sm, recorded));
    }
}

static void replay_move(replay *job) {
    uint32_t sm, slot, result;
    uint64_t warps, address, stepped;
    if (MATCHES(4, "resume_until 0 %u %lx %lx -> %u", &sm, &warps, &address, &result)) {
        warps = slots_in_model(job, sm, warps);
        address = address_in_model(job, address);
        expect(job, "the result", cuda.resume_until(0, sm, warps, address), result);
        job->has_stepped &= result != CUDA_OK;
    } else if (MATCHES(3, "step_warp 0 %u %u %*u 1 %*x -> 0 %lx", &sm, &slot, &warps)) {
        slot = __builtin_ctzll(slots_in_model(job, sm, 1ULL << slot));
        expect(job, "the result", cuda.step_warp(0, sm, slot, 0, 1, 0, &stepped), CUDA_OK);
        expect(job, "the mask of stepped warps", stepped, slots_in_model(job, sm, warps));
        job->has_stepped = true;
    } else if (MATCHES(1, "resume_device 0 -> %u", &result)) {
        expect(job, "the result", cuda.resume_device(0), result);
        job->is_resumed = true;
        job->has_stepped = false;
    } else {
        return;
    }
    job->moves++;
}

static void replay_event(replay *job) {
    uint32_t result, kind = 0;
    if (MATCHES(1, "suspend_device 0 -> %u", &result)) {
        model.sees_traps_at_once = result == CUDA_ALREADY_SUSPENDED;
        expect(job, "the result", cuda.suspend_device(0), result);
        job->is_resumed = false;
    } else if (MATCHES(1, "next_event 0 -> %u", &result)) {
        (void)MATCHES(1, "next_event 0 -> 0 %u", &kind);
        // The model loads no code, and a running device may not have stopped yet.
        if (result ? job->is_resumed : kind != CUDA_EVENT_SUSPENDED)
            return;
        expect(job, "the result", cuda.next_event(CUDA_SYNC_QUEUE, &(cuda_event){0}), result);
        job->is_resumed = false;
    }
}

static void replay_line(replay *job) {
    const char *line = job->lines.items[job->line];
    uint64_t address;
    if (ts_equal(line, "command break ring"))
        stop_at_first_line();
    else if (ts_equal(line, "# RESULT no error"))
        expect(job, "the number of finished tiles", model_tiles_finished(), model.tile_count);
    else if (MATCHES(1, "set_breakpoint 0 %lx", &address))
        cuda.set_breakpoint(0, address_in_model(job, address));
    else if (MATCHES(1, "unset_breakpoint 0 %lx", &address))
        cuda.unset_breakpoint(0, address_in_model(job, address));
    replay_read(job);
    replay_move(job);
    replay_event(job);
}
// NOLINTEND(cert-err34-c,cert-env33-c)

static size_t count_lines(ts_strings lines, const char *prefix) {
    size_t count = 0;
    TS_EACH (line, lines)
        count += ts_starts_with(*line, prefix);
    return count;
}

static void replay_file(void *name) {
    replay *job = TS_NEW(ts_scratch, replay, 1);
    job->name = name;
    job->lines = read_recording(name);
    launch(job);
    for (job->line = 0; job->line < job->lines.count; job->line++)
        replay_line(job);
    // A line that is no longer understood must not pass for one that agrees.
    assert_true(job->moves && job->warps_compared);
    assert_int_equal(job->warps_compared, count_lines(job->lines, "warp_state"));
    assert_int_equal(job->moves,
                     count_lines(job->lines, "resume_") + count_lines(job->lines, "step_warp"));
    assert_int_equal(count_lines(job->lines, "end"), 1);
}

static void agrees(void **name) {
    assert_true(ts_enter(replay_file, *name));
}

#define RECORDING(name)                                                                            \
    { name, agrees, NULL, NULL, name }

int main(void) {
    const struct CMUnitTest tests[] = {
        RECORDING("warp_calls"), RECORDING("device_calls"),    RECORDING("tile_runs"),
        RECORDING("later_wave"), RECORDING("frozen_continue"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
