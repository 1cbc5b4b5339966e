// Only -G gives shared variables symbols. Otherwise their names and sizes are in the cubin's PTX,
// and their offsets follow from how the tools lay them out:
//
// - ptxas places the exported variables that the kernel uses, then the kernel's own, then the rest
//   of the module's, and then those of the functions that it calls, each in the order of the text.
//   Variables that nothing uses come last.
// - The linker sorts a kernel's own by falling alignment and rising size. It leaves equal ones in
//   no simple order, and it overlays the variables that kernels have in common. But linked code has
//   each offset as a constant, in the instruction that the line table gives for the PTX's `mov`.
//
// A layout is believed only if it ends where the kernel's section of shared memory does.
#include "ptx/shared_layout.h"

#include "code/elf.h"
#include "code/lines.h"
#include "code/notes.h"
#include "code/sass.h"
#include "ptx/embedded.h"

#include <stdlib.h>
#include <string.h>

enum { RESERVED_FROM_SM_90 = 0x400, EXTERN_ALIGNMENT = 16 };

typedef enum { EXPORTED, OWN, OF_MODULE, OF_CALLEE, UNUSED, EXTERN } rank;

typedef struct {
    const ts_ptx_variable *declared;
    rank rank;
    size_t position; // In the text.
    bool is_used;
    cuda_shared_variable found;
    uint64_t in_code; // The constant that the linked code has for it.
    enum { NOT_SEEN, SEEN, CONTRADICTED } sighting;
} entry;

typedef struct {
    const cuda_function *kernel;
    const cuda_named_section *text;
    ts_ptx_module module;
    ts_arena *temporary;
    TS_LIST(entry) entries;
    ts_map functions, reached;    // By name.
    ts_map uses;                  // By declaration: not NULL once it is used.
    ts_map moves;                 // By line of PTX: the declaration whose address is taken there.
    const ts_ptx_variable *moved; // Its entry for the latest row of the line table, which is at:
    uint64_t moved_at;
    uint64_t start, end; // Of the static variables.
} layout;

static void **slot(layout *job, ts_map *map, const void *key, size_t size) {
    return ts_map_at(job->temporary, map, key, size);
}

static void **use_of(layout *job, const ts_ptx_variable *declared) {
    return slot(job, &job->uses, (const void *)&declared, sizeof(void *));
}

static void **reach_of(layout *job, const ts_ptx_function *function) {
    return slot(job, &job->reached, function->name, strlen(function->name));
}

static void find_uses(layout *job, ts_ptx_function *kernel) {
    TS_LIST(ts_ptx_function *) pending = {0};
    *reach_of(job, kernel) = *TS_PUSH(job->temporary, pending) = kernel;
    while (pending.count) {
        const ts_ptx_function *function = pending.items[--pending.count];
        TS_EACH (statement, function->statements)
            TS_EACH (operand, statement->operands) {
                const char *name = operand->name;
                if (!name || *name == '%')
                    continue;
                ts_ptx_function *callee = *slot(job, &job->functions, name, strlen(name));
                if (callee && !callee->is_kernel && !*reach_of(job, callee))
                    *reach_of(job, callee) = *TS_PUSH(job->temporary, pending) = callee;
                const ts_ptx_variable *declared = ts_ptx_find(
                    &job->module, function, statement - function->statements.items, name);
                if (!declared || !ts_equal(declared->space, "shared"))
                    continue;
                *use_of(job, declared) = job;
                if (ts_equal(statement->name, "mov") && !operand->number)
                    *slot(job, &job->moves, &statement->line, sizeof statement->line) =
                        (void *)declared;
            }
    }
}

static void add_entries(layout *job, ts_ptx_variables variables, rank usual) {
    TS_EACH (declared, variables) {
        bool is_used = ts_equal(declared->space, "shared") && *use_of(job, declared);
        bool is_extern = declared->is_extern && !declared->elements;
        if (!ts_equal(declared->space, "shared") || (!is_used && !is_extern && usual == OF_MODULE))
            continue;
        uint64_t size = ts_ptx_variable_size(declared);
        bool is_scalar = declared->elements == 1 && !declared->vector && *declared->type != 'b';
        rank own = is_extern               ? EXTERN
                   : !is_used              ? UNUSED
                   : declared->is_exported ? EXPORTED
                                           : usual;
        entry made = {declared, own, job->entries.count, is_used,
                      .found = {declared->name, size, .scalar = is_scalar ? declared->type : NULL}};
        *TS_PUSH(job->temporary, job->entries) = made;
    }
}

static uint64_t alignment_of(const entry *variable) {
    return variable->declared->alignment ?: TS_MAX(ts_ptx_type_size(variable->declared->type), 1);
}

static uint64_t aligned(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static int ptxas_order(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return TS_ORDER(a->rank, b->rank) ?: TS_ORDER(a->position, b->position);
}

static int linker_order(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return TS_ORDER(a->rank == EXTERN, b->rank == EXTERN)
               ?: TS_ORDER(alignment_of(b), alignment_of(a))
                      ?: TS_ORDER(a->found.size, b->found.size);
}

// Puts them one after another, and gives the end.
static uint64_t pack(layout *job, bool is_linked) {
    uint64_t end = 0;
    TS_EACH (variable, job->entries) {
        if (variable->rank == EXTERN && is_linked)
            break;
        if (variable->rank == EXTERN)
            end = aligned(end, EXTERN_ALIGNMENT);
        end = aligned(end, alignment_of(variable));
        variable->found.offset = job->start + end;
        end += variable->found.size;
    }
    return job->start + end;
}

static void place_as_ptxas(layout *job) {
    TS_SORT(job->entries, ptxas_order);
    bool fits = pack(job, false) == job->end;
    TS_EACH (variable, job->entries)
        variable->found.is_placed = fits;
}

// From sm_90 on, the code adds the reserved size to it, and loads that on the same line.
static void note_constant(layout *job, entry *variable, uint64_t pc) {
    enum { MOVE = 0x802, UNIFORM_MOVE = 0x882, MULTIPLY_ADD = 0x424 };
    cuda_instruction instruction = cuda_decode(job->kernel, pc);
    uint32_t opcode = cuda_opcode(&instruction);
    uint64_t constant = cuda_bits(instruction.low, 32, 32);
    bool is_move =
        opcode == MOVE || opcode == UNIFORM_MOVE ||
        (opcode == MULTIPLY_ADD && cuda_bits(instruction.low, 24, 8) == SASS_ZERO_REGISTER);
    if (!is_move || (job->start && constant == job->start) || variable->sighting == CONTRADICTED)
        return;
    bool differs = variable->sighting == SEEN && variable->in_code != job->start + constant;
    variable->sighting = differs ? CONTRADICTED : SEEN;
    variable->in_code = job->start + constant;
}

static void read_row(const cuda_line_row *row, void *context) {
    layout *job = context;
    const cuda_function *kernel = job->kernel;
    TS_EACH (variable, job->entries)
        if (variable->declared == job->moved)
            CUDA_EACH_ADDRESS (pc, job->moved_at, TS_MIN(row->address, kernel->end))
                note_constant(job, variable, pc);
    bool is_own = !row->ends_sequence && row->address >= kernel->start &&
                  row->address < kernel->end &&
                  cuda_ptx_text_named(kernel->module, row->file) == job->text;
    job->moved = is_own ? *slot(job, &job->moves, &row->line, sizeof row->line) : NULL;
    job->moved_at = row->address;
}

// Sorting has given [first, past) their slots, but not which has which.
static void settle_equals(entry *first, entry *past, bool are_constants_exact) {
    uint64_t lowest = first->found.offset, step = aligned(first->found.size, alignment_of(first));
    size_t count = past - first, open = count, open_slots = count * (count - 1) / 2;
    for (entry *each = first; each < past; each++)
        for (entry *other = first; other < each; other++)
            if (each->sighting && other->sighting && each->in_code == other->in_code)
                each->sighting = other->sighting = CONTRADICTED;
    for (entry *each = first; each < past && step; each++) {
        uint64_t distance = each->in_code - lowest;
        each->found.offset = each->in_code;
        each->found.is_placed =
            each->sighting == SEEN && distance % step == 0 && distance / step < count;
        open -= each->found.is_placed;
        open_slots -= each->found.is_placed ? distance / step : 0;
    }
    for (entry *each = first; each < past && open == 1; each++)
        if (!each->found.is_placed && (each->sighting != SEEN || !are_constants_exact)) {
            each->found.offset = lowest + open_slots * step;
            each->found.is_placed = true;
        }
}

static bool overlaps_another(const layout *job, const entry *variable) {
    TS_EACH (other, job->entries)
        if (other != variable && other->sighting == SEEN &&
            other->in_code < variable->in_code + variable->found.size &&
            variable->in_code < other->in_code + other->found.size)
            return true;
    return false;
}

static void place_as_linker(layout *job) {
    cuda_each_line(job->kernel->module->ptx_lines, (cuda_section){0}, read_row, job);
    // Before sm_90, the compiler may add a member's offset to the constant.
    bool are_constants_exact = job->kernel->module->architecture >= 90;
    TS_SORT(job->entries, linker_order);
    uint64_t end = pack(job, true);
    bool is_sorted = end == job->end || aligned(end, EXTERN_ALIGNMENT) == job->end;
    size_t statics = 0;
    TS_EACH (variable, job->entries)
        statics += variable->rank != EXTERN;
    TS_EACH (variable, job->entries)
        is_sorted &=
            variable->rank == OWN || variable->rank >= UNUSED || (statics == 1 && end == job->end);
    entry *past = job->entries.items + statics;
    for (entry *first = job->entries.items, *next; is_sorted && first < past; first = next) {
        for (next = first; next < past && !linker_order(first, next);)
            next++;
        settle_equals(first, next, are_constants_exact);
    }
    TS_EACH (variable, job->entries) {
        cuda_shared_variable *found = &variable->found;
        if (variable->rank == EXTERN) {
            found->offset = job->end;
            found->is_placed = job->end % EXTERN_ALIGNMENT == 0;
        } else if (!is_sorted) {
            found->offset = variable->in_code;
            found->is_placed = variable->sighting == SEEN && are_constants_exact &&
                               (found->offset - job->start) % alignment_of(variable) == 0 &&
                               !overlaps_another(job, variable) &&
                               found->offset + found->size <= job->end;
        }
    }
}

static void place_by_symbols(layout *job) {
    TS_EACH (variable, job->entries) {
        const cuda_variable_symbol *symbol =
            cuda_variable_named(job->kernel->module, variable->found.symbol);
        variable->found.is_placed = symbol;
        variable->found.offset = symbol ? symbol->address : 0;
    }
}

static void find_extent(layout *job) {
    const cuda_module *module = job->kernel->module;
    Elf_Scn *section =
        cuda_section_named(module->elf, ts_format(".nv.shared.%s", job->kernel->symbol));
    GElf_Shdr header = {0};
    if (section)
        gelf_getshdr(section, &header);
    job->start = module->architecture >= 90 ? RESERVED_FROM_SM_90 : 0;
    job->end = header.sh_size;
}

static void lay_out(layout *job, ts_ptx_function *kernel) {
    TS_EACH (function, job->module.functions)
        if (function->has_body)
            *slot(job, &job->functions, function->name, strlen(function->name)) = function;
    find_uses(job, kernel);
    add_entries(job, job->module.variables, OF_MODULE);
    TS_EACH (function, job->module.functions)
        if (*reach_of(job, function) == function)
            TS_EACH (statement, function->statements)
                add_entries(job, statement->variables, function == kernel ? OWN : OF_CALLEE);
    find_extent(job);
    if (!cuda_is_optimised(job->kernel->module))
        place_by_symbols(job);
    else if (cuda_notes_of(job->kernel->module->elf).is_linked)
        place_as_linker(job);
    else
        place_as_ptxas(job);
}

cuda_shared_variables cuda_shared_variables_of(ts_arena *arena, const cuda_function *kernel) {
    cuda_shared_variables variables = {0};
    layout job = {kernel, .temporary = ts_arena_child(ts_scratch)};
    ts_ptx_function *in_ptx = cuda_kernel_in_ptx(job.temporary, kernel, &job.module, &job.text);
    if (in_ptx)
        lay_out(&job, in_ptx);
    TS_EACH (variable, job.entries)
        if (variable->is_used) {
            variable->found.symbol = ts_keep(arena, variable->found.symbol);
            variable->found.scalar = ts_keep(arena, variable->found.scalar);
            *TS_PUSH(arena, variables) = variable->found;
        }
    ts_arena_clear(job.temporary);
    return variables;
}

const cuda_shared_variable *cuda_shared_variable_at(cuda_shared_variables variables,
                                                    uint64_t offset) {
    const cuda_shared_variable *found = NULL;
    TS_EACH (variable, variables)
        if (variable->is_placed && offset >= variable->offset &&
            (!variable->size || offset - variable->offset < variable->size) &&
            (!found || variable->offset > found->offset))
            found = variable;
    return found;
}
