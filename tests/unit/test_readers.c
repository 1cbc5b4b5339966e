// The cubin readers, on sections written out here and on every truncation of them.
#include "unit.h"

#include "code/lines.h"
#include "code/register_map.h"
#include "targets/cuda/sass.h"

#define WORD(value) (value) & 0xff, (value) >> 8 & 0xff, (value) >> 16 & 0xff, (value) >> 24

// An exact copy, so that ASan sees a read past its end.
static cuda_section first_bytes(const uint8_t *bytes, size_t size) {
    return (cuda_section){ts_copy(ts_scratch, bytes, size), size};
}

TEST(register_maps) {
    static const uint8_t map[] = {
        'f',     0,   WORD(2),                                              //
        WORD(0), '%', 'r',     0, WORD(0x05000004), WORD(0x10), WORD(0x20), //
        WORD(1), '%', 'r',     0, WORD(0x07010008), WORD(0x20), WORD(0x30)};
    cuda_module module = {.register_map = {map, sizeof map}};
    cuda_function function = {&module, "f", 0x1000, 0x1100};
    cuda_piece pieces[2];
    assert_true(cuda_map_register(&function, "%r", 0x1020, pieces));
    assert_true(pieces[0].storage == CUDA_IN_REGISTER && pieces[0].index == 4);
    assert_int_equal(pieces[1].storage, CUDA_IN_SPILL_SLOT);
    assert_true(cuda_map_register(&function, "%r", 0x1030, pieces));
    assert_int_equal(pieces[0].storage, CUDA_NOWHERE);
    for (size_t size = 0; size < sizeof map; size++) {
        module.register_map = first_bytes(map, size);
        assert_false(cuda_map_register(&function, "%r", 0x1020, pieces));
    }
}

static void list_row(const cuda_line_row *row, void *text) {
    ts_addf(text, "%lx %s:%u", row->address, row->file, row->line);
    if (row->caller)
        ts_addf(text, " %s from %u", row->inlined, row->caller->line);
    ts_add(text, ";");
}

TEST(line_tables) {
    static const uint8_t table[] = {WORD(46), 2,   0, WORD(25), 1, 1,    0xfb, 14,      10, 0,
                                    1,        1,   1, 1,        0, 0,    0,    1,       // Header.
                                    0,        'a', 0, 0,        0, 0,    0,    WORD(1), // Files.
                                    3,        6,   1, 0,        3, 0x90, 1,    0,       2,  16,
                                    16,       0,   1, 1,        0};
    cuda_section names = {(const uint8_t *)"_g", 3};
    ts_text rows = {0};
    cuda_each_line(first_bytes(table, sizeof table), names, list_row, &rows);
    assert_string_equal(rows.data, "0 a:7;10 a:8 g from 7;10 a:8 g from 7;");
    for (size_t size = 1; size < sizeof table; size++)
        assert_false(cuda_each_line(first_bytes(table, size), names, list_row, &rows));
}

static cuda_instruction decode(uint32_t architecture, uint64_t low, uint64_t high) {
    cuda_module module = {.architecture = architecture};
    const uint64_t code[] = {low, high};
    return cuda_decode(&(cuda_function){&module, "f", 0x1000, 0x1010, (const uint8_t *)code},
                       0x1000);
}

TEST(a_branch_to_itself_in_both_encodings) {
    assert_int_equal(decode(80, 0xfffffff000007947, 0x000fc0000383ffff).target, 0x1000);
    assert_int_equal(decode(90, 0xfffffffc00fc7947, 0x000fc0000383ffff).target, 0x1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(register_maps),
        cmocka_unit_test(line_tables),
        cmocka_unit_test(a_branch_to_itself_in_both_encodings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
