#include "expr/ptx_memory.h"

#include <string.h>

const char *ts_ptx_read_register(ts_ptx_code *code, const ts_ptx_home *home, uint64_t size) {
    const ts_ptx_variable *declared = home->declaration;
    if (declared && ts_equal(declared->type, "pred"))
        return ts_ptx_flag(code, home->name);
    uint32_t bytes = declared ? ts_ptx_type_size(declared->type) : sizeof(uint32_t);
    if (bytes < TS_MAX(size, 2) || bytes > 8 || (declared && declared->vector))
        return ts_ptx_fail(code);
    // Only a move takes a register of any type.
    ts_ptx_width width = bytes == 2 ? TS_PTX_HALF : bytes == 4 ? TS_PTX_WORD : TS_PTX_WIDE;
    const char *bits = ts_ptx_compute(code, width, "mov.b%u %s", 8 * bytes, home->name);
    return bytes == 8 ? bits : ts_wide(code, "cvt.u64.u%u %s", 8 * bytes, bits);
}

static const char *start_of(ts_ptx_code *code, const ts_ptx_home *home) {
    return ts_wide(code, "add.s64 %s, %lu", ts_wide(code, "mov.u64 %s", home->name), home->number);
}

// What the debugger gives for the other spaces is not what the kernel can compute.
const char *ts_ptx_address_of(ts_ptx_code *code, const ts_ptx_home *home) {
    if (ts_equal(home->declaration->space, "global"))
        return ts_wide(code, "cvta.global.u64 %s", start_of(code, home));
    if (ts_equal(home->declaration->space, "shared")) // In a cluster, the tile's rank lies above.
        return ts_wide(code, "and.b64 %s, %d", start_of(code, home), TS_WINDOW - 1);
    return ts_ptx_fail(code);
}

// The bytes that hold a bit-field are a type with no name, and need not be aligned.
static uint32_t unit_of(const ts_type *type) {
    return type->name && type->size > 1 && !(type->size & (type->size - 1)) ? type->size : 1;
}

// In pieces of `unit` bytes. A thread in which the guard is false gets any value.
static const char *load(ts_ptx_code *code, const char *guard, const char *space, const char *base,
                        uint64_t offset, uint32_t size, uint32_t unit) {
    // A volatile load would change where the function's divergent lanes rejoin.
    const char *opcode = ts_format("ld%s%s", *space ? "." : "", space);
    const char *bits = NULL;
    for (uint32_t done = 0; done < size; done += unit) {
        const char *piece = ts_ptx_constant(code, 0);
        ts_addf(&code->body, "%s%s %s.u%u %s, [%s+%lu];\n", guard ? "@" : "", guard ?: "", opcode,
                8 * unit, piece, base, offset + done);
        bits =
            bits ? ts_wide(code, "bfi.b64 %s, %s, %u, %u", piece, bits, 8 * done, 8 * unit) : piece;
    }
    return bits;
}

static const char *is_aligned(ts_ptx_code *code, const char *address, uint32_t unit) {
    if (unit == 1)
        return NULL;
    return ts_predicate(code, "setp.eq.b64 %s, 0",
                        ts_wide(code, "and.b64 %s, %u", address, unit - 1));
}

static uint64_t declared_size(const ts_ptx_variable *declared) {
    return declared->elements * TS_MAX(declared->vector, 1) * ts_ptx_type_size(declared->type);
}

ts_ptx_value ts_ptx_read_part(ts_ptx_code *code, const ts_gate_place *place, ts_ptx_part part,
                              const ts_type *type) {
    const ts_ptx_home *home = part.home;
    const ts_ptx_variable *declared = home->declaration;
    uint64_t whole = declared_size(declared), size = type->size;
    uint64_t room = TS_MIN(part.size, whole - TS_MIN(home->number, whole));
    bool is_dynamic = !declared->elements && ts_equal(declared->space, "shared") && !home->number;
    uint32_t unit = unit_of(type);
    if (!part.moved.bits && size <= room && part.offset <= room - size &&
        home->number + part.offset <= INT32_MAX - size) {
        uint64_t offset = home->number + part.offset;
        uint32_t alignment = declared->alignment ?: ts_ptx_type_size(declared->type);
        return (ts_ptx_value){load(code, NULL, declared->space, home->name, offset, size,
                                   alignment < unit || offset & (unit - 1) ? 1 : unit)};
    }
    // Taking the address of a function's parameter would move it.
    if ((!room && !is_dynamic) ||
        (ts_equal(declared->space, "param") && !place->function->is_kernel))
        return (ts_ptx_value){ts_ptx_fail(code)};
    const char *limit =
        is_dynamic ? ts_wide(code, "cvt.u64.u32 %s", ts_word(code, "mov.u32 %%dynamic_smem_size"))
                   : ts_ptx_constant(code, room);
    const char *offset = ts_ptx_constant(code, part.offset);
    if (part.moved.bits)
        offset = ts_wide(code, "add.s64 %s, %s", offset, part.moved.bits);
    const char *begins = ts_predicate(code, "setp.lt.u64 %s, %s", offset, limit);
    const char *ends = ts_predicate(code, "setp.le.u64 %s, %s",
                                    ts_wide(code, "add.s64 %s, %lu", offset, size), limit);
    const char *address = ts_wide(code, "add.s64 %s, %s", start_of(code, home), offset);
    const char *is_inside = ts_ptx_both(code, begins, ends);
    ts_ptx_value value = {.known = part.moved.known};
    ts_ptx_require(code, &value, ts_ptx_both(code, is_inside, is_aligned(code, address, unit)),
                   "outside the array");
    value.bits = load(code, value.known, declared->space, address, 0, size, unit);
    return value;
}

static const char *is_allocated(ts_ptx_code *code, const char *address, uint32_t size) {
    const char *answer = ts_word(code, "mov.b32 0");
    ts_addf(&code->body,
            "{\n.param .b64 tsc_address;\n.param .b32 tsc_size;\n.param .b32 tsc_answer;\n"
            "st.param.b64 [tsc_address], %s;\nst.param.b32 [tsc_size], %u;\n"
            "call.uni (tsc_answer), __tilescope_readable, (tsc_address, tsc_size);\n"
            "ld.param.b32 %s, [tsc_answer];\n}\n",
            address, size, answer);
    code->reads_memory = true;
    return ts_predicate(code, "setp.ne.b32 %s, 0", answer);
}

// NULL when the PTX cannot tell.
static const char *stack_bottom(ts_ptx_code *code, const ts_gate_place *place) {
    const ts_ptx_module *module = place->module;
    for (size_t index = 0; index < place->statement; index++) {
        const ts_ptx_statement *statement = &place->function->statements.items[index];
        if (statement->kind == TS_PTX_INSTRUCTION)
            break;
        TS_EACH (variable, statement->variables)
            if (ts_starts_with(variable->name, "__local_depot"))
                return ts_wide(code, "mov.u64 %s", variable->name);
    }
    bool can_ask = module->major > 7 || (module->major == 7 && module->minor >= 3);
    return can_ask && !place->function->is_kernel ? ts_wide(code, "stacksave.u64") : NULL;
}

// The stack fills the window of local memory from its end.
static const char *is_on_stack(ts_ptx_code *code, const char *bottom, const char *address,
                               uint32_t size) {
    const char *last = ts_wide(code, "add.s64 %s, %u", address, size - 1);
    const char *is_local = ts_predicate(code, "isspacep.local %s", address);
    is_local = ts_ptx_both(code, is_local, ts_predicate(code, "isspacep.local %s", last));
    return ts_ptx_both(code, is_local,
                       ts_predicate(code, "setp.ge.u64 %s, %s", address,
                                    ts_wide(code, "cvta.local.u64 %s", bottom)));
}

ts_ptx_value ts_ptx_read_through(ts_ptx_code *code, const ts_gate_place *place, ts_space space,
                                 ts_ptx_value address, const ts_type *type) {
    if (space != TS_GENERIC && space != TS_GLOBAL)
        return (ts_ptx_value){ts_ptx_fail(code)};
    uint32_t size = type->size, unit = unit_of(type);
    const char *is_valid = is_allocated(code, address.bits, size);
    const char *bottom = space == TS_GENERIC ? stack_bottom(code, place) : NULL;
    if (bottom)
        is_valid = ts_predicate(code, "or.pred %s, %s", is_valid,
                                is_on_stack(code, bottom, address.bits, size));
    ts_ptx_value value = {.known = address.known};
    ts_ptx_require(code, &value, ts_ptx_both(code, is_valid, is_aligned(code, address.bits, unit)),
                   "cannot access memory");
    value.bits = load(code, value.known, "", address.bits, 0, size, unit);
    return value;
}
