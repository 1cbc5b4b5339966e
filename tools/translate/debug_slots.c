// nvcc gives a variable a new register at each assignment, and lists them by ranges of code. Only
// the starts of those ranges can be trusted, as ptx/homes.c explains. So such a variable gets a
// slot of its own, and the code copies its register there whenever it passes a start. The slot is
// then right on every path, and to the end of the variable's scope. While a register is known to
// equal the slot, it is reloaded from there before each use, so that a debugger can assign to it.
//
// A variable with a single register, or in local memory, already has a slot. For all kinds, a
// forward data-flow analysis finds where they have been assigned. Elsewhere they have no location.
#include "gates/data_flow.h"
#include "ptx/debug_sections.h"
#include "ptx/debug_types.h"
#include "tools/translate/debug_state.h"

#include <stdlib.h>

// It comes just before its statement. With an unknown source, the variable loses its value.
typedef struct {
    size_t statement, order;
    debug_home source;
    const ts_register *named;
} assignment;

typedef TS_LIST(assignment) assignments;

enum { UNASSIGNED = 1, ASSIGNED = 2 };

typedef struct {
    uint8_t paths;             // Which of those two kinds lead here.
    const ts_register *holder; // It equals the slot on all of them.
} state;

typedef struct {
    debug_function *function;
    ts_data_flow flow;
    size_t count, first_instruction, body;
    // By statement. The sources of the jumps to a label count from 1.
    size_t *first_source, *last_source;
    state *states, *arriving;
} analysis;

debug_home debug_read_home(const ts_debug_info *info, cuda_reader code) {
    debug_home home = {DEBUG_UNKNOWN};
    uint64_t operation = cuda_take_fixed(&code, 1);
    if (operation == DW_OP_regx || operation == DW_OP_bregx) {
        // The digits of a register's number, in base 256, spell its name.
        char *name = TS_NEW(ts_scratch, char, sizeof(uint64_t) + 1) + sizeof(uint64_t);
        for (uint64_t number = cuda_take_leb128(&code, false); number; number >>= 8)
            *--name = (char)number;
        home = (debug_home){operation == DW_OP_regx ? DEBUG_REGISTER : DEBUG_BEHIND, name};
        if (operation == DW_OP_bregx)
            home.number = (int64_t)cuda_take_leb128(&code, true);
    } else if (operation == DW_OP_addr) {
        home.name = ts_symbol_in_section(ts_scratch, info->module, cuda_take_fixed(&code, 8));
        home.kind = home.name ? DEBUG_MEMORY : DEBUG_UNKNOWN;
        if (cuda_has_more(&code)) {
            code.failed = cuda_take_fixed(&code, 1) != DW_OP_plus_uconst;
            home.number = (int64_t)cuda_take_leb128(&code, false);
        }
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        home.kind = DEBUG_NUMBER;
        home.number = (int64_t)cuda_take_leb128(&code, operation == DW_OP_consts);
    }
    if (cuda_has_more(&code) && home.kind != DEBUG_MEMORY && home.kind != DEBUG_BEHIND)
        code.failed |= cuda_take_fixed(&code, 1) != DW_OP_stack_value;
    return code.failed || cuda_has_more(&code) ? (debug_home){DEBUG_UNKNOWN} : home;
}

static const ts_ptx_statement *statement_of(const analysis *work, size_t index) {
    return &work->function->ptx->statements.items[index];
}

static bool ends_path(const ts_ptx_statement *statement) {
    return statement->kind == TS_PTX_INSTRUCTION && !statement->guard &&
           ts_is_one_of(statement->name, "bra brx ret exit trap");
}

static void run_statement(const analysis *work, size_t index, state *now) {
    TS_EACH_MENTION (mention, &work->flow, index)
        if (mention->is_written && mention->named == now->holder)
            now->holder = NULL;
}

static bool meet(state *into, state from) {
    state before = *into;
    if (from.paths)
        into->holder = !into->paths || into->holder == from.holder ? from.holder : NULL;
    into->paths |= from.paths;
    return into->paths != before.paths || into->holder != before.holder;
}

// One pass over the variable's scope. Returns whether another is needed.
static bool sweep(analysis *work, assignments all, size_t first, size_t past) {
    bool is_unsettled = false;
    state now = {UNASSIGNED};
    size_t next = 0;
    for (size_t index = first; index < past; index++) {
        for (; next < all.count && all.items[next].statement <= index; next++)
            if (now.paths)
                now = (state){all.items[next].source.kind ? ASSIGNED : UNASSIGNED,
                              all.items[next].named};
        meet(&now, work->arriving[index]);
        if (work->first_source[index] &&
            (work->first_source[index] <= first || work->last_source[index] > past))
            meet(&now, (state){UNASSIGNED});
        work->states[index] = now;
        run_statement(work, index, &now);
        TS_EACH (target, work->function->code->steps[index].targets)
            if (*target >= first && *target < past)
                is_unsettled |= meet(&work->arriving[*target], now) && *target <= index;
        if (ends_path(statement_of(work, index)))
            now = (state){0};
    }
    return is_unsettled;
}

static int by_statement(const void *a, const void *b) {
    const assignment *left = a, *right = b;
    return TS_ORDER(left->statement, right->statement) ?: TS_ORDER(left->order, right->order);
}

static bool find_runs(analysis *work, assignments all, debug_run scope, debug_variable *variable) {
    bool has_doubt = false;
    TS_SORT(all, by_statement);
    size_t first = all.count ? TS_MIN(scope.first, all.items->statement) : scope.first;
    for (size_t index = first; index < scope.past; index++)
        work->arriving[index] = (state){0};
    while (sweep(work, all, first, scope.past)) {
    }
    bool is_open = false;
    for (size_t index = scope.first; index < scope.past; index++) {
        uint8_t paths = work->states[index].paths;
        if (statement_of(work, index)->kind != TS_PTX_INSTRUCTION || !paths)
            continue;
        debug_run *last = is_open ? &variable->runs.items[variable->runs.count - 1] : NULL;
        is_open = paths & ASSIGNED;
        has_doubt |= is_open && paths != ASSIGNED;
        if (is_open && last && last->is_doubtful == (paths != ASSIGNED))
            last->past = index + 1;
        else if (is_open)
            *TS_PUSH(ts_scratch, variable->runs) = (debug_run){index, index + 1, paths != ASSIGNED};
    }
    return has_doubt;
}

// Of a register or a variable in the frame, or else 0.
static int64_t slot_of(const analysis *work, const char *name) {
    const debug_function *function = work->function;
    size_t statement = work->first_instruction;
    const translated_register *reg = translate_register_named(function->code, statement, name);
    const ts_ptx_variable *variable =
        ts_ptx_find(&function->code->unit->ptx, function->ptx, statement, name);
    const translated_place *place =
        variable ? translate_place_of(function->unit->module, variable) : NULL;
    return reg ? reg->slot : place && place->kind == PLACE_FRAME ? place->offset : 0;
}

// The variables of a depot have been moved apart.
static int64_t offset_of(const analysis *work, debug_home home) {
    const translated_place *depot = work->function->code->depot;
    bool has_moved =
        depot && (ts_equal(home.name, depot->name) || ts_starts_with(home.name, "%SP"));
    return has_moved ? translate_moved_offset(depot, home.number) : home.number;
}

static const ts_register *register_named(const analysis *work, const char *name) {
    ts_ptx_operand operand = {.name = name};
    const ts_register *named = ts_register_at(&work->flow, work->first_instruction, &operand);
    return named && ts_equal(named->variable->space, "reg") ? named : NULL;
}

// As an operand in assembly, or NULL.
static const char *special_register(const char *name) {
    static const struct {
        const char *name, *base;
        size_t offset;
    } known[] = {{"%tid.", "r14", offsetof(ts_ptx_thread, index)},
                 {"%ctaid.", "r15", offsetof(ts_ptx_tile, index)},
                 {"%ntid.", "r15", offsetof(ts_ptx_tile, size)},
                 {"%nctaid.", "r15", offsetof(ts_ptx_tile, grid)}};
    for (size_t index = 0; index < TS_COUNT(known); index++) {
        size_t axis = (size_t)name[strlen(name) - (*name != 0)] - 'x';
        if (ts_starts_with(name, known[index].name) && axis < 3)
            return ts_format("%zu(%%%s)", known[index].offset + 4 * axis, known[index].base);
    }
    return NULL;
}

// nvcc also starts entries at the moves that carry values into a meeting of paths, even those that
// are bound for another variable.
static bool follows_merging_move(const analysis *work, size_t index, const ts_register *named) {
    while (named && named->writes > 1 && index--) {
        const ts_ptx_statement *statement = statement_of(work, index);
        if (work->flow.is_target[index] ||
            (statement->kind == TS_PTX_INSTRUCTION && !ts_equal(statement->name, "mov")))
            return false;
        if (ts_only_result(&work->flow, index) == named)
            return true;
    }
    return false;
}

// A label that follows a jump belongs to the code after the next target.
static size_t position_after(const analysis *work, size_t label) {
    size_t before = label, after = label;
    while (before && statement_of(work, before)->kind != TS_PTX_INSTRUCTION)
        before--;
    if (ends_path(statement_of(work, before)))
        for (size_t index = label;
             index < work->count && statement_of(work, index)->kind != TS_PTX_INSTRUCTION; index++)
            after = work->flow.is_target[index] ? index : after;
    return after + 1;
}

static void add_assignment(assignments *all, size_t statement, debug_home source,
                           const ts_register *named) {
    assignment added = {statement, all->count, source, named};
    *TS_PUSH(ts_scratch, *all) = added;
}

static bool is_readable(const analysis *work, debug_home home, uint64_t size) {
    if (home.name && special_register(home.name))
        return size <= sizeof(uint32_t);
    if (home.kind == DEBUG_NUMBER)
        return size <= sizeof(uint64_t);
    const ts_register *named = home.name ? register_named(work, home.name) : NULL;
    if (home.kind == DEBUG_REGISTER && (!named || size > (ts_register_size(named) ?: 1)))
        return false;
    return home.name && home.kind != DEBUG_BEHIND && size <= 16 && slot_of(work, home.name);
}

static assignments read_list(analysis *work, uint64_t offset, uint64_t size) {
    assignments all = {0};
    const ts_debug_info *info = work->function->unit->info;
    cuda_reader list = cuda_read_section(info->location_lists);
    const ts_register *earlier = NULL;
    size_t earlier_past = SIZE_MAX;
    for (cuda_take_part(&list, offset);;) {
        uint64_t low = cuda_take_fixed(&list, 8), high = cuda_take_fixed(&list, 8);
        size_t first = debug_statement_at(work->function, low);
        // Where a gap begins, the variable has got a value that has no home.
        if (earlier_past < first && !follows_merging_move(work, earlier_past, earlier))
            add_assignment(&all, position_after(work, earlier_past), (debug_home){0}, NULL);
        if (first == SIZE_MAX)
            return low || high || list.failed ? (assignments){0} : all;
        debug_home home = debug_read_home(info, cuda_take_part(&list, cuda_take_fixed(&list, 2)));
        earlier = home.kind == DEBUG_REGISTER && home.name ? register_named(work, home.name) : NULL;
        earlier_past = debug_statement_at(work->function, high);
        if (!is_readable(work, home, size))
            add_assignment(&all, position_after(work, first), (debug_home){0}, NULL);
        // A parameter's entry starts with the function, before its register has been loaded.
        else if (earlier && earlier->writes == 1 && first <= work->first_instruction)
            add_assignment(&all, ts_index_of(&work->flow, earlier->last_write) + 1, home, earlier);
        else if (!follows_merging_move(work, first, earlier))
            add_assignment(&all, position_after(work, first), home, earlier);
    }
}

static void add_copy(ts_text *code, int64_t from, int64_t to, uint64_t size) {
    // A load that is wider than the store before it has to wait for that.
    const char *through = size <= 4 ? "%eax" : "%rax";
    for (int64_t at = 0; at < (int64_t)size; at += 8)
        ts_addf(code, "mov %1$ld(%%rbp), %2$s\nmov %2$s, %3$ld(%%rbp)\n", from + at, through,
                to + at);
}

static void add_copies(const analysis *work, assignments all, int64_t slot, uint64_t size) {
    TS_EACH (each, all) {
        ts_text *code = &work->function->copies[each->statement];
        debug_home source = each->source;
        if (source.kind == DEBUG_NUMBER)
            ts_addf(code, "movabs $%ld, %%rax\nmov %%rax, %ld(%%rbp)\n", source.number, slot);
        else if (source.name && special_register(source.name))
            ts_addf(code, "mov %s, %%eax\nmov %%rax, %ld(%%rbp)\n", special_register(source.name),
                    slot);
        else if (source.name)
            add_copy(code, slot_of(work, source.name) + offset_of(work, source), slot, size);
    }
}

static void add_reloads(const analysis *work, debug_run scope, int64_t slot, uint64_t size) {
    for (size_t index = scope.first; index < scope.past; index++)
        TS_EACH_MENTION (mention, &work->flow, index)
            if (mention->named == work->states[index].holder && !mention->is_written) {
                add_copy(&work->function->reloads[index], slot, slot_of(work, mention->named->name),
                         size);
                break;
            }
}

static void add_pointer(const analysis *work, assignments all, debug_variable *variable) {
    variable->pointer = debug_reserve(work->function, sizeof(uint64_t));
    const char *clear = ts_format("movq $0, %ld(%%rbp)\n", variable->pointer);
    ts_add(&work->function->prologue, clear);
    TS_EACH (each, all)
        ts_add(&work->function->copies[each->statement],
               each->source.kind ? ts_format("lea %ld(%%rbp), %%rax\nmov %%rax, %ld(%%rbp)\n",
                                             variable->slot, variable->pointer)
                                 : clear);
}

static void place_with_own_slot(analysis *work, assignments all, debug_run scope, uint64_t size,
                                debug_variable *variable) {
    variable->slot = debug_reserve(work->function, size > 8 ? 16 : 8);
    bool has_doubt = find_runs(work, all, scope, variable);
    add_copies(work, all, variable->slot, size);
    add_reloads(work, scope, variable->slot, size);
    if (has_doubt)
        add_pointer(work, all, variable);
}

static void place_in_register(analysis *work, debug_home home, debug_run scope,
                              debug_variable *variable) {
    assignments all = {0};
    const ts_register *named = register_named(work, home.name);
    for (const ts_mention *each = named ? named->mentions : NULL; each; each = each->next)
        if (each->is_written)
            add_assignment(&all, ts_index_of(&work->flow, each->statement) + 1, home, NULL);
    variable->slot = slot_of(work, home.name);
    variable->is_behind = home.kind == DEBUG_BEHIND;
    variable->addend = offset_of(work, home);
    if (all.count && find_runs(work, all, scope, variable))
        add_pointer(work, all, variable);
}

// How far into the local depot an instruction reaches through the stack pointer, or -1.
static int64_t depot_offset(const ts_mention *mention) {
    const ts_ptx_statement *statement = mention->statement;
    const ts_ptx_operand *operands = statement->operands.items;
    if (mention->is_address)
        return operands[mention->operand].number;
    if (ts_starts_with(operands->name ?: "", "%SP"))
        return -1;
    bool adds = ts_is_one_of(statement->name, "add or") && statement->operands.count == 3;
    return adds && operands[2].kind == TS_PTX_INTEGER ? operands[2].number : 0;
}

// It counts as assigned from the first use of any of its bytes, or of its address.
static void place_in_depot(analysis *work, debug_home home, debug_run scope, uint64_t size,
                           debug_variable *variable) {
    assignments all = {0};
    const char *const pointers[] = {"%SP", "%SPL"};
    for (size_t index = 0; index < TS_COUNT(pointers); index++) {
        const ts_register *named = register_named(work, pointers[index]);
        for (const ts_mention *each = named ? named->mentions : NULL; each; each = each->next)
            if ((uint64_t)(depot_offset(each) - home.number) < size)
                add_assignment(&all, ts_index_of(&work->flow, each->statement) + 1, home, NULL);
    }
    if (all.count)
        find_runs(work, all, scope, variable);
    else
        *TS_PUSH(ts_scratch, variable->runs) = scope;
}

// The register into which the prologue loads the whole parameter. The code reads only that.
static const char *register_of_parameter(const analysis *work, const char *name, uint64_t size) {
    const ts_register *parameter = ts_register_at(&work->flow, 0, &(ts_ptx_operand){.name = name});
    const ts_mention *use = parameter ? parameter->mentions : NULL;
    if (!use || use->next || !ts_equal(use->statement->name, "ld") ||
        ts_ptx_variable_size(parameter->variable) != size || parameter->variable->elements != 1)
        return NULL;
    size_t load = ts_index_of(&work->flow, use->statement);
    const ts_register *result = ts_only_result(&work->flow, load);
    return result && result->writes == 1 && load < work->body ? result->name : NULL;
}

static void place_in_memory(analysis *work, debug_home home, debug_run scope, uint64_t size,
                            debug_variable *variable) {
    const char *loaded = register_of_parameter(work, home.name, size);
    if (loaded) {
        place_in_register(work, (debug_home){DEBUG_REGISTER, loaded}, scope, variable);
        return;
    }
    variable->slot = slot_of(work, home.name) + offset_of(work, home);
    const translated_place *place = translate_place_of(
        work->function->unit->module, ts_ptx_find(work->flow.table->module, work->function->ptx,
                                                  work->first_instruction, home.name));
    // Where such memory begins is worked out as the function runs.
    if (place && place->alignment > 16) {
        *variable = (debug_variable){debug_reserve(work->function, sizeof(uint64_t)),
                                     .is_behind = true, .addend = offset_of(work, home)};
        ts_addf(&work->function->prologue,
                "lea %ld(%%rbp), %%rax\nand $-%lu, %%rax\nmov %%rax, %ld(%%rbp)\n",
                place->offset + (int64_t)place->alignment - 1, place->alignment, variable->slot);
    }
    if (ts_starts_with(home.name, "__local_depot"))
        place_in_depot(work, home, scope, size, variable);
    else
        *TS_PUSH(ts_scratch, variable->runs) = scope;
}

static void place_variable(analysis *work, ts_debug_node *node, debug_run scope) {
    debug_unit *unit = work->function->unit;
    cuda_attribute location = node->entry.location;
    uint64_t size = ts_debug_type(unit->info, node)->size;
    debug_variable *variable = TS_NEW(ts_scratch, debug_variable, 1);
    debug_home home = debug_read_home(unit->info, location.block);
    bool is_in_frame = home.name && slot_of(work, home.name);
    assignments all = {0};
    if (location.form == CUDA_NUMBER) {
        place_with_own_slot(work, read_list(work, location.number, size), scope, size, variable);
    } else if (home.kind == DEBUG_MEMORY) {
        if (!is_in_frame)
            return;
        place_in_memory(work, home, scope, size, variable);
    } else if (is_in_frame && (home.kind == DEBUG_BEHIND || is_readable(work, home, size))) {
        place_in_register(work, home, scope, variable);
    } else if (is_readable(work, home, size)) {
        add_assignment(&all, work->first_instruction, home, NULL);
        place_with_own_slot(work, all, scope, size, variable);
    }
    *ts_map_at(ts_scratch, &work->function->variables, (void *)&node, sizeof(void *)) = variable;
}

static void place_children(analysis *work, const ts_debug_node *parent, debug_run scope) {
    size_t first = debug_statement_at(work->function, parent->entry.low);
    size_t past = debug_statement_at(work->function, parent->entry.high);
    if (first <= past && past != SIZE_MAX)
        scope = (debug_run){first, past};
    for (ts_debug_node *node = parent->child; node; node = node->sibling)
        if (ts_is_debug_variable(node) && node->entry.location.form)
            place_variable(work, node, scope);
        else if (node->entry.tag == CUDA_TAG_BLOCK || node->entry.tag == CUDA_TAG_INLINED_CALL)
            place_children(work, node, scope);
}

void debug_place_variables(debug_function *function) {
    size_t count = function->ptx->statements.count;
    ts_register_table table = {&function->code->unit->ptx};
    analysis work = {function, ts_data_flow_of(&table, function->ptx), count, count, count};
    work.first_source = TS_NEW(ts_scratch, size_t, count);
    work.last_source = TS_NEW(ts_scratch, size_t, count);
    work.states = TS_NEW(ts_scratch, state, count);
    work.arriving = TS_NEW(ts_scratch, state, count);
    for (size_t index = 0; index < count; index++) {
        const translated_step *step = &function->code->steps[index];
        if (step->ptx->kind == TS_PTX_INSTRUCTION)
            work.first_instruction = TS_MIN(work.first_instruction, index);
        if (step->ptx->location.column || step->is_target)
            work.body = TS_MIN(work.body, index);
        TS_EACH (target, step->targets) {
            work.first_source[*target] = work.first_source[*target] ?: index + 1;
            work.last_source[*target] = index + 1;
        }
    }
    if (work.first_instruction < count)
        place_children(&work, function->node, (debug_run){0, count});
}

const debug_variable *debug_variable_of(debug_function *function, const ts_debug_node *node) {
    return *ts_map_at(ts_scratch, &function->variables, (void *)&node, sizeof(void *));
}
