// ptxas copies the sections byte for byte, but for the symbols in them. Gates move what those
// stand for, so each must become a symbol again:
//
//   A label             has a relocation to its function, and is found by the code that follows it.
//   A global variable   has a relocation to itself.
//   A shared variable   has become its offset. The entry gives its linkage name.
//   A parameter         has become its offset in the constant bank.
//   The local depot     has become DW_OP_fbreg, filled up with DW_OP_nop.
//   A location list     has become its offset. ptxas crashes unless that names the section.
#include "ptx/embedded_dwarf.h"

#include "code/debug_entries.h"
#include "code/elf.h"
#include "code/kernels.h"
#include "code/relocations.h"

#include <stdlib.h>

enum { OP_ADDRESS = 0x03, OP_FRAME = 0x91, OP_NOTHING = 0x96, OPERATION_SIZE = 9 };
enum { PARAMETER_CLASS = 7, BYTES_IN_A_LINE = 32, LONGEST_PREFIX = 64 };

typedef struct {
    const char *name;
    uint64_t address;
    size_t order;
} label;

typedef struct {
    const ts_ptx_function *function;
    const cuda_kernel *kernel;
    const char *begin, *end, *depot;
    TS_LIST(label) labels; // By address.
} function_symbols;

typedef struct {
    const ts_debug_cubin *cubin;
    ts_map functions; // By name.
    ts_map by_address;
    // Of the section at hand.
    cuda_relocated section;
    const char **symbols; // By offset.
} rebuilder;

static function_symbols **function_named(rebuilder *state, const char *name) {
    return (function_symbols **)ts_map_at(ts_scratch, &state->functions, name, strlen(name));
}

static function_symbols **function_at(rebuilder *state, uint64_t address) {
    return (function_symbols **)ts_map_at(ts_scratch, &state->by_address, &address, sizeof address);
}

// Of those at one address the last comes first, as every register that they guard is set by then.
static int label_order(const void *a, const void *b) {
    const label *first = a, *second = b;
    return TS_ORDER(first->address, second->address) ?: TS_ORDER(second->order, first->order);
}

static function_symbols *list_symbols(const rebuilder *state, const ts_ptx_function *function) {
    function_symbols *own = TS_NEW(ts_scratch, function_symbols, 1);
    own->function = function;
    uint64_t next = UINT64_MAX;
    for (size_t index = function->statements.count; index--;) {
        const ts_ptx_statement *each = &function->statements.items[index];
        TS_EACH (variable, each->variables)
            if (ts_starts_with(variable->name, "__local_depot"))
                own->depot = variable->name;
        if (each->kind == TS_PTX_INSTRUCTION)
            next = state->cubin->address_of_line[each->line] ?: next;
        if (each->kind != TS_PTX_LABEL)
            continue;
        if (ts_starts_with(each->name, "$L__func_begin"))
            own->begin = each->name;
        else if (ts_starts_with(each->name, "$L__func_end"))
            own->end = each->name;
        else if (ts_starts_with(each->name, "$L__tmp"))
            *TS_PUSH(ts_scratch, own->labels) = (label){each->name, next, index};
    }
    TS_SORT(own->labels, label_order);
    return own;
}

static const char *label_for(const function_symbols *own, const cuda_relocation *relocation) {
    if (!relocation->addend)
        return own->begin;
    if (relocation->addend == relocation->symbol_size)
        return own->end;
    size_t low = TS_COUNT_LEADING(each, own->labels, each->address < relocation->address);
    return low < own->labels.count ? own->labels.items[low].name : NULL;
}

static bool name_relocations(rebuilder *state) {
    TS_EACH (each, state->section.relocations) {
        function_symbols *own = each->is_code ? *function_named(state, each->symbol) : NULL;
        if (own && !each->addend)
            *function_at(state, each->address) = own;
        const char *name = own                             ? label_for(own, each)
                           : each->is_code || each->addend ? NULL
                                                           : each->symbol;
        if (!name)
            return false;
        state->symbols[each->offset] = name;
    }
    return true;
}

static const char *parameter_at(const function_symbols *own, uint64_t offset) {
    const cuda_kernel *kernel = own ? own->kernel : NULL;
    if (!kernel || kernel->parameters.count != own->function->parameters.count)
        return NULL;
    for (size_t index = 0; index < kernel->parameters.count; index++)
        if (kernel->parameter_base + kernel->parameters.items[index].offset == offset)
            return own->function->parameters.items[index].name;
    return NULL;
}

// `entry` is NULL in a location list.
static bool name_location(rebuilder *state, cuda_reader expression, const cuda_debug_entry *entry,
                          const function_symbols *own) {
    uint8_t *start = (uint8_t *)expression.at;
    uint32_t operation = cuda_take_fixed(&expression, 1);
    uint64_t operand = cuda_take_fixed(&expression, 8);
    if (operation != OP_ADDRESS && operation != OP_FRAME)
        return true;
    if (expression.failed)
        return false;
    const char **symbol = &state->symbols[start + 1 - state->section.bytes.bytes];
    if (*symbol || !entry)
        return *symbol;
    if (operation == OP_ADDRESS)
        *symbol =
            entry->address_class == PARAMETER_CLASS ? parameter_at(own, operand) : entry->symbol;
    else if (own && start[OPERATION_SIZE - 1] == OP_NOTHING)
        *symbol = own->depot;
    *start = OP_ADDRESS;
    return *symbol;
}

// The attribute ends with the shortest start of the entry from which it can be read.
static bool name_list(rebuilder *state, cuda_debug_unit *unit, const uint8_t *entry) {
    for (size_t size = 1 + sizeof(uint32_t);
         size <= TS_MIN(LONGEST_PREFIX, (size_t)(unit->body.at - entry)); size++) {
        cuda_attribute list =
            cuda_take_debug_entry(unit, &(cuda_reader){entry, entry + size}).location;
        if (list.form == CUDA_NUMBER) {
            state->symbols[entry + size - sizeof(uint32_t) - state->section.bytes.bytes] =
                list.number ? ts_format(".debug_loc+%u", (uint32_t)list.number) : ".debug_loc";
            return true;
        }
    }
    return false;
}

static bool name_in_entries(rebuilder *state) {
    cuda_reader all = cuda_read_section(state->section.bytes);
    cuda_debug_unit unit;
    // A linker would have added a second unit, whose offsets into other sections are not 0.
    if (!all.at ||
        !cuda_take_debug_unit(ts_scratch, state->section.bytes,
                              cuda_bytes_named(state->cubin->elf, ".debug_abbrev"), &all, &unit) ||
        cuda_has_more(&all))
        return false;
    TS_LIST(const function_symbols *) outer = {0};
    const function_symbols *own = NULL;
    while (cuda_has_more(&unit.body)) {
        const uint8_t *start = unit.body.at;
        cuda_debug_entry entry = cuda_take_debug_entry(&unit, &unit.body);
        if (!entry.tag && outer.count)
            own = outer.items[--outer.count];
        if (entry.has_ranges)
            return false;
        bool is_member = entry.tag == CUDA_TAG_MEMBER || entry.tag == CUDA_TAG_BASE_CLASS;
        if (!is_member && entry.location.form != CUDA_ABSENT &&
            !(entry.location.form == CUDA_BLOCK
                  ? name_location(state, entry.location.block, &entry, own)
                  : name_list(state, &unit, start)))
            return false;
        if (entry.has_children)
            *TS_PUSH(ts_scratch, outer) = own;
        if (entry.has_children && entry.tag == CUDA_TAG_FUNCTION)
            own = *function_at(state, entry.low);
    }
    return !unit.body.failed;
}

static bool name_in_lists(rebuilder *state) {
    cuda_reader lists = cuda_read_section(state->section.bytes);
    while (cuda_has_more(&lists)) {
        uint64_t low = cuda_take_fixed(&lists, 8), high = cuda_take_fixed(&lists, 8);
        if ((low || high) &&
            !name_location(state, cuda_take_part(&lists, cuda_take_fixed(&lists, 2)), NULL, NULL))
            return false;
    }
    return !lists.failed;
}

static void print_section(const rebuilder *state, const char *name, ts_text *text) {
    cuda_section section = state->section.bytes;
    ts_addf(text, ".section %s\n{", name);
    for (size_t offset = 0, in_line = 0; offset < section.size;) {
        if (state->symbols[offset]) {
            int bits = *state->symbols[offset] == '.' ? 32 : 64;
            ts_addf(text, "\n.b%d %s", bits, state->symbols[offset]);
            offset += bits / 8;
            in_line = 0;
            continue;
        }
        ts_add(text, in_line++ % BYTES_IN_A_LINE ? "," : "\n.b8 ");
        ts_add_unsigned(text, section.bytes[offset++]);
    }
    ts_add(text, "\n}\n");
}

ts_error ts_add_debug_sections(const ts_debug_cubin *cubin, ts_strings names, ts_text *text) {
    rebuilder state = {cubin};
    TS_EACH (function, cubin->module->functions)
        if (function->has_body)
            *function_named(&state, function->name) = list_symbols(&state, function);
    cuda_kernels kernels;
    cuda_read_kernels(ts_scratch, cubin->bytes, &kernels);
    TS_EACH (kernel, kernels)
        if (*function_named(&state, kernel->symbol))
            (*function_named(&state, kernel->symbol))->kernel = kernel;
    TS_EACH (name, names) {
        state.section = cuda_relocate(cubin->elf, *name);
        state.symbols = TS_NEW(ts_scratch, const char *, state.section.bytes.size + 1);
        if (state.section.is_damaged || !name_relocations(&state) ||
            (ts_equal(*name, ".debug_info") && !name_in_entries(&state)) ||
            (ts_equal(*name, ".debug_loc") && !name_in_lists(&state)))
            return ts_errorf("Its section %s cannot be turned back into PTX.", ts_excerpt(*name));
        print_section(&state, *name, text);
    }
    return NULL;
}
