// An image goes through up to three steps, of which the first two may each take a round:
//
//   1. If it has only PTX, that is compiled plain, to learn each kernel's registers.
//   2. The PTX is gated and compiled.
//   3. The result is compared with the plain cubin, and loaded.
//
// Gates that nobody asked for are a bonus. They get a budget of time for the process, and when a
// build with them fails, one with only the wishes is tried.
#include "targets/cuda/gates/loading.h"

#include "base/log.h"
#include "base/system.h"
#include "code/kernels.h"
#include "code/notes.h"
#include "gates/comparison.h"
#include "gates/dynamic_shared.h"
#include "gates/linked_frames.h"
#include "gates/source.h"
#include "targets/cuda/gates/cache.h"
#include "targets/cuda/gates/environment.h"
#include "targets/cuda/gates/loads.h"
#include "targets/cuda/gates/plan.h"
#include "tilescope/host.h"
#include "tilescope/session.h"

#include <string.h>

// Seconds: for the process, for a round and a link of next to nothing, and for a statement of PTX.
static const double BUDGET = 1.6, ROUND = 0.2, STATEMENT = 140e-6, WORTH_A_NOTICE = 2;
enum { GROWTH = 7 }; // By how much every gate multiplies the statements.

typedef struct {
    double spent;
} budget;

TS_DEFINE_PART(budget, unasked, &ts_this_session()->process)

// What the rounds of one image share.
typedef struct {
    enum { COMPILING_PLAIN, COMPILING_GATED, LOADING } step;
    cuda_load *load;
    ts_arena *memory; // For the next three, which go when the image has been dealt with.
    cuda_section plain;
    bool is_plain_linked; // The image had only PTX.
    const char *ptx;
    ts_strings kernels;
    ts_ptxas_options options;

    bool wants_every_gate, has_noticed;
    bool is_on_trial; // It is past the budget, so it gets every gate only from the cache.
    double began;
    cuda_cache_key key, marker; // The marker is kept once it has been compiled with every gate.
    cuda_gated_build *build;
} job;

static ts_error gate(job *own, const cuda_load_question *question, cuda_load_answer *answer);

static ts_arena *process_memory(void) {
    return &ts_this_session()->process.memory;
}

static ts_error refuse(job *own, const char *reason) {
    if (ts_is_logging)
        ts_log("gates: loading an image plain: %s", reason);
    own->load->refusal = ts_keep(process_memory(), reason);
    return NULL;
}

static cuda_section bytes_of(const char *text) {
    return (cuda_section){(const uint8_t *)text, strlen(text)};
}

static double seconds_to_compile(cuda_section ptx, double growth) {
    size_t statements = 0;
    for (size_t index = 0; index < ptx.size; index++)
        statements += ptx.bytes[index] == ';';
    return ROUND + STATEMENT * growth * (double)statements;
}

static cuda_cache_key key_for(const char *kind, const job *own, const cuda_load_question *question,
                              cuda_section ptx) {
    const ts_ptxas_options *options = &own->options;
    const char *label =
        ts_format("%s %u %u %d %u %u %d", kind, question->architecture, question->driver_version,
                  options->is_debug, ts_optimisation_level(options), options->register_limit,
                  options->cache_mode);
    return cuda_key_of(label, ptx);
}

static ts_error ask_to_compile(job *own, const char *ptx, cuda_load_answer *answer) {
    double seconds = seconds_to_compile(bytes_of(ptx), 1);
    if (seconds >= WORTH_A_NOTICE && !own->has_noticed) {
        own->has_noticed = true;
        TS_TRY(ts_only_interruption(ts_host->notice(ts_format(
            "Compiling gates into %s, which may take %.0f s. Later runs will reuse the result.",
            ts_plural(own->kernels.count, "kernel"), seconds))));
    }
    *answer = (cuda_load_answer){
        .action = CUDA_COMPILE,
        .bytes = {(const uint8_t *)ptx, strlen(ptx) + 1},
        .is_debug = own->options.is_debug,
        .optimisation = ts_optimisation_level(&own->options),
        .register_limit = own->options.register_limit,
        .cache_mode = own->options.cache_mode,
    };
    return NULL;
}

static void keep_plain(job *own, cuda_section cubin) {
    own->plain = (cuda_section){ts_copy(own->memory, cubin.bytes, cubin.size), cubin.size};
}

static ts_error retreat(job *own, const char *reason, const cuda_load_question *question,
                        cuda_load_answer *answer) {
    refuse(own, reason);
    if (!own->wants_every_gate)
        return NULL;
    own->wants_every_gate = false;
    own->load->refusal = NULL;
    return gate(own, question, answer);
}

static ts_error load_gated(job *own, cuda_section cubin, const cuda_load_question *question,
                           cuda_load_answer *answer) {
    const char *difference = ts_compare_builds(own->plain, cubin);
    if (difference)
        return retreat(own, difference, question, answer);
    own->step = LOADING;
    own->load->build = own->build;
    *answer = (cuda_load_answer){
        .action = CUDA_LOAD_GATED,
        .bytes = ts_place_dynamic_shared(own->is_plain_linked ? (cuda_section){0} : own->plain,
                                         ts_mend_call_frames(cubin)),
        .build = cuda_add_build(own->build),
        .reads_memory = own->build->module.reads_memory,
    };
    return NULL;
}

static void add_registers(const job *own, ts_gate_plan *plan) {
    cuda_kernels kernels;
    cuda_read_kernels(ts_scratch, own->plain, &kernels);
    TS_EACH (kernel, kernels)
        *TS_PUSH(ts_scratch, plan->registers) =
            (ts_kernel_registers){kernel->symbol, kernel->registers};
}

static void begin_build(job *own, const cuda_plan *plan) {
    own->build = TS_NEW(process_memory(), cuda_gated_build, 1);
    own->load->has_every_gate = plan->gates.wants_every_gate;
    own->load->requests.count = 0;
    TS_EACH (wish, plan->gates.wishes) {
        *TS_PUSH(process_memory(), own->load->requests) = plan->numbers[wish->slot];
        own->build->compiled_for[wish->slot] = wish->has_code ? plan->numbers[wish->slot] : 0;
    }
}

static ts_error get_plain(job *own, const cuda_load_question *question, cuda_load_answer *answer) {
    own->key = key_for("cubin", own, question, bytes_of(own->ptx));
    cuda_section cached = cuda_find_cached(own->key);
    if (!cached.bytes) {
        own->step = COMPILING_PLAIN;
        return ask_to_compile(own, ts_keep(ts_scratch, own->ptx), answer);
    }
    keep_plain(own, cached);
    return gate(own, question, answer);
}

static ts_error get_gated(job *own, const char *ptx, const cuda_load_question *question,
                          cuda_load_answer *answer) {
    own->key = key_for("cubin", own, question, bytes_of(ptx));
    cuda_section cached = cuda_find_cached(own->key);
    if (cached.bytes)
        return load_gated(own, cached, question, answer);
    if (own->wants_every_gate && own->is_on_trial)
        return retreat(own, "not cached", question, answer);
    own->step = COMPILING_GATED;
    return ask_to_compile(own, ptx, answer);
}

static ts_error gate(job *own, const cuda_load_question *question, cuda_load_answer *answer) {
    cuda_plan *plan;
    TS_TRY(cuda_plan_for(own->kernels, &plan));
    plan->gates.wants_every_gate = own->wants_every_gate;
    if (!plan->gates.wants_every_gate && !plan->gates.wishes.count)
        return NULL;
    ts_gate_source source = {.text = own->ptx, .options = own->options, .cubin = own->plain};
    ts_ptx_module module;
    if (!ts_parse_source(&source, &module))
        return refuse(own, source.refusal);
    TS_TRY(ts_host->check_interrupt());
    add_registers(own, &plan->gates);
    begin_build(own, plan);
    ts_error error = ts_gate_module(process_memory(), &module, &plan->gates, &own->build->module);
    TS_TRY(ts_only_interruption(error) ?: ts_host->check_interrupt());
    if (error && ts_is_logging)
        ts_log("gates: %s", error->message);
    if (error)
        return retreat(own, "PTX that Tilescope cannot gate", question, answer);
    const char *ptx = own->build->module.ptx;
    own->build->module.ptx = NULL; // It does not outlast the entry.
    if (!ptx) {
        own->load->build = own->build;
        return NULL;
    }
    // Only now is it known that the plain cubin is worth its time.
    return own->plain.bytes ? get_gated(own, ptx, question, answer)
                            : get_plain(own, question, answer);
}

// A program that has a cache of its own will not compile the cubin again, so the PTX is kept.
static ts_gate_source find_source(const cuda_load_question *question) {
    const char *options = question->options ?: "";
    if (question->has_debug_option)
        options = ts_format("-g %s", options);
    if (question->register_limit)
        options = ts_format("-maxrregcount %u %s", question->register_limit, options);
    cuda_section image = question->image;
    bool ignores_cubins = ts_is_fatbin(image) &&
                          ts_equal(cuda_program_variable(question->pid, "CUDA_FORCE_PTX_JIT"), "1");
    ts_gate_source source =
        ts_find_gate_source(image, question->architecture, ignores_cubins, options);
    if (ts_is_fatbin(image) || !source.cubin.bytes)
        return source;
    cuda_cache_key key = cuda_key_of("ptx", source.cubin);
    cuda_section kept = cuda_find_cached(key);
    if (ts_is_cubin_with_ptx(image) && !kept.bytes)
        cuda_add_to_cache(key, image);
    if (ts_is_cubin_with_ptx(image) || !kept.bytes)
        return source;
    return ts_find_gate_source(kept, question->architecture, false, options);
}

static void weigh_every_gate(job *own, cuda_section ptx, bool has_cubin) {
    double seconds = seconds_to_compile(ptx, GROWTH) + (has_cubin ? 0 : seconds_to_compile(ptx, 1));
    own->is_on_trial = unasked()->spent + seconds > BUDGET;
    own->wants_every_gate = !own->is_on_trial || cuda_find_cached(own->marker).bytes;
    if (!own->is_on_trial)
        own->began = ts_now();
}

static ts_error begin(job *own, const cuda_load_question *question, cuda_load_answer *answer) {
    ts_gate_source source = find_source(question);
    own->load = cuda_add_load(source.kernels);
    if (source.refusal)
        return refuse(own, source.refusal);
    ts_gate_mode mode = ts_gates->mode();
    if (mode == TS_GATES_OFF)
        return NULL;
    own->options = source.options;
    if (mode == TS_GATES_ON || (own->options.is_debug && !ts_optimisation_level(&own->options))) {
        cuda_section ptx = ts_peek_at_source(&source);
        own->marker = key_for("every gate", own, question, ptx);
        own->wants_every_gate = true;
        if (mode == TS_GATES_AUTO)
            weigh_every_gate(own, ptx, source.cubin.bytes);
    }
    cuda_plan *plan;
    TS_TRY(cuda_plan_for(source.kernels, &plan));
    if (!own->wants_every_gate && !plan->gates.wishes.count)
        return NULL;
    if (!ts_unpack_source(&source))
        return refuse(own, source.refusal);
    own->ptx = ts_keep(own->memory, source.text);
    TS_EACH (kernel, source.kernels)
        *TS_PUSH(own->memory, own->kernels) = ts_keep(own->memory, *kernel);
    if (source.cubin.bytes)
        keep_plain(own, source.cubin);
    own->is_plain_linked = !source.cubin.bytes;
    return gate(own, question, answer);
}

static ts_error go_on(job *own, const cuda_load_question *question, cuda_load_answer *answer) {
    if (question->failure && ts_is_logging)
        ts_log("gates: the driver says: %s", question->failure);
    if (own->step == LOADING) {
        own->load->build = NULL;
        cuda_remove_from_cache(own->key);
        return refuse(own, "gated code that the driver would not load");
    }
    if (question->failure || !cuda_read_elf(question->compiled)) {
        const char *reason = "PTX that the driver rejected";
        return own->step == COMPILING_PLAIN ? refuse(own, reason)
                                            : retreat(own, reason, question, answer);
    }
    cuda_add_to_cache(own->key, question->compiled);
    if (own->step == COMPILING_PLAIN) {
        keep_plain(own, question->compiled);
        return gate(own, question, answer);
    }
    if (own->wants_every_gate)
        cuda_add_to_cache(own->marker, bytes_of(""));
    return load_gated(own, question->compiled, question, answer);
}

ts_error cuda_answer_load(cuda_load_question *question, cuda_load_answer *answer) {
    *answer = (cuda_load_answer){.action = CUDA_LOAD_PLAIN};
    job *own = question->state;
    bool is_first = !own;
    if (is_first) {
        question->state = own = TS_NEW(process_memory(), job, 1);
        own->memory = ts_arena_child(process_memory());
    }
    ts_error error = is_first ? begin(own, question, answer) : go_on(own, question, answer);
    if (error)
        *answer = (cuda_load_answer){.action = CUDA_LOAD_PLAIN};
    own->load->is_withdrawn = ts_only_interruption(error);
    if (answer->action == CUDA_COMPILE)
        return NULL;
    // What came from the cache is free.
    if (own->began && !is_first)
        unasked()->spent += ts_now() - own->began;
    own->began = 0;
    ts_arena_clear(own->memory);
    return ts_only_interruption(error);
}
