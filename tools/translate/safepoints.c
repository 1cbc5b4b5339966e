// Follows the source's lines through a function, and writes its safepoints.
#include "tilescope/emulator.h"
#include "tools/translate/debug.h"

#include <string.h>

static bool is_same_line(x86_position a, x86_position b) {
    return a.file == b.file && a.line == b.line;
}

// What is inlined from CUDA's headers counts as the line that called it.
static void find_positions(x86_writer *job) {
    const translated_function *function = job->function;
    ts_map by_location = {0};
    x86_position position = {0};
    for (size_t index = 0; index < function->ptx->statements.count; index++) {
        const ts_ptx_statement *statement = function->steps[index].ptx;
        const ts_ptx_location *here = &statement->location, *caller = &statement->inlined_at;
        const translated_file *file = statement->kind == TS_PTX_LOC && here->line
                                          ? translate_file(function->unit, here->file)
                                          : NULL;
        if (file) {
            x86_position *outer = *ts_map_at(ts_scratch, &by_location, caller, sizeof *caller);
            const translated_file *calling = translate_file(function->unit, caller->file);
            if (!file->is_library || !caller->line || !calling)
                position = (x86_position){file, here->line, here->column};
            else
                position = outer ? *outer : (x86_position){calling, caller->line, caller->column};
            *ts_map_at(ts_scratch, &by_location, here, sizeof *here) = &job->positions[index];
        }
        job->positions[index] = position;
    }
}

// The line of the code that a jump to this label runs.
static x86_position position_after(const x86_writer *job, size_t index) {
    const translated_function *function = job->function;
    while (index + 1 < function->ptx->statements.count &&
           function->steps[index].ptx->kind != TS_PTX_INSTRUCTION)
        index++;
    return job->positions[index];
}

static void write_location(x86_writer *job, const char *options) {
    x86_position at = job->position;
    if (job->module->has_lines && at.file)
        EMIT(".loc %u %u %u%s", at.file->number, at.line, at.column, options);
}

void x86_begin_lines(x86_writer *job) {
    size_t count = job->function->ptx->statements.count;
    job->positions = TS_NEW(ts_scratch, x86_position, count + 1);
    job->begins_line = TS_NEW(ts_scratch, bool, count + 1);
    find_positions(job);
    for (size_t index = count; index--;) {
        TS_EACH (target, job->function->steps[index].targets)
            job->begins_line[*target] |=
                *target <= index ||
                !is_same_line(job->positions[index], position_after(job, *target));
        job->position = job->positions[index].file ? job->positions[index] : job->position;
    }
    write_location(job, "");
}

void x86_safepoint(x86_writer *job, const char *stub) {
    uint32_t label = x86_new_label(job), origin = 0;
    if (job->step)
        TS_EACH (operand, job->step->operands)
            if (operand->is_address)
                origin = translate_origin(job->function, *operand->cells.items) ?: origin;
    EMIT("nopl .L%u(%%rip)\ncall %s\nnop", label, stub ?: ".Lsafepoint");
    *TS_PUSH(ts_scratch, job->safepoints) =
        (x86_safepoint_record){job->position, label, .origin = origin, .statement = job->index};
}

// The hook comes before the line's first address, so that the runtime sees a thread before a
// breakpoint there does.
static void add_safepoint_before(x86_writer *job, x86_position position, uint32_t kinds) {
    EMIT("call *%zu(%%r15)", X86_TILE(hooks.before_safepoint));
    if (kinds & TS_SAFEPOINT_ENTRY && job->entry_symbol)
        EMIT("%s:", job->entry_symbol);
    debug_mark_instruction(job);
    job->position = position;
    if (kinds & TS_SAFEPOINT_LINE)
        write_location(job, job->is_past_prologue ? "" : " prologue_end");
    x86_safepoint(job, NULL);
    job->fresh_safepoint = job->safepoints.count;
    job->safepoints.items[job->fresh_safepoint - 1].kinds = kinds;
}

static void begin_line(x86_writer *job, x86_position position) {
    bool is_entry = !job->is_past_prologue && job->function->ptx->is_kernel;
    add_safepoint_before(job, position, TS_SAFEPOINT_LINE | (is_entry ? TS_SAFEPOINT_ENTRY : 0));
    job->last_line_safepoint = job->safepoints.count;
    job->is_past_prologue = true;
    job->is_after_label = false;
}

// The prologue only gives the parameters their places, at the position of the function's head.
static bool is_in_prologue(const x86_writer *job, x86_position position) {
    const translated_step *step = job->step;
    return (!position.file ||
            (is_same_line(position, job->position) && position.column == job->position.column)) &&
           job->function->has_locations && !step->is_target && !step->targets.count &&
           !x86_makes_call(step) && !translate_is(step, "ret") && !translate_is(step, "exit");
}

static void mark(x86_writer *job, size_t safepoint, uint32_t kind) {
    if (safepoint)
        job->safepoints.items[safepoint - 1].kinds |= kind;
}

void x86_follow_lines(x86_writer *job) {
    const translated_step *step = job->step;
    x86_position position = job->positions[job->index];
    bool is_kernel = job->function->ptx->is_kernel;
    if (!job->module->has_lines) {
        job->position = position;
        return;
    }
    if (!job->function->has_locations && !is_kernel)
        return;
    bool is_instruction = step->ptx->kind == TS_PTX_INSTRUCTION;
    if (!job->is_past_prologue) {
        if ((!is_instruction && !step->is_target) || is_in_prologue(job, position))
            return;
        begin_line(job, position.file ? position : job->position);
    } else if (step->ptx->kind == TS_PTX_LOC && step->ptx->location.line && position.file &&
               (job->is_after_label || !is_same_line(position, job->position)) &&
               is_same_line(position, position_after(job, job->index))) {
        begin_line(job, position);
    }
    if (step->is_target) {
        job->is_after_label |= job->begins_line[job->index];
        job->fresh_safepoint = 0;
    }
    if (!is_instruction)
        return;
    if (x86_is_barrier(step)) {
        if (!job->fresh_safepoint)
            add_safepoint_before(job, job->position, 0);
        mark(job, job->fresh_safepoint, TS_SAFEPOINT_BARRIER);
    }
    if (is_kernel && translate_is(step, "ret") && !step->ptx->guard)
        mark(job, job->last_line_safepoint, TS_SAFEPOINT_END);
    job->fresh_safepoint = 0;
}

// It follows the safepoints' own records, which must stay in the order of the code.
typedef struct {
    ts_text text;
    ts_map labels; // Of the records' last two members, by call.
} call_records;

static const char *record_text(uint32_t label, x86_position at, uint32_t kinds,
                               const uint32_t *call) {
    return ts_format(".L%1$u: .long .Lfile%2$u - ., %3$u, .L%4$u - .L%1$u, .L%5$u - .L%1$u\n",
                     label, at.file ? at.file->number : 0, (at.line & 0xffffff) | kinds << 24,
                     call[0], call[1] ?: label);
}

// The labels of its symbol, and of the record of the place where it was inlined.
static const uint32_t *labels_of(x86_writer *job, call_records *records, const debug_call *call) {
    uint32_t *labels = *ts_map_at(ts_scratch, &records->labels, (void *)&call, sizeof(void *));
    if (labels)
        return labels;
    labels = TS_NEW(ts_scratch, uint32_t, 2);
    *ts_map_at(ts_scratch, &records->labels, (void *)&call, sizeof(void *)) = labels;
    uint32_t **symbol = (uint32_t **)ts_map_at(ts_scratch, &job->module->symbols, call->symbol,
                                               strlen(call->symbol));
    if (!*symbol) {
        *symbol = ts_copy(ts_scratch, &(uint32_t){x86_new_label(job)}, sizeof **symbol);
        ts_addf(&records->text, ".L%u: .string %s\n.balign 4\n", **symbol,
                translate_quoted(call->symbol));
    }
    labels[0] = **symbol;
    if (call->caller) {
        labels[1] = x86_new_label(job);
        ts_add(&records->text,
               record_text(labels[1], call->place, 0, labels_of(job, records, call->caller)));
    }
    return labels;
}

void x86_end_lines(x86_writer *job) {
    const x86_position *head = job->positions;
    while (!head->file && head < job->positions + job->function->ptx->statements.count)
        head++;
    bool is_users = head->file && !head->file->is_library;
    const debug_call **calls = debug_calls_of_safepoints(job);
    call_records records = {0};
    ts_add(&job->module->read_only, ".balign 4\n");
    x86_graph graph = x86_write_graph(job);
    TS_EACH (each, job->safepoints) {
        ts_addf(&job->module->read_only, ".long .L%u - ., %u\n", graph.label,
                graph.places[each->statement]);
        if (!(each->kinds & TS_SAFEPOINT_LINE) && is_users)
            each->position = debug_users_position(job, each->statement, each->position);
        // With -G, nvcc's own helpers have no lines.
        if (each->position.file ? each->position.file->is_library : !job->function->ptx->is_kernel)
            each->kinds |= TS_SAFEPOINT_LIBRARY;
        const debug_call *call = calls[each - job->safepoints.items];
        ts_add(&job->module->read_only, record_text(each->label, each->position, each->kinds,
                                                    labels_of(job, &records, call)));
        ts_addf(&job->module->read_only, ".long %u\n", each->origin);
    }
    ts_add(&job->module->read_only, ts_string(&records.text));
}
