#include "tools/cc/assembly.h"

#include "base/map.h"
#include "tilescope/emulator.h"
#include "tools/cc/directives.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ts_source_position position;
    uint32_t kinds;
} safepoint;

typedef struct {
    const ts_device_ranges *ranges;
    ts_text output;
    ts_source_files files;
    TS_LIST(safepoint) safepoints;
    const char *exported, *weak; // The symbols that were last declared so.
    bool is_kernel_next;
    ts_map descriptors; // Of device variables, by the variable's own symbol.
} pass;

// Of one function, as its lines are copied.
typedef struct {
    bool is_kernel, is_past_prologue, is_after_label, has_entry;
    ts_source_position position;
    size_t last_line_safepoint;
    size_t fresh_safepoint; // One that no instruction has followed yet, counted from 1.
} progress;

static void copy(pass *job, const char *line) {
    ts_add(&job->output, line);
    ts_add(&job->output, "\n");
}

// A debugger that steps over the call breaks on the second nop, which other threads then skip.
static void add_safepoint(pass *job, progress *function, uint32_t kinds) {
    ts_addf(&job->output, "\tnopl .Lts_safepoint%zu(%%rip)\n\tcall __ts_safepoint@PLT\n\tnop\n",
            job->safepoints.count);
    if (kinds & TS_SAFEPOINT_LINE)
        function->last_line_safepoint = job->safepoints.count;
    *TS_PUSH(ts_scratch, job->safepoints) = (safepoint){function->position, kinds};
    function->fresh_safepoint = job->safepoints.count;
}

// This comes before the line's first address, so that the runtime sees a thread before a breakpoint
// there does.
static void add_approach(pass *job) {
    copy(job, "\tcall __ts_before_safepoint@PLT");
}

static void pass_location(pass *job, progress *function, const char *line, bool ends_prologue) {
    ts_source_position position = ts_read_location(line);
    bool is_new = position.line != function->position.line ||
                  position.file != function->position.file || function->is_after_label;
    function->is_past_prologue |= ends_prologue;
    if (!position.line || !function->is_past_prologue || !(is_new || ends_prologue)) {
        copy(job, line);
        function->position = position.line ? position : function->position;
        function->is_after_label |= !position.line;
        return;
    }
    add_approach(job);
    copy(job, line);
    function->position = position;
    add_safepoint(job, function,
                  TS_SAFEPOINT_LINE |
                      (function->is_kernel && !function->has_entry ? TS_SAFEPOINT_ENTRY : 0));
    function->has_entry = true;
    function->is_after_label = false;
}

static void pass_instruction(pass *job, progress *function, const char *line) {
    const char *callee = ts_callee(line);
    bool is_barrier = callee && ts_starts_with(callee, "__ts_barrier");
    if (!function->is_past_prologue) {
        copy(job, line);
        return;
    }
    // Every loop needs a safepoint, or it would keep the CPU.
    if ((function->is_after_label && ts_starts_with(ts_skip_space(line), "j")) ||
        (is_barrier && !function->fresh_safepoint)) {
        add_approach(job);
        add_safepoint(job, function, 0);
        function->is_after_label = false;
    }
    if (is_barrier)
        job->safepoints.items[function->fresh_safepoint - 1].kinds |= TS_SAFEPOINT_BARRIER;
    if (function->is_kernel && ts_starts_with(ts_skip_space(line), "ret")) {
        job->safepoints.items[function->last_line_safepoint].kinds |= TS_SAFEPOINT_END;
        copy(job, "\tcall __ts_exit@PLT");
    }
    copy(job, line);
    if (callee)
        add_safepoint(job, function, 0);
    function->fresh_safepoint = 0;
}

// clang says where the prologue ends. For gcc, debuggers take the second location.
static size_t end_of_prologue(const char *const *lines, size_t count) {
    size_t second = count, seen = 0;
    for (size_t index = 0; index < count; index++) {
        if (!ts_is_directive(lines[index], ".loc"))
            continue;
        if (strstr(lines[index], " prologue_end"))
            return index;
        if (++seen == 2)
            second = index;
    }
    return second;
}

static const char **descriptor_of(pass *job, const char *symbol) {
    return (const char **)ts_map_at(ts_scratch, &job->descriptors, symbol, strlen(symbol));
}

// The runtime must know of a shared variable before it is used, and g++ leaves some uses unhooked.
static void announce_variables(pass *job, const char *const *lines, size_t count) {
    ts_map announced = {0};
    for (size_t index = 0; index < count; index++) {
        const char *symbol = ts_addressed_symbol(lines[index]);
        const char *descriptor = symbol ? *descriptor_of(job, symbol) : NULL;
        void **seen = descriptor ? ts_map_at(ts_scratch, &announced, symbol, strlen(symbol)) : NULL;
        if (!seen || *seen)
            continue;
        *seen = job;
        ts_addf(&job->output,
                "\tpushq %%rdi\n\tmovq %s@GOTPCREL(%%rip), %%rdi\n\tcall __ts_will_use@PLT\n"
                "\tpopq %%rdi\n",
                descriptor);
    }
}

static bool is_cuda_header(const pass *job, uint32_t file) {
    return file < job->files.count && strstr(job->files.items[file].quoted ?: "", "/include/cuda/");
}

// g++ keeps the lines of what it inlines from the CUDA headers, and a step would stop at each.
static bool is_inlined_from_headers(const pass *job, const progress *function, const char *line) {
    uint32_t file = ts_is_directive(line, ".loc") ? ts_read_location(line).file : UINT32_MAX;
    return file != function->position.file && is_cuda_header(job, file);
}

static void pass_device_function(pass *job, const char *const *lines, size_t count) {
    progress function = {.is_kernel = job->is_kernel_next};
    size_t first_safepoint = job->safepoints.count, body = end_of_prologue(lines, count);
    size_t name = job->output.length;
    ts_addf(&job->output, ".Lts_start%zu:\n", name);
    for (size_t index = 0; index < count; index++) {
        const char *line = lines[index];
        if (index == body)
            announce_variables(job, lines, count);
        if (index > body && is_inlined_from_headers(job, &function, line))
            continue;
        if (ts_is_directive(line, ".loc")) {
            pass_location(job, &function, line, index == body);
        } else if (ts_is_assembly_instruction(line)) {
            pass_instruction(job, &function, line);
        } else {
            if (ts_is_jump_target(line) && job->safepoints.count > first_safepoint) {
                function.is_after_label = true;
                function.fresh_safepoint = 0;
            }
            copy(job, line);
        }
    }
    // With `?`, the entry is dropped together with a duplicate of an inline function.
    ts_addf(&job->output,
            ".Lts_end%zu:\n\t.pushsection ts_functions,\"aw?\",@progbits\n\t.balign 8\n"
            "\t.quad .Lts_start%zu, .Lts_end%zu\n\t.popsection\n",
            name, name, name);
}

static bool is_plain_access_hook(const char *callee) {
    return callee &&
           (ts_starts_with(callee, "__tsan_read") || ts_starts_with(callee, "__tsan_write"));
}

static void pass_host_function(pass *job, const char *name, const char *const *lines, size_t count,
                               ts_source_position start) {
    // Device code can call an inline function that is not marked for it, but not an exported one.
    bool needs_hooks = !ts_equal(name, job->exported);
    // `step` would enter a launch's plumbing. An inline function has a line table of its own.
    bool needs_lines = !ts_equal(name, job->weak) || !is_cuda_header(job, start.file);
    for (size_t index = 0; index < count; index++)
        if ((needs_hooks || !is_plain_access_hook(ts_callee(lines[index]))) &&
            (needs_lines || !ts_is_directive(lines[index], ".loc")))
            copy(job, lines[index]);
}

static bool is_device_code(const pass *job, ts_source_position position) {
    const char *file = ts_base_name(&job->files, position.file);
    TS_EACH (range, *job->ranges)
        if (position.line >= range->first_line && position.line <= range->last_line &&
            ts_equal(file, basename(range->file)))
            return true;
    return false;
}

static void pass_function(pass *job, const char *name, const char *const *lines, size_t count) {
    ts_source_position start = {0};
    for (size_t index = count; index--;)
        if (ts_is_directive(lines[index], ".loc"))
            start = ts_read_location(lines[index]);
        else if (ts_is_directive(lines[index], ".file"))
            ts_read_file_directive(&job->files, lines[index]);
    if (job->is_kernel_next || is_device_code(job, start))
        pass_device_function(job, lines, count);
    else
        pass_host_function(job, name, lines, count, start);
    job->is_kernel_next = false;
}

// A gap before each device variable keeps an overrun from landing in its neighbour unnoticed.
static void copy_with_gap(pass *job, const char *line, const char *label) {
    const char *common = ts_is_directive(line, ".comm") ? ts_first_operand(line) : NULL;
    if (common && *descriptor_of(job, common)) {
        char *rest;
        size_t size = strtoull(strchr(line, ',') + 1, &rest, 10);
        ts_addf(&job->output,
                "\t.pushsection .bss\n\t.zero 1024\n\t.balign %s\n\t.type %s, @object\n"
                "\t.size %s, %zu\n%s:\n\t.zero %zu\n\t.popsection\n",
                *rest ? rest + 1 : "16", common, common, size, common, size);
        return;
    }
    if (label && *descriptor_of(job, label))
        copy(job, "\t.zero 1024");
    copy(job, line);
}

static void find_descriptors(pass *job, const ts_strings *lines) {
    for (size_t index = 0; index + 1 < lines->count; index++) {
        const char *line = lines->items[index], *next = lines->items[index + 1];
        if (*line != '.' && strstr(line, "__ts_variable_") && ts_is_directive(next, ".quad"))
            *descriptor_of(job, ts_first_operand(next)) = ts_label(line);
    }
}

static void pass_other(pass *job, const char *line) {
    const char *label = ts_label(line);
    const char *table = !label || *label == '.'           ? NULL
                        : strstr(label, "__ts_variable_") ? "ts_variables"
                        : strstr(label, "__ts_kernel_")   ? "ts_kernels"
                                                          : NULL;
    copy_with_gap(job, line, label);
    if (table)
        ts_addf(&job->output,
                "\t.pushsection %s,\"aw?\",@progbits\n\t.balign 8\n\t.quad %s\n\t.popsection\n",
                table, label);
    if (ts_is_directive(line, ".file"))
        ts_read_file_directive(&job->files, line);
    if (ts_is_directive(line, ".weak"))
        job->weak = ts_first_operand(line);
    if (ts_is_directive(line, ".globl"))
        job->exported = ts_first_operand(line);
    if (ts_is_directive(line, ".align") || ts_is_directive(line, ".p2align"))
        job->is_kernel_next =
            ts_equal(ts_first_operand(line), ts_is_directive(line, ".align") ? "512" : "9");
    else if (label)
        job->is_kernel_next = false;
}

static void add_safepoint_records(pass *job) {
    copy(job, "\t.section .rodata\n\t.balign 4");
    TS_EACH (each, job->safepoints)
        ts_addf(&job->output, ".Lts_safepoint%td:\n\t.long .Lts_file%u - ., %u\n",
                each - job->safepoints.items, each->position.file,
                (each->position.line & 0xffffff) | each->kinds << 24);
    TS_EACH (file, job->files)
        if (file->quoted)
            ts_addf(&job->output, ".Lts_file%td:\n\t.string %s\n", file - job->files.items,
                    file->quoted);
}

// Each executable or library keeps one copy of this, which hands its tables to the runtime.
static void add_registration(pass *job) {
    static const char *const tables[] = {"ts_functions", "ts_variables", "ts_kernels"};
    copy(job, "\t.section .data.__ts_module,\"awG\",@progbits,__ts_module,comdat\n"
              "\t.balign 8\n\t.weak __ts_module\n\t.hidden __ts_module\n__ts_module:\n\t.quad 0");
    for (size_t index = 0; index < TS_COUNT(tables); index++)
        ts_addf(&job->output,
                "\t.weak __start_%1$s, __stop_%1$s\n\t.hidden __start_%1$s, __stop_%1$s\n"
                "\t.quad __start_%1$s, __stop_%1$s\n",
                tables[index]);
    copy(job, "\t.section .text.__ts_module,\"axG\",@progbits,__ts_module,comdat\n"
              ".Lts_register:\n\tleaq __ts_module(%rip), %rdi\n\tjmp __ts_add_module@PLT\n"
              "\t.section .init_array.00100,\"awG\",@init_array,__ts_module,comdat\n"
              "\t.balign 8\n\t.quad .Lts_register");
}

const char *ts_add_safepoints(const char *assembly, const ts_device_ranges *ranges) {
    pass job = {ranges};
    ts_strings lines = {0};
    char *rest = ts_substring(ts_scratch, assembly, strlen(assembly));
    while (rest)
        *TS_PUSH(ts_scratch, lines) = strsep(&rest, "\n");
    find_descriptors(&job, &lines);
    const char *function = NULL;
    for (size_t index = 0; index < lines.count; index++) {
        const char *line = lines.items[index];
        if (ts_is_directive(line, ".type") && strstr(line, "@function"))
            function = ts_first_operand(line);
        if (!function || !ts_equal(ts_label(line), function)) {
            pass_other(&job, line);
            continue;
        }
        copy(&job, line);
        size_t first = index + 1;
        while (index + 1 < lines.count && !ts_is_directive(lines.items[index + 1], ".size"))
            index++;
        pass_function(&job, function, lines.items + first, index + 1 - first);
        function = NULL;
    }
    add_safepoint_records(&job);
    add_registration(&job);
    return ts_string(&job.output);
}
