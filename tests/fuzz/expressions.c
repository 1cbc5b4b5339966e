// Expressions are compiled and run in a small tile of a made-up program, whose variables are below.
#include "fuzz.h"

#include "expr/access_path.h"
#include "expr/lexer.h"
#include "expr/machine.h"
#include "expr/places.h"
#include "expr/scope.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

enum { THREADS = 4, UNREADABLE = 1 << 20 };

static const ts_type node;
static const ts_type small = {TS_INT, 2, .name = "small"};
static const ts_type half = {TS_FLOAT, 2, .format = TS_F16, .name = "half"};
static const ts_type tiny = {TS_FLOAT, 1, .format = TS_E4M3, .name = "tiny"};
static const ts_type opaque = {TS_OPAQUE, 16, .name = "opaque"};
static const ts_type colour = {TS_ENUM, 4, .name = "colour", .fields = &(ts_field){"RED"}, 1};
static const ts_type row = {TS_ARRAY, 12, .name = "row", &ts_float, 3};
static const ts_type matrix = {TS_ARRAY, 24, .name = "matrix", &row, 2};
static const ts_type huge = {TS_ARRAY, 1L << 32, .name = "huge", &ts_char, 1L << 32};
static const ts_type brief = {TS_ARRAY, 4, .name = "brief", &small, 2};
static const ts_type pointer = {TS_POINTER, 8, .name = "pointer", &node};
static const ts_type untyped = {TS_POINTER, 8, .name = "untyped"};
static const ts_type reference = {TS_REFERENCE, 8, .name = "reference", &ts_int};
static const ts_field pair_fields[] = {{"x", &small}, {"y", &half, 16}, {"z", &ts_int, 35, 5}};
static const ts_type pair = {TS_STRUCT, 8, .name = "pair", .fields = pair_fields, .field_count = 3};
static const ts_field node_fields[] = {
    {"pair", &pair, .is_base = true}, {"p", &pointer, 64},      {"m", &matrix, 128},
    {"r", &reference, 320},           {"w", &ts_long, 387, 64}, {"o", &opaque, 512}};
static const ts_type node = {TS_STRUCT, 80, .name = "node", .fields = node_fields,
                             .field_count = 6};

// A capital letter names the same in memory, and a small one in registers.
static const ts_type *const VARIABLES['z' + 1] = {
    ['b'] = &ts_bool, ['c'] = &ts_char, ['d'] = &ts_double,   ['e'] = &colour,  ['f'] = &ts_float,
    ['g'] = &huge,    ['h'] = &half,    ['i'] = &ts_int,      ['l'] = &ts_long, ['m'] = &matrix,
    ['n'] = &node,    ['o'] = &opaque,  ['p'] = &pointer,     ['q'] = &pair,    ['r'] = &reference,
    ['s'] = &small,   ['t'] = &tiny,    ['u'] = &ts_unsigned, ['v'] = &untyped, ['k'] = &ts_int,
    ['a'] = &brief};

static const ts_type *type_of(const char *name) {
    int letter = (unsigned char)*name | 0x20;
    return letter <= 'z' && !name[1] ? VARIABLES[letter] : NULL;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static ts_error is_local(ts_viewpoint viewpoint, const char *name, bool *answer) {
    *answer = type_of(name);
    return NULL;
}

static ts_error variable(ts_viewpoint viewpoint, const char *name, bool with_location,
                         ts_variable *found) {
    ts_home home = {0, UINT64_MAX, *name < 'a' ? TS_HOME_FRAME : TS_HOME_REGISTER, name};
    *found = (ts_variable){
        type_of(name), {ts_copy(ts_scratch, &home, sizeof home), 1}, .is_constant = *name == 'k'};
    return found->type ? NULL : ts_fail(TS_ERROR_NOT_FOUND, "No symbol.");
}

// It knows variables and registers.
static ts_error evaluate(ts_viewpoint viewpoint, const char *text, ts_value *value) {
    *value = (ts_value){&ts_int, .bits = 3};
    return *text == '$' || type_of(text) ? NULL : ts_fail(TS_ERROR_NOT_FOUND, "No symbol.");
}

// A name that begins like a variable's, such as i_t, is that variable's type.
static ts_error find_type(ts_viewpoint viewpoint, const char *name, const ts_type **type) {
    *type = type_of((char[]){*name, '\0'});
    return *type ? NULL : ts_fail(TS_ERROR_NOT_FOUND, "No type.");
}

static ts_error pointee(const ts_type *of, const ts_type **type) {
    *type = of->element ?: &opaque;
    return NULL;
}

static ts_error locate(const ts_variable *what, const ts_tile *tile, uint32_t sample_thread,
                       uint32_t depth, ts_location *location) {
    *location = (ts_location){.in_memory = what->homes.items->kind == TS_HOME_FRAME};
    return NULL;
}

static ts_error locate_register(const char *name, ts_location *location) {
    return name[1] == 'R' ? NULL : ts_fail(TS_ERROR_NOT_FOUND, "No register.");
}

static const uint64_t EXTREMES[THREADS] = {0, 0x3ff0000040003c01, INT64_MIN, UINT64_MAX};

static ts_error read_variable(const ts_location *location, const ts_tile *tile,
                              const ts_mask *threads, ts_column *column) {
    TS_EACH_THREAD (thread, threads) {
        column->bits[thread] = location->in_memory ? thread : EXTREMES[thread];
        column->missing[thread] = NULL;
    }
    return NULL;
}

static ts_error gather(const ts_tile *tile, const ts_mask *threads, ts_space space,
                       ts_column *addresses, uint64_t size, uint8_t *into) {
    TS_EACH_THREAD (thread, threads) {
        if (!addresses->missing[thread] && addresses->bits[thread] >= UNREADABLE)
            addresses->missing[thread] = "unreadable";
        for (size_t at = 0; !addresses->missing[thread] && at < size; at++)
            into[thread * size + at] =
                EXTREMES[(addresses->bits[thread] + at / 8) % THREADS] >> at % 8 * 8;
    }
    return NULL;
}

// NOLINTEND(misc-unused-parameters)

static void run(const char *text) {
    static const ts_launch launch = {.grid = {3, 2, 1}, .block = {2, 2, 1}};
    const ts_tile tile = {&launch, 4, .warps = {&(ts_warp){0}}};
    ts_stack_class stack_class = {&tile, .pcs = &(uint64_t){0}, .frames = {&(ts_frame){0}, 1}};
    ts_compiled program;
    if (ts_compile_at(text, &stack_class, 0, NULL, &program))
        return;
    uint64_t by_debugger = 0;
    ts_mask all = ts_mask_first(THREADS), last = {{1 << (THREADS - 1)}};
    ts_value together[THREADS], alone[THREADS];
    ts_run(ts_scratch, program.root, &tile, &all, together, &by_debugger);
    TS_EACH_THREAD (thread, &all)
        REQUIRE(*ts_value_text(&together[thread], 0));
    // A thread's value does not depend on which others are chosen.
    ts_run(ts_scratch, program.root, &tile, &last, alone, &by_debugger);
    REQUIRE(ts_value_same(&together[THREADS - 1], &alone[THREADS - 1]));
}

void fuzz_expressions(fuzz_input input) {
    static const ts_host_ops host = {0};
    static const ts_symbols_ops symbols = {.is_local = is_local,
                                           .find_type = find_type,
                                           .variable = variable,
                                           .evaluate = evaluate,
                                           .pointee = pointee};
    static const ts_target_ops target = {.locate = locate,
                                         .locate_register = locate_register,
                                         .read_variable = read_variable,
                                         .gather = gather};
    ts_host = &host;
    ts_symbols = &symbols;
    *ts_target = target;
    ts_strings expressions = {0};
    fuzz_is_refusal(ts_split_expressions(input.text, &expressions));
    TS_EACH (text, expressions) {
        ts_names_in(*text);
        ts_parse_access_path(*text, &(ts_access_path){0});
        (void)ts_compile_at_address(*text, 1, &(const ts_node *){NULL});
        run(*text);
    }
}
