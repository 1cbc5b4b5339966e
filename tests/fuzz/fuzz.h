// The fuzz targets. Each runs inside an entry, and stops the fuzzer when a promise is broken.
#pragma once

#include "base/text.h"

// A copy of its own. `text` is the same, up to the first NUL or one that is added.
typedef struct {
    const uint8_t *bytes;
    size_t size;
    const char *text;
} fuzz_input;

#define FUZZ_TARGETS(X)                                                                            \
    X(sets)                                                                                        \
    X(shapes)                                                                                      \
    X(suppressions)                                                                                \
    X(formats)                                                                                     \
    X(arguments)                                                                                   \
    X(expressions)                                                                                 \
    X(conditions)                                                                                  \
    X(declarations)                                                                                \
    X(tensors)                                                                                     \
    X(lines)                                                                                       \
    X(call_frames)                                                                                 \
    X(register_map)                                                                                \
    X(code)                                                                                        \
    X(cubin)                                                                                       \
    X(program)                                                                                     \
    X(ptx)                                                                                         \
    X(ptx_parser)                                                                                  \
    X(translator)                                                                                  \
    X(gate_map)                                                                                    \
    X(image)                                                                                       \
    X(outline)                                                                                     \
    X(dump)                                                                                        \
    X(packed_dump)                                                                                 \
    X(reports)

#define FUZZ_DECLARE(name) void fuzz_##name(fuzz_input input);
FUZZ_TARGETS(FUZZ_DECLARE)

_Noreturn void fuzz_fail(const char *file, int line, const char *promise);
#define REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #promise))

// Whether it is a failure. Its sentence must be fit to show: short, valid and printable.
bool fuzz_is_refusal(ts_error error);
// Exact copies of the parts between separators. There is at least one.
ts_strings fuzz_split(const char *text, char separator);
// The path of a file that holds the input.
const char *fuzz_file(fuzz_input input);
