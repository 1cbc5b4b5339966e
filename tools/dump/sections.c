// libelf is not used for this table: it would keep some 200 bytes for each of a million sections,
// and refuses a table that is cut.
#include "tools/dump/sections.h"

enum { HEADERS_PER_READ = 1024, MOST_TYPES = 256, LONGEST_ROW = 4096 };

static void **place_of(dump_sections *sections, uint32_t table, uint32_t row, uint32_t type) {
    uint32_t key[] = {table, row, type};
    return ts_map_at(sections->memory, &sections->by_parent, key, sizeof key);
}

dump_section dump_child(dump_sections *sections, uint32_t table, uint32_t row,
                        dump_section_type type) {
    const dump_section *found = *place_of(sections, table, row, type);
    return found ? *found : (dump_section){0};
}

dump_thread_parts *dump_threads_of(dump_sections *sections, uint32_t table) {
    if (!sections->latest_threads || sections->latest_warp != table) {
        void **known =
            ts_map_at(sections->memory, &sections->threads_by_warp, &table, sizeof table);
        sections->thread_memory = sections->thread_memory ?: ts_arena_child(sections->memory);
        sections->latest_threads = *known =
            *known ?: TS_NEW(sections->thread_memory, dump_thread_parts, TS_LANES);
        sections->latest_warp = table;
    }
    return sections->latest_threads;
}

static void add_thread_part(dump_sections *sections, uint32_t type, const Elf64_Shdr *header) {
    if (header->sh_info >= TS_LANES)
        return;
    dump_thread_parts *parts = &dump_threads_of(sections, header->sh_link)[header->sh_info];
    *(type == DUMP_LOCAL       ? &parts->local
      : type == DUMP_CALLS     ? &parts->calls
      : type == DUMP_REGISTERS ? &parts->registers
                               : &parts->predicates) =
        (dump_extent){header->sh_offset, header->sh_size,
                      type == DUMP_CALLS ? header->sh_entsize : header->sh_addr};
}

void dump_add_section(dump_sections *sections, uint32_t number, const Elf64_Shdr *header) {
    dump_section section = {header->sh_offset, header->sh_size, header->sh_addr, number,
                            header->sh_entsize};
    uint32_t type = header->sh_type - SHT_LOUSER;
    if (type == DUMP_LOCAL || type == DUMP_CALLS || type == DUMP_REGISTERS ||
        type == DUMP_PREDICATES)
        add_thread_part(sections, type, header);
    else if (type == DUMP_GLOBAL || type == DUMP_MANAGED)
        *TS_PUSH(sections->memory, sections->global) = section;
    else if (type == DUMP_LOADED_CUBIN)
        *TS_PUSH(sections->memory, sections->cubins) = section;
    else if (type <= DUMP_UNIFORM_PREDICATES)
        *place_of(sections, header->sh_link, header->sh_info, type) =
            ts_copy(sections->memory, &section, sizeof section);
}

static bool is_sound(const dump_file *file, const Elf64_Shdr *header, uint64_t count) {
    return (header->sh_type == SHT_STRTAB || header->sh_type - SHT_LOUSER < MOST_TYPES) &&
           dump_holds(file, header->sh_offset, header->sh_size) && header->sh_link < count &&
           header->sh_entsize <= LONGEST_ROW;
}

dump_table_state dump_read_sections(const dump_file *file, dump_sections *sections) {
    Elf64_Ehdr start;
    Elf64_Shdr *headers = TS_NEW(ts_scratch, Elf64_Shdr, HEADERS_PER_READ);
    if (!dump_read(file, 0, &start, sizeof start) || !start.e_shoff ||
        !dump_read(file, start.e_shoff, headers, sizeof *headers))
        return DUMP_TABLE_CUT;
    // A count that is too large for the file's header is in the first section's.
    uint64_t count = start.e_shnum ?: headers->sh_size;
    uint64_t present = TS_MIN(count, (file->size - start.e_shoff) / sizeof *headers);
    bool is_damaged = count < 2;
    for (uint64_t first = 1; first < present; first += HEADERS_PER_READ) {
        size_t some = TS_MIN(present - first, HEADERS_PER_READ);
        if (!dump_read(file, start.e_shoff + first * sizeof *headers, headers,
                       some * sizeof *headers))
            return DUMP_TABLE_DAMAGED;
        for (size_t index = 0; index < some; index++)
            if (is_sound(file, &headers[index], count))
                dump_add_section(sections, first + index, &headers[index]);
            else
                is_damaged = true;
    }
    return present < count ? DUMP_TABLE_CUT : is_damaged ? DUMP_TABLE_DAMAGED : DUMP_TABLE_WHOLE;
}
