#include "cmdline/saved.h"
#include "commands/breakpoints.h"
#include "commands/catch_operand.h"
#include "commands/unhit.h"
#include "engine/requests.h"
#include "expr/lexer.h"
#include "model/numbers.h"
#include "render/catches.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static ts_error read_kind(const char *word, ts_gate_kind *kind) {
    for (*kind = TS_GATE_WRITE; *kind <= TS_GATE_INFINITY; ++*kind)
        if (ts_equal(word, ts_catch_word(*kind)))
            return NULL;
    return ts_errorf("Say what to catch: `write E`, `read E`, `nan` or `inf`.");
}

static ts_error read_size(const char *text, uint64_t *size) {
    char *end;
    errno = 0;
    *size = strtoull(text, &end, ts_starts_with(text, "0x") ? 16 : 10);
    if (*end || errno || *text < '0' || *text > '9' || !*size)
        return ts_errorf("\"%s\" is not a number of bytes. Give a whole number from 1.",
                         ts_excerpt(text));
    return NULL;
}

static ts_error read_operand(const ts_call *call, const char *text, ts_catch_operand *operand) {
    const char *space = ts_given(call, TS_OPTION_SPACE);
    *operand = (ts_catch_operand){text, .type = ts_given(call, TS_OPTION_TYPE),
                                  .space = ts_equal(space, "shared") ? TS_SHARED
                                           : space                   ? TS_GLOBAL
                                                                     : TS_GENERIC,
                                  .at = ts_given(call, TS_OPTION_AT)};
    if (!*text)
        return ts_errorf("Name what to watch: an element, an array, or a pointer with --bytes N.");
    TS_TRY(ts_check_expression(text));
    if (ts_given(call, TS_OPTION_BYTES))
        TS_TRY(read_size(ts_given(call, TS_OPTION_BYTES), &operand->bytes));
    if (space && operand->space == TS_GLOBAL && !ts_equal(space, "global"))
        return ts_errorf("A catch watches global or shared memory. Give --space one of those.");
    if (operand->type && !ts_number_type(operand->type).type)
        return ts_errorf("\"%s\" is not a number type. Give one such as float, half or i32, or "
                         "cast the pointer.",
                         ts_excerpt(operand->type));
    ts_error absence = operand->at ? ts_symbols->decode(operand->at, &(ts_frames){0}) : NULL;
    return ts_explain(ts_except(absence, TS_ERROR_NOT_FOUND), "--at: ");
}

static ts_error read_catch(const ts_call *call, ts_tile_breakpoint *wanted) {
    size_t length = strcspn(call->operand, " \t");
    const char *rest = ts_skip_space(call->operand + length), *where = call->selector.where;
    TS_TRY(read_kind(ts_substring(ts_scratch, call->operand, length), &wanted->kind));
    if (ts_is_access_catch(wanted))
        return read_operand(call, rest, &wanted->operand);
    if (*rest || ts_given(call, TS_OPTION_BYTES) || ts_given(call, TS_OPTION_TYPE) ||
        ts_given(call, TS_OPTION_SPACE) || ts_given(call, TS_OPTION_AT) ||
        (where && strstr(where, "$value")))
        return ts_errorf("`tile catch %s` watches arithmetic, so it has no bytes and no $value. "
                         "Narrow it with --in-kernel, --launch or --tile.",
                         ts_catch_word(wanted->kind));
    return NULL;
}

static ts_error check_target(void) {
    ts_host_state state;
    bool is_emulated;
    TS_TRY(ts_host->state(&state));
    if (state.is_dump)
        return ts_errorf(
            "Catches do not work on a core dump, which cannot run. Load the program itself.");
    TS_TRY(ts_uses_emulator(&is_emulated));
    return is_emulated ? NULL : ts_explain(ts_require_gates(), "A catch needs gates. ");
}

static void set_option(ts_call *call, ts_option option, const char *value) {
    call->values[option] = (ts_strings){0};
    if (value)
        *TS_PUSH(ts_scratch, call->values[option]) = value;
}

// As --type names it, or NULL.
static const char *number_type_name(const ts_type *type) {
    static const char *const floats[] = {"f64",  "f32",  "f16",  "bf16", "e4m3",
                                         "e5m2", "e8m0", "e2m3", "e3m2", "e2m1"};
    if (!type)
        return NULL;
    return type->kind == TS_FLOAT ? floats[type->format]
                                  : ts_format("%c%lu", type->is_signed ? 'i' : 'u', 8 * type->size);
}

// What a thread has evaluated cannot be evaluated again, so it is saved as an address.
static const char *saved_arguments(ts_call call, const ts_tile_breakpoint *wanted) {
    const ts_catch_bytes *bytes = wanted->bytes;
    set_option(&call, TS_OPTION_DO, NULL);
    set_option(&call, TS_OPTION_DISABLED, NULL);
    set_option(&call, TS_OPTION_AT, wanted->operand.at);
    if (bytes && !bytes->variable && !wanted->operand.at) {
        call.operand = ts_format("%s %#lx", ts_catch_word(wanted->kind), bytes->address);
        set_option(&call, TS_OPTION_BYTES, ts_format("%lu", bytes->size));
        set_option(&call, TS_OPTION_TYPE,
                   wanted->operand.type
                       ?: bytes->type ? number_type_name(ts_common_element_type(bytes))
                                      : NULL);
        set_option(&call, TS_OPTION_SPACE, bytes->space == TS_SHARED ? "shared" : NULL);
        set_option(&call, TS_OPTION_IN_KERNEL, bytes->kernel ?: call.selector.kernel_name);
    }
    return ts_arguments_text(&call);
}

static void announce(ts_call *call, const ts_tile_breakpoint *wanted, const ts_catch_bytes *bytes) {
    bool is_access = ts_is_access_catch(wanted);
    if (call->json) {
        ts_json_count(call->json, "number", wanted->number);
        ts_json_bool(call->json, "pending", is_access && !bytes->size);
        if (bytes->size) {
            ts_json_address(call->json, "address", bytes->address);
            ts_json_count(call->json, "bytes", bytes->size);
            ts_json_string(call->json, "space", bytes->space == TS_SHARED ? "shared" : "global");
        }
        return;
    }
    ts_text *text = call->page.text;
    ts_addf(text, "Tile catch %d for %s", wanted->number, ts_catch_subject(wanted->kind));
    if (is_access)
        ts_addf(text, " %s %s", wanted->kind == TS_GATE_WRITE ? "to" : "of",
                ts_fit(wanted->operand.text, 200));
    if (bytes->size)
        ts_addf(text, ": %s", ts_catch_bytes_text(bytes));
    else if (is_access && wanted->bytes)
        ts_add(text, ", pending until its code is loaded");
    else if (is_access)
        ts_addf(text, ", pending until the program reaches %s", ts_fit(wanted->operand.at, 200));
    ts_add(text, bytes->kernel ? ", in each tile of this kernel.\n" : ".\n");
}

static ts_error advise(ts_call *call, int number) {
    ts_gate_request request;
    const char *unseen;
    TS_TRY(ts_gate_request_of(number, &request));
    TS_TRY(ts_describe_unseen(&request, &unseen));
    if (unseen)
        return ts_advise(call, unseen);
    return ts_advise_on_speed(call, &request);
}

static ts_error run_catch(ts_call *call) {
    if (ts_only_lists_breakpoints(call))
        return ts_list_breakpoints(call, "catch", "catches");
    ts_tile_breakpoint wanted = {.location = TS_CATCH_LOCATION};
    ts_catch_bytes bytes = {0};
    bool exists, is_pending;
    TS_TRY(read_catch(call, &wanted));
    TS_TRY(ts_find_duplicate(call, &exists));
    if (exists)
        return NULL;
    ts_error refusal = check_target();
    // The rest of a saved file is of use on any target.
    if (refusal && ts_given(call, TS_OPTION_SAVED) && !ts_only_interruption(refusal))
        return ts_host->notice(ts_format("The catch `%s` was left out. %s",
                                         ts_excerpt(call->operand), refusal->message));
    TS_TRY(refusal);
    if (ts_is_access_catch(&wanted) && !wanted.operand.at) {
        ts_catch_bytes *found = TS_NEW(ts_scratch, ts_catch_bytes, 1);
        const char *at;
        TS_TRY(ts_find_catch_bytes(&wanted.operand, call->selector.function, found, &at));
        TS_TRY(ts_find_loaded_bytes(found, &bytes));
        wanted.bytes = found;
        wanted.operand.at = at;
    }
    wanted.saved_arguments = saved_arguments(*call, &wanted);
    TS_TRY(ts_set_breakpoint(call, &wanted, &is_pending));
    announce(call, &wanted, &bytes);
    return advise(call, wanted.number);
}

const ts_command ts_catch_command = {
    .name = "catch",
    .usage = "[write E | read E | nan | inf]",
    .operand = TS_EXPRESSIONS,
    .keywords = "write read nan inf",
    .options =
        TS_BREAKPOINT_OPTIONS | TS_TAKES(BYTES) | TS_TAKES(TYPE) | TS_TAKES(SPACE) | TS_TAKES(AT),
    .whole_grid = true,
    .works_without_gpu = true,
    .summary =
        "Stop at the thread that writes or reads some memory, or that makes a NaN or an infinity.",
    .details =
        "E is an element, a struct or an array in global or shared memory, or a pointer with "
        "--bytes. "
        "It is evaluated in the focused thread, or on the host through a pointer to device memory. "
        "A __device__ variable can be named before `run`, and so can anything else with --at. "
        "The thread stops just before its access. In --where, $value is the element that it is "
        "about to write or read.\n"
        "`nan` and `inf` stop just after an operation that makes one, or that uses one which came "
        "in from memory.\n"
        "Code built with -G can be caught at any time, and optimised code if the catch was set "
        "before it loaded. "
        "A catch names the kernels that it cannot see. It still stops when one of those, or a "
        "copy, has changed the bytes of a write catch. "
        "A thread in which the condition cannot be evaluated does stop.\n"
        "In a later run, a catch that was set on the host evaluates E again at the same line. One "
        "that was set in a thread keeps its address.\n"
        "A catch is a breakpoint too, and is disabled and deleted like one. Without an operand, "
        "the command lists the catches.\n"
        "The emulator stops for one thread at a time. There an atomic or an asynchronous copy has "
        "already happened when its thread stops, and wgmma's results are not seen.",
    .examples = {"write counts[100000]", "write guard --bytes 4 --at train.cu:40",
                 "read s --tile 3 --where \"$value < 0\"",
                 "nan --in-kernel normalise --launch 100-199", ""},
    .run = run_catch,
};
