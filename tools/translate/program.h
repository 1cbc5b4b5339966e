// The modules of a linked program, as the emulator's runtime will ask for them.
#pragma once

#include "code/elf.h"
#include "tilescope/translation_key.h"
#include "tools/translate/translate.h"

typedef TS_LIST(ts_translation_inputs) ts_program_modules;

// Each whole fatbin is one, and all the relocatable ones together make another.
ts_program_modules ts_modules_of_program(Elf *elf);
ts_translation_key ts_key_of_module(ts_translation_inputs fatbins, bool has_lines);
// Puts a library with each module's symbols into the runtime's cache, and prints its path and a
// NUL. A debugger reads those until the program starts.
ts_error ts_print_previews(const char *program);
