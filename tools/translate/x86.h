// Writes one function's steps as x86-64 assembly. rax, rcx, rdx, xmm0 and xmm1 hold nothing from
// one step to the next. Without lines, the other free registers may hold PTX registers.
#pragma once

#include "tools/translate/translation.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    XMM0,
    XMM1,
    XMM2,
    CPU_REGISTERS = XMM0 + 16
};

// The top of each frame, in bytes. Below rax lie the caller's rbx, the pointer to the frame's
// layout, and by its number each register that can hold one of PTX.
enum { X86_SAVED_RAX = 8, X86_SAVED_RBX = 16, X86_SAVED_REGISTERS = 8 * CPU_REGISTERS };
enum { X86_CELL = 16 };

typedef struct {
    const translated_file *file;
    uint32_t line, column;
} x86_position;

typedef struct {
    x86_position position;
    uint32_t label, kinds, origin;
    size_t statement;
} x86_safepoint_record;

typedef struct {
    translation *module;
    translated_function *function;
    size_t index;
    translated_step *step;
    ts_text *out, rare; // Paths that are seldom taken come at the function's end.
    uint32_t cells_used;
    translated_register *holders[CPU_REGISTERS]; // Of those that are live at this step.
    size_t registers_begun;
    // The predicate that the flags have at step `flags_step`, as the condition under which it
    // holds.
    const translated_register *flags_predicate;
    const char *flags_condition;
    size_t flags_step;

    ts_text terms; // Those that following.c has yet to hand over.

    // safepoints.c keeps these.
    x86_position position, *positions; // The second has one for each statement.
    bool *begins_line;                 // For each label that a jump from another line goes to.
    TS_LIST(x86_safepoint_record) safepoints;
    size_t fresh_safepoint,
        last_line_safepoint; // Counted from 1. No instruction followed the first.
    bool is_past_prologue, is_after_label;
    const char *entry_symbol; // The function's, if it belongs at the first safepoint.
} x86_writer;

#define X86_TILE(field) offsetof(ts_ptx_tile, field)
#define X86_THREAD(field) offsetof(ts_ptx_thread, field)
#define EMIT(format, ...) ts_addf(job->out, format "\n", ##__VA_ARGS__)

// values.c
const char *x86_name(int cpu, uint32_t size);
// Of an integer instruction, "l" or "q", and of a scalar float one, "ss" or "sd".
const char *x86_suffix(uint32_t size);
const char *x86_float_suffix(uint32_t size);
// Extends `from.size` bytes of the value to 4 or 8. It keeps the flags, but for `!p`.
void x86_load_extended(x86_writer *job, translated_value value, translated_type from, uint32_t size,
                       int cpu);
void x86_load(x86_writer *job, translated_value value, uint32_t size, int cpu);
// An operand of 4 or 8 bytes with the value, which is loaded into `spare` if it must be.
const char *x86_source(x86_writer *job, translated_value value, translated_type type, int spare);
const char *x86_float_source(x86_writer *job, translated_value value, uint32_t size, int spare);
// From a register of either kind.
void x86_store(x86_writer *job, int cpu, translated_value result);
// Where to compute the step's result: its own register if no operand after the second needs that.
int x86_result_register(const x86_writer *job, bool is_float);
// Sets the flags. Gives the condition under which the predicate holds.
const char *x86_test(x86_writer *job, translated_value predicate);
const char *x86_opposite(const char *condition);
// Stores the flags' condition as the step's result, unless only the next step needs it.
void x86_set_predicate(x86_writer *job, const char *condition);
uint32_t x86_new_label(x86_writer *job);
// Code between these two runs only after a jump to `label`. Then it goes on where it was written,
// or at `next` if that is not 0.
uint32_t x86_begin_rare(x86_writer *job, uint32_t label);
void x86_end_rare(x86_writer *job, uint32_t back, uint32_t next);
// A label in read-only data, at these 8 bytes followed by zeros.
const char *x86_constant(x86_writer *job, uint64_t bits);

// Whether each operand is one cell, there are that many, and the first can be written.
bool x86_has_scalars(const translated_step *step, size_t count);
// Whether the step has no modifiers but its types and those among these words.
bool x86_has_only(const translated_step *step, const char *words);

// Each of these says whether it can write the step, and writes it unless `job` is NULL.
typedef bool x86_family(x86_writer *job, const translated_step *step);
x86_family x86_write_integer, x86_write_float, x86_write_half, x86_write_move, x86_write_access,
    x86_write_control;

// function.c
// Whether the step usually leaves the function's code.
bool x86_makes_call(const translated_step *step);

// reloads.c
void x86_add_without_reloads(ts_text *out, const translated_function *function, const char *code);

// runtime_calls.c
void x86_write_stubs(translation *module);
bool x86_needs_cell(const translated_operand *operand, const translated_value *cell);
// Around any call. The rare form is short and slow.
void x86_save_registers(x86_writer *job, bool is_rare);
void x86_restore_registers(x86_writer *job, bool is_rare);
// Saves them for the hook `admit`. Or it sets the zero flag if the address in rax is in a local
// variable, which then reaches from rdx to rcx.
void x86_prepare_admit(x86_writer *job, uint32_t how, uint32_t origin);
// Saves them, and calls the hook `follow` with the terms at that label, and with rax and rcx.
void x86_call_follower(x86_writer *job, uint32_t terms);
// With its safepoint.
void x86_call_hook(x86_writer *job, size_t hook);
void x86_call_runtime(x86_writer *job, const char *opcode, const translated_step *step,
                      bool is_rare);
const char *x86_opcode(const translated_step *step);
// If the flags meet the condition, the runtime does the step instead, and then goes to `*done`. The
// first use makes that label, and x86_end_fallback places it.
void x86_fall_back_if(x86_writer *job, const char *condition, uint32_t *done);
void x86_end_fallback(x86_writer *job, uint32_t done);
void x86_read_special_registers(x86_writer *job);

// accesses.c
// Has the executor check the address in rax, and leaves there the one to use.
void x86_admit(x86_writer *job, uint32_t how);

// accumulators.c
void x86_check_accumulator(x86_writer *job);

// graphs.c
typedef struct {
    uint32_t label, *places; // For each statement, the second word of its ts_flow_place.
} x86_graph;
x86_graph x86_write_graph(x86_writer *job);

// Leaves the generic address of the load or store in rax.
void x86_compute_address(x86_writer *job, translated_value base);

// following.c
// Before a label that is jumped to, and after it.
void x86_finish_following(x86_writer *job);
void x86_follow_join(x86_writer *job);
// Before an instruction's guard. The next two are only where that holds.
void x86_follow_guard(x86_writer *job);
void x86_follow_before(x86_writer *job);
void x86_follow_after(x86_writer *job);

// leaders.c
// Whether the thread ends its turn at the branch in hand.
bool x86_waits_for_warp(const x86_writer *job);

// control.c
uint64_t x86_argument_size(translated_value argument);
// NULL if it is no function.
const translated_value *x86_callee_of(const translated_step *step);
bool x86_is_barrier(const translated_step *step);
void x86_return(x86_writer *job);
void x86_exit(x86_writer *job, bool has_overflowed);
// Whole words of 8 bytes, through rdx.
void x86_copy(x86_writer *job, int64_t from, const char *from_base, int64_t to, const char *to_base,
              uint64_t size);

// safepoints.c
void x86_begin_lines(x86_writer *job);
// Before each statement.
void x86_follow_lines(x86_writer *job);
void x86_safepoint(x86_writer *job, const char *stub);
void x86_end_lines(x86_writer *job);
