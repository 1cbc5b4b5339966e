// Links the units: each name of a function or a variable comes to mean one place.
#include "model/names.h"
#include "tools/translate/translation.h"

#include <string.h>

static void **by_name(ts_map *map, const char *name) {
    return ts_map_at(ts_scratch, map, name, strlen(name));
}

static void **by_declaration(translation *module, const ts_ptx_variable *variable) {
    return ts_map_at(ts_scratch, &module->places, (const void *)&variable,
                     sizeof(const ts_ptx_variable *));
}

translated_place *translate_place_of(translation *module, const ts_ptx_variable *variable) {
    return *by_declaration(module, variable);
}

translated_place *translate_function_named(translated_unit *unit, const char *name) {
    return *by_name(&unit->functions, name);
}

const translated_file *translate_file(translated_unit *unit, uint32_t number) {
    return *ts_map_at(ts_scratch, &unit->files, &number, sizeof number);
}

const char *translate_quoted(const char *string) {
    ts_text text = {0};
    for (const uint8_t *at = (const uint8_t *)string; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            ts_addf(&text, "\\%03o", *at);
        else
            ts_add_bytes(&text, (const char *)at, 1);
    return ts_format("\"%s\"", ts_string(&text));
}

static translated_place *add_place(translation *module, const translated_unit *unit,
                                   const ts_ptx_variable *variable) {
    translated_place *place = TS_NEW(ts_scratch, translated_place, 1);
    *place = (translated_place){
        .name = variable->name,
        .size = ts_ptx_variable_size(variable),
        .alignment =
            variable->alignment
                ?: (uint64_t)(ts_ptx_type_size(variable->type) ?: 1) * (variable->vector ?: 1),
        .variable = variable,
        .unit = unit,
    };
    if (ts_equal(variable->space, "shared")) {
        place->kind = variable->elements ? PLACE_SHARED : PLACE_DYNAMIC_SHARED;
    } else if (ts_equal(variable->space, "global") || ts_equal(variable->space, "const")) {
        place->kind = PLACE_DATA;
    }
    if (place->kind != PLACE_FRAME) {
        place->label = ts_format(".Lvariable%zu", module->variables.count);
        *TS_PUSH(ts_scratch, module->variables) = place;
    }
    return *by_declaration(module, variable) = place;
}

static void add_places(translation *module, const translated_unit *unit, ts_ptx_variables list) {
    TS_EACH (variable, list)
        if (!ts_equal(variable->space, "reg"))
            add_place(module, unit, variable);
}

static translated_place *add_function(translation *module, translated_unit *unit,
                                      const ts_ptx_function *ptx) {
    translated_function *function = TS_NEW(ts_scratch, translated_function, 1);
    uint32_t number = module->functions.count;
    *function = (translated_function){
        .ptx = ptx,
        .unit = unit,
        .place = {PLACE_CODE, ptx->name, ts_format(".Lfunction%u", number), .function = function},
        .end_label = ts_format(".Lend%u", number),
        .number = number,
    };
    *TS_PUSH(ts_scratch, module->functions) = function;
    add_places(module, unit, ptx->results);
    add_places(module, unit, ptx->parameters);
    TS_EACH (statement, ptx->statements) {
        add_places(module, unit, statement->variables);
        function->has_locations |= statement->location.line != 0;
    }
    return &function->place;
}

static bool is_only_declared(const ts_ptx_variable *variable) {
    return variable->is_extern && (variable->elements || !ts_equal(variable->space, "shared"));
}

// Of several weak definitions the first counts.
static void add_definitions(translation *module, translated_unit *unit, ts_map *exported) {
    TS_EACH (variable, unit->ptx.variables) {
        if (is_only_declared(variable) || ts_equal(variable->space, "reg"))
            continue;
        void **known = variable->is_exported ? by_name(exported, variable->name) : &(void *){0};
        *known = *known ?: add_place(module, unit, variable);
        *by_declaration(module, variable) = *known;
    }
    TS_EACH (ptx, unit->ptx.functions) {
        if (!ptx->has_body)
            continue;
        const char *words = unit->ptx.text + ptx->begin;
        bool is_exported = ts_starts_with(words, ".visible") || ts_starts_with(words, ".weak");
        void **known = is_exported ? by_name(exported, ptx->name) : &(void *){0};
        *known = *known ?: add_function(module, unit, ptx);
        *by_name(&unit->functions, ptx->name) = *known;
    }
}

static void add_references(translation *module, translated_unit *unit, ts_map *exported) {
    TS_EACH (variable, unit->ptx.variables)
        if (is_only_declared(variable))
            *by_declaration(module, variable) = *by_name(exported, variable->name);
    TS_EACH (ptx, unit->ptx.functions) {
        void **place = by_name(&unit->functions, ptx->name);
        *place = *place ?: *by_name(exported, ptx->name) ?:
                 ts_copy(ts_scratch, &(translated_place){PLACE_CODE, ptx->name},
                         sizeof(translated_place));
    }
}

static void add_files(translation *module, translated_unit *unit, ts_map *by_path) {
    TS_EACH (file, unit->ptx.files) {
        void **known = by_name(by_path, file->path);
        if (!*known) {
            translated_file *added = *known = TS_NEW(ts_scratch, translated_file, 1);
            *TS_PUSH(ts_scratch, module->files) = added;
            ts_nearness nearness = ts_nearness_to_user(&(ts_frame){.file = file->path, .line = 1});
            *added =
                (translated_file){file->path, module->files.count, nearness == TS_PRIMITIVE_LINE};
            if (module->sources && ts_starts_with(file->path, ts_format("%s/", module->sources)))
                added->path += strlen(module->sources) + 1;
        }
        *ts_map_at(ts_scratch, &unit->files, &file->number, sizeof file->number) = *known;
    }
}

void translate_link(translation *module) {
    ts_map exported = {0}, files = {0};
    TS_EACH (unit, module->units) {
        add_definitions(module, unit, &exported);
        add_files(module, unit, &files);
    }
    TS_EACH (unit, module->units)
        add_references(module, unit, &exported);
}
