#include "expr/ptx_code.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *type, *prefix;
} WIDTHS[] = {{"pred", "%tsc_p"}, {"b16", "%tsc_h"}, {"b32", "%tsc_w"}, {"b64", "%tsc_d"}};

const char *ts_ptx_compute(ts_ptx_code *code, ts_ptx_width width, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = TS_NEW(ts_scratch, char, size);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    const char *result = ts_format("%s%u", WIDTHS[width].prefix, code->registers[width]++);
    // A guard is a word of its own before the opcode.
    const char *opcode = *text == '@' ? strchr(text, ' ') + 1 : text;
    const char *operands = opcode + strcspn(opcode, " ");
    ts_addf(&code->body, "%.*s %s%s%s;\n", (int)(operands - text), text, result,
            *operands ? "," : "", operands);
    return result;
}

const char *ts_ptx_constant(ts_ptx_code *code, uint64_t bits) {
    return ts_wide(code, "mov.b64 0x%lx", bits);
}

const char *ts_ptx_flag(ts_ptx_code *code, const char *predicate) {
    return ts_wide(code, "selp.b64 1, 0, %s", predicate);
}

const char *ts_ptx_low_word(ts_ptx_code *code, const char *bits) {
    return ts_word(code, "cvt.u32.u64 %s", bits);
}

const char *ts_ptx_extract(ts_ptx_code *code, const char *bits, uint32_t shift, uint32_t width,
                           bool is_signed) {
    char sign = is_signed ? 's' : 'u';
    if (!width || width >= 64)
        return bits;
    if (!shift && (width == 8 || width == 16 || width == 32))
        return ts_wide(code, "cvt.%c64.%c%u %s", sign, sign, width, bits);
    return ts_wide(code, "bfe.%c64 %s, %u, %u", sign, bits, shift, width);
}

const char *ts_ptx_both(ts_ptx_code *code, const char *a, const char *b) {
    return a && b ? ts_predicate(code, "and.pred %s, %s", a, b) : a ?: b;
}

void ts_ptx_require(ts_ptx_code *code, ts_ptx_value *value, const char *predicate,
                    const char *reason) {
    value->known = ts_ptx_both(code, value->known, predicate);
    TS_EACH (each, code->reasons)
        if (ts_equal(*each, reason))
            return;
    *TS_PUSH(ts_scratch, code->reasons) = reason;
}

const char *ts_ptx_fail(ts_ptx_code *code) {
    code->has_failed = true;
    return "_";
}

const char *ts_ptx_block(const ts_ptx_code *code) {
    ts_text block = {0};
    ts_add(&block, "{\n");
    for (ts_ptx_width width = 0; width < TS_COUNT(WIDTHS); width++)
        if (code->registers[width])
            ts_addf(&block, ".reg .%s %s<%u>;\n", WIDTHS[width].type, WIDTHS[width].prefix,
                    code->registers[width]);
    return ts_format("%s%s}\n", ts_string(&block), ts_string(&code->body));
}
