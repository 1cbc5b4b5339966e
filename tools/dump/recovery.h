// Finds the sections of a dump whose table of sections is lost.
#pragma once

#include "tools/dump/sections.h"

// Adds the code and as many tiles as it can find, and tells whether it has reached the last one.
// Global memory and parameters stay lost, because only the table says where they belong.
bool dump_recover_sections(const dump_file *file, dump_sections *sections);
