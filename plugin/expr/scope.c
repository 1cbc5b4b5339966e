#include "expr/scope.h"

#include "expr/host_reads.h"
#include "expr/lexer.h"
#include "expr/machine.h"
#include "expr/parser.h"
#include "expr/places.h"
#include "model/names.h"
#include "model/value.h"
#include "tilescope/session.h"

#include <string.h>

enum { LARGEST_COMPARED = 64 };

// What a stack class knows of one name.
typedef struct ts_binding {
    ts_leaf leaf;
    const ts_node *node;
    const ts_type *type; // For the name of a type.
    ts_error error;
    enum { SETTLED, UNCONFIRMED, CONFIRMED } state; // The target reads the last two.
} binding;

typedef struct {
    ts_scope names;
    ts_stack_class *stack_class;
    ts_viewpoint viewpoint;
    ts_compiled *program;
} frame_scope;

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node);

static bool is_local(ts_scope *names, const char *name) {
    return TS_UNCHECKED(bool, ts_symbols->is_local, ((frame_scope *)names)->viewpoint, name);
}

static binding *binding_of(const frame_scope *scope, const char *kind, const char *name,
                           bool *is_new) {
    const char *key = ts_format("%s %u %s", kind, scope->viewpoint.level, name);
    binding **known =
        (binding **)ts_map_at(ts_scratch, &scope->stack_class->variables, key, strlen(key));
    if ((*is_new = !*known))
        *known = ts_copy(ts_scratch, &(binding){{name, scope->viewpoint.level}}, sizeof(binding));
    return *known;
}

static ts_error type_named(ts_scope *names, const char *name, const ts_type **type) {
    const frame_scope *scope = (frame_scope *)names;
    bool is_new;
    binding *found = binding_of(scope, "type", name, &is_new);
    ts_value null;
    if (is_new &&
        !(found->error = ts_symbols->evaluate(scope->viewpoint, ts_format("(%s *)0", name), &null)))
        found->error = null.type->kind == TS_POINTER ? ts_symbols->pointee(null.type, &found->type)
                                                     : ts_errorf("It is not a type.");
    *type = found->type;
    return found->error;
}

static void read_by(binding *into, const ts_type *type, bool is_located) {
    into->node = is_located ? ts_variable_node(type, &into->leaf) : NULL;
    into->state = into->node ? UNCONFIRMED : SETTLED;
    if (!(into->node = into->node ?: ts_path_node(type, &into->leaf)))
        into->error = ts_errorf("The debugger does not know what it refers to.");
}

static void bind_variable(const frame_scope *scope, const ts_variable *variable, binding *into) {
    const ts_stack_class *stack_class = scope->stack_class;
    const ts_frame *frame = &stack_class->frames.items[scope->viewpoint.level];
    const ts_type *type = variable->type;
    ts_value value;
    if (variable->is_constant && !ts_symbols->evaluate(scope->viewpoint, into->leaf.name, &value) &&
        ts_is_arithmetic(value.type)) {
        into->node = ts_constant(value.type, value.bits);
        return;
    }
    // cuda-gdb takes a register pair from the innermost frame, whichever frame is selected.
    if (!ts_target->locate)
        into->leaf.location.host_misreads =
            frame->depth && type->size > 4 && type->name && strstr(type->name, "@register");
    read_by(into, type,
            ts_target->locate && !variable->is_constant && frame->depth <= stack_class->depth &&
                frame->pc - stack_class->pcs[frame->depth] <= ts_target->pc_slack &&
                TS_SUCCEEDS(ts_target->locate(variable, stack_class->tile, stack_class->thread,
                                              frame->depth, &into->leaf.location)));
}

// A register, a convenience variable, a call of the debugger's function, or a string.
// The debugger reads the variables that `uses` names.
static void bind_other(frame_scope *scope, const char *uses, binding *into) {
    const char *name = into->leaf.name;
    ts_value value;
    if ((into->error = ts_symbols->evaluate(scope->viewpoint, name, &value)))
        return;
    bool is_innermost = !scope->stack_class->frames.items[scope->viewpoint.level].depth;
    read_by(into, value.type,
            *name == '$' && is_innermost && ts_target->locate_register &&
                TS_SUCCEEDS(ts_target->locate_register(name, &into->leaf.location)));
    ts_strings names = ts_names_in(uses ?: "");
    TS_EACH (argument, names) {
        const ts_node *unused;
        bool is_new;
        value_named(&scope->names, *argument, &unused);
        into->leaf.location.host_misreads |=
            binding_of(scope, "value", *argument, &is_new)->leaf.location.host_misreads;
    }
}

// cuda-gdb does not know an enumerator by the name of its enumeration.
static const ts_node *enumerator(frame_scope *scope, const char *enumeration, const char *name) {
    const ts_type *type;
    if (type_named(&scope->names, enumeration, &type) || type->kind != TS_ENUM)
        return NULL;
    for (const ts_field *each = type->fields; each < type->fields + type->field_count; each++) {
        const char *colon = strrchr(each->name, ':');
        if (ts_equal(colon ? colon + 1 : each->name, name))
            return ts_constant(type, each->position);
    }
    return NULL;
}

// `kernel::x` is a variable of the frame that runs `kernel`.
static bool turn_to_function(frame_scope *scope, const char *function, const char *name) {
    for (uint32_t level = 0; level < scope->stack_class->frames.count; level++) {
        ts_viewpoint viewpoint = {scope->viewpoint.slot, level};
        if (ts_names_function(function, scope->stack_class->frames.items[level].function) &&
            TS_UNCHECKED(bool, ts_symbols->is_local, viewpoint, name)) {
            scope->viewpoint = viewpoint;
            return true;
        }
    }
    return false;
}

// Gives the part before the last `::`, or NULL, and the part after it.
static const char *split_qualifier(const char *name, const char **last) {
    const char *colon = *name == '$' || *name == '"' ? NULL : strrchr(name, ':');
    if (!colon || colon < name + 2 || colon[-1] != ':')
        return NULL;
    *last = ts_skip_space(colon + 1);
    bool is_quoted = *name == '\'' && colon > name + 2 && colon[-2] == '\'';
    return ts_trim(name + is_quoted, colon - 1 - name - (is_quoted ? 2 : 0));
}

static void bind(frame_scope *scope, binding *into) {
    const char *name = into->leaf.name, *last, *qualifier = split_qualifier(name, &last);
    ts_variable variable;
    ts_error error =
        *name == '$' || *name == '"'
            ? ts_errorf("It is not a variable.")
            : ts_symbols->variable(scope->viewpoint, name, ts_target->locate, &variable);
    // Finding the address fails where it depends on something that is optimized out.
    if (error && error != ts_interrupted && is_local(&scope->names, name) &&
        !(error = ts_symbols->variable(scope->viewpoint, name, false, &variable)))
        read_by(into, variable.type, false);
    else if (!error)
        bind_variable(scope, &variable, into);
    else if (error == ts_interrupted)
        into->error = error;
    else if (!qualifier || !(into->node = enumerator(scope, qualifier, last)))
        bind_other(scope, *name == '$' ? strchr(name, '(') : qualifier ? last : NULL, into);
}

static ts_error value_named(ts_scope *names, const char *name, const ts_node **node) {
    frame_scope *scope = (frame_scope *)names, outer = *scope;
    const char *last, *qualifier = split_qualifier(name, &last);
    if (qualifier && turn_to_function(&outer, qualifier, last))
        return value_named(&outer.names, last, node);
    bool is_new;
    binding *found = binding_of(scope, "value", name, &is_new);
    if (is_new)
        bind(scope, found);
    const ts_node *self;
    if (found->state == SETTLED && found->error != ts_interrupted && !is_local(names, name) &&
        is_local(names, "this") && !value_named(names, "this", &self) &&
        (*node = ts_member(self, name)))
        return NULL;
    if (found->state != SETTLED)
        *TS_PUSH(ts_scratch, scope->program->variables) = found;
    *node = found->node;
    return found->error;
}

ts_error ts_compile_at(const char *text, ts_stack_class *stack_class, uint32_t level,
                       ts_compiled *program) {
    *program = (ts_compiled){0};
    frame_scope scope = {{is_local, value_named, type_named},
                         stack_class,
                         {ts_thread_slot(stack_class->tile, stack_class->thread), level},
                         program};
    return ts_parse_expression(text, &scope.names, &program->root);
}

static ts_error compare(const binding *variable, const ts_node *node, const char *text,
                        const ts_tile *tile, uint32_t sample_thread, bool *agrees) {
    ts_arena *arena = ts_arena_child(ts_scratch);
    ts_mask alone = {0};
    ts_mask_add(&alone, sample_thread);
    ts_value values[TS_TILE_THREADS], *ours = &values[sample_thread];
    TS_TRY(ts_run(arena, node, tile, &alone, values, &(uint64_t){0}));
    ts_value theirs = ts_value_by_host(
        (ts_viewpoint){ts_thread_slot(tile, sample_thread), variable->leaf.level}, text);
    if (!theirs.type && theirs.reason == ts_interrupted->message)
        return ts_interrupted;
    *agrees &= ours->type && theirs.type ? ts_value_same(ours, &theirs) : ours->type == theirs.type;
    ts_arena_clear(arena);
    return NULL;
}

static ts_error confirm(binding *variable, const ts_tile *tile, uint32_t sample_thread) {
    const ts_node *node = variable->node;
    const char *name = variable->leaf.name;
    bool agrees = true;
    if (node->is_place)
        TS_TRY(compare(variable, ts_address_of(node), ts_format("&%s", name), tile, sample_thread,
                       &agrees));
    if (node->type->size && node->type->size <= LARGEST_COMPARED && node->type->kind != TS_OPAQUE)
        TS_TRY(compare(variable, node, name, tile, sample_thread, &agrees));
    variable->state = CONFIRMED;
    if (!agrees)
        read_by(variable, node->type, false);
    return NULL;
}

ts_error ts_confirm_variables(const ts_compiled *program, const ts_tile *tile,
                              const ts_mask *threads, bool *is_outdated) {
    TS_EACH (each, program->variables) {
        binding *variable = *each;
        if (variable->state == UNCONFIRMED && !variable->leaf.location.host_misreads) {
            // The last thread is a better sample than the first, where most values are zero.
            uint32_t sample_thread = 0;
            TS_EACH_THREAD (thread, threads)
                sample_thread = thread;
            TS_TRY(confirm(variable, tile, sample_thread));
        }
        *is_outdated |= variable->state == SETTLED;
    }
    return NULL;
}
