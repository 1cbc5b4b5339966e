// The passes of `tilescope cc`.
#include "fuzz.h"

#include "tools/cc/refusals.h"
#include "tools/cc/rewrite.h"
#include "tools/cc/sides.h"

#include <string.h>

enum { HOST_ONLY = '\1', DEVICE_ONLY = '\2' };

// Most changes to a source unpair its brackets, and that would end the run at the first check.
static const char *paired(const char *source) {
    static const char OPENERS[] = "([{", CLOSERS[] = ")]}";
    ts_text text = {0};
    char *wanted = ts_alloc(ts_scratch, strlen(source), 1);
    size_t depth = 0;
    for (; *source; source++) {
        if (strchr(OPENERS, *source))
            wanted[depth++] = CLOSERS[strchr(OPENERS, *source) - OPENERS];
        if (!strchr(CLOSERS, *source))
            ts_add_bytes(&text, source, 1);
        else if (depth)
            ts_add_bytes(&text, &wanted[--depth], 1);
    }
    while (depth)
        ts_add_bytes(&text, &wanted[--depth], 1);
    return ts_keep(ts_scratch, ts_string(&text));
}

static const char *side(const ts_strings *lines, char own, char other) {
    ts_text text = {0};
    TS_EACH (line, *lines)
        ts_addf(&text, "%s%s", line > lines->items ? "\n" : "",
                **line == other ? "" : *line + (**line == own));
    return paired(ts_string(&text));
}

// A preprocessed source. A line's first character can give it to one side alone.
void fuzz_rewriter(fuzz_input input) {
    ts_read_tokens(input.text, &(ts_unit){0});
    ts_entered_files(input.text);
    ts_mend_lines(input.text);
    ts_headers missing = ts_missing_headers(input.text);
    TS_EACH (header, missing)
        ts_refuse_header(header);
    ts_strings lines = fuzz_split(input.text, '\n');
    const char *text = side(&lines, HOST_ONLY, DEVICE_ONLY);
    if (strpbrk(input.text, (char[]){HOST_ONLY, DEVICE_ONLY, '\0'}) &&
        ts_merge_sides(text, side(&lines, DEVICE_ONLY, HOST_ONLY), &text))
        return;
    ts_rewrite_options options = {"/own/", .is_relocatable = lines.count % 2};
    ts_rewritten rewritten;
    if (ts_rewrite(text, &options, &rewritten))
        return;
    TS_EACH (range, rewritten.ranges)
        REQUIRE(range->first_line <= range->last_line);
    options.constructed = rewritten.statics;
    if (options.constructed.count)
        REQUIRE(!ts_rewrite(text, &options, &rewritten));
}

void fuzz_assembly(fuzz_input input) {
    ts_device_range range = {"safepoints.cpp", 1, 12};
    REQUIRE(strstr(ts_add_safepoints(input.text, &(ts_device_ranges){&range, 1}), "__ts_module"));
}
