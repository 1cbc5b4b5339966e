// What users type: sets, shapes and slices, trace formats, and whole command lines, which are also
// the lines of saved files.
#include "fuzz.h"

#include "cmdline/arguments.h"
#include "cmdline/help.h"
#include "cmdline/saved.h"
#include "commands/list.h"
#include "expr/lexer.h"
#include "expr/tree.h"
#include "model/format.h"
#include "model/shape.h"
#include "symbols/linespec.h"

#include <string.h>

static void check_members(const ts_set *set, ts_dim3 extent) {
    ts_mask mask = ts_set_mask(set, extent);
    uint64_t count, index;
    REQUIRE(ts_set_count(set, extent, UINT64_MAX, &count) && count == ts_mask_count(&mask));
    if (ts_set_single(set, extent, &index))
        REQUIRE(count == 1 && index == ts_mask_from(&mask, 0));
    if (!count)
        return;
    ts_set again = {0};
    ts_strings terms = fuzz_split(ts_mask_text(&mask), ' ');
    TS_EACH (term, terms)
        REQUIRE(!ts_set_parse(&again, *term));
    ts_mask reread = ts_set_mask(&again, extent);
    REQUIRE(!memcmp(&mask, &reread, sizeof mask));
}

// Terms of a union, with a semicolon between them.
void fuzz_sets(fuzz_input input) {
    static const ts_dim3 small[] = {{70, 1, 1}, {4, 3, 5}}, largest = {INT32_MAX, 65535, 65535};
    ts_set set = {0};
    ts_strings terms = fuzz_split(input.text, ';');
    TS_EACH (term, terms)
        if (fuzz_is_refusal(ts_set_parse(&set, *term)))
            return;
    set = ts_set_keep(ts_scratch, &set);
    for (size_t index = 0; index < TS_COUNT(small); index++)
        if (!fuzz_is_refusal(ts_set_check(&set, small[index], "thread")))
            check_members(&set, small[index]);
    if (fuzz_is_refusal(ts_set_check(&set, largest, "tile")))
        return;
    uint64_t count, index;
    if (ts_set_count(&set, largest, UINT64_MAX, &count))
        REQUIRE(count <= ts_volume(largest));
    if (ts_set_single(&set, largest, &index))
        REQUIRE(index < ts_volume(largest) && ts_set_has(&set, index, largest));
}

// SHAPE;SLICE.
void fuzz_shapes(fuzz_input input) {
    ts_strings texts = fuzz_split(input.text, ';');
    ts_shape whole, again, part;
    if (fuzz_is_refusal(ts_shape_parse(texts.items[0], &whole)))
        return;
    REQUIRE(!ts_shape_parse(ts_shape_text(&whole), &again) && again.rank == whole.rank);
    REQUIRE(!memcmp(again.extent, whole.extent, sizeof whole.extent));
    for (uint32_t axis = 0; axis < whole.rank; axis++)
        whole.extent[axis] = whole.extent[axis] ?: 7;
    ts_slice slice;
    if (fuzz_is_refusal(
            ts_slice_parse(texts.count > 1 ? texts.items[1] : NULL, &whole, &slice, &part)))
        return;
    REQUIRE(ts_shape_volume(&part) <= ts_shape_volume(&whole));
    uint64_t position[TS_MAX_RANK];
    ts_slice_position(&slice, &part, ts_shape_volume(&part) - 1, position);
    for (uint32_t axis = 0; axis < whole.rank; axis++)
        REQUIRE(position[axis] < whole.extent[axis]);
}

// What follows the opening quote.
void fuzz_formats(fuzz_input input) {
    static const ts_type pointer = {TS_POINTER, 8}, array = {TS_ARRAY, 8, .element = &ts_int, 2};
    static const ts_value samples[] = {{&ts_int, .bits = -7},
                                       {&ts_unsigned_long, .bits = -1},
                                       {&ts_double, .bits = -1},
                                       {&ts_char, .bits = '%'},
                                       {&ts_double, .bits = 0x7fefffffffffffff},
                                       {&pointer, .bits = 64},
                                       {&array, .bits = 5},
                                       {.reason = "100%s gone"}};
    const char *text = ts_format("\"%s", input.text), *format;
    if (fuzz_is_refusal(ts_take_format(&text, &format)))
        return;
    size_t count = 0;
    while (fuzz_is_refusal(ts_check_format(format, count)))
        if (++count > TS_COUNT(samples))
            return;
    ts_value *values = TS_NEW(ts_scratch, ts_value, count);
    for (size_t first = 0; first < TS_COUNT(samples); first++) {
        for (size_t index = 0; index < count; index++)
            values[index] = samples[(first + index) % TS_COUNT(samples)];
        ts_text line = {0};
        ts_apply_format(&line, format, values);
        REQUIRE(strlen(ts_string(&line)) == line.length);
    }
}

static ts_error no_program(__attribute__((unused)) ts_host_state *state) {
    return ts_errorf("There is no program.");
}

static void check_saved_line(const ts_call *call) {
    const char *saved = ts_arguments_text(call);
    REQUIRE(!strpbrk(saved, "\r\n"));
    ts_call again;
    REQUIRE(!ts_parse_call(call->command, saved, &again));
    if (strpbrk(call->arguments, "\r\n"))
        return; // They are saved as spaces.
    REQUIRE(ts_equal(again.operand, call->operand));
    for (ts_option option = 0; option < TS_OPTION_COUNT; option++) {
        const ts_strings *given = &call->values[option], *reread = &again.values[option];
        REQUIRE(reread->count == (option == TS_OPTION_SAVED ? 0 : given->count));
        for (size_t index = 0; index < reread->count; index++)
            REQUIRE(ts_equal(reread->items[index], given->items[index]));
    }
}

// What follows `tile `.
void fuzz_arguments(fuzz_input input) {
    static const ts_host_ops host = {.state = no_program};
    static const ts_symbols_ops symbols = {0};
    ts_host = &host;
    ts_symbols = &symbols;
    (void)ts_parse_linespec(input.text, &(ts_linespec){0});
    size_t length = strcspn(input.text, " ");
    const ts_command *command = ts_command_named(ts_substring(ts_scratch, input.text, length));
    if (!command)
        return;
    const char *line = input.text + length;
    ts_completion completion = ts_complete(command, line);
    TS_EACH (word, completion.words)
        REQUIRE(ts_starts_with(*word, completion.last_word));
    ts_call call;
    if (fuzz_is_refusal(ts_parse_call(command, line, &call)))
        return;
    check_saved_line(&call);
    fuzz_is_refusal(ts_split_expressions(call.operand, &(ts_strings){0}));
}
