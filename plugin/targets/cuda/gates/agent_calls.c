#include "targets/cuda/gates/agent_calls.h"

#include "base/log.h"
#include "base/system.h"
#include "code/kernels.h"
#include "modules/modules.h"
#include "targets/cuda/gates/agent_link.h"
#include "targets/cuda/gates/loading.h"
#include "tilescope/session.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_IMAGE = 1 << 30 };

typedef struct {
    void *state;
} present_load;

TS_DEFINE_PART(present_load, this_load, &ts_this_session()->process)

// The debugger's own reads would go to the GPU if one of its threads had the focus.
static ts_error read_program(ts_gate_span span, cuda_section *bytes) {
    *bytes = (cuda_section){0};
    if (!span.size)
        return NULL;
    if (span.size > LARGEST_IMAGE)
        return ts_errorf("A module has no gates, because it is larger than 1 GB.");
    uint8_t *copy = ts_alloc(ts_scratch, span.size + 1, 1);
    FILE *file = fopen(ts_format("/proc/%d/mem", cuda_agent_pid()), "rbe");
    if (!file)
        return ts_errorf("A module has no gates, because the program cannot be read: %s.",
                         strerror(errno));
    TS_ON_EXIT(ts_close_file, file);
    if (pread(fileno(file), copy, span.size, (off_t)span.low) != (ssize_t)span.size)
        return ts_errorf("A module has no gates, because its image is damaged.");
    *bytes = (cuda_section){copy, span.size};
    return NULL;
}

static const char *text_in(const char *field, size_t size) {
    return *field ? ts_substring(ts_scratch, field, strnlen(field, size)) : NULL;
}

// Each kernel that can reach one of the chosen functions, once.
static ts_text list_kernels_over(const ts_gated_module *module, const bool *is_chosen) {
    ts_text symbols = {0};
    bool *is_listed = TS_NEW(ts_scratch, bool, module->functions.count);
    TS_EACH (function, module->functions)
        TS_EACH (kernel, function->kernels)
            if (is_chosen[function - module->functions.items] && !is_listed[*kernel]) {
                const char *symbol = module->functions.items[*kernel].name;
                ts_add_bytes(&symbols, symbol, strlen(symbol) + 1);
                is_listed[*kernel] = true;
            }
    return symbols;
}

static ts_text list_blind_kernels(const ts_gated_module *module) {
    bool *is_blind = TS_NEW(ts_scratch, bool, module->functions.count);
    TS_EACH (function, module->functions)
        is_blind[function - module->functions.items] = function->blind & 1U << TS_GATE_WRITE;
    return list_kernels_over(module, is_blind);
}

static ts_text list_traced_kernels(const ts_gated_module *module) {
    bool *is_traced = TS_NEW(ts_scratch, bool, module->functions.count);
    TS_EACH (site, module->sites)
        TS_EACH (code, site->code)
            is_traced[site->function] |= code->is_trace;
    return list_kernels_over(module, is_traced);
}

static ts_error send_answer(const cuda_load_answer *answer, ts_agent_answer *into) {
    if (answer->action == CUDA_LOAD_PLAIN)
        return NULL;
    const cuda_gated_build *build =
        answer->action == CUDA_LOAD_GATED ? cuda_build_numbered(answer->build) : NULL;
    ts_text blind = build ? list_blind_kernels(&build->module) : (ts_text){0};
    ts_text traced = build ? list_traced_kernels(&build->module) : (ts_text){0};
    TS_TRY(cuda_write_answer(0, answer->bytes.bytes, answer->bytes.size));
    TS_TRY(cuda_write_answer(answer->bytes.size, ts_string(&blind), blind.length));
    TS_TRY(cuda_write_answer(answer->bytes.size + blind.length, ts_string(&traced), traced.length));
    *into = (ts_agent_answer){
        .action = answer->action == CUDA_COMPILE ? TS_AGENT_COMPILE : TS_AGENT_LOAD_GATED,
        .code_size = answer->bytes.size,
        .blind_size = blind.length,
        .traced_size = traced.length,
        .build = answer->build,
        .optimisation = answer->optimisation,
        .register_limit = answer->register_limit,
        .cache_mode = answer->cache_mode,
        .is_debug = answer->is_debug,
        .reads_memory = answer->reads_memory,
        .sees_writes = build && build->module.kinds & 1U << TS_GATE_WRITE,
    };
    return NULL;
}

static ts_error serve_load(ts_agent_memory *memory) {
    const ts_agent_question *asked = &memory->question;
    memory->answer = (ts_agent_answer){TS_AGENT_LOAD_PLAIN};
    cuda_load_question question = {
        .architecture = asked->architecture,
        .driver_version = asked->driver_version,
        .register_limit = asked->register_limit,
        .has_debug_option = asked->has_debug_option,
        .has_line_option = asked->has_line_option,
        .options = text_in(asked->options, sizeof asked->options),
        .pid = cuda_agent_pid(),
        .round = asked->round,
        .failure = text_in(asked->failure, sizeof asked->failure),
        .state = asked->round ? this_load()->state : NULL,
    };
    TS_TRY(asked->round ? read_program(asked->compiled, &question.compiled)
                        : read_program(asked->image, &question.image));
    cuda_load_answer answer = {0};
    TS_TRY(cuda_answer_load(&question, &answer));
    this_load()->state = question.state;
    return send_answer(&answer, &memory->answer);
}

// Several modules may have a kernel of one name, and asking the driver for too many would fail.
static ts_error count_parameters(ts_agent_memory *memory) {
    uint32_t count = TS_MIN(memory->kernel_count, TS_AGENT_KERNELS);
    bool *is_seen = TS_NEW(ts_scratch, bool, count);
    for (uint32_t index = 0; index < count; index++)
        memory->kernels[index].parameter_count = 0;
    cuda_modules modules;
    TS_TRY(cuda_loaded_modules(&modules));
    TS_EACH (module, modules) {
        cuda_kernels layouts = cuda_kernels_of(ts_scratch, *module);
        TS_EACH (layout, layouts) {
            ts_agent_kernel *kernel = cuda_agent_kernel(layout->symbol);
            if (!kernel)
                continue;
            bool *seen = &is_seen[kernel - memory->kernels];
            if (!*seen || layout->parameters.count < kernel->parameter_count)
                kernel->parameter_count = layout->parameters.count;
            *seen = true;
        }
    }
    return NULL;
}

ts_error cuda_update_agent(void) {
    ts_gate_requests requests = {0};
    if (!cuda_has_agent())
        return NULL;
    if (ts_gates)
        TS_TRY(ts_gates->requests(&requests));
    cuda_instruct_agent(&requests);
    return NULL;
}

// The resumption that follows any call arms the gates and empties the rings.
ts_error cuda_serve_agent(void) {
    static const char *const reasons[] = {"arm", "drain", "load", "count parameters"};
    ts_agent_memory *memory = cuda_agent_memory();
    if (!memory || memory->asked == memory->answered)
        return NULL;
    if (ts_is_logging)
        ts_log("agent > %s", reasons[memory->reason % TS_COUNT(reasons)]);
    ts_error error = memory->reason == TS_AGENT_LOAD               ? serve_load(memory)
                     : memory->reason == TS_AGENT_COUNT_PARAMETERS ? count_parameters(memory)
                                                                   : cuda_update_agent();
    if (ts_has_kind(error, TS_ERROR_INTERRUPTED) && memory->reason == TS_AGENT_LOAD) {
        memory->answer.action = TS_AGENT_ASK_AGAIN;
        memory->question.round = 0;
        *memory->question.failure = 0;
    }
    memory->answered = memory->asked;
    return error;
}
