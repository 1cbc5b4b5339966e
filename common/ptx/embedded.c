// ptxas keeps the PTX line for line, but empties the lines of comments, .loc, .file and the data of
// debug sections. Two tables bring the .loc lines back: .nv_debug_line_sass leads from a line of
// PTX to machine code, and .debug_line from there to the source, with the chain of inlined calls.
//
// A line that left no machine code is in neither table. But a .loc left an empty line behind, so
// all lines of a run without an empty one have the same place, and any of them can tell it. With
// -G the code is in the order of the PTX, and each row becomes a .loc at its own instruction.
#include "ptx/embedded.h"

#include "code/elf.h"
#include "code/lines.h"
#include "code/reader.h"
#include "code/relocations.h"
#include "ptx/embedded_dwarf.h"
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
    uint64_t *address_of_line;
    ts_strings sections;
    bool is_too_deep;
} rebuilder;

cuda_section ts_embedded_ptx(Elf *cubin) {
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

ts_ptx_function *cuda_kernel_in_ptx(ts_arena *arena, const cuda_function *kernel,
                                    ts_ptx_module *module, const cuda_named_section **text) {
    TS_EACH (each, kernel->module->ptx_texts) {
        cuda_section bytes = each->section;
        if (!bytes.size ||
            !memmem(bytes.bytes, bytes.size, kernel->symbol, strlen(kernel->symbol)) ||
            ts_parse_ptx(arena, (const char *)bytes.bytes, bytes.size, module))
            continue;
        *text = each;
        TS_EACH (function, module->functions)
            if (function->has_body && ts_equal(function->name, kernel->symbol))
                return function;
    }
    return NULL;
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

static const char *path_of(const char *directory, const char *file) {
    return *file == '/' || !*directory ? file : ts_format("%s/%s", directory, file);
}

static const place *place_of(rebuilder *state, const cuda_line_row *row, uint32_t room) {
    state->is_too_deep |= !room;
    if (!row || state->is_too_deep)
        return NULL;
    const place *caller = place_of(state, row->caller, room - 1);
    const char *path = path_of(row->directory, row->file);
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

static size_t rows_up_to(const rebuilder *state, uint64_t address) {
    return TS_COUNT_LEADING(each, state->rows, each->address <= address);
}

static const place *place_at(const rebuilder *state, uint64_t address) {
    size_t count = rows_up_to(state, address);
    const source_row *row = count ? &state->rows.items[count - 1] : NULL;
    return row && row->address >> 32 == address >> 32 ? row->place : NULL;
}

// An instruction that ptxas made of several may have the line of one and the place of another, so
// the majority decides.
static void vote(const cuda_line_row *row, void *context) {
    rebuilder *state = context;
    const place *found = place_at(state, row->address);
    if (row->ends_sequence || row->line >= state->run_of_line.count)
        return;
    state->address_of_line[row->line] = state->address_of_line[row->line] ?: row->address;
    if (!found)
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
        if (ts_starts_with(line, ".section")) {
            const char *name = ts_skip_space(line + strlen(".section"));
            *TS_PUSH(ts_scratch, state->sections) =
                ts_substring(ts_scratch, name, strcspn(name, " \t{"));
            is_in_section = true;
        }
        if (!is_in_section)
            ts_add_bytes(&text, line, strcspn(line, "\r\n"));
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
        if (statement->kind != TS_PTX_INSTRUCTION)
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

// A row that repeats the line still begins a statement, so it needs another column.
static void add_debug_locs(const rebuilder *state, const ts_ptx_function *function,
                           ts_ptx_edits *edits) {
    const place *previous = NULL;
    size_t next = 0;
    TS_EACH (statement, function->statements) {
        uint64_t address = state->address_of_line[statement->line];
        if (statement->kind != TS_PTX_INSTRUCTION || !address)
            continue;
        size_t past = rows_up_to(state, address);
        if (!previous)
            next = rows_up_to(state, (address & ~(uint64_t)UINT32_MAX) - 1);
        else if (next > past)
            next = past - (place_at(state, address) && place_at(state, address) != previous);
        for (; next < past; next++) {
            const source_row *row = &state->rows.items[next];
            uint32_t offset = (uint32_t)row->address ? statement->begin : function->body + 1;
            previous = row->place;
            *TS_PUSH(ts_scratch, *edits) = (ts_ptx_edit){
                offset, offset,
                ts_format("\n.loc %u %u %zu\n", previous->file, previous->line, next % 2 + 1)};
        }
    }
}

static void add_files(const rebuilder *state, ts_text *text) {
    // ptxas copies a path into the table with its escapes, so it needs no new ones.
    for (size_t index = 0; index < state->files.texts.count; index++)
        ts_addf(text, "\n.file %zu \"%s\"", index + 1, state->files.texts.items[index]);
    ts_add(text, "\n");
}

static void add_names(const rebuilder *state, ts_text *text) {
    if (!state->names.texts.count)
        return;
    ts_add(text, ".section .debug_str\n{\n");
    for (size_t index = 0; index < state->names.texts.count; index++) {
        ts_addf(text, "$L__info_string%zu:\n.b8 ", index + 1);
        for (const uint8_t *at = (const uint8_t *)state->names.texts.items[index]; *at; at++)
            ts_addf(text, "%u,", *at);
        ts_add(text, "0\n");
    }
    ts_add(text, "}\n");
}

// The debug information knows the files by their numbers, so those stay.
static void keep_file_numbers(rebuilder *state, cuda_section lines) {
    cuda_source_files files = cuda_files_of_table(lines, 0);
    TS_EACH (file, files) {
        const char *path = path_of(file->directory, file->name);
        size_t count = state->files.texts.count;
        if (number_of(&state->files, path) <= count)
            *TS_PUSH(ts_scratch, state->files.texts) = path;
    }
}

static ts_error read_tables(rebuilder *state, Elf *cubin) {
    cuda_relocated lines = cuda_relocate(cubin, ".debug_line");
    cuda_relocated ptx_lines = cuda_relocate(cubin, ".nv_debug_line_sass");
    keep_file_numbers(state, lines.bytes);
    bool is_sound =
        !lines.is_damaged && !ptx_lines.is_damaged &&
        cuda_each_line(lines.bytes, cuda_bytes_named(cubin, ".debug_str"), add_source_row, state);
    if (state->is_too_deep)
        return ts_errorf("Its calls are inlined more than %d deep.", DEEPEST_INLINING);
    TS_SORT(state->rows, row_order);
    state->address_of_line = TS_NEW(ts_scratch, uint64_t, state->run_of_line.count);
    is_sound = is_sound && cuda_each_line(ptx_lines.bytes, (cuda_section){0}, vote, state);
    return is_sound ? NULL : ts_errorf("Its line tables are damaged.");
}

ts_error ts_rebuild_ptx(cuda_section bytes, const char **text) {
    Elf *cubin = cuda_read_elf(bytes);
    rebuilder state = {0};
    const char *joined = join_lines(&state, ts_embedded_ptx(cubin));
    ts_ptx_module module;
    TS_TRY(ts_parse_ptx(ts_scratch, joined, strlen(joined), &module));
    TS_TRY(read_tables(&state, cubin));
    bool is_debug = cuda_notes_of(cubin).is_debug;
    if (is_debug && state.names.texts.count)
        return ts_errorf("It has variables, but its line table has inlined calls.");
    ts_ptx_edits edits = {0};
    uint32_t next_run = 0;
    TS_EACH (function, module.functions)
        if (is_debug)
            add_debug_locs(&state, function, &edits);
        else
            add_locs(&state, function, &next_run, &edits);
    ts_text end = {0};
    add_files(&state, &end);
    add_names(&state, &end);
    ts_debug_cubin debug = {cubin, bytes, &module, state.address_of_line};
    if (is_debug)
        TS_TRY(ts_add_debug_sections(&debug, state.sections, &end));
    *TS_PUSH(ts_scratch, edits) = (ts_ptx_edit){module.length, module.length, end.data};
    *text = ts_print_ptx(&module, &edits);
    return NULL;
}
