// The file of `tilescope emulate --suppress`.
#include "fuzz.h"

#include "model/suppressions.h"
#include "tilescope/emulated_events.h"

void fuzz_suppressions(fuzz_input input) {
    static const ts_hazard hazard = {
        TS_STREAM_RACE, .first = {TS_ACCESS_READ, .name = 1, .device = {1, {{1, 12, 7}}}},
        .strings = "\0ns::f<int>\0/src/a.cu"};
    static const bool is_used[TS_MAX_RULES];
    ts_suppressions rules;
    char text[TS_HAZARD_TEXT] = "";
    if (ts_read_suppressions(fuzz_file(input), &rules, text)) {
        TS_EACH (rule, rules)
            REQUIRE(!ts_suppresses(rule, &hazard) || rule->kinds >> TS_STREAM_RACE & 1);
        ts_describe_unused_rules(&rules, is_used, text);
        REQUIRE(!*text == !rules.count);
    } else {
        REQUIRE(*text);
    }
    ts_free_suppressions(&rules);
}
