// The engine's part of catches, against a target that has one tile and a few bytes of memory.
#include "unit.h"

#include "engine/changed_bytes.h"
#include "expr/places.h"
#include "gates/accesses.h"
#include "model/names.h"
#include "render/catches.h"
#include "tilescope/session.h"

enum { BASE = 0x70000000, PC = 0x1000, IN_HEADER = 0x2000, NO_LINE = 0x3000 };

static struct {
    int32_t memory[16];
    ts_access accesses[TS_LANES]; // By thread. Those with a size are caught.
    ts_launch_number launch;
    int number; // Of the one catch that exists.
    ts_mask noted;
    bool is_in_atomic; // Two calls deep, as with -G.
} fake;

static const ts_launch LAUNCH = {{0, 1}, {8, 1, 1}, {TS_LANES, 1, 1}, 1};
static ts_warp warp;
static const ts_tile TILE = {&LAUNCH, 3, .live = {{~0U}}, .active = {{~0U}}, .warps = {&warp}};

// NOLINTNEXTLINE(bugprone-reserved-identifier)
ts_access __wrap_ts_access_of(const ts_site *site, const ts_gate_record *record) {
    return (void)site, fake.accesses[record->thread];
}

static ts_error caught(ts_caught_threads *threads) {
    static const ts_site sites[] = {{TS_SITE_WRITE, .file = "k.cu", .line = 9},
                                    {TS_SITE_READ, .file = "k.cu", .line = 8},
                                    {TS_SITE_WRITE}};
    *threads = (ts_caught_threads){0};
    for (uint32_t thread = 0; thread < TS_LANES; thread++)
        if (fake.accesses[thread].size)
            *TS_PUSH(ts_scratch, *threads) = (ts_caught_thread){
                fake.number, &TILE, thread,
                &sites[fake.is_in_atomic ? 2 : fake.accesses[thread].effect == TS_ACCESS_READ],
                ts_copy(ts_scratch, &(ts_gate_record){.thread = thread}, sizeof(ts_gate_record))};
    return NULL;
}

static ts_error read_memory(ts_slot slot, ts_space space, uint64_t address, void *into,
                            uint32_t size) {
    if (space != TS_GLOBAL || address - BASE + size > sizeof fake.memory)
        return ts_fail(TS_ERROR_UNREADABLE, "cannot access memory");
    memcpy(into, (char *)fake.memory + (address - BASE), size);
    return (void)slot, NULL;
}

static ts_error call_stack(const ts_tile *tile, uint32_t thread, ts_call_stack *stack) {
    *stack = fake.is_in_atomic ? (ts_call_stack){3, {NO_LINE, IN_HEADER + 1, PC}}
                               : (ts_call_stack){1, {PC}};
    return (void)tile, (void)thread, NULL;
}

static ts_error launch_number(const ts_launch *launch, ts_launch_number *answer) {
    *answer = fake.launch;
    return (void)launch, NULL;
}

static void note_match(const ts_tile *tile, const ts_mask *threads) {
    assert_ptr_equal(tile, &TILE);
    fake.noted = *threads;
}

static ts_error describe(uint64_t pc, ts_frames *into) {
    ts_frame frame = pc == NO_LINE ? (ts_frame){"__iAtomicAdd"}
                     : pc == IN_HEADER
                         ? (ts_frame){"atomicAdd", "/usr/include/device_atomic_functions.hpp", 107}
                         : (ts_frame){"tally", "k.cu", 10, pc};
    *into = (ts_frames){ts_copy(ts_scratch, &frame, sizeof frame), 1};
    return NULL;
}

static ts_error frames(ts_slot slot, ts_frames *into) {
    return (void)slot, describe(PC, into);
}

static ts_error is_local(ts_viewpoint viewpoint, const char *name, bool *answer) {
    *answer = false;
    return (void)viewpoint, (void)name, NULL;
}

static ts_error demangle(const char *symbol, const char **answer) {
    *answer = symbol;
    return NULL;
}

static ts_error state(ts_host_state *into) {
    *into = (ts_host_state){0};
    return NULL;
}

static ts_error requests(ts_requests *list) {
    *list = (ts_requests){0};
    *TS_PUSH(ts_scratch, *list) = (ts_request){fake.number, TS_CATCH_LOCATION, true};
    return NULL;
}

static ts_error add_breakpoint(const char *location, int *number, bool *is_pending) {
    *number = ++fake.number;
    *is_pending = true;
    return (void)location, NULL;
}

static ts_error set_proxies(const ts_paths *locations, const ts_addresses *addresses) {
    assert_int_equal(locations->count + addresses->count, 0);
    return NULL;
}

static ts_error succeed(void) {
    return NULL;
}

static ts_error code_file(uint64_t pc, const char **path) {
    *path = NULL;
    return (void)pc, NULL;
}

// It watches `cells`, the 8 ints from the fifth on.
static void set_catch(ts_gate_kind kind, ts_selector selector) {
    static const ts_host_ops host = {.state = state,
                                     .check_interrupt = succeed,
                                     .requests = requests,
                                     .add_breakpoint = add_breakpoint,
                                     .set_proxies = set_proxies};
    static const ts_symbols_ops symbols = {.frames = frames,
                                           .is_local = is_local,
                                           .describe = describe,
                                           .demangle = demangle,
                                           .code_file = code_file};
    ts_host = &host;
    ts_symbols = &symbols;
    ts_end_stop();
    *ts_target = (ts_target_ops){.call_stack = call_stack,
                                 .caught = caught,
                                 .read = read_memory,
                                 .launch_number = launch_number,
                                 .note_match = note_match};
    fake = (__typeof__(fake)){.launch = {120, 120}, .number = fake.number};
    for (int index = 0; index < 16; index++)
        fake.memory[index] = 100 + index;
    for (int lane = 0; lane < TS_LANES; lane++)
        warp.pc[lane] = PC;
    ts_catch_bytes bytes = {"cells", ts_array_type(&ts_int, 8), .space = TS_GLOBAL,
                            .address = BASE + 16, .size = 32};
    assert_ok(ts_add_tile_breakpoint(
        &(ts_tile_breakpoint){
            .kind = kind, .location = TS_CATCH_LOCATION, .selector = selector, .bytes = &bytes},
        &(bool){0}));
}

static void store(uint32_t thread, uint64_t offset, const void *bytes, size_t size) {
    fake.accesses[thread] =
        (ts_access){"st", {false, BASE + offset}, size, .effect = TS_ACCESS_STORE};
    memcpy(fake.accesses[thread].bytes, bytes, size);
}

static ts_error add_match(const ts_match *match, void *text) {
    ts_addf(text, "%s: %s", ts_mask_text(&match->threads), ts_catch_text(match->event));
    return NULL;
}

static const char *matches(void) {
    ts_text text = {0};
    assert_ok(ts_match_catches(add_match, &text, &(bool){0}));
    return ts_string(&text);
}

TEST(only_threads_that_touch_the_bytes_match) {
    set_catch(TS_GATE_WRITE, (ts_selector){0});
    store(1, 12, &(int){1}, 4);
    store(5, 24, &(int){-7}, 4);
    store(6, 44, &(int){2}, 4);
    store(7, 48, &(int){3}, 4);
    store(8, 24, &(int){4}, 4);
    fake.accesses[8].place.is_shared = true;
    fake.accesses[9] = (ts_access){"ld", {false, BASE + 16}, 4};
    assert_string_equal(matches(),
                        "5-6: Thread 5 is about to write cells[2] at k.cu:9: 106 becomes -7.");
    assert_string_equal(ts_mask_text(&fake.noted), "5-6");
}

TEST(an_atomic_is_placed_at_the_users_call) {
    set_catch(TS_GATE_WRITE, (ts_selector){0});
    fake.is_in_atomic = true;
    store(5, 24, &(int){-7}, 4);
    assert_contains(matches(), "cells[2] at k.cu:10:");
    assert_true(ts_is_cuda_header("/opt/cuda/bin/../targets/x86_64-linux/include/mma.h"));
    assert_true(ts_is_cuda_header("/usr/local/cuda-13.0/bin/../include/mma.h"));
    assert_true(ts_is_cuda_header("site-packages/nvidia/cu13/include/mma.h"));
    assert_true(ts_is_cuda_header("cuda_bf16.hpp"));
    assert_false(ts_is_cuda_header("/home/ann/cuda/cuda_utils.h"));
    assert_false(ts_is_cuda_header("/home/ann/cuda/include/kernels.cuh"));
}

TEST(a_condition_finds_its_element_in_a_vector) {
    set_catch(TS_GATE_WRITE, (ts_selector){.where = "$value < 0 && threadIdx.x > 0"});
    store(0, 16, (int[]){-1, -1, -1, -1}, 16);
    store(1, 8, (int[]){-1, -1, 5, 6}, 16);
    store(2, 32, (int[]){1, 2, -3, -4}, 16);
    assert_string_equal(matches(),
                        "2: Thread 2 is about to write cells[6] at k.cu:9: 110 becomes -3.");
}

TEST(a_part_of_an_element_and_a_copy_give_the_whole_new_value) {
    set_catch(TS_GATE_WRITE, (ts_selector){0});
    store(0, 17, &(char){1}, 1);
    assert_contains(matches(), "cells[0] at k.cu:9: 104 becomes 360.");
    fake.accesses[0] = (ts_access){"cp.async",
                                   {false, BASE + 8},
                                   16,
                                   .effect = TS_ACCESS_COPY,
                                   .source = {false, BASE + 48},
                                   .source_size = 16};
    assert_contains(matches(), "104 becomes 114.");
    fake.accesses[0].source_size = 8;
    assert_contains(matches(), "104 becomes 0.");
}

TEST(an_unknown_value_stops_and_says_so) {
    set_catch(TS_GATE_WRITE, (ts_selector){.where = "$value == 1"});
    fake.accesses[4] = (ts_access){"wmma.store", {false, BASE}, 512, .effect = TS_ACCESS_UNKNOWN};
    assert_contains(matches(),
                    "104 becomes <not known for this instruction>. Its condition could not");
}

TEST(a_read_tests_the_value_in_memory) {
    set_catch(TS_GATE_READ, (ts_selector){.where = "$value == 107"});
    for (uint32_t thread = 0; thread < 16; thread++)
        fake.accesses[thread] = (ts_access){"ld", {false, BASE + 4 * thread}, 4};
    assert_string_equal(matches(), "7: Thread 7 is about to read cells[3] at k.cu:8: it is 107.");
}

TEST(launches_and_kernels_are_tested_exactly) {
    ts_selector selector = {.kernel_name = "tally"};
    assert_ok(ts_set_parse(&selector.launches, "100-200:20"));
    set_catch(TS_GATE_WRITE, selector);
    store(0, 16, &(int){1}, 4);
    const struct {
        ts_launch_number launch;
        const char *ending;
    } cases[] = {{{120, 120}, "becomes 1."},
                 {{121, 121}, NULL},
                 {{121, 139}, NULL},
                 {{201, UINT64_MAX}, NULL},
                 {{121, 140}, "one of launches 121-140"},
                 {TS_UNKNOWN_LAUNCH, "is not known"}};
    for (size_t index = 0; index < TS_COUNT(cases); index++) {
        ts_end_owner(&ts_this_stop()->owner);
        fake.launch = cases[index].launch;
        if (cases[index].ending)
            assert_contains(matches(), cases[index].ending);
        else
            assert_string_equal(matches(), "");
    }
    set_catch(TS_GATE_WRITE, (ts_selector){.kernel_name = "other"});
    store(0, 16, &(int){1}, 4);
    assert_string_equal(matches(), "");
}

static const char *change_text(const char *kernel, uint64_t offset, int32_t after) {
    const ts_catch_event *event;
    ts_changed_bytes change = {
        fake.number,      "cuMemsetD8", kernel, 3, offset, 4, (uint8_t *)&(int32_t){0},
        (uint8_t *)&after};
    assert_ok(ts_match_change(&change, &event));
    return event ? ts_catch_text(event) : "";
}

TEST(a_change_is_dropped_only_if_it_is_known_not_to_match) {
    set_catch(TS_GATE_WRITE, (ts_selector){.where = "$value > 4"});
    assert_contains(change_text(NULL, 4, 5), "cuMemsetD8 has changed cells[1] from 0 to 5.");
    assert_contains(change_text("gemm", 4, 2),
                    "launch 3 of gemm has changed cells[1] from 0 to 2.");
    assert_contains(change_text("gemm", 4, 2), "could not be tested for later ones");
    assert_string_equal(change_text("gemm", 28, 2), "");
    set_catch(TS_GATE_WRITE, (ts_selector){.where = "blockIdx.x == 1", .kernel_name = "gemm"});
    assert_contains(change_text("gemm", 28, 2), "could not be tested without a thread");
    assert_string_equal(change_text("other", 28, 2), "");
    assert_string_equal(change_text(NULL, 28, 2), "");
}

TEST(elements_are_named_as_the_source_would) {
    const ts_field fields[] = {{"tag", &ts_char, 0}, {"weights", ts_array_type(&ts_float, 3), 32}};
    ts_type cell = {TS_STRUCT, 16, .fields = fields, .field_count = 2};
    ts_catch_bytes bytes = {"cells + 1", &cell, .repeats = true};
    assert_string_equal(ts_element_name(&bytes, 41), "(cells + 1)[2].weights[1]");
    assert_int_equal(ts_element_at(&bytes, 41).offset, 40);
    assert_string_equal(ts_element_name(&bytes, 2), "(cells + 1)[0] (its byte 2)");
    assert_null(ts_common_element_type(&bytes));
    bytes.text = "&grid->cells[12]";
    assert_string_equal(ts_element_name(&bytes, 41), "grid->cells[14].weights[1]");
    bytes.text = "&grid[12].cell";
    assert_string_equal(ts_element_name(&bytes, 16), "(&grid[12].cell)[1].tag");
    assert_string_equal(ts_element_name(&(ts_catch_bytes){"table", .size = 64}, 9),
                        "table at byte 8");
}

TEST(arithmetic_is_described_with_its_operands) {
    ts_float_value operands[] = {{TS_F32, {(double[]){0.5}, 1}},
                                 {TS_F32, {(double[]){__builtin_nan("")}, 1}}};
    ts_catch_event event = {2,
                            TS_GATE_NAN,
                            {"tally", NULL, {7, 7}},
                            {&TILE, 4},
                            {"tally", "k.cu", 18},
                            .arithmetic = {true, false, 1, "addition", "add.f32", "float",
                                           "0.5 + nan", .operands = {operands, 2}}};
    assert_string_equal(ts_catch_text(&event),
                        "Thread 4 has used a NaN that came in from memory or a parameter, at "
                        "k.cu:18, in an addition (float): 0.5 + nan.");
    const char *json = ts_catch_json(&event, 1, "thread 4 of tile 3");
    assert_contains(json, "\"launch\": 7, \"tile\": [3, 0, 0], \"thread\": [4, 0, 0]");
    assert_contains(json, "\"operands\": [[0.5], [\"nan\"]], \"result\": []");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_threads_that_touch_the_bytes_match),
        cmocka_unit_test(an_atomic_is_placed_at_the_users_call),
        cmocka_unit_test(a_condition_finds_its_element_in_a_vector),
        cmocka_unit_test(a_part_of_an_element_and_a_copy_give_the_whole_new_value),
        cmocka_unit_test(an_unknown_value_stops_and_says_so),
        cmocka_unit_test(a_read_tests_the_value_in_memory),
        cmocka_unit_test(launches_and_kernels_are_tested_exactly),
        cmocka_unit_test(a_change_is_dropped_only_if_it_is_known_not_to_match),
        cmocka_unit_test(elements_are_named_as_the_source_would),
        cmocka_unit_test(arithmetic_is_described_with_its_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
