// Parses PTX into statements. It knows the grammar, but not what any instruction means, so that an
// instruction of a later PTX version parses too. Every string is NUL-terminated.
#pragma once

#include "base/text.h"

// Past these, a module is refused. Scopes, brackets and expressions each nest.
enum { TS_PTX_MOST_BYTES = 1 << 30, TS_PTX_MOST_NESTING = 200 };

typedef struct ts_ptx_operand {
    enum {
        TS_PTX_NAME,    // A register, a variable, a label or `_`, perhaps plus an offset.
        TS_PTX_INTEGER, // `number` is its value.
        TS_PTX_FLOAT,   // `number` is its bits: a float's after 0f, and else a double's.
        TS_PTX_ADDRESS, // [name+number] or [number]. `items` holds what follows a comma.
        TS_PTX_VECTOR,  // {a, b}
        TS_PTX_PAIR,    // a|b
        TS_PTX_LIST,    // (a, b), in a call.
        TS_PTX_ELEMENT, // name[index]. The index is the one item.
    } kind;
    bool is_negated;  // !%p, or -%r
    const char *text; // As written.
    const char *name; // "%r5", "%tid.x", or NULL.
    int64_t number;
    TS_LIST(struct ts_ptx_operand) items;
} ts_ptx_operand;

// One name of a declaration: `.reg .b32 %a, %r<19>;` has two.
typedef struct {
    const char *name;
    const char *space, *type;   // Without their dots: "reg", "shared"; "b32", "pred".
    uint32_t range;             // 19 for %r<19>, else 0.
    uint32_t vector, alignment; // 0 when not given.
    uint64_t elements;          // 1 for a scalar, and 0 for an array of unknown size.
    bool is_extern, is_exported, is_managed;
    bool is_pointer;         // A parameter with `.ptr`.
    const char *initialiser; // As written, or NULL.
} ts_ptx_variable;

typedef TS_LIST(ts_ptx_variable) ts_ptx_variables;

typedef struct {
    uint32_t file, line, column;
} ts_ptx_location;

typedef struct {
    enum {
        TS_PTX_INSTRUCTION,
        TS_PTX_LABEL,
        TS_PTX_LOC,
        TS_PTX_DECLARATION,
        TS_PTX_OPEN, // The brace of a nested scope.
        TS_PTX_CLOSE,
        TS_PTX_DIRECTIVE, // Any other, such as .pragma or .branchtargets.
    } kind;
    uint32_t begin, end; // Offsets in the module's text. An instruction begins at its guard.
    uint32_t line;       // In that text, from 1.
    uint32_t scope;      // Among the function's. A brace is in the scope of the text before it.
    ts_ptx_location location, inlined_at; // Of the latest .loc. The lines are 0 without one.

    const char *name;     // "ld" of `ld.global.f32`, a label's, or a directive's without its dot.
    ts_strings modifiers; // "global", "f32". "shared::cta" is one.
    const char *guard;    // "%p1", or NULL.
    bool is_guard_negated;
    TS_LIST(ts_ptx_operand) operands; // Also of .branchtargets and .calltargets.
    ts_ptx_variables variables;       // Of a declaration.
} ts_ptx_statement;

// Such as `.maxntid 256, 1, 1`.
typedef struct {
    const char *name; // Without its dot.
    uint32_t begin, end, values[3];
} ts_ptx_attribute;

// Declarations and labels in an order that is quick to search. It is for `ts_ptx_find`.
typedef TS_LIST(struct ts_ptx_name) ts_ptx_names;

typedef struct {
    const char *name;
    bool is_kernel, has_body;
    uint32_t begin, body, end; // Offsets: of its first word, of its `{`, and past its `}` or `;`.
    uint32_t end_line;         // Of its `}`.
    ts_ptx_variables results, parameters;
    TS_LIST(ts_ptx_attribute) attributes;
    TS_LIST(ts_ptx_statement) statements; // Without the outermost braces.
    TS_LIST(uint32_t) scopes;             // The scope around each. The first is the body.
    ts_ptx_names names;
} ts_ptx_function;

typedef struct {
    uint32_t number;
    const char *path;
} ts_ptx_file;

// Its contents are not parsed.
typedef struct {
    const char *name;    // ".debug_info"
    uint32_t begin, end; // What lies between its braces.
} ts_ptx_section;

typedef struct {
    const char *text;
    size_t length;
    uint32_t major, minor, architecture; // 90 for sm_90.
    const char *suffix;                  // "a", "f" or "".
    bool is_debug;
    uint32_t header_end; // The offset past .version, .target and .address_size.
    ts_ptx_variables variables;
    TS_LIST(ts_ptx_function) functions;
    TS_LIST(ts_ptx_file) files;
    TS_LIST(ts_ptx_section) sections;
    ts_ptx_names names;
} ts_ptx_module;

// The text must outlast the module. An error gives the line. A NUL ends a line, as it does in the
// PTX that a cubin keeps.
ts_error ts_parse_ptx(ts_arena *arena, const char *text, size_t length, ts_ptx_module *module);
// Only the statements of the first body in a text that begins with this line's number.
ts_error ts_parse_ptx_body(ts_arena *arena, const char *text, size_t length, uint32_t line,
                           ts_ptx_function *function);

bool ts_ptx_has(const ts_ptx_statement *instruction, const char *modifier);
// In bytes, of "b32", "f16x2" and the like. 0 for "pred", and for a word that is no type.
uint32_t ts_ptx_type_size(const char *type);

static inline uint64_t ts_ptx_variable_size(const ts_ptx_variable *variable) {
    return variable->elements * ts_ptx_type_size(variable->type) * (variable->vector ?: 1);
}

// The declaration that a name has at one statement: in the scopes around it, among the function's
// parameters, or in the module. "%r5" finds %r<19>. NULL for any other name, such as "%tid.x".
const ts_ptx_variable *ts_ptx_find(const ts_ptx_module *module, const ts_ptx_function *function,
                                   size_t statement, const char *name);
// The label that a name means at one statement, or NULL. Inline assembly repeats its labels, each
// time in a scope of its own.
const ts_ptx_statement *ts_ptx_find_label(const ts_ptx_function *function, size_t statement,
                                          const char *name);
