// Where each part of a dump lies in its file.
#pragma once

#include "base/map.h"
#include "tools/dump/file.h"
#include "tools/dump/format.h"

// All zero for one that the dump lacks.
typedef struct {
    uint64_t offset, size, address;
    uint32_t number, row_size;
} dump_section;

// The same in half the room, because a full GPU has a million of these.
typedef struct {
    uint64_t offset;
    uint32_t size;
    union {
        uint32_t address;  // Of local memory.
        uint32_t row_size; // Of calls.
    };
} dump_extent;

typedef struct {
    dump_extent local, calls, registers, predicates;
} dump_thread_parts;

typedef TS_LIST(dump_section) dump_section_list;

// Set `memory`, and leave the rest zero.
typedef struct {
    ts_arena *memory;
    dump_section_list global, cubins;
    bool lacks_sm_numbers; // Tables of tiles are in their SMs' order, but on any row.

    ts_map by_parent, threads_by_warp;
    ts_arena *thread_memory; // Apart, so that the maps lie close together and stay in the cache.
    uint32_t latest_warp;
    dump_thread_parts *latest_threads;
} dump_sections;

// In any order. It ignores a type that is not read.
void dump_add_section(dump_sections *sections, uint32_t number, const Elf64_Shdr *header);
// The one of this type that belongs to a row of a table. The devices belong to row 0 of table 0.
dump_section dump_child(dump_sections *sections, uint32_t table, uint32_t row,
                        dump_section_type type);
// One for each possible row of a table of lanes.
dump_thread_parts *dump_threads_of(dump_sections *sections, uint32_t table);

typedef enum { DUMP_TABLE_WHOLE, DUMP_TABLE_CUT, DUMP_TABLE_DAMAGED } dump_table_state;

// Adds what the file's own table of sections lists, as far as that can be read.
dump_table_state dump_read_sections(const dump_file *file, dump_sections *sections);
