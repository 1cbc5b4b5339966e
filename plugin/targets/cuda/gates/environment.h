// The environment with which the program was started.
#pragma once

// NULL if it is not set. Of several, it gives the last, as the loader does.
const char *cuda_program_variable(int pid, const char *name);
