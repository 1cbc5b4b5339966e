#include "emulator/checks/choice.h"

#include "emulator/checks/detector.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/shadow.h"
#include "emulator/checks/symbols.h"
#include "model/set_terms.h"
#include "model/suppressions.h"

#include <stdlib.h>
#include <string.h>

static char **patterns;
static ts_set_term *terms;
static size_t pattern_count, term_count;
static bool is_left_out[TS_MAX_LAUNCHES];

static char **words_of(const char *variable, size_t *count) {
    char *rest = tsrt_require(strdup(getenv(variable) ?: ""));
    char **words = tsrt_require(calloc(strlen(rest) + 1, sizeof *words));
    for (char *word; (word = strsep(&rest, TS_CHOICE_SEPARATOR));)
        if (*word)
            words[(*count)++] = word;
    return words; // NOLINT(clang-analyzer-unix.Malloc): they last as long as the program.
}

__attribute__((constructor(101))) static void read_choice(void) {
    if (!tsrt_detects_races())
        return;
    patterns = words_of(TS_KERNELS_VARIABLE, &pattern_count);
    char **sets = words_of(TS_TILES_VARIABLE, &term_count);
    terms = tsrt_require(calloc(term_count + 1, sizeof *terms));
    for (size_t index = 0; index < term_count; index++)
        if (!ts_parse_set_term(sets[index], &terms[index]))
            tsrt_die("In %s, \"%.40s\" is no set of tiles. Write an index (5), a range (0-31) or "
                     "coordinates (2,0-3,*), and join sets by semicolons.",
                     TS_TILES_VARIABLE, sets[index]);
    free(sets);
    tilescope_hazards.tally.has_choice = pattern_count || term_count;
}

typedef struct {
    const char *symbol;
    bool is_chosen;
} kernel_question;

static void match_kernel(void *context) {
    kernel_question *kernel = context;
    char name[1024];
    tsrt_function_name(kernel->symbol, name, sizeof name);
    for (size_t index = 0; index < pattern_count; index++)
        kernel->is_chosen |=
            ts_matches_function(patterns[index], name) || !strcmp(patterns[index], kernel->symbol);
}

static bool is_chosen_kernel(const ts_emulated_launch *launch) {
    static tsrt_table answers;
    const ts_translated_kernel *kernel = tsrt_request_of(launch)->translated;
    uint32_t *answer = tsrt_table_at(&answers, tsrt_hash_text(0, kernel->name));
    if (!*answer) {
        kernel_question question = {kernel->name};
        tsrt_call_on_large_stack(match_kernel, &question);
        *answer = 1 + question.is_chosen;
    }
    return *answer - 1;
}

bool tsrt_checks_launch(const ts_emulated_launch *launch) {
    return !is_left_out[launch - tilescope_emulator.launches];
}

bool tsrt_checks_index(const ts_emulated_launch *launch, uint64_t tile) {
    if (!tsrt_checks_launch(launch))
        return false;
    for (size_t index = 0; index < term_count; index++)
        if (ts_set_term_has(&terms[index], tile, launch->grid))
            return true;
    return !term_count;
}

void tsrt_choose_tiles(const ts_emulated_launch *launch) {
    ts_hazard_tally *tally = &tilescope_hazards.tally;
    uint64_t tiles = ts_volume(launch->grid), checked = 0;
    bool *left_out = &is_left_out[launch - tilescope_emulator.launches];
    *left_out = pattern_count && !is_chosen_kernel(launch);
    if (!*left_out && !term_count && tsrt_detects_races())
        checked = tiles;
    for (uint64_t tile = 0; !*left_out && term_count && tile < tiles; tile++)
        checked += tsrt_checks_index(launch, tile);
    *left_out = !checked;
    tally->launches++;
    tally->tiles += tiles;
    tally->checked_launches += checked != 0;
    tally->checked_tiles += checked;
    tsrt_publish_findings();
}
