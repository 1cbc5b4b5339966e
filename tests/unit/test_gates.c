// Where gates go, and what their records mean. tests/gpu/test_gates_alone.py runs them.
#include "unit.h"

#include "gates/accesses.h"
#include "gates/gates.h"
#include "gates/prelude.h"

#include <stdlib.h>

#define HEADER(target) ".version 8.8\n.target " target "\n.address_size 64\n.file 1 \"/src/a.cu\"\n"
#define REGISTERS "{\n.reg .pred %p; .reg .b32 %r<4>; .reg .b64 %a<4>;\n"
#define KERNEL(target, body) HEADER(target) ".entry k(.param .u64 p)" REGISTERS body "ret;\n}\n"
#define OPTIMISED(body) KERNEL("sm_90", body)
#define DEBUG(body) KERNEL("sm_90, debug", ".loc 1 1 0\nld.param.u64 %a0, [p];\n" body)

static const ts_gate_plan every = {.wants_every_gate = true};
#define WISH(...) (&(ts_gate_plan){.wishes = {&(ts_gate_wish){__VA_ARGS__}, 1}, .compile = compile})

static ts_error compile(void *context, uint32_t slot, const ts_gate_place *place,
                        ts_gate_code *code) {
    (void)context;
    *code = (ts_gate_code){.condition = place->value ? "WITH_VALUE;" : "CONDITION;",
                           .columns = slot ? "COLUMNS;" : NULL};
    return slot == 9 ? ts_interrupted : NULL;
}

static ts_error try_gating(const char *ptx, const ts_gate_plan *plan, ts_gated_module *gated) {
    ts_ptx_module module;
    assert_ok(ts_parse_ptx(ts_scratch, ptx, strlen(ptx), &module));
    return ts_gate_module(ts_scratch, &module, plan, gated);
}

static ts_gated_module gate(const char *ptx, const ts_gate_plan *plan) {
    ts_gated_module gated;
    assert_ok(try_gating(ptx, plan, &gated));
    return gated;
}

// Each gate's kind and line, in the order of the text: "e1 l2 w2+", with a plus if it has code.
static const char *gates_of(const char *ptx, const ts_gate_plan *plan) {
    ts_gated_module gated = gate(ptx, plan);
    ts_text text = {0};
    for (const char *at = gated.ptx; at && (at = strstr(at + 1, "\n$ts_begin_"));) {
        char *letter;
        const ts_site *site = &gated.sites.items[strtoul(at + strlen("\n$ts_begin_"), &letter, 10)];
        ts_addf(&text, "%s%c%u%s", text.length ? " " : "", *letter, site->line,
                site->code.count ? "+" : "");
    }
    return ts_string(&text);
}

TEST(each_line_of_debug_code_has_a_gate) {
    const char *ptx = DEBUG(".loc 1 2 1\nmov.u32 %r0, 0;\n.loc 1 2 9\nmov.u32 %r1, 0;\n"
                            "bar.sync 0;\n.loc 1 3 1\nbar.sync 0;\n"
                            "{ .param .b32 x; st.param.b32 [x], 1;\n.loc 1 4 1\ncall f, (x); }\n"
                            ".loc 1 5 1\n@%p bra next;\n.loc 1 5 7\nnext: st.u32 [%a0], 1;\n");
    assert_string_equal(gates_of(ptx, &every), "e1 l2 l2 l3 l5 l5 w5");
    assert_contains(gate(ptx, &every).ptx, "next: \n$ts_begin_");
    assert_string_equal(gates_of(ptx, WISH(.line = 3, .has_code = true)), "e1 l3+");
    assert_string_equal(gates_of(ptx, WISH(.function = "k", .has_code = true)), "e1 l2+");
}

TEST(optimised_code_has_only_what_was_asked_for) {
    const char *ptx = OPTIMISED(".loc 1 1 0\nmov.u32 %r0, 0;\n"
                                ".loc 1 2 1\n.loc 1 9 1, function_name f, inlined_at 1 2 1\n"
                                "ld.global.u32 %r0, [%a0];\n"
                                ".loc 1 4 1\n.loc 1 9 1, function_name f, inlined_at 1 4 1\n"
                                "mov.u32 %r0, 0;\n.loc 1 4 5\nst.global.u32 [%a0], 1;\n");
    assert_null(gate(ptx, &(ts_gate_plan){0}).ptx);
    assert_string_equal(gates_of(ptx, WISH(.file = "a.cu", .line = 3, .has_code = true)), "e1+");
    assert_string_equal(gates_of(ptx, WISH(.file = "aa.cu", .line = 4)), "");
    assert_string_equal(gates_of(ptx, WISH(.line = 10)), "");
    assert_string_equal(gates_of(ptx, WISH(.function = "inlined")), "e1");
    assert_string_equal(gates_of(ptx, WISH(1, TS_GATE_TRACE, .line = 9, .has_code = true)),
                        "l9+ l9+");
    assert_string_equal(gates_of(ptx, WISH(0, TS_GATE_TRACE, .line = 9, .has_code = true)), "e1+");
    assert_string_equal(gates_of(ptx, WISH(.kind = TS_GATE_READ)), "r9");
    assert_contains(gate(ptx, WISH(0, TS_GATE_WRITE, .value_size = 4, .has_code = true)).ptx,
                    "WITH_VALUE");
    assert_contains(gate(ptx, WISH(0, TS_GATE_WRITE, .value_size = 8, .has_code = true)).ptx,
                    "CONDITION");
}

static const char *kernel(const char *body) {
    return ts_format("%s%s\nret;\n}\n", HEADER("sm_90") ".entry k()" REGISTERS, body);
}

static const char *loop_gates(const char *start, const char *step) {
    return gates_of(kernel(ts_format("mov.u32 %%r0, %s;\nagain: add.u32 %%r0, %%r0, %s;\n"
                                     "setp.ne.u32 %%p, %%r0, 8;\n@%%p bra again;",
                                     start, step)),
                    &every);
}

TEST(each_loop_that_may_spin_tests_the_timer) {
    assert_string_equal(loop_gates("0", "2"), "e0");
    assert_string_equal(loop_gates("0", "3"), "e0 o0");
    assert_string_equal(loop_gates("8", "1"), "e0 o0");
    assert_string_equal(loop_gates("%r1", "1"), "e0 o0");
    const char *timed = DEBUG("again:\n.loc 1 2 1\nbra.uni on;\non: @%p bra again;\n");
    assert_string_equal(gates_of(timed, &every), "e1 l2");
    assert_contains(gate(timed, &every).ptx, "$ts_trap_0_timer:");
    assert_string_equal(
        gates_of(DEBUG(".loc 1 2 1\nmov.u32 %r0, 0;\nagain: @%p bra again;\n"), &every),
        "e1 l2 o2");
}

static bool store_moves(const char *store, const char *between) {
    const char *ptx =
        kernel(ts_format("%s [%%r0], %%r1;\n%s\nld.global.u32 %%r2, [%%a1];", store, between));
    const char *gated = gate(ptx, WISH(.kind = TS_GATE_WRITE)).ptx;
    return strstr(gated, "[%r0], %r1;") > strstr(gated, "%r2, [%a1];");
}

TEST(a_store_passes_only_what_cannot_tell) {
    assert_true(store_moves("@%p st.shared.u32", "add.u64 %a1, %a0, 4;"));
    assert_false(store_moves("@%p st.shared.u32", "setp.eq.u32 %p, %r3, 0;"));
    assert_false(store_moves("st.shared.u32", "add.u32 %r0, %r0, 4;"));
    assert_false(store_moves("st.shared.u32", "ld.global.u32 %r1, [%a0];"));
    assert_false(store_moves("st.shared.u32", "bar.sync 0;"));
    assert_false(store_moves("st.shared.u32", "ld.shared.u32 %r3, [%r0];"));
    assert_false(store_moves("st.volatile.shared.u32", ""));
    assert_false(store_moves("st.global.u32", ""));
}

TEST(private_memory_has_no_gates) {
    assert_string_equal(
        gates_of(DEBUG(".local .b8 depot[8];\nmov.u64 %a1, depot;\n"
                       "cvta.local.u64 %a2, %a1;\nadd.u64 %a3, %a2, 4;\n"
                       "st.u32 [%a3], 1;\nst.u32 [depot], 1;\nld.u32 %r0, [%a0];\n"),
                 &every),
        "e1 r1");
    assert_string_equal(gates_of(DEBUG("cvta.local.u64 %a2, %a1;\n@%p mov.u64 %a2, %a0;\n"
                                       "st.u32 [%a2], 1;\n"),
                                 &every),
                        "e1 w1");
}

TEST(calls_give_kernels_and_blind_spots) {
    ts_gated_module gated = gate(
        HEADER("sm_90") ".extern .func other();\n.func taken() { call other; ret; }\n"
                        ".func called() { tex.1d.v4.s32.s32 {_,_,_,_}, [t, {0}]; ret; }\n"
                        ".global .u64 table[1] = {taken};\n"
                        ".entry a() { call called; ret; }\n"
                        ".entry b()" REGISTERS "call called; call %a0, (), prototype; ret; }\n",
        &(ts_gate_plan){0});
    const ts_gated_function *taken = &gated.functions.items[1], *called = taken + 1;
    assert_int_equal(taken->kernels.count, 1);
    assert_string_equal(gated.functions.items[taken->kernels.items[0]].name, "b");
    assert_int_equal(called->kernels.count, 2);
    assert_int_equal(taken->blind, 1U << TS_GATE_WRITE | 1U << TS_GATE_READ);
    assert_int_equal(called->blind, 1U << TS_GATE_READ);
}

TEST(some_modules_are_refused) {
    ts_gated_module gated;
    assert_refused(try_gating(gate(OPTIMISED(""), &every).ptx, &every, &gated),
                   "already has gates");
    assert_refused(try_gating(".version 8.0\n.target sm_90\n.address_size 32\n", &every, &gated),
                   "32-bit");
    assert_ptr_equal(try_gating(OPTIMISED(""), WISH(9, .function = "k", .has_code = true), &gated),
                     ts_interrupted);
}

static ts_access access_of(const char *instruction, ts_gate_record record) {
    return ts_access_of(gate(kernel(instruction), WISH(.kind = TS_GATE_WRITE)).sites.items,
                        &record);
}

static uint32_t after(const char *mnemonic, uint32_t old, uint32_t first, uint32_t second) {
    ts_access access = access_of(ts_format("%s %%r0, [%%a0], %%r1, %%r2;", mnemonic),
                                 (ts_gate_record){.values = {0x1000, first, second}});
    uint8_t bytes[TS_MOST_ACCESS_BYTES];
    assert_true(ts_bytes_after(&access, (uint8_t *)&old, bytes));
    memcpy(&old, bytes, sizeof old);
    return old;
}

TEST(records_say_what_an_access_does) {
    ts_access store =
        access_of("st.shared::cluster.v2.u16 [%r0], {%r1, 5};",
                  (ts_gate_record){.rank = 1, .values = {TS_SHARED_TAG | 0x2000404, 0x70102, 5}});
    assert_true(store.place.is_shared && store.is_in_other_tile && store.rank == 2);
    assert_int_equal(store.place.address, 0x404);
    assert_int_equal(store.size, 4);
    assert_memory_equal(store.bytes, "\2\1\5\0", 4);

    ts_access copy =
        access_of("cp.async.bulk.global.shared::cta.bulk_group [%a0], [%r0], %r1;",
                  (ts_gate_record){.value_count = 4, .values = {0x1000, 64, 0x1000400, 64}});
    assert_true(copy.effect == TS_ACCESS_COPY && copy.source.is_shared && !copy.place.is_shared);
    assert_true(copy.size == 64 && copy.source_size == 64 && copy.source.address == 0x400);

    assert_int_equal(after("atom.min.s32", 3, -2, 0), (uint32_t)-2);
    assert_int_equal(after("atom.min.u32", 3, -2, 0), 3);
    assert_int_equal(after("atom.inc.u32", 9, 9, 0), 0);
    assert_int_equal(after("atom.dec.u32", 0, 9, 0), 9);
    assert_int_equal(after("atom.cas.b32", 3, 3, 8), 8);
    assert_int_equal(after("atom.cas.b32", 3, 4, 8), 3);
    assert_int_equal(after("atom.add.f32", 0x3f800000, 0x40000000, 0), 0x40400000);
    assert_int_equal(after("atom.add.noftz.f16x2", 0x3c004000, 0x3c003c00, 0), 0x40004200);
}

// Two threads with one value each.
enum { WARP_BYTES = sizeof(ts_record_header) + 4 * sizeof(uint64_t) };

static void write_warp(char *ring, uint64_t position, uint8_t warp) {
    struct {
        ts_record_header header;
        uint64_t words[4];
    } all = {{TS_RECORD_FINISHED ^ position, .lanes = 0x12, .warp = warp, .value_count = 1},
             {1, 7, 1, 8}};
    for (size_t i = 0; i < sizeof all; i += TS_RECORD_ALIGNMENT)
        memcpy(ring + (position + i) % TS_GATE_RING_BYTES, (char *)&all + i, TS_RECORD_ALIGNMENT);
}

static void describe(const ts_gate_record *record, void *text) {
    ts_addf(text, "%u=%lu ", record->thread, record->values[0]);
}

TEST(an_unfinished_record_hides_no_later_one) {
    char *ring = ts_alloc(ts_scratch, TS_GATE_RING_BYTES, 1);
    uint64_t start = 3UL * TS_GATE_RING_BYTES - TS_RECORD_ALIGNMENT;
    ts_gate_counters counters = {start + 3UL * WARP_BYTES, start};
    write_warp(ring, start, 0);
    write_warp(ring, start + 2UL * WARP_BYTES, 2);
    ts_text text = {0};
    ts_take_records(ring, &counters, describe, &text);
    assert_int_equal(counters.released, start + WARP_BYTES);
    write_warp(ring, start + WARP_BYTES, 1);
    ts_take_records(ring, &counters, describe, &text);
    assert_string_equal(text.data, "1=7 4=8 65=7 68=8 33=7 36=8 ");
    assert_int_equal(counters.released, counters.reserved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_line_of_debug_code_has_a_gate),
        cmocka_unit_test(optimised_code_has_only_what_was_asked_for),
        cmocka_unit_test(each_loop_that_may_spin_tests_the_timer),
        cmocka_unit_test(a_store_passes_only_what_cannot_tell),
        cmocka_unit_test(private_memory_has_no_gates),
        cmocka_unit_test(calls_give_kernels_and_blind_spots),
        cmocka_unit_test(some_modules_are_refused),
        cmocka_unit_test(records_say_what_an_access_does),
        cmocka_unit_test(an_unfinished_record_hides_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
