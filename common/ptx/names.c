#include "ptx/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum { VARIABLE, RANGE, LABEL } name_kind;

// The parameters, and the module's variables, each have a scope outside the function's own.
static const uint32_t OUTERMOST = UINT32_MAX;

typedef struct ts_ptx_name {
    uint32_t scope;
    name_kind kind;
    const char *text;
    uint32_t length, statement;
    const ts_ptx_variable *variable;
} ts_ptx_name;

static int name_order(const void *a, const void *b) {
    const ts_ptx_name *left = a, *right = b;
    return TS_ORDER(left->scope, right->scope) ?: TS_ORDER(left->kind, right->kind) ?:
           TS_ORDER(left->length, right->length) ?: memcmp(left->text, right->text, left->length);
}

static void add_variables(ts_arena *arena, ts_ptx_names *names, ts_ptx_variables variables,
                          uint32_t scope, uint32_t statement) {
    TS_EACH (each, variables)
        *TS_PUSH(arena, *names) = (ts_ptx_name){
            scope, each->range ? RANGE : VARIABLE, each->name, strlen(each->name), statement, each};
}

void ptx_index_function(ts_arena *arena, ts_ptx_function *function) {
    add_variables(arena, &function->names, function->results, OUTERMOST, 0);
    add_variables(arena, &function->names, function->parameters, OUTERMOST, 0);
    TS_EACH (each, function->statements) {
        uint32_t index = each - function->statements.items;
        add_variables(arena, &function->names, each->variables, each->scope, index);
        if (each->kind == TS_PTX_LABEL)
            *TS_PUSH(arena, function->names) =
                (ts_ptx_name){each->scope, LABEL, each->name, strlen(each->name), index};
    }
    TS_SORT(function->names, name_order);
}

void ptx_index_module(ts_arena *arena, ts_ptx_module *module) {
    add_variables(arena, &module->names, module->variables, OUTERMOST, 0);
    TS_SORT(module->names, name_order);
}

static const ts_ptx_name *search(ts_ptx_names names, ts_ptx_name wanted) {
    return names.count ? bsearch(&wanted, names.items, names.count, sizeof wanted, name_order)
                       : NULL;
}

static const ts_ptx_variable *variable_in(ts_ptx_names names, uint32_t scope, size_t statement,
                                          const char *name) {
    uint32_t length = strlen(name);
    const ts_ptx_name *found = search(names, (ts_ptx_name){scope, VARIABLE, name, length});
    if (found && found->statement <= statement)
        return found->variable;
    // %r12 may be of %r<20> or of %r1<3>.
    uint64_t number = 0;
    for (uint64_t unit = 1; length > 1 && isdigit((uint8_t)name[length - 1]) && unit <= UINT32_MAX;
         unit *= 10) {
        number += unit * (name[--length] - '0');
        found = search(names, (ts_ptx_name){scope, RANGE, name, length});
        if (found && found->statement <= statement && number < found->variable->range)
            return found->variable;
    }
    return NULL;
}

static uint32_t scope_at(const ts_ptx_function *function, size_t statement) {
    return statement < function->statements.count ? function->statements.items[statement].scope : 0;
}

static uint32_t scope_around(const ts_ptx_function *function, uint32_t scope) {
    return scope ? function->scopes.items[scope] : OUTERMOST;
}

const ts_ptx_variable *ts_ptx_find(const ts_ptx_module *module, const ts_ptx_function *function,
                                   size_t statement, const char *name) {
    const ts_ptx_variable *found = NULL;
    if (function) {
        for (uint32_t scope = scope_at(function, statement); !found && scope != OUTERMOST;
             scope = scope_around(function, scope))
            found = variable_in(function->names, scope, statement, name);
        found = found ?: variable_in(function->names, OUTERMOST, statement, name);
    }
    return found ?: variable_in(module->names, OUTERMOST, statement, name);
}

const ts_ptx_statement *ts_ptx_find_label(const ts_ptx_function *function, size_t statement,
                                          const char *name) {
    for (uint32_t scope = scope_at(function, statement); scope != OUTERMOST;
         scope = scope_around(function, scope)) {
        const ts_ptx_name *found =
            search(function->names, (ts_ptx_name){scope, LABEL, name, strlen(name)});
        if (found)
            return &function->statements.items[found->statement];
    }
    return NULL;
}
