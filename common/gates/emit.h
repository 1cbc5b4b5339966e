// Writes one gate's PTX. The files for each kind of gate share it.
//
// Every branch in a gate is uniform among the active lanes, so those that came in together trap
// together. ptxas sees that only of a constant or a ballot, in registers that are written once.
// Where any other branch leaves a gate, it puts a convergence barrier around the whole, which the
// idle path pays for.
#pragma once

#include "gates/gates.h"
#include "gates/outline.h"
#include "gates/records.h"
#include "ptx/printer.h"

// The work on one module, at one of its functions.
typedef struct {
    ts_arena *arena; // For what the sites keep.
    const ts_ptx_module *module;
    const ts_gate_plan *plan;
    ts_gated_module *gated; // Its `kinds` says which catches are to have gates.
    const ts_ptx_function *function;
    uint32_t function_number; // Among the gated module's.
    ts_ptx_edits edits;       // In ts_scratch.
    ts_error error;           // The first that `compile` gave.
    uint64_t record_sizes;    // Bit N: some gate writes records of N values.
    ts_strings paths;         // Of the module's files, in `arena`.
    ts_outline *outlines;     // By function.
    ts_text spare;            // The last gate's buffer, for the next one.
} ts_gating;

// A gate may change these registers, which are declared in a scope of its own:
//
//   .pred %ts_p, %ts_q, %ts_match      .b32 %ts_a, %ts_b, %ts_slots, %ts_missing
//   .b64 %ts_x, %ts_y, %ts_z, and %ts_value0 to %ts_value31
//
// %ts_match and %ts_missing exist where a site has code, and the values also at a catch's site.
// The functions below change all but %ts_q, %ts_slots and %ts_value0 and on.
typedef struct {
    ts_gating *gating;
    uint32_t site;
    size_t statement; // It lies before this one.
    uint32_t offset;  // In the module's text.
    ts_text text;     // Add whole lines to it.
    uint32_t labels;  // How many ts_new_label has given.
    const char *end;  // Its label.
    const char *exit; // The label to which it leaves. NULL is its end.
} ts_gate;

#define TS_SWITCH(member) offsetof(ts_gate_switches, member)

void ts_go_to_function(ts_gating *gating, size_t number);

// The site has the line of `statement` in both cases.
ts_gate ts_open_gate(ts_gating *gating, ts_site_kind kind, size_t statement);
ts_gate ts_open_gate_after(ts_gating *gating, ts_site_kind kind, size_t statement);
void ts_close_gate(ts_gate *gate);
// It lasts until the next gate is opened.
ts_site *ts_site_of(const ts_gate *gate);
// Gives the site the line of a call that inlined its statement, if that tells the user more.
void ts_offer_caller(const ts_gate *gate, ts_ptx_location caller);

// These branch to the gate's end: when none of these TS_ARMED bits is set, and when no active lane
// has the predicate. With -G a single bit is quickest.
void ts_leave_unless_armed(ts_gate *gate, uint32_t bits);
void ts_leave_unless_any(ts_gate *gate, const char *predicate);
void ts_leave_unless_slots(ts_gate *gate);
// The same for a comparison, such as "eq.u32 %ts_a,0", that is the same in all lanes.
void ts_leave_if(ts_gate *gate, const char *comparison);
void ts_branch_if(ts_gate *gate, const char *comparison, const char *label);
const char *ts_new_label(ts_gate *gate);
// The suffix tells a site's traps apart. The warp then goes to the label, or to the end for NULL.
void ts_trap(ts_gate *gate, const char *suffix, const char *label);

// Begins what applies only while the slot's compiled code is in use, and gives the label with which
// the caller ends it.
const char *ts_begin_compiled(ts_gate *gate, uint32_t slot);
// Takes the slot from %ts_slots in the threads that lack the predicate.
void ts_keep_slot_if(ts_gate *gate, uint32_t slot, const char *predicate);
// The wish's code just before a statement. It is empty if there is none.
ts_gate_code ts_compile_wish(ts_gating *gating, size_t statement, const ts_gate_wish *wish,
                             const char *value);
// Puts it among the site's `code`, unless it is empty.
void ts_list_code(ts_gate *gate, uint32_t slot, const ts_gate_code *code);
// Lists the code, and takes the slot from %ts_slots where its condition is false.
void ts_test_condition(ts_gate *gate, uint32_t slot, const ts_gate_code *code);
// Narrows %ts_slots by the site's slots and their rules.
void ts_apply_rules(ts_gate *gate);
// Each thread that has slots in %ts_b writes a record, with %ts_missing.
void ts_write_records(ts_gate *gate, uint32_t count);
// Applies the rules, writes the records, and traps if there are any. Unless `size` is "0", so many
// bytes at the place in %ts_value0 are accessed.
void ts_catch(ts_gate *gate, const char *size, uint32_t count);

// Such as "u32 %ts_a", from this offset in ts_gate_switches.
void ts_load_switch(ts_gate *gate, const char *type_and_destination, size_t offset);
// Loads a .b32 register from this offset in ts_gate_control.
void ts_load_control(ts_gate *gate, const char *destination, size_t offset);

// Ends a float gate. %ts_slots holds the slots that each thread may match, or 0. This applies the
// compiled conditions of the wishes whose kinds are in `kinds` (by 1 << ts_gate_kind), the site's
// slots and their rules. Each thread that is left writes a record of %ts_value0 and on, and if
// there is one the warp traps.
void ts_record_and_trap(ts_gate *gate, uint32_t kinds, uint32_t value_count);
