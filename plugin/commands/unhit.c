#include "commands/unhit.h"

#include "doctor/checks.h"
#include "doctor/unbound.h"
#include "engine/matching.h"
#include "engine/requests.h"
#include "model/names.h"
#include "symbols/cubins.h"
#include "tilescope/session.h"

enum { MOST_KERNELS_NAMED = 6 };

ts_error ts_describe_unseen(const ts_gate_request *request, const char **text) {
    ts_unseen_kernels unseen = ts_kernels_unseen_by(request);
    ts_strings names = {0};
    size_t helped = 0;
    *text = NULL;
    TS_EACH (each, unseen) {
        const char *name = each->kernel;
        if (names.count < MOST_KERNELS_NAMED)
            TS_TRY(ts_source_name(each->kernel, &name));
        *TS_PUSH(ts_scratch, names) =
            ts_format("%s (%s)", ts_short_function(ts_function_name(name), 40), each->reason);
        helped += each->run_would_help;
    }
    if (!names.count)
        return NULL;
    const char *cover = !helped ? ""
                        : helped < names.count
                            ? " `run` again to cover the optimised code that had already loaded."
                            : " `run` again to cover that code.";
    *text = ts_format("It cannot see into %s.%s", ts_some_of(&names, MOST_KERNELS_NAMED), cover);
    return NULL;
}

// A device function may be in any kernel.
static bool may_reach(const ts_tile_breakpoint *breakpoint, const ts_launch_counts *all,
                      const char *kernel) {
    const char *chosen = breakpoint->selector.kernel_name;
    if (chosen && !ts_names_kernel(chosen, (ts_launch_facts){kernel}))
        return false;
    ts_strings functions = ts_counts_of(breakpoint)->functions;
    TS_EACH (function, functions) {
        const char *name = ts_function_name(*function);
        bool is_kernel = false;
        TS_EACH (each, *all)
            is_kernel |= ts_equal(name, ts_function_name(each->kernel));
        if (!is_kernel || ts_equal(name, ts_function_name(kernel)))
            return true;
    }
    return !functions.count;
}

// Leaves NULL unless --launch or --in-kernel is the cause.
static ts_error explain_launches(const ts_tile_breakpoint *breakpoint, const char **cause) {
    const ts_selector *selector = &breakpoint->selector;
    ts_launch_counts all = {0};
    const ts_launch_count *most = NULL;
    size_t kernels = 0;
    *cause = NULL;
    if (ts_names_launches(&selector->launches) || selector->kernel_name)
        TS_TRY(ts_count_launches(&all));
    TS_EACH (each, all)
        if (each->count && may_reach(breakpoint, &all, each->kernel)) {
            most = most && most->count >= each->count ? most : each;
            kernels++;
        }
    if (!most && all.count && selector->kernel_name)
        *cause = ts_format("No kernel named %s that could reach it was launched.",
                           ts_excerpt(selector->kernel_name));
    if (!most || ts_launches_may_have(&selector->launches, (ts_launch_number){0, most->count - 1}))
        return NULL;
    const char *count =
        most->count == 1 ? "1 launch, numbered 0"
                         : ts_format("%lu launches, numbered 0-%lu", most->count, most->count - 1);
    *cause = kernels > 1 ? ts_format("No kernel had more than %s.", count)
                         : ts_format("The kernel %s had only %s.",
                                     ts_short_function(ts_function_name(most->kernel), 40), count);
    return NULL;
}

static const char *explain_catch(const ts_tile_breakpoint *breakpoint) {
    const ts_breakpoint_counts *counts = ts_counts_of(breakpoint);
    if (!ts_is_access_catch(breakpoint) || counts->has_had_address)
        return NULL;
    if (counts->bytes || !breakpoint->operand.at)
        return "It watched nothing, because no GPU code with that variable was loaded.";
    return ts_format("It watched nothing, because %s %s.",
                     counts->has_missed_bytes ? "it could not find its bytes at"
                                              : "the program never reached",
                     ts_fit(breakpoint->operand.at, 200));
}

// It leaves NULL for a catch that may simply have had nothing to find.
static ts_error explain(const ts_tile_breakpoint *breakpoint, const ts_request *request,
                        const char **cause) {
    bool is_catch = ts_is_catch(breakpoint);
    if (!is_catch && request->history != TS_WAS_ON_GPU)
        return ts_explain_unbound(request->location, cause);
    *cause = explain_catch(breakpoint);
    if (!*cause)
        TS_TRY(explain_launches(breakpoint, cause));
    if (*cause)
        return NULL;
    if (breakpoint->selector.has_kernel && !ts_counts_of(breakpoint)->has_met_kernel)
        *cause = ts_format("No kernel with the number %u passed it. Stop in the launch, and take "
                           "its number from `tile list`.",
                           breakpoint->selector.kernel);
    else if (!is_catch)
        *cause = "Its code was loaded, but no chosen thread passed it. Check the sets against the "
                 "launch, and the condition.";
    return NULL;
}

ts_error ts_warn_of_blind_catches(void) {
    ts_tile_breakpoints all = ts_known_tile_breakpoints();
    TS_EACH (each, all) {
        ts_host_state state;
        if (!ts_is_catch(*each) || ts_counts_of(*each)->blindness)
            continue;
        TS_TRY(ts_host->state(&state));
        ts_error absence = state.has_devices && !state.is_dump ? ts_require_gates() : NULL;
        if (!absence || absence->kind == TS_ERROR_INTERRUPTED)
            return absence;
        ts_counts_of(*each)->blindness =
            ts_keep(&ts_this_session()->process.memory, absence->message);
        TS_TRY(ts_host->notice(
            ts_format("Tile catch %d can see nothing. %s", (*each)->number, absence->message)));
    }
    return NULL;
}

static ts_error find_unseen(const ts_tile_breakpoint *breakpoint, const char **unseen) {
    ts_gate_request request;
    bool is_emulated;
    TS_TRY(ts_uses_emulator(&is_emulated));
    if (is_emulated)
        return NULL;
    const char *blindness = ts_counts_of(breakpoint)->blindness ?: ts_message(ts_require_gates());
    if (blindness) {
        *unseen = ts_format("It could see nothing. %s", blindness);
        return NULL;
    }
    TS_TRY(ts_gate_request_of(breakpoint->number, &request));
    return ts_describe_unseen(&request, unseen);
}

static ts_error report(const ts_tile_breakpoint *breakpoint, const ts_request *request) {
    const ts_breakpoint_counts *counts = ts_counts_of(breakpoint);
    const char *cause = NULL, *unseen = NULL;
    const char *name = ts_format("Tile %s %d (%s)", ts_breakpoint_noun(breakpoint),
                                 breakpoint->number, ts_excerpt(breakpoint->arguments));
    if (counts->undecided)
        return ts_host->write(ts_format("%s could not evaluate its condition in %s.\n", name,
                                        ts_plural(counts->undecided, "thread")));
    if (!request->is_enabled)
        return NULL;
    if (ts_is_catch(breakpoint))
        TS_TRY(find_unseen(breakpoint, &unseen));
    if (counts->matches || counts->changes)
        return unseen ? ts_host->write(ts_format("%s may have missed more. %s\n", name, unseen))
                      : NULL;
    TS_TRY(explain(breakpoint, request, &cause));
    ts_add_remark(&cause, unseen);
    return ts_host->write(
        ts_format("%s was never hit.%s%s\n", name, cause ? " " : "", cause ?: ""));
}

ts_error ts_report_unhit(void) {
    ts_tile_breakpoints all;
    ts_requests requests = {0};
    TS_TRY(ts_list_tile_breakpoints(&all));
    if (all.count)
        TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests) {
        const ts_tile_breakpoint *breakpoint = ts_tile_breakpoint_numbered(request->number);
        if (breakpoint)
            TS_TRY(report(breakpoint, request));
    }
    return NULL;
}
