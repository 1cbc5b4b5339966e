// What the source calls a mangled symbol, worked out with no demangler.
#pragma once

#include "base/text.h"

// "ns::work" for _ZN2ns4workIiEEvPT_: without template arguments or parameters.
const char *ts_plain_name(const char *symbol);
// "work" for "ns::work".
const char *ts_unqualified(const char *name);
// "ns::total", or for a function's static or shared variable "ns::work::total".
const char *ts_variable_name(const char *symbol);
// The same for the host's shadow of a __device__ variable, whose symbol may be demangled.
const char *ts_name_of_shadow(const char *symbol);
// Whether the user's name is that one, with all of its scopes, the innermost ones or none.
bool ts_names_variable(const char *name, const char *symbol);
// Whether the variable is declared inside that function.
bool ts_is_declared_in(const char *variable, const char *function);

// The emulator's symbol for a variable is its name, this and a number, unlike the host's shadow.
#define TS_TRANSLATED_VARIABLE ".device."
