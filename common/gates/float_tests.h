// The PTX that tests operations for NaNs and infinities, and the records that it writes.
#pragma once

#include "gates/float_operations.h"
#include "gates/records.h"

// A record is a row of 32-bit words, two to a value. The first two are verdicts, for NaNs and for
// infinities. Then come the parts of the operands and of the result, each in whole words.
enum { TS_VERDICT_WORDS = 2 };
// A verdict is 0, or one of these plus TS_VERDICT_STEP times the operation's index at the site.
// The index of the operand is added to TS_VERDICT_USED.
enum { TS_VERDICT_MADE = 1, TS_VERDICT_USED = 2, TS_VERDICT_STEP = 256 };

// As a site's `detail` it keeps nothing of the parts but their count.
typedef TS_LIST(ts_float_operation *) ts_float_operations;

// The registers that the tests use, besides a gate's own.
#define TS_FLOAT_TEST_REGISTERS ".reg .b16 %ts_bits16;.reg .b32 %ts_bits32;.reg .b64 %ts_bits64;\n"

// Sets %ts_q where some part may fail its `quick_test`. False if no part has one.
bool ts_add_quick_test(ts_text *text, ts_float_operations operations);
// Each thread records the first of the operations that made or first used one of these kinds. With
// several operations there may be only one kind.
void ts_add_exact_test(ts_gate *gate, ts_float_operations operations, unsigned kinds);
// Those kinds that an operation may make or be the first to use.
unsigned ts_findable_kinds(const ts_float_operation *operation);
