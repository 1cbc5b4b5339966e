// What the passes of the translator know of a module. They run in the order of their declarations
// at the end, and everything lives in ts_scratch.
#pragma once

#include "base/map.h"
#include "ptx/flow.h"
#include "tilescope/translated.h"

// A variable in the frame, to which there can be a pointer. It is a place, or a part of a depot.
typedef struct {
    struct translated_place *place;
    uint64_t declared_offset, size;
    const char *name, *shape; // From the debug information, or NULL.
    uint64_t offset, margin;  // The first counts from the place.
    uint32_t number;          // In its function.
} translated_local;

// Where a variable, a parameter or a function is.
typedef struct translated_place {
    enum {
        PLACE_FRAME,          // At `offset` from rbp, rounded up to `alignment` if that is over 16.
        PLACE_PARAMETERS,     // At `offset` in the launch's parameters.
        PLACE_SHARED,         // At `offset` from r12.
        PLACE_DYNAMIC_SHARED, // At the tile's `dynamic_offset` from r12.
        PLACE_DATA,           // At `label`.
        PLACE_CODE,           // At `label`, which is NULL for a function with no body.
    } kind;
    const char *name, *label;
    int64_t offset;
    uint64_t size, alignment;
    uint64_t parameter_offset; // Of a kernel's parameter, in the launch's.
    const ts_ptx_variable *variable;
    const struct translated_unit *unit;
    struct translated_function *function; // Of PLACE_CODE.
    bool is_address_taken;
    translated_local *locals; // By their offsets.
    size_t local_count;
    uint64_t margin; // Free bytes on each side. A depot has its margins within.
} translated_place;

typedef struct {
    uint32_t statement;
    bool overwrites; // Nothing of the old value is left.
} register_use;

typedef struct {
    const char *name;
    uint32_t size;
    int32_t slot;   // From rbp.
    int cpu;        // The register of the CPU that holds it between calls, or -1.
    bool has_place; // It is a parameter or a result, whose slot the caller chose.
    TS_LIST(register_use) uses;
    uint32_t reads, writes;
    uint32_t first, last; // It is live at no statement outside these.
    // Its only value is this address in the frame, or NULL.
    const translated_place *points_to;
    int64_t points_at;
    bool is_followed;                        // It may depend on the result of a shuffle.
    uint32_t number;                         // Only in a function that is followed.
    uint32_t local_origin, parameter_origin; // For origins.c.
    int32_t bounds; // From rbp: where the local variable that it last pointed into begins and ends.
} translated_register;

typedef struct {
    enum {
        VALUE_UNKNOWN,
        VALUE_SINK, // `_`
        VALUE_NUMBER,
        VALUE_REGISTER, // In an address, plus `number`.
        VALUE_SYMBOL,   // The address of `place`, plus `number`.
        VALUE_MEMORY,   // `text` is an operand of x86, such as a field of the thread.
        VALUE_SPECIAL,  // `text` names a special register that the runtime reads.
        VALUE_LABEL,    // `number` is its statement.
    } kind;
    bool is_negated;
    int64_t number;
    translated_register *reg;
    translated_place *place;
    const char *text; // Of a register, the part that a video instruction selects, or NULL.
} translated_value;

// Its cells are as translated.h describes them.
typedef struct {
    TS_LIST(translated_value) cells;
    bool is_address, is_list;
} translated_operand;

typedef struct {
    char kind; // 'b', 'u', 's', 'f' for f32 and f64, 'p' for a predicate, 'x' for others, or 0.
    uint32_t size;
} translated_type;

// There is one for each statement.
typedef struct {
    const ts_ptx_statement *ptx;
    TS_LIST(translated_operand) operands;
    translated_value guard;
    translated_type type, first_type; // Those that its modifiers name last, and first.
    TS_LIST(uint32_t) targets;        // The statements that it may jump to.
    uint32_t loop_depth;
    bool is_quiet; // No thread of the tile can be writing shared memory meanwhile.
    bool is_target;
    const translated_register *accumulator; // One that it uses, while a wgmma may be pending.
    // A followed branch that only chooses between values has the statement where its ways meet.
    bool is_examined;
    uint32_t join;
    TS_LIST(uint32_t) choices; // The branches of which this is that statement.
} translated_step;

typedef struct translated_function {
    const ts_ptx_function *ptx;
    struct translated_unit *unit;
    translated_place place;
    const char *end_label;
    uint32_t number;
    bool has_locations;
    translated_step *steps;
    TS_LIST(translated_register *) registers;
    ts_map registers_by_name;
    TS_LIST(translated_place *) uses; // The functions and shared variables that it names.
    uint32_t frame_size, outgoing_size, local_bytes;
    int32_t cells; // From rbp: room for the operands of one instruction that are no registers.
    bool calls_pointers, allocates_stack, has_depot;
    bool is_followed, follows_stack; // The result of a shuffle may reach it, and its stack.
    int8_t purity;                   // For shuffles.c: 1, -1, or 0 until it is known.
    TS_LIST(translated_local *) locals;
    translated_place *depot; // NULL unless its variables have been moved apart.
    int32_t bounds;          // From rbp: those of all its registers.
    uint32_t bounds_count;
    struct debug_function *debug; // NULL without lines.
} translated_function;

// One text of PTX.
typedef struct translated_unit {
    ts_ptx_module ptx;
    ts_map functions; // Their places, by name.
    ts_map files;     // The translated_file of each of its numbers.
    struct debug_unit *debug;
} translated_unit;

typedef struct {
    const char *path;
    uint32_t number; // In the assembly, from 1.
    bool is_library;
} translated_file;

typedef struct {
    bool has_lines, follows_shuffles;
    const char *sources; // The folder from which files are named, or NULL.
    TS_LIST(translated_unit) units;
    TS_LIST(translated_function *) functions; // Those with a body, each once.
    TS_LIST(translated_place *) variables;    // Those outside frames, each once.
    TS_LIST(translated_file *) files;
    ts_map places;                      // By the address of a declaration.
    ts_map constants, strings, symbols; // Their labels in `read_only`.
    ts_text code, read_only, data;
    uint32_t label_count, span_count;
} translation;

// symbols.c
void translate_link(translation *module);
// NULL for a register, or for a variable that no unit defines.
translated_place *translate_place_of(translation *module, const ts_ptx_variable *variable);
translated_place *translate_function_named(translated_unit *unit, const char *name);
// NULL if the unit has none of that number.
const translated_file *translate_file(translated_unit *unit, uint32_t number);
const char *translate_quoted(const char *string);

// operands.c
void translate_resolve(translation *module, translated_function *function);
// The register that a name means at a statement. NULL if no instruction uses it.
translated_register *translate_register_named(translated_function *function, size_t statement,
                                              const char *name);

// locals.c
void translate_find_locals(translation *module, translated_function *function);
// Where a byte that was declared at that offset of the place now is.
int64_t translate_moved_offset(const translated_place *place, int64_t declared);
// The last that begins at or before the offset, or else the first. NULL if the place has none.
const translated_local *translate_local_at(const translated_place *place, int64_t offset);
// Gives the label of its ts_frame_layout.
const char *translate_write_locals(translation *module, const translated_function *function);

// origins.c
void translate_find_origins(translated_function *function);
// As translated.h encodes it.
uint32_t translate_origin(const translated_function *function, translated_value address);

// registers.c and frame.c
void translate_find_lifetimes(translated_function *function);
void translate_choose_registers(translated_function *function);
ts_error translate_lay_out_frame(translation *module, translated_function *function);
// A caller has the results, and then the arguments, at the top of its stack. This adds one.
uint32_t translate_add_argument(uint32_t *total, uint64_t size);

// shuffles.c
// Gives whether the module has any, also if they are not to be followed.
bool translate_follow_shuffles(translation *module);
// Whether it is a shuffle, a vote or the like, with its value as the second operand.
bool translate_exchanges(const translated_step *step);
// It has results, and touches no memory.
bool translate_only_computes(const translated_step *step);
// Whether it is a load or a store that may reach a variable of any frame.
bool translate_may_use_stack(const translated_function *function, const translated_step *step);
// Whether it is always at one offset from rbp.
bool translate_fixed_address(translated_value address, int64_t *offset);

// variables.c
ts_error translate_write_variables(translation *module);

// intervals.c
void translate_find_quiet_steps(translated_function *function);

// loads.c
// TS_ACCESS_DATA, TS_ACCESS_UNUSED or TS_ACCESS_MOVES, for an access that is known to be such.
uint32_t translate_describe_use(const translated_function *function, const translated_step *step);

// accumulators.c
void translate_find_early_uses(translated_function *function);

// kernels.c
ts_error translate_describe_kernels(translation *module);
// After that, since it needs the shared variables' offsets.
void translate_list_variables(translation *module);

// function.c
void translate_write_function(translation *module, translated_function *function);
// With lines, every statement has this label, and so has the end of the last. It comes after any
// safepoint that the statement begins.
const char *translate_label(const translated_function *function, size_t statement);

static inline uint64_t translate_round_up(uint64_t number, uint64_t unit) {
    return (number + unit - 1) / unit * unit;
}

static inline bool translate_is(const translated_step *step, const char *name) {
    return step->ptx->kind == TS_PTX_INSTRUCTION && ts_equal(step->ptx->name, name);
}

static inline bool translate_has(const translated_step *step, const char *modifier) {
    return ts_ptx_has(step->ptx, modifier);
}

static inline bool translate_leaves(const translated_step *step) {
    return translate_is(step, "ret") || translate_is(step, "exit");
}

static inline bool translate_ends_path(const translated_step *step) {
    return !step->ptx->guard && (step->targets.count || translate_leaves(step));
}

// The only instruction that writes the register, or NULL.
static inline const translated_step *translate_definition_of(const translated_function *function,
                                                             const translated_register *reg) {
    if (reg && reg->writes == 1)
        TS_EACH (use, reg->uses)
            if (use->overwrites)
                return &function->steps[use->statement];
    return NULL;
}

static inline bool translate_names_shared(const translated_step *step) {
    return translate_has(step, "shared") || translate_has(step, "shared::cta") ||
           translate_has(step, "shared::cluster");
}

// Whether it writes the registers of its first operand.
static inline bool translate_has_result(const translated_step *step) {
    return step->operands.count && !step->operands.items->is_address &&
           ts_ptx_has_result(step->ptx);
}

static inline bool translate_is_depot_pointer(const translated_function *function,
                                              const translated_register *reg) {
    return function->depot && reg->points_to == function->depot && ts_starts_with(reg->name, "%SP");
}

// `place` may be NULL.
static inline bool translate_is_in_shared(const translated_place *place) {
    return place && (place->kind == PLACE_SHARED || place->kind == PLACE_DYNAMIC_SHARED);
}

// The first cell of an operand.
static inline translated_value translate_operand(const translated_step *step, size_t index) {
    return step->operands.items[index].cells.items[0];
}
