// Writes the variables of global and constant memory, with their first values, and their table.
#include "model/symbol_names.h"
#include "ptx/operands.h"
#include "tools/translate/debug.h"

#include <inttypes.h>

// A gap keeps an overrun from landing in the next variable unnoticed.
enum { GAP = 1024, GAP_OF_LITERALS = 64, PAGE = 4096 };

typedef struct {
    translation *module;
    const translated_place *place;
    ptx_lexer lexer;
    uint32_t size; // Of an element.
    uint64_t count;
    ts_text text;
} initialiser;

static const char *address_named(initialiser *job, const char *name, int64_t offset) {
    translated_unit *unit = (translated_unit *)job->place->unit;
    const ts_ptx_variable *variable = ts_ptx_find(&unit->ptx, NULL, SIZE_MAX, name);
    translated_place *place =
        variable ? translate_place_of(job->module, variable) : translate_function_named(unit, name);
    if (!place || (place->kind != PLACE_DATA && place->kind != PLACE_CODE)) {
        ptx_fail(&job->lexer, ts_format("%s has no address", ts_excerpt(name)));
        return "0";
    }
    place->is_address_taken = true;
    return ts_format("%s + %" PRId64, place->label ?: "0", offset);
}

// A name plus a number, either of them, or `generic(name)` plus a number.
static ts_ptx_operand take_value(initialiser *job) {
    ptx_lexer *lexer = &job->lexer;
    ts_ptx_operand value = {.text = lexer->begin};
    bool is_generic = ptx_is(lexer, "generic") && ptx_next_character(lexer) == '(';
    if (is_generic) {
        ptx_advance(lexer);
        ptx_expect(lexer, '(');
    }
    ptx_take_scalar(lexer, ts_scratch, &value);
    if (is_generic) {
        ptx_expect(lexer, ')');
        if (lexer->kind == '+' || lexer->kind == '-')
            value.number += (int64_t)ptx_take_constant(lexer);
    }
    return value;
}

static uint64_t bits_of(const initialiser *job, ts_ptx_operand value) {
    union {
        int64_t bits;
        double real;
        float single;
    } number = {value.number};
    bool is_float =
        ts_equal(job->place->variable->type, "f32") || ts_equal(job->place->variable->type, "f64");
    bool is_single = value.kind == TS_PTX_FLOAT && value.text[1] && (value.text[1] | ' ') == 'f';
    if (is_float && value.kind == TS_PTX_INTEGER)
        number.real = (double)value.number;
    if (is_float && is_single && job->size == 8)
        number.real = number.single;
    if (is_float && !is_single && job->size == 4)
        number.single = (float)number.real;
    return job->size >= 8 ? (uint64_t)number.bits : number.bits & ((1ULL << 8 * job->size) - 1);
}

static void take_element(initialiser *job) {
    ptx_lexer *lexer = &job->lexer;
    ts_ptx_operand value = take_value(job);
    job->count++;
    // An address at an odd place is written as eight bytes, each a mask applied to it.
    if (ptx_accept(lexer, '(')) {
        uint64_t mask = value.number;
        value = take_value(job);
        ptx_expect(lexer, ')');
        if (!value.name)
            ts_addf(&job->text, ".byte %" PRIu64 "\n",
                    mask ? (value.number & mask) >> __builtin_ctzll(mask) : 0);
        else if (mask == UINT8_MAX)
            ts_addf(&job->text, ".quad %s\n", address_named(job, value.name, value.number));
    } else if (value.name && job->size == 8) {
        ts_addf(&job->text, ".quad %s\n", address_named(job, value.name, value.number));
    } else if (value.name) {
        ptx_fail(lexer, "an address does not have 64 bits");
    } else {
        const char *directives[] = {"byte", "short", "long", "quad", "octa"};
        ts_addf(&job->text, ".%s %" PRIu64 "\n", directives[__builtin_ctz(job->size | 16)],
                bits_of(job, value));
    }
}

static ts_error write_variable(translation *module, translated_place *place, ts_text *zeroed) {
    const char *text = place->variable->initialiser ?: "";
    initialiser job = {module, place, ptx_open_lexer(text, strlen(text), 1),
                       ts_ptx_type_size(place->variable->type)};
    while (job.lexer.kind != PTX_END && job.size)
        if (!ptx_accept(&job.lexer, '{') && !ptx_accept(&job.lexer, '}') &&
            !ptx_accept(&job.lexer, ','))
            take_element(&job);
    if (job.lexer.error)
        return ts_explain(job.lexer.error, "In the value of %s: ", ts_excerpt(place->name));
    place->size = TS_MAX(place->size, job.count * job.size);
    // The runtime closes a managed variable's pages to the host, so they hold nothing else.
    uint64_t least_alignment = place->variable->is_managed ? PAGE : 16;
    ts_addf(job.count ? &module->data : zeroed,
            ".zero %d\n.balign %" PRIu64 "\n%s:\n%s.zero %" PRIu64 "\n.balign %" PRIu64 "\n",
            *place->name == '$' ? GAP_OF_LITERALS : GAP, TS_MAX(place->alignment, least_alignment),
            place->label, ts_string(&job.text), place->size - job.count * job.size + 1,
            least_alignment);
    return NULL;
}

// Without a symbol at its address, GDB takes a variable for code, and warns of an internal error.
static void write_symbol(translation *module, const translated_place *place, size_t number) {
    ts_addf(&module->data, ".set %1$s, %2$s\n.type %1$s, @object\n.size %1$s, %3$" PRIu64 "\n",
            translate_quoted(ts_format("%s" TS_TRANSLATED_VARIABLE "%zu", place->name, number)),
            place->label, place->size);
}

// They have a section of their own, so that no wild store beside one meets the module's tables.
ts_error translate_write_variables(translation *module) {
    ts_text zeroed = {0};
    ts_add(&module->data, ".section .data.variables, \"aw\"\n");
    TS_EACH (place, module->variables)
        if ((*place)->kind == PLACE_DATA)
            TS_TRY(write_variable(module, *place, &zeroed));
    ts_addf(&module->data, ".zero %1$d\n.bss\n%2$s.zero %1$d\n.data\n", GAP, ts_string(&zeroed));
    return NULL;
}

static ts_variable_space space_of(const translated_place *place) {
    return place->kind != PLACE_DATA                   ? TS_IN_SHARED
           : place->variable->is_managed               ? TS_IN_MANAGED
           : ts_equal(place->variable->space, "const") ? TS_IN_CONSTANT
                                                       : TS_IN_GLOBAL;
}

static size_t list(translation *module, int kind) {
    size_t count = 0;
    TS_EACH (each, module->variables) {
        const translated_place *place = *each;
        if ((int)place->kind != kind)
            continue;
        count++;
        if (kind == PLACE_DATA && module->has_lines && *place->name != '$')
            write_symbol(module, place, count);
        ts_addf(&module->read_only, "%s_name: .string %s\n", place->label,
                translate_quoted(place->name));
        ts_addf(
            &module->data,
            "%1$s_entry: .quad %1$s_name\n%1$s_address: .quad %2$s, %3$" PRIu64 ", %4$d, %5$s\n",
            place->label, kind == PLACE_DATA ? place->label : ts_format("%" PRId64, place->offset),
            place->size, space_of(place), debug_shape_of(module, place));
    }
    return count;
}

void translate_list_variables(translation *module) {
    ts_add(&module->data, ".balign 8\n.Lvariables:\n");
    size_t count = list(module, PLACE_DATA) + list(module, PLACE_DYNAMIC_SHARED);
    ts_addf(&module->data, ".set .Lvariable_count, %zu\n", count);
    list(module, PLACE_SHARED);
}
