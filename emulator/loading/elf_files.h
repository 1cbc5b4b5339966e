// Reads the file of a loaded program or library, for what the loader does not map.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *path;
    uintptr_t bias; // What the loader added to its addresses.
    const uint8_t *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
} tsrt_elf_file;

// The file of whatever holds that address. False if it cannot be read.
bool tsrt_open_elf_file(tsrt_elf_file *file, const void *address);
void tsrt_close_elf_file(tsrt_elf_file *file);
// NULL if it has none of that name, or one that does not lie in the file.
const Elf64_Shdr *tsrt_elf_section(const tsrt_elf_file *file, const char *name);
// From the table of strings with that number. "" if it is not there.
const char *tsrt_elf_string(const tsrt_elf_file *file, size_t table, size_t offset);
