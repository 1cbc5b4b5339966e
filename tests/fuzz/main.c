// One program holds all targets, and FUZZ_TARGET chooses among them.
#include "fuzz.h"

#include "base/entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_REFUSAL = 4096 };

static void (*chosen)(fuzz_input input);

void fuzz_fail(const char *file, int line, const char *promise) {
    fprintf(stderr, "%s:%d: broken: %s\n", file, line, promise);
    abort();
}

bool fuzz_is_refusal(ts_error error) {
    if (!error)
        return false;
    REQUIRE(*error->message && strlen(error->message) < LONGEST_REFUSAL);
    REQUIRE(ts_equal(ts_fit(error->message, SIZE_MAX), error->message));
    return true;
}

ts_strings fuzz_split(const char *text, char separator) {
    ts_strings parts = {0};
    for (const char *end;; text = end + 1) {
        end = strchrnul(text, separator);
        *TS_PUSH(ts_scratch, parts) = ts_substring(ts_scratch, text, end - text);
        if (!*end)
            return parts;
    }
}

const char *fuzz_file(fuzz_input input) {
    static int file;
    file = file ?: memfd_create("input", 0);
    REQUIRE(!ftruncate(file, input.size));
    REQUIRE(pwrite(file, input.bytes, input.size, 0) == (ssize_t)input.size);
    return ts_format("/proc/self/fd/%d", file);
}

int LLVMFuzzerInitialize(__attribute__((unused)) int *count,
                         __attribute__((unused)) char ***words) {
#define CHOOSE(name) chosen = ts_equal(getenv("FUZZ_TARGET"), #name) ? fuzz_##name : chosen;
#define LIST(name) " " #name
    FUZZ_TARGETS(CHOOSE)
    if (chosen)
        return 0;
    fputs("Set FUZZ_TARGET to one of:" FUZZ_TARGETS(LIST) "\n", stderr);
    exit(2);
}

static void run(void *context) {
    const fuzz_input *given = context;
    const char *text = (const char *)given->bytes;
    chosen((fuzz_input){ts_copy(ts_scratch, text, given->size), given->size,
                        ts_substring(ts_scratch, text, strnlen(text, given->size))});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    // No small input may use up the memory.
    REQUIRE(ts_enter(run, &(fuzz_input){bytes, size}));
    return 0;
}
