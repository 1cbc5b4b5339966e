// The video instructions, which work on selected bytes or halves of their operands.
//
// The opcode ends with what the PTX wrote on operands: "1:b0" if operand 1 is `a.b0`, and "3:-" if
// operand 3 is `-c`.
//
// ptxas writes those of one lane as several instructions, which depart from the PTX manual. This
// follows what they give on sm_90, and the comments say where that differs.
#include "emulator/instructions/arithmetic/form.h"

enum { ADD, SUB, ABSDIFF, MIN, MAX, AVRG, SET, SHL, SHR, MAD };
enum { NOTHING_MORE, THEN_ADD, THEN_MIN, THEN_MAX };

typedef struct {
    uint8_t width;
    bool has_sign, is_negated;
    // A digit for each lane, which names its part. For the result of several lanes, a bit for each.
    uint16_t parts;
} video_operand;

typedef struct {
    video_operand d, a, b;
    uint8_t operation, secondary, lanes, outcomes, scale;
    bool saturates, wraps, adds_one, negates_c;
} video_form;

_Static_assert(sizeof(video_form) <= sizeof(((ts_instruction *)0)->details), "It must fit.");

#define VIDEO TSRT_DETAILS(video_form, instruction)

static int64_t part_of(uint64_t bits, video_operand operand, int lane) {
    int part = operand.parts >> 4 * lane & 7;
    return extend(bits >> part * operand.width % 64, operand.width, operand.has_sign);
}

static int64_t operate(const video_form *form, int64_t a, int64_t b) {
    int64_t count = form->wraps ? b & 31 : b < 32 ? b : 32;
    switch (form->operation) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case ABSDIFF:
        return a < b ? b - a : a - b;
    case MIN:
        return a < b ? a : b;
    case MAX:
        return a < b ? b : a;
    case AVRG:
        return (a + b + (a + b >= 0)) >> 1;
    case SET:
        return form->outcomes >> ((a >= b) + (a > b)) & 1;
    case SHL:
        return extend((uint64_t)a << count, 34, true);
    default:
        return a >> count;
    }
}

static int64_t result_of(const video_form *form, uint64_t a, uint64_t b, int lane) {
    int64_t value = operate(form, part_of(a, form->a, lane), part_of(b, form->b, lane));
    if (!form->saturates)
        return value;
    // Of one lane, a negative part becomes the greatest, and an unsigned word has no upper limit.
    if (form->lanes == 1 && form->d.width < 32 && value < 0)
        value = INT64_MAX;
    if (form->d.width == 32 && !form->d.has_sign && form->operation < SHL)
        return value < 0 ? 0 : value;
    return (int64_t)saturate(value, form->d.width, form->d.has_sign);
}

static uint32_t merged(uint32_t word, int64_t value, int width, int part) {
    uint32_t mask = extend(-1, width, false) << part * width;
    return (word & ~mask) | ((uint32_t)value << part * width & mask);
}

HANDLER(run_one_lane) {
    int64_t value = result_of(VIDEO, TSRT_GET(uint32_t, 1), TSRT_GET(uint32_t, 2), 0);
    int64_t c = extend(TSRT_GET(uint32_t, instruction->cell_count - 1), 32, VIDEO->d.has_sign);
    if (VIDEO->operation <= SUB) // A sum has been cut to a signed word before it is compared.
        value = (int32_t)value;
    bool is_less = VIDEO->d.has_sign ? value < c : (uint64_t)value < (uint64_t)c;
    if (VIDEO->secondary == THEN_ADD)
        value += c;
    else if (VIDEO->secondary)
        value = is_less == (VIDEO->secondary == THEN_MIN) ? value : c;
    if (VIDEO->d.width == 16 && VIDEO->d.parts) // .h1 gets the value's upper half.
        value >>= 16;
    TSRT_PUT(0, merged(c, value, VIDEO->d.width, VIDEO->d.parts));
}

HANDLER(run_lanes) {
    uint64_t both = (uint64_t)TSRT_GET(uint32_t, 2) << 32 | TSRT_GET(uint32_t, 1);
    uint32_t result = TSRT_GET(uint32_t, 3);
    for (int lane = 0; lane < VIDEO->lanes; lane++) {
        int64_t value = result_of(VIDEO, both, both, lane);
        if (VIDEO->d.parts >> lane & 1)
            result =
                VIDEO->secondary ? result + value : merged(result, value, VIDEO->d.width, lane);
    }
    TSRT_PUT(0, result);
}

HANDLER(multiply_add) {
    const video_form *form = VIDEO;
    bool is_negated = form->a.is_negated != form->b.is_negated;
    bool has_sign = form->a.has_sign || form->b.has_sign || is_negated || form->negates_c;
    // Whole words count as signed, whatever their type.
    int64_t product = (int64_t)(int32_t)part_of(TSRT_GET(uint32_t, 1), form->a, 0) *
                      (int32_t)part_of(TSRT_GET(uint32_t, 2), form->b, 0);
    int64_t c = TSRT_GET(int32_t, 3);
    int64_t sum = (is_negated ? -product : product) + (form->negates_c ? -c : c) + form->adds_one;
    sum = has_sign ? sum >> form->scale : (int64_t)((uint64_t)sum >> form->scale);
    TSRT_PUT(0, form->saturates ? saturate(sum, 32, has_sign) : sum);
}

static void read_selector(video_form *form, const char *modifier) {
    int position = *modifier - '0';
    if (position < 0 || position > 3 || modifier[1] != ':')
        return;
    form->negates_c |= position == 3;
    if (position == 3)
        return;
    video_operand *operand = position == 0 ? &form->d : position == 1 ? &form->a : &form->b;
    if (modifier[2] == '-') {
        operand->is_negated = true;
        return;
    }
    operand->width = modifier[2] == 'b' ? 8 : 16;
    operand->parts = 0;
    for (const char *digit = modifier + 3; *digit; digit++)
        operand->parts = position == 0 && form->lanes > 1 ? operand->parts | 1 << (*digit & 3)
                                                          : operand->parts << 4 | (*digit & 7);
}

ts_instruction_function *tsrt_decode_video(const tsrt_opcode *opcode,
                                           const ts_instruction *instruction, tsrt_form *form) {
    static const char *const names[] = {"vadd vsub vabsdiff vmin vmax - vset vshl vshr vmad",
                                        "vadd2 vsub2 vabsdiff2 vmin2 vmax2 vavrg2 vset2",
                                        "vadd4 vsub4 vabsdiff4 vmin4 vmax4 vavrg4 vset4"};
    static const uint16_t usual_parts[][3] = {{0, 0, 0}, {3, 0x10, 0x32}, {15, 0x3210, 0x7654}};
    (void)instruction;
    for (int group = 0; group < 3; group++) {
        int operation = tsrt_which_name(opcode, names[group]), width = 32 >> group;
        if (operation < 0)
            continue;
        const uint16_t *parts = usual_parts[group];
        bool compares = operation == SET; // Then the result has no type.
        video_form video = {
            .d = {width, is_signed(form->to), .parts = parts[0]},
            .a = {width, is_signed(compares ? form->to : form->from), .parts = parts[1]},
            .b = {width, is_signed(form->last), .parts = parts[2]},
            .operation = operation,
            .secondary = 1 + tsrt_which(opcode, "add min max"),
            .lanes = 1 << group,
            .outcomes = tsrt_outcomes_of(opcode),
            .scale = 7 * tsrt_has(opcode, "shr7") + 15 * tsrt_has(opcode, "shr15"),
            .saturates = form->flags & SAT,
            .wraps = form->flags & WRAP,
            .adds_one = tsrt_has(opcode, "po"),
        };
        for (uint32_t index = 0; index < opcode->count; index++)
            read_selector(&video, opcode->modifiers[index]);
        memcpy(form, &video, sizeof video);
        return group ? run_lanes : operation == MAD ? multiply_add : run_one_lane;
    }
    return NULL;
}
