// The runtime's arithmetic on the bits of 16-bit floating-point numbers.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Each is the number of bits in its fraction.
enum __ts_format { __ts_bfloat16 = 7, __ts_half = 10 };
enum __ts_rounding { __ts_rn, __ts_rz, __ts_ru, __ts_rd };
enum __ts_clamping { __ts_clamp, __ts_clamp_sat, __ts_clamp_relu };

float __ts_widen(enum __ts_format format, unsigned short x);
// A long double holds any integer exactly, so nothing is rounded twice.
unsigned short __ts_narrow(enum __ts_format format, long double value, enum __ts_rounding rounding);
unsigned long long __ts_to_integer(float value, enum __ts_rounding rounding, int bytes,
                                   int is_signed);
unsigned short __ts_fused(enum __ts_format format, float x, float y, float z,
                          enum __ts_clamping clamp);
unsigned short __ts_extreme(enum __ts_format format, unsigned short x, unsigned short y, int is_max,
                            int keeps_nan);

#ifdef __cplusplus
}
#endif
