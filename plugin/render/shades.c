#include "render/shades.h"

#include <math.h>

// Indices into the colour cube of a 256-colour terminal.
static const uint8_t RAMP[] = {17, 18, 19, 25, 31, 37, 43, 78, 114, 150, 186, 228};
enum { LAST_STEP = TS_COUNT(RAMP) - 1, LAST_DARK_STEP = 4, CUBE_START = 16 };
enum { BLACK = 16, GREY = 59, RED = 196, MAGENTA = 201, WHITE = 231 };

void ts_blend_add(ts_blend *blend, const ts_value *value) {
    if (!value->type) {
        blend->has_unavailable = true;
    } else if (ts_is_scalar(value->type)) {
        long double number = ts_value_number(value);
        blend->has_nan |= isnan(number) != 0;
        blend->has_inf |= isinf(number) != 0;
        blend->sum += isfinite(number) ? number : 0;
        blend->numbers++;
    } else {
        for (size_t index = 0; index < ts_part_count(value->type); index++) {
            ts_value part = ts_value_part(value, index);
            ts_blend_add(blend, &part);
        }
    }
}

// 0 when the patch has a place on the ramp.
static uint8_t warning_colour(const ts_blend *blend) {
    if (blend->has_nan || blend->has_inf)
        return blend->has_nan ? RED : MAGENTA;
    return blend->has_unavailable || !blend->numbers ? GREY : 0;
}

static double step_of(const ts_blend *blend, const ts_summary *range) {
    long double span = range->highest - range->lowest;
    double share = span > 0 ? (double)((blend->sum / blend->numbers - range->lowest) / span) : 0;
    return LAST_STEP * TS_MIN(TS_MAX(share, 0), 1);
}

const char *ts_blend_style(const ts_blend *blend, const ts_summary *range) {
    uint8_t warning = warning_colour(blend);
    if (warning)
        return ts_format("%s38;5;%d;48;5;%d", warning == GREY ? "" : "1;", WHITE, warning);
    long step = lround(step_of(blend, range));
    return ts_format("38;5;%d;48;5;%d", step <= LAST_DARK_STEP ? WHITE : BLACK, RAMP[step]);
}

static double channel_of(uint8_t colour, int channel) {
    static const int strides[] = {36, 6, 1};
    int level = (colour - CUBE_START) / strides[channel] % 6;
    return level ? 55 + 40 * level : 0;
}

void ts_blend_rgb(const ts_blend *blend, const ts_summary *range, uint8_t *rgb) {
    uint8_t warning = warning_colour(blend);
    double step = warning ? 0 : step_of(blend, range);
    int below = TS_MIN((int)step, LAST_STEP - 1);
    for (int channel = 0; channel < 3; channel++) {
        double from = channel_of(warning ?: RAMP[below], channel);
        rgb[channel] =
            (uint8_t)(from + (step - below) * (channel_of(RAMP[below + 1], channel) - from));
    }
}
