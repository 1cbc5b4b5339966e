// Stands in for cuda-gdb: the host, and the order in which it calls the driver.
#include "model.h"
#include "unit.h"

#include "cmdline/dispatch.h"
#include "commands/breakpoints.h"
#include "commands/list.h"
#include "commands/news.h"
#include "engine/changes.h"
#include "targets/cuda/driver/linkage.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    ts_slot focus;
    uint64_t breakpoints, muted, proxies, inserted; // By line.
    uint64_t handles[64];
    bool is_proxy_stop;
    char output[8192];
} debugger;

// The test's process is also the debugged program, so it gets that program's signals.
static volatile sig_atomic_t last_signal;

// A call of the debugger's, through the wrappers.
#define CALL(name, ...)                                                                            \
    ({                                                                                             \
        bool could_fail = model.may_fail;                                                          \
        model.may_fail = true;                                                                     \
        cuda_result answer = model.debuggers.name(__VA_ARGS__);                                    \
        model.may_fail = could_fail;                                                               \
        answer;                                                                                    \
    })
// cuda-gdb would show the error, and the user would try again.
#define INSIST(...) assert_int_equal(CUDA_INSIST(CALL(__VA_ARGS__)), CUDA_OK)

static void note_signal(int number) {
    last_signal = number;
}

static ts_error state(ts_host_state *into) {
    *into = (ts_host_state){.has_program = true, .has_devices = true, .pid = getpid()};
    return NULL;
}

static ts_error screen(ts_screen *answer) {
    *answer = (ts_screen){0};
    return NULL;
}

static ts_error write_text(const char *text) {
    size_t used = strlen(debugger.output);
    snprintf(debugger.output + used, sizeof debugger.output - used, "%s", text);
    return NULL;
}

static const char *take_output(void) {
    const char *text = ts_keep(ts_scratch, debugger.output);
    *debugger.output = '\0';
    return text;
}

static ts_error succeed(void) {
    return NULL;
}

static ts_error focused(ts_slot *slot, bool *answer) {
    *slot = debugger.focus;
    *answer = true;
    return NULL;
}

static ts_error focus(const ts_slot *slot) {
    debugger.focus = *slot;
    return NULL;
}

static ts_error describe(uint64_t pc, ts_frames *into) {
    *into = (ts_frames){TS_NEW(ts_scratch, ts_frame, 1), 1};
    *into->items = (ts_frame){"kernel", "model.cu", model_line(pc), pc, 0};
    return NULL;
}

static uint64_t pc_of(ts_slot slot) {
    cuda_warp_state warp;
    CUDA_INSIST(cuda.warp_state(CUDA_WARP_OF(slot), &warp));
    return warp.lanes[0].pc;
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    return describe(pc_of(slot), into);
}

static ts_error kernel_number(ts_slot slot, uint32_t *number) {
    *number = slot.device;
    return NULL;
}

static ts_error resolve(const char *location, ts_addresses *addresses) {
    *addresses = (ts_addresses){0};
    for (char *rest = (char *)location; *rest;)
        *TS_PUSH(ts_scratch, *addresses) = model_address(strtoul(rest, &rest, 10));
    return NULL;
}

static ts_error breakpoints(ts_breakpoints *list) {
    *list = (ts_breakpoints){0};
    TS_EACH_BIT (line, debugger.breakpoints)
        *TS_PUSH(ts_scratch, *list) = (ts_breakpoint){(int)line, model_address(line), NULL};
    return NULL;
}

static ts_error requests(ts_requests *list) {
    *list = (ts_requests){0};
    TS_EACH_BIT (line, debugger.breakpoints)
        *TS_PUSH(ts_scratch, *list) =
            (ts_request){(int)line, ts_format("%d", (int)line), .is_enabled = true};
    return NULL;
}

// A breakpoint's number is its line.
static ts_error add_breakpoint(const char *location, int *number, bool *is_pending) {
    *number = (int)strtol(location, NULL, 10);
    *is_pending = false;
    debugger.breakpoints |= 1ULL << *number;
    return NULL;
}

static ts_error decode(const char *location, ts_frames *places) {
    *places = (ts_frames){0};
    return (void)location, NULL;
}

static ts_error program_files(ts_paths *paths) {
    *paths = (ts_paths){0};
    return NULL;
}

static ts_error set_proxies(const ts_paths *locations, const ts_addresses *addresses) {
    assert_int_equal(addresses->count, 0);
    debugger.proxies = 0;
    TS_EACH (location, *locations)
        debugger.proxies |= 1ULL << strtoul(*location, NULL, 10);
    return NULL;
}

static ts_error count_hit(int number, bool *stops) {
    *stops = !(model.false_conditions >> number & 1);
    return NULL;
}

static ts_error run_commands(int number, bool *goes_on) {
    *goes_on = false;
    return (void)number, NULL;
}

static ts_error mute_breakpoints(uint64_t address, bool *answer) {
    debugger.muted = address ? debugger.breakpoints & 1ULL << model_line(address) : 0;
    *answer = debugger.muted;
    return NULL;
}

static ts_error step_quietly(void) {
    uint64_t stepped;
    return CALL(step_warp, CUDA_LANE_OF(debugger.focus), 1, 0, &stepped) ? ts_errorf("No step.")
                                                                         : NULL;
}

static ts_error announce(bool quietly, bool moved) {
    return (void)quietly, (void)moved, NULL;
}

static const ts_host_ops host = {.state = state,
                                 .screen = screen,
                                 .write = write_text,
                                 .notice = write_text,
                                 .check_interrupt = succeed,
                                 .focused = focused,
                                 .focus = focus,
                                 .kernel_number = kernel_number,
                                 .restore_focus = succeed,
                                 .breakpoints = breakpoints,
                                 .requests = requests,
                                 .add_breakpoint = add_breakpoint,
                                 .set_proxies = set_proxies,
                                 .count_hit = count_hit,
                                 .run_commands = run_commands,
                                 .mute_breakpoints = mute_breakpoints,
                                 .step_quietly = step_quietly,
                                 .announce = announce};
static const ts_symbols_ops symbols = {.frames = frames,
                                       .describe = describe,
                                       .resolve = resolve,
                                       .decode = decode,
                                       .program_files = program_files};

void model_launch(const model_instruction *program, uint32_t tiles) {
    ts_host = &host;
    ts_symbols = &symbols;
    memset(&debugger, 0, sizeof debugger);
    ts_notify(TS_PROGRAM_GONE);
    signal(SIGINT, note_signal);
    signal(SIGURG, note_signal);
    model_assemble(program);
    model_start_driver(program, tiles, MODEL_SMS);
    ts_notify(TS_CODE_CHANGED);
}

typedef struct {
    const char *name, *arguments;
    bool has_finished;
} typed_command;

static void run_command(void *context) {
    typed_command *command = context;
    model.may_fail = true;
    ts_error error = ts_run_command(ts_command_named(command->name), command->arguments);
    if (error)
        snprintf(debugger.output, sizeof debugger.output, "%s", error->message);
    command->has_finished = true;
}

static void enter_command(void *command) {
    ts_enter(run_command, command);
    model.may_fail = false;
}

const char *model_command(const char *name, const char *arguments) {
    typed_command command = {name, arguments};
    ts_enter_for_user(enter_command, &command);
    const char *output = take_output();
    return command.has_finished ? output : "out of memory";
}

void model_break(uint32_t line) {
    debugger.breakpoints ^= 1ULL << line;
    ts_notify(TS_BREAKPOINTS_CHANGED);
}

static const char *announce_stop(const char *reason) {
    TS_EACH_BIT (line, debugger.inserted)
        if (model.uses_handles)
            INSIST(remove_breakpoint, debugger.handles[line]);
        else
            INSIST(unset_breakpoint, 0, model_address(line));
    debugger.inserted = 0;
    assert_int_equal(model.planted, 0);
    write_text(reason);
    if (debugger.is_proxy_stop)
        assert_ok(ts_announce_proxy_stop());
    debugger.is_proxy_stop = false;
    ts_count_stop();
    ts_stop_news news;
    assert_ok(ts_after_stop(&news) ?: ts_tell_news(&news));
    assert_ok(ts_report_matches());
    return take_output();
}

static bool focus_is_on_breakpoint(void) {
    uint64_t warps;
    cuda.valid_warps(0, debugger.focus.sm, &warps);
    return warps >> debugger.focus.warp & 1 &&
           (debugger.breakpoints & ~debugger.muted) >> model_line(pc_of(debugger.focus)) & 1;
}

const char *model_step(uint32_t instructions) {
    last_signal = 0;
    while (instructions-- && !last_signal)
        assert_ok(step_quietly() ? step_quietly() : NULL);
    return announce_stop(last_signal ? "SIGINT" : "");
}

static bool stops_at(int line) {
    uint64_t handle;
    if (model.uses_handles) {
        model.debuggers.warp_hit_breakpoint(CUDA_WARP_OF(debugger.focus), &handle);
        assert_int_equal(handle, debugger.handles[line]);
    }
    bool stops = ts_tile_breakpoint_numbered(line) ? ts_should_stop(line)
                                                   : !(model.false_conditions >> line & 1);
    bool proxy_stops = debugger.proxies >> line & 1 && ts_should_proxy_stop(&(ts_numbers){0});
    debugger.is_proxy_stop = proxy_stops && !stops;
    return stops || proxy_stops;
}

// Focuses a warp that has hit a breakpoint, and lets a tile breakpoint decide whether to stop.
static const char *judge_hit(void) {
    for (uint32_t sm = 0; sm < MODEL_SMS; sm++) {
        uint64_t broken;
        cuda.broken_warps(0, sm, &broken);
        TS_EACH_BIT (warp, broken) {
            debugger.focus = (ts_slot){0, sm, warp, 0};
            int line = (int)model_line(pc_of(debugger.focus));
            if (debugger.breakpoints >> line & 1)
                return stops_at(line) ? "breakpoint" : NULL;
        }
    }
    return "SIGTRAP";
}

// NULL when the debugger resumes the program again by itself.
static const char *wait_for_stop(void) {
    for (int waited = 0; model_tiles_finished() < model.tile_count; waited++, usleep(200)) {
        cuda_event event = {0};
        bool was_woken = last_signal && !CALL(next_event, CUDA_ASYNC_QUEUE, &event);
        if (!was_woken && !CALL(next_event, CUDA_SYNC_QUEUE, &event))
            CALL(acknowledge_events);
        if (event.kind == CUDA_EVENT_SUSPENDED)
            return event.faulted_devices ? "fault" : judge_hit();
        if (last_signal == SIGINT) {
            CALL(suspend_device, 0);
            return "SIGINT";
        }
        if (waited == 100000)
            fail_msg("the prompt never came back");
    }
    CALL(suspend_device, 0);
    return "exited";
}

static void insert_breakpoints(void) {
    TS_EACH_BIT (line, debugger.breakpoints & ~debugger.muted & ~debugger.inserted) {
        if (model.uses_handles)
            INSIST(insert_breakpoint, 0, model_address(line), &debugger.handles[line]);
        else
            INSIST(set_breakpoint, 0, model_address(line));
        debugger.inserted |= 1ULL << line;
    }
}

const char *model_continue(void) {
    const char *reason = NULL;
    while (!reason) {
        last_signal = 0;
        if (focus_is_on_breakpoint()) {
            assert_ok(step_quietly());
            if (focus_is_on_breakpoint())
                return announce_stop("breakpoint again");
        }
        insert_breakpoints();
        if (model.uses_handles)
            INSIST(resume_all);
        else
            INSIST(resume_device, 0);
        reason = wait_for_stop();
    }
    return announce_stop(reason);
}
