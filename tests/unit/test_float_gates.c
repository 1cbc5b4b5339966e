// Which operations get NaN and infinity gates, and what their records mean.
// tests/gpu/test_float_gates.py runs them.
#include "unit.h"

#include "gates/floats.h"
#include "gates/gates.h"
#include "gates/register_limit.h"

#define HEADER(target) ".version 8.8\n.target " target "\n.address_size 64\n.file 1 \"a.cu\"\n"
#define KERNEL(directives, body)                                                                   \
    ".entry k(.param .u64 p)" directives "{\n.reg .pred %p; .reg .b32 %r<9>; .reg .b64 %a;\n"      \
    ".shared .align 4 .b8 s[64];\n.loc 1 1 0\nld.param.u64 %a, [p]; ld.global.b32 %r0, "           \
    "[%a];\n" body "ret;\n}\n"
#define OPTIMISED(body) HEADER("sm_90a") KERNEL("", body)
#define DEBUG(body) HEADER("sm_90, debug") KERNEL("", body)
#define LINE(number, text) ".loc 1 " #number " 0\n" text "\n"

static ts_gated_module gate(const char *ptx, ts_gate_kind kind, uint32_t registers) {
    ts_ptx_module module;
    ts_gated_module gated;
    ts_gate_plan plan = {.wishes = {&(ts_gate_wish){0, kind}, 1},
                         .registers = {&(ts_kernel_registers){"k", registers}, 1}};
    assert_ok(ts_parse_ptx(ts_scratch, ptx, strlen(ptx), &module));
    assert_ok(ts_gate_module(ts_scratch, &module, &plan, &gated));
    return gated;
}

static const char *gated_lines(const char *ptx, ts_gate_kind kind) {
    ts_gated_module gated = gate(ptx, kind, 32);
    ts_text text = {0};
    TS_EACH (site, gated.sites)
        if (site->kind == TS_SITE_FLOAT)
            ts_addf(&text, "%s%u", text.length ? " " : "", site->line);
    return ts_string(&text);
}

TEST(a_loaded_value_is_tested_once_on_each_way) {
    // A maximum makes nothing, so it has a gate only for an operand that is new.
    assert_string_equal(gated_lines(DEBUG(LINE(2, "@%p bra L; max.f32 %r1, %r0, %r0;")
                                              LINE(3, "max.f32 %r2, %r0, %r1; L:") LINE(
                                                  4, "mov.b32 %r3, %r0; max.f32 %r4, %r3, %r3;")
                                                  LINE(5, "shfl.sync.bfly.b32 %r5, %r0, 1, 31, -1;"
                                                          "max.f32 %r6, %r5, %r4;")),
                                    TS_GATE_NAN),
                        "2 4");
    // The loop is entered in the middle, past the first use.
    assert_string_equal(gated_lines(DEBUG(LINE(2, "@%p bra IN; max.f32 %r1, %r0, %r0;") LINE(
                                        3, "HEAD: max.f32 %r2, %r0, %r0; IN: @%p bra HEAD;")),
                                    TS_GATE_NAN),
                        "2 3");
}

TEST(a_constant_infinity_is_followed_through_shared_memory) {
#define THROUGH_SHARED(more)                                                                       \
    OPTIMISED("mov.b32 %r1, 0fFF800000; st.shared.b32 [s], %r1;" more LINE(                        \
        2, "ld.shared.b32 %r2, [s+4]; max.f32 %r3, %r2, %r1;"))
    assert_string_equal(gated_lines(THROUGH_SHARED(""), TS_GATE_INFINITY), "");
    assert_string_equal(gated_lines(THROUGH_SHARED(""), TS_GATE_NAN), "2");
    assert_string_equal(gated_lines(THROUGH_SHARED("st.shared.b32 [s+8], %r0;"), TS_GATE_INFINITY),
                        "2");
    assert_string_equal(
        gated_lines(THROUGH_SHARED("cp.async.ca.shared.global [s], [%a], 4;"), TS_GATE_INFINITY),
        "2");
}

TEST(accumulators_are_left_alone_while_in_flight) {
#define WGMMA(pending)                                                                             \
    OPTIMISED(LINE(2, "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r1, %r2, %r3, %r4}, "   \
                      "%a, %a, 1, 1, 1, 0, 0;")                                                    \
                  LINE(3, "wgmma.wait_group.sync.aligned " #pending "; st.global.b32 [%a], %r1;"))
    assert_string_equal(gated_lines(WGMMA(0), TS_GATE_NAN), "2");
    assert_string_equal(gated_lines(WGMMA(1), TS_GATE_NAN), "");
}

// As logf is inlined. An argument of 0 branches past the step that makes a NaN.
#define LOGARITHM(step, choice)                                                                    \
    OPTIMISED("add.f32 %r1, %r0, %r0; mov.b32 %r2, 0; @%p bra ON; mov.f32 %r3, 0f7F800000;" LINE(  \
        2, "fma.rn.f32 %r2, %r1, %r3, %r3; ON:") step LINE(3, "selp.f32 %r5, " choice ", %p;"))

TEST(the_logarithm_of_zero_is_found_where_it_is_chosen) {
    assert_string_equal(gated_lines(LOGARITHM("", "0fFF800000, %r2"), TS_GATE_INFINITY), "1 3");
    assert_string_equal(gated_lines(LOGARITHM("", "0fFF800000, %r2"), TS_GATE_NAN), "1 2");
    assert_string_equal(
        gated_lines(LOGARITHM("neg.f32 %r4, %r2;", "%r4, 0f7F800000"), TS_GATE_INFINITY), "1 3");
    assert_string_equal(gated_lines(LOGARITHM("", "0fFF800000, %r1"), TS_GATE_INFINITY), "1");
}

static void assert_copies_are_made(const char *ptx, ts_gate_kind kind) {
    const char *gated = gate(ptx, kind, 32).ptx;
    size_t reads = 0;
    for (const char *at = gated; (at = strstr(at + 1, ", %ts_copy4_")); reads++) {
        int length = (int)strcspn(at + 2, ",;");
        assert_contains(gated, ts_format("32 %.*s,", length, at + 2));
    }
    assert_true(reads);
}

TEST(a_gate_reads_no_copy_that_was_dropped) {
    assert_copies_are_made(OPTIMISED("atom.global.add.f32 %r1, [%a], %r0;"), TS_GATE_INFINITY);
    assert_copies_are_made(LOGARITHM("", "0fFF800000, %r2"), TS_GATE_NAN);
    assert_copies_are_made(LOGARITHM("", "0fFF800000, %r2"), TS_GATE_INFINITY);
}

TEST(a_product_is_repeated_after_a_gate) {
#define PARTED(stored)                                                                             \
    OPTIMISED("mul.f32 %r1, %r0, %r0; st.global.b32 [%a], " stored "; add.f32 %r2, %r1, %r0;")
    assert_non_null(strstr(gate(PARTED("%r0"), TS_GATE_WRITE, 32).ptx, "mul.f32 %ts_factor"));
    assert_null(strstr(gate(PARTED("%r1"), TS_GATE_WRITE, 32).ptx, "mul.f32 %ts_factor"));
}

TEST(a_record_names_the_operation_and_its_numbers) {
    ts_gated_module gated =
        gate(OPTIMISED(LINE(2, "add.f16x2 %r1, %r0, %r0; div.rn.f32 %r2, %r1, 0f00000000;")),
             TS_GATE_NAN, 32);
    ts_float_event event;
    ts_gate_record made = {.value_count = 3, .values = {0x101, 0, 0x7fffffff}};
    assert_false(ts_read_float_event(gated.sites.items, &made, false, &event));
    assert_true(ts_read_float_event(gated.sites.items, &made, true, &event));
    assert_true(event.is_made && event.operands.items[1].is_constant);
    assert_string_equal(event.instruction, "div.rn.f32");
    assert_string_equal(event.formula, "0 / 0");

    ts_gate_record used = {.value_count = 3, .values = {0x3, 0x7e0040003c00c000, 0x7fff0000}};
    assert_true(ts_read_float_event(gated.sites.items, &used, true, &event));
    assert_true(!event.is_made && event.culprit == 1);
    assert_string_equal(event.format, "pair of halves");
    assert_string_equal(event.formula, "(-2, 1) + (2, nan)");
}

TEST(as_many_warps_fit_with_gates) {
    static const uint32_t limits[][2] = {{8, 32},   {32, 32},   {33, 40},   {65, 72},  {81, 96},
                                         {97, 128}, {129, 168}, {169, 255}, {255, 255}};
    for (size_t i = 0; i < TS_COUNT(limits); i++)
        assert_int_equal(ts_register_limit(limits[i][0]), limits[i][1]);
#define LIMITED(directives, body)                                                                  \
    gate(HEADER("sm_90a") KERNEL(directives, body "sqrt.rn.f32 %r1, %r0;"), TS_GATE_NAN, 104).ptx
    assert_non_null(strstr(LIMITED("", ""), ".maxnreg 128"));
    assert_null(strstr(LIMITED(".maxnreg 110", ""), ".maxnreg 128"));
    assert_null(strstr(LIMITED(".maxnreg 200", ""), ".maxnreg 200"));
    assert_non_null(strstr(LIMITED("", "setmaxnreg.dec.sync.aligned.u32 40;"), ".maxnreg 104"));
}

TEST(shared_arrays_are_aligned_where_that_needs_no_padding) {
    assert_non_null(strstr(LIMITED("", ""), ".align 16 .b8 s[64]"));
    assert_non_null(strstr(LIMITED("", ".shared .b32 t;"), ".align 4 .b8 s[64]"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_value_is_tested_once_on_each_way),
        cmocka_unit_test(a_constant_infinity_is_followed_through_shared_memory),
        cmocka_unit_test(accumulators_are_left_alone_while_in_flight),
        cmocka_unit_test(the_logarithm_of_zero_is_found_where_it_is_chosen),
        cmocka_unit_test(a_gate_reads_no_copy_that_was_dropped),
        cmocka_unit_test(a_product_is_repeated_after_a_gate),
        cmocka_unit_test(a_record_names_the_operation_and_its_numbers),
        cmocka_unit_test(as_many_warps_fit_with_gates),
        cmocka_unit_test(shared_arrays_are_aligned_where_that_needs_no_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
