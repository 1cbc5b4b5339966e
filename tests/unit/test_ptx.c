// The PTX parser, on what compilers and people write.
#include "unit.h"

#include "ptx/flow.h"

#define HEADER ".version 8.7\n.target sm_90a, debug\n.address_size 64\n"

static const char MODULE[] =
    "// A comment.\r\n" HEADER //
    ".extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 list);\r\n"
    ".extern .shared .align 16 .b8 dynamic[];\n"
    ".visible .global .attribute(.managed) .align 4 .u32 table[2][1 + 2] = {{1, 2}, {3}}, n = 1;\n"
    ".global .texref picture; .alias other, vprintf; .pragma \"nounroll\";\n"
    ".visible .entry kernel(.param .u64 .ptr.global.align 16 p, .param .align 8 .b8 big[24])\n"
    ".maxntid 256, 1, 1 .pragma \"nounroll\"; .minnctapersm 2 {\n"
    "  .reg .b32 %r<12>, t; .reg.v2.f32 %v; /* two\n lines */\n"
    "  .loc 1 7 3, function_name $L__info+4, inlined_at 2 20 1\n"
    "again: @!%p1 ld.shared::cta .v2.u32 {%r1, _}, [%rd1+-8];\n"
    "  { .reg .pred t; again: bra again; }\n"
    "  proto: .callprototype (.param .b32 _) _ (.param .b64 _);\n"
    "  call.uni (retval0),\n vprintf,\n (a, b\n);\n"
    "  ret; }\n"
    ".file 1 \"/caf\\303\\251/a \\\"b\\\".cu\", 1700000000, 42\n"
    ".section .debug_info { .b8 1 // }\n }\n";

static ts_error parse(const char *text, size_t length, ts_ptx_module *module) {
    return ts_parse_ptx(ts_scratch, ts_copy(ts_scratch, text, length), length, module);
}

static ts_error parse_body(const char *body, ts_ptx_function *function) {
    const char *text = ts_format("{%s}", body);
    return ts_parse_ptx_body(ts_scratch, text, strlen(text), 1, function);
}

static const ts_ptx_operand *operands_of(const char *instruction) {
    ts_ptx_function function;
    assert_ok(parse_body(instruction, &function));
    return function.statements.items->operands.items;
}

static const char *between(uint32_t begin, uint32_t end) {
    return ts_substring(ts_scratch, MODULE + begin, end - begin);
}

TEST(a_module) {
    ts_ptx_module module;
    assert_ok(parse(MODULE, strlen(MODULE), &module));
    assert_true(module.major == 8 && module.minor == 7 && module.architecture == 90);
    assert_true(module.is_debug && ts_equal(module.suffix, "a"));
    assert_string_equal(between(module.header_end - 7, module.header_end), "size 64");
    const ts_ptx_variable *variables = module.variables.items;
    assert_int_equal(module.variables.count, 4);
    assert_true(variables[0].is_extern && !variables[0].elements && variables[0].alignment == 16);
    assert_int_equal(variables[1].elements, 6);
    assert_string_equal(variables[1].initialiser, "{{1, 2}, {3}}");
    assert_true(variables[2].elements == 1 && ts_equal(variables[2].type, "u32"));
    assert_string_equal(module.files.items->path, "/café/a \"b\".cu");
    assert_string_equal(module.sections.items->name, ".debug_info");
    assert_string_equal(between(module.sections.items->begin, module.sections.items->end),
                        " .b8 1 // }\n ");
    const ts_ptx_function *declared = module.functions.items, *kernel = declared + 1;
    assert_true(!declared->has_body && declared->results.count == 1 && kernel->is_kernel);
    assert_true(ts_equal(kernel->parameters.items->space, "param") &&
                !kernel->parameters.items->alignment);
    assert_int_equal(kernel->attributes.count, 3);
    assert_int_equal(kernel->attributes.items->values[0], 256);
    assert_string_equal(between(kernel->end - 6, kernel->end), "ret; }");

    const ts_ptx_statement *load = &kernel->statements.items[4];
    assert_string_equal(between(load->begin, load->end),
                        "@!%p1 ld.shared::cta .v2.u32 {%r1, _}, [%rd1+-8];");
    assert_true(load->line == 14 && load->location.line == 7 && load->inlined_at.line == 20);
    assert_true(load->is_guard_negated && ts_equal(load->guard, "%p1"));
    assert_true(load->modifiers.count == 3 && ts_ptx_has(load, "shared::cta"));
    const ts_ptx_operand *call = kernel->statements.items[12].operands.items;
    assert_true(call[0].kind == TS_PTX_LIST && call[2].items.count == 2);
}

TEST(names_follow_their_scopes) {
    enum { OUTER = 4, INNER = 8 };
    ts_ptx_module module;
    assert_ok(parse(MODULE, strlen(MODULE), &module));
    const ts_ptx_function *kernel = &module.functions.items[1];
    assert_string_equal(ts_ptx_find(&module, kernel, OUTER, "t")->type, "b32");
    assert_string_equal(ts_ptx_find(&module, kernel, INNER, "t")->type, "pred");
    assert_string_equal(ts_ptx_find(&module, kernel, INNER, "%r11")->name, "%r");
    assert_int_equal(ts_ptx_find(&module, kernel, INNER, "big")->elements, 24);
    assert_string_equal(ts_ptx_find(&module, kernel, INNER, "n")->space, "global");
    assert_null(ts_ptx_find(&module, kernel, INNER, "%r12"));
    assert_null(ts_ptx_find(&module, kernel, INNER, "%tid.x"));
    assert_null(ts_ptx_find(&module, kernel, 0, "%v"));
    assert_ptr_equal(ts_ptx_find_label(kernel, OUTER, "again"), kernel->statements.items + 3);
    assert_ptr_equal(ts_ptx_find_label(kernel, INNER, "again"), kernel->statements.items + 7);
}

TEST(operands) {
    const ts_ptx_operand *each =
        operands_of("x a|%p, [ %r1 + 0 ], [t, {%f1, %f2}], !%q, a[2], [16], 4*2+v-1, %tid.x;");
    assert_true(each[0].kind == TS_PTX_PAIR && ts_equal(each[0].items.items[1].name, "%p"));
    assert_true(each[1].kind == TS_PTX_ADDRESS && ts_equal(each[1].text, "[ %r1 + 0 ]"));
    assert_true(ts_equal(each[2].name, "t") && each[2].items.items->kind == TS_PTX_VECTOR);
    assert_true(each[3].is_negated && ts_equal(each[3].name, "%q"));
    assert_true(each[4].kind == TS_PTX_ELEMENT && each[4].items.items->number == 2);
    assert_true(!each[5].name && each[5].number == 16);
    assert_true(ts_equal(each[6].name, "v") && each[6].number == 7);
    assert_string_equal(each[7].name, "%tid.x");
}

TEST(constants) {
    static const struct {
        const char *text;
        uint64_t bits;
    } integers[] = {{"0x1e+1", 31},
                    {"017", 15},
                    {"0b101U", 5},
                    {"-8 >> 1", -4},
                    {"-8U >> 63", 1},
                    {"1 + 2 * 3 << 1 | 1", 15},
                    {"(1 + 2) * WARP_SZ", 96},
                    {"7 % 4 - 7 / -2", 6},
                    {"-1 < 0 && (.u64)-1 > 0 ? ~0 : 2", -1},
                    {"1.5 >= 2.", 0},
                    {"!3 != 0", 0}},
      floats[] = {{"0f3F800000", 0x3f800000},
                  {"-0f3F800000", 0xbf800000},
                  {"0d3FF0000000000000", 0x3ff0ULL << 48},
                  {"-.5 * 2e+0", 0xbff0ULL << 48}};
    for (size_t index = 0; index < TS_COUNT(integers) + TS_COUNT(floats); index++) {
        bool is_integer = index < TS_COUNT(integers);
        __auto_type wanted = is_integer ? integers[index] : floats[index - TS_COUNT(integers)];
        const ts_ptx_operand *found = operands_of(ts_format("x %s;", wanted.text));
        assert_int_equal(found->kind, is_integer ? TS_PTX_INTEGER : TS_PTX_FLOAT);
        assert_int_equal(found->number, wanted.bits);
    }
}

TEST(errors_give_the_line) {
    ts_ptx_function function;
    assert_refused(parse_body("\nmov.u32 %r1 %r2;", &function),
                   "line 2 of the PTX: expected `;`, but found `%r2`");
    assert_refused(parse_body("x 1 / 0;", &function), "no constant value");
    assert_refused(parse_body("x 99999999999999999999;", &function), "64 bits");
    assert_refused(parse_body(".pragma \"open;", &function), "closing quote");
    assert_refused(parse("\177ELF", 4, &(ts_ptx_module){0}), "`.version`");
    const char *openings[] = {"{", "(", "-", "[a,", "a[", "1?"};
    for (size_t index = 0; index < TS_COUNT(openings); index++) {
        ts_text deep = {0};
        ts_add(&deep, index ? "x " : "");
        ts_add_repeated(&deep, openings[index], 100000);
        assert_refused(parse_body(deep.data, &function), "nests more than 200");
    }
}

TEST(a_function_that_is_cut_short_is_refused) {
    ts_ptx_module whole, cut;
    assert_ok(parse(MODULE, strlen(MODULE), &whole));
    const ts_ptx_function *kernel = &whole.functions.items[1];
    for (size_t length = 0; length < strlen(MODULE); length++)
        assert_true(parse(MODULE, length, &cut) || length <= kernel->begin ||
                    length >= kernel->end);
}

TEST(flow_leaves_gates_out) {
    ts_ptx_function function;
    cuda_ptx flow;
    assert_ok(parse_body("top: $ts_begin_0l: mov.b32 %ts_a, 1; @%ts_p bra $ts_begin_0l; $ts_end_0:"
                         "mov.b32 %r1, %r2; list: .branchtargets top, out; brx.idx %r1, list; out:",
                         &function));
    assert_true(cuda_follow_ptx(ts_scratch, &function, &flow));
    const cuda_ptx_step *steps = flow.steps.items;
    assert_int_equal(flow.steps.count, 5);
    assert_string_equal(flow.registers.items[steps[1].copied].name, "%r2");
    assert_true(steps[2].target == 1 && !steps[2].ends_path);
    assert_true(steps[3].target == 4 && steps[3].ends_path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module),
        cmocka_unit_test(names_follow_their_scopes),
        cmocka_unit_test(operands),
        cmocka_unit_test(constants),
        cmocka_unit_test(errors_give_the_line),
        cmocka_unit_test(a_function_that_is_cut_short_is_refused),
        cmocka_unit_test(flow_leaves_gates_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
