// The driver's answers about the whole device, of which each has only what has changed.
#include "unit.h"

#include "targets/cuda/driver/readings.h"

static ts_text answer;

#define ADD(type, ...) ts_add_bytes(&answer, (const char *)&(type){__VA_ARGS__}, sizeof(type))

static cuda_result sm_count(uint32_t device, uint32_t *count) {
    (void)device;
    *count = 3;
    return CUDA_OK;
}

// Warps have an attribute that Tilescope does not know.
static cuda_result reading_sizes(uint32_t device, cuda_reading_sizes *sizes) {
    (void)device;
    *sizes = (cuda_reading_sizes){.device = {sizeof(cuda_device_header), {1, 1}},
                                  .sm = {sizeof(cuda_sm_header), {8}},
                                  .warp = {sizeof(cuda_warp_header), {4, [20] = 2}},
                                  .lane = {8}};
    return CUDA_OK;
}

static cuda_result read_device(uint32_t device, uint32_t extent, void *into, uint32_t room,
                               uint32_t *size) {
    (void)device, (void)extent, (void)room;
    memcpy(into, answer.data, *size = answer.length);
    return CUDA_OK;
}

static cuda_result resume_device(uint32_t device) {
    (void)device;
    return CUDA_OK;
}

static cuda_api watched;

static void tell(void) {
    char room[1024];
    assert_int_equal(watched.read_device(0, 0, room, sizeof room, &(uint32_t){0}), CUDA_OK);
    answer = (ts_text){0};
}

// Warps 0 and 5 of SM 1 have two lanes each.
static void tell_of_two_warps(void) {
    watched = cuda_keep_readings(&(cuda_api){.sm_count = sm_count,
                                             .reading_sizes = reading_sizes,
                                             .read_device = read_device,
                                             .resume_device = resume_device});
    ADD(cuda_device_header, .flags = 1 << CUDA_ACTIVE_SMS);
    ADD(uint8_t, 1 << 1);
    ADD(cuda_sm_header, 0x21);
    for (uint32_t warp = 0; warp < 2; warp++) {
        ADD(cuda_warp_header, 7, {4}, {32 * warp}, 6, 2, 1 << 20);
        ADD(uint16_t, 0);
        ADD(uint64_t, 0x100 + warp);
        ADD(uint64_t, 0x200 + warp);
    }
    tell();
}

static void add_move_of_one_lane(uint32_t warp) {
    ADD(cuda_device_header, .flags = 3);
    ADD(uint16_t, 0x0202);
    ADD(cuda_sm_header, 1 | 1ULL << warp, .flags = 1);
    ADD(uint64_t, 1ULL << warp);
    ADD(cuda_warp_header, 7, {4}, {32}, 6, 4, 1);
    ADD(uint32_t, 1 << 2);
    ADD(uint64_t, 0x300);
}

static const char *recalled(uint32_t warp) {
    cuda_warp_state state;
    return !cuda_recall_warp(0, 1, warp, &state)
               ? "unknown"
               : ts_format("%lu %u %u %x %lx %lx", state.grid_id, state.block.x,
                           state.lanes[1].thread.x, state.active, state.lanes[1].pc,
                           state.lanes[2].pc);
}

TEST(a_warp_is_known_until_something_runs_and_again_after_the_next_answer) {
    tell_of_two_warps();
    assert_string_equal(recalled(5), "7 4 32 2 101 201");
    watched.resume_device(0);
    assert_string_equal(recalled(0), "unknown");
    add_move_of_one_lane(5);
    tell();
    assert_string_equal(recalled(0), "7 4 0 2 100 200");
    assert_string_equal(recalled(5), "7 4 32 4 101 300");
}

TEST(a_warp_that_has_gone_or_was_never_told_whole_is_unknown) {
    tell_of_two_warps();
    add_move_of_one_lane(6);
    tell();
    assert_string_equal(recalled(5), "unknown");
    assert_string_equal(recalled(6), "unknown");
}

TEST(an_answer_that_is_cut_or_too_long_leaves_nothing_known) {
    for (size_t size = 0; size < 100; size++) {
        tell_of_two_warps();
        add_move_of_one_lane(5);
        bool is_whole = size == answer.length;
        ADD(cuda_warp_header, 0);
        answer.length = size;
        tell();
        assert_int_equal(ts_equal(recalled(0), "unknown"), !is_whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warp_is_known_until_something_runs_and_again_after_the_next_answer),
        cmocka_unit_test(a_warp_that_has_gone_or_was_never_told_whole_is_unknown),
        cmocka_unit_test(an_answer_that_is_cut_or_too_long_leaves_nothing_known)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
