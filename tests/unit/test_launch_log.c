// Turns the agent's log and its streams' marks into launch numbers.
#include "targets/cuda/gates/launch_log.h"
#include "unit.h"

enum { K, OTHER };

static const ts_dim3 SMALL = {1, 1, 1}, LARGE = {9, 1, 1};
static ts_agent_memory *memory;
static uint32_t sequence;

static int begin(void **state) {
    (void)state;
    static union {
        ts_agent_memory memory;
        char with_a_ring[TS_AGENT_RING_OFFSET(1)];
    } room;
    memory = memset(&room, 0, offsetof(ts_agent_memory, instances));
    memset(memory->kernels, 0, 2 * sizeof *memory->kernels);
    memory->has_started = true;
    memory->context_count = 1;
    memory->contexts[0].stream_count = 3;
    sequence = 0;
    return 0;
}

static ts_agent_stream *stream(int slot) {
    return &memory->contexts[0].streams[slot];
}

// As the agent does it. More than one node makes a replay.
static ts_agent_launch *add(int index, int slot, ts_dim3 grid, int nodes) {
    ts_agent_kernel *kernel = &memory->kernels[index];
    ts_agent_launch *added = ts_agent_launch_at(memory, kernel->latest);
    kernel->has_many_streams |= added && added->stream != slot;
    uint32_t follows = stream(slot)->latest;
    stream(slot)->latest = stream(slot)->submitted = ++sequence;
    if (stream(slot)->finished >= follows)
        stream(slot)->busy_since = sequence;
    for (int node = 0; node < nodes; node++) {
        added = &memory->launches[memory->launch_count++ % TS_AGENT_LAUNCHES];
        *added = (ts_agent_launch){.number = kernel->count++,
                                   .previous = kernel->latest,
                                   .sequence = sequence,
                                   .follows = follows,
                                   .oldest_running = ts_agent_oldest_running(memory),
                                   .kernel = index,
                                   .grid = grid,
                                   .tile = SMALL,
                                   .stream = slot,
                                   .is_announced = kernel->has_many_streams,
                                   .is_node = nodes > 1};
        kernel->latest = memory->launch_count;
    }
    return added;
}

static const char *text_of(ts_launch_number number) {
    if (number.last == UINT64_MAX)
        return "unknown";
    return number.first == number.last ? ts_format("%lu", number.first)
                                       : ts_format("%lu-%lu", number.first, number.last);
}

static cuda_logged_launches running(int index, ts_dim3 grid) {
    return cuda_running_launches(memory, &memory->kernels[index],
                                 &(ts_launch){.grid = grid, .block = SMALL});
}

static ts_set set_of(const char *text) {
    ts_set set = {0};
    ts_strings terms = ts_split(text, " ");
    TS_EACH (term, terms)
        assert_ok(ts_set_parse(&set, *term));
    return set;
}

static const char *search(const char *text) {
    ts_set set = set_of(text);
    cuda_wanted_launches found = cuda_search_launches(memory, &memory->kernels[K], &set);
    return ts_format("%s %u", found.may_be_running ? "running" : "not", found.next_queued);
}

static bool has_others(const char *text) {
    ts_set set = set_of(text);
    return cuda_search_launches(memory, &memory->kernels[K], &set).has_others;
}

static uint64_t boundary(const char *text) {
    ts_set set = set_of(text);
    return cuda_next_boundary(memory, &memory->kernels[K], &set);
}

static const char *of_record(uint32_t head) {
    ts_gate_record record = {.sequence = head, .grid_extent = SMALL, .tile_extent = SMALL};
    return text_of(cuda_number_record(memory, &memory->kernels[K], &record));
}

#define assert_running(index, grid, text)                                                          \
    assert_string_equal(text_of(cuda_span_of(running(index, grid))), text)

TEST(the_first_unfinished_launch_of_a_stream_runs) {
    for (int step = 0; step < 200; step++) {
        add(K, 0, SMALL, 1);
        add(OTHER, 0, SMALL, 1);
    }
    stream(0)->finished = 300;
    assert_running(K, SMALL, "150");
    assert_running(K, LARGE, "unknown");
    assert_running(OTHER, SMALL, "unknown");
    assert_string_equal(of_record(21), "10");
    assert_string_equal(of_record(22), "unknown");
    assert_string_equal(of_record(UINT32_MAX), "unknown");
    assert_string_equal(search("150"), "running 0");
    assert_string_equal(search("0-149 160 170"), "not 321");
    assert_string_equal(search("200"), "not 0");
    assert_true(has_others("150-198"));
    assert_false(has_others("150-199"));
}

TEST(a_stop_between_two_wanted_launches_leaves_the_gates_armed) {
    add(K, 0, SMALL, 1);
    stream(0)->finished = 1;
    assert_string_equal(search("0-1"), "running 0");
    assert_string_equal(search("0 2"), "not 0");
    assert_string_equal(search("1"), "not 0");
    assert_int_equal(boundary("1"), 1);
}

TEST(a_launch_that_the_driver_has_not_got_is_queued) {
    add(K, 0, SMALL, 1);
    stream(0)->submitted = 0;
    assert_string_equal(search("0"), "not 1");
    assert_running(K, SMALL, "unknown");
}

TEST(a_later_launch_that_is_over_does_not_hide_an_earlier_one) {
    add(K, 0, SMALL, 1);
    add(K, 1, SMALL, 1);
    add(K, 2, LARGE, 1);
    assert_running(K, SMALL, "0");
    stream(1)->reached = 2;
    stream(2)->reached = 3;
    assert_running(K, SMALL, "0-1");
    assert_true(cuda_are_in_grid_order(running(K, SMALL)));
    assert_running(K, LARGE, "2");
    stream(1)->finished = 2;
    assert_running(K, SMALL, "0");
    memory->launches[0].device = 1;
    assert_running(K, SMALL, "unknown");
}

TEST(a_record_may_come_from_a_stream_that_lags) {
    add(K, 0, SMALL, 1);
    stream(0)->finished = 1;
    add(K, 0, SMALL, 1);
    add(K, 1, SMALL, 1);
    assert_string_equal(of_record(3), "1-2");
    memory->launches[2].is_alone = true;
    assert_string_equal(of_record(3), "2");
    stream(0)->finished = 2;
    add(K, 1, SMALL, 1);
    assert_string_equal(of_record(4), "3");
}

TEST(the_nodes_of_a_replay_give_a_span) {
    add(K, 0, SMALL, 3);
    add(K, 0, SMALL, 3);
    stream(0)->finished = 1;
    assert_running(K, SMALL, "3-5");
    assert_false(cuda_are_in_grid_order(running(K, SMALL)));
    assert_string_equal(of_record(1), "0-2");
    assert_int_equal(cuda_launches_at(memory, 2).count, 3);
    assert_int_equal(boundary("4"), 6);
}

TEST(markers_tell_the_nodes_of_a_replay_apart) {
    ts_agent_launch *nodes = add(K, 0, SMALL, 3) - 2;
    for (uint32_t node = 0; node < 3; node++)
        nodes[node].marker = (ts_agent_marker){7 + node, 7, 3};
    const char *const expected[] = {"0-2", "0", "1", "2", "0-2"}; // The ends are other graphs'.
    for (uint32_t marker = 6; marker <= 10; marker++) {
        *ts_agent_marker_in(memory, 0) = marker;
        assert_running(K, SMALL, expected[marker - 6]);
        ts_gate_record record = {
            .sequence = 1, .marker = marker, .grid_extent = SMALL, .tile_extent = SMALL};
        assert_string_equal(text_of(cuda_number_record(memory, &memory->kernels[K], &record)),
                            expected[marker - 6]);
        assert_string_equal(search("2"), "running 0");
    }
}

TEST(boundaries_are_where_a_kernel_becomes_wanted_or_unwanted) {
    assert_int_equal(boundary("0-3"), 0);
    for (int step = 0; step < 10; step++)
        add(K, 0, SMALL, 1);
    assert_int_equal(boundary("150 40"), 40);
    assert_int_equal(boundary("5-20 21-30 31"), 32);
    assert_int_equal(boundary("9"), 10);
    assert_int_equal(boundary("1-100:7"), 15);
    assert_int_equal(boundary("0-8"), UINT64_MAX);
    assert_int_equal(boundary("all"), UINT64_MAX);
}

TEST(what_is_lost_is_unknown_and_may_be_wanted) {
    add(K, 1, SMALL, 1);
    for (int step = 0; step < TS_AGENT_LAUNCHES; step++) {
        add(OTHER, 0, SMALL, 1);
        stream(0)->finished = sequence - 1;
    }
    assert_running(OTHER, SMALL, ts_format("%d", TS_AGENT_LAUNCHES - 1));
    assert_running(K, SMALL, "unknown");
    assert_string_equal(of_record(1), "unknown");
    assert_string_equal(search("7"), "running 0");
    stream(1)->finished = 1;
    assert_string_equal(search("7"), "not 0");
    memory->has_lost_count = true;
    assert_running(OTHER, SMALL, "unknown");
    assert_string_equal(search("7"), "running 0");
}

#define CASE(name) cmocka_unit_test_setup(name, begin)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_first_unfinished_launch_of_a_stream_runs),
        CASE(a_stop_between_two_wanted_launches_leaves_the_gates_armed),
        CASE(a_launch_that_the_driver_has_not_got_is_queued),
        CASE(a_later_launch_that_is_over_does_not_hide_an_earlier_one),
        CASE(a_record_may_come_from_a_stream_that_lags),
        CASE(the_nodes_of_a_replay_give_a_span),
        CASE(markers_tell_the_nodes_of_a_replay_apart),
        CASE(boundaries_are_where_a_kernel_becomes_wanted_or_unwanted),
        CASE(what_is_lost_is_unknown_and_may_be_wanted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
