// Finds a variable in one image of GPU code, which need not be loaded.
#pragma once

#include "doctor/program.h"

// Adds those with the wanted name to the program's variables. `code` comes from ts_unpack_image.
void ts_find_variables(ts_arena *arena, cuda_section code, bool is_ptx, ts_program *program);
