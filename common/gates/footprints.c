#include "gates/footprints.h"

#include "gates/data_flow.h"

#include <stdlib.h>
#include <string.h>

enum {
    WRITES = 1U << TS_GATE_WRITE,
    READS = 1U << TS_GATE_READ,
    MOST_SHARED_BYTES = 256 << 10,
    MATRIX_ROW_BYTES = 16,
};

ts_ptx_space ts_space_named(const char *name) {
    if (ts_equal(name, "global"))
        return TS_IN_GLOBAL;
    if (ts_equal(name, "shared::cluster"))
        return TS_IN_CLUSTER;
    if (ts_is_one_of(name, "shared shared::cta"))
        return TS_IN_SHARED;
    return ts_is_one_of(name, "local const param param::entry param::func") ? TS_IN_PRIVATE
                                                                            : TS_IN_GENERIC;
}

// The state spaces come in the order of the addresses.
static ts_ptx_space space_of(const ts_ptx_statement *instruction, size_t index) {
    TS_EACH (modifier, instruction->modifiers) {
        ts_ptx_space space = ts_space_named(*modifier);
        if (space != TS_IN_GENERIC && !index--)
            return space;
    }
    return TS_IN_GENERIC;
}

static const char *modifier_among(const ts_ptx_statement *instruction, const char *words) {
    TS_EACH (modifier, instruction->modifiers)
        if (ts_is_one_of(*modifier, words))
            return *modifier;
    return NULL;
}

static const char *type_of(const ts_ptx_statement *instruction) {
    TS_EACH (modifier, instruction->modifiers)
        if (ts_ptx_type_size(*modifier))
            return *modifier;
    return "";
}

// Of "v4" or "x2". It is 1 without such a modifier.
static uint32_t count_among(const ts_ptx_statement *instruction, const char *words) {
    const char *modifier = modifier_among(instruction, words);
    return modifier ? modifier[1] - '0' : 1;
}

static const ts_ptx_operand *operand_at(const ts_ptx_statement *instruction, size_t index) {
    return index < instruction->operands.count ? &instruction->operands.items[index] : NULL;
}

// The address is an operand's index, and the space an index among the instruction's.
static ts_footprint *add(ts_footprints *all, const ts_ptx_statement *instruction,
                         const char *operation, int effect, size_t address, size_t space) {
    ts_footprint *added = &all->items[all->count++];
    *added = (ts_footprint){
        {{.operation = operation, .effect = effect}, .space = space_of(instruction, space)},
        .address = operand_at(instruction, address)};
    return added;
}

static ts_footprint *add_typed(ts_footprints *all, const ts_ptx_statement *instruction,
                               const char *operation, int effect, size_t address) {
    ts_footprint *added = add(all, instruction, operation, effect, address, 0);
    ts_access_detail *detail = &added->detail;
    uint32_t count = count_among(instruction, "v2 v4 v8");
    detail->access.type = type_of(instruction);
    detail->element_size = ts_ptx_type_size(detail->access.type);
    detail->access.size = (uint64_t)count * detail->element_size;
    if (effect != TS_ACCESS_READ) {
        detail->element_count = count;
        added->data[0] = operand_at(instruction, address + 1);
    }
    return added;
}

static void add_atomic(ts_footprints *all, const ts_ptx_statement *instruction) {
    bool gives_result = ts_equal(instruction->name, "atom");
    const char *arithmetic = modifier_among(instruction, "and or xor cas exch add inc dec min max");
    const char *operation =
        ts_format("%s%s.%s", instruction->name, ts_ptx_has(instruction, "async") ? ".async" : "",
                  arithmetic ? arithmetic : "?");
    if (gives_result)
        add_typed(all, instruction, operation, TS_ACCESS_READ, 1);
    ts_footprint *write = add_typed(all, instruction, operation, TS_ACCESS_ATOMIC, gives_result);
    write->detail.access.arithmetic = arithmetic;
    if (ts_equal(arithmetic, "cas")) {
        write->data[1] = operand_at(instruction, 3);
        write->detail.element_count = 2;
    }
}

static void add_tensor_copy(ts_footprints *all, const ts_ptx_statement *instruction,
                            const char *operation) {
    bool is_load = space_of(instruction, 0) != TS_IN_GLOBAL;
    ts_footprint *shared = is_load ? add(all, instruction, operation, TS_ACCESS_UNKNOWN, 0, 0)
                                   : add(all, instruction, operation, TS_ACCESS_READ, 1, 1);
    shared->detail.access.size = MOST_SHARED_BYTES;
    shared->detail.access.is_approximate = true;
    all->blind |= is_load ? READS : WRITES;
}

static void add_copy(ts_footprints *all, const ts_ptx_statement *instruction) {
    bool is_bulk = ts_ptx_has(instruction, "bulk"), reduces = ts_ptx_has(instruction, "reduce");
    bool is_tensor = ts_ptx_has(instruction, "tensor");
    const char *operation = ts_format("cp%s.async%s%s", reduces ? ".reduce" : "",
                                      is_bulk ? ".bulk" : "", is_tensor ? ".tensor" : "");
    if (ts_ptx_has(instruction, "multicast::cluster"))
        all->blind |= WRITES;
    if (is_tensor) {
        add_tensor_copy(all, instruction, operation);
        return;
    }
    bool is_masked = ts_ptx_has(instruction, "cp_mask");
    ts_footprint *read = add(all, instruction, operation, TS_ACCESS_READ, 1, 1);
    ts_footprint *write = add(all, instruction, operation,
                              reduces || is_masked ? TS_ACCESS_UNKNOWN : TS_ACCESS_COPY, 0, 0);
    write->detail.access.is_approximate = is_masked;
    write->source = read->address;
    write->detail.source_space = read->detail.space;
    read->count = write->count = operand_at(instruction, 2);
    read->scale = write->scale = 1;
    if (!is_bulk && instruction->operands.count > 3U + ts_ptx_has(instruction, "L2::cache_hint"))
        read->taken = write->taken = operand_at(instruction, 3);
}

static void add_matrix_rows(ts_footprints *all, const ts_ptx_statement *instruction) {
    bool is_load = ts_equal(instruction->name, "ldmatrix");
    ts_footprint *rows = add(all, instruction, instruction->name,
                             is_load ? TS_ACCESS_READ : TS_ACCESS_UNKNOWN, is_load, 0);
    rows->detail.access.size = MATRIX_ROW_BYTES;
    rows->lanes =
        count_among(instruction, "x1 x2 x4") * (ts_ptx_has(instruction, "m16n16") ? 16 : 8);
}

// The bounds of the whole matrix, which any thread of the warp may touch.
static void add_strided_matrix(ts_footprints *all, const ts_ptx_statement *instruction) {
    uint32_t m = 0, n = 0, k = 0;
    TS_EACH (modifier, instruction->modifiers) {
        char *at = (char *)*modifier;
        if (*at == 'm' && (m = strtoul(at + 1, &at, 10)) && *at == 'n' &&
            (n = strtoul(at + 1, &at, 10)) && *at == 'k' && (k = strtoul(at + 1, &at, 10)))
            break;
    }
    uint32_t rows = ts_ptx_has(instruction, "b") ? k : m;
    uint32_t columns = ts_ptx_has(instruction, "a") ? k : n;
    bool is_by_rows = ts_ptx_has(instruction, "row"), is_load = ts_ptx_has(instruction, "load");
    uint32_t runs = is_by_rows ? rows : columns, run = is_by_rows ? columns : rows;
    uint32_t size = TS_MAX(ts_ptx_type_size(type_of(instruction)), 1);

    ts_footprint *matrix = add(all, instruction, is_load ? "wmma.load" : "wmma.store",
                               is_load ? TS_ACCESS_READ : TS_ACCESS_UNKNOWN, is_load, 0);
    matrix->detail.access.is_approximate = true;
    matrix->count = k ? operand_at(instruction, 2) : NULL;
    matrix->scale = (runs - 1) * size;
    matrix->detail.access.size = (uint64_t)run * size * (matrix->count ? 1 : runs);
}

static size_t first_address(const ts_ptx_statement *instruction) {
    size_t index = 0;
    while (index < instruction->operands.count &&
           instruction->operands.items[index].kind != TS_PTX_ADDRESS &&
           instruction->operands.items[index].kind != TS_PTX_ELEMENT)
        index++;
    return index;
}

static void add_barrier_object(ts_footprints *all, const ts_ptx_statement *instruction) {
    bool only_reads = modifier_among(instruction, "test_wait try_wait");
    add(all, instruction, "mbarrier", only_reads ? TS_ACCESS_READ : TS_ACCESS_UNKNOWN,
        first_address(instruction), 0)
        ->detail.access.size = sizeof(uint64_t);
}

static void add_zeroing(ts_footprints *all, const ts_ptx_statement *instruction) {
    ts_footprint *zeros = add(all, instruction, "st.bulk", TS_ACCESS_COPY, 0, 0);
    zeros->count = operand_at(instruction, 1);
    zeros->scale = 1;
}

// Of an instruction that is none of the above.
static uint32_t unseen_by(const ts_ptx_statement *instruction) {
    const char *name = instruction->name;
    if (ts_is_one_of(name, "prefetch prefetchu applypriority createpolicy fence txq suq") ||
        ts_ptx_has(instruction, "prefetch"))
        return 0;
    if (ts_equal(name, "tcgen05") && modifier_among(instruction, "ld st shift"))
        return 0;
    if (ts_is_one_of(name, "tex tld4 suld") || modifier_among(instruction, "mma cp"))
        return READS;
    return ts_is_one_of(name, "sust sured") ? WRITES : READS | WRITES;
}

static void add_all(ts_footprints *all, const ts_ptx_statement *instruction) {
    const char *name = instruction->name;
    if (ts_equal(name, "ld") || ts_equal(name, "ldu"))
        add_typed(all, instruction, name, TS_ACCESS_READ, 1);
    else if (ts_equal(name, "st") && ts_ptx_has(instruction, "bulk"))
        add_zeroing(all, instruction);
    else if (ts_equal(name, "st"))
        add_typed(all, instruction, ts_ptx_has(instruction, "async") ? "st.async" : name,
                  TS_ACCESS_STORE, 0);
    else if (ts_is_one_of(name, "atom red"))
        add_atomic(all, instruction);
    else if (ts_equal(name, "mbarrier") || ts_ptx_has(instruction, "mbarrier"))
        add_barrier_object(all, instruction);
    else if (ts_equal(name, "cp") && !ts_ptx_has(instruction, "prefetch"))
        add_copy(all, instruction);
    else if (ts_is_one_of(name, "ldmatrix stmatrix"))
        add_matrix_rows(all, instruction);
    else if (ts_equal(name, "wmma"))
        add_strided_matrix(all, instruction);
    else
        all->blind = unseen_by(instruction);
}

ts_footprints ts_footprints_of(const ts_ptx_statement *instruction) {
    ts_footprints all = {0};
    if (first_address(instruction) < instruction->operands.count)
        add_all(&all, instruction);
    else if (ts_ptx_has(instruction, "mma_async"))
        all.blind = READS;
    return all;
}
