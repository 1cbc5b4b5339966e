// The floating-point formats that kernels use.
#pragma once

#include "tilescope/type.h"

double ts_float_decode(ts_float_format format, uint64_t bits);
// Rounds to the nearest number of a format of 16 bits or more.
uint64_t ts_float_encode(ts_float_format format, long double value);
// How many significant digits tell all of the format's values apart, as `print` counts them.
// The formats of one byte get a float's: with fewer, 57344 would show as 5.7e+04.
int ts_float_digits(ts_float_format format);
