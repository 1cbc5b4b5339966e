#include "doctor/unbound.h"

#include "doctor/debuggee.h"
#include "doctor/image.h"
#include "doctor/location.h"
#include "doctor/outline.h"
#include "doctor/sources.h"
#include "engine/breakpoints.h"
#include "model/names.h"
#include "model/symbol_names.h"
#include "modules/modules.h"

#include <stdlib.h>

// All that is known about one location.
typedef struct {
    const char *text;
    ts_written_location written;
    ts_host_state state;
    ts_frames host, loaded; // Where the debugger would put the breakpoint now.
    ts_gpu_history history;
    ts_program program;
    const char *source;              // The file that holds it, or NULL.
    uint32_t source_lines;           // 0 when unknown.
    const ts_definition *definition; // The function that holds it, or NULL.
    bool has_only_other_instances;   // Of a template kernel.
    bool is_emulated;
} location_facts;

#define VERDICT(status, reason, ...) ((ts_check){NULL, status, ts_format(__VA_ARGS__), reason})
#define WHY_NO_STOP                                                                                \
    "that the kernel is launched without error, the branches before it, and the condition."

static ts_error ask_debugger(location_facts *facts) {
    TS_TRY(ts_host->state(&facts->state));
    TS_TRY(cuda_load_modules());
    ts_frames places = {0};
    TS_TRY(ts_only_interruption(ts_symbols->decode(facts->text, &places)));
    TS_EACH (place, places) {
        ts_frames *side = cuda_function_at(place->pc) ? &facts->loaded : &facts->host;
        *TS_PUSH(ts_scratch, *side) = *place;
    }
    if (facts->written.line && !facts->written.file && places.count)
        facts->written.file = places.items->file;
    return NULL;
}

static ts_error read_history(location_facts *facts) {
    ts_requests requests;
    TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests)
        if (ts_equal(request->location, facts->text))
            facts->history = TS_MAX(facts->history, request->history);
    return NULL;
}

static bool defines(const ts_definition *definition, const ts_written_location *written) {
    if (written->line)
        return written->line >= definition->first_line && written->line <= definition->last_line;
    return ts_names_function(definition->name, written->function);
}

static ts_error read_source(location_facts *facts) {
    const char *file = facts->written.file;
    ts_source_path search;
    TS_TRY(ts_read_source_path(&search));
    ts_strings recorded = {0};
    if (file && *file == '/')
        *TS_PUSH(ts_scratch, recorded) = file;
    TS_EACH (source, facts->program.sources)
        *TS_PUSH(ts_scratch, recorded) = *source;
    ts_frames main = {0};
    // Its file includes headers even when it has no kernel.
    TS_TRY(ts_only_interruption(ts_symbols->decode("main", &main)));
    TS_EACH (place, facts->host)
        *TS_PUSH(ts_scratch, main) = *place;
    TS_EACH (place, main)
        if (place->file)
            *TS_PUSH(ts_scratch, recorded) = place->file;
    if (file && *file != '/')
        *TS_PUSH(ts_scratch, recorded) = file;
    ts_strings sources = ts_sources_and_headers(&search, &recorded);
    const char *moved = file && *file == '/' ? basename(file) : file;
    TS_EACH (source, sources) {
        const char *text = !file || ts_names_file(moved, *source) ? ts_read_source(*source) : NULL;
        if (!text)
            continue;
        ts_outline outline = ts_outline_of(text);
        TS_EACH (definition, outline.definitions)
            if (!facts->definition && defines(definition, &facts->written))
                facts->definition = definition;
        if (file || facts->definition) {
            facts->source = *source;
            facts->source_lines = outline.lines;
            break;
        }
    }
    return NULL;
}

static const ts_gpu_function *function_named(const ts_program *program, const char *name) {
    TS_EACH (module, program->modules)
        TS_EACH (function, module->functions)
            if (ts_equal(name, function->symbol) ||
                ts_names_function(name, ts_plain_name(function->symbol)))
                return function;
    return NULL;
}

// The first line in this range that has GPU code, or NULL.
static const ts_gpu_line *first_code(const ts_program *program, uint32_t first, uint32_t last) {
    const ts_gpu_line *found = NULL;
    TS_EACH (row, program->lines)
        if (row->line >= first && row->line <= last && (!found || row->line < found->line))
            found = row;
    return found;
}

// Of the modules that were read, if any was.
static ts_debug_info least_debug_info(const ts_program *program) {
    ts_debug_info least = TS_FULL_DEBUG_INFO;
    TS_EACH (module, program->modules)
        if (module->is_read &&
            (module->debug_info || !program->is_bare_cubins || !program->sources.count))
            least = TS_MIN(least, module->debug_info);
    return least;
}

// The emulator loads all of a program's kernels when it starts.
static ts_check bound_on_emulator(const char *symbol) {
    return VERDICT(TS_OK, "bound",
                   "It binds to code in %s. If no thread stops there, check " WHY_NO_STOP,
                   symbol ? ts_plain_name(symbol) : "an unknown function");
}

// For code that the program holds, but that the GPU does not.
static ts_check not_loaded(const location_facts *facts, const char *symbol) {
    if (facts->is_emulated)
        return bound_on_emulator(symbol);
    const ts_gpu_function *function = symbol ? function_named(&facts->program, symbol) : NULL;
    const char *name = symbol ? ts_plain_name(symbol) : "an unknown function";
    bool is_kernel = function && function->is_kernel;
    const char *fact = ts_format("It has GPU code in %s%s", is_kernel ? "kernel " : "", name);
    const char *absence =
        is_kernel ? "that kernel was never launched" : "a kernel that calls it was never launched";
    static const char remedy[] =
        "Check that the host reaches the launch, and what cudaGetLastError returns after it.";
    ts_gpu_history history = facts->history;
    if (history == TS_WAS_ON_GPU)
        return VERDICT(TS_WARN, "not-reached",
                       "%s, which was loaded, but no thread stopped there. Check " WHY_NO_STOP,
                       fact);
    if (facts->state.has_program)
        return VERDICT(TS_WARN, "never-launched", "%s, which is not loaded: so far, %s. %s", fact,
                       absence, remedy);
    if (history == TS_NEVER_ON_GPU)
        return VERDICT(TS_WARN, "never-launched", "%s, which was not loaded: %s. %s", fact, absence,
                       remedy);
    return VERDICT(TS_OK, "not-running", "%s, and will bind when a run launches that code.", fact);
}

static ts_check bound(const ts_frame *place) {
    return VERDICT(
        TS_OK, "bound",
        "It binds to loaded GPU code in %s. If no thread stops there, check " WHY_NO_STOP,
        ts_plain_name(cuda_function_at(place->pc)->symbol));
}

static ts_check host_only(const location_facts *facts, const char *function) {
    return VERDICT(TS_WARN, "host-only",
                   "It is host-only code%s%s, which no GPU thread runs. To stop on the GPU, choose "
                   "a line of a __global__ or __device__ function.",
                   function && facts->written.line ? " in " : "",
                   function && facts->written.line ? ts_plain_name(function) : "");
}

static ts_check no_debug_info(void) {
    return VERDICT(TS_FAIL, "no-debug-info",
                   "No line table covers it, and the program has GPU code without device debug "
                   "info. Compile with `nvcc -g -G`, or with -lineinfo.");
}

// For a function that the source defines, but of which the program holds no GPU code.
static ts_check not_compiled(const location_facts *facts) {
    const ts_definition *definition = facts->definition;
    const char *name = definition->name;
    bool is_optimised = least_debug_info(&facts->program) < TS_FULL_DEBUG_INFO;
    bool may_be_inlined = definition->is_device && is_optimised;
    // Inlined code keeps its lines, though not its symbol.
    if (may_be_inlined && !(definition->is_template && facts->written.line))
        return VERDICT(TS_FAIL, "no-code",
                       "There is no code for %s: it was inlined or optimised away, or no kernel "
                       "calls it. Compile with `nvcc -g -G`.",
                       name);
    if (definition->is_template)
        return VERDICT(TS_FAIL, "never-instantiated",
                       "Template %s is never instantiated%s, so it has no code. %s it, or "
                       "instantiate it explicitly.",
                       name, may_be_inlined ? " (or was optimised away)" : "",
                       definition->is_kernel ? "Launch" : "Call");
    if (!definition->is_kernel && !definition->is_device)
        return VERDICT(TS_WARN, "host-only",
                       "%s looks like host-only code, and the debugger has no line of it. Choose a "
                       "line of a __global__ or __device__ function, or compile with -g.",
                       name);
    return VERDICT(TS_FAIL, "no-code",
                   "There is no code for %s. Check that %sno #if leaves it out, and that this "
                   "program was built from the present %s.",
                   name, definition->is_device ? "a kernel calls it, that " : "",
                   basename(facts->source));
}

static ts_check no_code_for_line(const location_facts *facts, const ts_gpu_line *next) {
    const char *suffix = facts->source ? strrchr(facts->source, '.') : NULL;
    bool is_optimised =
        least_debug_info(&facts->program) == TS_LINES_ONLY && !ts_equal(suffix, ".py");
    return VERDICT(TS_FAIL, "no-code", "There is no code for line %u. %s%s", facts->written.line,
                   next ? ts_format("The next line with GPU code is %u: break there.", next->line)
                        : "Choose a line with a statement.",
                   is_optimised ? " With -G, no line is optimised away." : "");
}

static ts_check not_found(const location_facts *facts, const char *what) {
    TS_EACH (module, facts->program.modules)
        if (!module->is_read)
            return VERDICT(TS_WARN, "unknown",
                           "The cause is unknown, because some GPU code in %s could not be read.",
                           basename(module->file));
    return VERDICT(TS_FAIL, "not-found",
                   "The program has no %s. Check the spelling. If it is in a library that is "
                   "loaded later, or is compiled at run time, ask again then.",
                   what);
}

// nvcc leaves a host function in the place of each GPU function, with some of its lines.
static const ts_frame *real_host_place(const location_facts *facts, uint32_t first, uint32_t last) {
    TS_EACH (place, facts->host)
        if (place->line >= first && place->line <= last &&
            !(place->function && function_named(&facts->program, place->function)))
            return place;
    return NULL;
}

static ts_check judge_line(const location_facts *facts) {
    const ts_program *program = &facts->program;
    const ts_definition *definition = facts->definition;
    uint32_t line = facts->written.line;
    uint32_t first = definition ? definition->first_line : line;
    uint32_t last = definition ? definition->last_line : line;
    const ts_gpu_line *own = first_code(program, line, line);
    TS_EACH (place, facts->loaded)
        if (place->line == line ||
            (own && ts_equal(cuda_function_at(place->pc)->symbol, own->symbol)))
            return bound(place);
    if (own)
        return not_loaded(facts, own->symbol);
    if (facts->source && line > facts->source_lines)
        return VERDICT(TS_FAIL, "no-code", "There is no code for line %u: %s has only %s.", line,
                       basename(facts->source), ts_plural(facts->source_lines, "line"));
    bool is_for_gpu = definition && (definition->is_kernel || definition->is_device);
    const ts_frame *host = is_for_gpu ? NULL : real_host_place(facts, first, last);
    if (host)
        return host_only(facts, host->function);
    if (definition && first_code(program, first, last))
        return no_code_for_line(facts, first_code(program, line, last));
    bool lacks_lines = least_debug_info(program) == TS_NO_DEBUG_INFO && !program->lines.count;
    if (definition && !function_named(program, definition->name) &&
        !(definition->is_device && lacks_lines))
        return not_compiled(facts);
    if (lacks_lines && (definition || !facts->source))
        return no_debug_info();
    if (facts->source || program->lines.count)
        return no_code_for_line(facts, first_code(program, line, UINT32_MAX));
    return not_found(facts, ts_format("GPU code from %s", facts->written.file ?: "that line"));
}

// Each instance of a kernel has a host function of the same name, unless that was stripped.
static ts_error find_other_instances(location_facts *facts) {
    if (facts->written.line || !facts->written.has_template_arguments || facts->host.count)
        return NULL;
    const ts_gpu_function *function = function_named(&facts->program, facts->written.function);
    if (!function || !function->is_kernel)
        return NULL;
    ts_error error = ts_symbols->decode(ts_plain_name(function->symbol), &(ts_frames){0});
    facts->has_only_other_instances = !error;
    return ts_only_interruption(error);
}

static ts_check judge_function(const location_facts *facts) {
    const char *name = facts->written.function;
    if (facts->loaded.count)
        return bound(facts->loaded.items);
    const ts_gpu_function *function = function_named(&facts->program, name);
    if (function && facts->has_only_other_instances)
        return VERDICT(TS_FAIL, "never-instantiated",
                       "Template %s is never instantiated with those arguments. Leave them out to "
                       "stop in every instance.",
                       ts_plain_name(function->symbol));
    if (function)
        return not_loaded(facts, function->symbol);
    const ts_definition *definition = facts->definition;
    if (facts->host.count && !(definition && (definition->is_kernel || definition->is_device)))
        return host_only(facts, NULL);
    return definition ? not_compiled(facts)
                      : not_found(facts, ts_format("function %s", ts_excerpt(name)));
}

static ts_error judge(const char *location, ts_check *verdict) {
    location_facts facts = {.text = location};
    ts_strings files = {0};
    TS_TRY(ts_parse_location(location, &facts.written));
    TS_TRY(ask_debugger(&facts));
    TS_TRY(ts_debuggee_files(&files));
    if (!files.count)
        return ts_errorf("There is no program to look in. Load one with `file PROGRAM`.");
    facts.is_emulated = ts_is_emulated(&files);
    if (!facts.written.line && !facts.written.function && facts.is_emulated && facts.host.count) {
        *verdict = bound_on_emulator(facts.host.items->function);
        return NULL;
    }
    if (!facts.written.line && !facts.written.function) {
        *verdict = facts.loaded.count
                       ? bound(facts.loaded.items)
                       : VERDICT(TS_WARN, "not-found",
                                 "No GPU code is loaded at that address. Such addresses change "
                                 "from run to run, so use FILE:LINE.");
        return NULL;
    }
    ts_gpus gpus = {0};
    // They are gone when the program is ending, and any image will do.
    TS_TRY(ts_only_interruption(ts_debuggee_gpus(&gpus)));
    TS_TRY(read_history(&facts));
    facts.program = (ts_program){gpus.count ? gpus.items->architecture : 0, facts.written.file};
    TS_TRY(ts_read_program(&files, &facts.program));
    if (facts.written.file || facts.written.function)
        TS_TRY(read_source(&facts));
    TS_TRY(find_other_instances(&facts));
    *verdict = facts.written.line ? judge_line(&facts) : judge_function(&facts);
    return NULL;
}

ts_error ts_explain_unbound(const char *location, const char **cause) {
    ts_check verdict = {0};
    ts_error error = judge(location, &verdict);
    *cause = error ? ts_format("The cause is unknown. %s", error->message) : verdict.message;
    return ts_only_interruption(error);
}

static ts_error check_request(ts_checks *checks, const ts_request *request, bool was_chosen) {
    ts_check verdict = {0};
    if (request->hits) {
        verdict = VERDICT(TS_OK, "hit", "It has been hit %s.", ts_plural(request->hits, "time"));
    } else if (!request->is_enabled) {
        verdict = VERDICT(TS_WARN, "disabled", "It is disabled. Run `enable %d`.", request->number);
    } else {
        ts_error error = judge(request->location, &verdict);
        if (error == ts_interrupted)
            return error;
        if (error)
            verdict = VERDICT(TS_WARN, "unknown", "The cause is unknown. %s", error->message);
    }
    // A breakpoint that is meant for the host is no fault.
    if (!was_chosen && !request->is_pending && ts_equal(verdict.reason, "host-only"))
        verdict = VERDICT(TS_OK, "host-only", "It is in host code, and has not been reached.");
    verdict.id = ts_format("breakpoint-%d", request->number);
    verdict.message = ts_format("%s: %s", request->location, verdict.message);
    *TS_PUSH(ts_scratch, *checks) = verdict;
    return NULL;
}

ts_error ts_check_breakpoints(ts_checks *checks, const char *operand) {
    if (operand[strspn(operand, "0123456789")]) {
        ts_check verdict = {0};
        TS_TRY(judge(operand, &verdict));
        verdict.id = "location";
        verdict.message = ts_format("%s: %s", ts_fit(operand, 200), verdict.message);
        *TS_PUSH(ts_scratch, *checks) = verdict;
        return NULL;
    }
    ts_requests requests;
    TS_TRY(ts_host->requests(&requests));
    TS_EACH (request, requests) {
        if (ts_is_catch(ts_tile_breakpoint_numbered(request->number))) {
            if (*operand && request->number == strtoll(operand, NULL, 10))
                return ts_errorf(
                    "%s is a catch, which has no line to bind to. `tile catch` lists them.",
                    operand);
            continue;
        }
        if (*operand && request->number == strtoll(operand, NULL, 10))
            return check_request(checks, request, true);
        if (!*operand && request->number > 0 && !request->hits)
            TS_TRY(check_request(checks, request, false));
    }
    return !*operand ? NULL
                     : ts_errorf("There is no breakpoint %s. `info breakpoints` lists them. For a "
                                 "line, write FILE:LINE.",
                                 ts_excerpt(operand));
}
