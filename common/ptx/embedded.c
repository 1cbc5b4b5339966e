// ptxas keeps the PTX line for line, but empties the lines of comments, .loc, .file and the data of
// debug sections. Two tables bring the .loc lines back: .nv_debug_line_sass leads from a line of
// PTX to machine code, and .debug_line from there to the source, with the chain of inlined calls.
//
// A line that left no machine code is in neither table. But a .loc left an empty line behind, so
// all lines of a run without an empty one have the same place, and any of them can tell it.
#include "ptx/embedded.h"

#include "code/elf.h"
#include "code/lines.h"
#include "code/reader.h"
#include "ptx/printer.h"

#include <stdlib.h>

enum { DEEPEST_INLINING = 256 };

// Equal places are one object.
typedef struct place {
    const struct place *caller;
    uint32_t file, line, name, depth;
} place;

typedef struct {
    uint64_t address;
    size_t order;
    const place *place;
} source_row;

typedef struct {
    const place *place;
    uint32_t lead; // Of the votes for it over those against.
} run;

typedef struct {
    ts_map numbers;
    ts_strings texts;
} numbering;

typedef struct {
    numbering files, names;
    ts_map places;
    TS_LIST(source_row) rows;
    TS_LIST(uint32_t) run_of_line; // From line 0, which is a placeholder.
    TS_LIST(run) runs;
    bool is_too_deep;
} rebuilder;

static cuda_section only_text(Elf *cubin) {
    cuda_section text = {0};
    size_t names, count = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(cubin, &names))
        return text;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin, section));)
        if (gelf_getshdr(section, &header) &&
            ts_starts_with(elf_strptr(cubin, names, header.sh_name) ?: "", ".nv_debug_ptx_txt")) {
            text = cuda_section_bytes(section);
            count++;
        }
    return count == 1 ? text : (cuda_section){0};
}

size_t ts_embedded_ptx_size(Elf *cubin) {
    return only_text(cubin).size;
}

// The code of each section begins at 0, so the section's number goes in the upper half.
static void relocate(Elf *cubin, Elf_Scn *table, uint8_t *bytes, size_t size) {
    GElf_Shdr header;
    if (!gelf_getshdr(table, &header))
        return;
    Elf_Data *symbols = elf_getdata(elf_getscn(cubin, header.sh_link), NULL);
    for (cuda_reader entries = cuda_read_section(cuda_section_bytes(table));
         cuda_has_more(&entries);) {
        uint64_t offset = cuda_take_fixed(&entries, 8), info = cuda_take_fixed(&entries, 8),
                 address;
        GElf_Sym symbol;
        if (size < sizeof address || offset > size - sizeof address ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(info), &symbol))
            return;
        memcpy(&address, bytes + offset, sizeof address);
        if (header.sh_type == SHT_RELA)
            address = cuda_take_fixed(&entries, 8);
        address += ((uint64_t)symbol.st_shndx << 32) + symbol.st_value;
        memcpy(bytes + offset, &address, sizeof address);
    }
}

static cuda_section line_table(Elf *cubin, const char *name) {
    cuda_section table = cuda_bytes_named(cubin, name);
    if (!table.size)
        return table;
    uint8_t *bytes = ts_copy(ts_scratch, table.bytes, table.size);
    relocate(cubin, cuda_section_named(cubin, ts_format(".rel%s", name)), bytes, table.size);
    relocate(cubin, cuda_section_named(cubin, ts_format(".rela%s", name)), bytes, table.size);
    return (cuda_section){bytes, table.size};
}

// From 1.
static uint32_t number_of(numbering *all, const char *text) {
    uint32_t **number = (uint32_t **)ts_map_at(ts_scratch, &all->numbers, text, strlen(text));
    if (!*number) {
        *TS_PUSH(ts_scratch, all->texts) = ts_keep(ts_scratch, text);
        *number = ts_copy(ts_scratch, &(uint32_t){all->texts.count}, sizeof **number);
    }
    return **number;
}

static const place *place_of(rebuilder *state, const cuda_line_row *row, uint32_t room) {
    state->is_too_deep |= !room;
    if (!row || state->is_too_deep)
        return NULL;
    const place *caller = place_of(state, row->caller, room - 1);
    bool is_whole = *row->file == '/' || !*row->directory;
    const char *path = is_whole ? row->file : ts_format("%s/%s", row->directory, row->file);
    place key = {caller, number_of(&state->files, path), row->line,
                 caller ? number_of(&state->names, row->inlined) : 0,
                 caller ? caller->depth + 1 : 0};
    void **known = ts_map_at(ts_scratch, &state->places, &key, sizeof key);
    if (!*known)
        *known = ts_copy(ts_scratch, &key, sizeof key);
    return *known;
}

static void add_source_row(const cuda_line_row *row, void *context) {
    rebuilder *state = context;
    if (row->ends_sequence)
        return;
    source_row added = {row->address, state->rows.count, place_of(state, row, DEEPEST_INLINING)};
    *TS_PUSH(ts_scratch, state->rows) = added;
}

static int row_order(const void *a, const void *b) {
    const source_row *first = a, *second = b;
    return TS_ORDER(first->address, second->address) ?: TS_ORDER(first->order, second->order);
}

static const place *place_at(const rebuilder *state, uint64_t address) {
    size_t low = 0, high = state->rows.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (state->rows.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const source_row *row = low ? &state->rows.items[low - 1] : NULL;
    return row && row->address >> 32 == address >> 32 ? row->place : NULL;
}

// An instruction that ptxas made of several may have the line of one and the place of another, so
// the majority decides.
static void vote(const cuda_line_row *row, void *context) {
    rebuilder *state = context;
    const place *found = place_at(state, row->address);
    if (row->ends_sequence || row->line >= state->run_of_line.count || !found)
        return;
    run *own = &state->runs.items[state->run_of_line.items[row->line]];
    if (!own->lead)
        own->place = found;
    own->lead += own->place == found ? 1 : -1;
}

// The emptied sections are left out.
static const char *join_lines(rebuilder *state, cuda_section held) {
    ts_text text = {0};
    bool is_in_section = false;
    TS_PUSH(ts_scratch, state->run_of_line);
    TS_PUSH(ts_scratch, state->runs);
    for (cuda_reader lines = cuda_read_section(held); cuda_has_more(&lines);) {
        const char *line = ts_skip_space(cuda_take_string(&lines));
        is_in_section |= ts_starts_with(line, ".section");
        if (!is_in_section)
            ts_add(&text, line);
        ts_add(&text, "\n");
        is_in_section &= !strchr(line, '}');
        if (!*line)
            TS_PUSH(ts_scratch, state->runs);
        *TS_PUSH(ts_scratch, state->run_of_line) = state->runs.count - 1;
    }
    return ts_string(&text);
}

// ptxas finds a call by its file, line and column, so the depth serves as the column.
static void add_loc(ts_text *text, const place *own, const place *previous) {
    const place *caller = own->caller;
    while (caller && previous && previous->depth > caller->depth)
        previous = previous->caller;
    if (caller && caller != previous)
        add_loc(text, caller, previous);
    ts_addf(text, ".loc %u %u %u", own->file, own->line, own->depth);
    if (caller)
        ts_addf(text, ", function_name $L__info_string%u, inlined_at %u %u %u", own->name,
                caller->file, caller->line, caller->depth);
    ts_add(text, "\n");
}

// `next_run` is the first that no earlier function has had.
static void add_locs(const rebuilder *state, const ts_ptx_function *function, uint32_t *next_run,
                     ts_ptx_edits *edits) {
    const place *previous = NULL;
    TS_EACH (statement, function->statements) {
        if (statement->kind != TS_PTX_INSTRUCTION || statement->line >= state->run_of_line.count)
            continue;
        uint32_t own = state->run_of_line.items[statement->line];
        // The prologue has the line of the function's heading, which is in an earlier run.
        for (uint32_t index = previous ? TS_MAX(own, *next_run) : *next_run; index <= own;
             index++) {
            const place *found = state->runs.items[index].place;
            if (!found || found == previous)
                continue;
            ts_text text = {0};
            ts_add(&text, "\n");
            add_loc(&text, found, previous);
            uint32_t offset = previous || index == own ? statement->begin : function->body + 1;
            *TS_PUSH(ts_scratch, *edits) = (ts_ptx_edit){offset, offset, text.data};
            previous = found;
        }
        *next_run = own + 1;
    }
}

static const char *files_and_names(const rebuilder *state) {
    ts_text text = {0};
    // ptxas copies a path into the table with its escapes, so it needs no new ones.
    for (size_t index = 0; index < state->files.texts.count; index++)
        ts_addf(&text, "\n.file %zu \"%s\"", index + 1, state->files.texts.items[index]);
    if (!state->names.texts.count)
        return ts_format("%s\n", ts_string(&text));
    ts_add(&text, "\n.section .debug_str\n{\n");
    for (size_t index = 0; index < state->names.texts.count; index++) {
        ts_addf(&text, "$L__info_string%zu:\n.b8 ", index + 1);
        for (const uint8_t *at = (const uint8_t *)state->names.texts.items[index]; *at; at++)
            ts_addf(&text, "%u,", *at);
        ts_add(&text, "0\n");
    }
    ts_add(&text, "}\n");
    return text.data;
}

ts_error ts_rebuild_ptx(Elf *cubin, const char **text) {
    rebuilder state = {0};
    const char *joined = join_lines(&state, only_text(cubin));
    ts_ptx_module module;
    TS_TRY(ts_parse_ptx(ts_scratch, joined, strlen(joined), &module));
    bool is_sound = cuda_each_line(line_table(cubin, ".debug_line"),
                                   cuda_bytes_named(cubin, ".debug_str"), add_source_row, &state);
    if (state.is_too_deep)
        return ts_errorf("Its calls are inlined more than %d deep.", DEEPEST_INLINING);
    TS_SORT(state.rows, row_order);
    if (!is_sound ||
        !cuda_each_line(line_table(cubin, ".nv_debug_line_sass"), (cuda_section){0}, vote, &state))
        return ts_errorf("Its line tables are damaged.");
    ts_ptx_edits edits = {0};
    uint32_t next_run = 0;
    TS_EACH (function, module.functions)
        add_locs(&state, function, &next_run, &edits);
    *TS_PUSH(ts_scratch, edits) =
        (ts_ptx_edit){module.length, module.length, files_and_names(&state)};
    *text = ts_print_ptx(&module, &edits);
    return NULL;
}
