// on_gpu gate_checks.cu FILE.ptx checks what each kind of gate does on a GPU.
#include "rig.h"

#include "base/entry.h"
#include "gates/accesses.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BREAK, TRACE, WRITE, READ, READABLE };
enum { TILES = 24, THREADS = 64, ELEMENTS = TILES * THREADS, MANY_TILES = 20000 };
static const ts_dim3 grid = {4, 3, 2}, tile = {8, 4, 2};

typedef struct {
    rig rig;
    const char *source;
    CUdeviceptr out, sum;
    TS_LIST(ts_gate_record) records;
    rig_traps traps;
    int failures;
} test;

#define EXPECT(actual, expected) expect(test, __LINE__, #actual, actual, expected)
static void expect(test *test, int line, const char *what, uint64_t actual, uint64_t expected) {
    if (actual != expected && test->failures++ < 40)
        printf("Line %d: %s is %lu, not %lu.\n", line, what, actual, expected);
}

static uint32_t line_of(const test *test, const char *mark) {
    uint32_t line = 1;
    for (const char *at = strstr(test->source, mark); at > test->source; at--)
        line += *at == '\n';
    return line;
}

static ts_error compile(void *context, uint32_t slot, const ts_gate_place *place,
                        ts_gate_code *code) {
    (void)context;
    if (slot == BREAK)
        code->condition = "{.reg .b32 z; mov.u32 z,%tid.z; setp.eq.u32 %ts_match,z,1;}";
    if (slot == WRITE && place->value)
        code->condition = ts_format("setp.eq.u64 %%ts_match,%s,77;", place->value);
    if (slot == TRACE)
        *code =
            (ts_gate_code){.column_count = 3,
                           .columns = "cvt.u64.u32 %ts_value0,%tid.x; mov.b64 %ts_value1,-1;"
                                      "cvt.u64.u32 %ts_value2,%ctaid.x; mov.b32 %ts_missing,2;"};
    if (slot == READABLE)
        *code = (ts_gate_code){
            .column_count = 2,
            .reads_memory = true,
            .columns = "{.reg .b32 a; .reg .b64 p; ld.param.u64 p,[reverse_param_0];"
                       "mov.u32 a,%tid.x; mad.wide.u32 p,a,4,p;"
                       "call.uni (a),__tilescope_readable,(p,4); cvt.u64.u32 %ts_value0,a;"
                       "cvta.shared.u64 p,_ZZ7reverseE1s; mov.u32 a,%tid.x; mad.wide.u32 p,a,4,p;"
                       "add.u64 p,p,240; call.uni (a),__tilescope_readable,(p,4);"
                       "cvt.u64.u32 %ts_value1,a;}"};
    return NULL;
}

static void keep(const ts_gate_record *record, void *context) {
    *TS_PUSH(ts_scratch, ((test *)context)->records) = *record;
}

static void finish(test *test) {
    while (rig_is_running(&test->rig))
        usleep(100);
    test->records.items = NULL;
    test->records.count = 0;
    ts_take_records(test->rig.ring, test->rig.counters, keep, test);
    test->traps = rig_take_traps(&test->rig);
    EXPECT(test->rig.counters->released, test->rig.counters->reserved);
}

static void start_reverse(test *test) {
    rig_copy_in(&test->rig, test->out, TS_NEW(ts_scratch, int, ELEMENTS), sizeof(int) * ELEMENTS);
    rig_copy_in(&test->rig, test->sum, &(int){0}, sizeof(int));
    rig_write(&test->rig);
    rig_launch(&test->rig, "reverse", grid, tile, test->out, test->sum);
}

static int wrong_results(test *test) {
    int out[ELEMENTS], wrong = 0;
    rig_copy_out(&test->rig, out, test->out, sizeof out);
    for (int i = 0; i < ELEMENTS; i++)
        wrong += out[i] != (i ^ (THREADS - 1));
    return wrong;
}

static void run_reverse(test *test) {
    start_reverse(test);
    finish(test);
    EXPECT(wrong_results(test), 0);
}

// Disarms all else. A line of 0 is any.
static ts_gate_rule *arm(test *test, uint32_t slot, ts_site_kind kind, uint32_t line) {
    rig *rig = &test->rig;
    rig_clear(rig);
    rig->switches.armed = TS_ARMED_LINES | TS_ARMED_WRITES | TS_ARMED_READS;
    rig->switches.tiles.size = UINT64_MAX;
    for (size_t i = 0; i < rig->gated.sites.count; i++) {
        const ts_site *site = &rig->gated.sites.items[i];
        if (site->kind == kind && (!line || site->line == line))
            rig->control->sites[i] = 1U << slot;
    }
    return &rig->control->rules[slot];
}

static ts_gate_rule *arm_break(test *test) {
    return test->rig.gated.is_debug ? arm(test, BREAK, TS_SITE_LINE, line_of(test, "STORE"))
                                    : arm(test, BREAK, TS_SITE_ENTRY, 0);
}

static uint32_t trapped_warps(test *test) {
    run_reverse(test);
    return test->traps.matched / TS_LANES;
}

static void check_rules(test *test) {
    rig_clear(&test->rig);
    EXPECT(trapped_warps(test), 0);
    ts_gate_rule *rule = arm_break(test);
    EXPECT(trapped_warps(test), 2 * TILES);
    test->rig.control->compiled = 1U << BREAK;
    EXPECT(trapped_warps(test), TILES);
    test->rig.switches.tiles = (ts_gate_span){5, 10};
    EXPECT(trapped_warps(test), 10);

    rule = arm_break(test);
    rule->tiles = (ts_gate_set){
        2, {{false, {{1, 9, 4}}}, {true, {{0, 3, 2}, {1, 2, 1}, {1, UINT32_MAX, 1}}}}};
    EXPECT(trapped_warps(test), 2 * (3 + 4));
    rule->threads = (ts_gate_set){1, {{true, {{7, 7, 1}, {3, 3, 1}, {0, 0, 1}}}}};
    EXPECT(trapped_warps(test), 3 + 4);
    EXPECT(test->traps.matched % TS_LANES, 0);

    rule = arm_break(test);
    rule->from_sequence = 9;
    test->rig.control->stream_count = 2;
    test->rig.control->heads[0] = 8;
    EXPECT(trapped_warps(test), 0);
    test->rig.control->heads[1] = 9;
    EXPECT(trapped_warps(test), 2 * TILES);
}

// Gives the number that the next launch's grid will have.
static uint64_t check_trace(test *test) {
    ts_gate_rule *rule = arm(test, TRACE, TS_SITE_LINE, line_of(test, "STORE"));
    rule->threads = (ts_gate_set){1, {{false, {{1, 63, 3}}}}};
    ts_gate_control *control = test->rig.control;
    control->compiled = 1U << TRACE;
    control->instance = 42;
    control->stream_count = 1;
    control->heads[0] = 6;
    EXPECT(trapped_warps(test), 0);
    EXPECT(test->records.count, TILES * 21);
    TS_EACH (record, test->records) {
        EXPECT(record->slots, 1U << TRACE);
        EXPECT(record->thread % 3, 1);
        EXPECT(record->values[0], record->thread % tile.x);
        EXPECT(record->values[1], UINT64_MAX);
        EXPECT(record->values[2], record->tile % grid.x);
        EXPECT(record->missing, 2);
        EXPECT(record->instance * 10 + record->sequence, 426);
        EXPECT(memcmp(&record->grid_extent, &grid, sizeof grid), 0);
        EXPECT(memcmp(&record->tile_extent, &tile, sizeof tile), 0);
        EXPECT(test->rig.gated.sites.items[record->site].line, line_of(test, "STORE"));
    }
    uint64_t next = test->records.count ? test->records.items[0].grid + 1 : 0;
    rule->skipped_grid = next;
    rule->skipped_until = 6;
    run_reverse(test);
    EXPECT(test->records.count, 0);
    rule->skipped_grid = 0;
    control->ring = control->counters = 0;
    run_reverse(test);
    return next + 2;
}

static void check_parking(test *test, uint64_t next_grid) {
    arm_break(test)->tiles = (ts_gate_set){1, {{false, {{7, 7, 1}}}}};
    ts_gate_control *control = test->rig.control;
    control->marked_count = 4;
    control->marked[0] = (ts_gate_marked_tile){next_grid, 2};
    control->marked[1] = (ts_gate_marked_tile){next_grid - 1, 7, .excused = 3};
    control->marked[2] = (ts_gate_marked_tile){next_grid, 7, .excused = 2};
    control->marked[3] = (ts_gate_marked_tile){next_grid + 1, 9, .parked = 1};
    // A warp's lanes read its excuse together, which they cannot on the emulator.
    char device[64];
    DRIVER(cuDeviceGetName, device, sizeof device, 0);
    EXPECT(trapped_warps(test), strstr(device, "emulator") ? 2 : 1);
    ts_gate_marked_tile mark;
    CUdeviceptr marks =
        rig_address(&test->rig, TS_GATE_CONTROL) + offsetof(ts_gate_control, marked);
    rig_copy_out(&test->rig, &mark, marks + 2 * sizeof mark, sizeof mark);
    EXPECT(mark.excused, 0);

    for (size_t i = 0; i < test->rig.gated.sites.count; i++)
        control->sites[i] = control->sites[i] ? TS_SITE_PARKS : 0;
    control->timer_nanoseconds = 1000000;
    start_reverse(test);
    usleep(100000);
    EXPECT(rig_is_running(&test->rig), true);
    EXPECT(wrong_results(test), TS_LANES);
    rig_copy_in(&test->rig, marks + 3 * sizeof mark, &(ts_gate_marked_tile){next_grid + 1, 9},
                sizeof mark);
    finish(test);
    EXPECT(wrong_results(test), 0);
    EXPECT(test->traps.timer > 0, true);
}

static void check_readable(test *test) {
    arm(test, READABLE, TS_SITE_LINE, line_of(test, "SHARED"));
    ts_gate_control *control = test->rig.control;
    control->compiled = 1U << READABLE;
    control->allocation_count = 5;
    for (int i = 0; i < 5; i++)
        control->allocations[i] = (ts_gate_span){test->out + 4 + (i - 3) * 4096L, 14};
    run_reverse(test);
    EXPECT(test->records.count, ELEMENTS);
    TS_EACH (record, test->records) {
        uint32_t x = record->thread % tile.x;
        EXPECT(record->values[0], x >= 1 && x <= 3);
        EXPECT(record->values[1], x < 4);
    }
}

static void watch(test *test, uint32_t slot, bool is_shared, ts_gate_span bytes) {
    ts_gate_rule *rule = arm(test, slot, slot == READ ? TS_SITE_READ : TS_SITE_WRITE, 0);
    rule->bytes = *(is_shared ? &test->rig.switches.shared : &test->rig.switches.global) = bytes;
    rule->is_shared = is_shared;
}

static ts_access only_access(test *test, size_t count) {
    EXPECT(test->records.count, count);
    EXPECT(test->traps.matched > 0, count > 0);
    const ts_gate_record *record = test->records.items;
    return record ? ts_access_of(&test->rig.gated.sites.items[record->site], record)
                  : (ts_access){""};
}

static int value_after(const ts_access *access, int old) {
    uint8_t after[TS_MOST_ACCESS_BYTES] = {0};
    int value = -1;
    if (access->size == sizeof old && ts_bytes_after(access, (uint8_t *)&old, after))
        memcpy(&value, after, sizeof value);
    return value;
}

static void check_accesses(test *test) {
    watch(test, WRITE, false, (ts_gate_span){test->out + 4 * 200UL + 3, 1});
    run_reverse(test);
    ts_access access = only_access(test, 1);
    EXPECT(access.place.address, test->out + 4 * 200UL);
    EXPECT(value_after(&access, 0), 200 ^ 63);

    watch(test, WRITE, false, (ts_gate_span){test->out, sizeof(int) * ELEMENTS});
    test->rig.control->compiled = 1U << WRITE;
    run_reverse(test);
    EXPECT(only_access(test, 1).place.address, test->out + 4UL * (77 ^ 63));

    watch(test, WRITE, false, (ts_gate_span){test->sum, 4});
    test->rig.control->rules[WRITE].tiles = (ts_gate_set){1, {{false, {{11, 11, 1}}}}};
    run_reverse(test);
    access = only_access(test, 1);
    EXPECT(value_after(&access, 100), 111);

    int major;
    DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    uint64_t shared = major >= 9 ? 0x400 : 0;
    watch(test, READ, true, (ts_gate_span){shared + 8, 4});
    run_reverse(test);
    access = only_access(test, TILES);
    EXPECT(access.place.is_shared && !access.is_in_other_tile, true);
    EXPECT(access.place.address, shared + 8);

    watch(test, WRITE, true, (ts_gate_span){shared + 36, 4});
    rig_write(&test->rig);
    rig_launch(&test->rig, "copy", (ts_dim3){1, 1, 1}, (ts_dim3){40, 1, 1}, test->out,
               test->out + 4096);
    finish(test);
    access = only_access(test, 1);
    EXPECT(access.effect == TS_ACCESS_COPY && access.size == 16 && access.source_size == 16, true);
    EXPECT(access.source.address, test->out + 4096 + 32);

    // The last element of each vector is 77.
    for (size_t element = 2; element < 4; element++) {
        watch(test, WRITE, false, (ts_gate_span){test->out + 35 * 16UL + 4 * element, 4});
        test->rig.control->compiled = 1U << WRITE;
        rig_write(&test->rig);
        rig_launch(&test->rig, "copy", (ts_dim3){1, 1, 1}, (ts_dim3){40, 1, 1}, test->out,
                   test->out + 4096);
        finish(test);
        EXPECT(only_access(test, element == 3).bytes[12], element == 3 ? 77 : 0);
    }
}

static void check_loops(test *test) {
    rig_clear(&test->rig);
    test->rig.switches.armed = TS_ARMED_LOOPS;
    for (int is_over = 0; is_over < 2; is_over++) {
        test->rig.control->timer_nanoseconds = is_over ? 1000000 : 60000000000;
        rig_copy_in(&test->rig, test->sum, &(int){0}, sizeof(int));
        rig_write(&test->rig);
        rig_launch(&test->rig, "spin", (ts_dim3){1, 1, 1}, tile, test->sum, 0);
        usleep(30000);
        rig_copy_in(&test->rig, test->sum, &(int){1}, sizeof(int));
        finish(test);
        EXPECT(test->traps.timer > 0, is_over);
    }
}

static void tally(const ts_gate_record *record, void *context) {
    uint8_t *seen = context;
    if (record->tile < MANY_TILES && record->values[2] == record->tile)
        seen[record->tile * THREADS + record->thread]++;
}

static void check_full_ring(test *test) {
    arm(test, TRACE, TS_SITE_LINE, line_of(test, "STORE"));
    test->rig.control->compiled = 1U << TRACE;
    rig_write(&test->rig);
    uint8_t *seen = TS_NEW(ts_scratch, uint8_t, (size_t)MANY_TILES * THREADS);
    rig_launch(&test->rig, "reverse", (ts_dim3){MANY_TILES, 1, 1}, tile, test->out, test->sum);
    volatile ts_gate_counters *counters = test->rig.counters;
    while (counters->reserved - counters->released <= TS_GATE_RING_BYTES &&
           rig_is_running(&test->rig))
        usleep(1000);
    usleep(20000);
    for (bool is_running = true; is_running;) {
        is_running = rig_is_running(&test->rig);
        ts_take_records(test->rig.ring, test->rig.counters, tally, seen);
    }
    size_t right = 0;
    for (size_t i = 0; i < (size_t)MANY_TILES * THREADS; i++)
        right += seen[i] == 1;
    EXPECT(right, (size_t)MANY_TILES * THREADS);
    EXPECT(rig_take_traps(&test->rig).ring_full > 0, true);
}

static void run(void *context) {
    char **arguments = context;
    test test = {.source = rig_read(arguments[1])};
    ts_gate_wish wishes[] = {
        {BREAK, TS_GATE_BREAK, .line = line_of(&test, "STORE"), .has_code = true},
        {TRACE, TS_GATE_TRACE, .line = line_of(&test, "STORE"), .has_code = true},
        {WRITE, TS_GATE_WRITE, .value_size = sizeof(int), .has_code = true},
        {READABLE, TS_GATE_TRACE, .line = line_of(&test, "SHARED"), .has_code = true},
    };
    rig_start();
    test.rig = rig_load(rig_read(arguments[2]),
                        &(ts_gate_plan){true, {wishes, TS_COUNT(wishes)}, .compile = compile});
    DRIVER(cuMemAlloc, &test.out, sizeof(int) * MANY_TILES * THREADS);
    DRIVER(cuMemAlloc, &test.sum, sizeof(int));
    check_rules(&test);
    uint64_t next_grid = check_trace(&test);
    if (test.rig.gated.is_debug)
        check_parking(&test, next_grid);
    check_readable(&test);
    check_accesses(&test);
    check_loops(&test);
    check_full_ring(&test);
    printf("%d failures\n", test.failures);
    exit(test.failures ? EXIT_FAILURE : EXIT_SUCCESS);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    return count == 3 && ts_enter(run, arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
}
