#include "ptx/debug_scopes.h"
#include "ptx/debug_types.h"
#include "tools/translate/debug_state.h"

enum { C_PLUS_PLUS = 4, MOST_EXTENTS = 4 };

static void **by_name(ts_map *map, const char *name) {
    return ts_map_at(ts_scratch, map, name, strlen(name));
}

typedef TS_LIST(ts_debug_node *) node_list;

static node_list *nodes_in(debug_unit *unit, const char *depot) {
    void **list = by_name(&unit->locals, depot);
    return *list = *list ?: TS_NEW(ts_scratch, node_list, 1);
}

static void note_shapes(debug_unit *unit, const ts_debug_node *parent) {
    for (ts_debug_node *node = parent->child; node; node = node->sibling) {
        debug_home home = {0};
        if (node->entry.tag == CUDA_TAG_VARIABLE || node->entry.tag == CUDA_TAG_PARAMETER)
            home = debug_read_home(unit->info, node->entry.location.block);
        if (home.kind == DEBUG_MEMORY && ts_starts_with(home.name, "__local_depot")) {
            node_list *list = nodes_in(unit, home.name);
            *TS_PUSH(ts_scratch, *list) = node;
        } else if (home.kind == DEBUG_MEMORY && !home.number)
            *by_name(&unit->shapes, home.name) = node;
        note_shapes(unit, node);
    }
}

static void note_places(debug_unit *unit, ts_ptx_variables variables) {
    TS_EACH (variable, variables) {
        translated_place *place = translate_place_of(unit->module, variable);
        if (place && place->kind != PLACE_FRAME)
            *by_name(&unit->places, variable->name) = place;
    }
}

static debug_unit *unit_of(translation *module, translated_unit *translated) {
    if (translated->debug)
        return translated->debug;
    debug_unit *unit = translated->debug = TS_NEW(ts_scratch, debug_unit, 1);
    *unit = (debug_unit){module, translated, ts_read_debug_info(ts_scratch, &translated->ptx)};
    if (!unit->info)
        return unit;
    TS_EACH (root, unit->info->units)
        note_shapes(unit, *root);
    note_places(unit, translated->ptx.variables);
    TS_EACH (function, translated->ptx.functions)
        TS_EACH (statement, function->statements)
            note_places(unit, statement->variables);
    return unit;
}

void debug_open_function(translation *module, translated_function *code) {
    if (!module->has_lines)
        return;
    debug_unit *unit = unit_of(module, code->unit);
    debug_function *function = code->debug = TS_NEW(ts_scratch, debug_function, 1);
    size_t count = code->ptx->statements.count;
    *function =
        (debug_function){unit, code, code->ptx, .copies = TS_NEW(ts_scratch, ts_text, count + 1),
                         .reloads = TS_NEW(ts_scratch, ts_text, count + 1)};
    debug_plan_float_tests(function);
}

void debug_plan_function(translated_function *code, uint64_t *frame_size) {
    debug_function *function = code->debug;
    if (!function)
        return;
    debug_unit *unit = function->unit;
    function->frame_size = frame_size;
    function->kept_operands = debug_reserve(function, function->most_kept * sizeof(uint64_t));
    TS_EACH (statement, code->ptx->statements)
        if (unit->info && code->has_locations && statement->kind == TS_PTX_LABEL) {
            *by_name(&function->labels, statement->name) = statement;
            function->node =
                function->node
                    ?: ts_debug_find(unit->info, &unit->info->functions, statement->name);
        }
    if (!function->node)
        return;
    *ts_map_at(ts_scratch, &unit->functions, (void *)&function->node, sizeof(void *)) = function;
    debug_place_variables(function);
}

void debug_end_prologue(x86_writer *job) {
    if (job->function->debug)
        ts_add(job->out, ts_string(&job->function->debug->prologue));
}

void debug_begin_statement(x86_writer *job) {
    if (job->function->debug)
        ts_add(job->out, ts_string(&job->function->debug->copies[job->index]));
}

void debug_before_instruction(x86_writer *job) {
    if (!job->function->debug)
        return;
    debug_mark_instruction(job);
    ts_add(job->out, ts_string(&job->function->debug->reloads[job->index]));
    debug_keep_float_operands(job);
}

void debug_after_instruction(x86_writer *job) {
    if (job->function->debug)
        debug_test_floats(job);
}

x86_position debug_users_position(const x86_writer *job, size_t statement, x86_position position) {
    translated_unit *unit = job->function->unit;
    bool is_in_header = position.file && position.file->is_library;
    ts_debug_info *info = is_in_header ? unit_of(job->module, unit)->info : NULL;
    if (!info)
        return position;
    ts_debug_frames frames = ts_debug_place_at(info, job->function->ptx, statement).frames;
    TS_EACH (frame, frames) {
        const cuda_debug_entry *call = &frame->function->entry;
        const translated_file *file = translate_file(unit, call->file);
        if (call->tag == CUDA_TAG_INLINED_CALL && file && !file->is_library)
            return (x86_position){file, call->line};
    }
    return position;
}

static const debug_call *call_in_scopes(const x86_writer *job, ts_debug_info *info,
                                        const x86_safepoint_record *at, ts_map *known,
                                        const debug_call *call) {
    ts_debug_frames frames = ts_debug_place_at(info, job->function->ptx, at->statement).frames;
    const translated_file *file = job->positions[at->statement].file;
    size_t innermost = 0;
    for (; innermost + 1 < frames.count && file && file->is_library; innermost++)
        file = translate_file(job->function->unit, frames.items[innermost].function->entry.file);
    for (size_t index = frames.count - !!frames.count; index-- > innermost;) {
        ts_debug_node *node = frames.items[index].function;
        debug_call inlined = {
            ts_debug_name(info, node) ?: "",
            {translate_file(job->function->unit, node->entry.file), node->entry.line},
            call};
        void **kept = ts_map_at(ts_scratch, known, (void *)&node, sizeof(void *));
        call = *kept = *kept ?: ts_copy(ts_scratch, &inlined, sizeof inlined);
    }
    return call;
}

const debug_call **debug_calls_of_safepoints(const x86_writer *job) {
    const ts_ptx_function *function = job->function->ptx;
    debug_unit *unit = unit_of(job->module, job->function->unit);
    const debug_call **calls = TS_NEW(ts_scratch, const debug_call *, job->safepoints.count + 1);
    const debug_call **inlined = unit->info ? NULL : debug_inlined_calls(unit, function);
    const debug_call *whole = ts_copy(ts_scratch, &(debug_call){function->name}, sizeof *whole);
    ts_map known = {0};
    TS_EACH (each, job->safepoints)
        calls[each - job->safepoints.items] =
            (inlined ? inlined[each->statement]
                     : call_in_scopes(job, unit->info, each, &known, whole))
                ?: whole;
    return calls;
}

static const char *shape_of(const ts_type *type) {
    ts_text extents = {0};
    for (int axis = 0; axis < MOST_EXTENTS; axis++) {
        bool is_array = type && type->kind == TS_ARRAY;
        ts_addf(&extents, ", %lu", is_array ? type->length : 0);
        type = is_array ? type->element : type;
    }
    return ts_format("%lu%s", type ? type->size : 0, ts_string(&extents));
}

const char *debug_shape_of(translation *module, const translated_place *variable) {
    debug_unit *unit = unit_of(module, (translated_unit *)variable->unit);
    ts_debug_node *node = *by_name(&unit->shapes, variable->name);
    return shape_of(node ? ts_debug_type(unit->info, node) : NULL);
}

debug_locals debug_locals_in(translation *module, translated_place *depot) {
    debug_unit *unit = unit_of(module, (translated_unit *)depot->unit);
    const node_list *nodes = nodes_in(unit, depot->name);
    debug_locals locals = {0};
    TS_EACH (node, *nodes) {
        const ts_type *type = ts_debug_type(unit->info, *node);
        const char *name = ts_debug_name(unit->info, *node);
        *TS_PUSH(ts_scratch, locals) = (translated_local){
            depot, debug_read_home(unit->info, (*node)->entry.location.block).number, type->size,
            *name ? name : NULL, shape_of(type)};
    }
    return locals;
}

static void write_unit_entry(dwarf_writer *writer, translation *module) {
    const debug_unit *first = unit_of(module, module->units.items);
    const cuda_debug_entry *entry =
        first->info && first->info->units.count ? &first->info->units.items[0]->entry : NULL;
    dwarf_ranges code = {0};
    TS_EACH (function, module->functions)
        if ((*function)->has_locations)
            *TS_PUSH(ts_scratch, code) =
                (dwarf_range){(*function)->place.label, (*function)->end_label};
    dwarf_begin(writer, CUDA_TAG_UNIT, NULL);
    dwarf_string(writer, DW_AT_producer, "Tilescope, from PTX");
    dwarf_number(writer, DW_AT_language, C_PLUS_PLUS);
    // GDB lists a file twice unless the host's code has the same name for it.
    const char *name = module->files.count ? module->files.items[0]->path : "PTX";
    TS_EACH (file, module->files)
        if (entry && entry->name && ts_equal(basename((*file)->path), basename(entry->name)))
            name = (*file)->path;
    dwarf_shared_string(writer, DW_AT_name, name);
    dwarf_string(writer, DW_AT_comp_dir, module->sources ?: entry ? entry->folder : NULL);
    if (module->files.count)
        dwarf_section_offset(writer, DW_AT_stmt_list, ".Ldebug_lines");
    dwarf_address(writer, DW_AT_low_pc, "0");
    dwarf_range_list(writer, code);
    dwarf_end(writer, true);
}

// GDB finds it by its debug information, which is quick.
static void write_mark(dwarf_writer *writer) {
    dwarf_expression place = {0};
    dwarf_add_address(&place, ".Lfunctions");
    dwarf_begin(writer, CUDA_TAG_BASE_TYPE, ".Ldebug_mark");
    dwarf_string(writer, DW_AT_name, "unsigned long");
    dwarf_number(writer, DW_AT_byte_size, sizeof(uint64_t));
    dwarf_number(writer, DW_AT_encoding, DW_ATE_unsigned);
    dwarf_end(writer, false);
    dwarf_begin(writer, CUDA_TAG_VARIABLE, NULL);
    dwarf_string(writer, DW_AT_name, "tilescope_translated");
    dwarf_reference(writer, DW_AT_type, ".Ldebug_mark");
    dwarf_flag(writer, DW_AT_external);
    dwarf_location(writer, DW_AT_location, &place);
    dwarf_end(writer, false);
}

void debug_write_sections(translation *module) {
    dwarf_writer writer = {0};
    if (!module->has_lines || !module->units.count)
        return;
    write_unit_entry(&writer, module);
    write_mark(&writer);
    TS_EACH (unit, module->units)
        if (unit_of(module, unit)->info)
            debug_write_entries(&writer, unit->debug);
    TS_EACH (function, module->functions)
        if ((*function)->has_locations && !(*function)->debug->node)
            debug_write_inlining(&writer, (*function)->debug);
    dwarf_end_children(&writer);
    dwarf_finish(&writer, &module->code);
}
