// Writes ld and st, with the check of each address.
#include "tools/translate/x86.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *base;
    int64_t offset;
} address;

static uint32_t describe(const translated_step *step, uint32_t size) {
    bool acquires = translate_has(step, "acquire"), releases = translate_has(step, "release");
    bool is_atomic =
        acquires || releases || translate_has(step, "relaxed") || translate_has(step, "mmio");
    return size | (translate_is(step, "st") ? TS_ACCESS_WRITES : 0) |
           (is_atomic || translate_has(step, "volatile") ? TS_ACCESS_VOLATILE : 0) |
           (is_atomic ? TS_ACCESS_ATOMIC : 0) | (acquires ? TS_ACCESS_ACQUIRES : 0) |
           (step->is_quiet && translate_names_shared(step) ? TS_ACCESS_QUIET : 0) |
           (releases ? TS_ACCESS_RELEASES : 0) |
           (translate_has(step, "cta") ? TS_ACCESS_TILE_SCOPE : 0);
}

static void store_part(x86_writer *job, const char *memory, translated_value value);

// For a debugger's catches. It keeps the hook's arguments.
static void show_stored_bytes(x86_writer *job, uint32_t size) {
    const translated_operand *values = &job->step->operands.items[1];
    for (size_t part = 0; size <= sizeof(ts_ptx_tile){0}.stored && part < values->cells.count;
         part++)
        store_part(job, ts_format("%zu(%%r15)", X86_TILE(stored) + part * job->step->type.size),
                   values->cells.items[part]);
    EMIT("mov %%r14, %%rcx");
}

// nvcc copies a struct with its padding, and says so before each load that has some.
static uint32_t describe_padding(const x86_writer *job) {
    static const char KEY[] = "used_bytes_mask";
    const ts_ptx_statement *before = job->step->ptx - (job->index > 0);
    if (before->kind != TS_PTX_DIRECTIVE)
        return 0;
    const char *key = memmem(job->function->unit->ptx.text + before->begin,
                             before->end - before->begin, KEY, strlen(KEY));
    return !key ? 0 : strtoul(key + strlen(KEY), NULL, 0) ? TS_ACCESS_PADDED : TS_ACCESS_UNUSED;
}

// rdx has the span. `bounds` are those of a register, or 0.
static void call_admit(x86_writer *job, uint32_t how, uint32_t origin, int32_t bounds) {
    uint32_t done = x86_new_label(job), found = bounds ? x86_new_label(job) : done;
    x86_prepare_admit(job, how, origin);
    EMIT("je .L%u", found);
    if (job->module->has_lines && how & TS_ACCESS_WRITES)
        show_stored_bytes(job, how & TS_ACCESS_SIZE);
    EMIT("call *%zu(%%r15)", X86_TILE(hooks.admit));
    x86_safepoint(job, ".Lsafepoint_after_admit");
    x86_restore_registers(job, true);
    EMIT("mov -%d(%%rbp), %%rax", X86_SAVED_RAX);
    if (bounds)
        EMIT("jmp .L%u\n.L%u: mov %%rdx, %d(%%rbp)\nmov %%rcx, %d(%%rbp)", done, found, bounds,
             bounds + 8);
    EMIT(".L%u:", done);
}

void x86_admit(x86_writer *job, uint32_t how) {
    EMIT("xor %%edx, %%edx");
    call_admit(job, how, 0, 0);
}

static const translated_local *local_of(const x86_writer *job, uint32_t origin) {
    return (origin & TS_ORIGIN_KIND) == TS_FROM_LOCAL
               ? job->function->locals.items[origin >> TS_ORIGIN_SHIFT]
               : NULL;
}

static void compare_with_local(x86_writer *job, const translated_local *local, uint32_t size) {
    translated_value start = {VALUE_SYMBOL, .number = (int64_t)local->offset,
                              .place = local->place};
    x86_load(job, start, 8, RCX);
    EMIT("mov %%rax, %%rdx\nsub %%rcx, %%rdx\ncmp $%" PRIu64 ", %%rdx",
         local->size >= size ? local->size - size + 1 : 0);
}

// The flags then say "below" if the access is within them.
static void compare_with_bounds(x86_writer *job, int32_t bounds, uint32_t size, uint32_t miss) {
    EMIT("cmp %d(%%rbp), %%rax\njb .L%u\nlea %u(%%rax), %%rdx\ncmp %d(%%rbp), %%rdx", bounds, miss,
         size - 1, bounds + 8);
}

static void jump_unless_allowed(x86_writer *job, uint32_t size, uint32_t miss) {
    EMIT("jae .L%u", miss);
    if (size > 1)
        EMIT("test $%u, %%al\njne .L%u", size - 1, miss);
}

static void check(x86_writer *job, translated_value base, uint32_t how) {
    uint32_t origin = translate_origin(job->function, base), size = how & TS_ACCESS_SIZE;
    const translated_local *local = local_of(job, origin);
    int32_t bounds = base.reg && !local ? base.reg->bounds : 0;
    bool has_span = !local && !translate_has(job->step, "local") && !(how & TS_ACCESS_VOLATILE);
    if (!local && !bounds && !has_span) {
        EMIT("xor %%edx, %%edx");
        call_admit(job, how, origin, 0);
        return;
    }
    uint32_t miss = x86_new_label(job);
    size_t span = sizeof(ts_span) * job->module->span_count;
    job->module->span_count += has_span;
    if (has_span)
        EMIT("mov %%rax, %%rdx\nsub %zu(%%r13), %%rdx\ncmp %zu(%%r13), %%rdx", span, span + 8);
    else if (local)
        compare_with_local(job, local, size);
    else
        compare_with_bounds(job, bounds, size, miss);
    jump_unless_allowed(job, size, miss);
    uint32_t back = x86_begin_rare(job, miss);
    if (has_span && bounds) {
        uint32_t outside = x86_new_label(job);
        compare_with_bounds(job, bounds, size, outside);
        jump_unless_allowed(job, size, outside);
        EMIT("jmp .L%u\n.L%u:", back, outside);
    }
    if (has_span)
        EMIT("lea %zu(%%r13), %%rdx", span);
    else
        EMIT("xor %%edx, %%edx");
    call_admit(job, how, origin, bounds);
    x86_end_rare(job, back, 0);
}

// It is known to be in bounds, so only the race detector may want to hear of it.
static void announce_constant(x86_writer *job, uint32_t how) {
    uint32_t wanted = x86_new_label(job);
    EMIT("cmpb $0, %zu(%%r15)\njne .L%u", X86_TILE(admits_constants), wanted);
    uint32_t back = x86_begin_rare(job, wanted);
    EMIT("lea %zu(%%r13), %%rdx", sizeof(ts_span) * job->module->span_count++);
    call_admit(job, how, 0, 0);
    x86_end_rare(job, back, 0);
}

// An address in constant or local memory may have only 32 bits. The rest are those of a place
// nearby.
static void widen(x86_writer *job) {
    if (translate_has(job->step, "const"))
        EMIT("lea .Lvariables(%%rip), %%rdx");
    else if (translate_has(job->step, "local") || translate_has(job->step, "param"))
        EMIT("mov %%rbp, %%rdx");
    else
        return;
    EMIT("sub %%edx, %%eax\ncltq\nadd %%rdx, %%rax");
}

void x86_compute_address(x86_writer *job, translated_value base) {
    const translated_register *reg = base.reg;
    uint32_t size = translate_names_shared(job->step) || (reg && reg->size < 8) ? 4 : 8;
    const char *rax = x86_name(RAX, size);
    int64_t offset = reg ? base.number : 0;
    if (reg && reg->cpu >= 0 && reg->cpu < XMM0 && offset == (int32_t)offset) {
        EMIT("lea %" PRId64 "(%s), %s", offset, x86_name(reg->cpu, 8), rax);
    } else {
        x86_load(job, base, size, RAX);
        if (offset)
            EMIT("mov $%" PRId64 ", %%rdx\nadd %s, %s", offset, x86_name(RDX, size), rax);
    }
    if (size == 4)
        widen(job);
    // Without a space, a variable's name means its generic address.
    if (translate_names_shared(job->step) || translate_is_in_shared(base.place))
        EMIT("add %%r12, %%rax");
}

// Whether these bytes of the place belong to the variable that the pointer is for.
static bool holds(const x86_writer *job, const translated_place *place, translated_value pointer,
                  int64_t offset, uint32_t size) {
    const translated_local *local = local_of(job, translate_origin(job->function, pointer));
    int64_t start = local ? (int64_t)local->offset : translate_moved_offset(place, 0);
    int64_t end = (int64_t)(local ? local->offset + local->size : place->size);
    if (!local && place == job->function->depot)
        end = translate_moved_offset(place, (int64_t)ts_ptx_variable_size(place->variable));
    return offset >= start && offset <= end - size;
}

static address find_address(x86_writer *job, translated_value base, uint32_t size) {
    const translated_place *place = base.reg ? base.reg->points_to : base.place;
    int64_t offset = base.number + (base.reg ? base.reg->points_at : 0);
    // A parameter of less than 4 bytes is passed in 4.
    bool is_parameter = place && !base.reg && translate_has(job->step, "param");
    bool is_inside = place && !translate_names_shared(job->step) &&
                     (is_parameter ? offset >= 0 && (uint64_t)offset + size <=
                                                        TS_MAX(place->size, sizeof(uint64_t))
                                   : offset % size == 0 && holds(job, place, base, offset, size));
    if (is_inside && place->kind == PLACE_FRAME && place->alignment <= 16)
        return (address){"%rbp", place->offset + offset};
    if (is_inside && place->kind == PLACE_PARAMETERS) {
        EMIT("mov %zu(%%r15), %%rax", X86_TILE(parameters));
        return (address){"%rax", place->offset + offset};
    }
    x86_compute_address(job, base);
    if (is_inside && translate_has(job->step, "const"))
        announce_constant(job, describe(job->step, size));
    else if (!is_inside || place->kind != PLACE_FRAME)
        check(job, base,
              describe(job->step, size) | describe_padding(job) |
                  translate_describe_use(job->function, job->step));
    return (address){"%rax"};
}

static void load_part(x86_writer *job, const char *memory, translated_value result) {
    translated_type type = job->step->type;
    if (!result.reg)
        return;
    int cpu = result.reg->cpu;
    if (type.size == 16) {
        EMIT("movups %s, %%xmm0\nmovups %%xmm0, %d(%%rbp)", memory, result.reg->slot);
    } else if (cpu >= XMM0 && type.size == result.reg->size) {
        EMIT("mov%s %s, %s", x86_float_suffix(type.size), memory, x86_name(cpu, 4));
    } else {
        cpu = cpu >= 0 && cpu < XMM0 ? cpu : RCX;
        x86_load_extended(job, (translated_value){VALUE_MEMORY, .text = memory}, type,
                          result.reg->size >= 8 ? 8 : 4, cpu);
        x86_store(job, cpu, result);
    }
}

static void store_part(x86_writer *job, const char *memory, translated_value value) {
    uint32_t size = job->step->type.size;
    int cpu = value.reg ? value.reg->cpu : -1;
    if (value.kind == VALUE_SINK)
        return;
    if (size == 16 && value.reg) {
        EMIT("movups %d(%%rbp), %%xmm0\nmovups %%xmm0, %s", value.reg->slot, memory);
    } else if (cpu >= XMM0 && size >= 4) {
        EMIT("mov%s %s, %s", x86_float_suffix(size), x86_name(cpu, 4), memory);
    } else {
        if (cpu < 0 || cpu >= XMM0)
            x86_load(job, value, TS_MIN(size, 8), cpu = RCX);
        EMIT("mov %s, %s", x86_name(cpu, size), memory);
    }
}

// A third operand is a cache policy.
bool x86_write_access(x86_writer *job, const translated_step *step) {
    bool stores = translate_is(step, "st");
    if ((!stores && !translate_is(step, "ld") && !translate_is(step, "ldu")) ||
        step->operands.count < 2 || !step->operands.items[!stores].is_address || !step->type.size ||
        translate_has(step, "async") || translate_has(step, "bulk"))
        return false;
    const translated_operand *values = &step->operands.items[stores];
    uint32_t size = step->type.size * values->cells.count;
    if (!size || size > 64 || size & (size - 1))
        return false;
    if (!job)
        return true;
    address place = find_address(job, translate_operand(step, !stores), size);
    TS_EACH (cell, values->cells) {
        // The prefix does nothing, but tells triage that this is memory and no register's slot.
        const char *prefix = job->module->has_lines && ts_equal(place.base, "%rbp") ? "%ds:" : "";
        const char *memory = ts_format("%s%" PRId64 "(%s)", prefix, place.offset, place.base);
        (stores ? store_part : load_part)(job, memory, *cell);
        place.offset += step->type.size;
    }
    return true;
}
