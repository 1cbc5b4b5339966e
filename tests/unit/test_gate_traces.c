#include "kernels.h"
#include "unit.h"

#include "commands/gate_traces.h"
#include "expr/to_ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { UNDECIDED = -100 };

static const ts_type INT = {TS_INT, 4, true, .name = "int"};
static const ts_type FLOAT = {TS_FLOAT, 4, .format = TS_F32, .name = "float"};
static ts_column_layout columns[] = {{&INT, "unreadable"}, {&FLOAT, "unreadable"}};
static const ts_gate_layout LAYOUT = {columns, 2, "division by zero", "model.cu"};
static const ts_site FIRST = {TS_SITE_LINE, .file = "/src/model.cu", .line = 4};
static const ts_site SECOND = {TS_SITE_LINE, .file = "/src/model.cu", .line = 7};

// The model numbers a breakpoint by its line.
static void add_at(const ts_site *site, ts_launch_number launch, uint64_t tile, uint32_t thread,
                   int value) {
    ts_gate_record record = {.grid = 5,
                             .tile = tile,
                             .thread = thread,
                             .grid_extent = {1000, 1, 1},
                             .tile_extent = {64, 1, 1},
                             .value_count = 2,
                             .missing = value == UNDECIDED ? TS_UNDECIDED_RECORD
                                        : value < 0        ? 2
                                                           : 0,
                             .values = {(uint32_t)value, 0x3fc00000}};
    ts_add_gate_trace(
        &(ts_traced_thread){(int)site->line, 0, site, "kernel", &LAYOUT, &record, launch});
}

static void add(uint64_t launch, uint64_t tile, uint32_t thread, int value) {
    add_at(&FIRST, (ts_launch_number){launch, launch}, tile, thread, value);
}

// The model has no agent, and without one --launch is refused.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
ts_error __wrap_ts_require_gates(void) {
    return NULL;
}

static void trace(const char *arguments) {
    assert_contains(model_command("trace", ts_format("%s \"%%d %%g\", n, x", arguments)),
                    "Tile trace");
}

static const char *new_file(void) {
    char path[] = "/tmp/tilescope-trace-XXXXXX";
    close(mkstemp(path));
    return ts_keep(ts_scratch, path);
}

static const char *take_file(const char *path) {
    ts_text text = {0};
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    for (int next; (next = getc(file)) != EOF;)
        ts_add_bytes(&text, &(char){(char)next}, 1);
    fclose(file);
    unlink(path);
    return ts_string(&text);
}

TEST(lines_go_by_launch_and_tile_and_keep_the_order_of_time) {
    model_launch(RING, 2);
    trace("4");
    trace("7");
    add(0, 9, 33, 1);
    add(0, 2, 5, 2);
    add(1, 0, 0, 3);
    add(0, 9, 1, 4);
    add(0, 9, 1, 5);
    add_at(&SECOND, (ts_launch_number){0}, 9, 0, -6);
    assert_ok(ts_write_gate_traces());
    assert_contains(model_command("trace", ""), "model.cu:4 tile 2 thread 5: 2 1.5\n"
                                                "model.cu:4 tile 9 thread 1: 4 1.5\n"
                                                "model.cu:4 tile 9 thread 33: 1 1.5\n"
                                                "model.cu:4 tile 9 thread 1: 5 1.5\n"
                                                "model.cu:7 tile 9 thread 0: -6 <unreadable>\n"
                                                "model.cu:4 tile 0 thread 0: 3 1.5\n");
    assert_int_equal(ts_counts_of(ts_tile_breakpoint_numbered(4))->matches, 5);
}

TEST(the_sets_are_tested_again) {
    const char *path = new_file();
    model_launch(RING, 2);
    trace(ts_format("--csv %s --tile 1-9:4 --thread 3 --launch 2-8:3 4", path));
    for (uint32_t index = 0; index < 7 * 7 * 7; index++)
        add(index / 49, index / 7 % 7, index % 7, 8);
    assert_ok(ts_write_gate_traces());
    assert_string_equal(take_file(path), "file,line,tile,thread,launch number,n,x\r\n"
                                         "model.cu,4,1,3,2,8,1.5\r\n"
                                         "model.cu,4,5,3,2,8,1.5\r\n"
                                         "model.cu,4,1,3,5,8,1.5\r\n"
                                         "model.cu,4,5,3,5,8,1.5\r\n");
}

TEST(a_launch_that_may_be_chosen_keeps_its_lines_and_has_no_number) {
    const char *path = new_file();
    model_launch(RING, 2);
    trace(ts_format("--jsonl %s --launch 2-8:3 4", path));
    add_at(&FIRST, (ts_launch_number){3, 4}, 0, 0, 1);
    add_at(&FIRST, (ts_launch_number){4, 5}, 0, 0, 2);
    add(8, 0, 0, 3);
    assert_ok(ts_write_gate_traces());
    ts_strings lines = ts_lines(take_file(path));
    assert_int_equal(lines.count, 2);
    assert_contains(lines.items[0], "\"launch\": null, \"tile\": [0, 0, 0]");
    assert_contains(lines.items[0], "\"values\": [2, 1.5], \"text\": \"2 1.5\"");
    assert_contains(lines.items[1], "\"launch\": 8");
    assert_contains(model_command("trace", ""), "launches that were not chosen");
    add_at(&FIRST, (ts_launch_number){4, 5}, 1, 0, 2);
    assert_ok(ts_write_gate_traces());
    assert_null(strstr(model_command("trace", ""), "not chosen"));
    unlink(path);
}

TEST(many_lines_of_several_emptyings_are_all_written) {
    const char *path = new_file();
    model_launch(RING, 2);
    trace(ts_format("--csv %s 4", path));
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t index = 20000; index--;)
            add(pass, index / 64, index % 64, (int)index);
        assert_ok(ts_write_gate_traces());
    }
    ts_strings rows = ts_lines(take_file(path));
    assert_int_equal(rows.count, 40001);
    for (size_t index = 0; index < 40000; index++)
        assert_contains(rows.items[1 + index], ts_format(",%zu,1.5\r", index % 20000));
}

TEST(a_full_disk_names_the_lost_lines_and_spares_other_traces) {
    model_launch(RING, 2);
    trace("--output /dev/full 4");
    trace("7");
    add(0, 0, 0, 1);
    add(0, 0, 1, 1);
    add_at(&SECOND, (ts_launch_number){0}, 0, 0, 2);
    assert_refused(ts_write_gate_traces(), "Tile trace 4 lost 2 lines.");
    assert_contains(model_command("trace", ""), "model.cu:7 tile 0 thread 0: 2 1.5\n");
}

TEST(a_thread_that_cannot_tell_the_condition_is_counted_and_has_no_line) {
    model_launch(RING, 2);
    trace("--where \"1 / n\" 4");
    add(0, 3, 7, UNDECIDED);
    add(0, 3, 8, UNDECIDED);
    assert_ok(ts_write_gate_traces());
    const char *shown = model_command("trace", "");
    assert_contains(shown, "in thread 7 of tile 3 (division by zero)");
    assert_null(strstr(shown, "thread 8"));
    const ts_breakpoint_counts *counts = ts_counts_of(ts_tile_breakpoint_numbered(4));
    assert_int_equal(counts->undecided, 2);
    assert_int_equal(counts->matches, 0);
}

TEST(marks_and_kernel_numbers_need_stops) {
    const char *const selectors[] = {"--flagged", "--tile frozen", "--thread flagged",
                                     "--kernel 0"};
    for (size_t index = 0; index < TS_COUNT(selectors); index++) {
        model_launch(RING, 2);
        trace(ts_format("%s 4", selectors[index]));
        trace("--tile 1 --launch 3 7");
        assert_false(ts_can_trace_at_gate(ts_tile_breakpoint_numbered(4)));
        assert_true(ts_can_trace_at_gate(ts_tile_breakpoint_numbered(7)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_go_by_launch_and_tile_and_keep_the_order_of_time),
        cmocka_unit_test(the_sets_are_tested_again),
        cmocka_unit_test(a_launch_that_may_be_chosen_keeps_its_lines_and_has_no_number),
        cmocka_unit_test(many_lines_of_several_emptyings_are_all_written),
        cmocka_unit_test(a_full_disk_names_the_lost_lines_and_spares_other_traces),
        cmocka_unit_test(a_thread_that_cannot_tell_the_condition_is_counted_and_has_no_line),
        cmocka_unit_test(marks_and_kernel_numbers_need_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
