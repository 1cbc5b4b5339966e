// Where each register of a function is written and read, and how gates get registers of their own.
#pragma once

#include "base/map.h"
#include "gates/emit.h"

typedef struct ts_mention {
    struct ts_register *named;
    const ts_ptx_statement *statement;
    uint32_t operand; // The statement's, which may be a vector or an address that holds the name.
    bool is_written, is_address;
    const struct ts_mention *next; // Of the same name.
} ts_mention;

// Parameters and variables count as registers too.
typedef struct ts_register {
    const char *name;
    const ts_ptx_variable *variable;
    uint32_t number; // In its table.
    uint32_t writes;
    const ts_ptx_statement *last_write;
    const ts_mention *mentions;
} ts_register;

// Several functions may share one. Set `module`, and zero the rest.
typedef struct {
    const ts_ptx_module *module;
    ts_map by_name;
    uint32_t count;
} ts_register_table;

typedef struct {
    ts_register_table *table;
    const ts_ptx_function *function;
    ts_mention *mentions;
    // These are by statement.
    size_t *first_mention;
    bool *is_target;      // Some branch goes to this label.
    size_t *entered_from; // No way to this label skips a statement before that one.
} ts_data_flow;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TS_EACH_MENTION(mention, flow, index)                                                      \
    for (const ts_mention *mention = (flow)->mentions + (flow)->first_mention[index];              \
         (mention) < (flow)->mentions + (flow)->first_mention[(index) + 1]; (mention)++)
// NOLINTEND(bugprone-macro-parentheses)

// All is in ts_scratch.
ts_data_flow ts_data_flow_of(ts_register_table *table, const ts_ptx_function *function);
ts_register *ts_register_of(ts_register_table *table, const ts_ptx_variable *variable,
                            const char *name);
// NULL for a constant, a special register or `_`.
ts_register *ts_register_at(const ts_data_flow *flow, size_t statement,
                            const ts_ptx_operand *operand);
// The one register that a statement writes, or NULL.
ts_register *ts_only_result(const ts_data_flow *flow, size_t statement);
size_t ts_index_of(const ts_data_flow *flow, const ts_ptx_statement *statement);
// In bytes, and 0 for a predicate.
uint32_t ts_register_size(const ts_register *named);

// `names` is like "add sub mul".
bool ts_is_one_of(const char *name, const char *names);
// The operands, by 1 << index, whose bits an instruction only moves, selects or packs.
uint32_t ts_moved_operands(const ts_ptx_statement *instruction);

// "@%p1 " or "".
const char *ts_guard_of(const ts_ptx_statement *instruction);
// "div.rn.f32"
const char *ts_mnemonic_of(const ts_ptx_statement *instruction);
void ts_insert_text(ts_gating *gating, uint32_t offset, const char *text);

// Registers that are visible throughout the current function.
typedef struct {
    const char *prefix;
    size_t edit;        // It declares them.
    uint32_t counts[9]; // By size.
} ts_temporaries;

ts_temporaries ts_open_temporaries(ts_gating *gating, const char *prefix);
const char *ts_new_temporary(ts_temporaries *temporaries, uint32_t size);
void ts_declare_temporaries(ts_gating *gating, const ts_temporaries *temporaries);
