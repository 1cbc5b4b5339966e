// Watch tables whose columns Tilescope chooses.
#include "commands/tables.h"
#include "engine/autos.h"
#include "model/numbers.h"
#include "render/watch.h"
#include "tilescope/session.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PREDICATES = 7, MOST_REGISTERS = 512 };

static ts_error run_autos(ts_call *call) {
    ts_watch_request request;
    ts_watch watch;
    TS_TRY(ts_read_table_options(call, &request));
    TS_TRY(ts_find_autos(&call->selector, &request.expressions));
    TS_TRY(ts_watch_threads(&request, &watch));
    ts_mark_changes(TS_AUTOS_TABLE, &watch);
    return ts_show_table(call, &watch);
}

static ts_error run_locals(ts_call *call) {
    ts_watch_request request;
    ts_watch watch;
    ts_strings left_out = {0};
    TS_TRY(ts_read_table_options(call, &request));
    TS_TRY(ts_find_locals(&call->selector, &request.expressions, &left_out));
    TS_TRY(ts_watch_threads(&request, &watch));
    watch.left_out = left_out;
    watch.is_transposed = true;
    return ts_show_table(call, &watch);
}

static ts_error add_named_register(const char *word, ts_strings *names) {
    ts_text all = {0};
    for (const char *const *name = ts_target->register_names; *name; name++) {
        if (!strcasecmp(*name, word + (*word == '$'))) {
            *TS_PUSH(ts_scratch, *names) = ts_format("$%s", *name);
            return NULL;
        }
        ts_addf(&all, " %s", *name);
    }
    return ts_errorf("\"%s\" is not a register of the emulator. Give one of:%s.", ts_excerpt(word),
                     ts_string(&all));
}

// "R4", "$r4", "UR4", "P0", "UP0", "pc", or a range: "R4-R7" or "R4-7".
static ts_error add_registers(const char *word, ts_strings *names) {
    if (ts_target->register_names)
        return add_named_register(word, names);
    char *upper = ts_substring(ts_scratch, word + (*word == '$'), strlen(word));
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (ts_equal(upper, "PC")) {
        *TS_PUSH(ts_scratch, *names) = "$pc";
        return NULL;
    }
    const char *bank = ts_substring(ts_scratch, upper, strspn(upper, "URP"));
    char *digits = upper + strlen(bank), *end;
    uint64_t first = strtoull(digits, &end, 10), last = first;
    if (*end == '-')
        last = strtoull(end + 1 + strspn(end + 1, "$URP"), &end, 10);
    uint64_t count = ts_equal(bank, "R")                           ? 255
                     : ts_equal(bank, "UR")                        ? 63
                     : ts_equal(bank, "P") || ts_equal(bank, "UP") ? PREDICATES
                                                                   : 0;
    if (!isdigit((unsigned char)*digits) || *end || first > last || last >= count)
        return ts_errorf("\"%s\" is not a register. Give R0-R254, P0-P6, UR0-UR62, UP0-UP6 or pc.",
                         ts_excerpt(word));
    for (; first <= last; first++)
        *TS_PUSH(ts_scratch, *names) = ts_format("$%s%lu", bank, first);
    return names->count > MOST_REGISTERS ? ts_errorf("Name at most %d registers.", MOST_REGISTERS)
                                         : NULL;
}

static ts_error all_registers(const ts_selector *selector, ts_strings *names) {
    for (const char *const *name = ts_target->register_names; name && *name; name++)
        TS_TRY(add_named_register(*name, names));
    if (names->count)
        return NULL;
    ts_selection selection;
    TS_TRY(ts_select_tiles(selector, &selection));
    TS_TRY(ts_require_live(&selection));
    uint32_t count = 0;
    if (ts_target->register_count)
        TS_TRY(
            ts_only_interruption(ts_target->register_count(selection.picks.items->tile, &count)));
    if (!count)
        return ts_errorf(
            "How many registers these threads have is unknown. Name them: `tile registers "
            "R0-R15`.");
    TS_TRY(add_registers(ts_format("R0-%u", count - 1), names));
    return add_registers(ts_format("P0-%u", PREDICATES - 1), names);
}

static ts_error run_registers(ts_call *call) {
    ts_watch_request request;
    ts_watch watch;
    TS_TRY(ts_read_table_options(call, &request));
    for (const char *word = call->operand; *(word += strspn(word, ", \t"));
         word += strcspn(word, ", \t"))
        TS_TRY(add_registers(ts_substring(ts_scratch, word, strcspn(word, ", \t")),
                             &request.expressions));
    if (!request.expressions.count)
        TS_TRY(all_registers(&call->selector, &request.expressions));
    const char *type = ts_given(call, TS_OPTION_TYPE);
    request.register_type = type ? ts_number_type(type).type : NULL;
    if (type && (!request.register_type || request.register_type->size > 4))
        return ts_errorf(
            "A register cannot be read as \"%s\". Give a type of up to 32 bits, such as "
            "float, half, half2, bf16, e4m3x4, int or u16.",
            ts_excerpt(type));
    TS_TRY(ts_watch_threads(&request, &watch));
    watch.is_transposed = !*call->operand;
    return ts_show_table(call, &watch);
}

const ts_command ts_autos_command = {
    .name = "autos",
    .options = TS_TABLE_OPTIONS,
    .summary = "Watch the variables that the current and the previous line name.",
    .details =
        "The lines are the focused thread's. A `*` marks each cell that changed since the command "
        "was last used at an earlier stop.",
    .examples = {"", "--thread 0-31"},
    .run = run_autos,
};

const ts_command ts_locals_command = {
    .name = "locals",
    .options = TS_TABLE_OPTIONS,
    .summary = "Show all the variables in scope across threads, with a row for each variable.",
    .details =
        "The scope is the focused thread's. In optimised code the variables are the kernel's "
        "parameters and its shared variables. Those of more than 128 bytes are only named.",
    .examples = {"", "--thread 0-31", "--tile all --summary"},
    .run = run_locals,
};

const ts_command ts_registers_command = {
    .name = "registers",
    .usage = "[R...]",
    .operand = TS_WORDS,
    .options = (TS_TABLE_OPTIONS | TS_TAKES(TYPE)) & ~TS_TAKES(FRAME),
    .summary = "Show registers and predicates across threads.",
    .details =
        "Name them as R4, R4-R7, P0, UR4, UP0 or pc, to get a row for each thread. With no names "
        "there is a row for each register. --type reads the 32 bits as a narrower or another type, "
        "such as float, half or int. On the emulator the registers are the CPU's, such as rax.",
    .examples = {"", "R0-R3 P0", "--type float R4", "--type half --format x R6"},
    .run = run_registers,
};
