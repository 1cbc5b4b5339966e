// The floating-point formats that kernels use.
#pragma once

#include "tilescope/type.h"

double ts_float_decode(ts_float_format format, uint64_t bits);
// For TS_F32 and TS_F64.
uint64_t ts_float_encode(ts_float_format format, double value);
// How many significant digits tell all of the format's values apart, as `print` counts them.
// The formats of one byte get a float's: with fewer, 57344 would show as 5.7e+04.
int ts_float_digits(ts_float_format format);
