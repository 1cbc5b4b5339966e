// What cuda/tilescope/maths.h declares. Each is worked out in a wider type, and then rounded.
#include <math.h>
#include <stdbool.h>

// Reduced first, so that whole and half numbers are exact.
static long double sine_of_half_turns(long double x) {
    long double reduced = remainderl(x, 2);
    if (fabsl(reduced) > 0.5L)
        reduced = copysignl(1, reduced) - reduced;
    return reduced == 0 ? copysignl(0, x) : sinl(reduced * M_PIl);
}

static long double cosine_of_half_turns(long double x) {
    return sinl((0.5L - fabsl(remainderl(x, 2))) * M_PIl);
}

// The x for which erf(x) is `inside` and erfc(x) is `outside`. Only the smaller need be exact.
static long double solve_erf(long double inside, long double outside) {
    if (!(outside > 0))
        return outside == 0 ? INFINITY : NAN;
    bool is_tail = outside < 0.5L;
    long double x = is_tail ? sqrtl(-logl(outside)) : inside;
    // Newton's method, on the logarithm in the tail, where erfc is too flat.
    for (int round = 0; round < 12; round++) {
        long double slope = M_2_SQRTPIl * expl(-x * x), tail = is_tail ? erfcl(x) : 0;
        long double step =
            is_tail ? logl(tail / outside) * tail / slope : (inside - erfl(x)) / slope;
        x += step;
        if (fabsl(step) <= x * 0x1p-40L)
            break;
    }
    return x;
}

static long double inverse_erfc(long double y) {
    return y > 1 ? -solve_erf(y - 1, 2 - y) : solve_erf(1 - y, y);
}

static long double scaled_erfc(long double x) {
    if (!(x > 100))
        return expl(x * x) * erfcl(x);
    long double term = 1, sum = 0;
    for (int n = 1; n < 16; n += 2) {
        sum += term;
        term *= -n / (2 * x * x);
    }
    return sum * M_2_SQRTPIl / (2 * x);
}

#define BOTH_WIDTHS(name, PARAMETERS, value)                                                       \
    double __ts_##name(PARAMETERS(double)) {                                                       \
        return (double)(value);                                                                    \
    }                                                                                              \
    float __ts_##name##f(PARAMETERS(float)) {                                                      \
        return (float)(value);                                                                     \
    }
#define ONE(T) T x
#define TWO(T) T x, T y
#define THREE(T) T x, T y, T z
#define FOUR(T) T x, T y, T z, T w

BOTH_WIDTHS(rsqrt, ONE, 1 / (sizeof x == sizeof(float) ? sqrt((double)x) : sqrtl(x)))
BOTH_WIDTHS(rcbrt, ONE, 1 / cbrtl(x))
BOTH_WIDTHS(sinpi, ONE, sine_of_half_turns(x))
BOTH_WIDTHS(cospi, ONE, cosine_of_half_turns(x))
BOTH_WIDTHS(erfinv, ONE, copysignl(solve_erf(fabsl(x), 1 - fabsl(x)), x))
BOTH_WIDTHS(erfcinv, ONE, inverse_erfc(x))
BOTH_WIDTHS(erfcx, ONE, scaled_erfc(x))
BOTH_WIDTHS(normcdf, ONE, erfcl(-M_SQRT1_2l *x) / 2)
BOTH_WIDTHS(normcdfinv, ONE, 0 - M_SQRT2l * inverse_erfc(2.0L * x))
BOTH_WIDTHS(rhypot, TWO, 1 / hypotl(x, y))
BOTH_WIDTHS(fdivide, TWO, x / y)
BOTH_WIDTHS(norm3d, THREE, hypotl(hypotl(x, y), z))
BOTH_WIDTHS(rnorm3d, THREE, 1 / hypotl(hypotl(x, y), z))
BOTH_WIDTHS(norm4d, FOUR, hypotl(hypotl(x, y), hypotl(z, w)))
BOTH_WIDTHS(rnorm4d, FOUR, 1 / hypotl(hypotl(x, y), hypotl(z, w)))

// The GPU goes through the logarithm, which a negative number lacks.
float __ts_fast_powf(float x, float y) {
    return x < 0 ? NAN : powf(x, y);
}

// The GPU multiplies by the reciprocal, and that of so large a divisor is 0.
float __fdividef(float x, float y) {
    return fabsf(y) > 0x1p126F ? x * copysignf(0, y) : x / y;
}

float __saturatef(float x) {
    return x > 0 ? fminf(x, 1) : 0;
}

#define MIXED(name)                                                                                \
    double __ts_##name##_float_double(float x, double y) {                                         \
        return f##name(x, y);                                                                      \
    }                                                                                              \
    double __ts_##name##_double_float(double x, float y) {                                         \
        return f##name(x, y);                                                                      \
    }
MIXED(min)
MIXED(max)
