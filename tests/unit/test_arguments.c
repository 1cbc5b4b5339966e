#include "unit.h"

#include "cmdline/arguments.h"
#include "commands/list.h"
#include "expr/lexer.h"

static ts_call call;

static ts_error parse(const char *command, const char *arguments) {
    return ts_parse_call(ts_command_named(command), arguments, &call);
}

static const char *split(const char *text) {
    ts_strings parts = {0};
    ts_text joined = {0};
    ts_error error = ts_split_expressions(text, &parts);
    if (error)
        return error->message;
    TS_EACH (part, parts)
        ts_addf(&joined, "<%s>", *part);
    return ts_string(&joined);
}

TEST(options_around_an_operand) {
    assert_ok(parse("watch", "--tile (2, 1, 1) --where \"c == '\\\"'\" --sort=-a a, -b --json\r"));
    assert_string_equal(ts_given(&call, TS_OPTION_TILE), "(2, 1, 1)");
    assert_string_equal(call.selector.where, "c == '\"'");
    assert_string_equal(ts_given(&call, TS_OPTION_SORT), "-a");
    assert_string_equal(call.operand, "a, -b");
    assert_non_null(ts_given(&call, TS_OPTION_JSON));
    assert_ok(parse("watch", "-- a --json"));
    assert_string_equal(call.operand, "a --json");
    assert_ok(parse("run-to", "'my --file é.cu':7 --tile 1"));
    assert_string_equal(call.operand, "'my --file é.cu':7");
}

TEST(bad_options) {
    assert_refused(parse("watch", "--bogus a"), "no option --bogus");
    assert_refused(parse("watch", "a --sort"), "needs a value");
    assert_refused(parse("watch", "--where \"a"), "not closed");
    assert_refused(parse("watch", "--where a --where b c"), "at most once");
    assert_refused(parse("watch", "--json=1 a"), "takes no value");
    assert_refused(parse("watch", "--kernel -1 a"), "not a kernel number");
    assert_refused(parse("focus", "1 --where t > 5"), "Put quotes around");
}

TEST(every_example_parses) {
    for (const ts_command *const *command = ts_commands; *command; command++) {
        assert_non_null((*command)->examples[0]);
        for (size_t index = 0; index < TS_COUNT((*command)->examples); index++)
            assert_ok(ts_parse_call(*command, (*command)->examples[index] ?: "", &call));
    }
}

TEST(only_top_level_commas_split) {
    assert_string_equal(split("f(a, b), m[1,2] , ',' , \"x,\\\"y\""),
                        "<f(a, b)><m[1,2]><','><\"x,\\\"y\">");
    assert_string_equal(split("a<=b,1e+3,a==b"), "<a<=b><1e+3><a==b>");
}

TEST(expressions_past_the_limits_are_refused) {
    ts_text deep = {0}, wide = {0}, many = {0};
    ts_add_repeated(&deep, "(", 20000);
    ts_add_repeated(&wide, "a+", 3000);
    ts_add_repeated(&many, "a,", 65);
    assert_contains(split(deep.data), "at most 64 brackets");
    assert_contains(split(wide.data), "at most 4096 characters");
    assert_contains(split(many.data), "at most 64 expressions");
    assert_contains(split("a,,b"), "missing");
    assert_contains(split("a)("), "do not pair");
    const char *mutations[] = {"a = 1", "a++", "a >>= 1", "s[--t]"};
    for (size_t index = 0; index < TS_COUNT(mutations); index++)
        assert_contains(split(mutations[index]), "would change the program");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_around_an_operand),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(every_example_parses),
        cmocka_unit_test(only_top_level_commas_split),
        cmocka_unit_test(expressions_past_the_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
