#include "model/families.h"

#include "base/text.h"
#include "model/numbers.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *scope, *name, *family;
} TEMPLATES[] = {{"thrust::", "complex", "complex"},
                 {"cuda::std::", "complex", "complex"},
                 {"thrust::", "device_vector", "device_vector"},
                 {"thrust::", "device_ptr", "device_ptr"}};

static const struct {
    const char *name, *family;
} NAMES[] = {{"dim3", "vector"},
             {"cuComplex", "complex"},
             {"cuFloatComplex", "complex"},
             {"cuDoubleComplex", "complex"},
             {"cudaError", "error"},
             {"cudaError_t", "error"}};

// These libraries put an inline namespace, named for their version, between scope and name.
static const char *template_family(const char *name) {
    const char *arguments = strchr(name, '<');
    const char *colon = memrchr(name, ':', arguments - name);
    if (!colon || name[strlen(name) - 1] != '>')
        return NULL;
    const char *own = ts_substring(ts_scratch, colon + 1, arguments - colon - 1);
    for (size_t index = 0; index < TS_COUNT(TEMPLATES); index++)
        if (ts_starts_with(name, TEMPLATES[index].scope) && ts_equal(own, TEMPLATES[index].name))
            return TEMPLATES[index].family;
    return NULL;
}

const char *ts_type_family(const char *name) {
    if (strchr(name, '<'))
        return template_family(name);
    for (size_t index = 0; index < TS_COUNT(NAMES); index++)
        if (ts_equal(name, NAMES[index].name))
            return NAMES[index].family;
    if (ts_encoded_type(name))
        return "encoded";
    // CUDA 13 names the alignment of its widest vectors: double4_32a.
    const char *suffix = strrchr(name, '_');
    if (ts_equal(suffix, "_16a") || ts_equal(suffix, "_32a"))
        name = ts_substring(ts_scratch, name, suffix - name);
    const ts_type *type = ts_number_type(name).type;
    return type && type->kind == TS_STRUCT ? "vector" : NULL;
}

const char *ts_complex_text(const char *real, const char *imaginary) {
    bool is_negative = *imaginary == '-';
    const char *size = imaginary + is_negative;
    bool ends_in_digit = *size && isdigit((unsigned char)size[strlen(size) - 1]);
    return ts_format("%s %c %s%s", real, is_negative ? '-' : '+', size, ends_in_digit ? "i" : " i");
}

// Whether it makes every later CUDA call of the process fail.
static bool is_sticky(int64_t code) {
    static const int STICKY[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (size_t index = 0; index < TS_COUNT(STICKY); index++)
        if (code == STICKY[index])
            return true;
    return false;
}

const char *ts_cuda_error_note(const char *name, int64_t code) {
    if (!ts_starts_with(name, "cuda"))
        return "";
    return ts_format("(%ld%s)", code, is_sticky(code) ? ", sticky" : "");
}
