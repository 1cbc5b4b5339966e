#include "unit.h"

#include "base/entry.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/table.h"

TEST(json_keeps_any_text_text) {
    ts_text text = {0};
    ts_json_string(&(ts_json){&text, false}, NULL, "a\"\\\n\x1b é\xff😀");
    assert_string_equal(text.data, "\"a\\\"\\\\\\u000a\\u001b \\u00e9\\ufffd\\ud83d\\ude00\"");
}

TEST(csv_keeps_any_text_text) {
    ts_text csv = {0};
    const ts_type integer = {.kind = TS_INT, .size = 8, .is_signed = true};
    ts_csv_text(&csv, "=cmd(\"a\",1)");
    ts_csv_text(&csv, "-a");
    ts_csv_value(&csv, &(ts_value){&integer, .bits = -5}, 0);
    ts_csv_end_row(&csv);
    assert_string_equal(csv.data, "\"'=cmd(\"\"a\"\",1)\",'-a,-5\r\n");
}

TEST(a_table_fits_and_says_what_it_left_out) {
    ts_text text = {0};
    ts_table table = {0};
    ts_table_heading(&table, "名前", false);
    ts_table_heading(&table, "n", true);
    ts_table_heading(&table, "a column that has no room", false);
    for (int row = 0; row < 3; row++) {
        ts_table_cell(&table, "\x1b[31m and a long tail", NULL);
        ts_table_cell(&table, "10", NULL);
        ts_table_cell(&table, "", NULL);
    }
    ts_table_draw(&(ts_page){&text, .columns = 20, .rows = 1}, &table);
    assert_string_equal(text.data, "名前              n\n"
                                   "�[31m and a lo…  10\n"
                                   "… 2 more rows (--all shows them)\n"
                                   "… 1 more column (--all shows it)\n");
}

static void exhaust_memory(void *unused) {
    ts_alloc(ts_scratch, SIZE_MAX, 2 + !unused);
}

TEST(running_out_of_memory_ends_only_its_entry) {
    const char *kept = ts_format("%d", 42);
    assert_false(ts_enter(exhaust_memory, NULL));
    assert_string_equal(kept, "42");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_keeps_any_text_text),
        cmocka_unit_test(csv_keeps_any_text_text),
        cmocka_unit_test(a_table_fits_and_says_what_it_left_out),
        cmocka_unit_test(running_out_of_memory_ends_only_its_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
