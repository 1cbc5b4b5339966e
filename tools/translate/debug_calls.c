// A debugger calls a function, and reads its result after `finish`, as the System V ABI says.
// Translated code passes everything on the stack. So a function also returns its result in
// registers, and one that finds no safepoint at its return address calls itself in its own way.
#include "ptx/debug_types.h"
#include "tools/translate/debug_state.h"

enum { WORD = 8, LARGEST_IN_REGISTERS = 16, INTEGER_REGISTERS = 6, FLOAT_REGISTERS = 8 };
enum { FIRST_ARGUMENT = 16 }; // From rbp.

typedef struct {
    uint64_t size;
    bool is_integer[2]; // For each word of a small one.
} value;

typedef struct {
    value result;
    TS_LIST(value) parameters;
} signature;

static void classify(const ts_type *type, uint64_t offset, value *whole) {
    if (offset >= LARGEST_IN_REGISTERS || !type->size)
        return;
    if (type->kind == TS_ARRAY)
        for (uint64_t at = 0; at < type->size; at += type->element->size)
            classify(type->element, offset + at, whole);
    else if (type->kind == TS_STRUCT)
        for (size_t index = 0; index < type->field_count; index++)
            classify(type->fields[index].type, offset + type->fields[index].position / 8, whole);
    else if (type->kind != TS_FLOAT || type->size < sizeof(float))
        whole->is_integer[offset / WORD] = whole->is_integer[(offset + type->size > WORD)] = true;
}

// PTX widens a small number, and passes some classes by their addresses.
static bool describe(const ts_type *type, const ts_ptx_variable *passed, value *described) {
    uint64_t size = ts_ptx_variable_size(passed);
    *described = (value){type->size};
    if (type->size <= LARGEST_IN_REGISTERS)
        classify(type, 0, described);
    return type->size && (size == type->size || (size == sizeof(int) && type->size < size));
}

static bool find_signature(const debug_function *function, signature *found) {
    const ts_ptx_function *ptx = function->ptx;
    ts_debug_info *info = function->unit->info;
    *found = (signature){0};
    if (!function->node || ptx->is_kernel || ptx->results.count > 1)
        return false;
    ts_debug_node *result =
        ts_debug_node_at(info, ts_debug_origin(info, function->node)->entry.type);
    if (ptx->results.count &&
        (!result || !describe(ts_debug_type(info, result), ptx->results.items, &found->result)))
        return false;
    for (ts_debug_node *node = function->node->child; node; node = node->sibling) {
        size_t index = found->parameters.count;
        if (node->entry.tag == CUDA_TAG_PARAMETER &&
            (index == ptx->parameters.count ||
             !describe(ts_debug_type(info, node), &ptx->parameters.items[index],
                       TS_PUSH(ts_scratch, found->parameters))))
            return false;
    }
    return found->parameters.count == ptx->parameters.count;
}

bool debug_is_callable(const debug_function *function) {
    return find_signature(function, &(signature){0});
}

static bool has_signature(const x86_writer *job, signature *found) {
    return job->function->debug && find_signature(job->function->debug, found);
}

static size_t words_in(value passed) {
    return (passed.size + WORD - 1) / WORD;
}

void debug_begin_function(x86_writer *job) {
    if (has_signature(job, &(signature){0}))
        EMIT("mov 8(%%rbp), %%rax\ncmpw $0x051f, 1(%%rax)\njne .Lfor_debugger%u",
             job->function->number);
}

void debug_before_return(x86_writer *job) {
    signature found;
    if (!has_signature(job, &found))
        return;
    if (found.result.size > LARGEST_IN_REGISTERS) {
        EMIT("lea %d(%%rbp), %%rax", FIRST_ARGUMENT);
        return;
    }
    for (size_t word = 0, integers = 0, floats = 0; word < words_in(found.result); word++)
        EMIT("movq %zu(%%rbp), %%%s", FIRST_ARGUMENT + WORD * word,
             found.result.is_integer[word] ? (integers++ ? "rdx" : "rax")
                                           : (floats++ ? "xmm1" : "xmm0"));
}

typedef struct {
    size_t integers, floats, stacked;
} arguments_taken;

static void take_argument(x86_writer *job, value passed, uint32_t to, arguments_taken *taken) {
    static const char *const names[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
    size_t words = words_in(passed), integers = passed.is_integer[0] + passed.is_integer[1];
    bool is_stacked = passed.size > LARGEST_IN_REGISTERS ||
                      taken->integers + integers > INTEGER_REGISTERS ||
                      taken->floats + words - integers > FLOAT_REGISTERS;
    for (size_t word = 0; word < words; word++, to += WORD)
        if (is_stacked)
            EMIT("mov %zu(%%rbp), %%rax\nmov %%rax, %u(%%rsp)",
                 FIRST_ARGUMENT + WORD * taken->stacked++, to);
        else if (passed.is_integer[word])
            EMIT("mov %%%s, %u(%%rsp)", names[taken->integers++], to);
        else
            EMIT("movq %%xmm%zu, %u(%%rsp)", taken->floats++, to);
}

void debug_end_function(x86_writer *job) {
    signature found;
    if (!has_signature(job, &found))
        return;
    bool has_large_result = found.result.size > LARGEST_IN_REGISTERS;
    uint32_t total = 0, first, number = job->function->number;
    translate_add_argument(&total, found.result.size);
    first = total;
    TS_EACH (parameter, found.parameters)
        translate_add_argument(&total, parameter->size);
    EMIT(".Lfor_debugger%u:\npush %%rdi\nsub $%lu, %%rsp", number,
         translate_round_up(total, 16) + WORD);
    arguments_taken taken = {has_large_result};
    TS_EACH (parameter, found.parameters)
        take_argument(job, *parameter, translate_add_argument(&first, parameter->size), &taken);
    EMIT("call %s", job->function->place.label);
    x86_safepoint(job, NULL);
    if (has_large_result)
        EMIT("mov %%rsp, %%rsi\nmov -8(%%rbp), %%rdi\nmov %%rdi, %%rax\nmov $%lu, %%ecx\nrep movsb",
             found.result.size);
    EMIT("leave\n.cfi_remember_state\n.cfi_def_cfa %%rsp, 8\nret\n.cfi_restore_state");
}
