#include "unit.h"

#include "model/floats.h"
#include "model/format.h"
#include "model/members.h"
#include "model/names.h"
#include "model/qualifiers.h"
#include "model/shape.h"
#include "model/summary.h"
#include "model/symbol_names.h"

#include <math.h>

static const char *members(const char *text, ts_dim3 extent) {
    ts_set set = {0};
    ts_error error = ts_set_parse(&set, text) ?: ts_set_check(&set, extent, "thread");
    if (error)
        return error->message;
    ts_mask mask = ts_set_mask(&set, extent);
    for (uint32_t limit = 0; limit <= ts_volume(extent); limit++) {
        ts_mask below = ts_mask_first(limit);
        below = ts_mask_and(&below, &mask);
        uint64_t count;
        assert_true(ts_set_count(&set, extent, limit, &count));
        assert_int_equal(count, ts_mask_count(&below));
    }
    return ts_mask_text(&mask);
}

TEST(sets_in_every_spelling) {
    ts_dim3 box = {4, 3, 2};
    assert_string_equal(members("all", box), "0-23");
    assert_string_equal(members(" 5 ", box), "5");
    assert_string_equal(members("1-21:4", box), "1-21:4");
    assert_string_equal(members("(2, 1, 1)", box), "18");
    assert_string_equal(members("1-2,*", box), "1-2 5-6 9-10");
    assert_string_equal(members("0,*,*", box), "0-20:4");
}

TEST(bad_sets_name_their_fault) {
    const char *malformed[] = {"",    "-1",  "1-",    "1,2,3,4", "(1,2",
                               "1 2", "0x1", "1-4:0", "é",       "99999999999999999999"};
    for (size_t index = 0; index < TS_COUNT(malformed); index++)
        assert_contains(members(malformed[index], (ts_dim3){8, 1, 1}), "is not a set");
    assert_contains(members("5-2", (ts_dim3){8, 1, 1}), "backwards");
    assert_contains(members("0-4000000000", (ts_dim3){8, 1, 1}), "outside the tile");
    assert_contains(members("0,1", (ts_dim3){8, 1, 1}), "outside the tile");
}

TEST(refusals_show_no_control_character) {
    assert_contains(members("5-\r2", (ts_dim3){8, 1, 1}), "\"5-\uFFFD2\" runs backwards");
    assert_contains(members("1,\n12", (ts_dim3){8, 1, 1}), "Thread 1,\uFFFD12 is outside");
    assert_refused(ts_slice_parse("0-\r9", &(ts_shape){1, {4}}, &(ts_slice){0}, &(ts_shape){0}),
                   "range 0-\uFFFD9 is outside");
    assert_refused(ts_check_format("%\033[2J", 1), "\"%\uFFFD\" is not");
    assert_refused(ts_check_format("5%é", 1), "\"%é\" is not");
}

TEST(the_largest_grid_is_counted_without_walking_it) {
    ts_set set = {0};
    uint64_t count;
    assert_ok(ts_set_parse(&set, "*,7,*"));
    assert_true(ts_set_count(&set, (ts_dim3){INT32_MAX, 65535, 65535}, UINT64_MAX, &count));
    assert_int_equal(count, 65535ULL * INT32_MAX);
}

TEST(like_tiles_share_a_phrase) {
    ts_members found = {0};
    for (uint64_t tile = 0; tile < 264; tile++)
        ts_members_add(&found, tile, &(ts_mask){{0xaaaaaaaa, 0xaa}});
    ts_members_add(&found, 300, &(ts_mask){{1}});
    assert_string_equal(ts_members_text(&found, (ts_dim3){40, 1, 1}),
                        "odd threads of tiles 0-263; thread 0 of tile 300");
}

TEST(narrow_floats) {
    assert_true(ts_float_decode(TS_F16, 0x7bff) == 65504);
    assert_true(ts_float_decode(TS_F16, 0x8001) == -0x1p-24);
    assert_true(ts_float_decode(TS_BF16, 0xc040) == -3);
    assert_true(isinf(ts_float_decode(TS_F16, 0x7c00)) && isnan(ts_float_decode(TS_BF16, 0x7fc0)));
}

TEST(a_summary_keeps_unknown_and_non_finite_values_apart) {
    const ts_type real = {.kind = TS_FLOAT, .size = 8, .format = TS_F64};
    const double numbers[] = {2, NAN, -INFINITY, 10, 6};
    ts_summary summary = {0};
    for (size_t index = 0; index < TS_COUNT(numbers); index++)
        ts_summary_add(&summary,
                       &(ts_value){&real, .bits = ts_float_encode(TS_F64, numbers[index])});
    ts_summary_add(&summary, &(ts_value){.reason = "gone"});
    assert_true(summary.count == 6 && summary.nan == 1 && summary.inf == 1 &&
                summary.unavailable == 1);
    assert_string_equal(ts_value_text(&summary.min, 0), "2");
    assert_string_equal(ts_sparkline(&summary), "▁!!█▅·");
}

TEST(a_pointer_has_a_space_of_its_own) {
    ts_type type = {.kind = TS_POINTER, .size = 8, .name = "@shared Pair<int *> * @local"};
    ts_interpret_name(&type);
    assert_int_equal(type.space, TS_LOCAL);
    type.name = "@shared Pair<int *> [4]";
    ts_interpret_name(&type);
    assert_int_equal(type.space, TS_SHARED);
}

TEST(function_names) {
    const char *name = "ns::View<float, Layout<Layout<float, 16>, 32> >::store(long, float)";
    assert_string_equal(ts_short_function(name, 40), "ns::View<float, Layout<…> >::store");
    assert_string_equal(ts_short_function("Less::operator<(int)", 10), "Less::operator<");
    assert_string_equal(ts_short_function("F::operator()", 40), "F::operator()");
    assert_true(ts_names_function("store", name) && ts_names_function("View::store", name));
    assert_false(ts_names_function("tore", name));
}

TEST(variable_names) {
    assert_string_equal(ts_variable_name("_ZN7physicsL5cellsE"), "physics::cells");
    assert_string_equal(ts_variable_name("_ZZ6reducePfE1s_0"), "reduce::s");
    assert_true(ts_names_variable("s", "_ZZ6reducePfE1s_0"));
    assert_false(ts_names_variable("ells", "_ZN7physicsL5cellsE"));
}

TEST(trace_formats) {
    const ts_type small = {.kind = TS_INT, .size = 2, .is_signed = true};
    const ts_type real = {.kind = TS_FLOAT, .size = 8, .format = TS_F64};
    const ts_value minus_two = {&small, .bits = -2},
                   half = {&real, .bits = ts_float_encode(TS_F64, 0.5)};
    const char *rest = "\"%4lld %#x %.2f %d\\t%-7d|100%%\\n\", a", *format;
    assert_ok(ts_take_format(&rest, &format));
    assert_ok(ts_check_format(format, 5));
    ts_text text = {0};
    ts_apply_format(&text, format,
                    (ts_value[]){minus_two, minus_two, minus_two, half, {.reason = "gone"}});
    assert_string_equal(text.data, "  -2 0xfffe -2.00 0.5\t<gone> |100%");
    assert_string_equal(rest, ", a");
    assert_refused(ts_check_format("%", 0), "not a conversion");
    assert_refused(ts_check_format("%*d", 2), "not a conversion");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_in_every_spelling),
        cmocka_unit_test(bad_sets_name_their_fault),
        cmocka_unit_test(refusals_show_no_control_character),
        cmocka_unit_test(the_largest_grid_is_counted_without_walking_it),
        cmocka_unit_test(like_tiles_share_a_phrase),
        cmocka_unit_test(narrow_floats),
        cmocka_unit_test(a_summary_keeps_unknown_and_non_finite_values_apart),
        cmocka_unit_test(a_pointer_has_a_space_of_its_own),
        cmocka_unit_test(function_names),
        cmocka_unit_test(variable_names),
        cmocka_unit_test(trace_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
